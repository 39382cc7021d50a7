package installed

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"deps.dev/util/semver"

	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/redact"
	"github.com/waybill-dev/waybill/internal/base/shell"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/formats/compare"
	"github.com/waybill-dev/waybill/internal/host/places"
	"github.com/waybill-dev/waybill/internal/source"
)

// localServer marks a server that Claude Code prefers to any other: one that is managed, or kept for one project in the user's own file.
const localServer = "local"

// servers lists the MCP servers in the hosts' settings.
func (f *finder) servers(scope places.Scope) {
	read := func(host, file, key string) []*Item {
		return f.serversIn(scope, host, file, f.document(scope, host, file).Get(key))
	}
	read("codex", in(scope, "codex", "config.toml"), "mcp_servers")
	read("gemini", in(scope, "gemini", "settings.json"), "mcpServers")
	read("cursor", in(scope, "cursor", "mcp.json"), "mcpServers")
	for _, file := range opencodeSettings(scope) {
		read("opencode", file, "mcp")
	}
	state, user, project := f.claudeState()
	var claudes []*Item
	if scope.IsUser() {
		read("copilot", in(scope, "copilot", "mcp-config.json"), "mcpServers")
		read("mcpb", filepath.Join(desktopFolder(scope), "claude_desktop_config.json"), "mcpServers")
		claudes = f.serversIn(scope, claude, state, user.Get("mcpServers"))
		for _, it := range f.serversIn(scope, claude, filepath.Join(f.system, "managed-mcp.json"), f.managed("managed-mcp.json").Get("mcpServers")) {
			it.Scope, it.key = "system", localServer
		}
	} else {
		read("copilot", in(scope, "copilot", "mcp.json"), "mcpServers")
		read("copilot", filepath.Join(scope.Project, ".vscode", "mcp.json"), "servers")
		claudes = f.serversIn(scope, claude, state, project.Get("mcpServers"))
		for _, it := range claudes {
			it.key = localServer
		}
		for _, it := range read(claude, filepath.Join(scope.Project, ".mcp.json"), "mcpServers") {
			listed := func(key string) bool {
				return slices.Contains(append(f.claudeSetting(key).Strings(), project.Get(key).Strings()...), it.Name)
			}
			if listed("disabledMcpjsonServers") {
				it.deactivate(Disabled, "it was declined for this project")
			} else if !listed("enabledMcpjsonServers") && !f.claudeSetting("enableAllProjectMcpServers").True() {
				it.deactivate(compare.Unknown, "the host asks before it starts a project's server")
			}
		}
	}
	for _, it := range claudes {
		if slices.Contains(project.Get("disabledMcpServers").Strings(), it.Name) {
			it.deactivate(Disabled, "it is switched off for this project")
		}
	}
}

func (f *finder) serversIn(scope places.Scope, host, file string, servers *document.Node) (items []*Item) {
	for _, server := range servers.Members() {
		it := f.add(scope, host, Server, server.Key, file)
		items = append(items, it)
		argv := append(server.Get("command").Strings(), server.Get("args").Strings()...)
		address := cmp.Or(server.Get("url").Str(), server.Get("httpUrl").Str())
		it.installer, it.IntegrityReason, it.skipped = host, "only its declaration is kept here", "it is a program of your own choosing"
		switch {
		case server.Get("enabled").False() || server.Get("disabled").True():
			it.deactivate(Disabled, "its declaration switches it off")
		case len(argv) == 0 && address == "":
			it.deactivate(WillNotLoad, "it has neither a command nor an address")
		case len(argv) > 0 && filepath.IsAbs(argv[0]) && !strings.ContainsAny(argv[0], "$ ") && !exists(argv[0]):
			it.deactivate(WillNotLoad, "its program does not exist")
		}
		for _, started := range shell.StartedBy(argv) {
			if !started.Direct && filepath.IsAbs(started.Path) && !exists(started.Path) {
				it.deactivate(WillNotLoad, "its script, "+f.shown(started.Path)+", does not exist")
			}
		}
		switch a, floats := launched(argv); {
		case address != "":
			it.skipped = "it runs on someone else's machine, and can change at any time"
		case a.Kind == source.NPM:
			f.followPackage(it, a)
		case floats:
			it.Freshness, it.skipped = Floating, "it starts whatever "+redact.MaskTokens(a.Location)+" is newest; name a version"
		}
		it.Declaration, it.server, it.file = declaration(server, nil), server, file
	}
	return items
}

// ServerNamed returns a file of settings that holds one server alone, or nil if no host has one of that name.
func ServerNamed(ctx context.Context, name string) (*snapshot.Snapshot, error) {
	found, err := Find(ctx, Options{Name: name})
	if err != nil {
		return nil, err
	}
	var first *Item
	for _, it := range found.Items {
		if it.server == nil || it.Name != name {
			continue
		}
		if first = cmp.Or(first, it); first.server.Canonical() != it.server.Canonical() {
			return nil, fmt.Errorf("different servers have this name; give the file that declares one, such as %s or %s", first.Path, it.Path)
		}
	}
	if first == nil {
		return nil, nil
	}
	key, _ := json.Marshal(name)
	snap := oneFile(first.Host+".json", fmt.Appendf(nil, `{"mcpServers": {%s: %s}}`, key, first.server.Canonical()))
	snap.Name, snap.Lone, snap.Origin.SourceKind, snap.Origin.Source = name, true, "file", name
	return snap, nil
}

