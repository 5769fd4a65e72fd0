package policy

import (
	"encoding/base64"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

// shells gives the dialect that is nearest to each shell's own.
var shells = map[string]terminalv1.Dialect{
	"bash": bash, "rbash": bash, "zsh": bash, "ksh": bash, "mksh": bash, "fish": bash, "csh": bash, "tcsh": bash,
	"sh": sh, "dash": sh, "ash": sh,
	"pwsh": powershell, "powershell": powershell, "cmd": cmd,
}

// An invocation is what a shell's arguments tell it to do.
type invocation struct {
	// script is the text to run, if there is one.
	script *word
	// operands are the words after the script.
	operands []word
	// readsInput is set if it takes commands from standard input.
	readsInput bool
	// plain is set if its options can make it run nothing else.
	plain bool
}

func invoke(dialect terminalv1.Dialect, args []word) invocation {
	switch dialect {
	case powershell:
		return invokePowerShell(args)
	case cmd:
		return invokeCmd(args)
	default:
		return invokePOSIX(args)
	}
}

func invokePOSIX(args []word) invocation {
	letters, plain := "", true
	for len(args) > 0 && (strings.HasPrefix(args[0].text, "-") || strings.HasPrefix(args[0].text, "+")) {
		arg := args[0]
		args, plain = args[1:], plain && !arg.computed
		if arg.text == "-" || arg.text == "--" {
			break
		}
		values := 0
		if strings.HasPrefix(arg.text, "--") {
			plain = plain && among(arg.text, "--login --norc --noprofile --posix")
			if among(arg.text, "--rcfile --init-file") {
				values = 1
			}
		} else {
			// -k and -O change how the script's words are read.
			plain = plain && strings.Trim(arg.text[1:], "celuxvo") == ""
			values = strings.Count(arg.text, "o") + strings.Count(arg.text, "O")
			for _, letter := range "cis" {
				if strings.ContainsRune(arg.text, letter) && !strings.ContainsRune(letters, letter) {
					letters += string(letter)
				}
			}
		}
		for ; values > 0 && len(args) > 0; values, args = values-1, args[1:] {
			plain = plain && among(args[0].text, "pipefail errexit nounset xtrace")
		}
	}
	if strings.Contains(letters, "c") && len(args) > 0 {
		return invocation{script: &args[0], operands: args[1:], plain: plain}
	}
	return invocation{readsInput: len(args) == 0 || letters != "" || isStdin(args[0].text)}
}

func invokePowerShell(args []word) invocation {
	stays := slices.ContainsFunc(args, func(w word) bool { return isParameter(w.text, "-noexit", 4) })
	for i := 0; i < len(args); i++ {
		arg, rest := args[i].text, args[i+1:]
		switch {
		case len(rest) > 0 && rest[0].text == "-":
			return invocation{readsInput: true}
		case isParameter(arg, "-command", 2):
			return invocation{script: new(join(rest)), readsInput: stays}
		case len(rest) > 0 && (isParameter(arg, "-encodedcommand", 2) || strings.EqualFold(arg, "-ec")):
			raw, _ := base64.StdEncoding.DecodeString(rest[0].text) // what decodes is judged
			text, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().Bytes(raw)
			return invocation{script: &word{text: string(text), computed: true}, readsInput: stays}
		case isParameter(arg, "-file", 2), strings.HasSuffix(strings.ToLower(arg), ".ps1"):
			return invocation{readsInput: stays}
		case isParameter(arg, "-executionpolicy", 3), isParameter(arg, "-windowstyle", 2), isParameter(arg, "-workingdirectory", 3),
			among(strings.ToLower(arg), "-ep -wd -inputformat -outputformat -configurationname -version"):
			i++
		case !isOption(arg):
			return invocation{script: new(join(args[i:])), readsInput: stays}
		}
	}
	return invocation{readsInput: true}
}

func invokeCmd(args []word) invocation {
	for i, arg := range args {
		// Git Bash needs the slash doubled.
		if name := strings.ToLower(arg.text); among(name, "/c /k //c //k") {
			return invocation{script: new(join(args[i+1:])), readsInput: strings.HasSuffix(name, "k")}
		}
	}
	return invocation{readsInput: true}
}

// isParameter reports whether text is a PowerShell parameter, cut to no fewer than the given bytes.
func isParameter(text, name string, shortest int) bool {
	return len(text) >= shortest && len(text) <= len(name) && strings.EqualFold(text, name[:len(text)])
}

func isStdin(file string) bool { return file == "/dev/stdin" || strings.HasPrefix(file, "/dev/fd/") }
