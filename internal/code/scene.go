package code

import (
	"bytes"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/redact"
	"github.com/waybill-dev/waybill/internal/code/value"
)

var (
	// inProject is the user's project, where a host starts most code.
	inProject = value.StartFolder

	fromInput     = value.Of(value.Unknown, value.FromInput)
	fromNetwork   = value.Of(value.Unknown, value.FromNetwork)
	fromProgram   = value.Of(value.Unknown, value.FromProgram)
	fromArguments = value.Of(value.Unknown, value.FromArguments)
)

// setting is what a process inherits.
type setting struct {
	root    string
	project bool
	dir     value.Value
	env     environment
	// input stands for the standard input. Only its origins matter.
	input value.Value
	// runtime is the program that runs JavaScript.
	runtime string
	// hosted is set for a module that a host loads, and printsCode for a script whose output a shell runs.
	hosted, printsCode bool
	// inFull is set for a file of a program that is too complex, in which everything counts as reached.
	inFull bool
}

// key returns a number that is equal for equal settings.
func (s setting) key() uint64 {
	key := value.MixText(value.MixText(value.Key(s.dir, s.input), s.root), s.runtime)
	return value.Mix(value.Mix(key, s.env.key), maphash.Comparable(seed, [4]bool{s.project, s.hosted, s.printsCode, s.inFull}))
}

// scene is a place in some code, where findings are recorded.
type scene struct {
	*Follower
	setting
	node *node
	at   evidence.Location
	// via leads from the start of the node to at.
	via     []evidence.Location
	excerpt excerpt
	// codeLine is the line at which code that the current command is given begins, if it spans lines of the file.
	codeLine int
	// depth counts the commands that the current one is wrapped in.
	depth int

	// declared is set in the text of a declaration, where a file that is missing is a fault.
	declared bool
	// isUnconditional is set in a command of a shell script that is in no branch, and whose failure nothing catches.
	isUnconditional bool
	// bases is set in a page: the folders where the model would look for a script that it is told to run.
	bases []string
	// alone is set in a file that nothing reaches.
	alone bool
	// extent is that to which the running program is followed.
	extent extent
	// isAside is set where findings are not kept.
	isAside bool
	// inProcess holds the files that the running script has loaded itself, and so does not start.
	inProcess map[string]bool

	// carrying holds the origins of what is sent or written here, and traffic gathers what the running program touches.
	carrying []value.Origin
	traffic  *traffic
	// isCommandLine is set in a line that a script hands to a shell, whose holes have been counted as a flow.
	isCommandLine bool
}

// with returns a copy that can be changed.
func (s *scene) with(change func(*scene)) *scene {
	inner := *s
	change(&inner)
	return &inner
}

func (s *scene) chain() []evidence.Location { return append(slices.Clip(s.via), s.at) }

// variable returns what an environment variable holds.
func (s *scene) variable(name string) value.Value {
	if v, isKnown := s.knownVariable(name); isKnown {
		return v
	}
	return value.Variable(name)
}

// knownVariable returns a variable that the package or its host sets.
func (s *scene) knownVariable(name string) (v value.Value, isKnown bool) {
	if v, isSet := s.env.values[name]; isSet {
		return v, true
	}
	switch {
	case isRootVariable(name) && !s.project, s.project && isProjectVariable(name):
		return value.InSnapshot(s.root), true
	case isProjectVariable(name):
		return inProject, true
	}
	return s.dir, name == "PWD"
}

func isRootVariable(name string) bool { return strings.HasSuffix(name, "PLUGIN_ROOT") }

func isProjectVariable(name string) bool {
	return slices.Contains([]string{"CLAUDE_PROJECT_DIR", "CURSOR_PROJECT_DIR", "GEMINI_PROJECT_DIR", "GEMINI_CWD", "COPILOT_PROJECT_DIR"}, name)
}

