package provider

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

const (
	// minHiddenInput is the shortest answer to a secret prompt that is masked in its command's output.
	// From minSecret on, it is masked for the rest of the session.
	minHiddenInput = 4
	hiddenName     = "input"
)

// A receiver is what a write would reach.
type receiver struct {
	*terminalv1.Receiver
	command *command
	shell   setup
	// state is what a token for the write stands for.
	state string
}

// A typedState is what has been written to a command.
type typedState struct {
	writes int
	// line and secret are what came since the last line end, outside a secret prompt and at one.
	line, secret []byte
	closed       bool
	// escape means that the last byte was Esc.
	escape bool
}

func (t *typedState) add(data []byte, secret bool) {
	t.writes++
	t.escape = bytes.HasSuffix(data, []byte("\x1b"))
	if end := bytes.LastIndexAny(data, "\r\n\x03"); end >= 0 {
		t.line, t.secret, data = nil, nil, data[end+1:]
	}
	if secret {
		t.secret = append(t.secret, data...)
	} else if len(t.line) < maxCommandBytes {
		t.line = append(t.line, data...)
	}
}

// hide masks the line that data finishes at a secret prompt, in case a program prints it.
func (c *command) hide(data []byte) {
	c.owner.mu.Lock()
	defer c.owner.mu.Unlock()
	line := slices.Concat(c.typed.secret, data)
	end := bytes.IndexAny(line, "\r\n")
	if end < minHiddenInput {
		return
	}
	value := string(line[:end])
	c.log.Hide(value, hiddenName)
	if s := c.session; s != nil && end >= minSecret {
		s.secrets = maps.Clone(s.secrets)
		s.secrets[value] = hiddenName
	}
}

func (o *owner) receiverOf(plan *writePlan) (*receiver, error) {
	o.mu.Lock()
	to, err := o.addressee(plan)
	o.mu.Unlock()
	if err != nil || to.Delivery != terminalv1.Delivery_DELIVERY_WRITTEN {
		return to, err
	}
	modes := to.command.log.Modes()
	to.ApplicationCursorKeys, to.BracketedPaste = modes.ApplicationCursor, modes.BracketedPaste
	inspector, known := to.command.process.(Inspector)
	if known {
		if to.Terminal {
			to.Input = inspector.Awaiting()
		}
		to.Programs, known = inspector.Programs()
	}
	to.ProgramsUnknown = !known
	if len(to.Programs) > 0 && to.Programs[0].Cwd != "" {
		to.shell.Dir = to.Programs[0].Cwd
	}
	// The programs are no part of it: those of a busy command come and go too fast for any token to hold.
	to.state += strconv.FormatBool(to.Input == terminalv1.Input_INPUT_SECRET)
	return to, nil
}

// addressee is the part of receiverOf that needs the lock.
func (o *owner) addressee(plan *writePlan) (*receiver, error) {
	to := &receiver{Receiver: &terminalv1.Receiver{Delivery: terminalv1.Delivery_DELIVERY_IDLE}}
	if s := o.sessions[plan.Target.SessionName]; s != nil && s.latest() == nil && plan.Target.CommandId == "" {
		to.shell = s.setup
		return to, nil
	}
	c, err := o.find(plan.Target)
	if err != nil {
		return nil, err
	}
	to.command, to.shell = c, c.setup
	if s := c.session; s != nil && !c.running() {
		to.shell = s.setup
		switch {
		case c.seenRunning && !c.told || plan.Target.CommandId != "":
			to.Delivery = terminalv1.Delivery_DELIVERY_LATE
		case s.exited:
			return nil, s.checkIdle()
		}
		return to, nil
	}
	if err := c.checkTakes(plan); err != nil {
		return nil, err
	}
	to.Delivery, to.Terminal, to.UnfinishedLine = terminalv1.Delivery_DELIVERY_WRITTEN, c.Rows > 0, bytes.Clone(c.typed.line)
	to.state = fmt.Sprint("write ", plan.config.fingerprint, c.serial, c.typed.writes, " ")
	return to, nil
}

func (c *command) checkTakes(plan *writePlan) error {
	_, takesInput := c.process.(Inputter)
	switch {
	case !c.running():
		return protocol.ArgumentsNotAllowed.Errorf("%s has finished, so nothing was written; read its result with shell_read", c.name())
	case c.Rows == 0 && plan.GetInterrupt():
		return nil
	case c.Rows == 0 && !c.OpenStdin:
		return protocol.ArgumentsNotAllowed.Errorf("%s has no stdin to write to; start it with open_stdin: true or pty: true", c.name())
	case c.typed.closed:
		return protocol.ArgumentsNotAllowed.Errorf("the stdin of %s was closed, so nothing was written", c.name())
	case !takesInput:
		return protocol.NotSupported.Errorf("this terminal provider cannot write to a command")
	}
	return nil
}
