package dwarf

import (
	"cmp"
	"context"
	"slices"

	"cairn/engine/internal/image/objfile"
)

// IsSlow reports whether the debug information is large and compressed, so that the order in which it is read matters.
func (d *Data) IsSlow() bool { return d.Size() > Large/8 && d.info[0].IsCompressed() }

// InUnitOrder sorts addresses so that one pass of inflating meets all their units.
func (d *Data) InUnitOrder(addrs []objfile.Addr) {
	offset := func(addr objfile.Addr) uint64 { offset, _ := d.unitOffset(addr); return offset }
	slices.SortFunc(addrs, func(a, b objfile.Addr) int { return cmp.Or(cmp.Compare(offset(a), offset(b)), cmp.Compare(a, b)) })
}

// Inflate makes the entries of the unit at addr present, and reads none of them.
func (d *Data) Inflate(ctx context.Context, addr objfile.Addr) {
	if offset, found := d.unitOffset(addr); found && d.Approach(ctx, addr) == nil {
		if h, ok := d.info[0].headerAt(offset); ok {
			_, _ = d.info[0].Range(offset, h.end-offset) // Reading the unit meets any error again.
		}
	}
}

// Approach inflates as far as the unit at addr, which can take seconds, unless ctx ends first.
func (d *Data) Approach(ctx context.Context, addr objfile.Addr) error {
	if !d.IsSlow() {
		return nil
	}
	if offset, found := d.unitOffset(addr); found && offset > d.approached.Load() {
		d.info[0].Pass(offset, func() bool { return ctx.Err() != nil })
		if ctx.Err() == nil {
			d.approached.Store(offset)
		}
	}
	return ctx.Err()
}

// PassTo inflates the other sections about as far as the unit at addr will need them, to be done while
// .debug_info is. Linkers lay out all sections in the order of the units, so one's share tells the others'.
func (d *Data) PassTo(addr objfile.Addr, stop func() bool) {
	offset, _ := d.unitOffset(addr)
	share := float64(offset) / float64(d.Size())
	for _, s := range []*objfile.Section{d.abbrev, d.rnglists, d.ranges, d.line, d.str, d.loclists, d.loc} {
		s.Pass(uint64(share*float64(s.Size())), stop)
	}
}

// IsCached reports whether an earlier open has left the way into the units.
func (d *Data) IsCached() bool { return d.info[0].IsCached() }

// SameUnit counts how many of some addresses, which are InUnitOrder, are in the unit of the first.
func (d *Data) SameUnit(addrs []objfile.Addr) int {
	first, _ := d.unitOffset(addrs[0])
	for i, addr := range addrs {
		if offset, _ := d.unitOffset(addr); offset != first {
			return i
		}
	}
	return len(addrs)
}
