package solve

import (
	"slices"

	"github.com/waybill-dev/waybill/internal/code/ir"
)

// summary is what is known of a function over all its instances.
type summary struct {
	instances, active int
	// matters is set once it, or something that it calls, has an effect or builds a path.
	matters, usesThis bool
	// copies is set once it goes over the names of an object's properties, and makesFunctions if it has inner ones.
	copies, makesFunctions bool
	// runsOnce is set for a module's top level, and for what a bundler has made of one.
	runsOnce  bool
	inertness inertness
	// distance counts the calls to the nearest effect, from 1.
	distance int
	// imports is set once it loads a module.
	imports bool
	// cost counts the steps that its own instructions have taken.
	cost int
	// returnsData is set once it has returned a string or an unknown.
	returnsData bool
	// given lists the origins for which it has shared instances.
	given []originSet
}

type calls struct {
	summaries map[*ir.Function]*summary
	instances map[calling]*instance
	// latest holds the last instance of a closure that each call has made for its own arguments.
	latest      map[site]*instance
	escapedWith map[[2]*atom]bool
	closures    []escape
	nesting     int
	// underWay holds the call of the instruction at each level of nesting.
	underWay []*call
	// charged counts the steps that are in some summary's cost.
	charged int
	// size counts the program's instructions, and copied those of further instances: of functions that do not matter, and that do.
	size   int
	copied [2]int
}

// calling tells the instances of a closure apart: by their arguments, else by the call, else not at all.
type calling struct {
	closure   *atom
	arguments uint64
	caller    *ir.Instruction
	// origins are those in the arguments, for an instance that different ones share.
	origins originSet
	// isTold is set for the shared instance that is given its callers' strings.
	isTold bool
}

// The tags that tell apart the objects which one instruction makes.
const (
	tagKeys uint64 = iota + 1
	tagRest
	tagKeywords
	tagResult
	tagPair
	tagPromise
	tagBound
	tagInner
)

func (s *solver) initCalls() {
	s.latest = map[site]*instance{}
	s.summaries, s.instances, s.escapedWith = map[*ir.Function]*summary{}, map[calling]*instance{}, map[[2]*atom]bool{}
}

func (s *solver) summaryOf(fn *ir.Function) *summary {
	known := s.summaries[fn]
	if known == nil {
		known = &summary{usesThis: s.python || slices.ContainsFunc(fn.Params, func(p ir.Param) bool { return p.Kind == ir.This })}
		known.makesFunctions = slices.ContainsFunc(fn.Code, func(i ir.Instruction) bool { return i.Op == ir.Closure })
		s.summaries[fn] = known
	}
	return known
}

// matters notes that the function of an instruction has an effect or builds a path.
func (t task) matters() { t.summary.isNear(1) }

// isNear notes how many calls lead from a function to one that matters. Far from any, what it is given says little about a target.
func (f *summary) isNear(distance int) {
	const farthest = 4
	if distance <= farthest && (!f.matters || distance < f.distance) {
		f.matters, f.distance = true, distance
	}
}

func (s *solver) closure(fn *ir.Function, in *instance) *atom {
	f := s.newObject(formFunction)
	if f.fn, f.outer = fn, in; s.Whole {
		s.closures = append(s.closures, escape{atom: f, at: s.at})
	}
	return f
}

// call calls each function that a value can be.
func (s *solver) call(callee *set, c *call) *set {
	if callee = s.concrete(callee); callee.isNothing() {
		return s.callNothing(c)
	}
	var out *set
	for _, f := range callee.atoms {
		if f.kind == kindObject {
			out = s.join(out, s.callAtom(f, c))
		}
	}
	if callee.holds(kindUnknown) {
		out = s.join(out, s.callUnknown(callee.where(func(a *atom) bool { return a.kind == kindUnknown }), c))
	}
	return out
}

// callNothing is for a callee that was not found. In case the model is at fault, its callbacks count as called.
func (s *solver) callNothing(c *call) *set {
	if !s.starve() {
		return nil
	}
	c.eachArgument(func(v *set) { s.callBack(v, &call{rest: s.unknown}) })
	return s.missing
}

func (s *solver) callAtom(f *atom, c *call) *set {
	if s.steps++; s.steps > s.budget {
		return nil
	}
	if s.nesting++; s.nesting > 2*maxNesting {
		s.nesting--
		s.escape(f.set())
		return s.callUnknown(s.unknown, c)
	}
	defer func() { s.nesting-- }()
	switch f.form {
	case formFunction:
		return s.invoke(f, c)
	case formLibrary:
		return s.callLibrary(f, c)
	case formNative:
		if f.isVisited {
			return nil
		}
		f.isVisited = true
		defer func() { f.isVisited = false }()
		return f.native(c)
	case formClass:
		return s.instantiate(f, c)
	case formInstance:
		if s.python {
			return s.method(f.set(), s.str("__call__"), c)
		}
	default:
	}
	return s.callStandIn(f, c)
}

