package solve

import (
	"github.com/waybill-dev/waybill/internal/code/ir"
	"github.com/waybill-dev/waybill/internal/code/value"
)

// arguments returns the program's arguments as a list, after some that the runtime puts first.
func (s *solver) arguments(withProgram bool) *set {
	key := [2]*atom{s.name("argv"), s.bool(withProgram).atoms[0]}
	if s.derived[key] != nil {
		return s.derived[key].set()
	}
	var pieces []piece
	if withProgram && !s.python {
		pieces = append(pieces, piece{value: s.unsure(s.str("node"))})
	}
	if withProgram && s.Path != "" {
		pieces = append(pieces, piece{value: s.pathOf(s.main)})
	} else if withProgram && s.python {
		pieces = append(pieces, piece{value: s.str("-c")})
	}
	for _, argument := range s.world.Arguments() {
		if value.IsAnyArguments(argument) {
			pieces = append(pieces, piece{s.imported(value.Derived(argument), kindText), manner{isMany: true}})
		} else {
			pieces = append(pieces, piece{value: s.imported(argument.OrOpaque(), kindText)})
		}
	}
	l := s.newObject(formList)
	for _, p := range pieces {
		l.items = append(l.items, item{&cell{value: p.value, owner: l}, p.manner})
	}
	s.derived[key] = l
	return l.set()
}

// argv returns the list of the program and its arguments, if anything has asked for it.
func (s *solver) argv() *atom { return s.derived[[2]*atom{s.name("argv"), s.yes.atoms[0]}] }

// shiftsArguments evaluates argv.splice(n, 0, word) at a module's top level, with which a launcher makes a script take itself
// for the one that was started. Each place then holds what it held or what moved there. It reports whether it could.
func (s *solver) shiftsArguments(l *atom, c *call) bool {
	at, isKnown := c.arg(0).integer()
	removed, _ := c.arg(1).text()
	if l != s.argv() || !isKnown || at < 0 || removed != "0" || len(c.args) != 3 || c.rest != nil ||
		s.at.instance != s.at.module.top || s.at.fn.IsInLoop(s.at.pc) {
		return false
	}
	if s.shiftedAt.instance == nil {
		if at >= len(l.items) || countFixed(s.piecesInOrder(l)) < len(l.items) {
			return false
		}
		s.shiftedAt, l.items = s.at, append(l.items, item{&cell{owner: l}, manner{isOptional: true}})
		for i := len(l.items) - 1; i > at; i-- {
			s.store(l.items[i].cell, l.items[i-1].value)
		}
		s.touch(&l.shape)
	}
	if s.shiftedAt == s.at {
		s.store(l.items[at].cell, c.args[2])
	}
	return s.shiftedAt == s.at
}

// afterOption evaluates list[list.indexOf(option) + 1] for the lists among a value, and returns the rest of the value.
// Where the option may be absent, so may the test for that, and the result is unknown.
func (s *solver) afterOption(read *ir.Instruction, of *set) (rest, found *set) {
	code := s.at.fn.Code
	if !of.holds(kindObject) || read.B < 0 || code[read.B].Op != ir.Add || code[read.B].A < 0 || code[code[read.B].A].Op != ir.Method {
		return of, nil
	}
	operand := func(r ir.Ref) *set { return s.operand(s.at.instance, r) }
	sum, search := &code[read.B], &code[code[read.B].A]
	method, _ := operand(search.B).text()
	arguments := s.at.fn.Arguments(search)
	if step, _ := operand(sum.B).integer(); step != 1 || sum.B >= 0 || method != "indexOf" && method != "index" || len(arguments) != 1 || operand(search.A).keyOrNone() != of.key {
		return of, nil
	}
	option := s.read(s.givenAt(task{s.at.instance, int32(sum.A)}))
	rest = of.where(func(l *atom) bool {
		if !l.is(formList) {
			return true
		}
		pieces, isThere := s.piecesOf(l), false
		for i, p := range pieces {
			if p.isMany || p.isOptional {
				found = s.join(found, s.anyOf(pieces[i:]))
			} else if same := s.equal(p.value.where(mayBeOption), option); same != nil && same != s.no {
				found, isThere = s.join(found, s.anyOf(pieces[i+1:min(i+2, len(pieces))])), isThere || s.equal(p.value, option) == s.yes
			}
		}
		if found = s.join(found, s.missing); !isThere && !s.python {
			found = s.join(found, s.derive(s.anyOf(pieces[:min(1, len(pieces))]), kindText))
		}
		return false
	})
	return rest, found
}

func mayBeOption(a *atom) bool { return a.kind > kindMissing && !a.described().Holds(1<<value.Root) }
