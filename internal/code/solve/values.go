package solve

import (
	"slices"
	"strconv"

	"github.com/waybill-dev/waybill/internal/code/value"
)

// kind is what sort of alternative an atom is.
type kind uint8

const (
	kindUndefined kind = iota
	kindMissing        // undefined, or else nothing at all; no branch is dropped for it
	kindBool
	kindNumber
	kindText    // a string, perhaps with holes
	kindUnknown // anything, and so any object that has escaped
	kindObject
	kindKey    // the name of each property of some objects in turn
	kindMember // the property of an object under such a name
	kinds
	// kindLost is no atom's, and marks a value that has had too many objects.
	kindLost
	// kindBlurred marks one that has had too many strings.
	kindBlurred
)

// limits bounds the alternatives of each kind in a value. Past it, one that stands for any of the kind is added, and objects escape.
var limits = [kinds]int{kindUndefined: 2, kindMissing: 1, kindBool: 2, kindNumber: 4, kindText: 16, kindUnknown: 4, kindObject: 20, kindKey: 4, kindMember: 8}

const maxVariableNames = 48

// atom is one alternative. Equal ones are the same.
type atom struct {
	id        int32
	kind      kind
	isLiteral bool
	// isVariableName is set for a literal such as API_KEY. Programs list many, and a reader wants each.
	isVariableName bool
	// literal is the text of a string or a number that has no holes.
	literal string
	// alt describes a string, or says where an unknown comes from.
	alt *value.Alt
	*object
	// setters is touched once any object has a setter of this name.
	setters *cell

	alone set
	one   [1]*atom
}

// set is a value: alternatives in the order of their ids, and the origins of the data. It is never changed. Nil is no value yet.
type set struct {
	atoms   []*atom
	origins originSet
	key     uint64
	// has holds 1 << kind for each kind among the atoms.
	has uint16
}

func (v *set) all() []*atom {
	if v == nil {
		return nil
	}
	return v.atoms
}

func (v *set) holds(k kind) bool { return v != nil && v.has&(1<<k) != 0 }

// isNothing reports whether a value can be nothing but undefined.
func (v *set) isNothing() bool { return v == nil || v.has&^(1<<kindUndefined|1<<kindMissing) == 0 }

func (v *set) contains(a *atom) bool {
	for _, own := range v.all() {
		if own == a {
			return true
		}
	}
	return false
}

// covers reports whether a value can be all that another can.
func (v *set) covers(other *set) bool {
	return other.from()&^v.from() == 0 && !slices.ContainsFunc(other.all(), func(a *atom) bool {
		return !v.contains(a) && (a.kind != kindText || !v.holds(kindBlurred)) && (a.kind != kindObject || !v.holds(kindLost))
	})
}

func (v *set) from() originSet {
	if v == nil {
		return 0
	}
	return v.origins
}

// only returns a value's one alternative, leaving aside missing, or nil.
func (v *set) only() (one *atom) {
	for _, a := range v.all() {
		if a.kind != kindMissing {
			if one != nil {
				return nil
			}
			one = a
		}
	}
	return one
}

// text returns the literal that a value must be.
func (v *set) text() (string, bool) {
	if a := v.only(); a != nil && a.isLiteral {
		return a.literal, true
	}
	return "", false
}

func (v *set) integer() (int, bool) {
	text, _ := v.text()
	n, err := strconv.Atoi(text)
	return n, err == nil
}

func (a *atom) set() *set { return &a.alone }

func (a *atom) is(f form) bool { return a.kind == kindObject && a.form == f }

func newSet(atoms []*atom, origins originSet) *set {
	v := &set{atoms: atoms, origins: origins}
	for _, a := range atoms {
		v.key, v.has = mix(v.key, uint64(a.id)), v.has|a.alone.has
	}
	return v
}

// carrying returns a value with some more origins.
func (v *set) carrying(origins originSet) *set {
	if v == nil || v.origins|origins == v.origins {
		return v
	}
	return &set{v.atoms, v.origins | origins, v.key, v.has}
}

// bare returns a value without its origins.
func (v *set) bare() *set {
	if v.from() == 0 {
		return v
	}
	return &set{v.atoms, 0, v.key, v.has}
}

// where returns the alternatives that pass a test.
func (v *set) where(keep func(*atom) bool) *set {
	for i, a := range v.all() {
		if keep(a) {
			continue
		}
		kept := append([]*atom(nil), v.atoms[:i]...)
		for _, a := range v.atoms[i+1:] {
			if keep(a) {
				kept = append(kept, a)
			}
		}
		if len(kept) == 0 {
			return nil
		}
		return newSet(kept, v.origins)
	}
	return v
}

// or returns another value if this one can be nothing but undefined.
func (v *set) or(other *set) *set {
	if v.isNothing() {
		return other
	}
	return v
}

func (v *set) present() *set { return v.where(func(a *atom) bool { return a.kind > kindMissing }) }

// each returns the union of what f gives for each alternative. Strings and unknowns pass their origins on.
func (s *solver) each(v *set, f func(*atom) *set) (out *set) {
	// Whatever looks into objects comes by here, and objects can hold each other.
	const deepest = 10_000
	if s.depth++; s.depth > deepest {
		s.giveUp()
		v = nil
	}
	v = s.concrete(v)
	for _, a := range v.all() {
		if a == s.lost {
			a = s.unknown.atoms[0] // what comes of it is not lost
		}
		if a == s.blurred {
			a = s.anyText.atoms[0]
		}
		result := f(a)
		if a.kind != kindObject && a.kind > kindBool {
			result = result.carrying(v.origins)
		}
		out = s.join(out, result)
	}
	s.depth--
	return out
}

func (v *set) keyOrNone() uint64 {
	if v == nil {
		return 0
	}
	return v.key
}
