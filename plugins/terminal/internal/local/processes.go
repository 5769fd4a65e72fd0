package local

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/bettershell-go/bettershell/platform"
	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

// listPrograms gives the foreground processes, deepest first, and then their ancestors.
func listPrograms(all []platform.Process, inForeground func(platform.Process) bool, hidden func(platform.Process, []string) bool) []*terminalv1.Program {
	var foreground, ancestors []*terminalv1.Program
	isAncestor := map[int]bool{}
	for _, p := range slices.Backward(all) {
		front := inForeground(p)
		if !front && !isAncestor[p.Pid] {
			continue
		}
		isAncestor[p.Parent] = true
		args := p.Args()
		if len(args) == 0 || hidden(p, args) {
			continue
		}
		program := &terminalv1.Program{Foreground: front, Cwd: strings.ToValidUTF8(p.Dir(), "\uFFFD")}
		for _, arg := range args {
			program.Argv = append(program.Argv, strings.ToValidUTF8(arg, "\uFFFD"))
		}
		if front {
			foreground = append(foreground, program)
		} else {
			ancestors = append(ancestors, program)
		}
	}
	return append(foreground, ancestors...)
}

// lineage gives a process and its ancestors, such as a sandbox's.
func lineage(all []platform.Process, pid int) map[int]bool {
	line := map[int]bool{pid: true}
	for _, p := range slices.Backward(all) {
		if line[p.Pid] {
			line[p.Parent] = true
		}
	}
	return line
}

// startedSince picks what a session's command started. It spares the shell, the jobs of earlier commands,
// and whatever those jobs have started meanwhile.
func startedSince(all []platform.Process, shell int, since platform.Moment) (found []platform.Process) {
	frame := lineage(all, shell)
	spared, sparedGroups := map[int]bool{}, map[int]bool{}
	for _, p := range all {
		if !frame[p.Pid] && !p.StartedAfter(since) {
			spared[p.Pid] = true
			sparedGroups[groupOf(p)] = !frame[groupOf(p)]
		}
	}
	for _, p := range all {
		switch {
		case frame[p.Pid]:
		case spared[p.Pid] || spared[p.Parent] || sparedGroups[groupOf(p)]:
			spared[p.Pid] = true
		default:
			found = append(found, p)
		}
	}
	return found
}

// awaitEchoOff gives a program that queried the terminal a moment to turn echo off, or the answer would show as output.
func awaitEchoOff(ctx context.Context, terminal *platform.Terminal) {
	for range 50 {
		if !terminal.Echoes() || ctx.Err() != nil {
			return
		}
		time.Sleep(time.Millisecond)
	}
}
