package policy

import (
	"path"
	"slices"
	"strings"
)

var (
	blockDevice = lazyRegexp(`^(/dev/((sd|hd|vd|xvd)[a-z]+\d*|(nvme|mmcblk|md|loop|nbd|dm-|r?disk)\d.*|root|(mapper|disk|block)/.+)` +
		`|(?i)//[.?]/(physicaldrive\d+|[a-z]:))$`)
	// mountedDrive is a drive's root as Git Bash and WSL write it.
	mountedDrive = lazyRegexp(`^(/mnt)?/[a-z]$`)
)

// hazard describes the first thing in the script that the default preset forbids, if there is one.
func (p *Policy) hazard(s *Script) string {
	if s.forkBomb {
		return "a fork bomb"
	}
	for _, c := range s.commands {
		if stopsMachine(c) || formatsDisk(c) {
			return "`" + brief(c.name) + "`"
		}
		for _, target := range removedTrees(c) {
			if what := p.vital(target, c); what != "" {
				return "recursive removal of the " + what + " directory"
			}
		}
	}
	for use := range s.fileUses() {
		if use.verb != writes || !strings.Contains(use.path.text, "dev") && !strings.HasPrefix(use.path.text, `\\`) {
			continue
		}
		device := strings.ReplaceAll(use.path.text, `\`, "/")
		if blockDevice().MatchString(device) || blockDevice().MatchString(path.Clean(device)) {
			return "writing to the block device " + brief(use.path.text)
		}
	}
	return ""
}

func stopsMachine(c *command) bool {
	switch c.name {
	case "shutdown", "reboot", "halt", "poweroff", "stop-computer", "restart-computer":
		return true
	case "systemctl", "init", "telinit":
		_, operands := optionSyntax{}.split(c.args)
		return len(operands) > 0 && among(operands[0].text, "reboot halt poweroff kexec 0 6")
	}
	return false
}

func formatsDisk(c *command) bool {
	switch c.name {
	case "fdisk", "mke2fs", "format-volume", "clear-disk", "diskpart":
		return true
	case "format":
		// scripts/format is a project's own, and formats code.
		program := slashed(c.words[0].text, c.dialect)
		return !strings.Contains(program, "/") || isAbsolute(program)
	}
	return strings.HasPrefix(c.name, "mkfs")
}

// removedTrees lists what c removes with all that is below it.
func removedTrees(c *command) []word {
	switch {
	case isWindows(c.dialect) && among(c.name, "remove-item ri rm rmdir rd del erase"):
		parameters, operands := windowsOperands(c)
		has := func(match func(string) bool) bool { return slices.ContainsFunc(parameters, match) }
		recursive := has(func(p string) bool { return among(p, "/s -rf -fr --recursive") || isParameter(p, "-recurse", 2) })
		if recursive && !has(func(p string) bool { return among(p, "-whatif -filter -include") }) {
			return operands
		}
	case c.name == "rm":
		if opts, operands := (optionSyntax{}).split(c.args); opts.has("-r -R --recursive") {
			return operands
		}
	case c.name == "find":
		return deletedByFind(c)
	}
	return nil
}

// deletedByFind lists the starting points of a find that removes all that it meets.
func deletedByFind(c *command) []word {
	args := c.words[1:]
	starts := slices.IndexFunc(args, func(w word) bool { return isOption(w.text) })
	for i := starts; starts > 0 && i < len(args); i++ {
		switch text := args[i].text; {
		case text == "-delete", text == "-exec" && i+1 < len(args) && programName(args[i+1].text, false) == "rm":
			return args[:starts]
		case text == "-mindepth":
			i++
		case !among(text, "-depth -xdev -print"):
			return nil
		}
	}
	return nil
}

// vital says whether removing target takes the "root" or the "home" directory with it.
func (p *Policy) vital(target word, c *command) string {
	windows := p.windows || isWindows(c.dialect)
	clean := func(file string) string {
		if windows {
			file = strings.TrimPrefix(strings.ToLower(strings.ReplaceAll(file, `\`, "/")), "//?/")
		}
		return path.Clean(file)
	}
	home := p.home
	if home == "" {
		home = "/home/user"
	}
	file := clean(strings.Replace(target.text, homeMark, home, 1))
	for target.glob && among(path.Base(file), "* ** *.* .*") {
		file = path.Dir(file)
	}
	switch {
	case !target.known() || target.text == "":
		return ""
	case file == "/", windows && len(file) == 2 && hasDrive(file), p.windows && mountedDrive().MatchString(file):
		return "root"
	case strings.HasPrefix(clean(home)+"/", file+"/"):
		return "home"
	}
	return ""
}

// isClassicForkBomb finds the best-known one even without the spaces that bash needs, since zsh runs it so.
func isClassicForkBomb(text string) bool {
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), ":") && strings.HasPrefix(strings.Join(strings.Fields(line), ""), ":(){:|:&}") {
			return true
		}
	}
	return false
}
