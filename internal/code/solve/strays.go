package solve

import (
	"slices"

	"github.com/waybill-dev/waybill/internal/code/ir"
)

// Callers that share an instance must not get each other's data back, or one parser would make a flow from every origin to every sink.
// So they share only if their arguments hold the same origins. An object may get a further one after it was handed over: its caller
// then goes to another instance, and the one that it leaves takes that origin for a stray, which it does not see.

// originsGiven returns the origins that tell the shared instances of a function apart.
func (s *solver) originsGiven(f *atom, params []*set) (all originSet) {
	const most = 6
	for i, p := range f.fn.Params {
		if all |= params[i].from(); isData(p) {
			all |= s.carried(params[i])
		}
	}
	if known := s.summaryOf(f.fn); all != 0 && !slices.Contains(known.given, all) {
		if len(known.given) == most {
			return ^originSet(0)
		}
		known.given = append(known.given, all)
	}
	return all
}

// isData reports whether a parameter is what a function is given to work on. Its receiver is state, which all callers have in common.
func isData(p ir.Param) bool { return p.Kind != ir.This && p.Kind != ir.Callee }

// withoutStrays returns a value as an instance sees it.
func (in *instance) withoutStrays(v *set) *set {
	if v.from()&^in.where.origins == 0 || !in.isCommon() {
		return v
	}
	for _, p := range in.fn.Params {
		for _, a := range in.registers[p.At].all() {
			if isData(p) && a.kind == kindObject && a.rare != nil && a.taint != nil {
				in.strays |= a.taint.value.origins &^ in.where.origins
			}
		}
	}
	if v.origins&in.strays == 0 {
		return v
	}
	return &set{v.atoms, v.origins &^ in.strays, v.key, v.has}
}

// isCommon reports whether an instance is for all the arguments that its callers have, rather than for one tuple.
func (in *instance) isCommon() bool {
	return in != nil && in.where.closure != nil && in.where.arguments == 0
}
