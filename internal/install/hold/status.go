package hold

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/ondisk"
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

// standing is how a hold stands in its host's files.
type standing struct {
	state, why string
	// argv and declaration are a server's, as they would be with no hold.
	argv        []string
	declaration *snapshot.Snapshot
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

func (hs *Holds) standingOf(h *hold) standing { return hs.standings[h] }

func (c *change) standing(h *hold) (s standing) {
	if c.err = nil; h.isPlugin() {
		s = c.pluginStanding(h)
	} else {
		s = c.serverStanding(h)
	}
	if c.err != nil {
		s.state, s.why = Displaced, c.err.Error()
	}
	for dir := range h.foldersOf(h.Current) {
		if s.state == Held && !exists(dir) {
			s.state, s.why = Missing, "its held copy has gone"
		}
	}
	return s
}

func (c *change) pluginStanding(h *hold) standing {
	m := c.market(h.site, h.Market)
	running := []string{codexCopy(h.codexCache())}
	isInstalled := h.Host == codex && (running[0] != "" || c.open(h.Folder+codexConfig).Get("plugins", h.key()) != nil)
	if h.Host == claude {
		running = nil
		for _, record := range asNode(c.claudeRecords(m.Records, h.key())).Items() {
			// Otherwise the host runs the catalogue's folder, whatever its record says.
			if isInstalled = true; m.Reserved {
				running = append(running, record.Get("installPath").Str())
			}
		}
	}
	if !isInstalled {
		return standing{state: gone}
	} else if i := slices.IndexFunc(m.Edits, func(e edit) bool { return !c.stands(e) }); i >= 0 {
		return standing{state: Displaced, why: fmt.Sprintf("%s in %s was changed, so the host may update it", strings.Join(m.Edits[i].Key, "."), filepath.Base(string(m.Edits[i].File)))}
	}
	if catalogue, err := ondisk.ReadFile(m.listFile()); err != nil {
		return standing{state: Missing, why: "the folder of its held marketplace has gone"}
	} else if _, root := lookUp(catalogue, h.Name); filepath.Join(m.dir(), root) != h.copyOf(h.Current) {
		return standing{state: Displaced, why: "its held marketplace no longer lists the held copy"}
	}
	for _, dir := range running {
		if dir == "" {
			return standing{state: Missing, why: "the host's cache lacks it"}
		} else if dir != h.copyOf(h.Current) && dir != filepath.Join(h.codexCache(), h.Current.Version) && compare.Verdict(compareFolder(c.ctx, dir, h.Current.Files, true)) != compare.Match {
			return standing{state: Displaced, why: "the host has installed another version in its place"}
		}
	}
	return standing{state: Held}
}

func (c *change) serverStanding(h *hold) standing {
	server := c.declaration(h)
	rest, hasHead := ownArguments(server, h.Current.Head)
	argv := slices.Concat(h.Launcher, rest)
	s := standing{state: Held, argv: argv, declaration: asSubject(h.Name, server, argv)}
	switch {
	case !server.Is(document.Object) && !c.mentions(h):
		s.state = gone
	case !hasHead:
		s.state, s.why = Displaced, "its declaration no longer starts the held copy"
	case h.Shared != "" && digestOf(asNode(c.open(h.Shared).Get("mcpServers", h.Name)).Canonical()) != h.Declared:
		s.state, s.why = Displaced, "the project's "+filepath.Base(string(h.Shared))+" has changed it since; the held one runs until it is held again"
	}
	return s
}

// mentions reports whether a server's file still starts something from its copies, as when the user has renamed it.
func (c *change) mentions(h *hold) bool {
	return bytes.Contains(c.open(h.File).Bytes(), []byte(h.id()))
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
			Version: h.Current.Version, Argv: s.argv, Launches: h.launches(), Check: func(a *installed.Assessment) { hs.judge(ctx, h, a) },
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

func compareFolder(ctx context.Context, dir string, files ondisk.Files, isPlugin bool) []evidence.Difference {
	actual, err := installed.Read(ctx, dir, nil)
	if err != nil {
		return []evidence.Difference{{Path: ".", State: map[bool]string{true: compare.Unreadable, false: compare.Missing}[exists(dir)], Class: evidence.Resolved}}
	}
	expected := slices.DeleteFunc(compare.Recorded(files), func(f compare.Expected) bool { return ondisk.Litter(f.Path) })
	return compare.Files(expected, actual, map[bool]compare.Rules{true: installed.HostMade()}[isPlugin])
}

// differences compares the copies of a release with what was approved, and for one that runs, Codex's own too. strays are the files that are new or changed.
func (h *hold) differences(ctx context.Context, r *release, runs bool) (differences []evidence.Difference, strays []string) {
	folders := h.foldersOf(r)
	if dir := codexCopy(h.codexCache()); runs && h.Host == codex && h.isPlugin() && dir != "" {
		folders[dir] = r.Files
	}
	differences = []evidence.Difference{}
	for _, dir := range slices.Sorted(maps.Keys(folders)) {
		for _, d := range compareFolder(ctx, dir, folders[dir], dir != h.launchesOf(r)) {
			if differences = append(differences, d); d.State == compare.Modified || d.State == compare.Extra {
				strays = append(strays, filepath.Join(dir, d.Path))
			}
		}
	}
	return differences, strays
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

// Published returns a held plugin's files without the hold's own edits, or nil, and the packages that an item is held at.
func (hs *Holds) Published(ctx context.Context, it *installed.Item) (*snapshot.Snapshot, []*snapshot.Tree) {
	h := hs.byItem[it]
	if v, err := hs.stored(ctx, h, h.Current); err == nil && h.isPlugin() {
		return v.files, v.Trees
	}
	return nil, h.Current.Trees
}

// Waiting returns the review of the update that a held item has been found to have.
func (hs *Holds) Waiting(ctx context.Context, it *installed.Item, options review.Options) *evidence.Review {
	h := hs.byItem[it]
	done, err := hs.check(ctx, h)
	if err != nil {
		return nil
	}
	report, _, _ := hs.compareVersions(ctx, h, done.current, done.next, options)
	return report
}
