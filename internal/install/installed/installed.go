// Package installed finds the skills, plugins and servers that hosts load, whoever installed
// them, and says whether each is intact and current. It changes nothing and runs none of them.
//
// Hosts' folders are listed first. Each installer's record then claims what it put there, and
// says how to get its source. A record that cannot be read becomes an item of its own.
package installed

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/parallel"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/formats/compare"
	"github.com/waybill-dev/waybill/internal/formats/placement"
	"github.com/waybill-dev/waybill/internal/host/places"
	"github.com/waybill-dev/waybill/internal/source"
)

// The kinds of item.
const (
	Skill  = "skill"
	Plugin = "plugin"
	Server = "mcp-server"
	Hook   = "hook"
	Files  = "files"
	Record = "record"
)

// The verdicts on activation. The last is compare.Unknown.
const (
	Enabled     = "enabled"
	Disabled    = "disabled"
	Shadowed    = "shadowed"
	WillNotLoad = "will-not-load"
)

// What becomes of an update check.
const (
	Checked     = "checked"
	Unmanaged   = "skipped-unmanaged"
	Unsupported = "skipped-unsupported-source"
	Failed      = "failed"
	NotChecked  = "not-checked"
	// NotApplicable is for the user's own settings, which have no source. They are in no total.
	NotApplicable = "not-applicable"
)

// The degrees of freshness. The last is compare.Unknown.
const (
	Current  = "current"
	Stale    = "stale"
	Floating = "floating"
	Pinned   = "pinned"
)

const nobody = "none"

// DefaultTimeout bounds the fetch of one source.
const DefaultTimeout = 30 * time.Second

// Options say where to look. The zero value looks in both scopes, for every host.
type Options struct {
	// Source's Dir is in the project.
	Source        source.Options
	Project, User bool
	Hosts         []string
	// Name picks what is installed under one name.
	Name    string
	Timeout time.Duration
	// System is the folder of Claude Code's machine-wide settings, which are read only if it is given.
	System string
}

// Item is one install, with its verdicts once it has been assessed.
type Item struct {
	evidence.Installed
	// Dir is the real path of what the host runs. Replaced is the host's copy of the version before.
	Dir, Replaced string
	// Declaration stands in for the files of a server.
	Declaration *snapshot.Snapshot
	// server is that declaration as it is written, secrets and all.
	server *document.Node
	// file is the settings file that holds that.
	file string
	held *Held

	scope places.Scope
	// folder is the name of its folder, and page its SKILL.md.
	folder string
	page   *document.Page
	// only, if set, lists the paths below Dir that are the item's.
	only []string
	// preferred is the namesake that shadows it.
	preferred *Item
	claim
	// hasGeminiRow is set for a shared skill that is listed for Gemini CLI too.
	hasGeminiRow bool
}

// claim is what an installer's record says of an item.
type claim struct {
	installer, source string
	// owner is the package that it came with, and key the name by which a host knows a plugin.
	owner, key string
	rules      compare.Rules
	// omit names what the installer does not copy, and dropsLinks is set if links are among that.
	omit       func(string) bool
	dropsLinks bool
	// recorded holds the lock's hash of each file. matches tests a whole tree against a lock that has
	// only one hash; unless that is ofCopy, it is of the source, and an untouched copy can fail it.
	recorded []compare.Expected
	matches  func(*snapshot.Snapshot) bool
	ofCopy   bool
	// identical, if set, can tell cheaply that a tree is the source's own. False says nothing.
	identical func(context.Context, *snapshot.Snapshot) bool
	// published fetches the version that was installed, known by basis, and latest the source as it is now.
	published, latest fetch
	basis             string
	// follows is the address that latest asks, if its ref can be a pin. repin gives the command that moves that pin.
	follows source.Address
	repin   func(source.Address) string
	// rearranged is set when the source is laid out otherwise than the copy, and inPlace when it is the copy.
	rearranged, inPlace bool
	// skipped says why latest is nil.
	skipped                   string
	reinstall, update, enable string
	// updateSameVersion is set for a host whose own update does nothing while the version stays the same.
	updateSameVersion string
}

