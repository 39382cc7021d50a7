package source

import (
	"io"
	"sync"
)

const (
	aheadChunk  = 128 << 10
	aheadChunks = 4
)

// aheadReader reads on another core, so that unpacking overlaps with hashing.
type aheadReader struct {
	filled chan chunk
	free   chan []byte
	worker sync.WaitGroup
	// current is partly read; rest is what is left of it.
	current chunk
	rest    []byte
}

// chunk is what was read, and the error that followed it.
type chunk struct {
	data []byte
	err  error
}

// readAhead starts reading r, which the caller may use again after stop.
func readAhead(r io.Reader) *aheadReader {
	a := &aheadReader{filled: make(chan chunk, aheadChunks), free: make(chan []byte, aheadChunks)}
	for range aheadChunks {
		a.free <- nil
	}
	a.worker.Go(func() {
		for buffer := range a.free {
			if buffer == nil {
				buffer = make([]byte, 0, aheadChunk)
			}
			c := fill(r, buffer[:0])
			if a.filled <- c; c.err != nil {
				return
			}
		}
	})
	return a
}

// fill is not io.ReadFull, which would confuse a stream that ends with one that is cut off.
func fill(r io.Reader, buffer []byte) (c chunk) {
	for c.data = buffer; len(c.data) < cap(c.data) && c.err == nil; {
		var n int
		n, c.err = r.Read(c.data[len(c.data):cap(c.data)])
		c.data = c.data[:len(c.data)+n]
	}
	return c
}

func (a *aheadReader) Read(p []byte) (int, error) {
	for len(a.rest) == 0 {
		if a.current.err != nil {
			return 0, a.current.err
		}
		if a.current.data != nil {
			a.free <- a.current.data
		}
		a.current = <-a.filled
		a.rest = a.current.data
	}
	n := copy(p, a.rest)
	a.rest = a.rest[n:]
	return n, nil
}

func (a *aheadReader) stop() {
	close(a.free)
	a.worker.Wait()
}
