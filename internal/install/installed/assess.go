package installed

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/ondisk"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/formats/compare"
	"github.com/waybill-dev/waybill/internal/formats/manifest"
	"github.com/waybill-dev/waybill/internal/host"
)

// atOnce is how many installs are assessed together. Most of them wait on the network.
const atOnce = 8

const notCompared = "present, and not compared, as its package declares"

// Assessment holds an item's trees while it is looked at. Any of them may be nil.
type Assessment struct {
	*Item
	// Actual is what the host runs, and Latest what its source would install now.
	Actual, Latest *snapshot.Snapshot
	// Published returns the version that was installed, without local edits, or nil if it cannot be had.
	Published func() *snapshot.Snapshot

	f            *finder
	ctx          context.Context
	publishedErr error
}

// Assess gives every item its verdicts, and calls visit, if it is set, from several goroutines.
// Without updates, no source is asked what it holds now.
func (found *Found) Assess(ctx context.Context, updates bool, visit func(*Assessment)) error {
	var pending sync.WaitGroup
	queue := make(chan *Item)
	for range atOnce {
		pending.Go(func() {
			for it := range queue {
				a := &Assessment{Item: it, f: found.finder, ctx: ctx}
				a.Published = sync.OnceValue(a.fetchPublished)
				if it.Kind != Record {
					a.assess(updates)
				}
				if visit != nil {
					visit(a)
				}
			}
		})
	}
	for i := 0; i < len(found.Items) && ctx.Err() == nil; i++ {
		queue <- found.Items[i]
	}
	close(queue)
	pending.Wait()
	return ctx.Err()
}

// Read takes a snapshot of an installed folder, without what hosts and interpreters leave in it.
func Read(ctx context.Context, dir string, only []string) (*snapshot.Snapshot, error) {
	return snapshot.ReadFolder(ctx, dir, snapshot.Options{Skip: func(p string) bool {
		return ondisk.Litter(p) || only != nil && !slices.ContainsFunc(only, func(own string) bool { return snapshot.Within(p, own) || snapshot.Within(own, p) })
	}})
}

func (it *Item) read(ctx context.Context) (*snapshot.Snapshot, error) {
	return Read(ctx, it.Dir, it.only)
}

func (a *Assessment) assess(updates bool) {
	var err error
	if a.Dir != "" {
		a.Actual, err = a.read(a.ctx)
	}
	switch _, gone := os.Stat(a.Dir); {
	case a.held != nil:
		if a.judge("lock", a.held.Differences(a.ctx)); a.Actual != nil {
			a.Digest = a.Actual.Digest(".")
		}
	case a.Dir == "":
	case errors.Is(gone, fs.ErrNotExist) && a.installer != "":
		a.judge("lock", []evidence.Difference{{Path: ".", State: compare.Missing, Class: evidence.Resolved}})
	case err != nil:
		a.IntegrityReason = a.f.explain(err)
	default:
		if a.Digest = a.Actual.Digest("."); a.IntegrityReason != notCompared {
			a.integrity()
		}
	}
	if updates {
		a.freshness()
	}
	if a.Kind == Plugin && a.Actual != nil {
		a.loading()
	}
	a.remedy()
}

// asCopied lays a source out as the item's copy of it should be.
func (a *Assessment) asCopied(found located) *snapshot.Snapshot {
	copied := a.Actual
	if copied == nil || a.rearranged {
		copied = found.snap.Sub(found.snap.Resolve(found.root).Path)
	}
	return compare.AsCopied(found.snap, found.root, copied, func(p string) bool {
		e := found.snap.Get(path.Join(found.root, p))
		return ondisk.Litter(p) || a.Omits(p) || a.dropsLinks && e != nil && e.Type == snapshot.Symlink && copied.Get(p) == nil
	})
}

func (a *Assessment) fetchPublished() *snapshot.Snapshot {
	if a.published == nil {
		return nil
	}
	found, err := a.published(a.ctx)
	if a.publishedErr = err; err != nil {
		return nil
	}
	return a.asCopied(found)
}

func (a *Assessment) judge(basis string, differences []evidence.Difference) {
	a.Integrity, a.Basis, a.Differences = compare.Verdict(differences), basis, differences
}

// integrity compares the copy with the best evidence that there is of what was installed.
func (a *Assessment) integrity() {
	if a.recorded != nil {
		a.judge("lock", compare.Files(a.recorded, a.Actual, a.rules))
		if a.Integrity == compare.Match || !a.rules.Relaxes() || a.Published() == nil {
			return
		}
	}
	matches := a.matches != nil && a.matches(a.Actual)
	switch {
	case matches && (a.ofCopy || a.identical != nil && a.identical(a.ctx, a.Actual)):
		a.judge("lock", a.Differences)
	case !a.rearranged && a.Published() != nil:
		a.judge(a.basis, compare.Files(asInstalled(a.Published()), a.Actual, a.rules))
		if a.Integrity == compare.Match && a.matches != nil && !matches && a.matchesInAnyLines(a.Actual) {
			a.Integrity = compare.LineEndings
		}
	case matches:
		a.judge("lock", a.Differences)
		a.IntegrityReason = "without its source, modes may not be covered"
	case a.matches != nil && a.matchesInAnyLines(a.Actual):
		a.Integrity, a.Basis = compare.LineEndings, "lock"
	case a.matches != nil && a.ofCopy:
		a.Integrity, a.Basis, a.IntegrityReason = compare.Differs, "lock", "the lock holds one hash, so without its source the files cannot be named"
	default:
		a.byOwnList()
	}
}

