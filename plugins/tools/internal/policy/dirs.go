package policy

import (
	"path"
	"strings"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

// maxDirBytes bounds the directory that is put before each relative path. A longer one counts as unknown.
const maxDirBytes = 256

// cd follows cd, pushd and popd, so that `cd build && cmake ..` is seen to stay where it began.
func (r *reader) cd(c *command) {
	var operands []word
	if isWindows(c.dialect) {
		_, operands = windowsOperands(c)
	} else {
		_, operands = optionSyntax{}.leading(c.args)
	}
	c.args = nil
	if strings.HasPrefix(c.name, "pop") {
		if r.dir = unknownMark; r.pushed != nil {
			r.dir, r.pushed = *r.pushed, nil
		}
		return
	}
	if strings.HasPrefix(c.name, "push") {
		r.pushed = new(r.dir)
	}
	target := word{text: r.home()}
	switch {
	case len(operands) > 0 && c.dialect == cmd:
		target = join(operands)
	case len(operands) > 0:
		target = operands[0]
	case c.dialect == cmd || c.name != "cd":
		return
	}
	c.transparent = c.words[0].text == "cd" && !c.elevated && !join(c.words).computed
	if target.text == "-" {
		target.text = unknownMark
	}
	r.redirects = append(r.redirects, fileUse{path: target, dir: r.dir, dialect: r.dialect})
	r.dir = changeDir(r.dir, target, r.dialect)
}

// enterDir gives the directory that a program reaches, which takes .. through links.
func enterDir(dir string, target word, dialect terminalv1.Dialect) string {
	next := below(dir, slashed(target.text, dialect))
	if target.computed || target.glob || strings.Contains(next, unknownMark) || len(next) > maxDirBytes {
		return unknownMark
	}
	return next
}

func changeDir(dir string, target word, dialect terminalv1.Dialect) string {
	next := enterDir(dir, target, dialect)
	if isRooted(next) && next[0] != '/' || strings.HasPrefix(next, "//") {
		return next // cleaning would let .. remove the home directory, the drive or the server
	}
	// A shell takes .. as a step back along the names, not through links.
	return path.Clean(next)
}

// below puts a relative path behind a directory.
func below(dir, file string) string {
	if dir == "" || isAbsolute(file) {
		return file
	}
	return dir + "/" + file
}

// slashed writes a path of a Windows dialect with forward slashes, which Windows takes too.
func slashed(file string, dialect terminalv1.Dialect) string {
	if isWindows(dialect) {
		return strings.ReplaceAll(file, `\`, "/")
	}
	return file
}

func isAbsolute(file string) bool { return strings.HasPrefix(file, "/") || isRooted(file) }

// isRooted reports whether file starts at the home directory, a drive or a server.
func isRooted(file string) bool {
	return strings.HasPrefix(file, homeMark) || hasDrive(file) || strings.HasPrefix(file, `\\`)
}

func hasDrive(file string) bool {
	return len(file) >= 2 && file[1] == ':' && 'a' <= file[0]|0x20 && file[0]|0x20 <= 'z'
}

// isDevice reports whether file is a device that holds nobody's data.
func isDevice(file string) bool {
	return among(file, "/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/stdin /dev/stdout /dev/stderr") ||
		strings.HasPrefix(file, "/dev/fd/") && isNumber(file[len("/dev/fd/"):]) || strings.EqualFold(file, "nul")
}
