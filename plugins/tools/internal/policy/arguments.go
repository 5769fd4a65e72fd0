package policy

import "strings"

// textPrograms open none of their arguments, or open them on another machine.
const textPrograms = "echo printf tr basename dirname expr seq export declare local readonly typeset : true false " +
	"read mapfile readarray getopts pgrep pkill ssh which write-host write-output write-error write-warning"

const (
	// commonTextOptions give a pattern or a part of a URL, whatever the program.
	commonTextOptions = "--exclude --exclude-dir --base-href --base-url --baseURL --baseurl --public-path --public-url --deploy-url"
	// installOptions say where a later command will install.
	installOptions = "--prefix --exec-prefix --bindir --sbindir --libdir --libexecdir --includedir --datadir --datarootdir " +
		"--sysconfdir --localstatedir --mandir --infodir --docdir"
	// dockerOptions give what only the container sees.
	dockerOptions = "-e --env -w --workdir --entrypoint --tmpfs --build-arg"
	// pairOptions take a name and a text.
	pairOptions = "--arg --argjson"
)

// textOptions lists, by program, the options whose value is a pattern, a message, code, or a path that it does not open.
var textOptions = map[string]string{
	"grep": "-e --regexp --include -A -B -C -m",
	"rg":   "-e --regexp -g --glob -r --replace -A -B -C -m -t -T",
	"sed":  "-e --expression",
	"awk":  "-F -v",
	"jq":   "--indent " + pairOptions, "yq": pairOptions,
	"cut":  "-d --delimiter --output-delimiter",
	"sort": "-t --field-separator", "paste": "-d", "column": "-s", "join": "-t",
	"git":    "-m --message --grep -S -G -L --format --pretty",
	"gh":     "-t -b --title --body",
	"find":   "-name -iname -path -ipath -wholename -regex -iregex -lname -printf",
	"go":     "-run -bench -skip -ldflags",
	"curl":   "-d --data -H --header -w",
	"python": "-c", "node": "-e -p --eval", "perl": "-e -E", "ruby": "-e",
	"rsync": "--include --rsync-path", "tar": "--transform", "diff": "-x -I --label", "tree": "-I -P",
	"configure": installOptions, "meson": installOptions, "cmake": "--install-prefix -DCMAKE_INSTALL_PREFIX -DCMAKE_INSTALL_PREFIX:PATH",
	"vite": "--base", "astro": "--base", "npx": "--base", "npm": "--base", "pnpm": "--base", "yarn": "--base", "bun": "--base", "bunx": "--base",
	"docker": dockerOptions, "kubectl": "--raw --env",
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
	case among(c.name, "docker-compose podman podman-compose nerdctl"):
		return "docker"
	}
	return withoutVersion(c.name)
}

func withoutVersion(name string) string { return strings.TrimRight(name, "0123456789.") }

// fileArguments lists the arguments of c, or the values in them, that may name a file.
func fileArguments(c *command) []fileUse {
	if len(c.args) == 0 {
		return nil
	}
	if c.name == "ln" {
		if targets := linkTargets(c); targets != nil {
			return targets
		}
	}
	var uses []fileUse
	add := func(reach reach, file word) {
		uses = append(uses, fileUse{path: file, dir: c.dir, dialect: c.dialect, reach: reach})
	}
	own := *c
	own.args = c.args[:ownArguments(c)]
	reach := operandReach(c)
	for _, file := range pathArguments(&own) {
		add(reach, file)
	}
	for i := len(own.args); i < len(c.args); i++ {
		if reach, tested := testedFile(c, i); tested || c.args[i].glob && !isWindows(c.dialect) { // the shell reads a wildcard's directory
			add(reach, c.args[i])
		}
	}
	return uses
}

// testedFile reports whether c is test, and takes its argument i as a file rather than a string.
func testedFile(c *command, i int) (reach, bool) {
	const comparisons = "-nt -ot -ef"
	at := func(i int, operators string) bool {
		return 0 <= i && i < len(c.args) && among(c.args[i].text, operators)
	}
	switch {
	case !among(c.name, "test ["):
		return followed, false
	case at(i-1, "-L -h"):
		return linkItself, true
	}
	return followed, at(i+1, comparisons) || at(i-1, comparisons+" -b -c -d -e -f -g -k -p -r -s -u -w -x -G -N -O -S") || i == 1 && at(0, "-a")
}

func pathArguments(c *command) []word {
	program := family(c)
	args := withoutText(c, textOptions[program]+" "+commonTextOptions)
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
		if program == "yq" && arg.text == ".." { // its filter is optional, and no other looks like a path
			continue
		}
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
	var args []word
	for i := 0; i < len(c.args); i++ {
		text := c.args[i].text
		if isWindows(c.dialect) && len(text) > 2 {
			text = strings.ToLower(text)
		}
		name, _, _ := strings.Cut(text, "=")
		switch {
		case among(text, pairOptions) && among(text, names):
			i += 2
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
		return strings.TrimPrefix(withHome(value), "@")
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

// withHome takes the ~ of an option's value as the home directory, as many programs do.
func withHome(value string) string {
	if value == "~" || strings.HasPrefix(value, "~/") {
		return homeMark + value[1:]
	}
	return value
}
