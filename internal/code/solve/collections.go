package solve

import (
	"slices"
	"strings"
)

// builtin evaluates a method of a list or a dictionary.
type builtin func(s *solver, o *atom, c *call) *set

// The tables are set in init because their entries call methods in turn. Both languages share them, as their names agree.
var listMethods, dictionaryMethods map[string]builtin

func table[T any](entries map[string]T) map[string]T {
	all := map[string]T{}
	for names, entry := range entries {
		for name := range strings.FieldsSeq(names) {
			all[name] = entry
		}
	}
	return all
}

func init() {
	listMethods = table(map[string]builtin{
		"push append add appendleft": func(s *solver, l *atom, c *call) *set {
			s.push(l, piecesOfCall(c))
			return s.join(s.anyNumber, l.set())
		},
		"extend update": func(s *solver, l *atom, c *call) *set {
			s.push(l, s.pieces(c.arg(0)))
			return s.undefined
		},
		"unshift":      func(s *solver, l *atom, c *call) *set { return s.insert(l, piecesOfCall(c)) },
		"insert":       func(s *solver, l *atom, c *call) *set { return s.insert(l, piecesOfCall(c.after(1))) },
		"fill":         func(s *solver, l *atom, c *call) *set { return s.insert(l, []piece{{value: c.arg(0)}}) },
		"__setslice__": func(s *solver, l *atom, c *call) *set { return s.insert(l, s.pieces(c.arg(0))) },
		"splice": func(s *solver, l *atom, c *call) *set {
			if s.shiftsArguments(l, c) {
				return s.list(tagResult, nil).set()
			}
			return s.insert(l, piecesOfCall(c.after(2)))
		},
		"pop shift popleft": func(s *solver, l *atom, _ *call) *set {
			s.fold(l)
			return s.item(l, nil)
		},
		"reverse sort remove discard delete clear __delitem__ copyWithin": func(s *solver, l *atom, c *call) *set {
			s.fold(l)
			s.compare(l, c)
			return s.unsure(l.set())
		},
		"toSorted toReversed union difference intersection symmetric_difference": func(s *solver, l *atom, c *call) *set {
			s.compare(l, c)
			return s.looseList(tagResult, s.join(s.elements(l.set()), s.elements(c.arg(0).where(func(a *atom) bool { return !a.is(formFunction) })))).set()
		},
		"at":                  func(s *solver, l *atom, c *call) *set { return s.get(l.set(), c.arg(0)) },
		"slice":               func(s *solver, l *atom, c *call) *set { return s.slice(l.set(), c.arg(0), c.arg(1)) },
		"copy values toArray": func(s *solver, l *atom, _ *call) *set { return s.joinLists(s.variants(l.set())) },
		"keys": func(s *solver, l *atom, _ *call) *set {
			return s.looseList(tagResult, s.join(s.anyNumber, s.elements(l.set()))).set()
		},
		"entries": func(s *solver, l *atom, _ *call) *set { return s.numbered(l.set()) },
		"flat": func(s *solver, l *atom, _ *call) *set {
			return s.looseList(tagResult, s.flattened(s.flattened(s.elements(l.set())))).set()
		},
		"includes has":        func(s *solver, l *atom, c *call) *set { return s.contains(l.set(), c.arg(0)) },
		"join":                func(s *solver, l *atom, c *call) *set { return s.joined(l.set(), s.orElse(c.arg(0), s.str(","))) },
		"toString":            func(s *solver, l *atom, _ *call) *set { return s.texts(l.set()) },
		"issubset issuperset": func(s *solver, _ *atom, _ *call) *set { return s.anyBool },
		"indexOf lastIndexOf index count": func(s *solver, _ *atom, c *call) *set {
			s.store(s.givenAt(s.at), c.arg(0))
			return s.anyNumber
		},
		"concat": func(s *solver, l *atom, c *call) *set {
			parts := [][][]piece{s.variants(l.set())}
			for _, v := range c.args {
				var part [][]piece
				if lists := v.where(func(a *atom) bool { return a.is(formList) || a.kind == kindUnknown }); lists != nil {
					part = s.variants(lists)
				}
				if single := v.where(func(a *atom) bool { return !a.is(formList) && a.kind != kindUnknown }); single != nil || part == nil {
					part = append(part, []piece{{value: single}})
				}
				parts = append(parts, part)
			}
			if c.rest != nil {
				parts = append(parts, [][]piece{{{s.flattened(c.rest), manner{isMany: true}}}})
			}
			return s.joinLists(parts...)
		},
		"forEach some every findIndex findLastIndex": func(s *solver, l *atom, c *call) *set {
			s.visit(l, s.elements(l.set()), c)
			return s.join(s.anyBool, s.anyNumber)
		},
		"find findLast": func(s *solver, l *atom, c *call) *set {
			s.visit(l, s.elements(l.set()), c)
			return s.item(l, nil)
		},
		"filter": func(s *solver, l *atom, c *call) *set {
			s.visit(l, s.elements(l.set()), c)
			pieces := slices.Clone(s.pieces(l.set()))
			for i := range pieces {
				pieces[i].isOptional, pieces[i].isFirst = true, pieces[i].value.only() == nil || !pieces[i].value.only().isLiteral
			}
			return s.list(uint64(l.id)<<8, pieces).set()
		},
		"map": func(s *solver, l *atom, c *call) *set {
			const fewItems = 16
			pieces := slices.Clone(s.pieces(l.set()))
			if len(pieces) > fewItems || len(pieces) == 0 {
				pieces = []piece{{s.anyOf(pieces), manner{isMany: true}}}
			}
			for i := range pieces {
				pieces[i].value = s.visit(l, pieces[i].value, c)
			}
			return s.list(uint64(l.id)<<8, pieces).set()
		},
		"flatMap": func(s *solver, l *atom, c *call) *set {
			return s.looseList(tagResult, s.flattened(s.visit(l, s.elements(l.set()), c))).set()
		},
		"reduce reduceRight": func(s *solver, l *atom, c *call) *set {
			total, each := &s.more(s.fresh(formContainer, tagInner)).held, s.elements(l.set())
			if s.store(total, c.arg(1)); len(c.args) < 2 {
				s.store(total, each)
			}
			s.store(total, s.call(c.arg(0), &call{args: []*set{s.read(total), each, s.anyNumber, l.set()}}))
			return total.value
		},
	})
	dictionaryMethods = table(map[string]builtin{
		"get pop": func(s *solver, d *atom, c *call) *set {
			return s.orElse(s.entry(d, c.arg(0)), s.join(c.arg(1), c.keyword("default")))
		},
		"set": func(s *solver, d *atom, c *call) *set {
			s.setEntry(d, c.arg(0), c.arg(1))
			return d.set()
		},
		"setdefault": func(s *solver, d *atom, c *call) *set {
			s.setEntry(d, c.arg(0), c.arg(1))
			return s.entry(d, c.arg(0))
		},
		"update": func(s *solver, d *atom, c *call) *set {
			s.fill(d, c)
			return s.undefined
		},
		"has": func(s *solver, d *atom, c *call) *set {
			s.entry(d, c.arg(0))
			return s.anyBool
		},
		"delete __delitem__": func(s *solver, d *atom, c *call) *set {
			s.setEntry(d, c.arg(0), s.missing)
			return s.anyBool
		},
		"clear": func(s *solver, d *atom, _ *call) *set {
			s.setEntry(d, s.anyText, s.missing)
			return s.undefined
		},
		"keys":          func(s *solver, d *atom, _ *call) *set { return s.looseList(tagResult, s.keys(d.set())).set() },
		"values":        func(s *solver, d *atom, _ *call) *set { return s.looseList(tagResult, s.values(d.set())).set() },
		"items entries": func(s *solver, d *atom, _ *call) *set { return s.entries(d.set()) },
		"copy toObject": func(s *solver, d *atom, _ *call) *set { return s.merged(d.set()) },
		"forEach": func(s *solver, d *atom, c *call) *set {
			s.call(c.arg(0), &call{args: []*set{s.values(d.set()), s.keys(d.set()), d.set()}, this: c.arg(1)})
			return s.undefined
		},
	})
}

