package code

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/waybill-dev/waybill/internal/code/value"
)

// jumps counts the commands that leave a list of statements early, until what they leave has ended.
type jumps struct{ fromLoop, further int }

func (c *shellCode) statements(list []*syntax.Stmt, stdin value.Value) (out value.Value) {
	var exits []int
	for i, statement := range list {
		before := c.jumps
		if out = value.Union(out, c.statement(statement, stdin)); c.jumps != before && i < len(list)-1 {
			exits = append(exits, c.moment())
		}
		c.learnFromGuard(statement)
	}
	c.mayHaveStopped(exits)
	return out
}

// statement follows a statement and returns what it may print.
func (c *shellCode) statement(statement *syntax.Stmt, stdin value.Value) (out value.Value) {
	switch {
	case statement == nil:
	case statement.Background || statement.Coprocess || statement.Disown:
		c.subshell(func() { out = c.foreground(statement, stdin) })
	default:
		out = c.foreground(statement, stdin)
	}
	return out
}

func (c *shellCode) foreground(statement *syntax.Stmt, stdin value.Value) value.Value {
	in := input{value: stdin}
	prints := c.redirect(statement.Redirs, &in)
	var out value.Value
	heard, outer := c.heard, c.stdin
	c.heard, c.stdin = heard && prints || len(in.into) > 0, in.value
	switch command := statement.Cmd.(type) {
	case nil:
		out = in.value // $(< file)
	case *syntax.CallExpr:
		out = c.call(command, in)
	case *syntax.BinaryCmd:
		out = c.chain(command, in.value)
	default:
		out = c.compound(command, in.value)
	}
	for _, r := range in.into {
		r.plantsText(out)
		r.plantsScript(out)
		r.deliver(out.Origins())
	}
	if c.heard, c.stdin = heard, outer; !prints || !heard {
		return nil
	}
	return out
}

// chain follows a pipeline, or a list joined by && and ||. These can be long, so it does not recurse.
func (c *shellCode) chain(last *syntax.BinaryCmd, stdin value.Value) value.Value {
	isPipe := func(b *syntax.BinaryCmd) bool { return b.Op == syntax.Pipe || b.Op == syntax.PipeAll }
	links := append(make([]*syntax.BinaryCmd, 0, 4), last)
	for {
		first := links[len(links)-1].X
		earlier, ok := first.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(earlier) != isPipe(last) || len(first.Redirs) > 0 {
			break
		}
		links = append(links, earlier)
	}
	slices.Reverse(links)
	if isPipe(last) {
		return c.pipeline(links, stdin)
	}
	var out value.Value
	c.tentatively(func() { out = c.statement(links[0].X, stdin) })
	if only := links[0]; len(links) == 1 {
		c.whichever(2, func(i int) {
			if c.learn(only.X, (only.Op == syntax.AndStmt) == (i == 1)); i == 1 {
				out = value.Union(out, c.statement(only.Y, stdin))
			}
		})
		return out
	}
	for len(links) > 0 {
		c.perhaps(func() {
			// Only in a run of && does each command need the one before it.
			ends := make([]int, 0, 4)
			for op := links[0].Op; len(ends) == 0 || len(links) > 0 && op == syntax.AndStmt && links[0].Op == op; links = links[1:] {
				c.learn(links[0].X, op == syntax.AndStmt)
				out = value.Union(out, c.statement(links[0].Y, stdin))
				ends = append(ends, c.moment())
			}
			c.mayHaveStopped(ends)
		})
	}
	return out
}

func (c *shellCode) pipeline(links []*syntax.BinaryCmd, stdin value.Value) (out value.Value) {
	out = c.outputOf([]*syntax.Stmt{links[0].X}, stdin)
	for _, link := range links[:len(links)-1] {
		out = c.outputOf([]*syntax.Stmt{link.Y}, out)
	}
	// Some shells run the last command themselves.
	c.perhaps(func() { out = c.statement(links[len(links)-1].Y, out) })
	return out
}

func (c *shellCode) compound(command syntax.Command, stdin value.Value) (out value.Value) {
	body := func(list []*syntax.Stmt) { out = value.Union(out, c.statements(list, stdin)) }
	switch command := command.(type) {
	case *syntax.Block:
		body(command.Stmts)
	case *syntax.Subshell:
		c.subshell(func() { body(command.Stmts) })
	case *syntax.IfClause:
		c.conditional(command, stdin, body)
	case *syntax.CaseClause:
		c.cases(command, body)
	case *syntax.WhileClause:
		c.loop(command, false, func() { c.statements(command.Cond, stdin); body(command.Do) })
	case *syntax.ForClause:
		c.loop(command, c.loopVariable(command.Loop) && !command.Select, func() { body(command.Do) })
	case *syntax.FuncDecl:
		return c.declaration(command, stdin)
	case *syntax.DeclClause:
		c.declare(command)
	case *syntax.TimeClause:
		return c.statement(command.Stmt, stdin)
	case *syntax.CoprocClause:
		c.subshell(func() { c.statement(command.Stmt, stdin) })
	default:
		c.expansionsIn(command)
	}
	return out
}

