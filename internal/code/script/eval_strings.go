package script

import (
	"slices"
	"strconv"
	"strings"

	"github.com/waybill-dev/waybill/internal/code/value"
)

// constant returns the value of a string, a number or the text of a template.
func (u *unit) constant(i int) value.Value {
	n := u.note(i)
	switch k := u.kind(i); {
	case n.value != nil:
	case k == tString:
		n.value = value.String(u.stringAt(i))
	case k == tText:
		n.value = value.String(u.textAt(i))
	case isDigits(u.word(i)):
		n.value = value.String(u.word(i))
	default:
		n.value = value.Opaque // other numbers are not printed as they are written
	}
	return n.value
}

func (e *evaluator) literal(i int) value.Value {
	if e.kind(i) == tString {
		return e.constant(i)
	}
	height := len(e.stack)
	e.push(value.Empty)
	for j, end := i+1, e.partner(i); j < end; j = e.next(j) {
		if e.kind(j) == tParen {
			e.push(e.substitution(j))
		} else if e.kind(j) == tText && e.word(j) != "" {
			e.push(e.constant(j))
		}
	}
	return value.Concat(e.pop(height)...)
}

// substitution folds a part of a template. What Python has after the expression is in no token.
func (e *evaluator) substitution(paren int) value.Value {
	v, end := e.expr(e.inside(paren)), e.partner(paren)
	if e.dialect != Python {
		return v
	}
	start := min(int(e.tokens[end-1].offset)+len(e.word(end-1)), int(e.tokens[end].offset))
	switch strings.TrimSpace(e.text[start:e.tokens[end].offset]) {
	case "", "!s":
		return v
	case "!r":
		return value.Concat(quote, v, quote)
	}
	return value.Derived(v)
}

var quote = value.String("'")

func (e *evaluator) stringMethod(a *value.Alt, name string, c *call) value.Value {
	v := a.Value()
	text, isLiteral := a.Literal()
	switch name {
	case "trim", "trimStart", "trimEnd", "strip", "rstrip", "lstrip":
		return trimmed(a, e.argument(c, 0), name != "trimEnd" && name != "rstrip", name != "trimStart" && name != "lstrip")
	case "toString":
		if encoding := e.argument(c, 0); encoding == nil || strings.HasPrefix(encoding.Text(), "utf") || encoding.Text() == "ascii" {
			return v
		}
	case "decode", "encode", "resolve", "absolute", "expanduser", "as_posix", "valueOf":
		return v
	case "slice":
		if arg, ok := a.Only(value.Arg); ok && arg.Ref.Rest && len(e.argumentsOf(c)) == 1 {
			return stringMember(a, restPrefix+e.argument(c, 0).Text())
		}
	case "concat":
		return value.Concat(append([]value.Value{v}, e.values(c)...)...)
	case "joinpath":
		return value.Join(append([]value.Value{v}, e.values(c)...), value.Rebased)
	case "with_name":
		return value.Concat(value.Parent(v), value.Slash, e.argument(c, 0))
	case "with_suffix":
		return value.Concat(value.Parent(v), value.Slash, value.Opaque)
	case "iterdir", "glob", "rglob":
		return value.List(value.Item{Value: asPath(value.Concat(v, value.Slash, value.Opaque))})
	case "read_text", "read_bytes", "open":
		return value.ContentOf(v)
	case "join":
		if isLiteral && e.dialect == Python {
			return joinList(e.argument(c, 0), v)
		}
	case "format":
		if isLiteral {
			return e.format(text, c)
		}
	case "split":
		if separator, known := e.argument(c, 0).Literal(); isLiteral && (known && separator != "" && len(e.argumentsOf(c)) == 1 || len(e.argumentsOf(c)) == 0) {
			return splitWords(v, separator)
		}
	case "replace", "replaceAll":
		return e.replace(a, c)
	case "get":
		return value.Either(value.Derived(v), e.argument(c, 1))
	}
	if len(a.Parts) != 1 {
		return value.Opaque
	}
	return value.Derived(v)
}

// trimmed cuts some characters, or else spaces, from the known text at a string's ends.
func trimmed(a *value.Alt, characters value.Value, atStart, atEnd bool) value.Value {
	cutset, isKnown := characters.Literal()
	if characters == nil {
		cutset = " \t\r\n"
	} else if !isKnown {
		return value.Derived(a.Value())
	}
	if len(a.Parts) == 0 {
		return a.Value()
	}
	parts := append(make([]value.Part, 0, 8), a.Parts...)
	if first := &parts[0]; atStart && first.Kind == value.Text {
		first.Text = strings.TrimLeft(first.Text, cutset)
	}
	if last := &parts[len(parts)-1]; atEnd && last.Kind == value.Text {
		last.Text = strings.TrimRight(last.Text, cutset)
	}
	if slices.Equal(parts, a.Parts) {
		return a.Value()
	}
	return value.Concat(value.OfParts(parts))
}

// replace folds the replacements that only tidy a path or an address, and those of one literal in another.
func (e *evaluator) replace(a *value.Alt, c *call) value.Value {
	v := a.Value()
	switch pattern := strings.TrimRight(e.word(c.paren+1), "g"); {
	case c.paren == 0 || len(e.argumentsOf(c)) > 2:
	case pattern == `/\/$/` || pattern == `/\/+$/` || pattern == `/\\/`:
		return v
	case e.kind(c.paren+1) == tString:
		old := e.stringAt(c.paren + 1)
		text, isLiteral := a.Literal()
		if with, known := e.argument(c, 1).Literal(); isLiteral && known && old != "" && strings.Count(text, old) <= 1 {
			return value.String(strings.Replace(text, old, with, 1))
		} else if old == "~" || old == `\` {
			return v
		}
	}
	return value.Derived(v)
}

// format folds Python's "{} {name}".format(…).
func (e *evaluator) format(text string, c *call) value.Value {
	var out []value.Value
	for next := 0; ; {
		before, rest, opened := strings.Cut(text, "{")
		field, after, closed := strings.Cut(rest, "}")
		if out = append(out, value.String(before)); !opened {
			return value.Concat(out...)
		} else if !closed || strings.ContainsAny(field, "{:!.[") {
			return value.Concat(append(out, value.Opaque)...)
		}
		index, err := strconv.Atoi(field)
		if field == "" {
			index, next = next, next+1
		} else if err != nil {
			index = -1
		}
		out, text = append(out, e.argument(c, index, field)), after
	}
}

func splitWords(v value.Value, separator string) value.Value {
	return v.Each(func(one value.Value) value.Value {
		a := one[0]
		text, whole := a.Literal()
		words := strings.Fields(a.Prefix())
		if separator != "" {
			words = strings.Split(text, separator)
		} else if strings.ContainsAny(a.Prefix(), `"'`) || !whole && len(words) == 0 {
			return value.Derived(one)
		}
		items := make([]value.Item, len(words))
		for i, word := range words {
			items[i].Value = value.String(word)
		}
		if last := len(items) - 1; !whole && strings.HasSuffix(a.Prefix(), " ") {
			items = append(items, value.Item{Value: value.Opaque, Spread: true})
		} else if !whole {
			items[last].Value = value.Concat(items[last].Value, value.Opaque)
		}
		return value.List(items...)
	})
}
