package script

import (
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/internal/code/value"
)

const (
	// stepsPerFact and maxDepth bound the folding of one fact. What is left over is unknown.
	stepsPerFact   = 1500
	stepsPerExport = 300
	maxDepth       = 60
)

// The things that only an evaluator understands.
type (
	// library is the dotted name of something that the language or a package provides.
	library string
	// closure is a function with the arguments that were bound where it was made.
	closure struct {
		function *function
		frame    *frame
	}
	// object is an object or dictionary literal.
	object struct {
		brace int
		frame *frame
	}
	// instance is a class, or an object of it.
	instance struct {
		class int
		frame *frame
	}
	// module is the file itself, as others import it.
	module struct{}
)

// evaluator folds expressions to values.
type evaluator struct {
	*unit
	position
	// id tells this evaluator's memories from another's, so that no result depends on what was asked before.
	// folding does the same for those that last for one folding.
	id, folding  mark
	steps, depth int
	// needed is the first function whose parameter was read while no call was bound to it.
	needed *function
	// again is set while a folding that needs a caller will be repeated with one.
	again bool
	round round
	workspace
	// nearest is the first of the assumed callers that was read lately.
	nearest int
	// cuts counts the values that were left incomplete.
	cuts int
	// room holds the facts of one call.
	room [2]Fact
	// spent counts the steps that the whole file has taken.
	spent     int
	allowance value.Allowance
}

// position is the frame in which something is being folded, and what its value depends on so far.
type position struct {
	frame  *frame
	oldest mark
}

// begin starts a folding that may take some steps.
func (e *evaluator) begin(steps int) { e.steps, e.folding = steps, e.newMark() }

// cutShort returns what stands for a value that there are no steps left for.
func (e *evaluator) cutShort() value.Value {
	e.dependOn(passing)
	e.cuts++
	return value.Opaque
}

func newEvaluator(u *unit) *evaluator {
	u.reserve(len(u.tokens))
	return &evaluator{unit: u, id: u.newMark(), folding: u.newMark()}
}

// operators holds the first of each sort of operator at an expression's own level, or 0.
type operators struct{ comma, branch, or, and, other, cast, plus, slash, percent int }

func (e *evaluator) operators(s span) (found operators) {
	first := func(at *int, i int) {
		if *at == 0 {
			*at = i
		}
	}
	for i := s.lo; i < s.hi; i++ {
		switch t := &e.tokens[i]; kind(t.shape) {
		case tParen, tSquare, tBrace, tTemplate, tBody:
			i = int(t.link)
		case tDot:
			if e.kind(i+1) == tName {
				i++
			}
		case tComma:
			first(&found.comma, i)
		case tQuestion, tArrow, tAssign:
			first(&found.branch, i)
		case tOr:
			first(&found.or, i)
		case tAnd:
			found.and = i
		case tPlus:
			first(&found.plus, i)
		case tSlash:
			first(&found.slash, i)
		case tPercent:
			first(&found.percent, i)
		case tLess:
			if end := e.typeArguments(i); end > 0 {
				i = end
			} else {
				first(&found.other, i)
			}
		case tOperator, tGreater, tSpread, tAddAssign:
			if found.cast == 0 && !e.is(i-1, "function") {
				first(&found.other, i)
			}
		case tName:
			switch e.operatorWord(i) {
			case tQuestion:
				first(&found.branch, i)
			case tColon:
				if i > s.lo {
					first(&found.cast, i)
				}
			case tOperator:
				first(&found.other, i)
			}
		}
	}
	return found
}

// operatorWord returns the sign that works as the word at i does: a question mark for a branch, a colon for a type.
func (u *unit) operatorWord(i int) kind {
	if u.dialect == Python {
		switch u.keyword(i) {
		case "if", "lambda", "for":
			return tQuestion
		case "in", "is", "not":
			return tOperator
		}
		return tName
	}
	switch u.keyword(i) {
	case "as", "satisfies":
		return tColon
	case "in", "instanceof":
		return tOperator
	}
	return tName
}

