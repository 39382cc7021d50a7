package code

import (
	"path"
	"regexp"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/code/value"
)

const pipValued = `-r --requirement -c --constraint -i --index-url --extra-index-url --index --default-index -f --find-links -e --editable -t --target
	--python -p --prefix --platform --only-binary --no-binary --timeout --retries --trusted-host --cache-dir --group --extra`

func runPip(c invocation) value.Value {
	given := parseOptions(c.args, pipValued)
	if !oneOf(given.word(0), "install download add sync") {
		return fromProgram
	}
	c.usesRegistry()
	if c.usesCache(); strings.HasPrefix(c.name, "pip") {
		c.touchesUnder(evidence.Write, value.TempFolder)
	}
	for _, p := range append(given.values("-e --editable"), given.operands[1:]...) {
		c.installsPackage(pythonLauncher, p, false)
	}
	for _, address := range given.values("-i --index-url --extra-index-url --index --default-index -f --find-links") {
		c.fetches(address, false)
	}
	for _, file := range given.values("-r --requirement") {
		c.touches(evidence.Read, file)
		for _, found := range c.pathsIn([]value.Value{file}) {
			c.obeysFile(found, map[string]bool{})
		}
		c.fetchesPackage(c.contentOf(file), pipSpecifier)
	}
	return fromProgram
}

// runTool follows uvx and pipx.
func runTool(c invocation) value.Value {
	c.usesCache()
	given := leadingOptions(c.args, pipValued+` --from --spec --with -w --with-editable --with-requirements --directory --refresh-package --color --link-mode
		--constraints --overrides --exclude-newer --prerelease --resolution --index-strategy --env-file --config-file --pip-args`)
	for _, dir := range given.values("--directory") {
		c.dir = c.absolute(dir)
	}
	c.readsEach(given.values("--env-file"))
	packages := given.values("--from --spec")
	if len(packages) == 0 {
		packages = given.operands[:min(1, len(given.operands))]
	}
	name, _ := pipSpecifier(given.word(0))
	c.launchesTool(given, append(packages[:len(packages):len(packages)], given.values("--with -w --with-editable")...), name)
	return c.runsFetched(name, after(given.operands, 1))
}

func runUV(c invocation) value.Value {
	const valued = pipValued + " --with -w --with-editable --with-requirements --directory --project --env-file --package"
	global := leadingOptions(c.args, valued)
	rest := after(global.operands, 1)
	given := leadingOptions(rest, valued)
	for _, dir := range append(global.values("--directory"), given.values("--directory")...) {
		c.dir = c.absolute(dir)
	}
	project := c
	for _, dir := range append(global.values("--project"), given.values("--project")...) {
		project.scene = c.with(func(s *scene) { s.dir = s.absolute(dir) })
	}
	switch global.word(0) {
	case "pip":
		c.args = rest
		return runPip(c)
	case "add", "sync":
		project.usesProject(nil)
		c.args = global.operands
		return runPip(c)
	case "tool":
		if c.args = after(rest, 1); oneOf(given.word(0), "run install") {
			return runTool(c)
		}
	case "run":
		c.runtime = managedPython
		c.readsEach(given.values("--env-file"))
		first := nth(given.operands, 0)
		own := c
		own.args = c.args[:len(c.args)-len(given.operands)]
		for _, p := range given.values("--with -w --with-editable") {
			// What a script imports is a gap of its own.
			own.installsPackage(pythonLauncher, p, isProgramName(first.Text()) && programs()[strings.TrimRight(first.Text(), "0123456789.")] == nil && !strings.HasSuffix(first.Text(), ".py"))
		}
		if !given.has("--no-project") {
			project.usesProject(first)
		}
		switch text, _ := mark(first.OrOpaque()[0]); {
		case given.has("-m --module"):
			return c.pythonMain(first, after(given.operands, 1))
		case strings.HasSuffix(text, ".py") || text == "-" || given.has("-s --script"):
			for _, script := range c.pathsIn([]value.Value{first}) {
				c.readsIn(snapshot.Dir(script.Path), path.Base(script.Path)+".lock")
			}
			return c.interpret(languagePython, options{operands: given.operands})
		}
		return c.run(given.operands, c.stdin)
	case "build":
		return c.launches(true)
	}
	return fromProgram
}

// usesProject records what a manager of Python or Ruby projects installs from before it runs a command, which the project may define.
func (c invocation) usesProject(command value.Value) {
	if c.mayBeOwn(c.dir, false) {
		c.launches(true)
	}
	for _, folder := range c.ownFolders() {
		for c.snap.File(folder+"/pyproject.toml") == nil && folder != c.root && snapshot.Within(folder, c.root) {
			folder = snapshot.Dir(folder)
		}
		if c.name == "bundle" {
			c.launches(true)
			return
		}
		if !c.project {
			c.usesVirtualEnvironment(folder + "/.venv")
		}
		c.readsIn(folder, "pyproject.toml uv.toml uv.lock poetry.lock pdm.lock Pipfile Pipfile.lock setup.py hatch_build.py pdm_build.py")
		e := c.snap.File(folder + "/pyproject.toml")
		if !e.Readable() {
			continue
		}
		doc, err := document.ParseTOML(e.Path, textOf(e))
		if err == nil {
			c.runsProjectCommand(folder, doc.Root.Get("project", "scripts", command.Text()).Str())
		}
		// The build decides which files are installed under the command's module, so following that leaves the gap.
		if c.bases == nil && (err != nil || doc.Root.Get("project", "scripts", command.Text()) != nil || doc.Root.Get("tool", c.name, "scripts", command.Text()) != nil ||
			doc.Root.Get("build-system", "backend-path") != nil || doc.Root.Get("tool", "uv", "sources") != nil) {
			c.gapReaching(reason.ProgramNotModelled, c.name, c.below(c.root))
		}
	}
}

// commandFunction matches "package.module:function".
var commandFunction = regexp.MustCompile(`^([\w.]+) *: *([\w.]+)`)

// runsProjectCommand follows the function that a project installs as a command, in the usual layouts.
func (c invocation) runsProjectCommand(folder, entry string) {
	if names := commandFunction.FindStringSubmatch(entry); names != nil {
		installed := c.with(func(s *scene) {
			s.setEnv("PYTHONPATH", value.Concat(value.InSnapshot(folder+"/src:"), value.InSnapshot(folder)))
		})
		installed.inline(value.String("import "+names[1]+" as module; module."+names[2]+"()"), languagePython, unknownArguments)
	}
}
