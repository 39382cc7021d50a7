package render

import (
	"fmt"
	"strings"
)

// block is a line that is always shown, with details that can be folded.
type block struct {
	head    Row
	details []Row
	// kind and name let a crowded section list the block by name alone. An empty kind forbids that.
	kind, name string
}

// section is the blocks under one heading.
type section struct {
	title   string
	blocks  []block
	brevity brevity
	// countable lets a section give a count and the first names where a list of all would not fit.
	countable bool
}

// brevity is how far a section's blocks are only named, many to a line.
type brevity int

const (
	plainListed brevity = iota + 1 // those that have little to say
	allListed
	counted // only the first are named
)

// mostDetails is how many details a block shows when there is room.
const mostDetails = 14

func (p *Page) fold(sections []section, room int) { p.Add(folded(sections, room, p.Style.All)...) }

// folded lays sections out in at most room lines if it can: first it trims details,
// then it lists blocks by name, from the last section up. It drops a block only
// from a countable section.
func folded(sections []section, room int, all bool) (rows []Row) {
	if all {
		return layout(sections, func(int) int { return -1 })
	}
	// try lays out the sections with as many details as fit, if the first two can keep at least floor each.
	try := func(floor int, force bool) bool {
		// Lower sections give up their details sooner.
		within := func(budget int) []Row {
			return layout(sections, func(i int) int { return min(max(budget-3*max(i-1, 0), min(budget, 2)), mostDetails) })
		}
		rows = within(floor)
		if len(rows) > room && !force {
			return false
		}
		for budget := mostDetails + 3*len(sections); budget > floor && len(rows) <= room; budget-- {
			if fuller := within(budget); len(fuller) <= room {
				rows = fuller
				break
			}
		}
		return true
	}
	const enough = 6
	for _, brevity := range []brevity{plainListed, allListed} {
		for i := len(sections) - 1; i >= 0; i-- {
			if try(enough, false) {
				return rows
			}
			if sections[i].brevity = brevity; i < 2 {
				sections[i].brevity = plainListed
			}
		}
	}
	for i := len(sections) - 1; i >= 0; i-- {
		if sections[i].countable {
			if try(enough, false) {
				return rows
			}
			sections[i].brevity = counted
		}
	}
	for i := min(len(sections), 2) - 1; i >= 0; i-- {
		if try(3, false) {
			return rows
		}
		sections[i].brevity = max(sections[i].brevity, allListed)
	}
	// What is far from fitting gains nothing by losing its details.
	if !try(2, false) && len(rows) > room*3/2 {
		try(enough, true)
	}
	return rows
}

// lists reports whether a block is only named in its section.
func (s section) lists(b block) bool {
	return b.kind != "" && (s.brevity >= allListed || s.brevity == plainListed && len(b.details) <= 1)
}

func layout(sections []section, limit func(section int) int) []Row {
	var rows []Row
	for i, s := range sections {
		if len(s.blocks) == 0 {
			continue
		}
		rows = append(rows, Row{Text: s.title, Tone: Heading})
		for _, group := range grouped(s.blocks, func(b block) string {
			if s.lists(b) {
				return b.head.Mark + b.kind
			}
			return fmt.Sprint(b.head, len(b.details), b.details[:min(len(b.details), 3)])
		}) {
			if b := group[0]; s.lists(b) && len(group) > 1 {
				lead := Row{Indent: b.head.Indent, Mark: b.head.Mark, Text: Count(len(group), b.kind) + ":"}
				names := tallied(mapped(group, func(b block) string { return b.name }))
				if s.brevity == counted {
					names = []string{some(names, 80)}
				}
				rows = append(rows, wrapped(lead, names)...)
				continue
			}
			for _, b := range group {
				rows = append(append(rows, b.head), trimmed(b.details, limit(i))...)
			}
		}
	}
	return rows
}

// trimmed keeps at most limit rows, the last of which counts the rest. A negative limit keeps all.
func trimmed(details []Row, limit int) []Row {
	if limit < 0 || len(details) <= limit {
		return details
	}
	kept := max(limit-1, 0)
	// A sentence that runs over two rows goes whole, or not at all.
	if kept > 1 && details[kept].Mark == "" && details[kept-1].Mark != "" && details[kept].Indent == details[kept-1].Indent+2 {
		kept--
	}
	return append(details[:kept:kept], moreRow(details[0].Indent, len(details)-kept))
}

// moreRow counts what is folded away, and says how to unfold it.
func moreRow(indent, n int) Row {
	return Row{Indent: indent, Text: fmt.Sprintf("… %s more (--all)", Number(n)), Tone: Faint}
}

// tallied writes repeated names once, as in "PreToolUse ×9".
func tallied(names []string) []string {
	return mapped(grouped(names, strings.Clone), func(same []string) string {
		if len(same) > 1 {
			return fmt.Sprintf("%s ×%d", same[0], len(same))
		}
		return same[0]
	})
}
