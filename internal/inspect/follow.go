package inspect

import (
	"cmp"
	"context"
	"slices"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/parallel"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/code"
	"github.com/waybill-dev/waybill/internal/host"
)

// follower works out what the components of one package reach.
type follower struct {
	*textReferences
	pkg *Package
	// listed keeps a reference that several components share from being listed twice.
	listed      map[[2]string]bool
	listedPages map[*page]bool
	// instructions and seen are room that one component after another uses.
	instructions []code.Instruction
	seen         map[*snapshot.Entry]bool
	// tools counts those with each id.
	tools map[string]int
}

// maxFindings bounds what the components of one package reach in all, as each of many can reach the same large program.
const maxFindings = 400_000

// followAll follows the packages on every core, starting with some bytes counted as read again.
func (inv *Inventory) followAll(ctx context.Context, declared []*host.Package, cache *code.Cache, reread int64) (*code.Follower, error) {
	texts := &textReferences{snap: inv.Snapshot.AnyCase(), code: code.NewFollower(ctx, inv.Snapshot, cache), excerpts: inv.Options.Excerpts, loadingOnly: inv.Options.LoadingOnly}
	texts.skillFolders = skillFolders(inv.Snapshot)
	texts.reread.Store(reread)
	order := make([]int, len(declared))
	for i := range order {
		order[i] = i
	}
	// The largest first, so that no core is left alone with one at the end.
	slices.SortStableFunc(order, func(a, b int) int { return len(declared[b].Components) - len(declared[a].Components) })
	inv.Packages = make([]*Package, len(declared))
	err := parallel.Each(ctx, order, func(_, i int) { inv.Packages[i] = follow(declared[i], texts) })
	if err == nil && reread == 0 && texts.isOverspent() {
		// Which packages came before the limit is chance, and a report must not depend on it.
		return inv.followAll(ctx, declared, cache, texts.reread.Load())
	}
	return texts.code, err
}

func follow(declared *host.Package, texts *textReferences) *Package {
	f := &follower{textReferences: texts, pkg: &Package{Package: declared}, listed: map[[2]string]bool{}, listedPages: map[*page]bool{}, seen: map[*snapshot.Entry]bool{}, tools: map[string]int{}}
	f.pkg.Coverage = evidence.Coverage{Bytes: evidence.Complete, Declarations: evidence.Complete, Code: evidence.NotApplicable}
	findings := 0
	for _, declaration := range declared.Components {
		c := &Component{Component: declaration, Files: map[string]evidence.When{}}
		f.pkg.Components = append(f.pkg.Components, c)
		for _, capability := range c.Capabilities {
			c.Uses = append(c.Uses, code.Declared(capability, c.When))
		}
		for _, path := range c.Reads {
			f.reach(c, f.snap.Resolve(path), c.When)
		}
		if findings > maxFindings && (len(c.Runs) > 0 || c.Text != nil) {
			gap := host.NewGap(reason.CodeTooComplex, c.When, c.At, "")
			gap.Reach = []host.Reach{{Root: declared.Root, Folder: declared.Root}}
			f.add(c, code.Result{Gaps: []host.Gap{gap}}, c.When)
			continue
		}
		if len(c.Runs) > 0 {
			f.pkg.Coverage.Code = evidence.Complete
			result := f.code.Runs(f.scope(c), c.Runs)
			if f.add(c, result, c.When); c.Kind == "mcp-server" && !f.loadingOnly {
				f.listTools(c, result.Files)
			}
		}
		if c.Text != nil {
			f.followText(c)
		}
		findings += len(c.Uses) + len(c.Files)
	}
	return f.pkg
}

func (f *follower) scope(c *Component) code.Scope {
	return code.Scope{Root: cmp.Or(c.ProjectRoot, f.pkg.Root), Project: f.pkg.Type == host.TypeProject || c.InClone, Roots: c.Roots, Hook: c.Kind == "hook"}
}

// reach records that a component runs or reads what was found, and the links on the way.
func (f *follower) reach(c *Component, found snapshot.Found, when evidence.When) {
	for _, link := range found.Links {
		c.Files[link] = c.Files[link].Max(when)
	}
	if found.Entry != nil {
		c.Files[found.Entry.Path] = c.Files[found.Entry.Path].Max(when)
	}
}

