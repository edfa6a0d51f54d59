// Package golang reads Go programs. Delve supplies goroutines and values, from a snapshot that is presented to it as its process.
// The frames come from Cairn's unwinder, which this package leads across the runtime's switches of stack.
package golang

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/go-delve/delve/pkg/dwarf/op"
	"github.com/go-delve/delve/pkg/goversion"
	"github.com/go-delve/delve/pkg/proc"
	"github.com/go-delve/delve/pkg/proc/linutil"

	"cairn/engine/arch"
	"cairn/engine/internal/memory"
	"cairn/engine/internal/module"
	"cairn/engine/internal/target"
)

// Program is a Go program in a snapshot. It is safe for concurrent use.
type Program struct {
	memory  *memory.Space
	version goversion.GoVersion

	mu     sync.Mutex // Delve is not safe for concurrent use.
	target *proc.Target
	frames map[arch.Addr][]proc.Stackframe // The inlined calls and the function at an address.
}

var errReadOnly = errors.New("a snapshot cannot be changed")

// Load gives the Go module of a snapshot to Delve. The error is a clause that says why there are no goroutines or Go values.
func Load(snapshot *target.Process, space *memory.Space, m *module.Module) (*Program, error) {
	if a := space.Arch; a != arch.AMD64 && a != arch.ARM64 && a != arch.I386 {
		return nil, errors.New("the architecture " + a.Name + " is not known to Delve")
	}
	debug := m.DebugFile()
	if binary, _ := m.Paths(); binary == "" && debug == nil {
		return nil, errors.New("the right file of " + m.Name + " was not found")
	}
	if debug == nil || !debug.HasDWARF() {
		return nil, errors.New(m.Name + " has no debug information, as when it is stripped or linked with -s or -w")
	}
	_, path := m.Paths()
	p := &Program{memory: space, frames: map[arch.Addr][]proc.Stackframe{}}
	// As an attach, Delve starts no debuginfod-find.
	fake := &process{info: proc.NewBinaryInfo("linux", space.Arch.Name, true), entry: m.Bias.ToProcess(debug.Entry), memory: readOnly{space}, breakpoints: proc.NewBreakpointMap()}
	for _, t := range snapshot.Threads {
		if t.Missing == "" {
			fake.threads = append(fake.threads, &thread{id: t.ID, process: fake, registers: t.Registers})
		}
	}
	if len(fake.threads) == 0 {
		return nil, errors.New("no thread has registers")
	}
	err := p.delve(func() (err error) {
		if err := checkEntries(debug); err != nil {
			return fmt.Errorf("the debug information of %s is damaged: %w", m.Name, err)
		}
		_, add := proc.NewGroup(nil, proc.NewTargetGroupConfig{})
		if p.target, err = add(fake, snapshot.PID, fake.threads[0], path, proc.StopAttached, ""); err != nil {
			return fmt.Errorf("%s cannot be read by Delve: %w", m.Name, err)
		}
		if fake.info.Images[0].BuildID != debug.BuildID() {
			return errors.New(path + " has been replaced since it was opened")
		}
		p.version = goversion.ParseProducer(fake.info.Producer())
		return checkVersion(p.version)
	})
	if err != nil {
		_ = fake.info.Close()
		return nil, err
	}
	return p, nil
}

// oldestMinor is the first release with the register calling convention and the runtime's present shape.
const oldestMinor = 18

func checkVersion(v goversion.GoVersion) error {
	if !v.IsOldDevel() && (v.Major != 1 || v.Minor < oldestMinor || v.Minor > goversion.MaxSupportedVersionOfGoMinor) {
		return fmt.Errorf("the program was built by Go %d.%d, and this Cairn's Delve knows 1.%d to 1.%d", v.Major, v.Minor, oldestMinor, goversion.MaxSupportedVersionOfGoMinor)
	}
	return nil
}

// Close frees what Delve holds.
func (p *Program) Close() { _ = p.target.BinInfo().Close() }

