package v8

import (
	"sort"

	"cairn/engine/internal/base/binread"
)

// position is V8's SourcePosition. Its zero is unknown.
type position uint64

// noPosition is the offset of an unknown position.
const noPosition = -1

// offset gives the offset in the script.
func (p position) offset() int {
	if p&1 != 0 { // It is in V8's own source.
		return noPosition
	}
	return int(p>>1&(1<<30-1)) - 1
}

// inlining gives the number of the inlined call that it is in, or -1.
func (p position) inlining() int { return int(p>>31&0xffff) - 1 }

// positions tie machine code or bytecode to the source, in the order of the code.
type positions []placed

type placed struct {
	from int
	position
}

// decodePositions reads pairs of differences. It gives nil for a table that is damaged.
func (l *layout) decodePositions(table []byte) (all positions) {
	zigzag := func(n uint64) int64 { return int64(n>>1) ^ -int64(n&1) }
	last := placed{from: -1} // That stands for the function's entry.
	for c := binread.New(table, processor.Format); c.More(); {
		step := int64(uint32(c.ULEB()))
		if l.flagsInPositions {
			step >>= 2
		} else {
			step >>= 1 // The sign tells statements from expressions.
		}
		last = placed{last.from + int(step), last.position + position(zigzag(c.ULEB()))}
		if c.Err() != nil {
			return nil
		}
		all = append(all, last)
	}
	return all
}

// at gives the position of the code at an offset.
func (p positions) at(offset int) position {
	if i := sort.Search(len(p), func(i int) bool { return p[i].from > offset }); i > 0 {
		return p[i-1].position
	}
	return 0
}
