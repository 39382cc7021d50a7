package render

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
)

// mostEdits is how many edits of one component are shown when there is room.
const mostEdits = 8

// placedEdit is an edit with the page that it is in.
type placedEdit struct {
	evidence.Edit
	At   evidence.Location
	Side evidence.Side
	// IsCode is set for a line of a script, and isEarly for one of the first edits of its page.
	IsCode, isEarly bool
}

func placeEdit(edit evidence.Edit, file string) placedEdit {
	placed := placedEdit{Edit: edit, At: evidence.Location{Path: file, Line: edit.Line}, Side: evidence.After}
	if edit.Change == evidence.Removed {
		placed.Side = evidence.Before
	}
	return placed
}

// String words the edit. Without excerpts it can say only what sort of sentence it is.
func (e placedEdit) String() string {
	text := e.Before + e.After
	switch {
	case text == "":
		return e.Kind
	case e.Change == evidence.Modified && e.IsCode:
		before, after := fromFirstDifference(e.Before, e.After)
		return cmp.Or(editedInPlace(e.Before, e.After), clipWords(before, 90)+" → "+after)
	case e.Change == evidence.Modified:
		return inlineDiff(e.Before, e.After)
	case e.Kind == "heading":
		return "section “" + text + "”"
	}
	return text
}

func (e placedEdit) rows(all bool) []Row {
	row := Row{Indent: 6, Mark: DeltaMark(e.Change), Text: e.String()}
	if all || e.Before+e.After == "" {
		row.Place = e.At.String()
		return []Row{row}
	}
	return flowed(row, 2)
}

// telling is what changed in the pages and files of a component, less what another's lines have told.
type telling struct {
	// edits holds those of its own page first. more counts those that the report leaves out.
	edits              []placedEdit
	more, moved, pages int
	scripts            []string
	movedFrom          string
}

func (v *reviewView) tell(same []evidence.Change) (t telling) {
	c, paths := same[0], changedFiles(same)
	if own := v.files[c.At.Path]; c.Change == evidence.Modified && (slices.Contains(c.Fields, "instructions") || own.RenamedFrom != "") {
		paths, t.movedFrom = append([]string{c.At.Path}, paths...), own.RenamedFrom
	}
	for _, name := range paths {
		file := v.files[name]
		if v.told[name] {
			continue
		}
		// A page's frontmatter is compared as fields, so its wording is not all that another reader of it gets.
		if v.told[name] = true; file.Wording == nil || name != c.At.Path && v.redeclared[name] && len(file.Wording.Edits) == 0 {
			t.scripts = append(t.scripts, name)
			continue
		}
		t.more, t.moved, t.pages = t.more+file.Wording.More, t.moved+file.Wording.Moved, t.pages+1
		for i, edit := range file.Wording.Edits {
			placed := placeEdit(edit, name)
			placed.isEarly = i < 3 && (name == c.At.Path || len(paths) == 1)
			t.edits = append(t.edits, placed)
		}
	}
	// What orders nothing comes after what does, whichever page it is in.
	t.edits = slices.Concat(filtered(t.edits, isTelling), filtered(t.edits, func(e placedEdit) bool { return !isTelling(e) }))
	return t
}

func isTelling(e placedEdit) bool { return e.Kind != "text" || e.isEarly }

// sections names the headings under which the first edits stand, unless those are shown themselves.
func (t telling) sections(shown, width int) string {
	names := union(nil, nonEmpty(mapped(t.edits[:shown], func(e placedEdit) string { return e.Section })...))
	if len(names) == 0 || slices.ContainsFunc(t.edits[:shown], func(e placedEdit) bool { return e.Kind == "heading" && e.Section == names[0] }) {
		return ""
	}
	return ", under " + some(mapped(names, func(name string) string { return "“" + clipWords(name, 48) + "”" }), width)
}

