package code

import (
	"sync"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/code/reuse"
	"github.com/waybill-dev/waybill/internal/code/script"
	"github.com/waybill-dev/waybill/internal/code/value"
)

// draft is what a node remembers while it is being made, so that nothing is recorded or worked out twice.
type draft struct {
	// known holds the keys of capabilities, and of the paths that were touched.
	known reuse.Table[struct{}]
	// printed holds the output of the commands that were followed, and programs the code that was given as text.
	printed  reuse.Table[value.Value]
	programs reuse.Table[*script.Program]
	// remarks counts gaps and warnings, repeated ones too.
	remarks int
	// inlined counts the bytes of code that was given as text.
	inlined int
}

var drafts = sync.Pool{New: func() any { return new(draft) }}

func newDraft() *draft {
	d, _ := drafts.Get().(*draft)
	return d
}

func (d *draft) discard() {
	d.known.Erase()
	d.printed.Erase()
	d.programs.Erase()
	d.remarks, d.inlined = 0, 0
	drafts.Put(d)
}

func (n *node) drafted() *draft {
	if n.draft == nil {
		n.draft = newDraft()
	}
	return n.draft
}

func (n *node) finished() *node {
	if n.draft != nil {
		n.draft.discard()
		n.draft = nil
	}
	return n
}

// canRemember reports whether what is found here holds for the whole node: not in a page, nor where depth may cut it short.
func (s *scene) canRemember() bool { return s.bases == nil && s.depth <= maxDepth/2 }

// touchedBefore reports whether the same was done to a path already, from the same folder.
func (s *scene) touchedBefore(kind evidence.CapabilityKind, path *value.Alt) bool {
	return s.canRemember() && !s.node.drafted().known.Set(value.MixText(value.Key(path.Value(), s.dir), string(kind)), struct{}{})
}

// runOnce is run for a command that may come again in the same setting, as in a function or a loop.
// Only a gap, a warning or a declaration is worth recording at a second place.
func (s *scene) runOnce(argv []value.Value, stdin value.Value) value.Value {
	if s.declared || !s.canRemember() {
		return s.run(argv, stdin)
	}
	d := s.node.drafted()
	key := value.Mix(value.Mix(value.Key(argv...), value.Key(stdin, s.dir)), s.env.key)
	out, isKnown := d.printed.Get(key)
	if !isKnown {
		before := d.remarks
		if out = s.run(argv, stdin); d.remarks == before {
			d.printed.Set(key, out)
		}
	}
	return out
}

// programOf reads code that is given as text.
func (s *scene) programOf(text string, dialect script.Dialect) *script.Program {
	d, key := s.node.drafted(), value.MixText(uint64(dialect), text)
	program, isKnown := d.programs.Get(key)
	if !isKnown {
		program = script.Read([]byte(text), dialect)
		d.programs.Set(key, program)
	}
	return program
}
