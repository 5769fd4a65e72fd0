package local

import (
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/bettershell-go/bettershell/platform"
	"github.com/bettershell-go/bettershell/shared/provider"
)

// maxArgument is well under the 128 KiB that Linux allows one argument. A longer command travels as a file.
const maxArgument = 64 << 10

// An & that is no part of &&, |& or a redirection.
var inBackground = regexp.MustCompile(`[^&<>|]&([^&>]|$)`)

// startPOSIX runs a single command in bash or sh.
func startPOSIX(pool *platform.Pool, launch provider.Launch, p profile, command string, output io.Writer) (provider.Process, error) {
	files := map[int]*os.File{}
	if len(command) > maxArgument {
		script, err := scriptFile()
		if err != nil {
			return nil, err
		}
		defer closeFile(script)
		if _, err := script.WriteAt([]byte(command), 0); err != nil {
			return nil, err
		}
		files[27], command = script, ". /dev/fd/27"
	}
	if p.Startup != "" {
		command = "{ " + p.Startup + "\n} </dev/null >/dev/null 2>&1\n" + command
	}
	if launch.Rows > 0 && inBackground.MatchString(command) {
		command = "trap '' HUP; " + command // When a terminal's first process ends, the kernel hangs up on its jobs.
	}
	if strings.HasPrefix(command, "-") || strings.HasPrefix(command, "+") {
		command = " " + command // Else the shell would take it for options.
	}
	argv := slices.Concat([]string{p.Executable}, p.SingleArgs, []string{command})
	return startProgram(pool, launch, p, platform.Command{Args: argv, Files: files}, output)
}
