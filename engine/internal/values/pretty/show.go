package pretty

import (
	"errors"
	"strconv"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/values/render"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

var (
	rustNotation = render.Notation{
		Record: render.Brackets{Open: " { ", Close: " }", AfterKey: ": "}, Tuple: render.Brackets{Open: "(", Close: ")"},
		Map: render.Brackets{Open: "{", Close: "}", AfterKey: ": "}, Sequence: render.Brackets{Open: "[", Close: "]"},
		Dot: ".", Arrow: ".",
	}
	fortranNotation = render.Notation{Record: render.C.Record, Sequence: render.C.Sequence, Dot: "%", Arrow: "%"}
)

// show completes a value's view for the renderer.
func show(v value.Value, style variable.Style, depth int) (view View) {
	t := v.Type.Plain()
	if depth > 0 && t.Incomplete && v.As == nil && !strings.HasPrefix(t.Entry.Name(), "basic_string") && !value.NeedsNoDefinition(t) {
		return View{Text: "{…}", Cut: true} // Its definition is looked for when it is opened.
	}
	if depth > 0 && t.Kind == dwarf.Reference {
		if addr, err := v.Uint(); err == nil {
			view = phrase("@" + arch.Addr(addr).String())
			if isDangling(v, 0) {
				view.Note = freed
			}
			return view
		}
	}
	inner := unwrap(&view, v, style.Raw)
	dangles := holdsFreed(inner, &view)
	switch shown := inner.Type.Plain(); {
	case view.Err != nil, view.Describe != nil:
	case view.Shape == variable.Number:
		showScalar(&view, inner, style.Hex)
	case view.Shape == variable.Pointer:
		showPointer(&view, style, depth)
	case view.Shape == variable.String:
		showString(&view, inner, depth)
	case shown.Language() == dwarf.Rust:
		view.Notation = &rustNotation
	case view.Shape == variable.Record && shown.Entry.Unit.IsFortran():
		view.Notation = &fortranNotation
	}
	if view.Err == nil && (dangles || isDangling(v, view.Target)) {
		view.Note = strings.TrimPrefix(view.Note+", "+freed, ", ")
	}
	if depth > 0 {
		return view
	}
	if t.Kind == dwarf.Reference && view.Shape == variable.Record && !sameClass(t.Elem(), inner.Type) {
		view.Note = strings.TrimSuffix(inner.Type.Name()+", "+view.Note, ", ")
	}
	object := v.Referent()
	view.Type, view.Origin = v.Type.Name(), v.Origin()
	if view.Err == nil {
		view.Size = object.Complete().Type.Size()
	}
	if addr, inMemory := object.Address(); inMemory {
		view.Address = v.Memory.Arch.Untagged(addr)
	}
	return view
}

func sameClass(a, b *dwarf.Type) bool { return a.Plain().Name() == b.Plain().Name() }

func showPointer(view *View, style variable.Style, depth int) {
	v, t, raw := view.Inner, view.Inner.Type.Plain(), style.Raw
	addr, err := v.Uint()
	implicit := errors.Is(err, value.ErrImplicit)
	if err != nil && !implicit {
		view.Err = err
		return
	}
	pointee := v.Deref()
	view.Inner, view.Target = pointee, arch.Addr(addr)
	if depth == 0 && !implicit {
		view.Number = strconv.FormatUint(addr, 10)
	}
	if showForeign(view, v, style) {
		return
	}
	if depth == 0 && (raw || !IsText(t.Elem())) && opens(pointee) {
		view.Pointee = pointee.Actual
	}
	if pointee.Err == nil {
		view.Read = pointedText(v)
	}
	if view.Read != nil && !raw {
		view.Text, view.Cut, _ = render.Quote(view.Read, 0, render.StringLimit(depth)) // If it cannot be read, its address says more.
	}
	switch {
	case view.Text != "":
		view.Shape = variable.String
	case implicit:
		view.Label = "&"
	case raw || depth >= render.MaxDepth || addr == 0 || !isRustReference(t):
		view.Text = addressText(v.Context, view.Target, t.Elem()) + pointeeNote(pointee, depth)
		if view.Pointee != nil && !raw && previews(pointee) {
			text, cut := Part(pointee, style, 1)
			view.Text, view.Cut = view.Text+" "+text, cut
		}
	}
}

// previews is true of the types that files describe, and of GLib's, which programs know only by pointers.
func previews(pointee value.Value) bool {
	t := pointee.Type.Plain()
	return t.Kind == dwarf.Struct && (t.Entry.Name() == "_GHashTable" || (pointee.Visualizer != nil && pointee.Visualizer.Previews(pointee)))
}

// showForeign lets a pointer to a runtime's object read as that object.
func showForeign(view *View, pointer value.Value, style variable.Style) (shown bool) {
	if view.Target == 0 || style.Raw {
		return false
	}
	for _, runtime := range pointer.Foreign {
		if object, known := runtime.Object(view.Target, pointer.Type.Plain().Elem(), style); known {
			view.Text, view.Cut, view.Parts = object.Text, object.Cut, object.Parts
			return true
		}
	}
	return false
}

// opens reports whether there is anything to see behind a pointer.
func opens(pointee value.Value) bool {
	if kind := pointee.Type.Plain().Kind; errors.Is(pointee.Err, value.ErrNull) || kind == dwarf.Void || kind == dwarf.Procedure {
		return false
	}
	addr, inMemory := pointee.Address()
	return !inMemory || pointee.Memory.RegionAt(addr) != nil
}

func isRustReference(t *dwarf.Type) bool {
	return t.Language() == dwarf.Rust && (strings.HasPrefix(t.Name(), "&") || strings.HasPrefix(t.Name(), "Box<"))
}

// addressText gives an address, with the function or global that lies there.
func addressText(c *value.Context, addr arch.Addr, of *dwarf.Type) string {
	at := addr
	if of.Plain().Kind == dwarf.Procedure {
		at &= arch.Addr(c.Memory.Arch.CodeMask)
	}
	symbol, offset, found := c.Program.SymbolAt(at)
	switch {
	case !found:
		return addr.String()
	case offset > 0:
		return addr.String() + " <" + c.Program.Demangle(symbol) + "+" + strconv.FormatUint(offset, 10) + ">"
	}
	return addr.String() + " <" + c.Program.Demangle(symbol) + ">"
}

// pointeeNote tells what is surprising about a pointer's target: that there is none, or that its class is another.
func pointeeNote(pointee value.Value, depth int) string {
	addr, inMemory := pointee.Address()
	if !inMemory || depth > 0 || pointee.Type.Plain().Kind == dwarf.Void {
		return ""
	}
	if pointee.Memory.RegionAt(addr) == nil {
		return " (not mapped)"
	}
	if _, symbol, found := pointee.Table(); found && !pointee.Type.Plain().Incomplete {
		if class := names.ClassOfTable(symbol); !names.Same(class, pointee.Type.Plain().QualifiedName()) {
			return " (" + class + ")"
		}
	}
	return ""
}
