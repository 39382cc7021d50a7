package script

import "github.com/waybill-dev/waybill/internal/code/value"

// note holds what has been worked out about one token, so that nothing is worked out twice.
type note struct {
	known facets

	// Of a bracket.
	scope     *scope
	function  *function
	arguments []argument
	// Of a name.
	binding  *binding
	reaching []*definition
	// Of a literal, or of a name that the file does not declare.
	value value.Value
}

type facets uint8

const (
	scopeKnown facets = 1 << iota
	functionKnown
	argumentsKnown
	bindingKnown
	reachingKnown
)

// learns reports whether a facet is still to be worked out, which the caller must then do.
func (n *note) learns(facet facets) bool {
	isNew := n.known&facet == 0
	n.known |= facet
	return isNew
}

const notesPerPage = 128

// notebook holds the notes on a file. Few tokens have one.
type notebook struct {
	// numbers holds each token's note's number, from 1.
	numbers []int32
	pages   []*[notesPerPage]note
	count   int32
}

func (b *notebook) note(token int) *note {
	number := b.numbers[token]
	if number == 0 {
		b.count++
		if number, b.numbers[token] = b.count, b.count; int(number)/notesPerPage == len(b.pages) {
			b.pages = append(b.pages, new([notesPerPage]note))
		}
	}
	return &b.pages[uint32(number)/notesPerPage][uint32(number)%notesPerPage]
}

// reserve makes room for the notes on a number of tokens, in the memory of an earlier file if there is any.
func (b *notebook) reserve(tokens int) {
	if cap(b.numbers) < tokens {
		b.numbers = make([]int32, tokens)
	}
	b.numbers = b.numbers[:tokens]
}

func (b *notebook) erase() {
	clear(b.numbers)
	for i, page := range b.pages {
		clear(page[:max(0, min(int(b.count)+1-i*notesPerPage, notesPerPage))])
	}
	b.numbers, b.count = b.numbers[:0], 0
}
