package logic

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/parallel"
	"github.com/waybill-dev/waybill/internal/base/redact"
)

// Script is the two versions of one file, with Unix line endings. A version that does not exist is empty.
type Script struct{ Path, Before, After string }

const (
	// mostEdits bounds what is kept of one script, mostWeighed the lines that are looked at, and mostPairs the search for those that were edited.
	mostEdits, mostWeighed, mostPairs = 8, 2000, 2500
	fewEdits                          = 5
	// shortestMoved is the length from which a line that another file gains is taken for the same one.
	shortestMoved = 24
)

// changed is a line that one side lacks.
type changed struct {
	line
	isAdded, isMoved bool
	// callsOld is set if it names a function that the script had.
	callsOld bool
	// passage numbers the changes that lie close together.
	passage int
	// joined counts the further lines of a comment that its text holds.
	joined int
}

// Compare says how each script works differently. The text in the result is masked only where its other lines show a secret.
func Compare(scripts []Script) []*evidence.Logic {
	result, changes := make([]*evidence.Logic, len(scripts)), make([][]*changed, len(scripts))
	_ = parallel.Each(context.Background(), scripts, func(i int, script Script) {
		old, current := scan(script.Path, script.Before), scan(script.Path, script.After)
		changes[i] = changedLines(script, old, current)
		markMoved(changes[i], 1)
		markCalls(changes[i], old)
		result[i] = &evidence.Logic{Functions: changedFunctions(changes[i], old, current), OnlyComments: onlyComments(changes[i])}
	})
	markMoved(slices.Concat(changes...), shortestMoved)
	_ = parallel.Each(context.Background(), result, func(i int, logic *evidence.Logic) {
		maskContinued(changes[i], scripts[i])
		logic.Edits, logic.More, logic.Moved = choose(changes[i], logic.Functions)
	})
	return result
}

func changedLines(script Script, old, current []line) (changes []*changed) {
	var next [2]int
	passage, shared, inHunk := 0, 0, false
	for row := range strings.Lines(string(diff.Diff("a", []byte(script.Before), "b", []byte(script.After)))) {
		switch side := strings.IndexByte("-+", row[0]); {
		case row[0] == '@':
			var count int
			_, _ = fmt.Sscanf(row, "@@ -%d,%d +%d", &next[0], &count, &next[1]) // the header is the differ's own
			next, inHunk = [2]int{max(next[0]-1, 0), max(next[1]-1, 0)}, true
		case !inHunk || row[0] == '\\':
		case side < 0:
			next, shared = [2]int{next[0] + 1, next[1] + 1}, shared+1
		default:
			l := [][]line{old, current}[side][next[side]]
			if shared > 2 || l.declares && len(changes) > 0 && changes[len(changes)-1].scope != l.scope {
				passage++
			}
			if next[side], shared = next[side]+1, 0; l.text != "" {
				changes = append(changes, &changed{line: l, isAdded: side == 1, passage: passage})
			}
		}
	}
	return changes
}

func maskContinued(changes []*changed, script Script) {
	masked := map[string]string{}
	for raw, shown := range redact.MaskContinued(script.Before + "\n" + script.After) {
		masked[strings.TrimSpace(raw)] = strings.TrimSpace(shown)
	}
	for _, c := range changes {
		c.text = cmp.Or(masked[c.text], c.text)
	}
}

func markCalls(changes []*changed, old []line) {
	had := map[string]bool{}
	for _, l := range old {
		had[l.scope] = true
	}
	for _, c := range changes[:min(len(changes), mostWeighed)] {
		for token := range tokensOf(c.text) {
			c.callsOld = c.callsOld || c.isAdded && !c.isComment && !c.quoted && had[token+"()"] && !prose(inQuotes(c.text))
		}
	}
}

// markMoved pairs off the lines that are both removed and added.
func markMoved(changes []*changed, shortest int) {
	type key struct {
		text      string
		isComment bool
	}
	removed := map[key][]*changed{}
	for _, c := range changes {
		if k := (key{c.text, c.isComment}); !c.isAdded && !c.isMoved && len(c.text) >= shortest {
			removed[k] = append(removed[k], c)
		}
	}
	for _, c := range changes {
		if k := (key{c.text, c.isComment}); c.isAdded && !c.isMoved && len(removed[k]) > 0 {
			c.isMoved, removed[k][0].isMoved, removed[k] = true, true, removed[k][1:]
		}
	}
}

// onlyComments wants more than the scanner's word, which a script can mislead: no changed line may hold what would run inside a string.
func onlyComments(changes []*changed) bool {
	return len(changes) > 0 && !slices.ContainsFunc(changes, func(c *changed) bool {
		return !c.isComment || !strings.ContainsAny(c.text[:1], "#/*") || strings.Contains(c.text, "$(") || strings.Contains(c.text, "${") ||
			strings.ContainsAny(c.text, "\r\u2028\u2029") || strings.Contains(strings.TrimSuffix(c.text, "*/"), "*/") || c.number <= 2 && strings.Contains(c.text, "coding")
	})
}

// changedFunctions lists those with the most changed lines first, and the helpers of new functions last.
func changedFunctions(changes []*changed, old, current []line) (functions []evidence.FunctionChange) {
	declared := func(lines []line) map[string]int {
		at := map[string]int{}
		for _, l := range lines {
			if l.declares {
				at[l.scope] = l.number
			}
		}
		return at
	}
	had, has, sizes := declared(old), declared(current), map[string]int{}
	for _, c := range changes {
		if c.scope != "" && !c.isComment && (c.declares && had[c.scope]*has[c.scope] == 0 || !c.isMoved) {
			sizes[c.scope]++
		}
	}
	for _, c := range changes[:min(len(changes), mostWeighed)] {
		if c.isAdded && c.scope != "" && had[c.scope] == 0 && !c.isComment {
			for token := range tokensOf(c.text) {
				if name := token + "()"; name != c.scope && had[name] == 0 && sizes[name] > 0 {
					sizes[name] = 1
				}
			}
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Or(sizes[b]-sizes[a], strings.Compare(a, b)) }) {
		f := evidence.FunctionChange{Change: evidence.Modified, Name: name, Line: cmp.Or(has[name], had[name])}
		if had[name] == 0 {
			f.Change = evidence.Added
		} else if has[name] == 0 {
			f.Change = evidence.Removed
		}
		functions = append(functions, f)
	}
	return functions
}
