package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/redact"
)

const toolsTitle = "Tools"

// sectionOf returns the heading under which a change stands.
func sectionOf(c evidence.Change) string {
	if c.Kind == "mcp-tool" && c.When != evidence.Unreferenced {
		return toolsTitle
	}
	return RankTitle(c.When)
}

// isCodeOnly reports whether all that changed of something that runs is the files that it reaches.
func isCodeOnly(c evidence.Change) bool {
	return slices.Equal(c.Fields, []string{"files"}) && c.When.AtLeast(evidence.Invoked) && c.Kind != "rule" && c.Kind != "lockfile"
}

// isSlight reports whether a capability only reads something ordinary.
func isSlight(c evidence.Change) bool {
	return c.Capability.Kind == evidence.Env || c.Capability.Kind == evidence.Read
}

// runningSections returns every section but that of the instructions.
func (v *reviewView) runningSections() (sections []section) {
	bySection := map[string][]evidence.Change{}
	for _, c := range v.shown {
		bySection[sectionOf(c)] = append(bySection[sectionOf(c)], c)
	}
	for _, title := range []string{RankTitle(evidence.Install), RankTitle(evidence.Automatic), RankTitle(evidence.Invoked), toolsTitle, RankTitle(evidence.Unreferenced)} {
		s := section{title: title}
		for _, changes := range grouped(bySection[title], func(c evidence.Change) string { return c.Package }) {
			var slight [][]evidence.Change
			for _, same := range v.sameEdits(sameComponents(filtered(changes, func(c evidence.Change) bool {
				return c.Capability == nil && c.Kind != "file" && (v.all || !isCodeOnly(c))
			}))) {
				if details := same[0].Details; len(details) > 0 && !slices.ContainsFunc(details, func(d evidence.FieldChange) bool { return !d.Slight }) {
					slight = append(slight, same)
				} else {
					s.blocks = append(s.blocks, v.componentBlock(same))
				}
			}
			// The edit to the code says what the author did, and the gains that made no finding follow from it.
			s.blocks = slices.Concat(s.blocks, v.codeBlocks(changes), mapped(slight, v.componentBlock), v.gainBlocks(changes))
		}
		if len(s.blocks) > 0 {
			sections = append(sections, s)
		}
	}
	return sections
}

// sameComponents groups the changes that would read the same, as when each host has a file for one hook.
func sameComponents(changes []evidence.Change) [][]evidence.Change {
	return grouped(changes, func(c evidence.Change) string {
		values := mapped(c.Details, func(d evidence.FieldChange) string { return d.Field + d.Before + "\x00" + d.After })
		place := c.At.Path
		if c.At.Pointer != "" && c.Excerpt != "" {
			place = c.Excerpt
		}
		return fmt.Sprint(c.Package, c.Change, c.Kind, c.Name, c.Matcher, c.Reason, c.InClone, place, values)
	})
}

// differences returns what is replaced in a field, and by what.
func differences(d evidence.FieldChange) []stretch {
	return union(nil, filtered(wordDiff(d.Before, d.After, wordParts), func(s stretch) bool { return !s.same }))
}

// sameEdits joins the hooks whose declarations are edited alike.
func (v *reviewView) sameEdits(groups [][]evidence.Change) [][]evidence.Change {
	count := 0
	return mapped(grouped(groups, func(same []evidence.Change) string {
		c := same[0]
		if count++; v.all || c.Kind != "hook" || c.Change != evidence.Modified || len(c.Details) == 0 {
			return strconv.Itoa(count)
		}
		return fmt.Sprint(c.InClone, c.Reason, c.Hosts, mapped(c.Details, func(d evidence.FieldChange) string { return fmt.Sprint(d.Change, d.Field, differences(d)) }))
	}), func(alike [][]evidence.Change) []evidence.Change { return slices.Concat(alike...) })
}

func (v *reviewView) label(same []evidence.Change) string {
	c := same[0]
	text := v.prefix(c.Package) + strings.TrimPrefix(c.Kind+" ", "mcp-tool ") + c.Name
	if slices.ContainsFunc(same, func(other evidence.Change) bool { return other.Name != c.Name || other.Matcher != c.Matcher }) {
		text = v.prefix(c.Package) + ComponentList(idsOf(same), 48)
	} else if c.Matcher != "" && !slices.Contains(c.Fields, "matcher") {
		text += " on " + redact.Clip(c.Matcher, matcherWidth)
	}
	if c.InClone && !v.Reader.InClone {
		text += ", for contributors"
	}
	// That some host takes no skills is not said again for each.
	if c.Kind == "skill" && c.Change == evidence.Modified && !v.all {
		return text
	}
	return withHosts(text, union(nil, slices.Concat(mapped(same, func(c evidence.Change) []string { return c.Hosts })...)), v.hosts())
}

