package code

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/code/solve"
	"github.com/waybill-dev/waybill/internal/code/value"
)

func addInterpreters(t programTable) {
	t.add("sh bash zsh dash ksh ash", runShell)
	t.add("node nodejs tsx ts-node", runNode)
	t.add("python pypy py", runPython)
	t.add("deno", runDeno)
	t.add("ruby perl php lua osascript Rscript", func(c invocation) value.Value {
		given := leadingOptions(c.args, "-e -E -r -l -I -M")
		if given.has("-e -E") || c.name == "php" && given.has("-r") {
			return c.unreadText(languageRunBy(c.name))
		}
		return c.interpret(languageRunBy(c.name), given)
	})
	t.add("pwsh powershell", func(c invocation) value.Value {
		isScript := func(arg value.Value) bool {
			text, _ := mark(arg[0])
			return strings.HasSuffix(text, ".ps1") && !strings.Contains(text, " ")
		}
		if i := slices.IndexFunc(c.args, isScript); i >= 0 {
			c.load(c.args[i], languageRunBy(c.name), nil)
		} else if len(c.args) > 0 {
			c.unreadText(languagePowerShell)
		}
		return fromProgram
	})
	t.add("cmd", runCmd)
}

// commandSwitch matches what tells cmd that a command follows, also as Git Bash has to spell it.
var commandSwitch = regexp.MustCompile(`(?i)^//?[ckr] *`)

func runCmd(c invocation) (out value.Value) {
	start := slices.IndexFunc(c.args, func(arg value.Value) bool {
		return slices.ContainsFunc(arg, func(a *value.Alt) bool {
			return commandSwitch.MatchString(a.Prefix()) || a.Prefix() == "" && a.Holds(value.Holes)
		})
	})
	if start < 0 {
		return nil
	}
	rest := c.args[start+1:]
	if joined := c.args[start].Each(afterCommandSwitch); len(joined) > 0 {
		rest = append([]value.Value{joined}, rest...)
	}
	commands := [][]value.Value{rest}
	if len(rest) == 1 {
		commands = value.Vectors(rest[0].Each(splitFields))
	}
	for _, words := range commands {
		if slices.ContainsFunc(words, func(word value.Value) bool {
			text, _ := mark(word.OrOpaque()[0])
			return strings.ContainsAny(text, "&|%") || oneOf(strings.ToLower(text), "call start for if")
		}) {
			c.unreadText(languageBatch)
		}
		out = value.Union(out, c.run(words, c.stdin))
	}
	return out
}

// afterCommandSwitch returns what of a command is in the same argument as the switch.
func afterCommandSwitch(one value.Value) value.Value {
	found := commandSwitch.FindString(one.Prefix())
	if found == "" && one.Prefix() != "" {
		return nil
	}
	return one.After(len(found)).Without(isEmptyText)
}

// interpret follows the file that an interpreter is given, or else its input.
func (c invocation) interpret(lang language, given options) value.Value {
	file := nth(given.operands, 0)
	switch {
	case given.has("--version --help -V -h") || given.has("-v") && lang != languageShell && file == nil:
	case file != nil && file.Text() != "-" && !isStream(file.Prefix()):
		if c.load(file, lang, after(given.operands, 1)); lang == languagePython && !given.has("-I -P") {
			for _, script := range c.filesAt(file, lang) {
				c.searchesModules(snapshot.Dir(script.Path))
			}
		}
	default:
		return c.interpretInput(lang, after(given.operands, 1))
	}
	return fromProgram
}

func (c invocation) interpretInput(lang language, args []value.Value) (out value.Value) {
	for _, a := range c.stdin {
		switch {
		case isWritten(a) && lang == languageShell:
			out = value.Union(out, c.inline(a.Value(), lang, append([]value.Value{value.Opaque}, args...)))
		case isWritten(a) && lang.isJavaScript():
			out = value.Union(out, c.inline(a.Value(), lang, append([]value.Value{value.String("-")}, args...)))
		case isWritten(a):
			out = value.Union(out, c.inline(a.Value(), lang, args))
		case c.bases == nil || c.origin(a) != value.FromInput:
			c.evaluate(a.Value(), lang, args)
		}
	}
	return out.OrOpaque()
}

// oneLiner follows code on the command line. One that reads the hook's input, as a stand-in for jq, prints a part of that.
func (c invocation) oneLiner(code value.Value, lang language, args []value.Value) value.Value {
	out := c.inline(code, lang, args)
	text, _ := mark(code.OrOpaque()[0])
	if len(c.stdin) == 1 && c.origin(c.stdin[0]) == value.FromInput && strings.Contains(text, "stdin") && !strings.Contains(text, "_ROOT") && !code.Holds(1<<value.Root) {
		return fromInput.Carrying(out.Origins())
	}
	return out
}

func runShell(c invocation) value.Value {
	given := leadingOptions(c.args, "-o -O --rcfile --init-file")
	switch {
	case given.has("-n"):
		return nil
	case given.has("--rcfile --init-file"):
		c.load(nth(given.values("--rcfile --init-file"), 0), languageShell, nil)
	}
	switch {
	case given.has("-c"):
		return c.inline(nth(given.operands, 0), languageShell, after(given.operands, 1))
	case given.has("-s"):
		return c.interpretInput(languageShell, given.operands)
	}
	return c.interpret(languageShell, given)
}

const nodePreloads = "-r --require --import --loader --experimental-loader --preload"

func (s *scene) preloadsJavaScript(given options) {
	for _, preload := range given.values(nodePreloads) {
		for _, name := range preload {
			s.importJavaScript("", name, true)
		}
	}
}

