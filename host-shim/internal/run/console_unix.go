//go:build unix

package run

import (
	"github.com/charmbracelet/x/term"
	"golang.org/x/sys/unix"
)

const consoleDevice = "/dev/tty"

func withoutEcho(state *term.State) { state.Lflag &^= unix.ECHO }
