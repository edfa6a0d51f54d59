package unwind

import (
	"errors"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sys/unix"

	"cairn/engine/arch"
	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/image/objfile"
)

// Self gives a cursor on the frame of its caller, in the calling process. It needs an amd64 or arm64 host.
// The cursor walks a copy of the goroutine's stack, which may move at any time, so it stays valid and cannot change anything.
//
//go:noinline
func Self() (Cursor, error) {
	space, err := ownSpace()
	if err != nil {
		return Cursor{}, err
	}
	_, _, _, size := capture(nil)
	if size == 0 {
		return Cursor{}, fmt.Errorf("a program cannot unwind itself on %s: %w", runtime.GOARCH, errors.ErrUnsupported)
	}
	a, stack := space.arch, make([]byte, size)
	pc, sp, fp, _ := capture(stack)
	c := space.Start(&Sample{a, map[arch.Reg]uint64{a.PC: pc, a.SP: sp, a.FP: fp}, arch.Addr(sp), stack})
	err = c.Step()
	return c, err
}

// ownSpace holds the executable alone, since a goroutine's stack has no frames of C.
var ownSpace = sync.OnceValues(func() (*AddressSpace, error) {
	mapped, err := mapfile.Open("/proc/self/exe")
	if err != nil {
		return nil, err
	}
	file, err := objfile.Parse(mapped.Path, mapped.Data)
	if err != nil {
		return nil, err
	}
	auxv, err := unix.Auxv()
	const entryPoint = 9 // AT_ENTRY
	var bias objfile.Bias
	for _, pair := range auxv {
		if pair[0] == entryPoint {
			bias = objfile.Bias(pair[1]) - objfile.Bias(file.Entry)
		}
	}
	return New(file.Arch, ownProgram{NewImages(NewImage(file, func() *objfile.File { return nil }, bias))}), err
})

// ownProgram names functions as the Go runtime does, which works in a stripped program too.
type ownProgram struct{ *Images }

func (p ownProgram) FindSymbol(addr arch.Addr) (Symbol, bool) {
	function := runtime.FuncForPC(uintptr(addr))
	if function == nil {
		return p.Images.FindSymbol(addr)
	}
	// At its entry, the function is not one inlined into it.
	return Symbol{runtime.FuncForPC(function.Entry()).Name(), arch.Addr(function.Entry())}, true
}
