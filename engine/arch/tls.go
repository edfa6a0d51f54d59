package arch

import "cairn/engine/internal/base/binread"

// TLS is where a thread keeps its own variables, by "ELF Handling For Thread-Local Storage".
type TLS struct {
	// Above is variant I: the modules' blocks follow the thread pointer. In variant II they come before it.
	Above       bool
	Gap         int64 // From the thread pointer to the first block, in variant I.
	VectorAt    int64 // From the thread pointer to the address of the thread's vector of blocks.
	SelfPointer bool  // The word at the thread pointer holds its own address.

	pointer func(Registers) []byte
}

// ThreadPointer gives the address from which a thread finds its own variables, where it was recorded.
func (r Registers) ThreadPointer() (pointer Addr, known bool) {
	if r.Arch.TLS.pointer == nil {
		return 0, false
	}
	c := binread.New(r.Arch.TLS.pointer(r), r.Arch.Format)
	pointer = Addr(c.Word())
	return pointer, c.Err() == nil
}

func (r Registers) named(name string) []byte { return r.Bytes(r.Arch.RegisterNamed(name).Number) }
