package v8

import (
	"errors"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/code/effect"
	"cairn/engine/internal/stack"
	"cairn/engine/unwind"
)

var errRebuilding = errors.New("V8 is replacing the frames here, as it does to leave optimised code or to catch an exception")

// frame is a physical frame in V8's code.
type frame struct {
	pc      arch.PC
	sp, fp  arch.Addr
	code    *code     // Nil in a builtin.
	builtin arch.Addr // Where V8's own file has the code at pc, or 0.
	name    string    // Of the builtin, where it has a symbol.

	// Where the code has built no frame, fp is its caller's, and these lead there.
	caller, callerSP arch.Addr
}

// frameAt gives nil for code that is not V8's generated code or its builtins.
func (r *Runtime) frameAt(c *unwind.Cursor) *frame {
	h, within := r.heap(), c.PC().Within()
	if h == nil {
		return nil
	}
	f := &frame{pc: c.PC(), sp: c.SP(), code: h.codeAt(within), builtin: r.builtinAt(within)}
	if f.code == nil && f.builtin == 0 {
		return nil
	}
	fp, _ := c.Register(processor.FP)
	f.fp = arch.Addr(fp)
	var way exit
	switch {
	case f.code == nil:
		f.name = r.builtinName(f.builtin)
		if !f.isDeoptimising() {
			way = h.exitAt(f.builtin+f.pc.Addr-within, nil)
		}
	case f.pc.Return:
	case f.code.tier == baseline && f.code.precedesFirstCall(f.pc.Addr): // The builtin that it calls builds its frame.
		way = exit{onStack: true}
	default:
		way = h.exitAt(f.pc.Addr, f.code)
	}
	caller, sp := h.memory.Field(f.sp.Add(way.offset), 0), f.sp.Add(way.offset+word)
	if way.inRegister {
		value, _ := c.Register(way.register)
		caller, sp = arch.Addr(value), f.sp
	}
	if (way.onStack || way.inRegister) && r.isReturnAddress(caller) {
		f.caller, f.callerSP = caller, sp
	}
	return f
}

func (f *frame) isDeoptimising() bool {
	return strings.HasPrefix(f.name, "Builtins_DeoptimizationEntry")
}

func (r *Runtime) isReturnAddress(addr arch.Addr) bool {
	if original := r.builtinAt(addr); original != 0 {
		addr = original
	} else if !r.target.Memory.RegionAt(addr).MayExecute() {
		return false
	}
	_, found := effect.Code{Arch: processor, Memory: r.target.Memory}.CallBefore(addr)
	return found
}

// Step is for stack.Stepper. It leaves the frames that are whole to their Procedure.
func (r *Runtime) Step(_ *stack.Thread, next stack.Step) stack.Step {
	if r.heap() == nil {
		return next
	}
	return func(c *unwind.Cursor) error {
		switch f := r.frameAt(c); {
		case f == nil || f.fp == 0:
		case f.caller != 0:
			return c.SwitchTo(arch.PC{Addr: f.caller, Return: true}, f.callerSP, map[arch.Reg]uint64{processor.FP: uint64(f.fp)})
		case f.isRebuilding():
			return errRebuilding
		}
		return next(c)
	}
}

// isRebuilding reports whether the frame pointer is stale. The deoptimiser pops a frame, calls C++, and pushes others.
func (f *frame) isRebuilding() bool {
	return f.fp < f.sp || f.isDeoptimising() && (!f.pc.Return || f.fp-f.sp < 4*word)
}

// Expand is for stack.Expander. Optimised code tells its functions by its address; in the other tiers only the frame does.
func (r *Runtime) Expand(*stack.Thread) func(*stack.Place, unwind.Cursor) []stack.Logical {
	h := r.heap()
	if h == nil {
		return nil
	}
	var callee *frame
	var calleeCursor unwind.Cursor
	return func(host *stack.Place, cursor unwind.Cursor) (found []stack.Logical) {
		f := r.frameAt(&cursor)
		if f != nil && host.StandIn && f.caller == 0 && !f.isRebuilding() {
			found = r.logical(f, callee, &calleeCursor)
		}
		callee, calleeCursor = f, cursor
		return found
	}
}

