package script

const (
	perPage = 64
	// keptPages bounds what a slab holds on to. Later pages are the collector's, as most of a bundle's calls are soon forgotten.
	keptPages = 16
)

// slab hands out zero values from pages that the next file uses again. A nil one leaves each to the collector.
type slab[T any] struct {
	pages []*[perPage]T
	free  []T
	used  int
}

func (s *slab[T]) next() *T { return &s.take(1)[0] }

// take returns some values that lie side by side.
func (s *slab[T]) take(count int) []T {
	if s == nil || count > perPage || s.used+len(s.free) == keptPages*perPage && count > len(s.free) {
		return make([]T, count)
	}
	if count > len(s.free) {
		if s.used += len(s.free); s.used/perPage == len(s.pages) {
			s.pages = append(s.pages, new([perPage]T))
		}
		s.free = s.pages[s.used/perPage][:]
	}
	items := s.free[:count:count]
	s.free, s.used = s.free[count:], s.used+count
	return items
}

func (s *slab[T]) keep(item T) *T {
	kept := s.next()
	*kept = item
	return kept
}

func (s *slab[T]) erase() {
	for i := 0; i*perPage < s.used; i++ {
		clear(s.pages[i][:min(s.used-i*perPage, perPage)])
	}
	s.free, s.used = nil, 0
}

// slabs holds what is worked out about one file. None of it is in a Fact.
type slabs struct {
	scopes      *slab[scope]
	bindings    *slab[binding]
	definitions *slab[definition]
	memories    *slab[memory]
	functions   *slab[function]
	frames      *slab[frame]
	calls       *slab[call]
	folded      *slab[[4]recalled]
	arguments   *slab[argument]
	readings    *slab[reading]
	members     *slab[string]
}

func newSlabs() slabs {
	return slabs{
		new(slab[scope]), new(slab[binding]), new(slab[definition]), new(slab[memory]), new(slab[function]),
		new(slab[frame]), new(slab[call]), new(slab[[4]recalled]), new(slab[argument]), new(slab[reading]), new(slab[string]),
	}
}

func (s *slabs) erase() {
	s.scopes.erase()
	s.bindings.erase()
	s.definitions.erase()
	s.memories.erase()
	s.functions.erase()
	s.frames.erase()
	s.calls.erase()
	s.folded.erase()
	s.arguments.erase()
	s.readings.erase()
	s.members.erase()
}
