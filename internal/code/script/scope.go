package script

import "slices"

// scope holds the names that one bracket declares.
type scope struct {
	bracket int
	// latest starts the list of its variables, which byName indexes if they are many.
	latest *binding
	count  int
	// hashes has a bit for each variable's hash, which settles most searches for another name.
	hashes [4]uint64
	byName map[string]*binding
	// outer lists the names that a Python function declares global or nonlocal.
	outer []string
	// stars lists the modules from which Python imports every name.
	stars []string
}

// binding is a variable.
type binding struct {
	name    string
	hash    uint32
	earlier *binding
	// bracket is the scope that it lives in.
	bracket     int
	definitions []*definition
	// first is room for the one definition that most have.
	first [1]*definition
	// assignmentsFound is set once definitions holds the later assignments too.
	assignmentsFound bool
	exported         bool
}

type definitionKind int

const (
	byExpression definitionKind = iota
	byIteration                 // an element of the expression
	byParameter
	byFunction
	byClass
	byImport
	byAppending // "+=", or a call that adds to a list
	byExtending // a call that adds a list's elements
	byUnknown
	byNothing // declared without a value
)

// definition is one place where a variable gets a value.
type definition struct {
	kind definitionKind
	// at is the token after which the value holds.
	at     int
	source span
	// members are the steps of a destructuring pattern, or of an import.
	members  []string
	fallback span

	function *function
	index    int
	rest     bool
	module   string

	// memory is nil until the definition is folded, as most never are.
	memory *memory
}

// function is a function, method or lambda.
type function struct {
	body       int
	parameters span
	// start is its first token.
	start int
	// name is the token that names it where it is defined, or 0.
	name     int
	isMethod bool

	// returned holds the expressions that it returns, once returnsFound.
	returned                   []span
	returnsFound, expandsTilde bool
	callersFound               bool
	callers                    []*call
}

// declarer is told each name that some code binds.
type declarer func(name int, d definition)

func (s *scope) find(name string, hash uint32) *binding {
	if s.hashes[hash>>6%4]&(1<<(hash%64)) == 0 {
		return nil
	} else if s.byName != nil {
		return s.byName[name]
	}
	b := s.latest
	for b != nil && (b.hash != hash || b.name != name) {
		b = b.earlier
	}
	return b
}

func (u *unit) declare(s *scope, at int, d definition) *binding {
	name, h := u.word(at), u.hashAt(at)
	b := s.find(name, h)
	if b == nil {
		b = u.made.bindings.Next()
		b.name, b.hash, b.bracket, b.definitions = name, h, s.bracket, b.first[:0]
		s.add(b)
	}
	if d.kind != byNothing {
		b.definitions = append(b.definitions, u.made.definitions.Keep(d))
	}
	return b
}

func (s *scope) add(b *binding) {
	const worthIndexing = 64
	b.earlier, s.latest = s.latest, b
	s.hashes[b.hash>>6%4] |= 1 << (b.hash % 64)
	if s.count++; s.count > worthIndexing {
		s.byName[b.name] = b
	} else if s.count == worthIndexing {
		for s.byName = make(map[string]*binding, 2*worthIndexing); b != nil; b = b.earlier {
			s.byName[b.name] = b
		}
	}
}

// shortestComprehension is how far apart the brackets of "(x for x in y)" are.
const shortestComprehension = 6

// scope returns the names of a bracket, or nil for one that cannot declare any.
func (u *unit) scope(bracket int) *scope {
	if k := u.kind(bracket); k == tTemplate || (k == tParen || k == tSquare) && (u.dialect != Python || u.partner(bracket)-bracket < shortestComprehension) {
		return nil
	}
	n := u.note(bracket)
	switch {
	case !n.learns(scopeKnown):
	case u.dialect == Python:
		n.scope = u.pythonScope(bracket)
	default:
		n.scope = u.jsScope(bracket)
	}
	return n.scope
}

// lookup returns the variable that a name means inside a bracket, or nil for a global.
func (u *unit) lookup(name string, bracket int) *binding {
	h := hash(name)
	for inFunction := false; ; bracket = u.up(bracket) {
		// A Python class's names are not seen from its methods.
		if s := u.scope(bracket); s != nil && !(inFunction && u.dialect == Python && u.isClass(bracket)) {
			if b := s.find(name, h); b != nil {
				return b
			}
		}
		if bracket == 0 {
			return nil
		}
		if body := u.bodyOfParameters(bracket); body > 0 {
			if b := u.scope(body).find(name, h); b != nil && len(b.definitions) > 0 && b.definitions[0].kind == byParameter {
				return b
			}
		}
		inFunction = inFunction || u.dialect == Python && u.function(bracket) != nil
	}
}

// bindingAt returns the variable that the name at i means.
func (u *unit) bindingAt(i int) *binding {
	n := u.note(i)
	if n.learns(bindingKnown) {
		n.binding = u.lookup(u.word(i), u.up(i))
	}
	return n.binding
}

// function returns the function whose body a bracket is, or nil.
func (u *unit) function(bracket int) *function {
	if k := u.kind(bracket); k != tBrace && k != tBody {
		return nil
	}
	n := u.note(bracket)
	switch {
	case !n.learns(functionKnown):
	case u.dialect == Python:
		n.function = u.pythonFunction(bracket)
	default:
		n.function = u.jsFunction(bracket)
	}
	return n.function
}

// enclosingFunction returns the body of the function around a token, or 0.
func (u *unit) enclosingFunction(i int) int {
	bracket := u.up(i)
	for bracket != 0 && u.function(bracket) == nil {
		bracket = u.up(bracket)
	}
	return bracket
}

