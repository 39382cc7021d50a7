package render

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/reason"
)

// Lead is one of the findings that a review opens with.
type Lead struct {
	evidence.Finding
	Number int
	// Facts holds the changes and gaps behind it.
	Facts []Finding
	// Lines holds the quotations that say most of it.
	Lines []string
}

func summarizeReview(r *evidence.Review) *Summary {
	v := viewOf(r, false)
	s := &Summary{
		Header: r.Header, Title: ReviewTitle(r), Reader: readerLine(r), Subjects: []evidence.Subject{r.Before, r.After}, Files: r.Files, Pins: r.Pins, Gate: r.Gate,
		Index: pluginIndex(r), Headline: headlineText(v.headline()), Changelog: r.Changelog, Asides: v.asideLines(), Footer: []string{FileSummary(r.Files), gapSummary(r)}, Verdict: reviewVerdict(v),
	}
	changes, weights := v.changeFindings()
	gaps := mapped(r.Gaps, v.gapFinding)
	for _, list := range [][]Finding{changes, gaps} {
		for i, f := range list {
			list[i].Failing = r.Gate != nil && f.Digest != "" && !f.Approved && !f.narrows && f.When.AtLeast(r.Gate.FailOn)
		}
	}
	for i, f := range leading(r.Findings) {
		facts := slices.Concat(mapped(f.Changes, func(i int) Finding { return changes[i] }), mapped(f.Gaps, func(i int) Finding { return gaps[i] }))
		s.Leads = append(s.Leads, Lead{f, i + 1, facts, mapped(v.linesOf(f, i == 0), func(l findingLine) string { return l.text })})
	}
	if r.Gate != nil {
		s.Verdict, s.Outcome = GateLine(r.Gate), r.Gate.Outcome
		s.Findings = mapped(r.Gate.Denials, func(d evidence.PlanNote) Finding { return noteFinding("Denied by the policy", d) })
	}
	s.Findings = slices.Concat(s.Findings, byRank(changes, weights), behaviourFindings(r.Behaviour), mapped(r.Warnings, func(w evidence.Warning) Finding { return warningFinding("", w) }))
	for i, g := range r.Gaps {
		if g.Fresh() {
			s.Findings = append(s.Findings, gaps[i])
		}
	}
	return s
}

// reviewVerdict sums a review up with none of the subject's words.
func reviewVerdict(v *reviewView) string {
	components := filtered(v.shown, func(c evidence.Change) bool { return c.Capability == nil && c.Kind != "file" })
	switch n := len(leading(v.Findings)); {
	case n > 0:
		return Count(n, "thing") + " to look at"
	case len(components) > 0:
		return "Changes to " + strings.Join(mapped(grouped(components, func(c evidence.Change) string { return c.Kind }), func(same []evidence.Change) string {
			return Count(len(sameComponents(same)), same[0].Kind)
		}), ", ")
	}
	if files := behindGaps(v.Gaps); len(files) > 0 {
		return "Unread code could load " + Count(len(files), "changed file")
	}
	return noChange(v.Review)
}

// changeFindings returns a finding for each change, in the report's order, and what each weighs within its rank.
func (v *reviewView) changeFindings() (findings []Finding, weights []int) {
	sharing := map[[2]string][]evidence.Change{}
	for _, c := range filtered(v.shown, isCodeOnly) {
		key := [2]string{c.Package, string(c.When)}
		sharing[key] = append(sharing[key], c)
	}
	owners := pageOwners(v.shown)
	for _, c := range v.Changes {
		f, weight := changeFinding(c)
		if key := [2]string{c.Package, string(c.When)}; isCodeOnly(c) && c.Aside == "" {
			// The first tells of the files of all, as in the text.
			if f.Folded = sharing[key] == nil; len(sharing[key]) > 1 {
				f.Notes, c.Files = append(f.Notes, "code changed for "+ComponentList(idsOf(sharing[key]), 80)), changedFiles(sharing[key])
			}
			delete(sharing, key)
		}
		if c.Capability == nil && c.Aside == "" && !f.Folded {
			t := v.tell([]evidence.Change{owners.own(c)})
			shown := min(len(t.edits), mostEdits)
			f.Edits, f.Notes = t.edits[:shown], append(f.Notes, nonEmpty(t.note(shown))...)
			quoted, _ := v.quoteScripts(t.scripts, mostDetails)
			f.Scripts = mapped(quoted, quotedScript.placed)
		}
		findings, weights = append(findings, f), append(weights, weight)
	}
	return findings, weights
}