// Key identifies an item from one run to the next.
func (it *Item) Key() string {
	where := it.Path
	if it.Kind == Hook {
		where += " " + it.key
	} else if it.key != "" {
		where = it.key // a cached plugin's path holds its version
	}
	return strings.Join([]string{it.scope.ID(), it.Kind, where, it.Name, strings.Join(it.only[:min(1, len(it.only))], "")}, " ")
}

// ScopeID names the item's scope.
func (it *Item) ScopeID() string { return it.scope.ID() }

// Called reports whether a name means the item.
func (it *Item) Called(name string) bool {
	return slices.Contains([]string{it.Name, it.folder, it.owner, it.key}, name)
}

// InPlace reports whether the host runs the source itself, so that an edit there is the update.
func (it *Item) InPlace() bool { return it.inPlace }

// Rearranged reports whether the source is laid out otherwise than the copy.
func (it *Item) Rearranged() bool { return it.rearranged }

// Omits reports whether the item's installer leaves a file out of its copy.
func (it *Item) Omits(p string) bool { return it.omit != nil && it.omit(p) }

// With adds to some rules the files that the item's installer and host may add.
func (it *Item) With(rules compare.Rules) compare.Rules {
	rules.Dependencies = rules.Dependencies || it.rules.Dependencies
	listed, own := rules.MayAdd, it.rules.MayAdd
	rules.MayAdd = func(p string) bool { return listed != nil && listed(p) || own != nil && own(p) }
	return rules
}

// Mode names the way in which the item is compared.
func (it *Item) Mode() string {
	if it.IntegrityReason == notCompared {
		return string(placement.None)
	}
	return it.rules.Mode()
}

// Found is everything that was found.
type Found struct {
	Items []*Item
	// Scopes are those that were asked for.
	Scopes  []places.Scope
	finder  *finder
	options Options
}

type finder struct {
	// interrupted is set if a scope has an operation to recover from.
	interrupted bool
	*fetcher
	ctx           context.Context
	user, project places.Scope
	system        string
	items         []*Item
	byDir         map[string][]*Item
	documents     map[string]*document.Node
	// recovered says of a document what a strict parser refuses in it.
	recovered   map[string]*document.SyntaxError
	claudeFiles []settingsFile
	leftovers   []leftover
	subtrees    parallel.Memo[*snapshot.Snapshot, map[string][]string]
}

// Find lists what is installed.
func Find(ctx context.Context, options Options) (*Found, error) {
	user, err := places.User()
	if err != nil {
		return nil, err
	}
	project, err := projectAt(cmp.Or(options.Source.Dir, "."))
	if err != nil {
		return nil, err
	}
	options.Source.Dir = project.Project
	f := &finder{
		fetcher: &fetcher{options: options.Source, timeout: cmp.Or(options.Timeout, DefaultTimeout)},
		ctx:     ctx, user: user, project: project, byDir: map[string][]*Item{}, documents: map[string]*document.Node{},
		recovered: map[string]*document.SyntaxError{},
	}
	if options.System != "" {
		if f.system, _ = filepath.Abs(options.System); !isFolder(f.system) {
			return nil, fmt.Errorf("%s is not a folder", options.System)
		} else if below := filepath.Join(f.system, "claude-code"); isFolder(below) {
			f.system = below
		}
	}
	scopes := []places.Scope{user, project}
	if home, _ := places.Real(user.Home); home == project.Project {
		scopes = scopes[:1]
	}
	// Both scopes are always read, as one can shadow the other.
	for _, scope := range scopes {
		for _, read := range []func(places.Scope){f.skills, f.claudePlugins, f.otherPlugins, f.servers, f.hooks, f.waybillLock, f.ghSkills, f.apmLock, f.skillsLock} {
			read(scope)
		}
	}
	f.shadow()
	f.claudeRelations()
	found := &Found{finder: f, options: options, Scopes: slices.DeleteFunc(scopes, func(s places.Scope) bool {
		return options.Project != options.User && s.IsUser() != options.User
	})}
	for _, it := range f.items {
		if slices.Contains(found.Scopes, it.scope) && it.readBy(options.Hosts) && (options.Name == "" || it.Called(options.Name) || it.Update == Failed) {
			// What has no files and will not load runs nothing, so a review misses nothing of it.
			if it.Dir == "" && it.Declaration == nil && it.Activation == WillNotLoad {
				it.Declaration = snapshot.Compose(nil, nil, snapshot.Limits{})
			}
			it.Installer, it.Source = cmp.Or(it.installer, nobody), it.source
			found.Items = append(found.Items, it)
		}
	}
	slices.SortStableFunc(found.Items, func(a, b *Item) int {
		return cmp.Or(strings.Compare(a.Scope, b.Scope), strings.Compare(a.Name, b.Name), strings.Compare(a.Host, b.Host), strings.Compare(a.Path, b.Path))
	})
	return found, ctx.Err()
}

