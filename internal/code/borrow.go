package code

import (
	"maps"
	"slices"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/code/script"
	"github.com/waybill-dev/waybill/internal/code/value"
)

// maxBorrowed is how many facts a function may have for its calls to be followed. With more, it counts as called with anything.
const maxBorrowed = 24

// loan holds the facts of an exported function, grouped by the links to its parameters that they need.
type loan struct {
	questions [][]*value.Ref
	facts     [][]*fact
	count     int
	// key is equal for loans of the same facts.
	key uint64
}

// loansOf returns earlier loans with some more facts.
func loansOf(facts []*fact, earlier map[string]*loan) map[string]*loan {
	var added map[string]*loan
	for _, f := range facts {
		if f.Function == "" {
			continue
		}
		if added == nil {
			added = map[string]*loan{}
		}
		if added[f.Function] == nil {
			added[f.Function] = earlier[f.Function].clone()
		}
		added[f.Function].add(f)
	}
	if added == nil {
		return earlier
	}
	all := maps.Collect(maps.All(earlier))
	maps.Copy(all, added)
	return all
}

func (l *loan) clone() *loan {
	if l == nil {
		return &loan{}
	}
	return &loan{slices.Clip(l.questions), slices.Clone(l.facts), l.count, l.key}
}

func (l *loan) add(f *fact) {
	if l.count++; l.count > maxBorrowed {
		return
	}
	l.key = value.Mix(value.MixText(value.Mix(l.key, uint64(f.Offset)), f.in.path), value.Key(f.Target, f.Dir))
	var needed []*value.Ref
	note := func(part value.Part) (value.Value, bool) {
		if part.Ref.Function != "" && indexOfRef(needed, part.Ref) < 0 {
			needed = append(needed, part.Ref)
		}
		return nil, false
	}
	value.Substitute(f.Target, 1<<value.Link, note)
	value.Substitute(f.Dir, 1<<value.Link, note)
	i := slices.IndexFunc(l.questions, func(asked []*value.Ref) bool {
		return slices.EqualFunc(asked, needed, func(a, b *value.Ref) bool { return a.Key() == b.Key() })
	})
	if i < 0 {
		i, l.questions, l.facts = len(l.questions), append(l.questions, needed), append(l.facts, nil)
	}
	l.facts[i] = append(slices.Clip(l.facts[i]), f)
}

func indexOfRef(refs []*value.Ref, wanted *value.Ref) int {
	return slices.IndexFunc(refs, func(ref *value.Ref) bool { return ref.Key() == wanted.Key() })
}

// borrowed is what a module has from the functions that it calls in other files.
type borrowed struct {
	facts []*fact
	calls []function
	loans map[string]*loan
}

// lender is an imported file.
type lender struct {
	path  string
	loans map[string]*loan
}

// borrow adds what the functions of imported files do with the arguments that this one gives them.
func (s *scene) borrow(m *module, depth int) {
	lenders := map[string]lender{}
	var offered uint64
	for _, name := range importedNames(m) {
		if _, seen := lenders[name]; seen {
			continue
		}
		lenders[name] = lender{}
		if other, _ := s.exporter(m, name, nil); other != nil && other.path != m.path {
			lenders[name] = lender{other.path, s.module(s.snap.Get(other.path), other.dialect, depth-1).loans}
			for _, l := range lenders[name].loans {
				if l.count <= maxBorrowed {
					offered += l.key
				}
			}
		}
	}
	if offered == 0 {
		return
	}
	var b borrowed
	if m.path == "" {
		b = s.borrowFrom(m, lenders)
	} else {
		// Most files are offered the same at every depth.
		b = s.borrowings.Get(borrowingKey{m.program, m.path, s.root, offered}, func() borrowed { return s.borrowFrom(m, lenders) })
	}
	m.facts, m.calls, m.loans = slices.Concat(m.facts, b.facts), b.calls, b.loans
}

type borrowingKey struct {
	program    *script.Program
	path, root string
	offered    uint64
}

func (s *scene) borrowFrom(m *module, lenders map[string]lender) (b borrowed) {
	type question struct {
		loan      *loan
		index     int
		arguments uint64
		caller    string
		optional  bool
	}
	asked, seen := map[question]struct{}{}, map[script.FactKey]struct{}{}
	for _, call := range m.program.Calls(func(module, name string) [][]*value.Ref {
		if l := lenders[module].loans[name]; l != nil && l.count <= maxBorrowed {
			return l.questions
		}
		return nil
	}) {
		from := lenders[call.Module]
		if callee := (function{from.path, call.Callee}); !slices.Contains(b.calls, callee) {
			b.calls = append(b.calls, callee)
		}
		for i, argument := range call.Arguments {
			call.Arguments[i] = s.link(m, argument, linkDepth)
		}
		l := from.loans[call.Callee]
		if !isNew(asked, question{l, call.Question, value.Key(call.Arguments...), call.Function, call.Optional}) {
			continue
		}
		bind := func(part value.Part) (value.Value, bool) {
			if i := indexOfRef(l.questions[call.Question], part.Ref); i >= 0 {
				return call.Arguments[i], true
			}
			return nil, false
		}
		for _, lent := range l.facts[call.Question] {
			made := lent.Fact
			made.Target, made.Dir = value.Substitute(made.Target, 1<<value.Link, bind).OrOpaque(), value.Substitute(made.Dir, 1<<value.Link, bind)
			if made.Function, made.Optional = call.Function, call.Optional; isNew(seen, made.Key()) {
				b.facts = append(b.facts, &fact{made, lent.in, append([]evidence.Location{m.at(call.Offset)}, lent.through...)})
			}
		}
	}
	b.loans = loansOf(b.facts, m.loans)
	return b
}

func importedNames(m *module) []string {
	var names []string
	for _, f := range m.program.Facts {
		if name := f.Target.Text(); f.Op == script.Import && name != "" {
			names = append(names, name)
			for _, member := range f.Names {
				names = append(names, submodule(name, member))
			}
		}
	}
	return names
}

// isNew adds a key to a set, and reports whether it was missing.
func isNew[K comparable](set map[K]struct{}, key K) bool {
	before := len(set)
	set[key] = struct{}{}
	return len(set) > before
}
