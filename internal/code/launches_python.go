package code

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/code/value"
	"github.com/waybill-dev/waybill/internal/host"
)

// idleToolOptions are those of uvx and pipx that change nothing in what is picked, or whose change is followed.
const idleToolOptions = `--from --spec --with -w --python -p --directory -q --quiet -v --verbose --isolated -n --no-cache --refresh --refresh-package
	--reinstall -U --upgrade --no-progress --native-tls --system-certs --no-build --no-env-file --no-python-downloads --color --link-mode --`

var (
	// picksOtherwise matches the variables with which a launch changes what is picked, or what the interpreter loads.
	picksOtherwise = regexp.MustCompile(`^(?:UV_(?:PYTHON$|RESOLUTION|PRERELEASE|EXCLUDE|CONSTRAINT|OVERRIDE|NO_BINARY|NO_INDEX|TOOL|CACHE|ENV_FILE)|PIPX?_|XDG_CONFIG)`)
	plainPython    = regexp.MustCompile(`^(?:python)?3\.\d+(?:\.\d+)?$`)
	entryPoint     = regexp.MustCompile(`(?m)^([^\s=]+)[ \t]*=[ \t]*([\w.]+)[ \t]*:[ \t]*([\w.]+)`)
)

// launchesTool records the packages of a Python tool, of which the first is its own, and follows its command if they were fetched.
func (c invocation) launchesTool(given options, packages []value.Value, command string) {
	steered := c.isSteered(pythonLauncher, c.args[:len(c.args)-len(given.operands)])
	tool := snapshot.PythonTool{ForPip: c.name == "pipx"}
	isPlain := len(packages) > 0 && !steered && !slices.ContainsFunc(slices.Collect(maps.Keys(c.env.values)), picksOtherwise.MatchString) &&
		!slices.ContainsFunc(given.flags, func(f flag) bool { return !oneOf(f.name, idleToolOptions) })
	for _, python := range given.values("--python -p") {
		tool.Python, isPlain = python.Text(), isPlain && plainPython.MatchString(python.Text())
	}
	for _, p := range packages {
		isPlain = isPlain && strings.HasPrefix(pythonLauncher.sourceOf(p.Text(), false), "pypi:") && !strings.Contains(p.Text(), " --")
		tool.Requirements = append(tool.Requirements, p.Text())
	}
	for _, p := range packages {
		c.launchesPackage(pythonLauncher, p, steered, isPlain)
	}
	switch tree := c.snap.Launched(tool.Launch()); {
	case !isPlain || !c.isStarted():
	case tree == nil:
		c.gapReaching(reason.LaunchNotRead, tool.Launch())
	case tree.Unread != "":
		c.gapReaching(reason.FetchFailed, tree.Why())
	default:
		c.startsTool(tree, command, after(given.operands, 1))
	}
}

// startsTool follows what Python runs as it starts in a tool's environment, and then the command.
func (c invocation) startsTool(tree *snapshot.Tree, command string, args []value.Value) {
	site := tree.Site()
	c.scene = c.with(func(s *scene) {
		s.root, s.project, s.declared, s.hosted, s.env = site, false, false, false, s.env.clone(1)
		s.env.set("PYTHONPATH", value.InSnapshot(site))
	})
	runs := func(file, text string) {
		c.with(func(s *scene) {
			s.via, s.at, s.codeLine, s.excerpt = c.chain(), host.FileStart(file), 0, excerpt{whole: text}
		}).inline(value.String(text), languagePython, args)
	}
	isFound := oneOf(command, "python python3")
	for _, e := range c.snap.Under(site) {
		switch name := snapshot.Rel(site, e.Path); {
		case name == "sitecustomize.py" || name == "sitecustomize/__init__.py":
			runs(e.Path, "import sitecustomize")
		case matches("*.pth", name):
			for line := range strings.Lines(string(textOf(e))) {
				if strings.HasPrefix(line, "import ") || strings.HasPrefix(line, "import\t") {
					runs(e.Path, line)
				}
			}
		case matches("*.data/scripts/*", name) && path.Base(name) == command:
			isFound = true
			c.start(e, languageOf(e), args)
		case matches("*.dist-info/entry_points.txt", name):
			for _, section := range strings.Split("\n"+string(textOf(e)), "\n[") {
				for _, entry := range entryPoint.FindAllStringSubmatch(section, -1) {
					if title, _, _ := strings.Cut(section, "]"); entry[1] == command && (oneOf(title, "console_scripts gui_scripts") || title == "pipx.run" && c.name == "pipx") {
						first, _, _ := strings.Cut(entry[3], ".")
						isFound = true
						runs(e.Path, "from "+entry[2]+" import "+first+"\n"+entry[3]+"()\n")
					}
				}
			}
		}
	}
	if oneOf(command, "python python3") {
		c.run(append([]value.Value{value.String(command)}, args...), c.stdin)
	} else if !isFound {
		c.gapReaching(reason.TargetNotRead, command)
	}
}

func matches(pattern, name string) bool {
	isMatch, _ := path.Match(pattern, name)
	return isMatch
}
