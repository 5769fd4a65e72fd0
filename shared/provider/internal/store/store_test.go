package store

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// fill appends random text in random pieces, and returns all the text so far.
func fill(s *Store, text []byte, size int) []byte {
	source := rand.NewChaCha8([32]byte{byte(len(text))})
	for random := rand.New(source); size > 0; {
		p := make([]byte, 1+random.IntN(min(size, 100_000)))
		_, _ = source.Read(p)
		s.Append(p)
		text, size = append(text, p...), size-len(p)
	}
	return text
}

func check(t *testing.T, s *Store, text []byte, kept int) {
	t.Helper()
	from, to := s.Gap(int64(len(text)))
	head, tail := make([]byte, from), make([]byte, int64(len(text))-to)
	s.ReadAt(head, 0)
	s.ReadAt(tail, to)
	if !bytes.HasPrefix(text, head) || !bytes.HasSuffix(text, tail) || len(head)+len(tail) != kept {
		t.Errorf("a head of %d and a tail of %d bytes are not the %d expected", len(head), len(tail), kept)
	}
	for _, m := range append(s.Marks(), s.End()) {
		if want := bytes.Count(text[:m.Offset], []byte{'\n'}); m.Newlines != int64(want) {
			t.Errorf("%+v should count %d line ends", m, want)
		}
	}
}

func setTemp(t *testing.T, dir string) {
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir)
}

func TestKeepsTheHeadAndTheTail(t *testing.T) {
	for _, limit := range []int{0, 1, 2, 1001, spillAt, spillAt + 1, 300_000, 1 << 30} {
		s := New(int64(limit))
		var text []byte
		for _, size := range []int{0, 1, 999, 70_000, 1_500_000} {
			text = fill(&s, text, size)
			check(t, &s, text, min(limit, len(text)))
		}
		if cap(s.memory) > 2*spillAt {
			t.Errorf("limit %d: %d bytes are in memory", limit, cap(s.memory))
		}
		s.Erase()
		check(t, &s, fill(&s, text, 9), 0)
	}
}

func TestTheFileIsPrivateCappedAndLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	setTemp(t, dir)
	s := New(200_000)
	fill(&s, nil, 1_000_000)
	file := s.file
	info, err := file.Stat()
	if err != nil || info.Size() != 200_000 {
		t.Fatalf("the file is %+v (%v), want 200,000 bytes", info, err)
	}
	if names, _ := os.ReadDir(dir); runtime.GOOS != "windows" && (len(names) > 0 || info.Mode() != 0o600) {
		t.Errorf("the file has mode %v and the names %v", info.Mode(), names)
	}
	s.Erase()
	if names, _ := os.ReadDir(dir); len(names) > 0 || file.Close() == nil {
		t.Errorf("Erase left the file open, or the names %v", names)
	}
}

func TestWithoutATemporaryDirectory(t *testing.T) {
	setTemp(t, filepath.Join(t.TempDir(), "missing"))
	s := New(1 << 30)
	text := fill(&s, nil, 400_000)
	check(t, &s, text, len(text))
	check(t, &s, fill(&s, text, 2_000_000), fallbackLimit)
}

func TestWhenTheDiskFills(t *testing.T) {
	s := New(1 << 30)
	text := fill(&s, nil, 1_000_000)
	// A read-only copy of the file fails writes as a full disk does.
	name := filepath.Join(t.TempDir(), "full")
	if err := os.WriteFile(name, text, 0o600); err != nil {
		t.Fatal(err)
	}
	s.closeFile()
	var err error
	if s.file, err = os.Open(name); err != nil {
		t.Fatal(err)
	}
	text = fill(&s, text, 10)
	check(t, &s, text, fallbackLimit)
	check(t, &s, fill(&s, text, 700_000), fallbackLimit)
}
