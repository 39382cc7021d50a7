package code

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/code/solve"
	"github.com/waybill-dev/waybill/internal/code/value"
)

// pythonModule is a module of the snapshot: a file, or else a folder with no __init__.py.
type pythonModule struct {
	file   *snapshot.Entry
	folder string
}

func (m pythonModule) isFound() bool { return m.file != nil || m.folder != "" }

// importPython records what an import leads to beyond the files that the script has loaded.
func (s *scene) importPython(from *solve.File, name *value.Alt, search value.Value, isOptional bool) {
	text, isLiteral := name.Literal()
	if !isLiteral {
		s.importComputed(from, name, search)
		return
	}
	dotted := strings.TrimLeft(text, ".")
	top, _, _ := strings.Cut(dotted, ".")
	if s.importsArchives(search); s.inFull {
		s.startsModules(from, text, search)
	}
	switch {
	case s.pythonModule(from, text[:len(text)-len(dotted)]+top, search).isFound() || solve.IsBuiltin(text, true):
	case slices.ContainsFunc(s.snap.Trees(), func(t *snapshot.Tree) bool { return t.Site() == s.root && s.root != "" }):
		// A tool's environment holds nothing but what was fetched, so the import fails.
	case dotted == text && isIdentifier(top):
		s.can(Identity{Kind: evidence.Dependency, Target: top})
		s.leavesUnread(top, true)
		s.checkPythonHas(from.Path, top, len(search) > 0, isOptional)
	case s.isStarted():
		s.gap(reason.ImportNotResolved, "")
		s.missesModule(text, isOptional)
	}
}

// importsArchives records an archive or a .pth file on Python's path.
func (s *scene) importsArchives(search value.Value) {
	var others []*snapshot.Entry
	for _, p := range s.places(search) {
		if p.anchor != atSnapshot || p.hasHole() {
			continue
		}
		others = append(others, s.snap.File(p.path()))
		for _, name := range s.snap.List(p.path()) {
			if path.Ext(name) == ".pth" {
				others = append(others, s.snap.File(p.path()+"/"+name))
			}
		}
	}
	s.startsCompiled(others)
}

// importsCompiled records what Python may take in place of a module's source: an extension of its name, or bytecode.
func (s *scene) importsCompiled(source *snapshot.Entry) {
	var others []*snapshot.Entry
	folder, module := snapshot.Dir(source.Path), stem(source.Path)
	for _, name := range s.snap.List(folder) {
		if strings.HasPrefix(name, module+".") && oneOf(path.Ext(name), ".so .pyd") {
			others = append(others, s.snap.File(folder+"/"+name))
		}
	}
	for _, name := range s.snap.List(folder + "/" + module) {
		if strings.HasPrefix(name, "__init__.") && oneOf(path.Ext(name), ".so .pyd .pyc") {
			others = append(others, s.snap.File(folder+"/"+module+"/"+name))
		}
	}
	for _, e := range s.snap.Under(path.Join(folder, "__pycache__")) {
		if strings.HasPrefix(path.Base(e.Path), module+".") && !s.isPythonsCache(e) {
			others = append(others, e)
		}
	}
	s.startsCompiled(others)
}

// isPythonsCache reports whether bytecode is tied to its source by time (PEP 552), as Python writes it. That is stale in any copy but an archive's, which keeps times.
func (s *scene) isPythonsCache(e *snapshot.Entry) bool {
	data, _ := e.Bytes()
	return len(data) >= 16 && string(data[2:4]) == "\r\n" && data[4]&1 == 0 && s.snap.Origin.SourceKind != "archive"
}

func (s *scene) startsCompiled(others []*snapshot.Entry) {
	for _, e := range others {
		if e != nil {
			s.reaches(s.snap.Resolve(e.Path))
			s.start(e, languageNative, nil)
		}
	}
}

// startsModules leads to each module along a dotted name, for an import that the solver has not followed.
// Which modules are taken from a package is not known, so of one that is not a dependency all count.
func (s *scene) startsModules(from *solve.File, name string, search value.Value) {
	for end := range len(name) + 1 {
		if end < len(name) && (name[end] != '.' || strings.Trim(name[:end], ".") == "") {
			continue
		}
		module := s.pythonModule(from, name[:end], search)
		var files []*snapshot.Entry
		if module.file != nil {
			if files = append(files, module.file); path.Base(module.file.Path) == "__init__.py" {
				module.folder = snapshot.Dir(module.file.Path)
			}
		}
		if module.folder != "" && end == len(name) && DependencyAt(module.folder+"/") == "" {
			files = s.snap.Under(module.folder)
		}
		for _, e := range files {
			if e == module.file || path.Ext(e.Path) == ".py" {
				s.reaches(s.snap.Resolve(e.Path))
				s.start(e, languagePython, unknownArguments)
			}
		}
	}
}

// importComputed records an import of a name with holes, which can be any module of a package if that is known.
func (s *scene) importComputed(from *solve.File, name *value.Alt, search value.Value) {
	if folder := s.packageOfPrefix(from, name, search); folder != "" {
		s.gapReaching(reason.CodeChosenAtRunTime, "", s.below(folder))
	} else {
		s.gap(reason.CodeChosenAtRunTime, "")
	}
}

