package code

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/waybill-dev/waybill/internal/code/value"
)

// shellState is what one shell process knows.
type shellState struct {
	variables
	// locals holds what to put back when the current function returns.
	locals    []assignment
	functions map[string][]*shellFunction
	defined   []*shellFunction
	// traps holds the actions that wait for the end of the shell.
	traps []func()
	// sourced counts how often each file was read in.
	sourced map[string]int
	looping bool
	// heard is set while something reads what commands print.
	heard bool
	// piped is what the latest process substitution prints.
	piped     value.Value
	allowance value.Allowance
	// spare and spareWords hold the memory of commands that have ended.
	spare      []*scene
	spareWords []value.Item
	recent     [64]*value.Alt
}

type shellFunction struct {
	code    shellCode
	body    *syntax.Stmt
	calls   int
	running bool
}

func newShellState(s *scene, self value.Value, args []value.Value) *shellState {
	state := &shellState{variables: variables{byName: make(map[string]*variable, 8), undo: make([]assignment, 0, 16)}}
	state.folder, state.arguments = state.slot("PWD"), state.slot("@")
	state.folder.value, state.arguments.value, state.slot("0").value = s.dir, listOf(args), self.OrOpaque()
	return state
}

// define adds a function. Definitions in different branches all stay.
func (state *shellState) define(name string, f *shellFunction) {
	if state.functions == nil {
		state.functions = map[string][]*shellFunction{}
	}
	if !slices.ContainsFunc(state.functions[name], func(other *shellFunction) bool { return other.body == f.body }) {
		const most = 4
		state.functions[name] = append(state.functions[name][max(0, len(state.functions[name])-most+1):], f)
		state.defined = append(state.defined, f)
	}
}

// maxCalls is how many calls of a function are followed with their own arguments. One more stands for all the rest.
const maxCalls = 40

// invoke follows a call of a function. from is nil if no call is known.
func (state *shellState) invoke(f *shellFunction, from *scene, args []value.Value, stdin value.Value) value.Value {
	if f.running || f.calls > maxCalls || from != nil && from.depth > maxDepth {
		return value.Opaque
	}
	if f.calls++; f.calls > maxCalls {
		args = unknownArguments
	}
	code := f.code
	if from != nil {
		code.base = code.base.with(func(s *scene) { s.via, s.depth = from.chain(), from.depth+1 })
	}
	outer := state.locals
	f.running, state.locals = true, []assignment{state.arguments.now()}
	state.put(state.arguments, listOf(args))
	out := code.statement(f.body, stdin)
	for _, local := range slices.Backward(state.locals) {
		state.put(local.variable, local.value)
	}
	f.running, state.locals = false, outer
	return out
}

// trap follows an action when the shell ends, since it may use variables and functions that are set after it.
func (state *shellState) trap(action func()) {
	const mostWaiting = 16
	if len(state.traps) == mostWaiting {
		state.perhaps(action)
		return
	}
	earlier := make([]assignment, 0, len(state.byName))
	for _, v := range state.byName {
		earlier = append(earlier, v.now())
	}
	state.traps = append(state.traps, func() {
		state.apart(func() {
			for _, was := range earlier {
				state.put(was.variable, value.Either(was.value, was.variable.value))
			}
			action()
		})
	})
}

// finish follows traps, and the functions that no call was seen to: a name made at run time can still reach them.
func (state *shellState) finish() {
	for sprung := 0; sprung < len(state.traps) || len(state.defined) > 0; {
		if sprung < len(state.traps) {
			sprung++
			state.traps[sprung-1]()
			continue
		}
		// Callers tend to come after what they call.
		f := state.defined[len(state.defined)-1]
		if state.defined = state.defined[:len(state.defined)-1]; f.calls == 0 {
			state.invoke(f, nil, unknownArguments, fromInput)
		}
	}
}
