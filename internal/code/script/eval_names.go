package script

import (
	"slices"
	"strconv"
	"strings"

	"github.com/waybill-dev/waybill/internal/code/value"
)

// name folds a variable, a keyword or a global.
func (e *evaluator) name(i int) value.Value {
	n := e.note(i)
	if n.known&reachingKnown != 0 {
		return e.variable(n.binding, n.reaching, i)
	}
	word := e.word(i)
	switch {
	case e.dialect == Python && word == "None", e.dialect != Python && (word == "null" || word == "undefined"):
		return nil
	case e.isSelf(i) && e.enclosingClass(i) != 0:
		return value.Thing(instance{e.enclosingClass(i), e.frame})
	case word == "__require":
		return value.Thing(library("require"))
	}
	b := e.bindingAt(i)
	if b == nil {
		if n.value == nil {
			n.value = e.globalValue(word)
		}
		return n.value
	}
	n.reaching, n.known = e.reaching(b, i), n.known|reachingKnown
	return e.variable(b, n.reaching, i)
}

func (u *unit) globalValue(name string) value.Value {
	if u.dialect == Python {
		for _, star := range u.scope(0).stars {
			if known := library(star).member(name); known.isKnown() {
				return value.Thing(known)
			}
		}
	}
	return libraryValue(library(name))
}

func (e *evaluator) definitionValue(d *definition, name string) value.Value {
	var v value.Value
	switch d.kind {
	case byExpression, byAppending, byExtending:
		v = e.expr(d.source)
	case byListing:
		v = e.list(d.source)
	case byJoining:
		v = joinPath(append([]value.Value{e.name(d.source.lo - 2)}, e.operands(d.source, tSlash)...))
	case byIteration:
		v = e.elements(e.expr(d.source))
	case byParameter:
		v = e.parameter(d, name)
	case byFunction:
		v = e.closure(d.function.body)
	case byClass:
		v = value.Thing(instance{class: d.index})
	case byImport:
		v = e.imported(d.module)
	default:
		v = value.Opaque
	}
	for _, member := range d.members {
		v = e.member(v, member)
	}
	if !d.fallback.empty() && (len(v) == 0 || !isKnown(v)) {
		v = value.Union(v, e.expr(d.fallback))
	}
	return v
}

// isKnown reports whether a value was certainly supplied, so that its default does not apply.
func isKnown(v value.Value) bool {
	return !slices.ContainsFunc(v, func(a *value.Alt) bool {
		return len(a.Parts) == 1 && a.Parts[0].Kind != value.Text && a.Parts[0].Kind != value.Home
	})
}

// imported returns a module: a library that is known, or a link to whatever the name leads to.
func (e *evaluator) imported(name string) value.Value {
	if known := libraryNamed(name, e.dialect); known != "" {
		return value.Thing(known)
	}
	return value.Refer(value.Link, value.Ref{Module: name})
}

func (e *evaluator) elements(v value.Value) value.Value {
	return v.Each(func(one value.Value) value.Value {
		if one[0].Thing != nil {
			return value.Opaque
		}
		return value.Elements(one)
	})
}

// member folds "v.name".
func (e *evaluator) member(v value.Value, name string) value.Value {
	if e.steps--; e.steps < 0 {
		return e.cutShort()
	}
	return v.Each(func(one value.Value) value.Value {
		switch thing := one[0].Thing.(type) {
		case library:
			return libraryMember(thing, name)
		case object:
			return e.within(thing.frame, func() value.Value { return e.property(thing.brace, name) })
		case instance:
			return e.within(thing.frame, func() value.Value { return e.field(thing.class, name) })
		case changed:
			return e.within(thing.frame, func() value.Value {
				return e.changedMember(e.member(thing.original.Value(), name), *thing.changes, name)
			})
		case module:
			return e.export(name)
		case nil:
			return stringMember(one[0], name)
		}
		return value.Opaque
	})
}

func (e *evaluator) within(f *frame, fold func() value.Value) value.Value {
	saved := e.frame
	e.frame = f
	v := fold()
	e.frame = saved
	return v
}

const maxParents = 8

// stringMember folds a member of a list, a path, the script's arguments, or something unknown.
func stringMember(a *value.Alt, name string) value.Value {
	from, isRest := strings.CutPrefix(name, restPrefix)
	index, isIndex := asIndex(from)
	if link, ok := a.Only(value.Link); ok {
		return extend(link, value.Step{Member: name})
	}
	if arg, ok := a.Only(value.Arg); ok && arg.Ref.Rest && isIndex {
		return value.Refer(value.Arg, value.Ref{Index: arg.Ref.Index + index, Rest: isRest})
	}
	switch {
	case a.IsList() && isIndex:
		known := slices.IndexFunc(a.Items(), func(item value.Item) bool { return item.Spread })
		if isRest && index <= len(a.Items()) && (known < 0 || index <= known) {
			return value.List(a.Items()[index:]...)
		} else if !isRest && index < len(a.Items()) && (known < 0 || index < known) {
			return a.Items()[index].Value
		}
		return value.Opaque
	case a.IsList() && name == anyMember:
		return value.Elements(a.Value())
	case a.IsList():
		return value.Opaque
	case name == "parent" && (a.IsPath || len(a.Parts) > 1):
		return asPath(value.Parent(a.Value()))
	case name == "parents" && a.IsPath:
		parents := make([]value.Item, 0, maxParents)
		for v := a.Value(); len(parents) < maxParents; {
			v = value.Parent(v)
			parents = append(parents, value.Item{Value: v})
		}
		return value.List(parents...)
	case name == "href" || name == "origin" || name == "pathname" && a.Has(value.Self):
		return a.Value()
	}
	if len(a.Parts) != 1 {
		return value.Opaque
	}
	return value.Derived(a.AsPath(false))
}

