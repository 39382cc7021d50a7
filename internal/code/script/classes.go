package script

import "slices"

// classes holds what has been worked out about the classes of a file.
type classes struct {
	families map[int]*family
	users    map[*binding]*family
	fields   map[fieldKey]*field
	toSelf   map[int][]change
	// mentions lists where the name of a private method stands as a member.
	mentions map[string][]int
}

// family is a class with the classes and variables that can give its objects their fields.
type family struct {
	// bodies holds the class's own, then those of what extends it, and from firstBase on those of what these extend.
	bodies    []int
	firstBase int
	// holders are the names of the classes, and the variables that are given their objects.
	holders []*binding
}

type fieldKey struct {
	class int
	name  string
}

// field is what one class does to a field. Its changes are kept as the object sees them.
type field struct {
	// declared stands in the class's body, and assigned in its methods.
	declared, assigned []*definition
	changes            []change
}

// maxRelatives bounds the classes, and the holders, of a family.
const maxRelatives = 32

func (f *family) isTooLarge() bool {
	return len(f.bodies) > maxRelatives || len(f.holders) > maxRelatives
}

func withRelative[T comparable](known []T, relative T) []T {
	if len(known) > maxRelatives || slices.Contains(known, relative) {
		return known
	}
	return append(known, relative)
}

func (u *unit) family(class int) *family {
	if known := u.classes.families[class]; known != nil {
		return known
	}
	f := &family{bodies: []int{class}}
	setIn(&u.classes.families, class, f)
	for i := 0; i < len(f.bodies); i++ {
		users := u.usersOf(f.bodies[i])
		for _, body := range users.bodies {
			f.bodies = withRelative(f.bodies, body)
		}
		for _, holder := range users.holders {
			f.holders = withRelative(f.holders, holder)
		}
	}
	f.firstBase = len(f.bodies)
	for i := 0; i < len(f.bodies); i++ {
		u.addBases(f, f.bodies[i])
	}
	return f
}

