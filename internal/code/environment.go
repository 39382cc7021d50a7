package code

import (
	"maps"

	"github.com/waybill-dev/waybill/internal/code/value"
)

// environment holds the variables whose values the package sets. Scenes share it, so only a clone is changed.
type environment struct {
	values map[string]value.Value
	// key is equal for equal environments.
	key uint64
}

// clone returns a copy with room for some more variables.
func (e environment) clone(room int) environment {
	values := make(map[string]value.Value, len(e.values)+room)
	maps.Copy(values, e.values)
	return environment{values, e.key}
}

func (e *environment) set(name string, v value.Value) {
	if earlier, isSet := e.values[name]; isSet {
		e.key -= value.MixText(value.Key(earlier), name)
	}
	e.values[name] = v
	e.key += value.MixText(value.Key(v), name)
}

func (s *scene) setEnv(name string, v value.Value) {
	s.env = s.env.clone(1)
	s.env.set(name, v)
}
