package golang

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"reflect"
	"strings"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/image/objfile"
	"cairn/engine/internal/runtimes/records"
)

// types are the descriptors that the collector and package reflect work from, so stripping leaves them.
type types struct {
	file    *objfile.File
	start   objfile.Addr // The runtime's moduledata.types, from which names are counted.
	data    []byte       // From there on.
	shifted bool         // Go 1.18 keeps a flag in the lowest bit of a field's offset.
}

// descriptor is the runtime's abi.Type.
type descriptor struct {
	size uint64
	kind reflect.Kind
	name string
	rest binread.Cursor // What its kind adds.
}

// findTypes gives them with that of runtime.g. The field of moduledata that they start at moves between releases,
// so it is known as the one under which that is found.
func findTypes(t *Table) (_ *types, g descriptor) {
	for _, field := range []int{37, 35, 36, 38, 39, 40} { // Since Go 1.20, and before.
		start := t.moduleField(field)
		found := &types{file: t.file, start: start, data: t.file.Loaded(start)}
		g = found.named("runtime.g")
		if guard, err := found.member(g, "stackguard0"); err == nil {
			found.shifted = guard.Offset == 4*uint64(t.arch.WordSize)
			return found, g
		}
	}
	return nil, descriptor{}
}

func (t *types) at(addr objfile.Addr) (d descriptor) {
	const extraStar, kindMask = 2, 31
	c := binread.New(t.file.Loaded(addr), t.file.Arch.Format)
	d.size, _, _ = c.Word(), c.Word(), c.U32()
	flags, _ := c.U8(), c.U16()
	d.kind, _, _ = reflect.Kind(c.U8()&kindMask), c.Word(), c.Word()
	name, _ := c.U32(), c.U32()
	if c.Err() != nil {
		return descriptor{}
	}
	d.name, d.rest = t.nameAt(t.start+objfile.Addr(name)), c
	if flags&extraStar != 0 {
		d.name = strings.TrimPrefix(d.name, "*")
	}
	return d
}

func (t *types) nameAt(addr objfile.Addr) string {
	const longest = 1 << 12
	c := binread.New(t.file.Loaded(addr), t.file.Arch.Format)
	c.Skip(1) // Its flags.
	name := c.CountedULEB()
	return string(name[:min(len(name), longest)])
}

// named finds a type by the offset of its name, which it shares with the pointer to it.
func (t *types) named(name string) descriptor {
	word := t.file.Arch.WordSize
	text := append(binary.AppendUvarint([]byte{0}, uint64(1+len(name))), "*"+name...)
	offset := bytes.Index(t.data, text)
	if offset < 0 {
		return descriptor{}
	}
	nameField, key := 4*word+8, t.file.Arch.Encode(uint64(offset), 4)
	for at := 0; ; at++ {
		found := bytes.Index(t.data[at:], key)
		if found < 0 {
			return descriptor{}
		}
		at += found
		if addr := t.start + objfile.Addr(at-nameField); at >= nameField && addr%objfile.Addr(word) == 0 {
			if d := t.at(addr); d.name == name {
				return d
			}
		}
	}
}

// field gives the type and the offset of a struct's field. Its kind is invalid where there is none.
func (t *types) field(of descriptor, name string) (d descriptor, offset uint64) {
	const mostFields = 1 << 10
	if of.kind != reflect.Struct {
		return d, 0
	}
	_, list, count := of.rest.Word(), objfile.Addr(of.rest.Word()), of.rest.Word()
	c := binread.New(t.file.Loaded(list), t.file.Arch.Format)
	for range min(count, mostFields) {
		called, kind, offset := objfile.Addr(c.Word()), objfile.Addr(c.Word()), c.Word()
		if t.shifted {
			offset >>= 1
		}
		if c.Err() == nil && t.nameAt(called) == name {
			return t.at(kind), offset
		}
	}
	return d, 0
}

// member follows a path of names between dots.
func (t *types) member(of descriptor, path string) (m records.Member, err error) {
	d := of
	for name := range strings.SplitSeq(path, ".") {
		var offset uint64
		d, offset = t.field(d, name)
		m = records.Member{Offset: m.Offset + offset, Size: d.size}
	}
	if d.kind == reflect.Invalid || m.Size > of.size || m.Offset > of.size-m.Size {
		return records.Member{}, fmt.Errorf("the runtime's %s has no field %s", of.name, path)
	}
	return m, nil
}

// pointee gives the type that a struct's field points to.
func (t *types) pointee(of descriptor, name string) descriptor {
	if pointer, _ := t.field(of, name); pointer.kind == reflect.Pointer {
		return t.at(objfile.Addr(pointer.rest.Word()))
	}
	return descriptor{}
}
