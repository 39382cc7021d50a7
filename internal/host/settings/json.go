package settings

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/internal/base/document"
)

const blanks = " \t\r\n"

// member is where one member of an object stands: its key's quote, its value, and just past its value.
type member struct {
	name              string
	start, value, end int
}

// members lists the members of the object that opens at an offset of valid JSON, and returns where it closes.
func members(plain []byte, open int) (found []member, closer int) {
	decoder := json.NewDecoder(bytes.NewReader(plain[open:]))
	offset := func() int { return open + int(decoder.InputOffset()) }
	_, _ = decoder.Token()
	for decoder.More() {
		m := member{start: offset() + bytes.IndexByte(plain[offset():], '"')}
		name, _ := decoder.Token()
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			break
		}
		m.name, _ = name.(string)
		m.value, m.end = offset()-len(value), offset()
		found = append(found, m)
	}
	_, _ = decoder.Token()
	return found, offset() - 1
}

// descend follows a key through objects as far as it exists, and returns the last object and the rest of the key.
func descend(plain []byte, key []string) (open int, rest []string) {
	open = bytes.IndexByte(plain, '{')
	for ; len(key) > 1; key = key[1:] {
		all, _ := members(plain, open)
		i := lastNamed(all, key[0])
		if i < 0 || plain[all[i].value] != '{' {
			break
		}
		open = all[i].value
	}
	return open, key
}

func lastNamed(all []member, name string) int {
	for i, m := range slices.Backward(all) {
		if m.name == name {
			return i
		}
	}
	return -1
}

func indentAt(text []byte, offset int) string {
	line := text[bytes.LastIndexByte(text[:offset], '\n')+1:]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

// insertMember puts a new member first in its object, where it disturbs no comma and no comment.
func insertMember(text []byte, key []string, value any, newline string) []byte {
	if !bytes.Contains(document.BlankComments(text), []byte("{")) {
		if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
			text = slices.Concat(text, []byte(newline))
		}
		text = slices.Concat(text, []byte("{}"+newline))
	}
	plain := document.BlankComments(text)
	if !bytes.Contains(plain, []byte("{")) {
		return text // a comment that is never closed has swallowed the object
	}
	open, rest := descend(plain, key)
	for _, name := range slices.Backward(rest[1:]) {
		value = map[string]any{name: value}
	}
	unit := "  "
	if top, _ := members(plain, bytes.IndexByte(plain, '{')); len(top) > 0 && indentAt(text, top[0].start) != "" {
		unit = indentAt(text, top[0].start)
	}
	outer := indentAt(text, open)
	added := strings.ReplaceAll("\n"+outer+unit+Quote(rest[0])+": "+marshal(value, outer+unit, unit), "\n", newline)
	at := open + 1
	if line, _, _ := bytes.Cut(text[at:], []byte("\n")); bytes.HasPrefix(bytes.TrimLeft(line, blanks), []byte("//")) {
		at += len(bytes.TrimSuffix(line, []byte("\r")))
	}
	if all, closer := members(plain, open); len(all) > 0 {
		added += ","
	} else if closer == at {
		added += newline + outer
	}
	return slices.Concat(text[:at], []byte(added), text[at:])
}

func removeMember(text []byte, key []string) []byte {
	plain := document.BlankComments(text)
	open, rest := descend(plain, key)
	all, closer := members(plain, open)
	i := lastNamed(all, rest[0])
	if i < 0 {
		return text
	}
	start, end := len(bytes.TrimRight(text[:all[i].start], blanks)), all[i].end
	after := bytes.TrimLeft(text[end:], blanks)
	if line, _, _ := bytes.Cut(text[end:], []byte("\n")); len(bytes.Trim(line, blanks+",")) > 0 && !bytes.Equal(text[start-1:start], plain[start-1:start]) {
		start = all[i].start // the rest of this line must not join the comment above it
	}
	out := bytes.Clone(text)
	switch {
	case after[0] == ',':
		end = len(text) - len(after) + 1
	case i+1 < len(all):
		comma := end + bytes.IndexByte(plain[end:], ',')
		out = slices.Delete(out, comma, comma+1)
	case i > 0:
		comma := all[i-1].end + bytes.IndexByte(plain[all[i-1].end:], ',')
		return slices.Delete(slices.Delete(out, start, end), comma, comma+1)
	case start == open+1 && after[0] == '}':
		end = closer
	}
	return slices.Delete(out, start, end)
}
