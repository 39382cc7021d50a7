package logic

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/waybill-dev/waybill/evidence"
)

// candidate is an edit that may be quoted.
type candidate struct {
	evidence.Edit
	weight float64
	// gist holds the tokens that it changes, and lines counts the changed lines that it shows.
	gist           tokenSet
	passage, lines int
}

// choose picks the edits that say most, and counts the changed lines that it leaves out and those that only moved.
func choose(changes []*changed, functions []evidence.FunctionChange) (edits []evidence.Edit, more, moved int) {
	rest := slices.DeleteFunc(slices.Clone(changes), func(c *changed) bool { return c.isMoved })
	moved, more = len(changes)-len(rest), len(rest)
	// Order and indentation can be all that a change is.
	if len(rest) == 0 {
		rest, more = changes, len(changes)
	}
	whole := map[string]bool{}
	for _, f := range functions {
		whole[f.Name] = f.Change != evidence.Modified
	}
	var all []*candidate
	rest = rest[:min(len(rest), mostWeighed)]
	for len(rest) > 0 {
		end := max(slices.IndexFunc(rest, func(c *changed) bool { return c.passage != rest[0].passage }), 0)
		end = cmp.Or(end, len(rest))
		all, rest = append(all, candidates(rest[:end], whole)...), rest[end:]
	}
	for i, c := range all {
		if c.Order = i; c.weight == 0 {
			more -= c.lines
		}
	}
	// A small change is quoted whole.
	slight := map[bool]float64{true: 0, false: 21}[len(all) <= fewEdits]
	var chosen []*candidate
	var title *candidate
	passages := map[int]float64{}
	for len(chosen) < mostEdits && len(all) > 0 {
		best := slices.MaxFunc(all, func(a, b *candidate) int { return cmp.Compare(a.weight, b.weight) })
		if best.weight == 0 || best.weight < slight && len(chosen) > 2 {
			break
		}
		passages[best.passage] += best.weight / float64(len(chosen)+3)
		// The author's best explanation is read first, with its passage.
		if title == nil && best.Kind == kindComment && best.Change == evidence.Added && best.weight > 60 {
			title, best.Order, passages[best.passage] = best, -1, math.Inf(1)
		}
		chosen, more, best.weight = append(chosen, best), more-best.lines, 0
		for _, c := range all {
			c.giveWayTo(best)
		}
	}
	read := slices.SortedFunc(slices.Values(chosen), func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(passages[b.passage], passages[a.passage]), a.Order-b.Order)
	})
	for _, c := range chosen {
		c.Order = slices.Index(read, c) + 1
		edits = append(edits, c.Edit)
	}
	return edits, more, moved
}

// giveWayTo lowers the weight of an edit by as much as a chosen one has said already.
func (c *candidate) giveWayTo(chosen *candidate) {
	switch {
	case c.weight == 0:
	case c.Change == chosen.Change && c.gist.likeness(chosen.gist) > 0.7:
		c.weight *= 0.15
	case c.Kind == kindComment && chosen.Kind == kindComment:
		c.weight *= map[bool]float64{true: 0.5, false: 0.65}[c.passage == chosen.passage && c.Change == chosen.Change]
	case c.passage == chosen.passage && c.Change == chosen.Change && c.Kind == chosen.Kind:
		c.weight *= map[bool]float64{true: 0.6, false: 0.8}[c.Change == evidence.Removed]
	}
}

// candidates makes edits of the lines of one passage. whole holds the functions that come or go as a whole.
func candidates(passage []*changed, whole map[string]bool) (all []*candidate) {
	passage = joinComments(passage)
	replaced := pairEdited(passage)
	taken := map[*changed]bool{}
	for was := range maps.Values(replaced) {
		taken[was] = true
	}
	for i, c := range passage {
		if taken[c] {
			continue
		}
		kind, weight := weigh(c.line)
		e := &candidate{Edit: evidence.Edit{Change: evidence.Added, Line: c.number, After: c.text}, gist: tokensOf(c.text), passage: c.passage, lines: 1 + c.joined}
		if was := replaced[c]; was != nil {
			old := tokensOf(was.text)
			gained, lost := e.gist.without(old), old.without(e.gist)
			maps.Copy(gained, lost)
			kind, weight = reweigh(was.line, c.line, gained)
			e.Change, e.Before, e.gist, e.lines = evidence.Modified, was.text, gained, e.lines+1+was.joined
			// What a comment says now is all that a reader needs of it.
			if kind == kindComment {
				e.Change, e.Before = evidence.Added, ""
			}
		} else if then := consequence(passage[i:]); kind == kindCondition && then != nil && !taken[then] && replaced[then] == nil {
			_, own := weigh(then.line)
			e.After, e.lines, taken[then], weight = c.text+" "+then.text, e.lines+1, true, max(weight, own)+10
			if complains(then.text) && whole[c.scope] && !c.callsOld {
				weight = own
			}
		}
		if e.Kind, e.weight = kind, float64(weight); replaced[c] == nil && isRewrapped(c, passage) {
			e.weight /= 4
		}
		// A function that comes or goes is named, so what calls it, and what it calls, say more than the rest of it.
		if whole[c.scope] && c.callsOld && weight >= 20 {
			e.weight = 50
		} else if whole[c.scope] && !answer.MatchString(e.After) {
			e.weight *= map[bool]float64{true: 0.85, false: 0.4}[kind == kindComment]
		}
		if !c.isAdded {
			e.Change, e.Before, e.After = evidence.Removed, e.After, ""
			e.weight *= map[bool]float64{true: 0.95, false: 0.65}[kind == kindCondition || kind == kindDecision]
			if kind == kindComment && passage[len(passage)-1].isAdded {
				e.weight /= 3
			}
		}
		all = append(all, e)
	}
	return all
}

