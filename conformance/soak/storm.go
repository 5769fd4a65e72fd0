//go:build linux

package main

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/bettershell-go/bettershell/conformance/internal/procfs"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

const (
	terminalProgram = "bettershell-terminal"
	toolsProgram    = "bettershell-tools"

	// callsPerKill is the mean distance between the deaths of plugins.
	callsPerKill = 150
)

// storm kills plugins.
type storm struct {
	random *rand.Rand
	due    chan struct{} // signalled by each call
	// terminal and tools count the kills that have begun.
	terminal, tools atomic.Int64
	// killing is held from before a count changes until the plugin works again.
	killing sync.Mutex
}

// An epoch is how often each plugin has been killed.
type epoch struct{ terminal, tools int64 }

func (s *storm) now() epoch { return epoch{s.terminal.Load(), s.tools.Load()} }

// calm waits until no plugin is being killed.
func (s *storm) calm() epoch {
	s.killing.Lock()
	defer s.killing.Unlock()
	return s.now()
}

func (s *soak) rage(done <-chan struct{}) {
	for {
		for next := s.calls.Load() + s.storm.random.Int64N(2*callsPerKill); s.calls.Load() < next; {
			select {
			case <-done:
				return
			case <-s.storm.due:
			}
		}
		s.storm.killing.Lock()
		if terminal, tools := s.host.Pids(); s.storm.random.IntN(3) == 0 {
			s.kill("terminal", terminal, &s.storm.terminal, unix.SIGKILL)
		} else {
			s.kill("tools", tools, &s.storm.tools, unix.SIGKILL)
		}
		s.storm.killing.Unlock()
	}
}

// kill ends a plugin. One call may then find it lost, and the next must work.
func (s *soak) kill(name string, pid int, count *atomic.Int64, signal unix.Signal) {
	count.Add(1)
	s.count(name + " plugins killed")
	if err := procfs.End(pid, signal); err != nil {
		s.fail("killing the %s plugin: %v", name, err)
	}
	probe := owner{soak: s, name: "probe"}
	_, err := probe.call("shell_execute", object{"command": "true"})
	if hasCode(err, protocol.ProviderLost) {
		_, err = probe.call("shell_execute", object{"command": "true"})
	}
	if err != nil {
		s.fail("after the %s plugin was killed: %v", name, err)
	}
	s.reapOrphans(pid)
}
