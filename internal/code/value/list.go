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
	// kinds, weight and text sum up the items, so that nobody has to search them.
	kinds        Kinds
	weight, text int
}

// List returns a list.
func List(items ...Item) Value {
	if len(items) > MaxItems {
		items = append(items[:MaxItems:MaxItems], Item{Value: Opaque, Spread: true})
	}
	block := &struct {
		alt [1]Alt
		list
	}{list: list{items: items}}
	for i, item := range items {
		weight := 1
		for j := range item.Value {
			if weight++; item.Value[j].list != nil {
				weight += item.Value[j].list.weight
			}
		}
		if block.weight += weight; block.weight > maxWeight {
			block.items = append(items[:i:i], Item{Value: Opaque, Spread: true})
			block.kinds, block.weight = block.kinds|1<<Unknown, block.weight-weight+2
			break
		}
		block.kinds, block.text = block.kinds|item.Value.kinds(), block.text+item.Value.textLength()
	}
	block.alt[0].list = &block.list
	return block.alt[:]
}

// IsList reports whether the alternative is a list.
func (a Alt) IsList() bool { return a.list != nil }

// Items returns a list's items.
func (a Alt) Items() []Item {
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
	for i, a := range v {
		if !a.IsList() {
			vectors = append(vectors, []Value{v[i : i+1 : i+1]})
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
