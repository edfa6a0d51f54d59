// Package lazy holds values that are computed once, when first asked for, from any goroutine.
// A computation that faults on a mapped file is tried again by the next caller, and so never passes for done.
package lazy

import (
	"sync"
	"sync/atomic"
)

// Value is one value. Its zero is ready for use.
type Value[V any] struct {
	done  atomic.Bool
	mu    sync.Mutex
	value V
}

// Get gives the value, computing it if no one has.
func (v *Value[V]) Get(compute func() V) V {
	if !v.done.Load() {
		v.compute(compute)
	}
	return v.value
}

func (v *Value[V]) compute(compute func() V) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.done.Load() {
		v.value = compute()
		v.done.Store(true)
	}
}

// Map is a value for each key. Different keys compute side by side. Its zero is ready for use.
type Map[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]*Value[V]
}

// Get gives the key's value, computing it if no one has.
func (m *Map[K, V]) Get(key K, compute func() V) V {
	m.mu.Lock()
	value := m.values[key]
	if value == nil {
		if m.values == nil {
			m.values = map[K]*Value[V]{}
		}
		value = new(Value[V])
		m.values[key] = value
	}
	m.mu.Unlock()
	return value.Get(compute)
}
