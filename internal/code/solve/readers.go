package solve

// reader is an instruction that has read a cell. A cell's readers are a ring, in the order in which they came.
// There are more of them than of anything else, so they hold no pointers and are used again.
type reader struct{ instance, pc, next int32 }

const readersPerPage = 1 << 10

type readers struct {
	// all holds each instance at its id.
	all   []*instance
	pages []*[readersPerPage]reader
	// usedReaders counts those that were ever given out, and freeReader starts a list of those that came back.
	usedReaders, freeReader int32
}

func (r *readers) identify(in *instance) *instance {
	in.id, r.all = int32(len(r.all)), append(r.all, in)
	return in
}

func (r *readers) reader(i int32) *reader {
	return &r.pages[uint32(i)/readersPerPage][uint32(i)%readersPerPage]
}

func (r *readers) newReader() int32 {
	if i := r.freeReader; i != 0 {
		r.freeReader = r.reader(i).next
		return i
	}
	if r.usedReaders++; int(r.usedReaders/readersPerPage) == len(r.pages) {
		r.pages = append(r.pages, new([readersPerPage]reader))
	}
	return r.usedReaders
}

// read returns what a cell holds, and has the current instruction evaluated again when that grows.
func (s *solver) read(c *cell) *set {
	if s.inEscape || s.at.instance == nil {
		return c.value
	}
	s.addReader(c)
	return s.at.withoutStrays(c.value)
}

func (s *solver) addReader(c *cell) {
	if c.lastReader == 0 {
		c.lastReader = s.newReader()
		*s.reader(c.lastReader) = reader{s.at.id, s.at.pc, c.lastReader}
	} else if last := s.reader(c.lastReader); last.instance != s.at.id || last.pc != s.at.pc {
		c.lastReader = s.newReader()
		*s.reader(c.lastReader), last.next = reader{s.at.id, s.at.pc, last.next}, c.lastReader
	} else {
		return
	}
	if c.hasOddReaders = !c.hasOddReaders; !c.hasOddReaders {
		s.steps++
	}
}

// touch wakes a cell's readers, and forgets them.
func (s *solver) touch(c *cell) {
	if c.lastReader == 0 {
		return
	}
	last := s.reader(c.lastReader)
	for r := s.reader(last.next); ; r = s.reader(r.next) {
		if s.wake(task{s.all[r.instance], r.pc}); r == last {
			break
		}
	}
	s.freeReader, last.next, c.lastReader, c.hasOddReaders = last.next, s.freeReader, 0, false
}
