package solve

import (
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/internal/code/ir"
)

// Most of a large program is libraries that only compute, such as schemas and parsers. A function is inert if its own code
// names nothing with an effect, and nothing that it has captured leads to an effect or a target. Such a function can be taken
// for unknown code: what it is given and what it has captured escape, which is sound whatever those come to hold later.

// largeProgram is the number of steps after which inert functions are no longer followed.
const largeProgram = 100_000

// inertness is whether an object is inert, once someone has asked.
type inertness uint8

const (
	notAsked inertness = iota
	inert
	active
)

// skips reports whether a call is taken for one of unknown code.
func (s *solver) skips(f *atom, c *call) bool {
	const tries = 3
	if s.isWasteful(f, c) {
		return true
	} else if s.steps < largeProgram || !c.isEscape && (s.summaryOf(f.fn).instances < tries || len(f.fn.Params) == 0) || !s.isInert(f, 0) {
		return false
	}
	skips := !s.summaryOf(f.fn).usesThis || s.areInert(c.this, 0)
	c.eachArgument(func(v *set) {
		skips = skips && s.carried(v) == 0 && !isPrecious(v) && s.areInert(v.where(func(a *atom) bool { return !a.is(formFunction) }), 0)
	})
	return skips
}

// isWasteful reports whether a function has cost much and come near no effect, and this call gives no reason to expect one.
func (s *solver) isWasteful(f *atom, c *call) bool {
	const dear = 8_000
	if known := s.summaryOf(f.fn); s.steps < largeProgram || known.cost < dear || known.matters || s.namesEffect(f.fn, f.outer.module) {
		return false
	}
	isPlain := !slices.ContainsFunc(f.fn.Captures(f.outer.module.Module), func(c ir.Capture) bool { return isPrecious(f.outer.cell(c.Cell).value) })
	c.eachArgument(func(v *set) { isPlain = isPlain && v.from() == 0 && !isPrecious(v) && !hasLibrary(v) })
	return isPlain
}

// skip takes a call for one of unknown code.
func (s *solver) skip(f *atom, c *call) *set {
	if !f.isFolded {
		f.isFolded = true
		for _, captured := range f.fn.Captures(f.outer.module.Module) {
			held := f.outer.cell(captured.Cell)
			held.escapes = true
			if s.escape(held.value); captured.IsWritten {
				s.store(held, s.unknown)
			}
		}
	}
	if s.summaryOf(f.fn).usesThis {
		s.escape(c.this)
	}
	return s.callUnknown(s.unknown, c)
}

func (s *solver) areInert(v *set, depth int) bool {
	return !slices.ContainsFunc(v.all(), func(a *atom) bool { return !s.isInert(a, depth) })
}

func (s *solver) isInert(a *atom, depth int) bool {
	const deepest = 2000
	switch {
	case a.kind == kindMember:
		return s.areInert(a.held.value, depth+1)
	case a.kind == kindText:
		return a.isLiteral || !isPrecious(a.set())
	case a.kind != kindObject:
		return true
	case a.inertness != notAsked || depth > deepest:
		return a.inertness == inert
	}
	// In a cycle, the others decide.
	a.inertness, s.steps = inert, s.steps+1
	isInert := true
	switch a.form {
	case formEnvironment, formLoaded, formURL:
		isInert = false
	case formLibrary:
		isInert = a.handle == nil && !strings.HasPrefix(a.name, hostType) && !s.leadsToEffect(a.name)
	case formFunction:
		isInert = !s.namesEffect(a.fn, a.outer.module) && !slices.ContainsFunc(a.fn.Captures(a.outer.module.Module), func(c ir.Capture) bool {
			held := a.outer.cell(c.Cell).value
			return isPrecious(held) || !s.areInert(held, depth+1)
		})
	default:
	}
	a.eachCell(func(c *cell) { isInert = isInert && s.areInert(c.value, depth+1) })
	if !isInert {
		a.inertness = active
	}
	return isInert
}

// leadsToEffect reports whether a name of the tables, or one within it, has an effect or gives a path.
func (s *solver) leadsToEffect(name string) bool {
	leads := func(name string) bool {
		entry := s.table.Entry(s.table.Resolve(name))
		return entry != nil && (entry.HasEffect && !entry.Is("print") || entry.Is("gap") || entry.Has("handle") || entry.Is("is") && entry.Steps[0].Word != "symbol" ||
			entry.Is("fold") && slices.Contains([]string{"join", "resolvePath", "path", "home", "temp", "createRequire"}, entry.Steps[0].Word))
	}
	name = strings.TrimSuffix(s.table.Resolve(name), anyMember)
	return name == "" || !s.table.Knows(name) && strings.Contains(name, ".") || leads(name) ||
		slices.ContainsFunc(s.table.Members(name), func(member string) bool { return leads(name + "." + member) })
}

// namesEffect reports whether a function's own code, with that of the functions in it, can get at an effect without being handed one.
func (s *solver) namesEffect(fn *ir.Function, m *module) bool {
	known := s.summaryOf(fn)
	if known.inertness != notAsked {
		return known.inertness == active
	}
	text := func(r ir.Ref) string {
		if index := int(^r) - ir.FixedConstants; index >= 0 {
			return m.Constants[index].Text
		}
		return ""
	}
	known.inertness = inert
	if s.steps += len(fn.Code) >> 4; s.python || slices.ContainsFunc(fn.Code, func(i ir.Instruction) bool {
		switch name := text(i.A); i.Op {
		case ir.Global:
			if slices.Contains([]string{"module", "exports", "__dirname", "__filename"}, name) || s.globals.find(s.name(name)) != nil {
				return true
			}
			return !s.table.Knows(name) || s.leadsToEffect(name)
		case ir.Intrinsic:
			return name == "unread"
		case ir.Closure:
			return s.namesEffect(m.Functions[i.X], m)
		case ir.Method:
			return isRequestVerb(text(i.B)) && text(i.B) != "get" && text(i.B) != "delete"
		default:
			return i.Op == ir.Import
		}
	}) {
		known.inertness = active
	}
	return known.inertness == active
}