func (v *reviewView) componentBlock(same []evidence.Change) block {
	c := same[0]
	b := block{kind: c.Kind, name: v.prefix(c.Package) + c.Name, head: Row{Indent: 2, Mark: DeltaMark(c.Change), Text: v.label(same), Place: c.At.String()}}
	var notes []string
	grants := v.grantRows(c)
	for _, detail := range c.Details {
		// A short change stands beside the name, and costs no row.
		if v.told[detailKey(detail)] && !v.all && len(b.head.Text)+len(fieldRow(detail, c.Reason).Text) >= 72 {
			continue
		}
		if len(grants) == 0 || !slices.Contains([]string{"allowed-tools", "allowedTools", "allow", "tools"}, detail.Field) {
			b.details = append(b.details, flowed(fieldRow(detail, c.Reason), mostFieldRows)...)
		}
	}
	if slices.ContainsFunc(same, func(other evidence.Change) bool {
		return !slices.EqualFunc(other.Details, c.Details, func(a, b evidence.FieldChange) bool { return a.After == b.After })
	}) {
		notes = append(notes, "all edited as the first")
	}
	switch {
	case c.Change == evidence.UnknownDelta:
		notes = append(notes, "not read on one side")
	case c.Change == evidence.Modified:
	case c.Reason != "" && c.Reason != string(reason.InCloneOnly) && (c.When != evidence.Unreferenced || c.Kind != "skill"):
		b.details = append(b.details, Row{Indent: 6, Text: reason.Summary(c.Reason), Tone: Faint})
	case c.Excerpt == c.About && v.told[introducedKey(c)]:
	case c.Excerpt != "" && (c.Change == evidence.Added || v.all):
		b.details = append(b.details, Row{Indent: 6, Text: c.Excerpt})
	}
	// One short change reads best beside the name.
	if len(b.details) == 1 && len(b.head.Text)+len(b.details[0].Text) < 72 {
		notes, b.details = append(notes, b.details[0].Text), nil
		if len(c.Details) == 1 && c.Details[0].Change != evidence.Removed {
			b.head.Place = c.Details[0].At.String()
		}
	}
	if len(notes) > 0 {
		b.head.Text = fmt.Sprintf("%-17s  %s", b.head.Text, strings.Join(notes, "; "))
	}
	if text := introduction(c); text != "" && !v.told[introducedKey(c)] && c.About != c.Excerpt {
		b.details = append(flowed(Row{Indent: 6, Text: text}, 2), b.details...)
	}
	b.details = slices.Concat(grants, b.details, v.contentRows(same))
	return b
}

// contentRows says what changed in the text and the files of a component that runs.
func (v *reviewView) contentRows(same []evidence.Change) (rows []Row) {
	const few = 2
	t := v.tell(same)
	if pages := union(nil, mapped(t.edits, func(e placedEdit) string { return e.At.Path })); !v.all && len(pages) > 0 && !slices.Equal(pages, []string{same[0].At.Path}) {
		rows = append(rows, Row{Indent: 6, Text: "in " + some(pages, 92) + ":", Tone: Faint})
	}
	for i, edit := range t.edits {
		if i == few && !v.all {
			break
		}
		rows = append(rows, edit.rows(v.all)...)
	}
	if v.all {
		for _, path := range changedFiles(same) {
			if file := v.files[path]; file.Logic != nil && slices.Contains(t.scripts, path) {
				rows = append(rows, quotedScript{FileChange: file, shown: len(file.Logic.Edits)}.rows()...)
			} else {
				rows = append(rows, fileRow(file, 6))
			}
		}
		return rows
	}
	rows = append(rows, v.scriptRows(t.scripts, mostDetails-len(rows)-min(len(rows), 1)-2*len(same[0].Details))...)
	if note := t.note(min(len(t.edits), few)); note != "" {
		rows = append(rows, Row{Indent: 6, Text: note, Tone: Faint})
	}
	return rows
}

// grantRows lists the tools that a component gains, and those that it loses if it stays.
func (v *reviewView) grantRows(c evidence.Change) (rows []Row) {
	if len(c.Components) == 0 || c.Change == evidence.Removed || v.all {
		return nil
	}
	for _, same := range grouped(v.grants[grantee{c.Package, c.Components[0], c.When}], func(g evidence.Change) evidence.Delta { return g.Change }) {
		rows = append(rows, wrapped(Row{Indent: 6, Mark: DeltaMark(same[0].Change), Text: "grant   "}, mapped(same, func(g evidence.Change) string { return g.Name }))...)
	}
	return rows
}

func changedFiles(changes []evidence.Change) []string {
	return union(nil, slices.Concat(mapped(changes, func(c evidence.Change) []string { return c.Files })...))
}

// codeBlocks says once, of all the components of a package and a rank, that their code changed.
func (v *reviewView) codeBlocks(changes []evidence.Change) []block {
	rebuilt := filtered(changes, isCodeOnly)
	if len(rebuilt) == 0 || v.all {
		return nil
	}
	note := "code changed"
	if !slices.ContainsFunc(changedFiles(rebuilt), func(path string) bool { return v.files[path].Wording == nil }) {
		note = "text that it reads changed"
	} else if !slices.ContainsFunc(changes, func(c evidence.Change) bool {
		return c.Change == evidence.Added && c.Capability != nil || c.Kind == "file"
	}) {
		if note += ", no new capability"; slices.ContainsFunc(v.Gaps, func(g evidence.ReviewGap) bool { return g.Fresh() && g.When.AtLeast(rebuilt[0].When) }) {
			note += " in what was read"
		}
	}
	if paths := changedFiles(rebuilt); !strings.HasSuffix(note, "was read") && slices.ContainsFunc(v.Gaps, func(g evidence.ReviewGap) bool {
		return g.Fresh() && g.Code == string(reason.CodeTooComplex) && slices.Contains(paths, g.At.Path)
	}) {
		note += "; some is too complex to follow"
	}
	head := Row{Indent: 2, Mark: "~", Text: v.prefix(rebuilt[0].Package) + ComponentList(idsOf(rebuilt), 48) + ": " + note}
	return []block{{head: head, details: v.contentRows(rebuilt)}}
}

