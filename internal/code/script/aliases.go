package script

import "slices"

// alias is another variable that is given a variable's value, or what a path leads to in it.
type alias struct {
	*binding
	path []string
}

func (a alias) equals(other alias) bool {
	return a.binding == other.binding && slices.Equal(a.path, other.path)
}

const (
	// maxAliases is how many other names of one value are looked at, and maxAliasDepth through how many in a row.
	maxAliases    = 32
	maxAliasDepth = 3
)

// allChanges returns what is done to a variable's value, under its own name and under those that it is handed to.
func (u *unit) allChanges(b *binding) []change {
	if u.definitions(b); !b.isHandedOn {
		return b.changes
	}
	n := u.sharing(b)
	if n.changesFound {
		return n.changes
	}
	n.changes, n.changesFound = slices.Clip(b.changes), true
	names := append(make([]alias, 0, 4), alias{binding: b})
	for depth, next := 0, 0; depth < maxAliasDepth; depth++ {
		for end := len(names); next < end; next++ {
			for _, other := range u.aliases(names[next].binding) {
				other.path = slices.Concat(names[next].path, other.path)
				if len(names) <= maxAliases && !slices.ContainsFunc(names, other.equals) {
					names, n.changes = append(names, other), u.appendChangesAs(n.changes, other)
				}
			}
		}
	}
	return n.changes
}

// appendChangesAs adds what is done to a value under another name.
func (u *unit) appendChangesAs(changes []change, other alias) []change {
	for _, d := range u.definitions(other.binding) {
		// Only in Python does "+=" alter a list.
		if d.kind.adds() && (d.kind != byAppending || u.dialect == Python) {
			changes = u.appendChange(changes, change{op: appending, path: other.path, with: d})
		}
	}
	for _, c := range other.changes {
		c.path = slices.Concat(other.path, c.path)
		changes = u.appendChange(changes, c)
	}
	return changes
}

// shared is what is known of a variable whose value is handed on.
type shared struct {
	aliases                    []alias
	changes                    []change
	aliasesFound, changesFound bool
}

func (u *unit) sharing(b *binding) *shared {
	if b.shared == nil {
		b.shared = u.made.shared.Next()
	}
	return b.shared
}

// aliases returns the variables that are given a variable's value directly.
func (u *unit) aliases(b *binding) []alias {
	if u.definitions(b); !b.isHandedOn {
		return nil
	}
	n := u.sharing(b)
	if n.aliasesFound {
		return n.aliases
	}
	n.aliasesFound = true
	u.occurrences(b.name, u.inside(b.bracket), func(i int) {
		expression := span{i, u.afterMembers(i + 1)}
		if len(n.aliases) == maxAliases || !u.isReference(i) {
			return
		}
		other := u.aliasOf(expression)
		if other.binding == nil || u.bindingAt(i) != b {
			return
		}
		other.path = append(u.pathIn(span{i + 1, expression.hi}), other.path...)
		if !slices.ContainsFunc(n.aliases, other.equals) {
			n.aliases = append(n.aliases, other)
		}
	})
	return n.aliases
}

// receiverOf returns the token that names what an expression is handed to: a variable, a loop's variable or a function that is called. It is 0 if there is none.
func (u *unit) receiverOf(expression span) int {
	if after := u.kind(expression.hi); after != tComma && after != tClose && after != tSemi && after != tBody {
		return 0
	}
	name := 0
	switch before, around := u.kind(expression.lo-1), u.up(expression.lo); {
	case u.kind(around) == tParen && (before == tParen || before == tComma || u.dialect == Python && before == tAssign):
		name = around - 1
	case before == tAssign || u.is(expression.lo-1, "of") || u.dialect == Python && u.is(expression.lo-1, "in") && u.is(expression.lo-3, "for"):
		name = expression.lo - 2
	}
	if u.keyword(name) == "" {
		return 0
	}
	return name
}

// aliasOf returns the variable that an expression is handed to, if there is one.
func (u *unit) aliasOf(expression span) alias {
	switch name, around := u.receiverOf(expression), u.up(expression.lo); {
	case name == 0:
		return alias{}
	case name == around-1:
		return alias{binding: u.parameterFor(around, expression.lo)}
	case u.kind(name+1) == tAssign:
		return alias{binding: u.bindingAt(name)}
	case u.dialect != Python && u.kind(u.next(around)) == tBrace:
		return alias{u.lookup(u.word(name), u.next(around)), []string{anyMember}}
	default:
		return alias{u.bindingAt(name), []string{anyMember}}
	}
}

// parameterFor returns the parameter of a function of the file that gets the argument which starts at a token, or nil.
func (u *unit) parameterFor(paren, start int) *binding {
	callee := u.bindingAt(paren - 1)
	if callee == nil || len(u.definitions(callee)) == 0 {
		return nil
	}
	d := callee.definitions[0]
	f := d.function
	if d.kind == byExpression && u.kind(d.source.hi-1) == tClose {
		f = u.function(u.partner(d.source.hi - 1))
	}
	if f == nil || d.kind == byParameter {
		return nil
	}
	arguments := u.commaSeparated(paren)
	index, isArgument := slices.BinarySearchFunc(arguments, start, func(a argument, lo int) int { return a.lo - lo })
	if !isArgument {
		return nil
	}
	if keyword := arguments[index].keyword; keyword != "" {
		return u.scope(f.body).find(keyword, hash(keyword))
	}
	const farthest = 200
	parameters := u.split(span{f.parameters.lo, min(f.parameters.hi, f.parameters.lo+farthest)}, tComma)
	if index >= len(parameters) || u.kind(parameters[index].lo) != tName {
		return nil
	}
	name := parameters[index].lo
	return u.scope(f.body).find(u.word(name), u.hashAt(name))
}
