package minidump

import (
	"bytes"
	"strconv"
	"strings"

	"cairn/engine/arch"
)

// processor is how minidumps record one architecture.
type processor struct {
	numbers []uint16 // In the system's stream.
	read    func(*context)
	pointer string // The register that a thread's block stands for, if there is one.
}

var processors = map[*arch.Arch]processor{
	arch.AMD64:   {[]uint16{9}, (*context).amd64, "fs_base"},
	arch.I386:    {[]uint16{0}, (*context).i386, ""},
	arch.ARM64:   {[]uint16{12, 0x8003}, (*context).arm64, "tpidr"},
	arch.ARM:     {[]uint16{5}, (*context).arm, ""},
	arch.S390X:   {},
	arch.PPC64LE: {},
}

// context is a thread's CONTEXT. Its flags say which of its parts were filled in.
type context struct {
	data   []byte
	flags  uint32
	values map[string][]byte
}

func readContext(a *arch.Arch, data, pointer []byte) arch.Registers {
	c, p := context{data: data, values: map[string][]byte{}}, processors[a]
	p.read(&c)
	if len(bytes.Trim(pointer, "\x00")) > 0 && p.pointer != "" && len(c.values) > 0 {
		c.values[p.pointer] = pointer
	}
	return a.RegistersOf(c.values)
}

func (c *context) flagsAt(offset uint64) {
	flags := cursor(c.data)
	flags.Skip(offset)
	c.flags = flags.U32()
}

// take reads registers that lie stride bytes apart, if the flags have their part.
func (c *context) take(part uint32, offset, stride int, names ...string) {
	for i, name := range names {
		if end := offset + (i+1)*stride; c.flags&part != 0 && end <= len(c.data) {
			c.values[name] = c.data[end-stride : end]
		}
	}
}

func numbered(prefix string, count int) (names []string) {
	for i := range count {
		names = append(names, prefix+strconv.Itoa(i))
	}
	return names
}

func (c *context) amd64() {
	const control, integer, float, byLLDB = 1, 2, 8, 0x80000000
	c.flagsAt(48)
	c.take(control, 68, 4, "eflags")
	c.take(integer, 120, 8, strings.Fields("rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15")...)
	c.take(control, 152, 8, "rsp")
	c.take(control, 248, 8, "rip")
	c.take(float, 256+32, 16, numbered("st", 8)...)
	c.take(float, 256+160, 16, numbered("xmm", 16)...)
	c.take(byLLDB, max(len(c.data)-16, 0), 8, "fs_base", "gs_base")
}

func (c *context) i386() {
	const control, integer, float, extended = 1, 2, 8, 0x20
	c.flagsAt(0)
	c.take(float, 56, 10, numbered("st", 8)...)
	c.take(integer, 156, 4, "edi", "esi", "ebx", "edx", "ecx", "eax")
	c.take(control, 180, 4, "ebp", "eip", "cs", "eflags", "esp")
	c.take(extended, 204+160, 16, numbered("xmm", 8)...)
}

// arm64 reads Microsoft's layout, or Breakpad's older one, which lldb writes too.
func (c *context) arm64() {
	const integer, float, older = 2, 4, 0x80000000
	c.flagsAt(0)
	status, vectors := 4, 272
	if c.flags&older != 0 {
		status, vectors = 272, 284
	}
	c.take(integer, status, 4, "cpsr")
	c.take(integer, 8, 8, append(numbered("x", 31), "sp", "pc")...)
	c.take(float, vectors, 16, numbered("v", 32)...)
}

func (c *context) arm() {
	const integer, float = 2, 4
	c.flagsAt(0)
	c.take(integer, 4, 4, append(numbered("r", 13), "sp", "lr", "pc", "cpsr")...)
	if len(c.data) >= 80+256 && len(bytes.Trim(c.data[80:80+256], "\x00")) > 0 { // Breakpad sets the flag, and may leave them zero.
		c.take(float, 80, 8, numbered("d", 32)...)
		c.take(float, 80, 4, numbered("s", 32)...)
	}
}
