package hotspot

import (
	"errors"
	"fmt"
	"unicode/utf16"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/values/variable"
)

// heap is how this JVM lays out its objects.
type heap struct {
	span
	narrow       bool // References are compressed to four bytes.
	narrowClass  bool // So are the pointers to classes.
	compact      bool // Those lie within the mark word.
	oops, klass  compression
	mirrored     arch.Addr // The offset in a java.lang.Class of the class that it stands for.
	unfollowable error     // Why no reference can be followed.
	moving       bool      // The collector was at work, with the threads of Java at a halt.
}

type compression struct {
	base  arch.Addr
	shift uint64
}

func (c compression) expand(narrow uint64) arch.Addr {
	if narrow == 0 {
		return 0
	}
	return c.base + arch.Addr(narrow<<c.shift)
}

var (
	errMoving   = errors.New("the collector was moving objects")
	errNoObject = fmt.Errorf("it refers to no object: %w", variable.ErrCorrupt)
)

func (r *reader) readHeap() heap {
	h := heap{
		narrow: r.flag("UseCompressedOops") != 0, narrowClass: r.flag("UseCompressedClassPointers") != 0,
		compact: r.flag("UseCompactObjectHeaders") != 0, mirrored: r.static("java_lang_Class::_klass_offset"),
	}
	oops, klass := "CompressedOops::", "CompressedKlassPointers::"
	if r.release < 25 {
		oops, klass = oops+"_narrow_oop.", klass+"_narrow_klass."
	}
	h.oops = compression{r.static(oops + "_base"), uint64(r.static(oops + "_shift"))}
	h.klass = compression{r.static(klass + "_base"), uint64(r.static(klass + "_shift"))}
	own := r.At(r.static("Universe::_collectedHeap"), "CollectedHeap")
	if own.Addr == 0 { // The JVM failed as it started.
		return h
	}
	reserved := r.At(own.Place("_reserved"), "MemRegion")
	h.span = span{reserved.Pointer("_start"), reserved.Pointer("_start") + word*reserved.Pointer("_word_size")}
	for _, name := range []string{"_is_gc_active", "_is_stw_gc_active"} {
		h.moving = h.moving || r.layouts.has("CollectedHeap", name) && own.Flag(name)
	}
	for flag, collector := range map[string]string{"UseZGC": "ZGC", "UseShenandoahGC": "Shenandoah"} {
		if r.flag(flag) != 0 {
			h.unfollowable = errors.New(collector + " moves objects while the program runs, so its references are not followed")
		}
	}
	return h
}

// object is one in the heap. Null has no class.
type object struct {
	addr  arch.Addr
	class *class
	parts map[arch.Addr]value // In place of memory, where the compiler has dissolved it. By offset, or by index in an array.
}

// object reads the header at addr.
func (r *reader) object(addr arch.Addr) object {
	if addr == 0 {
		return object{}
	}
	if r.heap.moving {
		r.Fail(errMoving)
	}
	return r.objectInMotion(addr)
}

// objectInMotion is object for those who can tell whether they have found the right one.
func (r *reader) objectInMotion(addr arch.Addr) object {
	r.Fail(r.heap.unfollowable)
	if !r.heap.has(addr) || addr%word != 0 {
		r.Fail(errNoObject)
	}
	var klass arch.Addr
	switch {
	case r.heap.compact:
		klass = r.heap.klass.expand(r.Uint(addr, word) >> uint64(r.constant("markWord::klass_shift")))
	case r.heap.narrowClass:
		klass = r.heap.klass.expand(r.Uint(addr+word, 4))
	default:
		klass = r.slot(addr, 1)
	}
	if r.Err != nil {
		return object{}
	}
	if c := r.class(klass); r.Err == nil {
		return object{addr: addr, class: c}
	}
	return object{}
}

// reference reads one from an object.
func (r *reader) reference(at arch.Addr) arch.Addr {
	if r.heap.narrow {
		return r.heap.oops.expand(r.Uint(at, 4))
	}
	return r.Pointer(at)
}

// handle reads the reference behind an OopHandle, which is never compressed.
func (r *reader) handle(at arch.Addr) arch.Addr {
	const tags = word - 1
	if slot := r.Pointer(at) &^ tags; slot != 0 {
		return r.Pointer(slot)
	}
	return 0
}

func (h *heap) sizeOf(kind byte) uint64 {
	switch kind {
	case 'Z', 'B':
		return 1
	case 'C', 'S':
		return 2
	case 'I', 'F':
		return 4
	case 'J', 'D':
		return 8
	}
	if h.narrow {
		return 4
	}
	return word
}

// load reads a field or an element.
func (v *vm) load(at arch.Addr, descriptor string) value {
	r, loaded := v.reader(), value{descriptor: descriptor, at: at, origin: variable.Memory}
	if loaded.isReference() {
		loaded.bits = uint64(r.reference(at))
	} else {
		loaded.bits = r.Uint(at, v.heap.sizeOf(descriptor[0]))
	}
	loaded.err = r.Err
	return loaded
}

func (o object) is(class string) bool { return o.class != nil && o.class.name == class }

