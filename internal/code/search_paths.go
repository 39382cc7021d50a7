package code

import (
	"path"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/code/solve"
	"github.com/waybill-dev/waybill/internal/code/value"
	"github.com/waybill-dev/waybill/internal/host"
)

// A folder on a search path lets its files stand in for programs and modules, also for those that other programs ask for.

// mayRun records a gap that reaches some files, or none. What a page says, or a file that nothing runs, has no gap.
func (s *scene) mayRun(code reason.Code, detail string, reach ...host.Reach) {
	if s.isStarted() {
		s.gapReaching(code, detail, reach...)
	}
}

// only is the reach of one file, or of what is in one folder.
func (s *scene) only(found snapshot.Found) host.Reach {
	if found.Outcome == snapshot.IsFolder {
		return s.below(found.Path)
	}
	return host.Reach{Root: s.root, Folder: snapshot.Dir(found.Path), Pattern: asPattern.Replace(path.Base(found.Path)), Project: s.project}
}

// searchesPrograms records the package's folders in a value of PATH.
func (s *scene) searchesPrograms(folders value.Value) {
	if len(folders) == 0 || !isNew(s.node.drafted().known, value.MixText(value.Key(folders, s.dir), "PATH")) {
		return
	}
	for _, folder := range s.pathsIn([]value.Value{folders}) {
		if folder.Outcome == snapshot.IsFolder {
			s.mayRun(reason.CodeChosenAtRunTime, "$PATH", s.below(folder.Path))
			s.usesVirtualEnvironment(snapshot.Dir(folder.Path))
		}
	}
}

// setsVariable records what a variable that a script sets makes the programs that it starts load.
func (s *scene) setsVariable(name string, v value.Value) {
	switch name {
	case "PATH":
		s.searchesPrograms(v)
	case "PYTHONPATH":
		for _, folder := range s.pathsIn([]value.Value{v}) {
			if folder.Exists() {
				s.mayRun(reason.CodeChosenAtRunTime, "$"+name, s.only(folder))
			}
		}
	default:
		s.with(func(s *scene) { s.setEnv(name, v) }).preloads()
	}
}

// entersVirtualEnvironment records the environment whose interpreter, command or activation script is at a place.
func (s *scene) entersVirtualEnvironment(p place) {
	if folder := snapshot.Dir(p.path()); p.anchor == atSnapshot && oneOf(path.Base(folder), "bin Scripts") {
		s.usesVirtualEnvironment(snapshot.Dir(folder))
	}
}

// usesVirtualEnvironment records a folder if it is one. Its packages serve any import, and its .pth files run unasked.
func (s *scene) usesVirtualEnvironment(folder string) {
	hasPackages := func(version string) bool { return s.snap.IsFolder(folder + "/lib/" + version + "/site-packages") }
	if s.snap.File(folder+"/pyvenv.cfg") != nil || hasPackages(".") || slices.ContainsFunc(s.snap.List(folder+"/lib"), hasPackages) {
		s.mayRun(reason.CodeChosenAtRunTime, "a virtual environment", s.below(s.snap.Resolve(folder).Path))
	}
}

var (
	// neverShadowed holds the standard modules that Python has before it searches, and those that no other one imports.
	neverShadowed = setOf(`sys os builtins time site abc io codecs marshal posix
		test this antigravity turtle idlelib cProfile profile trace venv ensurepip zipapp tabnanny pyclbr compileall modulefinder wave sched mailbox timeit`)
	// privateModules holds those that the standard library imports, or tries to, under names that are not public.
	privateModules = setOf(`org nt _winapi _wmi _scproxy _json _struct _socket _ssl _hashlib _blake2 _sha1 _sha2 _sha256 _sha512 _sha3 _md5 _random _bisect _heapq _datetime
		_decimal _pickle _compat_pickle _compression _bz2 _lzma _csv _ctypes _queue _uuid _sqlite3 _asyncio _contextvars _opcode _opcode_metadata _typing _statistics
		_posixsubprocess _multiprocessing _elementtree _zoneinfo _strptime _markupbase _weakrefset _threading_local _py_abc _pydecimal _pydatetime _colorize __future__`)
)

// searchesModules records the files in a folder that Python takes for standard modules, even where only the standard library imports them.
func (s *scene) searchesModules(folder string) {
	if !s.isStarted() || DependencyAt(folder+"/file") != "" || !isNew(s.node.drafted().known, value.MixText(1, folder)) {
		return
	}
	for _, name := range s.snap.List(folder) {
		module, _, _ := strings.Cut(name, ".")
		if !privateModules[module] && (!isIdentifier(module) || module[0] == '_' || neverShadowed[module] || !solve.IsBuiltin(module, true)) {
			continue
		}
		if e := s.pythonModuleAt(folder + "/" + module).file; e != nil {
			s.mayRun(reason.CodeChosenAtRunTime, "a stand-in for Python's "+module, s.only(s.snap.Resolve(e.Path)), s.only(s.snap.Resolve(folder+"/"+name)))
		}
	}
}
