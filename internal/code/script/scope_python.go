package script

import (
	"strconv"
	"strings"
)

func (u *unit) pythonFunction(body int) *function {
	if u.kind(body) != tBody {
		return nil
	}
	if u.word(body) == "" {
		lambda := body
		for lambda > u.up(body) && !u.is(lambda, "lambda") {
			lambda = u.previous(lambda)
		}
		return u.made.functions.Keep(function{body: body, start: lambda, parameters: span{lambda + 1, body}})
	}
	start := u.header(body)
	paren := u.find(span{start, body}, tParen)
	if !u.is(start, "def") || paren == body {
		return nil
	}
	f := u.made.functions.Keep(function{body: body, start: start, name: start + 1, parameters: u.inside(paren), isMethod: u.isClass(u.up(body))})
	if u.isSelf(paren + 1) {
		f.parameters.lo = min(u.find(f.parameters, tComma)+1, f.parameters.hi)
	}
	return f
}

func (u *unit) pythonScope(bracket int) *scope {
	f, inside := u.function(bracket), u.inside(bracket)
	isBlock := bracket == 0 || u.kind(bracket) == tBody
	if !isBlock && u.findWord(inside, "for") == inside.hi || isBlock && bracket != 0 && f == nil && !u.isClass(bracket) {
		return nil
	}
	s := u.made.scopes.Keep(scope{bracket: bracket})
	declare := func(name int, d definition) {
		if s.outer != nil {
			if earlier, isOuter := s.outer[u.word(name)]; isOuter {
				s.outer[u.word(name)] = append(earlier, u.made.definitions.Keep(d))
				return
			}
		}
		u.declare(s, name, d).exported = bracket == 0
	}
	if !isBlock {
		// A comprehension's variables live in its bracket.
		for i := u.findWord(inside, "for"); i < inside.hi; i = u.findWord(span{i + 1, inside.hi}, "for") {
			end := min(u.findWord(span{i, inside.hi}, "if"), u.findWord(span{i + 1, inside.hi}, "for"))
			u.pythonLoop(span{i, end}, bracket+1, declare)
		}
		return s
	}
	if f != nil {
		u.pythonParameters(f, declare)
	}
	u.pythonBlock(bracket, s, declare)
	return s
}

func (u *unit) pythonParameters(f *function, declare declarer) {
	index := 0
	for _, parameter := range u.split(f.parameters, tComma) {
		d := definition{kind: byParameter, at: f.body + 1, function: f, index: index}
		if equals := u.find(parameter, tAssign); equals < parameter.hi {
			d.fallback = span{equals + 1, parameter.hi}
		}
		name := parameter.lo
		switch u.word(name) {
		case "/":
			continue
		case "*":
			name, d.rest, index = name+1, true, 1<<20 // what follows is passed by keyword only
		case "**":
			name, d.kind = name+1, byUnknown
		}
		if name < parameter.hi {
			declare(name, d)
		}
		index++
	}
}

// pythonBlock finds the names that a block binds, and those of the blocks in it that are not functions or classes.
func (u *unit) pythonBlock(block int, s *scope, declare declarer) {
	for lo, end := block+1, u.partner(block); lo < end; {
		statement, assigns := u.pythonStatement(span{lo, end})
		lo = statement.hi + 1
		if assigns == 1 && u.kind(statement.lo) == tName && u.kind(statement.lo+1) == tAssign {
			declare(statement.lo, definition{at: statement.hi, source: span{statement.lo + 2, statement.hi}})
			continue
		}
		if u.is(statement.lo, "async") {
			statement.lo++
		}
		head, body := statement, 0
		if u.closes(statement.hi-1, tBody) && u.word(u.partner(statement.hi-1)) != "" {
			body = u.partner(statement.hi - 1)
			head.hi = body
		}
		switch keyword := u.keyword(head.lo); {
		case keyword == "def" && body > 0 && u.function(body) != nil:
			declare(head.lo+1, definition{kind: byFunction, at: head.lo, function: u.function(body)})
			continue
		case keyword == "class" && body > 0:
			declare(head.lo+1, definition{kind: byClass, at: head.lo, index: body})
			continue
		case keyword == "import" || keyword == "from":
			s.stars = append(s.stars, u.pythonImport(head, declare, nil)...)
		case (keyword == "global" || keyword == "nonlocal") && s.bracket != 0:
			u.pythonOuter(span{head.lo + 1, head.hi}, s)
		case keyword == "for":
			u.pythonLoop(head, body+1, declare)
		case keyword == "with" || keyword == "except":
			u.pythonAliases(span{head.lo + 1, head.hi}, keyword == "with", body+1, declare)
		case keyword == "case" && body > 0:
			u.pythonCaptures(span{head.lo + 1, u.findWord(head, "if")}, body+1, declare)
		case body > 0:
			u.pythonWalrus(head, declare)
		case assigns > 0:
			u.pythonAssignment(head, declare)
		}
		if body > 0 {
			u.pythonBlock(body, s, declare)
		}
	}
}

func (u *unit) pythonOuter(names span, s *scope) {
	for _, name := range u.split(names, tComma) {
		setIn(&s.outer, u.word(name.lo), s.outer[u.word(name.lo)])
	}
}

