package python

import (
	"fmt"
	"path"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/runtimes/records"
	"cairn/engine/internal/stack"
)

// frame is a call of Python code: a PyFrameObject before 3.11, and since then a _PyInterpreterFrame.
type frame struct {
	addr     arch.Addr
	code     *code // It has an error where the frame is damaged.
	offset   int64 // In the bytecode.
	line     int
	handling *exception // Nil unless it is handling one.
}

const language = "python"

// The owners of a frame. Those from ownedByC on only mark where C code entered the interpreter.
const ownedByThread, ownedByGenerator, ownedByC = 0, 1, 3

func (f frame) site() stack.Site {
	if f.code.err != nil {
		return stack.Site{Function: "(a frame whose code cannot be read)", Language: language, Library: true}
	}
	return stack.Site{Function: f.code.name, File: f.code.file, Line: f.line, Language: language, Library: f.code.library}
}

func (f frame) where() string {
	return fmt.Sprintf("%s (%s)", f.site().Function, stack.Position(path.Base(f.code.file), f.line))
}

func (r *reader) frameRecord(addr arch.Addr) records.Record {
	if r.minor < 11 {
		return r.At(addr, "PyFrameObject")
	}
	return r.At(addr, "_PyInterpreterFrame")
}

// untagged gives the object of a reference in a frame, which from 3.14 has flags in its low bits.
func (r *reader) untagged(reference arch.Addr) arch.Addr {
	if r.minor >= 14 {
		return reference &^ 3
	}
	return reference
}

// frameAt reads where a frame stands.
func (r *reader) frameAt(addr arch.Addr) frame {
	record := r.frameRecord(addr)
	f := frame{addr: addr, code: r.codeAt(r.untagged(record.Pointer(r.either(record.Struct, "f_executable", "f_code"))))}
	switch {
	case f.code.err != nil:
		return f
	case r.minor == 9:
		f.offset = record.Int("f_lasti")
	case r.minor == 10:
		f.offset = record.Int("f_lasti") * codeUnit
	default:
		next, code := record.Pointer(r.either(record.Struct, "instr_ptr", "prev_instr")), r.At(f.code.addr, "PyCodeObject")
		f.offset = int64(next - code.Place("co_code_adaptive"))
		// With no GIL, each thread specialises a copy of its own. Its table has a length first.
		if r.has(record.Struct, "tlbc_index") && (f.offset < 0 || f.offset > f.code.size) {
			f.offset = int64(next - r.Element(code.Pointer("co_tlbc"), 1+record.Uint("tlbc_index")))
		}
	}
	if f.offset >= -codeUnit && f.offset < f.code.size {
		f.line = f.code.lineAt(f.offset)
	}
	return f
}

// frameOf finds the frame of a generator or a frame object, unless that has finished.
func (r *reader) frameOf(o object) (f frame, found bool) {
	addr := o.addr
	switch generator := r.At(o.addr, "PyGenObject"); {
	case o.kind() == kindFrame && r.minor >= 11:
		addr = r.At(o.addr, "PyFrameObject").Pointer("f_frame")
	case o.kind() == kindFrame:
	case r.minor < 11:
		addr = generator.Pointer("gi_frame")
	case generator.Int("gi_frame_state") > r.constants["FRAME_EXECUTING"]:
		return f, false
	default:
		addr = generator.Place("gi_iframe")
	}
	if addr == 0 {
		return f, false
	}
	f = r.frameAt(addr)
	return f, r.Err == nil
}

// traceback lists the frames that an exception has passed through, the outermost first, each at the place where it did.
func (r *reader) traceback(addr arch.Addr) (frames []frame) {
	if r.peek(addr).kind() != kindTraceback {
		return nil
	}
	seen := map[arch.Addr]bool{}
	for step := range r.At(addr, "PyTracebackObject").Chain("tb_next") {
		f, found := r.frameOf(r.expect(step.Pointer("tb_frame"), kindFrame))
		if !found || seen[step.Addr] {
			break
		}
		seen[step.Addr] = true
		f.line = int(step.Int("tb_lineno"))
		if f.line < 0 { // It is worked out only when asked for.
			f.line = f.code.lineAt(step.Int("tb_lasti"))
		}
		frames = append(frames, f)
	}
	return frames
}

// variables lists a frame's arguments and locals, with what its cells hold. Those that are unbound are left out.
func (r *reader) variables(f frame) (parameters, locals []item) {
	if f.code.err != nil {
		return nil, []item{{Name: "(locals)", Value: missing(f.code.err)}}
	}
	s, record := r.slotsOf(f.code), r.frameRecord(f.addr)
	r.Fail(s.err)
	held := r.words(record.Place(r.either(record.Struct, "localsplus", "f_localsplus")), uint64(len(s.names)))
	if r.Err != nil {
		return nil, []item{{Name: "(locals)", Value: missing(r.Err)}}
	}
	// A frame that has finished keeps its slots as they were, and says only here that they are void.
	live := r.liveSlots(record, len(held))
	for i := range held {
		held[i] = r.untagged(held[i])
		if i >= live {
			held[i] = 0
		}
		// An inlined comprehension puts a plain value where the function has a cell.
		if s.kinds[i]&(slotCell|slotFree) == 0 || r.peek(held[i]).kind() != kindCell {
			continue
		}
		held[i] = r.At(held[i], "wrapper").Pointer("wrapped")
		if first := slices.Index(s.names, s.names[i]); first < i && r.minor < 11 { // An argument that has moved into its cell.
			held[first], held[i] = held[i], 0
		}
	}
	for _, i := range s.parameters {
		if held[i] != 0 {
			parameters = append(parameters, item{Name: s.names[i], Value: value{addr: held[i]}})
		}
	}
	for i := len(s.parameters); i < len(held); i++ {
		if held[i] != 0 {
			locals = append(locals, item{Name: s.names[i], Value: value{addr: held[i]}})
		}
	}
	if namespace := r.peek(record.Pointer("f_locals")); f.code.flags&codeOptimized == 0 && isDict(namespace) {
		locals = append(locals, slices.DeleteFunc(r.named(r.dict(namespace)), func(i item) bool { return isSpecial(i.Name) })...)
	}
	return parameters, locals
}

// liveSlots bounds the slots of a frame that frame.clear() has emptied.
func (r *reader) liveSlots(record records.Record, count int) int {
	const ownedByFrameObject = 2
	if r.minor < 11 || record.Uint("owner") != ownedByFrameObject {
		return count
	}
	return min(count, int(r.stackDepth(record)))
}

// stackDepth counts the slots in use, the locals among them, of a frame that is not running. It is for 3.11 and later.
func (r *reader) stackDepth(record records.Record) int64 {
	if r.has(record.Struct, "stacktop") {
		return record.Int("stacktop")
	}
	return int64(record.Pointer("stackpointer")-record.Place("localsplus")) / word
}

// isSpecial reports whether a name is one like __name__, which the interpreter puts into every module and class.
func isSpecial(name string) bool {
	return len(name) > 4 && name[:2] == "__" && name[len(name)-2:] == "__"
}
