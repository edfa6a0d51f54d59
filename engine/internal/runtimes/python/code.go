package python

import (
	"slices"
	"sort"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/lazy"
)

// Bits of co_flags.
const (
	codeOptimized   = 1 << 0 // It is a function's, whose locals are in the frame.
	codeVarArgs     = 1 << 2
	codeVarKeywords = 1 << 3
)

// Bits of co_localspluskinds.
const slotCell, slotFree = 0x40, 0x80

// codeUnit is the size of an instruction, or of one entry of its cache.
const codeUnit = 2

// code is a code object.
type code struct {
	addr           arch.Addr
	err            error
	name, bareName string
	file           string
	firstLine      int
	flags          uint64
	size           int64 // Of its bytecode.
	prologue       int64 // How much of that runs before a frame is whole.
	library        bool
	lines          []lineRun

	slots lazy.Value[slots]
}

// lineRun is bytecode up to an offset that has one line. Zero is none.
type lineRun struct {
	end  int64
	line int
}

// slots describes the variables in the frames of a code.
type slots struct {
	names      []string
	kinds      []byte
	parameters []int // In the order of the signature.
	err        error
}

// code reads one. After an error it is empty.
func (r *reader) code(addr arch.Addr) *code {
	if r.Err != nil {
		return new(code)
	}
	c := r.codeAt(addr)
	r.Fail(c.err)
	return c
}

func (h *heap) codeAt(addr arch.Addr) *code {
	return h.codes.Get(addr, func() *code {
		r := h.reader()
		o, record := r.expect(addr, kindCode), r.At(addr, "PyCodeObject")
		c := &code{addr: addr, firstLine: int(record.Int("co_firstlineno")), flags: record.Uint("co_flags")}
		c.bareName, c.file = r.name(record.Pointer("co_name")), r.name(record.Pointer("co_filename"))
		c.name = c.bareName
		switch {
		case r.minor >= 11:
			c.name = r.name(record.Pointer("co_qualname"))
			c.size, c.prologue = int64(r.size(o))*codeUnit, record.Int("_co_firsttraceable")*codeUnit
			c.lines = decodeLocations(r.contents(record.Pointer("co_linetable")), c.firstLine)
		case r.minor == 10:
			c.lines = decodeLineTable(r.contents(record.Pointer("co_linetable")), c.firstLine)
		default:
			c.lines = decodeLnotab(r.contents(record.Pointer("co_lnotab")), c.firstLine)
		}
		if r.minor < 11 {
			c.size = int64(r.size(r.expect(record.Pointer("co_code"), kindBytes)))
		}
		c.library, c.err = h.isStandard(c.file), r.Err
		return c
	})
}

// isStandard reports whether a file is the standard library's.
func (h *heap) isStandard(file string) bool {
	folder := h.library.Get(func() string {
		r := h.reader()
		folder, _, _ := strings.Cut(r.optionalName(r.follow(r.imported(r.firstInterpreter(), "encodings"), "__file__")), "/encodings/")
		return folder
	})
	rest, within := strings.CutPrefix(file, folder+"/")
	if folder == "" {
		_, rest, within = strings.Cut(file, "/python"+h.String()+"/")
	}
	installed := strings.HasPrefix(rest, "site-packages/") || strings.HasPrefix(rest, "dist-packages/")
	return within && !installed || strings.HasPrefix(file, "<frozen ")
}

// lineAt gives the line of the instruction at an offset, or 0. Before the first, it is that of the definition.
func (c *code) lineAt(offset int64) int {
	if offset < 0 {
		return c.firstLine
	}
	if i := sort.Search(len(c.lines), func(i int) bool { return c.lines[i].end > offset }); i < len(c.lines) {
		return max(c.lines[i].line, 0)
	}
	return 0
}

func addRun(runs []lineRun, end int64, line int) []lineRun {
	if last := len(runs) - 1; last >= 0 && runs[last].line == line {
		runs[last].end = end
		return runs
	}
	return append(runs, lineRun{end, line})
}

// decodeLnotab reads the table of 3.9: pairs of a step in the bytecode, and the step in lines that comes after it.
func decodeLnotab(table []byte, line int) (runs []lineRun) {
	var end int64
	for ; len(table) >= 2; table = table[2:] {
		end += int64(table[0])
		runs = addRun(runs, end, line)
		line += int(int8(table[1]))
	}
	return addRun(runs, 1<<62, line)
}

// decodeLineTable reads the table of 3.10: pairs of a length of bytecode, and the step to its line.
func decodeLineTable(table []byte, line int) (runs []lineRun) {
	const noLine = -128
	var end int64
	for ; len(table) >= 2; table = table[2:] {
		end += int64(table[0])
		if step := int(int8(table[1])); step == noLine {
			runs = addRun(runs, end, 0)
		} else {
			line += step
			runs = addRun(runs, end, line)
		}
	}
	return runs
}

// decodeLocations reads the table of 3.11 and later (InternalDocs/code_objects.md). Only an entry's first byte has the top bit.
func decodeLocations(table []byte, line int) (runs []lineRun) {
	const oneLine, noColumns, long, noLine = 10, 13, 14, 15
	var end int64
	for at, first := range table {
		if first < 0x80 {
			continue
		}
		end += int64(first&7+1) * codeUnit
		switch form := int(first >> 3 & 15); {
		case form == noLine:
			runs = addRun(runs, end, 0)
			continue
		case form == noColumns || form == long:
			line += signedVarint(binread.New(table[at+1:], binread.Format{}))
		case form >= oneLine:
			line += form - oneLine
		}
		runs = addRun(runs, end, line)
	}
	return runs
}

// signedVarint reads six bits from each byte, the least first. The lowest bit of all is the sign.
func signedVarint(c binread.Cursor) int {
	const more = 64
	n := 0
	for shift, b := 0, byte(more); b&more != 0 && shift < 36; shift += 6 {
		b = c.U8()
		n |= int(b&(more-1)) << shift
	}
	if n&1 != 0 {
		return -(n >> 1)
	}
	return n >> 1
}

func (h *heap) slotsOf(c *code) slots {
	return c.slots.Get(func() (s slots) {
		r := h.reader()
		record := r.At(c.addr, "PyCodeObject")
		add := func(member string, kind byte) {
			for _, name := range r.tuple(record.Pointer(member)) {
				s.names, s.kinds = append(s.names, r.name(name)), append(s.kinds, kind)
			}
		}
		if r.minor >= 11 {
			add("co_localsplusnames", 0)
			s.kinds = slices.Clone(r.contents(record.Pointer("co_localspluskinds")))
		} else {
			add("co_varnames", 0)
			add("co_cellvars", slotCell)
			add("co_freevars", slotFree)
		}
		positional, keywordOnly := int(record.Uint("co_argcount")), int(record.Uint("co_kwonlyargcount"))
		count := positional + keywordOnly + int(c.flags&codeVarArgs/codeVarArgs+c.flags&codeVarKeywords/codeVarKeywords)
		if len(s.kinds) != len(s.names) || count > len(s.names) {
			r.Fail(errCorrupt)
		}
		if r.Err != nil {
			return slots{err: r.Err}
		}
		for i := range count {
			s.parameters = append(s.parameters, i)
		}
		if c.flags&codeVarArgs != 0 { // Its slot follows those of the keywords.
			at := positional + keywordOnly
			s.parameters = slices.Insert(slices.Delete(s.parameters, at, at+1), positional, at)
		}
		return s
	})
}
