package harness

import (
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	pb "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

// A scratch is a check's directory. It is on the provider's machine, so all work on it is done by commands.
type scratch struct {
	mu    sync.Mutex // guards dir
	dir   string
	fifos atomic.Int64
}

// Quote makes text one word of a command.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// Dir returns the check's own directory, with links resolved. The first call makes it.
func (t *T) Dir() string {
	s := &t.run.scratch
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dir == "" {
		name := "bettershell-check-" + rand.Text()[:12]
		made := t.helper().shell(fmt.Sprintf(`cd "${TMPDIR:-/tmp}" && mkdir -m 700 %s && cd %[1]s && pwd -P`, name))
		// The directory will be removed with all that is in it, so a provider's answer is not taken on trust.
		if made = strings.TrimSuffix(made, "\n"); !strings.HasPrefix(made, "/") || !strings.HasSuffix(made, "/"+name) {
			t.Fail("the path of the new directory "+name, strconv.Quote(made))
		}
		s.dir = made
	}
	return s.dir
}

// Path returns a file in Dir, as one word of a command.
func (t *T) Path(name string) string { return Quote(t.Dir() + "/" + name) }

// Sh runs a command in Dir under an owner of its own, to set up or to look. It must succeed.
func (t *T) Sh(command string) (output string) {
	return t.helper().shell("cd " + Quote(t.Dir()) + " && " + command)
}

// WantNoFile ends the check if a command has made this file in Dir.
func (t *T) WantNoFile(name, because string) {
	if strings.Contains(t.Sh("ls"), name) {
		t.Fail(because, "the file "+name+" was made")
	}
}

func (t *T) helper() *T { return t.run.newOwner(t.ctx, t.run.provider) }

func (t *T) shell(command string) string {
	report := t.Exec(&pb.ExecRequest{Command: []byte(command), WaitTimeoutMs: t.Patience()})
	t.Want(report, Fields{"command.status": pb.Status_STATUS_COMPLETED})
	return string(report.GetOutput().GetText())
}

// FIFO makes a named pipe in Dir, and returns it as one word of a command.
func (t *T) FIFO() string {
	path := t.Path(fmt.Sprintf("fifo%d", t.run.scratch.fifos.Add(1)))
	t.helper().shell("mkfifo " + path)
	return path
}

// A Gate holds a command up until the check opens it. As text, it is the command that waits.
type Gate struct {
	// FIFO is the file that the command reads, as one word.
	FIFO string
	t    *T
}

// Gate makes a gate, which is good for one opening.
func (t *T) Gate() Gate { return Gate{t.FIFO(), t} }

func (g Gate) String() string { return "cat " + g.FIFO }

// Open waits until a command is at the gate, and lets it through. It fails if that command is dead.
func (g Gate) Open() { g.t.helper().shell("tee " + g.FIFO + " </dev/null") }

// removeScratch first lets through whatever a faulty provider left waiting at a gate, so that it ends.
func (r *run) removeScratch(ctx context.Context) {
	if r.scratch.dir == "" {
		return
	}
	t := r.newOwner(ctx, r.provider)
	const script = `for f in "$0"/fifo*; do if [ -p "$f" ]; then exec 3<>"$f"; rm "$f"; fi; done; rm -rf "$0"`
	t.shell("sh -c " + Quote(script) + " " + Quote(r.scratch.dir))
	t.ReleaseOwner()
}
