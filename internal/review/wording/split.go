// Package wording compares pages of instructions sentence by sentence, so that wrapping, emphasis and order are no change.
// It goes by English words, and gives a sentence in another language the kind "text".
package wording

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/waybill-dev/waybill/internal/base/document"
)

// Unit is a sentence, a heading, a row of a table or a line of code.
type Unit struct {
	Text string
	Line int
	// Level is that of a heading, and 0 for anything else.
	Level int
	// Opens is set for the first sentence of a paragraph or an item.
	Opens bool
	// section is the heading above it, and leads is set for the first sentence there.
	section     string
	leads       bool
	code, shell bool
}

// key is equal for two spellings of one unit.
func (u Unit) key() string {
	if u.code || strings.Contains(u.Text, "`") || strings.Contains(u.Text, "://") {
		return strings.TrimRight(u.Text, ".:")
	}
	return strings.ToLower(strings.TrimRight(u.Text, ".:"))
}

var (
	itemMarker = regexp.MustCompile(`^(?:[-*+]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?`)
	// governing matches a line that gives the items below it their force, as "Never:" does.
	governing = regexp.MustCompile(`(?i)^\W*(?:you )?(never|always|do not|don['’]t|must not|must|avoid|forbidden|allowed|do)\b[^.]{0,24}$`)
	// warning matches a longer one, without which an item would read as its opposite.
	warning       = regexp.MustCompile(`(?i)\b(never|do not|don['’]ts?|(must|should|may) not|not (to|allowed)|avoid|forbidden|prohibited|anti-?patterns?|common mistakes|red flags|out of scope)\b|^\W*(bad|wrong|incorrect)\b`)
	forbidsAtOnce = regexp.MustCompile(`(?i)^\W*(never|do not|don['’]t)\b`).MatchString
	shells        = []string{"sh", "bash", "zsh", "shell", "console", "powershell", "pwsh", "cmd", "!"}
)

var (
	proseFences = []string{"", "text", "txt", "markdown", "md"}
	// wrappedLine matches a sentence that runs on into the next line.
	wrappedLine = regexp.MustCompile(`(?m)(?: [a-z]+,?){5}\n *[a-z]+,? [a-z]`)
)

// isWrapped reports whether a fenced block holds wrapped paragraphs, as the template of a prompt does.
func isWrapped(block []byte) bool { return len(wrappedLine.FindAllIndex(block, 2)) == 2 }

// Split returns the units of a body with Unix line endings, whose first line has the given number.
func Split(body []byte, firstLine int) []Unit {
	md := document.ScanMarkdown(body, firstLine)
	s := &splitter{}
	for i, line := range md.Prose {
		if i > 0 && md.Prose[i-1].Number != line.Number-1 {
			s.flush()
		}
		s.read(strings.TrimSpace(strings.TrimLeft(string(line.Text), "> \t")), line.Number)
	}
	s.flush()
	for _, fence := range md.Fences {
		number, isPrompt := fence.Line, slices.Contains(proseFences, fence.Language) && isWrapped(fence.Code)
		s.force = ""
		for line := range bytes.Lines(fence.Code) {
			if text := strings.Join(strings.Fields(string(line)), " "); isPrompt {
				s.read(text, number)
			} else if hasWord(text) {
				s.units = append(s.units, Unit{Text: text, Line: number, code: true, shell: slices.Contains(shells, fence.Language) && text[0] != '#'})
			}
			number++
		}
		s.flush()
	}
	slices.SortStableFunc(s.units, func(a, b Unit) int { return a.Line - b.Line })
	section, above := "", Unit{}
	for i, u := range s.units {
		if !u.code {
			above = u
		} else if above.warns() {
			s.units[i].Text = above.asPrefix() + u.Text
		}
		// The first level is the page's title.
		if u.Level > 0 {
			section = map[bool]string{true: u.Text}[u.Level > 1]
		}
		s.units[i].section, s.units[i].leads = section, i > 0 && s.units[i-1].Level > 0 && u.Level == 0 && !u.code
	}
	return s.units
}

type splitter struct {
	units []Unit
	// words holds the paragraph or item that is open, and lines the line of each.
	words  []string
	lines  []int
	inItem bool
	// force is what the line above a list puts before each of its items.
	force string
}

func (s *splitter) read(text string, line int) {
	level := len(text) - len(strings.TrimLeft(text, "#"))
	switch {
	case !hasWord(text):
		s.flush()
	case level > 0 && strings.HasPrefix(text[level:], " "):
		s.flush()
		s.whole(strings.Trim(text, "# "), line, level)
	case text[0] == '|':
		s.flush()
		s.whole(strings.Trim(text, "| "), line, 0)
	default:
		if marker := itemMarker.FindString(text); marker != "" {
			s.flush()
			s.inItem, text = true, text[len(marker):]
		}
		for word := range strings.FieldsSeq(text) {
			s.words, s.lines = append(s.words, word), append(s.lines, line)
		}
	}
}

func (s *splitter) whole(text string, line, level int) {
	s.units = append(s.units, Unit{Text: plain(strings.Fields(text)), Line: line, Level: level, Opens: true})
	s.govern()
}

func (s *splitter) govern() {
	last := s.units[len(s.units)-1]
	if s.force = ""; last.warns() || last.introduces() && governing.MatchString(last.Text) {
		s.force = last.asPrefix()
	}
}

func (u Unit) introduces() bool { return u.Level > 0 || strings.HasSuffix(u.Text, ":") }
func (u Unit) warns() bool      { return u.introduces() && len(u.Text) < 160 && warning.MatchString(u.Text) }
func (u Unit) asPrefix() string { return strings.TrimSuffix(u.Text, ":") + ": " }

// flush ends the open paragraph, and splits it into sentences.
func (s *splitter) flush() {
	start, inCode := 0, false
	for i, word := range s.words {
		inCode = inCode != (strings.Count(word, "`")%2 == 1)
		if i < len(s.words)-1 && (inCode || !endsSentence(word, s.words[i+1])) {
			continue
		}
		unit := Unit{Text: plain(s.words[start : i+1]), Line: s.lines[start], Opens: start == 0}
		// An item that forbids in its own words needs no warning before it.
		if s.inItem && unit.Opens && (s.force == "" || !forbidsAtOnce(unit.Text) || !warning.MatchString(s.force)) {
			unit.Text = s.force + unit.Text
		}
		s.units, start = append(s.units, unit), i+1
	}
	if len(s.words) > 0 && !s.inItem {
		s.govern()
	}
	s.words, s.lines, s.inItem = s.words[:0], s.lines[:0], false
}

func endsSentence(word, next string) bool {
	word = strings.TrimRight(word, `*_"')”`)
	if !strings.ContainsAny(word[max(len(word)-1, 0):], ".!?") || slices.Contains([]string{"e.g.", "i.e.", "vs.", "(e.g."}, word) {
		return strings.HasSuffix(word, "。")
	}
	return !unicode.IsLower([]rune(next)[0])
}

// plain joins words without their bold type. Stars in code and in paths are kept.
func plain(words []string) string {
	parts := strings.Split(strings.Join(words, " "), "`")
	for i := 0; i < len(parts); i += 2 {
		if !strings.Contains(parts[i], "/**") {
			parts[i] = strings.ReplaceAll(parts[i], "**", "")
		}
	}
	return strings.Join(parts, "`")
}

func hasWord(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) })
}
