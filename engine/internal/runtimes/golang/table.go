package golang

import (
	"bytes"
	"iter"
	"slices"
	"sort"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/image/objfile"
	"cairn/engine/unwind"
)

// Table is the pclntab of Go 1.18 and later, which even a stripped program keeps for its own tracebacks.
// It gives each function's name, lines, inlined calls and frame sizes. Its methods take a nil Table for an empty one.
type Table struct {
	arch                              *arch.Arch
	text                              arch.Addr
	count, quantum                    uint64
	names, units, files, runs, bodies []byte
	trees                             []byte // Of inlined calls.
	before120                         bool

	file       *objfile.File
	bias       objfile.Bias
	moduleData []byte // The runtime's moduledata, or nil.
	root       lazy.Value[string]
}

// The words of moduledata that have not moved since Go 1.18. The end of each range follows its start.
const minPCField, textField, bssField = 20, 22, 28

// readTable gives nil where the table is missing, damaged or of another release.
func readTable(binary *objfile.File, bias objfile.Bias) *Table {
	if binary == nil || binary.Section(".text") == nil {
		return nil
	}
	table := findTable(binary)
	if table == 0 {
		return nil
	}
	// The table counts from runtime.text. That is the start of .text, unless a C linker put its own code first.
	text, moduleData := textStart(binary, table)
	if moduleData == nil {
		binary = relocated(binary)
		text, moduleData = textStart(binary, table)
	}
	if moduleData == nil && binary.Section(".eh_frame") != nil {
		return nil
	}
	t := parseTable(binary.Loaded(table), binary.Arch, bias.ToProcess(text))
	if t != nil {
		t.file, t.bias, t.moduleData = binary, bias, moduleData
		t.trees = t.findTrees()
	}
	return t
}

// findTable gives the table's address, or 0. Before Go 1.26, a C linker merges it into another section of a position-independent file.
func findTable(binary *objfile.File) objfile.Addr {
	if section := lineTable(binary); section != nil {
		return section.Addr
	}
	merged := binary.Section(".data.rel.ro")
	if merged == nil || binary.Section(".noptrdata") == nil {
		return 0
	}
	data, _ := merged.Bytes()
	for at := 0; at+8 <= len(data); at += 8 {
		magic, header := binary.Arch.Uint(data[at:at+4]), data[at+4:at+8]
		if magic&^1 == go118 && header[0]|header[1] == 0 && header[2] <= 4 && int(header[3]) == binary.Arch.WordSize {
			return merged.Addr + objfile.Addr(at)
		}
	}
	return 0
}

// relocated gives a copy of a file with its pointers filled in. lld leaves them zero, for the loader.
func relocated(binary *objfile.File) *objfile.File {
	relocations, _ := binary.Section(".rela.dyn").Bytes()
	if len(relocations) == 0 || binary.Arch.WordSize != 8 {
		return binary
	}
	copied, err := objfile.Parse(binary.Path, bytes.Clone(binary.Data))
	if err != nil {
		return binary
	}
	for c := binread.New(relocations, binary.Arch.Format); c.More(); {
		addr, info, addend := objfile.Addr(c.U64()), c.U64(), c.Bytes(8)
		if hasSymbol := info>>32 != 0; !hasSymbol {
			copy(copied.Loaded(addr), addend)
		}
	}
	return copied
}

// textStart finds the runtime's moduledata, which begins with the table's address, and reads its text field.
func textStart(binary *objfile.File, table objfile.Addr) (start objfile.Addr, moduleData []byte) {
	word, code := binary.Arch.WordSize, binary.Section(".text")
	for _, name := range []string{".go.module", ".noptrdata"} {
		data, _ := binary.Section(name).Bytes()
		field := func(i int) objfile.Addr { return objfile.Addr(binary.Arch.Uint(data[i*word:][:word])) }
		for ; len(data) >= (textField+1)*word; data = data[word:] {
			if text := field(textField); field(0) == table && text <= field(minPCField) && uint64(text-code.Addr) < code.Size() {
				return text, data
			}
		}
	}
	return code.Addr, nil
}

// moduleField gives a word of moduledata, or 0.
func (t *Table) moduleField(index int) objfile.Addr {
	return objfile.Addr(t.cursor(t.moduleData, uint64(index*t.arch.WordSize)).Word())
}

// The magic numbers of the table's formats.
const go118, go120 = 0xfffffff0, 0xfffffff1

