// Package reuse holds containers that are erased after one file and used again for the next.
package reuse

import "slices"

// Table maps keys that are hashes already. Unlike a map, it is erased at the cost of what it holds, however large it once was.
type Table[V any] struct {
	// slots holds numbers of entries, from 1. Its length is a power of two.
	slots   []int32
	entries []tableEntry[V]
}

type tableEntry[V any] struct {
	key   uint64
	value V
}

func (t *Table[V]) slot(key uint64) *int32 {
	for i := key; ; i++ {
		if slot := &t.slots[i&uint64(len(t.slots)-1)]; *slot == 0 || t.entries[*slot-1].key == key {
			return slot
		}
	}
}

// Get returns what a key is set to.
func (t *Table[V]) Get(key uint64) (value V, found bool) {
	if len(t.slots) > 0 {
		if number := *t.slot(key); number > 0 {
			return t.entries[number-1].value, true
		}
	}
	return value, false
}

// Set sets a key, and reports whether it was missing.
func (t *Table[V]) Set(key uint64, value V) (isNew bool) {
	if 2*len(t.entries) >= len(t.slots) {
		size := max(64, 4*len(t.slots))
		t.slots = slices.Grow(t.slots[:0], size)[:size]
		clear(t.slots)
		for i := range t.entries {
			*t.slot(t.entries[i].key) = int32(i + 1)
		}
	}
	slot := t.slot(key)
	if *slot > 0 {
		t.entries[*slot-1].value = value
		return false
	}
	t.entries = append(t.entries, tableEntry[V]{key, value})
	*slot = int32(len(t.entries))
	return true
}

// Erase empties the table and keeps its memory.
func (t *Table[V]) Erase() {
	clear(t.entries)
	t.slots, t.entries = t.slots[:0], t.entries[:0]
}
