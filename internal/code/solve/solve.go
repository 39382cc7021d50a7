// Package solve works out what a program can do from an entry point: its values, its call graph and its effects together.
//
// A value is a bounded set of alternatives with the origins of its data. Objects and captured variables are kept by
// allocation site, and a store adds an alternative. A function is evaluated once for each distinct tuple of arguments,
// which is its summary for those; past a budget its callers share one. A worklist evaluates an instruction again when
// something that it read grows.
//
// One rule keeps it sound: what is not understood is unknown, and what is handed to the unknown escapes. An escaped
// function counts as called with anything, and an escaped object may hold anything.
package solve

import (
	"context"
	"math/bits"
	"slices"

	"github.com/waybill-dev/waybill/internal/code/builtins"
	"github.com/waybill-dev/waybill/internal/code/ir"
	"github.com/waybill-dev/waybill/internal/code/value"
)

// File is a module of the subject. Path is "" for code that is given as text.
type File struct {
	Path string
	// Module is nil for data, native code, and a folder that Python takes for a package.
	*ir.Module
	// Folder holds a Python package's own modules.
	Folder string
	// Package names the dependency that it is part of, if any.
	Package string
}

// World is what surrounds a program.
type World interface {
	// Arguments returns the program's, which may end in value.AnyArguments.
	Arguments() []value.Value
	// Folder returns the one in which it starts.
	Folder() value.Value
	// Input returns the origins of its standard input.
	Input() []value.Origin
	// Import returns the files that a module's name can be. search lists the folders that the program added to Python's own.
	Import(from *File, name *value.Alt, search value.Value) []File
	// Load returns the files that a path can be.
	Load(path *value.Alt) []File
	// Submodule returns a module of a Python package, if it has one of the name.
	Submodule(folder, name string) []File
	// Variable returns what an environment variable holds.
	Variable(name string) value.Value
	// Origins returns those that the content of a file has.
	Origins(paths value.Value, at Site) []value.Origin
	// Output returns the origins of what a program that is started prints.
	Output(op Op, started value.Value, at Site) []value.Origin
	// Origin returns one of a kind that arises at a place. Its target is what an address leads to, if there is one.
	Origin(kind value.OriginKind, address value.Value, at Site) value.Origin
}

// Entry is a file and how it is started.
type Entry struct {
	File
	// Fill, if set, replaces the markers in the strings of code that is given as text.
	Fill func(string) value.Value
	// Hosted is set for a module that a host loads, and whose exports it may call.
	Hosted bool
	// Whole counts every function and branch as reached, and follows no import.
	Whole bool
	// Prints asks for what the program prints.
	Prints bool
	// OwnOnly takes the entry point's dependencies for unknown code.
	OwnOnly bool
	// OnlyIfCheap gives up where solving the program again for each way of starting it would be felt.
	OnlyIfCheap bool
}

// DependsOn reports whether a file is of a dependency of the package that the entry point is in.
func (e *Entry) DependsOn(file *File) bool { return file.Package != "" && file.Package != e.Package }

// Op is the sort of thing that a program does.
type Op int

// The operations, with what a fact's Target holds.
const (
	WriteFile   Op = iota // a path
	Spawn                 // an argument vector
	Shell                 // a command line
	Fetch                 // a URL
	Connect               // a host's name
	Listen                // a host's name, if the code gives one
	ReadFile              // a path
	DeleteFile            // a path
	CopyFile              // the path of what is copied or linked to
	ReadEnv               // a variable's name
	Evaluate              // source text
	Import                // a module's name; for Python with a dot for each level up
	Load                  // the path of a file of code
	Print                 // text
	NotModelled           // the name of a builtin
	SetVariable           // what may be the value of the environment variable that Input names
	NotRead               // nothing: this is syntax that is not lowered
)

// Site is a place in a file.
type Site struct {
	*File
	Pos int32
}

// Fact is one thing that a program can do.
type Fact struct {
	Op     Op
	Target value.Value
	// Dir is the folder in which a program starts, if the code names one, and Input what it is given to read.
	Dir, Input value.Value
	// Inherits is set if the program may get the script's own input.
	Inherits bool
	// Carries lists the origins of what is sent or written.
	Carries []value.Origin
	// Via leads from the entry point to the fact, with the last place in each file on the way.
	Via []Site
	// IsOptional is set for an import inside a try or a function, without which the program may do.
	IsOptional bool
	// From is the file against which an import is resolved.
	From *File

	at      task
	carries originSet
}

// Solution is what a program can do.
type Solution struct {
	// Facts holds those that write a file first, since what is written may then be run.
	Facts []Fact
	// Files lists the modules that were loaded, the entry first.
	Files []*File
	// Exhausted lists those in which every instruction is reached.
	Exhausted []*File
	// Folders lists those that the program may change to, and Search those that it adds to Python's path.
	Folders, Search value.Value
	// Printed lists the origins of what code that is given as text prints.
	Printed []value.Origin
	// TooComplex is set if the budget ran out, so that Facts is not all.
	TooComplex bool
}

const (
	// The solver may take baseSteps, and stepsPerInstruction for each of those in the modules that it loads, up to maxSteps.
	baseSteps           = 3_000_000
	stepsPerInstruction = 60
	maxSteps            = 5_000_000
	// Whole is the last resort, so it may take longer.
	maxWholeSteps = 12_000_000
	// A program of more than maxInstructions would run out of steps, and is not tried.
	maxInstructions = 250_000
	maxFacts        = 30_000
	// A program is costly from costlySteps on, and surely from costlyInstructions.
	costlySteps        = 500_000
	costlyInstructions = 50_000
)

