package memory

import (
	"sync"

	"golang.org/x/sys/unix"

	"cairn/engine/arch"
)

// zeros is address space that stands for every page of zeros, and takes no memory.
var zeros = sync.OnceValue(func() []byte {
	data, err := unix.Mmap(-1, 0, 1<<30, unix.PROT_READ, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		return make([]byte, 16<<20)
	}
	return data
})

// Zeros gives the chunks for a range that holds only zeros.
func Zeros(start, end arch.Addr) (chunks []Chunk) {
	for start < end {
		data := zeros()[:min(arch.Addr(len(zeros())), end-start)]
		chunks = append(chunks, Chunk{Start: start, Data: data, Zero: true})
		start += arch.Addr(len(data))
	}
	return chunks
}
