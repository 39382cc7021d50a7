package review

import (
	"slices"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/host"
	"github.com/waybill-dev/waybill/internal/inspect"
)

// compareGaps lists the gaps of both sides, and says which of them the update touches.
func (c *comparison) compareGaps(pkg string, before, after []host.Gap, inClone map[string]bool) {
	place := func(g *host.Gap) string { return g.Code + "\x00" + g.At.Path + "\x00" + g.Detail }
	// A rebuilt file has other names in it, and perhaps another hash in its own.
	cause := func(g *host.Gap) string { return g.Code + "\x00" + withoutVersions(g.At.Path) }
	had := map[string]evidence.When{}
	for _, g := range pointers(before) {
		had[cause(g)] = had[cause(g)].Max(g.When)
	}
	for _, p := range match(pointers(before), pointers(after), func(g *host.Gap) string { return place(g) + "\x00" + g.Covers }, place) {
		gap := evidence.ReviewGap{Package: pkg, Side: evidence.After, Status: "unchanged"}
		switch {
		case p.after == nil:
			gap.Gap, gap.Side, gap.Status = p.before.Gap, evidence.Before, "gone"
		case p.before == nil || !p.before.When.AtLeast(p.after.When) || c.isRegistrysFault(p.after):
			gap.Gap, gap.Status = p.after.Gap, "new"
			if file := c.changed[gap.At.Path]; file != nil && (file.Generated || file.RenamedFrom != "") && gap.Code != string(reason.FetchFailed) && had[cause(p.after)].AtLeast(gap.When) {
				gap.Status = "changed"
			}
		case p.before.Covers != p.after.Covers || p.after.Covers == "" && c.changed[p.after.At.Path] != nil || c.hasMoved(p.after) || c.fetchedAfter.isBehind(p.after):
			gap.Gap, gap.Status = p.after.Gap, "changed"
		default:
			gap.Gap = p.after.Gap
		}
		if p.after == nil && gap.Code == string(reason.UnknownHostFile) && c.changed[gap.At.Path] != nil {
			gap.Status = "changed" // it may have held a restriction
		}
		if p.after != nil {
			gap.Files = append(c.changedBehind(c.after, p.after), c.changedBehind(c.before, p.before)...)
			if slices.Sort(gap.Files); len(gap.Files) > 0 && !gap.Fresh() {
				gap.Status = "changed"
			}
		}
		gap.InClone = p.after != nil && (p.after.InClone || len(gap.Components) > 0) && !slices.ContainsFunc(gap.Components, func(id string) bool { return !inClone[id] })
		c.report.Gaps = append(c.report.Gaps, gap)
	}
}

// isRegistrysFault reports whether a gap is there because a registry failed or lied. That it did so for both sides does not show them to be the same.
func (c *comparison) isRegistrysFault(gap *host.Gap) bool {
	return gap.Code == string(reason.FetchFailed) &&
		slices.ContainsFunc(c.after.Snapshot.Trees(), func(t *snapshot.Tree) bool { return t.RegistryFailed && t.Why() == gap.Detail })
}

// changedBehind returns the changed files that a gap could reach and that do not count at its rank yet.
func (c *comparison) changedBehind(inv *inspect.Inventory, gap *host.Gap) (files []string) {
	if gap == nil || gap.When == evidence.Unreferenced {
		return nil
	}
	for _, reach := range gap.Reach {
		if key := (rankedReach{inv, reach, gap.When}); !c.reached[key] {
			c.reached[key] = true
			for _, file := range inv.Behind(reach) {
				if c.changed[file] != nil && !c.counted[file].AtLeast(gap.When) {
					c.counted[file], files = gap.When, append(files, file)
				}
			}
		}
	}
	return files
}

type rankedReach struct {
	inv   *inspect.Inventory
	reach host.Reach
	when  evidence.When
}

// compareWarnings lists the warnings that the update brings.
func (c *comparison) compareWarnings(before, after []evidence.Warning) {
	place := func(w *evidence.Warning) string { return w.Code + "\x00" + w.At.Path + "\x00" + w.Detail + w.Excerpt }
	for _, p := range match(pointers(before), pointers(after), place) {
		if p.before == nil {
			c.report.Warnings = append(c.report.Warnings, *p.after)
		}
	}
}
