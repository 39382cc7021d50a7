package installed

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/formats/compare"
	"github.com/waybill-dev/waybill/internal/host"
	"github.com/waybill-dev/waybill/internal/source"
)

// Held is what a hold knows of an item, in place of what the host's own records say.
type Held struct {
	// Name is what a command calls it by.
	Name    string
	Source  source.Address
	Version string
	// Argv is a server's command as the user wrote it, and Launches the folder of the packages that it or a plugin starts.
	Argv     []string
	Launches string
	// Differences compares the copies with what was approved, and Check gives the verdict on updates.
	Differences func(context.Context) []evidence.Difference
	Check       func(*Assessment)
}

// Keep hands an item over to a hold.
func (found *Found) Keep(it *Item, held Held) {
	it.held, it.Replaced = &held, ""
	it.claim = claim{
		installer: it.installer, key: it.key, enable: it.enable,
		update: command("waybill", "update", held.Name), reinstall: command("waybill", "hold", held.Name, "--force"),
	}
	if it.Version, it.Freshness, it.IntegrityReason = held.Version, compare.Unknown, ""; held.Source.Kind != "" {
		it.Source = found.finder.describe(held.Source)
	}
	if it.server != nil {
		it.Declaration = declaration(it.server, held.Argv)
	}
}

// Warn adds the finding that an item's hold no longer does its job.
func (it *Item) Warn(state, why string) {
	it.Hold.State, it.Hold.Reason = state, why
	it.Remedies = append(it.Remedies, evidence.Remedy{For: "hold", Command: command("waybill", "hold", it.Name)})
}

// keeps reports whether a plugin's server starts from packages that are held.
func (it *Item) keeps(server *host.Component) bool {
	return it.held != nil && slices.ContainsFunc(server.Runs[0].Argv, func(word string) bool { return strings.HasPrefix(word, it.held.Launches) })
}

// AddElsewhere lists something that is held for another project, or for a host's other folder. It returns nil if that was not asked for.
func (found *Found) AddElsewhere(hostName, kind, name, key, abs string, called func(string) bool) *Item {
	f := found.finder
	it := f.add(f.user, hostName, kind, name, abs)
	it.installer, it.Installer, it.key = hostName, hostName, key
	if it.deactivate(compare.Unknown, "it is held, and not installed for this folder"); !slices.Contains(found.Scopes, f.user) ||
		!it.readBy(found.options.Hosts) || found.options.Name != "" && !called(found.options.Name) {
		return nil
	}
	found.Items = append(found.Items, it)
	return it
}

// AddProblem lists a record that could not be read.
func (found *Found) AddProblem(abs string, err error) {
	found.finder.problem(found.finder.user, "", abs, err)
	it := found.finder.items[len(found.finder.items)-1]
	it.Installer, found.Items = "waybill", append(found.Items, it)
}

// AddLeftover lists a version that was replaced.
func (found *Found) AddLeftover(abs string) {
	found.finder.leftovers = append(found.finder.leftovers, leftover{found.finder.user, "", "replaced-version", abs})
}

// IsHook reports whether an item is exactly a given hook in settings.
func (it *Item) IsHook(matcher string, declaration *document.Node) bool {
	return it.Kind == Hook && it.key == hookKey(matcher+declaration.Canonical())
}

// ClaudeServers returns the file and the key under which Claude Code keeps the user's own servers for this project.
func (found *Found) ClaudeServers() (file string, key []string) {
	file, _, _ = found.finder.claudeState()
	return file, []string{"projects", filepath.ToSlash(mainWorktree(found.finder.project.Project)), "mcpServers"}
}

// HostKey returns the name by which its host knows a plugin, as NAME@MARKETPLACE.
func (it *Item) HostKey() string { return it.key }

// Declared returns a server's declaration and the file that holds it.
func (it *Item) Declared() (file string, server *document.Node) { return it.file, it.server }

// Launches reports whether a server fetches a package or an image that can change as it starts.
func Launches(server *document.Node) bool {
	a, floats := launched(append(server.Get("command").Strings(), server.Get("args").Strings()...))
	return floats || a.Location != ""
}

// Fetch returns a source and the place of a folder in it. Each source is read once, within the time limit.
func (found *Found) Fetch(ctx context.Context, a source.Address, folder string) (*snapshot.Snapshot, string, error) {
	at, err := found.finder.at(a, folder)(ctx)
	return at.snap, at.root, err
}

// Explain words an error so that it can be shared.
func (found *Found) Explain(err error) string { return found.finder.explain(err) }

// Shown writes a path so that it can be shared.
func (found *Found) Shown(abs string) string { return found.finder.shown(abs) }

// ClaudeFolder returns the folder of Claude Code's records of plugins.
func (found *Found) ClaudeFolder() string { return found.finder.claudeFolder() }

// HostMade allows what hosts and package managers add to a plugin after it is copied.
func HostMade() compare.Rules { return hostMade }

// Command quotes words for the user's shell.
func Command(words ...string) string { return command(words...) }
