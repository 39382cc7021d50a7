package script

import (
	"math"
	"slices"

	"github.com/waybill-dev/waybill/internal/code/reuse"
	"github.com/waybill-dev/waybill/internal/code/value"
)

// A mark numbers the definitions and calls in the order in which their folding begins. A value that depends
// on no mark older than its own holds wherever it is asked for, so it is folded once for the whole file.
type mark int

const (
	// passing is older than any mark. It stands for an assumed caller, and for a folding that was cut short.
	passing mark = 0
	none    mark = math.MaxInt
)

func (u *unit) newMark() mark {
	u.marks++
	return u.marks
}

func (e *evaluator) dependOn(m mark) { e.oldest = min(e.oldest, m) }

// recalled is a value with the oldest mark that it depends on.
type recalled struct {
	value  value.Value
	oldest mark
}

func (e *evaluator) recall(r recalled) value.Value {
	e.dependOn(r.oldest)
	return r.value
}

// memory holds a definition's latest value.
type memory struct {
	recalled
	// owner is the evaluator, or for a value that does not last the one folding, that made it in frame.
	owner mark
	frame *frame
	// active is set while the definition is being folded in activeIn.
	active   mark
	activeIn *frame
	// isCyclic is set once folding it has led back to it.
	isCyclic bool
	// cuts and nearest are what folding it did to the evaluator's.
	cuts, nearest int
}

// define folds a definition, or remembers it.
func (e *evaluator) define(d *definition, name string) value.Value {
	if d.memory == nil {
		d.memory = e.made.memories.Next()
	}
	in, m := e.frame.around(d.at), d.memory
	switch {
	case m.owner == e.id && (m.frame == in || !m.value.Holds(value.Things)):
		return m.value
	case m.owner == e.folding && m.frame == in:
		e.cuts, e.nearest = e.cuts+m.cuts, min(e.nearest, m.nearest)
		return e.recall(m.recalled)
	case m.active != 0 && m.activeIn == in:
		e.dependOn(m.active)
		e.cuts++
		if m.isCyclic = true; e.round.definition == d {
			return e.round.soFar
		}
		return nil
	}
	own, outer := e.newMark(), e.position
	active, activeIn, isCyclic := m.active, m.activeIn, m.isCyclic
	e.position, m.active, m.activeIn, m.isCyclic = position{in, none}, own, in, false
	cuts, nearest := e.cuts, e.nearest
	e.nearest = maxCallerDepth
	v := e.definitionValue(d, name)
	if m.isCyclic {
		v = e.goRound(d, name, v)
	}
	*m = memory{recalled{v, e.oldest}, e.folding, in, active, activeIn, isCyclic, min(e.cuts-cuts, 1), e.nearest}
	e.nearest = min(e.nearest, nearest)
	if e.oldest >= own && !holdsFrame(v) {
		m.owner, m.oldest = e.id, none
	}
	e.position = outer
	return e.recall(m.recalled)
}

// round is a definition that leads back to itself and is being folded again, with what it gave at first.
type round struct {
	definition *definition
	soFar      value.Value
}

// goRound folds a definition that leads back to itself once more. If that gives new values, so may every later round.
func (e *evaluator) goRound(d *definition, name string, first value.Value) value.Value {
	if len(first) == 0 || e.round.definition != nil || e.steps <= 0 {
		e.dependOn(passing)
		return first
	}
	if slices.ContainsFunc(first, func(a *value.Alt) bool { _, isUnknown := a.Only(value.Unknown); return isUnknown }) {
		return first
	}
	// The round has steps of its own, so that it takes none from what is still to be folded.
	const most = 100
	steps, folding, again := e.steps, e.folding, e.again
	e.round, e.again = round{d, first}, false
	e.begin(most)
	second := e.definitionValue(d, name)
	e.spent += most - max(e.steps, 0)
	e.steps, e.folding, e.again, e.round = steps-1, folding, again, round{}
	if len(value.Union(first, second)) == len(first) {
		return first
	}
	return value.Union(first, value.Opaque)
}

