package script

import (
	"cmp"
	"slices"
)

const (
	// maxContexts and maxCallerDepth bound how many chains of callers one fact is folded for.
	maxContexts    = 48
	maxCallerDepth = 4
)

// inContexts folds once for each chain of callers that the folding depends on, and adds the facts that differ.
func (e *evaluator) inContexts(facts []Fact, fold func() []Fact) []Fact {
	c := contexts{evaluator: e, facts: facts, first: len(facts)}
	c.visit(fold, 0, "", false)
	return c.facts
}

type contexts struct {
	*evaluator
	count int
	// facts from first on are those of this folding.
	facts []Fact
	first int
}

// visit folds for the callers that are assumed. exportedAs names the function whose callers in other files stand among them.
func (e *contexts) visit(fold func() []Fact, depth int, exportedAs string, optional bool) {
	e.count++
	steps := e.stepsForFact()
	e.begin(steps)
	e.needed, e.again = nil, depth < maxCallerDepth && e.count <= maxContexts && !e.exhausted()
	folded := fold()
	f, again := e.needed, e.again
	if e.again = false; f == nil || !again {
		e.spent += steps - max(e.steps, 0)
		for _, fact := range folded {
			fact.Target, fact.Dir, fact.Function, fact.Optional = plain(fact.Target).OrOpaque(), plain(fact.Dir), exportedAs, optional
			e.add(fact)
		}
		return
	}
	callers := e.callers(f)
	for _, c := range callers {
		if c.exportedAs != "" && exportedAs != "" || e.count == maxContexts {
			c = unseenCall
		} else if e.count > maxContexts {
			break
		}
		e.assumed = append(e.assumed[:depth], frame{function: f, call: c})
		e.visit(fold, depth+1, cmp.Or(c.exportedAs, exportedAs), optional || c.exportedAs != "" && len(callers) > 1)
	}
	e.assumed = e.assumed[:depth]
}

func (e *contexts) add(fact Fact) {
	if e.count > 1 {
		key := fact.Key()
		if len(e.facts) == e.first {
			e.keys = e.keys[:0]
		} else if slices.Contains(e.keys, key) {
			return
		}
		e.keys = append(e.keys, key)
	}
	e.facts = append(e.facts, fact)
}

var unseenCall = &call{unseen: true}

// exhausted reports whether the file has used the folding that its size allows.
func (e *evaluator) exhausted() bool { return e.spent > e.allowedSteps() }

func (e *evaluator) allowedSteps() int { return 200_000 + 2*len(e.tokens) }

// stepsForFact returns few steps once the file has taken far more than it is allowed. They still fold what is plainly written.
func (e *evaluator) stepsForFact() int {
	if e.spent > 2*e.allowedSteps() {
		return stepsPerFact / 50
	}
	return stepsPerFact
}

// callers returns the calls of a function: those in the file, and stand-ins for any others.
func (u *unit) callers(f *function) []*call {
	if f.callersFound {
		return f.callers
	}
	f.callersFound = true
	start, name, isMethod := f.start, f.name, f.isMethod
	if class := u.up(f.body); u.isClass(class) && (u.word(name) == "constructor" || u.word(name) == "__init__") {
		start = u.header(class)
		name, isMethod = start+1, false
	}
	switch before := u.kind(start - 1); {
	case before == tAssign && u.kind(start-2) == tName:
		name, isMethod = start-2, u.kind(start-3) == tDot || u.isClass(u.up(start))
	case before == tColon && u.dialect != Python:
		name, isMethod = start-2, true
	case before == tParen && u.kind(start-3) == tDot && isIteration(u.word(start-2)):
		f.callers = []*call{{elementsOf: span{u.chainStart(start - 4), start - 3}}}
		return f.callers
	}
	switch {
	case u.is(start-1, "default") || isMethod && u.word(name) == "exports":
		f.callers = []*call{{exportedAs: "default"}}
	case isMethod:
		f.callers = u.methodCallers(name)
	case name > 0 && u.bindingAt(name) != nil:
		f.callers = u.namedCallers(u.bindingAt(name), name)
	}
	if len(f.callers) == 0 {
		f.callers = []*call{unseenCall}
	}
	return f.callers
}

func isIteration(method string) bool {
	switch method {
	case "forEach", "map", "flatMap", "filter", "find", "some", "every":
		return true
	}
	return false
}

