package ecma

import (
	"fmt"
	"strings"

	"cairn/engine/internal/base/binread"
)

// Element is the sort of a type: partition II, section 23.1.16.
type Element uint8

// The sorts of type.
const (
	Void Element = iota + 1
	Bool
	Char
	Int8
	Uint8
	Int16
	Uint16
	Int32
	Uint32
	Int64
	Uint64
	Float32
	Float64
	String
	Pointer
	ByRef
	Struct // Enums too.
	Class
	ClassParameter
	Array // Of several dimensions.
	Instance
	TypedRef
	_
	IntPtr
	UintPtr
	_
	FunctionPointer
	Object
	Vector // An array of one dimension.
	MethodParameter
	requiredModifier
	optionalModifier
	pinned Element = 0x45
)

// Type is a type as a signature or the runtime describes it. Its zero is an unknown type.
type Type struct {
	Element Element // Never Instance or a parameter, unless that is not bound.
	Name    string  // As C# writes it.
	Target  *Type   // Of a Pointer or ByRef.
	Class   uint64  // Of a Struct: the runtime's handle, where known.
}

var keywords = [...]string{
	Void: "void", Bool: "bool", Char: "char", Int8: "sbyte", Uint8: "byte", Int16: "short", Uint16: "ushort", Int32: "int", Uint32: "uint",
	Int64: "long", Uint64: "ulong", Float32: "float", Float64: "double", String: "string", TypedRef: "System.TypedReference",
	IntPtr: "System.IntPtr", UintPtr: "System.UIntPtr", FunctionPointer: "delegate*", Object: "object",
}

// Builtin gives the type that an element stands for alone, if there is one.
func Builtin(element Element) (Type, bool) {
	if int(element) >= len(keywords) || keywords[element] == "" {
		return Type{}, false
	}
	return Type{Element: element, Name: keywords[element]}, true
}

// PointerTo gives a Pointer or ByRef to t.
func (t Type) PointerTo(element Element) Type {
	if element == ByRef {
		return Type{Element: ByRef, Name: "ref " + t.Name, Target: &t}
	}
	return Type{Element: Pointer, Name: t.Name + "*", Target: &t}
}

// ArrayOf gives an array of t with so many dimensions.
func (t Type) ArrayOf(rank uint8) Type {
	return Type{Element: Array, Name: t.Name + "[" + strings.Repeat(",", int(max(rank, 1)-1)) + "]"}
}

// Instantiated writes a generic name with its arguments, if it has any.
func Instantiated(name string, arguments []Type) string {
	if len(arguments) == 0 {
		return name
	}
	names := make([]string, len(arguments))
	for i, argument := range arguments {
		names[i] = argument.Name
	}
	return name + "<" + strings.Join(names, ", ") + ">"
}

// Context binds the type parameters of a method and of its class.
type Context struct{ Class, Method []Type }

// Signature is what a method takes.
type Signature struct {
	HasThis    bool
	Parameters []Type
}

type signatureReader struct {
	binread.Cursor
	assembly *Assembly
	context  Context
}

// Signature gives a method's signature.
func (a *Assembly) Signature(method Token, context Context) Signature {
	r := signatureReader{a.blob(a.cell(methodTable, method.Row(), 4)), a, context}
	return r.method(0)
}

// Locals gives the types of a method's locals, by slot.
func (a *Assembly) Locals(method Token, context Context) []Type {
	const fatHeader = 3
	body := a.loaded(a.cell(methodTable, method.Row(), 0))
	if body.U16()&3 != fatHeader {
		return nil
	}
	body.Skip(6)
	r := signatureReader{a.blob(a.cell(signatureTable, Token(body.U32()).Row(), 0)), a, context}
	r.U8()
	return r.types(r.number(), 0)
}

func (r *signatureReader) number() uint32 { return Compressed(&r.Cursor) }

func (r *signatureReader) method(depth int) Signature {
	const generic, hasThis = 0x10, 0x20
	convention := r.U8()
	if convention&generic != 0 {
		r.number()
	}
	count := r.number()
	r.next(depth) // The result.
	return Signature{convention&hasThis != 0, r.types(count, depth)}
}

func (r *signatureReader) types(count uint32, depth int) (types []Type) {
	for ; count > 0 && r.More(); count-- {
		types = append(types, r.next(depth))
	}
	return types
}

func (r *signatureReader) next(depth int) Type {
	element := Element(r.U8())
	depth++
	if depth > maxNesting {
		r.Fail(errMetadata)
	}
	switch element {
	case requiredModifier, optionalModifier:
		r.number()
		return r.next(depth)
	case pinned:
		return r.next(depth)
	case Pointer, ByRef:
		return r.next(depth).PointerTo(element)
	case Struct, Class:
		coded := r.number()
		return Type{Element: element, Name: r.assembly.typeName(codedTables[typeDefOrRef][coded&1], coded>>2, 0)}
	case ClassParameter, MethodParameter:
		index, bound := r.number(), r.context.Class
		if element == MethodParameter {
			bound = r.context.Method
		}
		if index < uint32(len(bound)) {
			return bound[index]
		}
		return Type{Element: element, Name: fmt.Sprintf("T%d", index)}
	case Instance:
		generic := r.next(depth)
		generic.Name = Instantiated(generic.Name, r.types(r.number(), depth))
		return generic
	case Vector:
		return r.next(depth).ArrayOf(1)
	case Array:
		array := r.next(depth).ArrayOf(uint8(r.number()))
		for range 2 { // Sizes, then lower bounds.
			for n := r.number(); n > 0 && r.More(); n-- {
				r.number()
			}
		}
		return array
	case FunctionPointer:
		r.method(depth)
	}
	builtin, known := Builtin(element)
	if !known {
		r.Fail(errMetadata) // What follows cannot be told apart.
	}
	return builtin
}
