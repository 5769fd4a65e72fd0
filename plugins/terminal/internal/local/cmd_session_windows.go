package local

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/windows"

	"github.com/bettershell-go/bettershell/platform"
	"github.com/bettershell-go/bettershell/shared/provider"
)

// scriptVariable names the batch file when its path cannot be written in a line of plain ASCII.
const scriptVariable = "BETTERSHELL_SCRIPT"

var plainPath = regexp.MustCompile(`^[\w:\\/ .~-]+$`)

// toKeyboard gives a command the console as its stdin and stderr. Opening CON anew gives a handle that cannot
// change the console's mode, as an editor must, so the one that waits as number 2 is copied. Wine's cmd cannot do that.
var toKeyboard = sync.OnceValue(func() string {
	if windows.NewLazySystemDLL("ntdll.dll").NewProc("wine_get_version").Find() == nil {
		return "<CON 2>&1"
	}
	return "0<&2 2>&1"
})

// A cmdShell drives one cmd whose stdin is a pipe. Each command is a batch file, which a line on that pipe runs.
type cmdShell struct {
	shell    *drivenShell
	commands platform.Input
	pid      int
	// script is the batch file's path, and scriptWord is how a line names it.
	script, scriptWord string

	mu sync.Mutex
	// These are read from the process after each command. Asking cmd would lose what its code page lacks.
	directory string
	env       []string
	lastCode  int
}

func openCmd(ctx context.Context, pool *platform.Pool, launch provider.Launch, p profile) (provider.Shell, error) {
	return openDriven(ctx, pool, launch, p, startCmdSession)
}

func startCmdSession(s *drivenShell, before driver) (i *interpreter, first []string, err error) {
	d := &cmdShell{shell: s, directory: s.launch.Dir, env: s.launch.Env, script: filepath.Join(os.TempDir(), "bettershell-"+rand.Text()+".cmd")}
	if old, ok := before.(*cmdShell); ok {
		old.mu.Lock()
		d.directory, d.env = old.directory, old.env
		old.mu.Unlock()
	} else {
		first = []string{s.profile.Startup}
	}
	if d.scriptWord = d.script; !plainPath.MatchString(d.script) {
		d.scriptWord, d.env = "%"+scriptVariable+"%", withVariables(d.env, scriptVariable+"="+d.script)
	}
	var stdin *os.File
	if d.commands, stdin, err = platform.InputPipe(); err != nil {
		return nil, nil, err
	}
	defer closeFile(stdin)
	// Without /K, cmd prints its banner.
	options := slices.DeleteFunc(slices.Clone(s.profile.Args), func(option string) bool { return strings.EqualFold(option, "/K") })
	i = &interpreter{driver: d, lastArg: "/K"}
	i.child, err = s.start(platform.Command{
		Args: slices.Concat([]string{s.profile.Executable}, options, []string{i.lastArg}),
		Env:  d.env, Dir: existingDir(d.directory), Terminal: s.terminal, Files: map[int]*os.File{0: stdin},
	})
	if err != nil {
		d.close()
		return nil, nil, err
	}
	d.pid = i.child.Pid
	return i, first, nil
}

func (d *cmdShell) submit(ctx context.Context, command string, p *progress) error {
	lines, err := cmdLines(command)
	if err != nil {
		return err
	}
	d.mu.Lock()
	text := batchText(lines, d.env, d.lastCode)
	d.mu.Unlock()
	page := d.shell.terminal.CodePage()
	encoded, used := encodeFor(page, text)
	if err := os.WriteFile(d.script, encoded, 0o600); err != nil {
		return err
	}
	var switchTo, switchBack string
	if used != page {
		switchTo, switchBack = switchPage(used)+"& ", switchPage(page)+"& "
	}
	started, err := listen(ctx, func(string) { p.start() })
	if err != nil {
		return err
	}
	ended, err := listen(ctx, func(code string) { d.finish(p, code) })
	if err != nil {
		return err
	}
	go func() { // If the shell dies, its exit shows that.
		// (call ) clears the errorlevel, which most of cmd's own commands leave as it was.
		_, _ = d.commands.Write(ctx, []byte(switchTo+"(call )& >"+started+` echo .& "`+d.scriptWord+`" `+toKeyboard()+"& echo off\r\n"))
		// A line of its own runs even after a syntax error. It waits its turn, since Wine's cmd drops what it reads ahead.
		select {
		case <-p.started:
			_, _ = d.commands.Write(ctx, []byte(switchBack+">"+ended+" echo %errorlevel%\r\n"))
		case <-ctx.Done():
		}
	}()
	return nil
}

// listen gives the path of a pipe for one line from cmd. It lasts as long as the context.
func listen(ctx context.Context, heard func(line string)) (path string, err error) {
	pipe, path, err := platform.OutputFIFO(&lineWriter{each: heard})
	if err == nil {
		context.AfterFunc(ctx, pipe.Close)
	}
	return path, err
}

func (d *cmdShell) finish(p *progress, code string) {
	removeBatch(d.script)
	all := d.shell.processes()
	d.mu.Lock()
	defer d.mu.Unlock()
	if i := slices.IndexFunc(all, func(process platform.Process) bool { return process.Pid == d.pid }); i >= 0 {
		if dir, env := all[i].Dir(), all[i].Environ(); dir != "" && env != nil {
			d.directory, d.env = dir, env
		}
	}
	p.code, _ = strconv.Atoi(code)
	d.lastCode = p.code
	p.end()
}

// dropRest empties the batch file, which cmd reads a line at a time.
// Else a program that dies of Ctrl-C before cmd has noticed it would let the next line run.
func (d *cmdShell) dropRest() { _ = os.Truncate(d.script, 0) }

func (d *cmdShell) dir() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.directory
}

func (d *cmdShell) close() {
	_ = d.commands.Close()
	removeBatch(d.script)
}
