package pretty

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

func abseilFormatter(name string) formatter {
	switch name {
	case "flat_hash_map", "flat_hash_set", "node_hash_map", "node_hash_set":
		return func(r *reader, v value.Value) View {
			return swissTable(r, v, r.payload(v, name), strings.HasPrefix(name, "node"))
		}
	case "btree_map", "btree_multimap", "btree_set", "btree_multiset":
		return func(r *reader, v value.Value) View { return abseilTree(r, v.Member("tree_"), r.payload(v, name)) }
	case "Status":
		return status
	case "StatusOr":
		return statusOr
	}
	return nil
}

// swissFields finds a table's bookkeeping, which nearly every release has moved or packed anew.
func (r *reader) swissFields(v value.Value) (fields value.Value, size, capacity uint64) {
	if v.Has("ctrl_") {
		return v, r.uint(v.Member("size_")), r.uint(v.Member("capacity_"))
	}
	fields = v.Member("settings_", "value")
	if packed := fields.Member("inline_data_"); packed.Has("data_") {
		data, capacity := packed.Member("data_"), r.uint(packed.Member("capacity_internal_"))
		if data.Width() == 56 { // The capacity is a logarithm, and the seed has 8 bits and not 16.
			return fields, r.uint(data) >> 9, 1<<min(capacity, 63) - 1
		}
		return fields, r.uint(data) >> 17, capacity
	}
	count, limit := fields.Member("size_"), fields.Member("capacity_")
	switch {
	case fields.Has("compressed_tuple_") && !fields.Has("size_"):
		size = r.uint(fields.Member("compressed_tuple_", "value"))
	case count.Has("data_"):
		size = r.uint(count.Member("data_")) >> 17
	case fields.OffsetOf(count) > fields.OffsetOf(limit): // When it moved there, it gained a flag.
		size = r.uint(count) >> 1
	default:
		size = r.uint(count)
	}
	return fields, size, r.uint(limit)
}

func isFullSlot(mark uint64) bool { return mark < 0x80 }

// swissTable reads an array of slots, and beside it a byte for each that marks it as full or not.
func swissTable(r *reader, v value.Value, p payload, boxed bool) View {
	fields, size, capacity := r.swissFields(v)
	slotSize, alignment := r.entrySize(p), p.alignment()
	if boxed {
		slotSize, alignment = r.word, r.word
	}
	var control, slots arch.Addr
	storage := fields.Member("heap_or_soo_")
	isSingle := storage.Err == nil && capacity == 1
	switch {
	case isSingle && slotSize <= storage.Type.Size() && alignment <= r.word:
		slots = r.address(storage)
	case storage.Err == nil:
		control = arch.Addr(r.wordAt(storage.Member("heap", "control"), 0))
		slots = arch.Addr(r.wordAt(storage.Member("heap", "slot_array"), 0))
	default:
		control, slots = r.addr(fields.Member("ctrl_|control_")), r.addr(fields.Member("slots_"))
	}
	r.require(size == 0 || (size <= capacity && capacity&(capacity+1) == 0), "it claims %d elements in room for %d", size, capacity)
	if size > 0 {
		r.requireMapped(slots, capacity, slotSize)
	}
	full := r.occupied(control, capacity, 1, isFullSlot)
	if isSingle {
		full = func(yield func(uint64, error) bool) { yield(0, nil) }
	}
	return r.nodal(size, func(yield func(arch.Addr, error) bool) {
		for i, err := range full {
			slot := slots + arch.Addr(i*slotSize)
			if boxed && err == nil {
				slot, err = r.Memory.Pointer(slot)
			}
			if !yield(slot, err) {
				return
			}
		}
	}, p)
}

// abseilNodes is the layout of a B-tree's nodes, which have no members: a parent, a generation under sanitizers,
// the bytes {position, start, finish, capacity of a leaf}, slots, and in an inner node children.
type abseilNodes struct {
	*reader
	counts, slots, children uint64 // Offsets.
	slotSize, most          uint64
}

