package policy

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// harmless reports whether a variable changes only how programs present their output.
func harmless(name string) bool {
	return strings.HasPrefix(name, "LC_") || among(name, "LANG LANGUAGE TZ TERM COLUMNS LINES NO_COLOR FORCE_COLOR CLICOLOR CI")
}

// harmlessToRead adds the variables that the shell or the login sets.
func harmlessToRead(name string) bool { return harmless(name) || among(name, "HOME PWD USER ? $ !") }

func (r *reader) setVariable(name string, value word) {
	r.homeChanged = r.homeChanged || name == "HOME"
	if r.opaque == "" && (!harmless(name) || value.computed) {
		r.obscure("it sets the variable " + brief(name))
	}
}

// checkVariables notes the syntax that reads or sets a variable without an assignment.
// Arithmetic is among it: bash evaluates a name's value as an expression, subscripts and their substitutions too.
func (r *reader) checkVariables(node syntax.Node) {
	if r.opaque != "" {
		return
	}
	switch node := node.(type) {
	case *syntax.ParamExp:
		plain := !node.Excl && node.Index == nil && node.Slice == nil && node.Repl == nil && node.Exp == nil
		if node.Param == nil {
			r.obscure("it uses a variable")
		} else if !plain || !harmlessToRead(node.Param.Value) {
			r.obscure("it uses the variable " + brief(node.Param.Value))
		}
	case *syntax.WordIter:
		r.obscure("it sets the variable " + brief(node.Name.Value))
	case *syntax.ArithmExp:
		r.checkOperands(node.X)
	case *syntax.BinaryArithm:
		r.checkOperands(node.X, node.Y)
	case *syntax.UnaryArithm:
		r.checkOperands(node.X)
	case *syntax.ParenArithm:
		r.checkOperands(node.X)
	case *syntax.BinaryTest:
		if among(node.Op.String(), "-eq -ne -lt -le -gt -ge") {
			r.checkOperands(node.X, node.Y)
		}
	case *syntax.UnaryTest:
		if among(node.Op.String(), "-v -R") {
			r.obscure("it tests a variable")
		}
	case *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop, *syntax.CoprocClause:
		r.obscure("it can set variables")
	}
}

func (r *reader) checkOperands(operands ...syntax.Node) {
	for _, operand := range operands {
		if w, ok := operand.(*syntax.Word); ok && !isNumber(w.Lit()) {
			r.obscure("it computes with a variable")
		}
	}
}

// namesVariable reports whether c is a builtin that takes a variable's name as an argument.
func namesVariable(c *command) bool {
	switch c.name {
	case "read", "mapfile", "readarray", "getopts", "unset", "let":
		return true
	case "export", "declare", "typeset", "local", "readonly":
		for _, arg := range c.args {
			if name, _, _ := strings.Cut(arg.text, "="); !harmless(name) || strings.Contains(name, "[") {
				return true
			}
		}
	case "printf", "test", "[":
		for i, arg := range c.args {
			if (i == 0 || c.name != "printf") && (arg.computed || strings.HasPrefix(arg.text, "-v")) {
				return true
			}
		}
	}
	return false
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
