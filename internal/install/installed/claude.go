package installed

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/ondisk"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/formats/compare"
	"github.com/waybill-dev/waybill/internal/formats/lockfile"
	"github.com/waybill-dev/waybill/internal/host/places"
	"github.com/waybill-dev/waybill/internal/source"
)

const claude = "claude"

var notInDataNames = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// hostMade allows what hosts and package managers add to a plugin after it is copied.
// An upgrade in Codex leaves its record in the marketplace's root, which may be the plugin's.
var hostMade = compare.Rules{Dependencies: true, MayAdd: func(p string) bool {
	return snapshot.Within(p, ".mcpb-cache") || p == ".codex-marketplace-install.json"
}}

func (f *finder) claudeLocalPlugin(scope places.Scope, name, abs string) {
	it := f.add(scope, claude, Plugin, name, abs)
	it.key = name + "@skills-dir"
	_, _, project := f.claudeState()
	if f.claudeSetting("enabledPlugins", it.key).False() {
		it.deactivate(Disabled, "the host's settings switch it off")
	} else if !scope.IsUser() && !project.Get("hasTrustDialogAccepted").True() {
		it.deactivate(compare.Unknown, "a project's plugins load only once the project is trusted")
	}
}

func (f *finder) claudePlugins(scope places.Scope) {
	folder := f.claudeFolder()
	file := filepath.Join(folder, "installed_plugins.json")
	plugins := f.document(f.user, claude, file).Get("plugins")
	if scope.IsUser() {
		plugins = f.lock(scope, claude, file, "version", "plugins", "1", "2")
		f.claudeLeftovers(folder, plugins)
	} else if version := f.documents[file].Get("version").Scalar(); exists(file) && version != "1" && version != "2" {
		return
	}
	for _, plugin := range plugins.Members() {
		if name, origin, _ := strings.Cut(plugin.Key, "@"); origin != "builtin" {
			for _, entry := range recordsFor(scope, plugin) {
				f.claudePlugin(scope, name, plugin.Key, entry)
			}
		}
	}
	if plugins != nil || !exists(file) {
		f.claudeUninstalled(scope, plugins)
	}
}

func (f *finder) claudePlugin(scope places.Scope, name, key string, entry *document.Node) {
	m := f.claudeMarket(key)
	cached, clone, listing, root := f.rerooted(entry.Get("installPath").Str(), "cache"), m.clone, m.entry, m.root
	if relative := entry.Get("entryDeclarations", "relativeSource").Str(); root == "" && listing == nil && relative != "" {
		root = path.Clean(relative)
	}
	if cached == "" {
		cached = in(f.user, claude, "plugins", "cache", key)
	}
	from, commit := m.known.Get("source"), entry.Get("gitCommitSha").Str()
	c := claim{installer: claude, key: key, basis: "commit", rules: hostMade}
	flag := "--scope " + command(cmp.Or(entry.Get("scope").Str(), "user"))
	c.reinstall = then(command("claude", "plugin", "uninstall", key, "--keep-data")+" "+flag, command("claude", "plugin", "install", key)+" "+flag)
	refresh := command("claude", "plugin", "marketplace", "update", m.name)
	c.update, c.updateSameVersion = then(refresh, command("claude", "plugin", "update", key)+" "+flag), then(refresh, c.reinstall)

	dir := cached
	a, err := MarketAddress(from, clone)
	switch {
	case err != nil:
		c.skipped = errUnsupported.Error()
	case a.Kind == source.Local && root != "":
		// A marketplace that is a folder is run where it is, and the cache keeps only how it was at the install.
		dir, c.inPlace, c.basis = filepath.Join(clone, root), true, "install-copy"
		c.source, c.published = f.describe(a), f.at(source.Address{Kind: source.Local, Location: cached}, ".")
	default:
		c.source, c.follows, c.latest = f.describe(a), a, f.fresh(a, f.listed(a, name))
	}
	if !c.inPlace {
		c.published = f.claudePublished(a, clone, root, commit, entry.Get("version").Str(), listing)
	}
	it := f.add(scope, claude, Plugin, name, dir)
	it.claim, it.Version, it.Replaced = c, entry.Get("version").Str(), replacedBeside(cached)
	declares := slices.ContainsFunc([]string{"skills", "commands", "agents", "hooks", "mcpServers", "lspServers"}, func(key string) bool { return listing.Get(key) != nil })
	files, _ := os.ReadDir(dir)
	why, remedy := f.lacks(m, name)
	switch by, on := f.enabling(key); {
	case !on:
		it.deactivate(Disabled, "the host's settings do not enable it")
	case by.ignored != "":
		it.deactivate(WillNotLoad, "the host ignores "+f.shown(by.abs)+", which enables it")
	case why != "":
		it.deactivate(WillNotLoad, why)
		it.enable = remedy
	case !exists(dir):
		it.deactivate(WillNotLoad, "its folder has gone")
	case !declares && !slices.ContainsFunc(files, func(file os.DirEntry) bool { return !ondisk.Litter(file.Name()) }):
		it.deactivate(WillNotLoad, "its folder is empty")
	case listing.Get("strict").False() && declares && exists(filepath.Join(dir, claudeManifest)):
		it.deactivate(WillNotLoad, "its strict: false entry declares components beside a plugin.json")
	}
}

