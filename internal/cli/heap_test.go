package cli

import "testing"

// A budget at or under what is live would have the collector run without pause.
func TestBudgetLeavesRoomAndNeverShrinksAsTheHeapGrows(t *testing.T) {
	const overhead = 50 * megabyte
	previous := int64(0)
	for live := int64(0); live < 8192*megabyte; live += megabyte {
		got := budget(live, overhead)
		if room := got - live - overhead; room < live/10 || got < previous {
			t.Fatalf("budget(%d MB) = %d MB, after %d MB", live/megabyte, got/megabyte, previous/megabyte)
		}
		previous = got
	}
}
