package hotspot

import (
	"iter"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
)

// class is a Klass: a Java class, or the type of an array.
type class struct {
	addr, super arch.Addr
	internal    string // As class files write it: java/util/Map$Entry, or [I.
	name        string // As Java does: java.util.Map$Entry, or int[].
	layout      int32  // An instance's size, or else, if negative, how an array is laid out.
	err         error

	fields    lazy.Value[*fields]
	formatter lazy.Value[formatter]
}

// field is one of a class's.
type field struct {
	name, descriptor string
	offset           arch.Addr
	static           bool
	injected         bool // The runtime added it for its own use.
	synthetic        bool // The compiler did.
}

type fields struct {
	instance []field // With those of its superclasses first.
	written  []field // Of those, the ones that class files have.
	statics  []field
	// In byName a superclass's field hides a namesake, so that no subclass changes how the library's classes are read.
	// The class's own are also there behind a dot.
	byName map[string]field
	err    error
}

// Access flags, from chapter 4 of the JVM's specification.
const (
	accStatic    = 0x0008
	accNative    = 0x0100
	accSynthetic = 0x1000
)

func (r *reader) class(addr arch.Addr) *class {
	c := r.classes.Get(addr, func() *class {
		r := r.reader()
		k := r.At(addr, "Klass")
		c := &class{addr: addr, super: k.Pointer("_super"), internal: r.symbol(k.Pointer("_name")), layout: int32(k.Int("_layout_helper"))}
		r.require(c.isArray() == strings.HasPrefix(c.internal, "[") && k.Flag("_class_loader_data"))
		c.name, c.err = className(c.internal), r.Err
		return c
	})
	r.Fail(c.err)
	return c
}

func (c *class) isArray() bool { return c.layout < 0 }

// isHidden reports whether the runtime made the class, as it does for each lambda.
func (c *class) isHidden() bool { return strings.Contains(c.internal, "+0x") }

// simpleName is the name without its package.
func (c *class) simpleName() string { return c.name[strings.LastIndexByte(c.name, '.')+1:] }

func className(internal string) string {
	if strings.HasPrefix(internal, "[") {
		return typeName(internal)
	}
	return strings.Replace(strings.ReplaceAll(internal, "/", "."), "+0x", "/0x", 1)
}

// typeName writes a descriptor, such as [Ljava/lang/String;, as Java does.
func typeName(descriptor string) string {
	element := strings.TrimLeft(descriptor, "[")
	name := element
	if internal, isClass := strings.CutPrefix(element, "L"); isClass {
		name = className(strings.TrimSuffix(strings.TrimLeft(internal, "["), ";"))
	} else if i := strings.Index(primitives, element); len(element) == 1 && i >= 0 {
		name = [...]string{"boolean", "byte", "char", "short", "int", "float", "long", "double"}[i]
	}
	return name + strings.Repeat("[]", len(descriptor)-len(element))
}

const primitives = "ZBCSIFJD"

// ancestry yields a class and then its superclasses.
func (r *reader) ancestry(c *class) iter.Seq[*class] {
	return func(yield func(*class) bool) {
		for range maxBases {
			if r.Err != nil || !yield(c) || c.super == 0 {
				return
			}
			c = r.class(c.super)
		}
		r.require(false)
	}
}

// extends reports whether a class is the one with a name, or a subclass of it.
func (r *reader) extends(c *class, name string) bool {
	for ancestor := range r.ancestry(c) {
		if ancestor.name == name {
			return true
		}
	}
	return false
}

func (r *reader) fieldsOf(c *class) *fields {
	all := c.fields.Get(func() *fields {
		r, all := r.reader(), &fields{byName: map[string]field{}}
		for ancestor := range r.ancestry(c) {
			var own []field
			for _, f := range r.declaredFields(ancestor) {
				switch {
				case !f.static && ancestor == c:
					own, all.byName[f.name], all.byName["."+f.name] = append(own, f), f, f
				case !f.static:
					own, all.byName[f.name] = append(own, f), f
				case ancestor == c:
					all.statics = append(all.statics, f)
				}
			}
			all.instance = slices.Concat(own, all.instance)
		}
		all.written = slices.DeleteFunc(slices.Clone(all.instance), func(f field) bool { return f.injected })
		all.err = r.Err
		return all
	})
	r.Fail(all.err)
	return all
}

