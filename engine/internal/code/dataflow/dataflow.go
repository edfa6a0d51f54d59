// Package dataflow follows values through a function's machine code, on amd64 and arm64. It proves which registers and slots
// hold the same number on every path to an instruction, and so finds what the debug information has lost or got wrong.
//
// An Analyser gives a Function, and that a Point for each address. Point.Solve then finds a Value's number in one frame.
package dataflow

import (
	"errors"
	"fmt"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/code/effect"
)

// MaxSize is the most bytes of code in a function that is analysed.
const MaxSize = 256 << 10

// Range is a run of code.
type Range struct{ Start, End arch.Addr }

func (r Range) contains(addr arch.Addr) bool { return addr >= r.Start && addr < r.End }

// Program is what the analysis asks about the code around a function.
type Program interface {
	// Ranges gives the code of the function that is entered at addr, or nil.
	Ranges(entry arch.Addr) []Range
	// Procedure gives the code that the unwind tables describe in one entry with addr, and its table of handlers. Either may be zero.
	Procedure(addr arch.Addr) (code Range, handlers arch.Addr)
	// IsConstant reports whether the memory at addr has been the same since the program was loaded.
	IsConstant(addr arch.Addr) bool
	// IsNamed reports whether addr is one of some functions of the C or C++ runtime.
	IsNamed(addr arch.Addr, names ...string) bool
}

// Analyser analyses one target's functions, each when it is first asked for. It is safe for concurrent use.
type Analyser struct {
	Program
	Memory *memory.Space

	functions lazy.Map[arch.Addr, analysed]
	bound     lazy.Map[arch.Addr, arch.Addr]
	returns   lazy.Map[arch.Addr, bool]
	twice     lazy.Map[arch.Addr, bool]
}

type analysed struct {
	function *Function
	err      error
}

// Function is what is known of the values in one function. It never changes.
type Function struct {
	*Analyser
	terms
	arch               *arch.Arch
	frame              term       // SP on entry.
	integers, volatile []arch.Reg // All that are followed, and those that calls may change.

	code      []instruction // By address.
	effects   []effect.Effect
	entry     index
	blocks    []block
	order     []index
	registers []cell    // In which each block is entered, in that order.
	tables    [][]index // The instructions to which each leads. The first blocks stand for them.
	settled   bool

	reloaded      map[int64]bool // The slots that it reads. Any other may be an argument, which is the callee's to change.
	exits         []arch.Addr    // Where its tail calls go.
	leavesBlindly bool           // Some go through pointers.
	whole         lazy.Value[frameFacts]
	reenters      lazy.Value[bool]
}

func (a *Analyser) decoder() effect.Code { return effect.Code{Arch: a.Memory.Arch, Memory: a.Memory} }

// Function analyses the function that is entered at addr.
func (a *Analyser) Function(entry arch.Addr) (*Function, error) {
	found := a.functions.Get(entry, func() analysed {
		f, err := a.analyse(entry)
		return analysed{f, err}
	})
	return found.function, found.err
}

func (a *Analyser) analyse(entry arch.Addr) (*Function, error) {
	machine := a.Memory.Arch
	if machine.Arguments == nil {
		return nil, fmt.Errorf("code for %s is not analysed", machine.Name)
	}
	ranges, size := a.Ranges(entry), uint64(0)
	for _, r := range ranges {
		size += min(uint64(r.End-r.Start), MaxSize+1)
	}
	if size > MaxSize {
		return nil, errors.New("it is too large to analyse")
	}
	f := &Function{Analyser: a, terms: terms{known: map[node]term{}}, arch: machine, frame: entryTerm(machine.SP), reloaded: map[int64]bool{}}
	for _, r := range machine.Registers {
		if r.Number < effect.Zero && !r.Float && r.Number != machine.PC {
			f.integers = append(f.integers, r.Number)
			if !r.Preserved || r.Number == machine.Return {
				f.volatile = append(f.volatile, r.Number)
			}
		}
	}
	if err := f.decode(ranges, int(size)); err != nil {
		return nil, err
	}
	f.entry = f.startingAt(entry)
	if f.entry == none {
		return nil, errUndecodable
	}
	if err := f.markTargets(ranges); err != nil {
		return nil, err
	}
	if err := f.settle(); err != nil {
		return nil, err
	}
	return f, nil
}

// Entry is where the function is entered.
func (f *Function) Entry() arch.Addr { return f.code[f.entry].addr }

// before gives the state in which an instruction is reached.
func (f *Function) before(at index) state {
	var s state
	f.entered(f.code[at].block, &s)
	for earlier := f.blocks[f.code[at].block].first; earlier < at; earlier++ {
		f.step(&s, earlier)
	}
	return s
}
