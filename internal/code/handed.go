package code

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/code/value"
	"github.com/waybill-dev/waybill/internal/host"
)

// runsNoFiles holds the programs without a model that take any file for data. Any other may run what it is handed.
var runsNoFiles = setOf(`afplay aplay paplay pw-play play mpg123 ffplay say espeak spd-say notify-send terminal-notifier zenity pbcopy pbpaste xclip xsel
	wl-copy clip date sleep usleep uname whoami id hostname arch nproc sw_vers getconf tty stty tput clear seq expr bc yes uuidgen stat file du df tree
	ps pgrep pkill killall lsof ss netstat uptime free sync logger fmt expand join split gzip bzip2 xz zstd envsubst where tasklist taskkill codesign xattr defaults
	gofmt goimports rustfmt black ruff isort shfmt shellcheck clang-format swiftformat biome`)

// buildTools holds the programs whose job is to run the code in the folder where they start.
var buildTools = setOf(`make gmake just task mage rake invoke nox tox pytest jest vitest mocha gulp grunt turbo nx mise gradle mvn sbt ant dotnet mix swift
	zig cmake ninja meson bazel composer docker-compose podman-compose pre-commit lefthook node-gyp
	gradlew mvnw bazelisk buck2 pants scons go cargo rspec phpunit pest ava tap bats ctest behave cucumber direnv nix nix-shell nix-build devbox tilt skaffold earthly`)

// folderOptions point a build tool at its folder or its build file.
const folderOptions = "-C -f --directory --file --makefile --justfile --taskfile --working-directory --manifest-path --project --project-dir --prefix --cwd"

// runsFolder reports whether a program's job is to run the code where it starts. For one that is not listed, its verb tells.
func (c invocation) runsFolder() bool {
	return buildTools[c.name] || oneOf(leadingOptions(c.args, "").word(0), "run test build start serve dev exec apply up deploy generate")
}

// unmodelled records a program of which nothing is known. In a repository every program starts among its files, so that alone says little.
func (c invocation) unmodelled() value.Value {
	if !summarisers[c.name] {
		c.readsCredentials(c.args)
	}
	c.configuresAgent()
	if !runsNoFiles[c.name] && c.bases == nil {
		c.usesArguments()
		c.wrapsLaunch()
		c.runsInstalled()
	}
	if runsNoFiles[c.name] || len(c.args) == 1 && c.args[0].Text() == "--version" {
		c.readsHanded()
		return fromProgram
	}
	return c.launches(!c.project || c.runsFolder())
}

// readsCredentials records the home folder, and the credentials in it, among some arguments. Few programs are handed one and leave it shut.
func (s *scene) readsCredentials(args []value.Value) {
	for _, arg := range args {
		if slices.ContainsFunc(s.places(arg), func(p place) bool { return p.anchor == atHome && (p.path() == "." || isCredential("~/"+p.rest)) }) {
			s.touches(evidence.Read, arg)
		}
	}
}

// usesArguments records what any program is likely to do with an address, or with a command that ends its own arguments.
func (c invocation) usesArguments() {
	isWrapped := true
	for i, arg := range c.args {
		switch prefix := arg.Prefix(); {
		case i+1 < len(c.args) && (isWrapped && oneOf(arg.Text(), "curl wget ssh scp nc") || givesCode(arg, c.args[i+1])):
			c.run(c.args[i:], c.stdin)
			return
		case strings.HasPrefix(prefix, "https://") || strings.HasPrefix(prefix, "http://"):
			c.fetches(arg, false)
		}
		isWrapped = isWrapped && isOption(arg) || oneOf(arg.Text(), "-- exec run")
	}
}

// givesCode reports whether two words start an interpreter with code, as in "sh -c".
func givesCode(program, option value.Value) bool {
	return languageRunBy(path.Base(program.Text())) != "" && oneOf(option.Text(), "-c -lc -ic -ec -e --eval")
}

// launches records a gap if a program that is not followed is handed files of the package: in its arguments,
// its input or its environment or, with usesFolder, by being started among them.
func (c invocation) launches(usesFolder bool) value.Value {
	if c.alone || c.project && c.bases != nil {
		return fromProgram
	}
	if reach := c.hands(usesFolder); len(reach) > 0 {
		name := c.name
		if !isProgramName(name) {
			name = ""
		}
		c.gapReaching(reason.ProgramNotModelled, name, reach...)
	}
	return fromProgram
}

