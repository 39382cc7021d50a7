package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
)

// FileSummary counts the changed files in one line.
func FileSummary(files []evidence.FileChange) string {
	if len(files) == 0 {
		return "No file differs."
	}
	count := func(keep func(evidence.FileChange) bool) int { return len(filtered(files, keep)) }
	var parts, notes []string
	for _, delta := range []evidence.Delta{evidence.Added, evidence.Removed, evidence.Modified, evidence.UnknownDelta} {
		if n := count(func(f evidence.FileChange) bool { return f.Change == delta }); n > 0 {
			parts = append(parts, Number(n)+" "+string(delta))
		}
	}
	note := func(word string, keep func(evidence.FileChange) bool) {
		if n := count(keep); n > 0 {
			notes = append(notes, Number(n)+" "+word)
		}
	}
	note("version only", func(f evidence.FileChange) bool { return f.VersionOnly })
	note("documentation", func(f evidence.FileChange) bool { return f.Documentation })
	note("renamed", func(f evidence.FileChange) bool { return f.RenamedFrom != "" })
	note("mode only", func(f evidence.FileChange) bool { return slices.Equal(f.Aspects, []string{"mode"}) })
	note("line endings only", func(f evidence.FileChange) bool { return slices.Equal(f.Aspects, []string{"line-endings"}) })
	text := Count(len(files), "file") + " changed: " + strings.Join(parts, ", ")
	if len(notes) > 0 {
		text += "; " + strings.Join(notes, ", ")
	}
	return text
}

// DeltaMark returns the character that stands for a delta.
func DeltaMark(delta evidence.Delta) string {
	return cmp.Or(map[evidence.Delta]string{evidence.Added: "+", evidence.Removed: "-", evidence.Modified: "~"}[delta], "?")
}

// FileNote says in a few words how a file changed.
func FileNote(file evidence.FileChange) string {
	var notes []string
	switch {
	case file.RenamedFrom != "" && len(file.Aspects) == 0:
		notes = append(notes, "renamed from "+file.RenamedFrom, "same bytes")
	case file.RenamedFrom != "":
		notes = append(notes, "renamed from "+file.RenamedFrom)
	case file.RenamedTo != "":
		notes = append(notes, "renamed to "+file.RenamedTo)
	case file.VersionOnly:
		notes = append(notes, "version only")
	case file.Generated:
		notes = append(notes, "generated")
	}
	if file.Lines != nil {
		notes = append(notes, fmt.Sprintf("+%d −%d lines", file.Lines.Added, file.Lines.Removed))
	}
	if file.Native != nil {
		notes = append(notes, nativeNote(file.Native))
	}
	for _, aspect := range file.Aspects {
		switch aspect {
		case "mode":
			notes = append(notes, "mode "+file.ModeBefore+" → "+file.ModeAfter)
		case "line-endings":
			notes = append(notes, "line endings only")
		case "type":
			notes = append(notes, "changed between file and link")
		case "target":
			notes = append(notes, "points elsewhere")
		}
	}
	if file.Withheld {
		notes = append(notes, "withheld")
	}
	return strings.Join(notes, ", ")
}

func fileRow(file evidence.FileChange, indent int) Row {
	return Row{Indent: indent, Mark: DeltaMark(file.Change), Text: file.Path, Place: FileNote(file)}
}

// otherFiles names what did change in a review that has nothing else to show, and quotes the edits to declarations.
func (v *reviewView) otherFiles() []Row {
	others := filtered(v.Files, func(f evidence.FileChange) bool { return !f.VersionOnly && !f.Documentation && f.RenamedTo == "" })
	if len(others) == 0 || v.all {
		return nil
	}
	// What changes for other readers has its own line.
	room := map[bool]int{true: 8}[len(v.Changes) == 0]
	return append([]Row{{Text: "Other files", Tone: Heading}}, v.scriptRows(mapped(others, func(f evidence.FileChange) string { return f.Path }), room)...)
}

// fileBlocks lists every changed file if all is set, and otherwise only those whose
// change no line above would reveal: modes, line endings and withheld files.
func (v *reviewView) fileBlocks() []block {
	var blocks []block
	for _, file := range v.Files {
		unusual := file.Withheld || file.When != evidence.Unreferenced && len(file.Aspects) > 0 && !slices.Contains(file.Aspects, "content")
		if file.RenamedTo == "" && (v.all || unusual) {
			blocks = append(blocks, block{head: fileRow(file, 2)})
		}
	}
	const most = 4
	if len(blocks) > most && !v.all {
		blocks = append(blocks[:most-1], block{head: moreRow(2, len(blocks)-most+1)})
	}
	return blocks
}

// patched returns the files that have a patch, what runs soonest first.
func patched(files []evidence.FileChange) []evidence.FileChange {
	files = filtered(files, func(f evidence.FileChange) bool { return f.Patch != "" })
	slices.SortStableFunc(files, func(a, b evidence.FileChange) int { return b.When.Rank() - a.When.Rank() })
	return files
}

func (p *Page) patches(files []evidence.FileChange) {
	for _, file := range patched(files) {
		p.patch(cmp.Or(file.RenamedFrom, file.Path), file.Path, file.Patch)
	}
}

func (p *Page) patch(from, to, hunks string) {
	p.Blank()
	p.Line(Heading, "--- a/%s", from)
	p.Line(Heading, "+++ b/%s", to)
	for line := range strings.SplitSeq(strings.TrimSuffix(hunks, "\n"), "\n") {
		tone := map[string]Tone{"+": Good, "-": Bad, "@": Accent}[line[:min(len(line), 1)]]
		p.Line(tone, "%s", strings.ReplaceAll(line, "\t", "    "))
	}
}

// hunkStart returns the first line of each side that a hunk's header gives.
func hunkStart(header string) (old, current int) {
	var count int
	_, _ = fmt.Sscanf(header, "@@ -%d,%d +%d", &old, &count, &current) // the header is the reviewer's own
	return old, current
}

// hunkAt returns the part of a patch around one line of a side, or "" if no hunk holds that line.
func hunkAt(patch string, number int, side evidence.Side) string {
	const around = 8
	own, other := 1, byte('-')
	if side == evidence.Before {
		own, other = 0, '+'
	}
	var next [2]int
	var starts [][2]int
	var hunk []string
	found := -1
	for line := range strings.Lines(patch) {
		if line[0] == '@' && found >= 0 {
			break
		} else if line[0] == '@' {
			next[0], next[1] = hunkStart(line)
			hunk, starts = nil, nil
			continue
		}
		if line[0] != other && next[own] == number {
			found = len(hunk)
		}
		hunk, starts = append(hunk, line), append(starts, next)
		for i, skipped := range []byte("+-") {
			if line[0] != skipped {
				next[i]++
			}
		}
	}
	if found < 0 {
		return ""
	}
	first := max(found-around, 0)
	return fmt.Sprintf("@@ -%d +%d @@\n", starts[first][0], starts[first][1]) + strings.Join(hunk[first:min(found+around+1, len(hunk))], "")
}
