package code

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/code/value"
	"github.com/waybill-dev/waybill/internal/host"
)

// load follows a file that is given to an interpreter. Without a language, the file's own name and first line decide.
func (s *scene) load(file value.Value, lang language, args []value.Value) {
	for _, e := range s.locate(file, lang) {
		s.start(e, lang, args)
	}
}

// locate returns the files of the package that a path to code can be, and records the alternatives that lead elsewhere.
func (s *scene) locate(file value.Value, lang language) []*snapshot.Entry {
	s.runsWritten(file, lang.or(languageShell))
	var entries []*snapshot.Entry
	var elsewhere []place
	for _, p := range s.places(file.OrOpaque()) {
		s.entersVirtualEnvironment(p)
		found := s.candidates(s.onPage(p), lang)
		if len(found) == 0 {
			elsewhere = append(elsewhere, p)
		}
		for _, f := range found {
			if s.reachesDeclared(f); !slices.Contains(entries, f.Entry) {
				entries = append(entries, f.Entry)
			}
		}
	}
	for _, p := range elsewhere {
		// Code often looks for its own file in several places, of which the package is one.
		name := path.Base(p.path())
		if !slices.ContainsFunc(entries, func(e *snapshot.Entry) bool { return stem(e.Path) == stem(name) }) && !s.foundElsewhere(p) {
			s.notShipped(p, len(entries) == 0)
		}
	}
	return entries
}

// foundElsewhere reports whether a place in the package has nothing, and the running script has loaded a module of its name.
func (s *scene) foundElsewhere(p place) bool {
	if p.anchor != atSnapshot || p.hasHole() || s.snap.Resolve(p.path()).Outcome == snapshot.Hidden || s.node.drafted().written[[2]string{p.anchor, p.rest}] != nil {
		return false
	}
	return slices.ContainsFunc(s.named(s.root, path.Base(p.path())), func(e *snapshot.Entry) bool { return s.inProcess[e.Path] })
}

// filesAt returns the files of the package that a path to code can be.
func (s *scene) filesAt(file value.Value, lang language) (found []snapshot.Found) {
	for _, p := range s.places(file) {
		found = append(found, s.candidates(s.onPage(p), lang)...)
	}
	return found
}

// isShipped reports whether a path can only be a file of the package.
func (s *scene) isShipped(file value.Value) bool {
	places := s.places(file)
	return len(places) > 0 && !slices.ContainsFunc(places, func(p place) bool {
		p = s.onPage(p)
		return p.anchor != atSnapshot || s.snap.File(p.path()) == nil
	})
}

func stem(p string) string { return strings.TrimSuffix(path.Base(p), path.Ext(p)) }

// candidates returns the files of the snapshot that a place can be.
func (s *scene) candidates(p place, lang language) []snapshot.Found {
	switch {
	case p.anchor == atSnapshot && p.hasHole():
		if s.saysNothing(p) {
			return nil
		}
		found := slices.DeleteFunc(s.matching(p), func(f snapshot.Found) bool { return !lang.canRun(f.Entry) })
		if len(found) > 0 && s.bases == nil && s.fitsOthers(p, len(found)) {
			s.gapReaching(reason.CodeChosenAtRunTime, "", s.fitting(p))
		}
		return found
	case p.anchor == atSnapshot:
		found := s.snap.Resolve(p.path())
		if found.Entry == nil && lang.isJavaScript() {
			found = s.javaScriptFile(p.path())
		} else if found.Outcome == snapshot.IsFolder && lang == languagePython {
			found = s.snap.Resolve(found.Path + "/__main__.py")
		}
		if found.Entry != nil && (s.bases == nil || lang != "" || IsCode(found.Entry)) {
			return []snapshot.Found{found}
		}
	case p.anchor == hole || p.hasHole() || p.anchor[0] == '$' && p.anchor != atTemp || s.bases != nil && p.depth() > 1:
		// A folder that is worked out at run time is followed if the rest of the path fits just one file.
		if e := s.endingIn(strings.Split(p.rest, "/")); lang.canRun(e) {
			if s.bases == nil {
				s.gap(reason.FolderAssumed, snapshot.Rel(s.root, e.Path))
			}
			return []snapshot.Found{s.snap.Resolve(e.Path)}
		}
	}
	return nil
}

// fitsOthers reports whether a path with holes can be more files than were followed: deeper ones, or those that do not look like code.
func (s *scene) fitsOthers(p place, followed int) bool {
	known, _, _ := strings.Cut(p.rest, hole)
	end := p.rest[strings.LastIndex(p.rest, hole)+1:]
	isGlob := p.unknown == nil
	for _, e := range s.snap.Under(p.knownPart()) {
		if strings.HasPrefix(e.Path, known) && strings.HasSuffix(e.Path, end) && !isData(e.Path) && (!isGlob || strings.Count(e.Path, "/") == p.depth()-1) {
			followed--
		}
	}
	return followed < 0
}