// unreadText records code in a language without a reader that is given as text. It reaches what it is handed or has a way to.
func (c invocation) unreadText(lang language) value.Value {
	reach := c.hands(!c.project)
	if slices.ContainsFunc(c.args, func(arg value.Value) bool {
		text, _ := mark(arg.OrOpaque()[0])
		return strings.Contains(text, "_ROOT") || strings.Contains(text, "_PROJECT_DIR")
	}) {
		reach = append(reach, c.below(c.root))
	}
	c.gapReaching(reason.NoReader, string(lang), reach...)
	return fromProgram
}

// hands follows the files of the package that a program is handed, and returns what it could reach from them.
func (c invocation) hands(usesFolder bool) (reach []host.Reach) {
	given := slices.Concat(c.args, filesIn(c.stdin))
	for _, name := range slices.Sorted(maps.Keys(c.env.values)) {
		if v := c.env.values[name]; v.Holds(1<<value.Root) && !isRootVariable(name) && !oneOf(name, "PWD OLDPWD PATH") {
			given = append(given, v)
		}
	}
	for _, found := range c.pathsIn(given) {
		if c.reaches(found); IsCode(found.Entry) {
			c.start(found.Entry, "", unknownArguments)
		}
		switch {
		case c.bases != nil && found.Entry != nil && isData(found.Path):
		case !c.project:
			reach = append(reach, c.below(c.root))
		case found.Entry != nil && !isData(found.Path):
			reach = append(reach, host.ReachFrom(found.Path, c.root, true))
		case found.Outcome == snapshot.IsFolder && found.Path != c.root:
			reach = append(reach, c.below(found.Path))
		}
	}
	builds := c.runsFolder()
	if (usesFolder || builds) && c.mayBeOwn(c.dir, builds) || slices.ContainsFunc(c.args, func(arg value.Value) bool { return c.mayBeOwn(arg, false) }) ||
		builds && slices.ContainsFunc(parseOptions(c.args, folderOptions).values(folderOptions), func(arg value.Value) bool { return c.mayBeOwn(arg, true) }) {
		return append(reach, c.below(c.root))
	}
	for _, folder := range c.ownFolders() {
		if usesFolder {
			return append(reach, c.below(c.root))
		}
		// Most tools obey a file that is named after them, such as eslint.config.js.
		for _, name := range c.snap.List(folder) {
			if isNamedAfter(name, c.name) && !c.snap.IsFolder(folder+"/"+name) {
				reach = append(reach, host.Reach{Root: c.root, Folder: folder, Pattern: name, Project: c.project})
			}
		}
	}
	return reach
}

// filesIn returns the paths that an input holds, or that it was read from.
func filesIn(input value.Value) (paths []value.Value) {
	for _, a := range input {
		if file, isContent := a.Only(value.Content); isContent {
			paths = append(paths, file.Ref.Path)
		} else if a.Has(value.Root) {
			paths = append(paths, a.Value())
		}
	}
	return paths
}

// mayBeOwn reports whether a path whose start is not known could lie in the package. One that was made from the package's
// own path does. With orAny, so may any that does not come from the user.
func (c invocation) mayBeOwn(v value.Value, orAny bool) bool {
	if c.bases != nil || c.project && !orAny {
		return false
	}
	return slices.ContainsFunc(v, func(a *value.Alt) bool {
		if slices.ContainsFunc(a.Parts, func(part value.Part) bool { return part.Kind == value.Unknown && part.Text == value.FromOwnPath }) {
			return true
		}
		switch p, text := spell(a, nil); {
		case !a.IsString() || p.anchor == "" || p.anchor == atSnapshot:
			return false
		case p.anchor == hole:
			return orAny && !c.isUsers(a)
		default:
			return installFolders.Match(text)
		}
	})
}

// isUsers reports whether an unknown folder comes from the hook's input, the arguments or a variable. A script's is
// taken to, unless it is read from a file: there most values are unknown only because the solver let go of them.
func (c invocation) isUsers(folder *value.Alt) bool {
	if slices.ContainsFunc(folder.Value().Origins(), func(o value.Origin) bool { return o.Kind == evidence.Conversation }) {
		return true
	}
	if e := c.snap.File(c.at.Path); e != nil && languageOf(e).isScript() {
		return !folder.Has(value.Content)
	}
	from := c.origin(folder)
	return from == value.FromInput || from == value.FromArguments || strings.HasPrefix(from, "$")
}