// note says what is left once some edits are shown.
func (t telling) note(shown int) string {
	var notes []string
	if t.movedFrom != "" {
		notes = append(notes, "moved from "+t.movedFrom)
	}
	if left := len(t.edits) + t.more - shown; left > 0 {
		notes = append(notes, Count(left, map[bool]string{true: "more edit", false: "edit"}[shown > 0])+" (--patch)")
	}
	if t.moved > 0 {
		notes = append(notes, Count(t.moved, "sentence")+" moved between pages")
	} else if t.pages > 0 && len(t.edits) == 0 && t.movedFrom == "" {
		notes = append(notes, "text only moved or re-wrapped")
	}
	return strings.Join(notes, ", ")
}

// ownership maps a changed file to the page under which it is told, however many name it: itself, or the skill in whose folder it lies.
type ownership map[string]string

func pageOwners(changes []evidence.Change) ownership {
	owners := ownership{}
	for _, c := range changes {
		for _, file := range c.Files {
			if c.Kind == "skill" && owners[file] != file && strings.HasPrefix(file, path.Dir(c.At.Path)+"/") {
				owners[file] = c.At.Path
			}
		}
		if slices.Contains(c.Fields, "instructions") {
			owners[c.At.Path] = c.At.Path
		}
	}
	return owners
}

// own returns a change without the files that are told elsewhere.
func (o ownership) own(c evidence.Change) evidence.Change {
	c.Files = filtered(c.Files, func(file string) bool { return o[file] == "" || o[file] == c.At.Path })
	return c
}

// editedPage is a skill, command, agent or rule that an update modifies.
type editedPage struct {
	telling
	block
	// tail holds the rows that follow its edits.
	tail []Row
	// share is its claim on the lines that there are.
	share float64
}

// instructionSection holds what the model is told differently.
type instructionSection struct {
	edited []editedPage
	// others holds what is added and removed, and gains what the pages have the agent run.
	others, gains []block
	all           bool
}

func (v *reviewView) instructions() instructionSection {
	s := instructionSection{all: v.all}
	changes := filtered(v.shown, func(c evidence.Change) bool { return sectionOf(c) == RankTitle(evidence.Instructed) })
	groups := sameComponents(filtered(changes, func(c evidence.Change) bool { return c.Capability == nil && c.Kind != "file" }))
	owners := pageOwners(changes)
	for _, same := range groups {
		c := same[0]
		if c.Change != evidence.Modified || v.all {
			s.others = append(s.others, v.componentBlock(same))
			continue
		}
		page := editedPage{telling: v.tell(mapped(same, owners.own))}
		// That a page names code which has its line already is no news of the page.
		if page.pages+len(page.scripts)+len(c.Details) == 0 && !slices.ContainsFunc(c.Files, func(file string) bool { return v.files[file].Wording != nil }) && slices.Equal(c.Fields, []string{"files"}) {
			continue
		}
		page.block = block{kind: c.Kind, name: v.prefix(c.Package) + c.Name, head: Row{Indent: 2, Mark: "~", Text: v.label(same)}}
		for _, detail := range c.Details {
			page.details = append(page.details, flowed(fieldRow(detail, c.Reason), mostFieldRows)...)
		}
		// What a page says comes before its scripts, which are only named where several pages want the room.
		if len(page.edits) == 0 {
			page.details = append(page.details, v.scriptRows(page.scripts, mostDetails*2/3)...)
		} else {
			page.tail = v.scriptRows(page.scripts, map[bool]int{true: mostDetails / 2}[len(groups) <= 3])
		}
		// Its own page counts most. Cutting text says less than adding some, unless a prohibition goes.
		weighty := filtered(page.edits, func(e placedEdit) bool {
			return e.Kind != "text" && (e.Change != evidence.Removed || e.Kind == "prohibition") && (e.At.Path == c.At.Path || page.pages == 1)
		})
		if len(page.edits)+len(page.details) > 0 {
			page.share = float64(len(weighty)+len(page.details)) + 0.5
		}
		s.edited = append(s.edited, page)
	}
	slices.SortStableFunc(s.edited, func(a, b editedPage) int { return int(1000 * (b.share - a.share)) })
	for _, ofPackage := range grouped(changes, func(c evidence.Change) string { return c.Package }) {
		s.gains = append(s.gains, v.gainBlocks(filtered(ofPackage, func(c evidence.Change) bool { return v.all || c.Capability != nil && !isSlight(c) }))...)
	}
	return s
}