func parseTable(data []byte, a *arch.Arch, text arch.Addr) *Table {
	c := binread.New(data, a.Format)
	magic, _ := c.U32(), c.U16()
	t := &Table{arch: a, text: text, quantum: uint64(c.U8()), before120: magic == go118}
	c.Skip(1)
	t.count, _, _ = c.Word(), c.Word(), c.Word()
	for _, part := range []*[]byte{&t.names, &t.units, &t.files, &t.runs, &t.bodies} {
		*part = data[min(c.Word(), uint64(len(data))):]
	}
	if c.Err() != nil || magic != go118 && magic != go120 || t.count >= uint64(len(t.bodies)/8) {
		return nil
	}
	return t
}

func (t *Table) cursor(data []byte, offset uint64) *binread.Cursor {
	c := binread.New(data, t.arch.Format)
	c.SeekTo(offset)
	return &c
}

func (t *Table) nameAt(offset uint64) string { return t.cursor(t.names, offset).CString() }

// function is the runtime's _func.
type function struct {
	start, end              arch.Addr
	name, unit, tree        uint64
	sp, file, line, inlined uint64 // These offsets lead to runs.
	firstLine               int
	data                    []byte // The offsets of its records.
	setsSP                  bool   // It moves SP in ways that its runs do not record.
}

func (t *Table) entry(i int) arch.Addr {
	return t.text + arch.Addr(t.cursor(t.bodies, 8*uint64(i)).U32())
}

func (t *Table) functionAt(addr arch.Addr) (f function, found bool) {
	if t == nil {
		return f, false
	}
	i := sort.Search(int(t.count)+1, func(i int) bool { return t.entry(i) > addr }) - 1
	if i < 0 || i == int(t.count) {
		return f, false
	}
	return t.function(i)
}

func (t *Table) function(i int) (f function, found bool) {
	c := t.cursor(t.bodies, t.cursor(t.bodies, 8*uint64(i)+4).Uint(4)+4)
	f.start, f.end, f.name = t.entry(i), t.entry(i+1), c.Uint(4)
	c.Skip(8) // args, deferreturn
	f.sp, f.file, f.line = c.Uint(4), c.Uint(4), c.Uint(4)
	tables := c.Uint(4)
	f.unit = c.Uint(4)
	found = c.Err() == nil && f.sp != 0
	if !t.before120 {
		f.firstLine = int(c.U32())
	}
	const spWrite = 2
	_, flags, _ := c.U8(), c.U8(), c.U8()
	f.setsSP = flags&spWrite != 0
	records, offsets := uint64(c.U8()), c.Rest()
	f.data = t.cursor(offsets, 4*tables).Bytes(4 * records)
	if tables > inlineIndex && records > inlineTree {
		f.inlined, f.tree = t.cursor(offsets, 4*inlineIndex).Uint(4), t.cursor(offsets, 4*(tables+inlineTree)).Uint(4)
	}
	return f, found
}

// run is a value that holds for a range of code.
type run struct {
	start, end arch.Addr
	value      int64
}

// runsOf yields pairs of a change of value, in zig-zag form, and a length.
func (t *Table) runsOf(f function, offset uint64) iter.Seq[run] {
	return func(yield func(run) bool) {
		r := run{end: f.start, value: -1}
		for c := t.cursor(t.runs, offset); offset != 0; {
			change := c.ULEB()
			if change == 0 && r.end != f.start {
				return
			}
			r = run{r.end, r.end + arch.Addr(c.ULEB()*t.quantum), r.value + (int64(change>>1) ^ -int64(change&1))}
			if c.Err() != nil || !yield(r) {
				return
			}
		}
	}
}

func (t *Table) valueAt(f function, offset uint64, addr arch.Addr) int64 {
	for r := range t.runsOf(f, offset) {
		if addr < r.end {
			return r.value
		}
	}
	return -1
}

// outermost are the functions that stacks begin with.
var outermost = []string{"runtime.goexit", "runtime.rt0_go", "runtime.mstart"}

// Procedure says how to step over the function at addr, or gives nil.
func (t *Table) Procedure(addr arch.Addr) *unwind.Procedure {
	f, found := t.functionAt(addr)
	if !found {
		return nil
	}
	isOutermost := slices.Contains(outermost, t.nameAt(f.name))
	return &unwind.Procedure{Start: f.start, End: f.end, Runtime: true, States: func(yield func(unwind.State, error) bool) {
		for frame := range t.runsOf(f, f.sp) {
			state := unwind.EntryState(t.arch)
			state.Start, state.End = frame.start, frame.end
			state.CFA.Offset += frame.value
			if t.arch.Return != t.arch.PC && frame.value > 0 {
				state.Save(t.arch.Return, -state.CFA.Offset) // The link register is the frame's first word.
			}
			if isOutermost {
				state.Set(unwind.Rule{Reg: t.arch.Return, Kind: unwind.Undefined})
			}
			if !yield(state, nil) {
				return
			}
		}
	}}
}
