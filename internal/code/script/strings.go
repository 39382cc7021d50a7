package script

import (
	"strconv"
	"strings"
)

// stringAt returns the text of a string token.
func (u *unit) stringAt(i int) string {
	text := u.word(i)
	start := 0
	for start < len(text) && text[start] != '"' && text[start] != '\'' {
		start++
	}
	if start == len(text) {
		return ""
	}
	width := 1
	if rest := text[start:]; u.dialect == Python && len(rest) >= 6 && rest[1] == rest[0] && rest[2] == rest[0] {
		width = 3
	}
	body := text[start+width : max(len(text)-width, start+width)]
	if start > 0 && strings.ContainsAny(text[:start], "rR") {
		return body
	}
	return u.unescape(body)
}

// textAt returns a literal part of a template.
func (u *unit) textAt(i int) string {
	text := u.word(i)
	if u.dialect != Python {
		return u.unescape(text)
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "{{", "{"), "}}", "}")
	if prefix := u.word(u.up(i)); len(prefix) > 1 && strings.ContainsAny(prefix, "rR") {
		return text
	}
	return u.unescape(text)
}

func (u *unit) unescape(text string) string {
	if strings.IndexByte(text, '\\') < 0 {
		return text
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		if out.WriteString(before); !found || after == "" {
			return out.String()
		}
		decoded, length := u.escape(after)
		out.WriteString(decoded)
		text = after[length:]
	}
}

// escape decodes what follows a backslash, and says how much of it that took.
func (u *unit) escape(text string) (string, int) {
	number := func(digits string, base, length int) (string, int) {
		if code, err := strconv.ParseUint(digits, base, 21); err == nil {
			return string(rune(code)), length
		}
		return text[:1], 1
	}
	if i := strings.IndexByte("ntrbfv", text[0]); i >= 0 {
		return "\n\t\r\b\f\v"[i : i+1], 1
	}
	switch c := text[0]; {
	case c == '\n':
		return "", 1
	case strings.HasPrefix(text, "\r\n"):
		return "", 2
	case strings.HasPrefix(text, "u{") && strings.Contains(text[:min(len(text), 10)], "}"):
		end := strings.IndexByte(text, '}')
		return number(text[2:end], 16, end+1)
	case c == 'x' || c == 'u' || c == 'U' && u.dialect == Python:
		length := min(len(text), 1+2<<strings.IndexByte("xuU", c))
		return number(text[1:length], 16, length)
	case '0' <= c && c <= '7':
		length := min(len(text), 3)
		length -= len(strings.TrimLeft(text[:length], "01234567"))
		return number(text[:length], 8, length)
	case u.dialect == Python && c != '\\' && c != '"' && c != '\'':
		return `\` + text[:1], 1
	}
	return text[:1], 1
}