func changeFinding(c evidence.Change) (f Finding, weight int) {
	f = Finding{Rule: "component/" + c.Kind, Kind: c.Kind, Name: c.Name, Excerpt: c.Excerpt, Class: c.Class}
	if c.Capability != nil {
		f, weight = capabilityFinding(*c.Capability), capabilityWeight(*c.Capability)
	} else if c.Change != evidence.Added {
		weight = 3
	}
	if c.Change == evidence.Removed {
		weight = 5
	}
	f.Section, f.When, f.Mark, f.Package, f.Hosts, f.At, f.Side = sectionOf(c), c.When, DeltaMark(c.Change), c.Package, c.Hosts, c.At, c.Side
	f.Components, f.Approvable, f.Quotes, f.Files, f.narrows = c.Components, c.Approvable, c.Quotes, c.Files, c.Narrows
	f.Minor = c.Aside == evidence.NotLoaded || c.Aside == evidence.Routine || c.Aside == evidence.Familiar
	f.Folded = c.Aside != "" || c.Capability != nil && !c.Capability.Sensitive && isSlight(c) && (c.Change == evidence.Removed || c.When == evidence.Instructed)
	if c.Matcher != "" && !slices.Contains(c.Fields, "matcher") {
		f.Notes = append(f.Notes, "on "+c.Matcher)
	}
	if c.About != c.Excerpt || len(c.Answers) > 0 {
		f.Notes = append(f.Notes, nonEmpty(introduction(c))...)
	}
	for _, detail := range c.Details {
		row := fieldRow(detail, c.Reason)
		f.Notes = append(f.Notes, strings.TrimPrefix(row.Mark+" ", "~ ")+row.Text)
	}
	if c.Reason != "" && len(c.Details) == 0 {
		f.Notes = append(f.Notes, reason.Summary(c.Reason))
	}
	f.Notes = append(f.Notes, nonEmpty(approvalNote(c.Approval))...)
	return f, weight
}

func (v *reviewView) gapFinding(g evidence.ReviewGap) Finding {
	f := gapFinding(g.Package, g.Gap)
	f.Approvable, f.Side, f.Files, f.Notes = g.Approvable, g.Side, g.Files, nonEmpty(approvalNote(g.Approval))
	f.Folded = g.Aside != "" || g.Status != "new" && len(g.Files) == 0
	for _, pin := range v.Pins {
		if pin.Error != "" && pin.Name == g.Detail {
			f.Notes = []string{pin.Error}
		}
	}
	return f
}

func approvalNote(a *evidence.Consent) string {
	switch {
	case a == nil:
		return ""
	case a.Standing:
		return "standing exception: " + a.Reason
	}
	return strings.TrimSuffix("approved "+strings.Join(nonEmpty(map[bool]string{true: "at " + a.Version}[a.Version != ""], map[bool]string{true: "by " + a.By}[a.By != ""]), " ")+": "+a.Reason, ": ")
}

func summarizeInstalledReview(r *evidence.InstalledReview) *Summary {
	s := &Summary{Header: r.Header, Title: "What is installed", Verdict: installedTally(r), Footer: []string{coverageSentence(r.UpdateTotals, r.UpdateCoverage)}}
	for _, u := range updatesOf(r) {
		if s.Index = append(s.Index, u.row); u.review == nil {
			continue
		}
		it, part := u.copies[0], summarizeReview(u.review)
		// A server or a hook is placed in its settings file already.
		within := func(file string) string {
			if file == it.Path {
				return file
			}
			return path.Join(it.Path, file)
		}
		place := func(at evidence.Location) evidence.Location { at.Path = within(at.Path); return at }
		adopt := func(f Finding) Finding {
			f.Section, f.Package, f.At, f.Via, f.Files = u.title+": "+strings.ToLower(f.Section), it.Name, place(f.At), mapped(f.Via, place), mapped(f.Files, within)
			move := func(e placedEdit) placedEdit { e.At = place(e.At); return e }
			f.Edits, f.Scripts = mapped(f.Edits, move), mapped(f.Scripts, func(s placedScript) placedScript { return placedScript{within(s.Path), s.Note, mapped(s.Edits, move)} })
			return f
		}
		for _, lead := range part.Leads {
			lead.Number, lead.Package, lead.At, lead.Facts = len(s.Leads)+1, it.Name, place(lead.At), mapped(lead.Facts, adopt)
			s.Leads = append(s.Leads, lead)
		}
		for _, release := range part.Changelog {
			release.Package, release.At = it.Name, place(release.At)
			s.Changelog = append(s.Changelog, release)
		}
		s.Findings = append(s.Findings, mapped(part.Findings, adopt)...)
		s.Files = append(s.Files, mapped(part.Files, func(f evidence.FileChange) evidence.FileChange { f.Path = within(f.Path); return f })...)
	}
	for _, it := range r.Installs {
		own := installSummary(it.Installed)
		if it.Seen == "changed" || it.Seen == "new" {
			own[0].Minor, own[0].Notes = false, append(nonEmpty(fmt.Sprint(it.Seen, " since the last look"), it.Note), own[0].Notes...)
		}
		s.Findings = append(s.Findings, own...)
	}
	return s
}
