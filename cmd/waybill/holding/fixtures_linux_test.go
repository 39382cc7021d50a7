package holding

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// server answers just enough of MCP for a host to keep it.
const server = `require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method, params} = JSON.parse(line)
  const result = method == "initialize" ? {protocolVersion: params.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: "s", version: "1"}} : {tools: []}
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, result}))
})
`

// publish is "publish MARKETPLACE REVISION PLUGIN...". Each plugin has a hook and a server that log their revision, and the files
// of the folder "extra/PLUGIN", where "manifest" has a word for each further field. It also publishes that revision of the package "helper", which the package "tool" logs as a server.
func publish(ts *testscript.TestScript, _ bool, args []string) {
	market, revision, log := args[0], args[1], ts.MkAbs("log")
	repository := ts.MkAbs("git/" + market + ".git")
	write := func(name, format string, values ...any) {
		ts.Check(os.MkdirAll(filepath.Dir(name), 0o755))
		ts.Check(os.WriteFile(name, fmt.Appendf(nil, format, values...), 0o644))
	}
	logs := func(what string) string {
		return fmt.Sprintf("require('fs').appendFileSync(%q, %s + '\\n')\n", log, what)
	}
	var entries []string
	for _, name := range args[2:] {
		dir := filepath.Join(repository, "plugins", name)
		ts.Check(os.RemoveAll(dir))
		if extra := ts.MkAbs("extra/" + name); isThere(extra) {
			ts.Check(os.CopyFS(dir, os.DirFS(extra)))
		}
		write(dir+"/.claude-plugin/plugin.json", `{%s"name": %q, "version": "1.0.%s"}`, strings.Join(words(dir+"/manifest"), " "), name, revision)
		write(dir+"/hooks/hooks.json", `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "sh \"${CLAUDE_PLUGIN_ROOT}/hook.sh\""}]}]}}`)
		ts.Check(os.Symlink("hook.sh", dir+"/link.sh"))
		write(dir+"/hook.sh", "echo %s.hook=%s >>%s\necho $CLAUDE_PLUGIN_DATA $CLAUDE_PLUGIN_OPTION_COLOUR >%[3]s.%[1]s\n", name, revision, log)
		if !isThere(dir + "/.mcp.json") {
			write(dir+"/.mcp.json", `{"mcpServers": {%q: {"command": "node", "args": ["-e", %q]}}}`, name, logs("'"+name+".server="+revision+"'")+server)
		}
		entries = append(entries, fmt.Sprintf(`{"name": %q, "source": "./plugins/%[1]s"}`, name))
	}
	write(repository+"/.claude-plugin/marketplace.json", `{"name": %q, "owner": {"name": "example"}, "plugins": [%s]}`, market, strings.Join(entries, ", "))
	ts.Check(ts.Exec("sh", "-c", `cd "$0" && git init -q -b main && git add -A && git commit -qm "$1"`, repository, revision))

	write(ts.MkAbs("registry/helper/1.0."+revision+"/package.json"), `{"name": "helper", "version": "1.0.%s"}`, revision)
	write(ts.MkAbs("registry/helper/1.0."+revision+"/index.js"), "module.exports = %s\n", revision)
	write(ts.MkAbs("registry/tool/1.0.0/package.json"), `{"name": "tool", "version": "1.0.0", "bin": "cli.js", "dependencies": {"helper": "^1.0.0"}}`)
	write(ts.MkAbs("registry/tool/1.0.0/cli.js"), "#!/usr/bin/env node\n%s", logs(`process.argv[2] + '=' + require('helper')`)+server)
}

func isThere(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

func words(file string) []string {
	data, _ := os.ReadFile(file)
	return slices.Compact(slices.Sorted(slices.Values(strings.Fields(string(data)))))
}

// awaitLog keeps a host's turn going until its servers, which it does not wait for, have started.
func awaitLog(log, awaited string) {
	for i := 0; i < 600 && len(words(log)) < len(words(awaited)); i++ {
		time.Sleep(50 * time.Millisecond)
	}
}

// runs is "runs HOST LINE...": it has a host take one turn, and requires that exactly those lines were logged.
func runs(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs("log"), nil, 0o644))
	ts.Check(os.WriteFile(ts.MkAbs("awaited"), []byte(strings.Join(args[1:], " ")), 0o644))
	if args[0] == "claude" {
		ts.Check(ts.Exec("claude", "-p", "hi", "--output-format", "stream-json", "--verbose"))
	} else {
		ts.Check(ts.Exec("codex", "exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", "hi"))
	}
	if got, want := words(ts.MkAbs("log")), words(ts.MkAbs("awaited")); !slices.Equal(got, want) {
		ts.Fatalf("%s ran %v, want %v", args[0], got, want)
	}
}
