package policy

import (
	"slices"
	"strings"
)

// dockerFlags take no value. Any other option is taken to have one, so that a mistake has more words checked, not fewer.
const dockerFlags = "--rm --detach --interactive --tty --no-TTY --no-tty --privileged --init --read-only --no-deps --service-ports --build --quiet"

// ownArguments counts the arguments of c that come before mere text, or a command for a container or another machine.
func ownArguments(c *command) int {
	switch {
	case among(c.name, textPrograms), among(c.name, "test ["):
		return 0
	case family(c) == "docker":
		return throughContainer(c.args)
	case among(c.name, "kubectl oc lxc incus multipass vagrant gcloud"):
		end := slices.Index(c.args, word{text: "--"})
		if end > 0 && slices.ContainsFunc(c.args[:end], func(w word) bool { return among(w.text, "exec run debug ssh") }) {
			return end
		}
	case c.name == "adb" && c.args[0].text == "shell":
		return 0
	}
	return len(c.args)
}

// throughContainer counts the arguments up to and including the image or container of run, create or exec.
func throughContainer(args []word) int {
	runs := false
	for i := 0; i < len(args); i++ {
		switch text := args[i].text; {
		case isOption(text):
			if !strings.Contains(text, "=") && !among(text, dockerFlags) && strings.Trim(text, "-ditTPq") != "" {
				i++
			}
		case runs:
			return i + 1
		case among(text, "run create exec"):
			runs = true
		case !among(text, "compose container"):
			return len(args)
		}
	}
	return len(args)
}
