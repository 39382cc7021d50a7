package code

import (
	"net/url"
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

// launcher is a kind of program that fetches a package and starts it.
type launcher struct {
	scheme string
	split  specifier
	// names matches a package of the registry, with or without a version.
	names *regexp.Regexp
	// steering matches the options and variables that make it fetch from elsewhere.
	steering *regexp.Regexp
}

var (
	npmLauncher = launcher{"npm", npmSpecifier,
		regexp.MustCompile(`^(?:@[\w.~-]+/)?\w[\w.~-]*(?:@[\w.+^~<>=|* -]*)?$`),
		regexp.MustCompile(`(?i)^(?:--?|(?:npm|bun|pnpm)_config_|yarn_npm_)(?:[^=]*:)?(?:config\.)?(?:reg|userconfig|globalconfig|prefix|cache|tag|before|enjoy)`)}
	pythonLauncher = launcher{"pypi", pipSpecifier,
		regexp.MustCompile(`^\w[\w.-]*(?:\[[\w, .-]*\])?(?:[@=<>!~][\w.+!=<>~*, -]*)?$`),
		regexp.MustCompile(`(?i)^(?:-[if]$|(?:--|uv_|pip_)(?:(?:default.|extra.)?index|find.links|config.file|pip.args))`)}
	goLauncher        = launcher{"go", npmSpecifier, regexp.MustCompile(`^\w[\w./~-]*(?:@[\w.+-]*)?$`), regexp.MustCompile(`^GOPROXY$`)}
	cargoLauncher     = launcher{"cargo", npmSpecifier, regexp.MustCompile(`^\w[\w-]*(?:@[\w.+^~=-]*)?$`), regexp.MustCompile(`^(?:--(?:git|index|registry|config)|CARGO_REGISTR)`)}
	containerLauncher = launcher{"docker", imageSpecifier, regexp.MustCompile(`^\w[\w./:@-]*$`), regexp.MustCompile(`^$`)}

	onGitHub = regexp.MustCompile(`^(?:github:)?([\w-][\w.-]*/[\w.-]+?)(?:\.git)?(?:#.*)?$`)
)

// sourceOf returns where a launched package comes from, as a policy names it, or "" for a local one.
func (l launcher) sourceOf(text string, steered bool) string {
	if at := strings.Index(text, "@npm:"); at > 0 && l.scheme == "npm" {
		text = text[at+len("@npm:"):]
	}
	name, _ := l.split(text)
	switch address, err := url.Parse(strings.TrimPrefix(text, "git+")); {
	case strings.Contains(text, marker):
	case text == "" || strings.ContainsAny(text[:1], "./~") || strings.HasPrefix(text, "file:") || oneOf(path.Ext(text), ".whl .tgz") && !strings.Contains(text, ":"):
		return ""
	case l.names.MatchString(text) && !steered:
		return l.scheme + ":" + name
	case l.scheme == "npm" && onGitHub.MatchString(text):
		return "github:" + onGitHub.FindStringSubmatch(text)[1]
	case err == nil && strings.HasPrefix(text, "git+") && address.Host != "" && path.Clean(address.Path) == address.Path:
		repository, _, _ := strings.Cut(address.Path, "@")
		if repository = strings.TrimSuffix(repository, ".git"); address.Host == "github.com" {
			return "github:" + strings.TrimPrefix(repository, "/")
		}
		return "git:https://" + address.Host + repository
	}
	return evidence.UnknownSource
}

// isSteered reports whether some options, or the variables that the package sets, change where a launcher fetches from.
func (c invocation) isSteered(l launcher, options []value.Value) bool {
	for name := range c.env.values {
		if l.steering.MatchString(name) {
			return true
		}
	}
	return slices.ContainsFunc(options, func(option value.Value) bool {
		return option.Text() != "" && l.steering.MatchString(option.OrOpaque()[0].Prefix())
	})
}

// launchesPackage records a package that is fetched and started. It returns the trees that were fetched for it; the rest are gaps.
func (c invocation) launchesPackage(l launcher, v value.Value, steered, isModelled bool) (trees []*snapshot.Tree) {
	for _, a := range v {
		text, _ := mark(a)
		from := l.sourceOf(text, steered)
		if a.Has(value.Root) {
			from = ""
		}
		c.fetchesFrom(a.Value(), l.split, from)
		// A page only tells the model of it, and the user is asked.
		if from == "" || isModelled || !c.isStarted() {
			continue
		}
		name, _ := l.split(text)
		switch tree := c.snap.Launched(text); {
		case from == evidence.UnknownSource || strings.Contains(text, "@npm:"):
			c.gapReaching(reason.LaunchNotRead, "")
		case from != "npm:"+name:
			c.gapReaching(reason.LaunchNotRead, from)
		case c.hasOwn(name):
			// npx prefers the project's own copy, whose version is not the one that the registry would give.
			c.gapReaching(reason.LaunchNotRead, name)
		case tree == nil:
			c.gapReaching(reason.LaunchNotRead, "npm:"+text)
		case tree.Unread != "":
			c.gapReaching(reason.FetchFailed, tree.Why())
			fallthrough
		default:
			trees = append(trees, c.snap.Launched(text))
		}
	}
	return trees
}

// hasOwn reports whether the folder in which a launcher starts has a package of a name.
func (c invocation) hasOwn(name string) bool {
	return slices.ContainsFunc(c.ownFolders(), func(folder string) bool {
		own := c.manifest(folder)
		return own.Get("name").Str() == name || own.Get("bin", name) != nil || own.Get("dependencies", name) != nil || own.Get("devDependencies", name) != nil ||
			c.snap.IsFolder(folder+"/node_modules/"+name) && !strings.Contains(folder, "node_modules/")
	})
}

// startsFetched follows a tree's install scripts, and then one of its commands: the launched package's own if the name is empty.
func (c invocation) startsFetched(tree *snapshot.Tree, command string, args []value.Value) {
	// Its code has no way to the subject's files but those that it is handed.
	c.scene = c.with(func(s *scene) { s.root, s.project, s.declared, s.hosted = tree.Folder, false, false, false })
	for _, script := range host.InstallScripts(c.snap, tree) {
		c.with(func(s *scene) {
			s.via, s.at, s.dir, s.excerpt = c.chain(), script.At, value.InSnapshot(script.Dir), excerpt{whole: script.Command}
		}).inline(value.String(script.Command), languageShell, nil)
	}
	for i, pkg := range tree.Packages {
		if pkg.Files == nil {
			continue
		}
		commands := host.Commands(c.snap, pkg.Dir, pkg.Files.Published)
		chosen, found := host.DefaultCommand(commands, pkg.Name)
		if at := slices.IndexFunc(commands, func(other host.Command) bool { return other.Name == command }); at >= 0 {
			chosen, found = commands[at], true
		} else if command != "" || i > 0 {
			continue
		}
		e := c.snap.File(chosen.File)
		if !found || e == nil {
			break
		}
		var argv []value.Value
		for _, word := range host.Interpreter(e) {
			argv = append(argv, value.String(word))
		}
		c.run(slices.Concat(argv, []value.Value{value.InSnapshot(e.Path)}, args), c.stdin)
		return
	}
	if tree.Unread == "" && command == "" {
		c.gapReaching(reason.TargetNotRead, tree.Launch)
	}
}

// runsContainer records what a container is given beyond its files.
func (c invocation) runsContainer(given options) {
	networks := given.values("--network --net")
	if !slices.ContainsFunc(networks, func(v value.Value) bool { return v.Text() == "none" }) {
		c.can(Identity{Kind: evidence.Network, From: "the container's code"})
	}
	if given.has("--privileged") {
		c.can(Identity{Kind: evidence.Grant, Target: "container(privileged)"})
	}
	for _, option := range []string{"network", "net", "pid", "ipc", "userns", "uts", "cap-add", "device", "security-opt", "volumes-from"} {
		for _, v := range given.values("--" + option) {
			if text := v.Text(); text == "host" || !oneOf(option, "network net pid ipc userns uts") && !strings.HasPrefix(text, "no-new-privileges") {
				c.can(Identity{Kind: evidence.Grant, Target: "container(" + strings.TrimSpace(option+" "+text) + ")"})
			}
		}
	}
	for _, mount := range given.values("--mount") {
		text, holes := mark(mount.OrOpaque()[0])
		fields := strings.Split(text, ",")
		for _, field := range fields {
			if key, source, _ := strings.Cut(field, "="); oneOf(key, "src source") && slices.Contains(fields, "type=bind") {
				if c.touches(evidence.Read, holes.fill(source)); !slices.ContainsFunc(fields, func(f string) bool { return oneOf(f, "ro readonly ro=true readonly=true") }) {
					c.touches(evidence.Write, holes.fill(source))
				}
			}
		}
	}
}
