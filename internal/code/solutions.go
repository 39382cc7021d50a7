package code

import (
	"slices"
	"sync"

	"github.com/waybill-dev/waybill/internal/code/ir"
	"github.com/waybill-dev/waybill/internal/code/solve"
	"github.com/waybill-dev/waybill/internal/code/value"
)

// A solution depends on its entry and on what its world answered, and on nothing else. So it holds wherever the same
// questions get the same answers: for another start, another package, or the next version.

// entryKey stands for an entry.
type entryKey struct {
	module                                    *ir.Module
	path                                      string
	values                                    uint64
	hosted, prints, whole, ownOnly, onlyCheap bool
}

// solutions are those of one entry.
type solutions struct {
	sync.Mutex
	known []solved
}

type solved struct {
	*solve.Solution
	// agrees has a test for each answer that the solution rests on, in the order of the questions.
	agrees []func(*script) bool
}

// solution solves an entry in this script's world, unless that has been done in one that answers alike.
func (p *script) solution(entry solve.Entry) *solve.Solution {
	if len(p.holes) > 0 {
		entry.Fill = p.holes.fill
	}
	key := entryKey{entry.Module, entry.Path, value.Key(p.holes...), entry.Hosted, entry.Prints, entry.Whole, entry.OwnOnly, entry.OnlyIfCheap}
	all := p.cache.solutions.Get(key, func() *solutions { return &solutions{} })
	all.Lock()
	defer all.Unlock()
	for _, earlier := range all.known {
		if !slices.ContainsFunc(earlier.agrees, func(agrees func(*script) bool) bool { return !agrees(p) }) {
			return earlier.Solution
		}
	}
	r := &recorder{script: p, answers: map[question]any{}}
	solution := solve.Solve(p.ctx, entry, r)
	if p.ctx.Err() == nil {
		all.known = append(all.known, solved{solution, r.agrees})
	}
	return solution
}

// recorder is a world that asks a script each question once, and notes the answers.
type recorder struct {
	script  *script
	answers map[question]any
	agrees  []func(*script) bool
}

type question struct {
	topic, name string
	solve.Site
	values uint64
}

func answer[T any](r *recorder, q question, ask func(*script) T, equal func(a, b T) bool) T {
	if known, isKnown := r.answers[q]; isKnown {
		return known.(T)
	}
	given := ask(r.script)
	r.answers[q] = given
	r.agrees = append(r.agrees, func(other *script) bool { return equal(ask(other), given) })
	return given
}

func sameValue(a, b value.Value) bool { return value.Key(a) == value.Key(b) }

func (r *recorder) Arguments() []value.Value {
	return answer(r, question{topic: "arguments"}, func(p *script) []value.Value { return p.arguments },
		func(a, b []value.Value) bool { return slices.EqualFunc(a, b, sameValue) })
}

func (r *recorder) Folder() value.Value {
	return answer(r, question{topic: "folder"}, func(p *script) value.Value { return p.folder }, sameValue)
}

func (r *recorder) Input() []value.Origin {
	return answer(r, question{topic: "input"}, func(p *script) []value.Origin { return general(p.input).Origins() }, slices.Equal)
}

func (r *recorder) Variable(name string) value.Value {
	return answer(r, question{topic: "variable", name: name}, func(p *script) value.Value { return p.variableOfProgram(name) }, sameValue)
}

func (r *recorder) Import(from *solve.File, name *value.Alt, search value.Value) []solve.File {
	return answer(r, question{topic: "import", Site: solve.Site{File: from}, values: value.Key(name.Value(), search)},
		func(p *script) []solve.File { return p.imported(from, name, search) }, slices.Equal)
}

func (r *recorder) Load(path *value.Alt) []solve.File {
	return answer(r, question{topic: "load", values: path.Key()},
		func(p *script) []solve.File { return p.files(p.aside().filesAt(path.Value(), p.lang.plain())) }, slices.Equal)
}

func (r *recorder) Submodule(folder, name string) []solve.File {
	return answer(r, question{topic: "submodule", name: folder + "/" + name},
		func(p *script) []solve.File { return p.pythonFile(p.pythonModuleAt(folder + "/" + name)) }, slices.Equal)
}

func (r *recorder) Origins(paths value.Value, at solve.Site) []value.Origin {
	return answer(r, question{topic: "content", Site: at, values: value.Key(paths)},
		func(p *script) []value.Origin { return p.originsRead(paths, at) }, slices.Equal)
}

func (r *recorder) Output(op solve.Op, started value.Value, at solve.Site) []value.Origin {
	if !mayPrintOrigin(started) {
		return nil
	}
	return answer(r, question{topic: "output", Site: at, values: value.Mix(value.Key(started), uint64(op))},
		func(p *script) []value.Origin { return p.originsPrinted(op, started, at) }, slices.Equal)
}

func (r *recorder) Origin(kind value.OriginKind, address value.Value, at solve.Site) value.Origin {
	return answer(r, question{topic: "origin", name: string(kind), Site: at, values: value.Key(address)},
		func(p *script) value.Origin { return p.originAt(kind, address, at) }, func(a, b value.Origin) bool { return a == b })
}
