package policy

import (
	"path"
	"strings"
)

// A reach is how far a program goes when a path ends in a link.
type reach int

const (
	followed reach = iota
	// intoDirectory follows only a link to a directory, as mv does with its destination.
	intoDirectory
	linkItself
)

// A linkRule says when a program acts on the links among its operands, and not on what they lead to.
type linkRule struct {
	// with lists options of which it needs one, if any; without is its reach when it has none.
	with    string
	without reach
	// unless lists the options that make it follow links, or read a file.
	unless string
}

var linkRules = map[string]linkRule{
	"rm": {}, "unlink": {}, "mv": {}, "readlink": {}, "realpath": {},
	"stat":  {unless: "-L --dereference"},
	"ls":    {with: "-l -d -F --directory", without: intoDirectory, unless: "-L -H --dereference-command-line-symlink-to-dir"},
	"du":    {unless: "-L -H -D -X --dereference-args --exclude-from --files0-from"},
	"cp":    {with: "-a -P --archive --no-dereference", unless: "-L -H --dereference"},
	"chown": {with: "-h --no-dereference", unless: "-L -H --reference"},
	"git":   {unless: "-F -t -O -X --file --template --pathspec-from-file --exclude-from --no-index --output --git-dir --work-tree"},
}

// gitOnLinks are the subcommands whose operands are entries of the work tree.
const gitOnLinks = "add rm mv status diff log commit checkout restore reset ls-files check-ignore"

// operandReach is the reach of c's operands. In a Windows dialect, del and Remove-Item may empty a linked directory.
func operandReach(c *command) reach {
	rule, ok := linkRules[c.name]
	if !ok || isWindows(c.dialect) {
		return followed
	}
	if sub := gitSubcommand(c); len(sub) > 0 && !among(sub[0].text, gitOnLinks) {
		return followed
	}
	switch opts, _ := (optionSyntax{}).split(c.args); {
	case opts.has(rule.unless):
		return followed
	case rule.with != "" && !opts.has(rule.with):
		return rule.without
	}
	return linkItself
}

// replacers replace a link that is their destination. With these options they do so even if it leads to a directory.
var replacers = map[string]string{
	"ln": "-n -h -T --no-dereference --no-target-directory", "mv": "-h -T --no-target-directory", "git": "",
}

// changeReach is the reach of the files that c changes.
func changeReach(c *command, verb string) reach {
	always, replaces := replacers[c.name]
	switch {
	case verb == removes, verb == moves:
		return operandReach(c)
	case !replaces, isWindows(c.dialect):
		return followed
	}
	if opts, _ := copySyntax.split(c.args); opts.has(always) && !opts.has(targetOptions) {
		return linkItself
	}
	return intoDirectory
}

// linkTargets lists what the links of `ln -s` lead to, which is relative to where they are made. It is nil for any other ln.
func linkTargets(c *command) []fileUse {
	opts, targets := copySyntax.split(c.args)
	if !opts.has("-s --symbolic") || opts.has("-r --relative") {
		return nil
	}
	link, into := opts.find(targetOptions)
	if !into && len(targets) > 1 {
		link, targets = targets[len(targets)-1], targets[:len(targets)-1]
	}
	within := enterDir(c.dir, link, c.dialect)
	parent, _ := path.Split(link.text)
	dir := enterDir(c.dir, link.withText(parent), c.dialect)
	switch {
	case into, len(targets) > 1, strings.HasSuffix(link.text, "/"):
		dir, within = within, ""
	case changeReach(c, creates) == linkItself, link.text == "":
		within = ""
	}
	uses := make([]fileUse, len(targets))
	for i, target := range targets {
		// A new link to a directory outside would hide the paths below it from the rest of this command's check.
		uses[i] = fileUse{path: target, dir: dir, orDir: within, dialect: c.dialect, reach: intoDirectory}
	}
	return uses
}