// callStandIn calls what a wrapper holds, or what an object copies, since a copy of a function stands in for a module that is one.
func (s *solver) callStandIn(f *atom, c *call) (out *set) {
	var unknown *set
	seen := map[*atom]bool{f: true}
	for queue := []*atom{f}; len(queue) > 0; queue = queue[1:] {
		var behind *set
		if a := queue[0]; a.form == formWrapper {
			if behind = s.concrete(s.read(&a.held)); behind.isNothing() {
				out = s.join(out, s.callNothing(c))
			}
		} else if s.read(&a.shape); a.rare != nil {
			behind = s.concrete(s.read(&a.copies))
		}
		unknown = s.join(unknown, behind.where(func(a *atom) bool { return a.kind == kindUnknown }))
		for _, a := range behind.all() {
			if s.steps++; a.kind != kindObject || seen[a] {
				continue
			}
			if seen[a] = true; slices.Contains([]form{formFunction, formLibrary, formNative, formClass}, a.form) || s.python && a.form == formInstance {
				out = s.join(out, s.callAtom(a, c))
			} else {
				queue = append(queue, a)
			}
		}
	}
	if unknown.holds(kindUnknown) {
		out = s.join(out, s.callUnknown(unknown, c))
	}
	return out
}

// invoke calls a function of the program's.
func (s *solver) invoke(f *atom, c *call) *set {
	var room [8]*set
	params := s.parameters(f, c, room[:0])
	where := calling{closure: f, arguments: keyOf(params)}
	if s.instances[where] != nil || s.helpsWrapper(f.fn) || s.namesModule(f.fn, c) {
		return s.callInstance(where, c, params)
	}
	if in := s.outgrown(f, c, params); in != nil {
		delete(s.instances, in.where)
		s.instances[where], in.where = in, where
		return s.callInstance(where, c, params)
	}
	isCopied := !c.isEscape && s.deservesCopy(f, params)
	switch {
	case s.isCoarse(f) && !isCopied:
		return s.callCoarsely(f, c, params)
	case (!isCopied || !s.at.summary.runsOnce) && s.skips(f, c):
		return s.skip(f, c)
	case s.deservesOwn(f.fn, params):
		return s.callInstance(where, c, params)
	case isCopied:
		return s.callInstance(calling{closure: f, caller: &s.at.fn.Code[s.at.pc], origins: s.originsGiven(f, params)}, c, params)
	}
	return s.share(f, c, params)
}

// share calls a function through the instances that its callers have in common. No caller gets another's strings back:
// the result is that of an instance which is told only that there are strings. Effects need the strings, and have an instance of their own.
func (s *solver) share(f *atom, c *call, params []*set) *set {
	where := calling{closure: f, origins: s.originsGiven(f, params)}
	var room [8]*set
	vague := append(room[:0], params...)
	for i, v := range params {
		vague[i] = s.vague(v)
	}
	if slices.Equal(vague, params) {
		return s.callInstance(where, c, params)
	}
	if s.summaryOf(f.fn).matters {
		s.callInstance(calling{closure: f, origins: where.origins, isTold: true}, c, params)
	}
	return s.tracedTo(s.callInstance(where, c, vague), s.firstWithSource(c))
}

// callInstance gives some arguments to an instance, which it makes if need be, and returns the result.
func (s *solver) callInstance(where calling, c *call, params []*set) *set {
	f, in := where.closure, s.instances[where]
	isNew, grew := in == nil, false
	if isNew {
		in = s.newInstance(f.fn, f.outer.module, f.outer)
		if s.instances[where], in.where = in, where; where.arguments != 0 {
			s.latest[site{s.at, uint64(f.id)}] = in
		}
		in.summary.instances++
		// A bundler puts each module in a function of the top level, which a small wrapper calls.
		in.summary.runsOnce = in.summary.instances == 1 && f.outer.summary.runsOnce && (s.at.summary.runsOnce && f.fn.Cells > 0 || len(s.at.fn.Code) <= smallFunction && s.at.outer != nil && s.at.outer.outer != nil)
		if in.isFirst = in.summary.instances == 1; in.summary.matters {
			s.copied[1] += len(f.fn.Code)
		} else if !in.isFirst {
			s.copied[0] += len(f.fn.Code)
		}
	}
	in.isShared = in.isShared || in.caller != s.at
	for i, p := range f.fn.Params {
		if grew = s.give(in, p.At, params[i]) || grew; p.Cell >= 0 {
			s.store(in.cell(p.Cell), params[i])
		}
	}
	if isNew || grew {
		s.run(in)
	}
	if in.summary.matters && !c.isEscape && f.outer.isFirst {
		s.at.summary.isNear(in.summary.distance + 1)
	}
	if s.at.instance != nil && in.summary.copies && len(s.at.fn.Code) <= smallFunction {
		s.at.summary.copies = true
	}
	if c.isEscape && !in.result.escapes {
		in.result.escapes, in.yields.escapes = true, true
		s.escape(s.join(in.result.value, in.yields.value))
	}
	switch {
	case f.fn.IsGenerator:
		return s.looseList(tagResult, s.read(&in.yields)).set()
	case f.fn.IsAsync:
		return s.unsure(s.read(&in.result)) // a promise is taken for what it resolves to
	}
	return s.read(&in.result)
}