// conditional follows an if. Each condition is reached only if those before it failed.
func (c *shellCode) conditional(clause *syntax.IfClause, stdin value.Value, body func([]*syntax.Stmt)) {
	waiting, decided, branches, complete := len(c.outcomes), make([]int, 0, 4), 0, false
	for test := (*syntax.Stmt)(nil); !complete; clause = clause.Else {
		if clause = cmp.Or(clause, &syntax.IfClause{}); len(clause.Cond) > 0 {
			test = clause.Cond[len(clause.Cond)-1]
		}
		complete = len(clause.Cond) == 0
		c.tentatively(func() { c.statements(clause.Cond, stdin) })
		if c.goesOn(clause.Then, func(list []*syntax.Stmt) { c.learn(test, !complete); body(list) }) {
			branches++
		}
		decided = append(decided, c.moment())
	}
	c.mayHaveStopped(decided)
	c.merge(waiting, branches, complete)
}

// goesOn follows a branch, and reports whether anything can see what it set: not after an exit without a trap.
func (c *shellCode) goesOn(list []*syntax.Stmt, body func([]*syntax.Stmt)) bool {
	waiting, jumps := len(c.outcomes), c.jumps
	c.branch(func() { body(list) })
	if len(list) == 0 || !isExit(list[len(list)-1]) || c.jumps != jumps || c.trapsSet > 0 || c.functions["exit"] != nil {
		return true
	}
	c.outcomes = c.outcomes[:waiting]
	return false
}

// isExit reports whether a statement surely ends its shell, as it does not if a redirection fails.
func isExit(statement *syntax.Stmt) bool {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) > 0 && len(call.Args) <= 2 && plainWord(call.Args[0]) == "exit" && !statement.Background && len(statement.Redirs) == 0
}

func (c *shellCode) cases(clause *syntax.CaseClause, body func([]*syntax.Stmt)) {
	subject := c.word(clause.Word)
	fallsThrough, complete := false, false
	for _, item := range clause.Items {
		for _, pattern := range item.Patterns {
			c.skim(pattern.Parts)
			complete = complete || plainWord(pattern) == "*"
		}
		fallsThrough = fallsThrough || item.Op != syntax.Break
	}
	waiting, branches := len(c.outcomes), 0
	items := clause.Items
	if chosen, isDecided := c.decide(clause, subject); isDecided && !fallsThrough {
		items, complete = chosen, len(chosen) > 0
	}
	for _, item := range items {
		if fallsThrough {
			c.perhaps(func() { body(item.Stmts) })
		} else if c.goesOn(item.Stmts, body) {
			branches++
		}
	}
	c.merge(waiting, branches, complete)
}

// decide returns the branch of a case that is taken, if any, where its subject is an argument that the script was given as a literal.
func (c *shellCode) decide(clause *syntax.CaseClause, subject value.Value) (chosen []*syntax.CaseItem, isDecided bool) {
	text, isLiteral := subject.Literal()
	isGiven := slices.ContainsFunc(c.given, func(arg value.Value) bool { return text != "" && arg.Text() == text })
	if !isLiteral || !isGiven || c.loopDepth > 0 || c.base.alone || bytes.Contains(c.text, []byte("nocasematch")) {
		return nil, false
	}
	for i, item := range clause.Items {
		for _, word := range item.Patterns {
			pattern := plainWord(word)
			if pattern == "" {
				quoted, isLiteral := c.word(word).Literal()
				if pattern = quoted; !isLiteral || strings.ContainsAny(pattern, "*?[") {
					return nil, false
				}
			}
			if strings.ContainsAny(pattern, `[\(`) || strings.Contains(text, "/") {
				return nil, false
			} else if matches, _ := path.Match(pattern, text); matches {
				return clause.Items[i : i+1], true
			}
		}
	}
	return nil, true
}

// loopVariable sets the variable of a for loop, and reports whether the loop surely has a round.
func (c *shellCode) loopVariable(loop syntax.Loop) bool {
	iteration, ok := loop.(*syntax.WordIter)
	if !ok {
		c.expansionsIn(loop)
		return false
	}
	list := c.arguments.value
	if iteration.InPos.IsValid() {
		list = c.fields(iteration.Items)
	}
	c.set(iteration.Name.Value, value.Elements(list).OrOpaque())
	return !slices.ContainsFunc(list, func(a *value.Alt) bool { return !slices.ContainsFunc(a.Items(), isSurelyAWord) })
}

func isSurelyAWord(item value.Item) bool {
	return !item.Spread && len(item.Value) > 0 && !slices.ContainsFunc(item.Value, func(a *value.Alt) bool {
		return !isWritten(a) || slices.ContainsFunc(a.Parts, func(p value.Part) bool { return strings.ContainsAny(p.Text, "*?[") })
	})
}

// maxLoopDepth is how many loops inside each other get a second round, since each doubles the work.
const maxLoopDepth = 3

// loop follows a body, and again if the next round can differ.
func (c *shellCode) loop(node syntax.Node, surelyRuns bool, body func()) {
	start, end := min(int(node.Pos().Offset()), len(c.text)), min(int(node.End().Offset()), len(c.text))
	if start < end && bytes.Contains(c.text[start:end], []byte("shift")) {
		c.set("@", listOf(anyOf(c.arguments.value)))
	}
	c.loops++
	c.loopDepth++
	own, before, declared, fromLoop := c.loops, c.moment(), c.declarations(), c.jumps.fromLoop
	if surelyRuns {
		body()
	} else {
		c.perhaps(body)
	}
	if c.loopDepth <= maxLoopDepth && c.needsAnotherRound(own, c.undo[before:], c.declarations() > declared) {
		c.perhaps(body)
	}
	c.loopDepth--
	c.jumps.fromLoop = fromLoop
}
