package script

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/waybill-dev/waybill/internal/code/value"
)

// outward deals with a library that is not used further where it stands. It may
// be wrapped, in which case the walk goes on after the wrapper; else it is bound or escapes.
func (s *scanner) outward(start, end int, name library) (_, _ int, _ library, more bool) {
	for s.is(start-1, "await") || s.is(start-1, "new") {
		start--
	}
	if s.is(end, "as") && s.dialect != Python {
		end = s.expression(end).hi
	}
	paren := s.up(start)
	if s.kind(paren) == tParen && s.kind(s.up(paren)) != tTemplate {
		callee, after := s.word(paren-1), s.next(paren)
		isCall := s.chainStart(after-1) != paren
		switch {
		case isControl(s.keyword(paren-1)) && callee != "await":
			return 0, 0, "", false
		case !isCall && end == after-1 && s.kind(after) != tArrow && (s.kind(start-1) == tComma && s.dialect != Python || s.kind(start-1) == tOr || start == paren+1):
			return paren, after, name, true
		case isCall && start == paren+1 && callee == "getattr" && s.kind(end) == tComma:
			s.computed(paren-1, after, name, s.expression(end+1))
			return 0, 0, "", false
		case isCall && start == paren+1 && (s.wrappedLibrary(&call{paren: paren}) != "" || isWrapper(callee)):
			return s.chainStart(after - 1), after, name, true
		}
	}
	s.flow(start, end, name)
	return 0, 0, "", false
}

func isWrapper(callee string) bool {
	return strings.HasPrefix(callee, "promisify") || strings.HasPrefix(callee, "__to") || strings.HasPrefix(callee, "__import") || strings.HasPrefix(callee, "_interop")
}

// flow follows a library into the variable that it is assigned to. If there is none, it escapes.
func (s *scanner) flow(start, end int, name library) {
	if s.is(end, "as") && s.dialect == Python {
		s.bind(s.bindingAt(end+1), name, nil, start)
		return
	}
	if s.isHarmless(start, end, name) {
		return
	}
	equals := start
	for steps := 0; steps < 32 && equals > s.up(start) && s.kind(equals) != tAssign && s.kind(equals) != tComma && s.kind(equals) != tSemi; steps++ {
		equals = s.previous(equals)
	}
	if s.kind(equals) != tAssign || equals <= s.up(start) {
		s.escape(name, start)
		return
	}
	target := s.previous(equals)
	if s.dialect != JavaScript {
		for i, steps := target, 0; steps < 16 && i > s.up(start) && s.kind(i) != tSemi && s.kind(i) != tComma; i, steps = s.previous(i), steps+1 {
			if s.kind(i) == tColon {
				target = s.previous(i) // before the type annotation
			}
		}
	}
	switch {
	case s.kind(target-1) == tDot && s.isSelf(target-2), s.isClass(s.up(target)):
		s.followField(target, name)
	case s.kind(target-1) == tDot || s.kind(target) != tName && s.kind(target) != tBrace:
		s.escape(name, start)
	default:
		s.jsTarget(span{target, s.next(target)}, definition{}, func(i int, d definition) {
			s.bind(s.lookup(s.word(i), cmp.Or(s.parameterOf(i), s.up(i))), name, d.members, i)
		})
	}
}

// isHarmless reports whether a mention only tests, names or declares what it mentions.
func (s *scanner) isHarmless(start, end int, name library) bool {
	before, after := s.kind(start-1), s.kind(end)
	switch s.keyword(start - 1) {
	case "typeof", "instanceof", "extends", "import", "from", "as", "const", "let", "var", "in", "is", "not", "if", "elif", "del", "global", "except":
		return true
	}
	switch {
	case before == tBang || before == tOperator || before == tLess || after == tOperator || after == tAssign || after == tAnd || after == tQuestion || after == tGreater:
		return true
	case (before == tSemi || before == tEnd || before == tBody && s.word(start-1) != "") && (after == tSemi || after == tClose || after == tColon && s.dialect == Python):
		return true
	case name == "Function" || name == "Worker" || name == "WebSocket" || name == "EventSource" || name == "sqlite" || effects()[name].result != "" && name != "module.createRequire":
		return before != tAssign // a type
	case name == "process.env" || name == "os.environ":
		// Handing the environment on to a child process is what happens anyway.
		return before == tSpread || s.word(start-2) == "env" && (before == tColon || s.dialect == Python) ||
			s.word(start-2) == "dict" && strings.Contains(strings.ToLower(s.word(start-4)), "env")
	}
	return s.isImportedName(start)
}

