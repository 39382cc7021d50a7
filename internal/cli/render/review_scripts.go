package render

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/review"
)

// quotedScript is a changed script with the edits that there is room for.
type quotedScript struct {
	evidence.FileChange
	// shown counts the edits that are quoted.
	shown int
	// sourceIsTold is set if a finding has quoted the comment of its source.
	sourceIsTold bool
}

// sourceNote quotes what the source of a bundle says of the change.
func (s quotedScript) sourceNote() string {
	if s.Logic.SourceComment == "" || s.sourceIsTold {
		return ""
	}
	return "a new comment in " + s.Logic.Source + " says “" + clipWords(s.Logic.SourceComment, 150) + "”"
}

var isTest = regexp.MustCompile(`(^|[/._-])(tests?|spec|fixtures)[/._-]`).MatchString

// scriptWeight orders scripts by how much of their own they change. What is edited says more of an update than what comes or goes whole.
func scriptWeight(file evidence.FileChange) int {
	if file.Logic == nil || file.Logic.OnlyComments {
		return 0
	}
	lines := len(file.Logic.Edits) + file.Logic.More
	if isTest(file.Path) {
		return 1
	}
	if file.RenamedFrom != "" {
		file.Change = evidence.Modified
	}
	return 2 + cmp.Or(map[evidence.Delta]int{evidence.Modified: 4 * lines, evidence.Added: min(2*lines, 40)}[file.Change], lines/8)
}

// quoteScripts shares some rows out among the scripts that changed most, and returns the paths of the others.
func (v *reviewView) quoteScripts(paths []string, room int) (quoted []quotedScript, others []string) {
	const mostQuoted, rowsForOne = 3, 4
	paths = slices.Clone(paths)
	slices.SortStableFunc(paths, func(a, b string) int { return scriptWeight(v.files[b]) - scriptWeight(v.files[a]) })
	for _, path := range paths {
		if file := v.files[path]; file.Logic != nil && len(quoted) < min(mostQuoted, room/rowsForOne) && !slices.ContainsFunc(quoted, func(s quotedScript) bool { return isAlike(s.Logic, file.Logic) }) {
			script := quotedScript{FileChange: file}
			script.sourceIsTold = v.told[script.sourceNote()]
			quoted = append(quoted, script)
		} else {
			others = append(others, path)
		}
	}
	room -= min(len(others), 1)
	for _, script := range quoted {
		room -= len(script.rows())
	}
	for grew := true; grew; {
		grew = false
		for i := range quoted {
			script := &quoted[i]
			if edits := script.Logic.Edits; script.shown < len(edits) && script.Change != evidence.Removed && len(lineRows(edits[script.shown])) <= room {
				room, grew = room-len(lineRows(edits[script.shown])), true
				script.shown++
			}
		}
	}
	return quoted, others
}

// isAlike reports whether two scripts have the same edits.
func isAlike(a, b *evidence.Logic) bool {
	return slices.EqualFunc(a.Edits, b.Edits, func(x, y evidence.Edit) bool { return x.Before == y.Before && x.After == y.After })
}

// edits returns those that are shown, in the order of reading.
func (s quotedScript) edits() []evidence.Edit {
	return slices.SortedFunc(slices.Values(s.Logic.Edits[:s.shown]), func(a, b evidence.Edit) int { return a.Order - b.Order })
}

// functions says which a script gains, loses and changes.
func (s quotedScript) functions() string {
	var parts []string
	kinds := len(grouped(s.Logic.Functions, func(f evidence.FunctionChange) evidence.Delta { return f.Change }))
	for _, delta := range []evidence.Delta{evidence.Added, evidence.Removed, evidence.Modified} {
		same := filtered(s.Logic.Functions, func(f evidence.FunctionChange) bool { return f.Change == delta })
		if names := nonEmpty(mapped(same, func(f evidence.FunctionChange) string { return f.Name })...); len(names) > 0 {
			parts = append(parts, map[evidence.Delta]string{evidence.Added: "adds ", evidence.Removed: "drops ", evidence.Modified: "changes "}[delta]+some(names, 96/kinds-4*kinds))
		}
	}
	if s.Logic.OnlyComments {
		parts = append(parts, "seems to change only comments")
	}
	return strings.Join(parts, "; ")
}

// placedScript is a quoted script as the page and the comment show it.
type placedScript struct {
	Path, Note string
	Edits      []placedEdit
}

func (s quotedScript) placed() placedScript {
	return placedScript{s.Path, strings.Join(nonEmpty(s.functions(), s.sourceNote(), s.leftOut()), "; "), mapped(s.edits(), func(e evidence.Edit) placedEdit {
		placed := placeEdit(e, s.Path)
		placed.IsCode = true
		return placed
	})}
}

