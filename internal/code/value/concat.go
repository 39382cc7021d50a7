package value

import (
	"strings"
)

var (
	// Slash and Rebased separate the elements of a path; after Rebased an absolute path starts afresh.
	Slash     = String("/")
	Rebased   = Of(Rebase, "")
	up        = String("/..")
	emptyPath = ofParts(nil, true)
)

// Concat joins strings, in every combination of their alternatives. Past maxChoices, a value that has several is unknown.
func Concat(values ...Value) Value {
	return concat(values, len(values[0]) == 1 && values[0][0].IsPath)
}

func concat(values []Value, isPath bool) Value {
	var buffer [12]Part
	parts, rest := appendFixed(buffer[:0], values)
	if len(rest) == 0 {
		return ofParts(compact(parts), isPath)
	}
	c := combinations{isPath: isPath, choiceIsFirst: len(rest) == len(values)}
	var room [2 * maxParts]Part
	c.extend(append(room[:0], parts...), rest, 1)
	return c.value()
}

// combinations gathers the strings that some values make.
type combinations struct {
	altSet
	tries int
	// A string is a path if what comes first in it is.
	isPath, choiceIsFirst bool
}

// extend continues a start with each choice of the first of some values, and so on to the last. Only whole strings are made.
func (c *combinations) extend(start []Part, values []Value, round int) {
	const mostTries = MaxAlternatives * MaxAlternatives
	for _, choice := range values[0] {
		if c.tries++; c.tries > mostTries {
			c.add(Opaque[0])
		}
		if c.tries > mostTries || c.count > MaxAlternatives {
			return
		}
		if round == 1 && c.choiceIsFirst {
			c.isPath = choice.IsPath
		}
		parts, rest := appendFixed(append(start, choice.stringParts()...), values[1:])
		for round == maxChoices && len(rest) > 0 {
			parts, rest = appendFixed(append(parts, Part{Kind: Unknown}), rest[1:])
		}
		if len(rest) > 0 {
			c.extend(parts, rest, round+1)
			continue
		}
		var room [2 * maxParts]Part
		c.add(ofParts(compact(append(room[:0], parts...)), c.isPath)[0])
	}
}

// appendFixed adds the parts of values up to the first that has several alternatives, and returns the values from there on.
func appendFixed(parts []Part, values []Value) ([]Part, []Value) {
	for ; len(values) > 0 && len(values[0]) < 2; values = values[1:] {
		parts = append(parts, values[0].OrOpaque()[0].stringParts()...)
	}
	return parts, values
}

// compact merges neighbouring texts in place, and makes unknown what passes the bounds.
func compact(parts []Part) []Part {
	for i := 1; i < len(parts)-1; i++ {
		if parts[i].Kind == Rebase && parts[i-1].Kind == Text && parts[i-1].Text != "" && parts[i+1].isRelative() {
			parts[i] = Part{Kind: Text, Text: "/"}
		}
	}
	count := 0
	for i := 0; i < len(parts); {
		part := parts[i]
		if i++; part.Kind == Text {
			if part.Text == "" {
				continue
			}
			start, length := i-1, len(part.Text)
			for ; i < len(parts) && parts[i].Kind == Text; i++ {
				length += len(parts[i].Text)
			}
			switch {
			case length == len(part.Text):
			case length > maxText:
				parts[start+1], i = Part{Kind: Unknown}, start+1
			default:
				part.Text = merged(parts[start:i], length)
			}
		}
		if count > maxParts {
			parts[maxParts] = Part{Kind: Unknown}
			break
		}
		parts[count] = part
		count++
	}
	return parts[:count]
}

// isRelative reports whether a part surely starts no absolute path, whatever is put in for the markers that it may hold.
func (p *Part) isRelative() bool {
	return p.Kind == Text && p.Text != "" && (p.Text[0] == '.' || 'a' <= p.Text[0]|0x20 && p.Text[0]|0x20 <= 'z') && !strings.HasPrefix(p.Text, "file:")
}

func merged(texts []Part, length int) string {
	var text strings.Builder
	text.Grow(length)
	for i := range texts {
		text.WriteString(texts[i].Text)
	}
	return text.String()
}

// OfParts returns a string with a copy of some parts.
func OfParts(parts []Part) Value { return ofParts(parts, false) }

// ofParts takes a single allocation for a short string.
func ofParts(parts []Part, isPath bool) Value {
	var a *Alt
	var room []Part
	switch len(parts) {
	case 1:
		block := new(stringOf[[1]Part])
		a, room = &block.Alt, block.parts[:]
	case 2:
		block := new(stringOf[[2]Part])
		a, room = &block.Alt, block.parts[:]
	case 3:
		block := new(stringOf[[3]Part])
		a, room = &block.Alt, block.parts[:]
	case 4:
		block := new(stringOf[[4]Part])
		a, room = &block.Alt, block.parts[:]
	default:
		a, room = new(Alt), make([]Part, len(parts))
	}
	copy(room, parts)
	a.IsPath = isPath
	return a.holding(room)
}

type stringOf[Parts any] struct {
	Alt
	parts Parts
}

func (a *Alt) stringParts() []Part {
	if a.list != nil || a.Thing != nil {
		return Opaque[0].Parts
	}
	return a.Parts
}

// Join puts a separator between values.
func Join(values []Value, separator Value) Value {
	switch len(values) {
	case 0:
		return Empty
	case 1:
		return values[0]
	}
	return Concat(appendSeparated(make([]Value, 0, 16), values, separator)...)
}

// JoinPath returns the path object that has some elements.
func JoinPath(elements []Value) Value {
	if len(elements) == 0 {
		return emptyPath
	}
	return concat(appendSeparated(make([]Value, 0, 16), elements, Rebased), true)
}

func appendSeparated(all, values []Value, separator Value) []Value {
	all = append(all, values[0])
	for _, v := range values[1:] {
		all = append(all, separator, v)
	}
	return all
}

// Parent returns the folder that holds a path.
func Parent(path Value) Value { return Concat(path, up) }

// Piece is a value, or else some text.
type Piece struct {
	Value Value
	Text  string
}

// Splice is Concat for pieces, and spares making a value of each text.
func Splice(pieces []Piece) Value {
	parts := make([]Part, 0, 12)
	for _, piece := range pieces {
		switch len(piece.Value) {
		case 0:
			parts = append(parts, Part{Kind: Text, Text: piece.Text})
		case 1:
			parts = append(parts, piece.Value[0].stringParts()...)
		default:
			return spliceChoices(pieces)
		}
	}
	return ofParts(compact(parts), len(pieces[0].Value) == 1 && pieces[0].Value[0].IsPath)
}

func spliceChoices(pieces []Piece) Value {
	values := make([]Value, 0, 8)
	for _, piece := range pieces {
		if len(piece.Value) == 0 {
			piece.Value = String(piece.Text)
		}
		values = append(values, piece.Value)
	}
	return Concat(values...)
}
