package script

import "github.com/waybill-dev/waybill/internal/code/reuse"

// slabs holds what is worked out about one file. None of it is in a Fact.
type slabs struct {
	scopes      *reuse.Slab[scope]
	bindings    *reuse.Slab[binding]
	shared      *reuse.Slab[shared]
	definitions *reuse.Slab[definition]
	memories    *reuse.Slab[memory]
	functions   *reuse.Slab[function]
	frames      *reuse.Slab[frame]
	calls       *reuse.Slab[call]
	folded      *reuse.Slab[[4]recalled]
	arguments   *reuse.Slab[argument]
	readings    *reuse.Slab[reading]
	members     *reuse.Slab[string]
}

func newSlabs() slabs {
	return slabs{
		new(reuse.Slab[scope]), new(reuse.Slab[binding]), new(reuse.Slab[shared]), new(reuse.Slab[definition]), new(reuse.Slab[memory]), new(reuse.Slab[function]),
		new(reuse.Slab[frame]), new(reuse.Slab[call]), new(reuse.Slab[[4]recalled]), new(reuse.Slab[argument]), new(reuse.Slab[reading]), new(reuse.Slab[string]),
	}
}

func (s *slabs) erase() {
	s.scopes.Erase()
	s.bindings.Erase()
	s.shared.Erase()
	s.definitions.Erase()
	s.memories.Erase()
	s.functions.Erase()
	s.frames.Erase()
	s.calls.Erase()
	s.folded.Erase()
	s.arguments.Erase()
	s.readings.Erase()
	s.members.Erase()
}
