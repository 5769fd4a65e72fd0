package provider

import (
	"bytes"
	"container/list"
	"strconv"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/provider/internal/output"
)

const (
	maxCommandText = 4 << 10
	maxExcerpt     = 4 << 10
)

// A command is the one record of a command, in a session or alone. Its state only goes forward:
// running, then finished, then dead once nothing that it left is alive.
type command struct {
	owner *owner
	// session is nil for a task.
	session *session
	target  *terminalv1.Target
	serial  uint64
	text    []byte
	wake    *bool
	log     *output.Log
	// writing has a value while input is being delivered.
	writing chan struct{}
	// begun is closed once process is set, and dead when the command is.
	begun, dead chan struct{}
	// stored is its place among the outputs that may be evicted. The store's lock guards it.
	stored *list.Element

	// The owner's lock guards the rest.
	setup
	process Process
	// changed tells of each change of state, and stirred of each output or input.
	changed, stirred signal

	started, active, finished time.Time
	exit                      Exit
	termination               terminalv1.Termination
	// killAtEnd means that what the command started must not outlive it, even if it yields to an interrupt.
	killAtEnd   bool
	leftRunning bool
	// trailing means that its session's jobs may still add to its output.
	trailing  bool
	holdsSlot bool
	clock     clock
	input     inputState
	typed     typedState

	// waiters counts the calls that will tell the owner how the command stands.
	waiters int
	// background and seenRunning mean that Exec, or any call, told the owner that it runs.
	background, seenRunning bool
	// told and announced mean that a call, or an event, told the owner of its end.
	told, announced bool
	whollyReturned  bool
	// given is how far its output has been handed out, and draws how often it has written any.
	given, draws int64
	discarded    bool
}

func newCommand(o *owner, c *config, setup setup, text []byte) *command {
	now := time.Now()
	cmd := &command{
		owner: o, serial: o.server.serials.Add(1), text: bytes.Clone(text[:min(len(text), maxCommandText)]), setup: setup,
		writing: make(chan struct{}, 1), begun: make(chan struct{}), dead: make(chan struct{}), started: now, active: now,
	}
	cmd.Env = nil // Only the start needs it, and the record lasts much longer.
	options := output.Options{
		Limit: min(c.MaxCommandOutputBytes, c.MaxStoredOutputBytes), Rows: setup.Rows, Cols: setup.Cols,
		Secrets: setup.secrets, Stored: &o.server.store.bytes,
	}
	if setup.Rows > 0 {
		options.Reply = (&answerQueue{command: cmd}).add
	}
	cmd.log = output.New(options)
	return cmd
}

// Write takes the command's raw output.
func (c *command) Write(p []byte) (int, error) {
	_, _ = c.log.Write(p)
	c.owner.mu.Lock()
	c.draws++
	c.touch()
	c.owner.mu.Unlock()
	c.owner.server.trimStore()
	return len(p), nil
}

// touch notes output or input.
func (c *command) touch() {
	c.active = time.Now()
	c.doubtInput()
	c.stirred.raise()
}

func (c *command) running() bool { return c.finished.IsZero() }

func (c *command) alive() bool { return c.running() || c.leftRunning }

func (c *command) uid() string {
	return c.owner.server.instance + strconv.FormatUint(c.serial, 36)
}

// begin is called under the lock, once the backend has started the command.
func (c *command) begin(process Process) {
	c.process = process
	close(c.begun)
	c.startClock()
	c.watchInput()
	go c.follow()
}

// follow takes the command to its end.
func (c *command) follow() {
	o := c.owner
	exit := c.process.Wait()
	o.mu.Lock()
	if c.killAtEnd {
		o.mu.Unlock()
		c.process.Kill()
		if exit.Leftovers != nil {
			<-exit.Leftovers
			exit.Leftovers = nil
		}
		o.mu.Lock()
	}
	if exit.Leftovers == nil && !exit.MoreOutput {
		c.log.End()
	} else {
		c.log.Flush()
	}
	c.finish(exit)
	if exit.Leftovers != nil {
		o.mu.Unlock()
		<-exit.Leftovers
		c.log.End()
		o.mu.Lock()
		c.leftRunning = false
		c.changed.raise()
	}
	c.stopClock()
	c.settle()
	close(c.dead)
	o.mu.Unlock()
	o.server.trimStore()
}

