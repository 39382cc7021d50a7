package code

import (
	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/code/solve"
	"github.com/waybill-dev/waybill/internal/code/value"
)

func (p *script) place(site solve.Site) (at evidence.Location, offset int) {
	line, column, offset := site.Position(site.Pos)
	if site.Path == "" {
		return p.lineOfCode(line), offset
	}
	return evidence.Location{Path: site.Path, Line: line, Column: column}, offset
}

// enter returns the scene at the end of a chain of places.
func (p *script) enter(via []solve.Site) *scene {
	s, last := *p.scene, via[len(via)-1]
	for _, site := range via[:len(via)-1] {
		at, _ := p.place(site)
		s.via = append(s.via[:len(s.via):len(s.via)], at)
	}
	at, offset := p.place(last)
	if s.at = at; last.Path != "" || p.codeLine > 0 {
		s.excerpt = excerpt{source: last.Source, offset: offset}
	}
	s.codeLine, s.declared = 0, p.declared && last.Path == ""
	return &s
}

// lineOfCode returns where a line of code that was given as text is written.
func (s *scene) lineOfCode(line int) evidence.Location {
	if s.codeLine == 0 {
		return s.at
	}
	return evidence.Location{Path: s.at.Path, Line: s.codeLine + line - 1}
}

// does records one fact.
func (p *script) does(f *solve.Fact) {
	s := p.enter(f.Via)
	if s.isCovered() {
		return
	}
	if p.startedIn != nil && value.Key(p.startedIn) != value.Key(inProject) && f.Op != solve.Import {
		f.Target = value.Substitute(f.Target, 1<<value.Cwd, func(value.Part) (value.Value, bool) { return p.startedIn, true })
	}
	s.carrying, s.inProcess = f.Carries, nil
	if f.Op == solve.WriteFile {
		s.inProcess = p.loaded
	}
	switch f.Op {
	case solve.Spawn, solve.Shell:
		s.starts(f)
	case solve.Fetch:
		s.fetches(f.Target, false)
	case solve.Connect:
		s.connects(f.Target)
	case solve.Listen:
		s.can(Identity{Kind: evidence.Network, From: FromListening})
	case solve.ReadFile:
		s.touches(evidence.Read, f.Target)
	case solve.WriteFile:
		s.touches(evidence.Write, f.Target)
	case solve.DeleteFile:
		s.touches(evidence.Delete, f.Target)
	case solve.CopyFile:
		s.plantsCopies(f.Target)
	case solve.ReadEnv:
		s.readsEnv(f.Target)
	case solve.SetVariable:
		s.setsVariable(f.Input.Text(), f.Target)
	case solve.Evaluate:
		s.evaluate(f.Target, p.lang.plain(), unknownArguments)
	case solve.Load:
		if p.lang == languagePython {
			s.inProcess = p.loaded
		}
		s.load(f.Target, p.lang.plain(), unknownArguments)
	case solve.Import:
		if s.inProcess = p.loaded; p.extent != allOfIt && !p.alone {
			s.setting = p.inFullSetting()
		}
		for _, name := range f.Target {
			if p.lang == languagePython {
				s.importPython(f.From, name, p.search, f.IsOptional)
			} else {
				s.importJavaScript(f.From.Path, name, f.IsOptional)
			}
		}
	case solve.Print:
		s.inline(f.Target, languageShell, nil)
	case solve.NotModelled:
		s.gap(reason.CallNotModelled, f.Target.Text())
	case solve.NotRead:
		s.gap(reason.SyntaxError, "")
	}
}

// FromListening is where the address comes from for code that waits for connections.
const FromListening = "whoever connects to it"

// starts follows a program that a script starts, and returns what it may print.
func (s *scene) starts(f *solve.Fact) (out value.Value) {
	if len(f.Dir) > 0 {
		s.dir = s.absolute(f.Dir)
	}
	if len(f.Input) > 0 {
		s.input = f.Input
	} else if !f.Inherits {
		s.input = fromInput
	}
	if f.Op == solve.Spawn {
		for _, argv := range value.Vectors(f.Target) {
			out = value.Union(out, s.run(argv, f.Input.Or(s.inherited())))
		}
		return out
	}
	s.runsProgram("sh")
	for _, a := range f.Target {
		s.flows(a.Value().Origins(), evidence.Endpoint{Kind: evidence.ToExec, Target: "sh"})
		if _, isLiteral := a.Literal(); isLiteral || isWritten(a) {
			out = value.Union(out, s.with(func(s *scene) { s.isCommandLine = true }).inline(a.Value(), languageShell, nil))
		} else {
			s.run([]value.Value{a.Value()}, value.Opaque)
		}
	}
	return out
}

// evaluate follows text that a script runs as code. Any part that is not known can be any code.
func (s *scene) evaluate(code value.Value, lang language, args []value.Value) {
	for _, a := range code.OrOpaque() {
		if _, isLiteral := a.Literal(); isLiteral {
			s.inline(a.Value(), lang, args)
		} else if file, isContent := a.Only(value.Content); isContent && s.isShipped(file.Ref.Path) {
			s.load(file.Ref.Path, lang, args)
		} else {
			s.evaluates(a, lang)
		}
	}
}
