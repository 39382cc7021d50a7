package code

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/waybill-dev/waybill/internal/code/value"
	"github.com/waybill-dev/waybill/internal/reason"
)

// expandedWords holds a command's words while it is followed. Whoever keeps the arguments copies them.
type expandedWords struct {
	items []value.Item
	argv  []value.Value
}

// call follows a simple command.
func (c *shellCode) call(command *syntax.CallExpr, in input) (out value.Value) {
	if len(command.Args) == 0 {
		for _, assign := range command.Assigns {
			c.assign(assign)
		}
		return nil
	}
	if c.onlyExpands(command) {
		for _, word := range command.Args[1:] {
			c.skim(word.Parts)
		}
		return nil
	}
	c.piped = nil
	words := c.commands.take()
	words.items = c.appendFields(words.items[:0], command.Args)
	if c.piped != nil {
		in = input{value: c.piped}
	}
	s := c.at(command.Args[0].Pos())
	s.env = c.environment(s.env)
	hidden := c.assignFor(s, command.Assigns, words.items)
	// Code that spans lines, in a here-document or an argument, has lines of its own in the file.
	if command.End().Line() > command.Pos().Line() {
		for _, word := range command.Args {
			if plainWord(word) == "" && word.End().Line() > word.Pos().Line() {
				in.line = word.Pos().Line()
			}
		}
	}
	if in.line > 0 && c.hasLines() {
		s.codeLine = s.at.Line + int(in.line) - int(command.Args[0].Pos().Line())
	}
	isSingle := false
	if words.argv, isSingle = value.AppendVector(words.argv[:0], words.items); isSingle && len(words.items) <= value.MaxItems {
		out = c.command(s, slices.Clip(words.argv), in.value)
	} else {
		vectors := value.Vectors(value.List(slices.Clone(words.items)...))
		c.whichever(len(vectors), func(i int) { out = value.Either(out, c.command(s, vectors[i], in.value)) })
	}
	c.restore(hidden)
	c.commands.give(words)
	c.leave(s)
	return out
}

// assignFor follows the assignments before a command. It returns the variables that they hide from code in this same shell.
func (c *shellCode) assignFor(s *scene, assigns []*syntax.Assign, words []value.Item) (hidden []assignment) {
	if len(assigns) == 0 {
		return nil
	}
	staysInShell := len(words) > 0 && slices.ContainsFunc(words[0].Value, func(a *value.Alt) bool {
		return c.functions[a.Prefix()] != nil || oneOf(a.Prefix(), "eval source .")
	})
	for _, assign := range assigns {
		if assign.Name == nil {
			continue
		}
		name, v := assign.Name.Value, c.word(assign.Value)
		if s.setEnv(name, v); staysInShell {
			hidden = append(hidden, c.slot(name).now())
			c.set(name, v)
			c.export(name)
		}
	}
	return hidden
}

// onlyExpands reports whether nothing comes of a command but what expanding its words does.
func (c *shellCode) onlyExpands(command *syntax.CallExpr) bool {
	name := plainWord(command.Args[0])
	switch name {
	case "[", "test", ":", "true", "false", "exit":
	case "echo", "printf":
		if c.heard || name == "printf" && len(command.Args) > 2 && !isQuotedFormat(command.Args[1]) {
			return false
		}
	default:
		return false
	}
	return len(command.Assigns) == 0 && c.functions[name] == nil
}

// isQuotedFormat reports whether a word is plainly no option.
func isQuotedFormat(word *syntax.Word) bool {
	text := ""
	switch part := word.Parts[0].(type) {
	case *syntax.SglQuoted:
		text = part.Value
	case *syntax.DblQuoted:
		text = plainWord(&syntax.Word{Parts: part.Parts[:min(1, len(part.Parts))]})
	}
	return text != "" && text[0] != '-'
}

