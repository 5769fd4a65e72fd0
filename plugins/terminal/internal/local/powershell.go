package local

import (
	"context"
	_ "embed"
	"encoding/base64"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/bettershell-go/bettershell/platform"
	"github.com/bettershell-go/bettershell/shared/provider"
)

var (
	//go:embed common.ps1
	powerShellCommon string
	//go:embed session.ps1
	powerShellSession string
	//go:embed single.ps1
	powerShellSingle string

	commentOrIndent = regexp.MustCompile(`(?m)^\s*(#.*\n\s*)*|\r`)
)

// Descriptors that the scripts rely on.
const (
	powerShellCommandsFD = 27
	powerShellReportsFD  = 28
)

// powerShellArgs passes a script as an argument: no execution policy applies to that, and it needs no file.
func powerShellArgs(executable string, options []string, script string) []string {
	options = slices.DeleteFunc(slices.Clone(options), func(option string) bool {
		return strings.EqualFold(option, "-Command") || strings.EqualFold(option, "-c")
	})
	return slices.Concat([]string{executable}, options, []string{"-Command", commentOrIndent.ReplaceAllString(powerShellCommon+script, "")})
}

// powerShellLine is how any text crosses the pipe of commands.
func powerShellLine(text string) []byte {
	return append(base64.StdEncoding.AppendEncode(nil, []byte(text)), '\n')
}

// startPowerShell runs a single command. It comes by a pipe, so its length and its quotes do not matter.
func startPowerShell(pool *platform.Pool, launch provider.Launch, p profile, command string, output io.Writer) (provider.Process, error) {
	commands, theirs, err := platform.InputPipe()
	if err != nil {
		return nil, err
	}
	defer closeFile(theirs)
	go func() {
		_, _ = commands.Write(context.Background(), append(powerShellLine(p.Startup), powerShellLine(command)...)) // It fails if the shell is gone.
		_ = commands.Close()
	}()
	return startProgram(pool, launch, p, platform.Command{
		Args: powerShellArgs(p.Executable, p.SingleArgs, powerShellSingle), Files: map[int]*os.File{powerShellCommandsFD: theirs},
	}, output)
}

// A powerShell drives one process that runs session.ps1.
type powerShell struct {
	commands platform.Input
	reports  *platform.Output

	mu       sync.Mutex
	progress *progress
	// directory and state are the latest reported. Only the script knows what is in state.
	directory, state string
}

func startPowerShellSession(s *drivenShell, before driver) (*interpreter, []string, error) {
	d := &powerShell{progress: newProgress()}
	var commands, reports *os.File
	var err error
	if d.reports, reports, err = platform.OutputPipe(&lineWriter{each: d.take}); err != nil {
		return nil, nil, err
	}
	defer closeFile(reports)
	if d.commands, commands, err = platform.InputPipe(); err != nil {
		d.reports.Close()
		return nil, nil, err
	}
	defer closeFile(commands)

	options := s.profile.Args
	if !slices.ContainsFunc(options, func(option string) bool { return strings.EqualFold(option, "-NoExit") }) {
		options = append(slices.Clone(options), "-NoExit")
	}
	args := powerShellArgs(s.profile.Executable, options, powerShellSession)
	i := &interpreter{driver: d, lastArg: args[len(args)-1]}
	i.child, err = s.start(platform.Command{
		Args: args, Dir: existingDir(s.launch.Dir), Terminal: s.terminal,
		Files: map[int]*os.File{powerShellCommandsFD: commands, powerShellReportsFD: reports},
	})
	if err != nil {
		d.close()
		return nil, nil, err
	}
	first := []string{s.profile.Startup}
	// The shell restores its own variables. Given at its start, they would reach a sandbox's wrapper, outside the sandbox.
	if old, ok := before.(*powerShell); ok && old.saved() != "" {
		first = append(first, "__bs_restore '"+old.saved()+"'")
	}
	return i, first, nil
}

// existingDir gives dir, or the root of its drive if it is gone.
func existingDir(dir string) string {
	if _, err := os.Stat(dir); err != nil {
		return string(os.PathSeparator)
	}
	return dir
}

func (d *powerShell) submit(ctx context.Context, command string, p *progress) error {
	d.mu.Lock()
	d.progress = p
	d.mu.Unlock()
	go func() { _, _ = d.commands.Write(ctx, powerShellLine(command)) }() // If the shell dies, its exit shows that.
	return nil
}

// take reads one of the reports that session.ps1 lists.
func (d *powerShell) take(line string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	kind, rest, _ := strings.Cut(line, " ")
	code, encoded, _ := strings.Cut(rest, " ")
	switch kind {
	case "started":
		d.progress.start()
	case "ended":
		if dir, err := base64.StdEncoding.DecodeString(encoded); err == nil && !isClosed(d.progress.ended) {
			d.directory = string(dir)
			d.progress.code, _ = strconv.Atoi(code)
			d.progress.end()
		}
	case "state":
		if _, err := base64.StdEncoding.DecodeString(rest); err == nil {
			d.state = rest
		}
	}
}

func (d *powerShell) saved() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.state
}

func (d *powerShell) dir() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.directory
}

func (d *powerShell) close() {
	d.reports.Drain()
	d.reports.Close()
	_ = d.commands.Close()
}
