package code

import (
	"maps"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/waybill-dev/waybill/internal/code/value"
)

// shellState is what one shell process knows. "PWD" and "@" are among its variables, so that branches merge them too.
type shellState struct {
	vars     map[string]value.Value
	exported map[string]bool
	// undo holds the earlier values of what has been set.
	undo []assignment
	// locals holds what to put back when the current function returns.
	locals    []assignment
	functions map[string][]*shellFunction
	defined   []*shellFunction
	// traps holds the actions that wait for the end of the shell.
	traps []func()
	// sourced counts how often each file was read in.
	sourced map[string]int
	looping bool
	// piped is what the latest process substitution prints.
	piped     value.Value
	allowance value.Allowance
}

type assignment struct {
	name  string
	value value.Value
}

type shellFunction struct {
	code    shellCode
	body    *syntax.Stmt
	calls   int
	running bool
}

func newShellState(s *scene, self value.Value, args []value.Value) *shellState {
	return &shellState{vars: map[string]value.Value{"PWD": s.dir, "0": self.OrOpaque(), "@": listOf(args)}, exported: map[string]bool{}}
}

func (state *shellState) set(name string, v value.Value) {
	state.undo = append(state.undo, assignment{name, state.vars[name]})
	state.vars[name] = v
}

// apart runs f and takes back what it set, which it returns.
func (state *shellState) apart(f func()) map[string]value.Value {
	start := len(state.undo)
	f()
	if len(state.undo) == start {
		return nil
	}
	changed := map[string]value.Value{}
	for _, earlier := range slices.Backward(state.undo[start:]) {
		if _, seen := changed[earlier.name]; !seen {
			changed[earlier.name] = state.vars[earlier.name]
		}
		state.vars[earlier.name] = earlier.value
	}
	state.undo = state.undo[:start]
	return changed
}

func (state *shellState) perhaps(f func()) { state.oneOf([]func(){f}, false) }

// oneOf follows each branch from the same state, and merges what they set. With complete, one of them must run.
func (state *shellState) oneOf(branches []func(), complete bool) {
	merged, count := map[string]value.Value{}, map[string]int{}
	for _, branch := range branches {
		for name, v := range state.apart(branch) {
			merged[name] = value.Either(merged[name], v)
			count[name]++
		}
	}
	for name, v := range merged {
		if !complete || count[name] < len(branches) {
			v = value.Either(state.vars[name], v)
		}
		state.set(name, v)
	}
}

// environment returns the variables that a child process gets from the package.
func (state *shellState) environment(inherited map[string]value.Value) map[string]value.Value {
	if len(state.exported) == 0 {
		return inherited
	}
	env := map[string]value.Value{}
	maps.Copy(env, inherited)
	for name := range state.exported {
		if v := state.vars[name]; len(v) > 0 && name != "PATH" && name != "PWD" {
			env[name] = v
		}
	}
	return env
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
	f.running, state.locals = true, []assignment{{"@", state.vars["@"]}}
	state.set("@", listOf(args))
	out := code.statement(f.body, stdin)
	for _, local := range slices.Backward(state.locals) {
		state.set(local.name, local.value)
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
	earlier := maps.Clone(state.vars)
	state.traps = append(state.traps, func() {
		state.apart(func() {
			for name, v := range earlier {
				state.set(name, value.Either(v, state.vars[name]))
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
