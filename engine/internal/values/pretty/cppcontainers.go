package pretty

import (
	"cmp"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/number"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/value"
)

func cppContainer(name string) formatter {
	switch name {
	case "vector":
		return vector
	case "array":
		return array
	case "span", "initializer_list":
		return span
	case "deque":
		return deque
	case "list":
		return list
	case "forward_list":
		return forwardList
	case "map", "multimap", "set", "multiset":
		return func(r *reader, v value.Value) View { return ordered(r, v, name) }
	case "unordered_map", "unordered_multimap", "unordered_set", "unordered_multiset":
		return func(r *reader, v value.Value) View { return unordered(r, v, name) }
	case "stack", "queue", "priority_queue":
		return member("c")
	}
	return cppObject(name)
}

// payload gives what a map or a set holds, by its template's name.
func (r *reader) payload(v value.Value, name string) payload {
	if strings.HasSuffix(name, "map") {
		return payload{key: r.argument(v, 0), value: r.argument(v, 1), pair: pairOf(v)}
	}
	return payload{value: r.argument(v, 0)}
}

// pairOf finds the type of a map's entries, or nil where it is not defined here.
func pairOf(v value.Value) *dwarf.Type {
	return facts(v.Type).related.Get(func() *dwarf.Type {
		t := v.Type.Plain().Nested("value_type")
		if arguments := v.Member("_M_t|_M_h").Type.Plain().TemplateArguments(); len(arguments) > 1 {
			t = arguments[1].Type()
		}
		if t == nil || t.Size() == 0 || !v.At(0, t).Has("second") {
			return nil
		}
		return t
	})
}

// implementation is where libstdc++ keeps a container's members. libc++ keeps them in the container.
func implementation(v value.Value) (members value.Value, gnu bool) {
	if v.Has("_M_impl") {
		return v.Member("_M_impl"), true
	}
	return v, false
}

// between counts the elements from one pointer up to another.
func (r *reader) between(begin, end value.Value) uint64 {
	from, to, size := r.uint(begin), r.uint(end), max(r.pointee(begin).Size(), 1)
	r.require(from <= to && (to-from)%size == 0, "its elements run from %#x to %#x", from, to)
	return (to - from) / size
}

func vector(r *reader, v value.Value) View {
	impl, gnu := implementation(v)
	begin := impl.Member("_M_start|__begin_")
	switch {
	case gnu && begin.Has("_M_p"):
		words := r.between(begin.Member("_M_p"), impl.Member("_M_finish", "_M_p"))
		return r.bits(r.addr(begin.Member("_M_p")), 8*r.word*words+r.uint(impl.Member("_M_finish", "_M_offset")))
	case speltArgument(v.Type, 0) == "bool":
		return r.bits(r.addr(begin), r.uint(v.Member("__size_")))
	}
	end := impl.Member("_M_finish|__end_")
	if limit, err := first(impl.Member("_M_end_of_storage|__end_cap_|__cap_")).Uint(); err == nil {
		r.require(r.uint(end) <= limit, "it ends at %#x, beyond its storage", r.uint(end))
	}
	return r.behind(begin, r.between(begin, end))
}

func array(r *reader, v value.Value) View {
	if speltArgument(v.Type, 1) == "0" { // Its member is only padding.
		return indexed(0, nil)
	}
	return r.wrap(v.Member("_M_elems|__elems_"), "")
}

var boolType = dwarf.Basic("bool", dwarf.Bool, 1, false)

func (r *reader) bits(words arch.Addr, count uint64) View {
	r.requireMapped(words, count/8+min(count%8, 1), 1)
	return indexed(count, func(i uint64) value.Value {
		word, err := r.Memory.Uint(words+arch.Addr(i/(8*r.word)*r.word), int(r.word))
		bit := r.Computed(boolType, number.Bits{Low: word >> (i % (8 * r.word)) & 1})
		bit.Err = err
		return bit
	})
}

func span(r *reader, v value.Value) View {
	pointer, size := v.Member("_M_ptr|_M_array|__data_|__data|__begin_"), v.Member("_M_len|__size_|__size")
	if v.Has("_M_extent") {
		size = v.Member("_M_extent", "_M_extent_value")
	}
	if arguments := v.Type.Plain().TemplateArguments(); len(arguments) == 2 {
		if extent := arguments[1].Constant().Uint(); uint32(extent) != ^uint32(0) {
			return r.behind(pointer, extent)
		}
	}
	return r.behind(pointer, r.uint(size))
}

