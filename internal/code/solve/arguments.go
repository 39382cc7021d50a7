package solve

import (
	"slices"

	"github.com/waybill-dev/waybill/internal/code/ir"
)

// call is what a function is given.
type call struct {
	this     *set
	args     []*set
	keywords []keyword
	// rest stands for any number of further arguments, and keywordRest for any keywords.
	rest, keywordRest *set
	// isEscape is set if the caller is not followed, so that the result escapes.
	isEscape bool
}

type keyword struct {
	name  string
	value *set
}

// arg returns a positional argument, or nil if there is none.
func (c *call) arg(i int) *set {
	if i < len(c.args) {
		return c.args[i]
	}
	return c.rest
}

func (c *call) keyword(name string) *set {
	for _, k := range c.keywords {
		if k.name == name {
			return k.value
		}
	}
	return nil
}

// after returns the call without its first arguments.
func (c *call) after(count int) *call {
	shorter := *c
	shorter.args = c.args[min(count, len(c.args)):]
	return &shorter
}

func (c *call) eachArgument(visit func(*set)) {
	for _, v := range c.args {
		visit(v)
	}
	for _, k := range c.keywords {
		visit(k.value)
	}
	visit(c.rest)
	visit(c.keywordRest)
}

// gather evaluates the arguments of an instruction, into a call that lasts until that has been evaluated.
func (s *solver) gather(in *instance, list []ir.Argument) *call {
	for len(s.underWay) <= s.nesting {
		s.underWay = append(s.underWay, &call{})
	}
	c := s.underWay[s.nesting]
	*c = call{args: c.args[:0], keywords: c.keywords[:0]}
	for _, argument := range list {
		switch v := s.operand(in, argument.Value); {
		case argument.Name == ir.Spread:
			s.spreadInto(c, v)
		case argument.Name == ir.SpreadKeywords:
			s.spreadKeywords(c, v)
		case argument.Name < 0:
			name, _ := s.operand(in, argument.Name).text()
			c.keywords = append(c.keywords, keyword{name, v})
		case c.rest != nil:
			c.rest = s.join(c.rest, v)
		default:
			c.args = append(c.args, v)
		}
	}
	return c
}

func (s *solver) spreadInto(c *call, v *set) {
	for _, piece := range s.pieces(v) {
		if c.rest != nil || piece.isMany || piece.isOptional {
			c.rest = s.join(c.rest, piece.value)
		} else {
			c.args = append(c.args, piece.value)
		}
	}
}

func (s *solver) spreadKeywords(c *call, v *set) {
	for _, key := range s.concrete(s.keys(v)).all() {
		if !key.isLiteral {
			c.keywordRest = s.join(c.keywordRest, s.concrete(s.values(v)))
		} else if c.keyword(key.literal) == nil {
			c.keywords = append(c.keywords, keyword{key.literal, s.index(v, key.set())})
		}
	}
}

// parameters returns what each of a function's parameters is given.
func (s *solver) parameters(f *atom, c *call, params []*set) []*set {
	next, absent := 0, s.undefined
	if s.python {
		absent = s.notGiven()
	}
	for _, p := range f.fn.Params {
		var v *set
		switch p.Kind {
		case ir.Ordinary, ir.KeywordOnly:
			if p.Kind == ir.Ordinary {
				if next++; next <= len(c.args) {
					v = c.args[next-1]
					break
				}
				v = c.rest
			}
			if i := slices.IndexFunc(c.keywords, func(k keyword) bool { return k.name == p.Name }); i >= 0 {
				if v = c.keywords[i].value; v.holds(kindMissing) {
					v = s.join(v, absent)
				}
			} else {
				v = s.join(s.join(v, c.keywordRest), absent)
			}
		case ir.Rest:
			v = s.listOfCall(tagRest+uint64(next)<<8, c.after(next)).set()
		case ir.AllArguments:
			v = s.listOfCall(tagRest, c).set()
		case ir.RestKeywords:
			v = s.otherKeywords(f.fn, c).set()
		case ir.This:
			if v = c.this; v.isNothing() {
				v = s.missing
			}
		case ir.Callee:
			v = f.set()
		}
		params = append(params, v)
	}
	return params
}

// notGiven marks a parameter of Python's that takes its default. None does not.
func (s *solver) notGiven() *set {
	if s.absent == nil {
		s.absent = s.atom(kindUndefined).set()
	}
	return s.absent
}

func (s *solver) otherKeywords(fn *ir.Function, c *call) *atom {
	dictionary := s.fresh(formDictionary, tagKeywords+uint64(fn.Pos)<<8)
	for _, k := range c.keywords {
		if !slices.ContainsFunc(fn.Params, func(p ir.Param) bool { return p.Name == k.name && p.Kind <= ir.KeywordOnly }) {
			s.define(dictionary, k.name, k.value)
		}
	}
	if c.keywordRest != nil {
		s.storeUnder(dictionary, s.anyText, c.keywordRest, false)
	}
	return dictionary
}

func keyOf(params []*set) uint64 {
	key := uint64(1)
	for _, v := range params {
		if key = mix(key, uint64(v.from())); v != nil {
			key = mix(key, v.key)
		}
	}
	return key
}
