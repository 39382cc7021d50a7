package installed

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"deps.dev/util/semver"

	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/ondisk"
	"github.com/waybill-dev/waybill/internal/base/redact"
	"github.com/waybill-dev/waybill/internal/formats/compare"
	"github.com/waybill-dev/waybill/internal/host/places"
	"github.com/waybill-dev/waybill/internal/source"
)

const noRecord = "the host keeps no record of its source that waybill reads"

// otherPlugins lists the plugins of every host but Claude Code.
func (f *finder) otherPlugins(scope places.Scope) {
	if scope.IsUser() {
		f.codexPlugins()
		f.geminiExtensions()
		f.copilotPlugins()
		f.cursorPlugins()
		f.desktopBundles()
		f.dshBundles()
	}
	for _, folder := range [][2]string{{"opencode", "plugins"}, {"opencode", "plugin"}, {"pi", "extensions"}} {
		dir := in(scope, folder[0], folder[1])
		for _, name := range f.list(scope, folder[0], dir) {
			if abs := filepath.Join(dir, name); isFolder(abs) {
				f.add(scope, folder[0], Plugin, name, abs).deactivate(compare.Unknown, "whether the host loads this folder is not checked")
			} else if slices.Contains([]string{".js", ".mjs", ".ts"}, filepath.Ext(name)) {
				f.add(scope, folder[0], Files, name, dir).only = []string{name}
			}
		}
	}
	for _, file := range opencodeSettings(scope) {
		for _, spec := range f.document(scope, "opencode", file).Get("plugin").Items() {
			f.listedPackage(scope, "opencode", file, cmp.Or(append(spec.Strings(), "")[0], "unnamed"))
		}
	}
	file := in(scope, "pi", "settings.json")
	for _, spec := range f.document(scope, "pi", file).Get("packages").Items() {
		f.listedPackage(scope, "pi", file, cmp.Or(spec.Str(), spec.Get("source").Str(), "unnamed"))
	}
}

func opencodeSettings(scope places.Scope) []string {
	files := []string{in(scope, "opencode", "opencode.json"), in(scope, "opencode", "opencode.jsonc")}
	if !scope.IsUser() {
		files = append(files, filepath.Join(scope.Project, "opencode.json"), filepath.Join(scope.Project, "opencode.jsonc"))
	}
	return files
}

// listedPackage records a package that a host's settings name, and that the host fetches by itself.
func (f *finder) listedPackage(scope places.Scope, host, file, spec string) {
	a, err := source.Parse("npm:" + strings.TrimPrefix(spec, "npm:"))
	name := a.Location
	if err != nil || spec[0] == '.' {
		name, a = redact.MaskTokens(filepath.Base(spec)), source.Address{}
	}
	it := f.add(scope, host, Server, name, file)
	it.Kind, it.installer, it.skipped = Plugin, host, noRecord
	if it.IntegrityReason = "the host's copy of it is not looked for"; a.Kind == source.NPM {
		f.followPackage(it, a)
	}
}

// cached lists a cache of MARKETPLACE/PLUGIN/VERSION folders, giving each plugin's versions.
func (f *finder) cached(host string, each func(market, name string, versions []string)) {
	cache := in(f.user, host, "plugins", "cache")
	for _, market := range f.list(f.user, host, cache) {
		for _, name := range f.list(f.user, host, filepath.Join(cache, market)) {
			var versions []string
			for _, version := range f.list(f.user, host, filepath.Join(cache, market, name)) {
				if abs := filepath.Join(cache, market, name, version); isFolder(abs) {
					versions = append(versions, abs)
				}
			}
			if len(versions) > 0 {
				each(market, name, versions)
			}
		}
	}
}

// ByCodexPreference puts last the version that Codex runs: "local", or else the highest.
func ByCodexPreference(a, b string) int {
	a, b = filepath.Base(a), filepath.Base(b)
	switch {
	case a == "local":
		return 1
	case b == "local":
		return -1
	case isSemantic(a) && isSemantic(b):
		return semver.NPM.Compare(a, b)
	}
	return strings.Compare(a, b)
}

