package script

import (
	"slices"

	"github.com/waybill-dev/waybill/internal/code/value"
)

// scanner follows each library with effects from where it is named to where it is used.
type scanner struct {
	*evaluator
	followed map[followed]bool
	// chainDepth bounds the recursion through aliases of aliases.
	chainDepth int
}

type followed struct {
	what any
	name library
}

func scan(u *unit) []Fact {
	s := &scanner{evaluator: newEvaluator(u), followed: map[followed]bool{}}
	s.workspace = u.spare
	for _, seed := range u.seeds {
		if u.dialect == Python {
			s.pythonSeed(int(seed))
		} else {
			s.jsSeed(int(seed))
		}
	}
	for i := range s.facts {
		if f := &s.facts[i]; f.Op == Import && f.Target.Text() == "dotenv/config" {
			s.facts = append(s.facts, Fact{Op: ReadFile, Target: dotEnv, Offset: f.Offset})
		}
	}
	u.spare = s.workspace
	return inOrder(s.facts)
}

// inOrder returns a copy of facts, in the order of the file. They are large, so their places are sorted instead.
func inOrder(facts []Fact) []Fact {
	if len(facts) == 0 {
		return nil
	}
	places := make([]uint64, 0, 128)
	for i := range facts {
		places = append(places, uint64(facts[i].Offset)<<32|uint64(i))
	}
	slices.Sort(places)
	sorted := make([]Fact, len(facts))
	for i, place := range places {
		sorted[i] = facts[uint32(place)]
	}
	return sorted
}

func (s *scanner) found(op Op, target value.Value, at int) {
	s.facts = append(s.facts, Fact{Op: op, Target: target, Offset: int(s.tokens[at].offset)})
}

func (s *scanner) jsSeed(i int) {
	switch word := s.word(i); {
	case s.kind(i) == tString:
		if name := s.libraryCall(i); name != "" {
			s.found(Import, value.String(s.stringAt(i)), i)
			s.walk(s.chainStart(i+1), i+2, name)
		}
	case word == "import" && s.kind(i+1) != tParen && s.kind(i+1) != tDot:
		if from := s.jsImport(i, s.followImport); from > 0 {
			s.found(Import, value.String(s.stringAt(from)), i)
		}
	case word == "export":
		if from := s.moduleAfter(i); from > 0 && !s.is(i+1, "type") {
			s.found(Import, value.String(s.stringAt(from)), i)
			s.reexport(i, libraryNamed(s.stringAt(from), s.dialect))
		}
	case word == "createRequire" && s.kind(i+1) == tParen:
		s.walk(s.chainStart(i), s.next(i+1), "require")
	case word == "exports" || word == "createRequire" || word == "module" && s.word(i+2) != "require" || !s.isReference(i) || s.isDefinition(i):
	case word == "$":
		// A host hands this to its modules, so it is a parameter and not a global.
		if s.kind(i+1) == tTemplate && !s.isLocal(i) {
			s.walk(i, i+1, "Bun.$")
		} else if s.kind(i+1) == tDot && s.kind(i+3) == tDot && s.kind(i+5) == tParen {
			s.walk(i, i+1, "$")
		}
	case word == "__require":
		s.walk(i, i+1, "require")
	case word == "globalThis" || word == "global" || word == "window":
		if s.kind(i+1) != tDot || isJSSeed(s.word(i+2)) {
			s.global(i, "")
		}
	case word == "process" && s.kind(i+1) == tDot && !library("process."+s.word(i+2)).isKnown() && s.word(i+2) != "mainModule":
	default:
		s.global(i, library(word))
	}
}

func (s *scanner) global(i int, name library) {
	if b := s.bindingAt(i); b == nil || (s.kind(i+1) == tParen || s.kind(i-1) == tAssign) && s.mayBeUnset(b, i) {
		s.walk(i, i+1, name)
	}
}

// isLocal reports whether the name at i is declared in the file by something other than a parameter.
func (s *scanner) isLocal(i int) bool {
	b := s.bindingAt(i)
	return b != nil && (len(b.definitions) == 0 || b.definitions[0].kind != byParameter)
}

