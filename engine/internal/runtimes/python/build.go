package python

import (
	"errors"
	"fmt"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/image/objfile"
	"cairn/engine/internal/runtimes/records"
)

// exports is what an interpreter's file says of it, stripped or not.
type exports struct {
	runtime    arch.Addr // _PyRuntime
	release    arch.Addr // Py_Version, from 3.11.
	oldMinor   int       // Where there is no Py_Version: 9, 10, or 0 for what is older.
	evalStart  arch.Addr // Of _PyEval_EvalFrameDefault.
	evalEnd    arch.Addr
	typeType   arch.Addr // PyType_Type
	start, end arch.Addr // Of the whole file.
}

// exportsOf reports whether a file holds an interpreter.
func exportsOf(file *objfile.File, bias objfile.Bias) (e exports, found bool) {
	if file == nil || !file.Mentions("PyEval_EvalCode\x00") {
		return e, false
	}
	find := func(name string) (start, end arch.Addr) {
		if symbol, found := file.Symbols().First(name); found {
			return bias.ToProcess(symbol.Addr), bias.ToProcess(symbol.Addr) + arch.Addr(symbol.Size)
		}
		return 0, 0
	}
	if defined, _ := find("PyEval_EvalCode"); defined == 0 { // It only calls one.
		return e, false
	}
	e.runtime, _ = find("_PyRuntime")
	e.typeType, _ = find("PyType_Type")
	start, end := file.Span()
	e.start, e.end = bias.ToProcess(start), bias.ToProcess(end)
	e.release, _ = find("Py_Version")
	e.evalStart, e.evalEnd = find("_PyEval_EvalFrameDefault")
	switch {
	case file.Mentions("Py_NewRef\x00"):
		e.oldMinor = 10
	case file.Mentions("PyCMethod_New\x00"):
		e.oldMinor = 9
	}
	return e, true
}

// heap is the objects of one process, and what has been worked out about those that many others refer to.
type heap struct {
	*layout
	exports
	memory *memory.Space

	classes lazy.Map[arch.Addr, *class]
	codes   lazy.Map[arch.Addr, *code]
	library lazy.Value[string]
	recent  recent
}

// newest is the last minor version in the table.
const newest = 15

// recognise finds the layout of an interpreter. Its error completes a sentence about the target.
func recognise(space *memory.Space, e exports) (*heap, error) {
	const releaseCandidate = 0xc // The layouts are settled from then on.
	if a := space.Arch; a.WordSize != word || a.BigEndian {
		return nil, fmt.Errorf("Cairn does not read Python on %s", a.Name) //nolint:staticcheck // A name.
	}
	v := version{minor: e.oldMinor}
	if e.release != 0 {
		release, err := space.Uint(e.release, 4)
		if err != nil {
			return nil, fmt.Errorf("its version cannot be read: %w", err)
		}
		v.minor = int(release >> 16 & 0xff)
		if release>>24 != 3 || release>>4&0xf < releaseCandidate {
			return nil, fmt.Errorf("it is a preview or an unknown release, %#x", release)
		}
	}
	if v.minor >= 13 && v.minor <= newest {
		const cookie, freeThreadedAt = "xdebugpy", 16
		start, err := space.Bytes(e.runtime, freeThreadedAt+1)
		if err != nil {
			return nil, fmt.Errorf("its state cannot be read: %w", err)
		} else if !strings.HasPrefix(string(start), cookie) {
			return nil, errors.New("its table of offsets is damaged")
		}
		v.freeThreaded = start[freeThreadedAt] != 0
	}
	h := &heap{layout: layoutOf(v), exports: e, memory: space}
	switch {
	case v.minor == 0 || e.runtime == 0:
		return nil, fmt.Errorf("it is older than 3.9, and Cairn reads 3.9 to 3.%d", newest)
	case h.layout == nil:
		return nil, fmt.Errorf("it is %v, and Cairn reads 3.9 to 3.%d", v, newest)
	case v.minor >= 13:
		if err := h.adopt(h.reader().At(e.runtime, "_Py_DebugOffsets")); err != nil {
			return nil, err
		}
	}
	return h, h.reader().checkLayout()
}

// checkLayout tries the layout on the type of types, and on the main interpreter, whose threads must point back to it.
// A build with Py_TRACE_REFS fails, as its objects are longer.
func (r *reader) checkLayout() error {
	fits := r.classAt(r.typeType).name == "type"
	if interpreter := r.firstInterpreter(); interpreter.Addr != 0 { // Else it has not begun, or has ended.
		state := r.firstState(interpreter)
		fits = fits && (state.Addr == 0 || state.Pointer("interp") == interpreter.Addr)
	}
	if r.Err != nil {
		return fmt.Errorf("its state cannot be read: %w", r.Err)
	}
	if !fits {
		return fmt.Errorf("its state is damaged, or not laid out as in other builds of %v", r.version)
	}
	return nil
}

// reader reads a heap for one task, on one goroutine. After an error all reads give zero.
type reader struct {
	records.Reader
	*heap
}

func (h *heap) reader() *reader {
	return &reader{records.Reader{Memory: h.memory, Layouts: h.layout}, h}
}

// either gives the first of two names that a struct has for a member.
func (r *reader) either(structure, newer, older string) string {
	if r.has(structure, newer) {
		return newer
	}
	return older
}