// leftOut says what the quoted lines do not show.
func (s quotedScript) leftOut() string {
	if s.shown < len(s.Logic.Edits) || s.Logic.More > 0 {
		return "only some shown (--patch)"
	} else if s.Logic.Moved > 0 {
		return Number(s.Logic.Moved) + " moved or re-indented"
	}
	return ""
}

func (s quotedScript) rows() []Row {
	rows := []Row{fileRow(s.FileChange, 6)}
	rows[0].Place = strings.Join(nonEmpty(rows[0].Place, s.leftOut()), ", ")
	if text := s.functions(); text != "" && len(s.Path+text) < 60 {
		rows[0].Text += ": " + text
	} else if text != "" {
		rows = append(rows, flowed(Row{Indent: 8, Text: text}, 2)...)
	}
	if text := s.sourceNote(); text != "" {
		rows = append(rows, flowed(Row{Indent: 8, Text: text}, 2)...)
	}
	for _, edit := range s.edits() {
		rows = append(rows, lineRows(edit)...)
	}
	return rows
}

// lineRows quotes an edit of a script. Of two long lines it keeps the part in which they differ.
func lineRows(e evidence.Edit) []Row {
	row := func(mark, text string) Row { return Row{Indent: 8, Mark: mark, Text: text} }
	switch {
	case e.Before+e.After == "":
		return []Row{row(DeltaMark(e.Change), fmt.Sprintf("%s at line %d", e.Kind, e.Line))}
	case e.Change == evidence.Modified:
		if text := editedInPlace(e.Before, e.After); text != "" {
			return []Row{row("~", text)}
		}
		before, after := fromFirstDifference(e.Before, e.After)
		return []Row{row("-", before), row("+", after)}
	}
	return flowed(row(DeltaMark(e.Change), e.Before+e.After), map[bool]int{true: 2, false: 1}[e.Change == evidence.Added && e.Kind != "code"])
}

// editedInPlace writes two lines as one, as in "exit ⟦0 → 2⟧". It returns "" unless they differ in one short stretch.
func editedInPlace(before, after string) string {
	const width, longest = lineWidth - 14, 72
	a, b := wordParts.FindAllString(before, -1), wordParts.FindAllString(after, -1)
	start, end := 0, 0
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	for start+end < min(len(a), len(b)) && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	old, current := strings.Join(a[start:len(a)-end], ""), strings.Join(b[start:len(b)-end], "")
	middle := "⟦" + old + " → " + current + "⟧"
	if old == "" {
		middle = "⟦+" + current + "⟧"
	} else if current == "" {
		middle = "⟦−" + old + "⟧"
	}
	if len(old+current) > longest || old == current || len(old+current) > len(after) {
		return ""
	}
	lead, cut := a[:start], ""
	for len(lead) > 0 && len(strings.Join(lead, ""))+utf8.RuneCountInString(middle) > width-min(end, 12) {
		lead, cut = lead[1:], "…"
	}
	return cut + strings.Join(lead, "") + middle + strings.Join(a[len(a)-end:], "")
}

func fromFirstDifference(a, b string) (_, _ string) {
	const width, lead = lineWidth - 10, 24
	same := 0
	for same < len(a) && same < len(b) && a[same] == b[same] {
		same++
	}
	if max(len(a), len(b)) <= width || same <= 2*lead {
		return a, b
	}
	for same -= lead; same > 0 && !utf8.RuneStart(a[same]); {
		same--
	}
	return "…" + a[same:], "…" + b[same:]
}

// scriptRows says in about room rows how some files changed.
func (v *reviewView) scriptRows(paths []string, room int) (rows []Row) {
	quoted, others := v.quoteScripts(paths, room)
	for _, script := range quoted {
		rows = append(rows, script.rows()...)
	}
	if len(others) == 1 {
		return append(rows, fileRow(v.files[others[0]], 6))
	} else if len(others) > 1 {
		rebuilt := !slices.ContainsFunc(others, func(path string) bool { return !v.files[path].Generated })
		return append(rows, Row{Indent: 6, Mark: "~", Text: some(others, 84), Place: map[bool]string{true: "generated"}[rebuilt]})
	}
	return rows
}

// introduction says what a component can newly answer or print, and what its author says that a new one is for.
func introduction(c evidence.Change) string {
	var parts []string
	if len(c.Answers) > 0 {
		parts = append(parts, "can "+strings.Join(mapped(c.Answers, func(answer string) string { return cmp.Or(review.AnswerWords[answer], answer) }), ", or "))
	}
	if c.Prints != "" {
		parts = append(parts, "“"+clipWords(c.Prints, 170)+"”")
	}
	if c.About != "" {
		parts = append(parts, "its author says “"+clipWords(c.About, 170)+"”")
	}
	return strings.Join(parts, "; ")
}