// pythonStatement returns the first statement of a span, and how many assignments it has at its own level.
func (u *unit) pythonStatement(s span) (_ span, assigns int) {
	for i := s.lo; i < s.hi; i++ {
		switch t := &u.tokens[i]; {
		case kind(t.shape) == tSemi:
			return span{s.lo, i}, assigns
		case kind(t.shape) == tAssign:
			assigns++
		case kind(t.shape).opens():
			i = int(t.link)
		}
	}
	return s, assigns
}

func (u *unit) pythonWalrus(head span, declare declarer) {
	for i := head.lo; i < head.hi; i++ {
		if u.kind(i) == tAssign && u.word(i) == ":=" && u.kind(i-1) == tName {
			source := u.expression(i + 1)
			source.hi = min(source.hi, head.hi)
			declare(i-1, definition{at: source.hi, source: source})
		}
	}
}

// pythonCaptures declares the names that a pattern of a match statement binds.
func (u *unit) pythonCaptures(pattern span, at int, declare declarer) {
	for i := pattern.lo; i < pattern.hi; i++ {
		switch u.keyword(i) {
		case "", "_", "as", "None", "True", "False":
		default:
			if after := u.kind(i + 1); after != tDot && after != tParen && after != tAssign {
				declare(i, definition{kind: byUnknown, at: at})
			}
		}
	}
}

func (u *unit) pythonLoop(head span, at int, declare declarer) {
	if in := u.findWord(head, "in"); in < head.hi {
		u.pythonTarget(span{head.lo + 1, in}, definition{kind: byIteration, at: at, source: span{in + 1, head.hi}}, declare)
	}
}

func (u *unit) pythonAliases(s span, known bool, at int, declare declarer) {
	if u.kind(s.lo) == tParen && u.next(s.lo) == s.hi {
		s = u.inside(s.lo)
	}
	for _, item := range u.split(s, tComma) {
		if as := u.findWord(item, "as"); as < item.hi {
			d := definition{kind: byUnknown, at: at}
			if known {
				d.kind, d.source = byExpression, span{item.lo, as}
			}
			u.pythonTarget(span{as + 1, item.hi}, d, declare)
		}
	}
}

func (u *unit) pythonAssignment(statement span, declare declarer) {
	targets, source := make([]span, 0, 4), statement
	for i := statement.lo; i < statement.hi && !u.is(i, "lambda"); i = u.next(i) {
		if u.kind(i) == tAssign {
			targets, source.lo = append(targets, span{source.lo, i}), i+1
		}
	}
	for _, target := range targets {
		u.pythonTarget(span{target.lo, u.find(target, tColon)}, definition{at: statement.hi, source: source}, declare)
	}
}

func (u *unit) pythonTarget(s span, d definition, declare declarer) {
	single := u.next(s.lo) == s.hi
	switch k := u.kind(s.lo); {
	case single && k == tName:
		declare(s.lo, d)
	case single && (k == tParen || k == tSquare):
		u.pythonTarget(u.inside(s.lo), d, declare)
	case u.find(s, tComma) < s.hi:
		afterRest := false
		for index, item := range u.split(s, tComma) {
			inner, member := d, strconv.Itoa(index)
			if u.kind(item.lo) == tSpread {
				item.lo, member, afterRest = item.lo+1, restPrefix+member, true
			} else if afterRest {
				member = anyMember
			}
			inner.members = append(append(u.made.members.Take(len(d.members) + 1)[:0], d.members...), member)
			u.pythonTarget(item, inner, declare)
		}
	}
}

// pythonImport reads an import statement. It tells each module, with the names taken
// from it, to imports if that is set, and returns the modules that give all their names.
func (u *unit) pythonImport(statement span, declare declarer, imports func(module string, names []string)) (stars []string) {
	keyword := u.findWord(statement, "import")
	if keyword == statement.hi {
		// In "from . import x" the keyword follows a dot.
		for keyword = statement.lo; keyword < statement.hi && u.word(keyword) != "import"; {
			keyword++
		}
	}
	from, items := u.dotted(span{statement.lo + 1, keyword}), span{keyword + 1, statement.hi}
	if u.kind(items.lo) == tParen {
		items = u.inside(items.lo)
	}
	var names []string
	list := u.split(items, tComma)
	if from != "" && imports != nil {
		names = make([]string, 0, len(list))
	}
	for _, item := range list {
		as := u.findWord(item, "as")
		name, d := u.dotted(span{item.lo, as}), definition{kind: byImport, at: statement.lo, module: from}
		switch bound := item.hi - 1; {
		case name == "*":
			stars = append(stars, from)
		case from != "":
			d.members = append(u.made.members.Take(1)[:0], name)
			if declare(bound, d); imports != nil {
				names = append(names, name)
			}
		default:
			if d.module = name; as == item.hi {
				bound, d.module = item.lo, u.word(item.lo)
			}
			if declare(bound, d); imports != nil {
				imports(name, nil)
			}
		}
	}
	if from != "" && imports != nil {
		imports(from, names)
	}
	return stars
}

// dotted returns a module's name without the space that may stand in it.
func (u *unit) dotted(s span) string {
	if s.empty() {
		return ""
	}
	length := 0
	for i := s.lo; i < s.hi; i++ {
		length += len(u.word(i))
	}
	if start := int(u.tokens[s.lo].offset); start+length == int(u.tokens[s.hi-1].offset)+len(u.word(s.hi-1)) {
		return u.text[start : start+length]
	}
	var name strings.Builder
	for i := s.lo; i < s.hi; i++ {
		name.WriteString(u.word(i))
	}
	return name.String()
}