// isDefinition reports whether the name at i is that of a method or parameter being defined.
func (u *unit) isDefinition(i int) bool {
	if u.dialect == Python {
		return u.is(i-1, "def") || u.is(u.up(i)-2, "def") && u.kind(i-1) != tAssign
	}
	if u.kind(i+1) == tParen {
		after, before := u.kind(u.next(i+1)), u.kind(i-1)
		startsMember := before == tSemi || before == tBrace || before == tComma || before == tClose || before == tName && !expectsOperand(u.keyword(i-1))
		return u.is(i-1, "function") || after == tBrace && !u.is(i-1, "extends") || after == tColon && startsMember && u.dialect != JavaScript && u.kind(u.up(i)) == tBrace
	}
	return u.kind(i+1) == tArrow || u.parameterOf(i) != 0 && u.kind(i-1) != tAssign
}

// parameterOf returns the body of the function in whose parameters token i stands, or 0.
func (u *unit) parameterOf(i int) int {
	list := u.up(i)
	for u.kind(list) == tBrace && u.dialect != Python && u.function(list) == nil && u.kind(u.up(list)) == tParen {
		list = u.up(list)
	}
	if u.kind(list) != tParen {
		return 0
	}
	body := u.next(list)
	switch {
	case u.dialect == Python && u.is(list-2, "def"):
		body = u.find(span{body, u.partner(u.up(list))}, tBody)
	case u.kind(body) == tArrow:
		body++
	case u.kind(body) == tColon && u.dialect != JavaScript:
		body = u.bodyAfter(body)
	}
	if f := u.function(body); f != nil && f.parameters.lo <= i && i < f.parameters.hi {
		return body
	}
	return 0
}

// followImport follows a name that an import statement binds, if it stands for a library.
func (s *scanner) followImport(name int, d definition) {
	if imported := libraryNamed(d.module, s.dialect); imported != "" {
		s.bind(s.bindingAt(name), imported, d.members, name)
	}
}

// reexport treats the functions that a file passes on from a library as used, since their callers are not followed.
func (s *scanner) reexport(i int, name library) {
	if name == "" {
		return
	}
	if s.kind(i+1) != tBrace {
		s.escape(name, i)
		return
	}
	for _, item := range s.split(s.inside(i+1), tComma) {
		s.escape(name.member(s.key(item.lo)), item.lo)
	}
}

func (s *scanner) pythonSeed(i int) {
	switch word := s.word(i); {
	case word == "import":
		start := i
		for s.kind(start-1) == tName || s.kind(start-1) == tDot {
			start--
		}
		statement := span{start, s.find(span{i, s.partner(s.up(i))}, tSemi)}
		for _, star := range s.pythonImport(statement, s.followImport, func(module string, names []string) {
			s.found(Import, value.String(module), start)
			s.facts[len(s.facts)-1].Names = names
		}) {
			s.followStar(libraryNamed(star, Python))
		}
	case s.kind(i-1) == tDot:
		s.pathMethod(i)
	case word == "__builtins__":
		s.global(i, "")
	case s.isReference(i) && !s.isDefinition(i):
		s.global(i, library(word))
	}
}

// followStar follows the names that "from module import *" brings.
func (s *scanner) followStar(module library) {
	for i := 1; module != "" && i < len(s.tokens); i++ {
		if word := s.keyword(i); word != "" && word != "open" && module.member(word).isKnown() && module.member(word) != module && s.isReference(i) {
			s.global(i, module.member(word))
		}
	}
}