func (c *command) finish(exit Exit) {
	c.exit, c.leftRunning, c.trailing = exit, exit.Leftovers != nil, exit.MoreOutput
	c.finished = time.Now()
	c.active = c.finished
	c.stopWatchingInput()
	if c.holdsSlot {
		c.owner.jobs--
	}
	if s := c.session; s != nil {
		if s.exited = s.exited || exit.ShellGone; exit.Dir != "" {
			s.Dir = exit.Dir
		}
	}
	c.changed.raise()
	c.settle()
}

// settle does what is due once no call waits on the command. Because it runs under the lock under which calls
// tell the owner, an end is returned or announced: never both, and never neither.
func (c *command) settle() {
	if c.waiters > 0 {
		return
	}
	server := c.owner.server
	if c.background && !c.owner.gone() {
		if !c.running() && !c.told && !c.announced {
			c.announced = true
			server.events.publish(&terminalv1.Event{Owner: c.owner.name, Kind: &terminalv1.Event_Finished{Finished: c.withExcerpt(maxExcerpt)}})
		}
		if c.running() && c.input.certain() && !c.input.known && !c.input.promptShown {
			c.input.known = true
			server.events.publish(&terminalv1.Event{Owner: c.owner.name, Kind: &terminalv1.Event_AwaitingInput{AwaitingInput: c.withExcerpt(maxExcerpt)}})
		}
	}
	switch {
	case c.discarded:
		c.stopExpiry()
		server.store.erase(c)
	case !c.alive() && c.clock.expiry == nil && c.session == nil:
		c.clock.expiry = time.AfterFunc(milliseconds(server.config.Load().JobTTLMs), func() { server.store.erase(c) })
		fallthrough
	case !c.alive():
		server.store.keep(c)
	}
}

// stopTrailing closes the output, if the session's jobs could still add to it.
func (c *command) stopTrailing() {
	if c.trailing {
		c.trailing = false
		c.log.End()
		c.changed.raise()
		c.settle()
	}
}

// discard erases the output of a command that is no longer listed, once the calls that wait on it have had theirs.
func (c *command) discard() {
	c.discarded = true
	c.stopTrailing()
	c.settle()
}

func (c *command) status() terminalv1.Status {
	switch {
	case c.running():
		return terminalv1.Status_STATUS_RUNNING
	case c.termination == terminalv1.Termination_TERMINATION_COMMAND_TIMEOUT:
		return terminalv1.Status_STATUS_TIMEOUT
	case c.termination != terminalv1.Termination_TERMINATION_UNSPECIFIED:
		return terminalv1.Status_STATUS_CANCELLED
	case c.exit.Code == 0 && !c.exit.NoCode:
		return terminalv1.Status_STATUS_COMPLETED
	default:
		return terminalv1.Status_STATUS_FAILED
	}
}

func (c *command) describe() *terminalv1.Command {
	length := c.log.Len()
	d := &terminalv1.Command{
		Uid: c.uid(), Target: c.target, Serial: c.serial, Text: c.text, Dialect: c.Profile.Dialect, Cwd: validText(c.Dir),
		Status: c.status(), StartedAt: timestamppb.New(c.started), Input: c.input.state,
		OutputLength: length, OutputAvailable: !c.discarded && (length == 0 || c.log.Kept() > 0),
		Background: c.background, Announced: c.announced, WakeOnCompletion: c.wake, WhollyReturned: c.whollyReturned,
	}
	if c.running() {
		return d
	}
	d.FinishedAt, d.Termination, d.Signal = timestamppb.New(c.finished), c.termination, c.exit.Signal
	d.ShellRestarted, d.LeftRunning = c.exit.Restarted, c.leftRunning
	if c.termination == terminalv1.Termination_TERMINATION_SESSION_CLOSED {
		d.OutputAvailable = false
	}
	if !c.exit.NoCode {
		d.ExitCode = new(int64(c.exit.Code))
	}
	if c.session != nil && c.exit.Dir != c.Dir {
		d.NewCwd = validText(c.exit.Dir)
	}
	return d
}

func (c *command) withExcerpt(size int64) *terminalv1.Command {
	d := c.describe()
	if size > 0 {
		d.Excerpt = c.log.Excerpt(size)
	}
	return d
}
