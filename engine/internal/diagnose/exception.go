package diagnose

import (
	"debug/elf"
	"iter"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/stack"
)

// thrown is a C++ exception.
type thrown struct {
	class, what string
	object      arch.Addr
	bases       map[string]arch.Addr // Where each of its classes lies.
}

// The marks with which libstdc++ and libc++abi begin the unwinder's part of an exception's header. A last byte of 1 is a rethrown exception_ptr.
const (
	gnuMark  = 0x474e5543432b2b00 // "GNUCC++"
	llvmMark = 0x434c4e47432b2b00 // "CLNGC++"
	// unwindHeader is the size of that part, behind which the thrown object lies.
	unwindHeader = 32
)

// exception finds a thread's current exception, by the Itanium C++ ABI and without debug information.
// start is a frame of the C++ runtime. Only while that is throwing do its registers hold none but the current one.
func (c *Case) exception(t *stack.Thread, start int, throwing bool) (thrown, bool) {
	word := arch.Addr(c.Memory.Arch.WordSize)
	typeBefore := 40 + 5*word // How far before the unwinder's part the header's type_info pointer lies.
	if word == 4 {
		typeBefore = 48
	}
	for pointer := range c.exceptionHolders(t, start, throwing) {
		for _, header := range []arch.Addr{pointer, pointer + typeBefore, pointer + typeBefore + 2*word} {
			mark, _ := c.Memory.Uint(header, 8)
			if mark&^1 != gnuMark && mark&^1 != llvmMark {
				continue
			}
			object := header + unwindHeader
			if mark == llvmMark|1 && word == 8 {
				object = c.Memory.Field(header-typeBefore, -1)
			} else if mark&1 == 1 {
				object = c.Memory.Field(header-typeBefore, 0)
			}
			info := c.Memory.Field(object-unwindHeader-typeBefore, 0)
			if class := c.className(info); class != "" {
				e := thrown{class: class, object: object, bases: map[string]arch.Addr{}}
				c.bases(object, info, e.bases)
				e.what = c.what(e)
				return e, true
			}
		}
	}
	return thrown{}, false
}

// exceptionHolders yields the words that may point to the current exception: the C++ runtime's thread-locals, then its frames' registers.
func (c *Case) exceptionHolders(t *stack.Thread, start int, throwing bool) iter.Seq[arch.Addr] {
	const mostLocals = 64 << 10
	return func(yield func(arch.Addr) bool) {
		if m := t.Frame(start).Module; m != nil && m.Binary() != nil && m.Binary().Segment(elf.PT_TLS) != nil {
			block, err := c.Program.ThreadLocal(m, t.Registers, 0)
			for offset := uint64(0); err == nil && offset < min(m.Binary().Segment(elf.PT_TLS).MemSize, mostLocals); offset += uint64(c.Memory.Arch.WordSize) {
				if pointer, _ := c.Memory.Pointer(block + arch.Addr(offset)); pointer != 0 && !yield(pointer) {
					return
				}
			}
		}
		if !throwing {
			return
		}
		for _, frame := range plumbing(t, start) {
			for _, register := range c.Memory.Arch.Registers {
				if pointer, err := frame.Register(register.Number); err == nil && register.Preserved && !yield(arch.Addr(pointer)) {
					return
				}
			}
		}
	}
}

// className reads a std::type_info, which is {table, mangled name}.
func (c *Case) className(info arch.Addr) string {
	if mangled, whole, _ := c.Memory.CString(c.Memory.Field(info, 1), MaxMessage); whole {
		return names.TypeOfInfo(mangled)
	}
	return ""
}
