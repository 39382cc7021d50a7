package script

import "slices"

// family is a class with the classes and variables that can give its objects their fields.
type family struct {
	// bodies holds the class's own, then those of what extends it, and from firstBase on those of what these extend.
	bodies    []int
	firstBase int
	// holders are the class's name, and the variables that are given an object of it.
	holders []*binding
	fields  map[string]*binding
}

// maxRelatives bounds the classes, and the holders, of a family.
const maxRelatives = 32

func (u *unit) family(class int) *family {
	if known := u.families[class]; known != nil {
		return known
	}
	if u.families == nil {
		u.families = map[int]*family{}
	}
	f := &family{bodies: []int{class}, fields: map[string]*binding{}}
	u.families[class] = f
	for i := 0; i < len(f.bodies) && i < maxRelatives; i++ {
		u.addUsers(f, f.bodies[i])
	}
	f.firstBase = len(f.bodies)
	for i := 0; i < len(f.bodies) && i < maxRelatives; i++ {
		u.addBases(f, f.bodies[i])
	}
	return f
}

func (f *family) add(class int) {
	if len(f.bodies) <= maxRelatives && !slices.Contains(f.bodies, class) {
		f.bodies = append(f.bodies, class)
	}
}

// addUsers adds the classes that extend a class, and its holders.
func (u *unit) addUsers(f *family, class int) {
	name := u.header(class) + 1
	if u.kind(name-2) == tAssign {
		name -= 3
	}
	if u.keyword(name) == "" || u.bindingAt(name) == nil {
		return
	}
	f.holders = append(f.holders, u.bindingAt(name))
	u.uses(u.bindingAt(name), func(i int) {
		equals := i - 1
		if u.is(equals, "new") {
			equals--
		}
		switch around := u.up(i); {
		case u.is(i-1, "extends") && u.isClass(u.bodyAfter(i)):
			f.add(u.bodyAfter(i))
		case u.dialect == Python && u.kind(around) == tParen && u.is(around-2, "class") && u.kind(u.next(around)) == tBody:
			f.add(u.next(around))
		case u.kind(equals) == tAssign && u.callAfter(i) > 0 && u.keyword(equals-1) != "" && len(f.holders) <= maxRelatives:
			if holder := u.bindingAt(equals - 1); holder != nil && !slices.Contains(f.holders, holder) {
				f.holders = append(f.holders, holder)
			}
		}
	})
}

// addBases adds the classes of the file that a class extends.
func (u *unit) addBases(f *family, class int) {
	for i := u.header(class) + 2; i < class; i++ {
		if u.keyword(i) == "" || u.bindingAt(i) == nil {
			continue
		}
		for _, d := range u.bindingAt(i).definitions {
			if d.kind == byClass {
				f.add(d.index)
			} else if d.kind == byExpression && u.is(d.source.lo, "class") && u.isClass(u.bodyAfter(d.source.lo)) {
				f.add(u.bodyAfter(d.source.lo))
			}
		}
	}
}

// fieldOf returns a field of a class's objects as a variable, with all that gives it a value.
func (u *unit) fieldOf(class int, name string) *binding {
	f := u.family(class)
	if known := f.fields[name]; known != nil {
		return known
	}
	b := u.made.bindings.Keep(binding{name: name, bracket: class, declaredAt: class, assignmentsFound: true})
	f.fields[name] = b
	overrides := false
	for place, body := range f.bodies {
		u.occurrences(name, u.inside(body), func(i int) {
			switch before := len(b.definitions); {
			case u.kind(i-1) == tDot && u.isSelf(i-2):
				u.useField(b, i)
			case u.kind(i-1) != tDot && u.up(i) == body && (place < f.firstBase || !overrides):
				u.declareField(b, i)
				overrides = overrides || place == 0 && len(b.definitions) > before
			}
		})
	}
	for _, holder := range f.holders {
		for _, c := range u.changes(holder, 0) {
			u.addChange(b, c)
		}
	}
	if len(f.bodies) > maxRelatives || len(f.holders) > maxRelatives {
		b.definitions = append(b.definitions, u.unknownAt(class))
	}
	return b
}

// declareField reads a name that stands in a class's body.
func (u *unit) declareField(b *binding, i int) {
	body := 0
	switch class := u.up(i); {
	case u.is(i-1, "def"):
		body = u.find(span{i, u.partner(class)}, tBody)
	case u.callAfter(i) > 0 && u.kind(i-1) != tAssign:
		body = u.bodyAfter(i)
	default:
		// In a data class, and in those of its like, this is only the default.
		if u.assignField(b, i) && u.dialect == Python && u.kind(i+1) == tColon && (u.closes(class-1, tParen) || u.isDecorated(u.header(class))) {
			b.definitions = append(b.definitions, u.unknownAt(i))
		}
		return
	}
	d := u.unknownAt(i)
	if d.function = u.function(body); d.function != nil {
		d.kind = byFunction
	}
	b.definitions = append(b.definitions, d)
}

// useField reads "this.name", whose name is at i. Changes are kept as the object sees them.
func (u *unit) useField(b *binding, i int) {
	end := u.afterMembers(i + 1)
	if end == i+1 && !u.isAmongTargets(span{i - 2, end}) && u.assignField(b, i) {
		return
	}
	if c := u.changeOf(span{i - 2, i - 1}, end); c.op != 0 {
		u.addChange(b, c)
	}
}

func (u *unit) assignField(b *binding, name int) (isAssigned bool) {
	if k := u.kind(name + 1); k != tAssign && k != tColon {
		return false
	}
	statement := u.expression(name)
	equals := u.find(statement, tAssign)
	if equals < statement.hi {
		b.definitions = append(b.definitions, u.made.definitions.Keep(definition{at: equals + 1, source: span{equals + 1, statement.hi}}))
	}
	return equals < statement.hi
}

// isDecorated reports whether the Python definition that starts at a token has a decorator.
func (u *unit) isDecorated(start int) bool {
	return u.kind(start-1) == tSemi && u.word(u.header(start-1)) == "@"
}
