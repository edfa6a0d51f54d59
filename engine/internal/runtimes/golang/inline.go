package golang

import (
	"cairn/engine/arch"
	"cairn/engine/internal/image/objfile"
	"cairn/engine/internal/stack"
)

// The runtime's PCDATA_InlTreeIndex and FUNCDATA_InlTree.
const inlineIndex, inlineTree = 2, 3

// At gives the calls that are inlined at addr from the innermost on, and then the function that holds them, or nil.
func (t *Table) At(addr arch.Addr) (positions []stack.Site) {
	f, found := t.functionAt(addr)
	if !found {
		return nil
	}
	host := t.cursor(t.names, f.name).CString()
	for index := t.valueAt(f, f.inlined, addr); index >= 0; index = t.valueAt(f, f.inlined, addr) {
		name, site, sound := t.inlinedCall(t.trees, f, index)
		if !sound { // The line here is that of another function.
			return []stack.Site{{Function: host}}
		}
		positions, addr = append(positions, t.positionAt(f, name, addr)), site
	}
	return append(positions, t.positionAt(f, host, addr))
}

func (t *Table) positionAt(f function, name string, addr arch.Addr) stack.Site {
	at := stack.Site{Function: name, Line: int(max(t.valueAt(f, f.line, addr), 0))}
	if index := t.valueAt(f, f.file, addr); index >= 0 {
		if unit := t.cursor(t.units, 4*(f.unit+uint64(index))); unit.More() {
			at.File = t.cursor(t.files, unit.Uint(4)).CString()
		}
	}
	return at
}

// inlinedCall reads an entry of a function's tree: the callee, and an instruction that has the line of the call.
// A sound entry names a whole string, and its call lies in one that comes earlier.
func (t *Table) inlinedCall(trees []byte, f function, index int64) (name string, site arch.Addr, sound bool) {
	size, nameAt := uint64(16), uint64(4)
	if t.before120 {
		size, nameAt = 20, 12
	}
	c := t.cursor(trees, f.tree+size*uint64(index)+nameAt)
	offset, site := c.Uint(4), f.start+arch.Addr(c.Uint(4))
	if c.Err() != nil || offset >= uint64(len(t.names)) || offset > 0 && t.names[offset-1] != 0 || site >= f.end {
		return "", 0, false
	}
	name = t.cursor(t.names, offset).CString()
	return name, site, name != "" && t.valueAt(f, f.inlined, site) < index
}

// findTrees finds the data from which functions count their trees: the field gofunc of the runtime's moduledata.
// Releases keep adding fields before it, so it is known as the one under which the first functions' trees are sound.
func (t *Table) findTrees(binary *objfile.File, moduleData []byte) []byte {
	const earliest, latest = 38, 46
	word := t.arch.WordSize
	for i := earliest; i <= latest && (i+1)*word <= len(moduleData); i++ {
		if trees := binary.Loaded(objfile.Addr(t.arch.Uint(moduleData[i*word:][:word]))); t.hasTreesIn(trees) {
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
