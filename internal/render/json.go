package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/waybill-dev/waybill/internal/redact"
)

// JSON writes a value as one indented document.
func JSON(w io.Writer, value any) error { return encode(indentWriter{inertWriter{w}}, value) }

// JSONLine writes a value on one line.
func JSONLine(w io.Writer, value any) error { return encode(inertWriter{w}, value) }

// encode gives w the whole of a value's compact form in one call.
func encode(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// indentWriter lays out compact JSON as json.Indent does. That checks the syntax again
// and keeps the result in memory, which takes longer than encoding a large report.
type indentWriter struct{ io.Writer }

func (w indentWriter) Write(text []byte) (int, error) {
	const chunk = 32 << 10
	var out []byte
	margin := []byte("\n")
	for i := 0; i < len(text); i++ {
		switch c := text[i]; c {
		case '"':
			start := i
			for i++; text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
			out = append(out, text[start:i+1]...)
		case '{', '[':
			if next := text[i+1]; next == '}' || next == ']' {
				out = append(out, c, next)
				i++
			} else {
				margin = append(margin, "  "...)
				out = append(append(out, c), margin...)
			}
		case '}', ']':
			margin = margin[:len(margin)-2]
			out = append(append(out, margin...), c)
		case ',':
			out = append(append(out, c), margin...)
		case ':':
			out = append(out, ": "...)
		default:
			out = append(out, c)
		}
		if len(out) >= chunk || i == len(text)-1 {
			if _, err := w.Writer.Write(out); err != nil {
				return 0, err
			}
			out = out[:0]
		}
	}
	return len(text), nil
}

// inertWriter escapes the invisible characters that JSON allows unescaped, since JSON is read in terminals too.
// It is given whole strings, so no character is split.
type inertWriter struct{ io.Writer }

func (w inertWriter) Write(text []byte) (int, error) {
	var out bytes.Buffer
	done := 0
	for i := 0; i < len(text); {
		if text[i] < 0x7f {
			i++
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		if redact.Invisible(r) {
			out.Write(text[done:i])
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&out, `\u%04x`, unit)
			}
			done = i + size
		}
		i += size
	}
	if _, err := out.WriteTo(w.Writer); err != nil {
		return 0, err
	}
	_, err := w.Writer.Write(text[done:])
	return len(text), err
}
