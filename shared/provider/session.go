package provider

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"time"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

var sessionName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// A session is a shell and the commands that it has run.
type session struct {
	owner   *owner
	name    string
	serial  uint64
	shell   Shell
	created time.Time

	// The owner's lock guards the rest. Of the setup, Dir, Rows, Cols and secrets change.
	setup
	// commands are oldest first.
	commands []*command
	count    int64
	// starting is open while the shell is being given a command.
	starting chan struct{}
	exited   bool
}

func (s *service) OpenSession(ctx context.Context, req *terminalv1.OpenSessionRequest) (*terminalv1.Session, error) {
	o, err := s.admitOwner(req.Owner)
	if err != nil {
		return nil, err
	}
	c := s.config.Load()
	setup, err := checkOpen(c, req)
	if err != nil {
		return nil, err
	}
	if err := o.reserveSession(c, req, setup); err != nil {
		return nil, err
	}
	defer o.starting.Done()

	opened := &session{owner: o, name: req.SessionName, serial: s.serials.Add(1), created: time.Now(), setup: setup}
	opening, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(o.kept, stop)()
	err = opened.open(opening, c)
	o.mu.Lock()
	delete(o.opening, opened.name)
	if err == nil {
		o.sessions[opened.name] = opened
	}
	o.mu.Unlock()
	switch {
	case err == nil:
		return opened.describe(), nil
	case ctx.Err() != nil:
		return nil, status.FromContextError(ctx.Err()).Err()
	case o.gone():
		return nil, errReleased
	case protocol.AsError(err) != nil:
		return nil, protocol.AsError(err)
	default:
		s.log.Warn("a session failed to start", "profile", setup.Profile.Name, "error", err)
		return nil, protocol.SessionStartFailed.Errorf("the %s session did not start: %v", setup.Profile.Name, err)
	}
}

func checkOpen(c *config, req *terminalv1.OpenSessionRequest) (setup, error) {
	var k checker
	k.execution(c)
	k.add(checkSessionName(req.SessionName))
	s := start{session: true, profile: req.Profile, cwd: req.Cwd, env: req.Env, origin: req.Origin}
	if c.can(terminalv1.Capability_CAPABILITY_PTY) {
		s.rows, s.cols = k.size("rows", req.Rows, c.DefaultRows), k.size("cols", req.Cols, c.DefaultCols)
	} else if s.openStdin = true; req.Rows != nil || req.Cols != nil {
		k.add(errNoTerminals("rows and cols"))
	}
	result := k.setup(c, s)
	return result, k.err
}

func checkSessionName(name string) error {
	switch {
	case name == "":
		return protocol.SessionNameRequired.Errorf("give session_name")
	case !sessionName.MatchString(name):
		return protocol.ArgumentsNotAllowed.Errorf("session_name %s must be 1 to 64 letters, digits, _ or -", quote(name))
	}
	return nil
}

// admitSession is called under the lock.
func (o *owner) admitSession(c *config, name string) error {
	if o.sessions[name] != nil || o.opening[name] {
		return protocol.SessionNameDuplicate.Errorf("session %s exists already; use it, delete it, or choose another name", quote(name))
	}
	if count := int64(len(o.sessions) + len(o.opening)); count >= c.MaxSessions {
		return protocol.ResourceLimitExceeded.Errorf("there are %d sessions and the limit is %d (the setting maxSessions); delete one first", count, c.MaxSessions)
	}
	return nil
}

func (o *owner) reserveSession(c *config, req *terminalv1.OpenSessionRequest, setup setup) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err := o.admitSession(c, req.SessionName); err != nil {
		return err
	}
	if err := o.tokens.redeem(req.Expect, setup, startState(c, "open", setup)); err != nil {
		return err
	}
	if err := o.beginStart(); err != nil {
		return err
	}
	o.opening[req.SessionName] = true
	return nil
}

func (s *session) open(ctx context.Context, c *config) (err error) {
	if s.shell, err = s.owner.server.backend.Open(ctx, s.Launch); err != nil {
		return err
	}
	if s.shell == nil {
		return errors.New("the provider's backend gave neither a Shell nor an error")
	}
	if moved, ok := s.shell.(MovedShell); ok && s.Settings.Profiles[s.Profile.Name].Startup != "" {
		s.Dir = cmp.Or(moved.Dir(), s.Dir)
	}
	if !s.raw() {
		return nil
	}
	// The program is the session's one command. It has no time limit and takes no job slot.
	s.owner.mu.Lock()
	program := s.newCommand(c, []byte(s.Profile.Name))
	program.background, program.seenRunning = true, true
	s.owner.mu.Unlock()
	process, err := s.shell.Run("", program)
	if err != nil {
		s.shell.Close()
		return err
	}
	s.owner.mu.Lock()
	defer s.owner.mu.Unlock()
	s.add(program, c.MaxCommandHistory)
	program.begin(process)
	return nil
}

