package host

import (
	"path"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/reason"
	s "github.com/waybill-dev/waybill/internal/base/schema"
)

const (
	claudeManifest    = ".claude-plugin/plugin.json"
	claudeMarketplace = ".claude-plugin/marketplace.json"
)

// claude is Claude Code's plugin format. Where its reference is silent, the
// rules follow what version 2.1.358 loaded.
var claude = &Format{
	Name:    "claude",
	Title:   "Claude Code",
	IsAgent: true,
	Places: &Places{
		Project: ".claude", User: ".claude", Variable: "CLAUDE_CONFIG_DIR",
		Plugins: "skills", ProjectPlugins: true, Manifests: []string{claudeManifest}, Restart: "run /reload-plugins, or " + newSession,
	},
	Manifests:        []string{claudeManifest},
	Marketplaces:     []string{claudeMarketplace},
	MarketplaceShape: claudeMarketplaceShape,
	Folders:          []string{".claude", "skills", "commands", "agents", "hooks", "workflows", "output-styles", "monitors", "themes", "bin"},
	RootVariables:    []string{"CLAUDE_PLUGIN_ROOT"},
	RejectsBOM:       []Role{RoleHooks, RoleServers},
	Read:             readClaude,
	ReadProject:      readClaudeProject,
	ProjectFolder:    ".claude",
}

// claudeComponentKeys are the manifest's keys that declare components.
var claudeComponentKeys = []string{
	"skills", "commands", "agents", "hooks", "mcpServers", "lspServers", "outputStyles", "workflows", "themes", "monitors",
	"experimental", "settings", "userConfig", "channels", "dependencies",
}

// claudeMetadataKeys are the keys of a manifest or marketplace entry that change nothing about what runs.
var claudeMetadataKeys = []string{
	"$schema", "name", "displayName", "version", "description", "author", "homepage", "repository", "license", "keywords",
	"metadata", "types", "icon", "documentationUrl", "supportUrl", "privacyPolicyUrl", "termsOfServiceUrl", "engines",
	"category", "tags", "relevance", "interface",
}

// OnlyDescribes reports whether a key of a manifest or a marketplace's entry changes nothing that runs.
func OnlyDescribes(key string) bool { return slices.Contains(claudeMetadataKeys, key) }

// claudeMarketplaceShape holds what Claude Code needs before it adds a marketplace, or installs an entry.
func claudeMarketplaceShape() s.Rule {
	return func(root *document.Node) []s.Violation {
		source := func(n *document.Node) []s.Violation {
			if n.Is(document.String) && !strings.HasPrefix(n.Text, ".") && root.Get("metadata", "pluginRoot") == nil {
				return s.Wrong(n, "must start with ./ unless metadata.pluginRoot is set")
			}
			return nil
		}
		return s.Object(s.Fields{
			"name!": s.Match("a name without spaces", `\S+`), "owner!": s.Object(s.Fields{"name!": s.Filled, "*": s.Any}), "*": s.Any,
			"plugins": s.OneOrMany(s.Object(s.Fields{"source": source, "*": s.Any})),
		})(root)
	}
}

// claudePlugin is a plugin while it is read.
type claudePlugin struct {
	*plugin
	// entry is nil if no marketplace lists the plugin.
	entry *document.Node
}

func readClaude(r *Reader) {
	p := &claudePlugin{plugin: &plugin{Reader: r}, entry: r.listing.Entry}
	file := r.first(claudeManifest)
	if file == "" && p.entry == nil && !p.hasDefaultLayout() {
		return
	}
	var manifest config
	if file != "" {
		manifest = r.json(file, RoleManifest, evidence.Automatic)
		p.manifest = r.object(manifest, evidence.Automatic)
		p.checkManifest(manifest)
	}
	if r.shared {
		r.identify(r.listing.Name, "")
	}
	r.identify(p.manifest.Get("name").Str(), p.manifest.Get("version").Scalar())
	r.identify(r.listing.Name, p.entry.Get("version").Scalar())
	r.pkg.Schema, r.pkg.APIRange = safeName(p.manifest.Get("$schema").Str()), safeName(p.manifest.Get("engines", "claude-code").Str())

	components := r.collect(p.readComponents)
	if file == "" && p.entry == nil && r.skillIn(r.root) != "" && !r.has(r.in("skills")) {
		r.identify(components[0].Name, skillVersion(components[0]))
		r.claim(TypeSkill)
	}
	p.settle(components, file != "" && p.manifest == nil)
}

// hasDefaultLayout reports whether a folder with no manifest is meant as a plugin.
// Claude Code would load any folder, but one made for another host is not counted as its own.
func (p *claudePlugin) hasDefaultLayout() bool {
	if p.marketplaces[p.root] && p.skillIn(p.root) == "" || p.hasManifest && !p.narrowed && (!p.markedOnly || p.first(defaultHooksFile) == "") {
		return false
	}
	hasPages := func(folder string) bool {
		return slices.ContainsFunc(p.List(p.in(folder)), func(name string) bool { return hasExtension(name, ".md") })
	}
	return p.skillIn(p.root) != "" || hasPages("commands") || hasPages("agents") || hasPages("output-styles") ||
		p.first("skills", defaultHooksFile, ".lsp.json", "monitors/monitors.json") != "" ||
		p.first(".mcp.json") != "" && (p.root != "." || p.noProject) // by itself, it is a project's
}

