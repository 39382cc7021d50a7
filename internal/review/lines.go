package review

import (
	"bytes"
	"hash/maphash"
	"slices"

	"github.com/waybill-dev/waybill/evidence"
)

// countLines counts the lines that unified would mark, at a fraction of the cost of writing them out.
// As there, lines that occur once on each side anchor the comparison, and equal lines next to an anchor are kept.
func countLines(old, current []byte) evidence.LineCount {
	count := evidence.LineCount{Added: lineTotal(current), Removed: lineTotal(old)}
	if count.Added == 0 || count.Removed == 0 {
		return count
	}
	numbers := lineNumbers{byHash: make(map[uint64]int, count.Added), seed: maphash.MakeSeed()}
	x, y := numbers.of(old, count.Removed), numbers.of(current, count.Added)
	var done anchor
	for _, at := range slices.Concat([]anchor{{}}, anchors(x, y, len(numbers.lines)), []anchor{{len(x), len(y)}}) {
		if at.x < done.x {
			continue
		}
		start, end := at, at
		for start.x > done.x && start.y > done.y && x[start.x-1] == y[start.y-1] {
			start = anchor{start.x - 1, start.y - 1}
		}
		for end.x < len(x) && end.y < len(y) && x[end.x] == y[end.y] {
			end = anchor{end.x + 1, end.y + 1}
		}
		count.Added -= end.y - start.y
		count.Removed -= end.x - start.x
		done = end
	}
	return count
}

func lineTotal(text []byte) int {
	total := bytes.Count(text, []byte("\n"))
	if len(text) > 0 && text[len(text)-1] != '\n' {
		total++
	}
	return total
}

// lineNumbers gives equal lines the same number, without copying them.
type lineNumbers struct {
	seed   maphash.Seed
	byHash map[uint64]int
	lines  [][]byte
}

func (n *lineNumbers) of(text []byte, total int) []int {
	numbers := make([]int, 0, total)
	n.lines = slices.Grow(n.lines, total)
	for line := range bytes.Lines(text) {
		numbers = append(numbers, n.number(line))
	}
	return numbers
}

func (n *lineNumbers) number(line []byte) int {
	for hash := maphash.Bytes(n.seed, line); ; hash++ {
		number, known := n.byHash[hash]
		if !known {
			n.byHash[hash], n.lines = len(n.lines), append(n.lines, line)
			return len(n.lines) - 1
		}
		if bytes.Equal(n.lines[number], line) {
			return number
		}
	}
}

// anchor is a line's index in the old text and in the current one.
type anchor struct{ x, y int }

// anchors returns the longest series of lines that occur once on each side, and in the same order.
func anchors(x, y []int, distinct int) []anchor {
	uses := make([]struct{ inX, inY, y int }, distinct)
	for _, line := range x {
		uses[line].inX++
	}
	for j, line := range y {
		uses[line].inY++
		uses[line].y = j
	}
	// lengths[i] is that of the longest series that ends at x[i]; lowest[k] is the lowest end in y of a series of k+1.
	lengths := make([]int, len(x))
	var lowest []int
	for i, line := range x {
		if use := uses[line]; use.inX == 1 && use.inY == 1 {
			k, _ := slices.BinarySearch(lowest, use.y)
			if k == len(lowest) {
				lowest = append(lowest, 0)
			}
			lowest[k], lengths[i] = use.y, k+1
		}
	}
	series := make([]anchor, len(lowest))
	for i, k := len(x)-1, len(series); k > 0; i-- {
		if lengths[i] == k {
			k--
			series[k] = anchor{i, uses[x[i]].y}
		}
	}
	return series
}