// gainBlocks lists the capabilities that the findings above do not name. With all it lists each gain and loss, by who has it.
func (v *reviewView) gainBlocks(changes []evidence.Change) (blocks []block) {
	if v.all {
		for _, same := range grouped(filtered(changes, func(c evidence.Change) bool { return c.Capability != nil || c.Kind == "file" }), func(c evidence.Change) string { return strings.Join(c.Components, "\x00") }) {
			b := block{head: Row{Indent: 2, Mark: "~", Text: withHosts(v.prefix(same[0].Package)+cmp.Or(ComponentList(same[0].Components, 72), "code that nothing reaches"), same[0].Hosts, v.Hosts)}}
			var capabilities []markedCapability
			for _, c := range same {
				if c.Capability == nil {
					b.details = append(b.details, Row{Indent: 6, Mark: "~", Text: "now reaches " + c.Name})
				} else {
					capabilities = append(capabilities, markedCapability{*c.Capability, DeltaMark(c.Change), c.Aside == evidence.Familiar})
				}
			}
			b.details = append(b.details, capabilityRows(capabilities, true)...)
			blocks = append(blocks, b)
		}
		return blocks
	}
	named := v.named()
	gains := filtered(changes, func(c evidence.Change) bool {
		// Grants stand under their components.
		return c.Capability != nil && c.Change == evidence.Added && !named[c.Capability] && c.Capability.Kind != evidence.Grant
	})
	if len(gains) == 0 {
		return nil
	}
	b := block{head: Row{Indent: 2, Mark: "+", Text: v.prefix(gains[0].Package) + ComponentList(idsOf(gains), 28) + " can now also:"}}
	for _, same := range grouped(gains, func(c evidence.Change) string { return c.Kind }) {
		// What is most telling comes first, since the row may end in a count.
		slices.SortStableFunc(same, func(a, b evidence.Change) int {
			return capabilityWeight(*a.Capability) - capabilityWeight(*b.Capability)
		})
		row := Row{Indent: 6, Text: fmt.Sprintf("%-8s %s", same[0].Kind, some(union(nil, mapped(same, func(c evidence.Change) string { return shortened(Target(*c.Capability), false) })), 76))}
		if len(same) == 1 {
			row.Place = fromPackage(same[0].At)
		}
		b.details = append(b.details, row)
	}
	if row := b.details[0]; len(b.details) == 1 && len(b.head.Text)+len(row.Text) < lineWidth-4 {
		b.head.Text, b.head.Place, b.details = b.head.Text+" "+strings.Join(strings.Fields(row.Text), " "), row.Place, nil
	}
	return []block{b}
}

// named returns the gains and losses that the findings on the screen tell.
func (v *reviewView) named() map[*evidence.Capability]bool {
	named, lead := map[*evidence.Capability]bool{}, leading(v.Findings)
	for _, f := range lead[:min(len(lead), mostFindings)] {
		for _, i := range f.Changes {
			named[v.Changes[i].Capability] = true
		}
	}
	return named
}

// mostFieldRows bounds the lines that the change of one field takes.
const mostFieldRows = 3

// fieldRow says how one field changed. Of a long value it keeps what differs.
func fieldRow(f evidence.FieldChange, why string) Row {
	row := func(mark, text string) Row { return Row{Indent: 6, Mark: mark, Text: text} }
	switch {
	case f.Field == "loads" && f.After == string(evidence.LoadsYes):
		return row("+", "now loads")
	case f.Field == "loads" && f.After == string(evidence.LoadsNo):
		return row("-", "no longer loads: "+reason.Summary(why))
	case f.Field == "loads":
		return row("?", "may load: "+reason.Summary(why))
	case f.FollowsRename:
		return row("~", f.Field+" follows a renamed file")
	case f.Before == f.After:
		return row(DeltaMark(f.Change), f.Field+" "+map[evidence.Delta]string{evidence.Added: "added", evidence.Removed: "removed", evidence.Modified: "changed"}[f.Change])
	case f.Change == evidence.Added:
		return row("+", "new "+f.Field+": "+f.After)
	case f.Change == evidence.Removed:
		return row("-", "no "+f.Field+" (was "+f.Before+")")
	case len(f.Field)+len(f.Before)+len(f.After) < 96:
		return row("~", f.Field+" "+f.Before+" → "+f.After)
	}
	return row("~", f.Field+" "+inlineDiff(f.Before, f.After))
}
