package solve

import (
	"math/bits"

	"github.com/waybill-dev/waybill/internal/code/ir"
)

// instance is a function with one tuple of arguments, or with those of all the callers that share it.
type instance struct {
	id      int32
	fn      *ir.Function
	summary *summary
	module  *module
	// outer is the instance in which the function was made, and caller the first call of this one.
	outer  *instance
	caller task
	// where is its key among the instances, and isShared is set once another call has used it.
	where    calling
	isShared bool
	// strays are the origins that its arguments have come to hold, and that no caller has given it.
	strays originSet

	registers []*set
	cells     []*cell
	// live marks the instructions that are reached, dirty those to evaluate, and forced those that must not wait for a value.
	live, dirty, forced bitset
	result, yields      cell
	cursor              int32
	queued, running     bool
	hasFacts            bool
	// isFirst is set for a function's first instance.
	isFirst bool
	// update is set in a stand-in for one instruction, and is run in its place.
	update func()
}

// task is one instruction of an instance.
type task struct {
	*instance
	pc int32
}

type bitset []uint64

func (b bitset) has(i int32) bool { return b[i>>6]&(1<<(i&63)) != 0 }

func (b bitset) add(i int32) { b[i>>6] |= 1 << (i & 63) }

// take clears and returns the first bit from an index on, or -1.
func (b bitset) take(from int32) int32 {
	for word, mask := int(from>>6), ^uint64(0)<<(from&63); word < len(b); word, mask = word+1, ^uint64(0) {
		if found := b[word] & mask; found != 0 {
			bit := bits.TrailingZeros64(found)
			b[word] &^= 1 << bit
			return int32(word<<6 + bit)
		}
	}
	return -1
}

func (s *solver) newInstance(fn *ir.Function, m *module, outer *instance) *instance {
	words := len(fn.Code)/64 + 1
	marks := make(bitset, 3*words)
	in := &instance{
		fn: fn, summary: s.summaryOf(fn), module: m, outer: outer, caller: s.at, registers: make([]*set, len(fn.Code)),
		live: marks[:words], dirty: marks[words : 2*words], forced: marks[2*words:],
	}
	if s.steps += len(fn.Code) >> 2; fn.Cells > 0 {
		in.cells = make([]*cell, fn.Cells)
	}
	in.reach(0)
	return s.identify(in)
}

func (in *instance) reach(block int32) {
	start, end := in.fn.Blocks[block], in.fn.Blocks[block+1]
	if start == end || in.live.has(start) {
		return
	}
	for pc := start; pc < end; pc++ {
		in.live.add(pc)
		in.dirty.add(pc)
	}
	in.cursor = min(in.cursor, start)
}

// holder returns the instance that has a cell.
func (in *instance) holder(x int32) *instance {
	for outwards, _ := ir.Cell(x); outwards > 0; outwards-- {
		in = in.outer
	}
	return in
}

func (in *instance) cell(x int32) *cell {
	_, slot := ir.Cell(x)
	in = in.holder(x)
	if in.cells[slot] == nil {
		in.cells[slot] = &cell{}
	}
	return in.cells[slot]
}

// wake has an instruction evaluated again.
func (s *solver) wake(t task) {
	if t.update == nil {
		t.dirty.add(t.pc)
	}
	s.schedule(t.instance)
}

// watch runs a function now, and again whenever something that it read grows.
func (s *solver) watch(update func()) {
	in := s.at.instance
	s.run(s.identify(&instance{fn: in.fn, summary: in.summary, module: in.module, caller: in.caller, registers: in.registers, forced: in.forced, cursor: s.at.pc, update: update}))
}

func (s *solver) schedule(in *instance) {
	if !in.queued {
		in.queued, s.queue = true, append(s.queue, in)
	}
}

func (s *solver) drain() {
	for i := 0; i < len(s.queue) && s.steps <= s.budget; i++ {
		s.queue[i].queued = false
		s.run(s.queue[i])
	}
	s.queue = s.queue[:0]
}

// maxNesting bounds the calls that are evaluated within their callers. Deeper ones wait their turn.
const maxNesting = 300

// run evaluates what is dirty in an instance. Callees run at once, so that values mostly arrive in the order of a real run.
func (s *solver) run(in *instance) {
	if in.running || s.nesting >= maxNesting {
		s.schedule(in)
		return
	}
	at, inEscape := s.at, s.inEscape
	in.running, s.inEscape = true, false
	s.nesting++
	if in.update != nil {
		s.at = task{in, in.cursor}
		s.forgetFacts()
		in.update()
	} else {
		s.sweep(in)
	}
	s.nesting--
	in.running, s.at, s.inEscape = false, at, inEscape
}

func (s *solver) forgetFacts() {
	if s.at.hasFacts && len(s.facts[s.at]) > 0 {
		s.facts[s.at] = s.facts[s.at][:0]
	}
}

func (s *solver) sweep(in *instance) {
	if in.summary.active++; s.ctx.Err() != nil {
		s.giveUp()
	}
	start, charged := s.steps, s.charged
	for pc := in.dirty.take(0); pc >= 0 && s.steps <= s.budget; pc = in.dirty.take(in.cursor) {
		s.steps++
		s.at, in.cursor = task{in, pc}, pc
		s.forgetFacts()
		s.give(in, pc, s.evaluate(in, &in.fn.Code[pc]))
	}
	own := s.steps - start - (s.charged - charged)
	in.summary.active, in.summary.cost, s.charged = in.summary.active-1, in.summary.cost+own, s.charged+own
}

