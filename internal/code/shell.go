package code

import (
	"bytes"
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/shell"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/code/value"
)

// shellCode walks one piece of shell text, taking every branch.
type shellCode struct {
	*shellState
	// base is where the text is reached from.
	base  *scene
	text  []byte
	holes holes
	// path is "" for text that is not a whole file.
	path string
}

type parsedShell struct {
	file *syntax.File
	text []byte
	err  error
}

// parseShell keeps the commands before a syntax error, since a shell runs them.
func parseShell(text []byte) parsedShell {
	file, err := shell.Parse(text)
	if err == nil {
		return parsedShell{file, text, nil}
	}
	if file != nil && len(file.Stmts) > 0 {
		// The last statement may be the broken one, so only a fresh parse of the lines before the error is trusted.
		last := min(int(file.Stmts[len(file.Stmts)-1].Pos().Offset()), len(text))
		for _, end := range []int{min(int(errorPosition(err).Offset()), len(text)), last} {
			if start, failure := shell.Parse(text[:bytes.LastIndexByte(text[:end], '\n')+1]); failure == nil {
				return parsedShell{start, text, err}
			}
		}
	}
	return parsedShell{&syntax.File{}, text, err}
}

// errorPosition returns where a syntax error is. It is not valid for other errors.
func errorPosition(err error) syntax.Pos {
	if parseError, ok := errors.AsType[syntax.ParseError](err); ok {
		return parseError.Pos
	}
	languageError, _ := errors.AsType[syntax.LangError](err)
	return languageError.Pos
}

func (s *scene) shellFile(e *snapshot.Entry, args []value.Value) {
	state := newShellState(s, value.InSnapshot(e.Path), args)
	printsCode := s.printsCode
	s.hosted, s.printsCode, state.heard = false, false, printsCode
	out := state.file(s, e, s.inherited())
	if state.finish(); printsCode && out != nil {
		s.inline(out, languageShell, nil)
	}
}

// shellText follows a command line in a shell of its own. args starts with its name for itself, as after "sh -c".
func (s *scene) shellText(text string, holes holes, args []value.Value) value.Value {
	state := newShellState(s, nth(args, 0), after(args, 1))
	state.heard = true
	out := (&shellCode{shellState: state, base: s, holes: holes}).follow(parseShell([]byte(text)), s.inherited())
	state.finish()
	return out
}

func (state *shellState) file(s *scene, e *snapshot.Entry, stdin value.Value) value.Value {
	return (&shellCode{shellState: state, base: s, path: e.Path}).follow(s.cache.shell(e), stdin)
}

func (c *shellCode) follow(parsed parsedShell, stdin value.Value) value.Value {
	c.text = parsed.text
	switch pos := errorPosition(parsed.err); {
	case parsed.err == nil:
	case !pos.IsValid():
		c.base.gap(reason.CodeTooComplex, "")
	case c.base.bases == nil:
		c.at(pos).gap(reason.SyntaxError, "")
	}
	return c.statements(parsed.file.Stmts, stdin)
}

// at returns the scene at a position. Whoever keeps nothing of it can hand it back with leave.
func (c *shellCode) at(pos syntax.Pos) *scene {
	s := c.scenes.take()
	*s = *c.base
	s.dir, s.codeLine, s.isUnconditional = c.folder.value, 0, c.path != "" && c.branches == 0
	line, offset := max(1, int(pos.Line())), min(int(pos.Offset()), len(c.text))
	if c.path != "" {
		s.at = evidence.Location{Path: c.path, Line: line, Column: int(pos.Col())}
	} else {
		s.at = c.base.lineOfCode(line)
	}
	if c.hasLines() {
		s.excerpt = excerpt{source: c.text, offset: offset}
	}
	return s
}

func (c *shellCode) leave(s *scene) { c.scenes.give(s) }

// kept returns the code for use after the running function has returned and handed back its scene.
func (c *shellCode) kept() shellCode {
	kept := *c
	if len(c.locals) > 0 {
		kept.base = new(*c.base)
	}
	return kept
}

// hasLines reports whether the lines of the text are lines of a file.
func (c *shellCode) hasLines() bool { return c.path != "" || c.base.codeLine > 0 }

// input is what a command reads, and for a here-document the line where that begins.
type input struct {
	value value.Value
	line  uint
	// into holds the files and sockets that the command's output goes to.
	into []redirection
}

type redirection struct {
	*scene
	target   value.Value
	isSocket bool
}

