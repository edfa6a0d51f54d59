package dwarf

import (
	"bytes"
	"debug/dwarf"
	"iter"
	"runtime"
	"slices"
	"sort"

	"golang.org/x/sync/errgroup"

	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/base/radix"
	"cairn/engine/internal/image/objfile"
)

// Large is the Size past which a pass over all units takes long enough to avoid.
const Large = 32 << 20

// addressIndex finds the offset of a unit or an entry by address.
type addressIndex []indexedRange

type indexedRange struct {
	Range
	reach  objfile.Addr // The furthest end of this range and those before it.
	offset uint64
}

func (x *addressIndex) add(offset uint64, ranges ...Range) {
	*x = slices.Grow(*x, len(ranges))
	for _, r := range ranges {
		*x = append(*x, indexedRange{r, r.High, offset})
	}
}

func (x *addressIndex) addFunction(e Entry) {
	if e.abbrev.tag == dwarf.TagSubprogram && e.abbrev.hasCode {
		x.add(uint64(e.offset), e.Ranges()...)
	}
}

// sort puts the first of several claims to one address last, where find meets it first. An inline
// function is described by each unit that uses it, and the linker keeps the first unit's code.
func (x addressIndex) sort() {
	slices.Reverse(x)
	radix.Sort(x, func(r indexedRange) uint64 { return uint64(r.Low) })
	for i := 1; i < len(x); i++ {
		x[i].reach = max(x[i].reach, x[i-1].reach)
	}
}

func (x addressIndex) find(addr objfile.Addr) (offset uint64, found bool) {
	for offset := range x.claims(addr) {
		return offset, true
	}
	return 0, false
}

// claims yields the offsets of all that cover addr.
func (x addressIndex) claims(addr objfile.Addr) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for i := sort.Search(len(x), func(i int) bool { return x[i].Low > addr }) - 1; i >= 0 && x[i].reach > addr; i-- {
			if x[i].Contains(addr) && !yield(x[i].offset) {
				return
			}
		}
	}
}

// unitOffset tells where the unit with the code at addr starts, and reads none of it if it can.
func (d *Data) unitOffset(addr objfile.Addr) (offset uint64, found bool) {
	offset, found = d.listed().find(addr)
	if !found {
		offset, found = d.unlisted().find(addr)
	}
	return offset, found && len(d.info) > 0
}

// UnitAt finds the unit with the code at addr, or nil.
func (d *Data) UnitAt(addr objfile.Addr) *Unit {
	if offset, found := d.unitOffset(addr); found {
		return d.info[0].wholeAt(offset)
	}
	return nil
}

func (d *Data) readAranges() (index addressIndex) {
	section := d.file.Section(".debug_aranges")
	index = make(addressIndex, 0, min(section.Size()/16, 1<<20))
	for offset := uint64(0); offset < section.Size(); {
		c, offsetSize, end := d.counted(section, offset)
		header := end - offset - uint64(c.Left())
		c.U16() // version
		unit := c.Uint(offsetSize)
		c.WordSize = int(c.U8())
		c.U8() // segment_selector_size
		if tuple := 2 * uint64(c.WordSize); tuple > 0 {
			c.Skip((tuple - (header+c.Pos())%tuple) % tuple)
			for c.More() {
				low := objfile.Addr(c.Word())
				if r := (Range{low, low + objfile.Addr(c.Word())}); d.kept(r) {
					index.add(unit, r)
				}
			}
		}
		d.damaged("the table of addresses", c.Err())
		offset = end
	}
	index.sort()
	return index
}

// readRoots indexes the units that .debug_aranges leaves out, as it does all of clang's and Go's.
func (d *Data) readRoots() (index addressIndex) {
	if len(d.info) == 0 || (d.Size() > Large && len(d.listed()) > 0 && d.onlyGCC()) {
		return nil
	}
	listed := map[uint64]bool{}
	for _, r := range d.listed() {
		listed[r.offset] = true
	}
	// The headers come in order, as they may have to be inflated. A unit with many functions has as many ranges to read.
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	var units []*addressIndex
	for h := range d.info[0].headers() {
		if h.isType || listed[h.offset] {
			continue
		}
		if u := d.info[0].rootOnly(h); u != nil {
			own := new(addressIndex)
			units = append(units, own)
			readers.Go(func() error {
				return mapfile.Guard(func() error { own.add(h.offset, u.root.Ranges()...); return nil })
			})
		}
	}
	d.damaged("a list of ranges", readers.Wait())
	total := 0
	for _, own := range units {
		total += len(*own)
	}
	index = make(addressIndex, 0, total)
	for _, own := range units {
		index = append(index, *own...)
	}
	index.sort()
	return index
}

// onlyGCC reports whether no compiler but gcc, which lists all its code, had a hand in the file.
func (d *Data) onlyGCC() bool {
	comment, _ := d.file.Section(".comment").Bytes()
	for mark := range bytes.SplitSeq(comment, []byte{0}) {
		if len(mark) > 0 && !bytes.HasPrefix(mark, []byte("GCC:")) && !bytes.HasPrefix(mark, []byte("Linker:")) && !bytes.HasPrefix(mark, []byte("mold ")) {
			return false
		}
	}
	return len(comment) > 0 && !slices.ContainsFunc(d.file.Sections(), func(s *objfile.Section) bool { return s.Name == ".go.buildinfo" })
}
