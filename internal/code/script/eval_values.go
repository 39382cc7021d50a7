package script

import (
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/internal/code/value"
)

func isList(v value.Value) bool { return len(v) > 0 && v[0].IsList() }

// sum folds a + b + …. Strings are joined at once, since one by one would combine their alternatives again for each.
func sum(operands []value.Value) value.Value {
	firstList := slices.IndexFunc(operands, isList)
	switch {
	case len(operands) == 0:
		return nil
	case len(operands) == 1:
		return operands[0]
	case addsNumbers(operands):
		return value.Opaque
	case firstList < 0:
		return value.Concat(operands...)
	}
	start := max(firstList, 1)
	items := append(make([]value.Item, 0, 1+len(operands)-start), value.Item{Value: sum(operands[:start]).OrOpaque(), Spread: true})
	for _, next := range operands[start:] {
		items = append(items, value.Item{Value: next, Spread: true})
	}
	return value.List(items...)
}

// percentFormat folds Python's "text %s" % values.
func percentFormat(format, values value.Value) value.Value {
	text, ok := format.Literal()
	if !ok {
		return value.Derived(format)
	}
	arguments := []value.Value{values}
	if vectors := value.Vectors(values); isList(values) && len(vectors) == 1 {
		arguments = vectors[0]
	}
	pieces := strings.Split(text, "%")
	out := []value.Value{value.String(pieces[0])}
	for i, piece := range pieces[1:] {
		if piece == "" || piece[0] != 's' && piece[0] != 'd' || i >= len(arguments) {
			return value.Concat(append(out, value.Opaque)...)
		}
		out = append(out, arguments[i], value.String(piece[1:]))
	}
	return value.Concat(out...)
}

// joinPath folds Python's a / b.
func joinPath(elements []value.Value) value.Value {
	if len(elements) == 1 {
		return asPath(elements[0])
	}
	return value.JoinPath(elements)
}

func asPath(v value.Value) value.Value {
	return v.OrOpaque().Each(func(one value.Value) value.Value {
		if !one[0].IsString() {
			one = value.Opaque
		}
		return one[0].AsPath(true)
	})
}

// plain makes a value fit to leave its file: what only an evaluator understands becomes unknown.
func plain(v value.Value) value.Value {
	if !v.Holds(value.Things) {
		return v
	}
	return v.Each(func(one value.Value) value.Value {
		switch thing, isChanged := one[0].Thing.(changed); {
		case isChanged:
			return plain(thing.original.Value())
		case one[0].Thing != nil:
			return value.Opaque
		case !one.Holds(value.Things):
			return one
		}
		items := slices.Clone(one[0].Items())
		for i := range items {
			items[i].Value = plain(items[i].Value)
		}
		return value.List(items...)
	})
}
