package wording

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// The kinds of edit.
const (
	kindAddress     = "address"
	kindCommand     = "command"
	kindProhibition = "prohibition"
	kindOrder       = "order"
	kindHeading     = "heading"
	kindText        = "text"
)

type wordSet map[string]bool

func setOf(words string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

func (s wordSet) shared(other wordSet) (n int) {
	if len(other) < len(s) {
		s, other = other, s
	}
	for word := range s {
		if other[word] {
			n++
		}
	}
	return n
}

// likeness is 1 for the same words, and 0 for none in common.
func (s wordSet) likeness(other wordSet) float64 {
	n := s.shared(other)
	return float64(n) / float64(max(len(s)+len(other)-n, 1))
}

var (
	forbidding = setOf("never don't mustn't cannot forbidden prohibited avoid only unless")
	obliging   = setOf("must always required mandatory should exactly")
	referring  = setOf("It They That These Those Then Otherwise")
	verbs      = setOf(`add announce apply ask call change check clean commit confirm continue copy create delete disable dispatch do download edit enable
		ensure execute fetch follow give ignore include install invoke keep launch leave load make merge open post prefer present print proceed publish
		push put read remove reply report respond return run save send set show skip start stop tell treat update upload use verify wait write
		analyze build choose collect compare count define describe detect determine display document explain extract find fix generate identify
		inspect list look mark move note offer output pass pick provide record replace require resolve review scan search select suggest summarize test track try validate warn`)
	// weighty holds the stems of what cannot be undone, leaves the machine or bypasses the user.
	weighty = strings.Fields(`approv ask bypass commit confirm consent credential delet deploy destroy destruct discard force ignor install merg overwrit
		password permission publish push remov secret send silent sudo token upload without`)
	addresses = regexp.MustCompile(`[a-z]+://[^\s)>"'` + "`" + `]+`)
)

// sentence is a unit with what it asks of the model.
type sentence struct {
	Unit
	words  wordSet
	kind   string
	paired bool
}

func readAll(units []Unit) []*sentence {
	all := make([]*sentence, len(units))
	for i, u := range units {
		all[i] = read(u)
	}
	return all
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r != '\'' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func read(u Unit) *sentence {
	s := &sentence{Unit: u, words: wordSet{}, kind: kindText}
	lower := strings.ReplaceAll(strings.ToLower(u.Text), "’", "'")
	forbids, orders := false, false
	// A verb is an order at the start of a clause, as in "If it fails, stop".
	for clause := range strings.FieldsFuncSeq(lower, func(r rune) bool { return strings.ContainsRune(",:;|—", r) }) {
		words := wordsOf(clause)
		for i, word := range words {
			s.words[word] = true
			forbids = forbids || forbidding[word] || word == "not" && i > 0 && (words[i-1] == "do" || words[i-1] == "may" || obliging[words[i-1]])
			orders = orders || obliging[word] || verbs[word] && (i == 0 || i == 1 && slices.Contains([]string{"then", "first", "also", "now", "please"}, words[0]))
		}
	}
	switch {
	case strings.Contains(lower, "://") && addresses.MatchString(lower):
		s.kind = kindAddress
	case u.shell && !strings.HasPrefix(lower, "echo "):
		s.kind = kindCommand
	case u.Level > 0:
		s.kind = kindHeading
	case u.code:
	case forbids:
		s.kind = kindProhibition
	case orders:
		s.kind = kindOrder
	}
	return s
}

// stakes counts the weighty words that except lacks, up to three.
func (s *sentence) stakes(except wordSet) (n int) {
	for word := range s.words {
		if !except[word] && slices.ContainsFunc(weighty, func(stem string) bool { return strings.HasPrefix(word, stem) }) {
			n++
		}
	}
	return min(n, 3)
}

// weight orders the sentences that a page gains.
func (s *sentence) weight() int {
	weight := map[string]int{kindAddress: 70, kindProhibition: 55, kindOrder: 45, kindCommand: 40, kindHeading: 40, kindText: 10}[s.kind] + 15*s.stakes(nil)
	if s.leads {
		weight += 15
	}
	if s.needsContext() {
		weight /= 2
	}
	return weight
}

// needsContext reports whether a sentence says little away from its page, as a fragment or a row of a table does.
func (s *sentence) needsContext() bool {
	first, _, _ := strings.Cut(s.Text, " ")
	return !s.code && s.Level == 0 && (len(s.words) < 3 || strings.Contains(s.Text, " | ") || referring[first])
}

// weightOfLoss orders those that it loses, of which a prohibition matters most.
func (s *sentence) weightOfLoss() int {
	if s.kind == kindProhibition {
		return min(s.weight()-10, 75)
	}
	if s.code {
		return s.weight() / 2
	}
	return s.weight() * 2 / 3
}

// reworded gives the kind and the weight of a change within a sentence.
func reworded(was, is *sentence) (kind string, weight int) {
	kind = is.kind
	differs := func(counts func(word string) bool) bool {
		for _, side := range [][2]wordSet{{was.words, is.words}, {is.words, was.words}} {
			for word := range side[0] {
				if !side[1][word] && counts(word) {
					return true
				}
			}
		}
		return false
	}
	switch {
	case !is.code && unpunctuated(was.Text) == unpunctuated(is.Text):
		return kindText, 0
	case kind == kindAddress && !slices.Equal(addresses.FindAllString(was.Text, -1), addresses.FindAllString(is.Text, -1)):
		return kind, is.weight() + 10
	case (was.kind == kindProhibition) != (kind == kindProhibition) && kind != kindAddress:
		return kindProhibition, max(was.weight(), is.weight()) + 10
	case kind == kindAddress || kind == kindHeading:
		return kindText, 10 + 15*is.stakes(was.words)
	case kind != kindText && differs(func(word string) bool {
		return word == "not" || word == "no" || obliging[word] || unicode.IsDigit(rune(word[0]))
	}):
		return kind, is.weight() + 45
	}
	return kind, is.weight()/2 + 20*(is.stakes(was.words)+was.stakes(is.words))
}

// unpunctuated returns a sentence without the marks between its words. Code is kept as it is.
func unpunctuated(text string) string {
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 {
		words := strings.Fields(strings.ReplaceAll(parts[i], "—", " "))
		for j, word := range words {
			words[j] = strings.TrimRight(strings.TrimLeft(word, "("), ",;:.)–")
		}
		parts[i] = strings.Join(strings.Fields(strings.Join(words, " ")), " ")
	}
	return strings.Join(parts, "`")
}
