package verify

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/formats/compare"
	"github.com/waybill-dev/waybill/internal/formats/manifest"
	"github.com/waybill-dev/waybill/internal/formats/placement"
	"github.com/waybill-dev/waybill/internal/host"
	"github.com/waybill-dev/waybill/internal/host/places"
	"github.com/waybill-dev/waybill/internal/install/hold"
	"github.com/waybill-dev/waybill/internal/install/installed"
)

// sharedFolders hold the user's own files and other packages' too, so what else is in one is not extra.
var sharedFolders = []string{".", "agents", "commands", "skills", "rules", "hooks", "prompts", "instructions", "output-styles", "workflows", "plugins", "extensions"}

// isProject reports whether a folder has a lock file of installs, and no file list of its own.
func (r *run) isProject(target string) bool {
	return r.holds(target, places.LockName) && !r.holds(target, manifest.FileName, manifest.OMSName, placement.FileName)
}

func (r *run) holds(folder string, oneOf ...string) bool {
	return slices.ContainsFunc(oneOf, func(name string) bool {
		_, err := os.Lstat(filepath.Join(r.Source.Path(folder), name))
		return err == nil
	})
}

// find lists what is installed, so that what is held is compared with what was approved.
func (r *run) find(options installed.Options) (*installed.Found, error) {
	holds, err := hold.Find(r.ctx, options)
	if err != nil {
		return nil, err
	}
	return holds.Found, nil
}

// recorded verifies the installs in one of a host's folders against their installers' records.
func (r *run) recorded(target string) error {
	found, err := r.find(installed.Options{Source: r.Source, Hosts: r.Hosts})
	if err != nil {
		return err
	}
	dir, _ := places.Real(r.Source.Path(target))
	found.Items = slices.DeleteFunc(found.Items, func(it *installed.Item) bool { return it.Dir == "" || !places.Inside(it.Dir, dir) })
	return r.items(found)
}

// locked verifies what waybill installed in a project.
func (r *run) locked(target string) error {
	options := installed.Options{Source: r.Source, Project: true, Hosts: r.Hosts}
	options.Source.Dir = r.Source.Path(target)
	found, err := r.find(options)
	if err != nil {
		return err
	}
	found.Items = slices.DeleteFunc(found.Items, func(it *installed.Item) bool { return it.Installer != "waybill" && it.Name != places.LockName })
	return r.items(found)
}

// named verifies each copy of what is installed under a name.
func (r *run) named(name string) error {
	found, err := r.find(installed.Options{Source: r.Source, Name: name, Hosts: r.Hosts})
	if err != nil {
		return err
	}
	found.Items = slices.DeleteFunc(found.Items, func(it *installed.Item) bool { return !it.Called(name) })
	if len(found.Items) == 0 {
		return fmt.Errorf("%s: no such file or folder, and nothing is installed under that name", name)
	}
	return r.items(found)
}

func (r *run) items(found *installed.Found) error {
	var trees sync.Map
	if err := found.Assess(r.ctx, false, func(a *installed.Assessment) { trees.Store(a.Item, a.Actual) }); err != nil {
		return err
	}
	for _, it := range found.Items {
		stored, _ := trees.Load(it)
		tree, _ := stored.(*snapshot.Snapshot)
		verified := evidence.VerifiedTree{Path: it.Path, Kind: "install", Basis: it.Basis, Mode: it.Mode()}
		if tree != nil {
			verified.Files = len(tree.Entries())
			sealed, err := r.listFor(tree)
			if err != nil && r.against != nil {
				return err
			} else if err == nil && (r.against != nil || r.Pinned.Any() || !r.Install) {
				r.whole(verified.Path, "install", sealed, tree, true)
				continue
			} else if err == nil || r.Pinned.Any() {
				verified.Signature = r.signed(cmp.Or(sealed, (&manifest.Manifest{}).Sealed()))
			}
		}
		switch {
		case verified.Mode == string(placement.None):
			r.present(verified)
		case it.Integrity == compare.Unknown && len(it.Differences) == 0:
			r.skip(it.Path, "install", it.Basis, it.IntegrityReason)
		case it.Integrity != compare.Match && len(it.Differences) == 0:
			state := map[bool]string{true: compare.LineEndings, false: compare.Modified}[it.Integrity == compare.LineEndings]
			r.add(verified, []evidence.Difference{{Path: ".", State: state, Detail: it.IntegrityReason, Class: evidence.Resolved}})
		default:
			if tree != nil {
				r.noteAdded(it.Path, nil, tree)
			}
			r.add(verified, it.Differences)
		}
	}
	return nil
}

func (r *run) present(tree evidence.VerifiedTree) {
	tree.Outcome, tree.Class = notCompared, evidence.Resolved
	r.report.Trees = append(r.report.Trees, tree)
	r.note("declared", tree.Path, "present, not compared")
}

