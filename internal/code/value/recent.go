package value

import (
	"runtime"
	"sync/atomic"
)

// recent holds the values that were built last. Real code builds the same few paths in thousands of places.
// It is dropped at each garbage collection, since its texts are slices of files that must not be kept alive.
var recent atomic.Pointer[builtValues]

type builtValues [8192]atomic.Pointer[built]

type built struct {
	key   uint64
	value Value
}

// Forget drops what was built lately, so that a benchmark's round gains nothing from the one before.
func Forget() { recent.Store(nil) }

// Recall returns what build gives, or what was built lately from the same things. key stands for those.
func Recall(key uint64, build func() Value) Value {
	known := recent.Load()
	if known == nil {
		known = new(builtValues)
		recent.Store(known)
		runtime.AddCleanup(new([32]byte), recent.Store, nil)
	}
	slot := &known[key%uint64(len(known))]
	if earlier := slot.Load(); earlier != nil && earlier.key == key {
		return earlier.value
	}
	v := build()
	slot.Store(&built{key, v})
	return v
}
