package solve

import (
	"slices"

	"github.com/waybill-dev/waybill/internal/code/ir"
)

// Following objects through libraries costs much and tells little. So some calls are followed coarsely: the function is evaluated
// once, with unknown arguments, and again only for a call that may hand it a target. What a call hands it otherwise escapes.

// coarseFrom is the number of instructions from which a file is large.
const coarseFrom = 20_000

// mostSettings is the number of properties past which an object is a table.
const mostSettings = 24

// isCoarse reports whether the current call is one within a large program's dependencies, or any in a program that costs
// far more than its size suggests, or in a large file of which every function counts as reached anyway.
func (s *solver) isCoarse(callee *atom) bool {
	const usualSteps = 20
	if s.Whole {
		return s.size >= coarseFrom
	}
	return s.steps > largeProgram && s.DependsOn(callee.outer.module.File) && s.DependsOn(s.at.module.File) || s.steps > costlySteps+usualSteps*s.size
}

// callCoarsely calls a function's one general instance, unless the call may hand it a target.
func (s *solver) callCoarsely(f *atom, c *call, params []*set) *set {
	known := s.summaryOf(f.fn)
	if !c.isEscape && s.deservesOwn(f.fn, params) &&
		(known.instances == 0 && (s.at.summary.runsOnce || c.arg(0).holds(kindText)) || known.matters && known.distance <= 2 || slices.ContainsFunc(params, isPrecious)) {
		return s.callInstance(calling{closure: f, arguments: keyOf(params)}, c, params)
	}
	var room [8]*set
	general, from := append(room[:0], params...), originSet(0)
	for i, p := range f.fn.Params {
		switch p.Kind {
		case ir.This, ir.Callee:
			if general[i] = s.vague(params[i]); s.Whole {
				general[i] = general[i].bare()
			}
		default:
			settings := params[i].where(s.holdsTarget)
			s.escape(params[i].where(func(a *atom) bool { return !settings.contains(a) }))
			if general[i], from = s.join(s.unknown, settings.bare()), from|params[i].from(); !s.Whole {
				general[i] = general[i].carrying(s.carried(params[i]))
			}
		}
	}
	wasKnown := known.instances > 0
	// With a gap to say so, origins are left out: they would come back to every caller, and make flows up.
	out := s.callInstance(calling{closure: f, origins: s.originsGiven(f, general)}, c, general)
	if !wasKnown && known.matters && !c.isEscape {
		s.callCoarsely(f, c, params) // only now is it known to matter
	}
	return s.tracedTo(out, s.firstWithSource(c)).carrying(from)
}

// holdsTarget reports whether an atom is an object of settings, with a path or an address among them.
func (s *solver) holdsTarget(a *atom) bool {
	return a.is(formPlain) && len(a.fields) <= mostSettings && slices.ContainsFunc(a.fields, func(f field) bool {
		return slices.ContainsFunc(s.read(f.cell).all(), (*atom).isTarget)
	})
}