// hasField is for those that only some releases have.
func (r *reader) hasField(o object, name string) bool {
	_, has := r.fieldsOf(o.class).byName[name]
	return has
}

// field reads a field that the library's class is known to have.
func (r *reader) field(o object, name string) value {
	if o.class == nil {
		r.Fail(variable.ErrCorrupt)
		return value{}
	}
	f, found := r.fieldsOf(o.class).byName[name]
	if !found {
		r.Fail(fmt.Errorf("%s has no field %s", o.class.name, name))
		return value{}
	}
	v := r.valueOf(o, f)
	r.Fail(v.err)
	return v
}

func (v *vm) valueOf(o object, f field) value {
	if o.parts != nil {
		return o.parts[f.offset]
	}
	return v.load(o.addr+f.offset, f.descriptor)
}

// number reads a field that is a whole number.
func (r *reader) number(o object, name string) int64 {
	if v := r.field(o, name); r.Err == nil {
		return v.int()
	}
	return 0
}

// follow gives the object that a field refers to.
func (r *reader) follow(o object, name string) object { return r.open(r.field(o, name)) }

// open gives the object that a value refers to.
func (r *reader) open(v value) object {
	r.Fail(v.err)
	switch {
	case r.Err != nil:
		return object{}
	case v.dissolved != nil:
		return v.dissolved(r)
	}
	return r.object(arch.Addr(v.bits))
}

// statics gives the object that holds a class's static fields: its java.lang.Class.
func (r *reader) statics(c *class) arch.Addr {
	return r.handle(r.At(c.addr, "Klass").Place("_java_mirror"))
}

// staticField gives the object that a static field refers to, or null where the class is not loaded.
func (r *reader) staticField(c *class, name string) object {
	if c == nil {
		return object{}
	}
	for _, f := range r.fieldsOf(c).statics {
		if f.name == name {
			return r.open(r.load(r.statics(c)+f.offset, f.descriptor))
		}
	}
	return object{}
}

// elements is an array's contents.
type elements struct {
	*vm
	length     uint64
	first      arch.Addr
	descriptor string
	parts      map[arch.Addr]value
}

// elementsOf takes null for an empty array.
func (r *reader) elementsOf(array object) elements {
	if array.class == nil {
		return elements{}
	}
	if !array.class.isArray() || len(array.class.internal) < 2 {
		r.Fail(variable.ErrCorrupt)
		return elements{}
	}
	e := elements{vm: r.vm, descriptor: array.class.internal[1:], parts: array.parts, length: uint64(len(array.parts))}
	if array.parts != nil {
		return e
	}
	const headerShift = 16 // Within a layout helper.
	lengthAt := arch.Addr(2 * word)
	if r.heap.compact {
		lengthAt = word
	} else if r.heap.narrowClass {
		lengthAt = word + 4
	}
	e.length, e.first = r.Uint(array.addr+lengthAt, 4), array.addr+arch.Addr(uint8(array.class.layout>>headerShift))
	if e.length >= 1<<31 || e.first+arch.Addr(e.length*r.heap.sizeOf(e.descriptor[0])) > r.heap.end {
		r.Fail(variable.ErrCorrupt)
		return elements{}
	}
	return e
}

func (e elements) at(index uint64) value {
	switch {
	case index >= e.length:
		return value{err: variable.ErrCorrupt}
	case e.parts != nil:
		return e.parts[arch.Addr(index)]
	}
	return e.load(e.first+arch.Addr(index*e.heap.sizeOf(e.descriptor[0])), e.descriptor)
}

// characters are those of a String or a StringBuilder.
type characters struct {
	elements
	length uint64
	wide   bool // They are in UTF-16, not Latin-1.
}

func (r *reader) charactersOf(bytes object, coder int64) characters {
	c := characters{elements: r.elementsOf(bytes), wide: coder != 0}
	c.length = c.elements.length >> (coder & 1)
	if !bytes.is("byte[]") || bytes.parts != nil {
		r.Fail(variable.ErrCorrupt)
	}
	return c
}

// read is a render.Characters.
func (c characters) read(limit uint64) (text []byte, whole bool, err error) {
	size := 1
	if c.wide {
		size = 2
	}
	data, err := c.memory.Bytes(c.first, min(c.length, limit)*uint64(size))
	units := make([]uint16, 0, len(data)/size)
	for cursor := binread.New(data, c.memory.Arch.Format); cursor.More(); {
		units = append(units, uint16(cursor.Uint(size)))
	}
	if last := len(units) - 1; c.length > limit && last >= 0 && units[last]>>10 == 0xd800>>10 { // Leave no half of a pair.
		units = units[:last]
	}
	return []byte(string(utf16.Decode(units))), c.length <= limit, err
}

// text reads a short String, such as a name. Null is "".
func (r *reader) text(s object) string {
	const longest = 1 << 10
	if s.class == nil {
		return ""
	}
	c := r.charactersOf(r.objectInMotion(arch.Addr(r.field(s, "value").bits)), r.number(s, "coder"))
	if r.Err != nil {
		return ""
	}
	text, _, err := c.read(longest)
	r.Fail(err)
	return string(text)
}
