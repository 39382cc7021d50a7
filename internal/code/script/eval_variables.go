package script

import (
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/internal/code/value"
)

// variable folds a variable from the definitions that reach a use.
func (e *evaluator) variable(b *binding, definitions []*definition, use int) (v value.Value) {
	if len(definitions) == 1 && !definitions[0].kind.adds() && !b.isHandedOn && len(b.changes) == 0 {
		return e.define(definitions[0], b.name)
	}
	isExtended := false
	if e.steps -= len(definitions) / 4; e.steps < 0 {
		return e.cutShort()
	}
	for _, d := range definitions {
		if d.kind.adds() {
			isExtended = true
		} else {
			v = value.Either(v, e.define(d, b.name))
		}
	}
	switch {
	case isExtended && isList(v):
		v = e.extendedList(v, definitions, use)
	case isExtended:
		v = e.extendedString(v, definitions, use)
	}
	if b.isHandedOn && slices.ContainsFunc(v, hasMembers) {
		return e.afterChanges(v, e.allChanges(b))
	}
	return e.afterChanges(v, b.changes)
}

// extendedList takes every addition to be made, since each has elements to look at. Only the first can name a program, so any may be first.
func (e *evaluator) extendedList(start value.Value, definitions []*definition, use int) value.Value {
	starts := startsOf(definitions)
	height, firsts := len(e.stack), 0
	e.push(start)
	mayBeEmpty := slices.ContainsFunc(start, func(a *value.Alt) bool { return a.IsList() && len(a.Items()) == 0 })
	for _, d := range definitions {
		if d.kind.adds() {
			if e.push(e.define(d, "")); mayBeEmpty {
				firsts, mayBeEmpty = firsts+1, !e.surelyAdds(d, starts, use)
			}
		}
	}
	added := e.pop(height)
	v := sum(added)
	for first := 2; first <= min(firsts, value.MaxAlternatives+1); first++ {
		v = value.Union(v, sum(append([]value.Value{value.List()}, added[first:]...)))
	}
	return v
}

// extendedString follows each choice of a few additions that may be left out. Past that, or in a loop, only the start is known for sure.
func (e *evaluator) extendedString(start value.Value, definitions []*definition, use int) value.Value {
	const mostChoices = 2
	starts := startsOf(definitions)
	height, sure, choices, repeats := len(e.stack), 1, make([]int, 0, 4), false
	e.push(start)
	for _, d := range definitions {
		if d.kind != byAppending {
			continue
		}
		if e.push(e.define(d, "")); repeats || e.mayRepeat(d, starts) {
			repeats = true
		} else if !e.surelyAdds(d, starts, use) {
			choices = append(choices, len(e.stack)-height-1)
		} else if len(choices) == 0 {
			sure++
		}
	}
	pieces := e.pop(height)
	switch {
	case len(pieces) == 1:
		return start
	case addsNumbers(pieces):
		return value.Opaque
	case repeats || len(choices) > mostChoices:
		return value.Union(value.Concat(pieces...), continued(value.Concat(pieces[:sure]...)))
	}
	for _, i := range choices {
		pieces[i] = value.Union(pieces[i].OrOpaque(), value.Empty)
	}
	return value.Concat(pieces...)
}

// continued returns a string that starts as a value does.
func continued(start value.Value) value.Value {
	if slices.ContainsFunc(start, isNumber) {
		return value.Opaque
	}
	return value.Concat(start, value.Opaque)
}

// addsNumbers reports whether a sum may be one of numbers, which values do not tell from their digits.
func addsNumbers(operands []value.Value) bool {
	return slices.ContainsFunc(operands[0], isNumber) && slices.ContainsFunc(operands[1], isNumber)
}

func isNumber(a *value.Alt) bool {
	text, _ := a.Literal()
	return isDigits(text)
}

func isDigits(text string) bool {
	return text != "" && text[0] <= '9' && strings.Trim(text, "0123456789") == ""
}
