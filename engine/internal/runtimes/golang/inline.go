package golang

import (
	"cairn/engine/arch"
	"cairn/engine/internal/stack"
)

// The runtime's PCDATA_InlTreeIndex and FUNCDATA_InlTree.
const inlineIndex, inlineTree = 2, 3

// position is a place in the source, with the line at which its function begins, or 0.
type position struct {
	stack.Site
	firstLine int
}

// At gives the calls that are inlined at addr from the innermost on, and then the function that holds them, or nil.
func (t *Table) At(addr arch.Addr) (positions []position) {
	f, found := t.functionAt(addr)
	if !found {
		return nil
	}
	host := position{stack.Site{Function: t.nameAt(f.name)}, f.firstLine}
	for index := t.valueAt(f, f.inlined, addr); index >= 0; index = t.valueAt(f, f.inlined, addr) {
		callee, site, sound := t.inlinedCall(t.trees, f, index)
		if !sound { // The line here is that of another function.
			return []position{host}
		}
		positions, addr = append(positions, t.positionAt(f, callee, addr)), site
	}
	return append(positions, t.positionAt(f, host, addr))
}

func (t *Table) positionAt(f function, at position, addr arch.Addr) position {
	at.Line = int(max(t.valueAt(f, f.line, addr), 0))
	if index := t.valueAt(f, f.file, addr); index >= 0 {
		if unit := t.cursor(t.units, 4*(f.unit+uint64(index))); unit.More() {
			at.File = t.cursor(t.files, unit.Uint(4)).CString()
		}
	}
	return at
}

// inlinedCall reads an entry of a function's tree: the callee, and an instruction that has the line of the call.
// A sound entry names a whole string, and its call lies in one that comes earlier.
func (t *Table) inlinedCall(trees []byte, f function, index int64) (callee position, site arch.Addr, sound bool) {
	size, nameAt := uint64(16), uint64(4)
	if t.before120 {
		size, nameAt = 20, 12
	}
	c := t.cursor(trees, f.tree+size*uint64(index)+nameAt)
	offset, site := c.Uint(4), f.start+arch.Addr(c.Uint(4))
	if c.Err() != nil || offset >= uint64(len(t.names)) || offset > 0 && t.names[offset-1] != 0 || site >= f.end {
		return callee, 0, false
	}
	callee.Function = t.nameAt(offset)
	if !t.before120 {
		callee.firstLine = int(c.U32())
	}
	return callee, site, callee.Function != "" && t.valueAt(f, f.inlined, site) < index
}

// findTrees finds the data from which functions count their trees: the field gofunc of the runtime's moduledata.
// Releases keep adding fields before it, so it is known as the one under which the first functions' trees are sound.
func (t *Table) findTrees() []byte {
	const earliest, latest = 38, 46
	for i := earliest; i <= latest; i++ {
		if trees := t.file.Loaded(t.moduleField(i)); t.hasTreesIn(trees) {
			return trees
		}
	}
	return nil
}

func (t *Table) hasTreesIn(trees []byte) bool {
	const enough = 64
	checked := 0
	for i := 0; i < int(t.count) && checked < enough; i++ {
		f, _ := t.function(i)
		for r := range t.runsOf(f, f.inlined) {
			if r.value < 0 {
				continue
			}
			if _, _, sound := t.inlinedCall(trees, f, r.value); !sound {
				return false
			}
			checked++
		}
	}
	return true
}
