package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
)

// The reviews that an install can have.
const (
	changedTitle = "Changed since you last looked"
	earlierTitle = "The last change, which you have seen"
	waitingTitle = "Updates waiting"
	driftTitle   = "Local drift"
)

// update is one review of an install and of its copies. The review is nil if none could be made.
type update struct {
	title, note string
	copies      []evidence.ReviewedInstall
	review      *evidence.Review
	row         indexRow
}

// updatesOf lists what changed, is waiting or drifted, what most needs attention first.
func updatesOf(report *evidence.InstalledReview) []update {
	var all []update
	for _, it := range report.Installs {
		add := func(applies bool, title, state string, review *evidence.Review, note string) {
			if !applies {
				return
			}
			// What cannot be shown needs attention as unread code does.
			u := update{title, note, []evidence.ReviewedInstall{it}, review, indexRow{Name: it.Name, Gist: note, order: len(evidence.Topics()) - 1}}
			if review != nil {
				u.row = indexRowOf(it.Name, review, func(string) bool { return true })
				if was, is := cmp.Or(review.Before.PackageVersion, review.Before.Version), cmp.Or(review.After.PackageVersion, review.After.Version); was != is && was != "" && is != "" {
					state += " " + was + " → " + is
				}
			}
			if it.DependenciesChanged && title == changedTitle && u.row.order >= len(evidence.Topics()) {
				u.row.Gist, u.row.order = note, len(evidence.Topics())-1
			}
			u.row.Versions = state
			all = append(all, u)
		}
		next := it.UpdateReason
		if i := slices.IndexFunc(it.Remedies, func(r evidence.Remedy) bool { return r.For == "update" }); i >= 0 {
			next = strings.TrimPrefix(next+"; to take it: "+it.Remedies[i].Command, "; ")
		}
		add(it.Seen == "changed" || it.Seen == "new", changedTitle, it.Seen, it.Changed, cmp.Or(it.Note, map[bool]string{true: "newly installed"}[it.Seen == "new"]))
		add(it.Earlier != nil, earlierTitle, "seen", it.Earlier, "")
		add(it.Freshness == "stale", waitingTitle, "waiting", it.Waiting, next)
		add(it.Drift != nil, driftTitle, "edited here", it.Drift, "edited here since it was installed; waybill doctor says how to mend or accept that")
	}
	all = mapped(grouped(all, func(u update) string {
		if u.review == nil {
			return u.title + u.row.Name
		}
		return fmt.Sprint(u.title, u.row.Name, u.copies[0].Kind, u.review.Before.Digest, u.review.After.Digest, len(u.review.Changes))
	}), func(same []update) update {
		same[0].copies = mapped(same, func(u update) evidence.ReviewedInstall { return u.copies[0] })
		return same[0]
	})
	slices.SortStableFunc(all, func(a, b update) int { return cmp.Or(a.row.order-b.row.order, b.row.More-a.row.More) })
	return all
}

// ReviewsOf returns the reviews of installs in the order in which they are shown.
func ReviewsOf(report *evidence.InstalledReview) []*evidence.Review {
	return filtered(mapped(updatesOf(report), func(u update) *evidence.Review { return u.review }), func(r *evidence.Review) bool { return r != nil })
}

// InstalledReview writes what changed since the last look, what is waiting, and the local drift.
// Several installs open with a table, after which come as many of their reviews as fit the screen.
func (p *Page) InstalledReview(report *evidence.InstalledReview) {
	updates := updatesOf(report)
	ending := &Page{Style: p.Style}
	ending.installedEnding(report)
	isMany := slices.ContainsFunc(updates, func(u update) bool { return u.row.Name != updates[0].row.Name })
	if isMany {
		p.Add(indexRows(mapped(updates, func(u update) indexRow { return u.row }), "waybill review NAME", p.Style.All)...)
	}
	for i, u := range updates {
		one := &Page{Style: p.Style}
		one.Line(Heading, "== %s", u.title)
		one.Line(Accent, "%s %s in %s", u.copies[0].Kind, u.row.Name, some(union(nil, mapped(u.copies, func(r evidence.ReviewedInstall) string { return r.Path })), 90))
		if u.note != "" {
			one.Line(Faint, "%s", u.note)
		}
		heading := one.text.String()
		if u.review != nil {
			one.Review(u.review)
		}
		p.Blank()
		hasPatch := u.review != nil && len(patched(u.review.Files)) > 0
		if isMany && !p.Style.All && !hasPatch && p.lines()+one.lines()+ending.lines()+3 > screen {
			if i == 0 && u.review != nil {
				p.text.WriteString(heading)
				p.Add(viewOf(u.review, false).findingRows()...)
			}
			p.Line(Faint, "To go on: waybill review %s", u.row.Name)
			break
		}
		p.text.WriteString(one.text.String())
	}
	p.Blank()
	p.text.WriteString(ending.text.String())
}

func (p *Page) installedEnding(report *evidence.InstalledReview) {
	type row = evidence.ReviewedInstall
	section := func(title string, keep func(row) bool, rows func(row) []Row) {
		const most = 8
		if all := slices.Concat(mapped(filtered(report.Installs, keep), rows)...); len(all) > 0 {
			p.Line(Heading, "== %s", title)
			p.Add(trimmed(all, map[bool]int{true: -1, false: most}[p.Style.All])...)
			p.Blank()
		}
	}
	section("Local drift, with no published version to compare", func(r row) bool { return drifted(r.Installed) && r.Drift == nil }, func(r row) []Row {
		return append([]Row{{Indent: 2, Text: r.Name, Place: r.Path}}, p.fileRows(r.Differences)...)
	})
	section("No longer held", func(r row) bool { return lostHold(r.Installed) }, func(r row) []Row {
		return []Row{{Text: "  " + r.Name + ": " + r.Hold.Reason + "; waybill hold " + r.Name + " mends that"}}
	})
	section("Could not be checked", func(r row) bool { return r.Update == "failed" || r.Freshness == "floating" || r.Unresolved != "" }, func(r row) []Row {
		return []Row{{Text: "  " + r.Name + ": " + cmp.Or(r.Unresolved, r.UpdateReason)}}
	})
	if len(report.Gone) > 0 {
		p.Line(Normal, "Gone since you last looked: %s.", some(report.Gone, 200))
	}
	if len(report.Installs) == 0 {
		p.Line(Normal, "Nothing is installed here.")
		return
	}
	p.Line(Normal, "%s.", installedTally(report))
	if first := len(filtered(report.Installs, func(r row) bool { return r.Seen == "first" })); first > 0 {
		p.Line(Normal, "This is the first look at %s of them, so earlier changes are not known.", Number(first))
	}
	p.besideHolds(mapped(report.Installs, func(r row) evidence.Installed { return r.Installed }))
	p.updateCoverage(report.UpdateTotals, report.UpdateCoverage)
}

func installedTally(report *evidence.InstalledReview) string {
	count := func(keep func(evidence.ReviewedInstall) bool) int { return len(filtered(report.Installs, keep)) }
	changed := Number(count(func(r evidence.ReviewedInstall) bool { return r.Seen == "changed" || r.Seen == "new" })) + " changed"
	if edited := count(func(r evidence.ReviewedInstall) bool { return r.Drift != nil || drifted(r.Installed) }); edited > 0 {
		changed += ", " + Number(edited) + " edited here"
	}
	waiting := count(func(r evidence.ReviewedInstall) bool { return r.Freshness == "stale" })
	return fmt.Sprintf("%s: %s, %s", Count(len(report.Installs), "install"), changed, Count(waiting, "known update"))
}
