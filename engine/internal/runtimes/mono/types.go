package mono

import (
	"cairn/engine/arch"
	"cairn/engine/internal/runtimes/mono/ecma"
)

// The kinds of MonoClass that are told apart.
const (
	definedClass    = 1
	genericTemplate = 2
	genericInstance = 3
)

// typeOf translates a MonoType.
func (r *reader) typeOf(handle arch.Addr, depth int) (t ecma.Type) {
	if depth == 0 {
		r.parts = 0
	}
	r.parts++
	if depth > maxNesting || r.parts > maxParts {
		r.fail(errEndless)
	}
	s := r.at(handle, "MonoType")
	element, data := ecma.Element(s.uint("type")), s.pointer("data.klass")
	depth++
	switch element {
	case ecma.Struct, ecma.Class:
		t = ecma.Type{Element: element, Name: r.className(r.at(data, "MonoClass"), depth), Class: uint64(data)}
	case ecma.Instance:
		instance := r.at(data, "MonoGenericClass")
		t = r.classType(instance.follow("container_class", "MonoClass"), depth)
		t.Name, t.Class = r.instanceName(instance, depth), instance.uint("cached_class")
	case ecma.Pointer:
		t = r.typeOf(data, depth).PointerTo(element)
	case ecma.Vector:
		t = r.classType(r.at(data, "MonoClass"), depth).ArrayOf(1)
	case ecma.Array:
		array := r.at(data, "MonoArrayType")
		t = r.classType(array.follow("eklass", "MonoClass"), depth).ArrayOf(uint8(array.uint("rank")))
	case ecma.ClassParameter, ecma.MethodParameter:
		// Code that several instances share knows of a parameter only how it is passed.
		parameter := r.at(data, "MonoGenericParam")
		t.Element = element
		if parameter.flag("gshared_constraint") {
			t = r.typeOf(parameter.pointer("gshared_constraint"), depth)
		}
		t.Name = parameter.text("info.name")
	default:
		t, _ = ecma.Builtin(element)
	}
	if s.flag("byref") {
		return t.PointerTo(ecma.ByRef)
	}
	return t
}

func (r *reader) classType(class record, depth int) ecma.Type {
	return r.typeOf(class.place("_byval_arg"), depth)
}

func (r *reader) className(class record, depth int) string {
	if depth > maxNesting {
		r.fail(errEndless)
	}
	if class.uint("class_kind") == genericInstance {
		return r.instanceName(class.as("MonoClassGenericInst").follow("generic_class", "MonoGenericClass"), depth+1)
	}
	scope := class.text("name_space")
	if outer := class.follow("nested_in", "MonoClass"); outer.addr != 0 {
		scope = r.className(outer, depth+1)
	}
	return ecma.Qualified(scope, class.text("name"))
}

func (r *reader) instanceName(instance record, depth int) string {
	return ecma.Instantiated(r.className(instance.follow("container_class", "MonoClass"), depth), r.arguments(instance.pointer("context.class_inst"), depth))
}

// arguments translates a MonoGenericInst, which may be null.
func (r *reader) arguments(handle arch.Addr, depth int) (types []ecma.Type) {
	if handle != 0 {
		s := r.at(handle, "MonoGenericInst")
		for argument := range r.each(s.place("type_argv"), s.uint("type_argc"), "MonoType") {
			types = append(types, r.typeOf(argument.addr, depth))
		}
	}
	return types
}

// context gives the type arguments of a MonoMethod.
func (r *reader) context(handle record) ecma.Context {
	if handle.addr == 0 || !handle.flag("is_inflated") {
		return ecma.Context{}
	}
	inflated := handle.as("MonoMethodInflated")
	return ecma.Context{Class: r.arguments(inflated.pointer("context.class_inst"), 0), Method: r.arguments(inflated.pointer("context.method_inst"), 0)}
}

// structNamed finds the class of a value type that a signature names, or 0. Of several, it takes the one that image defines.
func (r *reader) structNamed(name string, image arch.Addr) arch.Addr {
	classes := r.structs.Get(r.reader().listStructs)[name]
	for _, class := range classes {
		if len(classes) == 1 || r.at(class, "MonoClass").pointer("image") == image {
			return class
		}
	}
	return 0
}

// listStructs gives the value types that the runtime has loaded, by name.
func (r *reader) listStructs() map[string][]arch.Addr {
	structs := map[string][]arch.Addr{}
	add := func(handle arch.Addr) {
		// One that is half made spoils only itself.
		if class := r.reader().at(handle, "MonoClass"); handle != 0 && class.flag("valuetype") {
			if name := class.r.className(class, 0); class.r.err == nil {
				structs[name] = append(structs[name], handle)
			}
		}
	}
	for image := range r.images() {
		for bucket := range r.each(image.pointer("class_cache.table"), image.uint("class_cache.size"), "MonoClassDef") {
			for class := range bucket.chain("next_class_cache") {
				add(class.addr)
			}
		}
	}
	if sets := r.at(r.pointer(r.global("image_sets")), "GPtrArray"); sets.addr != 0 {
		for set := range r.each(sets.pointer("pdata"), sets.uint("len"), "MonoImageSet") {
			table := set.follow("gclass_cache", "MonoConcurrentHashTable").follow("table", "MonoConcurrentHashTable->table")
			for i, pairs, count := uint64(0), table.pointer("kvs"), table.uint("table_size"); i < count && r.proceed(); i++ {
				if instance := r.at(r.element(pairs, 2*i+1), "MonoGenericClass"); instance.addr != 0 {
					add(instance.pointer("cached_class"))
				}
			}
		}
	}
	return structs
}

// field is one of an object's. Its offset counts from the object's header, even in a struct that has none.
type field struct {
	name   string
	t      ecma.Type
	offset arch.Addr
}

// definition gives the class that a generic instance is made from, or else the class itself.
func definition(class record) record {
	if class.uint("class_kind") == genericInstance {
		return class.as("MonoClassGenericInst").follow("generic_class", "MonoGenericClass").follow("container_class", "MonoClass")
	}
	return class
}

// fields lists a class's instance fields, and then its bases'.
func (r *reader) fields(class record) (fields []field) {
	const static = 0x10
	size := arch.Addr(r.sizeOf("MonoClassField"))
	for class := range class.chain("parent") {
		defined, first := definition(class), class.pointer("fields")
		if kind := defined.uint("class_kind"); first == 0 || kind != definedClass && kind != genericTemplate {
			continue
		}
		for i, count := arch.Addr(0), defined.as("MonoClassDef").pointer("field_count"); i < count && r.proceed(); i++ {
			f := r.at(first+i*size, "MonoClassField")
			if t := f.follow("type", "MonoType"); t.uint("attrs")&static == 0 {
				fields = append(fields, field{f.text("name"), r.typeOf(t.addr, 0), f.pointer("offset")})
			}
		}
	}
	return fields
}
