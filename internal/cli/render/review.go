package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/host"
)

// reviewView is a review as one reader is shown it.
type reviewView struct {
	*evidence.Review
	files map[string]evidence.FileChange
	all   bool
	// shown holds the changes that are not folded away, and told the changed files that a line has explained.
	shown []evidence.Change
	told  map[string]bool
	// redeclared holds the files in which a field changed, and grants the grants that each component gains or loses.
	redeclared map[string]bool
	grants     map[grantee][]evidence.Change
}

func viewOf(report *evidence.Review, all bool) *reviewView {
	v := &reviewView{Review: report, files: make(map[string]evidence.FileChange, len(report.Files)), all: all, told: map[string]bool{}}
	for _, file := range report.Files {
		v.files[file.Path] = file
	}
	v.shown = filtered(report.Changes, func(c evidence.Change) bool { return all || c.Aside == "" })
	v.redeclared, v.grants = map[string]bool{}, map[grantee][]evidence.Change{}
	for _, c := range report.Changes {
		for _, path := range c.Files {
			// A fetched file is not among the subject's.
			if _, listed := v.files[path]; !listed {
				v.files[path] = evidence.FileChange{Path: path, Change: evidence.Modified, When: c.When}
			}
		}
		if c.Kind == string(evidence.Grant) {
			for _, id := range c.Components {
				v.grants[grantee{c.Package, id, c.When}] = append(v.grants[grantee{c.Package, id, c.When}], c)
			}
		}
		v.redeclared[c.At.Path] = v.redeclared[c.At.Path] || len(c.Details) > 0
	}
	return v
}

type grantee struct {
	pkg, id string
	when    evidence.When
}

// behindGaps returns the changed files that unread code could load, and that no change names.
func behindGaps(gaps []evidence.ReviewGap) []string {
	return union(nil, slices.Concat(mapped(gaps, func(g evidence.ReviewGap) []string { return g.Files })...))
}

// Review writes a review: its findings, what changed by when it runs, and the author's words, folded to fit one screen.
func (p *Page) Review(report *evidence.Review) {
	v := viewOf(report, p.Style.All)
	p.Add(Row{Text: ReviewTitle(report), Tone: Heading, Place: readerLine(report)})
	var head []Row
	index := pluginIndex(report)
	var headline []Row
	if text := headlineText(v.headline()); text != "" {
		headline = flowed(Row{Text: headlineTitle + " " + text}, 2)
	}
	for _, rows := range [][]Row{slices.Concat(headline, indexRows(index, "--only NAME", v.all)), v.findingRows()} {
		if len(rows) > 0 {
			head = append(append(head, rows...), Row{})
		}
	}
	var sections []section
	if report.Behaviour != nil {
		sections = append(sections, behaviourSection(report.Behaviour, v.all))
	}
	sections = append(sections, v.runningSections()...)
	pages := v.instructions()
	tail := slices.Concat(folded([]section{
		{title: "Packages that are fetched", blocks: movedBlocks(report.Moved, v.all)},
		{title: nativeTitle, blocks: nativeChanges(report.Files)},
		{title: "Warnings", blocks: warningBlocks(v.warnings(), v.all)},
		{title: "Not understood", blocks: v.gapBlocks()},
		{title: "Files", blocks: v.fileBlocks()},
	}, screen/4, v.all), v.changelogRows())
	footer := v.footer()

	const frame = 3 // the title and two blank lines
	room := screen - frame - len(head) - len(tail) - len(footer)
	body := folded(sections, room-min(len(pages.rows(room)), room/2), v.all)
	// The table names every plugin and the way to open it, so their components are listed only if there is room.
	if body = append(body, pages.rows(room-len(body))...); len(index) > 0 && len(body) > room && !v.all {
		body = []Row{{Text: "Components, by rank: --only NAME, or --all", Tone: Faint}}
	}
	if body = slices.Concat(head, body, tail); len(body) > 0 {
		p.Blank()
		p.Add(body...)
		p.Blank()
	}
	p.Add(footer...)
	p.patches(report.Files)
	p.gate(report)
}

// ReviewTitle names the two sides, as in "notes 1.4.0 → 1.5.0".
func ReviewTitle(report *evidence.Review) string {
	name := func(s evidence.Subject) string { return cmp.Or(s.PluginID, s.PackageName, s.Source) }
	before, after := versionLabels(report)
	if name(report.Before) != name(report.After) {
		after = name(report.After) + " " + after
	}
	return name(report.Before) + " " + before + " → " + after
}

func versionLabels(report *evidence.Review) (before, after string) {
	label := func(s evidence.Subject) string {
		return cmp.Or(s.PackageVersion, s.Version, s.Ref, s.Commit[:min(len(s.Commit), 12)], ShortDigest(s.Digest))
	}
	if before, after = label(report.Before), label(report.After); before == after && report.Before.Digest != report.After.Digest {
		after += " (same version, new content)"
	}
	return before, after
}