// solver holds all that is known of one program. Nothing in it is shared.
type solver struct {
	Entry
	ctx    context.Context
	world  World
	table  *builtins.Table
	python bool
	atoms
	heap
	calls
	origins
	readers

	modules map[string]*module
	loaded  []*module
	main    *module
	// folders and search are Solution's.
	folders, search cell

	// shiftedAt is the instruction that has moved the arguments along, if one has.
	shiftedAt task

	// at is the instruction that is being evaluated.
	at            task
	queue         []*instance
	starved       []task
	steps, budget int
	// facts holds each instruction's, which it replaces when it is evaluated again, and then those of escapes.
	facts   map[task][]Fact
	order   []task
	lasting []Fact
	// inEscape is set while an escape is followed, which happens once and belongs to no instruction.
	inEscape bool
}

// Solve follows a program from an entry point. Once the context is done, the solution is TooComplex.
func Solve(ctx context.Context, entry Entry, world World) *Solution {
	s := &solver{ctx: ctx, Entry: entry, world: world, python: entry.IsPython, table: tableOf(entry.IsPython), budget: baseSteps, modules: map[string]*module{}, facts: map[task][]Fact{}}
	s.initAtoms()
	s.initHeap()
	s.initCalls()
	s.load(entry.File, true)
	if entry.Hosted && s.main.top != nil {
		s.drain()
		s.at = task{s.main.top, 0}
		s.host(s.main)
	}
	for s.drain(); s.steps <= s.budget && s.settle(); {
		s.drain()
	}
	return s.solution()
}

// allow sets the budget for the modules that are loaded so far.
func (s *solver) allow() {
	steps, instructions := maxSteps, maxInstructions
	switch {
	case s.Whole:
		steps, instructions = maxWholeSteps, s.size
	case s.OnlyIfCheap:
		steps, instructions = costlySteps, costlyInstructions
	}
	if s.budget = min(steps, baseSteps+stepsPerInstruction*s.size); s.size > instructions {
		s.giveUp()
	}
}

func (s *solver) giveUp() { s.steps = max(s.steps, maxWholeSteps+1) }

// settle takes the next step that waits until all else is known, and reports whether there was one.
func (s *solver) settle() bool {
	return s.followEscapes() || s.force() || s.callImplicit() || s.Whole && s.callUncalled()
}

func (s *solver) solution() *Solution {
	out := &Solution{TooComplex: s.steps > s.budget, Folders: s.export(s.folders.value), Search: s.export(s.search.value), Printed: s.listed(s.printed)}
	if out.TooComplex && s.OnlyIfCheap {
		return &Solution{TooComplex: true}
	}
	reached := s.reachedInFull()
	for _, m := range s.loaded {
		out.Files = append(out.Files, m.File)
		if m.Module != nil && !out.TooComplex && !slices.ContainsFunc(m.Functions, func(fn *ir.Function) bool { return !reached[fn] }) {
			out.Exhausted = append(out.Exhausted, m.File)
		}
	}
	type sameness struct {
		Site
		op     Op
		values uint64
	}
	seen := map[sameness]bool{}
	for _, writes := range []bool{true, false} {
		add := func(facts []Fact) {
			for _, f := range facts {
				if (f.Op == WriteFile) != writes {
					continue
				}
				// Many instances of a function do the same.
				if key := (sameness{f.at.site(), f.Op, mix(value.Key(f.Target, f.Dir, f.Input), uint64(f.carries))}); !seen[key] {
					seen[key] = true
					f.Via, f.Carries, f.at = f.at.chain(), s.listed(f.carries), task{}
					out.Facts = append(out.Facts, f)
				}
			}
		}
		for _, t := range s.order {
			add(s.facts[t])
		}
		add(s.lasting)
	}
	return out
}

// reachedInFull returns the functions of which one instance reaches every instruction.
func (s *solver) reachedInFull() map[*ir.Function]bool {
	reached := map[*ir.Function]bool{}
	note := func(in *instance) {
		live := 0
		for _, word := range in.live {
			live += bits.OnesCount64(word)
		}
		if live == len(in.fn.Code) {
			reached[in.fn] = true
		}
	}
	for _, in := range s.instances {
		note(in)
	}
	for _, m := range s.loaded {
		if m.top != nil {
			note(m.top)
		}
	}
	return reached
}

// record notes a fact at the current instruction.
func (s *solver) record(f Fact) {
	if s.steps += 8; len(s.order) > maxFacts {
		s.giveUp()
	}
	if f.Op != Import && f.Op != Print {
		s.at.matters()
	}
	if f.at = s.at; s.inEscape {
		s.lasting = append(s.lasting, f)
		return
	}
	earlier, isKnown := s.facts[s.at]
	if !isKnown {
		s.order = append(s.order, s.at)
	}
	s.facts[s.at], s.at.hasFacts = append(earlier, f), true
}

func (t task) site() Site { return Site{t.module.File, t.fn.Code[t.pc].Pos} }

func (t task) chain() []Site {
	via := []Site{t.site()}
	for in := t.instance; in.caller.instance != nil; in = in.caller.instance {
		// A chain that comes back to a file need not have left it.
		site := in.caller.site()
		if len(via) < maxChain && indexOfFile(via, site.File) < 0 {
			via = append(via, site)
		}
	}
	for i, j := 0, len(via)-1; i < j; i, j = i+1, j-1 {
		via[i], via[j] = via[j], via[i]
	}
	return via
}

const maxChain = 12

func indexOfFile(sites []Site, file *File) int {
	for i, site := range sites {
		if site.File == file {
			return i
		}
	}
	return -1
}
