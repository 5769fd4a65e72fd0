//go:build unix

package local

import "testing"

func TestInert(t *testing.T) {
	state := bashState{last: []byte("/\x00\x00activate () \n{ \n    x=1\n}\n\x00alias up='cd ..'\n")}
	for _, command := range []string{"echo hi", "go test ./... 2>&1 | tail -n 5", "git commit -m 'a b' && ./run.sh --x=1\n"} {
		if !state.inert(command) {
			t.Errorf("%q would be followed by a save", command)
		}
	}
	for _, command := range []string{
		"cd /", "ls; cd /", "ls\n\tcd\t/", "ls && x=1", `\cd /`, `c"d" /`, "c\\\nd /", "! cd /", ">f cd /", "2>f cd /", "ls &>f; cd /", "time cd /",
		"activate", "ls | up", "echo ${x:=1}", "echo $((x++))", "((x++))", "[[ x -eq y++ ]]", "f() { :; }", "ls {fd}>f", "printf -v x 1", ". ./env",
	} {
		if state.inert(command) {
			t.Errorf("%q would not be followed by a save", command)
		}
	}
}
