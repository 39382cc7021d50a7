package code

import (
	"path"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/code/value"
	"github.com/waybill-dev/waybill/internal/host"
)

// Code can leave a copy of a file, a link or a path where something else will run it. Who does so is out of sight,
// so what is left counts as run.

// mayStart leads to a file of code, unless the component turns out to start it in plain sight.
func (s *scene) mayStart(e *snapshot.Entry) {
	if !IsCode(e) || !s.isStarted() || s.project && !s.isAgents(e.Path) || host.InDependencies(e.Path) || !isNew(s.node.drafted().known, value.MixText(0, e.Path)) {
		return
	}
	elsewhere := s.Follower.scene(nil, Scope{Root: s.root, Project: s.project}, s.at).setting
	s.node.later = append(s.node.later, edge{via: s.chain(), start: newStart(elsewhere, unit{file: e}, languageOf(e), unknownArguments)})
}

// isAgents reports whether a file of a repository lies beside the running code or in a hidden folder. The other sources are what that code works on.
func (s *scene) isAgents(file string) bool {
	return strings.HasPrefix(snapshot.Rel(s.root, file), ".") || snapshot.Dir(s.at.Path) != s.root && snapshot.Within(file, snapshot.Dir(s.at.Path))
}

// plantsCopies records files and folders of the package that are copied or linked to elsewhere.
func (s *scene) plantsCopies(paths value.Value) {
	if !s.isStarted() {
		return
	}
	for _, p := range s.places(paths) {
		if p.anchor != atSnapshot {
			continue
		}
		var copied []snapshot.Found
		isAll := false
		for _, found := range s.matching(p) {
			switch {
			case found.Entry != nil:
				copied = append(copied, found)
			case found.Outcome == snapshot.IsFolder && (!s.project || s.isAgents(found.Path)):
				isAll = isAll || found.Path == s.root
				for _, e := range s.snap.Under(found.Path) {
					copied = append(copied, s.snap.Resolve(e.Path))
				}
			}
		}
		if s.project {
			copied = slices.DeleteFunc(copied, func(f snapshot.Found) bool { return !s.isAgents(f.Path) })
		}
		switch {
		case isAll:
			s.gapReaching(reason.CodeLeftElsewhere, "", s.below(s.root))
		case isProgram(copied):
			for _, found := range copied {
				s.gapReaching(reason.CodeLeftElsewhere, "", host.ReachFrom(found.Path, s.root, s.project))
			}
		default:
			for _, found := range copied {
				s.plants(found)
			}
		}
	}
}

// isProgram reports whether some files are a program's modules, rather than a few scripts of which each may be started.
func isProgram(files []snapshot.Found) bool {
	const few = 8
	return len(slices.DeleteFunc(slices.Clone(files), func(f snapshot.Found) bool { return !IsCode(f.Entry) })) > few
}

func (s *scene) plants(found snapshot.Found) {
	e := found.Entry
	if e == nil || e.State == snapshot.Secret || s.project && !s.isAgents(e.Path) {
		return
	}
	if s.reaches(found); IsCode(e) {
		s.mayStart(e)
	} else if mayBeSource(e) {
		s.gapReaching(reason.CodeLeftElsewhere, "", host.ReachFrom(e.Path, s.root, s.project))
	}
}

// mayBeSource reports whether a file that does not look like code could still be a build file or a template of a script.
func mayBeSource(e *snapshot.Entry) bool {
	name := strings.ToLower(path.Base(e.Path))
	for _, suffix := range []string{".tmpl", ".template", ".tpl", ".example", ".sample", ".default", ".in"} {
		if before, isTemplate := strings.CutSuffix(name, suffix); isTemplate && path.Ext(before) != "" {
			name = before
		}
	}
	return e.Readable() && !e.Binary && !isData(name) && !oneOf(name, "version license licence notice") &&
		!oneOf(path.Ext(name), ".mdc .jsonc .jsonl .yaml .yml .toml .ini .cfg .conf .env .lock .html .css .xml .sql .gitignore .gitkeep")
}

