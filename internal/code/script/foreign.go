package script

import (
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/internal/code/value"
)

// Call is one way in which a file calls a function that another exports.
type Call struct {
	Offset         int
	Module, Callee string
	// Question is the index of the parameters that Arguments gives the values of.
	Question  int
	Arguments []value.Value
	// Function and Optional are as in a Fact.
	Function string
	Optional bool
}

// Calls returns what the file passes to the functions that it imports. questions lists, for a function, sets of links
// to its parameters; each set is folded together, so that its values come from one chain of callers.
// Once the file has had its share of folding, one call with unknown arguments stands for the rest.
func (p *Program) Calls(questions func(module, function string) [][]*value.Ref) (calls []Call) {
	p.ask(func(e *evaluator) {
		count := map[[2]string]int{}
		for _, site := range e.foreignCalls() {
			callee, c := [2]string{site.module, site.function}, &call{paren: site.paren}
			if count[callee]++; count[callee] > maxContexts {
				continue
			} else if count[callee] == maxContexts || e.exhausted() {
				count[callee], c = maxContexts, unseenCall
			}
			for i, parameters := range questions(site.module, site.function) {
				for _, answer := range e.inContexts(nil, func() []Fact { return e.these(Fact{Target: e.passed(c, parameters)}) }) {
					arguments := make([]value.Value, len(parameters))
					for j, item := range answer.Target[0].Items() {
						arguments[j] = item.Value
					}
					offset := int(e.tokens[e.chainStart(site.paren-1)].offset)
					calls = append(calls, Call{offset, site.module, site.function, i, arguments, answer.Function, answer.Optional})
				}
			}
		}
	})
	return calls
}

// passed lists the values that a call gives to some links to its parameters.
func (e *evaluator) passed(c *call, parameters []*value.Ref) value.Value {
	items := make([]value.Item, len(parameters))
	c = &call{paren: c.paren, unseen: c.unseen, folded: new([4]recalled)}
	for i, ref := range parameters {
		if ref.Rest {
			items[i].Value = e.apply(e.positional(c, ref.Index), ref.Steps)
		} else {
			items[i].Value = e.apply(e.argument(c, ref.Index, ref.Keyword), ref.Steps)
		}
	}
	return value.List(items...)
}

// foreignCall is a call of a function that another file exports.
type foreignCall struct {
	module, function string
	paren            int
}

// foreignCalls lists the calls that the file makes to what it imports.
func (e *evaluator) foreignCalls() []foreignCall {
	if e.calls != nil {
		return e.calls
	}
	e.calls = []foreignCall{}
	for end := range e.tokens {
		paren := end
		if e.kind(end) == tLess {
			paren = e.callAfter(end - 1)
		}
		if e.kind(paren) != tParen || e.kind(paren+1) == tClose || e.kind(end-1) != tName && !e.closes(end-1, tParen) {
			continue
		}
		start := e.chainStart(end - 1)
		if root := start; e.kind(root) == tName && !e.mayBeImported(root) {
			continue
		}
		e.begin(60)
		for _, a := range e.expr(span{start, end}) {
			if link, ok := a.Only(value.Link); ok && link.Ref.Function == "" {
				e.calls = append(e.calls, linkedCall(link.Ref, e.dialect, paren))
			}
		}
	}
	return e.calls
}

func (u *unit) mayBeImported(name int) bool {
	b := u.bindingAt(name)
	return b == nil && u.word(name) == "require" || b != nil && slices.ContainsFunc(b.definitions, func(d *definition) bool {
		return d.kind == byImport || d.kind == byExpression && (u.is(d.source.lo, "require") || u.is(d.source.lo+1, "import"))
	})
}

func linkedCall(ref *value.Ref, dialect Dialect, paren int) foreignCall {
	c := foreignCall{module: ref.Module, function: "default", paren: paren}
	for i, step := range ref.Steps {
		if i > 0 && dialect == Python {
			c.module = c.module + "." + c.function
			if strings.Trim(ref.Module, ".") == "" && i == 1 {
				c.module = ref.Module + c.function
			}
		}
		c.function = step.Member
	}
	return c
}
