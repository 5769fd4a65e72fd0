package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/bettershell-go/bettershell/shared/protocol"
)

// Forbid returns PERMISSION_DENIED if any command in the script is forbidden,
// and RESOURCE_LIMIT_EXCEEDED if the script is too complex to tell.
func (p *Policy) Forbid(s *Script) error {
	const preset = "the default preset"
	if p.hazards {
		if hazard := p.hazard(s); hazard != "" {
			return forbidden(hazard, preset)
		}
	}
	for _, b := range p.banned {
		if b.forkBomb && s.forkBomb {
			return forbidden("a fork bomb", b.source)
		}
		if slices.ContainsFunc(s.commands, b.matches) {
			return forbidden("`"+b.text+"`", b.source)
		}
	}
	if s.tooComplex && (p.hazards || len(p.banned) > 0) {
		return errTooComplex
	}
	return nil
}

func forbidden(what, source string) error {
	return protocol.PermissionDenied.Errorf("%s is forbidden by %s, so nothing ran. "+
		"Do without it, or ask the user to run it or to change the settings", what, source)
}

// A ban is an entry of forbiddenCommands or of the strict preset.
type ban struct {
	text, source string
	forkBomb     bool

	// name may end with *, to match all programs that start so.
	name string
	// elevated is set if the entry starts with sudo, which may then be any number of wrappers away.
	elevated bool
	// options may stand anywhere in the command. Operands must come first, and in order.
	options, operands []string
}

func newBan(words []string, source string) ban {
	b := ban{text: strings.Join(words, " "), source: source}
	if len(words) > 1 && words[0] == "sudo" && !isOption(words[1]) {
		b.elevated, words = true, words[1:]
	}
	b.name = programName(words[0], false)
	for _, text := range words[1:] {
		if isOption(text) || strings.Contains(text, "=") {
			b.options = append(b.options, text)
		} else {
			b.operands = append(b.operands, text)
		}
	}
	return b
}

func strictBans() []ban {
	var bans []ban
	for entry := range strings.SplitSeq("rmdir, chmod 777, chmod 0777, chown, chgrp, "+
		"kill -9, kill -KILL, kill -SIGKILL, kill -s 9, kill -s KILL, kill -s SIGKILL, killall, pkill, "+
		"sudo rm -rf, su, passwd, useradd, userdel, groupadd, groupdel, dd if=/dev/zero, shred", ", ") {
		bans = append(bans, newBan(strings.Fields(entry), "the strict preset"))
	}
	return bans
}

func (b ban) matches(c *command) bool {
	name := c.name
	wantedName, open := strings.CutSuffix(b.name, "*")
	if open {
		name = name[:min(len(name), len(wantedName))]
	}
	if b.forkBomb || !c.same(name, wantedName) || b.elevated && !c.elevated {
		return false
	}
	for _, wanted := range b.options {
		if !c.hasOption(wanted) {
			return false
		}
	}
	wanted, mayBeValue := b.operands, false
	args := c.words[1:]
	if len(c.args) > len(args) {
		args = c.args // xargs added some
	}
	for _, arg := range args {
		switch {
		case len(wanted) == 0:
			return true
		case c.same(arg.text, wanted[0]), arg.text != "" && c.same(path.Clean(arg.text), path.Clean(wanted[0])):
			wanted = wanted[1:]
		case !isOption(arg.text) && !mayBeValue && (c.dialect != cmd || !strings.HasPrefix(arg.text, "/")):
			return false
		}
		// The word after an option may be its value: `git -C dir push` is `git push`.
		mayBeValue = isOption(arg.text) && !strings.Contains(arg.text, "=")
	}
	return len(wanted) == 0
}

// same compares words as the command's dialect does.
func (c *command) same(a, b string) bool {
	return a == b || isWindows(c.dialect) && strings.EqualFold(a, b)
}

// hasOption also finds --name in --name=value, and the letters of -rf in any order or grouping.
func (c *command) hasOption(wanted string) bool {
	missing := ""
	if isCluster(wanted, 3) {
		missing = wanted[1:]
	}
	for _, arg := range c.words[1:] {
		text := arg.text
		if name, _, _ := strings.Cut(text, "="); c.same(text, wanted) || isOption(name) && name == wanted {
			return true
		}
		if c.name == "rm" {
			text = rmOption(text)
		}
		if missing != "" && isCluster(text, 4) {
			for _, letter := range text[1:] {
				missing = strings.ReplaceAll(missing, string(letter), "")
			}
			if missing == "" {
				return true
			}
		}
	}
	return false
}

// isCluster reports whether text is a few one-letter options. More letters are likelier a word, as in -delete.
func isCluster(text string, most int) bool {
	return isOption(text) && len(text) <= most+1 &&
		!strings.ContainsFunc(text[1:], func(r rune) bool { return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') })
}

// rmOption gives the usual spelling of rm's -r and -f.
func rmOption(text string) string {
	switch {
	case abbreviates(text, "--recursive"):
		return "-r"
	case abbreviates(text, "--force"):
		return "-f"
	}
	return strings.ReplaceAll(text, "R", "r")
}
