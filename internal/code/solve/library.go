package solve

import (
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/internal/code/builtins"
	"github.com/waybill-dev/waybill/internal/code/value"
)

const (
	// anyMember ends the name of a library's member that is chosen at run time.
	anyMember = "[]"
	hostType  = "host()"
)

func tableOf(python bool) *builtins.Table {
	if python {
		return builtins.Python()
	}
	return builtins.JavaScript()
}

func (s *solver) newLibrary(name string) *atom {
	a := s.newObject(formLibrary)
	s.more(a).name, a.entry = name, s.table.Entry(name)
	return a
}

func (s *solver) libraryAtom(name string) *atom {
	if s.libraries[name] == nil {
		s.libraries[name] = s.newLibrary(name)
	}
	return s.libraries[name]
}

// library returns what a name of the tables stands for.
func (s *solver) library(name string) *set { return s.valueOf(s.libraryAtom(s.table.Resolve(name))) }

// sibling returns another name that belongs to the same handle or module as one does.
func (s *solver) sibling(of *atom, name string) *atom {
	if of.name == name {
		return of
	} else if of.handle == nil && of.module == nil {
		return s.libraryAtom(name)
	}
	key := [2]*atom{of.handle, s.name(name)}
	if of.handle == nil {
		key[0] = of.module.namespace
	}
	if s.derived[key] == nil {
		a := s.newLibrary(name)
		a.handle, a.module, s.derived[key] = of.handle, of.module, a
	}
	return s.derived[key]
}

func (s *solver) libraryProperty(o, name *atom) *set {
	patched, _ := s.lookupOwn(o, name, 0)
	switch {
	case strings.HasSuffix(o.name, anyMember) && strings.HasPrefix(o.name, hostType) && name != nil && !s.hostMayDo(name.literal):
		return s.library(hostType)
	case strings.HasSuffix(o.name, anyMember):
		return o.set()
	case name == nil && s.table.Members(o.name) != nil:
		return s.join(patched, s.sibling(o, o.name+anyMember).set())
	case name == nil:
		return s.derive(o.set(), kindUnknown)
	case name.literal == "default" && !s.python && o != s.globals, name.literal == "prototype" && o.handle == nil && !hasBuiltinMethods(o.name):
		return o.set()
	case name.literal == "prototype" && o.handle == nil:
		return s.libraryAtom("prototype").set()
	case o.name == "prototype":
		return s.builtinFunction(name.literal).set()
	case name.literal == "__esModule" || strings.HasPrefix(name.literal, symbolPrefix):
		return s.join(patched, s.missing)
	case name.literal == "__dict__" && s.python:
		return o.set()
	}
	member, isKnown := s.table.Member(o.name, name.literal)
	switch {
	case member == "Symbol.*":
		return s.str(symbolPrefix + "Symbol." + name.literal)
	case isKnown:
	case strings.HasPrefix(o.name, hostType):
		member = hostType
	case o == s.globals && patched != nil:
		return s.unsure(patched)
	case o == s.globals:
		if !s.starve() {
			return nil
		}
		return s.unknown
	case o.entry != nil && o.entry.Is("gap") || !s.table.Knows(o.name) || strings.Count(o.name, ".") > 3:
		member = o.name
	case objectMethods[name.literal]:
		return s.builtinFunction(name.literal).set()
	}
	return s.join(patched, s.valueOf(s.sibling(o, member)))
}

// hostMayDo reports whether a name can lead from some part of what a host hands over to an effect. All else is its data.
func (s *solver) hostMayDo(name string) bool {
	parts := append(slices.Clone(s.table.Members(hostType)), "")
	return name == "call" || name == "apply" || name == "bind" || slices.ContainsFunc(parts, func(part string) bool {
		return slices.Contains(s.table.Members(strings.TrimSuffix(hostType+"."+part, ".")), name)
	})
}

func hasBuiltinMethods(class string) bool {
	return class == "Object" || class == "Array" || class == "String" || class == "Function" || class == "Map" || class == "Set" || class == "WeakMap" || class == "WeakSet"
}