// holdsFrame reports whether a value has a thing that will read the arguments of one particular call.
func holdsFrame(v value.Value) bool {
	return v.Holds(value.Things) && slices.ContainsFunc(v, func(a *value.Alt) bool {
		switch thing := a.Thing.(type) {
		case closure:
			return thing.frame != nil
		case object:
			return thing.frame != nil
		case instance:
			return thing.frame != nil
		case changed:
			return thing.frame != nil || holdsFrame(thing.original.Value())
		}
		return slices.ContainsFunc(a.Items(), func(item value.Item) bool { return holdsFrame(item.Value) })
	})
}

// reading is a parameter that a call read, and what it got.
type reading struct {
	parameter *definition
	name      string
	value     value.Value
}

func (r reading) after(key uint64) uint64 {
	index := r.parameter.index * 2
	if r.parameter.rest {
		index++
	}
	return value.Mix(value.Mix(key, uint64(index)), value.Key(r.value))
}

// outcome is what a function does once it has read some values: read another parameter or, without one, return a value.
type outcome = reading

func (f *frame) startKey() uint64 {
	return value.Mix(uint64(f.function.body), uint64(min(f.outer.depth(), 1)))
}

// replay returns what a function returned before, if the parameters that it read then have the same values now.
func (e *evaluator) replay(f *frame) (v value.Value, known bool) {
	for key := f.startKey(); ; {
		next, known := e.outcomes.Get(key)
		if !known || next.parameter == nil {
			return next.value, known
		}
		next.value = e.parameterIn(f, next.parameter, next.name)
		key = next.after(key)
	}
}

func (e *evaluator) remember(f *frame, result value.Value) {
	if holdsFrame(result) || slices.ContainsFunc(f.readings, func(r reading) bool { return holdsFrame(r.value) }) {
		return
	}
	key := f.startKey()
	for _, r := range f.readings {
		e.outcomes.Set(key, outcome{parameter: r.parameter, name: r.name})
		key = r.after(key)
	}
	e.outcomes.Set(key, outcome{value: result})
}

// passedOn is the value that a chain of callers gives a parameter, or else the function whose callers it needs too.
type passedOn struct {
	value value.Value
	needs *function
}

// assumedParameter folds a parameter of an assumed call once for all the facts that read it.
func (e *evaluator) assumedParameter(index int, d *definition, name string) value.Value {
	key := value.Mix(uint64(d.index), value.MixText(0, name))
	for i := range e.assumed[index:] {
		f := &e.assumed[index+i]
		key = value.Mix(value.Mix(key, uint64(f.function.body)), uint64(f.call.paren+f.call.elementsOf.lo)<<1|uint64(min(len(f.call.exportedAs), 1)))
	}
	nearest, cuts, wasOpen := min(e.nearest, index), e.cuts, e.needed == nil && e.again
	switch known, isKnown := e.passedOn.Get(key); {
	case isKnown && known.needs == nil:
		e.nearest = nearest
		return e.recall(recalled{known.value, passing})
	case isKnown && wasOpen && !slices.ContainsFunc(e.assumed, func(f frame) bool { return f.function == known.needs }):
		return e.need(known.needs)
	}
	e.nearest = index
	v := e.parameterIn(&e.assumed[index], d, name)
	switch {
	case e.nearest < index:
	case e.cuts == cuts && !holdsFrame(v):
		e.passedOn.Set(key, passedOn{value: v})
	case wasOpen && e.needed != nil:
		e.passedOn.Set(key, passedOn{needs: e.needed})
	}
	e.nearest = min(e.nearest, nearest)
	return v
}

// workspace is the memory that one evaluator hands on to the next.
type workspace struct {
	outcomes reuse.Table[outcome]
	// assumed holds the callers that a fact is being folded for.
	assumed []frame
	// passedOn holds the parameters that were folded for them, and keys are those of the facts that were given for them.
	passedOn reuse.Table[passedOn]
	keys     []FactKey
	// stack holds the operands that wait for the rest of their operation.
	stack []value.Value
}

func (w *workspace) erase() {
	w.outcomes.Erase()
	w.passedOn.Erase()
	clear(w.assumed[:cap(w.assumed)])
	clear(w.keys[:cap(w.keys)])
	clear(w.stack[:cap(w.stack)])
}

func (w *workspace) push(v value.Value) { w.stack = append(w.stack, v) }

// pop takes off what was pushed since the stack had some height. The slice lasts until something else is folded.
func (w *workspace) pop(height int) []value.Value {
	values := w.stack[height:]
	w.stack = w.stack[:height]
	return values
}
