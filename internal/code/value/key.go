package value

import (
	"hash/maphash"
	"math/bits"
)

var (
	seed    = maphash.MakeSeed()
	secrets = [2]uint64{maphash.String(seed, "left"), maphash.String(seed, "right")}
)

// Key returns a number that is equal for equal values. Its seed is secret, so a subject cannot make two collide.
func Key(values ...Value) (key uint64) {
	for _, v := range values {
		key = v.mixInto(key)
	}
	return key
}

// StepsKey is Key for the steps of a link.
func StepsKey(steps []Step) (key uint64) {
	for _, step := range steps {
		key = step.mixInto(key)
	}
	return key
}

// Mix returns the key of what another key stands for, followed by a number.
func Mix(key, next uint64) uint64 {
	high, low := bits.Mul64(key^secrets[0], next^secrets[1])
	return high ^ low
}

func mixText(key uint64, text string) uint64 {
	if text == "" {
		return Mix(key, 0)
	}
	return Mix(key, maphash.String(seed, text))
}

func mixFlag(key uint64, number int, flag bool) uint64 {
	if number *= 2; flag {
		number++
	}
	return Mix(key, uint64(number))
}

func (v Value) mixInto(key uint64) uint64 {
	key = Mix(key, uint64(len(v)))
	for i := range v {
		a := &v[i]
		key = mixFlag(key, len(a.Parts), a.IsPath)
		for _, part := range a.Parts {
			if key = mixText(Mix(key, uint64(part.Kind)), part.Text); part.Ref != nil {
				key = Mix(key, part.Ref.key)
			}
		}
		if a.Thing != nil {
			key = Mix(key, maphash.Comparable(seed, a.Thing))
		} else if a.list != nil {
			key = Mix(key, uint64(len(a.list.items)))
			for _, item := range a.list.items {
				key = item.Value.mixInto(mixFlag(key, 0, item.Spread))
			}
		}
	}
	return key
}

func (s Step) mixInto(key uint64) uint64 { return Mix(mixText(key, s.Member), Key(s.Args...)) }

func (r *Ref) ownKey() uint64 {
	key := mixFlag(Key(r.Path), r.Index, r.Rest)
	key = mixText(mixText(mixText(key, r.Module), r.Function), r.Keyword)
	for _, step := range r.Steps {
		key = step.mixInto(key)
	}
	return key
}

// Key returns a number that is equal for equal references.
func (r *Ref) Key() uint64 { return r.key }
