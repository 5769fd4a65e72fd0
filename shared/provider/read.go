package provider

import (
	"context"
	"regexp"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

// maxContext bounds the lines around a match.
const maxContext = 1000

func (s *service) Read(ctx context.Context, req *terminalv1.ReadRequest) (report *terminalv1.Report, err error) {
	var k checker
	settings := s.config.Load()
	pattern := k.view(req)
	budget := k.budget(settings, req.MaxOutputBytes)
	w := k.readWait(settings, req.WaitMs, 0, req.WaitFor)
	if k.err != nil {
		return nil, k.err
	}
	c, err := s.locate(req.Owner, req.Target)
	if err != nil {
		return nil, err
	}
	if err := c.checkCursor(req); err != nil {
		return nil, err
	}

	o := c.owner
	o.mu.Lock()
	offset := req.Offset
	if req.View == terminalv1.View_VIEW_UNREAD {
		offset = c.given
	}
	w.forOutput, w.newInputOnly, w.peek, w.leftovers, w.draws = w.pattern == nil, true, req.Peek, !c.running() && !req.Peek, c.draws
	switch w.from = offset; {
	case !w.forOutput || req.View == terminalv1.View_VIEW_INCREMENTAL:
	case req.View == terminalv1.View_VIEW_LINES || req.View == terminalv1.View_VIEW_SEARCH:
		w.from = c.log.Len()
	default:
		w.from = max(offset, c.given) // New is what the owner has not been given.
	}
	if !req.Peek {
		c.waiters++
		handsOut := budget > 0 && req.View != terminalv1.View_VIEW_LINES && req.View != terminalv1.View_VIEW_SEARCH
		defer func() { c.leave(report, handsOut) }()
	}
	o.mu.Unlock()

	if report, err = c.await(ctx, w); err != nil {
		return nil, err
	}
	o.mu.Lock()
	if req.Peek {
		c.observe(report)
	} else {
		c.tell(report)
	}
	o.mu.Unlock()

	switch {
	case req.View == terminalv1.View_VIEW_LINES:
		c.show(report, c.log.Lines(req.LineOffset, req.LineLimit, budget))
	case req.View == terminalv1.View_VIEW_SEARCH:
		c.show(report, c.log.Search(ctx, pattern, req.Context, budget))
	case req.Peek:
		c.show(report, c.log.Peek(offset, budget))
	case req.View == terminalv1.View_VIEW_INCREMENTAL:
		c.show(report, c.log.Page(offset, budget))
	default:
		c.show(report, c.log.Read(offset, budget))
	}
	return report, nil
}

// view checks the arguments that choose a part of the output, and gives the pattern of a search.
func (k *checker) view(req *terminalv1.ReadRequest) *regexp.Regexp {
	if _, known := terminalv1.View_name[int32(req.View)]; !known {
		k.fail(protocol.NotSupported, "this terminal provider has no view %d", req.View)
	}
	k.atLeast("offset", &req.Offset, 0)
	k.atLeast("line_offset", req.LineOffset, 0)
	k.atLeast("line_limit", req.LineLimit, 0)
	if req.Context < 0 || req.Context > maxContext {
		k.fail(protocol.ArgumentsNotAllowed, "context is %d; it must be from 0 to %d", req.Context, maxContext)
	}
	if req.View == terminalv1.View_VIEW_SEARCH && req.Pattern == "" {
		k.fail(protocol.ArgumentsNotAllowed, "a search needs a pattern")
	}
	return k.pattern("pattern", req.Pattern)
}

func (c *command) checkCursor(req *terminalv1.ReadRequest) error {
	if req.Uid != "" && req.Uid != c.uid() {
		return protocol.InvalidCursor.Errorf("the cursor is not for %s; give the command_id or task_id that it came with, or read without it", c.name())
	}
	// A peek may have seen text that a redraw has since made shorter.
	if length := c.log.Len(); req.Offset > length && !req.Peek {
		return protocol.InvalidCursor.Errorf("offset %d is past the end of the output of %s, which is %d bytes", req.Offset, c.name(), length)
	}
	return nil
}

// name is for messages.
func (c *command) name() string {
	if c.session == nil {
		return "task " + c.target.TaskId
	}
	return "command " + c.target.CommandId + " of session " + quote(c.session.name)
}
