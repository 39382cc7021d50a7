// Package redact makes a subject's text fit to show: secrets are masked, and
// control characters lose their power over terminals and editors.
package redact

import (
	"iter"
	"regexp"
	"strings"
	"unicode"
)

// Masked stands in for a secret.
const Masked = "[masked]"

var longWords = regexp.MustCompile(`[A-Za-z0-9+_]{24,}={0,2}`)

// Mask hides the values in text that are shaped like secrets or stand where secrets do.
func Mask(text string) string { return maskRandom(maskPlaces(MaskTokens(text))) }

func maskPlaces(text string) string {
	lower := strings.ToLower(text)
	for _, place := range secretPlaces {
		if place.mayMatch(lower) {
			text = maskValues(text, text, place.pattern())
			if joined := unfolded(text); joined != text {
				text = maskValues(text, joined, place.pattern())
			}
		}
	}
	return text
}

// MaskValue hides the value of a named setting, such as an environment variable or a header.
func MaskValue(name, value string) string {
	if masked := Mask(name + "=" + value); startsMasked(strings.TrimPrefix(masked, name+"=")) {
		return Masked
	}
	return Mask(value)
}

// MaskContinued returns the lines of a file with a secret that an earlier line announces, each with its masked form.
func MaskContinued(text string) map[string]string {
	masked, lead := map[string]string{}, ""
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		if value := strings.TrimLeft(line, " \t->|"); lead != "" && value != "" && !strings.HasSuffix(value, ":") && !strings.Contains(value, ": ") {
			if both := Mask(lead + " " + Clip(value, 1024)); startsMasked(strings.TrimPrefix(both, lead)) {
				masked[line] = line[:len(line)-len(value)] + both[min(len(lead)+1, len(both)):]
			}
		}
		// Only the last word can announce a value.
		lead = strings.TrimRight(line, " \t\\>|-")
		lead = lead[strings.LastIndexAny(strings.TrimRight(lead, " :=["), " \t")+1:]
		if len(lead) > 100 || !strings.HasPrefix(strings.TrimLeft(lead, `["'`), "-") && strings.TrimRight(lead, ":=[") == lead {
			lead = ""
		}
	}
	maskUnfolded(text, masked)
	return masked
}

func startsMasked(text string) bool {
	return strings.HasPrefix(strings.TrimLeft(text, ` "'[`), Masked[1:])
}

// Secrets returns the values in text that stand where secrets do.
func Secrets(text string) (values []string) {
	lower := strings.ToLower(text)
	for _, place := range secretPlaces {
		if place.mayMatch(lower) {
			for start, end := range valuesIn(text, place.pattern()) {
				values = append(values, text[start:end])
			}
		}
	}
	return values
}

// startsDescription matches the start of a sentence that says what a parameter is, as in a docstring.
var startsDescription = regexp.MustCompile(`^(The|An?|Optional|Unique) [A-Za-z]+\b`).MatchString

// valuesIn yields the bounds of each value at a place, without its quotes.
func valuesIn(text string, place *regexp.Regexp) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for _, match := range place.FindAllStringSubmatchIndex(text, -1) {
			for match[len(match)-1] < 0 {
				match = match[:len(match)-2]
			}
			start, end := match[len(match)-2], match[len(match)-1]
			if operator := expansionOperator(text, start); operator == '?' || operator == '+' {
				continue // what follows is a message, or stands in for a value that is set
			} else if operator != 0 {
				start++
			}
			if start > 1 && text[start-2:start] == ": " && startsDescription(text[start:min(start+40, len(text))]) {
				continue
			}
			if end-start > 1 && (text[start] == '"' || text[start] == '\'') && text[end-1] == text[start] {
				start, end = start+1, end-1
				end = start + len(strings.TrimSuffix(text[start:end], `\`))
			}
			if !isPlaceholder(text[start:end]) && !yield(start, end) {
				return
			}
		}
	}
}

// expansionOperator returns the character at i if it follows the colon of "${NAME:".
func expansionOperator(text string, i int) byte {
	before, isColon := strings.CutSuffix(text[max(i-200, 0):i], ":")
	name := strings.TrimRightFunc(before, func(r rune) bool { return r == '_' || r < unicode.MaxASCII && isAlphanumeric(byte(r)) })
	if isColon && strings.HasSuffix(name, "${") && i < len(text) && strings.IndexByte("-=?+", text[i]) >= 0 {
		return text[i]
	}
	return 0
}

// maskValues masks in text the values that are found in searched, which has the same offsets.
func maskValues(text, searched string, place *regexp.Regexp) string {
	var out strings.Builder
	done := 0
	for start, end := range valuesIn(searched, place) {
		// Line breaks stay, so that a masked file keeps its line numbers.
		out.WriteString(text[done:start] + Masked + strings.Repeat("\n", strings.Count(text[start:end], "\n")))
		done = end
	}
	return out.String() + text[done:]
}

// isPlaceholder recognises a value that only names a secret, which a reviewer needs to see.
func isPlaceholder(value string) bool {
	for _, scheme := range []string{"Bearer", "Basic", "token"} {
		value = strings.TrimSpace(strings.TrimPrefix(value, scheme))
	}
	switch strings.ToLower(value) {
	case "", "true", "false", "null", "none", "undefined", "string", "str", "await", "new", "=", "==", "]", `""`, "''", Masked[1:]:
		return true
	}
	if strings.HasPrefix(value, "${") && strings.Contains(value, ":-") {
		_, fallback, _ := strings.Cut(value, ":-")
		return isPlaceholder(strings.TrimSuffix(fallback, "}"))
	}
	isPattern := strings.Trim(value, ".*/") == ""
	return isPattern || strings.ContainsAny(value[:1], "$<{[(") || strings.HasPrefix(value, "process.env") || strings.HasPrefix(value, "os.")
}

// maskRandom hides long runs that switch between letters and digits as no word does.
func maskRandom(text string) string {
	if !hasLongRun(text) {
		return text
	}
	return longWords.ReplaceAllStringFunc(text, func(word string) string {
		switches := 0
		for i := 1; i < len(word); i++ {
			if unicode.IsDigit(rune(word[i])) != unicode.IsDigit(rune(word[i-1])) {
				switches++
			}
		}
		isDigest := (len(word) == 40 || len(word) == 64) && strings.Trim(word, "0123456789abcdef") == ""
		if switches < 6 || isDigest {
			return word
		}
		return Masked
	})
}

func hasLongRun(text string) bool {
	run := 0
	for i := range len(text) {
		c := text[i]
		if c == '+' || c == '_' || isAlphanumeric(c) {
			if run++; run >= 24 {
				return true
			}
		} else {
			run = 0
		}
	}
	return false
}

func isDigitOrUpper(r rune) bool { return unicode.IsDigit(r) || unicode.IsUpper(r) }

func mentionsAny(text string, needles ...string) bool {
	for _, needle := range needles {
		if strings.Contains(text, needle) {
			return true
		}
	}
	return false
}