// asInstalled allows for npm making a package's commands executable.
func asInstalled(published *snapshot.Snapshot) []compare.Expected {
	files := compare.Of(published)
	if published.Origin.Ecosystem == "npm" {
		isCommand := manifest.NPMCommands(published)
		for i, f := range files {
			files[i].AnyMode = f.Kind == ondisk.Plain && isCommand(f.Path)
		}
	}
	return files
}

// byOwnList compares the copy with a manifest that it carries.
func (a *Assessment) byOwnList() {
	sealed, err := manifest.Read(a.Actual)
	switch {
	case sealed != nil:
		files := slices.DeleteFunc(sealed.Files, func(f compare.Expected) bool {
			notCopied := a.Omits(f.Path) || sealed.Manifest != nil && sealed.Manifest.Layout.IsDevOnly(f.Path)
			return notCopied && a.Actual.Get(f.Path) == nil
		})
		if !a.rules.Relaxes() {
			a.judge(sealed.Basis, compare.Files(files, a.Actual, a.With(sealed.Rules)))
			return
		}
		a.IntegrityReason = "its installer rewrites files, so its own file list cannot tell"
	case err != nil:
		a.IntegrityReason = a.f.explain(err)
	case a.publishedErr != nil:
		a.IntegrityReason = "cannot tell without its source: " + a.f.explain(a.publishedErr)
	case a.installer == "":
		a.IntegrityReason = "no lock or manifest says what it should hold"
	default:
		a.IntegrityReason = "its installer recorded nothing that the copy alone can be checked against"
	}
}

// freshness compares the version that was installed with its source, by content.
func (a *Assessment) freshness() {
	switch {
	case a.held != nil:
		a.held.Check(a)
		return
	case a.Kind == Hook:
		a.Update = NotApplicable
		return
	case a.installer == "":
		a.Update, a.UpdateReason = Unmanaged, "no installer's record mentions it"
		return
	case a.inPlace && a.Actual != nil:
		a.Update, a.Freshness, a.UpdateReason = Checked, Current, "the host runs its source folder itself"
		return
	case a.inPlace:
		a.Update, a.UpdateReason = Failed, "its source has gone"
		return
	case a.latest == nil:
		a.Update, a.UpdateReason = Unsupported, a.skipped
		return
	}
	found, err := a.latest(a.ctx)
	if err == nil {
		a.Latest = a.asCopied(found)
		err = a.compareLatest(found)
	}
	if err == nil && len(a.Upstream) == 0 && a.follows.Ref != "" {
		a.Newer, err = a.f.newer(a.ctx, a.follows)
	}
	switch {
	case errors.Is(err, errOffline):
		a.Update, a.UpdateReason = NotChecked, err.Error()
	case errors.Is(err, errUnsupported):
		a.Update, a.UpdateReason = Unsupported, err.Error()
	case err != nil:
		a.Update, a.UpdateReason = Failed, a.f.explain(err)
	case len(a.Upstream) > 0 || a.UpdateReason != "":
		a.Update, a.Freshness = Checked, Stale
	case a.Newer != "":
		a.Update, a.Freshness, a.UpdateReason = Checked, Pinned, "it stays at "+a.follows.Ref+", and "+a.Newer+" is newer"
	default:
		a.Update, a.Freshness = Checked, Current
	}
}

func (a *Assessment) compareLatest(found located) error {
	a.UpdateReason = found.beside
	switch {
	case a.recorded != nil && !a.rearranged:
		a.Upstream = compare.Files(a.recorded, a.Latest, compare.Rules{})
	case a.Published() != nil:
		a.Upstream = compare.Files(compare.Of(a.Published()), a.Latest, compare.Rules{})
	case a.rearranged || a.Actual == nil:
		return cmp.Or(a.publishedErr, errors.New("neither the copy nor the version that was installed can be read"))
	default:
		// With no record of what was installed, the source is all that there is to go by.
		differences := compare.Files(compare.Of(a.Latest), a.Actual, a.rules)
		if verdict := compare.Verdict(differences); verdict == compare.Match || verdict == compare.LineEndings {
			if a.Integrity == compare.Unknown {
				a.judge("source", differences)
				a.IntegrityReason = ""
			}
			return nil
		}
		for _, d := range differences {
			d.State, d.Detail = cmp.Or(map[string]string{compare.Missing: compare.Extra, compare.Extra: compare.Missing}[d.State], d.State), ""
			a.Upstream = append(a.Upstream, d)
		}
		if a.Integrity == compare.Unknown {
			a.UpdateReason = "it differs from its source; an edit here would look the same"
		}
	}
	if compare.Verdict(a.Upstream) == compare.Unknown {
		return errors.New("part of it or of its source cannot be read")
	}
	return nil
}