// declaredFields reads a class's own fields.
func (r *reader) declaredFields(c *class) (declared []field) {
	if c.isArray() {
		return nil
	}
	k := r.At(c.addr, "InstanceKlass")
	pool := k.Follow("_constants", "ConstantPool")
	add := func(access, name, descriptor, offset uint32, injected bool) {
		text := func(index uint32) string {
			if injected {
				return r.symbol(r.Element(r.staticAt("Symbol::_vm_symbols[0]"), uint64(index)))
			}
			return r.poolText(pool, uint64(index))
		}
		f := field{text(name), text(descriptor), arch.Addr(offset), access&accStatic != 0, injected, access&accSynthetic != 0}
		if r.Err == nil {
			declared = append(declared, f)
		}
	}
	if r.release < 21 {
		r.fieldArray(k, add)
	} else {
		r.fieldStream(k, add)
	}
	return declared
}

type fieldAdder func(access, name, descriptor, offset uint32, injected bool)

// fieldArray reads six numbers for each field. Behind those comes one more for each field that is generic.
func (r *reader) fieldArray(k record, add fieldAdder) {
	const columns, tagBits = 6, 2
	length, first := r.array(k.Pointer("_fields"))
	s := r.streamOf(first, 2*length)
	injected, generic := uint32(r.constant("JVM_ACC_FIELD_INTERNAL")), uint32(r.constant("JVM_ACC_FIELD_HAS_GENERIC_SIGNATURE"))
	for left := int64(length); left >= columns && r.Err == nil; left -= columns {
		access, name, descriptor, _, offset := uint32(s.U16()), uint32(s.U16()), uint32(s.U16()), s.U16(), s.U32()
		add(access, name, descriptor, offset>>tagBits, access&injected != 0)
		if access&generic != 0 {
			left--
		}
	}
}

func (r *reader) fieldStream(k record, add fieldAdder) {
	bit := func(name string) uint32 { return 1 << (r.constant("FieldInfo::FieldFlags::_ff_"+name) & 31) }
	injected, optional := bit("injected"), []uint32{bit("initialized"), bit("generic"), bit("contended")}
	length, first := r.array(k.Pointer("_fieldinfo_stream"))
	s := r.streamOf(first, length)
	for range s.count() + s.count() { // The declared ones, and the injected.
		name, descriptor, offset, access, flags := s.uint(), s.uint(), s.uint(), s.uint(), s.uint()
		add(access, name, descriptor, offset, flags&injected != 0)
		for _, flag := range optional {
			if flags&flag != 0 {
				s.uint()
			}
		}
	}
	r.done(&s)
}

// poolText reads a name from a constant pool.
func (r *reader) poolText(pool record, index uint64) string {
	r.require(index < pool.Uint("_length"))
	return r.symbol(r.Element(pool.Addr+r.sizeOf("ConstantPool"), index))
}

// bootClass finds a class of the boot loader, or gives nil where that has not loaded it.
func (r *reader) bootClass(internal string) *class {
	all := r.boot.Get(func() map[string]arch.Addr {
		const mostClasses = 1 << 17
		r, all := r.reader(), map[string]arch.Addr{}
		object := r.At(r.static("vmClasses::_klasses[static_cast<int>(vmClassID::Object_klass_knum)]"), "Klass")
		k := object.Follow("_class_loader_data", "ClassLoaderData").Follow("_klasses", "Klass")
		for hops := 0; k.Addr != 0 && hops < mostClasses; k, hops = k.Follow("_next_link", "Klass"), hops+1 {
			all[r.symbol(k.Pointer("_name"))] = k.Addr
		}
		return all
	})
	if addr, loaded := all[internal]; loaded {
		return r.class(addr)
	}
	return nil
}
