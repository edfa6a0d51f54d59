package v8

import (
	"bytes"
	"errors"

	"cairn/engine/arch"
	"cairn/engine/internal/image/objfile"
	"cairn/engine/unwind"
)

const pageSize = 4096

// blob is where V8's file has its builtins: the interpreter, and all that generated code calls.
type blob struct {
	start, end arch.Addr
	offset     uint64 // In the file.
}

// findBlob knows the builtins as the longest stretch of code without unwind tables, since a stripped file has no symbol for them.
func findBlob(file *objfile.File, bias objfile.Bias) (found blob, err error) {
	const stride, least = 16 * pageSize, 512 << 10
	text, image := file.Section(".text"), unwind.NewImage(file, func() *objfile.File { return nil }, bias)
	if text == nil {
		return found, errors.New("V8's own file was not found")
	}
	low, high := bias.ToProcess(text.Addr), bias.ToProcess(text.Addr)+arch.Addr(text.Size())
	isBare := func(addr arch.Addr) bool { // Two probes, as one may meet the padding between functions.
		first, _ := image.FindProcedure(addr)
		second, _ := image.FindProcedure(addr + 64)
		return addr >= low && addr < high && first == nil && second == nil
	}
	for at := (low + pageSize - 1) &^ (pageSize - 1); at < high && high-low < 1<<32; at += stride {
		start := at
		for isBare(at) {
			at += stride
		}
		if at-start > found.end-found.start {
			found.start, found.end = start, at
		}
	}
	if found.end-found.start < least {
		return found, errors.New("V8's builtins were not found in its file")
	}
	for isBare(found.start - pageSize) { // They begin on a page.
		found.start -= pageSize
	}
	for found.end -= stride; isBare(found.end); found.end += pageSize {
	}
	for found.end > found.start && !isBare(found.end-64) { // And end anywhere.
		found.end -= 32
	}
	found.end += 32
	for _, s := range file.Segments {
		if into := uint64(bias.ToFile(found.start) - s.Addr); into < s.FileSize {
			found.offset = s.Offset + into
		}
	}
	return found, nil
}

// builtinAt gives the address in V8's own file of the builtin code at addr, or 0.
// To keep calls short, V8 may map that part of its file again beside the generated code or, where it cannot, copy it there.
func (h *heap) builtinAt(addr arch.Addr) arch.Addr {
	b := h.builtins
	if addr >= b.start && addr < b.end {
		return addr
	}
	region, home := h.regionAt(addr), h.regionAt(b.start)
	switch {
	case home == nil || !region.MayExecute():
	case region.Path != "" && region.Path == home.Path:
		if into := region.Offset + uint64(addr-region.Start) - b.offset; into < uint64(b.end-b.start) {
			return b.start + arch.Addr(into)
		}
	case region.Path == "" && h.codeAt(addr) == nil:
		page := addr &^ (pageSize - 1)
		if original := h.copies.Get(page, func() arch.Addr { return h.original(page) }); original != 0 {
			return original + addr - page
		}
	}
	return 0
}

// original finds the page of the builtins that a page is a copy of, or gives 0. The copy of the last one ends in filler.
func (h *heap) original(page arch.Addr) arch.Addr {
	const shortest = 64
	copied, err := h.memory.Bytes(page, pageSize)
	if err != nil || bytes.Count(copied[:shortest], copied[:1]) == shortest {
		return 0
	}
	for at := h.builtins.start; at+shortest <= h.builtins.end; at += pageSize {
		size := min(pageSize, max(h.builtins.end-at, 3*shortest)-2*shortest)
		if data, _ := h.memory.Bytes(at, uint64(size)); bytes.Equal(data, copied[:size]) {
			return at
		}
	}
	return 0
}

// constantTable gives the data in which to look for one of V8's tables: itself or, in a stripped file, all constants.
func constantTable(file *objfile.File, name string) []byte {
	if symbol, found := file.Symbols().First(name); found {
		data := file.Loaded(symbol.Addr)
		return data[:min(uint64(len(data)), symbol.Size)]
	}
	data, _ := file.Section(".rodata").Bytes()
	return data
}

// findSizes gives the interpreter's table of the bytecodes' sizes. Each of its three rows
// begins alike in every release: four prefixes, and then the breakpoints with no to four operands.
func findSizes(file *objfile.File) (rows [3][]byte) {
	const mostBytecodes = 256
	starts := [3]string{"\x01\x01\x01\x01\x01\x02\x03\x04\x05", "\x01\x01\x01\x01\x01\x03\x05\x07\x09", "\x01\x01\x01\x01\x01\x05\x09\x0d\x11"}
	data := constantTable(file, "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE")
	third := bytes.Index(data, []byte(starts[2]))
	if third < 0 {
		return rows
	}
	near := data[max(third-2*mostBytecodes, 0):third]
	count := len(near) - bytes.LastIndex(near, []byte(starts[1]))
	if 2*count > third || third+count > len(data) || !bytes.HasPrefix(data[third-2*count:], []byte(starts[0])) {
		return rows
	}
	return [3][]byte{data[third-2*count:][:count], data[third-count:][:count], data[third:][:count]}
}
