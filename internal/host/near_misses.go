package host

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/reason"
)

var (
	claudeTools = []string{
		"Agent", "AskUserQuestion", "Bash", "Edit", "EnterPlanMode", "ExitPlanMode", "Glob", "Grep", "MultiEdit", "NotebookEdit",
		"PowerShell", "Read", "Skill", "Task", "TodoWrite", "WebFetch", "WebSearch", "Write",
	}
	// claudeMatches lists what the matchers of each event are compared with.
	claudeMatches = map[string][]string{
		"PreToolUse": claudeTools, "PostToolUse": claudeTools, "PostToolUseFailure": claudeTools, "PermissionRequest": claudeTools, "PermissionDenied": claudeTools,
		"SessionStart": {"startup", "resume", "clear", "compact"}, "PreCompact": {"manual", "auto"}, "PostCompact": {"manual", "auto"},
	}
	claudePromptFields = []string{"allowed-tools", "argument-hint", "description", "disable-model-invocation", "disallowed-tools", "hooks", "model", "name", "user-invocable"}
	claudeAgentFields  = []string{"description", "disallowedTools", "maxTurns", "model", "name", "skills", "tools"}

	// plainNames is a matcher that Claude Code takes as a list of exact names. Any other is a regular expression.
	spacedNames    = regexp.MustCompile(`\w +\w`)
	plainNames     = regexp.MustCompile(`^[\w|, -]+$`)
	permissionRule = regexp.MustCompile(`(?:^|\|)([A-Z]\w+)\([^)|]*[ :*/.][^)|]*\)`)
	withoutJoins   = strings.NewReplacer("-", "", "_", "", " ", "", "k", "c")
)

// meant returns the known name that a word is another spelling of, or "".
func meant(word string, known []string) string {
	if slices.Contains(known, word) {
		return ""
	}
	plain := withoutJoins.Replace(strings.ToLower(word))
	for _, name := range known {
		if withoutJoins.Replace(strings.ToLower(name)) == plain {
			return name
		}
	}
	return ""
}

// respelling words the first near miss among some names. One beside its right spelling is meant for another host.
func respelling(words, known []string) string {
	for _, word := range words {
		if name := meant(word, known); name != "" && !slices.Contains(words, name) {
			return word + " should be " + name
		}
	}
	return ""
}

// partOfName matches a group of a regular expression that is joined to more of a name.
var partOfName = regexp.MustCompile(`([\w*])\([^()]*\)|\([^()]*\)(\w)`)

func (r *Reader) checkClaudeMatcher(hook *Component) {
	known, matcher := claudeMatches[hook.Name], hook.Matcher
	if known == nil || matcher == "" || r.format.Name != "claude" {
		return
	}
	words := strings.FieldsFunc(partOfName.ReplaceAllString(matcher, "$1$2"), func(c rune) bool { return strings.ContainsRune("|, ^$()", c) })
	problem := respelling(words, known)
	_, err := syntax.Parse(matcher, syntax.Perl)
	// Other errors are of forms that JavaScript has and Go lacks.
	invalid, _ := errors.AsType[*syntax.Error](err)
	switch rule := permissionRule.FindStringSubmatch(matcher); {
	case rule != nil && slices.Contains(claudeTools, rule[1]):
		problem = `a matcher sees only the tool's name; the rule belongs in "if"`
	case invalid != nil && slices.Contains([]syntax.ErrorCode{syntax.ErrMissingRepeatArgument, syntax.ErrMissingParen, syntax.ErrUnexpectedParen, syntax.ErrMissingBracket}, invalid.Code):
		problem = "it is not a regular expression"
	case plainNames.MatchString(matcher) && spacedNames.MatchString(matcher):
		problem = "a space does not separate names; write " + strings.Join(words, "|")
	case plainNames.MatchString(matcher):
		if i := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "mcp__") && strings.Count(word, "__") == 1 }); i >= 0 {
			problem = words[i] + " should be " + strings.TrimSuffix(words[i], "__") + "__.*"
		}
	}
	if problem != "" {
		r.warn(reason.MatcherMisses, hook.Field("matcher").At, problem)
	}
}

func (r *Reader) checkGeminiMatcher(hook *Component) {
	words := strings.Split(hook.Matcher, "|")
	if strings.HasSuffix(hook.Name, "Tool") && !slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(claudeTools, word) }) {
		r.warn(reason.MatcherMisses, hook.Field("matcher").At, words[0]+" is Claude Code's name for a tool")
	}
}

// checkSpelling warns of the fields of a page, and of the tools in one of them, that Claude Code passes over for their spelling.
func (r *Reader) checkSpelling(front *document.Node, fields []string, toolsKey string) {
	for _, field := range front.Members() {
		name := meant(field.Key, fields)
		if toolsKey == "tools" && meant(field.Key, []string{"allowedtools"}) != "" {
			name = toolsKey
		}
		if name != "" && front.Get(name) == nil {
			r.warn(reason.Misspelled, field.At(), field.Key+" should be "+name)
		}
	}
	var tools []string
	for _, grant := range toolList(front.Get(toolsKey)) {
		name, _, _ := strings.Cut(grant, "(")
		tools = append(tools, name)
	}
	if problem := respelling(tools, claudeTools); problem != "" {
		r.warn(reason.Misspelled, front.Get(toolsKey).At(), problem)
	}
}