// isRewrapped reports whether a line is a part of one on the other side, as when a call is broken over several.
func isRewrapped(c *changed, passage []*changed) bool {
	part := strings.TrimRight(c.text, ",;")
	return len(passage)*len(passage) <= 4*mostPairs && slices.ContainsFunc(passage, func(other *changed) bool {
		return other.isAdded != c.isAdded && !other.isComment && strings.Contains(other.text, part)
	})
}

// consequence returns the line that a condition governs, if it follows at once and says something.
func consequence(lines []*changed) *changed {
	if len(lines) < 2 {
		return nil
	}
	test, then := lines[0], lines[1]
	opens := strings.ContainsAny(test.text[len(test.text)-1:], "{:)") || strings.HasSuffix(test.text, "then")
	if _, weight := weigh(then.line); !opens || then.isComment || then.isAdded != test.isAdded || then.number != test.number+1 || weight < 10 || tests(then.text) {
		return nil
	}
	return then
}

// longestComment is the length from which no more lines of a comment are quoted.
const longestComment = 220

// joinComments makes one line of each comment that runs over several.
func joinComments(passage []*changed) (joined []*changed) {
	for _, c := range passage {
		if n := len(joined) - 1; n >= 0 && c.isComment {
			if last := *joined[n]; last.isComment && last.isAdded == c.isAdded && last.number+last.joined+1 == c.number {
				if last.joined++; len(last.text) < longestComment {
					last.text = continued(last.text, withoutMarkers(c.text))
				} else if !strings.HasSuffix(last.text, "…") {
					last.text += " …"
				}
				joined[n] = &last
				continue
			}
		}
		if c.isComment {
			plain := *c
			plain.text = strings.TrimSpace(map[bool]string{true: "//", false: "#"}[c.text[0] == '/' || c.text[0] == '*'] + " " + withoutMarkers(c.text))
			c = &plain
		}
		joined = append(joined, c)
	}
	return joined
}

// continued adds a line to a comment. A capital after a word that can end a title starts a sentence.
func continued(comment, next string) string {
	if comment != "" && next != "" && unicode.IsUpper(rune(next[0])) && len(comment) < 64 && unicode.IsLetter(rune(comment[len(comment)-1])) {
		comment += "."
	}
	return strings.TrimSpace(comment + " " + next)
}

func withoutMarkers(comment string) string {
	comment = strings.TrimSuffix(strings.NewReplacer(`"""`, "", `'''`, "").Replace(comment), "*/")
	return strings.TrimRight(strings.TrimLeft(comment, "#/* \t=─-"), " =─-")
}

// pairEdited maps each added line to the removed one that it most likely replaces.
func pairEdited(passage []*changed) map[*changed]*changed {
	pairs := map[*changed]*changed{}
	removed := slices.DeleteFunc(slices.Clone(passage), func(c *changed) bool { return c.isAdded })
	if len(removed) == 0 || len(removed)*(len(passage)-len(removed)) > mostPairs {
		return pairs
	}
	old := make([]tokenSet, len(removed))
	for i, c := range removed {
		old[i] = tokensOf(c.text)
	}
	type match struct {
		is, was  *changed
		likeness float64
	}
	var matches []match
	for _, c := range passage {
		if !c.isAdded {
			continue
		}
		own := tokensOf(c.text)
		for i, was := range removed {
			if likeness := own.likeness(old[i]); likeness > 0.6 && was.isComment == c.isComment {
				matches = append(matches, match{c, was, likeness})
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.likeness, a.likeness) })
	taken := map[*changed]bool{}
	for _, m := range matches {
		if pairs[m.is] == nil && !taken[m.was] {
			pairs[m.is], taken[m.was] = m.was, true
		}
	}
	return pairs
}