// rows writes the section in about room lines. Every changed component is named, and the lines that are left go to the pages that changed most.
func (s instructionSection) rows(room int) []Row {
	title := RankTitle(evidence.Instructed)
	if len(s.edited) == 0 {
		return folded([]section{{title: title, blocks: slices.Concat(s.others, s.gains)}}, room, s.all)
	}
	// Gains follow from the edits, so they come after them.
	spare := room - min(3*len(s.edited), room*2/3)
	gains := folded([]section{{title: title, blocks: s.gains}}, spare/2, s.all)
	gains = gains[min(len(gains), 1):]
	rows := folded([]section{{title: title, blocks: s.others}}, spare-len(gains), s.all)
	if room -= len(gains); len(rows) == 0 {
		rows = []Row{{Text: title, Tone: Heading}}
	}
	open := filtered(s.edited, func(p editedPage) bool { return p.share > 0 })
	quiet := s.edited[len(open):]
	// A few pages that can be understood are worth more than a line of each.
	const linesForOne = 8
	fitting := 0
	for left := room - len(rows) - 2; fitting < len(open); fitting++ {
		if left -= min(1+len(open[fitting].details)+len(open[fitting].edits), linesForOne); left < 0 && fitting > 0 {
			break
		}
	}
	named := slices.Concat(
		namedOnly(open[fitting:], "also edited (--all)"),
		namedOnly(filtered(quiet, func(p editedPage) bool { return p.pages > 0 && p.movedFrom == "" }), "text only moved or re-wrapped"),
		namedOnly(filtered(quiet, func(p editedPage) bool { return p.movedFrom != "" }), "moved to another folder"),
		namedOnly(filtered(quiet, func(p editedPage) bool { return p.pages == 0 }), "through a file above"),
	)
	open = open[:fitting]
	room -= len(rows) + len(named)
	for _, page := range open {
		room -= 1 + len(page.details) + len(page.tail)
	}
	for i, shown := range shareOut(open, room) {
		page := open[i]
		page.head.Text, page.head.Place = page.head.Text+page.sections(shown, 76-len(page.head.Text)), page.note(shown)
		rows = append(append(rows, page.head), page.details...)
		for _, edit := range page.edits[:shown] {
			rows = append(rows, edit.rows(false)...)
		}
		rows = append(rows, page.tail...)
	}
	return slices.Concat(rows, named, gains)
}

// shareOut says how many edits of each page fit in some lines. The first page gets one in any case.
func shareOut(pages []editedPage, lines int) []int {
	shown := make([]int, len(pages))
	for first := true; ; first = false {
		next, best := -1, 0.0
		for i, page := range pages {
			if shown[i] == min(len(page.edits), mostEdits) || shown[i] >= mostEdits/2 && !isTelling(page.edits[shown[i]]) || len(page.edits[shown[i]].rows(false)) > lines && !first {
				continue
			}
			if claim := page.share / (float64(shown[i]) + 0.5); claim > best {
				next, best = i, claim
			}
		}
		if next < 0 {
			return shown
		}
		lines -= len(pages[next].edits[shown[next]].rows(false))
		shown[next]++
	}
}

func namedOnly(pages []editedPage, note string) (rows []Row) {
	for _, same := range grouped(pages, func(p editedPage) string { return p.kind }) {
		if len(same) == 1 {
			rows = append(rows, Row{Indent: 2, Mark: "~", Text: same[0].head.Text, Place: note})
			continue
		}
		lead := Row{Indent: 2, Mark: "~", Text: fmt.Sprintf("%s, %s:", Count(len(same), same[0].kind), note)}
		rows = append(rows, wrapped(lead, tallied(mapped(same, func(p editedPage) string { return p.name })))...)
	}
	return rows
}
