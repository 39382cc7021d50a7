package script

import (
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

// maxLexErrors bounds the work on a broken file, as the library rescans it to place each error.
const maxLexErrors = 8

// jsLexer turns the library's tokens into ours. It decides what the library
// leaves open: regular expressions, JSX, and where a line ends a statement.
type jsLexer struct {
	*unit
	input       *parse.Input
	lexer       *js.Lexer
	newline     bool
	afterNumber bool
	errors      int
}

func lexJavaScript(u *unit, source []byte) {
	// The library appends a NUL, which must not land in the caller's buffer.
	u.padded = append(slices.Grow(u.padded, len(source)+1), source...)
	input := parse.NewInputBytes(u.padded)
	l := &jsLexer{unit: u, input: input, lexer: js.NewLexer(input)}
	if strings.HasPrefix(u.text, "#!") {
		l.skipTo(strings.IndexAny(u.text+"\n", "\r\n"))
	}
	l.run(0)
}

func (l *jsLexer) skipTo(offset int) {
	l.input.Move(offset - l.input.Offset())
	l.input.Skip()
}

// run lexes until the end, or until only depth brackets are still open.
func (l *jsLexer) run(depth int) {
	for len(l.open) > depth && !l.gaveUp() {
		offset := l.input.Offset()
		start := offset
		// After a number the library must see the space, or it takes what follows for a part of the number.
		for offset < len(l.text) && (l.text[offset] == ' ' || l.text[offset] == '\n') && !l.afterNumber {
			l.newline = l.newline || l.text[offset] == '\n'
			offset++
		}
		if offset >= len(l.text) {
			l.skipTo(len(l.text))
			return
		}
		if offset > start {
			l.skipTo(offset)
		}
		if c := l.text[offset]; (c == '@' || c == '<') && l.special(offset) {
			continue
		}
		tt, text := l.lexer.Next()
		switch l.afterNumber = js.IsNumeric(tt); tt {
		case js.WhitespaceToken, js.CommentToken:
		case js.LineTerminatorToken, js.CommentLineTerminatorToken:
			l.newline = true
		case js.ErrorToken:
			l.fail(offset)
			if l.errors++; l.errors > maxLexErrors {
				l.skipTo(len(l.text))
				return
			}
			l.skipTo(offset + 1)
		default:
			l.token(tt, offset, len(text))
			l.newline = false
		}
	}
}

// special handles what the library rejects or, as with "<!--", takes for a comment that a module would run.
func (l *jsLexer) special(offset int) bool {
	switch rest := l.text[offset:]; {
	case rest[0] == '@' || strings.HasPrefix(rest, "<!--"):
		l.add(tOperator, offset, 1)
		l.skipTo(offset + 1)
	case l.dialect != TypeScript && !l.endsOperand() && startsElement(rest):
		l.openArrowBody(tParen, offset)
		l.element(offset)
	default:
		return false
	}
	return true
}

var jsKinds = func() (kinds [0x700]kind) {
	for k, types := range map[kind][]js.TokenType{
		tParen: {js.OpenParenToken}, tSquare: {js.OpenBracketToken}, tBrace: {js.OpenBraceToken}, tString: {js.StringToken},
		tDot: {js.DotToken, js.OptChainToken}, tComma: {js.CommaToken}, tSemi: {js.SemicolonToken}, tColon: {js.ColonToken},
		tQuestion: {js.QuestionToken}, tAssign: {js.EqToken, js.OrEqToken, js.AndEqToken, js.NullishEqToken}, tAddAssign: {js.AddEqToken},
		tArrow: {js.ArrowToken}, tOr: {js.OrToken, js.NullishToken}, tAnd: {js.AndToken}, tPlus: {js.AddToken}, tSpread: {js.EllipsisToken},
		tBang: {js.NotToken}, tLess: {js.LtToken}, tGreater: {js.GtToken, js.GtGtToken, js.GtGtGtToken},
	} {
		for _, tt := range types {
			kinds[tt] = k
		}
	}
	return kinds
}()

func (l *jsLexer) token(tt js.TokenType, offset, length int) {
	if js.IsIdentifierName(tt) || tt == js.PrivateIdentifierToken {
		l.name(offset, length)
		return
	}
	k := tOperator
	if int(tt) < len(jsKinds) && jsKinds[tt] != tEnd {
		k = jsKinds[tt]
	}
	l.openArrowBody(k, offset)
	switch tt {
	case js.CloseParenToken:
		l.closeReal(tParen, offset)
	case js.CloseBracketToken:
		l.closeReal(tSquare, offset)
	case js.CloseBraceToken:
		l.closeReal(tBrace, offset)
	case js.TemplateToken, js.TemplateStartToken, js.TemplateMiddleToken, js.TemplateEndToken:
		l.template(tt, offset, length)
	case js.DivToken, js.DivEqToken:
		l.slash(offset, length)
	default:
		l.plain(k, js.IsNumeric(tt), offset, length)
	}
}

func (l *jsLexer) plain(k kind, numeric bool, offset, length int) {
	last := kind(l.tokens[l.last()].shape)
	switch {
	case numeric:
		k = tNumber
	case k == tComma || k == tSemi || k == tAssign:
		if last == tAssign || last == tOr || last == tAnd || last == tPlus || last == tDot || k == tAssign && l.is(l.last(), "const") && !l.is(l.last()-1, "as") {
			l.fail(offset)
		}
		if k != tAssign {
			l.closeBodies(offset)
		}
	case k == tString && last == tParen && isLibrary(l.text[offset+1:offset+length-1]):
		l.seeds = append(l.seeds, int32(len(l.tokens)))
	case (k == tString || k == tBang) && l.newline && l.endsOperand() && !l.is(l.last(), "from") && !l.is(l.last(), "import"):
		l.endStatement(offset)
	}
	l.add(k, offset, length)
}

func (l *jsLexer) name(offset, length int) {
	word := l.text[offset : offset+length]
	l.openArrowBody(tName, offset)
	if l.newline && l.endsOperand() && !continuesLine(word) {
		l.endStatement(offset)
	}
	if isJSSeed(word) && (kind(l.tokens[l.last()].shape) != tDot || word == "createRequire") {
		l.seeds = append(l.seeds, int32(len(l.tokens)))
	} else if word[0] == '\\' || length > 6 && strings.IndexByte(word, '\\') > 0 {
		l.fail(offset) // an escaped name could be any name
	}
	l.addName(offset, length)
}

func continuesLine(word string) bool {
	switch word {
	case "as", "in", "of", "instanceof", "satisfies", "else", "catch", "finally", "from", "extends", "implements":
		return true
	}
	return false
}

// endStatement adds the semicolon that a line break stands for, unless the break is inside parentheses or before a body.
func (l *jsLexer) endStatement(offset int) {
	if l.endsHeader(l.last()) {
		return
	}
	at := len(l.open) - 1
	for at > 0 && l.kind(int(l.open[at])) == tBody {
		at--
	}
	if at == 0 || l.kind(int(l.open[at])) == tBrace {
		l.closeBodies(offset)
		l.add(tSemi, offset, 0)
	}
}

// openArrowBody brackets an arrow function's body that has no braces, so that every function has a bracket.
func (l *jsLexer) openArrowBody(next kind, offset int) {
	if kind(l.tokens[l.last()].shape) == tArrow && next != tBrace {
		l.add(tBody, offset, 0)
	}
}

// endsOperand reports whether the last token can end an expression, so that a slash after it divides.
func (l *jsLexer) endsOperand() bool {
	last := l.last()
	switch l.kind(last) {
	case tName:
		return !expectsOperand(l.keyword(last)) || l.is(last, "const") && l.is(last-1, "as")
	case tString, tNumber, tRegexp, tClose:
		return true
	case tBang:
		return l.dialect != JavaScript && l.tokens[last-1].offset+l.tokens[last-1].shape>>8 == l.tokens[last].offset &&
			(l.kind(last-1) == tClose || l.kind(last-1) == tName && !expectsOperand(l.keyword(last-1)))
	case tOperator:
		return l.word(last) == "++" || l.word(last) == "--"
	}
	return false
}

func expectsOperand(keyword string) bool {
	switch keyword {
	case "return", "typeof", "case", "in", "of", "instanceof", "new", "delete", "throw", "else", "do", "await", "yield",
		"const", "let", "var", "export", "default", "function", "class", "extends":
		return true
	}
	return false
}

// slash tells a regular expression from a division by what comes before it.
func (l *jsLexer) slash(offset, length int) {
	last := l.last()
	isRegexp := !l.endsOperand() || l.is(last, "void")
	if l.closes(last, tParen) {
		isRegexp = isControl(l.keyword(l.partner(last) - 1))
	} else if l.closes(last, tBrace) {
		before := l.partner(last) - 1
		isRegexp = l.closes(before, tParen) || l.kind(before) == tSemi || l.kind(before) == tName && !expectsOperand(l.keyword(before)) || l.is(before, "else")
	}
	if end := regexpEnd(l.text, offset); isRegexp && end > 0 {
		l.add(tRegexp, offset, end-offset)
		l.skipTo(end)
		return
	} else if isRegexp && l.kind(last) != tLess {
		l.fail(offset)
		if l.errors++; l.errors > maxLexErrors {
			l.skipTo(len(l.text))
		}
	}
	l.add(tOperator, offset, length)
}

func isControl(keyword string) bool {
	switch keyword {
	case "if", "for", "while", "with", "switch", "catch", "await":
		return true
	}
	return false
}

// regexpEnd returns the end of the regular expression that starts at an offset, or 0.
func regexpEnd(text string, offset int) int {
	const longest = 64 << 10
	inClass := false
	for i := offset + 1; i < min(len(text), offset+longest) && text[i] != '\n'; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			for i++; i < len(text) && 'a' <= text[i] && text[i] <= 'z'; {
				i++
			}
			return i
		}
	}
	return 0
}

