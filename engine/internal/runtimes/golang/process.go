package golang

import (
	"errors"

	"github.com/go-delve/delve/pkg/dwarf/op"
	"github.com/go-delve/delve/pkg/proc"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
)

var (
	errReadOnly = errors.New("a snapshot cannot be changed")
	errCircle   = errors.New("it leads in a circle")
)

// maxRereads is how often Delve may read one address for one answer. It would follow a channel that holds itself until the stack overflows.
const maxRereads = 1 << 14

// readOnly is a snapshot's memory as Delve reads it.
type readOnly struct {
	space   *memory.Space
	reads   int // For the present answer.
	rereads map[uint64]int
	circles bool
	strayed bool // It was asked for an address that Delve made up.
}

func (r *readOnly) ReadMemory(into []byte, addr uint64) (int, error) {
	r.reads++
	if r.reads == maxRereads { // Few answers come so far.
		r.rereads = map[uint64]int{}
	}
	if r.rereads != nil {
		r.rereads[addr]++
		r.circles = r.circles || r.rereads[addr] == maxRereads
	}
	r.strayed = r.strayed || isMadeUp(addr)
	if r.circles {
		return 0, errCircle
	}
	if err := r.space.ReadMemory(arch.Addr(addr), into); err != nil {
		return 0, err
	}
	return len(into), nil
}

func (*readOnly) WriteMemory(uint64, []byte) (int, error) { return 0, errReadOnly }

// process is a snapshot as Delve's process. What would run or change it is left nil, and is never called.
type process struct {
	proc.ProcessInternal
	info        *proc.BinaryInfo
	entry       arch.Addr
	memory      *readOnly
	breakpoints proc.BreakpointMap
}

func newProcess(space *memory.Space, entry arch.Addr) *process {
	const attaching = true // Then Delve starts no debuginfod-find.
	info := proc.NewBinaryInfo("linux", space.Arch.Name, attaching)
	return &process{info: info, entry: entry, memory: &readOnly{space: space}, breakpoints: proc.NewBreakpointMap()}
}

func (p *process) BinInfo() *proc.BinaryInfo              { return p.info }
func (p *process) EntryPoint() (uint64, error)            { return uint64(p.entry), nil }
func (p *process) ThreadList() []proc.Thread              { return nil }
func (p *process) Breakpoints() *proc.BreakpointMap       { return &p.breakpoints }
func (p *process) Memory() proc.MemoryReadWriter          { return p.memory }
func (p *process) Valid() (bool, error)                   { return true, nil }
func (p *process) WriteBreakpoint(*proc.Breakpoint) error { return errReadOnly }
func (p *process) FindThread(int) (proc.Thread, bool)     { return nil, false }

// thread is one that never was. Delve is told of no real one, as the frames come from Cairn.
type thread struct {
	proc.Thread
	id         int
	process    *process
	memory     proc.MemoryReadWriter
	registers  probe
	common     proc.CommonThread
	breakpoint proc.BreakpointState
}

func (t *thread) ThreadID() int                          { return t.id }
func (t *thread) BinInfo() *proc.BinaryInfo              { return t.process.info }
func (t *thread) ProcessMemory() proc.MemoryReadWriter   { return t.memory }
func (t *thread) Common() *proc.CommonThread             { return &t.common }
func (t *thread) Breakpoint() *proc.BreakpointState      { return &t.breakpoint }
func (t *thread) SetReg(uint64, *op.DwarfRegister) error { return errReadOnly }
func (t *thread) Registers() (proc.Registers, error)     { return t.registers, nil }

// probe is the registers of such a thread, through which Delve is asked about a place in the code.
type probe struct {
	proc.Registers
	arch *arch.Arch
	pc   arch.Addr
}

func (p probe) PC() uint64            { return uint64(p.pc) }
func (p probe) GAddr() (uint64, bool) { return 0, true }

func (p probe) Slice(bool) ([]proc.Register, error) {
	const stack = 4096
	var registers []proc.Register
	for number, value := range map[arch.Reg]uint64{p.arch.PC: p.PC(), p.arch.SP: stack, p.arch.FP: stack} {
		registers = proc.AppendUint64Register(registers, p.arch.RegisterName(number), value)
	}
	return registers, nil
}

// zeros is a probe's stack, on which a frame has no caller.
type zeros struct{ *readOnly }

func (zeros) ReadMemory(into []byte, _ uint64) (int, error) {
	clear(into)
	return len(into), nil
}
