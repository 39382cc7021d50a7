package script

import (
	"slices"
	"strconv"
)

// jsFunction recognises a function by what precedes its body.
func (u *unit) jsFunction(body int) *function {
	end := body - 1
	isArrow := u.kind(end) == tArrow
	if isArrow {
		end--
	}
	if paren := u.beforeReturnType(end); paren > 0 {
		end = paren
	}
	f := function{body: body}
	switch {
	case u.closes(end, tParen):
		f.start = u.partner(end)
		f.parameters = u.inside(f.start)
	case isArrow && u.kind(end) == tName:
		f.start, f.parameters = end, span{end, end + 1}
	default:
		return nil
	}
	if !isArrow && !u.nameFunction(&f) {
		return nil
	}
	if u.is(f.start-1, "async") {
		f.start--
	}
	return u.made.functions.Keep(f)
}

// bodyOfParameters returns the body of the function whose parameter list a bracket is, or 0.
func (u *unit) bodyOfParameters(paren int) int {
	if u.dialect == Python || u.kind(paren) != tParen {
		return 0
	}
	body := u.next(paren)
	if u.kind(body) == tColon && u.dialect != JavaScript {
		for steps := 0; steps < 40 && u.kind(body) != tSemi && u.kind(body) != tClose && u.kind(body) != tEnd && u.function(body) == nil; steps++ {
			body = u.next(body)
		}
	} else if u.kind(body) == tArrow {
		body++
	}
	if f := u.function(body); f != nil && f.parameters.lo == paren+1 {
		return body
	}
	return 0
}

// nameFunction reads the "function name" or the method name before a parameter list.
func (u *unit) nameFunction(f *function) bool {
	i := f.start - 1
	for steps := 0; u.kind(f.start-1) == tGreater && steps < 40 && u.kind(i+1) != tLess; steps++ {
		i = u.previous(i+1) - 1
	}
	if isControl(u.keyword(i)) && u.kind(i-1) != tComma || u.kind(i-1) == tDot || u.is(i-1, "extends") {
		return false
	}
	if u.kind(i) == tName && !u.is(i, "function") {
		f.name, f.isMethod = i, true
		f.start = i
		i--
	}
	if u.word(i) == "*" {
		i--
	}
	if u.is(i, "function") {
		f.start, f.isMethod = i, false
	}
	return true
}

// beforeReturnType returns the ")" of "): Type" where the type ends at end, or 0.
func (u *unit) beforeReturnType(end int) int {
	if u.dialect == JavaScript || u.closes(end, tParen) && isControl(u.keyword(u.partner(end)-1)) {
		return 0
	}
	for i, steps := end+1, 0; steps < 40; steps++ {
		switch i = u.previous(i); u.kind(i) {
		case tColon:
			if u.closes(i-1, tParen) && i < end && u.kind(u.partner(i-1)-2) != tQuestion {
				return i - 1
			}
			return 0
		case tSemi, tAssign, tArrow, tEnd, tQuestion:
			return 0
		case tParen:
			if u.kind(i-1) == tName {
				return 0
			}
		}
		if i <= u.up(end+1) {
			return 0
		}
	}
	return 0
}

func (u *unit) jsScope(bracket int) *scope {
	s := u.made.scopes.Keep(scope{bracket: bracket})
	declare := func(name int, d definition) { u.declare(s, name, d) }
	f := u.function(bracket)
	if f != nil {
		index := 0
		for _, parameter := range u.split(f.parameters, tComma) {
			if !u.is(parameter.lo, "this") {
				u.jsTarget(parameter, definition{kind: byParameter, at: bracket + 1, function: f, index: index}, declare)
				index++
			}
		}
	} else if head := u.previous(bracket); u.closes(bracket-1, tParen) && u.is(head-1, "catch") {
		u.jsTarget(u.inside(head), definition{kind: byUnknown, at: bracket + 1}, declare)
	} else if u.closes(bracket-1, tParen) && u.isLoop(bracket) && !u.is(head+1, "var") {
		u.jsDeclaration(head+1, declare)
		// The rest of the header lies outside the bracket in which assignments are looked for.
		for i := u.find(u.inside(head), tSemi); i < bracket; i++ {
			if u.keyword(i) != "" && s.find(u.word(i), u.hashAt(i)) != nil && u.assigns(i) {
				declare(i, *u.assignment(i))
			}
		}
	}
	u.jsStatements(bracket, s, bracket, f != nil || bracket == 0)
	return s
}

