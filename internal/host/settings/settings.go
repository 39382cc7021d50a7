// Package settings edits one key of a host's JSON or TOML settings in place.
// Every other byte stays, so removing a key that was added gives back the original.
package settings

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/waybill-dev/waybill/internal/base/document"
)

// File is the text of a settings file while it is edited.
type File struct {
	bom, text []byte
	isTOML    bool
	values    map[string]any
}

// Open parses settings; name decides the format. Empty text is an empty file.
func Open(name string, data []byte) (*File, error) {
	text := bytes.TrimPrefix(data, []byte("\xef\xbb\xbf"))
	f := &File{bom: data[:len(data)-len(text)], text: text, isTOML: strings.HasSuffix(name, ".toml")}
	if _, wasUTF16 := document.Decode(data); wasUTF16 {
		return nil, errors.New("it is saved as UTF-16; save it as UTF-8")
	}
	var err error
	f.values, err = f.parse(text)
	return f, err
}

func (f *File) parse(text []byte) (map[string]any, error) {
	values := map[string]any{}
	if f.isTOML {
		if err := document.CheckTOMLSize(text); err != nil {
			return nil, err
		}
		err := toml.Unmarshal(text, &values)
		if invalid, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := invalid.Position()
			return nil, fmt.Errorf("line %d is not valid TOML; mend it first", line)
		}
		return values, err
	}
	plain := document.BlankComments(text)
	if len(bytes.TrimSpace(plain)) == 0 {
		return values, nil
	}
	if _, invalid := document.ParseJSON("", plain); invalid != nil {
		return nil, fmt.Errorf("%w; mend it first", invalid)
	}
	if json.Unmarshal(plain, &values) != nil || values == nil {
		return nil, errors.New("it is not a JSON object; mend it first")
	}
	return values, nil
}

// Bytes returns the text as it now stands.
func (f *File) Bytes() []byte { return append(bytes.Clone(f.bom), f.text...) }

// Bare reports whether the file holds no key and no comment.
func (f *File) Bare() bool { return len(bytes.Trim(f.text, "{} \t\r\n")) == 0 }

// HasObject reports whether the text holds the braces of JSON, which an empty file gains with its first key.
func (f *File) HasObject() bool {
	return !f.isTOML && bytes.Contains(document.BlankComments(f.text), []byte("{"))
}

// DropObject takes those braces away again, if nothing has come into them or after them.
func (f *File) DropObject() { f.text = bytes.TrimSuffix(f.text, []byte("{}"+f.newline())) }

// Get returns the value of a key, or nil.
func (f *File) Get(key ...string) any { return lookup(f.values, key) }

func lookup(value any, key []string) any {
	for _, name := range key {
		object, _ := value.(map[string]any)
		value = object[name]
	}
	return value
}

// Set gives a key a value made of strings, booleans and maps. In TOML the value must be a table.
func (f *File) Set(key []string, value any) error {
	if err := f.Remove(key); err != nil {
		return err
	}
	if table, ok := value.(map[string]any); ok && f.isTOML {
		return f.accept(appendTable(f.text, key, table, f.newline()), key, value)
	}
	return f.accept(insertMember(f.text, key, value, f.newline()), key, value)
}

// Remove removes a key, if it is there.
func (f *File) Remove(key []string) error {
	switch {
	case f.Get(key...) == nil:
		return nil
	case f.isTOML:
		return f.accept(removeTable(f.text, key), key, nil)
	}
	return f.accept(removeMember(f.text, key), key, nil)
}

// accept takes an edit only if, parsed again, it differs in that key alone.
func (f *File) accept(text []byte, key []string, want any) error {
	values, err := f.parse(text)
	if err != nil || !reflect.DeepEqual(lookup(values, key), want) || !reflect.DeepEqual(without(values, key), without(f.values, key)) {
		return fmt.Errorf("%s is written in a form that cannot be edited in place; give it a table or object of its own", strings.Join(key, "."))
	}
	f.text, f.values = text, values
	return nil
}

// without returns a copy of an object that lacks a key, and the objects that this leaves empty.
func without(object map[string]any, key []string) map[string]any {
	rest := map[string]any{}
	for name, value := range object {
		inner, isObject := value.(map[string]any)
		switch {
		case name != key[0] || len(key) > 1 && !isObject:
			rest[name] = fmt.Sprint(value) // as text, since nan is not equal to itself
		case len(key) > 1:
			if inner = without(inner, key[1:]); len(inner) > 0 {
				rest[name] = inner
			}
		}
	}
	return rest
}

func (f *File) newline() string {
	if bytes.Contains(f.text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

// Quote writes a string as both JSON and TOML read it.
func Quote(text string) string { return strings.ReplaceAll(marshal(text, "", ""), "\x7f", `\u007f`) }

func marshal(value any, margin, unit string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(margin, unit)
	_ = encoder.Encode(value)
	return strings.TrimSuffix(out.String(), "\n")
}
