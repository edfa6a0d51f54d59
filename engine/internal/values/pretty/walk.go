package pretty

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"sync"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// nearby is how many items cost next to nothing to walk past.
const nearby = 1 << 10

// walk is a container whose items come only in order. Each is at a place P, such as its node's address.
type walk[P any] struct {
	*reader
	count      uint64
	places     iter.Seq2[P, error] // An error is the last.
	key, value *dwarf.Type         // Only a map has a key.
	addresses  func(P) (key, value arch.Addr)
	read       func(P) Item // In place of addresses, where the items do not lie in memory as they are shown.
	seek       seeker[P]    // It may be nil.

	mu     sync.Mutex
	passed []P   // The first places, once a distant page has been asked for.
	damage error // What comes after those, if anything but more places does.
}

func (w *walk[P]) view() View {
	w.require(w.count <= MaxElements, "it claims %d elements", w.count)
	if w.err != nil {
		return View{}
	}
	view := View{Shape: variable.Sequence, Len: w.count, Walk: w.from}
	if w.key != nil {
		view.Shape = variable.Map
	}
	if w.addresses != nil {
		view.Search = w.search
	}
	for _, err := range w.all {
		w.require(err == nil, "it claims %d elements, and the first cannot be reached", w.count)
		break
	}
	return view
}

// all yields as many places as the container claims, or else ends with the reason why not.
func (w *walk[P]) all(yield func(P, error) bool) {
	if w.count == 0 {
		return
	}
	seen := uint64(0)
	for place, err := range w.places {
		seen++
		if !yield(place, err) || err != nil || seen == w.count {
			return
		}
	}
	var none P
	yield(none, fmt.Errorf("%w: it ends after %d of %d elements", variable.ErrCorrupt, seen, w.count))
}

func (w *walk[P]) item(place P, err error) Item {
	switch {
	case err != nil:
		return Item{Value: w.Missing(w.value, err)}
	case w.read != nil:
		return w.read(place)
	}
	key, value := w.addresses(place)
	if w.key == nil {
		return Item{Value: w.At(value, w.value)}
	}
	return Item{Key: new(w.At(key, w.key)), Value: w.At(value, w.value)}
}

// from yields the items from an index on.
func (w *walk[P]) from(start uint64, yield func(Item) bool) {
	if start < nearby {
		for place, err := range w.all {
			if start > 0 && err == nil {
				start--
			} else if !yield(w.item(place, err)) {
				return
			}
		}
		return
	}
	for start < w.count {
		passed, damage := w.past(start)
		for ; start < uint64(len(passed)); start++ {
			if !yield(w.item(passed[start], nil)) {
				return
			}
		}
		if damage != nil {
			yield(Item{Value: w.Missing(w.value, damage)})
			return
		}
	}
}

// past gives the places up to beyond an index, or up to the damage. Each walk at least doubles them, so that paging through all takes linear time.
func (w *walk[P]) past(index uint64) (passed []P, damage error) {
	const mostReserved = 1 << 24 // The count may be corrupt.
	w.mu.Lock()
	defer w.mu.Unlock()
	if index < uint64(len(w.passed)) || w.damage != nil {
		return w.passed, w.damage
	}
	wanted := max(index+nearby, 2*uint64(len(w.passed)))
	passed = slices.Grow(passed, int(min(wanted, w.count, mostReserved)))
	for place, err := range w.all {
		if err != nil || uint64(len(passed)) == wanted {
			damage = err
			break
		}
		passed = append(passed, place)
	}
	w.passed, w.damage = passed, damage
	return passed, damage
}

// search yields the items that may have a key, or be that element. Only a walk through all shows that none does:
// a snapshot can catch a tree in the middle of a rotation, and a program's own comparison or hash cannot be run.
func (w *walk[P]) search(wanted value.Value, yield func(Item) bool) {
	key := w.keyOf(wanted, cmp.Or(w.key, w.value))
	if key == nil {
		w.from(0, yield)
		return
	}
	compare := func(place P) order {
		at, element := w.addresses(place)
		if w.key == nil {
			at = element
		}
		return key.compare(at)
	}
	if w.seek != nil && w.count > 0 {
		if place, found := w.seek(key, compare); found {
			yield(w.item(place, nil))
			return
		}
	}
	for place, err := range w.all {
		if (err != nil || compare(place).mayBeEqual()) && !yield(w.item(place, err)) {
			return
		}
	}
}
