package script

import (
	"slices"

	"github.com/waybill-dev/waybill/internal/code/value"
)

// changed is an object, or something of another file, with what the code does to it. Changes are folded when a member is read.
type changed struct {
	original *value.Alt
	changes  *[]change
	frame    *frame
	// layers counts the variables that have added their changes.
	layers int
}

const maxLayers = 8

// unknownList stands for a list that was changed in a way that is not followed.
var unknownList = value.List(value.Item{Value: value.Opaque, Spread: true})

// hasMembers reports whether a value is one whose members are followed.
func hasMembers(a *value.Alt) bool {
	switch a.Thing.(type) {
	case object, instance, changed:
		return true
	}
	return a.IsList()
}

// afterChanges returns what a value may be after any of some changes. Their order is not followed.
func (e *evaluator) afterChanges(v value.Value, changes []change) value.Value {
	if len(changes) == 0 {
		return v
	}
	if e.steps -= len(changes); e.steps < 0 {
		return value.Union(v, e.cutShort())
	}
	return v.Each(func(one value.Value) value.Value {
		_, isLink := one[0].Only(value.Link)
		arg, isArg := one[0].Only(value.Arg)
		switch {
		case one[0].IsList():
			return e.changedList(one, changes)
		case isArg && arg.Ref.Rest:
			return value.Union(one, value.Derived(one))
		case hasMembers(one[0]) || isLink && slices.ContainsFunc(changes, func(c change) bool { return len(c.path) > 0 }):
			inner, _ := one[0].Thing.(changed)
			if inner.layers == maxLayers {
				return value.Union(one, value.Opaque)
			}
			return value.Thing(changed{one[0], new(changes), e.frame, inner.layers + 1})
		}
		return e.changedAddress(one, changes)
	})
}

// changedAddress follows the stores that send a URL object elsewhere.
func (e *evaluator) changedAddress(address value.Value, changes []change) value.Value {
	for _, c := range changes {
		if c.op != storing || len(c.path) != 1 {
			continue
		}
		switch c.path[0] {
		case "host", "hostname":
			address = value.Union(address, value.Concat(value.String("https://"), e.define(c.with, ""), value.Slash))
		case "href", "full_url":
			address = value.Union(address, e.define(c.with, ""))
		}
	}
	return address
}

// changedMember folds a member of something that was changed, from the value that it had at first.
func (e *evaluator) changedMember(v value.Value, changes []change, name string) value.Value {
	var deeper []change
	e.steps -= len(changes) / 8
	for _, c := range changes {
		switch {
		case len(c.path) == 0 && c.op == merging:
			v = value.Union(v, e.mergedMember(c.with, name))
		case len(c.path) == 0 || c.path[0] != name && c.path[0] != anyMember && name != anyMember:
		case len(c.path) > 1 || c.op != storing:
			c.path = c.path[1:]
			deeper = append(deeper, c)
		case c.path[0] == anyMember && name != anyMember:
			v = value.Union(v, value.Derived(e.define(c.with, name)))
		default:
			v = value.Union(v, e.define(c.with, name))
		}
	}
	if len(deeper) > 0 {
		v = v.OrOpaque()
	}
	if slices.ContainsFunc(deeper, func(c change) bool { return len(c.path) == 0 && c.op == appending }) {
		v = v.Each(func(one value.Value) value.Value {
			if !one[0].IsString() {
				return one
			}
			return value.Union(one, continued(one))
		})
	}
	return e.afterChanges(v, deeper)
}

// mergedMember folds a member of the arguments of Object.assign or of a dictionary's update.
func (e *evaluator) mergedMember(d *definition, name string) (v value.Value) {
	if d.source.empty() {
		return nil
	} else if e.depth > maxDepth {
		return e.cutShort()
	}
	e.depth += maxDepth / 4
	for _, a := range e.commaSeparated(e.up(d.source.lo)) {
		switch {
		case a.lo < d.source.lo:
		case a.spread:
			v = value.Union(v, value.Opaque)
		case a.keyword == "" || a.keyword == anyMember:
			v = value.Union(v, e.member(e.expr(a.span), name))
		case a.keyword == name || name == anyMember:
			v = value.Union(v, e.expr(a.span))
		}
	}
	e.depth -= maxDepth / 4
	return v
}

// changedList returns the lists that one may become. Once elements may have moved, their places are not known.
func (e *evaluator) changedList(list value.Value, changes []change) value.Value {
	items, inside := slices.Clone(list[0].Items()), insideElements(changes)
	for i := range items {
		if slices.ContainsFunc(items[i].Value, hasMembers) {
			items[i].Value = e.afterChanges(items[i].Value, inside)
		}
	}
	var others value.Value
	known, hasMoved := len(items), false
	if first := slices.IndexFunc(items, func(item value.Item) bool { return item.Spread }); first >= 0 {
		known = first
	}
	for _, c := range changes {
		switch {
		case len(c.path) == 0 && c.op == appending:
			items = append(items, value.Item{Value: e.define(c.with, ""), Spread: true})
		case len(c.path) == 1 && (c.op == storing || c.op == appending && !list.Holds(value.Things)):
			if index, isIndex := asIndex(c.path[0]); isIndex && index < known && c.op == storing {
				items[index].Value = value.Union(items[index].Value, e.define(c.with, ""))
			} else {
				others = value.Union(others, unknownList)
			}
		}
	}
	for _, c := range changes {
		if len(c.path) > 0 || c.op != inserting && c.op != shifting && c.op != reordering {
			continue
		}
		switch hasMoved = true; {
		case c.op == shifting && known > 0:
			others = value.Union(others, value.List(items[1:]...))
		case c.op == inserting && 0 <= c.index && c.index <= known:
			others = value.Union(others, value.List(slices.Insert(slices.Clone(items), c.index, value.Item{Value: e.define(c.with, ""), Spread: true})...))
		case c.op == inserting:
			others = value.Union(others, unknownList)
		}
	}
	if list = value.Union(value.List(items...), others); hasMoved {
		return unordered(list)
	}
	return list
}

// insideElements returns the changes that reach into a list's elements, as those see them.
func insideElements(changes []change) (inside []change) {
	for _, c := range changes {
		if len(c.path) > 1 || len(c.path) == 1 && c.op != storing {
			c.path = c.path[1:]
			inside = append(inside, c)
		}
	}
	return inside
}

// unordered returns lists with the same elements, at places that are not known.
func unordered(lists value.Value) value.Value {
	if !isList(lists) {
		return lists
	}
	return value.List(value.Item{Value: lists, Spread: true})
}
