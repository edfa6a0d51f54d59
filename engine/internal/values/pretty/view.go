// Package pretty describes the values that DWARF has types for, as their programmers think of them. Each gets a View of one
// of a few shapes; the libraries' containers get theirs from formatters, which find members by name.
// All work is bounded, whatever the memory holds.
package pretty

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/values/render"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// View is what the renderer is told of a value. Here a pointer's Inner is the pointer itself, until it is shown.
type View = render.View[value.Value]

// Item is a member, an element, or a map's entry.
type Item = render.Item[value.Value]

// formatter makes the view of one library type. The reader keeps its errors.
type formatter func(r *reader, v value.Value) View

// Of gives a value's view. A raw one is as the debug information has it.
func Of(v value.Value, raw bool) View {
	v = v.Complete()
	if v.Err != nil {
		return View{Err: v.Err}
	}
	if as := v.As; as != nil {
		v.As = nil
		return as(v)
	}
	if v.Visualizer != nil && !raw {
		if view, fits := v.Visualizer.Visualize(v); fits {
			return view
		}
	}
	return Native(v, raw)
}

// Native is Of for a whole value, without the rules of files.
func Native(v value.Value, raw bool) View {
	if format := facts(v.Type).format; format != nil && !raw {
		r := readerOf(v)
		view := format(&r, v)
		view.Err = r.err
		if !errors.Is(r.err, value.ErrNoMember) {
			return view
		}
	}
	return plainView(v, raw)
}

// Unwrapped gives what a value stands for, such as a smart pointer's pointer, and its view.
func Unwrapped(v value.Value) (inner value.Value, view View) {
	inner = unwrap(&view, v, false)
	for i := 0; i < maxWrappers && view.StandsFor != nil && view.Err == nil; i++ {
		inner = unwrap(&view, view.StandsFor(), false)
	}
	if view.Elements != nil && view.Err == nil {
		read := view.Read
		view = *view.Elements
		view.Read = read
	}
	return inner, view
}

// Shown gives the view from which a value's children come.
func Shown(v value.Value) (view View) {
	unwrap(&view, v, false)
	return view
}

// IsFormatted reports whether a value's type is shown as something else than its members.
func IsFormatted(v value.Value) bool {
	return HasFormatter(v.Type) || (v.Visualizer != nil && v.Visualizer.Covers(v))
}

// HasFormatter reports whether a type is shown as something else than its members even without the rules of files.
func HasFormatter(t *dwarf.Type) bool { return facts(t).format != nil }

const maxWrappers = 16

// unwrap follows wrappers to the view that has something to show.
func unwrap(view *View, v value.Value, raw bool) value.Value {
	var notes []string
	for range maxWrappers {
		*view = Of(v, raw)
		if view.Note != "" {
			notes = append(notes, view.Note)
		}
		if view.Shape != variable.Wrapper || view.Err != nil {
			view.Note = strings.Join(notes, ", ")
			return v
		}
		v = view.Inner
	}
	view.Err = errors.New("it wraps itself")
	return v
}

// typeFacts is what is worked out once about a type.
type typeFacts struct {
	format    formatter
	fields    []field
	arguments lazy.Value[[]string]
	byName    lazy.Map[int, *dwarf.Type] // Its arguments, where only their names are given.
	related   lazy.Value[*dwarf.Type]    // One that its formatter needs, and that takes a search to find.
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

func readerOf(v value.Value) reader {
	return reader{Context: v.Context, word: uint64(v.Memory.Arch.WordSize)}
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
	r.fail(v.Err)
	if !inMemory {
		r.fail(errors.New("the container is not in memory"))
	}
	return addr
}

func (r *reader) require(sound bool, format string, numbers ...uint64) {
	if !sound {
		args := []any{variable.ErrCorrupt}
		for _, n := range numbers {
			args = append(args, n)
		}
		r.fail(fmt.Errorf("%w: "+format, args...))
	}
}

// whole completes the type of a container's elements.
func (r *reader) whole(t *dwarf.Type) *dwarf.Type {
	whole, err := r.Whole(t)
	r.fail(err)
	if err != nil {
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
	t := v.Complete().Type.Plain()
	if arguments := t.TemplateArguments(); index < len(arguments) {
		return r.whole(arguments[index].Type())
	}
	// gcc gives some templates no entries for their arguments.
	spelt := facts(t).byName.Get(index, func() *dwarf.Type {
		name := strings.TrimRight(speltArgument(t, index), "* ")
		named := t.Entry.Unit.TypeNamed(strings.TrimPrefix(name, "const "))
		for range strings.Count(speltArgument(t, index)[len(name):], "*") {
			named = dwarf.PointerTo(cmp.Or(named, dwarf.VoidType), int(r.word))
		}
		return named
	})
	if spelt == nil {
		r.fail(value.ErrNoMember)
		return dwarf.VoidType
	}
	return r.whole(spelt)
}

func (r *reader) wrap(inner value.Value, note string) View {
	if errors.Is(inner.Err, value.ErrNoMember) {
		r.fail(inner.Err)
	}
	return View{Shape: variable.Wrapper, Inner: inner, Note: note}
}

// member makes the formatter of a type that stands for one of its members.
func member(path ...string) formatter {
	return func(r *reader, v value.Value) View { return r.wrap(v.Member(path...), "") }
}

func phrase(text string) View { return View{Text: text} }
