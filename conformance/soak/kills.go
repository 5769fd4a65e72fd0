//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/bettershell-go/bettershell/conformance/internal/procfs"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

// A tree is a running command in a session of its own, with two processes that try to get away.
type tree struct {
	result
	shell, guardian, nohup, daemon int
}

func (o *owner) grow() (t tree, err error) {
	s, err := o.openSession()
	if err != nil {
		return t, err
	}
	const script = `nohup sleep 600 &>/dev/null & echo pids $$ $PPID $! $(setsid sleep 600 &>/dev/null & echo $!) end; sleep 600`
	if t.result, err = o.call("shell_execute", o.planIn(s).arguments(script, object{"wait_for": "end$"})); err != nil {
		return t, err
	}
	_, pids, _ := strings.Cut(t.Output, "pids")
	if _, err := fmt.Sscan(pids, &t.shell, &t.guardian, &t.nohup, &t.daemon); err != nil {
		return t, fmt.Errorf("no process ids in %s", t.raw)
	}
	return t, nil
}

// fell deletes a tree's session, which must return only when all of its processes are gone.
func (o *owner) fell(t tree) error {
	if _, err := o.call("shell_session", t.target(object{"operation": "delete"})); err != nil {
		return err
	}
	for _, pid := range []int{t.shell, t.nohup, t.daemon} {
		if p, ok := procfs.Read(pid); ok && procfs.Ours(pid) {
			return fmt.Errorf("%+v outlived the deletion of its session", p)
		}
	}
	return nil
}

func (o *owner) delete() error {
	t, err := o.grow()
	if err != nil {
		return err
	}
	return o.fell(t)
}

func (o *owner) killShell() error {
	const killed = 128 + int64(unix.SIGKILL)
	return o.killInTree(func(t tree) int { return t.shell }, killed)
}

func (o *owner) killGuardian() error {
	return o.killInTree(func(t tree) int { return t.guardian }, -1)
}

func (o *owner) killInTree(victim func(tree) int, code int64) error {
	t, err := o.grow()
	if err != nil {
		return err
	}
	// Nothing is left to clean up when a guardian and the terminal plugin die together, so the storm waits.
	o.storm.killing.Lock()
	defer o.storm.killing.Unlock()
	if o.storm.now().terminal != o.epoch.terminal {
		return protocol.ProviderLost.Errorf("the tree went with its provider")
	}
	if err := procfs.End(victim(t), unix.SIGKILL); err != nil {
		return err
	}
	r, err := o.awaitEnd(t.result)
	if err != nil {
		return err
	}
	return errors.Join(r.want("failed", code, r.Output), o.fell(t))
}

func isDeadline(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || status.Code(err) == codes.DeadlineExceeded
}
