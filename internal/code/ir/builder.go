package ir

import (
	"strconv"
	"strings"
)

const (
	// maxDepth bounds the syntax within syntax, maxFunctionDepth the functions within functions, and maxInstructions a whole module.
	maxDepth         = 20_000
	maxFunctionDepth = 500
	maxInstructions  = 2_400_000
)

// unit is a module that is being built.
type unit struct {
	*Module
	constants           map[Constant]Ref
	depth, instructions int
	// searched counts the blocks that were searched for the stores which reach a load.
	searched int
	// drafts holds the room in which the last function of each level was built, for the next.
	drafts []draft
}

type draft struct {
	code      []Instruction
	arguments []Argument
	jumps     []jump
	blocks    []*Block
}

// Builder builds one function. A block is started once, and ends where the next starts.
type Builder struct {
	*Function
	// At is the position that the next instructions get.
	At int32

	unit      *unit
	outer     *Builder
	level     int
	variables []*Variable
	blocks    []*Block
	jumps     []jump
	implicit  []implicit
	// handler is where an exception leads, inside a try.
	handler *Block
	// distrustsTests is set if a block could be entered, after it was started, without the tests that it was taken to have passed.
	distrustsTests bool
}

// Block is a basic block.
type Block struct {
	index int32
	from  []int32
	// known holds the tests that every way here has passed.
	known                *passed
	isStarted, isReached bool
}

type implicit struct {
	*Variable
	param int
}

type jump struct {
	at int
	to *Block
}

// Variable is a local, until an inner function captures it.
type Variable struct {
	owner       *Builder
	index, slot int32
	// shared is set if something other than its own function can change it.
	shared bool
	stores []Ref
}

func newBuilder(u *unit, outer *Builder, at int32) *Builder {
	b := &Builder{Function: &Function{Pos: at, Doc: Undefined}, unit: u, outer: outer, At: at}
	if outer != nil {
		if b.level = outer.level + 1; b.level > maxFunctionDepth {
			GiveUp()
		}
	}
	if b.level == len(u.drafts) {
		u.drafts = append(u.drafts, draft{})
	}
	room := &u.drafts[b.level]
	b.Code, b.arguments, b.jumps, b.blocks = room.code[:0], room.arguments[:0], room.jumps[:0], room.blocks[:0]
	u.Functions = append(u.Functions, b.Function)
	b.Start(&Block{isReached: true})
	return b
}

// Inner builds a function inside this one, and returns its closure.
func (b *Builder) Inner(build func(*Builder)) Ref {
	index := int32(len(b.unit.Functions))
	inner := newBuilder(b.unit, b, b.At)
	build(inner)
	inner.finish()
	return b.Emit(Closure, Undefined, Undefined, index)
}

// Descend counts a level of syntax until Ascend.
func (b *Builder) Descend() {
	if b.unit.depth++; b.unit.depth > maxDepth {
		GiveUp()
	}
}

// Ascend ends a level of syntax.
func (b *Builder) Ascend() { b.unit.depth-- }

// Text returns a string constant.
func (b *Builder) Text(text string) Ref { return b.constant(Constant{Text: text}) }

// Number returns a constant for a whole number.
func (b *Builder) Number(n int64) Ref { return b.constant(Constant{strconv.FormatInt(n, 10), true}) }

func (b *Builder) constant(c Constant) Ref {
	ref, known := b.unit.constants[c]
	if !known {
		// A slice of the source would keep the parser's copy of it alive.
		c.Text, ref = strings.Clone(c.Text), ^Ref(FixedConstants+len(b.unit.Constants))
		b.unit.Constants, b.unit.constants[c] = append(b.unit.Constants, c), ref
	}
	return ref
}

// Emit adds an instruction.
func (b *Builder) Emit(op Op, first, second Ref, x int32) Ref {
	if b.unit.instructions++; b.unit.instructions > maxInstructions {
		GiveUp()
	}
	b.Code = append(b.Code, Instruction{op, first, second, x, b.At})
	return Ref(len(b.Code) - 1)
}

// Unary adds an instruction of one operand.
func (b *Builder) Unary(op Op, operand Ref) Ref { return b.Emit(op, operand, Undefined, 0) }

// Property reads a named property.
func (b *Builder) Property(of Ref, name string) Ref { return b.Emit(Get, of, b.Text(name), 0) }

// Apply adds an instruction that has a list.
func (b *Builder) Apply(op Op, first, second Ref, list []Argument) Ref {
	return b.Emit(op, first, second, b.list(list))
}

func (b *Builder) list(list []Argument) int32 {
	x := int32(len(b.arguments))
	b.arguments = append(append(b.arguments, Argument{Value: Ref(len(list))}), list...)
	return x
}

// Over adds an instruction that has nothing but a list of plain values.
func (b *Builder) Over(op Op, values ...Ref) Ref {
	return b.Apply(op, Undefined, Undefined, Values(values...))
}

// Do adds an operation of the language.
func (b *Builder) Do(name string, values ...Ref) Ref {
	return b.Apply(Intrinsic, b.Text(name), Undefined, Values(values...))
}

// Values makes positional arguments.
func Values(values ...Ref) []Argument {
	list := make([]Argument, len(values))
	for i, v := range values {
		list[i].Value = v
	}
	return list
}

// Param adds a parameter.
func (b *Builder) Param(name string, kind ParameterKind) Ref {
	result := b.Emit(Parameter, Undefined, Undefined, 0)
	b.Params = append(b.Params, Param{strings.Clone(name), kind, int32(result), -1})
	return result
}

// Implicit returns a variable that holds what the function is given without declaring it. It can be added at any time.
func (b *Builder) Implicit(kind ParameterKind) *Variable {
	v := b.Declare()
	v.stores = []Ref{b.Param("", kind)}
	b.implicit = append(b.implicit, implicit{v, len(b.Params) - 1})
	return v
}

