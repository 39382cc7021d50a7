package validate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/waybill-dev/waybill/evidence"
)

func TestWhatAHostIgnoresOrRefusesInSilence(t *testing.T) {
	const (
		script  = "-- hooks/greet.sh* --\n#!/bin/sh\n-- server/main.js --\n"
		pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0000000000000000000000000000000000000000000000000000000000000000\nsize 9\n"
		skill   = claudeManifest + "-- skills/a/SKILL.md --\n"
		gemini  = "-- gemini-extension.json --\n{\"name\": \"demo\", \"version\": \"1\"}\n-- agents/a.md --\n"
	)
	with := func(field string) string { return "---\nname: a\ndescription: d\n" + field + "\n---\n" }
	server := func(fields string) string {
		return claudeManifest + script + "-- .mcp.json --\n{\"s\": {\"command\": \"node\", " + fields + "}}"
	}
	matcher := func(text string) string {
		return strings.Replace(hookThatRuns("true"), `"Stop": [{`, `"PreToolUse": [{"matcher": "`+text+`", `, 1)
	}
	running := func(program, name, code string) string {
		return hookThatRuns(program+` "${CLAUDE_PLUGIN_ROOT}/`+name+`"`) + "-- lib/index.js --\n-- b.js --\n-- " + name + " --\n" + code + "\n"
	}
	const lib = `"$(dirname "$0")/lib.sh"`
	depending := func(on string) string {
		return "-- .claude-plugin/marketplace.json --\n" + `{"name": "m", "owner": {"name": "o"}, "allowCrossMarketplaceDependenciesOn": ["open"],` +
			`"plugins": [{"name": "a", "source": "./a"}, {"name": "b", "source": "./b"}]}` + "\n-- b/skills/a/SKILL.md --\n" + front +
			"-- a/.claude-plugin/plugin.json --\n{\"name\": \"a\", \"dependencies\": [\"" + on + "\"]}"
	}
	for want, trees := range map[string][]string{
		"fail script-relative-to-project": {
			hookThatRuns("./hooks/greet.sh") + script, hookThatRuns("echo hi; bash greet.sh || true") + script,
			server(`"args": ["server/main.js"]`), server(`"args": ["--no-warnings", "./server/main.js"], "cwd": "${CLAUDE_PLUGIN_ROOT}"`),
		},
		"fail root-variable-not-expanded": {hookThatRuns(`sh '$CLAUDE_PLUGIN_ROOT/hooks/greet.sh'`) + script, server(`"args": ["$CLAUDE_PLUGIN_ROOT/server/main.js"]`)},
		"fail script-missing":             {running("bash", "a.sh", "source "+lib), running("bash", "a.sh", "LIB="+lib+"\n[ -z \"$1\" ] && exit\nsh \"$LIB\"")},
		"fail module-system-mismatch": {
			running("node", "a.mjs", `import {b} from "./b"`), running("node", "a.js", `import './lib'`), running("node", "a.mjs", `const fs = require("fs")`),
			running("node", "a.js", `require('./b.js')`) + "-- package.json --\n{\"type\": \"module\"}",
		},
		"warning package-not-declared": {running("python3", "a.py", "import yaml")},
		"fail script-on-one-machine":   {hookThatRuns("python3 /Users/someone/demo/hook.py")},
		"fail lfs-pointer": {
			hookThatRuns(`sh "${CLAUDE_PLUGIN_ROOT}/h.sh"`) + "-- h.sh --\n" + pointer, skill + front + "Use [it](assets/t.docx).\n-- skills/a/assets/t.docx --\n" + pointer,
		},
		"warning lfs-pointer":           {skill + front + "-- skills/a/font.ttf --\n" + pointer},
		"fail dependency-not-listed":    {depending("c"), depending("c@m")},
		"warning dependency-not-listed": {depending("b@other")},
		"warning matcher-misses":        {matcher("Edit Write"), matcher("bash"), matcher("Edit|webfetch"), matcher("Bash(git push *)"), matcher("*.py"), matcher("mcp__kit")},
		"warning name-misspelled": {
			skill + with("allowed_tools: Read"), skill + with("disable_model_invocation: true"), skill + with("user-invokable: false"), skill + with("allowed-tools: bash(git *)"),
			claudeManifest + "-- agents/a.md --\n" + with("allowed-tools: Read"), claudeManifest + "-- commands/a.md --\n" + with("argumentHint: x"),
		},
		"fail agent-rejected":              {gemini + with("tools: read_file"), gemini + with("tools: [Read]"), gemini + with("color: red"), gemini + "Text.\n", gemini + with("model: a: b")},
		"warning default-hooks-file-named": {strings.Replace(hookThatRuns("true"), `"demo"`, `"demo", "hooks": "./hooks/hooks.json"`, 1)},
		"warning component-misplaced": {
			skill + front + "-- .claude-plugin/commands/a.md --\n", skill + front + "-- skills/b.md --\n" + front,
			skill + front + "-- skills/group/b/SKILL.md --\n---\nname: b\ndescription: d\n---\n", skill + front + "-- skills/hooks/hooks.json --\n{}\n",
		},
		"warning name-not-portable": {skill + front + "-- aux.md --\n"},
		"pass": {
			skill + front + "-- skills/a/assets/hooks.json --\n{}\n",
			hookThatRuns(`cd "${CLAUDE_PLUGIN_ROOT}" && ./hooks/greet.sh`) + script, hookThatRuns("./gradlew check") + script,
			server(`"args": ["${CLAUDE_PLUGIN_ROOT}/server/main.js"]`), skill + front + "-- docs/demo.gif --\n" + pointer,
			hookThatRuns(`sh '${CLAUDE_PLUGIN_ROOT}/hooks/greet.sh'`) + script, hookThatRuns(`bash -c '"$CLAUDE_PLUGIN_ROOT/hooks/greet.sh"'`) + script,
			running("bash", "a.sh", "source "+lib+" || true"), running("bash", "a.sh", "[ -f "+lib+" ] || exit\n. "+lib), running("bash", "a.sh", "if t; then . "+lib+"; fi"),
			running("bun", "a.mjs", `import "./b"; require("fs")`), running("node", "a.js", `require("./b")`), running("node --import tsx", "a.mjs", `import "./b"`),
			running("node", "a.mjs", `import {createRequire} from "module"; const require = createRequire(import.meta.url); require("./b")`),
			running("uv run --with pyyaml", "a.py", "import yaml"), running("python3", "a.py", "try: import yaml\nexcept ImportError: pass"),
			running("python3", "a.py", "import yaml") + "-- requirements.txt --\npyyaml\n",
			depending("b"), depending("c@open"), matcher("Bash|bash"), matcher("mcp__kit__(edit|read)"), matcher("Edit, Write"), matcher("^(?!Read).*"), matcher("mcp__kit__.*"), matcher("Notebook(Edit|Read)"),
			skill + with("allowed-tools: Bash(git *)\ndisable-model-invocation: true"), skill + front + "-- skills/README.md --\n",
			gemini + with("tools: [read_file, mcp_kit_*]\nmax_turns: 3"), gemini + with("kind: remote\nagent_card_url: https://example.com/card"),
		},
	} {
		for _, tree := range trees {
			if got := verdict(check(t, tree)); got != want {
				t.Errorf("got %q, want %q, for:\n%s", got, want, tree)
			}
		}
	}
}