// orElse returns a value, and another too if the first can be absent.
func (s *solver) orElse(v, otherwise *set) *set {
	if otherwise != nil && (v.isNothing() || v.holds(kindUndefined) || v.holds(kindMissing) || v.holds(kindUnknown)) {
		return s.join(v.where(func(a *atom) bool { return a.kind != kindUndefined }), otherwise)
	}
	return v
}

func (s *solver) insert(l *atom, pieces []piece) *set {
	for i := range pieces {
		pieces[i].isInserted = true
	}
	s.fold(l)
	s.push(l, pieces)
	return l.set()
}

// visit calls a callback with elements of a list.
func (s *solver) visit(l *atom, elements *set, c *call) *set {
	if elements == nil && !s.starve() {
		return nil
	}
	return s.call(c.arg(0), &call{args: []*set{elements, s.anyNumber, l.set()}, this: c.arg(1)})
}

// compare calls the function by which a list is sorted.
func (s *solver) compare(l *atom, c *call) {
	if by := s.join(c.arg(0), c.keyword("key")).where(func(a *atom) bool { return a.is(formFunction) || a.is(formNative) }); by != nil {
		each := s.elements(l.set())
		s.call(by, &call{args: []*set{each, each}})
	}
}

func (s *solver) flattened(v *set) *set {
	return s.each(v, func(a *atom) *set {
		if a.is(formList) {
			return s.elements(a.set())
		}
		return a.set()
	})
}

func (s *solver) numbered(v *set) *set {
	return s.looseList(tagResult, s.tuple(tagPair, s.anyNumber, s.elements(v)).set()).set()
}

func (s *solver) entry(d *atom, keys *set) *set { return s.eachKey(d.set(), keys, s.item) }

func (s *solver) setEntry(d *atom, keys, v *set) {
	if d.form != formLoaded {
		s.storeUnder(d, keys, v, false)
	}
}

// fill adds to a dictionary what it is made or updated with: other dictionaries, pairs and keywords.
func (s *solver) fill(d *atom, c *call) {
	given := s.concrete(s.join(c.arg(0), c.keywordRest))
	for _, p := range s.pieces(given.where(func(a *atom) bool { return a.is(formList) })) {
		if pair := s.sequence(p.value); pair != nil {
			s.setEntry(d, s.eachKey(pair, s.int(0), s.itemOrPart), s.eachKey(pair, s.int(1), s.itemOrPart))
		}
	}
	s.copyInto(d, given.where(func(a *atom) bool { return !a.is(formList) }))
	for _, k := range c.keywords {
		s.setEntry(d, s.str(k.name), k.value)
	}
}

func (s *solver) itemOrPart(o, name *atom) *set {
	if o.kind != kindObject {
		return o.set()
	}
	return s.item(o, name)
}

// merged returns a new dictionary with the items of others.
func (s *solver) merged(sources ...*set) *set {
	d := s.fresh(formDictionary, tagResult)
	for _, source := range sources {
		s.copyInto(d, source)
	}
	return d.set()
}
