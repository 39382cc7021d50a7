package solve

import "strings"

// maxCopies bounds a chain of copies through which names are listed.
const maxCopies = 4

// keys returns what stands for each name of some objects' properties.
func (s *solver) keys(of *set) *set {
	of = s.concrete(of)
	out := s.derive(of.where(func(a *atom) bool { return a.kind == kindUnknown || a.kind == kindText }), kindText)
	if objects := of.where(func(a *atom) bool { return a.kind == kindObject }); objects != nil {
		s.at.summary.copies = true
		key, isNew := s.made(formNative, tagKeys)
		if isNew {
			key.kind, key.alone.has = kindKey, 1<<kindKey
		}
		s.store(&s.more(key).held, objects)
		out = s.join(out, key.set())
	}
	return out
}

// values returns what some objects hold under any name.
func (s *solver) values(of *set) *set {
	return s.each(of, func(o *atom) *set {
		if o.kind == kindObject {
			return s.memberOf(o).set()
		} else if o.kind > kindMissing {
			return s.derive(o.set(), kindUnknown)
		}
		return nil
	})
}

func (s *solver) memberOf(o *atom) *atom {
	if s.more(o).member == nil {
		o.member = s.enrol(&atom{kind: kindMember, object: &object{rare: &rare{held: cell{value: o.set()}}}})
	}
	return o.member
}

// concrete replaces the symbols for keys and members by what they can be.
func (s *solver) concrete(v *set) *set {
	if !v.holds(kindKey) && !v.holds(kindMember) {
		return v
	}
	out := v.where(func(a *atom) bool { return a.kind < kindKey })
	for _, a := range v.atoms {
		if a.kind >= kindKey {
			out = s.join(out, s.read(s.expansion(a)))
		}
	}
	return out.carrying(v.origins)
}

// expansion holds all that a symbol can be. It is worked out once for all who ask, and again when the objects change.
func (s *solver) expansion(symbol *atom) *cell {
	if !symbol.isVisited {
		symbol.isVisited, symbol.result.owner = true, nil
		s.watch(func() {
			for _, o := range s.read(&symbol.held).all() {
				if symbol.kind == kindKey {
					s.store(&symbol.result, s.concrete(s.namesOf(o, 0)))
				} else {
					s.store(&symbol.result, s.concrete(s.anyOwn(o)))
				}
			}
		})
	}
	return &symbol.result
}

func (s *solver) anyOwn(o *atom) *set {
	switch o.form {
	case formEnvironment:
		return s.item(o, nil).carrying(s.wholeEnvironment())
	case formList, formDictionary:
		return s.item(o, nil).present()
	case formLibrary, formURL, formContainer, formLoaded:
		return s.property(o, nil)
	default:
		v, _ := s.lookup(o, nil, 0)
		return s.orTampered(o, s.throughAccessors(v, o.set()))
	}
}

func (s *solver) namesOf(o *atom, depth int) (names *set) {
	if s.steps++; s.steps > s.budget {
		return s.anyText
	}
	if o.kind != kindObject || depth > maxCopies || o.escaped || o.form > formDictionary && o.form != formFunction && o.form != formModule {
		if names = s.anyText; o.kind != kindObject || depth > maxCopies {
			return names
		}
	}
	s.read(&o.shape)
	for _, f := range o.fields[:min(len(o.fields), limits[kindText]+1)] {
		if !strings.HasPrefix(f.name.literal, symbolPrefix) {
			names = s.join(names, f.name.set())
		}
	}
	if o.rare != nil && !o.isVisited && !names.contains(s.anyText.atoms[0]) {
		o.isVisited, names = true, s.join(names, s.read(&o.otherNames))
		for _, source := range s.join(s.read(&o.copies), s.read(&o.parents)).all() {
			if !source.is(formPrototype) && !source.is(formClass) && !names.contains(s.anyText.atoms[0]) {
				names = s.join(names, s.namesOf(source, depth+1))
			}
		}
		o.isVisited = false
	}
	return names
}
