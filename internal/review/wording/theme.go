package wording

import (
	"slices"
	"strings"
)

// theme holds the words that an update keeps coming back to, each with a weight up to 1. A sentence with several of them tends to sum it up.
type theme map[string]float64

var commonWords = setOf(`about after also been before does each else from have into just like more most must never only other should some such than that
	their them then there these they this those used uses what when where which while will with would your always`)

// stem joins the forms of a word. It is empty for one that says nothing of a subject.
func stem(word string) string {
	if len(word) < 4 || commonWords[word] {
		return ""
	}
	for _, ending := range []string{"ing", "ed", "es", "s", "e"} {
		if rest, found := strings.CutSuffix(word, ending); found && len(rest) > 2 {
			return rest
		}
	}
	return word
}

// themeOf finds the words that a page gains in several sentences, and that it had little of.
func themeOf(removed, added []*sentence, before []Unit) theme {
	if len(added) < 2 {
		return nil
	}
	gained, had := map[string]int{}, map[string]int{}
	for step, sentences := range map[int][]*sentence{-1: removed, 1: added} {
		for _, s := range sentences {
			for word := range s.words {
				gained[stem(word)] += step
			}
		}
	}
	for _, u := range before {
		for _, word := range wordsOf(strings.ToLower(u.Text)) {
			had[stem(word)]++
		}
	}
	about, most := theme{}, 0.0
	for word, n := range gained {
		if word != "" && n > 1 {
			about[word] = float64(n*n) / float64(n+had[word]/2+2)
			most = max(most, about[word])
		}
	}
	for word := range about {
		about[word] /= max(most, 2)
	}
	return about
}

// in weighs the three words of the theme that count most in a sentence, other than those that it had.
func (t theme) in(s *sentence, had wordSet) int {
	weights := []float64{0, 0, 0}
	for word := range s.words {
		if !had[word] {
			weights = append(weights, t[stem(word)])
		}
	}
	slices.Sort(weights)
	top := weights[len(weights)-3:]
	weight := 20 * (top[0] + top[1] + top[2])
	if s.code || s.needsContext() {
		weight /= 3
	}
	return int(weight)
}
