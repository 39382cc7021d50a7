package script

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/waybill-dev/waybill/internal/code/value"
)

// call is a place where a function is called, or a stand-in for calls that cannot be seen.
type call struct {
	// paren holds the arguments, unless values does.
	paren  int
	values []value.Value
	// frame is where the arguments are folded; nil for wherever they are asked for.
	frame *frame
	// elementsOf is the list whose elements a callback is given.
	elementsOf span
	// exportedAs stands for the calls that other files make.
	exportedAs string
	unseen     bool

	// skipped counts the leading arguments that are no parameter's, as in f.call(self, …).
	skipped int
	// folded holds the first arguments, so that each is folded once. It is nil in a call that outlasts a folding.
	folded *[4]recalled
}

type argument struct {
	span
	keyword string
	spread  bool
}

// frame binds a function's parameters to a call.
type frame struct {
	function *function
	call     *call
	outer    *frame
	// covers is the code that can see the parameters.
	covers span

	mark mark
	// While the call is being folded, readings lists the parameters that it read, and inherited is what their values depend on.
	running   bool
	readings  []reading
	inherited mark
}

func (f *frame) depth() (depth int) {
	for ; f != nil; f = f.outer {
		depth++
	}
	return depth
}

// around returns the innermost frame that a token can see.
func (f *frame) around(token int) *frame {
	for f != nil && (token < f.covers.lo || token > f.covers.hi) {
		f = f.outer
	}
	return f
}

func (e *evaluator) callAt(paren int) *call {
	c := e.made.calls.Next()
	c.paren, c.frame = paren, e.frame
	c.folded = e.made.folded.Next()
	return c
}

// maxRecursion is how many calls of one function are followed inside each other.
const maxRecursion = 2

// result folds a call of a function of the file.
func (e *evaluator) result(callee closure, c *call) value.Value {
	function, recursion := callee.function, 0
	for caller := c.frame; caller != nil; caller = caller.call.frame {
		if caller.function == function {
			if recursion++; recursion == maxRecursion {
				return e.recall(recalled{value.Opaque, caller.mark})
			}
		}
	}
	f := e.made.frames.Keep(frame{
		function: function, call: c, outer: callee.frame, covers: span{function.start, e.partner(function.body)},
		mark: e.newMark(), running: true, inherited: none,
	})
	outer := e.position
	e.position = position{f, none}
	v, known := e.replay(f)
	if !known {
		if v = e.returns(function); e.oldest >= f.mark {
			e.remember(f, v)
		}
	}
	f.running, e.position = false, position{outer.frame, min(outer.oldest, e.oldest, f.inherited)}
	if function.expandsTilde {
		v = withoutExpansions(v, e.argument(c, 0))
	}
	return v
}

func (u *unit) argumentsOf(c *call) []argument {
	if c.paren == 0 {
		return nil
	}
	arguments := u.commaSeparated(c.paren)
	return arguments[min(c.skipped, len(arguments)):]
}

// commaSeparated returns the arguments or the properties in a bracket.
func (u *unit) commaSeparated(bracket int) []argument {
	n := u.note(bracket)
	if n.learns(argumentsKnown) {
		spans := u.split(u.inside(bracket), tComma)
		n.arguments = u.made.arguments.Take(len(spans))
		for i, s := range spans {
			a := argument{span: s}
			if u.kind(s.lo) == tSpread {
				a.lo, a.spread = s.lo+1, true
				if u.word(s.lo) == "**" {
					a.keyword, a.spread = anyMember, false
				}
			} else if u.dialect == Python && u.word(s.lo+1) == "=" {
				a.lo, a.keyword = s.lo+2, u.word(s.lo)
			}
			n.arguments[i] = a
		}
	}
	return n.arguments
}

// written folds the argument that is written at an index.
func (e *evaluator) written(c *call, index int, s span) value.Value {
	isKept := c.folded != nil && index < len(c.folded)
	if isKept && c.folded[index].value != nil {
		return e.recall(c.folded[index])
	}
	outer := e.position
	e.position = position{c.frame, none}
	v := e.expr(s)
	folded := recalled{v, e.oldest}
	if e.position = outer; isKept {
		c.folded[index] = folded
	}
	return e.recall(folded)
}

