package prompt

import "testing"

func TestWatcher(t *testing.T) {
	for output, want := range map[string]bool{
		"":                                false,
		"Name? ":                          true,
		"名字：":                             true,
		"done\r\n":                        false,
		"done\r\n\x1b[?1h\x1b=\x1b(B":     false,
		"done\r\n\x1b]0;title\a\x1b[?25h": false,
		"\x1b]0;title\x1b\\> ":            true,
		"\x1b[1mName?\x1b[m\x1b[6n":       true,
		"\x1b[H   \r":                     false,
	} {
		for cut := range len(output) + 1 {
			var w Watcher
			_, _ = w.Write([]byte(output[:cut]))
			_, _ = w.Write([]byte(output[cut:]))
			if w.Showing() != want {
				t.Errorf("%q cut at %d: got %t", output, cut, !want)
			}
		}
	}
}