// walk follows a library's name through the members and calls that start at token i.
// start is the first token of the expression so far.
func (s *scanner) walk(start, i int, name library) {
	for name.isKnown() || name == "process.mainModule" {
		isEnv := name == "process.env" || name == "os.environ"
		switch k := s.kind(i); {
		case k == tDot && s.kind(i+1) != tName, k == tBang:
			i++
		case k == tDot && s.word(i+1) == "then" && s.kind(i+2) == tParen:
			s.callback(i+2, name)
			return
		case k == tDot && (s.word(i+1) == "bind" || s.word(i+1) == "apply") && effects()[name].op != 0:
			s.escape(name, i)
			return
		case k == tDot && isEnv && s.word(i+1) != "get":
			s.environmentMember(name, i)
			return
		case k == tDot:
			name, i = name.member(s.word(i+1)), i+2
		case k == tSquare && isEnv:
			if s.kind(s.next(i)) != tAssign && !s.is(start-1, "delete") && !s.is(start-1, "del") {
				s.record(i, func() []Fact { return s.these(Fact{Op: ReadEnv, Target: s.expr(s.inside(i))}) })
			}
			return
		case k == tSquare && s.dialect == Python && effects()[name].op != 0:
			return // a type, as in Popen[str]
		case k == tSquare:
			s.computed(start, s.next(i), name, s.inside(i))
			return
		case k == tLess && s.typeArguments(i) > 0:
			i = s.typeArguments(i) + 1
		case k == tParen || k == tTemplate:
			if name = s.call(start, i, name); name == "" {
				return
			}
			i = s.next(i)
		default:
			var more bool
			if start, i, name, more = s.outward(start, i, name); !more {
				return
			}
		}
	}
}

func (s *scanner) environmentMember(name library, dot int) {
	switch member := s.word(dot + 1); {
	case s.kind(dot+2) == tAssign || member == "hasOwnProperty" || member == "set":
	case name == "process.env" && s.kind(dot+2) != tParen:
		s.found(ReadEnv, value.String(member), dot+1)
	case member == "items" || member == "values" || member == "toObject":
		s.found(ReadEnv, value.Opaque, dot+1)
	}
}

// computed follows a member whose name is an expression.
func (s *scanner) computed(start, after int, name library, key span) {
	s.begin(stepsPerFact)
	for _, a := range s.expr(key).OrOpaque() {
		if member, ok := a.Literal(); ok {
			s.walk(start, after, name.member(member))
		} else if name == "" && s.kind(after) == tParen {
			s.found(Evaluate, value.Opaque, start)
		} else {
			s.escape(name, start)
		}
	}
}

// call records what calling a library's function does, and returns the library that the call gives, if any.
func (s *scanner) call(start, bracket int, name library) library {
	e := effects()[name]
	if s.kind(bracket) == tTemplate {
		if e.op == Shell {
			s.record(start, func() []Fact { return s.these(Fact{Op: Shell, Target: s.literal(bracket)}) })
		}
		return ""
	}
	if e.op == Import && s.libraryCall(bracket+1) != "" {
		return "" // followed from its string
	}
	at := bracket
	if s.kind(bracket-1) == tName {
		at--
	}
	c := s.made.calls.Keep(call{paren: bracket})
	if s.word(bracket-1) == "call" && s.dialect != Python {
		c.skipped = 1
	}
	if e.op != 0 {
		s.record(at, func() []Fact { return s.factsOf(name, e, c) })
	}
	if e.op == Import {
		s.begin(stepsPerFact)
		return libraryNamed(s.argument(c, 0).Text(), s.dialect)
	}
	return e.result
}

// record folds some facts for each chain of callers, and places them at a token.
func (s *scanner) record(at int, fold func() []Fact) {
	first := len(s.facts)
	s.facts = s.inContexts(s.facts, fold)
	for i := first; i < len(s.facts); i++ {
		s.facts[i].Offset = int(s.tokens[at].offset)
	}
}

// callback follows a module into the function that "import(…).then" gives it to.
func (s *scanner) callback(paren int, name library) {
	inside := s.inside(paren)
	body := min(s.find(inside, tBody), s.find(inside, tBrace))
	f := s.function(body)
	if f == nil {
		s.escape(name, paren)
		return
	}
	s.jsTarget(span{f.parameters.lo, s.find(f.parameters, tComma)}, definition{}, func(i int, d definition) {
		s.bind(s.lookup(s.word(i), body), name, d.members, i)
	})
}