// readerLine names the hosts that a review is shown for, and the others.
func readerLine(report *evidence.Review) string {
	others := filtered(agents(report.Hosts), func(name string) bool { return !slices.Contains(report.Reader.Hosts, name) })
	if len(report.Reader.Hosts) == 0 || len(others) == 0 {
		return some(mapped(report.Hosts, host.Title), 64)
	}
	return fmt.Sprintf("for %s (also ships for %s)", HostTitles(report.Reader.Hosts), some(mapped(others, host.Title), 36))
}

// hosts returns those among which a change's own are worth naming.
func (v *reviewView) hosts() []string {
	if len(v.Reader.Hosts) > 0 && !v.all {
		return v.Reader.Hosts
	}
	return v.Hosts
}

// warnings returns those for the reader's hosts.
func (v *reviewView) warnings() []evidence.Warning {
	return filtered(v.Warnings, func(w evidence.Warning) bool {
		return len(agents(w.Hosts)) < len(w.Hosts) || len(w.Hosts) == 0 || slices.ContainsFunc(w.Hosts, func(name string) bool { return slices.Contains(v.hosts(), name) })
	})
}

// prefix names a package other than the one that the review is of.
func (v *reviewView) prefix(pkg string) string {
	if pkg == "" || pkg == v.After.PluginID || pkg == v.Before.PluginID {
		return ""
	}
	return pkg + ": "
}

func (v *reviewView) footer() []Row {
	rows := mapped(v.asideLines(), func(line string) Row { return Row{Text: line} })
	flags := "--all, --patch"
	if len(leading(v.Findings)) > 0 {
		flags = "--explain 1, " + flags
	}
	files := FileSummary(v.Files)
	if len(v.Files) > 0 && len(v.shown) == 0 {
		if rows = slices.Insert(rows, 0, v.otherFiles()...); len(leading(v.Findings)) == 0 {
			rows = slices.Insert(rows, 0, Row{Text: noChange(v.Review) + "."})
		}
	}
	if len(v.Files) > 0 && !v.all {
		files += " (" + flags + ")"
	}
	return append(rows, Row{Text: files}, Row{Text: gapSummary(v.Review), Tone: Faint})
}

// asideLines says in a line each what the update takes away, and what it changes for others than the reader.
func (v *reviewView) asideLines() (lines []string) {
	if v.all {
		return nil
	}
	if files := filtered(behindGaps(v.Gaps), func(path string) bool {
		return !slices.ContainsFunc(v.shown, func(c evidence.Change) bool { return c.Script == path }) &&
			!slices.ContainsFunc(leading(v.Findings), func(f evidence.Finding) bool { return len(f.Gaps) > 0 && slices.Contains(f.Targets, path) })
	}); len(files) > 0 {
		lines = append(lines, "Unread code could load what changed: "+some(files, 60)+" (--all)")
	}
	named := v.named()
	lost := filtered(v.shown, func(c evidence.Change) bool {
		return c.Capability != nil && c.Change == evidence.Removed && c.Shift != evidence.Demoted && !named[c.Capability] && (c.Capability.Sensitive || !isSlight(c) && c.Name != "")
	})
	if len(lost) > 0 {
		lines = append(lines, "No longer: "+some(union(nil, mapped(lost, func(c evidence.Change) string { return c.Kind + " " + shortened(Target(*c.Capability), false) })), 88)+" (--all)")
	}
	shown := map[string]bool{}
	ability := func(c evidence.Change) string {
		return fmt.Sprint("\x00", c.Package, c.Change, c.When, c.Kind, Target(*c.Capability))
	}
	for _, c := range filtered(v.shown, func(c evidence.Change) bool { return c.Capability != nil }) {
		shown[ability(c)] = true
	}
	for _, c := range filtered(v.shown, func(c evidence.Change) bool { return c.Capability == nil }) {
		for _, file := range c.Files {
			shown[file] = true
		}
		shown[c.At.Path] = shown[c.At.Path] || slices.Contains(c.Fields, "instructions")
	}
	for _, aside := range []evidence.Aside{evidence.ForOtherHosts, evidence.ForContributors, evidence.NotLoaded} {
		changes := filtered(v.Changes, func(c evidence.Change) bool {
			// What is told above needs no second line for another's sake.
			isTold := slices.Equal(c.Fields, []string{"files"}) && !slices.ContainsFunc(c.Files, func(file string) bool { return !shown[file] }) ||
				c.Capability != nil && shown[ability(c)]
			return c.Aside == aside && !isTold && (aside != evidence.NotLoaded || c.Capability == nil && !slices.Equal(c.Fields, []string{"files"}))
		})
		findings := filtered(v.Findings, func(f evidence.Finding) bool { return f.Aside == aside })
		ids := slices.Concat(slices.Concat(mapped(changes, func(c evidence.Change) []string { return c.Components })...), slices.Concat(mapped(findings, func(f evidence.Finding) []string { return f.Components })...))
		if len(ids)+len(findings) == 0 {
			continue
		}
		lead := map[evidence.Aside]string{
			evidence.ForOtherHosts: "Only for " + some(mapped(hostsOf(ids), host.Title), 36), evidence.ForContributors: "Only in a clone, for contributors", evidence.NotLoaded: RankTitle(evidence.Unreferenced),
		}[aside]
		what := "changes to " + ComponentList(ids, 56)
		if len(findings) > 0 {
			what = sentence(findings[0], 32) + plus(len(findings)-1)
		}
		lines = append(lines, lead+": "+what+" (--all)")
	}
	return lines
}