func asIndex(name string) (int, bool) {
	if name == "" || name[0] > '9' {
		return 0, false
	}
	index, err := strconv.Atoi(name)
	return index, err == nil && index >= 0
}

// maxSteps bounds how far into another file a link reaches.
const maxSteps = 6

func extend(link value.Part, step value.Step) value.Value {
	if len(link.Ref.Steps) >= maxSteps {
		return value.Opaque
	}
	return link.Ref.Then(step)
}

// property folds a member of an object literal. It is nothing if the literal has no such member.
func (e *evaluator) property(brace int, name string) value.Value {
	var v value.Value
	properties := e.commaSeparated(brace)
	e.steps -= len(properties) / 8
	for _, p := range properties {
		key := p.lo
		if p.spread || p.keyword == anyMember {
			key--
		}
		if e.is(key, "async") && e.kind(key+1) == tName {
			key++
		}
		computed := e.dialect == Python && e.kind(key) != tString || e.kind(key) == tSquare
		switch after := e.next(key); {
		case e.kind(key) == tSpread:
			v = value.Union(v, e.member(e.expr(span{key + 1, p.hi}), name))
		case computed:
			v = value.Union(v, value.Opaque)
		case e.key(key) != name && name != anyMember:
		case e.kind(after) == tColon && name == anyMember:
			v = value.Union(v, e.expr(span{after + 1, p.hi}))
		case e.kind(after) == tColon:
			v = e.expr(span{after + 1, p.hi})
		case after == p.hi:
			v = value.Union(v, e.name(key))
		default:
			v = e.closure(e.bodyAfter(key))
		}
	}
	if e.dialect != Python {
		v = e.changedMember(v, e.changesByMethods(brace), name)
	}
	return v
}

// field folds "this.name" from what a class and its family give it.
func (e *evaluator) field(class int, name string) (v value.Value) {
	family, overrides := e.family(class), len(e.fieldIn(class, name).declared) > 0
	var changes []change
	for place, body := range family.bodies {
		f := e.fieldIn(body, name)
		definitions := [...][]*definition{f.declared, f.assigned}
		if overrides && place >= family.firstBase {
			definitions[0] = nil
		}
		if e.steps -= len(definitions[0]) + len(f.assigned) + len(f.changes); e.steps < 0 {
			return value.Union(v, e.cutShort())
		}
		for _, some := range definitions {
			for _, d := range some {
				v = value.Either(v, e.define(d, name))
			}
		}
		changes = append(append(changes, f.changes...), e.changesToAnyField(body)...)
	}
	for _, holder := range family.holders {
		changes = append(changes, e.allChanges(holder)...)
	}
	if family.isTooLarge() {
		v = value.Union(v, value.Opaque)
	}
	return e.changedMember(v, changes, name).OrOpaque()
}

// export folds a name that the file gives to those that import it.
func (e *evaluator) export(name string) value.Value {
	top := e.scope(0)
	if b := top.find(name, hash(name)); b != nil && b.exported {
		return e.variable(b, e.definitions(b), e.last()-1)
	}
	if e.dialect == Python {
		return e.fromAny(top.stars, name)
	}
	var v value.Value
	var stars []string
	for _, seed := range e.seeds {
		switch i := int(seed); e.keyword(i) {
		case "export":
			if from := e.moduleAfter(i); e.word(i+1) == "*" && from == i+3 {
				stars = append(stars, e.stringAt(from))
			} else {
				v = value.Union(v, e.exportStatement(i, from, name))
			}
		case "module", "exports":
			v = value.Union(v, e.commonJSExport(i, name))
		}
	}
	if len(v) == 0 {
		return e.fromAny(stars, name)
	}
	return v
}

func (e *evaluator) fromAny(modules []string, name string) value.Value {
	var v value.Value
	for _, from := range modules {
		v = value.Union(v, e.member(e.imported(from), name))
	}
	return v
}

func (e *evaluator) exportStatement(i, from int, name string) value.Value {
	if e.is(i+1, "default") && name == "default" {
		s := e.expression(i + 2)
		if e.is(s.lo, "function") || e.is(s.lo+1, "function") {
			s.hi = e.next(e.bodyAfter(s.lo))
		}
		return e.expr(s)
	}
	if e.kind(i+1) != tBrace {
		return nil
	}
	for _, item := range e.split(e.inside(i+1), tComma) {
		if e.key(item.hi-1) == name && from > 0 {
			return e.member(e.imported(e.stringAt(from)), e.key(item.lo))
		} else if e.key(item.hi-1) == name {
			return e.name(item.lo)
		}
	}
	return nil
}

func (e *evaluator) commonJSExport(i int, name string) value.Value {
	if e.is(i, "module") {
		i += 2
	}
	switch {
	case e.word(i) != "exports":
	case e.kind(i+1) == tAssign && name == "default":
		return e.expr(e.expression(i + 2))
	case e.kind(i+1) == tAssign:
		return e.member(e.expr(e.expression(i+2)), name)
	case e.kind(i+1) == tDot && e.word(i+2) == name && e.kind(i+3) == tAssign && !e.is(e.expression(i+4).hi-2, "void"):
		return e.expr(e.expression(i + 4))
	}
	return nil
}

// apply folds a series of members and calls.
func (e *evaluator) apply(v value.Value, steps []value.Step) value.Value {
	for i := 0; i < len(steps); i++ {
		switch step := steps[i]; {
		case step.Member == "":
			v = e.invoke(v, &call{values: step.Args})
		case i+1 < len(steps) && steps[i+1].Member == "":
			i++
			v = e.method(v, step.Member, &call{values: steps[i].Args})
		default:
			v = e.member(v, step.Member)
		}
	}
	return v
}
