package output

import (
	"bytes"
	"fmt"
	"slices"
)

// maxLine is the most that a search shows of one line.
const maxLine = 1024

// listing prints matching lines and their context.
type listing struct {
	log                 *Log
	end, around, budget int64

	text []byte
	full bool
	next line  // the line after the last one printed
	owed int64 // lines of context still due after the last match
}

type line struct {
	number int64 // from 0
	span         // without its line end
}

// add prints a line in which a match ends at an offset.
func (p *listing) add(number, offset int64) {
	if p.full {
		return
	}
	p.printOwed(number)
	match := line{number, span{p.lineStart(offset), p.lineEnd(offset)}}
	// The context takes at most half of the room that is left, so that the match itself is seen.
	var before []line
	room := (p.budget - int64(len(p.text))) / 2
	for at := match; int64(len(before)) < p.around && at.number > p.next.number && p.isKept(at.from-1); {
		at = line{at.number - 1, span{p.lineStart(at.from - 1), at.from - 1}}
		if room -= min(at.size(), maxLine) + int64(len(label(at, '-'))) + 1; room < 0 {
			break
		}
		before = append(before, at)
	}
	if p.around > 0 && len(p.text) > 0 && number-int64(len(before)) > p.next.number {
		p.append([]byte("--\n"))
	}
	for _, at := range slices.Backward(before) {
		p.print(at, '-', at.from)
	}
	p.print(match, ':', offset)
	p.owed = p.around
	p.full = p.full || room < 0
}

func (p *listing) finish() { p.printOwed(p.end) }

// printOwed prints the context after the last match, as far as the line before limit.
func (p *listing) printOwed(limit int64) {
	for ; p.owed > 0 && !p.full && p.next.number < limit && p.isKept(p.next.from-1) && p.isKept(p.next.from); p.owed-- {
		p.next.to = p.lineEnd(p.next.from)
		p.print(p.next, '-', p.next.from)
	}
	p.owed = 0
}

func label(at line, separator byte) []byte { return fmt.Appendf(nil, "%d%c", at.number+1, separator) }

// print shows a line or, if that is long, its part around the offset focus.
func (p *listing) print(at line, separator byte, focus int64) {
	const ellipsis = "…"
	text := label(at, separator)
	shown := at.span
	if width := min(maxLine, p.budget-int64(len(text))-1); shown.size() > width {
		width = max(0, width-int64(2*len(ellipsis)))
		shown.from = max(at.from, min(focus-width*2/3, at.to-width))
		shown.to = shown.from + width
	}
	if shown.from > at.from {
		text = append(text, ellipsis...)
	}
	p.log.mu.Lock()
	kept, _ := p.log.keptIn(shown.from, shown.to)
	text = append(text, p.log.front(nil, kept, maxLine)...)
	p.log.mu.Unlock()
	if shown.to < at.to {
		text = append(text, ellipsis...)
	}
	p.append(append(text, '\n'))
	p.next = line{number: at.number + 1, span: span{from: at.to + 1}}
}

func (p *listing) append(text []byte) {
	if p.full = p.full || int64(len(p.text)+len(text)) > p.budget; !p.full {
		p.text = append(p.text, text...)
	}
}

func (p *listing) isKept(offset int64) bool {
	p.log.mu.Lock()
	defer p.log.mu.Unlock()
	return offset >= 0 && offset < p.end && p.log.dropped(offset, offset+1) == 0
}

// lineStart returns the start of the line at an offset, or of what is kept of it.
func (p *listing) lineStart(offset int64) int64 {
	for size := int64(256); ; size = min(2*size, chunk) {
		p.log.mu.Lock()
		text := p.log.back(p.log.keptBefore(offset-size, offset), size)
		p.log.mu.Unlock()
		i := bytes.LastIndexByte(text, '\n')
		if offset -= int64(len(text) - i - 1); i >= 0 || len(text) == 0 {
			return offset
		}
	}
}

// lineEnd returns the end of the line at an offset, or of what is kept of it.
func (p *listing) lineEnd(offset int64) int64 {
	for size := int64(256); ; size = min(2*size, chunk) {
		p.log.mu.Lock()
		kept, _ := p.log.keptIn(offset, p.end)
		text := p.log.front(nil, kept, size)
		p.log.mu.Unlock()
		if kept.from > offset || len(text) == 0 {
			return offset
		}
		if i := bytes.IndexByte(text, '\n'); i >= 0 {
			return offset + int64(i)
		}
		offset += int64(len(text))
	}
}
