package code

import (
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/code/value"
)

// builtin follows a command of the shell's own, or else a program.
func (c *shellCode) builtin(s *scene, argv []value.Value, stdin value.Value) (out value.Value) {
	if oneOf(argv[0].Text(), "alias builtin command set source . trap") {
		if all := readings(argv); len(all) > 1 {
			c.whichever(len(all), func(i int) { out = value.Union(out, c.builtin(s, all[i], stdin)) })
			return out
		}
	}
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
	case "set", "export", "declare":
		if len(args) == 0 {
			return value.Opaque.Carrying([]value.Origin{{Kind: evidence.WholeEnvironment, At: s.at}})
		}
		c.callsUnseen = c.callsUnseen || nth(args, 0).Text() == "-a"
		c.setsVariables(name, args, stdin)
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
				return listOf(anyOf(listOf(rest)))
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
	c.callsUnseen = c.callsUnseen || !s.isShipped(args[0])
	for _, e := range s.locate(args[0], languageShell) {
		if c.sourced[e.Path]++; c.sourced[e.Path] > maxSourced || !e.Readable() || e.IsPointer() {
			s.unreadable(e)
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
		out = value.Union(out, c.file(inner, e, stdin))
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
			c.callsUnseen = true
			s.evaluate(a.Value(), languageShell, nil)
		default:
			s.evaluatesParts(holes, languageShell)
			inner := &shellCode{shellState: c.shellState, holes: holes, base: s.with(func(s *scene) { s.depth += 4 })}
			out = value.Union(out, inner.follow(parseShell([]byte(text)), stdin))
		}
	})
	return out
}