func (s *session) raw() bool { return s.Profile.Dialect == terminalv1.Dialect_DIALECT_RAW }

func (s *service) CloseSession(_ context.Context, req *terminalv1.CloseSessionRequest) (*terminalv1.CloseSessionResponse, error) {
	o, err := s.findOwner(req.Owner)
	if err != nil {
		return nil, err
	}
	o.mu.Lock()
	closing, err := o.session(req.SessionName)
	if err == nil {
		err = o.beginStart() // So that a release waits for this too.
	}
	if err != nil {
		o.mu.Unlock()
		return nil, err
	}
	delete(o.sessions, req.SessionName)
	o.mu.Unlock()
	defer o.starting.Done()
	closing.close()
	return &terminalv1.CloseSessionResponse{}, nil
}

// close is for a session that no call can find any more.
func (s *session) close() {
	o := s.owner
	o.mu.Lock()
	if starting := s.starting; starting != nil {
		o.mu.Unlock()
		<-starting
		o.mu.Lock()
	}
	s.exited = true
	last := s.latest()
	if last != nil && last.running() {
		last.termination = terminalv1.Termination_TERMINATION_SESSION_CLOSED
	}
	o.mu.Unlock()

	s.shell.Close()
	if last != nil {
		<-last.dead
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, c := range s.commands {
		c.discard()
	}
}

func (s *session) latest() *command {
	if len(s.commands) == 0 {
		return nil
	}
	return s.commands[len(s.commands)-1]
}

func (s *session) find(id string) (*command, error) {
	last := s.latest()
	switch {
	case last == nil:
		return nil, protocol.CommandNotFound.Errorf("session %s has run no command yet", quote(s.name))
	case id == "":
		return last, nil
	}
	if i := slices.IndexFunc(s.commands, func(c *command) bool { return c.target.CommandId == id }); i >= 0 {
		return s.commands[i], nil
	}
	return nil, protocol.CommandNotFound.Errorf("session %s has no command %s; it has %s to %s", quote(s.name), id, s.commands[0].target.CommandId, last.target.CommandId)
}

func (s *session) newCommand(c *config, text []byte) *command {
	command := newCommand(s.owner, c, s.setup, text)
	command.session = s
	command.target = &terminalv1.Target{SessionName: s.name, CommandId: base36(s.count+1, 3)}
	return command
}

func (s *session) add(c *command, limit int64) {
	if last := s.latest(); last != nil {
		last.stopTrailing()
	}
	s.count++
	s.commands = append(s.commands, c)
	for int64(len(s.commands)) > max(limit, 1) {
		s.commands[0].discard()
		s.commands[0] = nil
		s.commands = s.commands[1:]
	}
}

// status is called under the lock. A task's session is nil.
func (s *session) status() terminalv1.SessionStatus {
	switch {
	case s == nil:
		return terminalv1.SessionStatus_SESSION_STATUS_UNSPECIFIED
	case s.exited:
		return terminalv1.SessionStatus_SESSION_STATUS_EXITED
	case s.starting != nil || s.latest() != nil && s.latest().running():
		return terminalv1.SessionStatus_SESSION_STATUS_BUSY
	default:
		return terminalv1.SessionStatus_SESSION_STATUS_IDLE
	}
}

func (s *session) describe() *terminalv1.Session {
	described := &terminalv1.Session{Name: s.name, Serial: s.serial, CreatedAt: timestamppb.New(s.created)}
	if process, ok := s.shell.(ProcessShell); ok {
		described.Pid = int64(process.Pid())
	}
	s.owner.mu.Lock()
	defer s.owner.mu.Unlock()
	described.Profile, described.Status, described.Cwd = s.Profile.Name, s.status(), validText(s.Dir)
	described.LastActivityAt = described.CreatedAt
	if last := s.latest(); last != nil {
		described.LastActivityAt = timestamppb.New(last.active)
		if last.running() {
			described.CommandId = last.target.CommandId
		}
	}
	return described
}
