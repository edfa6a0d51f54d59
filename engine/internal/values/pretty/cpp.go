package pretty

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// cppFormatter picks the formatter for a template of libstdc++ or libc++, or nil.
// Where members go by several names, libstdc++'s come first.
func cppFormatter(template string) formatter {
	switch template {
	case "std::__cxx11::basic_string":
		return gnuString
	case "std::__1::basic_string":
		return llvmString
	case "__gnu_cxx::__normal_iterator":
		return member("_M_current")
	}
	switch name, standard := strings.CutPrefix(names.Short(template), "std::"); {
	case !standard:
		return libraryFormatter(template)
	case name == "basic_string_view":
		return stringView
	case name == "tuple":
		return tuple
	case name == "optional":
		return optional
	case name == "variant":
		return variant
	case name == "unique_ptr":
		return uniquePointer
	case name == "shared_ptr", name == "weak_ptr":
		return sharedPointer
	case name == "reference_wrapper":
		return referenceWrapper
	case name == "atomic":
		return atomicValue
	case name == "chrono::duration":
		return duration
	case name == "chrono::time_point":
		return member("__d|__d_")
	case name == "mutex", name == "recursive_mutex", name == "timed_mutex" && template == "std::timed_mutex":
		return member("_M_mutex|__m_")
	default:
		return cppContainer(name)
	}
}

// wordAt reads a word of an object whose members may not be described.
func (r *reader) wordAt(v value.Value, index uint64) uint64 {
	data, err := v.Part(index*r.word, dwarf.VoidType).Bytes(r.word)
	r.fail(err)
	return r.Memory.Arch.Uint(data)
}

var characterWidths = map[string]uint64{"char": 1, "unsigned char": 1, "char8_t": 1, "char16_t": 2, "char32_t": 4, "wchar_t": 4}

func (r *reader) characterWidth(v value.Value) uint64 {
	width, known := characterWidths[speltArgument(v.Type, 0)]
	if !known {
		r.fail(value.ErrNoMember)
	}
	return max(width, 1)
}

// gnuString reads {allocator, pointer, length, buffer or capacity}, which is fixed by the library's ABI.
func gnuString(r *reader, v value.Value) View {
	width, start := r.characterWidth(v), v.Type.Size()-2*r.word-16
	if v.Has("_M_dataplus", "_M_p") {
		pointer := v.Member("_M_dataplus", "_M_p")
		r.pointee(pointer)
		start = v.OffsetOf(pointer)
	}
	v = v.Part(start, dwarf.VoidType)
	data, length := arch.Addr(r.wordAt(v, 0)), r.wordAt(v, 1)
	if self, inMemory := v.Address(); inMemory {
		capacity := 15 / width
		if !r.same(data, self+arch.Addr(2*r.word)) {
			capacity = r.wordAt(v, 2)
		}
		r.require(length <= capacity && data != 0, "it claims %d characters in room for %d at %#x", length, capacity, uint64(data))
	}
	return r.text(data, length, width)
}

// llvmString reads {capacity, length, pointer}, or a length byte and the text, as one bit of the first byte says.
func llvmString(r *reader, v value.Value) View {
	width := r.characterWidth(v)
	if v.Has("__r_|__rep_") && first(v.Member("__r_|__rep_")).Has("__l", "__data_") {
		pointer := first(v.Member("__r_|__rep_")).Member("__l", "__data_")
		r.pointee(pointer)
		if v.OffsetOf(pointer) != 2*r.word { // The library was built with its other layout.
			r.fail(value.ErrNoMember)
		}
	}
	first, err := v.Bytes(1)
	r.fail(err)
	if err != nil {
		return View{}
	}
	long, length, capacity := first[0]&1 != 0, uint64(first[0]>>1), r.wordAt(v, 0)
	if r.Memory.Arch.BigEndian {
		long, length = first[0]&0x80 != 0, uint64(first[0])
	}
	if !long {
		r.require((length+1)*width < 3*r.word, "it claims %d characters within itself", length)
		return stringOf(v.Part(width, dwarf.VoidType), length, width)
	}
	length = r.wordAt(v, 1)
	r.require(length < capacity, "it claims %d characters in room for %d", length, capacity)
	return r.text(arch.Addr(r.wordAt(v, 2)), length, width)
}

func stringView(r *reader, v value.Value) View {
	return r.text(r.addr(v.Member("_M_str|__data_|__data")), r.uint(v.Member("_M_len|__size_|__size")), r.characterWidth(v))
}

// tupleElements finds the leaves among a tuple's bases. Each has its position in its name.
func tupleElements(v value.Value) []value.Value {
	const most = 1024
	leaves := map[int]value.Value{}
	for queue, steps := []value.Value{v}, 0; len(queue) > 0 && steps < most; queue, steps = queue[1:], steps+1 {
		node := queue[0].Complete()
		template, _, _ := strings.Cut(node.Type.Plain().Entry.Name(), "<")
		members := node.Type.Plain().Members()
		for i := range members {
			if template == "_Head_base" || template == "__tuple_leaf" {
				position, _ := strconv.Atoi(speltArgument(node.Type, 0))
				leaves[position] = node.Field(&members[i]) // An empty element is a base.
			} else if !members[i].Static {
				queue = append(queue, node.Field(&members[i]))
			}
		}
	}
	var elements []value.Value
	for leaf, found := leaves[0]; found; leaf, found = leaves[len(elements)] {
		elements = append(elements, leaf)
	}
	return elements
}

