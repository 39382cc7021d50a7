package code

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/host"
)

// The runtimes that are more forgiving than a bare node or python.
const (
	nodeWithLoader = "node with a loader"
	managedPython  = "a managed Python"
)

var unexpandedRoot = regexp.MustCompile(`^\$\{?\w*(?:PLUGIN_ROOT|PROJECT_DIR|extensionPath)\b\}?`)

// checkExpanded warns of a path that starts with the name of a root variable where its value was meant.
func (s *scene) checkExpanded(p place) {
	if name := unexpandedRoot.FindString(strings.TrimPrefix(p.rest, s.root+"/")); name != "" && p.relative && s.isStarted() {
		s.warn(reason.RootNotExpanded, name)
	}
}

// surelyRuns reports whether a shell script runs a file here whatever happens, with no test for it before.
func (s *scene) surelyRuns(file string) bool {
	if !s.isUnconditional || !s.isStarted() || s.project || s.excerpt.source == nil {
		return false
	}
	before := s.excerpt.source[:min(s.excerpt.offset, len(s.excerpt.source))]
	for line := range bytes.Lines(before) {
		// An earlier command may have looked for the file, or made it.
		if !onlyNames.Match(line) && (bytes.Contains(line, []byte(path.Base(file))) || testsOrBuilds.Match(line)) {
			return false
		}
	}
	return true
}

var (
	testsOrBuilds = regexp.MustCompile(`-[defrsx] +"?\$\{?\w+\}?"?[\s\];]|\b(?:make|build|install|tsc|venv|clone|unzip|tar|ci|sync)\b`)
	onlyNames     = regexp.MustCompile(`^\s*(?:#|\w+=[^;&|]*$)`)
)

// checkModuleSystem warns of what Node refuses, and Bun and bundlers take: require in an ES module, and an import that leaves out part of a file's name.
func (s *scene) checkModuleSystem(from, name string, found snapshot.Found, isOptional bool) {
	e := s.snap.File(from)
	if s.runtime != "node" || name == "" || s.env.values["NODE_OPTIONS"] != nil || !e.Readable() || languageOf(e) != languageJavaScript ||
		isOptional || !s.isStarted() || host.InDependencies(from) {
		return
	}
	source := s.excerpt.source
	isLoadedBy := func(words ...string) bool {
		for _, quote := range []string{`"`, `'`} {
			if before, _, isNamed := bytes.Cut(source[min(len(source), s.excerpt.offset):min(len(source), s.excerpt.offset+2000)], []byte(quote+name+quote)); isNamed {
				before = bytes.TrimRight(source[:s.excerpt.offset+len(before)], "( \t")
				return slices.ContainsFunc(words, func(word string) bool { return bytes.HasSuffix(before, []byte(word)) })
			}
		}
		return false
	}
	switch {
	case found.Entry != nil && name[0] == '.' && s.snap.File(snapshot.Dir(from)+"/"+strings.Split(name, "?")[0]) == nil && isLoadedBy("from", "import"):
		whole := relativeTo(snapshot.Dir(from), found.Path)
		if !strings.HasPrefix(whole, "../") {
			whole = "./" + whole
		}
		s.warn(reason.ModuleSystem, name+" should be "+whole)
	case s.isESModule(from) && isLoadedBy("require") && !definesRequire.Match(source):
		s.warn(reason.ModuleSystem, "an ES module has no require")
	}
}

var definesRequire = regexp.MustCompile(`createRequire|[_.]require\b|typeof require|\b(?:const|let|var|function) require\b|\brequire\s*[=,)}]`)

func (s *scene) isESModule(file string) bool {
	folder := snapshot.Dir(file)
	for s.manifest(folder) == nil && folder != s.root && folder != "." {
		folder = snapshot.Dir(folder)
	}
	return path.Ext(file) == ".mjs" || path.Ext(file) == ".js" && s.manifest(folder).Get("type").Str() == "module"
}

// checkPythonHas warns of a package that a script needs, and that nothing in the plugin asks for or installs.
func (s *scene) checkPythonHas(from, name string, hasSearchPath, isOptional bool) {
	if isOptional || hasSearchPath || !s.isStarted() || s.project || host.InDependencies(from) || s.runtime == managedPython || s.env.values["PYTHONPATH"] != nil {
		return
	}
	for folder := snapshot.Dir(from); ; folder = snapshot.Dir(folder) {
		if slices.ContainsFunc(s.snap.List(folder), func(name string) bool {
			return strings.HasPrefix(name, "requirements") || oneOf(name, "pyproject.toml setup.py setup.cfg Pipfile environment.yml")
		}) {
			return
		}
		if folder == s.root || folder == "." {
			break
		}
	}
	s.warn(reason.PackageAssumed, name)
}
