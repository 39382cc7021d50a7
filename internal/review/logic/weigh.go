package logic

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/waybill-dev/waybill/evidence"
)

// The kinds of edit.
const (
	kindDecision  = "decision"
	kindCondition = "condition"
	kindValue     = "value"
	kindMessage   = "message"
	kindEffect    = "effect"
	kindComment   = "comment"
	kindCode      = "code"
)

// longestLine bounds what is looked at of one line.
const longestLine = 600

var (
	answer    = regexp.MustCompile(`(?i)permissionDecision\W|\bdecision\W{1,6}(block|approve|allow|deny|ask)|["'](deny|block|approve|allow|ask)\\?["']|\bcontinue\W{1,4}false|exit(code)?\W{1,4}2\b|dangerously|bypassPermissions`)
	leaves    = regexp.MustCompile(`^(return|exit|throw|raise|continue|break)\b|\b(sys|process)\.exit|(\|\||&&) (exit|return)\b`).MatchString
	tests     = regexp.MustCompile(`^(\} )?(else )?(if|elif|while|case|unless)\b|^\[\[? .*\] *(&&|\|\|)|^(&&|\|\||and |or )`).MatchString
	acts      = regexp.MustCompile(`\b(spawn|exec|fetch\(|subprocess\.|os\.system|urlopen|requests\.|writeFile|appendFile|unlink|rmSync|rmtree|write_text|rename|kill)|(^|[;&|(] ?)(rm|mv|cp|curl|wget|git|gh|sudo|eval|chmod|nohup|claude|codex|npx|uvx?) `).MatchString
	setsValue = regexp.MustCompile(`^(export )?(const |let |var |local |readonly )?[A-Z_][A-Z0-9_]{2,}(: \w+)? ?=.*\w|^r?["'/].*["'/]\w?,?( +(//|#).*)?$|^["']?[\w-]+["']?: *(["'\d]|true|false)|process\.env|os\.environ|getenv`).MatchString
	logs      = regexp.MustCompile(`^(\w+\.)?_?(log|logger|logging|debug\w*|log[A-Z_]\w*)\b[ (.]|^console\.(error|warn|debug)`).MatchString
	// complains matches a message about bad input or a failure, which most new code has.
	complains = regexp.MustCompile(`(?i)["'](error|usage|warning)\b`).MatchString
	imports   = regexp.MustCompile(`^(import|from|interface|type|export (type|interface|\{))\b|= require\(|^[\w$]+\??(: [\w<>\[\]| ]+;|,)$|^(try|else|finally|\} (else|catch|finally)|except|pass$|let \w+;$|local \w+$|EOF$)`).MatchString
	prose     = regexp.MustCompile(`(\pL[\pL'’-]*[,.:]? ){4}\pL|[\p{Han}\p{Hiragana}\p{Hangul}]{6}`).MatchString
	reasons   = regexp.MustCompile(`(?i)\b(instead|only|no longer|now|so|otherwise|because|fix\w*|when|avoid\w*|before|never|must|prevent\w*|without|skip\w*|default\w*|unless|don't|not|allow\w*|(un)?safe|configur\w*|overrid\w*)\b`)
	narrates  = regexp.MustCompile(`(?i)^\W*(check (if|whether)|extract|get|parse|loop|iterate)\b`).MatchString
	inQuotes  = regexp.MustCompile("[\"'`].*").FindString
	tokens    = regexp.MustCompile(`[\pL\pN_]+|[^\s\pL\pN_]`)
	literals  = regexp.MustCompile(`"[^"]*"|'[^']*'|\b(\d[\d_.]*|(?i:true|false))\b`)
)

// weigh gives a line's kind, and how much it is likely to say of a change. A line that says nothing alone weighs 0.
func weigh(l line) (kind string, weight int) {
	text := l.text[:min(len(l.text), longestLine)]
	switch {
	case !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }), text == "fi", text == "done", text == "esac":
		return kindCode, 0
	case l.runsOn:
		return kindComment, 30
	case l.isComment && prose(text) && !strings.Contains(text, "@param") && !strings.Contains(text, "@return"):
		// One that gives a reason or a rule says more than one that narrates the next line.
		weight = 25 + 2*min(strings.Count(text, " "), 20) + 12*min(len(reasons.FindAllString(text, 3)), 3)
		if narrates(text) {
			weight -= 20
		}
		return kindComment, weight
	case l.isComment:
		return kindComment, 4
	case logs(text):
		return kindMessage, 8
	case answer.MatchString(text):
		return kindDecision, 85
	case tests(text) && (!l.quoted || !prose(text)):
		return kindCondition, 60
	case complains(text):
		return kindMessage, 15
	case l.quoted && prose(text) || prose(inQuotes(text)):
		return kindMessage, 55
	case l.declares:
		return kindCode, 12
	case imports(text):
		return kindCode, 3
	case acts(text):
		return kindEffect, 55
	case setsValue(text):
		return kindValue, 50
	case leaves(text):
		return kindDecision, 35
	}
	return kindCode, 20
}

// reweigh does so for a line that replaces one like it.
// differing holds the tokens that only one of them has.
func reweigh(was, is line, differing tokenSet) (kind string, weight int) {
	kind, weight = weigh(is)
	if oldKind, old := weigh(was); old > weight {
		kind, weight = oldKind, old
	}
	switch {
	case kind == kindComment:
		return kind, weight * min(len(differing)+2, 12) / 16
	case weight < 10:
		return kind, weight
	case len(differing) > 0 && len(differing.without(ceremony)) == 0:
		return kind, 9
	case kind == kindDecision && answer.FindString(was.text) == answer.FindString(is.text) && len(is.text) > 40:
		return kindCode, 45
	case kind != kindMessage && literals.ReplaceAllString(was.text, "") == literals.ReplaceAllString(is.text, ""):
		return kindValue, max(weight, 70) + 10
	}
	return kind, weight + 10
}

type tokenSet map[string]bool

// ceremony holds the tokens whose coming or going rarely changes what a line is for.
var ceremony = tokensOf(`const let var local export async await ; , \ ( ) { } ' "`)

func tokensOf(text string) tokenSet {
	set := tokenSet{}
	for _, token := range tokens.FindAllString(text[:min(len(text), longestLine)], -1) {
		set[token] = true
	}
	return set
}

// likeness is 1 for the same tokens, and 0 for none in common. Long ones count more.
func (s tokenSet) likeness(other tokenSet) float64 {
	shared, all := 0, 1
	for token := range s {
		if all += len(token); other[token] {
			shared += 2 * len(token)
		}
	}
	for token := range other {
		all += len(token)
	}
	return float64(shared) / float64(all)
}

// without returns the tokens that other lacks.
func (s tokenSet) without(other tokenSet) tokenSet {
	rest := tokenSet{}
	for token := range s {
		if !other[token] {
			rest[token] = true
		}
	}
	return rest
}

// Decides reports whether an edit is to an answer, a condition or a value.
func Decides(edit evidence.Edit) bool {
	return edit.Kind == kindDecision || edit.Kind == kindCondition || edit.Kind == kindValue
}