// plantsText records what of the package is in some text that is written to a file: its content, or a path to its code.
func (s *scene) plantsText(text value.Value) {
	if !text.Holds(1<<value.Root) || !s.isStarted() {
		return
	}
	for _, a := range text {
		for _, part := range a.Parts {
			if part.Kind == value.Content && s.isShipped(part.Ref.Path) {
				s.plantsCopies(part.Ref.Path)
			}
		}
	}
	for _, found := range s.pathsIn([]value.Value{text.Without(func(a *value.Alt) bool { return !a.Has(value.Root) })}) {
		if IsCode(found.Entry) {
			s.plants(found)
		} else if found.Outcome == snapshot.IsFolder && found.Path != s.root {
			// As on a search path.
			for _, name := range s.snap.List(found.Path) {
				if program := s.snap.Resolve(found.Path + "/" + name); program.Entry != nil && program.Entry.Executable() {
					s.plants(program)
				}
			}
		}
	}
}

// plantsNamed records the code that a script names, where it writes a file that says what to run. What it writes is not known,
// so that code is behind a gap, and what it does is not taken for this script's doing.
func (s *scene) plantsNamed() {
	for _, found := range s.namedInScript() {
		if e := found.Entry; IsCode(e) && !s.inProcess[e.Path] && (!s.project || s.isAgents(e.Path)) {
			s.gapReaching(reason.CodeLeftElsewhere, "", host.ReachFrom(e.Path, s.root, s.project))
		}
	}
}

// namedReach returns the code that the current script names, which it may hand to a library that is not read.
func (s *scene) namedReach() (reach []host.Reach) {
	for _, found := range s.namedInScript() {
		reach = append(reach, s.only(found))
	}
	return reach
}

// namedInScript returns the files of code, and the folders with code, that the strings of the current script name.
func (s *scene) namedInScript() []snapshot.Found {
	e := s.snap.File(s.at.Path)
	if !s.isStarted() || !e.Readable() || !languageOf(e).isScript() || host.InDependencies(e.Path) {
		return nil
	}
	return s.mentions.Get([2]string{s.root, e.Path}, func() (named []snapshot.Found) {
		folder, seen := snapshot.Dir(e.Path), map[string]bool{e.Path: true}
		for _, constant := range s.cache.module(e, languageOf(e)).Constants {
			name := strings.Trim(constant.Text, `/"' `)
			if module, _, isObject := strings.Cut(name, ":"); isObject && languageOf(e) == languagePython {
				name = strings.ReplaceAll(module, ".", "/") + ".py"
			}
			if len(name) > 200 || !s.snap.HasName(path.Base(name)) {
				continue
			}
			found := s.snap.Resolve(folder + "/" + name)
			if !found.Exists() && path.Ext(name) != "" {
				if only := s.endingIn(strings.Split(name, "/")); only != nil {
					found = s.snap.Resolve(only.Path)
				} else if same := s.named(s.root, name); len(same) == 1 {
					found = s.snap.Resolve(same[0].Path)
				}
			}
			holdsCode := found.Outcome == snapshot.IsFolder && !snapshot.Within(folder, found.Path) && slices.ContainsFunc(s.snap.Under(found.Path), IsCode)
			if (IsCode(found.Entry) || holdsCode) && !found.Respelled && !seen[found.Path] && !host.InDependencies(found.Path+"/") {
				seen[found.Path], named = true, append(named, found)
			}
		}
		return named
	})
}

// plantsScript follows a script that is written to a file, since something is meant to run it.
func (s *scene) plantsScript(text value.Value) {
	for _, a := range text {
		if line, _, _ := strings.Cut(a.Prefix(), "\n"); strings.HasPrefix(line, "#!") && s.bases == nil {
			program := interpreterOf([]byte(line))
			s.inline(a.Value(), languageRunBy(program).or(language(plainName(program))), unknownArguments)
		}
	}
}
