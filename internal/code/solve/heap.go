package solve

import (
	"github.com/waybill-dev/waybill/internal/code/builtins"
	"github.com/waybill-dev/waybill/internal/code/ir"
	"github.com/waybill-dev/waybill/internal/code/value"
)

// cell holds a value that grows, and wakes the instructions that have read it.
type cell struct {
	value *set
	owner *atom
	// mirror, if set, is given all that this one is.
	mirror *cell
	// lastReader finds those who have read it, or is 0.
	lastReader int32
	// isDefinite is set for a property that is there from the start, and so hides an inherited one.
	isDefinite bool
	// escapes is set if whatever is put in it escapes.
	escapes bool
	// hasOddReaders makes every other read cost a step.
	hasOddReaders bool
}

// form is what sort of object an atom is.
type form uint8

const (
	formPlain form = iota
	formPrototype
	formInstance
	formDictionary // Python's, or a Map
	formList       // or a tuple, a set or a generator
	formFunction
	formClass // Python's
	formModule
	formCommonModule // the "module" of CommonJS
	formLibrary      // a name of the tables, or a handle
	formNative       // a function that the solver makes
	formAccessor
	formGetters // an object whose properties are the getters of another's
	formEnvironment
	formLoaded // sys.modules
	formURL
	formPattern
	formContainer // holds data that is not looked into
	formSuper
	formWrapper // staticmethod or classmethod
)

// object is the part of an atom that can be changed.
type object struct {
	form            form
	escaped         bool
	isBeingSearched bool
	isFolded        bool // a list whose items may have moved
	isVisited       bool
	inertness       inertness
	// search is the last search for a property that came by.
	search int32

	fields []field
	index  map[*atom]*cell
	// shape is touched when a property or an item is added, or the object escapes.
	shape cell
	*rare

	fn    *ir.Function
	outer *instance
	items []item
}

// rare is what few objects have.
type rare struct {
	// other holds what was stored under names that are not known, and otherNames those names.
	other, otherNames cell
	// parents are inherited from, and copies were spread into the object.
	parents, copies cell
	// held and result are what a handle, a bound function, an accessor or a wrapper refers to.
	held, result cell
	// taint holds the origins of all that is in the object, once someone has asked; holders are those who want to know.
	taint   *cell
	holders []*atom
	member  *atom
	// handle is the one that a name belongs to.
	handle *atom

	name     string
	entry    *builtins.Entry
	sends    Op
	native   func(*call) *set
	module   *module
	implicit []*atom
	// declared lists the fields of a Python class in order.
	declared []*atom
	pushes   map[site]int
}

type field struct {
	name *atom
	*cell
}

// site names an object by the instruction that makes it, and by which of that one's objects it is.
type site struct {
	task
	tag uint64
}

type heap struct {
	sites   map[site]*atom
	shapes  map[site]int
	derived map[[2]*atom]*atom
	globals *atom
	// A search for a property looks in each object once, and counts them.
	currentSearch, lastSearch int32
	searched                  int
	// escaping waits to be followed, and implicit for its methods to be called as the language would.
	escaping, implicit []escape
	libraries          map[string]*atom
	written            map[*atom]*cell
	// trimmedFrom holds the strings of which a hole is what follows a tilde.
	trimmedFrom map[*atom]*set
	// given holds what each comparison with a tilde, and each search for an option, is given.
	given map[task]*cell
}

func (s *solver) initHeap() {
	s.sites, s.shapes, s.derived, s.libraries, s.written = map[site]*atom{}, map[site]int{}, map[[2]*atom]*atom{}, map[string]*atom{}, map[*atom]*cell{}
	s.trimmedFrom, s.given = map[*atom]*set{}, map[task]*cell{}
	s.carriers = map[carrier]*value.Alt{}
	s.globals = s.libraryAtom("")
}

func (s *solver) newObject(f form) *atom {
	block := &struct {
		atom
		own object
	}{atom{kind: kindObject}, object{form: f}}
	block.object = &block.own
	return s.enrol(&block.atom)
}

// made returns the current instruction's object of a tag, and whether it is new.
func (s *solver) made(f form, tag uint64) (*atom, bool) {
	key := site{s.at, mix(tag, uint64(f))}
	if known := s.sites[key]; known != nil {
		return known, false
	}
	s.sites[key] = s.newObject(f)
	return s.sites[key], true
}

func (s *solver) fresh(f form, tag uint64) *atom {
	o, _ := s.made(f, tag)
	return o
}

// more returns an object's rare part, and tells those who saw that it had none.
func (s *solver) more(o *atom) *rare {
	if o.rare == nil {
		o.rare = &rare{}
		for _, c := range o.rareCells() {
			c.owner = o
		}
		s.touch(&o.shape)
	}
	return o.rare
}

func (r *rare) rareCells() []*cell {
	return []*cell{&r.other, &r.otherNames, &r.parents, &r.copies, &r.held, &r.result}
}

func (s *solver) store(c *cell, v *set) {
	joined := s.join(c.value, v)
	if joined == c.value {
		return
	}
	c.value = joined
	if s.touch(c); c.mirror != nil {
		s.store(c.mirror, v)
	}
	o := c.owner
	if c.escapes || o != nil && o.escaped {
		s.escapeFrom(o, c, v)
	}
	if o != nil && o.rare != nil && o.taint != nil && c != &o.parents {
		s.absorb(o, v)
	}
}

// find returns an object's cell of a name, or nil.
func (o *object) find(name *atom) *cell {
	if o.index != nil {
		return o.index[name]
	}
	for i := range o.fields {
		if o.fields[i].name == name {
			return o.fields[i].cell
		}
	}
	return nil
}

// field returns an object's cell of a name, and adds it if need be.
func (s *solver) field(o, name *atom) *cell {
	c := o.find(name)
	if c == nil {
		c = &cell{}
		s.addField(o, name, c)
	}
	return c
}

func (s *solver) addField(o, name *atom, c *cell) {
	const searched = 8
	if c.owner == nil {
		c.owner = o
	}
	if o.fields = append(o.fields, field{name, c}); o.index != nil {
		o.index[name] = c
	} else if len(o.fields) > searched {
		o.index = make(map[*atom]*cell, 2*searched)
		for _, f := range o.fields {
			o.index[f.name] = f.cell
		}
	}
	s.touch(&o.shape)
}

// define gives an object a property that it has from the start.
func (s *solver) define(o *atom, name string, v *set) {
	c := s.field(o, s.name(name))
	c.isDefinite = true
	s.store(c, v)
}

// eachCell visits the cells that hold an object's data.
func (o *object) eachCell(visit func(*cell)) {
	for i := 0; i < len(o.fields); i++ {
		visit(o.fields[i].cell)
	}
	for i := 0; i < len(o.items); i++ {
		visit(o.items[i].cell)
	}
	if o.rare != nil {
		for _, c := range o.rareCells() {
			visit(c)
		}
	}
}

// native returns the current instruction's function of a tag, which does what the solver says.
func (s *solver) native(tag uint64, do func(self *atom, c *call) *set) *atom {
	f, isNew := s.made(formNative, tag)
	if isNew {
		s.more(f).native = func(c *call) *set { return do(f, c) }
	}
	return f
}

func (s *solver) givenAt(t task) *cell {
	if s.given[t] == nil {
		s.given[t] = &cell{}
	}
	return s.given[t]
}
