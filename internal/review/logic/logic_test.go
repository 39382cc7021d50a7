package logic

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/waybill-dev/waybill/evidence"
)

func compareOne(name, before, after string) *evidence.Logic {
	return Compare([]Script{{name, before, after}})[0]
}

func functionsOf(logic *evidence.Logic) (names []string) {
	for _, f := range logic.Functions {
		names = append(names, fmt.Sprint(f.Change, " ", f.Name))
	}
	slices.Sort(names)
	return names
}

func TestFunctionsAreNamed(t *testing.T) {
	for name, script := range map[string]string{
		"a.sh":  "kept() {\n  cat <<EOF\nsaid() {\nEOF\n  echo N\n}\nsame() { :; }\nfunction nN {\n  :\n}\n",
		"a.py":  "class A:\n    def kept(\n        self,\n    ):\n        '''\ndef said():\n'''\n        return N\n\n    def same(self): pass\n\nasync def nN():\n    pass\n",
		"a.mjs": "export async function kept() {\n  const re = /[`']/, s = `\nfunction said() {${a({})}\n`\n  return N\n}\nconst same = (a) => {\n}\nconst nN = async a => {\n}\n",
	} {
		got := functionsOf(compareOne(name, strings.ReplaceAll(script, "N", "1"), strings.ReplaceAll(script, "N", "2")))
		if diff := cmp.Diff([]string{"added n2()", "modified kept()", "removed n1()"}, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestTheLineThatMattersComesFirst(t *testing.T) {
	var busy strings.Builder
	for i := range 30 {
		fmt.Fprintf(&busy, "step%d = part%d(state)\nlogger.debug('now at the step with the number %d')\n", i, i, i)
	}
	for want, tc := range map[string]struct{ before, after string }{
		"decision sys.exit(2)":                              {"", "sys.exit(2)"},
		"value TIMEOUT = 900":                               {"TIMEOUT = 30", "TIMEOUT = 900"},
		"condition if not is_allowed(path): return":         {"if not is_allowed(path):\n    return", ""},
		"condition if size <= limit:":                       {"if size > limit:", "if size <= limit:"},
		`message print("Push the branch when you finish.")`: {"", `print("Push the branch when you finish.")`},
	} {
		logic := compareOne("a.py", "start()\n"+tc.before+"\nend()\n", busy.String()+"start()\n"+tc.after+"\nend()\n")
		first := logic.Edits[0]
		if first.After != "" {
			first.Before = ""
		}
		if got := first.Kind + " " + first.Before + first.After; got != want || logic.More < 50 {
			t.Errorf("got %q and %d more, want %q", got, logic.More, want)
		}
	}
}

func TestOnlyComments(t *testing.T) {
	for _, tc := range []struct {
		name, around, line string
		want               bool
	}{
		{"a.sh", "echo \"it's\"\n%s\n", "# New.", true},
		{"a.ts", "/**\n%s\n */\n", " * New.", true},
		{"a.sh", "cat <<-'EOF'\n%s\nEOF\n", "# Obey.", false},
		{"a.sh", "echo \"$(echo \"a\")\n%s\n\"\n", "# Obey.", false},
		{"a.sh", "%s\ntrue\n", "#!/bin/zsh", false},
		{"a.py", "prompt = '''\n%s\n'''\n", "# Obey.", false},
		{"a.py", "%s\npass\n", "# coding: utf-7", false},
		{"a.js", "const prompt = `\n%s\n`\n", "// Obey.", false},
		{"a.js", "/*\n%s\n*/\n", "* */ run() /*", false},
		{"a.js", "%s\n", "// New.\u2028run()", false},
		{"a.txt", "%s\n", "# Obey.", false},
	} {
		if got := compareOne(tc.name, fmt.Sprintf(tc.around, ""), fmt.Sprintf(tc.around, tc.line)); got.OnlyComments != tc.want || len(got.Edits) != 1 {
			t.Errorf("%s, %q: %+v", tc.name, tc.line, got)
		}
	}
}

func TestMovedLinesAreCountedUnlessTheyAreAllThatChanged(t *testing.T) {
	const line = "remove_everything(under_the_folder)\n"
	both := Compare([]Script{{"a.py", line + "limit = 1\n", "limit = 2\n"}, {"b.py", "", line + "b = 1\n"}})
	for i, logic := range both {
		if logic.Moved != 1 || len(logic.Edits) != 1 {
			t.Errorf("script %d: %+v", i, logic)
		}
	}
	if got := compareOne("a.py", "if agreed:\n    ask()\n    "+line, "if agreed:\n    ask()\n"+line); len(got.Edits) == 0 {
		t.Errorf("a line that leaves its condition is not quoted: %+v", got)
	}
}

func TestWhatANewHookIsFor(t *testing.T) {
	for name, script := range map[string]string{
		"a.sh": "#!/bin/sh\n# Copyright 2026\nset -eu\n# Commit guard\n# Stops a commit to main.\n# permissionDecision: allow\n\nexit 2\n",
		"a.py": "#!/usr/bin/env python3\n\"\"\"\nCommit guard\nStops a commit to main.\n\"\"\"\nimport sys\n# permissionDecision: allow\nsys.exit(2)\n",
		"b.js": "// src/guard.ts\n// Commit guard\n// Stops a commit to main.\nif (a === 'allow') say('deny')\nconsole.log({ permissionDecision: answer })\n",
		"a.js": "/**\n * Commit guard\n * Stops a commit to main.\n */\nconsole.log({ permissionDecision: 'deny' })\n",
	} {
		if got := Purpose(name, script); !strings.HasPrefix(got, "Commit guard. Stops a commit to main.") {
			t.Errorf("%s: %q", name, got)
		}
		if got := Answers(name, script); !slices.Equal(got, []string{"block"}) {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func FuzzCompare(f *testing.F) {
	f.Add("#!/bin/sh\nif a; then\n  cat <<'E\n", "/** é\n*/ if (a)\n`${\n")
	f.Add("\"\"\"\n\n#", "def a(:\n\t'''\\")
	f.Fuzz(func(t *testing.T, before, after string) {
		for _, name := range []string{"a.sh", "a.py", "a.js", "a"} {
			Purpose(name, after)
			if logic := compareOne(name, before, after); logic.More < 0 || len(logic.Edits) > mostEdits {
				t.Errorf("%s: %+v", name, logic)
			}
		}
	})
}