// delve runs work that calls Delve, which may panic on a program whose memory is corrupt.
func (p *Program) delve(work func() error) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }: // A fault in a mapped file is for mapfile.Guard.
			panic(failure)
		default:
			err = fmt.Errorf("a fault in Delve: %v", failure)
		}
	}()
	return work()
}

type readOnly struct{ space *memory.Space }

func (r readOnly) ReadMemory(into []byte, addr uint64) (int, error) {
	if err := r.space.ReadMemory(arch.Addr(addr), into); err != nil {
		return 0, err
	}
	return len(into), nil
}

func (readOnly) WriteMemory(uint64, []byte) (int, error) { return 0, errReadOnly }

// process is a snapshot as Delve's process. What would run or change it is left nil, and is never called.
type process struct {
	proc.ProcessInternal
	info        *proc.BinaryInfo
	entry       arch.Addr
	memory      readOnly
	threads     []proc.Thread
	breakpoints proc.BreakpointMap
}

func (p *process) BinInfo() *proc.BinaryInfo              { return p.info }
func (p *process) EntryPoint() (uint64, error)            { return uint64(p.entry), nil }
func (p *process) ThreadList() []proc.Thread              { return p.threads }
func (p *process) Breakpoints() *proc.BreakpointMap       { return &p.breakpoints }
func (p *process) Memory() proc.MemoryReadWriter          { return p.memory }
func (p *process) Valid() (bool, error)                   { return true, nil }
func (p *process) WriteBreakpoint(*proc.Breakpoint) error { return errReadOnly }

func (p *process) FindThread(id int) (proc.Thread, bool) {
	for _, t := range p.threads {
		if t.ThreadID() == id {
			return t, true
		}
	}
	return nil, false
}

type thread struct {
	proc.Thread
	id         int
	process    *process
	registers  arch.Registers
	decoded    proc.Registers
	common     proc.CommonThread
	breakpoint proc.BreakpointState
}

func (t *thread) ThreadID() int                          { return t.id }
func (t *thread) BinInfo() *proc.BinaryInfo              { return t.process.info }
func (t *thread) ProcessMemory() proc.MemoryReadWriter   { return t.process.memory }
func (t *thread) Common() *proc.CommonThread             { return &t.common }
func (t *thread) Breakpoint() *proc.BreakpointState      { return &t.breakpoint }
func (t *thread) SetReg(uint64, *op.DwarfRegister) error { return errReadOnly }

func (t *thread) Registers() (_ proc.Registers, err error) {
	if t.decoded != nil {
		return t.decoded, nil
	}
	decode := func(into any) { _, err = binary.Decode(t.registers.Set(elf.NT_PRSTATUS), binary.LittleEndian, into) }
	switch a := t.registers.Arch; a {
	case arch.AMD64:
		general := new(linutil.AMD64PtraceRegs)
		decode(general)
		t.decoded = linutil.NewAMD64Registers(general, nil)
	case arch.ARM64:
		general, tls := new(linutil.ARM64PtraceRegs), t.registers.Set(arch.SetARMTLS)
		decode(general)
		// C code does not keep g in its register, so a program with cgo has it in thread-local storage too.
		inTLS := len(tls) >= 8 && t.process.info.LookupFunc()["x_cgo_init"] != nil
		t.decoded = linutil.NewARM64Registers(general, inTLS, a.Uint(tls[:min(8, len(tls))]), nil)
	default:
		general := new(linutil.I386PtraceRegs)
		decode(general)
		registers := linutil.NewI386Registers(general, nil)
		registers.Tls, t.decoded = segmentBase(t.registers, general.Xgs), registers
	}
	return t.decoded, err
}

// segmentBase finds what a 386's segment register points to, among the struct user_desc of NT_386_TLS.
func segmentBase(registers arch.Registers, selector int32) uint64 {
	const tls386, descriptorSize = 0x200, 16
	for set := registers.Set(tls386); len(set) >= descriptorSize; set = set[descriptorSize:] {
		if registers.Arch.Uint(set[:4]) == uint64(selector&0xffff)>>3 {
			return registers.Arch.Uint(set[4:8])
		}
	}
	return 0
}
