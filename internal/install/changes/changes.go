// Package changes reviews everything that is installed: what changed since the user last looked, and what is waiting.
package changes

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/parallel"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/base/version"
	"github.com/waybill-dev/waybill/internal/formats/compare"
	"github.com/waybill-dev/waybill/internal/formats/placement"
	"github.com/waybill-dev/waybill/internal/host"
	"github.com/waybill-dev/waybill/internal/inspect"
	"github.com/waybill-dev/waybill/internal/inspect/deps"
	"github.com/waybill-dev/waybill/internal/install/doctor"
	"github.com/waybill-dev/waybill/internal/install/hold"
	"github.com/waybill-dev/waybill/internal/install/installed"
	"github.com/waybill-dev/waybill/internal/review"
)

// What a look finds of an install. The last is compare.Unknown.
const (
	First     = "first"
	New       = "new"
	Unchanged = "unchanged"
	Changed   = "changed"
)

// Options control a look.
type Options struct {
	installed.Options
	Excerpts, Patch bool
	// Keep leaves the last look as it is, so that the next shows the same changes.
	Keep bool
	Say  func(format string, args ...any)
}

// Look is a review that has been made, and is not yet remembered.
type Look struct {
	Report  *evidence.InstalledReview
	ctx     context.Context
	options Options
	holds   *hold.Holds
	store   *store
	fetcher *deps.Fetcher
	reviews parallel.Memo[[3]string, *evidence.Review]

	mu   sync.Mutex
	rows map[*installed.Item]evidence.ReviewedInstall
	seen map[string]sighting
	// cutShort holds the reviews in which a registry failed or lied.
	cutShort sync.Map
}

// Take looks at what is installed. The caller shows the report, and then calls Close.
func Take(ctx context.Context, options Options) (*Look, error) {
	found, err := hold.Find(ctx, options.Options)
	if err == nil {
		err = found.Require(options.Name)
		if _, absent := os.Stat(options.Name); err != nil && absent == nil {
			err = fmt.Errorf("%s is a source and not the name of an install; compare two with waybill review OLD NEW, or read one with waybill inspect", options.Name)
		}
	}
	if err != nil {
		return nil, err
	}
	l := &Look{ctx: ctx, options: options, holds: found, fetcher: deps.New(options.Source), rows: map[*installed.Item]evidence.ReviewedInstall{}, seen: map[string]sighting{}}
	if l.store, err = openStore(ctx, options.Say); err != nil {
		return nil, err
	}
	if err := found.Assess(ctx, true, l.visit); err != nil {
		l.store.close()
		return nil, err
	}
	doctor.MarkAccepted(found.Items)
	l.Report = &evidence.InstalledReview{Header: version.Header("installed-review"), Installs: []evidence.ReviewedInstall{}, Gone: []string{}, LastLook: l.store.Time}
	l.Report.UpdateTotals, l.Report.UpdateCoverage = installed.Totals(found.Items)
	there := map[string]bool{}
	for _, it := range found.Items {
		row := l.rows[it]
		if row.Installed, there[it.Key()] = it.Installed, true; it.Accepted {
			row.Drift = nil
		}
		l.Report.Installs = append(l.Report.Installs, row)
	}
	// Only a look at everything can tell that something has gone.
	if options.Name == "" && len(options.Hosts) == 0 && !slices.ContainsFunc(found.Items, func(it *installed.Item) bool { return it.Kind == installed.Record }) {
		for _, scope := range found.Scopes {
			l.store.Scopes = inspect.Union(l.store.Scopes, []string{scope.ID()})
			for _, key := range slices.Sorted(maps.Keys(l.store.Installs)) {
				if strings.HasPrefix(key, scope.ID()+" ") && !there[key] {
					// A project's server that is held is declared again in the user's own file.
					if name := l.store.Installs[key].Name; !slices.ContainsFunc(found.Items, func(it *installed.Item) bool { return it.Hold != nil && it.Name == name }) {
						l.Report.Gone = inspect.Union(l.Report.Gone, []string{name})
					}
					delete(l.store.Installs, key)
				}
			}
		}
	}
	return l, nil
}

// Close ends the look. Only if its report was shown does the next one start from it.
func (l *Look) Close(shown bool) error {
	defer l.store.close()
	if err := l.holds.Remember(l.ctx, shown); err != nil {
		return err
	}
	if !shown || l.options.Keep {
		l.store.sweep()
		return nil
	}
	maps.Copy(l.store.Installs, l.seen)
	return l.store.save()
}