func deque(r *reader, v value.Value) View {
	elem := r.argument(v, 0)
	size := max(elem.Size(), 1)
	var blocks arch.Addr
	var perBlock, skipped, count uint64
	if impl, gnu := implementation(v); gnu {
		begin, end := impl.Member("_M_start"), impl.Member("_M_finish")
		blocks, perBlock = r.addr(begin.Member("_M_node")), max(512/size, 1)
		skipped = r.between(begin.Member("_M_first"), begin.Member("_M_cur"))
		last := r.between(end.Member("_M_first"), end.Member("_M_cur"))
		r.require(skipped < perBlock && last < perBlock, "its ends lie outside their blocks")
		count = r.between(begin.Member("_M_node"), end.Member("_M_node"))*perBlock + last - skipped
	} else {
		blocks, perBlock = r.addr(v.Member("__map_", "__begin_")), max(4096/size, 16)
		skipped, count = r.uint(v.Member("__start_")), r.uint(first(v.Member("__size_")))
	}
	r.require(count <= MaxElements && skipped <= MaxElements, "it claims %d elements", count)
	r.requireMapped(blocks, (skipped+count+perBlock-1)/perBlock, r.word)
	return indexed(count, func(i uint64) value.Value {
		block, err := r.Memory.Pointer(blocks + arch.Addr((skipped+i)/perBlock*r.word))
		element := r.At(block+arch.Addr((skipped+i)%perBlock*size), elem)
		element.Err = err
		return element
	})
}

func list(r *reader, v value.Value) View {
	impl, gnu := implementation(v)
	head, p := impl.Member("_M_node|__end_"), payload{value: r.argument(v, 0), header: 2 * r.word}
	next, size := r.word, first(v.Member("__size_alloc_|__size_"))
	if gnu {
		next, size = 0, head.Member("_M_size")
	}
	return r.nodal(r.uint(size), r.linked(arch.Addr(r.wordAt(head, next/r.word)), r.address(head), next), p)
}

func forwardList(r *reader, v value.Value) View {
	impl, _ := implementation(v)
	head := arch.Addr(r.wordAt(impl.Member("_M_head|__before_begin_"), 0))
	return r.counted(r.linked(head, 0, 0), payload{value: r.argument(v, 0), header: r.word})
}

func ordered(r *reader, v value.Value, name string) View {
	p := r.payload(v, name)
	tree, gnu := implementation(v.Member("_M_t|__tree_"))
	var root arch.Addr
	var left, right uint64
	if gnu { // A node is {colour, parent, left, right}.
		root, left, right, p.header = r.addr(tree.Member("_M_header", "_M_parent")), 2*r.word, 3*r.word, 4*r.word
	} else { // A node is {left, right, parent, colour}, and its value may use their padding.
		root, left, right, p.header = arch.Addr(r.wordAt(tree.Member("__pair1_|__end_node_"), 0)), 0, r.word, 3*r.word+1
		pointer := facts(tree.Type).related.Get(func() *dwarf.Type {
			return cmp.Or(tree.Type.Plain().Nested("__node_pointer"), dwarf.VoidType)
		})
		if node := r.At(0, pointer.Plain().Elem()); node.Type.Size() > 0 && node.Has("__value_") {
			p.start = node.OffsetOf(node.Member("__value_"))
		}
	}
	if !strings.Contains(name, "multi") {
		p.seek = r.descent(root, left, right)
	}
	return r.nodal(r.uint(first(tree.Member("_M_node_count|__pair3_|__size_"))), r.tree(root, left, right), p)
}

// unordered follows the one list that runs through all of a hash table's buckets.
func unordered(r *reader, v value.Value, name string) View {
	table, p := v.Member("_M_h|__table_"), r.payload(v, name)
	p.header = r.word
	if v.Has("__table_") {
		p.header += r.word // libc++ keeps the hash before the value.
	}
	if !strings.Contains(name, "multi") {
		p.seek = r.inBucket(table)
	}
	head := arch.Addr(r.wordAt(table.Member("_M_before_begin|__p1_|__first_node_"), 0))
	return r.nodal(r.uint(first(table.Member("_M_element_count|__p2_|__size_"))), r.linked(head, 0, 0), p)
}
