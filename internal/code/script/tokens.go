package script

import (
	"slices"
	"sync"
	"unsafe"
)

// maxNesting is far beyond real code, and bounds every walk outwards through brackets.
const maxNesting = 400

// maxTokens is twice what a minified bundle of the largest size has.
const maxTokens = 8 << 20

// kind is the sort of a token. Both languages share them.
type kind uint8

const (
	tEnd  kind = iota // before the first token and after the last
	tName             // keywords too
	tString
	tNumber
	tRegexp
	tText // the literal part of a template

	// Opening brackets. A template holds tText and a tParen for each substitution.
	tParen
	tSquare
	tBrace
	tTemplate
	tBody // a Python block, or the body of an arrow function or lambda that has no braces
	tClose

	tDot
	tComma
	tSemi // also where a line ends a statement
	tColon
	tQuestion
	tAssign
	tAddAssign
	tArrow
	tOr
	tAnd
	tPlus
	tSlash
	tPercent
	tSpread
	tBang
	tLess
	tGreater
	tOperator
)

func (k kind) opens() bool { return tParen <= k && k <= tBody }

type token struct {
	offset uint32
	// shape holds the length above the kind's eight bits.
	shape uint32
	// up is the bracket that encloses the token. Token 0 encloses the whole file.
	up int32
	// link is a bracket's partner, or the hash of a name.
	link uint32
}

// unit is a file as tokens, with what has been learnt about its names.
type unit struct {
	text    string
	dialect Dialect
	tokens  []token
	problem *Problem
	// seeds lists the tokens from which scanning starts.
	seeds []int32

	open []int32
	notebook
	marks   mark
	classes classes
	// globals holds the names in Python's global statements, once globalsFound.
	globals      map[string]bool
	globalsFound bool
	index        nameIndex
	calls        []foreignCall
	made         slabs
	facts        []Fact
	// spare is the workspace of the last scan.
	spare workspace
	// padded is the source and a NUL, as the library that lexes JavaScript wants it.
	padded []byte
}

var units = sync.Pool{New: func() any { return &unit{made: newSlabs()} }}

func lex(source []byte, dialect Dialect) *unit {
	u, _ := units.Get().(*unit)
	// The source is never changed, so names can be slices of it.
	u.text, u.dialect, u.open = unsafe.String(unsafe.SliceData(source), len(source)), dialect, append(u.open, 0)
	u.tokens = append(slices.Grow(u.tokens, len(source)/6+8), token{shape: uint32(tBody)})
	if dialect == Python {
		lexPython(u)
	} else {
		lexJavaScript(u, source)
	}
	for len(u.open) > 1 {
		if top := u.top(); u.kind(top) != tBody {
			u.fail(int(u.tokens[top].offset))
		}
		u.close(len(source), 0)
	}
	u.tokens[0].link = uint32(len(u.tokens))
	u.add(tClose, len(source), 0)
	return u
}

// recycle hands a unit's memory on to the next file.
func (u *unit) recycle() {
	u.erase()
	u.made.erase()
	u.spare.erase()
	clear(u.facts)
	*u = unit{
		tokens: u.tokens[:0], seeds: u.seeds[:0], open: u.open[:0], notebook: u.notebook, made: u.made, facts: u.facts[:0], padded: u.padded[:0],
		index: nameIndex{u.index.tags[:0], u.index.starts[:0], u.index.tokens[:0]}, spare: u.spare,
	}
	units.Put(u)
}

// lexToKeep is lex for a unit that is never recycled, and so holds no more memory than it needs.
func lexToKeep(source []byte, dialect Dialect) *unit {
	u := lex(source, dialect)
	defer u.recycle()
	return &unit{text: u.text, dialect: dialect, tokens: slices.Clone(u.tokens), problem: u.problem, seeds: slices.Clone(u.seeds)}
}

func (u *unit) fail(offset int) {
	if u.problem == nil {
		u.problem = &Problem{Offset: offset}
	}
}

func (u *unit) giveUp(offset int) { u.problem = &Problem{Offset: offset, TooComplex: true} }

func (u *unit) gaveUp() bool { return u.problem != nil && u.problem.TooComplex }

func (u *unit) top() int { return int(u.open[len(u.open)-1]) }

func (u *unit) last() int { return len(u.tokens) - 1 }

func (u *unit) add(k kind, offset, length int) {
	u.tokens = append(u.tokens, token{offset: uint32(offset), shape: uint32(min(length, 1<<24-1))<<8 | uint32(k), up: u.open[len(u.open)-1]})
	if k.opens() {
		if u.open = append(u.open, int32(u.last())); len(u.open) > maxNesting {
			u.giveUp(offset)
		}
	}
	if len(u.tokens) == maxTokens {
		u.giveUp(offset)
	}
}

func (u *unit) addName(offset, length int) {
	u.tokens = append(u.tokens, token{uint32(offset), uint32(min(length, 1<<24-1))<<8 | uint32(tName), u.open[len(u.open)-1], hash(u.text[offset : offset+length])})
}

func (u *unit) close(offset, length int) {
	opener := u.top()
	u.open = u.open[:len(u.open)-1]
	u.add(tClose, offset, length)
	u.tokens[opener].link, u.tokens[u.last()].link = uint32(u.last()), uint32(opener)
}

// closeReal closes a written bracket, and first the bodies that it ends.
func (u *unit) closeReal(want kind, offset int) {
	u.closeBodies(offset)
	switch last := u.kind(u.last()); {
	case u.kind(u.top()) != want:
		u.fail(offset)
		return
	case last == tDot || last == tOr || last == tAnd || last == tPlus && want != tSquare || last == tAssign && u.dialect != Python:
		u.fail(offset)
	}
	u.close(offset, 1)
}

