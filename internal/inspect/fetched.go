package inspect

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/code"
	"github.com/waybill-dev/waybill/internal/host"
)

// Fetcher gives trees their packages, or says in each why it could not.
type Fetcher interface {
	Fill(ctx context.Context, snap *snapshot.Snapshot, trees []*snapshot.Tree)
}

// want is a tree that something which runs needs.
type want struct {
	launch, folder string
	// pinned stands for what chooses a package's dependencies.
	pinned string
}

// wants returns the launches and the dependencies that are not read yet.
func (inv *Inventory) wants() (wants []want) {
	snap := inv.Snapshot
	dependenciesOf := func(folder string) {
		w := want{folder: folder, pinned: host.Requirements(snap, folder)}
		for _, name := range []string{"package-lock.json", "npm-shrinkwrap.json"} {
			if e := snap.File(path.Join(folder, name)); e != nil {
				w.pinned += e.Sum.String()
			}
		}
		if !slices.ContainsFunc(snap.Trees(), func(t *snapshot.Tree) bool { return t.Launch == "" && t.Folder == folder }) {
			wants = Union(wants, []want{w})
		}
	}
	for _, pkg := range inv.Packages {
		// A repository's own dependencies are not its agents', unless their code imports one.
		if pkg.Type != host.TypeProject && slices.ContainsFunc(pkg.Components, func(c *Component) bool { return c.IsNPMDependency() }) {
			dependenciesOf(pkg.Root)
		}
		for _, gap := range pkg.Gaps {
			spec, isNPM := strings.CutPrefix(gap.Detail, "npm:")
			switch _, isPython := snapshot.ToolOf(spec); {
			case !gap.When.AtLeast(evidence.Instructed):
			case gap.Code == string(reason.LaunchNotRead) && (isNPM || isPython) && snap.Launched(spec) == nil:
				wants = Union(wants, []want{{launch: spec}})
			case gap.Code == string(reason.DependencyNotRead) && !host.InDependencies(gap.At.Path) && path.Ext(gap.At.Path) != ".py":
				if folder, found := host.Declarer(snap, gap.At.Path, gap.Detail); found {
					dependenciesOf(folder)
				}
			}
		}
	}
	return wants
}

// isCollection reports whether the subject holds several plugins, whose trees together are too much to fetch unasked.
func (inv *Inventory) isCollection() bool {
	return len(slices.DeleteFunc(slices.Clone(inv.Packages), func(p *Package) bool { return p.Type != host.TypePlugin && p.Type != host.TypePackage })) > 1
}

// withDeclared fetches the dependencies that one package declares before any code is followed, which spares following it twice.
func withDeclared(ctx context.Context, snap *snapshot.Snapshot, options Options) *snapshot.Snapshot {
	if options.Fetcher == nil || options.Only != "" || options.Repository != nil || snap.File("package.json") == nil {
		return snap
	}
	// Taking the inventory meets any error again.
	packages, _ := host.Discover(ctx, snap, options.Hosts)
	declared := &Inventory{Snapshot: snap}
	for _, pkg := range packages {
		unfollowed := &Package{Package: pkg}
		for _, c := range pkg.Components {
			unfollowed.Components = append(unfollowed.Components, &Component{Component: c})
		}
		declared.Packages = append(declared.Packages, unfollowed)
	}
	var trees []*snapshot.Tree
	for _, w := range declared.wants() {
		trees = append(trees, &snapshot.Tree{Folder: w.folder})
	}
	if len(trees) == 0 || declared.isCollection() {
		return snap
	}
	options.Fetcher.Fill(ctx, snap, trees)
	return snap.WithTrees(trees)
}

// withFetched reads the subject again with what it launches and depends on. Of a collection or a repository it fetches only what another version lacks.
func (inv *Inventory) withFetched(ctx context.Context, other *Inventory, cache *code.Cache) (_ *Inventory, err error) {
	// What is launched can launch more.
	const mostRounds = 3
	options := inv.Options
	if options.Fetcher == nil {
		return inv, nil
	}
	var passedOver []want
	if !options.FetchAll && (inv.isCollection() || options.Repository != nil) {
		if other == nil {
			return inv, nil
		}
		passedOver = other.wants()
	}
	for range mostRounds {
		var trees []*snapshot.Tree
		for _, w := range inv.wants() {
			if slices.Contains(passedOver, w) {
				continue
			} else if w.launch != "" {
				w.folder = inv.launchFolder(w.launch, trees)
			}
			trees = append(trees, &snapshot.Tree{Launch: w.launch, Folder: w.folder})
		}
		if len(trees) == 0 {
			break
		}
		options.Fetcher.Fill(ctx, inv.Snapshot, trees)
		if inv, err = takeOnce(ctx, inv.Snapshot.WithTrees(trees), options, cache); err != nil {
			return nil, err
		}
	}
	return inv, nil
}

