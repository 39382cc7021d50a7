package code

import (
	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/code/solve"
	"github.com/waybill-dev/waybill/internal/code/value"
	"github.com/waybill-dev/waybill/internal/host"
)

// script is a program of JavaScript or Python, in the scene that starts it. It is the solver's world.
type script struct {
	*scene
	lang language
	// arguments and folder are how the solver takes it to be started.
	arguments []value.Value
	folder    value.Value
	// holes holds what the markers stand for, in code that is given as text.
	holes holes
	// loaded holds the paths of the files that run in its own process, and search the folders that it adds to Python's path.
	loaded map[string]bool
	search value.Value
	// startedIn is the folder that the solution takes for the project, if that is another.
	startedIn value.Value
}

func newScript(s *scene, lang language) *script {
	return &script{scene: s, lang: lang, arguments: unknownArguments, folder: inProject, loaded: map[string]bool{}}
}

// scriptText follows JavaScript or Python that is given as text, and returns the origins of what it prints.
func (s *scene) scriptText(text string, holes holes, lang language, args []value.Value) []value.Origin {
	if s.isAside {
		return nil
	}
	return s.solve(solve.Entry{File: solve.File{Module: s.cache.inline(text, lang)}}, lang, args, generalEach(holes)).Printed
}

func (s *scene) scriptFile(e *snapshot.Entry, lang language, args []value.Value) {
	if s.inFull {
		s.scriptInFull(e, lang)
		return
	}
	s.solve(solve.Entry{File: solve.File{Path: e.Path, Module: s.cache.module(e, lang), Package: DependencyAt(e.Path)}, Hosted: s.hosted, Whole: s.alone, Prints: s.printsCode}, lang, args, nil)
}

func (s *scene) solve(entry solve.Entry, lang language, args []value.Value, holes holes) *solve.Solution {
	p := newScript(s.with(func(s *scene) { s.hosted, s.printsCode = false, false }), lang)
	p.holes = holes
	p.arguments, p.startedIn = generalEach(args), p.dir
	// A folder outside the package is filled in afterwards, so that one solution serves for all.
	if p.dir.Holds(1 << value.Root) {
		p.folder, p.startedIn = p.dir, nil
	}
	entry.OnlyIfCheap = !entry.Whole
	solution, covered := p.solution(entry), allOfIt
	if solution.TooComplex && entry.OnlyIfCheap {
		p.startedIn = p.dir
		solution, covered = p.broadly(entry)
	}
	if solution.TooComplex {
		covered = roughly
	}
	p.dir, p.search = value.Union(p.dir, p.absolute(value.Union(solution.Folders, p.dir))), solution.Search
	for _, file := range solution.Files {
		p.loaded[file.Path] = file.Module != nil
	}
	for i, file := range solution.Files {
		p.loads(file, i == 0)
	}
	p.extent = covered
	for _, f := range solution.Facts {
		p.does(&f)
	}
	for _, file := range solution.Exhausted {
		p.exhausts(file)
	}
	if covered != allOfIt {
		p.gap(reason.CodeTooComplex, "")
	}
	if covered == roughly {
		p.startsInFull(solution.Files)
	}
	return solution
}

// loads records what is true of a module, rather than of one of its facts.
func (p *script) loads(file *solve.File, isEntry bool) {
	if !isEntry {
		found := p.snap.Resolve(file.Path)
		if p.reaches(found); file.Module == nil {
			p.start(found.Entry, p.lang, unknownArguments)
			return
		}
		if p.follows(found.Entry); file.IsPython {
			p.importsCompiled(found.Entry)
		}
	}
	if problem := file.Problem; problem != nil && (problem.TooComplex || p.bases == nil) {
		at := p.with(func(s *scene) {
			if s.at = (evidence.Location{Path: file.Path, Line: problem.Line, Column: 1}); file.Path == "" {
				s.at = p.lineOfCode(problem.Line)
			}
		})
		at.gap(map[bool]reason.Code{true: reason.CodeTooComplex, false: reason.SyntaxError}[problem.TooComplex], "")
	}
	if file.IsPython {
		p.inlineDependencies(file)
	}
}

// exhausts notes that nothing in a file is left unreached.
func (p *script) exhausts(file *solve.File) {
	if !p.alone {
		p.exhausted.Store(file.Path, true)
	}
}

// missesModule warns of a module that a script surely loads, and that will not be there.
func (s *scene) missesModule(name string, isOptional bool) {
	if !isOptional && s.isStarted() && !s.project && !host.InDependencies(s.at.Path) {
		s.warn(reason.ModuleMissing, name)
	}
}
