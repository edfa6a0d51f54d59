package pretty

import (
	"bytes"
	"errors"
	"strconv"
	"strings"
	"sync"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/values/value"
)

// Limits on a value's one line. Its parts and its whole text hold the rest.
const (
	// LineString is how many characters of a string are shown.
	LineString = 200
	lineWidth  = 120
	lineDepth  = 3
	maxWraps   = 16
)

// line writes a value as one line of its language.
type line struct {
	Style
	bytes.Buffer
	number string // Of the outermost value.
}

// lines spares a buffer for each of the millions of values that a report shows.
var lines = sync.Pool{New: func() any { return new(line) }}

func newLine(s Style) *line {
	l := lines.Get().(*line)
	l.Style, l.number = s, ""
	l.Reset()
	return l
}

func (l *line) release() { lines.Put(l) }

// unwrap follows wrappers to the view that has something to show.
func unwrap(v value.Value, raw bool) (value.Value, View) {
	var notes []string
	for range maxWraps {
		view := Of(v, raw)
		if view.Note != "" {
			notes = append(notes, view.Note)
		}
		if view.Shape != Wrapper || view.Err != nil {
			view.Note = strings.Join(notes, ", ")
			return v, view
		}
		v = view.Inner
	}
	return v, View{Err: errors.New("it wraps itself")}
}

// value writes a part of the line, or briefly why it is missing.
func (l *line) value(v value.Value, depth int) {
	if t := v.Type.Plain(); t.Incomplete && !strings.HasPrefix(t.Entry.Name(), "basic_string") {
		l.WriteString("{…}") // Its definition is looked for when it is opened.
		return
	}
	if t := v.Type.Plain(); t.Kind == dwarf.Reference && depth > 0 {
		if addr, err := v.Uint(); err == nil {
			l.WriteString("@" + arch.Addr(addr).String())
			return
		}
	}
	v, view := unwrap(v, l.Raw)
	switch err := l.view(v, &view, depth); {
	case errors.Is(err, expr.ErrOptimisedOut):
		l.WriteString("<optimised out>")
	case errors.Is(err, errCorrupt):
		l.WriteString("<corrupt>")
	case err != nil:
		l.WriteString("<unavailable>")
	}
}

// view writes nothing if it fails.
func (l *line) view(v value.Value, view *View, depth int) (err error) {
	var text, number string
	switch {
	case view.Err != nil:
		return view.Err
	case view.Shape == Scalar:
		text, number, err = scalarText(v, l.Hex)
	case view.Shape == Pointer:
		number, err = l.pointer(view, depth)
	case view.Shape == String:
		text, err = view.text.quoted(uint64(LineString >> min(depth, 2)))
	case view.Shape == Phrase:
		text = view.Label
	default:
		l.items(view, v.Type.Plain().Language() == dwarf.Rust, depth)
	}
	if l.WriteString(text); view.Note != "" && err == nil {
		l.WriteString(" (" + view.Note + ")")
	}
	if depth == 0 {
		l.number = number
	}
	return err
}

func (l *line) pointer(view *View, depth int) (number string, err error) {
	v := view.Inner
	addr, err := v.Uint()
	implicit := errors.Is(err, value.ErrImplicit)
	if err != nil && !implicit {
		return "", err
	} else if !implicit {
		number = strconv.FormatUint(addr, 10)
	}
	if text, isString := view.characters(); isString && !l.Raw {
		if quoted, err := text.quoted(uint64(LineString >> min(depth, 2))); err == nil {
			l.WriteString(quoted)
			return number, nil
		}
	}
	switch t := v.Type.Plain(); {
	case implicit && depth >= lineDepth:
		l.WriteString("&…")
	case implicit:
		l.WriteString("&")
		l.value(v.Deref(), depth+1)
	case t.Language() == dwarf.Rust && !l.Raw && depth < lineDepth && addr != 0 && isRustReference(t):
		l.value(v.Deref(), depth+1)
	default:
		l.WriteString(addressText(v.Context, arch.Addr(addr), t.Elem()))
		l.WriteString(pointeeNote(v.Deref(), depth))
	}
	return number, nil
}

func isRustReference(t *dwarf.Type) bool {
	return strings.HasPrefix(t.Name(), "&") || strings.HasPrefix(t.Name(), "Box<")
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

func (l *line) items(view *View, rust bool, depth int) {
	open, end, binds := "{", "}", " = "
	switch {
	case !rust:
	case view.Shape == Tuple && view.Len == 0 && view.Label != "":
		open, end = "", ""
	case view.Shape == Tuple:
		open, end = "(", ")"
	case view.Shape == Record:
		open, end, binds = " { ", " }", ": "
	case view.Shape == Map:
		binds = ": "
	default:
		open, end = "[", "]"
	}
	l.WriteString(view.Label + open)
	written, shape, count := 0, view.Shape, view.Len
	for item := range view.Items(0) {
		if item.Static {
			continue
		}
		if written++; written > 1 {
			l.WriteString(", ")
		}
		if l.Len() > lineWidth || depth >= lineDepth {
			if l.WriteString("…"); shape == Sequence || shape == Map {
				end += " (" + strconv.FormatUint(count, 10) + " in all)"
			}
			break
		}
		switch {
		case item.Key != nil && rust:
			l.value(*item.Key, depth+1)
			l.WriteString(binds)
		case item.Key != nil:
			l.WriteString("[")
			l.value(*item.Key, depth+1)
			l.WriteString("]" + binds)
		case shape == Record && !item.Base:
			l.WriteString(item.Name + binds)
		}
		l.value(item.Value, depth+1)
	}
	l.WriteString(end)
}
