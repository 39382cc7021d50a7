package code

import (
	"slices"

	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/code/solve"
	"github.com/waybill-dev/waybill/internal/code/value"
)

// A program is solved for the very way in which it is started if that is cheap. Else it is solved once for most of its starts,
// then without its dependencies, and at last file by file with every function counted as reached.

// extent is how much of a program its solution covers. In the rest, every function counts as reached.
type extent uint8

const (
	allOfIt extent = iota
	itsOwnCode
	roughly
)

// broadly returns a solution that most starts of a program share.
func (p *script) broadly(entry solve.Entry) (*solve.Solution, extent) {
	broad := newScript(p.with(func(s *scene) {
		if s.node, s.dir = (&node{}), inProject; s.env.values["PYTHONPATH"] == nil {
			s.env = environment{}
		}
	}), p.lang)
	broad.arguments, broad.holes, entry.OnlyIfCheap = unknownArguments, p.holes, false
	solution, covered := broad.solution(entry), allOfIt
	if solution.TooComplex && slices.ContainsFunc(solution.Files, entry.DependsOn) {
		// The package's own code matters most, and is mostly the smaller part.
		entry.OwnOnly = true
		solution, covered = broad.solution(entry), itsOwnCode
	}
	// Data that is handed to a program is followed through it, as any of its arguments, unless nothing can be.
	if given := general(fromArguments.Carrying(listOf(p.arguments).Origins())); hasOrigin(given) && !solution.TooComplex {
		broad.arguments = []value.Value{value.AnyArguments, given}
		solution = broad.solution(entry)
	}
	return solution, covered
}

// startsInFull counts every function of some files as reached.
func (p *script) startsInFull(files []*solve.File) {
	for _, file := range files {
		switch {
		case file.Module == nil || p.alone:
		case file.Path == "":
			p.doesAll(file)
		default:
			e := p.snap.Resolve(file.Path).Entry
			p.node.edges = append(p.node.edges, edge{via: p.chain(), start: newStart(p.inFullSetting(), unit{file: e}, p.lang.plain().refine(e), unknownArguments)})
		}
	}
}

// inFullSetting is the same for every start, so that one node serves them all.
func (p *script) inFullSetting() setting {
	return setting{root: p.root, project: p.project, dir: inProject, inFull: true}
}

// scriptInFull follows a file of which every function counts as reached.
func (s *scene) scriptInFull(e *snapshot.Entry, lang language) {
	p := newScript(s.with(func(s *scene) { s.inFull, s.extent = false, roughly }), lang)
	file := p.file(e)
	if p.loads(&file, true); lang == languagePython {
		p.importsCompiled(e)
	}
	p.exhausts(&file)
	p.doesAll(&file)
}

// doesAll records what a file can do however it is started. That is solved in no package, so that all which hold the file share it.
func (p *script) doesAll(file *solve.File) {
	apart := newScript(p.Follower.scene(&node{}, Scope{}, p.at), p.lang)
	apart.alone, apart.holes = true, p.holes
	for _, f := range apart.solution(solve.Entry{File: *file, Whole: true}).Facts {
		f.IsOptional = true // nothing says that this place is reached
		p.does(&f)
	}
}