// valueOf returns what a name is, where that is data that the solver knows.
func (s *solver) valueOf(a *atom) *set {
	if a.handle != nil && a.entry != nil && strings.HasSuffix(a.name, "*") && a.entry.Is("pure") {
		return s.derive(s.read(&a.handle.result), kindUnknown).or(s.unknown)
	}
	if a.entry == nil || !a.entry.Is("is") {
		return a.set()
	}
	m, step := a.module, a.entry.Steps[0]
	if m == nil {
		m = s.main
	}
	switch step.Word {
	case "self":
		return s.pathOf(m)
	case "folder":
		return s.parent(s.pathOf(m), false)
	case "main":
		return s.mainModule()
	case "isMain":
		return s.either(m == s.main, m != s.main || s.Hosted)
	case "argv", "arguments":
		return s.arguments(step.Word == "argv")
	case "input":
		return s.standardInput()
	case "home":
		return s.imported(value.HomeFolder, kindText)
	case "cwd":
		return s.workingFolder(false)
	case "held":
		return s.read(&a.handle.held)
	case "environment", "modules":
		key := [2]*atom{nil, s.name(step.Word)}
		if s.derived[key] == nil {
			s.derived[key] = s.newObject(map[bool]form{true: formEnvironment, false: formLoaded}[step.Word == "environment"])
		}
		return s.derived[key].set()
	}
	return s.unsure(s.str(step.Operands[1][0].Name))
}

func (s *solver) standardInput() *set {
	if s.input == nil {
		origins := slices.Clone(s.world.Input())
		for i, o := range origins {
			if o.At.Path == "" {
				origins[i] = s.world.Origin(o.Kind, nil, s.at.site())
			}
		}
		s.input = s.imported(value.Of(value.Unknown, value.FromInput).Carrying(origins), kindUnknown)
	}
	return s.input
}

func (s *solver) workingFolder(isPath bool) *set {
	return s.mapText(s.join(s.imported(s.world.Folder(), kindText), s.read(&s.folders)), func(one value.Value) value.Value { return one[0].AsPath(isPath) })
}

// use is a call of a library's function, as its steps go through it.
type use struct {
	*solver
	*call
	callee *atom
	// result is what the steps so far give, and target what the last effect acted on.
	result, target *set
	sends          Op
	// isDone is set once the callbacks have been dealt with.
	isDone bool
}

func (s *solver) callLibrary(f *atom, c *call) *set {
	entry := f.entry
	switch {
	case strings.HasSuffix(f.name, anyMember):
		s.useLibrary(f, c, true)
		return s.callUnknown(s.unknown, c)
	case f.name == hostType:
		c.eachArgument(func(v *set) { s.callBack(v, &call{rest: f.set()}) })
		c.eachArgument(s.escapeData)
		return f.set()
	case entry == nil && f.handle != nil && s.table.Entry(f.name+".*") != nil:
		entry = s.table.Entry(f.name + ".*")
	case entry == nil:
		entry = builtins.Gap
	}
	u := &use{solver: s, call: c, callee: f}
	for i := range entry.Steps {
		u.step(&entry.Steps[i])
	}
	if !u.isDone {
		// The callbacks of an effect get its result.
		given := s.derive(u.result, kindUnknown).or(s.unknown)
		c.eachArgument(func(v *set) {
			s.callBack(v, &call{rest: s.join(given, u.result.where(func(a *atom) bool { return a.is(formLibrary) })), this: s.unknown})
		})
	}
	if u.result == nil && entry.HasEffect && !entry.Is("import") {
		return s.unknown
	}
	return u.result
}