// closeBodies closes the bodies of arrows and lambdas, which are marked by having no length.
func (u *unit) closeBodies(offset int) {
	for len(u.open) > 1 && u.tokens[u.top()].shape == uint32(tBody) {
		u.close(offset, 0)
	}
}

// hash looks at the length and a few bytes only; equal hashes are confirmed by comparing the text.
func hash(name string) uint32 {
	n := len(name)
	if n == 0 {
		return 0
	}
	h := (uint32(name[0]) | uint32(name[n-1])<<8 | uint32(name[n/2])<<16 | uint32(name[n/4]^name[n*3/4]<<1)<<24) + uint32(n)*0x9e3779b1
	h *= 0x85ebca6b
	return h ^ h>>15
}

// hashAt returns the hash of the word at i, which a name's token holds.
func (u *unit) hashAt(i int) uint32 {
	if u.kind(i) == tName {
		return u.tokens[i].link
	}
	return hash(u.word(i))
}

func (u *unit) kind(i int) kind {
	if uint(i) >= uint(len(u.tokens)) || i == 0 {
		return tEnd
	}
	return kind(u.tokens[i].shape)
}

func (u *unit) word(i int) string {
	if i <= 0 || i >= len(u.tokens) {
		return ""
	}
	t := u.tokens[i]
	return u.text[t.offset : t.offset+t.shape>>8]
}

// keyword returns the word at i if it is a name and not a member.
func (u *unit) keyword(i int) string {
	if u.kind(i) != tName || kind(u.tokens[i-1].shape) == tDot {
		return ""
	}
	t := &u.tokens[i]
	return u.text[t.offset : t.offset+t.shape>>8]
}

// is reports whether token i is a keyword. It is small enough to be inlined, where most tokens fail on their shape alone.
func (u *unit) is(i int, keyword string) bool {
	if uint(i) >= uint(len(u.tokens)) {
		return false
	}
	t := &u.tokens[i]
	return t.shape == uint32(len(keyword))<<8|uint32(tName) && u.text[t.offset:][:len(keyword)] == keyword && kind(u.tokens[i-1].shape) != tDot
}

func (u *unit) up(i int) int { return int(u.tokens[i].up) }

// partner returns the other end of a bracket.
func (u *unit) partner(i int) int { return int(u.tokens[i].link) }

// closes reports whether token i closes a bracket of the given kind.
func (u *unit) closes(i int, k kind) bool { return u.kind(i) == tClose && u.kind(u.partner(i)) == k }

// next returns the token after i at the same level, and previous the one before.
func (u *unit) next(i int) int {
	if u.kind(i).opens() {
		return u.partner(i) + 1
	}
	return i + 1
}

func (u *unit) previous(i int) int {
	if u.kind(i-1) == tClose {
		return u.partner(i - 1)
	}
	return i - 1
}

// span is a range of tokens.
type span struct{ lo, hi int }

func (s span) empty() bool { return s.lo >= s.hi }

func (u *unit) inside(bracket int) span { return span{bracket + 1, u.partner(bracket)} }

// find returns the first token of a kind at the span's own level, or its end.
func (u *unit) find(s span, k kind) int {
	i := s.lo
	for i < s.hi && u.kind(i) != k {
		i = u.next(i)
	}
	return min(i, s.hi)
}

func (u *unit) findWord(s span, keyword string) int {
	i := s.lo
	for i < s.hi && !u.is(i, keyword) {
		i = u.next(i)
	}
	return min(i, s.hi)
}

// split cuts a span at each token of a kind. Commas inside TypeScript's type arguments do not count.
func (u *unit) split(s span, k kind) []span {
	// This is inlined, so a few pieces stay on the caller's stack.
	return u.appendPieces(make([]span, 0, 8), s, k)
}

func (u *unit) appendPieces(parts []span, s span, k kind) []span {
	for i := s.lo; i < s.hi; i = u.next(i) {
		if u.kind(i) == k {
			parts, s.lo = append(parts, span{s.lo, i}), i+1
		} else if u.kind(i) == tLess {
			i = max(i, u.typeArguments(i))
		}
	}
	if !s.empty() {
		parts = append(parts, s)
	}
	return parts
}

// typeArguments returns the ">" that ends type arguments which start at i, or 0.
func (u *unit) typeArguments(i int) int {
	if u.kind(i) != tLess || u.dialect != TypeScript && u.dialect != TSX || u.kind(i-1) != tName {
		return 0
	}
	for depth, steps := 0, 0; steps < 64; i, steps = u.next(i), steps+1 {
		switch u.kind(i) {
		case tLess:
			depth++
		case tGreater:
			if depth -= len(u.word(i)); depth <= 0 {
				return i
			}
		case tSemi, tClose, tEnd, tAnd, tOr, tAssign, tPlus:
			return 0
		}
	}
	return 0
}

// expression returns the span of the expression that starts at lo.
func (u *unit) expression(lo int) span {
	for i := lo; ; i = u.next(i) {
		switch u.kind(i) {
		case tComma:
			if u.dialect != Python || u.kind(u.up(i)) != tBody && u.up(i) != 0 {
				return span{lo, i}
			}
		case tSemi, tClose, tEnd:
			return span{lo, i}
		case tLess:
			i = max(i, u.typeArguments(i))
		}
	}
}