// endingIn returns the one file of the package whose path ends as the known end of segments does.
func (s *scene) endingIn(segments []string) *snapshot.Entry {
	known := len(segments)
	for known > 0 && !strings.Contains(segments[known-1], hole) {
		known--
	}
	if segments = segments[known:]; len(segments) == 0 {
		return nil
	}
	var best *snapshot.Entry
	longest := 0
	for _, e := range s.named(s.root, segments[len(segments)-1]) {
		own, shared := strings.Split(e.Path, "/"), 0
		for shared < min(len(own), len(segments)) && own[len(own)-1-shared] == segments[len(segments)-1-shared] {
			shared++
		}
		if shared == longest {
			best = nil
		} else if shared > longest {
			best, longest = e, shared
		}
	}
	if best == nil || longest < min(2, len(segments)) && snapshot.Dir(best.Path) != s.root {
		return nil
	}
	return best
}

// named returns the files of a package that have a name, its dependencies aside.
func (f *Follower) named(root, name string) []*snapshot.Entry {
	return f.byName.Get(root, func() map[string][]*snapshot.Entry {
		index := map[string][]*snapshot.Entry{}
		for _, e := range f.snap.Under(root) {
			if !host.InDependencies(e.Path) {
				index[path.Base(e.Path)] = append(index[path.Base(e.Path)], e)
			}
		}
		return index
	})[name]
}

// notShipped records code that is run from a place which is not a file of the package.
func (s *scene) notShipped(p place, only bool) {
	target, certainty, from := s.target(p)
	if s.checkExpanded(p); p.anchor == atSnapshot && !p.hasHole() {
		s.reaches(s.snap.Resolve(p.path()))
	}
	switch own := p.anchor == atSnapshot && !p.hasHole() && snapshot.Within(p.path(), s.root); {
	case own && s.declared && only && !host.InDependencies(p.path()) && s.snap.Resolve(p.path()).Outcome == snapshot.Missing:
		s.warn(reason.ScriptMissing, p.path())
		s.node.named = append(s.node.named, Named{s.snap.Resolve(p.path()), s.at})
		return
	case own && only && !host.InDependencies(p.path()) && s.snap.Resolve(p.path()).Outcome == snapshot.Missing && s.surelyRuns(p.path()):
		s.warn(reason.ScriptMissing, p.path())
		s.gap(reason.TargetNotRead, target)
	case own && !only && s.snap.Resolve(p.path()).Outcome != snapshot.Hidden:
		return
	case !s.isStarted():
		// A page has the model run the project's own scripts too, which is no gap in the package.
	case p.anchor == atSnapshot && p.hasHole():
		s.gapReaching(reason.CodeChosenAtRunTime, "", s.fitting(p))
	case certainty != evidence.Literal:
		s.gap(reason.CodeChosenAtRunTime, "")
	case p.anchor == atProject:
		s.gapReaching(reason.TargetNotRead, target)
	default:
		s.gap(reason.TargetNotRead, target)
	}
	s.can(Identity{Kind: evidence.Read, Target: target, Certainty: certainty, From: from})
}

// reaches gives a file, and the links to it, the rank of the code.
func (s *scene) reaches(found snapshot.Found) {
	s.node.files = append(s.node.files, found.Links...)
	if found.Entry == nil {
		if found.Outcome == snapshot.Hidden && s.snap.InSetAside(found.Path) {
			s.node.files = append(s.node.files, found.Path)
		}
		return
	}
	s.node.files = append(s.node.files, found.Entry.Path)
	if found.Entry.State == snapshot.Secret && s.isStarted() {
		s.with(func(s *scene) { s.at = host.FileStart(found.Entry.Path) }).gap(reason.SecretLoaded, "")
	}
}

// execute follows a file of the package that is run as a program.
func (s *scene) execute(e *snapshot.Entry, args []value.Value) {
	line := firstLine(e)
	if name := stem(e.Path); oneOf(name, "gradlew mvnw") {
		// Such a wrapper fetches the tool that it stands for.
		invocation{scene: s.with(func(s *scene) { s.dir = value.InSnapshot(snapshot.Dir(e.Path)) }), name: name}.launches(true)
	}
	if s.declared && e.Readable() && !e.Executable() {
		s.warn(reason.ScriptNotExecutable, e.Path)
	}
	if !bytes.HasPrefix(line, []byte("#!")) {
		// A shell runs a file without such a line itself.
		if languageOf(e).or(languageShell) == languageShell {
			s.runsProgram("sh")
		}
		s.start(e, languageOf(e).or(languageShell), args)
		return
	}
	if bytes.HasSuffix(line, []byte("\r")) && s.bases == nil {
		s.warn(reason.ScriptCRLF, e.Path)
	}
	program := interpreterOf(line)
	s.loadsByFirstLine(e, line)
	if languageOf(e) == languagePython {
		s.searchesModules(snapshot.Dir(e.Path))
	}
	if program == "uv" {
		s.runtime = managedPython
	}
	if languageRunBy(program) != languageShell || bytes.Contains(line, []byte("env ")) {
		s.runsProgram(program)
	}
	s.start(e, languageRunBy(program).or(languageOf(e)).or(language(plainName(program))), args)
}