// plus counts further findings after one.
func plus(n int) string {
	if n <= 0 {
		return ""
	}
	return "; " + Count(n, "more finding")
}

// gapSummary gives the coverage, with the gaps that are new and one count of those that are not.
func gapSummary(report *evidence.Review) string {
	count := func(status ...string) int {
		return len(filtered(report.Gaps, func(g evidence.ReviewGap) bool { return slices.Contains(status, g.Status) }))
	}
	var notes []string
	if n := count("new"); n > 0 {
		notes = append(notes, Count(n, "new gap"))
	}
	if n := count("unchanged", "changed"); n > 0 {
		notes = append(notes, Count(n, "gap")+" as before")
	}
	if n := count("changed"); n > 0 {
		notes = append(notes, Number(n)+" of them over changed files; --all")
	}
	if len(notes) == 0 {
		return CoverageLine(report.Coverage)
	}
	return CoverageLine(report.Coverage) + " (" + strings.Join(notes, ", ") + ")"
}

// movedBlocks says in a line each which packages moved, came and went. With all, each has its own.
func movedBlocks(moved []evidence.MovedPackage, all bool) (blocks []block) {
	marks := []string{"~", "+", "-"}
	texts := map[string][]string{}
	for _, m := range moved {
		mark, versions := "~", strings.Join(m.Before, " and ")+" → "+strings.Join(m.After, " and ")
		if len(m.Before) == 0 || len(m.After) == 0 {
			mark, versions = marks[1+min(len(m.Before), 1)], strings.Trim(versions, " →")
		} else if slices.Equal(m.Before, m.After) {
			versions += " (same version, new content)"
		}
		texts[mark] = append(texts[mark], m.Name+" "+versions)
	}
	for _, mark := range marks {
		if !all && len(texts[mark]) > 0 {
			texts[mark] = []string{some(texts[mark], 96)}
		}
		blocks = append(blocks, mapped(texts[mark], func(text string) block { return block{head: Row{Indent: 2, Mark: mark, Text: text}} })...)
	}
	return blocks
}

const changelogTitle = "The author's changelog, not checked"

// changelogRows quotes the author, the newest release first.
func (v *reviewView) changelogRows() (rows []Row) {
	most, releases := 5, slices.Clone(v.Changelog)
	if i := slices.IndexFunc(releases, func(r evidence.Release) bool { return r.Leads }); v.headline() != nil && !v.all {
		most, releases[i].Notes = 2, releases[i].Notes[1:]
	}
	releases = filtered(releases, func(r evidence.Release) bool { return len(r.Notes) > 0 })
	left := 0
	for _, release := range releases {
		label := v.prefix(release.Package) + release.Version
		for i, note := range release.Notes {
			if !v.all && (len(rows) == most || i >= max(most/len(releases), 1)) {
				left++
				continue
			}
			rows, label = append(rows, Row{Indent: 2, Text: fmt.Sprintf("%s  “%s”", label, note)}), strings.Repeat(" ", len(label))
		}
	}
	if len(rows) == 0 {
		return nil
	}
	title := Row{Text: changelogTitle, Tone: Heading, Place: releases[0].At.String()}
	if left > 0 {
		title.Place += fmt.Sprintf(" (%d more: --all)", left)
	}
	return append([]Row{title}, rows...)
}

// gapBlocks gives the causes of the new gaps that the findings name. With all it lists every gap, and the changed files behind it.
func (v *reviewView) gapBlocks() (blocks []block) {
	const few = 3
	var plain []evidence.Gap
	for _, gap := range v.Gaps {
		switch {
		case v.all && len(gap.Files) > 0:
			b := gapBlocks([]evidence.Gap{gap.Gap}, true)[0]
			b.details = append([]Row{{Indent: 6, Text: "could load what changed:"}}, mapped(gap.Files, func(path string) Row { return fileRow(v.files[path], 6) })...)
			blocks = append(blocks, b)
		case v.all && (gap.Side == evidence.After || gap.Fresh()), gap.Aside == "" && gap.Status == "new":
			plain = append(plain, gap.Gap)
		}
	}
	if blocks = append(blocks, gapBlocks(plain, v.all)...); len(blocks) > few && !v.all {
		blocks = append(blocks[:few-1], block{head: moreRow(2, len(blocks)-few+1)})
	}
	return blocks
}
