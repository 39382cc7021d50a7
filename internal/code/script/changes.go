package script

import "strconv"

// change is a statement that alters an object or a list, rather than the variable that holds it.
type change struct {
	op changeOp
	// path leads from the variable to what is altered.
	path []string
	// with is what is put there.
	with *definition
	// index is where it is inserted.
	index int
}

type changeOp int

const (
	storing    changeOp = iota + 1
	appending           // to a string or a list
	inserting           // into a list
	merging             // the members of other objects
	shifting            // drops a list's first element
	reordering          // moves or drops a list's elements
)

// maxChanges is how many changes of one variable are followed. With more, its members are unknown too.
const maxChanges = 32

func (u *unit) appendChange(changes []change, c change) []change {
	switch {
	case len(changes) > maxChanges:
		return changes
	case len(changes) == maxChanges:
		c = change{op: storing, path: []string{anyMember}, with: u.unknownAt(0)}
	}
	return append(changes, c)
}

func (u *unit) unknownAt(i int) *definition {
	return u.made.definitions.Keep(definition{kind: byUnknown, at: i})
}

// afterMembers returns the token after the members and subscripts that start at i. Of methods, only those that pick from a dictionary count.
func (u *unit) afterMembers(i int) int {
	for range maxSteps {
		switch k := u.kind(i); {
		case k == tDot && u.kind(i+1) == tName && u.kind(i+2) != tParen:
			i += 2
		case k == tSquare:
			i = u.partner(i) + 1
		case k == tDot && u.dialect == Python && (u.word(i+1) == "get" || u.word(i+1) == "setdefault") && (u.kind(u.next(i+2)) == tDot || u.kind(u.next(i+2)) == tSquare):
			i = u.next(i + 2)
		default:
			return i
		}
	}
	return i
}

// pathIn returns the names of some members and subscripts.
func (u *unit) pathIn(members span) (path []string) {
	for i := members.lo; i < members.hi; i = u.next(i) {
		switch k := u.kind(i); {
		case k == tSquare:
			path = append(path, u.writtenKey(u.inside(i)))
		case k == tParen:
			path = append(path, u.writtenKey(u.expression(i+1)))
		case k == tName && u.kind(i+1) != tParen:
			path = append(path, u.word(i))
		}
	}
	return path
}

func (u *unit) writtenKey(key span) string {
	if key.hi != key.lo+1 || u.kind(key.lo) == tName {
		return anyMember
	}
	return u.key(key.lo)
}

// changeOf reads what is done to the holder of a value, a name or a field, which has members up to token end.
func (u *unit) changeOf(holder span, end int) (c change) {
	members := span{holder.hi, end}
	switch k := u.kind(end); {
	case k == tDot && u.kind(end+2) == tParen:
		return u.methodChange(members)
	case u.kind(holder.lo-1) == tParen && k == tComma && u.word(holder.lo-2) == "assign" && u.is(holder.lo-4, "Object"):
		sources := span{end + 1, u.partner(holder.lo - 1)}
		c = change{op: merging, with: u.made.definitions.Keep(definition{kind: byMerging, at: end, source: sources})}
	case u.kind(holder.lo-1) == tParen && k == tComma && u.setsMember(holder.lo-2):
		return change{op: storing, path: append(u.pathIn(members), u.writtenKey(u.expression(end+1))), with: u.unknownAt(end)}
	case members.empty():
		return c
	case u.dialect == Python && u.is(holder.lo-1, "del") && u.closes(end-1, tSquare):
		return change{op: shifting, path: u.pathIn(span{members.lo, u.partner(end - 1)})}
	case u.isAmongTargets(span{holder.lo, end}) || u.calculates(span{holder.lo, end}):
		c = change{op: storing, with: u.unknownAt(end)}
	case k == tAssign && u.kind(end-1) == tClose && u.kind(u.partner(end-1)+1) == tNumber && u.kind(u.partner(end-1)+2) == tColon:
		index, _ := strconv.Atoi(u.word(u.partner(end-1) + 1))
		return change{op: inserting, path: u.pathIn(span{members.lo, u.partner(end - 1)}), with: u.assignment(end - 1), index: index}
	case k == tAssign:
		c = change{op: storing, with: u.assignment(end - 1)}
	case k == tAddAssign:
		c = change{op: appending, with: u.assignment(end - 1)}
	default:
		return c
	}
	c.path = u.pathIn(members)
	return c
}

// setsMember reports whether a function's name is that of one which takes an object, a key and a value.
func (u *unit) setsMember(name int) bool {
	return u.is(name, "setattr") || u.word(name) == "set" && u.is(name-2, "Reflect") || u.word(name) == "defineProperty" && u.kind(name-1) == tDot
}

// isAmongTargets reports whether a member is one of several things that a statement assigns to.
func (u *unit) isAmongTargets(member span) bool {
	around, before, after := u.up(member.lo), u.kind(member.lo-1), u.kind(member.hi)
	if u.dialect != Python {
		return (before == tComma || before == tColon || before.opens()) && (after == tComma || after == tClose) &&
			(u.kind(around) == tSquare || u.kind(around) == tBrace) && u.kind(u.next(around)) == tAssign && u.chainStart(u.partner(around)) == around
	}
	if around != 0 && u.kind(around) != tBody || after != tComma {
		return before == tComma && after == tAssign
	}
	const farthest = 40
	i := member.hi
	for i < member.hi+farthest && (u.kind(i) == tComma || u.kind(i) == tName || u.kind(i) == tDot || u.kind(i) == tSquare) {
		i = u.next(i)
	}
	return u.kind(i) == tAssign
}

// methodChange reads the call of a method that follows some members.
func (u *unit) methodChange(members span) (c change) {
	paren := members.hi + 2
	given := func(kind definitionKind, source span) *definition {
		return u.made.definitions.Keep(definition{kind: kind, at: paren, source: source})
	}
	switch method := u.word(paren - 1); method {
	case "push", "append", "extend":
		c = change{op: appending, with: u.assignment(members.hi - 1)}
	case "unshift":
		c = change{op: inserting, with: u.assignment(members.hi - 1)}
	case "insert", "splice", "fill":
		c = change{op: inserting, with: u.unknownAt(paren), index: -1}
		if index, err := strconv.Atoi(u.word(paren + 1)); err == nil && method == "insert" && u.kind(paren+2) == tComma {
			c.with, c.index = given(byListing, span{paren + 3, u.partner(paren)}), index
		} else if method == "splice" && len(u.commaSeparated(paren)) <= 2 {
			c.op = shifting
		}
	case "update":
		c = change{op: merging, with: given(byMerging, u.inside(paren))}
	case "setdefault":
		if arguments := u.commaSeparated(paren); len(arguments) == 2 {
			return change{op: storing, path: append(u.pathIn(members), u.writtenKey(arguments[0].span)), with: given(byExpression, arguments[1].span)}
		}
	case "pop":
		if u.word(paren+1) == "0" {
			c.op = shifting
		} else if !u.inside(paren).empty() {
			c.op = reordering
		}
	case "shift", "remove":
		c.op = shifting
	case "sort", "reverse", "clear":
		c.op = reordering
	}
	if c.op != 0 {
		c.path = u.pathIn(members)
	}
	return c
}