// expr folds the expression in a span.
func (e *evaluator) expr(s span) value.Value {
	if s.empty() {
		return nil
	}
	if e.steps -= 1 + (s.hi-s.lo)/64; e.steps < 0 || e.depth > maxDepth {
		return e.cutShort()
	}
	var v value.Value
	e.depth++
	// Most expressions are one token.
	switch k := e.kind(s.lo); {
	case s.hi == s.lo+1 && k == tString:
		v = e.constant(s.lo)
	case s.hi == s.lo+1 && k == tName && e.dialect == Python:
		v = e.name(s.lo)
	default:
		v = e.operation(s)
	}
	if e.depth--; !e.allowance.Admits(v) {
		return value.Opaque
	}
	return v
}

// operation folds an expression by the operator that binds least.
func (e *evaluator) operation(s span) value.Value {
	if s.hi == s.lo+1 || e.dialect != Python && (e.is(s.lo, "function") || e.is(s.lo, "async") && e.is(s.lo+1, "function")) {
		return e.chain(s)
	}
	switch found := e.operators(s); {
	case found.comma > 0 && !e.is(s.lo, "lambda") && !e.is(found.branch, "for"):
		if e.dialect == Python {
			return e.list(s)
		}
		return e.expr(span{found.comma + 1, s.hi})
	case found.branch > 0:
		return e.branch(s, found.branch)
	case found.or > 0:
		return value.Either(e.expr(span{s.lo, found.or}), e.expr(span{found.or + 1, s.hi}))
	case found.and > 0:
		return e.expr(span{found.and + 1, s.hi})
	case found.other > 0:
		return value.Opaque
	case found.cast > 0:
		return e.expr(span{s.lo, found.cast})
	case found.plus > 0:
		return sum(e.operands(s, tPlus))
	case found.slash > 0:
		return joinPath(e.operands(s, tSlash))
	case found.percent > 0:
		return percentFormat(e.expr(span{s.lo, found.percent}), e.expr(span{found.percent + 1, s.hi}))
	}
	return e.chain(s)
}

func (e *evaluator) operands(s span, operator kind) []value.Value {
	height := len(e.stack)
	for _, operand := range e.split(s, operator) {
		e.push(e.expr(operand))
	}
	return e.pop(height)
}

// branch folds a conditional, an assignment, a comprehension or a function without a name.
func (e *evaluator) branch(s span, at int) value.Value {
	switch {
	case e.kind(at) == tAssign:
		return e.expr(span{at + 1, s.hi})
	case e.kind(at) == tArrow:
		return e.closure(at + 1)
	case e.is(at, "lambda") && at == s.lo:
		return e.closure(e.find(s, tBody))
	case e.is(at, "for") || e.is(at, "lambda"):
		return value.Opaque
	case e.is(at, "if"):
		otherwise := e.findWord(span{at, s.hi}, "else")
		return value.Either(e.expr(span{s.lo, at}), e.expr(span{otherwise + 1, s.hi}))
	}
	for i, open := at+1, 1; i < s.hi; i = e.next(i) {
		switch e.kind(i) {
		case tQuestion:
			open++
		case tColon:
			if open--; open == 0 {
				return value.Either(e.expr(span{at + 1, i}), e.expr(span{i + 1, s.hi}))
			}
		}
	}
	return value.Opaque
}

func (e *evaluator) closure(body int) value.Value {
	if f := e.function(body); f != nil {
		return value.Thing(closure{f, e.frame})
	}
	return value.Opaque
}

func (e *evaluator) list(s span) value.Value {
	if loop := e.findWord(s, "for"); loop < s.hi && e.dialect == Python {
		return value.List(value.Item{Value: value.Derived(e.expr(span{s.lo, loop})), Spread: true})
	}
	elements := e.split(s, tComma)
	items := make([]value.Item, 0, min(len(elements), value.MaxItems+1))
	for _, element := range elements[:cap(items)] {
		item := value.Item{Spread: e.kind(element.lo) == tSpread}
		if item.Spread {
			element.lo++
		}
		item.Value = e.expr(element)
		items = append(items, item)
	}
	return value.List(items...)
}