func TestTheTableOfHostsAgreesWithTheFindings(t *testing.T) {
	direct := hookThatRuns(`"${CLAUDE_PLUGIN_ROOT}/a.sh"`)
	for tree, want := range map[string]string{
		direct + "-- a.sh* --\n#!/bin/sh\n":                            "claude yes 0, codex yes 0, copilot yes 0",
		direct + "-- a.sh* --\n#!/bin/sh\r\n":                          "claude partly 1, codex partly 1, copilot partly 1",
		direct + "-- a.sh* --\n#!/bin/sh\n. \"${0%/*}/b.sh\"\n":        "claude partly 1, codex partly 1, copilot partly 1",
		strings.Replace(hookThatRuns("true"), "Stop", "preToolUse", 1): "claude partly 1, codex partly 1, copilot yes 0",
		"-- .claude-plugin/marketplace.json --\n" + `{"name": "m", "owner": {"name": "o"}, "plugins": [{"name": "a", "source": "./a"}]}` +
			"\n-- a/.claude-plugin/plugin.json --\n" + `{"name": "a", "dependencies": ["b"]}`: "claude no 0",
	} {
		var rows []string
		for _, row := range check(t, tree).Support {
			if row.Targeted || row.Loads != evidence.LoadsNo {
				rows = append(rows, fmt.Sprint(row.Host, " ", row.Loads, " ", row.Faulty["hook"]))
			}
		}
		if got := strings.Join(rows, ", "); got != want {
			t.Errorf("got %q, want %q, for:\n%s", got, want, tree)
		}
	}
}