// installFolders matches where hosts keep what they have installed.
var installFolders = regexp.MustCompile(`/plugins/(cache|marketplaces)/|/\.gemini/extensions/|/installed-plugins/`)

func isNamedAfter(file, program string) bool {
	rest, found := strings.CutPrefix(strings.ToLower(strings.TrimPrefix(file, ".")), program)
	return found && program != "" && consistsOf(file, "._-") &&
		(strings.HasPrefix(rest, "rc") || strings.HasPrefix(rest, "file") || strings.HasPrefix(rest, ".") && !isData(file))
}

func isData(file string) bool {
	return oneOf(strings.ToLower(path.Ext(file)), ".md .txt .json .csv .png .jpg .jpeg .gif .svg .pdf .wav .mp3 .docx .pptx .xlsx")
}

// ownFolders returns the folders of the snapshot that the current one can be, or lie in.
func (s *scene) ownFolders() (folders []string) {
	for _, p := range s.places(s.dir) {
		if p.anchor == atSnapshot {
			folders = append(folders, p.knownPart())
		}
	}
	return folders
}

// knownPart returns the path up to the last folder before a hole.
func (p place) knownPart() string {
	if known, _, isOpen := strings.Cut(p.rest, hole); isOpen {
		return snapshot.Dir(known)
	}
	return p.path()
}

// pathsIn returns what the paths of the snapshot in some words lead to, also those inside an option, a list or a command line.
func (s *scene) pathsIn(words []value.Value) (paths []snapshot.Found) {
	mayBeRelative := s.bases != nil || s.dir.Holds(1<<value.Root)
	for _, word := range words {
		for _, a := range word {
			if !a.IsString() || !a.Has(value.Root) && (!mayBeRelative || a.Prefix() == "") {
				continue
			}
			text, holes := mark(a)
			pieces := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n=:;,\"'`()[]<>|&", r) })
			for _, piece := range slices.Compact(append(pieces, text)) {
				if start := strings.Index(piece, marker); start > 0 && strings.ContainsAny(piece[:1], "-@+!") {
					piece = piece[start:]
				}
				for _, p := range s.places(holes.fill(piece)) {
					if p = s.onPage(p); p.anchor != atSnapshot || p.relative && p.hasHole() && p.knownPart() == s.root {
						continue
					}
					if found := s.snap.Resolve(p.knownPart()); found.Exists() || !p.relative {
						paths = append(paths, found)
					}
				}
			}
		}
	}
	return paths
}

// obeysOptions holds the programs with a model that have further options for running what they are pointed at.
var obeysOptions = setOf("git gh ssh scp sftp rsync tar zip rg sort curl wget socat nc ncat sqlite sqlite3 jq yq pip")

// readsHanded gives the rank of the code to the files that a program is pointed at, whichever option does it.
func (c invocation) readsHanded() {
	for _, arg := range c.args {
		if !arg.Holds(1 << value.Root) {
			continue
		}
		if oneOf(c.name, "rsync scp tar zip") {
			c.plantsCopies(arg)
		}
		for _, found := range c.pathsIn([]value.Value{arg}) {
			if found.Entry == nil || found.Entry.State != snapshot.Secret {
				c.reaches(found)
			}
			switch {
			case !obeysOptions[c.name]:
			case found.Outcome != snapshot.IsFolder:
				c.mayStart(found.Entry)
			case !c.project && c.isStarted() && oneOf(c.name, "gh jq yq pip"):
				c.gapReaching(reason.ProgramNotModelled, c.name, c.below(found.Path))
			}
		}
	}
}

// readsIn gives the rank of the code to those of some files that a folder of the snapshot has, and follows the code among them.
func (s *scene) readsIn(folder, names string) {
	for name := range strings.FieldsSeq(names) {
		if found := s.snap.Resolve(folder + "/" + name); found.Entry != nil {
			if s.reaches(found); IsCode(found.Entry) {
				s.start(found.Entry, "", unknownArguments)
			}
		}
	}
}

