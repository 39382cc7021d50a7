package wording

import (
	"cmp"
	"slices"

	"github.com/waybill-dev/waybill/evidence"
)

// Page is the two versions of one page. A version that does not exist has no units.
type Page struct{ Before, After []Unit }

const (
	// mostEdits bounds what is kept of one page, and mostPairs the search for sentences that were reworded.
	mostEdits = 30
	mostPairs = 100_000
)

// Compare says how each page reads differently. The text of the edits is not masked.
func Compare(pages []Page) []*evidence.Wording {
	lost, gained := make([][]Unit, len(pages)), make([][]Unit, len(pages))
	for i, page := range pages {
		lost[i], gained[i] = without(page.Before, tally(page.After)), without(page.After, tally(page.Before))
	}
	allLost, allGained := tally(slices.Concat(lost...)), tally(slices.Concat(gained...))
	result := make([]*evidence.Wording, len(pages))
	for i, page := range pages {
		removed, added := without(lost[i], allGained), without(gained[i], allLost)
		edits := rank(removed, added, page)
		kept := min(len(edits), mostEdits)
		result[i] = &evidence.Wording{Edits: edits[:kept], More: len(edits) - kept, Moved: len(lost[i]) + len(gained[i]) - len(removed) - len(added)}
	}
	return result
}

func tally(units []Unit) map[string]int {
	counts := make(map[string]int, len(units))
	for _, u := range units {
		counts[u.key()]++
	}
	return counts
}

// without returns the units that others does not account for, and uses up those that it does.
func without(units []Unit, others map[string]int) (rest []Unit) {
	for _, u := range units {
		if key := u.key(); others[key] > 0 {
			others[key]--
		} else {
			rest = append(rest, u)
		}
	}
	return rest
}

type weighed struct {
	evidence.Edit
	weight int
	words  wordSet
}

// rank pairs the sentences that were reworded, and puts the most telling edits first.
func rank(removed, added []Unit, page Page) []evidence.Edit {
	old, current := readAll(removed), readAll(added)
	had, has := tally(page.Before), tally(page.After)
	about := themeOf(old, current, page.Before)
	var all []weighed
	for _, s := range current {
		edit := weighed{evidence.Edit{Change: evidence.Added, Kind: s.kind, Line: s.Line, After: s.Text, Section: s.section}, s.weight(), s.words}
		var said wordSet
		if len(old)*len(current) <= mostPairs {
			if was := closest(s, old); was != nil {
				was.paired, said = true, was.words
				edit.Change, edit.Before = evidence.Modified, was.Text
				edit.Kind, edit.weight = reworded(was, s)
			}
		}
		if edit.weight += about.in(s, said); had[s.key()] > 0 {
			edit.weight /= 4 // the page said it already
		}
		all = append(all, edit)
	}
	for _, s := range old {
		if !s.paired {
			edit := weighed{evidence.Edit{Change: evidence.Removed, Kind: s.kind, Line: s.Line, Before: s.Text, Section: s.section}, s.weightOfLoss(), s.words}
			if has[s.key()] > 0 {
				edit.Kind, edit.weight = kindText, 0 // the page still says it
			}
			all = append(all, edit)
		}
	}
	byWeight := func(a, b weighed) int { return cmp.Compare(b.weight, a.weight) }
	slices.SortStableFunc(all, byWeight)
	// The second of two edits that say much the same gives way to one that says something else.
	for i := 1; i < min(len(all), 2*mostEdits); i++ {
		if slices.ContainsFunc(all[:i], func(e weighed) bool { return e.Change == all[i].Change && e.words.likeness(all[i].words) >= 0.4 }) {
			all[i].weight /= 2
		}
	}
	slices.SortStableFunc(all, byWeight)
	edits := make([]evidence.Edit, len(all))
	for i := range all {
		edits[i] = all[i].Edit
	}
	return edits
}

// closest returns the sentence of which s is most likely a rewording, or nil.
func closest(s *sentence, candidates []*sentence) (best *sentence) {
	most := 0.5
	for _, c := range candidates {
		if !c.paired && c.code == s.code && (c.Level > 0) == (s.Level > 0) {
			if likeness := s.words.likeness(c.words); likeness > most {
				best, most = c, likeness
			}
		}
	}
	return best
}