// isForeignOption reports whether an argument is a word after one dash, as PowerShell's options are. A runtime for JavaScript refuses it.
func isForeignOption(arg value.Value) bool {
	word, isOption := strings.CutPrefix(arg.Text(), "-")
	return isOption && len(word) > 4 && !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) })
}

func runNode(c invocation) value.Value {
	if isForeignOption(nth(c.args, 0)) {
		return nil
	}
	given := leadingOptions(c.args, nodePreloads+" -e --eval -p --print -pe --input-type --env-file -C --conditions --run --title --tsconfig --cwd")
	if c.preloadsJavaScript(given); c.runtime == "node" && given.has("--import --loader --experimental-loader --experimental-specifier-resolution") {
		c.runtime = nodeWithLoader
	}
	for _, file := range given.values("--env-file") {
		c.touches(evidence.Read, file)
	}
	for _, name := range given.values("--run") {
		return c.packageScript(name, given.operands)
	}
	for _, code := range given.values("-e --eval -p --print -pe") {
		return c.oneLiner(code, languageJavaScript, given.operands)
	}
	if given.has("-c --check") {
		return fromProgram
	} else if given.has("--test") && len(given.operands) != 1 {
		return c.launches(true)
	}
	return c.interpret(languageJavaScript, given)
}

func runDeno(c invocation) value.Value {
	given := leadingOptions(after(c.args, 1), "-c --config --import-map --lock")
	switch nth(c.args, 0).Text() {
	case "eval":
		return c.inline(nth(given.operands, 0), languageJavaScript, after(given.operands, 1))
	case "run", "serve":
		for _, folder := range c.ownFolders() {
			c.readsIn(folder, "deno.lock")
			c.obeys(folder, "deno.json deno.jsonc")
		}
		for _, settings := range c.pathsIn(given.values("-c --config --import-map")) {
			c.obeysFile(settings, map[string]bool{})
		}
		if file := nth(given.operands, 0); strings.Contains(file.Prefix(), ":") {
			c.importJavaScript("", file[0], true)
			return fromProgram
		}
		return c.interpret(languageJavaScript, given)
	case "--version", "-V", "fmt", "check":
		return fromProgram
	}
	for _, arg := range c.args {
		if scheme, _, _ := strings.Cut(arg.Prefix(), ":"); scheme != arg.Prefix() && oneOf(scheme, "npm jsr") {
			c.importJavaScript("", arg[0], true)
		}
	}
	return c.launches(true)
}

func runPython(c invocation) value.Value {
	// What follows -c or -m belongs to the code.
	args := c.args
	for i, arg := range args {
		if text := arg.Text(); len(text) > 1 && text[0] == '-' && text[1] != '-' && strings.ContainsAny(text[len(text)-1:], "cm") && i+2 < len(args) {
			args = slices.Insert(slices.Clone(args), i+2, value.String("--"))
			break
		} else if !isOption(arg) {
			break
		}
	}
	given := leadingOptions(args, "-c -m -W -X")
	if (given.has("-c -m") || len(given.operands) == 0 || given.word(0) == "-") && !given.has("-I -P -V --version") {
		for _, folder := range c.ownFolders() {
			c.searchesModules(folder)
		}
	}
	for _, code := range given.values("-c") {
		return c.oneLiner(code, languagePython, given.operands)
	}
	for _, name := range given.values("-m") {
		return c.pythonMain(name, given.operands)
	}
	return c.interpret(languagePython, given)
}

// pythonMain follows "python -m".
func (c invocation) pythonMain(name value.Value, args []value.Value) value.Value {
	text := name.Text()
	top, _, _ := strings.Cut(text, ".")
	switch {
	case text == "pip":
		c.name, c.args = text, args
		return runPip(c)
	case text == "pipx" || text == "uv":
		c.name, c.args = text, args
		return programs()[text](c)
	case text == "http.server":
		c.can(Identity{Kind: evidence.Network, From: FromListening})
		c.touchesUnder(evidence.Read, nth(parseOptions(args, "-d --directory").values("-d --directory"), 0).Or(c.dir))
	case text == "venv":
		c.touchesUnder(evidence.Write, nth(parseOptions(args, "--prompt").operands, 0))
	case solve.IsBuiltin(top, true) && !oneOf(text, "json.tool base64 timeit calendar uuid platform sysconfig site this"):
		c.name, c.args = top, args
		c.launches(oneOf(top, "unittest doctest"))
	case solve.IsBuiltin(top, true):
	case !isIdentifier(top):
		c.gap(reason.CodeChosenAtRunTime, "")
	default:
		if !c.ownPythonMain(strings.ReplaceAll(text, ".", "/"), args) {
			c.can(Identity{Kind: evidence.Dependency, Target: top})
			c.leavesUnread(top, true)
			c.name, c.args = top, args
			c.launches(true)
		}
	}
	return value.Derived(value.Union(c.stdin, fromProgram)[:1])
}

func (c invocation) ownPythonMain(stem string, args []value.Value) bool {
	for _, folder := range []value.Value{c.dir, value.Concat(c.dir, value.String("/src")), c.env.values["PYTHONPATH"]} {
		for _, end := range []string{".py", "/__main__.py"} {
			file := value.Concat(folder, value.String("/"+stem+end))
			if c.bases != nil && !c.isShipped(file) {
				file = value.String(stem + end)
			}
			if c.isShipped(file) {
				c.load(file, languagePython, args)
				if start := value.Concat(value.Parent(file), value.String("/__init__.py")); c.isShipped(start) {
					c.load(start, languagePython, args)
				}
				return true
			}
		}
	}
	return false
}
