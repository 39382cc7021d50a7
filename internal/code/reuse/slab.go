package reuse

const (
	perPage = 64
	// keptPages bounds what a slab holds on to. Later pages are the collector's, as most of a bundle's calls are soon forgotten.
	keptPages = 16
)

// Slab hands out zero values from pages that the next file uses again. A nil one leaves each to the collector.
type Slab[T any] struct {
	pages []*[perPage]T
	free  []T
	used  int
}

// Next returns one value.
func (s *Slab[T]) Next() *T { return &s.Take(1)[0] }

// Take returns some values that lie side by side.
func (s *Slab[T]) Take(count int) []T {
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

// Keep returns a copy of an item.
func (s *Slab[T]) Keep(item T) *T {
	kept := s.Next()
	*kept = item
	return kept
}

// Erase takes back all that was handed out.
func (s *Slab[T]) Erase() {
	for i := 0; i*perPage < s.used; i++ {
		clear(s.pages[i][:min(s.used-i*perPage, perPage)])
	}
	s.free, s.used = nil, 0
}
