//go:build unix

package local

import (
	"bytes"
	"testing"
)

// However the stream is split, and whatever the command prints, the command gets its own bytes and no others.
func FuzzMarkerFilter(f *testing.F) {
	f.Add([]byte("plain\r\n"), "/tmp", uint8(1))
	f.Add([]byte("\x1b]7770;\x1b]777\x00\x1b"), "/a;b\a", uint8(3))
	f.Add([]byte("\x1b]7770;AAAAAAAAAAAA;2;E;9;/\x00"), "/\x1b]7770;", uint8(200))
	f.Fuzz(func(t *testing.T, printed []byte, dir string, size uint8) {
		if bytes.ContainsAny([]byte(dir), "\x00\r") || len(dir) > 4096 {
			t.Skip("not a directory's name as a terminal shows it")
		}
		filter := newMarkerFilter()
		stale := filter.begin(nil)
		var got bytes.Buffer
		tag := filter.begin(&got)
		stream := []byte("before\x1b]7770;" + stale + ";E;1;/\x00\x1b]7770;" + tag + ";S\x00" + string(printed) + "\x1b]7770;" + tag + ";E;42;" + dir + "\x00after")
		for len(stream) > 0 {
			n := min(int(size)+1, len(stream))
			_, _ = filter.Write(stream[:n])
			stream = stream[n:]
		}
		want := turn{number: 2, started: true, answered: 2, ownEnd: true, code: 42, dir: dir}
		if !bytes.Equal(got.Bytes(), printed) || filter.current() != want {
			t.Errorf("got %q and %+v; want %q and %+v", got.Bytes(), filter.current(), printed, want)
		}
	})
}
