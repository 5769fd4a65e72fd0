package tools

import (
	"fmt"

	"github.com/bettershell-go/bettershell/plugins/tools/internal/cursor"
	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

const (
	// outputScope is the scope of the cursors into a command's output.
	outputScope = "output"
	// otherFieldsBytes is what a result's other fields seldom pass.
	otherFieldsBytes = 2048
	// tinyBytes is the least output worth keeping beside a marker. Below it, the marker is not charged to the budget.
	tinyBytes = 24
)

// budget returns how much output the result may have: no more than will fit, since what the terminal hands out counts as read.
// A value above its limit stays as it is, for the terminal to refuse.
func (c *call) budget() int64 {
	wanted := c.settings.OutputBytes
	if c.args.Has("max_output_bytes") {
		wanted = c.args.Count("max_output_bytes")
	}
	if wanted > c.settings.OutputBytes {
		return wanted
	}
	// JSON at most doubles clean text.
	return min(wanted, int64(c.limit-otherFieldsBytes)/2)
}

// askedBudget leaves the default to the terminal, which hears of a change in the settings first.
func (c *call) askedBudget() *int64 {
	if budget := c.budget(); budget != c.settings.OutputBytes {
		return &budget
	}
	return nil
}

// checkBudget is for the operations that do not pass max_output_bytes to the terminal.
func (c *call) checkBudget() error {
	if wanted := c.args.Count("max_output_bytes"); wanted > c.settings.OutputBytes {
		return protocol.OutputLimitExceeded.Errorf("max_output_bytes is %d, above the limit of %d; ask for less", wanted, c.settings.OutputBytes)
	}
	return nil
}

// chosenBudget bounds screens and lists, which have a size of their own unless the model asks for less.
func (c *call) chosenBudget() int {
	if c.args.Says("max_output_bytes") {
		return int(min(c.args.Count("max_output_bytes"), largestLimit))
	}
	return largestLimit
}

// An excerpt is the output that one result shows.
type excerpt struct {
	text string
	// end is where a next read goes on.
	end int64
	// truncated means that some of what was asked for is not in text.
	truncated bool
	// more means that a further read has something to give.
	more bool
}

// headAndTail renders a read that goes to the end of the output, with a marker for what is left out of its middle.
func headAndTail(report *terminalv1.Report, budget int64, room int) excerpt {
	o := report.GetOutput()
	head, tail := string(o.GetText()), string(o.GetTail())
	e := excerpt{text: head + tail, end: o.GetEnd(), truncated: o.GetTruncated()}
	if o.GetOmitted() > 0 || len(e.text) > room {
		if o.GetOmitted() == 0 {
			head, tail = e.text, e.text
		}
		e.text, e.truncated = joinEnds(head, tail, o, min(int(budget), room)), true
	}
	e.more = e.truncated || e.end < report.GetCommand().GetOutputLength()
	return e
}

func joinEnds(head, tail string, o *terminalv1.Output, budget int) string {
	if budget == 0 {
		return ""
	}
	span := int64(len(o.Text)+len(o.Tail)) + o.Omitted
	// The marker's numbers depend on its length, so make room for the largest that they can be.
	if left := budget - len(marker(span, o.Offset+span, o.Dropped)); left >= tinyBytes {
		budget = left
	}
	tail = lastLines(tail, max(budget/2, budget-len(head)))
	head = firstLines(head, budget-len(tail))
	gap := marker(span-int64(len(head)+len(tail)), o.Offset+int64(len(head)), o.Dropped)
	if head == "" || head[len(head)-1] == '\n' {
		gap = gap[1:]
	}
	return head + gap + tail
}

func marker(omitted, offset, dropped int64) string {
	gone := ""
	if dropped > 0 {
		gone = fmt.Sprintf(" (%d no longer kept)", dropped)
	}
	return fmt.Sprintf("\n[... %d bytes omitted%s: shell_read offset %d, or search ...]\n", omitted, gone, offset)
}

// excerptOf renders any view. Those that go forward stop where they no longer fit, and need no marker.
func excerptOf(report *terminalv1.Report, view terminalv1.View, budget int64, room int) excerpt {
	o := report.GetOutput()
	if view == terminalv1.View_VIEW_FULL || view == terminalv1.View_VIEW_UNREAD || o.GetOmitted() > 0 {
		return headAndTail(report, budget, room)
	}
	e := excerpt{text: firstLines(string(o.GetText()), room), end: o.GetEnd(), truncated: o.GetTruncated()}
	cut := len(e.text) < len(o.GetText())
	e.truncated = e.truncated || cut
	if view == terminalv1.View_VIEW_SEARCH {
		e.more = e.truncated
		return e
	}
	if cut {
		e.end = o.Offset + int64(len(e.text))
	}
	e.more = e.truncated || e.end < report.GetCommand().GetOutputLength()
	return e
}

func (c *call) cursorAt(command *terminalv1.Command, offset int64) string {
	return cursor.Cursor{Subject: command.GetUid(), Position: uint64(offset)}.Encode(c.owner, outputScope)
}

// screenText returns a display's text, from the top, with a marker if the rest does not fit.
func screenText(display *terminalv1.Display, room int) (text string, truncated bool) {
	whole := string(display.GetText())
	if len(whole) <= room {
		return whole, false
	}
	if room == 0 {
		return "", true
	}
	text = firstLines(whole, room)
	return fmt.Sprintf("%s\n[... %d bytes of the screen omitted: resize it smaller, or raise max_output_bytes ...]",
		text, len(whole)-len(text)), true
}
