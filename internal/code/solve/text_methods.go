package solve

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/waybill-dev/waybill/internal/code/value"
)

const pathType = "path()"

func (s *solver) textProperty(a, name *atom) *set {
	switch {
	case name == nil:
	case name.literal == "length":
		return s.anyNumber
	case !s.python:
	case name.literal == "value":
		return a.set() // a member of an enumeration
	case name.literal == "parent":
		return s.parent(a.set(), true)
	case name.literal == "parents":
		const levels = 6
		pieces := []piece{{value: s.parent(a.set(), true)}}
		for len(pieces) < levels {
			pieces = append(pieces, piece{value: s.imported(value.Parent(pieces[len(pieces)-1].value.atoms[0].described().Value()), kindText)})
		}
		return s.list(uint64(a.id)<<8, append(pieces, piece{s.derive(a.set(), kindUnknown), manner{isMany: true}})).set()
	case name.literal == "name":
		return s.unsure(s.baseName(a.set()))
	case a.described().IsPath && s.table.Entry(pathType+"."+name.literal) != nil:
		return s.bind(s.builtinFunction(name.literal), a).set()
	}
	return s.derive(a.set(), kindUnknown)
}

// textMethod evaluates a method of a string or a path. It is exact, or else a hole.
func (s *solver) textMethod(a *atom, this *set, name string, c *call) *set {
	first, firstIsKnown := c.arg(0).text()
	firstIsKnown = firstIsKnown && len(c.args) == 1 && len(c.args[0].atoms) == 1
	isBare := len(c.args) == 0 && c.rest == nil
	switch name {
	case "toString", "valueOf", "encode", "decode", "as_posix", "as_uri", "normalize", "__str__", "__fspath__":
		return s.unsure(s.mapText(this, func(one value.Value) value.Value { return one[0].AsPath(false) }))
	case "resolve", "absolute", "expanduser":
		return this
	case "joinpath":
		return s.joinPath(s.withReceiver(this, c), true, true)
	case "with_name":
		return s.combine([]*set{s.parent(this, true), c.arg(0)}, value.Slash, true)
	case "with_suffix", "with_stem":
		return s.combine([]*set{s.parent(this, true), s.anyText}, value.Slash, true)
	case "concat":
		return s.concat(append([]*set{this}, c.args...)...)
	case "join":
		return s.joined(c.arg(0), this)
	case "format":
		return s.format(a, c)
	case "slice", "substring":
		if start, _ := c.arg(0).integer(); start >= 0 || name == "slice" {
			return s.unsure(s.slice(this, c.arg(0), c.arg(1)))
		}
	case "trim", "trimStart", "trimEnd", "strip", "lstrip", "rstrip":
		if isBare || firstIsKnown {
			return s.trimmed(a, name, map[bool]string{true: " \t\n\r", false: first}[isBare])
		}
	case "toLowerCase", "lower", "toUpperCase", "upper":
		if a.isLiteral {
			return s.str(map[bool]func(string) string{true: strings.ToLower, false: strings.ToUpper}[strings.Contains(name, "ower")](a.literal))
		}
	case "startsWith", "startswith":
		if prefix := a.described().Prefix(); firstIsKnown && (a.isLiteral || len(prefix) >= len(first)) && !a.alt.IsPath {
			return s.bool(strings.HasPrefix(prefix, first))
		}
		return s.anyBool
	case "endsWith", "endswith":
		if firstIsKnown && a.isLiteral {
			return s.bool(strings.HasSuffix(a.literal, first))
		}
		return s.anyBool
	case "includes":
		return s.contains(this, c.arg(0))
	case "exists", "is_file", "is_dir", "is_symlink", "is_absolute":
		return s.anyBool
	case "indexOf", "lastIndexOf", "find", "rfind", "count", "charCodeAt", "localeCompare":
		return s.anyNumber.carrying(this.origins)
	case "split":
		if isBare && s.python {
			return s.words(this)
		} else if firstIsKnown {
			return s.split(a, first)
		}
	case "replace", "replaceAll":
		if out := s.replaced(a, name == "replaceAll" || s.python, c); out != nil {
			return out
		}
	}
	return s.callPure(this, c, kindUnknown)
}

func (s *solver) trimmed(a *atom, method, cut string) *set {
	parts := append([]value.Part(nil), a.described().Parts...)
	if len(parts) > 0 {
		switch first := &parts[0]; {
		case method == "trimEnd" || method == "rstrip":
		case first.Kind == value.Text:
			first.Text = strings.TrimLeft(first.Text, cut)
		case strings.Contains(cut, "/") && value.Anchors&(1<<first.Kind) != 0:
			return s.derive(a.set(), kindText) // without its slash, it starts no path
		}
		if last := &parts[len(parts)-1]; last.Kind == value.Text && method != "trimStart" && method != "lstrip" {
			last.Text = strings.TrimRight(last.Text, cut)
		}
	}
	return s.imported(value.Concat(value.OfParts(parts), value.Empty), kindText)
}

// split cuts a string at a separator in its own text. Its holes are taken to have none.
func (s *solver) split(a *atom, separator string) *set {
	if a.described().IsHole() || !a.isLiteral && (separator == "" || strings.Contains(separator, "/") && a.alt.Holds(value.Anchors)) {
		return s.derive(a.set(), kindUnknown)
	}
	var pieces []piece
	for _, field := range a.alt.Split(separator) {
		pieces = append(pieces, piece{value: s.imported(field, kindText)})
	}
	if !a.isLiteral {
		pieces = append(pieces, piece{s.derive(a.set(), kindText), manner{isMany: true}})
	}
	return s.list(uint64(a.id)<<8, pieces).set()
}

