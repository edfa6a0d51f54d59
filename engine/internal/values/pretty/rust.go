package pretty

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// rustFormatter picks the formatter for a type of Rust's standard library, or nil.
func rustFormatter(t *dwarf.Type) formatter {
	if t.Kind != dwarf.Struct {
		return nil
	}
	if _, isWide := widePointee(t); isWide {
		return widePointer
	}
	if !isStandard(t) {
		return nil
	}
	path := names.Split(names.Template(t.QualifiedName()))
	switch name := path[len(path)-1]; name {
	case "String", "OsString", "PathBuf":
		return ownedString
	case "Path", "OsStr":
		return unsizedText(0)
	case "CStr":
		return unsizedText(1)
	case "Vec":
		return vec
	case "VecDeque":
		return vecDeque
	case "HashMap", "HashSet":
		return hashTable
	case "BTreeMap", "BTreeSet":
		return bTree
	case "Rc", "Arc":
		return counted
	case "Cell", "UnsafeCell", "ManuallyDrop":
		return member("value")
	case "MaybeDangling":
		return member("__0")
	case "RefCell":
		return refCell
	case "Mutex", "RwLock":
		return lock
	case "NonNull", "Unique":
		return member("pointer")
	default:
		if strings.HasPrefix(name, "Atomic") {
			return member("v|p")
		}
		if strings.HasPrefix(name, "Align") && slices.Contains(path, "atomic") {
			return member("__0")
		}
	}
	return nil
}

func isStandard(t *dwarf.Type) bool {
	crate, _, _ := strings.Cut(t.QualifiedName(), "::")
	return crate == "core" || crate == "alloc" || crate == "std"
}

// leaf finds the first scalar of a kind in a nest of wrappers, which each release of Rust nests anew.
func leaf(v value.Value, kind dwarf.Kind) value.Value {
	const most = 64
	for stack, steps := []value.Value{v}, 0; len(stack) > 0 && steps < most; steps++ {
		top := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if top.Type.Plain().Kind == kind {
			return top
		}
		members := top.Type.Plain().Members()
		for i := len(members) - 1; i >= 0; i-- {
			stack = append(stack, top.Field(&members[i]))
		}
	}
	return v.Missing(dwarf.VoidType, value.ErrNoMember)
}

// storage reads where a Vec or a VecDeque keeps its elements.
func (r *reader) storage(v value.Value) (data arch.Addr, capacity uint64) {
	buf := v.Member("buf")
	if buf.Has("inner") {
		buf = buf.Member("inner")
	}
	return r.addr(leaf(buf.Member("ptr"), dwarf.Pointer)), r.uint(leaf(buf.Member("cap"), dwarf.Integer))
}

// buffer is storage with the length that goes with it.
func (r *reader) buffer(v value.Value) (data arch.Addr, length, capacity uint64) {
	data, capacity = r.storage(v)
	length = r.uint(v.Member("len"))
	r.require(length <= capacity || r.argument(v, 0).Size() == 0, "it claims %d elements in room for %d", length, capacity)
	return data, length, capacity
}

func ownedString(r *reader, v value.Value) View {
	for i := 0; i < 4 && v.Has("vec|inner"); i++ {
		v = v.Member("vec|inner")
	}
	data, length, _ := r.buffer(v)
	return r.text(data, length, 1)
}

func vec(r *reader, v value.Value) View {
	data, length, _ := r.buffer(v)
	return r.contiguous(data, r.argument(v, 0), length)
}

func vecDeque(r *reader, v value.Value) View {
	var data arch.Addr
	var length, capacity uint64
	elem, head := r.argument(v, 0), r.uint(leaf(v.Member("tail|head"), dwarf.Integer))
	if v.Has("tail") { // Before 1.67 it ran from tail to head, in a power of two of slots.
		data, capacity = r.storage(v)
		length = (r.uint(v.Member("head")) - head) & (capacity - 1)
		r.require(capacity&(capacity-1) == 0 && (length < capacity || elem.Size() == 0), "it claims room for %d elements", capacity)
	} else {
		data, length, capacity = r.buffer(v)
	}
	r.require(head <= capacity || elem.Size() == 0, "it begins at %d in room for %d", head, capacity)
	r.requireMapped(data, max(length, capacity), elem.Size())
	return indexed(length, func(i uint64) value.Value { return r.At(data+arch.Addr((head+i)%max(capacity, 1)*elem.Size()), elem) })
}

// hashTable reads hashbrown's: a control byte for each bucket, and the buckets before them, last first.
func hashTable(r *reader, v value.Value) View {
	base := v.Member("base")
	keyed := !base.Has("map")
	if !keyed {
		base = base.Member("map")
	}
	entry, table := r.argument(base.Member("table"), 0), base.Member("table", "table")
	control := r.addr(leaf(table.Member("ctrl"), dwarf.Pointer))
	buckets, count := r.uint(table.Member("bucket_mask"))+1, r.uint(table.Member("items"))
	r.require(count <= buckets && buckets&(buckets-1) == 0, "it claims %d elements in %d buckets", count, buckets)
	r.requireMapped(control, buckets, 1)
	pair := r.At(0, entry)
	key, mapped := pair.Member("__0"), pair.Member("__1")
	r.fail(cmp.Or(key.Err, mapped.Err))
	w := &walk[uint64]{reader: r, count: count, places: r.occupied(control, buckets, 1, isFullSlot), key: key.Type, value: mapped.Type}
	if !keyed {
		w.key, w.value, mapped = nil, key.Type, key
	}
	size, keyAt, valueAt := entry.Size(), arch.Addr(pair.OffsetOf(key)), arch.Addr(pair.OffsetOf(mapped))
	w.addresses = func(i uint64) (key, value arch.Addr) {
		bucket := control - arch.Addr((i+1)*size)
		return bucket + keyAt, bucket + valueAt
	}
	return w.view()
}

