package provider

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

const (
	maxPaths = 4096
	// maxPathBytes is beyond what any system can open, so a longer word is no path.
	maxPathBytes = 32 << 10
	// maxTokens bounds an owner's unused tokens. The oldest goes first, and its approval is then asked for again.
	maxTokens = 256
)

func (s *service) Prepare(_ context.Context, req *terminalv1.PrepareRequest) (*terminalv1.Facts, error) {
	if len(req.Paths) > maxPaths {
		return nil, protocol.ResourceLimitExceeded.Errorf("the command names %d paths, and at most %d can be checked; split it", len(req.Paths), maxPaths)
	}
	// Only one of the three is there.
	o, err := s.admitOwner(req.GetOpenSession().GetOwner() + req.GetExec().GetOwner() + req.GetWrite().GetOwner())
	if err != nil {
		return nil, err
	}
	c := s.config.Load()
	subject, err := o.examine(c, req)
	if err != nil {
		return nil, err
	}
	shell := subject.shell
	facts := &terminalv1.Facts{
		Profile: shell.Profile.Name, Dialect: shell.Profile.Dialect, Label: shell.label,
		Cwd: validText(shell.Dir), Fence: validText(shell.Fence), Receiver: subject.Receiver,
	}
	o.mu.Lock()
	facts.Token = o.tokens.issue(req.Token, subject.state)
	session := o.sessions[req.GetExec().GetSessionName()+req.GetWrite().GetTarget().GetSessionName()]
	o.mu.Unlock()

	writable := append([]string{shell.Fence, session.tempDir()}, shell.Settings.WritablePaths...)
	for _, path := range req.Paths {
		facts.Paths = append(facts.Paths, c.examinePath(path, shell, writable))
	}
	return facts, nil
}

// examine checks a request as its own call would. Only that of a write has a Receiver.
func (o *owner) examine(c *config, req *terminalv1.PrepareRequest) (*receiver, error) {
	if write := req.GetWrite(); write != nil {
		plan, err := checkWrite(c, write)
		if err != nil {
			return nil, err
		}
		return o.receiverOf(plan)
	}
	if open := req.GetOpenSession(); open != nil {
		shell, err := checkOpen(c, open)
		if err != nil {
			return nil, err
		}
		o.mu.Lock()
		defer o.mu.Unlock()
		return &receiver{shell: shell, state: startState(c, "open", shell)}, o.admitSession(c, open.SessionName)
	}
	plan, err := checkExec(c, req.GetExec())
	if err != nil {
		return nil, err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	_, shell, state, err := o.admitExec(plan)
	return &receiver{shell: shell, state: state}, err
}

func (s *session) tempDir() string {
	if s != nil {
		if shell, ok := s.shell.(FencedShell); ok && shell.TempDir() != "" {
			dir, _ := resolve(shell.TempDir())
			return dir
		}
	}
	return ""
}

func (c *config) examinePath(path string, shell setup, writable []string) *terminalv1.Path {
	if len(path) > maxPathBytes {
		return &terminalv1.Path{Readable: shell.Fence == "", Writable: shell.Fence == ""}
	}
	switch path = c.expandHome(path); {
	case filepath.VolumeName(path) != "":
	case path != "" && os.IsPathSeparator(path[0]):
		path = filepath.VolumeName(shell.Dir) + path
	default:
		path = shell.Dir + separator + path
	}
	judge := func(resolved string, plausible bool) *terminalv1.Path {
		fact := &terminalv1.Path{Resolved: validText(resolved), Plausible: plausible, Writable: shell.Fence == "" || below(resolved, writable...)}
		fact.Readable = fact.Writable || below(resolved, shell.Settings.ReadablePaths...)
		return fact
	}
	resolved, plausible := resolve(path)
	fact := judge(resolved, plausible)
	if info, err := os.Stat(resolved); err == nil {
		fact.Directory = info.IsDir()
	}
	dir, name := filepath.Split(path)
	parent, _ := resolve(dir)
	if itself := filepath.Join(parent, name); itself != resolved {
		fact.Link = judge(itself, true)
	}
	return fact
}

// startState is what a token for a new shell stands for.
func startState(c *config, kind string, s setup) string {
	return fmt.Sprintf("%s %d %q %q %q", kind, c.fingerprint, s.Profile.Name, s.Dir, s.label)
}

// tokens are an owner's unused tokens, oldest first.
type tokens []token

type token struct{ id, state string }

// issue repeats an earlier token if it still stands for the state, and else makes one.
func (t *tokens) issue(earlier, state string) string {
	if slices.Contains(*t, token{earlier, state}) {
		return earlier
	}
	if len(*t) == maxTokens {
		*t = slices.Delete(*t, 0, 1)
	}
	fresh := token{id: rand.Text(), state: state}
	*t = append(*t, fresh)
	return fresh.id
}

// redeem checks what a request expects, and uses its token up.
func (t *tokens) redeem(expect *terminalv1.Expect, shell setup, state string) error {
	switch {
	case expect == nil:
		return nil
	case expect.Token != "":
		if i := slices.Index(*t, token{expect.Token, state}); i >= 0 {
			*t = slices.Delete(*t, i, i+1)
			return nil
		}
	case expect.Dialect == shell.Profile.Dialect && shell.Fence == "" && (expect.Label == "" || expect.Label == shell.label):
		return nil
	}
	return protocol.StaleToken.Errorf("the shell is not in the state that the request expects; prepare it again")
}