func (l *jsLexer) template(tt js.TokenType, offset, length int) {
	if tt == js.TemplateToken || tt == js.TemplateStartToken {
		l.add(tTemplate, offset, 1)
	} else if l.closeReal(tParen, offset); l.kind(l.top()) != tTemplate {
		l.fail(offset)
		return
	}
	if tt == js.TemplateToken || tt == js.TemplateEndToken {
		l.add(tText, offset+1, max(length-2, 0))
		l.close(offset+length-1, 1)
	} else {
		l.add(tText, offset+1, length-3)
		l.add(tParen, offset+length-1, 1)
	}
}

// startsElement tells a JSX element from the type parameters of an arrow function.
func startsElement(text string) bool {
	end := 1
	for end < len(text) && (isNameByte(text[end]) || text[end] == '.' || text[end] == '-') {
		end++
	}
	rest := text[end:]
	return (end > 1 || strings.HasPrefix(rest, ">")) && !strings.HasPrefix(rest, ",") && !strings.HasPrefix(rest, " extends ") &&
		!(end <= 3 && strings.HasPrefix(rest, ">(") && 'A' <= text[1] && text[1] <= 'Z')
}

// element skips a JSX element's markup and lexes the expressions in its braces.
func (l *jsLexer) element(i int) {
	l.add(tSquare, i, 0)
	own := len(l.open)
	for depth, inTag := 0, false; i < len(l.text) && len(l.open) == own && !l.gaveUp(); {
		c := l.text[i]
		i++
		switch {
		case c == '{':
			l.skipTo(i - 1)
			l.lexer.Next()
			l.add(tBrace, i-1, 1)
			l.run(own)
			i = l.input.Offset()
		case c == '<' && strings.HasPrefix(l.text[i:], "/"):
			depth, inTag = depth-1, true
		case c == '<' && !inTag:
			depth, inTag = depth+1, true
		case inTag && (c == '"' || c == '\''):
			i += strings.IndexByte(l.text[i:], c) + 1
		case inTag && c == '/' && strings.HasPrefix(l.text[i:], "/"):
			i += strings.IndexByte(l.text[i:], '\n') + 1
		case inTag && c == '>':
			if inTag = false; l.text[i-2] == '/' && l.text[i-3] != '<' {
				depth--
			}
			if depth <= 0 {
				l.close(i, 0)
			}
		}
	}
	l.skipTo(i)
}

func isNameByte(c byte) bool {
	return c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}
