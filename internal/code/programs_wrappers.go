package code

import (
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/code/value"
)

func addWrappers(t programTable) {
	// wrapper starts the command that follows its options and some operands of its own.
	wrapper := func(valued string, own int) program {
		return func(c invocation) value.Value {
			return c.run(after(leadingOptions(c.args, valued).operands, own), c.stdin)
		}
	}
	t.add("nohup setsid caffeinate unbuffer chronic busybox", wrapper("", 0))
	t.add("exec", wrapper("-a", 0))
	t.add("time", wrapper("-f -o --format --output", 0))
	t.add("nice ionice", wrapper("-n -c --adjustment", 0))
	t.add("stdbuf", wrapper("-i -o -e", 0))
	t.add("timeout gtimeout", wrapper("-k -s --kill-after --signal", 1))
	t.add("chroot taskset", wrapper("", 1))
	t.add("env cross-env sudo doas", withEnvironment)
	t.add("command", func(c invocation) value.Value {
		given := leadingOptions(c.args, "")
		if given.has("-v -V") {
			return nth(given.operands, 0)
		}
		return c.run(given.operands, c.stdin)
	})
	t.add("which", func(c invocation) value.Value { return nth(parseOptions(c.args, "").operands, 0) })
	t.add("xargs parallel", func(c invocation) value.Value {
		given := leadingOptions(c.args, "-a -d -E -I -L -n -P -s -j")
		from := value.Derived(c.stdin)
		if marks := given.values("-I"); len(marks) > 0 {
			return c.run(replaced(given.operands, marks[0].Text(), from), value.Opaque)
		} else if len(given.operands) == 0 {
			return c.stdin
		}
		return c.run(append(slices.Clip(given.operands), from), value.Opaque)
	})
	t.add("flock", func(c invocation) value.Value {
		rest := leadingOptions(c.args, "-w -E --timeout").operands
		if len(rest) > 1 {
			c.touches(evidence.Write, rest[0])
		}
		if nth(rest, 1).Text() == "-c" {
			return c.inline(nth(rest, 2), languageShell, nil)
		}
		return c.run(after(rest, 1), c.stdin)
	})
	t.add("watch", func(c invocation) value.Value {
		return c.inline(joined(listOf(leadingOptions(c.args, "-n --interval").operands)), languageShell, nil)
	})
	t.add("tmux", runTmux)
	t.add("at batch", func(c invocation) value.Value {
		if given := parseOptions(c.args, "-f -q -t"); given.has("-f") {
			c.load(nth(given.values("-f"), 0), languageShell, nil)
		} else if !given.has("-l -r -d -c -V") {
			c.interpretInput(languageShell, nil)
		}
		return fromProgram
	})
	t.add("su script", func(c invocation) value.Value {
		for _, line := range parseOptions(c.args, "-c --command -s").values("-c --command") {
			c.inline(line, languageShell, nil)
		}
		return fromProgram
	})
}

// runTmux follows the command for a new pane, and a line that is typed into one.
func runTmux(c invocation) value.Value {
	global := leadingOptions(c.args, "-L -S -f -T -c")
	given := leadingOptions(after(global.operands, 1), "-t -s -n -c -e -f -F -x -y")
	switch verb, last := global.word(0), len(given.operands)-1; {
	case oneOf(verb, "split-window splitw"):
		given = leadingOptions(after(global.operands, 1), "-t -c -e -F -l -p")
	case oneOf(verb, "display-popup popup"):
		given = leadingOptions(after(global.operands, 1), "-t -s -S -c -e -x -y -w -h -T -d -b")
	case oneOf(verb, "send-keys send") && oneOf(given.word(last), "Enter C-m"):
		given.operands = []value.Value{value.Concat(append([]value.Value{value.Empty}, leadingOptions(after(global.operands[:len(global.operands)-1], 1), "-t -N").operands...)...)}
	case !oneOf(verb, "new-session new new-window neww respawn-pane respawnp respawn-window respawnw run-shell run if-shell if pipe-pane pipep"):
		return c.unmodelled()
	}
	if len(given.operands) == 1 {
		c.inline(given.operands[0], languageShell, nil)
	} else {
		c.run(given.operands, value.Opaque)
	}
	return fromProgram
}

// withEnvironment follows a wrapper that takes NAME=VALUE before the command.
func withEnvironment(c invocation) value.Value {
	given := leadingOptions(c.args, "-u -C -S -g -p --unset --chdir --user")
	rest := given.operands
	for ; len(rest) > 0; rest = rest[1:] {
		name, _, isAssignment := strings.Cut(rest[0].Prefix(), "=")
		if !isAssignment || !isIdentifier(name) {
			break
		}
		c.setEnv(name, rest[0].After(len(name)+1))
	}
	if c.name == "env" {
		for _, folder := range given.values("-C --chdir") {
			c.dir = c.absolute(folder)
		}
		if lines := given.values("-S"); len(lines) > 0 {
			var out value.Value
			for _, words := range value.Vectors(value.Join(lines, value.String(" ")).Each(splitFields)) {
				out = value.Union(out, c.run(slices.Concat(words, rest), c.stdin))
			}
			return out
		}
		if len(rest) == 0 {
			c.readsEnv(nil)
		}
	}
	return c.run(rest, c.stdin)
}

// replaced puts a value wherever a mark stands in arguments.
func replaced(args []value.Value, mark string, by value.Value) []value.Value {
	out := make([]value.Value, len(args))
	for i, arg := range args {
		out[i] = value.Substitute(arg, 1<<value.Text, func(part value.Part) (value.Value, bool) {
			if mark == "" || !strings.Contains(part.Text, mark) {
				return nil, false
			}
			var pieces []value.Value
			for piece := range strings.SplitSeq(part.Text, mark) {
				pieces = append(pieces, value.String(piece))
			}
			return value.Join(pieces, by), true
		})
	}
	return out
}
