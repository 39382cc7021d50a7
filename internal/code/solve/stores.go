package solve

import (
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/internal/code/value"
)

// set stores in a property, or in Python an attribute.
func (s *solver) set(of, keys, v *set, isDefinite bool) {
	for _, o := range s.concrete(of).all() {
		switch {
		case o.kind == kindUnknown, o.is(formLibrary) && o != s.globals, o.is(formContainer):
			// Whatever it is may use what it is given, as it would a callback.
			s.callBack(v, &call{rest: s.derive(o.set().carrying(of.from()), kindUnknown), this: o.set()})
			if s.escapeData(v); o.kind == kindObject {
				s.storeUnder(o, keys, v, false)
			}
		case o.kind != kindObject:
		case o.form == formList && !s.python || o.form == formEnvironment:
			s.setItem(o, keys, v)
		default:
			s.storeUnder(o, keys, v, isDefinite)
		}
	}
}

func (s *solver) storeUnder(o *atom, keys, v *set, isDefinite bool) {
	for _, key := range keys.all() {
		v := v
		if key.kind == kindKey {
			v = v.where(func(a *atom) bool {
				isCopy := a.kind == kindMember && s.read(&key.held).contains(a.held.value.atoms[0])
				if isCopy {
					s.store(&s.more(o).copies, a.held.value)
				}
				return !isCopy
			})
			if v.isNothing() {
				continue
			}
		}
		names := s.concrete(key.set())
		if len(keys.atoms) > 1 || len(names.all()) > 1 {
			v = s.underAnyOfMany(v)
		}
		for _, key := range names.all() {
			if name := s.keyName(key); name != nil {
				s.storeNamed(o, name, v, isDefinite && len(keys.atoms) == 1 && !keys.holds(kindKey))
			} else if key.kind > kindMissing {
				s.store(&s.more(o).other, v)
				s.store(&o.otherNames, key.set().carrying(keys.origins))
				s.noteImplicit(o, nil, v)
			}
		}
	}
	if keys.isNothing() && s.starve() {
		s.store(&s.more(o).other, v)
	}
}

// underAnyOfMany returns what is stored under each of several names. Which of several words goes under which name is not known,
// and in a large program each would turn up in the paths that are made of all the others.
func (s *solver) underAnyOfMany(v *set) *set {
	if s.size < coarseFrom {
		return v
	}
	all := s.concrete(v)
	kept := all.where(func(a *atom) bool {
		return a.kind != kindText || a.isVariableName || a.isTarget() ||
			slices.ContainsFunc(a.described().Parts, func(p value.Part) bool { return p.Kind == value.Rebase || strings.Contains(p.Text, "/") })
	})
	if len(all.all())-len(kept.all()) < 2 {
		return v
	}
	return s.join(kept, s.anyText).carrying(all.origins)
}

func (s *solver) storeNamed(o, name *atom, v *set, isDefinite bool) {
	if name.setters == nil {
		name.setters = &cell{}
	}
	for _, a := range v.all() {
		if a.is(formAccessor) && !s.read(&a.result).isNothing() {
			s.store(name.setters, s.yes)
		}
	}
	if !isDefinite && s.read(name.setters) != nil {
		existing, _ := s.lookup(o, name, 0)
		for _, a := range existing.all() {
			if a.is(formAccessor) && !v.contains(a) {
				s.call(s.read(&a.result).present(), s.withReceiver(o.set(), &call{args: []*set{v}}))
			}
		}
	}
	switch name.literal {
	case "__proto__", "__class__":
		s.store(&s.more(o).parents, v)
	case "__dict__":
		s.copyInto(o, v)
	}
	s.noteVariable(o, name, v)
	c := s.field(o, name)
	c.isDefinite = c.isDefinite || isDefinite
	s.store(c, v)
	s.noteImplicit(o, name, v)
}

func (s *solver) copyInto(o *atom, sources *set) {
	if sources = s.concrete(sources).where(func(a *atom) bool { return a.kind >= kindUnknown && a != o }); sources == nil {
		return
	}
	if o.form == formEnvironment {
		s.setItem(o, s.keys(sources), s.values(sources))
		return
	}
	s.store(&s.more(o).copies, sources)
}
