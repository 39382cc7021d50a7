package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/waybill-dev/waybill/evidence"
)

// mostFindings is how many findings a review leads with.
const mostFindings = 5

const findingsTitle = "Look at these"

// leading returns the findings that are for the reader. They come first in the report.
func leading(findings []evidence.Finding) []evidence.Finding {
	return filtered(findings, func(f evidence.Finding) bool { return f.Aside == "" })
}

// sentence words a finding with as many of its targets as fit. A long target is cut only between words.
func sentence(f evidence.Finding, width int) string {
	return strings.TrimSpace(f.Says + " " + some(mapped(f.Targets, func(target string) string {
		if f.Topic == evidence.TopicUnread && !strings.Contains(target, " ") {
			target = fromPackage(evidence.Location{Path: target})
		}
		if len(target) > 2*width {
			if end := strings.LastIndexByte(target[:2*width], ' '); end > 0 {
				return target[:end] + " …"
			}
		}
		return target
	}), width))
}

// fromPackage starts a place in a package that is launched or depended on at the package's name.
func fromPackage(at evidence.Location) string {
	at, _ = inPackage(at)
	return at.String()
}

// who names the components that bring a finding.
func who(f evidence.Finding, width int) string {
	text := ComponentList(f.Components, width)
	if f.New {
		text += " (new)"
	}
	return text
}

var asideWords = map[evidence.Aside]string{evidence.ForOtherHosts: "for other hosts", evidence.ForContributors: "for contributors"}

func (v *reviewView) findingRows() (rows []Row) {
	findings, width := v.Findings, 1<<20
	if !v.all {
		findings, width = leading(findings), 56
	}
	for i, f := range findings {
		if i == 0 {
			rows = append(rows, Row{Text: findingsTitle, Tone: Heading})
		} else if i == mostFindings && !v.all {
			return append(rows, moreRow(5, len(findings)-i))
		}
		by := who(f, 28)
		// A sentence that names its components says who already.
		if len(f.Changes) > 0 && v.Changes[f.Changes[0]].Capability == nil && v.Changes[f.Changes[0]].Kind != "file" {
			by = ""
		}
		if 2*len(f.Hosts) <= len(agents(v.hosts())) {
			by = withHosts(by, f.Hosts, v.hosts())
		}
		row := Row{Text: fmt.Sprintf("%3d  %s%s", i+1, v.prefix(f.Package), sentence(f, width)), Place: strings.Join(nonEmpty(asideWords[f.Aside], strings.TrimSpace(by), fromPackage(f.At)), "  ")}
		if max(utf8.RuneCountInString(row.Text)+2, placeColumn)+utf8.RuneCountInString(row.Place) > lineWidth {
			rows, row = append(rows, Row{Text: row.Text}), Row{Text: "       " + row.Place, Tone: Faint}
		}
		rows = append(append(rows, row), v.lineRowsOf(f, i == 0)...)
	}
	return rows
}

// Explanation writes one finding whole: who reaches it, the way there with its source lines, and the hunk. Findings count from 1.
func (p *Page) Explanation(report *evidence.Review, number int) {
	p.Style.All = true
	v, f := viewOf(report, true), report.Findings[number-1]
	p.Line(Heading, "%d  %s%s", number, v.prefix(f.Package), f)
	p.Line(Faint, "%s · %s · %s", ReviewTitle(report), strings.ToLower(RankTitle(f.When)), f.Class)
	shown := map[string]bool{}
	hunk := func(at evidence.Location, side evidence.Side) {
		if text := hunkAt(v.files[at.Path].Patch, at.Line, side); text != "" && !shown[at.Path+text] {
			shown[at.Path+text] = true
			p.patch(at.Path, at.Path, text)
		}
	}
	for _, i := range f.Changes {
		c := report.Changes[i]
		if p.Blank(); c.Capability == nil {
			b := v.componentBlock([]evidence.Change{c})
			p.Add(append([]Row{b.head}, b.details...)...)
			if len(c.Details) > 0 && c.Details[0].Change != evidence.Removed {
				c.At = c.Details[0].At
			}
			hunk(c.At, c.Side)
			continue
		}
		p.Add(Row{Indent: 2, Mark: DeltaMark(c.Change), Text: c.Kind + " " + Target(*c.Capability)})
		p.Add(Row{Indent: 4, Text: "reached by " + ComponentList(c.Components, 1<<20) + ", for " + HostTitles(c.Hosts)})
		if flow := c.Capability.Flow; flow != nil {
			p.Add(Row{Indent: 4, Text: "the data comes from " + strings.TrimSpace(flow.From.Target+" at "+flow.From.At.String())})
		}
		for step, at := range c.Capability.Via {
			if p.Add(Row{Indent: 4, Text: at.String(), Tone: Accent}); step < len(c.Quotes) && c.Quotes[step] != "" {
				p.Add(Row{Indent: 8, Text: c.Quotes[step]})
			}
		}
		hunk(c.At, c.Side)
	}
	for _, i := range f.Gaps {
		gap := report.Gaps[i]
		p.Blank()
		p.Add(gapBlocks([]evidence.Gap{gap.Gap}, true)[0].head)
		p.Add(mapped(gap.Files, func(path string) Row { return fileRow(v.files[path], 6) })...)
		hunk(gap.At, gap.Side)
	}
}