// jsStatements finds the declarations of one block. With hoists, it also takes the "var"s of the blocks inside.
func (u *unit) jsStatements(block int, s *scope, bracket int, hoists bool) {
	declare := func(name int, d definition) { u.declare(s, name, d) }
	own := block == bracket
	for i, end := block+1, u.partner(block); i < end; i = u.next(i) {
		k := kind(u.tokens[i].shape)
		if k == tBrace && hoists && u.isControlBlock(i) {
			u.jsStatements(i, s, bracket, true)
		}
		if k != tName {
			continue
		}
		exported := func(name int, d definition) {
			u.declare(s, name, d).exported = u.is(i-1, "export") || u.is(i-1, "async") && u.is(i-2, "export")
		}
		switch keyword := u.keyword(i); {
		case keyword == "var" && hoists, own && (keyword == "const" || keyword == "let") && !u.is(i-1, "as"):
			u.jsDeclaration(i, exported)
		case keyword == "for" && u.kind(i+1) == tParen && (hoists && u.is(i+2, "var") || own && u.kind(u.next(i+1)) != tBrace):
			u.jsDeclaration(i+2, declare)
		case own && (keyword == "function" || keyword == "class"):
			u.jsNamed(i, exported)
		case own && keyword == "import" && bracket == 0:
			u.jsImport(i, declare)
		}
	}
}

func (u *unit) isControlBlock(brace int) bool {
	if u.closes(brace-1, tParen) {
		return isControl(u.keyword(u.partner(brace-1) - 1))
	}
	switch u.keyword(brace - 1) {
	case "else", "try", "finally", "do", "catch":
		return true
	}
	return false
}

// jsNamed declares the function or class whose keyword is at i.
func (u *unit) jsNamed(i int, declare declarer) {
	name := i + 1
	if u.word(name) == "*" {
		name++
	}
	if u.kind(name) != tName || u.is(name, "extends") {
		return
	}
	body := u.bodyAfter(name)
	if u.is(i, "class") && body > 0 {
		declare(name, definition{kind: byClass, at: u.up(i) + 1, index: body})
	} else if f := u.function(body); f != nil {
		declare(name, definition{kind: byFunction, at: u.up(i) + 1, function: f})
	}
}

// bodyAfter returns the first brace after a token that is not part of a type, or 0.
func (u *unit) bodyAfter(i int) int {
	for steps := 0; steps < 80; i, steps = u.next(i), steps+1 {
		switch u.kind(i) {
		case tBrace:
			if before := u.kind(i - 1); before != tColon && before != tLess && before != tOperator && before != tComma {
				return i
			}
		case tSemi, tClose, tEnd:
			return 0
		}
	}
	return 0
}

// jsDeclaration reads "const a = 1, {b} = c" or "const x of xs", whose keyword is at i.
func (u *unit) jsDeclaration(i int, declare declarer) {
	if !isDeclarator(u.keyword(i)) {
		return
	}
	for more := true; more; more = u.kind(i) == tComma {
		whole := u.expression(i + 1)
		target, after := span{whole.lo, u.next(whole.lo)}, u.next(whole.lo)
		d := definition{at: whole.hi}
		switch equals := u.find(whole, tAssign); {
		case u.is(after, "of"):
			d.kind, d.source = byIteration, span{after + 1, whole.hi}
		case u.is(after, "in"):
			d.kind = byUnknown
		case equals < whole.hi:
			d.source = span{equals + 1, whole.hi}
		case u.kind(whole.lo) == tName:
			declare(whole.lo, definition{kind: byNothing})
			target = span{}
		}
		u.jsTarget(target, d, declare)
		i = whole.hi
	}
}