func (l *Look) visit(a *installed.Assessment) {
	row := evidence.ReviewedInstall{Seen: compare.Unknown}
	// Local drift is listed apart, so the reviews are of the version as it was published wherever that can be had.
	current := cmp.Or(a.Declaration, a.Actual)
	if !a.InPlace() && !a.Rearranged() && a.Published() != nil {
		current = a.Published()
	}
	isHeld, isApproved := l.holds.Keeps(a.Item)
	if isHeld {
		current = cmp.Or(l.holds.Published(l.ctx, a.Item), a.Declaration)
	}
	var sighted *sighting
	last := l.store.Installs[a.Key()]
	// Of a tree that its package exempts from comparison, only an edit since the last look is drift.
	exempt := a.Mode() == string(placement.Presence) || a.Mode() == string(placement.None)
	if !isHeld && a.Actual != nil && current != a.Actual && (a.Integrity == compare.Differs || exempt && last.OnDisk != "" && last.OnDisk != a.Digest) {
		row.Drift = l.review(a, keepable(current), keepable(a.Actual))
	}
	if a.Digest != "" && last.OnDisk == a.Digest {
		row.Seen = Unchanged
		l.store.touch(last.Digest)
		last.Dependencies = dependenciesDigest(a.Actual)
		sighted = &last
	} else if current != nil {
		current = keepable(current)
		sighted = &sighting{Name: a.Name, Digest: current.Digest("."), OnDisk: a.Digest, Dependencies: dependenciesDigest(a.Actual)}
		// A release that was approved since the last look has been seen. What changes in it later has not.
		if isApproved && a.Kind == installed.Plugin && last.Held != a.Hold.Digest {
			row.Seen, last.Dependencies = Unchanged, sighted.Dependencies
		} else if before := l.sinceLastLook(a, current, &row); before != nil {
			if sighted.Earlier = before.Digest("."); !l.options.Keep {
				l.store.keep(before)
			}
		} else if row.Seen == Unchanged {
			sighted.Earlier = last.Earlier
		}
		if row.DependenciesChanged = last.Dependencies != "" && last.Dependencies != sighted.Dependencies; row.DependenciesChanged {
			row.Seen, row.Note = Changed, strings.TrimPrefix(row.Note+"; its node_modules changed, and no copy is kept to say how", "; ")
		}
		if !l.options.Keep {
			l.store.keep(current)
		}
	}
	if sighted != nil && isHeld {
		sighted.Held = a.Hold.Digest
	}
	if sighted != nil && current != nil {
		sighted.Launches = l.resolveAgain(a, keepable(current), last.Launches, &row)
	}
	if row.Seen == Unchanged && l.options.Name != "" && last.Earlier != "" && current != nil && row.Drift == nil && a.Freshness != installed.Stale {
		if before := l.store.load(sighting{Digest: last.Earlier}); before != nil {
			row.Earlier = l.review(a, before, keepable(current))
		}
	}
	if a.Freshness == installed.Stale && isHeld {
		row.Waiting = l.holds.Waiting(l.ctx, a.Item, review.Options{Options: inspect.Options{Excerpts: l.options.Excerpts}, Patch: l.options.Patch})
	} else if a.Freshness == installed.Stale {
		if before := cmp.Or(a.Published(), a.Actual); before != nil {
			row.Waiting = l.review(a, before, a.Latest)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	// What could not be fetched has not been seen, so the next look starts where this one did.
	_, isCutShort := l.cutShort.Load(row.Changed)
	if l.rows[a.Item] = row; sighted != nil && !isCutShort {
		l.seen[a.Key()] = *sighted
	}
}

// sinceLastLook fills in how an install changed, and returns what it changed from, or nil.
func (l *Look) sinceLastLook(a *installed.Assessment, current *snapshot.Snapshot, row *evidence.ReviewedInstall) (before *snapshot.Snapshot) {
	switch last, known := l.store.Installs[a.Key()]; {
	case known && last.Digest == current.Digest("."):
		row.Seen = Unchanged
	case known:
		if row.Seen, before = Changed, l.store.load(last); before == nil {
			row.Note = "no copy was kept at the last look, so what changed is not known"
		}
	case a.Replaced != "":
		row.Seen = First
		if replaced, err := installed.Read(l.ctx, a.Replaced, nil); err == nil && keepable(replaced).Digest(".") != current.Digest(".") {
			row.Seen, row.Note, before = Changed, "from the version that the host replaced", keepable(replaced)
		}
	case slices.Contains(l.store.Scopes, a.ScopeID()) && (a.Hold == nil || a.Kind != installed.Server):
		row.Seen = New
		before = snapshot.Compose(nil, nil, snapshot.Limits{})
	default:
		row.Seen = First
	}
	if before != nil {
		row.Changed = l.review(a, before, current, l.store.Installs[a.Key()].Launches...)
	}
	return before
}

// review compares two versions as the install's host reads them. Copies of one skill share a review.
// The old one launches what it was recorded to, if it was.
func (l *Look) review(a *installed.Assessment, before, after *snapshot.Snapshot, launched ...*snapshot.Tree) *evidence.Review {
	fetcher := &watchedFetcher{Fetcher: l.fetcher}
	options := review.Options{Options: inspect.Options{Excerpts: l.options.Excerpts, Hosts: readers(a), Fetcher: fetcher}, Patch: l.options.Patch}
	// A server or a hook is reviewed as a file that holds it alone, which stands for its real one.
	settingsFile := ""
	if a.Declaration != nil {
		settingsFile = a.Path
	}
	// What is held is started as it is held, whatever it would resolve to.
	held := l.holds.Trees(a.Item)
	launched = slices.Concat(held, slices.DeleteFunc(slices.Clone(launched), func(tree *snapshot.Tree) bool { return hasLaunch(held, tree) }))
	pins, _ := json.Marshal([]any{launched, held})
	return l.reviews.Get([3]string{before.Digest("."), after.Digest("."), fmt.Sprint(options.Hosts, a.Name, settingsFile, string(pins), string(before.Published), string(after.Published))}, func() *evidence.Review {
		// The only error is the context's, which ends the whole look.
		report, _ := review.Snapshots(l.ctx, l.withRecorded(named(before, a.Name), launched), l.withRecorded(named(after, a.Name), held), options)
		if report != nil && fetcher.failed.Load() {
			l.cutShort.Store(report, true)
		}
		// An update that waits is a package, with files of its own.
		if report != nil && settingsFile != "" && after.Published == nil {
			installed.Relocate(report, a.Host, settingsFile)
		}
		return report
	})
}

// readers returns the hosts that read an install, or nil for all.
func readers(a *installed.Assessment) []string {
	if a.Kind == installed.Plugin && host.CheckNames([]string{a.Host}) == nil {
		return []string{a.Host, "npm"}
	}
	return nil
}

// named gives both sides of a review one name, which for a plugin with no manifest would otherwise be its folder's.
func named(snap *snapshot.Snapshot, name string) *snapshot.Snapshot {
	tree := snapshot.Compose(snap.Placed(), nil, snapshot.Limits{})
	// A registry can state scripts and dependencies that no file holds.
	tree.Published = snap.Published
	if tree.Name, tree.Origin = name, snap.Origin; tree.Origin.Ref == tree.Origin.Commit {
		tree.Origin.Ref = ""
	}
	return tree
}

// Concerns lists what changed, drifted or is waiting in any install, and what could not be looked at.
func Concerns(report *evidence.InstalledReview) (concerns []review.Concern) {
	for _, row := range report.Installs {
		if unseen(row) {
			concerns = append(concerns, review.Unseen)
		}
		for _, r := range []*evidence.Review{row.Changed, row.Drift, row.Waiting} {
			if r != nil {
				concerns = append(concerns, review.Concerns(r)...)
			}
		}
	}
	return concerns
}

// unseen reports whether an install may run something that no review shows.
func unseen(row evidence.ReviewedInstall) bool {
	return row.Seen == compare.Unknown || row.DependenciesChanged || row.Unresolved != "" ||
		row.Seen == Changed && row.Changed == nil ||
		row.Integrity == compare.Differs && !row.Accepted && row.Drift == nil && (row.Seen == First || row.Hold != nil) ||
		row.Hold != nil && row.Hold.State != hold.Held ||
		row.Freshness == installed.Stale && row.Waiting == nil ||
		row.Freshness == installed.Floating && row.Activation != installed.Disabled ||
		row.Update == installed.Failed || row.Update == installed.NotChecked
}
