package logic

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var notPurpose = regexp.MustCompile(`(?i)copyright|licen[sc]e|shellcheck|eslint|ruff:|^@|coding[:=]|^(requires-python|dependencies) =|^script$|^[\w@.-]*[/.][\w@./-]*\w$|generated (by|from|file)|auto-?generated|do not edit`).MatchString

// bundled matches the comment with which a bundler starts a module. What follows need not be the author's.
var bundled = regexp.MustCompile(`^// \S*node_modules/\S+$`).MatchString

// Purpose returns what the comment at the top of a script says, up to the end of its first sentence of some length.
func Purpose(name, text string) (purpose string) {
	const paragraph, enough, headLines = 60, 100, 40
	for _, l := range scan(name, text[:min(len(text), 4096)]) {
		words := withoutMarkers(l.text)
		if rest, isTitle := strings.CutPrefix(words, path.Base(name)); isTitle && purpose == "" {
			words = strings.TrimLeft(rest, " -–—:")
		}
		switch {
		case l.quoted && l.text == "" && len(purpose) < paragraph:
			continue
		case l.number > headLines, l.declares, bundled(l.text), !l.isComment && purpose != "", words == "" && len(purpose) >= paragraph:
			return purpose
		case !l.isComment && l.text != "" && !isPreamble(l.text):
			return ""
		case !l.isComment || words == "" || notPurpose(words):
			continue
		}
		purpose = continued(purpose, words)
		if end := strings.Index(purpose[min(enough, len(purpose)):]+" ", ". "); end >= 0 {
			return purpose[:enough+end+1]
		}
	}
	return purpose
}

var isPreamble = regexp.MustCompile(`^(#!|set -|import |from |['"]use strict)|require\(`).MatchString

// hookAnswers holds what a hook can answer its host, each with the way in which a script spells it.
var hookAnswers = []struct {
	name    string
	spelled *regexp.Regexp
	// word is the decision, for a script that passes it through a variable.
	word string
}{
	{"approve", regexp.MustCompile(`(?i)(permissionDecision|behavior)\W{1,8}allow`), "allow"},
	{"block", regexp.MustCompile(`(?i)(decision|behavior)\W{1,8}(block|deny)|exit(code)?\W{1,4}2\b`), "deny"},
	{"ask", regexp.MustCompile(`(?i)permissionDecision\W{1,8}ask`), "ask"},
	{"rewrite", regexp.MustCompile(`updatedInput|updatedMCPToolOutput`), ""},
	{"context", regexp.MustCompile(`additional_?[cC]ontext`), ""},
}

var (
	decidesByVariable = regexp.MustCompile(`permissionDecision\\?["']?: *(\\?["']?[$%]|[a-zA-Z_])`).MatchString
	// passedWord matches a word that is handed on or returned, and not one that is compared.
	passedWord = regexp.MustCompile(`(?:\w\(|[^=!]= ?|: |return )["'](allow|deny|ask)["']`)
)

// Answers returns the answers to a host that a hook's script spells out. It may give others.
func Answers(name, text string) (found []string) {
	lines := slices.DeleteFunc(scan(name, text), func(l line) bool { return l.isComment })
	passed := map[string]bool{}
	if slices.ContainsFunc(lines, func(l line) bool { return decidesByVariable(l.text) }) {
		for _, l := range lines {
			if word := passedWord.FindStringSubmatch(l.text); word != nil {
				passed[word[1]] = true
			}
		}
	}
	for _, answer := range hookAnswers {
		if passed[answer.word] || slices.ContainsFunc(lines, func(l line) bool { return answer.spelled.MatchString(l.text) }) {
			found = append(found, answer.name)
		}
	}
	return found
}

// Around returns the function that holds a line, and the comment above it in its paragraph: the weightiest that has the word, or else the nearest.
func Around(name, text string, number int, word string) (function, comment string) {
	const reach = 12
	s := scan(name, text)
	if number < 1 || number > len(s) {
		return "", ""
	}
	start := number - 1
	for start > 0 && number-start <= reach && s[start-1].text != "" && s[start-1].scope == s[number-1].scope {
		start--
	}
	var above []*changed
	for _, l := range s[start : number-1] {
		above = append(above, &changed{line: l})
	}
	best := 0
	for _, c := range joinComments(above) {
		_, weight := weigh(c.line)
		if word == "" || !strings.Contains(c.text, word) {
			weight = 1
		}
		if c.isComment && !c.runsOn && prose(c.text) && !notPurpose(withoutMarkers(c.text)) && weight >= best {
			comment, best = withoutMarkers(c.text), weight
		}
	}
	return s[number-1].scope, comment
}
