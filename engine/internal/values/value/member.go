package value

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/number"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/expr"
)

// maxBases bounds the search for a member through base classes.
const maxBases = 1024

// Field is one of v's own members or bases.
func (v Value) Field(m *dwarf.Member) Value {
	switch {
	case m.Static:
		return v.variable(m.Entry)
	case m.Computed.Present() && v.Err == nil:
		addr, inMemory := v.Address()
		if !inMemory {
			return v.Missing(m.Type, errors.New("a virtual base cannot be found in an object that is not in memory"))
		}
		base, err := expr.Evaluate(m.Computed.Program(), v.Memory.Arch, v.Frame, uint64(addr))
		return Value{Context: v.Context, Type: m.Type, Err: err, addr: arch.Addr(base.Low)}
	}
	field := v.Part(m.Offset, m.Type)
	field.bitOffset, field.bits = uint8(m.BitOffset), uint8(m.Bits)
	if m.Type.Unresolved() || (m.Type.Kind == dwarf.Pointer && m.Type.Elem().IsString()) {
		return field.within(v, m)
	}
	return field
}

// variable locates a variable that v leads to. It keeps v's visualizer, which bounds the work that is under way.
func (v Value) variable(e dwarf.Entry) Value {
	found := v.Frame.Variable(e)
	if found.Visualizer != v.Visualizer {
		found.Context = new(*found.Context)
		found.Visualizer = v.Visualizer
	}
	return found
}

// Member follows a path of names, looking into bases and anonymous members too.
// Each step may give alternatives, as in "__size_|__size".
func (v Value) Member(path ...string) Value {
	member, missing := v.follow(path)
	if missing != "" {
		return v.Missing(dwarf.VoidType, fmt.Errorf("%s has %w: %s", member.Type.Name(), ErrNoMember, missing))
	}
	return member
}

// follow goes as far along a path as it can, and gives the step that is missing.
func (v Value) follow(path []string) (reached Value, missing string) {
steps:
	for _, step := range path {
		for name := range strings.SplitSeq(step, "|") {
			budget := maxBases
			if member, found := v.find(name, &budget); found {
				v = member
				continue steps
			}
		}
		return v, step
	}
	return v, ""
}

func (v Value) find(name string, budget *int) (Value, bool) {
	*budget--
	if *budget < 0 {
		return v, false
	}
	members := v.Complete().Type.Plain().Members()
	for i := range members {
		if members[i].Name == name {
			return v.Field(&members[i]), true
		}
	}
	for i := range members {
		if members[i].Name == "" && !members[i].Static {
			if member, found := v.Field(&members[i]).find(name, budget); found {
				return member, true
			}
		}
	}
	return v, false
}

// Lookup finds a member as C++ does: one in a derived class hides one in its virtual base, and two in unrelated bases are an error.
func (v Value) Lookup(name string) (member Value, found bool) {
	holders := v.holders(name, new(maxBases))
	for i := len(holders) - 1; i >= 0; i-- {
		hides := func(other Value) bool {
			base, isBase := other.Base(holders[i].Type)
			return isBase && base.addr == holders[i].addr
		}
		if slices.ContainsFunc(holders[:i], hides) || slices.ContainsFunc(holders[i+1:], hides) {
			holders = slices.Delete(holders, i, i+1)
		}
	}
	if len(holders) == 0 {
		return v, false
	}
	member = holders[0].Member(name)
	for _, other := range holders[1:] {
		if member.Err == nil && other.Member(name).addr != member.addr { // A static member is the same by every path.
			a, b := holders[0].Type.Name(), other.Type.Name()
			return v.Missing(dwarf.VoidType, fmt.Errorf("the bases %s and %s each have a member %s: cast to one", a, b, name)), true
		}
	}
	return member, true
}

