package policy

import (
	"slices"
	"strings"
)

// textPrograms open none of their arguments, or open them on another machine.
const textPrograms = "echo printf tr basename dirname expr seq export declare local readonly typeset : true false " +
	"ssh which write-host write-output write-error write-warning"

// textOptions lists, by program, the options whose value is a pattern, a message or code.
var textOptions = map[string]string{
	"grep": "-e --regexp --include --exclude --exclude-dir -A -B -C -m",
	"rg":   "-e --regexp -g --glob -r --replace -A -B -C -m -t -T",
	"sed":  "-e --expression",
	"awk":  "-F -v",
	"jq":   "--indent",
	"cut":  "-d --delimiter --output-delimiter",
	"sort": "-t --field-separator", "paste": "-d", "column": "-s", "join": "-t",
	"git":    "-m --message --grep -S -G -L --format --pretty",
	"gh":     "-t -b --title --body",
	"find":   "-name -iname -path -ipath -wholename -regex -iregex -lname -printf",
	"go":     "-run -bench -skip -ldflags",
	"curl":   "-d --data -H --header -w",
	"python": "-c", "node": "-e -p --eval", "perl": "-e -E", "ruby": "-e",
	"select-string": "-pattern", "set-content": "-value", "add-content": "-value",
}

// patternFirst lists the programs whose first operand is a pattern or a program, unless one of these options gives it.
var patternFirst = map[string]string{
	"grep": "-e -f --regexp --file", "rg": "-e -f --regexp --file --files", "sed": "-e -f --expression --file",
	"awk": "-f --file", "jq": "-f --from-file", "findstr": "",
}

// family names the program whose arguments c shares.
func family(c *command) string {
	switch {
	case among(c.name, "egrep fgrep zgrep"), c.name == "git" && len(c.args) > 0 && c.args[0].text == "grep":
		return "grep"
	case among(c.name, "gawk mawk nawk"):
		return "awk"
	}
	return withoutVersion(c.name)
}

func withoutVersion(name string) string { return strings.TrimRight(name, "0123456789.") }

// fileArguments lists the arguments of c, or the values in them, that may name a file.
func fileArguments(c *command) []word {
	if len(c.args) == 0 {
		return nil
	}
	if among(c.name, textPrograms) {
		return slices.DeleteFunc(slices.Clone(c.args), func(w word) bool { return !w.glob || isWindows(c.dialect) })
	}
	program := family(c)
	args := withoutText(c, textOptions[program])
	if c.name == "git" && program == "grep" {
		args = args[1:]
	}
	givers, skipPattern := patternFirst[program]
	if skipPattern {
		opts, _ := optionSyntax{valued: textOptions[program]}.split(c.args)
		skipPattern = !opts.has(givers)
	}
	var files []word
	for _, arg := range args {
		isSwitch := isWindows(c.dialect) && isWindowsSwitch(arg.text, c)
		if skipPattern && !isSwitch && !isOption(arg.text) && arg.text != "" {
			skipPattern = false
		} else if file := pathIn(arg.text, isSwitch, isWindows(c.dialect)); file != "" {
			files = append(files, arg.withText(file))
		}
	}
	return files
}

// isWindowsSwitch tells /s and /out:x from a path. PowerShell's own commands have no such switches.
func isWindowsSwitch(text string, c *command) bool {
	name, _, valued := strings.Cut(text, ":")
	return len(name) > 1 && strings.LastIndexAny(name, `/\`) == 0 && name[0] == '/' && (c.dialect == cmd || valued || len(name) == 2)
}

// withoutText returns the arguments of c, less the given options and their values.
func withoutText(c *command, names string) []word {
	if names == "" {
		return c.args
	}
	var args []word
	for i := 0; i < len(c.args); i++ {
		text := c.args[i].text
		if isWindows(c.dialect) && len(text) > 2 {
			text = strings.ToLower(text)
		}
		name, _, _ := strings.Cut(text, "=")
		switch {
		case among(text, names), isCluster(text, 4) && among("-"+text[len(text)-1:], names):
			i++
		case !among(name, names) && (!isOption(text) || !among(text[:2], names)):
			args = append(args, c.args[i])
		}
	}
	return args
}

// pathIn finds the path in an argument such as file, --out=file, of=file, -I/dir, @file or /out:file.
func pathIn(text string, isSwitch, windows bool) string {
	if _, file, ok := strings.Cut(text, "file://"); ok {
		return file
	}
	if strings.Contains(text, "://") || strings.Contains(text, "\n") {
		return ""
	}
	if name, value, ok := strings.Cut(text, "="); ok && !strings.ContainsAny(name, `/\ `) {
		if value == "~" || strings.HasPrefix(value, "~/") {
			return homeMark + value[1:]
		}
		return strings.TrimPrefix(value, "@")
	}
	switch _, value, valued := strings.Cut(text, ":"); {
	case windows && len(text) > 2 && text[0] == '-' && hasDrive(text[2:]) && text[1] < 'a': // -IC:\include
		return text[2:]
	case isSwitch, windows && valued && isOption(text):
		return value
	case !isOption(text):
		return strings.TrimPrefix(text, "@")
	case len(text) > 3 && (isAbsolute(text[2:]) || strings.HasPrefix(text[2:], "..")):
		return text[2:]
	}
	return ""
}