// argument folds the argument at an index or with one of some keywords. It is nothing if there is none.
func (e *evaluator) argument(c *call, index int, keywords ...string) value.Value {
	switch {
	case c.unseen:
		return value.Opaque
	case c.exportedAs != "":
		return value.Refer(value.Link, value.Ref{Function: c.exportedAs, Index: index, Keyword: cmp.Or(keywords...)})
	case !c.elementsOf.empty() && index == 0:
		return e.elements(e.expr(c.elementsOf))
	case !c.elementsOf.empty():
		return value.Opaque
	case 0 <= index && index < len(c.values):
		return c.values[index]
	}
	var otherwise value.Value
	for i, a := range e.argumentsOf(c) {
		switch {
		case a.keyword == anyMember && len(keywords) > 0:
			otherwise = e.member(e.written(c, i, a.span), keywords[0])
		case a.keyword != "":
			if slices.Contains(keywords, a.keyword) {
				return e.written(c, i, a.span)
			}
		case a.spread && i <= index:
			return e.member(e.positional(c, 0), strconv.Itoa(index))
		case i == index:
			return e.written(c, i, a.span)
		}
	}
	return otherwise
}

// positional returns the arguments without keywords, from an index on, as a list.
func (e *evaluator) positional(c *call, from int) value.Value {
	if c.exportedAs != "" {
		return value.Refer(value.Link, value.Ref{Function: c.exportedAs, Index: from, Rest: true})
	} else if c.unseen || !c.elementsOf.empty() {
		return value.Opaque
	}
	items := make([]value.Item, 0, len(c.values)+len(e.argumentsOf(c)))
	e.eachPositional(c, func(item value.Item) { items = append(items, item) })
	return value.List(items[min(from, len(items)):]...)
}

func (e *evaluator) eachPositional(c *call, visit func(value.Item)) {
	for _, v := range c.values {
		visit(value.Item{Value: v})
	}
	for i, a := range e.argumentsOf(c) {
		if a.keyword != "" {
			continue
		}
		v := e.written(c, i, a.span)
		if a.spread && len(v) == 1 && v[0].IsList() {
			for _, item := range v[0].Items() {
				visit(item)
			}
		} else {
			visit(value.Item{Value: v, Spread: a.spread})
		}
	}
}

// values returns the arguments without keywords, one value each. The slice lasts until something else is folded.
func (e *evaluator) values(c *call) []value.Value {
	height := len(e.stack)
	if c.exportedAs != "" || c.unseen || !c.elementsOf.empty() {
		e.push(e.positional(c, 0))
		return e.pop(height)
	}
	e.eachPositional(c, func(item value.Item) {
		if item.Spread {
			item.Value = value.Derived(value.Elements(item.Value))
		}
		e.push(item.Value)
	})
	return e.pop(height)
}

// parameter folds a parameter from the call that is bound to its function.
func (e *evaluator) parameter(d *definition, name string) value.Value {
	for bound := e.frame; bound != nil; bound = bound.outer {
		if bound.function == d.function {
			return e.parameterIn(bound, d, name)
		}
	}
	for i := range e.assumed {
		if e.assumed[i].function == d.function {
			return e.assumedParameter(i, d, name)
		}
	}
	return e.need(d.function)
}

// need asks for a function's callers, and returns what stands for its parameters until then.
func (e *evaluator) need(f *function) value.Value {
	if e.needed == nil {
		e.needed = f
		if e.again {
			// This folding will be done again for each caller, so the rest of it would be wasted.
			e.spent, e.steps = e.spent+stepsPerFact-max(e.steps, 0), 0
		}
	}
	return e.cutShort()
}

func (e *evaluator) parameterIn(f *frame, d *definition, name string) (v value.Value) {
	outer := e.position
	e.position = position{f.call.frame, none}
	switch {
	case d.rest:
		v = e.positional(f.call, d.index)
	case e.dialect == Python:
		v = e.argument(f.call, d.index, name)
	default:
		v = e.argument(f.call, d.index)
	}
	if f.running {
		// The function depends on the value, and only its caller on how the value came about.
		f.inherited, e.oldest = min(f.inherited, e.oldest), none
		if !slices.ContainsFunc(f.readings, func(r reading) bool { return r.parameter.index == d.index && r.parameter.rest == d.rest }) {
			if f.readings == nil {
				f.readings = e.made.readings.Take(2)[:0]
			}
			f.readings = append(f.readings, reading{d, name, v})
		}
	}
	e.position = position{outer.frame, min(outer.oldest, e.oldest, f.mark)}
	return v
}

