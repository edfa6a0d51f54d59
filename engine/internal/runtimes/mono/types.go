package mono

import (
	"cairn/engine/arch"
	"cairn/engine/internal/runtimes/mono/ecma"
	"cairn/engine/internal/runtimes/records"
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
		r.Fail(records.ErrDamaged)
	}
	s := r.At(handle, "MonoType")
	element, data := ecma.Element(s.Uint("type")), s.Pointer("data.klass")
	depth++
	switch element {
	case ecma.Struct, ecma.Class:
		t = ecma.Type{Element: element, Name: r.className(r.At(data, "MonoClass"), depth), Class: uint64(data)}
	case ecma.Instance:
		instance := r.At(data, "MonoGenericClass")
		t = r.classType(instance.Follow("container_class", "MonoClass"), depth)
		t.Name, t.Class = r.instanceName(instance, depth), instance.Uint("cached_class")
	case ecma.Pointer:
		t = r.typeOf(data, depth).PointerTo(element)
	case ecma.Vector:
		t = r.classType(r.At(data, "MonoClass"), depth).ArrayOf(1)
	case ecma.Array:
		array := r.At(data, "MonoArrayType")
		t = r.classType(array.Follow("eklass", "MonoClass"), depth).ArrayOf(uint8(array.Uint("rank")))
	case ecma.ClassParameter, ecma.MethodParameter:
		// Code that several instances share knows of a parameter only how it is passed.
		parameter := r.At(data, "MonoGenericParam")
		t.Element = element
		if parameter.Flag("gshared_constraint") {
			t = r.typeOf(parameter.Pointer("gshared_constraint"), depth)
		}
		t.Name = r.text(parameter, "info.name")
	default:
		t, _ = ecma.Builtin(element)
	}
	if s.Flag("byref") {
		return t.PointerTo(ecma.ByRef)
	}
	return t
}

func (r *reader) classType(class record, depth int) ecma.Type {
	return r.typeOf(class.Place("_byval_arg"), depth)
}

func (r *reader) className(class record, depth int) string {
	if depth > maxNesting {
		r.Fail(records.ErrDamaged)
	}
	if class.Uint("class_kind") == genericInstance {
		return r.instanceName(class.As("MonoClassGenericInst").Follow("generic_class", "MonoGenericClass"), depth+1)
	}
	scope := r.text(class, "name_space")
	if outer := class.Follow("nested_in", "MonoClass"); outer.Addr != 0 {
		scope = r.className(outer, depth+1)
	}
	return ecma.Qualified(scope, r.text(class, "name"))
}

func (r *reader) instanceName(instance record, depth int) string {
	return ecma.Instantiated(r.className(instance.Follow("container_class", "MonoClass"), depth), r.arguments(instance.Pointer("context.class_inst"), depth))
}

// arguments translates a MonoGenericInst, which may be null.
func (r *reader) arguments(handle arch.Addr, depth int) (types []ecma.Type) {
	if handle != 0 {
		s := r.At(handle, "MonoGenericInst")
		for argument := range r.Each(s.Place("type_argv"), s.Uint("type_argc"), "MonoType") {
			types = append(types, r.typeOf(argument.Addr, depth))
		}
	}
	return types
}

// context gives the type arguments of a MonoMethod.
func (r *reader) context(handle record) ecma.Context {
	if handle.Addr == 0 || !handle.Flag("is_inflated") {
		return ecma.Context{}
	}
	inflated := handle.As("MonoMethodInflated")
	return ecma.Context{Class: r.arguments(inflated.Pointer("context.class_inst"), 0), Method: r.arguments(inflated.Pointer("context.method_inst"), 0)}
}

// structNamed finds the class of a value type that a signature names, or 0. Of several, it takes the one that image defines.
func (r *reader) structNamed(name string, image arch.Addr) arch.Addr {
	classes := r.structs.Get(r.reader().listStructs)[name]
	for _, class := range classes {
		if len(classes) == 1 || r.At(class, "MonoClass").Pointer("image") == image {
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
		own := r.reader()
		if class := own.At(handle, "MonoClass"); handle != 0 && class.Flag("valuetype") {
			if name := own.className(class, 0); own.Err == nil {
				structs[name] = append(structs[name], handle)
			}
		}
	}
	for image := range r.images() {
		for bucket := range r.Each(image.Pointer("class_cache.table"), image.Uint("class_cache.size"), "MonoClassDef") {
			for class := range bucket.Chain("next_class_cache") {
				add(class.Addr)
			}
		}
	}
	if sets := r.At(r.Pointer(r.global("image_sets")), "GPtrArray"); sets.Addr != 0 {
		for set := range r.Each(sets.Pointer("pdata"), sets.Uint("len"), "MonoImageSet") {
			table := set.Follow("gclass_cache", "MonoConcurrentHashTable").Follow("table", "MonoConcurrentHashTable->table")
			for i, pairs, count := uint64(0), table.Pointer("kvs"), table.Uint("table_size"); i < count && r.Proceed(); i++ {
				if instance := r.At(r.Element(pairs, 2*i+1), "MonoGenericClass"); instance.Addr != 0 {
					add(instance.Pointer("cached_class"))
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
	if class.Uint("class_kind") == genericInstance {
		return class.As("MonoClassGenericInst").Follow("generic_class", "MonoGenericClass").Follow("container_class", "MonoClass")
	}
	return class
}

// fields lists a class's instance fields, and then its bases'.
func (r *reader) fields(class record) (fields []field) {
	const static = 0x10
	size := arch.Addr(r.SizeOf("MonoClassField"))
	for class := range class.Chain("parent") {
		defined, first := definition(class), class.Pointer("fields")
		if kind := defined.Uint("class_kind"); first == 0 || kind != definedClass && kind != genericTemplate {
			continue
		}
		for i, count := arch.Addr(0), defined.As("MonoClassDef").Pointer("field_count"); i < count && r.Proceed(); i++ {
			f := r.At(first+i*size, "MonoClassField")
			if t := f.Follow("type", "MonoType"); t.Uint("attrs")&static == 0 {
				fields = append(fields, field{r.text(f, "name"), r.typeOf(t.Addr, 0), f.Pointer("offset")})
			}
		}
	}
	return fields
}