// add gives a component what some code of its can do.
func (f *follower) add(c *Component, result code.Result, when evidence.When) {
	known := make(map[code.Key]bool, len(c.Uses))
	for _, use := range c.Uses {
		known[use.Key] = true
	}
	c.Uses = slices.Grow(c.Uses, len(result.Uses))
	for _, use := range result.Uses {
		if f.pkg.Coverage.Code = evidence.Complete; !known[use.Key] {
			use.When = when
			c.Uses = append(c.Uses, use)
		}
	}
	for _, path := range result.Files {
		c.Files[path] = c.Files[path].Max(when)
	}
	for _, named := range result.Named {
		f.list(referenceTo(named.Found, named.At))
	}
	for _, gap := range result.Gaps {
		gap.When, gap.Components = when, []string{c.ID}
		f.pkg.Gaps = append(f.pkg.Gaps, gap)
	}
	for _, warning := range result.Warnings {
		// A script that the model is told to run may come with orders to install what it needs.
		if slices.Contains([]reason.Code{reason.ModuleMissing, reason.PackageAssumed}, reason.Code(warning.Code)) && !when.AtLeast(evidence.Automatic) {
			continue
		}
		if c.Loads == evidence.LoadsYes || reason.Code(warning.Code).Kind() != reason.Fault {
			warning.Hosts, warning.Excerpt = []string{c.Host}, Excerpt(warning.Excerpt, f.excerpts)
			f.pkg.Warnings = append(f.pkg.Warnings, warning)
		}
	}
}

// followText follows what a page names and tells the model to run, and then the pages that it names.
func (f *follower) followText(c *Component) {
	when := c.When.Min(evidence.Instructed)
	scope := textScope{base: c.Text.Base, Scope: f.scope(c), hostRuns: c.Runs}
	type reached struct {
		*page
		via *code.Trail
	}
	instructions := f.instructions[:0]
	seen := f.seen
	clear(seen)
	for queue := []reached{{f.read(c.Text, scope, true), (*code.Trail)(nil).Then(c.At)}}; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		instructions = append(instructions, code.Instruction{Page: from.commands, Via: from.via})
		isNew := !f.listedPages[from.page]
		f.listedPages[from.page] = true
		for i := range from.references {
			ref := &from.references[i]
			if isNew && f.list(ref.Reference) && (ref.State == Missing || ref.found.Respelled) {
				fault := reason.ReferenceMissing
				if ref.State != Missing {
					fault = reason.NameSpelling
				}
				f.pkg.Warnings = append(f.pkg.Warnings, evidence.Warning{Code: string(fault), Hosts: []string{c.Host}, At: ref.At, Detail: ref.Target})
			}
			for _, e := range f.named(ref.found, scope) {
				if e.State == snapshot.Secret {
					continue
				}
				if ref.runs {
					instructions = append(instructions, code.Instruction{Script: e, Via: from.via.Then(ref.At)})
				}
				if seen[e] {
					continue
				}
				if seen[e], c.Files[e.Path] = true, c.Files[e.Path].Max(when); e.Readable() && IsMarkdown(e.Path) && e.Path != c.Text.At.Path {
					queue = append(queue, reached{f.ofFile(e, scope), from.via.Then(ref.At)})
				}
			}
		}
	}
	f.add(c, f.code.Instructions(scope.Scope, instructions), when)
	f.instructions = instructions
}

// named returns the files that a reference leads the model to. A folder counts only inside the page's own.
func (f *follower) named(found snapshot.Found, scope textScope) []*snapshot.Entry {
	switch {
	case found.Outcome == snapshot.IsEntry:
		return []*snapshot.Entry{found.Entry}
	case found.Outcome == snapshot.IsFolder && found.Path != scope.base && snapshot.Within(found.Path, scope.base):
		return f.snap.Under(found.Path)
	}
	return nil
}

// list adds a reference to the package, and reports whether it is new.
func (f *follower) list(ref evidence.Reference) bool {
	key := [2]string{ref.At.Path, ref.Target}
	if f.listed[key] {
		return false
	}
	f.listed[key] = true
	f.pkg.References = append(f.pkg.References, ref)
	return true
}
