package value

import "slices"

// maxWeight bounds what a list holds at all depths, as lists that share lists can double with every line.
const maxWeight = 64 * MaxItems

// Item is an element of a list, or with Spread the elements of another.
type Item struct {
	Value  Value
	Spread bool
}

type list struct {
	items []Item
	// weight counts what the items hold at all depths.
	weight int
}

// List returns a list.
func List(items ...Item) Value {
	if len(items) > MaxItems {
		items = append(items[:MaxItems:MaxItems], Item{Value: Opaque, Spread: true})
	}
	block := &struct {
		Alt
		own list
	}{own: list{items: items}}
	a, l := &block.Alt, &block.own
	a.list, a.alone[0], a.key = l, a, 2
	for i, item := range items {
		weight := 1
		for _, inner := range item.Value {
			if weight++; inner.list != nil {
				weight += inner.list.weight
			}
		}
		if l.weight+weight > maxWeight {
			item, weight = Item{Value: Opaque, Spread: true}, 2
			l.items = append(items[:i:i], item)
		}
		l.weight, a.kinds, a.key = l.weight+weight, a.kinds|item.Value.kinds(), item.Value.mixInto(mixFlag(a.key, 0, item.Spread))
		if a.length = uint32(min(int(a.length)+item.Value.textLength(), allowedText)); i == len(l.items)-1 {
			break
		}
	}
	return a.Value()
}

// IsList reports whether the alternative is a list.
func (a *Alt) IsList() bool { return a.list != nil }

// Items returns a list's items.
func (a *Alt) Items() []Item {
	if a.list == nil {
		return nil
	}
	return a.list.items
}

// Elements returns what iterating over a value gives.
func Elements(v Value) Value {
	return v.Each(func(one Value) Value {
		if !one[0].IsList() {
			return Derived(one)
		}
		var set altSet
		for _, item := range one[0].Items() {
			if item.Spread {
				item.Value = Elements(item.Value)
			}
			set.addAll(item.Value)
		}
		return set.value()
	})
}

// Vectors returns the argument vectors that a list may be. A string counts as a list of itself.
func Vectors(v Value) [][]Value {
	var vectors [][]Value
	for _, a := range v {
		if !a.IsList() {
			vectors = append(vectors, []Value{a.Value()})
			continue
		}
		partial := [][]Value{make([]Value, 0, len(a.Items()))}
		for _, item := range a.Items() {
			if !item.Spread {
				for i := range partial {
					partial[i] = append(partial[i], item.Value.OrOpaque())
				}
				continue
			}
			tails := Vectors(item.Value)
			var longer [][]Value
			for _, head := range partial {
				for _, tail := range tails {
					if len(longer) < MaxAlternatives && len(head) < 4*MaxItems {
						longer = append(longer, slices.Concat(head, tail))
					}
				}
			}
			if len(longer) > 0 {
				partial = longer
			}
		}
		vectors = append(vectors, partial...)
	}
	return vectors
}

// AppendVector adds the arguments that some items are. It fails where Vectors is needed: at a list or a choice that is spread.
func AppendVector(argv []Value, items []Item) (_ []Value, ok bool) {
	for _, item := range items {
		if item.Spread && (len(item.Value) != 1 || item.Value[0].IsList()) {
			return argv, false
		}
		argv = append(argv, item.Value.OrOpaque())
	}
	return argv, true
}