// contents is what a frame of JavaScript holds. Each part is there only once it has been pushed.
type contents struct {
	function *function
	bytecode object
	offset   uint64 // A small integer in the interpreter's frames only.
}

// contentsAt reads the frame at fp. Any other kind of frame has a small integer in place of the context.
func (h *heap) contentsAt(fp, sp arch.Addr) (in contents) {
	r := h.reader()
	slot := func(offset int64) arch.Addr {
		if fp.Add(offset) < sp {
			return 0
		}
		return h.memory.Field(fp.Add(offset), 0)
	}
	if slot(h.marker)&1 == 0 {
		return in
	}
	if closure := r.object(slot(h.function)); closure.is("JSFunction") {
		in.function = h.functionOf(r.field(closure, "shared"))
		if name := r.computedName(closure); in.function != nil && in.function.name == anonymous && name != "" {
			in.function = &function{name, in.function.script}
		}
		in.bytecode, in.offset = r.object(slot(h.bytecode)), uint64(slot(h.offset))
	}
	return in
}

// logical gives the function that a frame is running, or nil.
func (r *Runtime) logical(f, callee *frame, calleeCursor *unwind.Cursor) []stack.Logical {
	h := r.heap()
	in := h.contentsAt(f.fp, f.sp)
	if in.function == nil || in.function.isGlue() {
		return nil
	}
	found := stack.Logical{Site: in.function.site(noPosition), Compiled: true}
	var offset int
	var known bool
	switch {
	case in.function.script == nil:
	case f.code != nil && f.code.tier == baseline:
		if h.bytecodeOf(f.code).Addr != in.bytecode.Addr {
			return nil
		}
		offset, known = h.bytecodeAt(f.code, int(f.pc.Within()-f.code.start))
	case !in.bytecode.is("BytecodeArray") || uint32(in.offset) != 0 || in.offset == 0:
		found.Compiled = !strings.HasPrefix(f.name, "Builtins_Interpreter")
	case f.name == "" && f.code == nil && !f.pc.Return, f.name != "" && !strings.HasPrefix(f.name, "Builtins_InterpreterEntryTrampoline"):
		// A builtin whose caller was not found stands on this frame. If that is optimised code's, these slots are stale.
		found.Compiled = f.name != "" && !strings.HasPrefix(f.name, "Builtins_Interpreter") && !strings.HasSuffix(f.name, "Handler")
	default:
		found.Compiled = false
		offset, known = h.interpreting(in, callee, calleeCursor)
	}
	if known {
		found.Site = h.bytecodeSite(in.function, in.bytecode.Addr, offset)
	}
	return []stack.Logical{found}
}

// mayBeHandler reports whether a frame may be in the code for one bytecode. Without its name, all that is known is that it runs no function.
func (h *heap) mayBeHandler(f *frame) bool {
	switch {
	case f == nil || f.code != nil:
		return false
	case f.name != "":
		return strings.HasSuffix(f.name, "Handler")
	}
	return f.caller != 0 || h.contentsAt(f.fp, f.sp).function == nil
}

// interpreting gives the offset of the bytecode that the interpreter is at. Its handlers keep that in a register,
// and write it to the frame only when they call.
func (h *heap) interpreting(in contents, callee *frame, registers *unwind.Cursor) (offset int, known bool) {
	const offsetRegister, arrayRegister = 9, 12
	raw, first := smi(in.offset), int64(h.offsetOf("BytecodeArray", "data"))-1 // It counts from the tagged pointer.
	if h.mayBeHandler(callee) && (!callee.pc.Return || callee.caller != 0) {
		current, _ := registers.Register(offsetRegister)
		array, _ := registers.Register(arrayRegister)
		if arch.Addr(array) != in.bytecode.Addr+1 || int64(current) < first {
			return 0, false
		}
		raw = int64(current)
	}
	return int(raw - first), raw-first >= -1 && raw-first < int64(h.reader().length(in.bytecode))
}
