package v8

import (
	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/image/objfile"
	"cairn/engine/internal/runtimes/records"
)

// heap is the objects and the code of all of a process's isolates. It is safe for concurrent use.
type heap struct {
	*layout
	builtins blob
	memory   *memory.Space
	regionAt func(arch.Addr) *memory.Region
	sizes    func() [3][]byte // Of each bytecode, at each width of its operands.
	opcodes  func() opcodes

	functions lazy.Map[arch.Addr, *function]
	scripts   lazy.Map[arch.Addr, *script]
	bytecodes lazy.Map[arch.Addr, positions]
	streams   lazy.Map[arch.Addr, *code] // By their start.
	owners    lazy.Map[arch.Addr, *code] // By an address within.
	copies    lazy.Map[arch.Addr, arch.Addr]
	exits     lazy.Map[arch.Addr, exit]
}

// newHeap reads what V8's own file tells. The caller adds the process's memory.
func newHeap(file *objfile.File, bias objfile.Bias) (*heap, error) {
	l, err := newLayout(file.Arch, readConstants(file))
	if err != nil {
		return nil, err
	}
	builtins, err := findBlob(file, bias)
	return &heap{layout: l, builtins: builtins}, err
}

func (h *heap) reader() reader {
	return reader{&records.Reader{Memory: h.memory, Layouts: h.layout}, h.layout}
}
