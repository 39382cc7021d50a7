package hold

import (
	"errors"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/host"
)

// launch is the start of a command that fetches a package and runs it. The rest of the command is the package's own arguments.
type launch struct {
	head []string
	// options is the index in head of the launcher's first option.
	options int
	// spec is what its tree is known by, and command the program that it names apart from that, if it does.
	spec, command string
}

var errNotPlain = errors.New("only a plain npx, bunx, pnpm dlx, yarn dlx or uvx can be held")

var (
	idleInNPX = strings.Fields("-y --yes -q --quiet -s --silent --prefer-online --prefer-offline --no-install --ignore-scripts")
	idleInUVX = strings.Fields("-q --quiet -v --verbose --isolated -n --no-cache --refresh -U --upgrade --no-progress --native-tls --system-certs --no-build")
)

func programName(word string) string {
	return strings.TrimSuffix(strings.TrimSuffix(path.Base(strings.ReplaceAll(word, `\`, "/")), ".cmd"), ".exe")
}

// parseLaunch refuses every option that it does not know to leave the choice of packages alone.
func parseLaunch(argv []string) (launch, error) {
	first := 0
	if len(argv) > 2 && programName(argv[0]) == "cmd" && strings.EqualFold(argv[1], "/c") {
		first = 2
	}
	for _, launcher := range []string{"npx", "bunx", "pnpm dlx", "yarn dlx", "uvx", "uv tool run"} {
		words := strings.Fields(launcher)
		options := first + len(words)
		if len(argv) <= options || programName(argv[first]) != words[0] || !slices.Equal(argv[first+1:options], words[1:]) {
			continue
		}
		l, idle, withValues := launch{options: options}, idleInNPX, "-p --package"
		isPython := strings.HasPrefix(launcher, "uv")
		if isPython {
			idle, withValues = idleInUVX, "--from --with -w --python -p"
		}
		values, operand := readOptions(argv[options:], idle, strings.Fields(withValues))
		if operand < 0 {
			break
		}
		l.head, l.spec = argv[:options+operand+1], argv[options+operand]
		switch packages := values("-p", "--package"); {
		case isPython:
			tool := snapshot.PythonTool{Requirements: append(append(values("--from"), l.spec)[:1], values("--with", "-w")...), Python: append(values("--python", "-p"), "")[0]}
			l.spec = tool.Launch()
		case len(packages) > 1:
			return l, errNotPlain
		case len(packages) == 1:
			l.spec, l.command = packages[0], l.spec
		}
		return l, nil
	}
	return launch{}, errNotPlain
}

// readOptions returns the values of options by their names, and the index of the first operand, or -1.
func readOptions(words, idle, withValues []string) (values func(names ...string) []string, operand int) {
	var given [][2]string
	values = func(names ...string) (found []string) {
		for _, option := range given {
			if slices.Contains(names, option[0]) {
				found = append(found, option[1])
			}
		}
		return found
	}
	for i := 0; i < len(words); i++ {
		name, value, isJoined := strings.Cut(words[i], "=")
		switch {
		case !strings.HasPrefix(name, "-"):
			return values, i
		case slices.Contains(idle, words[i]) || words[i] == "--":
		case !slices.Contains(withValues, name):
			return values, -1
		case isJoined:
			given = append(given, [2]string{name, value})
		case i+1 < len(words):
			i++
			given = append(given, [2]string{name, words[i]})
		}
	}
	return values, -1
}

// argvOf returns a server's command, or nil if that is not made of words alone.
func argvOf(server *document.Node) (argv []string) {
	for _, word := range append(server.Get("command").OneOrMany(), server.Get("args").Items()...) {
		if !word.Is(document.String) {
			return nil
		}
		argv = append(argv, word.Text)
	}
	return argv
}

// argvFields returns the fields that give a server a command, in the form that it has.
func argvFields(server *document.Node, argv []string) map[string]any {
	if server.Get("command").Is(document.Array) {
		return map[string]any{"command": argv}
	}
	return map[string]any{"command": argv[0], "args": argv[1:]}
}

func keyOf(node *document.Node) []string {
	if node.Parent() == nil {
		return nil
	}
	return append(keyOf(node.Parent()), node.Key)
}

// fromWheels returns the head that has uv install from one folder of wheels and nothing else. They were picked for one Python.
func (l launch) fromWheels(dir, python string) []string {
	added := []string{"--no-index", "--find-links", dir}
	if !slices.Contains(l.head, "--isolated") {
		added = append(added, "--isolated") // or a copy from "uv tool install" would run
	}
	if tool, _ := snapshot.ToolOf(l.spec); tool.Python == "" {
		added = append(added, "--python", python)
	}
	return slices.Insert(slices.Clone(l.head), l.options, added...)
}

// fromModules returns the head that starts the command of an npm tree, whose files are laid out as they will be in dir.
func (l launch) fromModules(tree *snapshot.Tree, laid *snapshot.Snapshot, dir string) ([]string, error) {
	pkg := tree.Packages[0]
	if pkg.Files == nil {
		return nil, errors.New("its package is for another platform")
	}
	commands := host.Commands(laid, pkg.Dir, pkg.Files.Published)
	chosen, found := host.DefaultCommand(commands, pkg.Name)
	if i := slices.IndexFunc(commands, func(c host.Command) bool { return c.Name == l.command }); i >= 0 {
		chosen, found = commands[i], true
	} else if l.command != "" {
		found = false
	}
	if !found || laid.File(chosen.File) == nil {
		return nil, errors.New("its package does not have the command that it starts")
	}
	file, interpreter := filepath.Join(dir, chosen.File), host.Interpreter(laid.File(chosen.File))
	if len(interpreter) == 0 || interpreter[0] != "node" {
		return []string{file}, nil
	}
	// A launcher that is named by its path is on no PATH of the host's, and nor is its node.
	launcher := l.head[slices.IndexFunc(l.head, func(word string) bool { return programName(word) != "cmd" && !strings.EqualFold(word, "/c") })]
	if beside, err := exec.LookPath(filepath.Join(filepath.Dir(launcher), "node")); filepath.IsAbs(launcher) && err == nil {
		interpreter[0] = beside
	} else if _, err := exec.LookPath("node"); err != nil && programName(launcher) == "bunx" {
		interpreter = []string{filepath.Join(filepath.Dir(launcher), "bun")}
	}
	return append(interpreter, file), nil
}