func (f *finder) codexPlugins() {
	const codex = "codex"
	config := f.document(f.user, codex, in(f.user, codex, "config.toml"))
	f.cached(codex, func(market, name string, versions []string) {
		if market == "openai-bundled" {
			return
		}
		dir, key := slices.MaxFunc(versions, ByCodexPreference), name+"@"+market
		for _, other := range versions {
			if other != dir {
				f.leftovers = append(f.leftovers, leftover{f.user, codex, "replaced-version", other})
			}
		}
		it := f.add(f.user, codex, Plugin, name, dir)
		it.Version, it.claim = filepath.Base(dir), claim{installer: codex, key: key, skipped: noRecord, rules: hostMade, dropsLinks: true}
		it.reinstall = command("codex", "plugin", "add", key)
		from := config.Get("marketplaces", market)
		a, err := source.Address{Kind: source.Local, Location: from.Get("source").Str()}, error(nil)
		if it.update = it.reinstall; from.Get("source_type").Str() == "git" {
			a, err = gitAddress(a.Location, from.Get("ref").Str(), false)
			it.update = then(command("codex", "plugin", "marketplace", "upgrade", market), it.reinstall)
		}
		if err == nil && a.Location != "" {
			it.source, it.follows, it.latest = f.describe(a), a, f.fresh(a, f.listed(a, name))
		}
		if entry := config.Get("plugins", key); entry.Get("enabled").False() {
			it.deactivate(Disabled, "the host's settings switch it off")
		} else if entry == nil {
			it.deactivate(compare.Unknown, "it is cached, and the host's settings do not name it")
		}
	})
	for _, plugin := range config.Get("plugins").Members() {
		name, market, _ := strings.Cut(plugin.Key, "@")
		if versions, _ := os.ReadDir(in(f.user, codex, "plugins", "cache", market, name)); len(versions) == 0 && !plugin.Get("enabled").False() &&
			!strings.HasPrefix(market, "openai-") && !strings.HasPrefix(market, "waybill-") {
			it := f.absent(f.user, codex, name, plugin.Key, in(f.user, codex, "config.toml"))
			it.deactivate(WillNotLoad, "the settings enable it, and the host's cache lacks it")
			it.enable = command("codex", "plugin", "add", plugin.Key)
		}
	}
}

func (f *finder) geminiExtensions() {
	const gemini, recordName = "gemini", ".gemini-extension-install.json"
	folder := in(f.user, gemini, "extensions")
	for _, name := range f.list(f.user, gemini, folder) {
		dir := filepath.Join(folder, name)
		if !isFolder(dir) {
			continue
		}
		record := f.document(f.user, gemini, filepath.Join(dir, recordName))
		c := claim{rules: compare.Rules{Dependencies: true, MayAdd: func(p string) bool { return p == recordName || p == ".env" }}}
		from := source.Address{Kind: source.Local, Location: record.Get("source").Str()}
		switch record.Get("type").Str() {
		case "link":
			dir, c.inPlace = from.Location, true
		case "local":
			c.latest = f.at(from, ".")
		case "git":
			var err error
			if from, err = gitAddress(from.Location, record.Get("ref").Str(), false); err == nil {
				c.follows, c.latest = from, f.fresh(from, f.at(from, "."))
			}
			if exists(filepath.Join(dir, ".git")) {
				c.basis, c.published = "commit", f.at(source.Address{Kind: source.Git, Location: dir}, ".")
			}
		default:
			from, _ = gitAddress(from.Location, "", false)
		}
		if record != nil {
			c.installer, c.skipped, c.source = gemini, "it is a release's archive, which waybill does not fetch", f.describe(from)
			c.update = command("gemini", "extensions", "update", name)
			c.reinstall = then(command("gemini", "extensions", "uninstall", name), command("gemini", "extensions", "install", strings.TrimPrefix(strings.Split(c.source, "#")[0], "git:")))
		}
		it := f.add(f.user, gemini, Plugin, name, dir)
		if it.claim = c; !exists(filepath.Join(dir, "gemini-extension.json")) {
			it.deactivate(WillNotLoad, "it has no gemini-extension.json")
		}
		if f.geminiDisables(f.document(f.user, gemini, filepath.Join(folder, "extension-enablement.json")).Get(name, "overrides")) {
			it.deactivate(Disabled, "the host's settings switch it off here")
		}
	}
}

// geminiDisables applies rules such as "!/home/me/*", of which the last that covers the project wins.
func (f *finder) geminiDisables(rules *document.Node) (disabled bool) {
	here := "/" + strings.Trim(filepath.ToSlash(f.project.Project), "/") + "/"
	for _, rule := range rules.Strings() {
		rule, off := strings.CutPrefix(rule, "!")
		if folder, deep := strings.CutSuffix(rule, "*"); here == folder || deep && strings.HasPrefix(here, folder) {
			disabled = off
		}
	}
	return disabled
}