// isImportedName reports whether a name stands in an import statement or in a pattern that declares it.
func (s *scanner) isImportedName(i int) bool {
	outer := i
	if s.kind(s.up(i)) == tBrace && s.dialect != Python || s.kind(s.up(i)) == tParen && s.dialect == Python {
		outer = s.up(i)
		if s.dialect != Python && (s.kind(s.next(outer)) == tAssign || s.is(s.next(outer), "from")) {
			return true
		}
	}
	if s.dialect != Python {
		return false
	}
	first := s.word(s.header(outer))
	return first == "import" || first == "from" || first == "global" || first == "nonlocal"
}

// bind follows the uses of a variable that holds a library, or a member of it.
func (s *scanner) bind(b *binding, name library, members []string, at int) {
	for _, member := range members {
		if name == "process.env" {
			s.found(ReadEnv, value.String(member), at)
			return
		}
		name = name.member(member)
	}
	if !name.isKnown() || s.followed[followed{b, name}] {
		return
	}
	if b == nil || s.chainDepth > maxDepth {
		s.escape(name, at)
		return
	}
	s.followed[followed{b, name}] = true
	if b.exported && s.dialect != Python {
		s.escape(name, at)
	}
	s.chainDepth++
	s.occurrences(b.name, s.inside(b.bracket), func(i int) {
		// Scopes are the costly part, so they are asked last.
		if i != at && s.isReference(i) && !s.leadsNowhere(i+1, name) && s.bindingAt(i) == b && !s.isDefinition(i) {
			s.walk(i, i+1, name)
		}
	})
	s.chainDepth--
}

// leadsNowhere reports whether token i picks a member of a module from which no effect can be reached.
func (s *scanner) leadsNowhere(i int, name library) bool {
	if s.dialect != Python || s.kind(i) != tDot || s.kind(i+1) != tName || name == "os.environ" {
		return false
	}
	member := s.word(i + 1)
	return member != "then" && member != "bind" && member != "apply" && !name.member(member).isKnown()
}

// followField follows the uses of "this.name", which holds a library.
func (s *scanner) followField(field int, name library) {
	class := s.enclosingClass(field)
	key := followed{strconv.Itoa(class) + s.word(field), name}
	if class == 0 || s.chainDepth > maxDepth {
		s.escape(name, field)
	} else if !s.followed[key] {
		s.followed[key] = true
		s.chainDepth++
		s.occurrences(s.word(field), s.inside(class), func(i int) {
			if s.kind(i-1) == tDot && s.isSelf(i-2) {
				s.walk(i-2, i+1, name)
			}
		})
		s.chainDepth--
	}
}

// escape records that a library goes where it is not followed, so that it may be used on anything.
func (s *scanner) escape(name library, at int) {
	e := effects()[name]
	ops := []Op{e.op}
	switch {
	case e.shape == opening || e.shape == copying || name == "fs":
		ops = []Op{ReadFile, WriteFile}
	case e.op == Shell || e.op == Spawn || name == "child_process" || name == "subprocess":
		ops = []Op{Spawn}
	case name == "os" && s.dialect == Python:
		ops = []Op{Spawn, WriteFile}
	case name == "process.env" || name == "os.environ":
		ops = []Op{ReadEnv}
	case e.op != 0:
	case name == "http" || name == "https" || name == "net" || name == "tls" || name == "requests" || name == "httpx" || name == "session" || name == "urllib.request" || name == "socket()":
		ops = []Op{Fetch}
	}
	for _, op := range ops {
		if op != 0 && op != SearchPath {
			s.found(op, value.Opaque, at)
		}
	}
}
