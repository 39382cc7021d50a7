package reuse_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/waybill-dev/waybill/internal/code/reuse"
)

func TestATableAgreesWithAMap(t *testing.T) {
	// Keys that share their low bits all want one slot.
	keys := rapid.OneOf(rapid.Uint64Range(0, 300), rapid.Map(rapid.Uint64Range(0, 300), func(n uint64) uint64 { return n<<32 | 63 }))
	rapid.Check(t, func(t *rapid.T) {
		var table reuse.Table[int]
		for range 3 {
			model := map[uint64]int{}
			for i := range rapid.IntRange(0, 400).Draw(t, "count") {
				key := keys.Draw(t, "key")
				want, isSet := model[key]
				if got, found := table.Get(key); got != want || found != isSet {
					t.Fatalf("key %d gives %d, %t; want %d, %t", key, got, found, want, isSet)
				}
				if table.Set(key, i) == isSet {
					t.Fatalf("key %d: Set disagrees with Get", key)
				}
				model[key] = i
			}
			table.Erase()
		}
	})
}

func TestASlabHandsOutZerosThatNothingElseHolds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var slab reuse.Slab[int]
		for range 3 {
			var taken [][]int
			for i := range rapid.IntRange(0, 80).Draw(t, "takes") {
				count := rapid.IntRange(0, 70).Draw(t, "count")
				items := slab.Take(count)
				if cap(items) != count || !slices.Equal(items, make([]int, count)) {
					t.Fatalf("Take(%d) gave %v with room for %d", count, items, cap(items))
				}
				copy(items, slices.Repeat([]int{i + 1}, count))
				taken = append(taken, items)
			}
			for i, items := range taken {
				if !slices.Equal(items, slices.Repeat([]int{i + 1}, len(items))) {
					t.Fatalf("take %d was overwritten: %v", i+1, items)
				}
			}
			slab.Erase()
		}
	})
}
