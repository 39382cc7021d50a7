package script

import (
	"bytes"
	"slices"
)

// nameIndex finds the tokens of a name. Each part is filled when it is first needed.
type nameIndex struct {
	// tags holds a byte of each name's hash, and 0 for other tokens, so that a short span is searched as text is.
	tags []byte
	// tokens lists the names in order, grouped by hash, and starts holds where each group begins.
	starts []int32
	tokens []int32
}

// occurrences calls visit for each token in a span that is the given name.
func (u *unit) occurrences(name string, s span, visit func(i int)) {
	const worthGrouping = 32_000
	if s.hi-s.lo >= worthGrouping {
		u.groupedOccurrences(name, s, visit)
		return
	}
	if len(u.index.tags) == 0 {
		u.index.tag(u.tokens)
	}
	for i, h := s.lo, hash(name); i < s.hi; i++ {
		skipped := bytes.IndexByte(u.index.tags[i:s.hi], tagOf(h))
		if skipped < 0 {
			return
		}
		if i += skipped; u.tokens[i].link == h && u.word(i) == name {
			visit(i)
		}
	}
}

func tagOf(hash uint32) byte { return byte(hash) | 1 }

func (index *nameIndex) tag(tokens []token) {
	tags := slices.Grow(index.tags, len(tokens))[:len(tokens)]
	for i := range tags {
		t := &tokens[i]
		tags[i] = tagOf(t.link) & tagMasks[kind(t.shape)]
	}
	index.tags = tags
}

// tagMasks keeps the tags of names alone, without a branch that could not be predicted.
var tagMasks = [256]byte{tName: 0xff}

func (u *unit) groupedOccurrences(name string, s span, visit func(i int)) {
	if len(u.index.starts) == 0 {
		u.index.group(u.tokens)
	}
	h := hash(name)
	bucket := h & uint32(len(u.index.starts)-3)
	candidates := u.index.tokens[u.index.starts[bucket]:u.index.starts[bucket+1]]
	first, _ := slices.BinarySearch(candidates, int32(s.lo))
	for _, i := range candidates[first:] {
		if int(i) >= s.hi {
			return
		}
		if u.tokens[i].link == h && u.word(int(i)) == name {
			visit(int(i))
		}
	}
}

func (index *nameIndex) group(tokens []token) {
	buckets := 1024
	for buckets < len(tokens)/32 {
		buckets *= 2
	}
	starts, mask := append(index.starts, make([]int32, buckets+2)...), uint32(buckets-1)
	for _, t := range tokens {
		if kind(t.shape) == tName {
			starts[t.link&mask+2]++
		}
	}
	for i := 2; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	names := append(index.tokens, make([]int32, starts[len(starts)-1])...)
	for i, t := range tokens {
		if kind(t.shape) == tName {
			names[starts[t.link&mask+1]] = int32(i)
			starts[t.link&mask+1]++
		}
	}
	index.starts, index.tokens = starts, names
}
