package pretty

import (
	"fmt"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/values/value"
)

func boostFormatter(template string) formatter {
	switch strings.TrimPrefix(template, "boost::") {
	case "variant":
		return boostVariant
	case "intrusive::list", "intrusive::slist":
		return intrusiveList
	case "intrusive::set", "intrusive::multiset", "intrusive::avl_set", "intrusive::avl_multiset":
		return intrusiveSet
	}
	return nil
}

// boostVariant reads an index, whose bits are inverted while an assignment keeps the value on the heap.
func boostVariant(r *reader, v value.Value) View {
	which, err := v.Member("which_").Int()
	r.fail(err)
	index, alternatives := max(which, ^which), len(v.Type.Plain().TemplateArguments())
	if alternatives == 0 {
		r.fail(value.ErrNoMember)
	}
	r.require(index < int64(alternatives), "it has no alternative %d", uint64(index))
	if r.err != nil {
		return View{}
	}
	held := v.Member("storage_").Part(0, r.argument(v, int(index)))
	if which < 0 {
		held = r.At(arch.Addr(r.wordAt(held, 0)), held.Type)
	}
	return r.wrap(held, fmt.Sprintf("index %d", index))
}

// hook gives the type of an intrusive container's elements, and where in each its links lie.
// The first argument of its implementation says: mhtraits<T, Hook, &T::member>, or bhtraits<T, NodeTraits, mode, Tag, kind>.
func (r *reader) hook(implementation value.Value) (elem *dwarf.Type, offset uint64) {
	traits := r.argument(implementation, 0)
	elem = r.argument(r.At(0, traits), 0)
	object := r.At(0, elem)
	switch names.Own(traits.Plain().Entry.Name()) {
	case "mhtraits":
		member := object.Member(names.Own(strings.Trim(speltArgument(traits, 2), "&()")))
		r.fail(member.Err)
		return elem, object.OffsetOf(member)
	case "bhtraits":
		for base := range object.Lineage() { // It is a generic_hook<algorithm, NodeTraits, Tag, …>.
			same := func(its, theirs int) bool {
				return names.Same(speltArgument(base.Type, its), speltArgument(traits, theirs))
			}
			if base.Err == nil && names.Own(base.Type.Plain().Entry.Name()) == "generic_hook" && same(1, 1) && same(2, 3) {
				return elem, object.OffsetOf(base)
			}
		}
	}
	r.fail(value.ErrNoMember)
	return elem, 0
}

// intrusive is the container of the objects around some hooks. Keeping its size is optional.
func (r *reader) intrusive(implementation, sizeHolder value.Value, hooks nodes) View {
	elem, offset := r.hook(implementation)
	if r.err != nil {
		return View{}
	}
	objects := located(hooks, func(hook arch.Addr) arch.Addr { return hook - arch.Addr(offset) })
	if sizeHolder.Has("size_") {
		return r.nodal(r.uint(sizeHolder.Member("size_")), objects, payload{value: elem})
	}
	for _, err := range hooks {
		r.require(err == nil, "its first element cannot be reached")
		break
	}
	return r.counted(objects, payload{value: elem})
}

func intrusiveList(r *reader, v value.Value) View {
	root := v.Member("data_", "root_plus_size_")
	header := root.Member("m_header|header_holder_")
	first, end := r.addr(header.Member("next_")), r.address(header)
	links := r.linked(first, end, 0)
	implementation := r.base(v, "list_impl", "slist_impl")
	const linear = 2 // Among the flags of an slist: it ends in a null pointer.
	var flags uint64
	if _, err := fmt.Sscan(speltArgument(implementation.Type, 2), &flags); err == nil && root.Has("header_holder_") && flags&linear != 0 {
		links = r.linked(first, 0, 0)
	}
	return r.intrusive(implementation, root, links)
}

// intrusiveSet reads nodes that begin {parent, left, right}. A compact one keeps its colour in the parent's low bits.
func intrusiveSet(r *reader, v value.Value) View {
	root := r.addr(v.Member("holder", "root", "parent_")) &^ 3
	return r.intrusive(r.base(v, "bstbase3"), v, r.tree(root, r.word, 2*r.word))
}