// loading reads a plugin as its host does.
func (a *Assessment) loading() {
	if host.CheckNames([]string{a.Host}) != nil {
		return
	}
	pkg := host.ReadRoot(a.Actual, a.Host)
	a.Version = cmp.Or(a.Version, pkg.Version)
	for _, doc := range pkg.Documents {
		if doc.Role == host.RoleManifest && doc.Root == nil && a.Actual.Get(doc.Path).Readable() {
			a.deactivate(WillNotLoad, doc.Path+" cannot be parsed")
		}
	}
	for _, c := range pkg.Components {
		switch entry, _ := reason.Lookup(c.Reason); {
		case c.Reason == string(reason.ManifestRejected):
			a.deactivate(WillNotLoad, entry.Summary)
		case c.Loads == evidence.LoadsNo && entry.Kind == reason.Fault && a.Activation == Enabled:
			a.ActivationReason = "its " + c.Kind + " " + c.Name + " does not load: " + entry.Summary
		case c.Kind == Server && len(c.Runs) > 0 && c.Loads != evidence.LoadsNo && a.Freshness != Stale && !a.keeps(c):
			if launches, floats := launched(append(slices.Clone(c.Runs[0].Argv), c.Runs[0].Command)); floats {
				a.Freshness = Floating
				a.UpdateReason = strings.TrimPrefix(a.UpdateReason+"; its server "+c.Name+" starts whatever "+launches.Location+" is newest", "; ")
			}
		}
	}
}

func (a *Assessment) remedy() {
	add := func(what, command string) {
		if command != "" && !slices.ContainsFunc(a.Remedies, func(r evidence.Remedy) bool { return r.Command == command }) {
			a.Remedies = append(a.Remedies, evidence.Remedy{For: what, Command: command})
		}
	}
	flag := userFlag(a.scope, "--user")
	onlyModes := len(a.Differences) > 0 && !slices.ContainsFunc(a.Differences, func(d evidence.Difference) bool { return d.State != compare.Mode })
	switch {
	case a.Integrity != compare.Differs:
	case a.held != nil:
		add("integrity", a.reinstall)
	case onlyModes:
		for _, d := range a.Differences {
			mode := map[bool]string{true: "-x", false: "+x"}[a.Actual.Get(d.Path).Executable()]
			add("integrity", command("chmod", mode, a.f.shown(a.Dir)+"/"+d.Path))
		}
	case a.inPlace || a.reinstall == "":
		add("integrity", command("waybill", "doctor", "--accept", a.Name, flag))
	default:
		add("integrity", a.reinstall)
	}
	if a.Dir == "" || a.Activation == WillNotLoad && a.enable != "" {
		add("activation", a.enable)
	} else if a.Activation == WillNotLoad && a.Integrity != compare.Differs || a.Activation == Enabled && a.ActivationReason != "" {
		add("activation", cmp.Or(a.enable, command("waybill", "validate", a.Path, "--host", a.Host)))
	} else if a.Activation == Shadowed && a.Kind == Skill {
		if other, err := a.preferred.read(a.ctx); err == nil && other.Digest(".") == a.Digest {
			a.ActivationReason += ", which is identical"
		} else {
			add("activation", command("waybill", "review", a.Path, a.preferred.Path))
		}
	}
	if a.Freshness == Stale && a.updateSameVersion != "" && host.ReadRoot(a.Latest, a.Host).Version == a.Version {
		add("update", a.updateSameVersion)
	} else if a.Freshness == Stale || a.Freshness == Floating && a.Dir == "" {
		add("update", a.update)
	} else if a.Freshness == Pinned && a.held == nil {
		newer := a.follows
		newer.Ref = a.Newer
		if a.repin != nil {
			add("update", a.repin(newer))
		} else {
			add("update", command("waybill", "review", a.f.describe(a.follows), a.f.describe(newer)))
		}
	} else if a.Update == Unmanaged && a.Actual != nil && a.Kind != Files {
		add("update", command("waybill", "adopt", a.folder, "SOURCE", flag))
	}
}

// Totals counts the update checks, and says whether they covered everything.
func Totals(items []*Item) (totals evidence.UpdateTotals, coverage string) {
	counters := map[string]*int{
		Checked: &totals.Checked, Unmanaged: &totals.SkippedUnmanaged, Unsupported: &totals.SkippedUnsupportedSource, Failed: &totals.Failed, NotChecked: &totals.NotChecked,
	}
	items = slices.DeleteFunc(slices.Clone(items), func(it *Item) bool { return it.Update == NotApplicable })
	for _, it := range items {
		*counters[it.Update]++
	}
	if totals.Checked < len(items) || slices.ContainsFunc(items, func(it *Item) bool { return it.Freshness == Floating }) {
		return totals, "partial"
	}
	return totals, "full"
}