// command follows a function, a command of the shell's own or a program.
func (c *shellCode) command(s *scene, argv []value.Value, stdin value.Value) (out value.Value) {
	if len(argv) == 0 {
		return nil
	}
	if len(argv[0]) > 1 {
		c.whichever(len(argv[0]), func(i int) {
			out = value.Either(out, c.command(s, append([]value.Value{argv[0][i].Value()}, argv[1:]...), stdin))
		})
		return out
	}
	named := c.functions[argv[0].Text()]
	if named == nil || len(c.read(named)) == 0 {
		return c.builtin(s, argv, stdin)
	}
	meanings := named.value
	c.whichever(len(meanings), func(i int) {
		if f, isFunction := meanings[i].Thing.(*shellFunction); isFunction {
			out = value.Either(out, c.invoke(f, s, argv[1:], stdin))
		} else {
			out = value.Either(out, c.builtin(s, argv, stdin))
		}
	})
	return out
}

// builtin follows a command of the shell's own, or else a program.
func (c *shellCode) builtin(s *scene, argv []value.Value, stdin value.Value) value.Value {
	for len(argv) > 1 && (argv[0].Text() == "builtin" || argv[0].Text() == "command" && oneOf(argv[1].Text(), "builtin cd eval source . trap unset")) {
		argv = argv[1:]
	}
	if len(argv[0]) > 1 {
		return c.command(s, argv, stdin)
	}
	name, args := argv[0].Text(), argv[1:]
	switch name {
	case "break", "continue", "return":
		if name != "return" && len(args) == 0 {
			c.jumps.fromLoop++
		} else {
			c.jumps.further++
		}
	case "alias":
		c.aliases(s, args)
	case "cd", "pushd":
		c.changeFolder(s, parseOptions(args, "").operands)
	case "popd":
		c.set("PWD", c.get("OLDPWD").OrOpaque())
	case "source", ".":
		return c.source(s, args, stdin)
	case "eval":
		return c.evaluate(s, joined(listOf(args)), stdin)
	case "trap":
		if action := nth(args, 0); len(args) > 1 && !strings.HasPrefix(action.Prefix(), "-") {
			code, at := c.kept(), new(*s)
			c.trap(func() { code.evaluate(at, action, stdin) })
		}
	case "builtin":
	default:
		if !c.setsVariables(name, args, stdin) {
			return s.runOnce(argv, stdin)
		}
	}
	return nil
}

// aliases follows what aliases stand for, as for functions that no call was seen to.
func (c *shellCode) aliases(s *scene, definitions []value.Value) {
	for _, definition := range definitions {
		if name, _, defines := strings.Cut(definition.Prefix(), "="); defines {
			c.subshell(func() { c.evaluate(s, value.Concat(definition.After(len(name)+1), space, fromArguments), fromInput) })
		}
	}
}

// setsVariables follows the commands of the shell that only change its state, and reports whether this is one.
func (c *shellCode) setsVariables(name string, args []value.Value, stdin value.Value) bool {
	setEach := func(names []value.Value, v value.Value) {
		for _, name := range names {
			c.set(name.Text(), v)
		}
	}
	switch name {
	case "shift":
		count, isNumber := number(nth(args, 0).Text())
		c.set("@", c.eachArguments(func(rest []value.Value) value.Value {
			if len(args) > 0 && !isNumber {
				return listOf(unknownArguments)
			}
			return listOf(after(rest, max(count, 1)))
		}))
	case "set":
		if i := slices.IndexFunc(args, func(arg value.Value) bool { return arg.Text() == "--" }); i >= 0 {
			c.set("@", listOf(args[i+1:]))
		}
	case "read", "mapfile", "readarray":
		given := parseOptions(args, "-d -n -N -p -t -u -i")
		if name != "read" {
			given = parseOptions(args, "-d -n -s -O -u")
		}
		setEach(given.operands, value.Derived(stdin))
	case "getopts":
		setEach(after(args, 1), value.Opaque)
	case "unset":
		given := parseOptions(args, "")
		if !given.has("-f") {
			setEach(given.operands, value.Empty)
		}
		for _, name := range given.operands {
			if !given.has("-v") {
				c.undefine(name.Text(), given.has("-f"))
			}
		}
	case "printf":
		if len(args) < 2 || args[0].Text() != "-v" {
			return false
		}
		setEach(args[1:2], formatted(args[2:]))
	default:
		return false
	}
	return true
}

func (c *shellCode) changeFolder(s *scene, operands []value.Value) {
	folder := value.HomeFolder
	if len(operands) > 0 {
		folder = s.absolute(operands[0])
	}
	if nth(operands, 0).Text() == "-" {
		folder = c.get("OLDPWD").OrOpaque()
	}
	c.set("OLDPWD", c.folder.value)
	c.set("PWD", folder)
}