func (u *unit) namedCallers(b *binding, defined int) []*call {
	// The first place is for the calls of other files.
	calls := make([]*call, 1, 4)
	exportedAs, escapes := "", false
	if b.exported {
		exportedAs = b.name
	}
	u.uses(b, func(i int) {
		around := u.up(i)
		switch paren := u.callAfter(i); {
		case i == defined || u.kind(i+1) == tDot && u.word(i+2) != "call" && u.word(i+2) != "apply" && u.word(i+2) != "bind" && paren == 0:
		case paren > 0:
			calls = append(calls, u.made.calls.Keep(call{paren: paren}))
		case u.is(i-1, "default") || u.kind(i-1) == tAssign && u.word(i-2) == "exports":
			exportedAs = "default"
		case u.kind(i-1) == tAssign && u.word(i-4) == "exports":
			exportedAs = u.word(i - 2)
		case u.is(around-1, "export") && u.is(i+1, "as"):
			exportedAs = u.word(i + 2)
		case u.is(around-1, "export") || u.word(around-2) == "exports" && u.kind(i-1) != tColon:
			exportedAs = b.name
		default:
			escapes = true
		}
	})
	if exportedAs != "" {
		calls[0] = u.made.calls.Keep(call{exportedAs: exportedAs})
	} else {
		calls = calls[1:]
	}
	if escapes {
		calls = append(calls, unseenCall)
	}
	return calls
}

// methodCallers returns the calls that a method gets through "this". Others cannot be told from a namesake's.
func (u *unit) methodCallers(name int) []*call {
	word := u.word(name)
	if u.word(name-2) == "exports" || u.word(u.up(name)-2) == "exports" {
		return []*call{{exportedAs: word}}
	}
	var calls []*call
	holder := u.up(name)
	owner := ""
	if u.kind(holder) == tBrace && u.kind(holder-1) == tAssign {
		owner = u.keyword(holder - 2)
	}
	where := u.inside(holder)
	if owner != "" {
		where = u.inside(u.up(holder))
	}
	u.occurrences(word, where, func(i int) {
		if paren := u.callAfter(i); paren > 0 && u.kind(i-1) == tDot && (u.isSelf(i-2) || owner != "" && u.is(i-2, owner)) {
			calls = append(calls, u.made.calls.Keep(call{paren: paren}))
		}
	})
	if len(calls) == 0 || word[0] != '_' && word[0] != '#' && !u.is(name-1, "private") || u.hasOtherUses(word, holder, calls) {
		calls = append(calls, unseenCall)
	}
	return calls
}

// hasOtherUses reports whether a private method may be reached in other ways than by some calls: from a relative, from outside, or as a value.
func (u *unit) hasOtherUses(name string, class int, calls []*call) bool {
	const mostLookedAt = 200
	mentions, isKnown := u.classes.mentions[name]
	if !isKnown {
		u.occurrences(name, u.inside(0), func(i int) {
			if u.kind(i-1) == tDot {
				mentions = append(mentions, i)
			}
		})
		setIn(&u.classes.mentions, name, mentions)
	}
	return len(mentions) > mostLookedAt || slices.ContainsFunc(mentions, func(i int) bool {
		paren := u.callAfter(i)
		return !slices.ContainsFunc(calls, func(c *call) bool { return c.paren == paren }) &&
			(!u.isSelf(i-2) || u.isClass(class) && slices.Contains(u.family(class).bodies, u.enclosingClass(i)))
	})
}

// chainStart returns the first token of the chain of members and calls whose last token is at end.
func (u *unit) chainStart(end int) int {
	i := u.previous(end + 1)
	for steps := 0; steps < 64; steps++ {
		before := u.kind(i - 1)
		switch applied := u.kind(i) == tParen || u.kind(i) == tSquare; {
		case before == tDot:
			i = u.previous(i - 1)
		case applied && (before == tName && !isKeyword(u.keyword(i-1)) || before == tClose && !u.closes(i-1, tBrace) && !u.closes(i-1, tBody)):
			i = u.previous(i)
		default:
			return i
		}
	}
	return i
}

func isKeyword(word string) bool {
	return expectsOperand(word) || isControl(word) || startsBlock(word) || word == "not" || word == "assert" || word == "void"
}