// Declare makes a variable of this function.
func (b *Builder) Declare() *Variable {
	v := &Variable{owner: b, index: int32(len(b.variables)), slot: -1}
	b.variables = append(b.variables, v)
	return v
}

func (v *Variable) capture() int32 {
	if v.slot < 0 {
		if v.slot = int32(v.owner.Cells); v.slot >= 1<<slotBits {
			GiveUp()
		}
		v.owner.Cells++
	}
	return v.slot
}

func (b *Builder) cell(v *Variable) int32 {
	return int32(b.level-v.owner.level)<<slotBits | v.capture()
}

// Share says that a variable can be changed from anywhere.
func (v *Variable) Share() {
	v.capture()
	v.shared = true
}

// Expose shows a variable to code that is not followed, which may use and change it.
func (b *Builder) Expose(v *Variable) {
	v.Share()
	b.Store(v, b.Do("expose", b.Load(v)))
}

// Export offers a variable of the top level to other modules.
func (b *Builder) Export(name string, v *Variable) {
	b.unit.Exports = append(b.unit.Exports, Export{strings.Clone(name), v.capture()})
}

// Load reads a variable.
func (b *Builder) Load(v *Variable) Ref {
	if v.owner != b {
		return b.Emit(LoadCell, Undefined, Undefined, b.cell(v))
	}
	return b.narrowed(v, b.Emit(load, Undefined, Undefined, v.index))
}

// Store sets a variable.
func (b *Builder) Store(v *Variable, value Ref) {
	if v.owner != b {
		v.Share()
		b.Emit(StoreCell, value, Undefined, b.cell(v))
		return
	}
	v.stores = append(v.stores, b.Emit(assign, value, Undefined, v.index))
	if b.handler != nil {
		b.MayGo(b.handler)
	}
}

// Start begins a block, which nothing leads to by itself.
func (b *Builder) Start(block *Block) {
	block.index, block.isStarted = int32(len(b.blocks)), true
	b.blocks, b.Blocks = append(b.blocks, block), append(b.Blocks, int32(len(b.Code)))
}

func (b *Builder) edge(op Op, condition Ref, to *Block) {
	b.arrive(to, b.learn(b.blocks[len(b.blocks)-1].known, condition, op == JumpIf, 0))
	to.from = append(to.from, int32(len(b.blocks)-1))
	b.jumps = append(b.jumps, jump{int(b.Emit(op, condition, Undefined, 0)), to})
}

// Enter leads to a block, and starts it.
func (b *Builder) Enter(block *Block) { b.Switch(block, block) }

// Leave leads to a block. What follows is not reached, unless another block is started.
func (b *Builder) Leave(to *Block) { b.Switch(to, &Block{}) }

// Switch leads to one block, and starts another.
func (b *Builder) Switch(to, next *Block) {
	b.edge(Jump, Undefined, to)
	b.Start(next)
}

// MayGo leads to a block, and on.
func (b *Builder) MayGo(to *Block) {
	b.edge(Jump, Undefined, to)
	b.Enter(&Block{})
}

// Branch goes on if a condition can be truthy, and leads to another block if it can be falsy.
func (b *Builder) Branch(condition Ref, otherwise *Block) {
	then := &Block{}
	b.edge(JumpIf, condition, then)
	b.edge(JumpUnless, condition, otherwise)
	b.Start(then)
}

// Exit ends the function with a result.
func (b *Builder) Exit(result Ref) {
	b.Unary(Return, result)
	b.Start(&Block{})
}

// Throw ends a block with an exception, whose catcher is not followed.
func (b *Builder) Throw(exception Ref) {
	b.Over(Opaque, exception)
	b.Start(&Block{})
}

// If lowers two branches, and returns what either gives.
func (b *Builder) If(condition Ref, then, otherwise func() Ref) Ref {
	second, end := &Block{}, &Block{}
	b.Branch(condition, second)
	first := b.Unary(Copy, then())
	b.Switch(end, second)
	other := b.Unary(Copy, otherwise())
	b.Enter(end)
	return b.Over(Phi, first, other)
}

// Shortcut lowers "or", "and" and defaults: the alternatives of left that a filter keeps, or else what right gives.
func (b *Builder) Shortcut(left Ref, filter int32, right func() Ref) Ref {
	kept, needsRight, end := b.Emit(Keep, left, Undefined, filter), left, &Block{}
	switch filter {
	case Truthy:
		needsRight = b.Unary(Not, left)
	case Present:
		needsRight = b.Unary(Absent, left)
	}
	b.Branch(needsRight, end)
	other := b.Unary(Copy, right())
	b.Enter(end)
	return b.Over(Phi, kept, other)
}

// Guard lowers code from any point of which an exception leads to a handler. The handler may pass it on.
func (b *Builder) Guard(handler *Block, body func()) {
	first := int32(len(b.blocks))
	b.guard(handler, body)
	b.guarded = append(b.guarded, [2]int32{first, int32(len(b.blocks))})
}

func (b *Builder) guard(handler *Block, body func()) {
	outer := b.handler
	b.handler = handler
	b.MayGo(handler)
	body()
	b.handler = outer
}

// Catch starts a handler.
func (b *Builder) Catch(handler *Block) {
	if b.Start(handler); b.handler != nil {
		b.MayGo(b.handler)
	}
}

// Finally lowers a body and what follows it however it ends. exits are the blocks outside to which the body may jump.
func (b *Builder) Finally(body, cleanup func(), exits []*Block) {
	always := &Block{}
	b.guard(always, body)
	b.edge(Jump, Undefined, always)
	b.Catch(always)
	cleanup()
	for _, exit := range exits {
		b.MayGo(exit)
	}
}
