package logic

import (
	"regexp"
	"strings"
)

var (
	// aside matches a line whose text goes elsewhere than to standard output, or is about a failure or how to call the script.
	aside = regexp.MustCompile(`(?i)>\s*(&2|["$/~])|stderr|\btty|\b(raise|throw|assert|die|fail|usage|help|error|warn|warning)\b|\w*(log|debug|error|warn)\w*[ (]`).MatchString
	// prints matches the start of a statement that writes to standard output, and forModel one that makes text for it.
	prints   = regexp.MustCompile(`^(echo|printf|cat <<|print\(|console\.log\(|(process|sys)\.stdout\.write\()`).MatchString
	forModel = regexp.MustCompile(`(?i)^[^=:(]*(context|message|msg|notice|reminder|instruction|directive|guidance|reason|hint|nudge)\w*["']?\s*(\+?=|:|\.(push|append)\()`).MatchString
)

// NewText returns the sentences that a script gains and seems to print, as it spells them.
func NewText(script Script) (added []string) {
	opening, had := "", bare(script.Before)
	for _, l := range scan(script.Path, script.After) {
		// A text that runs over several lines is judged by the statement that opens it.
		if !l.quoted && (strings.IndexAny(l.text, "\"'`") != 0 && !strings.HasPrefix(l.text, `f"`) || forModel(l.text)) {
			opening = l.text
		}
		words := l.text
		if !l.quoted {
			words = strings.Trim(inQuotes(l.text), "\"'`,;)+ ")
		}
		if len(added) == mostEdits || l.isComment || len(l.text) > longestLine || !prose(words) || strings.Contains(l.text, "systemMessage") || aside(strings.Replace(opening, "console.log", "", 1)) || !prints(opening) && !forModel(opening) {
			continue
		}
		if !strings.Contains(had, bare(words)) {
			added = append(added, words)
		}
	}
	return added
}

// bare returns a text without its case and the punctuation between its words.
func bare(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune(" \t\n,;:.!()—–-", r) }), " ")
}
