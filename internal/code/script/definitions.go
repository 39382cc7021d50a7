package script

import (
	"slices"
	"strings"
)

// maxDefinitions is how many definitions of one variable are followed. One more, which is unknown, stands for the rest.
const maxDefinitions = 200

// definitions returns every place where a variable gets a value.
func (u *unit) definitions(b *binding) []*definition {
	if b.assignmentsFound {
		return b.definitions
	}
	if b.assignmentsFound = true; u.isFixed(b) {
		return b.definitions
	}
	declared := make([]int, 0, 16)
	for _, d := range b.definitions {
		declared = append(declared, d.source.lo, d.fallback.lo)
	}
	slices.Sort(declared)
	u.occurrences(b.name, u.inside(b.bracket), func(i int) {
		if len(b.definitions) > maxDefinitions {
			return
		}
		if _, isDeclared := slices.BinarySearch(declared, i+2); !isDeclared && u.isReference(i) {
			u.readUse(b, i)
		}
		if u.dialect != Python && i != b.declaredAt {
			if d := u.patternAssignment(i); d != nil && u.bindingAt(i) == b {
				b.definitions = append(b.definitions, d)
			}
		}
	})
	if len(b.definitions) > maxDefinitions {
		b.definitions = append(b.definitions[:maxDefinitions], u.unknownAt(b.declaredAt))
	}
	return b.definitions
}

// isFixed reports whether a name is that of a Python module's function or library, and in no global statement. That spares a search of the whole file.
func (u *unit) isFixed(b *binding) bool {
	if u.dialect != Python || b.bracket != 0 || len(b.definitions) != 1 {
		return false
	}
	if d := b.definitions[0]; d.kind != byFunction && (d.kind != byImport || libraryNamed(d.module, Python) == "") {
		return false
	}
	if !u.globalsFound {
		u.globalsFound = true
		u.occurrences("global", u.inside(0), func(i int) {
			for i++; u.kind(i) == tName && !u.is(i, "global"); i += 2 {
				setIn(&u.globals, u.word(i), true)
				if u.kind(i+1) != tComma {
					break
				}
			}
		})
	}
	return !u.globals[b.name]
}

// readUse adds what the name at i does to a variable, if it stands for that one. Scopes are the costly part, so they are asked last.
func (u *unit) readUse(b *binding, i int) {
	end := u.afterMembers(i + 1)
	switch {
	case end == i+1 && u.assigns(i):
		if u.bindingAt(i) == b {
			b.definitions = append(b.definitions, u.assignment(i))
		}
	case u.dialect == Python && u.namesOuter(i):
		if s := u.scope(u.enclosingFunction(i)); len(s.outer[b.name]) > 0 && u.bindingAt(i) == b {
			b.definitions = append(b.definitions, s.outer[b.name]...)
			s.outer[b.name] = nil
		}
	case len(b.changes) <= maxChanges:
		if c := u.changeOf(span{i, i + 1}, end); c.op == 0 {
			b.isHandedOn = b.isHandedOn || u.receiverOf(span{i, end}) != 0
		} else if u.bindingAt(i) == b {
			b.changes = u.appendChange(b.changes, c)
		}
	}
}

// namesOuter reports whether a name stands in a Python global or nonlocal statement.
func (u *unit) namesOuter(i int) bool {
	const longest = 200
	first := i
	for u.kind(first-1) == tComma && u.kind(first-2) == tName && i-first < longest {
		first -= 2
	}
	return u.is(first-1, "global") || u.is(first-1, "nonlocal")
}

// assigns reports whether the name at i begins a definition.
func (u *unit) assigns(i int) bool {
	k := u.kind(i + 1)
	if k == tDot && u.kind(i+3) == tParen {
		method := u.word(i + 2)
		return method == "push" || method == "append" || method == "extend"
	}
	return k == tAssign || k == tAddAssign || u.calculates(span{i, i + 1})
}

// calculates reports whether an operator such as "++" or "-=" changes an operand.
func (u *unit) calculates(operand span) bool {
	if u.kind(operand.lo-1) == tOperator && u.dialect != Python && (u.word(operand.lo-1) == "++" || u.word(operand.lo-1) == "--") && u.kind(operand.hi) != tDot {
		return true
	}
	if u.kind(operand.hi) != tOperator {
		return false
	}
	switch operator := u.word(operand.hi); operator {
	case "==", "===", "!=", "!==", "<=", ">=":
		return false
	case "++", "--":
		return true
	default:
		return strings.HasSuffix(operator, "=")
	}
}

// assignment reads what follows the last token of a target.
func (u *unit) assignment(i int) *definition {
	d := u.made.definitions.Next()
	switch {
	case u.kind(i+1) == tAssign:
		d.source = u.rightOf(i + 1)
	case u.kind(i+1) == tAddAssign:
		d.kind, d.source = byAppending, u.rightOf(i+1)
	case u.dialect == Python && u.word(i+1) == "/=":
		d.kind, d.source = byJoining, u.expression(i+2)
	case u.kind(i+1) != tDot:
		d.kind, d.at = byUnknown, i
		return d
	case u.word(i+2) == "extend":
		d.kind, d.source = byExtending, u.inside(i+3)
	default:
		d.kind, d.source = byListing, u.inside(i+3)
	}
	d.at, d.index = d.source.hi, i
	return d
}

// rightOf returns what an assignment's operator assigns. In "a ? b = c : d" that ends at the colon.
func (u *unit) rightOf(operator int) span {
	source := u.expression(operator + 1)
	if u.dialect == Python {
		return source
	}
	// In TypeScript, other colons start types.
	if before := u.kind(u.chainStart(operator-1) - 1); u.dialect != JavaScript && before != tQuestion && before != tColon {
		return source
	}
	for i, open := source.lo, 0; i < source.hi; i = u.next(i) {
		if u.kind(i) == tQuestion {
			open++
		} else if u.kind(i) == tColon {
			if open--; open < 0 {
				return span{source.lo, i}
			}
		}
	}
	return source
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