// projectAt returns the project of a folder: as for an install, unless only its repository's root has hosts' folders.
func projectAt(dir string) (places.Scope, error) {
	scope, err := places.Project(dir)
	if err != nil || slices.ContainsFunc(append(scope.Territory(), places.LockName, "skills-lock.json", "apm.lock.yaml", ".mcp.json"), scope.Exists) {
		return scope, err
	}
	home, _ := places.Real(scope.Home)
	for at := scope.Project; at != home && at != filepath.Dir(at); at = filepath.Dir(at) {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			scope.Project = at
			break
		}
	}
	return scope, nil
}

// readBy reports whether one of some hosts reads the item, and names it after that host.
func (it *Item) readBy(hosts []string) bool {
	if len(hosts) == 0 || slices.Contains(hosts, it.Host) || it.Host == "" {
		return true
	}
	if i := slices.IndexFunc(hosts, func(name string) bool {
		return name != claude && hostOf(name).Name != "" && (name != "gemini" || !it.hasGeminiRow)
	}); i >= 0 && it.isShared() && it.Host != "gemini" {
		it.Host = hosts[i]
		return true
	}
	return false
}

func (it *Item) isShared() bool {
	return strings.HasPrefix(strings.TrimPrefix(it.Path, "~/"), ".agents/skills/")
}

// add records an item. abs is where its files are, if it has any.
func (f *finder) add(scope places.Scope, host, kind, name, abs string) *Item {
	it := &Item{scope: scope, folder: name, Installed: evidence.Installed{
		Name: name, Kind: kind, Host: host, Scope: scope.String(), Class: evidence.Resolved, Activation: Enabled,
		Integrity: compare.Unknown, Freshness: compare.Unknown,
		Differences: []evidence.Difference{}, Upstream: []evidence.Difference{}, Remedies: []evidence.Remedy{},
	}}
	if it.Path = f.shown(abs); kind != Server && kind != Hook && kind != Record {
		it.Dir = realPath(abs)
		f.byDir[it.Dir] = append(f.byDir[it.Dir], it)
	}
	f.items = append(f.items, it)
	return it
}

// problem records a file or folder that could not be read.
func (f *finder) problem(scope places.Scope, host, abs string, err error) {
	it := f.add(scope, host, Record, filepath.Base(abs), abs)
	it.Update, it.UpdateReason = Failed, f.explain(err)
	it.Activation, it.IntegrityReason = compare.Unknown, it.UpdateReason
}

func (it *Item) deactivate(verdict, why string) {
	if it.Activation == Enabled || it.Activation == compare.Unknown && verdict != compare.Unknown {
		it.Activation, it.ActivationReason = verdict, why
	}
}

// Folder returns the one folder that is installed under a name, or "" if there is none.
func Folder(ctx context.Context, name string) (string, error) {
	found, err := Find(ctx, Options{Name: name})
	if err != nil {
		return "", err
	}
	var first *Item
	for _, it := range found.Items {
		if it.Kind != Skill && it.Kind != Plugin || it.Name != name && it.key != name {
			continue
		}
		snap, err := it.read(ctx)
		if err != nil {
			continue
		}
		it.Digest = snap.Digest(".")
		if first = cmp.Or(first, it); first.Digest != it.Digest {
			return "", fmt.Errorf("different things are installed under this name; give the path of one, such as %s or %s", first.Path, it.Path)
		}
	}
	return cmp.Or(first, &Item{}).Dir, nil
}

// Require returns an error if a name was asked for and nothing has it.
func (found *Found) Require(name string) error {
	if name == "" || slices.ContainsFunc(found.Items, func(it *Item) bool { return it.Called(name) }) {
		return nil
	}
	return fmt.Errorf("nothing is installed under the name %q; waybill doctor lists what is", name)
}
