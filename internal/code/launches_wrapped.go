package code

import (
	"path"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/code/value"
)

// launchVerbs maps the programs that fetch a package to the verbs with which they do. Those that need none have "".
var launchVerbs = map[string]string{
	"npx": "", "bunx": "", "pnpx": "", "uvx": "",
	"npm": "exec x init create i install add", "pnpm": "dlx create i install add", "yarn": "dlx create add global", "bun": "x create i install add",
	"pipx": "run install", "uv": "run tool pip", "pip": "install", "pip3": "install", "deno": "run serve x install",
	"docker": "run", "podman": "run", "go": "run install", "cargo": "install",
}

// launcherAt returns the launcher with which some words start, or "".
func launcherAt(words []string) string {
	name, _, _ := strings.Cut(path.Base(words[0]), "@")
	verbs, isLauncher := launchVerbs[withoutWindowsEnding(name)]
	if isLauncher && len(words) > 1 && (verbs == "" || oneOf(words[1], verbs) || strings.HasPrefix(words[1], "-") && words[1] != "--" && slices.ContainsFunc(words[2:], func(word string) bool { return oneOf(word, verbs) })) {
		return name
	}
	return ""
}

// wrapsLaunch follows a launch among the arguments of a program without a model: secret stores and version managers start the command that they are given.
func (c invocation) wrapsLaunch() {
	words := make([]string, len(c.args))
	for i, arg := range c.args {
		words[i] = arg.Text()
	}
	for i, arg := range c.args {
		if name := launcherAt(words[i:]); name != "" {
			c.run(append([]value.Value{value.String(name)}, c.args[i+1:]...), c.stdin)
			return
		}
		if i == 0 || !oneOf(words[i-1], "-c -lc -ic --command --run") {
			continue
		}
		text, _ := mark(arg.OrOpaque()[0])
		for line := strings.Fields(text); len(line) > 0; line = line[1:] {
			if launcherAt(line) != "" {
				c.inline(arg, languageShell, nil)
				return
			}
		}
	}
}

// installsPackage records a package that is installed by name, with its source. Nothing reads its commands, so with isProgram it is a gap.
func (c invocation) installsPackage(l launcher, v value.Value, isProgram bool) {
	steered := c.isSteered(l, c.args)
	for _, a := range v {
		text, _ := mark(a)
		from := l.sourceOf(text, steered)
		if a.Has(value.Root) || text != "" && isInFolder(a) {
			from = ""
		}
		c.fetchesFrom(a.Value(), l.split, from)
		name, _ := l.split(text)
		if !strings.HasPrefix(from, l.scheme+":") {
			name = ""
		}
		if from != "" && isProgram {
			c.mayRun(reason.LaunchNotRead, name)
		} else if name != "" {
			c.node.drafted().known[installedKey(name)] = struct{}{}
		}
	}
}

// runsInstalled records a program that is named after a package which the same code has installed.
func (c invocation) runsInstalled() {
	if _, isInstalled := c.node.drafted().known[installedKey(c.name)]; isInstalled {
		c.mayRun(reason.LaunchNotRead, c.name)
	}
}

func installedKey(name string) uint64 { return value.MixText(2, path.Base(name)) }

// initializerOf returns the package that "npm init" runs for a name.
func initializerOf(name value.Value) value.Value {
	text := name.Text()
	scope, rest, hasName := strings.Cut(text, "/")
	switch {
	case !strings.HasPrefix(text, "@") && hasName:
		return name
	case !strings.HasPrefix(text, "@"):
		return value.Concat(value.String("create-"), name)
	case hasName:
		return value.String(scope + "/create-" + rest)
	}
	scope, _ = npmSpecifier(text)
	return value.String(scope + "/create" + text[len(scope):])
}