func (u *use) step(step *builtins.Step) {
	switch step.Verb {
	case "pure", "text", "number", "bool":
		u.result, u.isDone = u.callPure(nil, u.call, map[string]kind{"pure": kindUnknown, "text": kindText, "number": kindNumber, "bool": kindNumber}[step.Verb]), true
		switch step.Verb {
		case "bool":
			u.result = u.anyBool
		case "number":
			u.result = u.anyNumber
		}
	case "gap":
		u.record(Fact{Op: NotModelled, Target: value.String(strings.TrimSuffix(u.callee.name, ".*"))})
		fallthrough
	case "keeps":
		source := u.result
		if source == nil {
			source = u.unknown
		}
		u.result, u.isDone = u.callUnknown(source, u.call), true
	case "same":
		u.result = u.unsure(u.argument(step, 0))
		// A callback gets the result, unless it is the result.
		u.isDone = len(u.args) < 2 || !u.args[len(u.args)-1].holds(kindObject) || u.result.where(func(a *atom) bool { return a.kind == kindObject }) != nil
	case "chain":
		if !u.isDone {
			u.callPure(u.handleResult().or(u.unknown), u.call, kindUnknown)
		}
		u.result, u.isDone = u.callee.handle.set(), true
	case "fold":
		u.result, u.isDone = folds[step.Word](u, step), true
	case "handle":
		u.makeHandle(step)
	case "is":
	default:
		u.effect(step)
	}
}

func (u *use) makeHandle(step *builtins.Step) {
	h, isNew := u.made(formLibrary, value.MixText(0, step.Word))
	if isNew {
		u.more(h).name, h.handle, h.sends = step.Word, h, u.sends
	}
	held := u.target
	if len(step.Operands) > 1 && held == nil {
		if held = u.argument(step, 1); step.Word == "client()" || step.Word == "service()" {
			held = u.addressIn(held).carrying(u.carriedByAll())
		}
	}
	u.store(&h.held, held)
	u.store(&h.result, u.result)
	u.result = h.set()
}

// argument returns the argument that an operand of a step names, or nil.
func (u *use) argument(step *builtins.Step, index int) *set {
	if index >= len(step.Operands) {
		return nil
	}
	var v *set
	for _, place := range step.Operands[index] {
		if v = u.join(v.where(func(a *atom) bool { return a.kind > kindMissing }), u.place(place)); !v.isNothing() && !(v.holds(kindMissing) && place.Position < 0 && !place.IsLiteral) {
			break
		}
	}
	return v
}

func (u *use) place(p builtins.Place) *set {
	switch {
	case p.Position >= 0:
		return u.arg(p.Position)
	case p.IsLiteral:
		return u.str(p.Name)
	}
	switch p.Name {
	case "this":
		if u.callee.handle != nil {
			return u.read(&u.callee.handle.held)
		}
		return u.this
	case "last":
		return u.join(u.arg(max(len(u.args)-1, 0)), u.rest)
	case "all":
		return u.listOfCall(tagRest, u.call).set()
	case "result":
		return u.result
	case "unknown":
		return u.unknown
	}
	return u.option(p.Name)
}

// option returns a keyword argument, or in JavaScript a property of the objects among the arguments.
func (u *use) option(name string) (v *set) {
	if u.python {
		return u.keyword(name)
	}
	for _, argument := range u.args {
		v = u.join(v, u.named(u.concrete(argument).where(isOptions), name))
	}
	return v
}

func isOptions(a *atom) bool { return a.is(formPlain) || a.is(formInstance) }

func (u *use) carriedByAll() (all originSet) {
	u.eachArgument(func(v *set) { all |= u.carried(v) })
	return all
}

// writeTo gives data to the handles among a value, as a function that is handed a stream may.
func (s *solver) writeTo(v, data *set) {
	if data.from() == 0 || !v.holds(kindObject) {
		return
	}
	for _, a := range v.atoms {
		// Data that comes out of a handle is not put into it.
		if a.is(formLibrary) && a.handle != nil && data.from()&^s.carried(a.set()) != 0 {
			if entry := s.table.Entry(a.name + ".write"); entry != nil && entry.HasEffect {
				s.callLibrary(s.sibling(a, a.name+".write"), &call{args: []*set{data}})
			}
		}
	}
}
