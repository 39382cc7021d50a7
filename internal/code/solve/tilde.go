package solve

import (
	"slices"

	"github.com/waybill-dev/waybill/internal/code/ir"
	"github.com/waybill-dev/waybill/internal/code/value"
)

// Programs spell out the tilde of a path that they are given. That gives the same path, and not anywhere in the home folder.

// compareWithTilde notes the paths that the current instruction may find to be a tilde alone.
func (s *solver) compareWithTilde(left, right *set) {
	if text, _ := right.text(); text == "~" {
		s.store(s.givenAt(s.at), s.texts(left).where(func(a *atom) bool { return a.literal == "~" || !a.isLiteral && len(a.alt.Parts) == 1 }))
	}
}

// unspelt returns the paths that were found to be a tilde alone, where the home folder is given in their place.
func (s *solver) unspelt(v *set) *set {
	if len(s.given) == 0 || !v.holds(kindText) {
		return v
	}
	if others := v.where(func(a *atom) bool { return !s.isHome(a.set()) }); others != v {
		if paths := s.knownToBeTilde(); paths != nil {
			return s.join(others, paths)
		}
	}
	return v
}

// knownToBeTilde returns the paths of which one must be a tilde alone for the current instruction to be reached, if there are any.
func (s *solver) knownToBeTilde() *set {
	fn, condition := s.at.fn, ir.Undefined
	block, isStart := slices.BinarySearch(fn.Blocks, s.at.pc)
	if !isStart {
		block--
	}
	for _, i := range fn.Code {
		if (i.Op == ir.Jump || i.Op == ir.JumpIf || i.Op == ir.JumpUnless) && fn.Blocks[i.X] == fn.Blocks[block] {
			if i.Op != ir.JumpIf || condition != ir.Undefined {
				return nil
			}
			condition = i.A
		}
	}
	if condition < 0 || fn.Code[condition].Op != ir.Equal {
		return nil
	}
	return s.read(s.givenAt(task{s.at.instance, int32(condition)}))
}

func (s *solver) isHome(v *set) bool {
	one := v.only()
	return one != nil && one.alt != nil && len(one.alt.Parts) == 1 && one.alt.Parts[0].Kind == value.Home
}
