package output

import (
	"bytes"
	"context"
	"regexp"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/provider/internal/pattern"
)

// Search gives the lines that match re, with around lines on each side, as grep -n prints them.
// It takes the lock only to read, so the command goes on meanwhile. If ctx ends, it gives what it has found.
func (l *Log) Search(ctx context.Context, re *regexp.Regexp, around, budget int64) *terminalv1.Output {
	l.mu.Lock()
	end := l.Len()
	l.freeze(end)
	l.mu.Unlock()

	s := search{pattern: pattern.Compile(re, true), listing: listing{log: l, end: end, around: around, budget: budget}}
	s.scanner = s.pattern.Start(0, '\n')
	var (
		offset, dropped int64
		buf             []byte
	)
	for offset < end && ctx.Err() == nil {
		l.mu.Lock()
		kept, _ := l.keptIn(offset, end)
		buf = l.front(buf, kept, chunk)
		line := s.line
		if kept.from > offset && len(buf) > 0 {
			line = l.markAt(kept.from).Newlines
		}
		l.mu.Unlock()
		if kept.from > offset {
			dropped += kept.from - offset
			s.endRun(false)
			// A line that was cut is not searched as if it started here, nor counted twice.
			s.scanner, s.found, s.line = s.pattern.Start(kept.from, ' '), s.found && line == s.line, line
		}
		s.scan(buf, kept.from)
		offset = kept.from + int64(len(buf))
	}
	s.endRun(offset == end)
	s.listing.finish()
	return &terminalv1.Output{
		Text: s.listing.text, End: end, MatchCount: s.count, Dropped: dropped,
		Truncated: s.listing.full || offset < end,
	}
}

type search struct {
	pattern *pattern.Pattern
	scanner pattern.Scanner
	listing listing
	line    int64 // the line that the scan has reached, from 0
	midLine bool  // some of that line has been read
	found   bool  // that line matches, so its rest is skipped
	count   int64
}

func (s *search) scan(text []byte, offset int64) {
	if len(text) > 0 {
		s.midLine = text[len(text)-1] != '\n'
	}
	for len(text) > 0 {
		var n int
		if s.found {
			if n = bytes.IndexByte(text, '\n') + 1; n == 0 {
				return
			}
			s.line++
			s.scanner, s.found = s.pattern.Start(offset+int64(n), '\n'), false
		} else {
			matched := s.scanner.Scan(text, -1)
			n = int(s.scanner.Offset - offset)
			s.line += int64(bytes.Count(text[:n], newline))
			if matched {
				s.hit()
			}
		}
		text, offset = text[n:], offset+int64(n)
	}
}

// endRun deals with an unfinished line where the text, or a kept part of it, stops.
func (s *search) endRun(last bool) {
	if s.midLine && !s.found {
		if last && s.scanner.AtEnd() || !last && s.scanner.Scan([]byte{' '}, -1) {
			s.hit()
		}
	}
	s.midLine = false
}

func (s *search) hit() {
	s.found = true
	s.count++
	s.listing.add(s.line, s.scanner.Offset)
}
