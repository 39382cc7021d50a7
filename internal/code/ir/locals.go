package ir

import "slices"

// locals turns a function's loads into the stores that reach them.
type locals struct {
	*Builder
	// replaced holds, for each instruction, the operand that stands for it, or the instruction itself if it stays.
	replaced []Ref
	// last is each block's last store of a variable, and entering what a variable holds as a block starts.
	last, entering map[[2]int32]Ref
	// anywhere holds the variables that were given all their stores, since finding those that reach would cost too much.
	anywhere map[int32]Ref
	visited  []int32
	effort   int
}

// mostSearched bounds the search for reaching stores in a whole module.
const mostSearched = 5_000_000

func (b *Builder) finish() {
	b.Unary(Return, Undefined)
	b.Blocks = append(b.Blocks, int32(len(b.Code)))
	for _, j := range b.jumps {
		b.Code[j.at].X = j.to.index
	}
	l := &locals{Builder: b, replaced: make([]Ref, len(b.Code)), effort: 10_000 + min(32*len(b.Code), max(0, mostSearched-b.unit.searched))}
	for i := range l.replaced {
		l.replaced[i] = Ref(i)
	}
	for _, p := range b.implicit {
		// It was never stored, so only a cell can join it with what is.
		if len(p.stores) > 1 {
			p.Share()
		}
		b.Params[p.param].Cell = p.slot
	}
	l.resolve()
	l.settleTests()
	l.compact()
}

func (l *locals) eachInstruction(op Op, visit func(block int32, at Ref, v *Variable)) {
	for block := range l.blocks {
		for at := l.Blocks[block]; at < l.Blocks[block+1]; at++ {
			if in := &l.Code[at]; in.Op == op {
				visit(int32(block), Ref(at), l.variables[in.X])
			}
		}
	}
}

func (l *locals) resolve() {
	l.eachInstruction(assign, func(block int32, at Ref, v *Variable) {
		switch in := &l.Code[at]; {
		case v.slot >= 0:
			in.Op, in.X = StoreCell, v.slot
		case len(v.stores) == 1:
			l.replaced[at] = in.A
		default:
			in.Op = Copy
		}
		if len(v.stores) > 1 {
			if l.last == nil {
				l.last, l.entering, l.anywhere, l.visited = map[[2]int32]Ref{}, map[[2]int32]Ref{}, map[int32]Ref{}, make([]int32, len(l.blocks))
			}
			l.last[[2]int32{v.index, block}] = at
		}
	})
	l.eachInstruction(load, func(block int32, at Ref, v *Variable) {
		before, _ := slices.BinarySearch(v.stores, at)
		switch {
		case v.shared:
			l.Code[at].Op, l.Code[at].X = LoadCell, v.slot
		case len(v.stores) == 0:
			l.replaced[at] = Missing
		case len(v.stores) == 1:
			l.replaced[at] = v.stores[0]
		case before > 0 && int32(v.stores[before-1]) >= l.Blocks[block]:
			l.replaced[at] = v.stores[before-1]
		default:
			l.reach(v, block, at)
		}
	})
}

// reach makes a load the stores that reach the start of its block.
func (l *locals) reach(v *Variable, block int32, at Ref) {
	if known, isKnown := l.entering[[2]int32{v.index, block}]; isKnown {
		l.replaced[at] = known
		return
	}
	var stores []Ref
	for queue := []int32{block}; len(queue) > 0 && l.effort > 0; queue = queue[1:] {
		for _, from := range l.blocks[queue[0]].from {
			if l.effort, l.unit.searched = l.effort-1, l.unit.searched+1; l.visited[from] == int32(at)+1 {
				continue
			}
			l.visited[from] = int32(at) + 1
			store, found := l.last[[2]int32{v.index, from}]
			if !found {
				store, found = l.entering[[2]int32{v.index, from}]
			}
			if found {
				stores = append(stores, store)
			} else {
				queue = append(queue, from)
			}
		}
	}
	if l.effort <= 0 {
		if all, isKnown := l.anywhere[v.index]; isKnown {
			stores = []Ref{all}
		} else {
			stores, l.anywhere[v.index] = v.stores, at
		}
	}
	if l.entering[[2]int32{v.index, block}] = at; len(stores) == 1 {
		l.replaced[at] = stores[0]
		return
	}
	l.Code[at].Op, l.Code[at].X = Phi, l.list(Values(stores...))
}

// final returns the operand that stands for another in the end.
func (l *locals) final(r Ref) Ref {
	end := r
	for steps := 0; end >= 0 && l.replaced[end] != end; steps++ {
		if end = l.replaced[end]; steps > len(l.replaced) {
			end = Missing // a variable that is only ever given itself
		}
	}
	for r >= 0 && r != end && l.replaced[r] != end {
		r, l.replaced[r] = l.replaced[r], end
	}
	return end
}

// compact drops the instructions that others stand for.
func (l *locals) compact() {
	moved, count := make([]int32, len(l.Code)+1), int32(0)
	for i := range l.Code {
		if moved[i] = count; l.replaced[i] == Ref(i) {
			count++
		}
	}
	moved[len(l.Code)] = count
	code := make([]Instruction, 0, count)
	for i := range l.Code {
		if moved[i+1] > moved[i] {
			l.eachOperand(&l.Code[i], func(r *Ref) {
				if *r = l.final(*r); *r >= 0 {
					*r = Ref(moved[*r])
				}
			})
			code = append(code, l.Code[i])
		}
	}
	for i := range l.Params {
		l.Params[i].At = moved[l.Params[i].At]
	}
	for i, start := range l.Blocks {
		l.Blocks[i] = moved[start]
	}
	l.unit.drafts[l.level] = draft{l.Code, l.arguments, l.jumps, l.blocks}
	l.Code, l.arguments = code, slices.Clone(l.arguments)
}
