package provider

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc/status"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

const (
	defaultAnswerWaitMs = 1000
	ctrlC, ctrlD        = 0x03, 0x04
)

// A writePlan is a WriteRequest that passed its checks.
type writePlan struct {
	*terminalv1.WriteRequest
	config  *config
	timeout time.Duration
	wait    wait
	budget  int64
}

func (s *service) Write(ctx context.Context, req *terminalv1.WriteRequest) (response *terminalv1.WriteResponse, err error) {
	o, err := s.findOwner(req.Owner)
	if err != nil {
		return nil, err
	}
	plan, err := checkWrite(s.config.Load(), req)
	if err != nil {
		return nil, err
	}
	to, err := o.receiverOf(plan)
	if err != nil {
		return nil, err
	}
	response = &terminalv1.WriteResponse{Delivery: to.Delivery}
	c := to.command
	o.mu.Lock()
	if to.Delivery == terminalv1.Delivery_DELIVERY_WRITTEN {
		err = o.tokens.redeem(req.Expect, to.shell, to.state)
	}
	if err != nil || to.Delivery == terminalv1.Delivery_DELIVERY_IDLE {
		o.mu.Unlock()
		return response, err
	}
	c.waiters++
	plan.wait.from, plan.wait.draws, plan.wait.afterDraw = c.log.Len(), c.draws, true
	o.mu.Unlock()
	if to.Terminal && to.Input != terminalv1.Input_INPUT_SECRET {
		plan.wait.echo = expectEcho(req.GetData(), plan.wait.pattern)
	}
	var report *terminalv1.Report
	defer func() { c.leave(report, plan.budget > 0) }()

	if to.Delivery == terminalv1.Delivery_DELIVERY_WRITTEN {
		if response.BytesWritten, err = c.deliver(ctx, plan, to.Input); errors.Is(err, errLate) {
			response.Delivery = terminalv1.Delivery_DELIVERY_LATE
		} else if err != nil {
			return nil, err
		}
	}
	if response.Delivery == terminalv1.Delivery_DELIVERY_LATE {
		plan.wait.pattern = nil
	}
	if report, err = c.await(ctx, plan.wait); err != nil {
		return nil, err
	}
	o.mu.Lock()
	c.tell(report)
	given := c.given
	o.mu.Unlock()
	c.show(report, c.log.Read(given, plan.budget))
	response.Report = report
	return response, nil
}

func checkWrite(c *config, req *terminalv1.WriteRequest) (*writePlan, error) {
	var k checker
	k.execution(c)
	k.add(checkTarget(req.Target))
	if len(req.GetData()) == 0 && !req.GetInterrupt() && !req.GetEndOfInput() {
		k.fail(protocol.ArgumentsNotAllowed, "there is nothing to write")
	}
	if size := int64(len(req.GetData())); size > c.MaxWriteBytes {
		k.fail(protocol.WriteLimitExceeded, "the input is %d bytes and the limit is %d (the setting maxWriteBytes); send it in parts", size, c.MaxWriteBytes)
	}
	k.atLeast("write_timeout_ms", req.WriteTimeoutMs, 1)
	plan := &writePlan{
		WriteRequest: req, config: c,
		timeout: k.duration("write_timeout_ms", req.WriteTimeoutMs, c.WriteTimeoutMs, ceiling{"writeTimeoutMs", c.WriteTimeoutMs}),
		wait:    k.readWait(c, req.WaitMs, defaultAnswerWaitMs, req.WaitFor),
		budget:  k.budget(c, req.MaxOutputBytes),
	}
	return plan, k.err
}

// errLate means that a session's command ended between the look at it and the write.
var errLate = errors.New("the command has ended")

// deliver sends the input, given what the command was awaiting.
func (c *command) deliver(parent context.Context, plan *writePlan, awaiting terminalv1.Input) (int64, error) {
	ctx, cancel := context.WithTimeout(parent, plan.timeout)
	defer cancel()
	data, terminal := plan.GetData(), c.Rows > 0
	switch {
	case terminal && plan.GetInterrupt():
		data = []byte{ctrlC}
	case terminal && plan.GetEndOfInput():
		data = []byte{ctrlD}
	case plan.GetInterrupt():
		c.noteInput([]byte{ctrlC}, false)
		c.process.Interrupt()
		return 0, nil
	case plan.GetEndOfInput(): // It does not queue behind a stuck write, which it ends.
		c.noteInput(nil, false)
		c.owner.mu.Lock()
		c.typed.closed = true
		c.owner.mu.Unlock()
		_ = c.process.(Inputter).EndInput() // It fails only if the pipe is closed already.
		return 0, nil
	}

	n, err := 0, context.DeadlineExceeded
	select {
	case c.writing <- struct{}{}:
		secret := awaiting == terminalv1.Input_INPUT_SECRET
		if secret {
			c.hide(data) // Before the program can repeat it.
		}
		n, err = c.process.(Inputter).Input(ctx, data)
		c.noteInput(data[:n], secret)
		<-c.writing
	case <-ctx.Done():
	}
	if err == nil {
		return int64(n), nil
	}
	return 0, c.deliveryError(parent, ctx, n, len(data), plan.timeout)
}

func (c *command) deliveryError(parent, timed context.Context, delivered, total int, timeout time.Duration) error {
	progress := fmt.Sprintf("%d of %d bytes were delivered", delivered, total)
	switch {
	case parent.Err() != nil:
		return status.FromContextError(parent.Err()).Err()
	case timed.Err() != nil:
		return protocol.WriteTimeout.Errorf("%s is not reading its input: %s in %v; send the rest later, or cancel it", c.name(), progress, timeout)
	case c.session != nil && delivered == 0 && c.endsWithin(timed):
		return errLate
	case delivered == 0:
		return protocol.ArgumentsNotAllowed.Errorf("%s has finished or closed its input, so nothing was written", c.name())
	default:
		return protocol.WriteTimeout.Errorf("%s finished or closed its input after %s", c.name(), progress)
	}
}

func (c *command) endsWithin(ctx context.Context) bool {
	select {
	case <-c.dead:
		return true
	case <-ctx.Done():
		return false
	}
}

// noteInput starts a new wait for input. An owner who answers a command that outlasted a cancel has taken it back.
func (c *command) noteInput(data []byte, secret bool) {
	c.owner.mu.Lock()
	defer c.owner.mu.Unlock()
	if !c.running() {
		return
	}
	if c.termination == terminalv1.Termination_TERMINATION_COMMAND_CANCELLED && !c.killAtEnd && !bytes.Contains(data, []byte{ctrlC}) {
		c.termination = terminalv1.Termination_TERMINATION_UNSPECIFIED
	}
	c.typed.add(data, secret)
	c.input.forget()
	c.touch()
}
