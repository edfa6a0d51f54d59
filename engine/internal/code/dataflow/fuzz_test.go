package dataflow_test

import (
	"testing"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/code/dataflow"
)

// lone is a program of one function, with its table of handlers at its end.
type lone struct{ code dataflow.Range }

func (l lone) Ranges(arch.Addr) []dataflow.Range               { return []dataflow.Range{l.code} }
func (l lone) Procedure(arch.Addr) (dataflow.Range, arch.Addr) { return l.code, l.code.End }
func (lone) IsConstant(arch.Addr) bool                         { return true }
func (lone) IsNamed(arch.Addr, ...string) bool                 { return false }

// blank is a frame in which all is known, and zero.
type blank struct{}

func (blank) Register(arch.Reg) (uint64, bool)         { return 0, true }
func (blank) Slot(int64, int) (uint64, bool)           { return 0, true }
func (blank) FromCaller(arch.Reg, int) *dataflow.Proof { return &dataflow.Proof{} }
func (blank) FromCallee(arch.Reg, int) *dataflow.Proof { return nil }
func (blank) Index() int                               { return 0 }

// Whatever the code, its analysis ends, and a proof cites only instructions of the function.
func FuzzFunction(f *testing.F) {
	const entry, noHandlers = 0x1000, "\xff\xff\x01\x00"
	f.Add("\x53\x48\x89\xfb\x48\xff\xcf\x75\xfb\xff\xd0\x5b\xc3", noHandlers)
	f.Add("\x48\x83\xff\x01\x77\x07\xff\x24\xfd\x12\x10\x00\x00\xc3", noHandlers+"\x0d\x10\x00\x00\x00\x00\x00\x00")
	f.Add("\xfd\x7b\xbe\xa9\xe0\x0b\x00\xf9\x20\x00\x3f\xd6\xe0\x0b\x40\xf9\xfd\x7b\xc2\xa8\xc0\x03\x5f\xd6", "\xff\xff\x01\x04\x08\x04\x10\x00")
	f.Fuzz(func(t *testing.T, code, rest string) {
		for _, a := range []*arch.Arch{arch.AMD64, arch.ARM64} {
			program := lone{dataflow.Range{Start: entry, End: entry + arch.Addr(len(code))}}
			space := memory.NewSpace(a, nil, []memory.Chunk{{Start: entry, Data: []byte(code + rest)}})
			function, err := (&dataflow.Analyser{Program: program, Memory: space}).Function(entry)
			if err != nil {
				continue
			}
			function.MayReenter()
			for addr := program.code.Start; addr < min(program.code.End, entry+256); addr++ {
				point := function.At(addr, addr%2 == 0)
				if point == nil {
					continue
				}
				point.Pushed()
				point.Destination(blank{})
				held, _ := point.Register(a.Arguments[0])
				if proof := point.Solve(blank{}, held, 8); proof != nil {
					for _, cited := range proof.Instructions() {
						if cited < program.code.Start || cited >= program.code.End {
							t.Errorf("the proof at %v cites %v", addr, cited)
						}
					}
				}
			}
		}
	})
}
