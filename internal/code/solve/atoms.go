package solve

import (
	"strconv"
	"strings"

	"github.com/waybill-dev/waybill/internal/code/value"
)

// atoms makes each atom once.
type atoms struct {
	count             int32
	literals, numbers map[string]*atom
	byKey             map[uint64]*atom
	scratch           []*atom
	// recent holds sets by their keys, as far as there is room. Evaluating an instruction again mostly makes the same ones.
	recent []*set
	// depth counts the calls of each that are under way.
	depth int
	// lost stands for the objects that a value had too many of. It has the lowest id.
	lost *atom
	// blurred does the same for strings.
	blurred *atom

	undefined, missing, yes, no, anyBool, anyNumber, anyText, unknown, absent *set
}

func (s *solver) initAtoms() {
	s.literals, s.numbers, s.byKey = map[string]*atom{}, map[string]*atom{}, map[uint64]*atom{}
	s.lost = s.enrol(&atom{kind: kindUnknown, alt: value.Opaque[0]})
	s.lost.alone.has |= 1 << kindLost
	s.blurred = s.enrol(&atom{kind: kindText, alt: value.Opaque[0]})
	s.blurred.alone.has |= 1 << kindBlurred
	s.undefined, s.missing, s.yes, s.no = s.atom(kindUndefined).set(), s.atom(kindMissing).set(), s.atom(kindBool).set(), s.atom(kindBool).set()
	s.anyBool, s.anyNumber = s.join(s.yes, s.no), s.atom(kindNumber).set()
	s.anyText, s.unknown = s.textOf(value.Opaque[0]).set(), s.unknownFrom(value.Opaque[0]).set()
}

func (s *solver) atom(k kind) *atom { return s.enrol(&atom{kind: k}) }

func (s *solver) enrol(a *atom) *atom {
	s.count++
	a.id, a.one[0] = s.count, a
	a.alone = set{atoms: a.one[:], key: mix(0, uint64(a.id)), has: 1 << a.kind}
	return a
}

func mix(key, next uint64) uint64 {
	key = (key ^ next ^ 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9
	return (key ^ key>>31) * 0x94d049bb133111eb
}

func (s *solver) name(text string) *atom {
	a := s.literals[text]
	if a == nil {
		a = s.enrol(&atom{kind: kindText, isLiteral: true, literal: text, isVariableName: isVariableName(text)})
		s.literals[text] = a
	}
	return a
}

func isVariableName(text string) bool {
	return strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == "" && strings.IndexByte(text, '_') > 0
}

func (s *solver) str(text string) *set { return s.name(text).set() }

func (s *solver) number(digits string) *set {
	a := s.numbers[digits]
	if a == nil {
		a = s.enrol(&atom{kind: kindNumber, isLiteral: true, literal: digits})
		s.numbers[digits] = a
	}
	return a.set()
}

func (s *solver) int(n int) *set { return s.number(strconv.Itoa(n)) }

func (s *solver) bool(b bool) *set {
	if b {
		return s.yes
	}
	return s.no
}

// described returns a string, a number or an unknown as a string with holes.
func (a *atom) described() *value.Alt {
	switch {
	case a.alt != nil:
	case a.isLiteral:
		a.alt = value.String(a.literal)[0]
	default:
		return value.Opaque[0]
	}
	return a.alt
}

func (s *solver) textOf(alt *value.Alt) *atom {
	if text, isLiteral := alt.Literal(); isLiteral && !alt.IsPath {
		s.steps += len(text) >> 8
		return s.name(text)
	}
	return s.described(kindText, alt)
}

func (s *solver) unknownFrom(alt *value.Alt) *atom {
	return s.described(kindUnknown, alt.AsPath(false)[0])
}

func (s *solver) described(k kind, alt *value.Alt) *atom {
	key := mix(value.Key(alt.Value()), uint64(k))
	a := s.byKey[key]
	if a == nil {
		s.steps += len(alt.Parts) + alt.Length()>>8
		a = s.enrol(&atom{kind: k, alt: alt})
		s.byKey[key] = a
	}
	return a
}
