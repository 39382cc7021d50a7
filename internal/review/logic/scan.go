// Package logic compares scripts line by line: which functions changed, and which lines say most about what they now do.
// It goes by the look of a line, so that it also reads what does not parse. It chooses what is quoted, and no gate rests on it.
package logic

import (
	"path"
	"regexp"
	"strings"
)

type syntax int

const (
	plainText syntax = iota
	shell
	python
	javaScript
)

func syntaxOf(name, text string) syntax {
	first, _, _ := strings.Cut(text, "\n")
	runs := func(programs ...string) bool {
		for _, program := range programs {
			if strings.HasPrefix(first, "#!") && strings.Contains(first, program) {
				return true
			}
		}
		return false
	}
	switch extension := path.Ext(name); {
	case strings.Contains(" .js .mjs .cjs .jsx .ts .mts .cts .tsx ", " "+extension+" ") || runs("node", "bun", "deno"):
		return javaScript
	case extension == ".py" || runs("python", "uv run"):
		return python
	case extension == ".sh" || extension == ".bash" || extension == ".zsh" || runs("sh"):
		return shell
	}
	return plainText
}

// line is a line of a script, without its indentation.
type line struct {
	text   string
	number int
	// scope names the outermost function or table that holds it, and declares is set on its first line.
	scope    string
	declares bool
	// quoted is set if it starts inside a string.
	isComment, quoted bool
	// runsOn is set for a comment that starts in the middle of a sentence.
	runsOn bool
}

// scanner knows which strings and comments are open at the end of a line.
type scanner struct {
	syntax syntax
	// open holds what would close each, the innermost last.
	open []string
	// heredoc is the word that ends the one that is open.
	heredoc string
}

var heredocStart = regexp.MustCompile(`^<<-?\s*\\?['"]?([A-Za-z_]\w*)`)

func (s *scanner) closer() string {
	if len(s.open) == 0 {
		return ""
	}
	return s.open[len(s.open)-1]
}

func (s *scanner) inString() bool { return s.heredoc != "" || strings.ContainsAny(s.closer(), "'\"`") }

