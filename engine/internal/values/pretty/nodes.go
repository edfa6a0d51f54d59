package pretty

import (
	"cmp"
	"fmt"
	"iter"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/variable"
)

var errCycle = fmt.Errorf("%w: its links form a cycle", variable.ErrCorrupt)

// nodes yields the addresses of a container's nodes, or an error and no more.
type nodes = iter.Seq2[arch.Addr, error]

// payload is what each node holds: an element, or a key and what it maps to.
type payload struct {
	key, value *dwarf.Type
	pair       *dwarf.Type       // Of both, or nil.
	header     uint64            // The size of the links that come first.
	start      uint64            // Where it lies in its node, or zero where that must be worked out.
	seek       seeker[arch.Addr] // It may be nil.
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
	keyAt, valueAt := r.offsets(p)
	w := &walk[arch.Addr]{reader: r, count: count, places: all, key: p.key, value: p.value, seek: p.seek}
	w.addresses = func(node arch.Addr) (key, value arch.Addr) { return node + arch.Addr(keyAt), node + arch.Addr(valueAt) }
	return w.view()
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

// visited notices a node that is met twice. It has a bit for every four bytes, as a map of millions of nodes would take most of a walk's time.
type visited struct {
	pages map[arch.Addr]*pageBits
	page  arch.Addr
	bits  *pageBits // Of that page, where the last node was.
}

const visitedPage = 4096

type pageBits [visitedPage / 4 / 64]uint64

func (v *visited) visit(node arch.Addr) error {
	if page := node / visitedPage; page != v.page || v.bits == nil {
		v.turnTo(page)
	}
	unit := node % visitedPage / 4
	if v.bits[unit/64]>>(unit%64)&1 != 0 {
		return errCycle
	}
	v.bits[unit/64] |= 1 << (unit % 64)
	return nil
}

func (v *visited) turnTo(page arch.Addr) {
	if v.pages == nil {
		v.pages = map[arch.Addr]*pageBits{}
	}
	v.page, v.bits = page, v.pages[page]
	if v.bits == nil {
		v.bits = new(pageBits)
		v.pages[page] = v.bits
	}
}

// linked follows the pointer at an offset in each node, until end.
func (r *reader) linked(first, end arch.Addr, next uint64) nodes {
	return func(yield func(arch.Addr, error) bool) {
		var seen visited
		for node := first; !r.same(node, end); {
			following, err := r.Memory.Pointer(node + arch.Addr(next))
			err = cmp.Or(err, seen.visit(node))
			if !yield(node, err) || err != nil {
				return
			}
			node = following
		}
	}
}

// tree visits a binary tree in order, by the pointers at two offsets in each node.
func (r *reader) tree(root arch.Addr, left, right uint64) nodes {
	type pending struct{ node, right arch.Addr }
	return func(yield func(arch.Addr, error) bool) {
		var above []pending
		var seen visited
		for node := root; node != 0 || len(above) > 0; {
			if node == 0 {
				next := above[len(above)-1]
				if !yield(next.node, nil) {
					return
				}
				node, above = next.right, above[:len(above)-1]
				continue
			}
			links, err := r.Memory.Bytes(node, max(left, right)+r.word)
			err = cmp.Or(err, seen.visit(node))
			if len(above) == maxTreeDepth {
				err = fmt.Errorf("%w: its tree is out of balance", variable.ErrCorrupt)
			}
			if err != nil {
				yield(0, err)
				return
			}
			above = append(above, pending{node, arch.Addr(r.Memory.Arch.Uint(links[right:][:r.word]))})
			node = arch.Addr(r.Memory.Arch.Uint(links[left:][:r.word]))
		}
	}
}

// slot is the place of an entry in a B-tree, or of the child before it.
type slot struct {
	node  arch.Addr
	index uint64
}

// bTreeHeader reads a node that lies at a depth, and at a position among its parent's children.
type bTreeHeader func(node arch.Addr, depth, position uint64) (entries uint64, isLeaf bool, err error)

// inOrder visits a B-tree: each node's entries between those of its children.
func inOrder(root arch.Addr, header bTreeHeader, child func(slot) (arch.Addr, error)) iter.Seq2[slot, error] {
	return func(yield func(slot, error) bool) {
		var seen visited
		var visit func(node arch.Addr, depth, position uint64) bool
		visit = func(node arch.Addr, depth, position uint64) bool {
			entries, isLeaf, err := header(node, depth, position)
			err = cmp.Or(err, seen.visit(node))
			for i := uint64(0); err == nil && i <= entries; i++ {
				if !isLeaf {
					var below arch.Addr
					below, err = child(slot{node, i})
					if err == nil && !visit(below, depth+1, i) {
						return false
					}
				}
				if err == nil && i < entries && !yield(slot{node, i}, nil) {
					return false
				}
			}
			if err != nil {
				yield(slot{}, err)
			}
			return err == nil
		}
		visit(root, 0, 0)
	}
}

// located makes nodes of places of another kind.
func located[P any](places iter.Seq2[P, error], address func(P) arch.Addr) nodes {
	return func(yield func(arch.Addr, error) bool) {
		for place, err := range places {
			if !yield(address(place), err) {
				return
			}
		}
	}
}