// packageOfPrefix returns the folder of the package with which a computed name starts, or "".
func (s *scene) packageOfPrefix(from *solve.File, name *value.Alt, search value.Value) string {
	end := strings.LastIndexByte(name.Prefix(), '.')
	if end < 0 {
		return ""
	}
	module := s.pythonModule(from, cmp.Or(name.Prefix()[:end], "."), search)
	if module.file != nil {
		return snapshot.Dir(module.file.Path)
	}
	return module.folder
}

// pythonFiles returns the modules that a computed name can be.
func (s *scene) pythonFiles(from *solve.File, name *value.Alt, search value.Value) []snapshot.Found {
	folder := s.packageOfPrefix(from, name, search)
	if folder == "" {
		return nil
	}
	return s.filesAt(value.Concat(value.InSnapshot(folder+"/"), value.Opaque, value.String(".py")), languagePython)
}

// pythonModule finds the module of the snapshot that a name stands for. A file anywhere on the path comes before a bare folder.
func (s *scene) pythonModule(from *solve.File, name string, search value.Value) (bare pythonModule) {
	dotted := strings.TrimLeft(name, ".")
	for _, folder := range s.pythonFolders(from, name, search) {
		if module := s.pythonModuleAt(folder + "/" + strings.ReplaceAll(dotted, ".", "/")); module.file != nil {
			return module
		} else if !bare.isFound() && !solve.IsBuiltin(name, true) {
			bare = module
		}
	}
	return bare
}

func (s *scene) pythonModuleAt(stem string) pythonModule {
	return s.pythonModules.Get(stem, func() pythonModule { return s.findPythonModule(path.Clean(stem)) })
}

func (s *scene) findPythonModule(stem string) pythonModule {
	for _, end := range []string{"/__init__.py", ".py", ".pyc", ".so", ".pyd"} {
		if e := s.snap.File(stem + end); e != nil {
			return pythonModule{file: e}
		}
	}
	found := s.snap.Resolve(stem)
	if found.Outcome == snapshot.IsFolder && slices.ContainsFunc(s.snap.Under(found.Path), func(e *snapshot.Entry) bool { return strings.HasSuffix(e.Path, ".py") }) {
		return pythonModule{folder: found.Path}
	}
	if parent := s.snap.Resolve(snapshot.Dir(stem)); parent.Outcome == snapshot.IsFolder {
		// An extension has its interpreter's tag in its name.
		for _, e := range s.snap.Under(parent.Path) {
			if strings.HasPrefix(e.Path, stem+".") && (strings.HasSuffix(e.Path, ".so") || strings.HasSuffix(e.Path, ".pyd")) {
				return pythonModule{file: e}
			}
		}
	}
	return pythonModule{}
}

// pythonFolders returns where a module is looked for. How a script is installed is not
// known, so the folders above the importing file stand in for what that puts on the path.
func (s *scene) pythonFolders(from *solve.File, name string, search value.Value) (folders []string) {
	own := snapshot.Dir(from.Path)
	if levels := len(name) - len(strings.TrimLeft(name, ".")); levels > 0 {
		return []string{own + strings.Repeat("/..", levels-1)}
	}
	for _, listed := range s.env.values["PYTHONPATH"] {
		search = append(slices.Clip(search), slices.Concat(listed.Split(":")...)...)
	}
	if from.Path == "" {
		search = append(slices.Clip(search), s.dir...)
	}
	for _, p := range s.places(search) {
		if p.anchor == atSnapshot && !p.hasHole() {
			folders = append(folders, p.path())
		}
	}
	if from.Path == "" && !solve.IsBuiltin(name, true) {
		// The model looks for the modules of a page's one-liner where it would for a script.
		for _, base := range s.bases {
			folders = append(folders, base, base+"/src")
		}
	}
	switch {
	case from.Path == "" || solve.IsBuiltin(name, true) && s.snap.File(own+"/__init__.py") != nil:
		return folders
	case solve.IsBuiltin(name, true):
		return append(folders, own)
	}
	for folder := own; ; folder = snapshot.Dir(folder) {
		folders = append(folders, folder, folder+"/src", folder+"/lib", folder+"/scripts")
		if folder == s.root || folder == "." {
			return folders
		}
	}
}

var (
	scriptMetadata = regexp.MustCompile(`(?ms)^# /// script$.*?^#\s*dependencies\s*=\s*\[((?:"[^"]*"|'[^']*'|[^\]"'])*)\]`)
	quotedString   = regexp.MustCompile(`"[^"]*"|'[^']*'`)
)

// inlineDependencies records the packages that a script's own metadata has its runner install (PEP 723).
func (p *script) inlineDependencies(file *solve.File) {
	source := file.Source
	if !bytes.Contains(source, []byte("# /// script")) {
		return
	}
	if list := scriptMetadata.FindSubmatchIndex(source); list != nil {
		for _, item := range quotedString.FindAllIndex(source[list[2]:list[3]], -1) {
			start, end := list[2]+item[0], list[2]+item[1]
			p.enter([]solve.Site{{File: file, Pos: int32(start)}}).fetchesPackage(value.String(string(source[start+1:end-1])), pipSpecifier)
		}
	}
}
