package kin

import (
	"slices"
	"testing"
)

const root = 10

// Each process is {pid, parent, session, birth}.
type table [][4]int

func (rows table) processes() []Process {
	all := []Process{{Pid: root, Parent: 1, Session: root}}
	for _, r := range rows {
		all = append(all, Process{Pid: r[0], Parent: r[1], Session: r[2], Born: int64(r[3])})
	}
	return all
}

func TestFamily(t *testing.T) {
	for _, test := range []struct {
		name   string
		claim  int
		tables []table
		want   []int
	}{
		{"descendants come after their parents, and strangers never", 0,
			[]table{{{22, 21, 20, 3}, {90, 1, 90, 1}, {21, 20, 20, 2}, {20, root, 20, 1}, {91, 90, 90, 4}}}, []int{20, 21, 22}},
		{"an orphan in a member's session", 0,
			[]table{{{20, root, 20, 1}, {22, 1, 20, 3}}}, []int{20, 22}},
		{"an orphan of a child that no table showed", 20,
			[]table{{{22, 1, 20, 3}}}, []int{22}},
		{"a daemon once seen, and the orphans of its session", 0,
			[]table{{{20, root, 20, 1}, {21, 20, 20, 2}}, {{21, 1, 21, 2}}, {{23, 1, 21, 4}}}, []int{23}},
		{"a daemon never seen escapes", 0,
			[]table{{{20, root, 20, 1}}, {{20, root, 20, 1}, {22, 1, 21, 3}}}, []int{20}},
		{"a stranger with a member's pid", 0,
			[]table{{{20, root, 20, 1}, {21, 20, 20, 2}}, {{21, 1, 90, 7}, {22, 21, 90, 8}}}, nil},
		{"a stranger with a member's session", 0,
			[]table{{{20, root, 20, 1}}, {{20, 1, 20, 7}, {22, 20, 20, 8}}}, nil},
		{"a session that was once empty", 0,
			[]table{{{20, root, 20, 1}}, {}, {{22, 1, 20, 8}}}, nil},
		{"a claim on a stranger's session", 90,
			[]table{{{90, 1, 90, 1}, {91, 90, 90, 2}}}, nil},
		{"a member that joined no session of its own does not bring in its neighbours", 0,
			[]table{{{20, root, 90, 2}, {90, 1, 90, 1}}}, []int{20}},
		{"Windows: a stranger whose dead parent's pid is now a member's", 0,
			[]table{{{20, root, 0, 5}, {90, 20, 0, 2}, {91, 1, 0, 6}}}, []int{20}},
		{"Windows: two processes that name each other as parent", 0,
			[]table{{{90, 91, 0, 1}, {91, 90, 0, 1}}}, nil},
	} {
		family := Below(root)
		if test.claim != 0 {
			family.Claim(test.claim)
		}
		var got []int
		for _, rows := range test.tables {
			got = nil
			for _, p := range family.Update(rows.processes()) {
				got = append(got, p.Pid)
			}
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", test.name, got, test.want)
		}
	}
}
