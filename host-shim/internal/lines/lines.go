// Package lines reads lines of a bounded length, and survives longer ones.
package lines

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
)

// ErrTooLong means that a line was over the limit. The next one can still be read.
var ErrTooLong = errors.New("the line is too long")

// A Reader reads lines. It holds no more than its limit, however long they are.
type Reader struct {
	in    *bufio.Reader
	limit int
	tail  []byte
}

// NewReader returns a Reader of lines that have at most limit bytes before their \n.
func NewReader(in io.Reader, limit int) *Reader {
	return &Reader{in: bufio.NewReaderSize(in, 64<<10), limit: limit}
}

// Next returns the next line without its \n, in a slice that the caller may keep. The last line needs no \n.
// With [ErrTooLong] it returns the start of the line, and has skipped the rest.
func (r *Reader) Next() ([]byte, error) {
	var line []byte
	size := 0
	r.tail = nil
	for {
		piece, err := r.in.ReadSlice('\n')
		piece = bytes.TrimSuffix(piece, []byte("\n"))
		line = append(line, piece[:min(len(piece), r.limit-len(line))]...)
		if size += len(piece); size > r.limit {
			r.tail = slices.Concat(end(r.tail), end(piece))
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case err != nil && (size == 0 || !errors.Is(err, io.EOF)):
			return nil, err
		case size > r.limit:
			return line, ErrTooLong
		default:
			return line, nil
		}
	}
}

// Tail returns the end of the line that was just found too long.
func (r *Reader) Tail() []byte { return r.tail }

func end(text []byte) []byte { return text[max(0, len(text)-256):] }
