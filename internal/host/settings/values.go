package settings

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/internal/base/document"
)

// span returns where a key's value stands in the text. Both are 0 if it has no one place, as a TOML table has not.
func (f *File) span(key []string) (start, end int) {
	if f.Get(key...) == nil {
		return 0, 0
	} else if f.isTOML {
		return tomlSpan(f.text, key, f.Get(key...))
	}
	plain := document.BlankComments(f.text)
	open, rest := descend(plain, key)
	all, _ := members(plain, open)
	m := all[lastNamed(all, rest[0])]
	return m.value, m.end
}

// Text returns a key's value as it is written, or "".
func (f *File) Text(key ...string) string {
	start, end := f.span(key)
	return string(f.text[start:end])
}

// Parse returns the value of what Text returned, or nil.
func (f *File) Parse(text string) any {
	whole := `{"v": ` + text + "\n}"
	if f.isTOML {
		whole = "v = " + text
	}
	values, _ := f.parse([]byte(whole))
	return values["v"]
}

// Plain returns a value as Get would return it.
func Plain(value any) (plain any) {
	data, _ := json.Marshal(value)
	_ = json.Unmarshal(data, &plain)
	return plain
}

// Replace gives a key a new value where it stands, or else adds it. It is written as text if that means the same.
// In TOML the value must be a string or a list of them.
func (f *File) Replace(key []string, value any, text string) error {
	value = Plain(value)
	start, end := f.span(key)
	switch {
	case f.Get(key...) == nil:
		return f.Set(key, value)
	case reflect.DeepEqual(f.Parse(text), value):
	case reflect.DeepEqual(f.Get(key...), value):
		return nil
	default:
		text = f.encode(value, start)
	}
	return f.accept(slices.Concat(f.text[:start], []byte(text), f.text[end:]), key, value)
}

// encode writes a value for the line that holds an offset.
func (f *File) encode(value any, at int) string {
	if text, isText := value.(string); isText {
		return Quote(text)
	} else if list, isList := value.([]any); isList && f.isTOML {
		words := make([]string, len(list))
		for i, word := range list {
			words[i] = f.encode(word, at)
		}
		return "[" + strings.Join(words, ", ") + "]"
	}
	return strings.ReplaceAll(marshal(value, indentAt(f.text, at), "  "), "\n", f.newline())
}

// items returns where each item of a JSON list ends, after where the list opens.
func (f *File) items(key []string) (ends []int) {
	start, end := f.span(key)
	decoder := json.NewDecoder(bytes.NewReader(document.BlankComments(f.text)[start:end]))
	_, _ = decoder.Token()
	for ends = []int{start + 1}; decoder.More() && decoder.Decode(new(json.RawMessage)) == nil; {
		ends = append(ends, start+int(decoder.InputOffset()))
	}
	return ends
}

// Append adds an item to the end of a JSON list, which it makes if need be.
func (f *File) Append(key []string, item any) error {
	list, isList := f.Get(key...).([]any)
	if item = Plain(item); f.Get(key...) == nil {
		return f.Set(key, []any{item})
	} else if !isList {
		return fmt.Errorf("%s is not a list; mend it first", strings.Join(key, "."))
	}
	at := f.items(key)[len(list)]
	added := f.encode(item, at)
	if len(list) > 0 {
		added = "," + f.newline() + indentAt(f.text, at) + added
	}
	return f.accept(slices.Concat(f.text[:at], []byte(added), f.text[at:]), key, append(slices.Clone(list), item))
}

// Drop removes an item from a JSON list, if it is there.
func (f *File) Drop(key []string, item any) error {
	list, _ := f.Get(key...).([]any)
	i := slices.IndexFunc(list, func(other any) bool { return reflect.DeepEqual(other, Plain(item)) })
	if i < 0 {
		return nil
	}
	ends := f.items(key)
	start, end := ends[i], ends[i+1]
	if i == 0 && len(list) > 1 {
		end += bytes.IndexByte(document.BlankComments(f.text)[end:], ',') + 1
	}
	return f.accept(slices.Concat(f.text[:start], f.text[end:]), key, slices.Delete(slices.Clone(list), i, i+1))
}
