package code

import (
	"slices"

	"github.com/waybill-dev/waybill/internal/code/reuse"
	"github.com/waybill-dev/waybill/internal/code/value"
)

// variables are those of one shell. Its folder and arguments are among them, so that branches merge those too.
type variables struct {
	byName            map[string]*variable
	recent            [128]*variable
	room              reuse.Slab[variable]
	folder, arguments *variable
	// undo holds the earlier values of what has been set, and outcomes what the branches that wait to be merged have set.
	undo, outcomes []assignment
	// round numbers the passes over those lists.
	round int
	// loops counts the outermost loops that have begun.
	loops int

	exported []*variable
	// env is the environment that was last made for a child.
	env environment
}

type variable struct {
	name       string
	value      value.Value
	isExported bool
	// setIn is the last loop that has surely set it by now, and readIn the last that read it before that.
	setIn, readIn int
	// passed is its value in the environment that was last made.
	passed value.Value

	// round is the last pass that met it, in which some branches gave it merged.
	round, branches int
	merged          value.Value
}

type assignment struct {
	variable *variable
	value    value.Value
	setIn    int
}

func (v *variable) now() assignment { return assignment{v, v.value, v.setIn} }

func (all *variables) get(name string) value.Value {
	v := all.slot(name)
	if v.setIn != all.loops {
		v.readIn = all.loops
	}
	return v.value
}

func (all *variables) find(name string) *variable {
	recent := &all.recent[roughHash(name)%uint8(len(all.recent))]
	if *recent == nil || (*recent).name != name {
		*recent = all.byName[name]
	}
	return *recent
}

func (all *variables) slot(name string) *variable {
	v := all.find(name)
	if v == nil {
		v = all.room.Keep(variable{name: name})
		all.byName[name] = v
	}
	return v
}

func (all *variables) set(name string, to value.Value) {
	v := all.slot(name)
	all.put(v, to)
	v.setIn = all.loops
}

func (all *variables) put(v *variable, to value.Value) {
	all.undo, v.value = append(all.undo, v.now()), to
}

func (all *variables) export(name string) {
	if v := all.slot(name); !v.isExported && name != "PATH" && name != "PWD" {
		v.isExported, all.exported = true, append(all.exported, v)
	}
}

// apart runs f and takes back what it set.
func (all *variables) apart(f func()) {
	waiting := len(all.outcomes)
	all.branch(f)
	all.outcomes = all.outcomes[:waiting]
}

// branch runs f, and takes back what it set after adding that to the outcomes.
func (all *variables) branch(f func()) {
	start := len(all.undo)
	f()
	all.round++
	for _, earlier := range slices.Backward(all.undo[start:]) {
		v := earlier.variable
		if v.round != all.round {
			v.round, all.outcomes = all.round, append(all.outcomes, v.now())
		}
		v.value, v.setIn = earlier.value, earlier.setIn
	}
	all.undo = all.undo[:start]
}

func (all *variables) perhaps(f func()) { all.oneOf(1, false, func(int) { f() }) }

// oneOf follows some branches from the same state, and merges what they set. With complete, one of them must run.
func (all *variables) oneOf(branches int, complete bool, follow func(branch int)) {
	waiting := len(all.outcomes)
	for i := range branches {
		all.branch(func() { follow(i) })
	}
	outcomes := all.outcomes[waiting:]
	all.round++
	for _, outcome := range outcomes {
		v := outcome.variable
		if v.round != all.round {
			v.round, v.branches, v.merged = all.round, 0, nil
		}
		v.branches, v.merged = v.branches+1, value.Either(v.merged, outcome.value)
	}
	for _, outcome := range outcomes {
		switch v := outcome.variable; {
		case v.branches == 0:
		case !complete || v.branches < branches:
			all.put(v, value.Either(v.value, v.merged))
		default:
			all.put(v, v.merged)
		}
		outcome.variable.branches = 0
	}
	all.outcomes = all.outcomes[:waiting]
}

// widens reports whether some changes gave a variable more values.
func widens(changes []assignment) bool {
	return slices.ContainsFunc(changes, func(earlier assignment) bool {
		return len(earlier.value) > 0 && len(earlier.variable.value) > len(earlier.value)
	})
}

// usedBefore reports whether the running loop may have used the earlier value of a variable that it changed.
func (all *variables) usedBefore(changes []assignment) bool {
	return slices.ContainsFunc(changes, func(earlier assignment) bool {
		v := earlier.variable
		return (v.readIn == all.loops || v.isExported || v == all.folder || v == all.arguments) && !slices.Equal(v.value, earlier.value)
	})
}

// environment returns the variables that a child process gets from the package. A shell inherits only once.
func (all *variables) environment(inherited environment) environment {
	if len(all.exported) == 0 {
		return inherited
	}
	if all.env.values == nil || slices.ContainsFunc(all.exported, func(v *variable) bool { return !slices.Equal(v.value, v.passed) }) {
		all.env = inherited.clone(len(all.exported))
		for _, v := range all.exported {
			if v.passed = v.value; len(v.value) > 0 {
				all.env.set(v.name, v.value)
			}
		}
	}
	return all.env
}

// erased returns no variables, in the memory of these.
func (all *variables) erased() variables {
	clear(all.byName)
	all.room.Erase()
	return variables{byName: all.byName, room: all.room, undo: all.undo[:0], outcomes: all.outcomes[:0], exported: all.exported[:0]}
}