// give adds to an instruction's result, and reports whether it grew.
func (s *solver) give(in *instance, pc int32, v *set) bool {
	if v = s.join(in.registers[pc], v); v == in.registers[pc] {
		return false
	}
	if v = in.withoutStrays(v); v.key == in.registers[pc].keyOrNone() && v.origins&^in.registers[pc].from() == 0 {
		return false
	}
	in.registers[pc] = v
	for _, use := range in.fn.Uses(pc) {
		if in.live.has(use) || in.fn.Code[use].Op == ir.Phi {
			in.dirty.add(use)
			in.cursor = min(in.cursor, use)
		}
	}
	return true
}

// starve notes that the current instruction has nothing to go on, and reports whether it must go on without.
func (s *solver) starve() bool {
	if s.inEscape || s.at.forced.has(s.at.pc) {
		return true
	}
	s.starved = append(s.starved, s.at)
	return false
}

// force has the starved instructions go on. A hole in the model then gives an unknown, and not silence.
func (s *solver) force() bool {
	for _, t := range s.starved {
		t.forced.add(t.pc)
		s.wake(t)
	}
	did := len(s.starved) > 0
	s.starved = s.starved[:0]
	return did
}

func (s *solver) operand(in *instance, r ir.Ref) *set {
	if r >= 0 {
		return in.registers[r]
	}
	if known := in.module.constants[^r]; known != nil {
		return known
	}
	return s.constant(in.module, int(^r))
}

func (s *solver) constant(m *module, index int) *set {
	switch c := m.Constants[index-ir.FixedConstants]; {
	case c.IsNumber:
		m.constants[index] = s.number(c.Text)
	case m == s.main && s.Fill != nil:
		m.constants[index] = s.imported(s.Fill(c.Text), kindText)
	default:
		m.constants[index] = s.str(c.Text)
	}
	return m.constants[index]
}

func (s *solver) evaluate(in *instance, i *ir.Instruction) *set {
	a, b := s.operand(in, i.A), s.operand(in, i.B)
	switch i.Op {
	case ir.Copy:
		return s.unspelt(a)
	case ir.LoadCell:
		return s.read(in.cell(i.X))
	case ir.StoreCell:
		s.store(in.cell(i.X), a)
		return a
	case ir.Global:
		return s.global(in.module, a)
	case ir.Closure:
		return s.closure(in.module.Functions[i.X], in).set()
	case ir.Object:
		return s.newObject([]form{ir.Plain: formPlain, ir.Dictionary: formDictionary}[i.X]).set()
	case ir.Get:
		lists, found := s.afterOption(i, a)
		return s.join(found, s.get(lists, b))
	case ir.Index:
		lists, found := s.afterOption(i, a)
		return s.join(found, s.index(lists, b))
	case ir.Set, ir.Define:
		s.set(a, b, s.operand(in, ir.Ref(i.X)), i.Op == ir.Define)
	case ir.SetIndex:
		s.setIndex(a, b, s.operand(in, ir.Ref(i.X)))
	case ir.Add:
		return s.add(a, b)
	case ir.Equal:
		s.compareWithTilde(a, b)
		return s.equal(a, b)
	case ir.Not:
		truthy, falsy := s.truth(a)
		return s.either(falsy, truthy)
	case ir.Absent:
		return s.either(a.holds(kindUndefined) || a.holds(kindMissing) || a.holds(kindUnknown) || a.holds(kindMember) || a.holds(kindObject) && hasLibrary(a), !a.isNothing())
	case ir.Keep:
		return s.keep(a, i.X)
	case ir.Elements:
		return s.elements(a)
	case ir.Keys:
		return s.keys(a)
	case ir.Import:
		return s.importing(a, i.X == ir.AsTop, true)
	case ir.Jump, ir.JumpIf, ir.JumpUnless:
		s.jump(in, i, a)
	case ir.Return:
		in.summary.returnsData = in.summary.returnsData || a.holds(kindText) || a.holds(kindUnknown)
		s.store(&in.result, s.unspelt(a))
	case ir.Yield:
		s.store(&in.yields, a)
	case ir.Parameter:
	default:
		return s.evaluateList(in, i, a, b)
	}
	return nil
}

func hasLibrary(v *set) bool { return v.where(func(a *atom) bool { return a.is(formLibrary) }) != nil }

func (s *solver) jump(in *instance, i *ir.Instruction, condition *set) {
	truthy, falsy := s.truth(condition)
	if i.Op == ir.Jump || s.Whole || truthy && i.Op == ir.JumpIf || falsy && i.Op == ir.JumpUnless || condition == nil && s.starve() {
		in.reach(i.X)
	}
}

func (s *solver) keep(v *set, filter int32) *set {
	switch filter {
	case ir.Present:
		return v.where(func(a *atom) bool { return a.kind != kindUndefined })
	case ir.Truthy:
		return v.where(func(a *atom) bool { truthy, _ := s.truthOf(a); return truthy })
	}
	var out *set
	for _, a := range v.all() {
		if truthy, falsy := s.truthOf(a); falsy && truthy {
			out = s.join(out, s.missing)
		} else if falsy {
			out = s.join(out, a.set())
		}
	}
	return out
}

func (s *solver) evaluateList(in *instance, i *ir.Instruction, a, b *set) (out *set) {
	list := in.fn.Arguments(i)
	switch i.Op {
	case ir.Phi:
		for _, argument := range list {
			out = s.join(out, s.operand(in, argument.Value))
		}
		return out
	case ir.List:
		return s.listOfArguments(in, list)
	}
	c := s.gather(in, list)
	switch i.Op {
	case ir.Concat:
		return s.concat(c.args...)
	case ir.Call:
		c.this = b
		return s.call(a, c)
	case ir.Method:
		return s.method(a, b, c)
	case ir.New:
		return s.construct(a, b.present(), c)
	case ir.Intrinsic:
		name, _ := a.text()
		return intrinsics[name](s, c)
	}
	return s.callUnknown(s.unknown, c)
}
