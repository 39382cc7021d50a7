package review

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/waybill-dev/waybill/evidence"
)

func TestLineCountsAreThoseOfThePatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	text := func(letters int) (text []byte) {
		for range random.IntN(30) {
			text = append(text, byte('+'+random.IntN(letters)), '\n')
		}
		return text[:max(0, len(text)-random.IntN(2))]
	}
	for range 20_000 {
		letters := 1 + random.IntN(40)
		shared := text(letters)
		old, current := append(text(letters), shared...), append(shared, text(letters)...)
		hunks := unified(old, current)
		want := evidence.LineCount{Added: bytes.Count(hunks, []byte("\n+")), Removed: bytes.Count(hunks, []byte("\n-"))}
		if got := countLines(old, current); got != want {
			t.Fatalf("%q to %q: got %+v, want %+v", old, current, got, want)
		}
	}
}