// redirect follows redirections, and reports whether the standard output is left alone.
func (c *shellCode) redirect(redirects []*syntax.Redirect, in *input) bool {
	prints := true
	for _, r := range redirects {
		if r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc {
			if in.value, in.line = value.Empty, 0; r.Hdoc != nil {
				in.value, in.line = c.hereDocument(r), r.Hdoc.Pos().Line()
			}
			continue
		}
		if text := plainWord(r.Word); r.Op != syntax.WordHdoc && r.Op != syntax.RdrIn && (text == "/dev/null" || text == "1" || text == "2") {
			prints = prints && (r.Op == syntax.DplIn || r.N != nil && r.N.Value != "1")
			continue
		}
		target, s := c.word(r.Word), c.at(r.OpPos)
		if s.isCovered() {
			s.node = &node{draft: s.node.drafted()}
		}
		if r.Op == syntax.WordHdoc {
			in.value, in.line = target, r.Word.Pos().Line()
		} else {
			var input value.Value
			for _, one := range bySort(target) {
				input = value.Union(input, c.redirectTo(s, r, one, in))
			}
			in.value = input.Or(in.value)
			prints = prints && (r.Op == syntax.RdrIn || r.Op == syntax.DplIn || r.N != nil && r.N.Value != "1" || socketIn(target) != nil)
		}
		c.leave(s)
	}
	return prints
}

// redirectTo follows a redirection to a file or a socket, and returns what the command then reads, if that changes.
func (c *shellCode) redirectTo(s *scene, r *syntax.Redirect, target value.Value, in *input) value.Value {
	switch socket := socketIn(target); {
	case socket != nil:
		s.connects(socket)
		if in.into = append(in.into, redirection{new(*s), socket, true}); r.Op == syntax.RdrIn || r.Op == syntax.RdrInOut {
			return fromNetwork.Carrying([]value.Origin{{Kind: evidence.Download, At: s.at}})
		}
	case r.Op == syntax.RdrIn && target.Text() == substituted:
		return c.piped.OrOpaque()
	case r.Op == syntax.RdrIn:
		s.touches(evidence.Read, target)
		return s.contentOf(target).OrOpaque()
	case r.Op != syntax.DplIn && (r.Op != syntax.DplOut || strings.Contains(target.Prefix(), "/")):
		s.touches(evidence.Write, target)
		in.into = append(in.into, redirection{new(*s), target, false})
	}
	return nil
}

// socketIn returns the address in one of bash's paths for a connection, or nil.
func socketIn(target value.Value) value.Value {
	_, socket, isSocket := strings.Cut(strings.Replace(target.Prefix(), "/dev/udp/", "/dev/tcp/", 1), "/dev/tcp/")
	if !isSocket {
		return nil
	}
	return target.After(len(target.Prefix()) - len(socket))
}

// deliver records where what a command prints has gone.
func (r redirection) deliver(origins []value.Origin) {
	if r.carrying = origins; r.isSocket {
		r.connects(r.target)
	} else {
		r.fills(r.target, origins)
	}
}

// expansionsIn follows the words in a test or in arithmetic.
func (c *shellCode) expansionsIn(node syntax.Node) {
	switch node := node.(type) {
	case *syntax.Word:
		c.skim(node.Parts)
	case *syntax.TestClause:
		c.expansionsIn(node.X)
	case *syntax.BinaryTest:
		if word, isWord := node.X.(*syntax.Word); isWord && node.Op == syntax.TsReMatch {
			c.set("BASH_REMATCH", value.List(value.Item{Value: value.Derived(c.word(word)), Spread: true}))
		} else {
			c.expansionsIn(node.X)
		}
		c.expansionsIn(node.Y)
	case *syntax.UnaryTest:
		c.expansionsIn(node.X)
	case *syntax.ParenTest:
		c.expansionsIn(node.X)
	case *syntax.ArithmCmd:
		c.expansionsIn(node.X)
	case *syntax.LetClause:
		for _, expression := range node.Exprs {
			c.expansionsIn(expression)
		}
	case *syntax.CStyleLoop:
		c.expansionsIn(node.Init)
		c.expansionsIn(node.Cond)
		c.expansionsIn(node.Post)
	case *syntax.BinaryArithm:
		if strings.HasSuffix(node.Op.String(), "=") {
			c.calculates(node.X)
		}
		c.expansionsIn(node.X)
		c.expansionsIn(node.Y)
	case *syntax.UnaryArithm:
		c.calculates(node.X)
		c.expansionsIn(node.X)
	case *syntax.ParenArithm:
		c.expansionsIn(node.X)
	}
}

// calculates forgets a variable that arithmetic may change.
func (c *shellCode) calculates(operand syntax.ArithmExpr) {
	if name, ok := operand.(*syntax.Word); ok && isIdentifier(name.Lit()) {
		c.set(name.Lit(), value.Opaque)
	}
}