// indexRow is one of many updates, in a line.
type indexRow struct {
	Name, Versions, Gist string
	// More counts its further findings, and order is lowest for what most needs attention.
	More, order int
}

// indexRowOf sums up the part of a review that belongs to the packages that keep approves.
func indexRowOf(name string, report *evidence.Review, keep func(pkg string) bool) indexRow {
	topics := evidence.Topics()
	if findings := filtered(leading(report.Findings), func(f evidence.Finding) bool { return keep(f.Package) }); len(findings) > 0 {
		return indexRow{Name: name, Gist: sentence(findings[0], 36), More: len(findings) - 1, order: slices.Index(topics, findings[0].Topic)}
	}
	changes := filtered(report.Changes, func(c evidence.Change) bool { return c.Aside == "" && keep(c.Package) })
	gaps := filtered(report.Gaps, func(g evidence.ReviewGap) bool { return len(g.Files) > 0 && keep(g.Package) })
	row := indexRow{Name: name, Gist: cmp.Or(gist(changes, gaps), noChange(report)), order: len(topics) + len(evidence.Ranks()) + 1}
	var highest evidence.When
	for _, c := range filtered(changes, func(c evidence.Change) bool { return !c.Narrows }) {
		highest = highest.Max(c.When)
	}
	for _, gap := range gaps {
		highest = highest.Max(gap.When)
	}
	row.order -= highest.Rank()
	return row
}

// gist sums up changes and gaps among which there is no finding.
func gist(changes []evidence.Change, gaps []evidence.ReviewGap) string {
	var parts []string
	say := func(verb string, keep func(evidence.Change) bool) {
		if found := filtered(changes, func(c evidence.Change) bool { return c.Capability == nil && keep(c) }); len(found) > 0 {
			parts = append(parts, verb+" "+cmp.Or(ComponentList(idsOf(found), 32), found[0].Kind+" "+found[0].Name))
		}
	}
	say("changes the code of", isCodeOnly)
	say("adds", func(c evidence.Change) bool { return c.Change == evidence.Added })
	say("changes", func(c evidence.Change) bool { return c.Change == evidence.Modified && !isCodeOnly(c) })
	say("removes", func(c evidence.Change) bool { return c.Change == evidence.Removed })
	if files := behindGaps(gaps); len(files) > 0 {
		parts = append(parts, "unread code could load "+some(files, 32))
	}
	text := strings.Join(parts, "; ")
	if text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// noChange says what can be said of a review that shows its reader no change.
func noChange(report *evidence.Review) string {
	switch {
	case len(report.Files) > 0 && len(report.Moved) == 0 && !slices.ContainsFunc(report.Files, func(f evidence.FileChange) bool { return !f.VersionOnly }):
		return "Only the version changed"
	case len(behindGaps(report.Gaps)) > 0:
		return "Files changed that unread code could load"
	case len(report.Changes) > 0:
		return "No change to what you would load, in what was read"
	}
	return "No change to any component or capability that was read"
}

func idsOf(changes []evidence.Change) []string {
	return slices.Concat(mapped(changes, func(c evidence.Change) []string { return c.Components })...)
}

// pluginIndex gives each changed plugin of a marketplace a row. It is empty where there are too few to need one.
func pluginIndex(report *evidence.Review) []indexRow {
	changed := grouped(filtered(report.Changes, func(c evidence.Change) bool { return c.Aside == "" }), func(c evidence.Change) string { return c.Package })
	if len(changed) < 4 && len(report.Pins) < 2 {
		return nil
	}
	return byAttention(mapped(changed, func(changes []evidence.Change) indexRow {
		part := &evidence.Review{Findings: report.Findings, Changes: changes, Gaps: report.Gaps}
		return indexRowOf(changes[0].Package, part, func(pkg string) bool { return pkg == changes[0].Package })
	}))
}

func byAttention(rows []indexRow) []indexRow {
	slices.SortStableFunc(rows, func(a, b indexRow) int {
		return cmp.Or(a.order-b.order, b.More-a.More, strings.Compare(a.Name, b.Name))
	})
	return rows
}

// indexRows writes a table of updates. next is what to type to go on.
func indexRows(index []indexRow, next string, all bool) (rows []Row) {
	const most = 24
	if len(index) == 0 {
		return nil
	}
	shown := index
	if len(index) > most && !all {
		shown = index[:most-1]
	}
	var names, versions int
	for _, row := range shown {
		names, versions = max(names, min(utf8.RuneCountInString(row.Name), 32)), max(versions, utf8.RuneCountInString(row.Versions))
	}
	rows = append(rows, Row{Text: Count(len(index), "update") + ", those that need attention first", Tone: Heading, Place: next + " shows one"})
	for _, row := range shown {
		tone := map[bool]Tone{true: Notable}[row.order < len(evidence.Topics())]
		rows = append(rows, Row{Text: "  " + strings.Join(nonEmpty(fmt.Sprintf("%-*s", names, row.Name), fmt.Sprintf("%-*s", versions, row.Versions), row.Gist+plus(row.More)), "  "), Tone: tone})
	}
	if len(shown) < len(index) {
		rows = append(rows, moreRow(2, len(index)-len(shown)))
	}
	return rows
}