// holders lists the parts of an object that themselves declare a member.
func (v Value) holders(name string, budget *int) (all []Value) {
	*budget--
	if *budget < 0 {
		return nil
	}
	members := v.Complete().Type.Plain().Members()
	if slices.ContainsFunc(members, func(m dwarf.Member) bool { return m.Name == name }) {
		return []Value{v}
	}
	for i := range members {
		if members[i].Name == "" && !members[i].Static {
			all = append(all, v.Field(&members[i]).holders(name, budget)...)
		}
	}
	return all
}

// Has reports whether Member would find a path.
func (v Value) Has(path ...string) bool {
	_, missing := v.follow(path)
	return missing == ""
}

// Index is an element of an array whose type is whole, counted from 0.
func (v Value) Index(i uint64) Value {
	array := v.Type.Plain()
	return v.Part(i*uint64(array.Dimension().Stride), array.Elem())
}

// Variant is the active case of a Rust enum. rustc describes the cases that cannot exist too, even with another's tag.
func (v Value) Variant() Value {
	tag, variants := v.Type.Plain().Variants()
	var bits number.Bits
	if tag != nil {
		var err error
		bits, err = v.Field(tag).Bits()
		if err != nil {
			return v.Missing(v.Type, err)
		}
	}
	for i := range variants {
		if variant := &variants[i]; !variant.Default && variant.Discriminant == bits && !variant.Type.Uninhabited() {
			return v.Field(&variant.Member)
		}
	}
	var active *dwarf.Member
	for i := range variants {
		if variant := &variants[i]; variant.Default && !variant.Type.Uninhabited() {
			if active != nil {
				return v.Missing(v.Type, errors.New("the debug information does not say which variant it holds"))
			}
			active = &variant.Member
		}
	}
	if active == nil {
		return v.Missing(v.Type, fmt.Errorf("it is uninitialised or corrupt: no variant has the tag %v", bits.Int(128, false)))
	}
	return v.Field(active)
}

// Table gives the address of a C++ object's virtual table, and the symbol of the table that it lies in.
func (v Value) Table() (table arch.Addr, symbol string, found bool) {
	addr, inMemory := v.Address()
	if t := v.Type.Plain(); !inMemory || t.Kind != dwarf.Struct || (!t.Incomplete && !t.Polymorphic()) {
		return 0, "", false
	}
	table, err := v.Memory.Pointer(addr)
	if err != nil {
		return 0, "", false
	}
	symbol, _, found = v.Program.SymbolAt(table - 1) // A class with no virtual functions points behind its table.
	return table, symbol, found && strings.HasPrefix(symbol, "_ZTV")
}

// Actual is the whole object, with its real class, of which v is a base. Where that is not known, it is v.
func (v Value) Actual() Value {
	v = v.Complete()
	if v.Err != nil {
		return v
	}
	table, _, found := v.Table()
	if !found {
		return v
	}
	class := v.Program.TypeWithTable(table, v.Type)
	toTop, err := v.Memory.Bytes(table.Add(-2*int64(v.Memory.Arch.WordSize)), uint64(v.Memory.Arch.WordSize))
	if class == nil || err != nil {
		return v
	}
	return v.At(v.addr.Add(v.Memory.Arch.Int(toTop)), class)
}

// Base finds the part of v that is of a class: v itself, or one of its bases.
func (v Value) Base(class *dwarf.Type) (Value, bool) {
	if class.Plain().Kind != dwarf.Struct {
		return v, false
	}
	for object := range v.Lineage() {
		if object.Err == nil && object.Type.Plain().QualifiedName() == class.Plain().QualifiedName() {
			return object, true
		}
	}
	return v, false
}

// Lineage yields v and then its bases, the nearest first.
func (v Value) Lineage() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for queue, i := []Value{v}, 0; i < len(queue) && i < maxBases; i++ {
			object := queue[i].Complete()
			if !yield(object) {
				return
			}
			for _, m := range object.Type.Plain().Members() {
				if m.Base {
					queue = append(queue, object.Field(&m))
				}
			}
		}
	}
}
