package pretty

import (
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/values/value"
)

// cppIterator shows an iterator as a pointer to its element, since few can tell whether they have one.
func cppIterator(name string) formatter {
	switch name {
	case "__wrap_iter":
		return member("__i_|__i")
	case "_Deque_iterator", "__deque_iterator":
		return member("_M_cur|__ptr_")
	case "__map_iterator", "__map_const_iterator", "__hash_map_iterator", "__hash_map_const_iterator":
		return llvmMapIterator
	case "_List_iterator", "_List_const_iterator", "__list_iterator", "__list_const_iterator":
		return nodeIterator(2, 0)
	case "_Fwd_list_iterator", "_Fwd_list_const_iterator", "__detail::_Node_iterator", "__detail::_Node_const_iterator":
		return nodeIterator(1, 0)
	case "_Rb_tree_iterator", "_Rb_tree_const_iterator":
		return gnuTreeIterator
	case "__tree_iterator", "__tree_const_iterator":
		return nodeIterator(3, 1)
	case "__hash_iterator", "__hash_const_iterator":
		return llvmHashIterator
	}
	return nil
}

// inNode points to the element that follows some words and bytes of links.
func (r *reader) inNode(node arch.Addr, elem *dwarf.Type, words, bytes uint64) View {
	if node == 0 {
		return phrase("end")
	}
	return r.pointerTo(node+arch.Addr(alignUp(words*r.word+bytes, elem.Alignment())), elem)
}

func nodeIterator(words, bytes uint64) formatter {
	return func(r *reader, v value.Value) View {
		return r.inNode(r.addr(v.Member("_M_node|_M_cur|__ptr_")), r.argument(v, 0), words, bytes)
	}
}

// gnuTreeIterator knows the end, which is the tree's header: red, and its parent's parent unless the tree is empty.
func gnuTreeIterator(r *reader, v value.Value) View {
	node := r.addr(v.Member("_M_node"))
	if colour, err := r.Memory.Uint(node, 4); err == nil && colour == 0 {
		if parent := r.Memory.Field(node, 1); parent == 0 || r.Memory.Field(parent, 1) == node {
			return phrase("end")
		}
	}
	return r.inNode(node, r.argument(v, 0), 4, 0)
}

// llvmHashIterator is an iterator over a __hash_node<Element, …> *.
func llvmHashIterator(r *reader, v value.Value) View {
	node := r.At(0, r.argument(v, 0).Plain().Elem())
	return r.inNode(r.addr(v.Member("__node_")), r.argument(node, 0), 2, 0)
}

// llvmMapIterator finds the pair by name, as libc++ speaks of it only by a __value_type<Key, Value> that may have no definition.
func llvmMapIterator(r *reader, v value.Value) View {
	pair := facts(v.Type).related.Get(func() *dwarf.Type {
		wrapper := names.Arguments(speltArgument(v.Type, 0))
		for len(wrapper) > 0 && !strings.HasSuffix(names.Own(wrapper[0]), "value_type") {
			wrapper = names.Arguments(strings.TrimRight(wrapper[0], "* "))
		}
		if len(wrapper) == 0 || len(names.Arguments(wrapper[0])) != 2 {
			return nil
		}
		key, mapped := names.Arguments(wrapper[0])[0], names.Arguments(wrapper[0])[1]
		return v.Type.Plain().Entry.Unit.TypeNamed("std::pair<" + key + " const, " + mapped + ">")
	})
	switch inner := v.Member("__i_"); {
	case pair == nil:
		r.fail(value.ErrNoMember)
		return View{}
	case inner.Has("__node_"):
		return r.inNode(r.addr(inner.Member("__node_")), pair, 2, 0)
	default:
		return r.inNode(r.addr(inner.Member("__ptr_")), pair, 3, 1)
	}
}