func (p *claudePlugin) checkManifest(file config) {
	name := p.manifest.Get("name")
	switch {
	case file.invalid != nil:
		p.reject(reason.ManifestRejected, file.faultAt(), file.invalid.Cause)
	case file.root == nil:
	case name == nil:
		p.reject(reason.ManifestRejected, FileStart(file.path), "name is missing")
	case name.Str() == "" || strings.ContainsAny(name.Text, " \t\n@:/\\"):
		p.reject(reason.ManifestRejected, name.At(), "name must be a string without spaces, slashes, @ or :")
	}
	if p.manifest != nil {
		p.checkFields()
	}
	if p.entry.Get("strict").False() {
		for _, key := range claudeComponentKeys {
			if declared := p.entry.Get(key); declared != nil {
				p.reject(reason.EntryConflict, declared.At(), key)
			}
		}
	}
}

// checkFields tells the faults that cost the whole plugin from those that cost only their field.
func (p *claudePlugin) checkFields() {
	paths, config := s.OneOrMany(s.String), s.OneOrMany(s.Either("a path or an object", s.String, s.Map(s.Any)))
	p.require(s.Object(s.Fields{"skills": paths, "agents": paths, "commands": config, "hooks": config, "mcpServers": config, "*": s.Any}))
	p.require(s.Object(s.Fields{"version": s.String, "*": s.Any, "userConfig": s.Map(s.Object(s.Fields{
		"type!": inputType(), "title!": s.String, "description!": s.String, "required": s.Bool, "multiple": s.Bool, "sensitive": s.Bool,
		"default": s.Any, "options": s.Any, "min": s.Number, "max": s.Number,
	}))}))
	for _, v := range s.Object(s.Fields{
		"author": s.Object(s.Fields{"name!": s.Filled, "*": s.Any}), "description": s.String, "homepage": s.URL,
		"repository": s.String, "license": s.String, "keywords": s.Strings, "*": s.Any,
	})(p.manifest) {
		p.warn(reason.FieldIgnored, v.At, v.Problem)
	}
}

// values returns what the manifest and then the marketplace entry declare under a key.
func (p *claudePlugin) values(keys ...string) []*document.Node {
	return slices.Concat(p.manifest.Get(keys...).OneOrMany(), p.entry.Get(keys...).OneOrMany())
}

// path returns where a declared path leads, or "" if the host drops it.
func (p *claudePlugin) path(node *document.Node, when evidence.When) string {
	if !node.Is(document.String) {
		p.odd(node, when)
		return ""
	}
	if !strings.HasPrefix(node.Text, "./") && node.Text != "." {
		p.reject(reason.ManifestRejected, node.At(), "a path must start with ./")
	}
	return p.declaredPath(node, p.root, when)
}

// paths returns the declared paths, each once.
func (p *claudePlugin) paths(nodes []*document.Node, when evidence.When) []string {
	var found []string
	for _, node := range nodes {
		if target := p.path(node, when); target != "" && !slices.Contains(found, target) {
			found = append(found, target)
		}
	}
	return found
}

func (p *claudePlugin) readComponents() {
	p.readSkills()
	if p.manifest == nil && p.entry == nil && p.Lone {
		return
	}
	p.readCommands()
	p.readAgents()
	p.readFiles("outputStyles", "output-styles", ".md", p.outputStyle)
	p.readFiles("workflows", "workflows", ".js", p.workflow)
	p.readFiles("themes", "themes", ".json", func(file, _ string) {
		p.add("theme", stem(file), evidence.Unreferenced, FileStart(file)).Reads = []string{file}
	})
	p.readHooks()
	p.readServers()
	p.readMonitors()
	p.readBin()
	p.readSettings()
	p.readInputs()
	p.readDependencies()
	p.readOtherKeys()
}

// readFiles reads a kind of component whose declared paths replace its default folder.
func (p *claudePlugin) readFiles(key, defaultFolder, extension string, read func(file, folder string)) {
	p.replacing(slices.Concat(p.values(key), p.values("experimental", key)), key, defaultFolder, func(target string, once func(string) bool) {
		files := []string{target}
		if p.File(target) == nil {
			files = p.children(target, evidence.Invoked)
		}
		for _, file := range files {
			if (hasExtension(file, extension) || file == target && file != p.in(defaultFolder)) && !p.IsFolder(file) && once(file) {
				read(file, target)
			}
		}
	})
}

// replacing reads the declared paths of a key, and then the default folder, whose
// files do not load if the manifest lists others. once is true the first time it sees a file.
func (p *claudePlugin) replacing(declared []*document.Node, key, defaultFolder string, read func(target string, once func(string) bool)) {
	seen := map[string]bool{}
	once := func(file string) bool {
		first := !seen[file]
		seen[file] = true
		return first
	}
	for _, target := range p.paths(declared, evidence.Invoked) {
		read(target, once)
	}
	replaced := p.manifest.Get(key) != nil || p.manifest.Get("experimental", key) != nil || p.manifest == nil && p.entry.Get(key) != nil
	if replaced && p.shared {
		return
	}
	for _, c := range p.collect(func() { read(p.in(defaultFolder), once) }) {
		if replaced {
			c.Disable(reason.NotListed)
		}
	}
}

func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }
