package solve

import (
	"strconv"

	"github.com/waybill-dev/waybill/internal/code/value"
)

// maxAncestors bounds a chain of parents and copies. What lies beyond is unknown.
const maxAncestors = 24

// symbolPrefix starts the name that stands for a symbol.
const symbolPrefix = "\x00"

// keyName returns the atom under which a key is kept, or nil if it is not known.
func (s *solver) keyName(key *atom) *atom {
	switch {
	case key.kind == kindNumber && key.isLiteral:
		return s.name(key.literal)
	case key.isLiteral:
		return key
	}
	return nil
}

// get reads a property, or in Python an attribute.
func (s *solver) get(of, keys *set) *set {
	return s.eachKey(of, keys, func(o, name *atom) *set { return s.property(o, name) })
}

func (s *solver) named(of *set, name string) *set { return s.get(of, s.str(name)) }

// eachKey joins what f gives for each object and each name, which is nil where it is not known.
func (s *solver) eachKey(of, keys *set, f func(o, name *atom) *set) *set {
	return s.each(of, func(o *atom) (out *set) {
		keys := keys
		if o.kind <= kindMissing {
			return nil
		} else if keys.holds(kindKey) && o.kind == kindObject {
			// A property under each of the object's own names stays a symbol, so that copying all of them mixes none.
			if others := keys.where(func(k *atom) bool { return k.kind != kindKey || !s.read(&k.held).contains(o) }); others != keys {
				keys, out = others, s.memberOf(o).set()
			}
		}
		askedAny := false
		for _, key := range s.concrete(keys).all() {
			if name := s.keyName(key); name != nil {
				out = s.join(out, f(o, name))
			} else if key.kind > kindMissing && !askedAny {
				out, askedAny = s.join(out, f(o, nil)), true
			}
		}
		if out == nil && keys.isNothing() && s.starve() {
			return f(o, nil)
		}
		return out
	}).withoutBookkeeping(s, of, keys)
}

// withoutBookkeeping drops the conversation from the origins of a field of a hook's input that tells nothing of it.
func (v *set) withoutBookkeeping(s *solver, of, keys *set) *set {
	if v.from() == 0 {
		return v
	}
	if name, _ := keys.text(); !value.IsBookkeeping(name) || !of.holds(kindUnknown) {
		return v
	}
	dropped := s.ofKind(v.origins, value.Conversation)
	for _, o := range of.atoms {
		if o.kind == kindObject && o.find(keys.only()) != nil {
			dropped &^= s.read(o.find(keys.only())).from()
		}
	}
	return &set{v.atoms, v.origins &^ dropped, v.key, v.has}
}

func (s *solver) property(o, name *atom) *set {
	switch o.kind {
	case kindText:
		return s.textProperty(o, name)
	case kindUnknown:
		return o.set()
	case kindObject:
	default:
		return s.unknown
	}
	switch o.form {
	case formLibrary:
		return s.libraryProperty(o, name)
	case formURL:
		return s.urlProperty(o, name)
	case formContainer, formPattern:
		return s.unknown.carrying(s.carried(o.set()))
	case formList, formDictionary, formEnvironment, formLoaded:
		if name != nil && (s.python || o.form != formEnvironment) && !isIndex(name.literal) && o.find(name) == nil || s.python || o.form == formDictionary {
			return s.builtinProperty(o, name)
		}
		return s.item(o, name)
	case formSuper:
		return s.bound(s.inherited(o, name), o.result.value)
	default:
	}
	if s.python {
		own, inherited := s.attribute(o, name)
		return s.join(own, s.bound(inherited, o.set()))
	}
	return s.own(o, name)
}

func isIndex(name string) bool {
	_, err := strconv.Atoi(name)
	return err == nil
}

// builtinProperty reads a method of a list or a dictionary without calling it, or its length.
func (s *solver) builtinProperty(o, name *atom) *set {
	switch {
	case name == nil:
		s.escape(o.set())
		return s.unknown
	case name.literal == "length" || name.literal == "size":
		return s.anyNumber
	case s.python:
		return s.bind(s.builtinFunction(name.literal), o).set()
	case listMethods[name.literal] != nil || dictionaryMethods[name.literal] != nil:
		return s.builtinFunction(name.literal).set()
	}
	return s.join(s.own(o, name), s.missing)
}

// own reads a property of an ordinary object of JavaScript's, or an item of a dictionary.
func (s *solver) own(o, name *atom) *set {
	if name != nil && name.literal == "prototype" && o.form == formFunction && o.find(name) == nil {
		proto := s.newObject(formPrototype)
		s.define(proto, "constructor", o.set())
		s.define(o, "prototype", proto.set())
	}
	v, isSure := s.lookup(o, name, 0)
	if v = s.throughAccessors(v, o.set()); !isSure {
		if v == nil && name != nil && o.form != formDictionary {
			if name.literal == "__proto__" {
				return s.parentsOf(o)
			} else if objectMethods[name.literal] {
				return s.builtinFunction(name.literal).set()
			}
		}
		v = s.join(v, s.missing)
	}
	return s.orTampered(o, v)
}

// orTampered adds an unknown to the data of an escaped object. An object or a function in it has escaped itself, which says as much.
func (s *solver) orTampered(o *atom, v *set) *set {
	if o.escaped && !v.holds(kindObject) && (o.form != formModule || s.python) {
		return s.join(v, s.unknown)
	}
	return v
}

func (s *solver) parentsOf(o *atom) *set {
	if s.read(&o.shape); o.rare == nil {
		return s.missing
	}
	return s.join(s.read(&o.parents), s.missing)
}

// lookup returns what an object, its copies and its parents hold under a name, and whether one of them surely has it.
func (s *solver) lookup(o, name *atom, depth int) (v *set, isSure bool) {
	v, isSure = s.lookupOwn(o, name, depth)
	if isSure || o.rare == nil {
		return v, isSure
	}
	inherited, isSure := s.lookupIn(s.read(&o.parents), name, depth, v == nil)
	return s.join(v, inherited), isSure
}

func (s *solver) lookupOwn(o, name *atom, depth int) (v *set, isSure bool) {
	s.steps++
	if name == nil {
		s.steps += len(o.fields) >> 2
		for i := 0; i < len(o.fields); i++ {
			if f := o.fields[i]; o.form != formPrototype && o.form != formFunction || f.name.literal != "constructor" && f.name.literal != "prototype" {
				v = s.join(v, s.read(f.cell))
			}
		}
	} else if c := o.find(name); c != nil {
		v, isSure = s.read(c), c.isDefinite
	}
	if v == nil || o.rare == nil || name == nil {
		s.read(&o.shape)
	}
	if o.rare == nil {
		return v, isSure
	}
	if o.form == formGetters {
		return s.call(s.get(o.held.value, s.keyOrAny(name)), &call{}), false
	}
	copied, copiedIsSure := s.lookupIn(s.read(&o.copies), name, depth, true)
	if o.form == formModule && isSure && !s.python {
		return v, true
	}
	return s.join(s.join(v, s.read(&o.other)), copied), isSure || copiedIsSure
}

func (s *solver) keyOrAny(name *atom) *set {
	if name == nil {
		return s.anyText
	}
	return name.set()
}

// lookupIn is lookup for the parents or the copies of an object. What a library's class offers counts only if nothing else was found.
func (s *solver) lookupIn(sources *set, name *atom, depth int, withLibraries bool) (v *set, isSure bool) {
	if sources == nil {
		return nil, false
	}
	isSure = true
	if sources = s.concrete(sources); depth == 0 {
		s.lastSearch++
		s.currentSearch, s.searched = s.lastSearch, 0
	}
	search := s.currentSearch
	for _, source := range sources.all() {
		var found *set
		sure := false
		switch {
		case source.kind == kindUnknown && withLibraries:
			found = source.set().carrying(sources.origins)
		case source.kind != kindObject || source.search == search:
		case depth > maxAncestors || s.searched > 4*maxAncestors:
			s.escape(source.set())
			found = s.unknown
		case source.form == formLibrary && source.handle == nil && s.table.Members(source.name) == nil:
			// A class. Its instances have their methods from the handle that it makes, if it makes one.
			if withLibraries && (source.entry == nil || !source.entry.Has("handle")) {
				found = s.unknown
			}
		case source.form == formLibrary:
			// Code can copy a library's members onto itself.
			if withLibraries && (name == nil || name.literal != "__esModule") && !source.isBeingSearched {
				source.isBeingSearched = true
				found, sure = s.libraryProperty(source, name), name != nil
				source.isBeingSearched = false
			}
		case source.form == formEnvironment || source.form == formList:
			found = s.item(source, name)
		default:
			source.search, s.searched = search, s.searched+1
			found, sure = s.lookup(source, name, depth+1)
			if s.currentSearch = search; source.escaped && source.form == formPlain {
				found = s.orTampered(source, found)
			}
		}
		v, isSure = s.join(v, found), isSure && sure
	}
	return v, isSure
}

func (s *solver) throughAccessors(v, this *set) *set {
	if !v.holds(kindObject) {
		return v
	}
	plain := v.where(func(a *atom) bool { return !a.is(formAccessor) })
	if plain != v {
		for _, a := range v.atoms {
			if getter := a; a.is(formAccessor) && !s.read(&getter.held).isNothing() {
				plain = s.join(plain, s.call(getter.held.value, s.withReceiver(this, &call{})))
			}
		}
	}
	return plain
}

// withReceiver gives a call its this, which in Python is the first argument.
func (s *solver) withReceiver(this *set, c *call) *call {
	with := *c
	if with.this = this; s.python {
		with.args = append([]*set{this}, c.args...)
	}
	return &with
}