// read takes one line, and reports whether it holds anything but comments.
func (s *scanner) read(text string) (hasCode bool) {
	if s.heredoc != "" || s.syntax == plainText {
		if text == s.heredoc {
			s.heredoc = ""
		}
		return true
	}
	heredoc := ""
	for i := 0; i < len(text); i++ {
		rest, closer := text[i:], s.closer()
		switch {
		case closer != "" && strings.HasPrefix(rest, closer):
			s.open, i, hasCode = s.open[:len(s.open)-1], i+len(closer)-1, hasCode || closer != "*/"
			continue
		case closer == "*/" || rest[0] == ' ':
			continue
		case rest[0] == '\\' && (s.syntax != shell || closer != "'"):
			i++
		case s.inString():
			if s.syntax == javaScript && closer == "`" && strings.HasPrefix(rest, "${") {
				s.open, i = append(s.open, "}"), i+1
			} else if s.syntax == shell && closer == `"` && strings.HasPrefix(rest, "$(") {
				s.open, i = append(s.open, ")"), i+1
			}
		case s.startsComment(text, i):
			i = len(text)
			continue
		case s.syntax == javaScript && strings.HasPrefix(rest, "/*"):
			s.open, i = append(s.open, "*/"), i+1
			continue
		case s.syntax == shell && strings.HasPrefix(rest, "<<") && !strings.HasSuffix(text[:i], "<"):
			if found := heredocStart.FindStringSubmatch(rest); found != nil {
				heredoc, i = found[1], i+len(found[0])-1+strings.Count(found[0], `'`)+strings.Count(found[0], `"`)
			}
		default:
			i += s.opens(text, i)
		}
		hasCode = true
	}
	if s.heredoc = heredoc; s.syntax != shell && (s.closer() == `'` || s.closer() == `"`) && !strings.HasSuffix(text, `\`) {
		s.open = s.open[:len(s.open)-1]
	}
	return hasCode
}

func (s *scanner) startsComment(text string, i int) bool {
	if s.syntax == javaScript {
		return strings.HasPrefix(text[i:], "//")
	}
	return text[i] == '#' && (s.syntax == python || i == 0 || text[i-1] == ' ' || text[i-1] == '\t')
}

// opens notes what starts at a place in code, and returns how many more bytes belong to its start.
func (s *scanner) opens(text string, i int) int {
	switch c, rest := text[i], text[i:]; {
	case s.syntax == python && (strings.HasPrefix(rest, `"""`) || strings.HasPrefix(rest, `'''`)):
		s.open = append(s.open, rest[:3])
		return 2
	case c == '"' || c == '\'' || c == '`' && s.syntax == javaScript:
		s.open = append(s.open, rest[:1])
	case c == '{' && s.closer() == "}" || c == '(' && s.closer() == ")":
		s.open = append(s.open, s.closer())
	case c == '/' && s.syntax == javaScript:
		if before := strings.TrimRight(text[:i], " "); before == "" || strings.ContainsAny(before[len(before)-1:], "(,=:[!&|?{;>") || strings.HasSuffix(before, "return") {
			return max(len(regexpLiteral.FindString(rest[:min(len(rest), longestLine)]))-1, 0)
		}
	}
	return 0
}

var (
	regexpLiteral = regexp.MustCompile(`^/(?:\\.|\[(?:\\.|[^\]\\])*\]|[^/\\\[])+/`)
	table         = regexp.MustCompile(`^(?:export )?(?:const |let |var )?([A-Z][A-Z0-9_]+)\b[^=(]*=.*[\[{(]$`)
	functions     = map[syntax]*regexp.Regexp{
		shell:  regexp.MustCompile(`^(?:function +([\w:.-]+)|([\w:.-]+) *\(\) *(?:[{(]|$))`),
		python: regexp.MustCompile(`^(?:async )?def (\w+)`),
		javaScript: regexp.MustCompile(`^(?:export )?(?:default )?(?:async )?function[ *]+([\w$]+)` +
			`|^(?:export )?(?:const|let|var) ([\w$]+) = (?:async )?(?:function\b|(?:\([^()]*\)[^=]*|[\w$]+ )=>)` +
			`|^(?:(?:static|async|private|public|protected) )*([\w$#]+)\([^()]*\)(?::[^=;]+)? \{$`),
	}
)

// declared returns the function, with its brackets, or the table that a line opens.
func (s syntax) declared(text string, indent int) string {
	if s == plainText || len(text) > longestLine || !strings.ContainsAny(text, "({[") {
		return ""
	}
	if found := functions[s].FindStringSubmatch(text); found != nil {
		if name := strings.Join(found[1:], ""); !strings.Contains(" if for while switch catch ", " "+name+" ") {
			return name + "()"
		}
	}
	if found := table.FindStringSubmatch(text); found != nil && indent == 0 {
		return found[1]
	}
	return ""
}

// scan returns every line of a text with Unix line endings.
func scan(name, text string) []line {
	s := &scanner{syntax: syntaxOf(name, text)}
	lines := make([]line, 0, strings.Count(text, "\n")+1)
	scope, depth, inDocstring, previous := "", 0, false, ":"
	for raw := range strings.Lines(text) {
		l := line{text: strings.TrimSpace(raw), number: len(lines) + 1, quoted: s.inString()}
		isInterpreter := l.number == 1 && strings.HasPrefix(raw, "#!")
		if !l.quoted {
			inDocstring = s.syntax == python && strings.HasSuffix(previous, ":") && (strings.HasPrefix(l.text, `"""`) || strings.HasPrefix(l.text, `'''`))
		}
		l.isComment = !isInterpreter && (!s.read(l.text) && !l.quoted || inDocstring) && l.text != ""
		if indent := len(raw) - len(strings.TrimLeft(raw, " \t")); !l.isComment && !l.quoted && l.text != "" && !isInterpreter {
			if previous = l.text; scope == "" || indent <= depth && !strings.ContainsAny(l.text[:1], ")]{}") {
				scope, depth = s.syntax.declared(l.text, indent), indent
				l.declares = scope != ""
			}
		}
		if n := len(lines); l.isComment && n > 0 && lines[n-1].isComment {
			above := withoutMarkers(lines[n-1].text)
			l.runsOn = len(above) > 50 && !strings.ContainsAny(above[len(above)-1:], ".:")
		}
		l.scope = scope
		lines = append(lines, l)
	}
	// A comment belongs to what follows it.
	for i := len(lines) - 2; i >= 0; i-- {
		if lines[i].isComment && !lines[i].quoted && lines[i+1].text != "" && !strings.HasPrefix(lines[i].text, `"""`) {
			lines[i].scope = lines[i+1].scope
		}
	}
	return lines
}
