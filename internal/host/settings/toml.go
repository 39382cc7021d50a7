package settings

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// TOMLKey writes one part of a key, in quotes if it needs them.
func TOMLKey(name string) string {
	if name == "" || strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" || len(strings.ToLower(name)) != len(name) {
		return Quote(name)
	}
	return name
}

// appendTable adds a table after a blank line. The text ends in a newline only if it did before.
func appendTable(text []byte, key []string, table map[string]any, newline string) []byte {
	parts := make([]string, len(key))
	for i, name := range key {
		parts[i] = TOMLKey(name)
	}
	block := "[" + strings.Join(parts, ".") + "]"
	for _, name := range slices.Sorted(maps.Keys(table)) {
		value := fmt.Sprint(table[name])
		if text, ok := table[name].(string); ok {
			value = Quote(text)
		}
		block += newline + TOMLKey(name) + " = " + value
	}
	switch {
	case len(text) == 0:
		block += newline
	case bytes.HasSuffix(text, []byte("\n")):
		block = newline + block + newline
	default:
		block = newline + newline + block
	}
	return append(bytes.Clone(text), block...)
}

// statement is a header, a key with its value, or a comment, and the offset of its first line.
type statement struct {
	start int
	// key is the whole path from the root, and nil for a comment.
	key    []string
	header bool
}

func statements(text []byte) []statement {
	var found []statement
	var table []string
	parser := unstable.Parser{KeepComments: true}
	for parser.Reset(text); parser.NextExpression(); {
		node := parser.Expression()
		s, offset := statement{}, node.Raw.Offset
		if node.Kind != unstable.Comment {
			for parts := node.Key(); parts.Next(); {
				if s.key = append(s.key, string(parts.Node().Data)); len(s.key) == 1 {
					offset = parts.Node().Raw.Offset
				}
			}
			if s.header = node.Kind != unstable.KeyValue; s.header {
				table = s.key
			} else {
				s.key = slices.Concat(table, s.key)
			}
		}
		s.start = bytes.LastIndexByte(text[:offset], '\n') + 1
		found = append(found, s)
	}
	return found
}

// removeTable removes every statement at or below a key, and keeps the comments between them.
func removeTable(text []byte, key []string) []byte {
	all, out := statements(text), bytes.Clone(text)
	for i, s := range slices.Backward(all) {
		if len(s.key) < len(key) || !slices.Equal(s.key[:len(key)], key) {
			continue
		}
		start, end := s.start, len(text)
		if i+1 < len(all) {
			end = all[i+1].start
		}
		end = start + len(bytes.TrimRight(text[start:end], " \t\r\n"))
		if rest := bytes.IndexByte(out[end:], '\n'); rest >= 0 {
			end += rest + 1
		} else {
			start, end = len(trimNewline(out[:start])), len(out)
		}
		if before := trimNewline(out[:start]); s.header && (start != s.start || bytes.HasSuffix(before, []byte("\n"))) {
			start = len(before)
		} else if s.header && start == 0 {
			end = len(out) - len(bytes.TrimPrefix(bytes.TrimPrefix(out[end:], []byte("\r")), []byte("\n")))
		}
		out = slices.Delete(out, start, end)
	}
	return out
}

func trimNewline(text []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(text, []byte("\n")), []byte("\r"))
}

// tomlSpan returns where the string or list of a key stands, in a table or an inline one.
func tomlSpan(text []byte, key []string, value any) (start, end int) {
	var visit func(pair *unstable.Node, at []string)
	visit = func(pair *unstable.Node, at []string) {
		after := 0
		for parts := pair.Key(); parts.Next(); {
			at, after = append(slices.Clip(at), string(parts.Node().Data)), int(parts.Node().Raw.Offset+parts.Node().Raw.Length)
		}
		if slices.Equal(at, key) {
			start = len(text) - len(bytes.TrimLeft(text[after:], " \t="))
		} else if pair.Value().Kind == unstable.InlineTable {
			for inner := pair.Value().Children(); inner.Next(); {
				visit(inner.Node(), at)
			}
		}
	}
	var table []string
	parser := unstable.Parser{}
	for parser.Reset(text); parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			visit(node, table)
		} else {
			table = nil
			for parts := node.Key(); parts.Next(); {
				table = append(table, string(parts.Node().Data))
			}
		}
	}
	// The parser gives no end for a list, so each closing mark is tried.
	for end = start + 1; start > 0 && end <= len(text); end++ {
		if strings.IndexByte(`]"'`, text[end-1]) >= 0 && reflect.DeepEqual((&File{isTOML: true}).Parse(string(text[start:end])), value) {
			return start, end
		}
	}
	return 0, 0
}