// words splits a command line at its spaces.
func (s *solver) words(v *set) *set {
	return s.each(s.texts(v), func(a *atom) *set {
		if a.described().IsHole() {
			return s.derive(a.set(), kindUnknown)
		}
		var pieces []piece
		for _, field := range a.alt.Split(" ") {
			if word := s.imported(field, kindText); word != s.str("") {
				pieces = append(pieces, piece{value: s.unsure(s.trimmed(word.atoms[0], "strip", "\"'\n\t"))})
			}
		}
		return s.list(uint64(a.id)<<8, pieces).set()
	})
}

// leavesPath reports whether a replacement leaves a path or an address what it was: one of quotes, spaces, a slash at its end or a slash by another.
func leavesPath(pattern, by string) bool {
	if strings.Contains(pattern, "file:") {
		return true
	}
	isAtEnd := strings.HasSuffix(pattern, "$") && !strings.ContainsAny(pattern, "^|")
	return strings.Trim(pattern, `^$\/+*[]()|"'s?: `) == "" && !strings.Contains(pattern, "[^") && (!strings.Contains(pattern, "/") || isAtEnd || strings.ContainsAny(by, `/\`))
}

// changesNames reports whether a replacement takes spaces or quotes out of the names that a string spells, rather than escaping them.
func changesNames(text *value.Alt, pattern, by string) bool {
	return strings.ContainsAny(pattern, `"' s`) && !strings.ContainsAny(pattern, "^$") && !strings.ContainsAny(by, `"'\`) &&
		slices.ContainsFunc(text.Parts, func(p value.Part) bool { return p.Kind == value.Text && strings.ContainsAny(p.Text, `"' `) })
}

// replaced evaluates a replacement of one literal or pattern by another, or returns nil.
func (s *solver) replaced(a *atom, everywhere bool, c *call) *set {
	old := c.arg(0).only()
	if old == nil || len(c.args) != 2 {
		return nil
	}
	source := regexp.QuoteMeta(old.literal)
	if old.is(formPattern) {
		source, everywhere = old.name, everywhere || old.isFolded
	} else if !old.isLiteral {
		return nil
	}
	by, byIsKnown := c.args[1].text()
	prefix := a.described().Prefix()
	switch {
	case strings.Contains(source, "~") && !byIsKnown:
		// A tilde is spelt out, which reports undo.
		return s.unsure(a.set())
	case !byIsKnown || strings.Contains(by, "$") && !s.python:
		return nil
	case !a.isLiteral:
		if leavesPath(source, by) && !changesNames(a.alt, source, by) {
			return a.set()
		}
		return nil
	}
	pattern, err := regexp.Compile(source)
	if s.steps += len(source) + len(prefix); err != nil || len(prefix)*(len(by)+1) > 1<<16 {
		return nil
	}
	if everywhere {
		return s.unsure(s.str(pattern.ReplaceAllLiteralString(prefix, by)))
	} else if at := pattern.FindStringIndex(prefix); at != nil {
		return s.unsure(s.str(prefix[:at[0]] + by + prefix[at[1]:]))
	}
	return s.unsure(a.set())
}

var (
	braceField   = regexp.MustCompile(`\{\{|\}\}|\{([^{}]*)\}`)
	percentField = regexp.MustCompile(`%%|%(\(\w+\))?[-#0 +\d.]*[a-zA-Z]`)
)

// fillFields joins a literal's own text with what each of its fields stands for.
func (s *solver) fillFields(template string, fields *regexp.Regexp, valueOf func(field string) *set) *set {
	var values []*set
	done := 0
	for _, at := range fields.FindAllStringIndex(template, -1) {
		v := s.str(template[at[0] : at[0]+1])
		if field := template[at[0]:at[1]]; field != "{{" && field != "}}" && field != "%%" {
			v = valueOf(field)
		}
		values, done = append(values, s.str(template[done:at[0]]), v), at[1]
	}
	return s.concat(append(values, s.str(template[done:]))...)
}

func (s *solver) format(a *atom, c *call) *set {
	anything := s.callPure(nil, c, kindText)
	if !a.isLiteral {
		return s.concat(s.str(strings.Split(a.alt.Prefix(), "{")[0]), anything)
	}
	next := 0
	return s.fillFields(a.literal, braceField, func(field string) *set {
		name := field[1 : len(field)-1]
		v := c.keyword(name)
		if position, err := strconv.Atoi(name); err == nil && position >= 0 {
			v = c.arg(position)
		} else if name == "" {
			v = c.arg(next)
		}
		if name == "" || name[0] == ':' || name[0] == '!' {
			next++
		}
		return v.or(anything)
	})
}

func (s *solver) percent(left, right *set) *set {
	anything := s.callPure(nil, &call{args: []*set{right}}, kindText)
	return s.each(left, func(a *atom) *set {
		if a.kind != kindText || !a.isLiteral {
			return s.derive(a.set(), kindUnknown).carrying(anything.from())
		}
		next := 0
		return s.fillFields(a.literal, percentField, func(field string) *set {
			next++
			if field != "%s" {
				return anything
			}
			return s.each(right, func(given *atom) *set {
				if given.is(formList) {
					return s.item(given, s.name(strconv.Itoa(next-1)))
				}
				return given.set()
			})
		})
	})
}
