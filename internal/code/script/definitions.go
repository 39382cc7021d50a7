package script

import "slices"

// definitions returns every place where a variable gets a value.
func (u *unit) definitions(b *binding) []*definition {
	if b.assignmentsFound {
		return b.definitions
	}
	b.assignmentsFound = true
	declared := make([]int, 0, 16)
	for _, d := range b.definitions {
		declared = append(declared, d.source.lo, d.fallback.lo)
	}
	slices.Sort(declared)
	u.occurrences(b.name, u.inside(b.bracket), func(i int) {
		if _, isDeclared := slices.BinarySearch(declared, i+2); isDeclared {
			return
		}
		if u.assigns(i) && u.isReference(i) && u.bindingAt(i) == b {
			b.definitions = append(b.definitions, u.assignment(i))
		}
		if u.dialect != Python && i != b.declaredAt {
			if d := u.patternAssignment(i); d != nil && u.bindingAt(i) == b {
				b.definitions = append(b.definitions, d)
			}
		}
	})
	return b.definitions
}

// assigns reports whether the name at i begins a definition.
func (u *unit) assigns(i int) bool {
	k := u.kind(i + 1)
	if k == tDot && u.kind(i+3) == tParen {
		method := u.word(i + 2)
		return method == "push" || method == "append" || method == "extend"
	}
	return k == tAssign || k == tAddAssign
}

func (u *unit) assignment(i int) *definition {
	d := u.made.definitions.Next()
	switch {
	case u.kind(i+1) == tAssign:
		d.source = u.expression(i + 2)
	case u.kind(i+1) == tAddAssign:
		d.kind, d.source = byAppending, u.expression(i+2)
	case u.word(i+2) == "extend":
		d.kind, d.source = byExtending, u.inside(i+3)
	default:
		d.kind, d.source, d.rest = byAppending, span{i + 3, u.next(i + 3)}, true
	}
	d.at = d.source.hi
	return d
}

// patternAssignment returns what JavaScript gives the name at i in "[a, b] = c" or "for (a of b)", or nil.
func (u *unit) patternAssignment(i int) (found *definition) {
	target := i
	for depth := 0; depth < 4 && (u.kind(u.up(target)) == tSquare || u.kind(u.up(target)) == tBrace); depth++ {
		if k := u.kind(u.next(target)); k != tComma && k != tClose {
			break
		}
		target = u.up(target)
	}
	after := u.next(target)
	isLoop := u.kind(target-1) == tParen && (u.is(after, "of") || u.is(after, "in")) && u.endsHeader(u.partner(target-1))
	if !isLoop && (target == i || u.kind(after) != tAssign || u.chainStart(after-1) != target && !u.endsHeader(target-1)) {
		return nil
	}
	const widestPattern = 200
	d := definition{kind: byUnknown, at: after}
	switch {
	case after-target > widestPattern:
		return u.made.definitions.Keep(d)
	case !isLoop:
		d.kind, d.source = byExpression, u.expression(after+1)
		d.at = d.source.hi
	case u.is(after, "of"):
		d.kind, d.source = byIteration, u.expression(after+1)
	}
	u.jsTarget(span{target, after}, d, func(name int, d definition) {
		if name == i {
			found = u.made.definitions.Keep(d)
		}
	})
	return found
}

// reaching returns the definitions whose value a use can see: the nearest one that
// always runs before it, those in between, and those that a loop or another function brings.
func (u *unit) reaching(b *binding, use int) []*definition {
	all := u.definitions(b)
	if len(all) < 2 {
		return all
	}
	home := u.enclosingFunction(use)
	nearest := -1
	for _, d := range all {
		if d.at <= use && d.at > nearest && d.kind < byAppending && u.alwaysRuns(d, use) && u.enclosingFunction(d.at) == home {
			nearest = d.at
		}
	}
	if nearest < 0 {
		return all
	}
	end := use
	for bracket := u.up(use); bracket > nearest; bracket = u.up(bracket) {
		if u.isLoop(bracket) {
			end = u.partner(bracket)
		}
	}
	var visible []*definition
	for _, d := range all {
		if nearest <= d.at && d.at <= end || u.enclosingFunction(d.at) != home && d.kind != byParameter {
			visible = append(visible, d)
		}
	}
	return visible
}

// alwaysRuns reports whether a definition runs whenever a later use does.
func (u *unit) alwaysRuns(d *definition, use int) bool {
	anchor := d.at
	if !d.source.empty() && d.kind == byExpression {
		anchor = d.source.lo
		before := anchor - 3
		if u.dialect != Python && u.kind(before) != tSemi && u.kind(before) != tBrace && before != 0 && !isDeclarator(u.keyword(before)) {
			return false
		}
	}
	block := u.up(anchor)
	return block < use && use < u.partner(block) && u.word(anchor-1) != "||=" && u.word(anchor-1) != "??=" && !u.caseBetween(block, anchor, use)
}

// caseBetween reports whether a switch may jump to a place between two tokens of its body.
func (u *unit) caseBetween(body, from, to int) bool {
	if !u.closes(body-1, tParen) || !u.is(u.partner(body-1)-1, "switch") {
		return false
	}
	const farthest = 1000
	for i := from; i < to; i = u.next(i) {
		if to-from > farthest || u.is(i, "case") || u.is(i, "default") {
			return true
		}
	}
	return false
}

// mayBeUnset reports whether Python can get to a use while a module's or a class's name has no value, and so take the built-in.
func (u *unit) mayBeUnset(b *binding, use int) bool {
	if u.dialect != Python || b.bracket != 0 && !u.isClass(b.bracket) {
		return false
	}
	if !b.deletionsFound {
		b.deletionsFound = true
		u.uses(b, func(i int) { b.isDeleted = b.isDeleted || u.is(u.header(i), "del") })
	}
	const mostTried = 16
	return b.isDeleted || !slices.ContainsFunc(b.definitions[:min(len(b.definitions), mostTried)], func(d *definition) bool { return d.at <= use && u.alwaysRuns(d, use) })
}
