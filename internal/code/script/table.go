package script

import "slices"

// table maps keys that are hashes already. Unlike a map, it is erased at the cost of what it holds, however large it once was.
type table[V any] struct {
	// slots holds numbers of entries, from 1. Its length is a power of two.
	slots   []int32
	entries []tableEntry[V]
}

type tableEntry[V any] struct {
	key   uint64
	value V
}

func (t *table[V]) slot(key uint64) *int32 {
	for i := key; ; i++ {
		if slot := &t.slots[i&uint64(len(t.slots)-1)]; *slot == 0 || t.entries[*slot-1].key == key {
			return slot
		}
	}
}

func (t *table[V]) get(key uint64) (value V, found bool) {
	if len(t.slots) > 0 {
		if number := *t.slot(key); number > 0 {
			return t.entries[number-1].value, true
		}
	}
	return value, false
}

func (t *table[V]) set(key uint64, value V) {
	if 2*len(t.entries) >= len(t.slots) {
		size := max(64, 4*len(t.slots))
		t.slots = slices.Grow(t.slots[:0], size)[:size]
		clear(t.slots)
		for i := range t.entries {
			*t.slot(t.entries[i].key) = int32(i + 1)
		}
	}
	if slot := t.slot(key); *slot > 0 {
		t.entries[*slot-1].value = value
	} else {
		t.entries = append(t.entries, tableEntry[V]{key, value})
		*slot = int32(len(t.entries))
	}
}

func (t *table[V]) erase() {
	clear(t.entries)
	t.slots, t.entries = t.slots[:0], t.entries[:0]
}
