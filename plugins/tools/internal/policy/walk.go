package policy

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A function is the definition being read, watched for the shape of a fork bomb.
type function struct {
	name string
	// selfCalls counts its calls of itself that have no argument, and so nothing to end them.
	selfCalls int
	forks     bool
}

func (r *reader) walk(node syntax.Node) { syntax.Walk(node, r.visit) }

func (r *reader) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case nil:
		r.leave()
		return true
	case *syntax.Stmt:
		r.statement(node)
	case *syntax.CallExpr:
		r.simple(node)
	case *syntax.DeclClause:
		r.declaration(node)
	case *syntax.BinaryCmd:
		r.chain(node)
	case *syntax.FuncDecl:
		r.definition(node)
	case *syntax.Subshell:
		r.subshell(func() { r.statements(node.Stmts) })
	case *syntax.CmdSubst:
		r.capture(func() { r.statements(node.Stmts) })
	case *syntax.ExtGlob:
		// The parser leaves the pattern as text, but bash expands substitutions in it.
		if strings.ContainsAny(node.Pattern.Value, "$`<>'\"\\") {
			r.obscure("a pattern in it is computed")
		}
	default:
		r.checkVariables(node)
		return r.enter()
	}
	return false
}

func (r *reader) statements(list []*syntax.Stmt) {
	for _, s := range list {
		r.statement(s)
	}
}

func (r *reader) statement(s *syntax.Stmt) {
	if s == nil || !r.enter() {
		return
	}
	outer := r.scope
	r.forked = r.forked || s.Background
	for _, redirect := range s.Redirs {
		r.redirect(redirect)
	}
	if call, ok := s.Cmd.(*syntax.CallExpr); ok {
		r.simple(call)
	} else if s.Cmd != nil {
		r.walk(s.Cmd)
	}
	if s.Background {
		r.scope = outer
	}
	r.input, r.output, r.forked = outer.input, outer.output, outer.forked
	r.leave()
}

// chain reads a list or a pipeline in a loop, because the tree of a long one is as deep as it is long.
func (r *reader) chain(last *syntax.BinaryCmd) {
	links := []*syntax.Stmt{last.Y}
	first := last.X
	for {
		inner, ok := first.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(inner) != isPipe(last) || len(first.Redirs) > 0 {
			break
		}
		links, first = append(links, inner.Y), inner.X
	}
	links = append(links, first)
	slices.Reverse(links)
	if !isPipe(last) {
		r.statements(links)
		return
	}
	r.subshell(func() {
		r.forked = true
		for _, s := range links[:len(links)-1] {
			r.input = cmp.Or(r.capture(func() { r.statement(s) }), unknownMark)
		}
		r.statement(last.Y)
	})
}

func isPipe(b *syntax.BinaryCmd) bool { return b.Op == syntax.Pipe || b.Op == syntax.PipeAll }

func (r *reader) definition(f *syntax.FuncDecl) {
	if f.Name == nil {
		return
	}
	outer := r.function
	r.function = &function{name: f.Name.Value}
	r.subshell(func() {
		r.dir, r.forked = unknownMark, false
		r.statement(f.Body)
	})
	r.forkBomb = r.forkBomb || r.function.selfCalls > 1 && r.function.forks
	r.function = outer
}

func (r *reader) simple(call *syntax.CallExpr) {
	words := make([]word, 0, len(call.Args))
	for _, arg := range call.Args {
		words = r.fields(words, arg)
	}
	for _, assign := range call.Assigns {
		r.assignment(assign)
	}
	if len(words) == 0 {
		if len(call.Args) > 0 {
			r.obscure("a command's name is computed")
		}
		return
	}
	if f := r.function; f != nil && len(words) == 1 && words[0].text == f.name {
		f.selfCalls++
		f.forks = f.forks || r.forked
	}
	r.call(words)
}

func (r *reader) declaration(d *syntax.DeclClause) {
	words := []word{{text: d.Variant.Value}}
	for _, assign := range d.Args {
		words = append(words, r.assignment(assign))
	}
	r.call(words)
}

// assignment returns the word that a stands for.
func (r *reader) assignment(a *syntax.Assign) word {
	var value word
	if a.Value != nil {
		value = r.word(a.Value)
	}
	if a.Index != nil {
		r.walk(a.Index)
	}
	if a.Array != nil {
		r.walk(a.Array)
	}
	if a.Name == nil || a.Index != nil || a.Array != nil {
		r.obscure("it declares variables")
	}
	if a.Name == nil {
		return value
	}
	r.setVariable(a.Name.Value, value)
	if a.Naked {
		return word{text: a.Name.Value}
	}
	return value.withText(a.Name.Value + "=" + value.text)
}

func (r *reader) redirect(redirect *syntax.Redirect) {
	if redirect.N != nil && strings.HasPrefix(redirect.N.Value, "{") {
		r.obscure("it sets a variable to a file descriptor")
	}
	if redirect.Op == syntax.Hdoc || redirect.Op == syntax.DashHdoc {
		r.input = r.hereDocument(redirect)
		return
	}
	target := r.word(redirect.Word)
	switch redirect.Op {
	case syntax.WordHdoc:
		r.input = target.text
	case syntax.RdrIn, syntax.DplIn:
		if target.computed || strings.HasPrefix(target.text, "/dev/tcp/") || strings.HasPrefix(target.text, "/dev/udp/") {
			r.obscure("its input is computed, or comes from the network")
		}
		if redirect.Op == syntax.RdrIn {
			r.redirects = append(r.redirects, fileUse{path: target, dir: r.dir, dialect: r.dialect})
		}
	default:
		if redirect.N == nil || redirect.N.Value == "1" {
			r.output = nil
		}
		if redirect.Op != syntax.DplOut || target.computed || !isDescriptor(target.text) {
			r.redirectInto(target)
		}
	}
}

func isDescriptor(text string) bool { return isNumber(strings.TrimSuffix(text, "-")) || text == "-" }

func (r *reader) redirectInto(target word) {
	if target.computed || !among(target.text, "/dev/null /dev/stdout /dev/stderr") {
		r.obscure("it redirects into a file")
		r.redirects = append(r.redirects, fileUse{verb: writes, path: target, dir: r.dir, dialect: r.dialect, after: len(r.commands)})
	}
}

func (r *reader) hereDocument(redirect *syntax.Redirect) string {
	if redirect.Hdoc == nil {
		return ""
	}
	if delimiter := redirect.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return redirect.Hdoc.Lit()
	}
	return r.parts(redirect.Hdoc.Parts, "$`\\").text
}
