package hold

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/formats/compare"
	"github.com/waybill-dev/waybill/internal/inspect/deps"
	"github.com/waybill-dev/waybill/internal/install/installed"
	"github.com/waybill-dev/waybill/internal/review"
)

// The states of a hold.
const (
	Held      = "held"
	Displaced = "displaced"
	Missing   = "missing"
	// gone is for what the user has since removed from its host.
	gone = "gone"
)

// Holds is what is installed, with what is held of it.
type Holds struct {
	*installed.Found
	*state
	offline   bool
	fetcher   *deps.Fetcher
	standings map[*hold]standing
	byItem    map[*installed.Item]*hold
	sightings map[string]*sighting
	// checks holds the check of each hold whose source has answered.
	checks sync.Map
}

// check is a held version and the latest.
type check struct {
	current, next *version
	isNews        bool
}

// Find is installed.Find, in which what is held is judged by its hold.
func Find(ctx context.Context, options installed.Options) (*Holds, error) {
	found, err := installed.Find(ctx, options)
	if err != nil {
		return nil, err
	}
	hs := &Holds{
		Found: found, state: &state{}, offline: options.Source.Offline, fetcher: deps.New(options.Source),
		standings: map[*hold]standing{}, byItem: map[*installed.Item]*hold{}, sightings: readSightings(),
	}
	c, err := newChange(ctx)
	if err != nil {
		file, _ := statePath(holdsFile)
		found.AddProblem(file, err)
		return hs, nil
	}
	hs.state = c.state
	hs.Items = slices.DeleteFunc(hs.Items, hs.isNotice)
	for _, h := range hs.Holds {
		if hs.standings[h] = c.standing(h); hs.standings[h].state != gone {
			hs.claim(ctx, h)
		}
	}
	for dir := range hs.Retired {
		if info, err := os.Stat(dir.abs()); err == nil && info.IsDir() {
			found.AddLeftover(dir.abs())
		}
	}
	return hs, ctx.Err()
}

// claim gives the item of a hold its state, and unless it is displaced, its verdicts.
func (hs *Holds) claim(ctx context.Context, h *hold) {
	s, items := hs.standingOf(h), slices.DeleteFunc(slices.Clone(hs.Items), func(it *installed.Item) bool { return !h.is(it) })
	if h.Shared != "" && s.state != Displaced {
		hs.Items = slices.DeleteFunc(hs.Items, func(it *installed.Item) bool {
			file, _ := it.Declared()
			return it.Name == h.Name && placeOf(file) == h.Shared
		})
	}
	if len(items) == 0 {
		where := map[bool]string{true: h.copyOf(h.Current), false: h.File.abs()}[h.isPlugin()]
		if it := hs.AddElsewhere(h.Host, h.kind(), h.Name, h.key()+" "+h.id(), where, h.called); it != nil {
			items, it.Declaration = append(items, it), s.declaration
		}
	}
	for _, it := range items {
		if it.Hold, hs.byItem[it] = (&evidence.Hold{State: Held, Digest: h.Current.Digest}), h; s.state != Held {
			it.Warn(s.state, s.why)
		}
		if s.state == Displaced {
			continue
		}
		held := installed.Held{
			Name: hs.label(h), Version: h.Current.Version, Argv: s.argv, Launches: h.launches(), Check: func(a *installed.Assessment) { hs.judge(ctx, h, a) },
			Differences: func(ctx context.Context) []evidence.Difference {
				differences, _ := h.differences(ctx, h.Current, true)
				return differences
			},
		}
		if h.isPlugin() {
			held.Source = hs.market(h.site, h.Market).Source
		}
		hs.Keep(it, held)
	}
}

func (h *hold) is(it *installed.Item) bool {
	if file, server := it.Declared(); server != nil {
		return placeOf(file) == h.File && slices.Equal(keyOf(server), h.Key)
	}
	return it.Kind == installed.Plugin && it.HostKey() == h.key() && siteOf(it.Host) == h.site
}

// check asks a hold's source, once.
func (hs *Holds) check(ctx context.Context, h *hold) (*check, error) {
	if done, found := hs.checks.Load(h); found {
		return done.(*check), nil
	}
	next, err := hs.latest(ctx, h)
	if err != nil {
		return nil, err
	}
	current, err := hs.stored(ctx, h, h.Current)
	if err != nil {
		current = &version{release: *h.Current, files: nothing().files}
	}
	done := &check{current, next, !current.hasSameFiles(next) || !current.hasSameLaunches(next)}
	hs.checks.Store(h, done)
	return done, nil
}

// judge gives a held item its verdict on updates.
func (hs *Holds) judge(ctx context.Context, h *hold, a *installed.Assessment) {
	if hs.offline {
		a.Update, a.UpdateReason = installed.NotChecked, "offline"
		return
	}
	done, err := hs.check(ctx, h)
	if err != nil {
		a.Update, a.UpdateReason = installed.Failed, hs.Explain(err)
		return
	}
	if a.Update, a.Freshness = installed.Checked, installed.Current; !done.isNews {
		return
	}
	a.Hold.Next, a.Hold.Skipped = done.next.Digest, h.Skipped == done.next.Digest
	if seen := hs.sightings[h.id()]; seen != nil && seen.Digest == done.next.Digest {
		a.Hold.FirstSeen = seen.First.Format(time.RFC3339)
	}
	switch a.Freshness, a.Latest = installed.Stale, done.next.files; {
	case a.Hold.Skipped:
		a.Freshness, a.Newer, a.UpdateReason = installed.Pinned, done.next.Version, "its latest release was skipped"
	case done.current.hasSameFiles(done.next):
		a.UpdateReason = "what it launches now resolves to other packages"
	default:
		a.Upstream = compare.Files(compare.Of(done.current.beside(done.next).files), done.next.files, compare.Rules{})
	}
}

// Keeps reports whether an item runs from a hold, and whether what runs was shown to the user as they approved it.
func (hs *Holds) Keeps(it *installed.Item) (isHeld, isReviewed bool) {
	isHeld = it.Hold != nil && it.Hold.State != Displaced
	return isHeld, isHeld && hs.byItem[it].Reviewed && it.Integrity == compare.Match
}

// Published returns a held plugin's files without the hold's own edits, or nil.
func (hs *Holds) Published(ctx context.Context, it *installed.Item) *snapshot.Snapshot {
	h := hs.byItem[it]
	if v, err := hs.stored(ctx, h, h.Current); err == nil && h.isPlugin() {
		return v.files
	}
	return nil
}

// Trees returns the launches that are held of an item.
func (hs *Holds) Trees(it *installed.Item) []*snapshot.Tree {
	if isHeld, _ := hs.Keeps(it); !isHeld {
		return nil
	}
	return hs.byItem[it].Current.Trees
}

// Waiting returns the review of the update that a held item has been found to have.
func (hs *Holds) Waiting(ctx context.Context, it *installed.Item, options review.Options) *evidence.Review {
	h := hs.byItem[it]
	done, err := hs.check(ctx, h)
	if err != nil {
		return nil
	}
	report, _, _, _ := hs.compareVersions(ctx, h, done.current, done.next, options)
	return report
}