// setIn sets a key of a map that most files never need.
func setIn[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// usersOf returns the classes that extend a class directly, and its holders.
func (u *unit) usersOf(class int) *family {
	name := u.header(class) + 1
	if u.kind(name-2) == tAssign {
		name -= 3
	}
	if u.keyword(name) == "" || u.bindingAt(name) == nil {
		return &family{}
	}
	b := u.bindingAt(name)
	if known := u.classes.users[b]; known != nil {
		return known
	}
	f := &family{holders: []*binding{b}}
	setIn(&u.classes.users, b, f)
	u.uses(b, func(i int) {
		equals := i - 1
		if u.is(equals, "new") {
			equals--
		}
		switch around := u.up(i); {
		case u.is(i-1, "extends") && u.isClass(u.bodyAfter(i)):
			f.bodies = withRelative(f.bodies, u.bodyAfter(i))
		case u.dialect == Python && u.kind(around) == tParen && u.is(around-2, "class") && u.kind(u.next(around)) == tBody:
			f.bodies = withRelative(f.bodies, u.next(around))
		case u.kind(equals) == tAssign && u.callAfter(i) > 0 && u.keyword(equals-1) != "" && u.bindingAt(equals-1) != nil:
			// Most objects are only used, and need not count.
			if holder := u.bindingAt(equals - 1); len(u.allChanges(holder)) > 0 {
				f.holders = withRelative(f.holders, holder)
			}
		}
	})
	return f
}

// addBases adds the classes of the file that a class extends.
func (u *unit) addBases(f *family, class int) {
	const longestHeader, mostDefinitions = 100, 8
	start := u.header(class) + 1
	if !u.is(start, "extends") {
		start++
	}
	for i := start; i < min(class, start+longestHeader); i++ {
		if u.keyword(i) == "" || u.bindingAt(i) == nil {
			continue
		}
		definitions := u.definitions(u.bindingAt(i))
		for _, d := range definitions[:min(len(definitions), mostDefinitions)] {
			if d.kind == byClass {
				f.bodies = withRelative(f.bodies, d.index)
			} else if d.kind == byExpression && u.is(d.source.lo, "class") && u.isClass(u.bodyAfter(d.source.lo)) {
				f.bodies = withRelative(f.bodies, u.bodyAfter(d.source.lo))
			}
		}
	}
}

func (u *unit) fieldIn(class int, name string) *field {
	if known := u.classes.fields[fieldKey{class, name}]; known != nil {
		return known
	}
	f := &field{}
	setIn(&u.classes.fields, fieldKey{class, name}, f)
	isFull := func() bool { return len(f.declared)+len(f.assigned) > maxDefinitions || len(f.changes) > maxChanges }
	u.occurrences(name, u.inside(class), func(i int) {
		switch {
		case isFull():
		case u.kind(i-1) == tDot && u.isSelf(i-2):
			u.useField(f, i)
		case u.kind(i-1) != tDot && u.up(i) == class:
			u.declareField(f, i)
		}
	})
	if isFull() {
		f.assigned = append(f.assigned, u.unknownAt(class))
	}
	return f
}

// changesToSelf returns what a class or an object literal does to "this". holderAt says what a mention of it holds, if that counts.
func (u *unit) changesToSelf(body int, holderAt func(i int) (holder span, counts bool)) []change {
	changes, isKnown := u.classes.toSelf[body]
	if isKnown {
		return changes
	}
	self := "this"
	if u.dialect == Python {
		self = "self"
	}
	u.occurrences(self, u.inside(body), func(i int) {
		if len(changes) > maxChanges {
			return
		}
		if holder, counts := holderAt(i); counts {
			if c := u.changeOf(holder, u.afterMembers(holder.hi)); c.op != 0 {
				changes = u.appendChange(changes, c)
			}
		}
	})
	setIn(&u.classes.toSelf, body, changes)
	return changes
}

// changesToAnyField returns the likes of "Object.assign(this, …)" and "setattr(self, …)" in a class.
func (u *unit) changesToAnyField(class int) []change {
	return u.changesToSelf(class, func(i int) (span, bool) {
		if u.word(i+2) == "__dict__" {
			return span{i, i + 3}, true
		}
		return span{i, i + 1}, u.kind(i+1) != tDot
	})
}

// changesByMethods returns what the methods of an object literal do to it.
func (u *unit) changesByMethods(brace int) []change {
	return u.changesToSelf(brace, func(i int) (span, bool) { return span{i, i + 1}, u.enclosingClass(i) < brace })
}

// declareField reads a name that stands in a class's body.
func (u *unit) declareField(f *field, i int) {
	class, body := u.up(i), 0
	switch {
	case u.is(i-1, "def"):
		body = u.find(span{i, u.partner(class)}, tBody)
	case u.callAfter(i) > 0 && u.kind(i-1) != tAssign:
		body = u.bodyAfter(i)
	default:
		if d := u.fieldAssignment(i); d != nil {
			// In a data class, and in those of its like, this is only the default.
			if f.declared = append(f.declared, d); u.dialect == Python && u.kind(i+1) == tColon && (u.closes(class-1, tParen) || u.isDecorated(u.header(class))) {
				f.declared = append(f.declared, u.unknownAt(i))
			}
		}
		return
	}
	d := u.unknownAt(i)
	if d.function = u.function(body); d.function != nil {
		d.kind = byFunction
	}
	f.declared = append(f.declared, d)
}

// useField reads "this.name", whose name is at i.
func (u *unit) useField(f *field, i int) {
	end := u.afterMembers(i + 1)
	if d := u.fieldAssignment(i); d != nil && !u.isAmongTargets(span{i - 2, end}) {
		f.assigned = append(f.assigned, d)
	} else if c := u.changeOf(span{i - 2, i - 1}, end); c.op != 0 {
		f.changes = u.appendChange(f.changes, c)
	}
}

// fieldAssignment returns what is assigned to a name, which may have a type, or nil.
func (u *unit) fieldAssignment(name int) *definition {
	startsStatement := u.kind(name-1) != tDot || u.dialect == Python && (u.kind(name-3) == tSemi || u.kind(name-3) == tBody)
	if k := u.kind(name + 1); k != tAssign && (k != tColon || !startsStatement) {
		return nil
	}
	statement := u.expression(name)
	equals := u.find(statement, tAssign)
	if equals == statement.hi {
		return nil
	}
	return u.made.definitions.Keep(definition{at: equals + 1, source: u.rightOf(equals)})
}

// isDecorated reports whether the Python definition that starts at a token has a decorator.
func (u *unit) isDecorated(start int) bool {
	return u.kind(start-1) == tSemi && u.word(u.header(start-1)) == "@"
}
