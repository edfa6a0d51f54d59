package effect

import "cairn/engine/arch"

// How a load or store takes its offset.
const (
	postIndex = 1
	preIndex  = 3
)

// transfer takes the loads and stores.
func (w arm64) transfer() {
	base, vector := w.orSP(5), w.bit(26)
	switch word := w.word; {
	case word&0x3b000000 == 0x18000000: // Of a literal.
		w.relative = true
		w.add(Set, Address, Zero, int64(w.addr)+4*w.signed(5, 19))
		if kind := w.field(30, 2); !vector && kind != 3 {
			w.load(w.result(0), 0, 4<<(kind&1), kind == 2, 8)
		}
	case word&0x3a000000 == 0x28000000 && w.field(30, 2) != 3:
		w.pair(base, vector)
	case word&0x3b000000 == 0x39000000:
		w.indexed(base, int64(w.field(10, 12)<<w.scale()), 0)
		w.single()
	case word&0x3b200000 == 0x38000000:
		w.indexed(base, w.signed(12, 9), w.field(10, 2))
		w.single()
	case word&0x3b200c00 == 0x38200800: // With a register for an offset.
		w.extended(w.source(16), w.field(13, 3))
		w.add(Set, Address, base, 0)
		w.add(Increase, Address, operand, 1<<(w.scale()*w.field(12, 1)))
		w.single()
	case word&0x3f200c00 == 0x38200000: // Atomic operations.
		w.use(w.source(16))
		w.storeUnknown(base, 0, 1<<w.field(30, 2))
		w.clobber(w.result(0))
	case word&0x3f000000 == 0x08000000:
		w.exclusive(base)
	default:
		w.otherTransfer(base, vector)
	}
}

// indexed sets Address, and moves the base where the mode says so.
func (w arm64) indexed(base arch.Reg, offset int64, mode uint64) {
	if mode == postIndex {
		w.add(Set, Address, base, 0)
	} else {
		w.add(Set, Address, base, offset)
	}
	if mode == postIndex || mode == preIndex {
		w.add(Set, base, base, offset)
	}
}

// scale is the logarithm of the size of a single register's transfer.
func (w arm64) scale() uint64 {
	if w.bit(26) && w.bit(23) {
		return 4
	}
	return w.field(30, 2)
}

func (w arm64) single() {
	size, kind := 1<<w.scale(), w.field(22, 2)
	switch {
	case w.bit(26):
		w.moveVector(w.bit(22), 0, size)
	case kind == 0:
		w.sized(Store, w.source(0), Address, 0, size)
	case size < 8 || kind == 1: // The others prefetch.
		w.load(w.result(0), 0, size, kind > 1, 8>>(kind/3))
	}
}

func (w arm64) pair(base arch.Reg, vector bool) {
	kind, loads := w.field(30, 2), w.bit(22)
	size := 4 << (kind >> 1)
	switch {
	case vector:
		size = 4 << kind
	case kind == 1 && !loads: // stgp, which also sets a tag.
		w.otherTransfer(base, vector)
		return
	}
	w.indexed(base, w.signed(15, 7)*int64(size), w.field(23, 2))
	for i, low := range [...]int{0, 10} {
		switch offset := int64(i * size); {
		case vector:
			w.moveVector(loads, offset, size)
		case loads:
			w.load(w.result(low), offset, size, kind == 1, 8)
		default:
			w.sized(Store, w.source(low), Address, offset, size)
		}
	}
}

// load reads from Address into a register of a width.
func (w arm64) load(reg arch.Reg, offset int64, size int, signed bool, width int) {
	w.sized(Load, reg, Address, offset, size)
	if signed {
		w.sized(SignExtend, reg, reg, 0, size)
	}
	if width < 8 {
		w.sized(Extend, reg, reg, 0, width)
	}
}

func (w arm64) moveVector(loads bool, offset int64, size int) {
	if loads {
		w.sized(Load, operand, Address, offset, size)
		w.use(operand)
	} else {
		w.storeUnknown(Address, offset, size)
	}
}

// exclusive takes the exclusive and ordered transfers, and compare-and-swap.
func (w arm64) exclusive(base arch.Reg) {
	ordered, loads, double := w.bit(23), w.bit(22), w.bit(21)
	swaps := double && (ordered || !w.bit(31))
	if swaps || !loads {
		w.use(w.source(0), w.source(10))
		w.storeUnknown(base, 0, 0)
	}
	switch {
	case swaps:
		w.use(w.source(16))
		w.clobber(w.result(16))
		if next := w.result(16) + 1; !ordered && next < arch.ARM64.SP {
			w.clobber(next)
		}
	case loads:
		w.use(base)
		w.clobber(w.result(0), w.result(10))
	case !ordered:
		w.clobber(w.result(16))
	}
}

// otherTransfer takes those of whole vectors, of tags, and of blocks of memory.
func (w arm64) otherTransfer(base arch.Reg, vector bool) {
	w.use(base)
	w.storeUnknown(base, 0, 0)
	if !vector {
		w.use(w.source(0), w.source(16))
		w.clobber(w.result(0))
	}
	if copies := w.word&0xfb200c00 == 0x19000400; copies {
		w.clobber(w.result(0), w.result(16))
	}
	if !vector || w.bit(23) || base != arch.ARM64.SP {
		w.clobber(base)
	}
}
