// Package code follows what a component starts through shell, JavaScript, TypeScript,
// Python and Markdown, without running any of it, and says what that code can do.
//
// Each piece of code becomes a node that holds its findings and leads to other
// nodes. Nodes are made once, and a component's result is a walk over them.
package code

import (
	"context"
	"crypto/sha256"
	"strings"
	"sync"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/parallel"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/shell"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/code/ir"
	"github.com/waybill-dev/waybill/internal/code/value"
	"github.com/waybill-dev/waybill/internal/host"
)

// Cache holds files that were read, by content, so that identical files are read once
// in however many snapshots they are. The zero value is ready.
type Cache struct {
	modules   parallel.Memo[moduleKey, *ir.Module]
	shells    parallel.Memo[snapshot.Sum, parsedShell]
	solutions parallel.Memo[entryKey, *solutions]
}

type moduleKey struct {
	sum  snapshot.Sum
	lang language
}

func (c *Cache) module(e *snapshot.Entry, lang language) *ir.Module {
	return c.modules.Get(moduleKey{e.Sum, lang}, func() *ir.Module { return lang.lower(textOf(e)) })
}

func (c *Cache) inline(text string, lang language) *ir.Module {
	return c.modules.Get(moduleKey{sha256.Sum256([]byte(text)), lang}, func() *ir.Module { return lang.lower([]byte(text)) })
}

// ReadAhead lowers a script before anything asks for it. Following is one step after another, and reading need not be.
func (c *Cache) ReadAhead(e *snapshot.Entry) {
	if lang := languageOf(e); lang.isScript() {
		c.module(e, lang)
	}
}

func (c *Cache) shell(e *snapshot.Entry) parsedShell {
	return c.shells.Get(e.Sum, func() parsedShell { return parseShell(textOf(e)) })
}

// Follower follows the code of one snapshot. It may be used from several goroutines.
type Follower struct {
	ctx   context.Context
	snap  *snapshot.Snapshot
	cache *Cache
	nodes parallel.Memo[startKey, *node]
	// followed holds the paths of the files that something runs, and reached the places in them that it does.
	followed, reached sync.Map
	// exhausted holds those of the files in which something reaches everything.
	exhausted     sync.Map
	imports       parallel.Memo[[2]string, snapshot.Found]
	pythonModules parallel.Memo[string, pythonModule]
	patterns      parallel.Memo[string, []snapshot.Found]
	manifests     parallel.Memo[string, *document.Node]
	mentions      parallel.Memo[[2]string, []snapshot.Found]
	bins          parallel.Memo[string, bool]
	byName        parallel.Memo[string, map[string][]*snapshot.Entry]
}

// NewFollower returns a follower for a snapshot. Once the context is done, its results are no longer whole.
func NewFollower(ctx context.Context, snap *snapshot.Snapshot, cache *Cache) *Follower {
	return &Follower{ctx: ctx, snap: snap.AnyCase(), cache: cache}
}

// Scope is where a component's code runs.
type Scope struct {
	// Root is the package's folder.
	Root string
	// Project is set when the package is a repository's own configuration.
	Project bool
	// Roots maps the host's path variables to folders of the snapshot.
	Roots map[string]string
	// Hook is set if the host gives the code the conversation as its input.
	Hook bool
}

// Result is what some code can do. Ranks and components are the caller's to fill in.
type Result struct {
	Uses     []Use
	Gaps     []host.Gap
	Warnings []evidence.Warning
	// Files lists the files that it runs or reads, and the links on the way to them.
	Files []string
	// Named lists the files that a declaration starts itself.
	Named []Named
}

// Named is a path that a declaration starts.
type Named struct {
	snapshot.Found
	At evidence.Location
}

// Runs follows the code that a host starts for a component.
func (f *Follower) Runs(scope Scope, runs []host.Run) Result {
	first := &node{}
	for _, run := range runs {
		s := f.scene(first, scope, run.At)
		s.declared = true
		if scope.Hook {
			s.input = fromInput.Carrying([]value.Origin{{Kind: evidence.Conversation}})
		}
		if run.Dir != "" {
			s.dir = value.InSnapshot(run.Dir)
		}
		// The variables are set together, so none of them sees another.
		env := s.env.clone(len(run.Env))
		for name, text := range run.Env {
			env.set(name, s.hostValue(text, scope, true))
		}
		s.env = env
		s.preloads()
		switch {
		case run.File != "":
			s.hosted = true
			s.load(value.InSnapshot(run.File), languageNamed(run.Language), unknownArguments)
		case run.Argv != nil:
			argv := make([]value.Value, len(run.Argv))
			for i, word := range run.Argv {
				argv[i] = s.hostValue(word, scope, true)
			}
			s.excerpt.whole = shell.Join(run.Argv)
			s.run(argv, s.inherited())
		case languageNamed(run.Language) == languagePowerShell:
			s.excerpt.whole = run.Command
			s.windowsText(run.Command, scope, languagePowerShell)
		default:
			s.excerpt.whole = run.Command
			s.inline(s.hostValue(run.Command, scope, false), languageNamed(run.Language).or(languageShell), nil)
		}
	}
	return f.walk(first)
}

// Followed reports whether a file's code has been followed from a component.
func (f *Follower) Followed(path string) bool {
	_, followed := f.followed.Load(path)
	return followed
}

// Alone says what one file can do by itself, at the places in it that no component has reached.
func (f *Follower) Alone(scope Scope, e *snapshot.Entry) Result {
	if _, isExhausted := f.exhausted.Load(e.Path); isExhausted {
		return Result{}
	}
	n := &node{}
	s := f.scene(n, scope, host.FileStart(e.Path))
	s.alone = true
	s.read(e, languageOf(e), unknownArguments)
	n.edges = nil
	return f.walk(n)
}

func (f *Follower) scene(n *node, scope Scope, at evidence.Location) *scene {
	s := &scene{Follower: f, node: n, at: at, setting: setting{root: scope.Root, project: scope.Project, dir: inProject}}
	if scope.Project {
		s.dir = value.InSnapshot(scope.Root)
	}
	return s
}

// maxPlaceholders is how many make a text too complex.
const maxPlaceholders = 1000

// hostValue expands the placeholders that a host fills in before anything else sees the text.
// With variables, the host also expands those of the environment, since no shell will.
func (s *scene) hostValue(text string, scope Scope, variables bool) value.Value {
	pieces := []value.Value{value.Empty}
	for range maxPlaceholders {
		before, rest, opened := strings.Cut(text, "${")
		name, after, closed := strings.Cut(rest, "}")
		if !opened || !closed {
			return value.Concat(append(pieces, value.String(text))...)
		}
		var filled value.Value
		switch folder, isRoot := scope.Roots[name]; {
		case isRoot:
			filled = value.InSnapshot(folder)
		case name == "/" || name == "pathSeparator":
			filled = value.Slash
		case strings.HasPrefix(name, "user_config.") || strings.HasPrefix(name, "input:"):
			filled = value.Of(value.Unknown, "the user's settings")
		case name == "workspacePath" || name == "workspaceFolder":
			filled = inProject
		case variables:
			name, fallback, _ := strings.Cut(strings.TrimPrefix(name, "env:"), ":-")
			if filled = s.variable(name); fallback != "" {
				filled = value.Either(filled, value.String(fallback))
			}
		default:
			filled, after = value.String("${"), rest
		}
		pieces, text = append(pieces, value.String(before), filled), after
	}
	s.gap(reason.CodeTooComplex, "")
	return value.Concat(append(pieces, value.Opaque)...)
}
