package provider

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

// A setup is how a shell was, or would be, started. It lasts as long as the shell, whatever becomes of the settings.
type setup struct {
	Launch
	label string
	// secrets maps each value to mask to its name. It is shared, and so replaced rather than changed.
	secrets map[string]string
}

// A start is what a request says about a new shell.
type start struct {
	session    bool
	profile    string
	cwd        string
	env        map[string]string
	origin     *terminalv1.Origin
	rows, cols int
	openStdin  bool
}

func (k *checker) setup(c *config, s start) setup {
	launch := Launch{
		Settings: c.Settings, Profile: k.profile(c, s), Dir: k.directory(c, s),
		Rows: s.rows, Cols: s.cols, OpenStdin: s.openStdin,
		Prefix: s.origin.GetSandbox().GetPrefix(), Fence: c.AllowedDirectory,
	}
	k.add(checkEnv(s.env))
	k.add(checkHostEnv(s.origin.GetEnv()))
	result := setup{}
	if len(launch.Prefix) > 0 {
		result.label = s.origin.Sandbox.Label
		if !c.can(terminalv1.Capability_CAPABILITY_SANDBOX) {
			k.fail(protocol.NotSupported, "this terminal provider cannot run shells in the host's sandbox")
		}
		if result.label == "" || slices.ContainsFunc(launch.Prefix, func(word string) bool { return strings.ContainsRune(word, 0) }) {
			k.fail(protocol.ArgumentsNotAllowed, "a sandbox needs a label, and a prefix with no NUL byte")
		}
	}
	if k.err == nil {
		launch.Env, result.secrets = c.environmentFor(launch, s.origin.GetEnv(), s.env)
	}
	result.Launch = launch
	return result
}

func (k *checker) profile(c *config, s start) *terminalv1.Profile {
	fits := func(p *terminalv1.Profile) bool { return s.session && p.AllowsSession || !s.session && p.AllowsSingle }
	name := cmp.Or(s.profile, c.DefaultProfile)
	profile := c.profile(name)
	if profile != nil && fits(profile) {
		return profile
	}
	var fitting []string
	for _, p := range c.profiles {
		if fits(p) {
			fitting = append(fitting, p.Name)
		}
	}
	switch {
	case len(c.profiles) == 0:
		k.fail(protocol.ShellNotAllowed, "no shell is offered; the user must install one, or correct the executables in the setting profiles. `bettershell doctor` says more")
	case profile == nil:
		k.fail(protocol.ShellNotAllowed, "shell_profile %s is unknown or not installed; use one of: %s", quote(name), listed(fitting))
	case !profile.AllowsSession && !profile.AllowsSingle:
		k.fail(protocol.ShellNotAllowed, "shell_profile %s allows neither sessions nor single commands; use one of: %s", quote(name), listed(fitting))
	case s.session:
		k.fail(protocol.ShellNotAllowed, "shell_profile %s cannot hold a session: it is for single commands only. For a session use one of: %s", quote(name), listed(fitting))
	default:
		k.fail(protocol.ShellNotAllowed, "shell_profile %s is for sessions only. For a single command use one of: %s", quote(name), listed(fitting))
	}
	return nil
}

func (k *checker) directory(c *config, s start) string {
	dir, what := s.cwd, "cwd"
	if dir == "" {
		dir, what = cmp.Or(c.AllowedDirectory, s.origin.GetWorkspace(), c.home), "the default directory"
	}
	if problem := directoryProblem(dir); problem != "" {
		k.fail(protocol.CwdInvalid, "%s %s %s; give the absolute path of an existing directory as cwd", what, quote(dir), problem)
		return dir
	}
	if len(c.AllowedCwdRoots) == 0 && c.AllowedDirectory == "" {
		return dir
	}
	resolved, _ := resolve(dir)
	shown := quote(dir)
	if resolved != dir {
		shown += fmt.Sprintf(" (really %s)", quote(resolved))
	}
	if len(c.AllowedCwdRoots) > 0 && !below(resolved, c.AllowedCwdRoots...) {
		k.fail(protocol.PathNotAllowed, "%s %s is outside allowedCwdRoots; give a cwd below one of: %s", what, shown, listed(c.AllowedCwdRoots))
	}
	if c.AllowedDirectory != "" && !below(resolved, slices.Concat([]string{c.AllowedDirectory}, c.ReadablePaths, c.WritablePaths)...) {
		k.fail(protocol.PathNotAllowed, "%s %s is outside allowedDirectory; give a cwd below %s", what, shown, c.AllowedDirectory)
	}
	return dir
}