func bTree(r *reader, v value.Value) View {
	keyed := !v.Has("map")
	if !keyed {
		v = v.Member("map")
	}
	count := r.uint(v.Member("length"))
	if count == 0 && keyed {
		return View{Shape: variable.Map}
	} else if count == 0 {
		return View{Shape: variable.Sequence}
	}
	root := v.Member("root").Variant()
	r.require(root.Err != nil || root.Has("__0"), "it claims %d elements and has no root", count)
	r.fail(root.Err)
	if r.err != nil {
		return View{}
	}
	pointer, height := leaf(root.Member("__0", "node"), dwarf.Pointer), r.uint(root.Member("__0", "height"))
	r.require(height < maxTreeDepth, "it claims %d elements in %d levels", count, height)
	node := r.At(0, r.pointee(pointer))
	keys, values, length := node.Member("keys"), node.Member("vals"), node.Member("len")
	r.fail(cmp.Or(keys.Err, values.Err, length.Err))
	tree := bTreeNodes{reader: r, root: r.addr(pointer), height: height, length: length, children: alignUp(node.Type.Size(), r.word)}
	tree.room, _ = keys.Type.Plain().Count()
	w := &walk[slot]{reader: r, count: count, places: tree.all, key: r.argument(v, 0), value: r.argument(v, 1), seek: tree.seek}
	keySize := w.key.Size()
	if !keyed {
		w.key, w.value, values = nil, w.key, keys
	}
	keysAt, valuesAt, valueSize := node.OffsetOf(keys), node.OffsetOf(values), w.value.Size()
	w.addresses = func(s slot) (key, value arch.Addr) {
		return s.node + arch.Addr(keysAt+s.index*keySize), s.node + arch.Addr(valuesAt+s.index*valueSize)
	}
	return w.view()
}

// bTreeNodes is a tree's layout. An inner node is a leaf that is followed by the pointers to its children.
type bTreeNodes struct {
	*reader
	root                   arch.Addr
	height, room, children uint64
	length                 value.Value // That of a node at 0.
}

func (t bTreeNodes) entries(node arch.Addr) (uint64, error) {
	length, err := t.length.Part(uint64(node), t.length.Type).Uint()
	if err == nil && length > t.room {
		return 0, fmt.Errorf("%w: a node claims %d entries", variable.ErrCorrupt, length)
	}
	return length, err
}

func (t bTreeNodes) child(s slot) (arch.Addr, error) {
	return t.Memory.Pointer(s.node + arch.Addr(t.children+s.index*t.word))
}

func (t bTreeNodes) all(yield func(slot, error) bool) {
	inOrder(t.root, func(node arch.Addr, depth, _ uint64) (uint64, bool, error) {
		length, err := t.entries(node)
		return length, depth == t.height, err
	}, t.child)(yield)
}

func (t bTreeNodes) seek(_ *key, compare func(slot) order) (s slot, found bool) {
	s.node = t.root
	for range t.height + 1 {
		length, _ := t.entries(s.node)
		for s.index = 0; s.index < length && compare(s) != less; s.index++ {
			if compare(s) == equal {
				return s, true
			}
		}
		s.node, _ = t.child(s) // Where that is missing, so are its entries.
	}
	return s, false
}

// counted reads an Rc or an Arc: two counts, and then the value, which may be unsized.
func counted(r *reader, v value.Value) View {
	pointer := v.Member("ptr", "pointer")
	box := r.addr(leaf(pointer, dwarf.Pointer))
	strong, err := r.Memory.Uint(box, int(r.word))
	r.fail(err)
	var view View
	if _, isWide := widePointee(pointer.Type.Plain()); isWide {
		view = r.wrap(r.unsized(pointer).Member("data|value"), "")
	} else {
		held := r.argument(v, 0)
		view = r.wrap(r.At(box+arch.Addr(alignUp(2*r.word, held.Alignment())), held), "")
	}
	view.Note = fmt.Sprintf("strong count %d", strong)
	return view
}

func refCell(r *reader, v value.Value) View {
	switch borrows := int32(r.uint(leaf(v.Member("borrow"), dwarf.Integer))); {
	case borrows < 0:
		return r.wrap(v.Member("value"), "mutably borrowed")
	case borrows > 0:
		return r.wrap(v.Member("value"), "borrowed")
	}
	return r.wrap(v.Member("value"), "")
}

func lock(r *reader, v value.Value) View {
	var states []string
	if r.uint(leaf(v.Member("inner"), dwarf.Integer)) != 0 {
		states = append(states, "locked")
	}
	if poisoned, _ := leaf(v.Member("poison"), dwarf.Integer).Uint(); poisoned != 0 {
		states = append(states, "poisoned")
	}
	return r.wrap(v.Member("data"), strings.Join(states, ", "))
}
