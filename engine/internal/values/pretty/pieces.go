package pretty

import (
	"errors"
	"math"

	"cairn/engine/internal/values/render"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// Array is the view of count elements from a pointer on.
func Array(pointer value.Value, count uint64) View {
	r := readerOf(pointer)
	view := r.behind(pointer, count)
	view.Err = r.err
	return view
}

// String is the view of the count characters with which first begins, or of those up to a NUL. A null pointer has none.
func String(first value.Value, count, width uint64, terminated bool) View {
	r := readerOf(first)
	addr, inMemory := first.Address()
	switch isNull := errors.Is(first.Err, value.ErrNull); {
	case count == 0, isNull && terminated:
		return stringOf(first, 0, width)
	case terminated:
		read := characters{source: first, count: min(count, math.MaxUint32), width: width, terminated: true}.read
		return View{Shape: variable.String, Read: read, Err: first.Err}
	case inMemory, isNull:
		r.requireMapped(addr, count, width)
	default:
		r.fail(first.Err)
	}
	view := stringOf(first, count, width)
	view.Err = r.err
	return view
}

// Characters reads a string of any kind. It is nil for any other value.
func Characters(v value.Value) render.Characters {
	if read, err := charactersOf(v); err == nil {
		return read
	}
	return nil
}

func charactersOf(v value.Value) (render.Characters, error) {
	_, view := Unwrapped(v)
	if view.Shape == variable.Pointer {
		return pointedText(view.Inner), view.Err
	}
	return view.Read, view.Err
}

// Part gives the text that a value has at a depth within a line, and whether that leaves some of it out.
func Part(v value.Value, style variable.Style, depth int) (text string, cut bool) {
	return render.Printer[value.Value]{Style: style, Read: show}.Part(v, depth)
}
