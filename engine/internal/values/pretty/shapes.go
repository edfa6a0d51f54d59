package pretty

import (
	"cmp"
	"fmt"
	"iter"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// Limits on containers, above any that fit in memory.
const (
	// MaxElements is the most that a container may claim to hold.
	MaxElements = 1 << 40
	// MaxCounted is how far a list that does not know its size is followed to count it.
	MaxCounted   = 1 << 20
	maxTreeDepth = 128
)

// indexed is a sequence whose elements can be had in any order.
func indexed(count uint64, element func(uint64) value.Value) View {
	return View{Shape: variable.Sequence, Len: count, At: func(i uint64) Item { return Item{Value: element(i)} }}
}

// sideBySide is a sequence of count elements, of which first has the place of the first.
func sideBySide(first value.Value, elem *dwarf.Type, count uint64) View {
	return View{Shape: variable.Sequence, Len: count, At: func(i uint64) Item { return Item{Value: first.Part(i*elem.Size(), elem)} }}
}

// requireMapped checks that count elements of a size could lie at addr.
func (r *reader) requireMapped(addr arch.Addr, count, size uint64) {
	r.require(count <= MaxElements && size <= MaxElements/max(count, 1), "it claims %d elements", count)
	if count*size > 0 {
		mapped := r.Memory.RegionAt(addr) != nil && r.Memory.RegionAt(addr+arch.Addr(count*size-1)) != nil
		r.require(mapped, "its %d elements at %#x are not in the process's memory", count, uint64(addr))
	}
}

// contiguous is count elements side by side.
func (r *reader) contiguous(addr arch.Addr, elem *dwarf.Type, count uint64) View {
	r.requireMapped(addr, count, elem.Size())
	return sideBySide(r.At(addr, elem), elem, count)
}

// behind is count elements from a pointer on, even one that was optimised away.
func (r *reader) behind(pointer value.Value, count uint64) View {
	elem := r.pointee(pointer)
	if addr, err := pointer.Uint(); err == nil {
		return r.contiguous(arch.Addr(addr), elem, count)
	}
	first := pointer.Deref()
	r.fail(first.Err)
	return sideBySide(first, elem, count)
}

// text is count characters from addr on.
func (r *reader) text(addr arch.Addr, count, width uint64) View {
	r.requireMapped(addr, count, width)
	return stringOf(r.At(addr, dwarf.VoidType), count, width)
}

var characterTypes = [...]*dwarf.Type{
	1: dwarf.Basic("char", dwarf.Character, 1, true),
	2: dwarf.Basic("char16_t", dwarf.Character, 2, false),
	4: dwarf.Basic("char32_t", dwarf.Character, 4, false),
}

// stringOf is the count characters with which first begins.
func stringOf(first value.Value, count, width uint64) View {
	view := sideBySide(first, characterTypes[width], count)
	view.Shape, view.Read = variable.String, characters{source: first, count: count, width: width}.read
	return view
}

// nodes yields the addresses of a container's nodes, or an error and no more.
type nodes iter.Seq2[arch.Addr, error]

// payload is what each node holds: an element, or a key and what it maps to.
type payload struct {
	key, value *dwarf.Type
	pair       *dwarf.Type // Of both, or nil.
	header     uint64      // The size of the links that come first.
	start      uint64      // Where it lies in its node, or zero where that must be worked out.
}

func alignUp(offset, alignment uint64) uint64 {
	return (offset + alignment - 1) / alignment * alignment
}

// offsets places a payload in its node. Alignments serve only where no type says, as #pragma pack may leave no trace.
func (r *reader) offsets(p payload) (key, mapped uint64) {
	start := cmp.Or(p.start, alignUp(p.header, p.value.Alignment()))
	if p.key == nil {
		return 0, start
	}
	key = cmp.Or(p.start, alignUp(start, p.key.Alignment()))
	if p.pair == nil {
		return key, alignUp(key+p.key.Size(), p.value.Alignment())
	}
	pair := r.At(0, p.pair)
	return key, key + pair.OffsetOf(pair.Member("second"))
}

// nodal is a container of count nodes.
func (r *reader) nodal(count uint64, all nodes, p payload) View {
	r.require(count <= MaxElements, "it claims %d elements", count)
	keyAt, valueAt := r.offsets(p)
	return r.walked(count, p.key != nil, func(yield func(Item) bool) {
		for node, err := range all {
			item := Item{Value: r.At(node+arch.Addr(valueAt), p.value)}
			item.Value.Err = err
			if p.key != nil && err == nil {
				item.Key = new(r.At(node+arch.Addr(keyAt), p.key))
			}
			if !yield(item) {
				return
			}
		}
	})
}

// walked is a container whose items come only in order. It says where they end before count.
func (r *reader) walked(count uint64, keyed bool, all iter.Seq[Item]) View {
	if r.err != nil {
		return View{}
	}
	view := View{Shape: variable.Sequence, Len: count, Walk: func(start uint64, yield func(Item) bool) {
		seen := uint64(0)
		for item := range all {
			damaged := item.Value.Err != nil
			seen++
			if seen > count || ((seen > start || damaged) && !yield(item)) || damaged || seen == count {
				return
			}
		}
		if seen < count {
			yield(Item{Value: r.Missing(dwarf.VoidType, fmt.Errorf("%w: it ends after %d of %d elements", variable.ErrCorrupt, seen, count))})
		}
	}}
	if keyed {
		view.Shape = variable.Map
	}
	for first := range view.Items(0) {
		r.require(first.Value.Err == nil, "it claims %d elements, and the first cannot be reached", count)
		break
	}
	return view
}

// visited notices a node that is met twice, or that cannot be one.
type visited map[arch.Addr]struct{}

func (seen visited) visit(r *reader, node arch.Addr) error {
	if _, again := seen[node]; again {
		return fmt.Errorf("%w: its links form a cycle", variable.ErrCorrupt)
	}
	seen[node] = struct{}{}
	_, err := r.Memory.View(node)
	return err
}

// linked follows the pointer at an offset in each node, until end.
func (r *reader) linked(first, end arch.Addr, next uint64) nodes {
	return func(yield func(arch.Addr, error) bool) {
		var err error
		for node, seen := first, (visited{}); !r.same(node, end) || err != nil; node, err = r.Memory.Pointer(node + arch.Addr(next)) {
			if err == nil {
				err = seen.visit(r, node)
			}
			if !yield(node, err) || err != nil {
				return
			}
		}
	}
}

// counted is nodal for a list that does not know its size.
func (r *reader) counted(all nodes, p payload) View {
	count := uint64(0)
	for _, err := range all { // A broken link counts too, as the item that tells of it.
		count++
		if count == MaxCounted && err == nil {
			view := r.nodal(count, all, p)
			view.Note, view.Cut = "not counted further", true
			return view
		}
	}
	return r.nodal(count, all, p)
}

// tree visits a binary tree in order, by the pointers at two offsets in each node.
func (r *reader) tree(root arch.Addr, left, right uint64) nodes {
	return func(yield func(arch.Addr, error) bool) {
		var above []arch.Addr
		var err error
		for node, seen := root, (visited{}); err == nil && (node != 0 || len(above) > 0); {
			if node == 0 {
				node, above = above[len(above)-1], above[:len(above)-1]
				if !yield(node, nil) {
					return
				}
				node, err = r.Memory.Pointer(node + arch.Addr(right))
				continue
			}
			err = seen.visit(r, node)
			if len(above) == maxTreeDepth {
				err = fmt.Errorf("%w: its tree is out of balance", variable.ErrCorrupt)
			}
			if err == nil {
				above = append(above, node)
				node, err = r.Memory.Pointer(node + arch.Addr(left))
			}
		}
		if err != nil {
			yield(0, err)
		}
	}
}
