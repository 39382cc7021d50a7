package solve

import "slices"

// join returns a with the alternatives of b. It is a itself if that adds nothing.
func (s *solver) join(a, b *set) *set {
	switch {
	case b == nil || a == b:
		return a
	case a == nil:
		return b
	}
	if (a.has|b.has)&(1<<kindLost) != 0 {
		if a, b = s.lose(a), s.lose(b); a == b {
			return a
		}
	}
	if (a.has|b.has)&(1<<kindBlurred) != 0 {
		if a, b = s.blur(a), s.blur(b); a == b {
			return a
		}
	}
	merged, i := s.scratch[:0], 0
	var counts [kinds]int
	var overflow uint16
	counted, names := false, 0
	for _, next := range b.atoms {
		for ; i < len(a.atoms) && a.atoms[i].id < next.id; i++ {
			merged = append(merged, a.atoms[i])
		}
		if i < len(a.atoms) && a.atoms[i] == next {
			continue
		}
		if !counted {
			for _, own := range a.atoms {
				if own.isVariableName {
					names++
				} else {
					counts[own.kind]++
				}
			}
			counted = true
		}
		if next.isVariableName && names < maxVariableNames {
			merged, names = append(merged, next), names+1
		} else if counts[next.kind]++; counts[next.kind] <= limits[next.kind] || s.standsForAll(next) {
			merged = append(merged, next)
		} else {
			overflow |= 1 << next.kind
		}
	}
	merged = append(merged, a.atoms[i:]...)
	s.scratch, s.steps = merged, s.steps+len(merged)>>3
	if overflow&(1<<kindObject|1<<kindMember) != 0 {
		return s.join(s.lose(a), s.lose(b))
	}
	if overflow&(1<<kindText) != 0 && !a.holds(kindBlurred) {
		return s.join(s.blur(a), s.blur(b))
	}
	overflow &^= 1 << kindText
	switch origins := a.origins | b.origins; {
	case len(merged) > len(a.atoms) && (len(merged) != len(b.atoms) || origins != b.origins || overflow != 0):
		a = s.setOf(merged, origins)
	case len(merged) > len(a.atoms):
		a = b
	default:
		a = a.carrying(origins)
	}
	for k := kind(0); overflow != 0; k, overflow = k+1, overflow>>1 {
		if overflow&1 != 0 {
			a = s.join(a, s.anyOfKind(k))
		}
	}
	return a
}

// lose lets all the objects of a value escape, and puts one unknown in their place, so that a value which can be very many costs no more than one.
func (s *solver) lose(v *set) *set {
	if v.holds(kindLost) {
		return v
	}
	origins, kept := v.origins, []*atom{s.lost}
	// In a large program, what meets in a shared instance comes from all over it, and no caller has put it together.
	if s.steps < largeProgram || !s.at.isCommon() {
		origins = s.carried(v)
	}
	s.escape(v)
	for _, a := range v.atoms {
		if a.kind != kindObject && a.kind != kindMember {
			kept = append(kept, a)
		}
	}
	return newSet(kept, origins)
}

// blur puts one unknown string in the place of all that do not look like a target or a variable. The first few of very many say nothing,
// and would turn up in every path and command that is made from the value.
func (s *solver) blur(v *set) *set {
	if v.holds(kindBlurred) {
		return v
	}
	kept := make([]*atom, 0, len(v.atoms)+1)
	for _, a := range v.atoms {
		if a.kind != kindText || a.isTarget() || a.isVariableName {
			kept = append(kept, a)
		}
	}
	at, _ := slices.BinarySearchFunc(kept, s.blurred.id, func(a *atom, id int32) int { return int(a.id - id) })
	return newSet(slices.Insert(kept, at, s.blurred), v.origins)
}

func (s *solver) anyOfKind(k kind) *set {
	switch k {
	case kindNumber:
		return s.anyNumber
	case kindText, kindKey:
		return s.anyText
	default:
		return s.unknown
	}
}

func (s *solver) standsForAll(a *atom) bool {
	return s.anyOfKind(a.kind).atoms[0] == a || a == s.lost || a == s.blurred
}

// setOf returns a set with a copy of some atoms.
func (s *solver) setOf(atoms []*atom, origins originSet) *set {
	const mostRecent = 1 << 14
	key := uint64(0)
	for _, a := range atoms {
		key = mix(key, uint64(a.id))
	}
	if len(s.recent) < min(int(s.count), mostRecent) {
		s.recent = make([]*set, max(1<<8, 4*len(s.recent)))
	}
	place := &s.recent[(key+uint64(origins))&uint64(len(s.recent)-1)]
	if v := *place; v == nil || v.key != key || v.origins != origins || !slices.Equal(v.atoms, atoms) {
		*place = newSet(slices.Clone(atoms), origins)
	}
	return *place
}
