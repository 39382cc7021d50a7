// Package review says what changes between two inventories: in meaning first, then in bytes.
package review

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/base/version"
	"github.com/waybill-dev/waybill/internal/host"
	"github.com/waybill-dev/waybill/internal/inspect"
)

// Options control a review.
type Options struct {
	inspect.Options
	// Patch adds the changed lines of each text file.
	Patch bool
}

// Snapshots reviews the update from one snapshot to another.
func Snapshots(ctx context.Context, before, after *snapshot.Snapshot, options Options) (*evidence.Review, error) {
	old, current, err := inspect.TakePair(ctx, before, after, options.Options)
	if err != nil {
		return nil, err
	}
	return Inventories(ctx, old, current, options.Patch)
}

// comparison is a review while it is made.
type comparison struct {
	before, after *inspect.Inventory
	excerpts      bool
	report        *evidence.Review
	// changed holds the files that differ in more than a version number, and changelogs those of them that are not quoted yet.
	changed    map[string]*evidence.FileChange
	changelogs []string
	// declaring holds the files in which either side declares a component.
	declaring map[string]bool
	// counted holds the rank at which a finding names each changed file, and reached the sets of files that were searched.
	counted map[string]evidence.When
	reached map[rankedReach]bool
	// secrets holds those that each file declares as a program's arguments.
	secrets map[string][]string
	// fetchedBefore and fetchedAfter say which files of each side's fetched packages differ.
	fetchedBefore, fetchedAfter *fetchedCode
}

// Inventories reviews the update from one inventory to another.
func Inventories(ctx context.Context, before, after *inspect.Inventory, patch bool) (*evidence.Review, error) {
	c := &comparison{
		before: before, after: after, excerpts: after.Options.Excerpts, changed: map[string]*evidence.FileChange{},
		declaring: map[string]bool{}, counted: map[string]evidence.When{}, reached: map[rankedReach]bool{}, secrets: declaredSecrets(before, after),
		fetchedBefore: compareFetched(before.Snapshot, after.Snapshot), fetchedAfter: compareFetched(after.Snapshot, before.Snapshot),
	}
	c.report = &evidence.Review{
		Header: version.Header("review"), Before: before.Subject(), After: after.Subject(),
		Hosts: []string{}, Versions: map[string]string{}, Changes: []evidence.Change{}, Warnings: []evidence.Warning{}, Gaps: []evidence.ReviewGap{},
		Coverage: before.Coverage().And(after.Coverage()), Moved: moved(before, after),
	}
	c.compareFiles()
	// Comparing packages takes one core, and looks at nothing that these two write.
	described := make(chan error)
	go func() {
		c.compareWording()
		described <- c.describeFiles(ctx, patch)
	}()
	for _, p := range followSkills(pairPackages(before.Packages, after.Packages)) {
		c.comparePackage(p.before, p.after)
	}
	c.compareGaps("", before.Gaps, after.Gaps, nil)
	slices.SortStableFunc(c.report.Changes, compareChanges)
	slices.SortStableFunc(c.report.Gaps, func(a, b evidence.ReviewGap) int { return b.When.Rank() - a.When.Rank() })
	if err := <-described; err != nil {
		return nil, err
	}
	c.compareLogic()
	if Conclude(c.report, evidence.Reader{}); c.excerpts {
		c.quoteOrigins()
	}
	if patch && c.excerpts {
		c.quoteChains()
	}
	return c.report, nil
}

// comparePackage compares two versions of a package, either of which may be nil.
func (c *comparison) comparePackage(before, after *inspect.Package) {
	name := cmp.Or(after, before).Name
	empty := &inspect.Package{Package: &host.Package{}}
	before, after = cmp.Or(before, empty), cmp.Or(after, empty)
	c.report.Hosts = inspect.Union(inspect.Union(c.report.Hosts, after.Hosts), before.Hosts)

	if after.Version != "" {
		c.report.Versions[name] = after.Version
	}
	inClone := map[string]bool{}
	for _, component := range after.Components {
		inClone[component.ID] = component.InClone
	}
	// What contributors could do before says nothing of what an installer gets now.
	for _, forClone := range []bool{false, true} {
		for _, change := range c.compareAudience(share(before, forClone), share(after, forClone)) {
			change.Package, change.InClone, change.Fields, change.Components = name, forClone, inspect.NotNil(change.Fields), inspect.NotNil(change.Components)
			if change.Change == evidence.Added && change.Capability == nil && before != empty && !slices.ContainsFunc(change.Hosts, func(name string) bool {
				return isEveryones(name) || slices.Contains(before.Hosts, name)
			}) {
				change.Shift = evidence.NewHost
			}
			for _, file := range change.Files {
				// A change that passes the gate must not answer for a file that a gap could load.
				if !change.Narrows {
					c.counted[file] = c.counted[file].Max(change.When)
				}
			}
			c.report.Changes = append(c.report.Changes, change)
		}
	}
	foreign := c.fetchedAfter.foreignGaps(after)
	if len(foreign) > 0 {
		c.report.Coverage.Code = evidence.Partial
	}
	c.compareGaps(name, before.Gaps, slices.Concat(after.Gaps, foreign), inClone)
	c.compareWarnings(before.Warnings, after.Warnings)
	if before != empty && after != empty {
		c.quoteChangelog(before, after)
	}
}

// share returns the part of a package that loads only in a clone of its repository, or the rest.
func share(pkg *inspect.Package, inClone bool) *inspect.Package {
	part := *pkg
	part.Components = slices.DeleteFunc(slices.Clone(pkg.Components), func(c *inspect.Component) bool { return c.InClone != inClone })
	if inClone {
		part.Unreached = nil
	}
	return &part
}

func (c *comparison) compareAudience(before, after *inspect.Package) (changes []evidence.Change) {
	pairs := c.followPages(pairComponents(before.Components, after.Components))
	for _, p := range pairs {
		for _, change := range c.compareComponent(p, before, after) {
			c.noteDirection(&change, p)
			changes = append(changes, change)
		}
	}
	return slices.Concat(mergeHosts(changes), c.compareCapabilities(pairs, before, after), c.promotedFiles(after))
}

// compareChanges puts the highest rank first, and within it what is new.
func compareChanges(a, b evidence.Change) int {
	order := []evidence.Delta{evidence.Added, evidence.UnknownDelta, evidence.Modified, evidence.Removed}
	isCapability := func(c evidence.Change) int {
		if c.Capability != nil {
			return 1
		}
		return 0
	}
	return cmp.Or(
		b.When.Rank()-a.When.Rank(),
		strings.Compare(a.Package, b.Package),
		isCapability(a)-isCapability(b),
		slices.Index(order, a.Change)-slices.Index(order, b.Change),
	)
}