// header returns the first token of what introduces a block, looking back a bounded way.
func (u *unit) header(bracket int) int {
	i := bracket
	for steps := 0; steps < 200 && i > u.up(bracket)+1 && u.kind(i-1) != tSemi; steps++ {
		if u.dialect != Python && (u.is(i, "class") || u.closes(i-1, tBrace)) {
			break
		}
		i = u.previous(i)
	}
	if u.is(i, "async") {
		i++
	}
	return i
}

func (u *unit) isClass(bracket int) bool {
	return bracket != 0 && (u.kind(bracket) == tBody) == (u.dialect == Python) && u.is(u.header(bracket), "class")
}

// enclosingClass returns the body of the class around a token, or 0.
func (u *unit) enclosingClass(i int) int {
	bracket := u.up(i)
	for bracket != 0 && !u.isClass(bracket) {
		bracket = u.up(bracket)
	}
	return bracket
}

func (u *unit) isLoop(bracket int) bool {
	if u.dialect == Python {
		return u.kind(bracket) == tBody && (u.is(u.header(bracket), "for") || u.is(u.header(bracket), "while"))
	}
	keyword := u.keyword(u.previous(bracket) - 1)
	return u.is(bracket-1, "do") || u.closes(bracket-1, tParen) && (keyword == "for" || keyword == "while" || keyword == "await")
}

func (u *unit) isSelf(i int) bool {
	if u.dialect == Python {
		return u.is(i, "self") || u.is(i, "cls")
	}
	return u.is(i, "this")
}

// uses calls visit for each token that reads or writes a variable.
func (u *unit) uses(b *binding, visit func(i int)) {
	u.occurrences(b.name, u.inside(b.bracket), func(i int) {
		if u.isReference(i) && u.bindingAt(i) == b {
			visit(i)
		}
	})
}

// isReference reports whether a name stands for a variable, rather than a member, key, label or keyword argument.
func (u *unit) isReference(i int) bool {
	before, after, around := u.kind(i-1), u.kind(i+1), u.kind(u.up(i))
	switch {
	case before == tDot:
		return false
	case u.dialect == Python:
		return around != tParen || after != tAssign || u.word(i+1) != "="
	case after == tColon || after == tQuestion && u.kind(i+2) == tColon:
		return before != tComma && before != tSemi && !before.opens()
	}
	return true
}

// definitions returns every place where a variable gets a value.
func (u *unit) definitions(b *binding) []*definition {
	if b.assignmentsFound {
		return b.definitions
	}
	b.assignmentsFound = true
	declared := make([]int, 0, 16)
	for _, d := range b.definitions {
		declared = append(declared, d.source.lo, d.fallback.lo)
	}
	slices.Sort(declared)
	u.occurrences(b.name, u.inside(b.bracket), func(i int) {
		if _, isDeclared := slices.BinarySearch(declared, i+2); !isDeclared && u.assigns(i) && u.isReference(i) && u.bindingAt(i) == b {
			b.definitions = append(b.definitions, u.assignment(i))
		}
	})
	return b.definitions
}

// assigns reports whether the name at i begins a definition.
func (u *unit) assigns(i int) bool {
	k := u.kind(i + 1)
	if k == tDot && u.kind(i+3) == tParen {
		method := u.word(i + 2)
		return method == "push" || method == "append" || method == "extend"
	}
	return k == tAssign || k == tAddAssign
}

func (u *unit) assignment(i int) *definition {
	d := u.made.definitions.Next()
	switch {
	case u.kind(i+1) == tAssign:
		d.source = u.expression(i + 2)
	case u.kind(i+1) == tAddAssign:
		d.kind, d.source = byAppending, u.expression(i+2)
	case u.word(i+2) == "extend":
		d.kind, d.source = byExtending, u.inside(i+3)
	default:
		d.kind, d.source, d.rest = byAppending, span{i + 3, u.next(i + 3)}, true
	}
	d.at = d.source.hi
	return d
}

// reaching returns the definitions whose value a use can see: the nearest one that
// always runs before it, those in between, and those that a loop or another function brings.
func (u *unit) reaching(b *binding, use int) []*definition {
	all := u.definitions(b)
	if len(all) < 2 {
		return all
	}
	home := u.enclosingFunction(use)
	nearest := -1
	for _, d := range all {
		if d.at <= use && d.at > nearest && d.kind < byAppending && u.alwaysRuns(d, use) && u.enclosingFunction(d.at) == home {
			nearest = d.at
		}
	}
	if nearest < 0 {
		return all
	}
	end := use
	for bracket := u.up(use); bracket > nearest; bracket = u.up(bracket) {
		if u.isLoop(bracket) {
			end = u.partner(bracket)
		}
	}
	var visible []*definition
	for _, d := range all {
		if nearest <= d.at && d.at <= end || u.enclosingFunction(d.at) != home && d.kind != byParameter {
			visible = append(visible, d)
		}
	}
	return visible
}

// alwaysRuns reports whether a definition runs whenever a later use does.
func (u *unit) alwaysRuns(d *definition, use int) bool {
	anchor := d.at
	if !d.source.empty() && d.kind == byExpression {
		anchor = d.source.lo
		before := anchor - 3
		if u.dialect != Python && u.kind(before) != tSemi && u.kind(before) != tBrace && before != 0 && !isDeclarator(u.keyword(before)) {
			return false
		}
	}
	block := u.up(anchor)
	return block < use && use < u.partner(block) && u.word(anchor-1) != "||=" && u.word(anchor-1) != "??="
}

func isDeclarator(keyword string) bool {
	return keyword == "const" || keyword == "let" || keyword == "var" || keyword == "using"
}
