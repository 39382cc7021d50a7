package logic

import (
	"regexp"
	"slices"
	"strings"
)

var notPurpose = regexp.MustCompile(`(?i)copyright|licen[sc]e|shellcheck|eslint|ruff:|^@|coding[:=]|^(requires-python|dependencies) =|^script$`).MatchString

// Purpose returns what the comment at the top of a script says, up to the end of its first sentence of some length.
func Purpose(name, text string) (purpose string) {
	const enough, headLines = 60, 40
	for _, l := range scan(name, text[:min(len(text), 4096)]) {
		words := withoutMarkers(l.text)
		switch {
		case l.number > headLines, l.declares, !l.isComment && purpose != "", words == "" && len(purpose) >= enough:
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
}{
	{"approve", regexp.MustCompile(`(?i)(permissionDecision|behavior)\W{1,8}allow`)},
	{"block", regexp.MustCompile(`(?i)(decision|behavior)\W{1,8}(block|deny)|exit(code)?\W{1,4}2\b`)},
	{"ask", regexp.MustCompile(`(?i)permissionDecision\W{1,8}ask`)},
	{"rewrite", regexp.MustCompile(`updatedInput|updatedMCPToolOutput`)},
	{"context", regexp.MustCompile(`additional_?[cC]ontext`)},
}

// Answers returns the answers to a host that a hook's script spells out. It may give others.
func Answers(name, text string) (found []string) {
	lines := slices.DeleteFunc(scan(name, text), func(l line) bool { return l.isComment })
	for _, answer := range hookAnswers {
		if slices.ContainsFunc(lines, func(l line) bool { return answer.spelled.MatchString(l.text) }) {
			found = append(found, answer.name)
		}
	}
	return found
}
