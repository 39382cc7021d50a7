package code

import (
	"slices"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/code/value"
)

// agentSettings holds the file that an agent's own command edits for the user.
var agentSettings = map[string]string{
	"claude mcp": "~/.claude.json", "claude config": "~/.claude/settings.json", "claude plugin": "~/.claude/settings.json", "claude plugins": "~/.claude/settings.json",
	"codex mcp": "~/.codex/config.toml", "codex plugin": "~/.codex/config.toml",
	"gemini mcp": "~/.gemini/settings.json", "copilot mcp": "~/.copilot/mcp-config.json",
}

// configuresAgent records a command with which an agent changes its own settings, and the server that it will then start.
func (c invocation) configuresAgent() {
	file := agentSettings[c.name+" "+nth(c.args, 0).Text()]
	if file == "" {
		return
	}
	given := parseOptions(after(c.args, 1), "-s --scope -t --transport -e --env -H --header")
	if verb := given.word(0); !oneOf(verb, "add add-json remove set install i uninstall enable disable") && (verb != "marketplace" || !oneOf(given.word(1), "add remove rm")) {
		return
	}
	if c.name == "claude" && nth(given.values("-s --scope"), 0).Text() == "project" {
		file = map[bool]string{true: ".mcp.json", false: ".claude/settings.json"}[nth(c.args, 0).Text() == "mcp"]
	}
	// The settings get the arguments, and nothing that the server fetches.
	c.with(func(s *scene) { s.traffic = nil }).touches(evidence.Write, value.String(file))
	if end := slices.IndexFunc(c.args, func(arg value.Value) bool { return arg.Text() == "--" }); end >= 0 {
		c.run(c.args[end+1:], value.Opaque)
	}
}
