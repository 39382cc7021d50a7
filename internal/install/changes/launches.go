package changes

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/inspect"
	"github.com/waybill-dev/waybill/internal/install/installed"
)

// resolveAgain returns what an install's launches resolve to now, and reviews it if only that has changed.
// A pinned version pins none of its dependencies, so these move while nothing on disk does.
func (l *Look) resolveAgain(a *installed.Assessment, current *snapshot.Snapshot, recorded []*snapshot.Tree, row *evidence.ReviewedInstall) (launches []*snapshot.Tree) {
	launches = slices.Clone(l.holds.Trees(a.Item))
	trees := slices.DeleteFunc(inspect.Launches(l.ctx, current, readers(a)), func(tree *snapshot.Tree) bool { return hasLaunch(launches, tree) })
	l.fetcher.List(l.ctx, current, trees)
	hasMoved := false
	for _, tree := range trees {
		switch i := slices.IndexFunc(recorded, func(r *snapshot.Tree) bool { return r.Launch == tree.Launch }); {
		case tree.Unread == "":
			launches, hasMoved = append(launches, tree.Listed()), hasMoved || i >= 0 && recorded[i].Pins() != tree.Pins()
		case i >= 0:
			// The record stays, so that a later look still sees what moved.
			launches, row.Unresolved = append(launches, recorded[i]), tree.Why()
		case tree.RegistryFailed:
			row.Unresolved = tree.Why()
		}
	}
	if hasMoved && row.Changed == nil {
		row.Seen, row.Changed = Changed, l.review(a, current, current, recorded...)
		row.Note = strings.TrimPrefix(row.Note+"; what it launches now resolves to other packages", "; ")
	}
	return launches
}

func hasLaunch(trees []*snapshot.Tree, tree *snapshot.Tree) bool {
	return slices.ContainsFunc(trees, func(other *snapshot.Tree) bool { return other.Launch == tree.Launch })
}

// withRecorded returns a version with the packages that it launched when it was seen.
func (l *Look) withRecorded(snap *snapshot.Snapshot, launched []*snapshot.Tree) *snapshot.Snapshot {
	var trees []*snapshot.Tree
	for _, r := range launched {
		trees = append(trees, r.Listed())
	}
	if len(trees) == 0 {
		return snap
	}
	l.fetcher.Fill(l.ctx, snap, trees)
	return snap.WithTrees(trees)
}

// watchedFetcher notes whether a registry failed or lied.
type watchedFetcher struct {
	inspect.Fetcher
	failed atomic.Bool
}

func (w *watchedFetcher) Fill(ctx context.Context, snap *snapshot.Snapshot, trees []*snapshot.Tree) {
	w.Fetcher.Fill(ctx, snap, trees)
	if slices.ContainsFunc(trees, func(t *snapshot.Tree) bool { return t.RegistryFailed }) {
		w.failed.Store(true)
	}
}
