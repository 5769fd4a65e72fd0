package platform

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/windows"

	"github.com/bettershell-go/bettershell/platform/internal/guardian"
)

// guardianPatience bounds a guardian's start and each of its answers. A virus scanner can make either take seconds.
const guardianPatience = 30 * time.Second

// A link is a running guardian.
type link struct {
	pid  int
	pipe *pipe
	// lost is closed when the guardian has exited.
	lost chan struct{}

	// mu is held from a request to its answer, and while process is in use.
	mu      sync.Mutex
	process windows.Handle
}

// A starter starts the guardian's program on some console. The pid must stay reserved until release is called.
type starter func(path string, env []string) (pid int, release func(), err error)

// onHiddenConsole gives piped programs a console: Ctrl-C needs one, and without it each would open a window.
func onHiddenConsole(path string, env []string) (int, func(), error) {
	process, err := os.StartProcess(path, []string{path}, &os.ProcAttr{
		Dir: guardianDir(), Env: env, Files: make([]*os.File, 3),
		Sys: &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW},
	})
	if err != nil {
		return 0, nil, err
	}
	return process.Pid, func() { _ = process.Release() }, nil
}

// guardianDir is a directory that nobody will want to delete while a guardian holds it.
func guardianDir() string {
	dir, _ := windows.GetSystemDirectory()
	return dir
}

func startGuardian(start starter) (l *link, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("starting a guardian process: %w", err)
		}
	}()
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p, err := newPipe(windows.PIPE_ACCESS_DUPLEX)
	if err != nil {
		return nil, err
	}
	l = &link{pipe: p, lost: make(chan struct{})}
	var release func()
	l.pid, release, err = start(self, []string{guardian.EnvName + "=" + p.name, "GOMAXPROCS=1", "SystemRoot=" + os.Getenv("SystemRoot")})
	if err == nil {
		const access = windows.SYNCHRONIZE | windows.PROCESS_DUP_HANDLE | windows.PROCESS_SET_QUOTA | windows.PROCESS_TERMINATE
		l.process, err = windows.OpenProcess(access, false, uint32(l.pid))
		release()
	}
	if err != nil {
		p.close()
		return nil, err
	}
	go l.watch()
	if _, err := l.exchange(func() error { return p.accept(nil) }); err != nil {
		return nil, err
	}
	return l, nil
}

func (l *link) watch() {
	_, _ = windows.WaitForSingleObject(l.process, windows.INFINITE)
	l.pipe.close()
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = windows.CloseHandle(l.process)
	close(l.lost)
}

func (l *link) ask(request guardian.Message, lists ...[]string) (guardian.Message, error) {
	return l.exchange(func() error {
		_, err := l.pipe.write(request.Packet(lists...), nil)
		return err
	})
}

func (l *link) exchange(send func() error) (answer guardian.Message, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer time.AfterFunc(guardianPatience, l.pipe.close).Stop()
	if err = send(); err == nil {
		_, err = io.ReadFull(l.pipe, answer.Bytes())
	}
	switch {
	case err != nil:
		return answer, errors.Join(errGuardianLost, err)
	case answer.Kind == guardian.Failed:
		return answer, syscall.Errno(answer.Value)
	}
	return answer, nil
}

func (l *link) withProcess(use func(windows.Handle) error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if isClosed(l.lost) {
		return errGuardianLost
	}
	return use(l.process)
}

// dismiss makes the guardian kill its descendants and exit.
func (l *link) dismiss() { l.pipe.close() }
