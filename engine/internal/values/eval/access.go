package eval

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math/big"

	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/pretty"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// maxFollowed is how many pointers and wrappers are looked through for a member.
const maxFollowed = 8

var errTooIndirect = errors.New("it is behind too many pointers")

// member looks through references, pointers and wrappers, so that "." and "->" both serve.
func (p *parser) member(v value.Value, name string) value.Value {
	if isDigit(name) {
		name = "__" + name // A field of a Rust tuple.
	}
	for range maxFollowed {
		v = v.Referent().Complete()
		if v.Type == dwarf.VoidType && v.Err != nil {
			return v
		}
		if v.Type.Plain().Kind == dwarf.Pointer {
			v = v.Deref()
			continue
		}
		if member, found := v.Lookup(name); found {
			return member
		}
		if member, found := v.Actual().Lookup(name); found {
			return member
		}
		if v.Has("__" + name) { // gcc's name for a capture.
			return v.Member("__" + name)
		}
		if v.Err != nil && pretty.IsFormatted(v) {
			return p.Missing(dwarf.VoidType, v.Err) // What it stands for may have the member.
		}
		view := pretty.Of(v, false)
		if view.StandsFor != nil && view.Err == nil {
			v = view.StandsFor()
			continue
		}
		if view.Shape != variable.Wrapper || view.Err != nil {
			if v.Type.Plain().Incomplete {
				return v
			}
			return v.Member(name)
		}
		v = view.Inner
	}
	return p.Missing(dwarf.VoidType, errTooIndirect)
}

// pointedTo gives the object that a pointer or a reference leads to, and leaves any other as it is.
func pointedTo(v value.Value) value.Value {
	v = v.Referent()
	if v.Type.Plain().Kind == dwarf.Pointer {
		return v.Deref()
	}
	return v
}

func (p *parser) deref(v value.Value) value.Value {
	switch t := v.Referent().Type.Plain(); {
	case t.Kind == dwarf.Array:
		return v.Referent().Complete().Index(0)
	case t.Kind == dwarf.Pointer && t.Elem().Plain().Kind == dwarf.Void:
		return p.Missing(dwarf.VoidType, errors.New("a void pointer must be cast first"))
	case t.Kind == dwarf.Struct && v.Err != nil:
		return p.Missing(dwarf.VoidType, v.Err)
	case t.Kind == dwarf.Struct:
		if inner, view := pretty.Unwrapped(v); view.Err != nil {
			return p.Missing(dwarf.VoidType, view.Err)
		} else if view.Shape == variable.Pointer {
			return inner.Deref()
		} else if inner.Type.Plain() != v.Referent().Complete().Type.Plain() {
			return inner
		}
	}
	return v.Referent().Deref()
}

func (p *parser) addressOf(v value.Value) value.Value {
	v = v.Referent()
	if v.Type.Plain().DataLocation().Present() {
		v = v.Complete()
	}
	return v.AddressOf()
}

func (p *parser) index(v, index value.Value) value.Value {
	if t := v.Referent().Type.Plain(); t.Kind == dwarf.Array && p.script != nil {
		return p.element(v.Referent().Complete(), index)
	}
	v, view := pretty.Unwrapped(v)
	for i := 0; i < maxFollowed && view.Shape == variable.Pointer && v.Type.Plain().Language() == dwarf.Rust && v.Deref().Type.Plain().Kind >= dwarf.Array; i++ {
		v, view = pretty.Unwrapped(v.Deref())
	}
	switch {
	case v.Type.Plain().Kind == dwarf.Array:
		return p.element(v.Complete(), index)
	case view.Err != nil:
		return p.Missing(v.Type.Plain().Elem(), view.Err)
	case view.Shape == variable.Map:
		return p.lookup(view, index)
	case view.Shape == variable.Pointer:
		return p.deref(p.operate("+", v, index))
	}
	n, err := p.whole(index)
	switch {
	case err != nil:
		return p.Missing(dwarf.VoidType, err)
	case view.Shape != variable.Sequence && view.Shape != variable.Tuple && view.Shape != variable.String:
		return p.Missing(dwarf.VoidType, fmt.Errorf("%s has no elements", v.Type.Name()))
	case !n.IsUint64() || n.Uint64() >= view.Len:
		return p.Missing(dwarf.VoidType, fmt.Errorf("index %v is outside its %d elements", n, view.Len))
	}
	return p.itemAt(view, n.Uint64())
}

// element takes a subscript as the array's language does, from its lower bound on.
func (p *parser) element(array, index value.Value) value.Value {
	n, err := p.whole(index)
	if err := cmp.Or(array.Err, err); err != nil {
		return p.Missing(array.Type.Plain().Elem(), err)
	}
	d := array.Type.Plain().Dimension()
	switch i := new(big.Int).Sub(n, big.NewInt(d.First)); {
	case i.IsInt64() && (array.IsOpenEnded() || p.script != nil || (i.Sign() >= 0 && i.Uint64() < d.Count)):
		return array.Index(uint64(i.Int64()))
	case d.First != 0:
		return p.Missing(dwarf.VoidType, fmt.Errorf("index %v is outside its bounds %d:%d", n, d.First, d.First+int64(d.Count)-1))
	}
	return p.Missing(dwarf.VoidType, fmt.Errorf("index %v is outside its %d elements", n, d.Count))
}

// candidates yields the items that may have a key, or be an element.
func candidates(view pretty.View, wanted value.Value) iter.Seq[pretty.Item] {
	if view.Search == nil {
		return view.Items(0)
	}
	return func(yield func(pretty.Item) bool) { view.Search(wanted, yield) }
}

func (p *parser) lookup(entries pretty.View, key value.Value) value.Value {
	for item := range candidates(entries, key) {
		if item.Key == nil {
			return item.Value // The map is damaged.
		}
		if same, err := p.truth(p.operate("==", *item.Key, key)); err != nil {
			return p.Missing(item.Value.Type, err)
		} else if same {
			return item.Value
		}
	}
	return p.Missing(dwarf.VoidType, errors.New("the map has no such key"))
}

// repeat is gdb's @: an array that begins with a value.
func (p *parser) repeat(first, count value.Value) value.Value {
	n, err := p.whole(count)
	first = first.Referent().Complete()
	addr, inMemory := first.Address()
	switch {
	case first.Err != nil:
		return first
	case err != nil:
	case !inMemory:
		err = errors.New("only what is in memory can begin an array")
	case !n.IsUint64() || n.Sign() == 0 || n.Uint64() > pretty.MaxElements:
		err = fmt.Errorf("an array cannot have %v elements", n)
	default:
		return p.At(addr, dwarf.ArrayOf(first.Type, n.Uint64()))
	}
	return p.Missing(dwarf.VoidType, err)
}