// installsOf compares a package's installs with its list: the trees that it maps, or else the copies of it and of its skills.
func (r *run) installsOf(sealed *manifest.Sealed, pkg *snapshot.Snapshot) error {
	if m := sealed.Manifest; m != nil && len(m.Layout.Trees) > 0 {
		for _, scope := range r.scopes() {
			for _, h := range places.Hosts() {
				if len(r.Hosts) == 0 || slices.Contains(r.Hosts, h.Name) {
					r.mapped(sealed, scope, h)
				}
			}
		}
		return r.ctx.Err()
	}
	packages, err := host.Discover(r.ctx, pkg, nil)
	if err != nil {
		return err
	}
	roots := map[[2]string]string{}
	for _, p := range packages {
		if p.Type == host.TypePlugin {
			roots[[2]string{installed.Plugin, p.Name}] = p.Root
		}
		for _, c := range p.Components {
			key, root := [2]string{installed.Skill, c.Name}, snapshot.Dir(c.At.Path)
			if c.Kind == "skill" && (roots[key] == "" || snapshot.Dir(root) == path.Join(p.Root, "skills")) {
				roots[key] = root
			}
		}
	}
	found, err := r.find(installed.Options{Source: r.Source, Hosts: r.Hosts})
	if err != nil {
		return err
	}
	for _, it := range found.Items {
		if root := roots[[2]string{it.Kind, it.Name}]; root != "" && it.Dir != "" {
			r.copyOf(sealed, root, it)
		}
	}
	return r.ctx.Err()
}

func (r *run) copyOf(sealed *manifest.Sealed, root string, it *installed.Item) {
	tree, err := installed.Read(r.ctx, it.Dir, nil)
	if err != nil {
		r.skip(it.Path, "install", sealed.Basis, "it cannot be read")
		return
	}
	var files []compare.Expected
	for _, f := range sealed.Files {
		devOnly := sealed.Manifest != nil && sealed.Manifest.Layout.IsDevOnly(f.Path)
		if !snapshot.Within(f.Path, root) {
			continue
		} else if f.Path = snapshot.Rel(root, f.Path); tree.Get(f.Path) != nil || !devOnly && !it.Omits(f.Path) {
			files = append(files, f)
		}
	}
	r.noteAdded(it.Path, files, tree)
	r.add(evidence.VerifiedTree{Path: it.Path, Kind: "install", Basis: sealed.Basis, Mode: "bytes", Files: len(files)}, compare.Files(files, tree, it.With(sealed.Rules)))
}

// mappedTree is one tree of a layout where one host has it.
type mappedTree struct {
	placement.Tree
	place, abs string
	expected   []compare.Expected
}

// mapped compares a layout's trees in one host's folders, if any file of them is there.
func (r *run) mapped(sealed *manifest.Sealed, scope places.Scope, h places.Host) {
	var trees []mappedTree
	anyThere := false
	for i, declared := range sealed.Manifest.Layout.Trees {
		t := mappedTree{Tree: declared, place: path.Join(scope.Folder(h), declared.To), expected: sealed.Manifest.Tree(i)}
		first, rest, _ := strings.Cut(t.To, "/")
		if first == "skills" {
			t.place = path.Join(scope.Skills(h), rest)
		}
		elsewhere := !scope.IsUser() && h.ProjectOnly != nil && !slices.Contains(h.ProjectOnly, first)
		if t.abs, _ = scope.Abs(t.place); !t.For(h.Name) || elsewhere || len(t.expected) == 0 {
			continue
		}
		// A folder that several hosts read does not show for which of them the package was installed.
		there := slices.ContainsFunc(t.expected, func(f compare.Expected) bool { _, err := os.Lstat(filepath.Join(t.abs, f.Path)); return err == nil })
		if isShared := first == "skills" && (h.SharedSkills || h.Name == "agent-skills"); there && isShared {
			r.tree(sealed, t, nil)
			continue
		}
		trees, anyThere = append(trees, t), anyThere || there
	}
	for i := 0; anyThere && i < len(trees); i++ {
		r.tree(sealed, trees[i], trees)
	}
}

func (r *run) tree(sealed *manifest.Sealed, t mappedTree, siblings []mappedTree) {
	if slices.ContainsFunc(r.report.Trees, func(done evidence.VerifiedTree) bool {
		return done.Kind == "install" && done.Path == t.place && siblings == nil
	}) {
		return
	}
	rules := compare.RulesOf(t.Tree)
	rules.Dependencies = true
	verified := evidence.VerifiedTree{Path: t.place, Kind: "install", Basis: sealed.Basis, Mode: rules.Mode(), Files: len(t.expected)}
	_, absent := os.Stat(t.abs)
	if t.Compare == placement.None && absent == nil {
		verified.Mode = string(placement.None)
		r.present(verified)
		return
	}
	dir, only := t.abs, []string(nil)
	isFile := t.expected[0].Path == "."
	if isFile {
		dir, t.expected[0].Path = filepath.Dir(t.abs), filepath.Base(t.abs)
	}
	if isFile || slices.Contains(sharedFolders, t.To) {
		for _, f := range t.expected {
			top, _, _ := strings.Cut(f.Path, "/")
			only = append(only, top)
		}
		only = slices.Compact(only)
	}
	rules.MayAdd = func(p string) bool {
		inSibling := slices.ContainsFunc(siblings, func(other mappedTree) bool {
			return other.From != t.From && slices.ContainsFunc(other.expected, func(f compare.Expected) bool { return path.Join(other.place, f.Path) == path.Join(t.place, p) })
		})
		return inSibling || sealed.Manifest.Layout.IsDevOnly(path.Join(t.From, p))
	}
	actual, err := installed.Read(r.ctx, dir, only)
	if errors.Is(err, fs.ErrNotExist) {
		actual = snapshot.Compose(nil, nil, snapshot.Limits{})
	} else if err != nil {
		r.skip(t.place, "install", sealed.Basis, "it cannot be read")
		return
	}
	r.noteAdded(t.place, t.expected, actual)
	differences := compare.Files(t.expected, actual, rules)
	for i := 0; isFile && i < len(differences); i++ {
		differences[i].Path = "."
	}
	r.add(verified, differences)
}