// maxSourced is how often one shell reads in one file.
const maxSourced = 3

// source follows a file in this same shell.
func (c *shellCode) source(s *scene, args []value.Value, stdin value.Value) (out value.Value) {
	if len(args) == 0 {
		return nil
	}
	if isStream(args[0].Prefix()) {
		return c.evaluate(s, stdin, stdin)
	}
	if c.sourced == nil {
		c.sourced = map[string]int{}
	}
	// The path may be any one of several files, or each in turn.
	var read []int
	jumps := c.jumps
	for _, e := range s.locate(args[0], languageShell) {
		if c.sourced[e.Path]++; c.sourced[e.Path] > maxSourced || !e.Readable() {
			continue
		}
		if s.depth > maxDepth {
			s.gap(reason.CodeTooComplex, "")
			continue
		}
		s.follows(e)
		outer := c.arguments.value
		if len(args) > 1 {
			c.set("@", listOf(args[1:]))
		}
		inner := s.with(func(inner *scene) {
			inner.via, inner.env, inner.depth, inner.codeLine, inner.declared, inner.bases = s.chain(), c.base.env, s.depth+1, 0, false, nil
		})
		out = value.Either(out, c.file(inner, e, stdin))
		c.set("@", outer)
		read = append(read, c.moment())
	}
	c.mayHaveStopped(read)
	c.jumps = jumps
	return out
}

// evaluate follows text in this same shell.
func (c *shellCode) evaluate(s *scene, code, stdin value.Value) (out value.Value) {
	c.whichever(len(code), func(i int) {
		a := code[i]
		text, holes := mark(a)
		switch {
		case !s.affords(text):
		case len(holes) > 0 && !isWritten(a):
			s.evaluate(a.Value(), languageShell, nil)
		default:
			s.evaluatesDownloads(holes, languageShell)
			inner := &shellCode{shellState: c.shellState, holes: holes, base: s.with(func(s *scene) { s.depth += 4 })}
			out = value.Either(out, inner.follow(parseShell([]byte(text)), stdin))
		}
	})
	return out
}

func (c *shellCode) assign(assign *syntax.Assign) {
	if assign.Name == nil {
		c.word(assign.Value)
		return
	}
	name := assign.Name.Value
	var v value.Value
	switch {
	case assign.Naked:
		return
	case assign.Array != nil:
		var words []*syntax.Word
		for _, element := range assign.Array.Elems {
			if element.Value != nil {
				words = append(words, element.Value)
			}
		}
		if v = c.fields(words); assign.Append && len(c.get(name)) > 0 {
			// What a branch may have appended before is of less use than the start and the end.
			earlier := c.get(name)[0]
			v = value.List(slices.Concat(earlier.Items(), v[0].Items())...)
			if !earlier.IsList() {
				v = value.List(append([]value.Item{{Value: earlier.Value()}}, v[0].Items()...)...)
			}
		}
	case assign.Index != nil:
		c.expansionsIn(assign.Index)
		v = value.List(value.Item{Value: value.Either(value.Elements(c.get(name)), c.word(assign.Value)), Spread: true})
	case assign.Append:
		v = value.Concat(joined(c.lookup(name, assign.Pos())), c.word(assign.Value))
	default:
		v = c.word(assign.Value)
	}
	c.set(name, v)
}

// declare follows local, export, declare and their like.
func (c *shellCode) declare(clause *syntax.DeclClause) {
	exports := clause.Variant.Value == "export"
	isLocal := len(c.locals) > 0 && oneOf(clause.Variant.Value, "local declare typeset")
	for _, assign := range clause.Args {
		if assign.Name == nil {
			flags := c.word(assign.Value).Text()
			exports, isLocal = exports || strings.Contains(flags, "x") && flags[0] == '-', isLocal && !strings.Contains(flags, "g")
			continue
		}
		name := assign.Name.Value
		if isLocal {
			c.locals = append(c.locals, c.slot(name).now())
		}
		if c.assign(assign); assign.Naked && !exports && clause.Variant.Value != "readonly" {
			c.set(name, value.Empty)
		}
		if exports {
			c.export(name)
		}
	}
}