// can records a capability.
func (s *scene) can(c Identity) {
	if c.Target == "" {
		c.Certainty = evidence.UnknownTarget
	} else if c.Certainty == "" {
		c.Certainty = evidence.Literal
	}
	if c.Certainty == evidence.Literal && c.Kind != evidence.Eval {
		c.From = ""
	}
	if name := DependencyAt(s.at.Path); name != "" && c.From == "" {
		c.From = name
	} else if name != "" {
		c.From += ", in " + name
	}
	key := c.key()
	if !isNew(s.node.drafted().known, uint64(key)) {
		return
	}
	if masked := redact.MaskTokens(c.Target); masked != c.Target {
		c.Target = masked
		key = c.key()
	}
	s.node.uses = append(s.node.uses, &finding{Identity: c, Key: key, class: evidence.Resolved, at: s.at, via: s.via, excerpt: s.excerpt, IsRough: s.extent == roughly})
}

// isStarted reports whether the code is something that runs, and not a page's words or a file that nothing reaches.
func (s *scene) isStarted() bool { return s.bases == nil && !s.alone }

func (s *scene) warn(code reason.Code, detail string) {
	s.node.drafted().remarks++
	s.node.warnings = append(s.node.warnings, evidence.Warning{Code: string(code), At: s.at, Detail: redact.MaskTokens(detail)})
}

// excerpt is a place in some source, which is only quoted if something is found there.
type excerpt struct {
	source []byte
	offset int
	// whole is quoted instead, if it is set.
	whole string
}

// String returns the line around the place, or the start of it there if the line is long.
func (e excerpt) String() string {
	if e.source == nil {
		return e.whole
	}
	const most = 400
	text, offset := e.source, min(e.offset, len(e.source))
	before, after := text[max(0, offset-most/2):offset], text[offset:min(len(text), offset+most)]
	if end := bytes.IndexByte(after, '\n'); end >= 0 {
		after = after[:end]
	}
	start := bytes.LastIndexByte(before, '\n') + 1
	if start == 0 && len(before) < offset {
		start = len(before)
	}
	return withoutMarkers(string(bytes.TrimSpace(text[offset-len(before)+start : offset+len(after)])))
}

// readsEnv records the reading of variables.
func (s *scene) readsEnv(names value.Value) {
	for _, a := range names.OrOpaque() {
		name, isLiteral := a.Literal()
		_, isSet := s.env.values[name]
		switch prefix := a.Prefix(); {
		case isSet || isRootVariable(name) || isProjectVariable(name):
		case isLiteral && isIdentifier(name):
			s.can(Identity{Kind: evidence.Env, Target: name})
		case isLiteral:
		case len(prefix) > 2 && isIdentifier(prefix):
			s.can(Identity{Kind: evidence.Env, Target: prefix, Certainty: evidence.Prefix})
		default:
			s.can(Identity{Kind: evidence.Env})
		}
	}
}

// evaluates records that text made at run time is run as code.
func (s *scene) evaluates(code *value.Alt, lang language) {
	s.flows(code.Value().Origins(), evidence.Endpoint{Kind: evidence.ToEval, Target: string(lang)})
	if lang == languageShell {
		s.followPrinted(code)
	}
	from := s.origin(code)
	s.can(Identity{Kind: evidence.Eval, Target: string(lang), From: from, Unpinned: from == value.FromNetwork})
	if s.bases == nil && slices.ContainsFunc(code.Parts, func(p value.Part) bool { return p.Kind == value.Content && s.isShipped(p.Ref.Path) }) {
		s.gap(reason.CodeChosenAtRunTime, "")
	}
}

func isIdentifier(name string) bool {
	return name != "" && !isDigit(name[0]) && consistsOf(name, "_")
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// consistsOf reports whether text has only ASCII letters, digits and the given punctuation.
func consistsOf(text, punctuation string) bool {
	for i := range len(text) {
		if c := text[i]; !isLetter(c) && !isDigit(c) && strings.IndexByte(punctuation, c) < 0 {
			return false
		}
	}
	return true
}

// oneOf reports whether a word is in a list of words separated by spaces.
func oneOf(word, list string) bool {
	for at := 0; word != "" && len(word) <= len(list); at++ {
		found := strings.Index(list[at:], word)
		if found < 0 {
			break
		}
		at += found
		if end := at + len(word); (at == 0 || list[at-1] <= ' ') && (end == len(list) || list[end] <= ' ') {
			return !strings.ContainsAny(word, " \t\n")
		}
	}
	return false
}

func setOf(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}
