// Package pretty shows values as their programmers think of them. Each value gets a View of one of a few
// shapes; the libraries' containers get theirs from formatters, which find members by name.
// All work is bounded, whatever the memory holds.
package pretty

import (
	"errors"
	"fmt"
	"iter"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/values/value"
)

// Shape is how a value is laid before the reader.
type Shape uint8

// The shapes.
const (
	Scalar   Shape = iota
	Phrase         // Label says it all.
	String         // Characters.
	Record         // Named items.
	Tuple          // Items in a fixed order.
	Sequence       // Elements.
	Map            // Elements with keys.
	Pointer        // Inner is the pointer itself.
	Wrapper        // It stands for Inner.
)

// View is a value in one of the shapes, or the reason why it cannot be shown.
type View struct {
	Shape       Shape
	Label, Note string // Before and after the text.
	Inner       value.Value
	Len         uint64
	First       int64                             // The subscript of the first element.
	Items       func(start uint64) iter.Seq[Item] // An item with an error of damage is the last.
	Err         error

	text characters
}

// Item is a member, an element, or a map's entry.
type Item struct {
	Name   string
	Key    *value.Value
	Value  value.Value
	Base   bool
	Static bool
}

// errCorrupt marks a container whose own bookkeeping makes no sense.
var errCorrupt = errors.New("it is uninitialised or corrupt")

// formatter makes the view of one library type. The reader keeps its errors.
type formatter func(r *reader, v value.Value) View

// Of gives a value's view. A raw one is as the debug information has it.
func Of(v value.Value, raw bool) View {
	if v = v.Complete(); v.Err != nil {
		return View{Err: v.Err}
	}
	if format := facts(v.Type).format; format != nil && !raw {
		r := reader{Context: v.Context, word: uint64(v.Memory.Arch.WordSize)}
		view := format(&r, v)
		if view.Err = r.err; !errors.Is(r.err, value.ErrNoMember) {
			return view
		}
	}
	return plainView(v, raw)
}

// typeFacts is what is worked out once about a type.
type typeFacts struct {
	format    formatter
	fields    []field
	arguments lazy.Value[[]string]
	related   lazy.Value[*dwarf.Type] // One that its formatter needs, and that takes a search to find.
}

// speltArgument is one of a template's arguments as its name spells it, which even a declaration has, or "".
func speltArgument(t *dwarf.Type, index int) string {
	arguments := facts(t).arguments.Get(func() []string {
		arguments := names.Arguments(t.Plain().QualifiedName())
		for i, argument := range arguments {
			arguments[i] = names.Numeral(argument)
		}
		return arguments
	})
	if index < len(arguments) {
		return arguments[index]
	}
	return ""
}

func facts(t *dwarf.Type) *typeFacts {
	return t.Shown.Get(func() any {
		f := &typeFacts{fields: visibleFields(t.Plain())}
		switch plain := t.Plain(); {
		case plain.Language() == dwarf.Rust:
			f.format = rustFormatter(plain)
		case plain.Kind == dwarf.Union && isPthreadMutex(plain):
			f.format = pthreadMutex
		case plain.Kind == dwarf.Struct && isUnconstrained(plain):
			f.format = unconstrained
		case plain.Kind == dwarf.Struct:
			f.format = cppFormatter(names.Template(plain.QualifiedName()))
		}
		return f
	}).(*typeFacts)
}

// reader reads a container's bookkeeping, and keeps the first error. A view's items, which any goroutine may read, must not set it.
type reader struct {
	*value.Context
	word uint64
	err  error
}

// fail lets an unknown layout outrank any other error, as nothing read through it means anything.
func (r *reader) fail(err error) {
	if (err != nil && r.err == nil) || errors.Is(err, value.ErrNoMember) {
		r.err = err
	}
}

func (r *reader) uint(v value.Value) uint64 {
	if v.Type.Plain().Kind >= dwarf.Array {
		r.fail(value.ErrNoMember) // An allocator's own kind of pointer, or a newer wrapper.
	}
	n, err := v.Uint()
	r.fail(err)
	return n
}

func (r *reader) addr(v value.Value) arch.Addr { return arch.Addr(r.uint(v)) }

// same reports whether two pointers lead to one place, whatever their tags.
func (r *reader) same(a, b arch.Addr) bool {
	return r.Memory.Arch.Untagged(a) == r.Memory.Arch.Untagged(b)
}

// address gives where a part of the container itself lies.
func (r *reader) address(v value.Value) arch.Addr {
	addr, inMemory := v.Address()
	if r.fail(v.Err); !inMemory {
		r.fail(errors.New("the container is not in memory"))
	}
	return addr
}

func (r *reader) require(sound bool, format string, numbers ...uint64) {
	if !sound {
		args := []any{errCorrupt}
		for _, n := range numbers {
			args = append(args, n)
		}
		r.fail(fmt.Errorf("%w: "+format, args...))
	}
}

// whole completes the type of a container's elements.
func (r *reader) whole(t *dwarf.Type) *dwarf.Type {
	whole, err := r.Whole(t)
	if r.fail(err); err != nil {
		return t
	}
	return whole
}

// pointee is the whole type that a pointer member points to.
func (r *reader) pointee(pointer value.Value) *dwarf.Type {
	if pointer.Type.Plain().Kind != dwarf.Pointer {
		r.fail(value.ErrNoMember) // An allocator's own kind of pointer.
	}
	return r.whole(pointer.Type.Plain().Elem())
}

// argument is the whole type of a template's argument.
func (r *reader) argument(v value.Value, index int) *dwarf.Type {
	arguments := v.Complete().Type.Plain().TemplateArguments()
	if index >= len(arguments) {
		r.fail(value.ErrNoMember)
		return dwarf.VoidType
	}
	return r.whole(arguments[index].Type())
}

func (r *reader) wrap(inner value.Value, note string) View {
	if errors.Is(inner.Err, value.ErrNoMember) {
		r.fail(inner.Err)
	}
	return View{Shape: Wrapper, Inner: inner, Note: note}
}

// member makes the formatter of a type that stands for one of its members.
func member(path ...string) formatter {
	return func(r *reader, v value.Value) View { return r.wrap(v.Member(path...), "") }
}

func phrase(text string) View { return View{Shape: Phrase, Label: text} }