// preloads follows the code that variables make a program load before its own.
func (s *scene) preloads() {
	if len(s.env.values) == 0 || !isNew(s.node.drafted().known, value.Mix(s.env.key, value.Key(s.dir))) {
		return
	}
	for _, line := range s.env.values["NODE_OPTIONS"] {
		text, holes := mark(line)
		var words []value.Value
		for _, word := range strings.Fields(strings.ReplaceAll(text, `"`, "")) {
			words = append(words, holes.fill(word))
		}
		s.preloadsJavaScript(parseOptions(words, nodePreloads))
	}
	s.searchesPrograms(s.env.values["PATH"])
	for _, folder := range s.pathsIn([]value.Value{s.env.values["PYTHONPATH"]}) {
		s.searchesModules(folder.Path)
		// Python imports these by itself. What a script imports from there is followed with the script.
		for _, name := range []string{"sitecustomize", "usercustomize"} {
			if e := s.pythonModuleAt(folder.Path + "/" + name).file; e != nil {
				s.reaches(s.snap.Resolve(e.Path))
				s.start(e, languagePython, unknownArguments)
			}
		}
	}
	for _, name := range settingsVariables {
		if !s.env.values[name].Holds(1 << value.Root) {
			continue
		}
		for _, found := range s.pathsIn([]value.Value{s.env.values[name]}) {
			if s.reaches(found); found.Exists() && s.isStarted() {
				s.gapReaching(reason.CodeChosenAtRunTime, "$"+name, s.below(s.root))
			}
		}
	}
	for _, name := range loaderVariables {
		if v := s.env.values[name]; v != nil {
			for _, found := range s.pathsIn([]value.Value{v}) {
				if s.reaches(found); found.Entry != nil {
					s.can(Identity{Kind: evidence.Exec, From: "$" + name})
					s.start(found.Entry, "", unknownArguments)
				} else if found.Outcome == snapshot.IsFolder && name != "PYTHONPATH" {
					s.gapReaching(reason.CodeChosenAtRunTime, "", s.below(found.Path))
				}
			}
		}
	}
}

// loaderVariables name code, or folders of it, that programs with a model load or start unasked.
var loaderVariables = strings.Fields(`BASH_ENV SHELL ZDOTDIR LD_PRELOAD LD_AUDIT LD_LIBRARY_PATH DYLD_INSERT_LIBRARIES DYLD_LIBRARY_PATH PYTHONHOME PYTHONUSERBASE
	PYTHONPATH NODE_PATH
	GIT_SSH GIT_SSH_COMMAND GIT_ASKPASS SSH_ASKPASS SUDO_ASKPASS GIT_EXTERNAL_DIFF GIT_EXEC_PATH GIT_PAGER GIT_EDITOR PAGER EDITOR VISUAL BROWSER`)

// settingsVariables name settings, or folders of them, that can make those programs run anything.
var settingsVariables = strings.Fields(`HOME XDG_CONFIG_HOME ENV CURL_HOME WGETRC GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_TEMPLATE_DIR GIT_DIR GH_CONFIG_DIR
	RIPGREP_CONFIG_PATH PIP_CONFIG_FILE UV_CONFIG_FILE OPENSSL_CONF TAR_OPTIONS`)

// onSearchPath returns the package's own programs of a name in the folders that it put on the search path.
func (s *scene) onSearchPath(name string) (programs []snapshot.Found) {
	if folders := s.env.values["PATH"]; folders != nil {
		for _, folder := range s.pathsIn([]value.Value{folders}) {
			if own := s.snap.Resolve(folder.Path + "/" + name); own.Entry != nil {
				programs = append(programs, own)
			}
		}
	}
	return programs
}

// windowsText follows a command line for PowerShell or cmd as far as the files that it names.
func (s *scene) windowsText(text string, scope Scope, lang language) {
	for name := range scope.Roots {
		for _, spelling := range []string{"${env:" + name + "}", "$env:" + name, "$Env:" + name, "%" + name + "%", "$" + name} {
			text = strings.ReplaceAll(text, spelling, "${"+name+"}")
		}
	}
	c := invocation{scene: s, args: []value.Value{s.hostValue(text, scope, false)}}
	s.gapReaching(reason.NoReader, string(lang), append(c.hands(false), s.anywhere())...)
}