// jsTarget declares the names in a parameter or pattern, each with its way into the value.
func (u *unit) jsTarget(s span, d definition, declare declarer) {
	for u.kind(s.lo) == tName && u.kind(s.lo+1) == tName && s.lo+1 < s.hi {
		s.lo++ // "private readonly name"
	}
	if u.kind(s.lo) == tSpread {
		s.lo++
		d.rest = d.kind == byParameter && len(d.members) == 0
	}
	if s.empty() {
		return
	}
	if equals := u.find(s, tAssign); equals < s.hi {
		d.fallback = span{equals + 1, s.hi}
	}
	member := func(name string) definition {
		inner := d
		inner.members, inner.fallback = append(slices.Clip(d.members), name), span{}
		return inner
	}
	switch u.kind(s.lo) {
	case tName:
		declare(s.lo, d)
	case tSquare:
		for index, item := range u.split(u.inside(s.lo), tComma) {
			if u.kind(item.lo) == tSpread {
				u.jsTarget(item, member(restPrefix+strconv.Itoa(index)), declare)
			} else {
				u.jsTarget(item, member(strconv.Itoa(index)), declare)
			}
		}
	case tBrace:
		for _, property := range u.split(u.inside(s.lo), tComma) {
			switch colon := u.next(property.lo); {
			case u.kind(property.lo) == tSpread:
				u.jsTarget(property, d, declare)
			case u.kind(colon) == tColon:
				u.jsTarget(span{colon + 1, property.hi}, member(u.key(property.lo)), declare)
			default:
				u.jsTarget(property, member(u.word(property.lo)), declare)
			}
		}
	}
}

// restPrefix marks a member that stands for a list's elements from an index on.
const restPrefix = "\x00rest "

// anyMember is the key that is computed at run time.
const anyMember = "\x00any"

// key returns the name that a token gives a property.
func (u *unit) key(i int) string {
	switch u.kind(i) {
	case tString:
		return u.stringAt(i)
	case tName, tNumber:
		return u.word(i)
	}
	return anyMember
}

// jsImport reads an import statement at i, and returns its module's token, or 0 if it imports only types or is no statement.
func (u *unit) jsImport(i int, declare declarer) int {
	if u.kind(i+1) == tParen || u.kind(i+1) == tDot || u.is(i+1, "type") && !u.is(i+2, "from") && u.kind(i+2) != tComma {
		return 0
	}
	if u.kind(i+1) == tName && u.kind(i+2) == tAssign {
		source := u.expression(i + 3)
		declare(i+1, definition{at: source.hi, source: source})
		return 0
	}
	from := u.moduleAfter(i)
	if from == 0 {
		return 0
	}
	imported := func(name int, members ...string) {
		declare(name, definition{kind: byImport, at: 1, module: u.stringAt(from), members: members})
	}
	for j := i + 1; j < from-1; j = u.next(j) {
		switch {
		case u.kind(j) == tBrace:
			for _, item := range u.split(u.inside(j), tComma) {
				if !u.is(item.lo, "type") || item.hi-item.lo == 1 {
					imported(item.hi-1, u.key(item.lo))
				}
			}
		case u.is(j-1, "as"):
			imported(j)
		case u.kind(j) == tName && !u.is(j, "as"):
			imported(j, "default")
		}
	}
	return from
}

// moduleAfter returns the string that ends an import or a re-export, or 0.
func (u *unit) moduleAfter(keyword int) int {
	for i, steps := keyword+1, 0; steps < 10; i, steps = u.next(i), steps+1 {
		switch u.kind(i) {
		case tString:
			if u.is(i-1, "from") || u.is(i-1, "import") {
				return i
			}
			return 0
		case tSemi, tClose, tEnd, tAssign, tParen, tColon:
			return 0
		}
	}
	return 0
}