func tuple(_ *reader, v value.Value) View {
	elements := tupleElements(v)
	return View{Shape: variable.Tuple, Len: uint64(len(elements)), At: func(i uint64) Item { return Item{Value: elements[i]} }}
}

func optional(r *reader, v value.Value) View {
	holder := v
	if v.Has("_M_payload") {
		holder = v.Member("_M_payload")
	}
	engaged := r.uint(holder.Member("_M_engaged|__engaged_"))
	r.require(engaged <= 1, "its flag is %d", engaged)
	if engaged == 0 {
		return phrase("nullopt")
	}
	if v.Has("__val_") {
		return r.wrap(v.Member("__val_"), "")
	}
	return r.wrap(holder.Member("_M_payload", "_M_value"), "")
}

func variant(r *reader, v value.Value) View {
	if !v.Has("_M_index") {
		v = v.Member("__impl_|__impl")
	}
	field := v.Member("_M_index|__index")
	index := r.uint(field)
	if index == math.MaxUint64>>(64-8*min(max(field.Type.Size(), 1), 8)) {
		return phrase("valueless")
	}
	storage := v.Member("_M_u|__data")
	for i := uint64(0); i < index && storage.Has("_M_first|__head") && i < maxFields; i++ {
		storage = storage.Member("_M_rest|__tail")
	}
	note := fmt.Sprintf("index %d", index)
	switch {
	case storage.Has("__head"):
		return r.wrap(storage.Member("__head", "__value"), note)
	case storage.Has("_M_first"):
		return r.wrap(storage.Part(0, r.argument(storage.Member("_M_first"), 0)), note)
	}
	r.require(false, "it has no alternative %d", index)
	return View{}
}

// first looks into libc++'s compressed pairs, which later releases have dropped.
func first(v value.Value) value.Value {
	if v.Has("__value_") {
		return v.Member("__value_")
	}
	return v
}

func uniquePointer(r *reader, v value.Value) View {
	if !v.Has("_M_t") {
		return r.wrap(first(v.Member("__ptr_")), "")
	}
	elements := tupleElements(v.Member("_M_t"))
	if len(elements) == 0 {
		r.fail(value.ErrNoMember)
		return View{}
	}
	return r.wrap(elements[0], "")
}

// sharedPointer reads the count behind the control block's table pointer, as the block's type is often only declared.
func sharedPointer(r *reader, v value.Value) View {
	pointer, block, size, bias := v.Member("_M_ptr|__ptr_"), v.Member("_M_refcount", "_M_pi"), 4, uint64(0)
	if v.Has("__cntrl_") {
		block, size, bias = v.Member("__cntrl_"), int(r.word), 1
	}
	control, err := block.Uint()
	if err != nil || control == 0 {
		return r.wrap(pointer, "")
	}
	count, err := r.Memory.Uint(arch.Addr(control+r.word), size)
	count = uint64(uint32(count + bias))
	switch {
	case err != nil:
		return r.wrap(pointer, "use count unknown")
	case count == 0:
		return phrase("expired")
	}
	return r.wrap(pointer, fmt.Sprintf("use count %d", count))
}

func referenceWrapper(r *reader, v value.Value) View {
	return r.wrap(v.Member("_M_data|__f_").Deref(), "")
}

func atomicValue(r *reader, v value.Value) View {
	if v.Has("_M_base|_M_b|__a_") {
		v = v.Member("_M_base|_M_b|__a_")
	}
	return r.wrap(v.Member("_M_i|_M_p|_M_fp|__a_value"), "")
}

func duration(r *reader, v value.Value) View {
	parts := append(names.Arguments(speltArgument(v.Type, 1)), "1") // Later releases of gcc leave out the default denominator.
	if len(parts) == 1 {
		r.fail(value.ErrNoMember)
		return View{}
	}
	ratio := names.Numeral(parts[0]) + ", " + names.Numeral(parts[1])
	unit, known := map[string]string{
		"1, 1000000000": "ns", "1, 1000000": "µs", "1, 1000": "ms", "1, 1": "s", "60, 1": "min", "3600, 1": "h", "86400, 1": "d",
	}[ratio]
	if !known {
		unit = "[" + strings.ReplaceAll(ratio, ", ", "/") + "]s"
	}
	count := v.Member("__r|__rep_")
	if count.Type.Plain().Kind > dwarf.Float {
		r.fail(value.ErrNoMember)
	}
	var amount View
	showScalar(&amount, count, false)
	r.fail(amount.Err)
	return phrase(cmp.Or(amount.Number, amount.Text) + unit)
}

func isPthreadMutex(t *dwarf.Type) bool {
	return slices.ContainsFunc(t.Members(), func(m dwarf.Member) bool {
		return m.Name == "__data" && m.Type.Plain().Entry.Name() == "__pthread_mutex_s"
	})
}

func pthreadMutex(r *reader, v value.Value) View {
	switch owner := r.uint(v.Member("__data", "__owner")); {
	case r.uint(v.Member("__data", "__lock")) == 0:
		return phrase("unlocked")
	case owner == 0:
		return phrase("locked")
	default:
		return phrase(fmt.Sprintf("locked by thread %d", owner))
	}
}
