package script

// scope holds the names that one bracket declares.
type scope struct {
	bracket int
	// latest starts the list of its variables, which byName indexes if they are many.
	latest *binding
	count  int
	// hashes has a bit for each variable's hash, which settles most searches for another name.
	hashes [4]uint64
	byName map[string]*binding
	// outer holds the names that a Python function declares global or nonlocal, with the definitions that their variables have yet to take.
	outer map[string][]*definition
	// stars lists the modules from which Python imports every name.
	stars []string
}

// binding is a variable.
type binding struct {
	name    string
	hash    uint32
	earlier *binding
	// bracket is the scope that it lives in, and declaredAt the last token that declares it.
	bracket, declaredAt int
	definitions         []*definition
	// first is room for the one definition that most have.
	first [1]*definition
	// assignmentsFound is set once definitions holds the later assignments too.
	assignmentsFound bool
	// changes lists what is done to its value under this name. With isHandedOn it may have others.
	changes    []change
	isHandedOn bool
	shared     *shared
	exported   bool
	// isDeleted is known once deletionsFound.
	isDeleted, deletionsFound bool
}

type definitionKind int

const (
	byExpression definitionKind = iota
	byIteration                 // an element of the expression
	byParameter
	byFunction
	byClass
	byImport
	byJoining   // Python's "/="
	byAppending // "+="
	byListing   // a call that adds its arguments to a list
	byExtending // a call that adds a list's elements
	byMerging   // a call that adds the members of its arguments to an object
	byUnknown
	byNothing // declared without a value
)

func (k definitionKind) adds() bool { return byAppending <= k && k <= byExtending }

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
	// index is a parameter's place, a class's body, or the last token of an assignment's target.
	index  int
	rest   bool
	module string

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
	if b.declaredAt = at; d.kind != byNothing {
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

// isLoop reports whether a brace is the body of a JavaScript loop.
func (u *unit) isLoop(bracket int) bool {
	keyword := u.keyword(u.previous(bracket) - 1)
	return u.is(bracket-1, "do") || u.closes(bracket-1, tParen) && (keyword == "for" || keyword == "while" || keyword == "await")
}

// endsHeader reports whether token i closes the parenthesis that a JavaScript if, for or while has before its body.
func (u *unit) endsHeader(i int) bool {
	if !u.closes(i, tParen) {
		return false
	}
	keyword := u.partner(i) - 1
	return u.is(keyword, "if") || u.is(keyword, "while") || u.is(keyword, "for") || u.is(keyword, "await") && u.is(keyword-1, "for")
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

func isDeclarator(keyword string) bool {
	return keyword == "const" || keyword == "let" || keyword == "var" || keyword == "using"
}
