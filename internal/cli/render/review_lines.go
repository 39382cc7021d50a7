package render

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/redact"
)

// findingLine is a line under a finding. Key names what need not be said again below.
type findingLine struct {
	text, key string
	// isProse is set for a sentence, which is worth a second row.
	isProse bool
}

func introducedKey(c evidence.Change) string { return "\x00" + c.Package + c.Name + c.Excerpt }

func detailKey(d evidence.FieldChange) string { return "\x00" + d.Field + d.Before + "\x00" + d.After }

// isGrave reports whether a finding is one beside which an author's reassurance has no place.
func isGrave(f evidence.Finding) bool {
	return slices.Index(evidence.Topics(), f.Topic) < slices.Index(evidence.Topics(), evidence.TopicPermission)
}

// linesOf returns the lines that say most of a finding. The first finding has more of them.
func (v *reviewView) linesOf(f evidence.Finding, isFirst bool) []findingLine {
	most := map[bool]int{true: 2, false: 1}[isFirst]
	changes := mapped(f.Changes, func(i int) evidence.Change { return v.Changes[i] })
	var facts, introductions []findingLine
	if !isGrave(f) {
		introductions = v.introductions(f, changes)
	}
	switch {
	case len(changes) == 0 && isFirst:
		facts = v.editLines([]string{f.At.Path})
	case len(changes) == 0:
	case changes[0].Origin != nil:
		facts = originLines(*changes[0].Origin, isGrave(f))
	case changes[0].Capability != nil && changes[0].Change == evidence.Added && isFirst && !isGrave(f) && len(introductions) == 0:
		facts = v.editLines([]string{f.At.Path})
	case changes[0].Capability == nil && changes[0].Change == evidence.Modified && changes[0].Kind != "file":
		if facts = detailLines(changes[0]); len(introductions) == 0 && !isGrave(f) {
			facts = append(facts, v.editLines(startedBy(changes[0]))...)
		}
	}
	if len(introductions) > 0 {
		most = 1
	}
	// One line can bring several findings.
	lines := append(filtered(facts[:min(len(facts), most)], func(l findingLine) bool { return !v.told["\x00"+l.text] }), introductions...)
	for _, line := range lines {
		v.told["\x00"+line.text] = true
	}
	return lines
}

func originLines(o evidence.Origin, isGrave bool) []findingLine {
	lines := []findingLine{{text: o.Text}}
	if o.Function != "" {
		lines[0].text = "in " + o.Function + ": " + o.Text
	}
	if o.Comment != "" && !isGrave {
		lines = append(lines, findingLine{text: "under the comment “" + clipWords(o.Comment, 170) + "”", isProse: true})
	}
	return lines
}

// detailLines gives the old and the new value of the first field that matters, where excerpts hold them.
func detailLines(c evidence.Change) []findingLine {
	for _, d := range c.Details {
		if !d.Slight && !d.FollowsRename && d.Field != "loads" && d.Before != d.After {
			return []findingLine{{fieldRow(d, c.Reason).Text, detailKey(d), true}}
		}
	}
	return nil
}

// startedBy returns the changed file that a new command names last, since a launcher comes first, or else all that changed.
func startedBy(c evidence.Change) []string {
	files, last := c.Files, -1
	for _, d := range c.Details {
		for _, file := range c.Files {
			if at := strings.LastIndex(d.After, path.Base(file)); at > last {
				files, last = []string{file}, at
			}
		}
	}
	return files
}

// editLines quotes the most telling edits of the script that changed most.
func (v *reviewView) editLines(paths []string) (lines []findingLine) {
	quoted, _ := v.quoteScripts(paths, mostDetails)
	if len(quoted) == 0 || quoted[0].Change != evidence.Modified && quoted[0].RenamedFrom == "" {
		return nil
	}
	script := quoted[0]
	if text := script.sourceNote(); text != "" {
		lines = append(lines, findingLine{text, text, true})
	}
	for _, edit := range script.Logic.Edits {
		if edit.Before+edit.After != "" {
			placed := placedEdit{Edit: edit, IsCode: true}
			lines = append(lines, findingLine{text: DeltaMark(edit.Change) + " " + placed.String(), isProse: edit.Kind == "comment"})
		}
	}
	return lines
}

// introductions says what the first few components of a finding are for, or newly say.
func (v *reviewView) introductions(f evidence.Finding, changes []evidence.Change) (lines []findingLine) {
	const few = 3
	said := map[string]bool{"": true}
	for _, c := range changes {
		text := cmp.Or(introduction(c), v.firstOrder(c))
		// A sentence that gives the one new answer has said it all.
		if !said[text] && len(lines) < few && !strings.HasSuffix(f.Says, strings.TrimPrefix(text, "can")+":") {
			name := strings.TrimSuffix(c.Name+" on "+redact.Clip(c.Matcher, matcherWidth), " on ")
			said[text], lines = true, append(lines, findingLine{name + ": " + text, introducedKey(c), true})
		}
	}
	return lines
}

// firstOrder quotes the most telling sentence of a new page.
func (v *reviewView) firstOrder(c evidence.Change) string {
	if words := v.files[c.At.Path].Wording; words != nil && c.Change == evidence.Added && c.Capability == nil {
		if i := slices.IndexFunc(words.Edits, func(e evidence.Edit) bool { return e.Change == evidence.Added && e.After != "" }); i >= 0 {
			return "says “" + clipWords(words.Edits[i].After, 170) + "”"
		}
	}
	return ""
}

func (v *reviewView) lineRowsOf(f evidence.Finding, isFirst bool) (rows []Row) {
	for _, line := range v.linesOf(f, isFirst) {
		v.told[line.key] = true
		rows = append(rows, flowed(Row{Indent: 7, Text: line.text}, map[bool]int{true: 2, false: 1}[line.isProse])...)
	}
	return rows
}

const headlineTitle = "The author says, not checked:"

// headline returns the release whose first note opens a review, or nil. Nothing comes before a grave finding.
func (v *reviewView) headline() *evidence.Release {
	findings := leading(v.Findings)
	leads := filtered(v.Changelog, func(r evidence.Release) bool { return r.Leads && len(r.Notes) > 0 })
	if len(leads) != 1 || v.prefix(leads[0].Package) != "" || len(findings) > 0 && isGrave(findings[0]) {
		return nil
	}
	return &leads[0]
}

func headlineText(r *evidence.Release) string {
	if r == nil {
		return ""
	}
	return r.Version + " “" + clipWords(r.Notes[0], 180) + "”"
}