// chain folds an operand with the members, subscripts and calls that follow it.
func (e *evaluator) chain(s span) value.Value {
	i := s.lo
	for e.is(i, "await") || e.dialect != Python && (e.is(i, "new") || e.is(i, "async") && e.is(i+1, "function")) {
		i++
	}
	v, i := e.operand(i, s.hi)
	for i < s.hi && len(v) > 0 {
		switch e.kind(i) {
		case tDot:
			if i++; e.kind(i) != tName {
				continue // "?.(" or "?.["
			}
			name := e.word(i)
			if paren := e.callAfter(i); paren > 0 && paren < s.hi {
				v, i = e.method(v, name, e.callAt(paren)), paren
			} else if above := e.ancestor(v, i); above != nil {
				v, i = above, i+1
			} else {
				v = e.member(v, name)
			}
		case tSquare:
			v = e.subscript(v, e.inside(i))
		case tParen:
			v = e.invoke(v, e.callAt(i))
		case tLess:
			i = max(i, e.typeArguments(i))
		case tBang:
		default:
			return value.Opaque
		}
		i = e.next(i)
	}
	return v
}

// ancestor folds Python's "path.parents[n]", whose member is at i, without making all the other parents. It is nothing for anything else.
func (e *evaluator) ancestor(path value.Value, i int) value.Value {
	if e.kind(i+1) != tSquare || e.word(i) != "parents" || e.partner(i+1) != i+3 || slices.ContainsFunc(path, func(a *value.Alt) bool { return !a.IsPath }) {
		return nil
	}
	levels, isIndex := asIndex(e.word(i + 2))
	if !isIndex || e.kind(i+2) != tNumber || levels >= maxParents {
		return nil
	}
	return asPath(value.Concat(path, value.String(strings.Repeat("/..", levels+1))))
}

// callAfter returns the parenthesis that calls what ends at token i, or 0.
func (u *unit) callAfter(i int) int {
	if end := u.typeArguments(i + 1); end > 0 {
		i = end
	}
	if u.word(i+1) == "?." {
		i++
	}
	if u.kind(i+1) == tParen {
		return i + 1
	}
	return 0
}

// operand folds what starts a chain, and returns the token after it.
func (e *evaluator) operand(i, hi int) (value.Value, int) {
	switch e.kind(i) {
	case tString, tTemplate:
		height := len(e.stack)
		e.push(e.literal(i))
		for i = e.next(i); e.dialect == Python && i < hi && (e.kind(i) == tString || e.kind(i) == tTemplate); i = e.next(i) {
			e.push(e.literal(i))
		}
		return sum(e.pop(height)), i
	case tNumber:
		return e.constant(i), i + 1
	case tParen:
		return e.expr(e.inside(i)), e.next(i)
	case tSquare:
		return e.list(e.inside(i)), e.next(i)
	case tBrace:
		return value.Thing(object{i, e.frame}), e.next(i)
	case tName:
		if e.is(i, "function") && e.dialect != Python {
			body := e.bodyAfter(i)
			return e.closure(body), max(e.next(body), i+1)
		}
		if name := e.libraryCall(i + 2); name != "" {
			return value.Thing(name), e.next(i + 1)
		}
		return e.name(i), i + 1
	}
	return value.Opaque, hi
}

func (e *evaluator) subscript(v value.Value, s span) value.Value {
	if colon := e.find(s, tColon); colon < s.hi && e.dialect == Python {
		if colon == s.lo+1 && colon+1 == s.hi && e.kind(s.lo) == tNumber {
			return e.member(v, restPrefix+e.word(s.lo))
		}
		return value.Derived(v)
	}
	return e.expr(s).OrOpaque().Each(func(one value.Value) value.Value {
		if name, ok := one[0].Literal(); ok {
			return e.member(v, name)
		}
		return e.member(v, anyMember)
	})
}
