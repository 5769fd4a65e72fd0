package provider

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"sync"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

var (
	commandID   = regexp.MustCompile(`^[0-9A-Z]{3,12}$`)
	errReleased = protocol.SessionClosed.Errorf("the host released this owner during the call")
)

// An owner is all that one caller has.
type owner struct {
	server *service
	name   string
	// starting counts the shells and commands that a backend has been asked for, and that are not listed below yet.
	starting sync.WaitGroup
	released sync.Once
	// kept ends at the release, under mu, and with it the opening of any shell.
	kept  context.Context
	letGo context.CancelFunc

	// mu guards these fields, and the state of each session and command. It is never held while a backend
	// works or output is read, and no other owner takes it, so one owner cannot hold up another.
	mu       sync.Mutex
	sessions map[string]*session
	// opening holds the names of sessions that are not ready yet.
	opening map[string]bool
	// tasks are oldest first.
	tasks  []*command
	jobs   int64
	tokens tokens
}

func newOwner(s *service, name string) *owner {
	o := &owner{server: s, name: name, sessions: map[string]*session{}, opening: map[string]bool{}}
	o.kept, o.letGo = context.WithCancel(context.Background())
	return o
}

// release returns, to every caller, when all that the owner started is gone.
func (o *owner) release() {
	o.released.Do(func() {
		o.mu.Lock()
		o.letGo()
		o.mu.Unlock()
		o.starting.Wait()

		o.mu.Lock()
		sessions, tasks := o.sortedSessions(), o.tasks
		o.sessions, o.tasks = nil, nil
		o.mu.Unlock()
		var group sync.WaitGroup
		group.Go(func() { inParallel(sessions, (*session).close) })
		inParallel(tasks, (*command).destroy)
		group.Wait()
	})
}

func (o *owner) gone() bool { return o.kept.Err() != nil }

// beginStart is called under the lock, and is matched by starting.Done.
func (o *owner) beginStart() error {
	if o.gone() {
		return errReleased
	}
	o.starting.Add(1)
	return nil
}

func (o *owner) sortedSessions() []*session {
	return slices.SortedFunc(maps.Values(o.sessions), func(a, b *session) int { return cmp.Compare(a.serial, b.serial) })
}

func (o *owner) session(name string) (*session, error) {
	if s := o.sessions[name]; s != nil {
		return s, nil
	}
	if err := checkSessionName(name); err != nil {
		return nil, err
	}
	if len(o.sessions) == 0 {
		return nil, protocol.SessionNotFound.Errorf("there is no session %s, nor any other; create it with shell_session", quote(name))
	}
	return nil, protocol.SessionNotFound.Errorf("there is no session %s; create it with shell_session, or use one of: %s", quote(name), listed(slices.Sorted(maps.Keys(o.sessions))))
}

func (o *owner) task(id string) (*command, error) {
	var known []string
	for _, c := range slices.Backward(o.tasks) {
		if c.target.TaskId == id {
			return c, nil
		}
		if !c.whollyReturned {
			known = append(known, c.target.TaskId)
		}
	}
	if len(known) == 0 {
		return nil, protocol.TaskNotFound.Errorf("there is no task %s, nor any other; a single command that outlasts its call gives a task_id", quote(id))
	}
	return nil, protocol.TaskNotFound.Errorf("there is no task %s; the tasks are: %s", quote(id), listed(known))
}

// find gives the command that a target names.
func (o *owner) find(target *terminalv1.Target) (*command, error) {
	if err := checkTarget(target); err != nil {
		return nil, err
	}
	if target.TaskId != "" {
		return o.task(target.TaskId)
	}
	s, err := o.session(target.SessionName)
	if err != nil {
		return nil, err
	}
	return s.find(target.CommandId)
}

// locate is find for a caller that does not hold the lock.
func (s *service) locate(ownerName string, target *terminalv1.Target) (*command, error) {
	o, err := s.findOwner(ownerName)
	if err != nil {
		return nil, err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.find(target)
}

func checkTarget(t *terminalv1.Target) error {
	switch {
	case t.GetTaskId() == "" && t.GetSessionName() == "":
		return protocol.SessionNameRequired.Errorf("give session_name or task_id")
	case t.TaskId != "" && t.SessionName+t.CommandId != "":
		return protocol.ArgumentsNotAllowed.Errorf("task_id cannot go with session_name or command_id; give one target")
	case t.CommandId != "" && !commandID.MatchString(t.CommandId):
		return protocol.InvalidCommandID.Errorf("command_id %s is not an id: those are at least three digits or capitals, such as 001 or 00A", quote(t.CommandId))
	}
	return nil
}

// addTask records a task, and forgets finished ones beyond the limit: first those whose id nobody was given.
func (o *owner) addTask(task *command, limit int64) {
	o.tasks = append(o.tasks, task)
	for _, expendable := range []func(*command) bool{
		func(c *command) bool { return c.whollyReturned },
		func(c *command) bool { return !c.alive() },
	} {
		for int64(len(o.tasks)) > limit {
			i := slices.IndexFunc(o.tasks, expendable)
			if i < 0 {
				break
			}
			o.removeTask(o.tasks[i])
		}
	}
}

func (o *owner) removeTask(task *command) {
	if i := slices.Index(o.tasks, task); i >= 0 {
		o.tasks = slices.Delete(o.tasks, i, i+1)
	}
	task.discard()
}
