package script

import (
	"math"
	"slices"
)

// reaching returns the definitions whose value a use can see: the nearest one that
// always runs before it, those in between, and those that a loop or another function brings.
func (u *unit) reaching(b *binding, use int) []*definition {
	all := u.definitions(b)
	if len(all) < 2 || len(all) > maxDefinitions {
		return all
	}
	home := u.enclosingFunction(use)
	nearest := -1
	for _, d := range all {
		if d.at <= use && d.at > nearest && d.kind < byAppending && u.alwaysRuns(d, use) && u.functionOf(d) == home {
			nearest = d.at
		}
	}
	if nearest < 0 {
		return all
	}
	end := use
	for i := use; i > nearest; i = u.up(i) {
		end = max(end, u.loopAround(i).hi)
	}
	var visible []*definition
	for _, d := range all {
		if nearest <= d.at && d.at <= end || u.functionOf(d) != home && d.kind != byParameter {
			visible = append(visible, d)
		}
	}
	return visible
}

// functionOf returns the body of the function that a definition is in, or 0. Its own place may be the token that closes that.
func (u *unit) functionOf(d *definition) int {
	if d.source.empty() {
		return u.enclosingFunction(d.at)
	}
	return u.enclosingFunction(d.source.lo)
}

// loopAround returns the loop that repeats a token and stands at the same level, or nothing.
func (u *unit) loopAround(i int) span {
	start, rest := u.header(i), span{i, u.partner(u.up(i))}
	if u.dialect == Python {
		if u.is(start, "while") || u.is(start, "for") && u.kind(i) == tBody {
			return span{start, u.find(rest, tSemi)}
		}
		return span{}
	}
	for ; start < i; start = u.next(start) {
		if !u.is(start, "for") && !u.is(start, "while") && !u.is(start, "do") {
			continue
		}
		for _, body := range []int{i, u.next(i)} {
			if u.kind(body) == tBrace && u.isLoop(body) {
				return span{start, u.next(body)}
			}
		}
		return span{start, u.find(rest, tSemi)}
	}
	return span{}
}

// startsOf returns the places of the first and the last definition that give a value afresh.
func startsOf(definitions []*definition) span {
	starts := span{lo: math.MaxInt}
	for _, d := range definitions {
		if !d.kind.adds() {
			starts = span{min(starts.lo, d.at), max(starts.hi, d.at)}
		}
	}
	return starts
}

// surelyAdds reports whether an addition is made before a use, whichever value the variable starts with.
func (u *unit) surelyAdds(d *definition, starts span, use int) bool {
	return starts.hi <= d.at && d.at <= use && u.alwaysRuns(d, use) && u.functionOf(d) == u.enclosingFunction(use)
}

// mayRepeat reports whether an addition can be made again and again to the value that the variable starts with.
func (u *unit) mayRepeat(d *definition, starts span) bool {
	for i := d.source.lo; i > starts.lo; i = u.up(i) {
		if u.loopAround(i).lo >= starts.lo || u.function(i) != nil {
			return true
		}
	}
	return d.at < starts.lo
}

// alwaysRuns reports whether a definition runs whenever a later use does.
func (u *unit) alwaysRuns(d *definition, use int) bool {
	anchor := d.at
	if !d.source.empty() && (d.kind == byExpression || d.kind.adds()) {
		if anchor = d.source.lo; d.kind.adds() {
			anchor = d.index + 2
		}
		before := anchor - 3
		if u.dialect != Python && u.kind(before) != tSemi && u.kind(before) != tBrace && before != 0 && !isDeclarator(u.keyword(before)) {
			return false
		}
	}
	block := u.up(anchor)
	return block < use && use < u.partner(block) && (u.kind(anchor-1) != tAssign || len(u.word(anchor-1)) < len("||=")) && !u.caseBetween(block, anchor, use)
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