func (f *finder) copilotPlugins() {
	const copilot = "copilot"
	settings, folder := f.document(f.user, copilot, in(f.user, copilot, "settings.json")), in(f.user, copilot, "installed-plugins")
	add := func(name, market, dir string) *Item {
		it := f.add(f.user, copilot, Plugin, name, dir)
		it.claim = claim{installer: copilot, key: name + "@" + market, skipped: noRecord, update: command("copilot", "plugin", "update", name)}
		if settings.Get("enabledPlugins", it.key).False() {
			it.deactivate(Disabled, "the host's settings switch it off")
		}
		return it
	}
	for _, market := range f.list(f.user, copilot, folder) {
		for _, name := range f.list(f.user, copilot, filepath.Join(folder, market)) {
			if dir := filepath.Join(folder, market, name); isFolder(dir) {
				add(name, market, dir)
			}
		}
	}
	for _, plugin := range settings.Get("enabledPlugins").Members() {
		name, market, _ := strings.Cut(plugin.Key, "@")
		dir := settings.Get("extraKnownMarketplaces", market, "source", "path").Str()
		if _, root := listedIn(func(p string) ([]byte, error) { return ondisk.ReadFile(filepath.Join(dir, p)) }, name); dir != "" && root != "" {
			add(name, market, filepath.Join(dir, root)).inPlace = true
		} else if dir != "" && !plugin.False() && !strings.HasPrefix(market, "waybill-") && !exists(filepath.Join(folder, market, name)) && !exists(dir) {
			f.absent(f.user, copilot, name, plugin.Key, in(f.user, copilot, "settings.json")).deactivate(WillNotLoad, "the folder of its marketplace has gone")
		}
	}
}

func (f *finder) cursorPlugins() {
	const cursor = "cursor"
	local := in(f.user, cursor, "plugins", "local")
	for _, name := range f.list(f.user, cursor, local) {
		if dir := filepath.Join(local, name); isFolder(dir) {
			f.add(f.user, cursor, Plugin, name, dir)
		}
	}
	f.cached(cursor, func(market, name string, versions []string) {
		newest := slices.MaxFunc(versions, func(a, b string) int { return cmp.Compare(modified(a), modified(b)) })
		it := f.add(f.user, cursor, Plugin, name, newest)
		it.claim = claim{installer: cursor, key: name + "@" + market, skipped: noRecord}
		it.deactivate(compare.Unknown, "the host keeps what is enabled in its own database")
	})
}

// desktopFolder returns where Claude Desktop, which runs MCP bundles, keeps its settings.
func desktopFolder(user places.Scope) string {
	below := map[string]string{"darwin": "Library/Application Support", "windows": "AppData/Roaming"}[runtime.GOOS]
	return filepath.Join(user.Home, cmp.Or(below, ".config"), "Claude")
}

func (f *finder) desktopBundles() {
	const mcpb = "mcpb"
	folder := filepath.Join(desktopFolder(f.user), "Claude Extensions")
	for _, name := range f.list(f.user, mcpb, folder) {
		if dir := filepath.Join(folder, name); exists(filepath.Join(dir, "manifest.json")) {
			it := f.add(f.user, mcpb, Plugin, name, dir)
			it.claim = claim{installer: mcpb, skipped: noRecord}
			it.deactivate(compare.Unknown, "whether the host has it switched on is not read")
		}
	}
}

// dshBundles lists what each profile of DSH loads from its own dependencies. Its other bundles are built in.
func (f *finder) dshBundles() {
	const dsh = "dsh"
	profiles := filepath.Join(cmp.Or(os.Getenv("DSH_HOME"), filepath.Join(f.user.Home, ".dsh")), "profiles")
	for _, profile := range f.list(f.user, dsh, profiles) {
		if !isFolder(filepath.Join(profiles, profile)) {
			continue
		}
		pkg := f.document(f.user, dsh, filepath.Join(profiles, profile, "package.json"))
		for _, name := range pkg.Get("dsh", "profile", "bundles").Strings() {
			a, err := source.Parse("npm:" + name)
			dir, wanted := filepath.Join(profiles, profile, "node_modules", a.Location), pkg.Get("dependencies", name).Str()
			if err != nil || wanted == "" && !exists(dir) {
				continue
			}
			it := f.add(f.user, dsh, Plugin, name, dir)
			it.claim = claim{installer: dsh, skipped: "it does not come from the registry", rules: hostMade}
			exact := a
			exact.Ref = f.document(f.user, dsh, filepath.Join(dir, "package.json")).Get("version").Str()
			if wanted != "" && !strings.ContainsAny(wanted, ":/") && isExact(exact.Ref) {
				it.source, it.basis, it.published, it.latest = a.String(), "source", f.at(exact, "."), f.fresh(a, f.at(a, "."))
				it.update = command("dsh", "plugin", "--profile", profile, "add", name+"@latest")
				it.reinstall = command("dsh", "plugin", "--profile", profile, "add", name+"@"+exact.Ref, "--force")
			}
			if !exists(dir) {
				it.deactivate(WillNotLoad, "its folder has gone")
			}
			it.deactivate(compare.Unknown, "the profile's patches, which can switch it off, are not read")
		}
	}
}

func modified(abs string) int64 {
	if info, err := os.Stat(abs); err == nil {
		return info.ModTime().UnixNano()
	}
	return 0
}
