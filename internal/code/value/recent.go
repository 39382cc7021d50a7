package value

import (
	"runtime"
	"sync/atomic"
)

// recent remembers the latest combinations of alternatives. Real code builds the same few paths in thousands of places.
// It is dropped at each garbage collection, since its texts are slices of files that must not be kept alive.
var recent atomic.Pointer[combinations]

type combinations [4096]atomic.Pointer[combination]

type combination struct {
	key    uint64
	result Value
}

// combined returns what combine makes of some values, or what it made of equal ones lately.
func combined(values []Value, combine func() Value) Value {
	known := recent.Load()
	if known == nil {
		known = new(combinations)
		recent.Store(known)
		runtime.AddCleanup(new([32]byte), recent.Store, nil)
	}
	key := Key(values...)
	slot := &known[key%uint64(len(known))]
	if earlier := slot.Load(); earlier != nil && earlier.key == key {
		return earlier.result
	}
	result := combine()
	slot.Store(&combination{key, result})
	return result
}
