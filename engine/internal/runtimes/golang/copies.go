package golang

import (
	"runtime"
	"sync"
	"sync/atomic"

	"cairn/engine/internal/base/lazy"
)

const (
	// bytesPerFrame is how much debug information Delve loads in the time that it takes to read a few frames.
	bytesPerFrame = 512
	// maxCopied bounds the debug information of all further copies. Each takes several times as much memory.
	maxCopied = 64 << 20
)

// copies lets processors read values side by side. Delve reads one at a time, but two loads of a program share nothing.
// A further copy is loaded only when the frames read so far have cost several times what it will.
type copies struct {
	frames  atomic.Int64
	numbers sync.Pool // A pool keeps an item for each processor, which so keeps to its own copy.
	issued  atomic.Int64
	loaded  lazy.Map[int64, *Program]
}

// choose gives the copy in which to read a frame.
func (c *copies) choose(first *Program) *Program {
	count := min(1+c.frames.Add(1)*bytesPerFrame/first.size, 1+maxCopied/first.size, int64(runtime.GOMAXPROCS(0)))
	number, known := c.numbers.Get().(*int64)
	if !known {
		number = new(c.issued.Add(1))
	}
	c.numbers.Put(number)
	if *number%count == 0 {
		return first
	}
	return c.loaded.Get(*number%count, func() *Program {
		if another, err := first.reload(); err == nil {
			return another
		}
		return first
	})
}
