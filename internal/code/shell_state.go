package code

import (
	"slices"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/waybill-dev/waybill/internal/code/value"
)

// shellState is what one shell process knows.
type shellState struct {
	variables
	// locals holds what to put back when the running functions return.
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
	*shellMemory
}

// shellMemory is what one command or shell leaves for the next to use.
type shellMemory struct {
	scenes   spares[scene]
	commands spares[expandedWords]
	vector   []value.Value
	literals [256]literal
}

type literal struct {
	text string
	*value.Alt
}

// spares holds what was handed back, as it was then.
type spares[T any] []*T

func (s *spares[T]) take() *T {
	last := len(*s) - 1
	if last < 0 {
		return new(T)
	}
	item := (*s)[last]
	*s = (*s)[:last]
	return item
}

func (s *spares[T]) give(item *T) { *s = append(*s, item) }

var shellStates = sync.Pool{New: func() any {
	return &shellState{variables: variables{byName: map[string]*variable{}}, functions: map[string][]*shellFunction{}, shellMemory: new(shellMemory)}
}}

type shellFunction struct {
	code    shellCode
	body    *syntax.Stmt
	calls   int
	running bool
}

func newShellState(s *scene, self value.Value, args []value.Value) *shellState {
	state, _ := shellStates.Get().(*shellState)
	state.folder, state.arguments = state.slot("PWD"), state.slot("@")
	state.folder.value, state.arguments.value, state.slot("0").value = s.dir, listOf(args), self.OrOpaque()
	return state
}

// define adds a function. Definitions in different branches all stay.
func (state *shellState) define(name string, f *shellFunction) {
	if !slices.ContainsFunc(state.functions[name], func(other *shellFunction) bool { return other.body == f.body }) {
		const most = 4
		state.functions[name] = append(state.functions[name][max(0, len(state.functions[name])-most+1):], f)
		state.defined = append(state.defined, f)
	}
}

// declarations counts the exports, functions and traps. Each one changes what the same commands do after it.
func (state *shellState) declarations() int {
	return len(state.exported) + len(state.defined) + len(state.traps)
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
		code.base = state.scenes.take()
		defer state.scenes.give(code.base)
		*code.base = *f.code.base
		code.base.via, code.base.depth = from.chain(), from.depth+1
	}
	outer := len(state.locals)
	f.running, state.locals = true, append(state.locals, state.arguments.now())
	state.put(state.arguments, listOf(args))
	out := code.statement(f.body, stdin)
	for _, local := range slices.Backward(state.locals[outer:]) {
		state.put(local.variable, local.value)
		local.variable.setIn = local.setIn
	}
	f.running, state.locals = false, state.locals[:outer]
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
// The state cannot be used afterwards.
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
	state.recycle()
}

func (state *shellState) recycle() {
	// Emptying a map costs what it once held.
	const mostNames = 1024
	if len(state.byName)+len(state.functions) <= mostNames {
		clear(state.functions)
		*state = shellState{variables: state.erased(), functions: state.functions, locals: state.locals, defined: state.defined, shellMemory: state.shellMemory}
		shellStates.Put(state)
	}
}
