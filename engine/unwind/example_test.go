package unwind_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"path"

	"cairn/engine/arch"
	"cairn/engine/unwind"
)

// A program walks its own stack.
func ExampleSelf() {
	cursor, err := unwind.Self()
	for ; err == nil; err = cursor.Step() {
		name, _, _ := cursor.Name()
		if fmt.Println(path.Base(name)); name == "testing.runExample" {
			break
		}
	}
	// Output:
	// unwind_test.ExampleSelf
	// testing.runExample
}

// A profiler walks a sample through generated code, which it describes at run time.
func ExampleAddressSpace_Register() {
	a := arch.AMD64
	space := unwind.New(a, unwind.NewImages()) // A real one would list the process's files: see ParseImage.

	// The function at 0x7000 pushes rbp with its first instruction, and the one at 0x8000 is where its thread began.
	entry, body, first := unwind.EntryState(a), unwind.EntryState(a), unwind.EntryState(a)
	entry.Start, entry.End = 0x7000, 0x7001
	body.Start, body.End, body.CFA.Offset = 0x7001, 0x7100, 16
	body.Save(a.FP, -16)
	first.Start, first.End = 0x8000, 0x8100
	first.Set(unwind.Rule{Reg: a.PC, Kind: unwind.Undefined})
	cancel := space.Register(&unwind.Procedure{Name: "compiled", Start: 0x7000, End: 0x7100, States: unwind.States(entry, body)})
	space.Register(&unwind.Procedure{Name: "start", Start: 0x8000, End: 0x8100, States: unwind.States(first)})

	stack, _ := binary.Append(nil, binary.LittleEndian, []uint64{0xabc, 0x8020})
	sample := &unwind.Sample{Arch: a, Registers: map[arch.Reg]uint64{a.PC: 0x7010, a.SP: 0x5000, a.FP: 7}, StackStart: 0x5000, Stack: stack}
	var err error
	for cursor := space.Start(sample); err == nil; err = cursor.Step() {
		name, offset, _ := cursor.Name()
		rbp, _ := cursor.Register(a.FP)
		fmt.Printf("%s+%#x by %v: rbp=%#x %v; %s\n", name, offset, cursor.FoundBy(), rbp, cursor.SavedAt(a.FP), cursor.Rule())
	}
	fmt.Println(errors.Is(err, unwind.ErrOutermost))

	cancel()
	_, err = space.ProcedureAt(0x7010)
	fmt.Println(err)
	// Output:
	// compiled+0x10 by registers: rbp=0x7 in rbp; CFA = rsp+16, rip = [CFA-8], rbp = [CFA-16]
	// start+0x20 by cfi: rbp=0xabc at 0x5000; CFA = rsp+8, rip = undefined
	// true
	// no unwind information covers 0x7010
}