// invoke folds a call.
func (e *evaluator) invoke(callee value.Value, c *call) value.Value {
	if wrapped := e.wrappedLibrary(c); wrapped != "" {
		return value.Thing(wrapped)
	}
	return callee.Each(func(one value.Value) value.Value {
		switch thing := one[0].Thing.(type) {
		case library:
			return e.libraryResult(thing, c)
		case closure:
			return e.result(thing, c)
		case instance:
			if constructor := e.constructor(thing.class); constructor != nil {
				thing.frame = &frame{function: constructor, call: c, covers: e.inside(thing.class), mark: e.newMark()}
			}
			return value.Thing(thing)
		case changed:
			return e.invoke(thing.original.Value(), c)
		case module:
			return e.invoke(e.export("default"), c)
		}
		if link, ok := one[0].Only(value.Link); ok {
			return extend(link, e.step(c))
		}
		return value.Opaque
	})
}

// step turns a call into one that another file can fold.
func (e *evaluator) step(c *call) value.Step {
	args := slices.Clone(e.values(c))
	for i, v := range args {
		args[i] = plain(v)
	}
	return value.Step{Args: args}
}

// wrappedLibrary recognises the helpers with which bundlers wrap a required module: f(require("fs"), 1).
func (u *unit) wrappedLibrary(c *call) library {
	if c.paren == 0 || u.kind(c.paren-1) != tName || u.kind(c.paren+2) != tParen {
		return ""
	}
	after := u.next(c.paren + 2)
	if u.kind(after) == tClose || u.kind(after) == tComma && u.kind(after+1) == tNumber && u.kind(after+2) == tClose {
		return u.libraryCall(c.paren + 3)
	}
	return ""
}

// libraryCall recognises f("fs") by the string at i. Bundlers give require many names, and nothing else takes these.
func (u *unit) libraryCall(i int) library {
	if u.dialect == Python || u.kind(i) != tString || u.kind(i-1) != tParen || u.kind(i+1) != tClose || u.kind(i-2) != tName {
		return ""
	}
	name, callee := u.stringAt(i), u.word(i-2)
	distinct := strings.HasPrefix(name, "node:") || name == "child_process" || name == "fs" || name == "fs/promises"
	if strings.Contains(strings.ToLower(callee), "require") || callee == "import" || callee == "getBuiltinModule" || distinct && u.kind(i-3) != tDot {
		return libraryNamed(name, u.dialect)
	}
	return ""
}

func (e *evaluator) constructor(class int) *function {
	name := "constructor"
	if e.dialect == Python {
		name = "__init__"
	}
	for _, d := range e.fieldIn(class, name).declared {
		if d.kind == byFunction {
			return d.function
		}
	}
	return nil
}

// returns folds what a function can return.
func (e *evaluator) returns(f *function) (v value.Value) {
	if !f.returnsFound {
		f.returned, f.expandsTilde, f.returnsFound = e.returnedBy(f), e.namesTilde(f), true
	}
	for _, s := range f.returned {
		if e.steps--; e.steps < 0 {
			return value.Union(v, e.cutShort())
		}
		v = value.Either(v, e.expr(s))
	}
	if len(f.returned) == 0 {
		return value.Opaque
	}
	return v
}

func (u *unit) returnedBy(f *function) (returned []span) {
	if u.word(f.body) == "" {
		return []span{u.inside(f.body)}
	}
	yields := false
	u.occurrences("yield", u.inside(f.body), func(i int) { yields = yields || u.is(i, "yield") && u.enclosingFunction(i) == f.body })
	if yields {
		return nil
	}
	u.occurrences("return", u.inside(f.body), func(i int) {
		if u.is(i, "return") && u.enclosingFunction(i) == f.body {
			returned = append(returned, span{i + 1, u.find(span{i, u.partner(u.up(i))}, tSemi)})
		}
	})
	return returned
}