// followPackage checks an exact npm version against the latest. Anything looser is floating.
func (f *finder) followPackage(it *Item, a source.Address) {
	if it.source = a.String(); !isExact(a.Ref) {
		it.Freshness, it.skipped = Floating, "it starts whatever "+a.Location+"@"+cmp.Or(a.Ref, "latest")+" then is; name a version"
		it.update = command("npm", "view", a.Location, "version")
		return
	}
	latest := source.Address{Kind: source.NPM, Location: a.Location}
	it.Version, it.rearranged, it.published, it.latest = a.Ref, true, f.at(a, "."), f.fresh(latest, f.at(latest, "."))
	it.update = command("waybill", "review", a.String(), latest.String())
}

func isExact(version string) bool {
	return isSemantic(strings.TrimPrefix(version, "v"))
}

// isSemantic reports whether a version is written in full, which 1.2 and 1.x are not.
func isSemantic(version string) bool {
	parsed, err := semver.NPM.Parse(version)
	return err == nil && !parsed.IsWildcard() && parsed.Canon(true) == version
}

// launched returns the package or image that a command fetches as it starts, and whether its version can change.
func launched(argv []string) (a source.Address, floats bool) {
	argv = strings.Fields(strings.Join(argv, " "))
	for i, word := range argv {
		program, rest := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(word), ".cmd"), ".exe"), argv[i+1:]
		if len(rest) > 0 && slices.Contains([]string{"dlx", "exec", "x", "run"}, rest[0]) {
			program, rest = program+" "+rest[0], rest[1:]
		}
		switch program {
		case "npx", "bunx", "pnpx", "pnpm dlx", "yarn dlx", "npm exec", "npm x", "bun x":
			if a, err := source.Parse("npm:" + operand(rest, "--registry", "--cache")); err == nil && a.Location[0] != '.' {
				return a, !isExact(a.Ref)
			}
		case "uvx", "pipx run":
			spec := operand(rest, "--python", "-p", "--with", "--index", "--index-url")
			_, version, _ := strings.Cut(strings.Replace(spec, "==", "@", 1), "@")
			return source.Address{Location: filepath.Base(spec)}, spec != "" && !strings.ContainsAny(spec[:1], "./$") && (version == "" || version == "latest")
		case "docker run", "podman run":
			image := operand(rest, "-e", "--env", "--env-file", "-v", "--volume", "--mount", "-p", "--name", "--network", "-w", "-u", "--user", "--pull", "--platform", "--entrypoint")
			return source.Address{Location: image}, image != "" && (!strings.Contains(filepath.Base(image), ":") || strings.HasSuffix(image, ":latest"))
		}
	}
	return source.Address{}, false
}

// operand returns the first word that is no flag, and no value of the flags named.
func operand(words []string, withValues ...string) string {
	for i := 0; i < len(words); i++ {
		if flag, value, _ := strings.Cut(words[i], "="); value != "" && slices.Contains([]string{"--package", "--from", "--spec"}, flag) {
			return value
		} else if slices.Contains(withValues, words[i]) {
			i++
		} else if words[i][0] != '-' {
			return words[i]
		}
	}
	return ""
}

// declaration returns a server as a plugin that holds it alone. It is stored, so its secrets are left out.
// argv, if set, stands for its command and arguments.
func declaration(server *document.Node, argv []string) *snapshot.Snapshot {
	fields := maskedFields(server)
	if argv != nil {
		fields["command"] = strings.Split(redact.Mask(strings.Join(argv, " ")), " ")
	}
	if argv, isList := fields["command"].([]string); isList {
		fields["command"], fields["args"] = argv[0], argv[1:]
	}
	data, _ := json.MarshalIndent(map[string]any{"mcpServers": map[string]any{server.Key: fields}}, "", "  ")
	return oneFile(".mcp.json", data)
}

func maskedFields(declared *document.Node) map[string]any {
	fields := map[string]any{}
	for _, field := range declared.Members() {
		values := map[string]string{}
		for _, member := range field.Members() {
			values[member.Key] = fmt.Sprintf("(%.2x)", sha256.Sum256([]byte(member.Canonical())))
		}
		switch {
		case field.Is(document.Object):
			fields[field.Key] = values
		case field.Is(document.Array):
			fields[field.Key] = strings.Split(redact.Mask(strings.Join(field.Strings(), " ")), " ")
		default:
			fields[field.Key] = redact.Mask(field.Scalar())
		}
	}
	return fields
}