func (r *reader) abseilNodes(p payload, counts uint64) abseilNodes {
	const targetSize, leastSlots = 256, 4
	n := abseilNodes{reader: r, counts: counts, slots: alignUp(counts+4, p.alignment()), slotSize: max(r.entrySize(p), 1)}
	n.most = max((targetSize-min(n.slots, targetSize))/n.slotSize, leastSlots)
	n.children = alignUp(n.slots+n.most*n.slotSize, r.word)
	return n
}

// header reads a node that should be at a position among its parent's children.
func (n abseilNodes) header(node arch.Addr, depth, position uint64) (count uint64, isLeaf bool, err error) {
	b, err := n.Memory.Bytes(node+arch.Addr(n.counts), 4)
	if err != nil {
		return 0, false, err
	}
	if uint64(b[0]) != position || b[1] != 0 || b[2] == 0 || uint64(b[2]) > n.most || depth == maxTreeDepth {
		err = fmt.Errorf("%w: there is no node of its tree at %v", variable.ErrCorrupt, node)
	}
	return uint64(b[2]), b[3] != 0, err
}

func (n abseilNodes) child(s slot) (arch.Addr, error) {
	return n.Memory.Pointer(s.node + arch.Addr(n.children+s.index*n.word))
}

func (n abseilNodes) entry(s slot) arch.Addr { return s.node + arch.Addr(n.slots+s.index*n.slotSize) }

func abseilTree(r *reader, tree value.Value, p payload) View {
	rootField := tree.Member("root_")
	if rootField.Has("value") { // Earlier releases kept it in a tuple.
		rootField = rootField.Member("value")
	}
	root, size, layout := r.addr(rootField), r.uint(tree.Member("size_")), r.abseilNodes(p, r.word)
	if _, _, err := layout.header(root, 0, 0); err != nil {
		layout = r.abseilNodes(p, r.word+4)
	}
	return r.nodal(size, located(inOrder(root, layout.header, layout.child), layout.entry), p)
}

var statusCodes = [...]string{
	"OK", "CANCELLED", "UNKNOWN", "INVALID_ARGUMENT", "DEADLINE_EXCEEDED", "NOT_FOUND", "ALREADY_EXISTS", "PERMISSION_DENIED",
	"RESOURCE_EXHAUSTED", "FAILED_PRECONDITION", "ABORTED", "OUT_OF_RANGE", "UNIMPLEMENTED", "INTERNAL", "UNAVAILABLE",
	"DATA_LOSS", "UNAUTHENTICATED",
}

func statusCode(code uint64) string {
	if code < uint64(len(statusCodes)) {
		return statusCodes[code]
	}
	return "code " + strconv.FormatUint(code, 10)
}

// status reads a word that is a code above two flags, or points to {references, code, message}.
// Releases disagree on what the low bit means, but no pointer is as small as a code.
func status(r *reader, v value.Value) View {
	const leastPointer, movedFrom = 4096, 2
	rep := r.uint(v.Member("rep_"))
	switch {
	case rep < leastPointer && rep&movedFrom != 0:
		return phrase("moved from")
	case rep < leastPointer:
		return phrase(statusCode(rep >> 2))
	}
	details := arch.Addr(rep &^ 1)
	r.requirePointer(details)
	code, unit := statusCode(r.uintAt(details, 4, 4)), v.Type.Plain().Entry.Unit
	text := facts(v.Type).related.Get(func() *dwarf.Type {
		return cmp.Or(unit.TypeNamed("std::string"), unit.TypeNamed("std::basic_string<char>"))
	})
	if text == nil {
		return View{Text: code, Note: "the type of its message is not described"}
	}
	message := r.At(details+8, text)
	return View{Shape: variable.Record, Len: 1, At: func(uint64) Item { return Item{Name: "message", Value: message} },
		Describe: func(style variable.Style, depth int) (string, bool) {
			quoted, cut := Part(message, style, depth)
			return code + ": " + quoted, cut
		}}
}

func statusOr(r *reader, v value.Value) View {
	if r.uint(v.Member("status_", "rep_")) <= 1 {
		return r.wrap(v.Member("data_"), "")
	}
	return r.wrap(v.Member("status_"), "")
}
