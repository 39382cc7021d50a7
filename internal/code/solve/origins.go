package solve

import (
	"math/bits"

	"github.com/waybill-dev/waybill/internal/code/value"
)

// originSet has a bit for each origin in the solver's list.
type originSet uint64

type origins struct {
	known []value.Origin
	// input is what reading the standard input gives.
	input   *set
	printed originSet
	// carriers holds the strings that were given to the world with origins.
	carriers map[carrier]*value.Alt
}

type carrier struct {
	*atom
	origins originSet
}

// origin returns the bit of an origin. The first place of each kind and target stands for all, and when bits run short, the first of its kind.
func (s *solver) origin(o value.Origin) originSet {
	const kinds = 4
	for i, known := range s.known {
		if known.Kind == o.Kind && (known.Target == o.Target || len(s.known) >= 64-kinds) {
			return 1 << i
		}
	}
	s.known = append(s.known, o)
	return 1 << (len(s.known) - 1)
}

func (s *solver) originsOf(list []value.Origin) (all originSet) {
	for _, o := range list {
		all |= s.origin(o)
	}
	return all
}

func (s *solver) ofKind(all originSet, kind value.OriginKind) (some originSet) {
	for i, o := range s.known {
		if o.Kind == kind {
			some |= all & (1 << i)
		}
	}
	return some
}

func (s *solver) listed(all originSet) (list []value.Origin) {
	for ; all != 0; all &= all - 1 {
		list = append(list, s.known[bits.TrailingZeros64(uint64(all))])
	}
	return list
}

func (s *solver) wholeEnvironment() originSet {
	return s.origin(s.world.Origin(value.Environment, nil, s.at.site()))
}

// carried returns the origins of a value and of all that is in it.
func (s *solver) carried(v *set) originSet {
	all := v.from()
	if v.holds(kindObject) || v.holds(kindMember) {
		for _, a := range v.atoms {
			if o := s.watched(a); o != nil {
				all |= s.read(o.taint).from()
			}
		}
	}
	return all
}

// watched returns the object that an atom is or is part of, if it can hold data, and keeps its origins up to date from now on.
func (s *solver) watched(a *atom) *atom {
	if a.kind == kindMember {
		a = a.held.value.atoms[0]
	}
	if a.kind != kindObject {
		return nil
	}
	switch a.form {
	case formFunction, formClass, formModule, formCommonModule, formNative, formPrototype, formAccessor, formPattern:
		return nil
	case formLibrary:
		if a.result.value == nil {
			return nil
		}
	default:
	}
	if s.more(a).taint == nil {
		if a.taint = (&cell{value: s.undefined}); a.form == formEnvironment {
			a.taint.value = s.undefined.carrying(s.wholeEnvironment())
		}
		a.eachCell(func(c *cell) {
			if c != &a.parents {
				s.absorb(a, c.value)
			}
		})
	}
	return a
}

func (s *solver) absorb(o *atom, v *set) {
	all := v.from()
	if v.holds(kindObject) || v.holds(kindMember) {
		for _, a := range v.atoms {
			if inner := s.watched(a); inner != nil {
				if last := len(inner.holders) - 1; last < 0 || inner.holders[last] != o {
					inner.holders = append(inner.holders, o)
				}
				all |= inner.taint.value.origins
			}
		}
	}
	s.spread(o, all)
}

func (s *solver) spread(o *atom, all originSet) {
	if s.steps++; o.taint.value.origins|all != o.taint.value.origins {
		o.taint.value = o.taint.value.carrying(all)
		s.touch(o.taint)
		for _, holder := range o.holders {
			s.spread(holder, all)
		}
	}
}

// imported turns a value of the world's into one of the solver's. What is a hole and nothing else becomes an atom of the given kind.
func (s *solver) imported(v value.Value, holeKind kind) (out *set) {
	for _, alt := range v {
		from := s.originsOf(alt.Value().Origins())
		switch alt = alt.Value().Bare()[0]; {
		case !alt.IsString():
			out = s.join(out, s.unknown.carrying(from))
		case holeKind == kindUnknown && alt.IsHole():
			out = s.join(out, s.unknownFrom(alt).set().carrying(from))
		default:
			out = s.join(out, s.textOf(alt).set().carrying(from))
		}
	}
	return out
}

// export returns the strings that a value can be, for the world.
func (s *solver) export(v *set) (out value.Value) {
	if v.isNothing() {
		return nil
	}
	v = s.texts(v)
	for _, a := range v.all() {
		alt := a.described()
		if key := (carrier{a, v.origins}); v.origins != 0 && alt.Holds(value.Holes) {
			if s.carriers[key] == nil {
				s.carriers[key] = alt.Value().Carrying(s.listed(v.origins))[0]
			}
			alt = s.carriers[key]
		}
		out = append(out, alt)
	}
	return out
}
