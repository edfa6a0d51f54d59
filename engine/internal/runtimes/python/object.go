package python

import (
	"cmp"
	"fmt"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/runtimes/records"
	"cairn/engine/internal/values/variable"
)

var (
	errCorrupt  = variable.ErrCorrupt
	errNull     = damage("the reference is null")
	errFreed    = damage("the object has been freed")
	errNoObject = damage("no object lies at its address")
)

// damage is a reason that counts as variable.ErrCorrupt.
type damage string

func (d damage) Error() string        { return string(d) }
func (d damage) Is(target error) bool { return target == errCorrupt }

// Bits of tp_flags.
const (
	flagInlineValues = 1 << 2 // From 3.13.
	flagManagedDict  = 1 << 4 // From 3.11.
	flagHeapType     = 1 << 9
	flagMetaclass    = 1 << 31
)

// Limits above what programs have, which damage would pass.
const (
	maxName      = 4096
	maxAncestors = 256
	maxItems     = 1 << 40
)

// object is one that has been checked. After an error, its class is nil.
type object struct {
	addr  arch.Addr
	class *class
}

func (o object) kind() kind {
	if o.class == nil {
		return kindNothing
	}
	return o.class.kind
}

// class is a type object.
type class struct {
	addr                arch.Addr
	err                 error
	name                string // tp_name
	flags               uint64
	basicSize, itemSize arch.Addr
	kind                kind // That of the nearest base whose layout is known.

	details lazy.Value[*classDetails]
}

// inPython reports whether a class statement made it. C's own heap types have their module in their name.
func (c *class) inPython() bool { return c.flags&flagHeapType != 0 && !strings.Contains(c.name, ".") }

// bareName is the class's __name__.
func (c *class) bareName() string { return c.name[strings.LastIndexByte(c.name, '.')+1:] }

// object checks that a live object lies at addr.
func (r *reader) object(addr arch.Addr) object {
	if addr == 0 {
		r.Fail(errNull)
	} else if addr%word != 0 {
		r.Fail(errNoObject)
	}
	header := r.At(addr, "PyObject")
	alive, typeAddr := r.isAlive(header), header.Pointer("ob_type")
	if r.Err != nil {
		return object{}
	}
	c := r.classAt(typeAddr)
	r.Fail(c.err)
	if !alive {
		r.Fail(errFreed)
	}
	if r.Err != nil {
		return object{}
	}
	return object{addr, c}
}

// peek is object for what may be none. It leaves no error.
func (r *reader) peek(addr arch.Addr) object {
	before := r.Err
	defer func() { r.Err = before }()
	return r.object(addr)
}

// expect is object for one that must be of a kind.
func (r *reader) expect(addr arch.Addr, k kind) object {
	o := r.object(addr)
	if o.kind() != k {
		r.Fail(errCorrupt)
		return object{}
	}
	return o
}

// isAlive goes by the count of references. The allocators link a free block by its first word, which then looks like no count.
func (r *reader) isAlive(header records.Record) bool {
	if r.freeThreaded {
		const flagBits = 2
		return header.Uint("ob_ref_local") != 0 || header.Int("ob_ref_shared")>>flagBits > 0
	}
	const pointerBits = 0xfffe << 32 // Above the count, and below the flags that 3.14 has there.
	count := r.Uint(header.Addr, word)
	return count != 0 && count&pointerBits == 0
}

func (h *heap) classAt(addr arch.Addr) *class {
	return h.classes.Get(addr, func() *class {
		r := h.reader()
		t := r.At(addr, "PyTypeObject")
		c := &class{addr: addr, flags: t.Uint("tp_flags"), basicSize: t.Pointer("tp_basicsize"), itemSize: t.Pointer("tp_itemsize")}
		metaclass := t.As("PyObject").Follow("ob_type", "PyTypeObject")
		if metaclass.Uint("tp_flags")&flagMetaclass == 0 {
			c.err = errNoObject
			if r.Err != nil && r.memory.RegionAt(addr) != nil && r.memory.Held(addr) == nil {
				c.err = fmt.Errorf("its type cannot be read: %w", r.Err)
			}
			return c
		}
		c.name = r.cString(t.Pointer("tp_name"))
		for depth := 0; t.Addr != 0 && c.kind == kindNothing && depth < maxAncestors; depth++ {
			base := class{name: r.cString(t.Pointer("tp_name")), flags: t.Uint("tp_flags")}
			// Cython calls its own types generator and coroutine too, and only their code tells them apart.
			destructor := t.Pointer("tp_dealloc")
			isBuiltIn := destructor == 0 || h.start <= destructor && destructor < h.end
			if !base.inPython() && (isBuiltIn || strings.Contains(base.name, ".")) {
				c.kind = kindNamed(base.name)
			}
			t = t.Follow("tp_base", "PyTypeObject")
		}
		c.kind, c.err = cmp.Or(c.kind, kindObject), r.Err
		return c
	})
}

func (r *reader) cString(addr arch.Addr) string {
	if r.Err != nil {
		return ""
	}
	text, _, err := r.memory.CString(addr, maxName)
	r.Fail(err)
	return text
}

// size reads the ob_size of an object whose items it counts.
func (r *reader) size(o object) uint64 {
	size := r.At(o.addr, "PyVarObject").Uint("ob_size")
	if size > maxItems {
		r.Fail(errCorrupt)
		return 0
	}
	return size
}

// tuple reads the items of a short tuple, such as one of names.
func (r *reader) tuple(addr arch.Addr) []arch.Addr {
	const longest = 1 << 16
	o := r.expect(addr, kindTuple)
	size := r.size(o)
	if size > longest {
		r.Fail(errCorrupt)
	}
	return r.words(r.At(addr, "PyTupleObject").Place("ob_item"), size)
}

func (r *reader) words(addr arch.Addr, count uint64) []arch.Addr {
	data := r.Bytes(addr, count*word)
	words := make([]arch.Addr, len(data)/word)
	for i := range words {
		words[i] = arch.Addr(r.memory.Arch.Uint(data[i*word:][:word]))
	}
	return words
}
