package local

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"

	"github.com/bettershell-go/bettershell/platform"
	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/provider"
)

var errClosed = errors.New("it was closed")

// An enclosure is what surrounds one session or single command: its process tree, and its sandbox or fence.
// Once closed it does nothing, because its tree then serves somebody else.
type enclosure struct {
	pool   *platform.Pool
	prefix []string
	env    []string
	// temp is the private temporary directory of a fence.
	temp string

	mu     sync.Mutex
	tree   *platform.Tree
	closed bool
}

func enclose(pool *platform.Pool, launch provider.Launch) (e *enclosure, err error) {
	e = &enclosure{pool: pool, prefix: launch.Prefix, env: launch.Env}
	// A host's sandbox takes the place of the fence.
	if launch.Fence == "" || len(launch.Prefix) > 0 || !platform.CanFence() {
		return e, nil
	}
	if e.temp, err = os.MkdirTemp("", "bettershell-"); err != nil {
		return nil, fmt.Errorf("making the fence's temporary directory: %w", err)
	}
	e.env = withVariables(e.env, "TMPDIR="+e.temp)
	// PATH and HOME widen the fence, so they must be the user's and not the call's.
	trusted := os.Environ()
	for name, value := range launch.Settings.Profiles[launch.Profile.Name].Env {
		trusted = withVariables(trusted, name+"="+value)
	}
	fence := platform.Fence{Dir: launch.Fence, Temp: e.temp, Env: trusted, Readable: launch.Settings.ReadablePaths, Writable: launch.Settings.WritablePaths}
	if e.prefix, err = fence.Prefix(); err != nil {
		e.close()
		return nil, err
	}
	return e, nil
}

// start completes a command that has no path, and usually no environment, and starts it.
func (e *enclosure) start(c platform.Command) (child *platform.Child, err error) {
	if c.Args = slices.Concat(e.prefix, c.Args); c.Env == nil {
		c.Env = e.env
	}
	if c.Path = c.Args[0]; len(e.prefix) > 0 {
		if c.Path, err = exec.LookPath(c.Path); err != nil {
			return nil, err
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return nil, errClosed
	}
	if e.tree != nil && e.tree.Lost() {
		e.pool.Put(e.tree)
		e.tree = nil
	}
	if e.tree == nil {
		if e.tree, err = e.pool.Get(); err != nil {
			return nil, err
		}
		if e.temp != "" {
			if err := bequeathRemoval(e.tree, e.temp); err != nil {
				return nil, err
			}
		}
	}
	return e.tree.Start(c)
}

func (e *enclosure) withTree(use func(*platform.Tree)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.tree != nil {
		use(e.tree)
	}
}

func (e *enclosure) processes() (all []platform.Process) {
	e.withTree(func(t *platform.Tree) { all = t.Processes() })
	return all
}

func (e *enclosure) awaiting(terminal *platform.Terminal) (input terminalv1.Input) {
	e.withTree(func(t *platform.Tree) { input = inputs[terminal.Reading(t)] })
	return input
}

var inputs = map[platform.Reading]terminalv1.Input{
	platform.ReadingText:   terminalv1.Input_INPUT_TEXT,
	platform.ReadingSecret: terminalv1.Input_INPUT_SECRET,
	platform.Polling:       terminalv1.Input_INPUT_LIKELY,
}

// close returns when every process is gone.
func (e *enclosure) close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.tree != nil {
		e.pool.Put(e.tree)
	}
	e.tree, e.closed = nil, true
	if e.temp != "" {
		_ = os.RemoveAll(e.temp)
	}
}

func (e *enclosure) isClosed() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.closed
}