// launchFolder returns a folder that the subject does not have. It leaves the version out, so that two reviews' places pair up.
func (inv *Inventory) launchFolder(spec string, planned []*snapshot.Tree) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(spec, "@"), "@")
	first := "npx+" + path.Base(name)
	if tool, isPython := snapshot.ToolOf(spec); isPython {
		name = tool.Requirements[0]
		first = "uvx+" + name[:strings.IndexAny(name+" ", " [<>=!~@")]
	}
	folder := first
	for n := 2; inv.Snapshot.AnyCase().Resolve(folder).Outcome == snapshot.IsFolder || inv.Snapshot.Get(folder) != nil ||
		slices.ContainsFunc(planned, func(t *snapshot.Tree) bool { return t.Folder == folder }); n++ {
		folder = first + "+" + strconv.Itoa(n)
	}
	return folder
}

// noteUnfetched adds a gap for each tree of dependencies that is not whole, and calls no code complete while one is unread.
func (inv *Inventory) noteUnfetched() {
	ownersOf, whole := inv.owners(), map[string]bool{}
	for _, tree := range inv.Snapshot.Trees() {
		if tree.Launch != "" {
			continue
		}
		whole[tree.Folder] = tree.Unread == ""
		for _, pkg := range ownersOf(tree.Folder) {
			if tree.Unread != "" {
				pkg.Gaps = append(pkg.Gaps, host.NewGap(reason.FetchFailed, evidence.Install, host.FileStart(path.Join(tree.Folder, "package.json")), tree.Why()))
			}
		}
	}
	for _, pkg := range inv.Packages {
		if slices.ContainsFunc(pkg.Components, func(c *Component) bool {
			return c.Kind == "dependency" && c.Loads != evidence.LoadsNo && (!c.IsNPMDependency() || !whole[snapshot.Dir(c.At.Path)])
		}) {
			pkg.Coverage.Code = evidence.Partial
		}
	}
}

// declaresLaunch matches a command that may fetch a package and start it.
var declaresLaunch = regexp.MustCompile(`\b(?:npx|bunx?|dlx|npm|uvx?|pipx)\b`)

// Launches returns an empty tree for each package that a declaration launches. It follows no other code.
func Launches(ctx context.Context, snap *snapshot.Snapshot, hosts []string) []*snapshot.Tree {
	packages, _ := host.Discover(ctx, snap, hosts)
	return LaunchesOf(ctx, snap, packages)
}

// LaunchesOf is Launches for some of a snapshot's packages, from which it drops the other components.
func LaunchesOf(ctx context.Context, snap *snapshot.Snapshot, packages []*host.Package) (trees []*snapshot.Tree) {
	for _, pkg := range packages {
		pkg.Components = slices.DeleteFunc(pkg.Components, func(c *host.Component) bool { return len(c.Runs) == 0 || !declaresLaunch.MatchString(c.Summary) })
	}
	inv := &Inventory{Snapshot: snap, Options: Options{LoadingOnly: true}}
	if _, err := inv.followAll(ctx, packages, &code.Cache{}, 0); err != nil {
		return nil
	}
	for _, w := range inv.wants() {
		if w.launch != "" {
			trees = append(trees, &snapshot.Tree{Launch: w.launch, Folder: inv.launchFolder(w.launch, trees)})
		}
	}
	return trees
}

// Fetched lists the packages that were resolved for the subject.
func (inv *Inventory) Fetched() (packages []evidence.FetchedPackage) {
	for _, tree := range inv.Snapshot.Trees() {
		for _, pkg := range tree.Packages {
			packages = append(packages, evidence.FetchedPackage{
				Ecosystem: map[bool]string{true: "npm", false: "pypi"}[tree.Site() == ""],
				Path:      pkg.Dir, Name: pkg.Name, Version: pkg.Version, Integrity: pkg.Integrity, Direct: pkg.Direct, Read: pkg.Files != nil, Needs: NotNil(pkg.Needs),
			})
		}
	}
	return packages
}
