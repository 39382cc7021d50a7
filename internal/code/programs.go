package code

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/code/value"
)

// invocation is a program that is being started.
type invocation struct {
	*scene
	name  string
	args  []value.Value
	stdin value.Value
}

// program records what a program does with its arguments, and returns what it may print.
type program func(invocation) value.Value

type programTable map[string]program

func (t programTable) add(names string, p program) {
	for name := range strings.FieldsSeq(names) {
		t[name] = p
	}
}

// programs is set in init because its entries start programs in turn.
var programs func() programTable

func init() {
	programs = sync.OnceValue(func() programTable {
		table := programTable{}
		for _, add := range []func(programTable){addWrappers, addInterpreters, addNetworkClients, addPackageManagers, addFileTools, addTextTools} {
			add(table)
		}
		return table
	})
}

// shellBuiltins start no program.
var shellBuiltins = setOf(`: [ alias bg bind break caller cd command compgen complete continue declare dirs disown echo enable exec exit export
	false fg getopts hash help history jobs kill let local logout popd printf pushd pwd read readonly return set setopt shift shopt test
	times trap true type typeset ulimit umask unalias unset wait`)

// run follows a program with its arguments, and returns what it may print.
func (s *scene) run(argv []value.Value, stdin value.Value) (out value.Value) {
	if len(argv) == 0 {
		return nil
	}
	if s.depth > maxDepth {
		s.gap(reason.CodeTooComplex, "")
		return value.Opaque
	}
	// A program may change the scene for what it starts.
	before := *s
	s.preloads()
	all := [][]value.Value{argv[1:]}
	if !oneOf(argv[0].Text(), "echo printf") {
		all = readings(argv[1:])
	}
	for _, a := range argv[0].OrOpaque() {
		for _, args := range all {
			// What starts many may start as many again.
			call := invocation{s, "", args, stdin}
			s.depth += len(argv[0]) + len(all)/4
			out = value.Union(out, call.traced(a, func() value.Value {
				if text, isLiteral := a.Literal(); isLiteral && !strings.ContainsAny(text, `/\`) {
					return call.byName(text)
				}
				return call.byPath(a)
			}))
			*s = before
		}
	}
	return out
}

// modelOf returns the model of a program, whose name may end in a version, or nil.
func modelOf(name string) program {
	if known := programs()[name]; known != nil {
		return known
	}
	return programs()[strings.TrimRight(name, "0123456789.")]
}

func withoutWindowsEnding(name string) string {
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd")
}

func (c invocation) byName(name string) value.Value {
	c.name = withoutWindowsEnding(name)
	known := modelOf(c.name)
	if own := c.onSearchPath(name); len(own) > 0 && !shellBuiltins[name] {
		for _, found := range own {
			c.reaches(found)
			c.execute(found.Entry, c.args)
		}
		if known == nil {
			return fromProgram
		}
	}
	// Claude Code puts a plugin's bin folder on the search path.
	if known == nil && !c.project && c.hasBin(c.root) {
		if own := c.snap.Resolve(c.root + "/bin/" + name); own.Entry != nil && own.Entry.Executable() {
			c.reaches(own)
			c.execute(own.Entry, c.args)
			return fromProgram
		}
	}
	if known == nil && c.bases != nil {
		if own := c.onPage(place{relative: true, rest: name}); own.anchor == atSnapshot && IsCode(c.snap.File(own.path())) {
			return c.byPath(value.InSnapshot(own.path())[0])
		}
		if !isCommandOnPage(name, c.args) {
			return fromProgram
		}
	}
	isBuiltin := shellBuiltins[name]
	if name != "" && !isBuiltin {
		c.runsProgram(c.name)
	}
	switch {
	case known != nil:
		if !isBuiltin && !opensNoFiles[c.name] {
			c.readsHanded()
		}
		return known(c)
	case isBuiltin:
		return nil
	case name == "":
		return fromProgram
	}
	return c.unmodelled()
}

var opensNoFiles = setOf("dirname basename realpath readlink greadlink cygpath wslpath which ls chmod chown chgrp rm rmdir unlink mkdir touch tee")

func (f *Follower) hasBin(root string) bool {
	return f.bins.Get(root, func() bool { return f.snap.Resolve(root+"/bin").Outcome == snapshot.IsFolder })
}

func (c invocation) byPath(a *value.Alt) (out value.Value) {
	if c.bases != nil && strings.Contains(a.Prefix(), "://") {
		return fromProgram // an address to visit
	}
	if !slices.ContainsFunc(a.Parts, func(p value.Part) bool {
		return p.Kind == value.Rebase || p.Kind == value.Text && strings.ContainsAny(p.Text, `/\`)
	}) {
		return c.unknown(c.origin(a))
	}
	for _, p := range c.places(a.Value()) {
		name := strings.TrimSuffix(path.Base(p.path()), ".exe")
		folder := path.Base(path.Dir(p.path()))
		if p.anchor == "$PATH" && p.depth() == 1 && !p.hasHole() {
			out = value.Union(out, c.byName(p.rest))
			continue
		}
		c.entersVirtualEnvironment(p)
		switch found := c.candidates(c.onPage(p), ""); {
		case len(found) > 0:
			for _, f := range found {
				c.reachesDeclared(f)
				c.execute(f.Entry, c.args)
			}
		case strings.Contains(name, hole) && p.anchor == atSnapshot && !p.relative:
			c.notShipped(p, true)
			c.unknown(c.originIn(p.unknown))
		case strings.Contains(name, hole):
			c.unknown(c.originIn(p.unknown))
		case c.bases != nil && p.anchor == atSystem && p.depth() == 1:
			// A slash command.
		case programs()[strings.TrimRight(name, "0123456789.")] != nil, oneOf(folder, "bin sbin .bin") && (p.anchor != atSnapshot || p.depth() > 2):
			if languageRunBy(name) == languagePython && p.anchor != atSystem {
				c.runtime = managedPython
			}
			out = value.Union(out, c.byName(name))
		case p.anchor == atSnapshot:
			c.notShipped(p, true)
		case c.bases == nil || isCommandOnPage(strings.ToLower(name), c.args):
			if c.runsProgram(name); p.anchor != atSystem {
				c.notShipped(p, true)
			}
			c.name = name
			c.unmodelled()
		}
	}
	return out.OrOpaque()
}

// unknown records a program that is named at run time. One that is handed a script of the package is taken to run it.
func (c invocation) unknown(from string) value.Value {
	if from != placeholder {
		c.can(Identity{Kind: evidence.Exec, From: from})
	}
	if operands := leadingOptions(c.args, "").operands; len(operands) > 0 {
		for _, p := range c.places(operands[0]) {
			if p = c.onPage(p); p.anchor == atSnapshot && IsCode(c.snap.File(p.path())) {
				c.load(value.InSnapshot(p.path()), "", operands[1:])
				return fromProgram
			}
		}
	}
	isOwn := func(v value.Value) bool { return v.Holds(1<<value.Root) || c.mayBeOwn(v, false) }
	if !c.project && isOwn(c.dir) || slices.ContainsFunc(c.args, isOwn) {
		return c.launches(!c.project)
	}
	return fromProgram
}

func (s *scene) reachesDeclared(found snapshot.Found) {
	if s.reaches(found); s.declared {
		s.node.named = append(s.node.named, Named{found, s.at})
		if found.Respelled {
			s.warn(reason.ScriptSpelling, found.Path)
		}
	}
}

// runsProgram records a program from outside the package.
func (s *scene) runsProgram(name string) {
	if !isProgramName(name) {
		name = ""
	} else if languageRunBy(name) == languageJavaScript {
		s.runtime = name
	}
	s.can(Identity{Kind: evidence.Exec, Target: name})
}

func isProgramName(name string) bool {
	return name != "" && len(name) <= 80 && consistsOf(name, "._-+") && consistsOf(name[:1], "_") && strings.ContainsFunc(name, func(r rune) bool { return isLetter(byte(r)) })
}