// claudePublished fetches a plugin at its recorded commit, from the host's own clone if that has it.
func (f *finder) claudePublished(market source.Address, clone, root, commit, version string, listing *document.Node) fetch {
	a := market
	if root == "" {
		var err error
		if a, err = lockfile.ListedAddress(listing); err != nil {
			return nil
		} else if a.Kind == source.NPM {
			commit = version
		}
	}
	if a.Ref = commit; a.Kind == "" || a.Kind == source.Local || a.Kind == source.Git && (len(commit) < 7 || strings.Trim(commit, "0123456789abcdef") != "") {
		return nil
	}
	return func(ctx context.Context) (located, error) {
		if root != "" && exists(filepath.Join(clone, ".git")) {
			if found, err := f.at(source.Address{Kind: source.Git, Location: clone, Ref: commit}, root)(ctx); err == nil {
				return found, nil
			}
		}
		return f.at(a, cmp.Or(root, "."))(ctx)
	}
}

// MarketAddress reads the source of one of Claude Code's marketplaces, whose copy is in clone.
func MarketAddress(from *document.Node, clone string) (source.Address, error) {
	switch kind := from.Get("source").Str(); kind {
	case "github":
		return gitAddress(from.Get("repo").Str(), from.Get("ref").Str(), true)
	case "git":
		return gitAddress(from.Get("url").Str(), from.Get("ref").Str(), false)
	case "directory":
		return source.Address{Kind: source.Local, Location: clone}, nil
	}
	return source.Address{}, errUnsupported
}

// listedIn returns a plugin's entry in a marketplace, and its folder unless it is elsewhere.
func listedIn(read func(string) ([]byte, error), name string) (entry *document.Node, root string) {
	for _, file := range []string{".claude-plugin/marketplace.json", ".agents/plugins/marketplace.json", ".github/plugin/marketplace.json"} {
		data, _ := read(file)
		doc, invalid := document.ParseJSON(file, data)
		if invalid != nil {
			continue
		}
		if entry, root = Listed(doc.Root, name); entry != nil {
			return entry, root
		}
	}
	return nil, ""
}

// Listed is listedIn for a marketplace's list that has been read.
func Listed(market *document.Node, name string) (entry *document.Node, root string) {
	for _, entry := range market.Get("plugins").Items() {
		if entry.Get("name").Str() == name {
			return entry, ListedRoot(market, entry)
		}
	}
	return nil, ""
}

// ListedRoot returns the folder of a marketplace that one of its entries names, or "" if the plugin is elsewhere.
func ListedRoot(market, entry *document.Node) string {
	root := entry.Get("source").Str()
	if entry.Get("source", "source").Str() == "local" {
		root = entry.Get("source", "path").Str()
	} else if root != "" && root[0] != '.' {
		root = path.Join(market.Get("metadata", "pluginRoot").Str(), root)
	}
	if root == "" || !filepath.IsLocal(root) {
		return ""
	}
	return path.Clean(root)
}

// listed fetches what a marketplace now lists under a name.
func (f *finder) listed(market source.Address, name string) fetch {
	return func(ctx context.Context) (located, error) {
		snap, err := f.open(ctx, market)
		if err != nil {
			return located{}, err
		}
		entry, root := listedIn(func(p string) ([]byte, error) { return snap.File(p).Bytes() }, name)
		if entry == nil {
			return located{}, errRemoved
		} else if root != "" {
			return f.at(market, root)(ctx)
		}
		a, err := lockfile.ListedAddress(entry)
		if err != nil {
			return located{}, errUnsupported
		}
		return f.fresh(a, f.at(a, "."))(ctx)
	}
}

// replacedBeside returns the version that the host replaced last, of those that it still keeps.
func replacedBeside(cached string) (latest string) {
	var when time.Time
	versions, _ := os.ReadDir(filepath.Dir(cached))
	for _, version := range versions {
		dir := filepath.Join(filepath.Dir(cached), version.Name())
		if marker, err := os.Stat(filepath.Join(dir, ".orphaned_at")); err == nil && dir != cached && !marker.ModTime().Before(when) {
			latest, when = dir, marker.ModTime()
		}
	}
	return latest
}

// claudeLeftovers lists what no install uses, in any project.
func (f *finder) claudeLeftovers(folder string, plugins *document.Node) {
	used := map[string]bool{}
	for _, plugin := range plugins.Members() {
		used[strings.ToLower(notInDataNames.ReplaceAllString(plugin.Key, "-"))] = true
		for _, entry := range plugin.OneOrMany() {
			used[realPath(f.rerooted(entry.Get("installPath").Str(), "cache"))] = true
		}
	}
	note := func(kind, abs string) { f.leftovers = append(f.leftovers, leftover{f.user, claude, kind, abs}) }
	below := func(abs string) []string {
		names := f.list(f.user, claude, abs)
		for i, name := range names {
			names[i] = filepath.Join(abs, name)
		}
		return slices.DeleteFunc(names, func(abs string) bool { return !isFolder(abs) || used[realPath(abs)] })
	}
	for _, market := range below(filepath.Join(folder, "cache")) {
		if strings.HasPrefix(filepath.Base(market), "temp_") {
			note("temporary", market)
			continue
		}
		for _, plugin := range below(market) {
			for _, version := range below(plugin) {
				if exists(filepath.Join(version, ".orphaned_at")) {
					note("replaced-version", version)
				}
			}
		}
	}
	for _, data := range below(filepath.Join(folder, "data")) {
		name := filepath.Base(data)
		inNoRecord := slices.ContainsFunc(unrecordedOrigins, func(origin string) bool { return strings.HasSuffix(name, "-"+origin) })
		if plugins != nil && !inNoRecord && !used[strings.ToLower(name)] {
			note("plugin-data", data)
		}
	}
}