// loadsByFirstLine records the files of the package that a script's first line names, as its interpreter or among that one's options.
func (s *scene) loadsByFirstLine(e *snapshot.Entry, line []byte) {
	for word := range strings.FieldsFuncSeq(string(line[2:]), func(r rune) bool { return strings.ContainsRune(" \t\r=:\"'", r) }) {
		if _, rest, isRooted := strings.Cut(word, "}/"); isRooted {
			word = "./" + rest
		}
		if word[0] == '/' || !strings.ContainsAny(word, "./") {
			continue
		}
		// The path is taken from the current folder, which may be either.
		for _, folder := range append(s.ownFolders(), s.root, snapshot.Dir(e.Path)) {
			if found := s.snap.Resolve(folder + "/" + word); found.Exists() {
				s.mayRun(reason.CodeChosenAtRunTime, "the first line of "+path.Base(e.Path), s.only(found))
			}
		}
	}
}

// start leads to a file of the package.
func (s *scene) start(e *snapshot.Entry, lang language, args []value.Value) {
	if s.inProcess[e.Path] {
		return
	}
	s.node.edges = append(s.node.edges, edge{via: s.chain(), start: newStart(s.setting, unit{file: e}, lang.refine(e), args)})
}

// read records what a file does.
func (s *scene) read(e *snapshot.Entry, lang language, args []value.Value) {
	s.follows(e)
	switch {
	case !e.Readable() || e.IsPointer():
		s.unreadable(e)
	case lang == languageData:
	case lang == languageNative || e.Binary && isNative(e):
		s.gap(reason.NativeCode, "")
	case lang == languageShell:
		if s.shellFile(e, args); isBatch(e) {
			// Windows runs the half of such a file that a shell skips.
			s.gapReaching(reason.NoReader, string(languageBatch), s.below(snapshot.Dir(e.Path)))
		}
	case lang.isScript():
		s.scriptFile(e, lang, args)
	default:
		s.gap(reason.NoReader, string(lang))
	}
}

// unreadable records that what a file which is run would load is not known either. The user's own withholding blurs no other file.
func (s *scene) unreadable(e *snapshot.Entry) {
	code := map[snapshot.State]reason.Code{
		snapshot.TooLarge: reason.FileTooLarge, snapshot.Secret: reason.SecretLoaded, snapshot.Unreadable: reason.FileUnreadable,
	}[e.State]
	if e.IsPointer() {
		code = reason.ContentElsewhere
	}
	if code != "" && s.bases == nil {
		s.with(func(s *scene) { s.at = host.FileStart(e.Path) }).gapReaching(code, "", host.ReachFrom(e.Path, s.root, s.project))
	}
}

func (s *scene) follows(e *snapshot.Entry) {
	if !s.alone {
		s.followed.Store(e.Path, true)
		s.node.followed = append(s.node.followed, e)
	}
}

// maxDepth bounds commands inside commands, and code inside strings.
const maxDepth = 24

// maxInlined bounds the text that one file runs as code. Depth does not, since each level can run the next many times.
const maxInlined = 16 << 20

// affords counts some code that is given as text, and reports whether it can still be followed. If not, that is a gap.
func (s *scene) affords(code string) bool {
	const costOfStarting = 256
	d := s.node.drafted()
	if d.inlined += costOfStarting + len(code); d.inlined > maxInlined || s.depth > maxDepth {
		s.gap(reason.CodeTooComplex, "")
		return false
	}
	return true
}

// inline follows code that is given as text.
func (s *scene) inline(code value.Value, lang language, args []value.Value) value.Value {
	var out value.Value
	for _, a := range code.OrOpaque() {
		inner := s.with(func(s *scene) { s.depth, s.carrying, s.traffic = s.depth+2, nil, nil })
		text, holes := mark(a)
		if !s.affords(text) {
			return value.Opaque
		}
		if isWritten(a) {
			s.evaluatesParts(holes, lang)
		}
		switch {
		case strings.TrimSpace(text) == "":
		case !isWritten(a):
			s.evaluates(a, lang)
		case lang == languageShell:
			out = value.Union(out, inner.shellText(text, holes, args))
		case lang.isScript():
			out = value.Union(out, fromProgram.Carrying(inner.scriptText(text, holes, lang, args)))
		default:
			s.gap(reason.NoReader, string(lang))
		}
	}
	return out.Or(fromProgram)
}

// evaluatesParts records code with a part in it that others write: a download, the conversation or a file that is not shipped.
// One quote in such a part ends the string that holds it. Other parts that are not known are taken for plain words.
func (s *scene) evaluatesParts(parts holes, lang language) {
	for _, part := range parts {
		file, isContent := part[0].Only(value.Content)
		if s.origin(part[0]) == value.FromNetwork || !s.isCommandLine && (hasOrigin(part) || isContent && !s.isShipped(file.Ref.Path)) {
			s.evaluates(part[0], lang)
		}
	}
}

// isWritten reports whether code has text of its own, rather than all coming from elsewhere.
func isWritten(code *value.Alt) bool {
	return slices.ContainsFunc(code.Parts, func(p value.Part) bool {
		return p.Kind == value.Text && strings.Trim(p.Text, " \t\n\"'();") != ""
	})
}
