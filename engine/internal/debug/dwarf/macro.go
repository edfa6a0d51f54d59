package dwarf

import (
	"debug/dwarf"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/image/objfile"
)

// The operations of .debug_macro (DWARF 5, table 7.28). The first four are those of .debug_macinfo too.
const (
	macroDefine, macroUndefine, macroStartFile, macroEndFile = 1, 2, 3, 4
	macroDefineStrp, macroUndefineStrp, macroImport          = 5, 6, 7
	macroDefineSup, macroUndefineSup, macroImportSup         = 8, 9, 10
	macroDefineStrx, macroUndefineStrx                       = 11, 12

	attrGNUMacros dwarf.Attr = 0x2119
	// maxMacroSteps bounds a unit's operations, as imports may repeat each other.
	maxMacroSteps = 1 << 22
)

// macroTable is what the preprocessor did in one unit, in order.
type macroTable struct {
	steps  []macroStep
	byName map[string][]macroChange
	open   []uint64 // While it is read: the files that are being included.
	budget int
}

// macroStep is where a directive stands. The end of a file stands after all its lines.
type macroStep struct{ file, line uint64 }

type macroChange struct {
	step       int
	defined    bool
	definition string
}

// Macro gives what follows a macro's name in the definition that holds at a line of a file: " 42", or "(a,b) a+b".
func (u *Unit) Macro(name, path string, line int) (definition string, defined bool) {
	t := u.macros.Get(u.readMacros)
	changes := t.byName[name]
	if len(changes) == 0 {
		return "", false
	}
	isFile := map[uint64]bool{}
	end := slices.IndexFunc(t.steps, func(s macroStep) bool {
		if _, asked := isFile[s.file]; !asked {
			isFile[s.file] = u.lineTable().line(s.file, 1).Path == path
		}
		return isFile[s.file] && line > 0 && s.line > uint64(line)
	})
	for _, change := range slices.Backward(changes) {
		if end < 0 || change.step < end {
			return change.definition, change.defined
		}
	}
	return "", false
}

func (u *Unit) readMacros() *macroTable {
	if u.share != (contribution{}) { // A package's share of the section is not read.
		return &macroTable{}
	}
	t := &macroTable{byName: map[string][]macroChange{}, open: []uint64{math.MaxUint32}, budget: maxMacroSteps}
	var err error
	if at := u.root.either(dwarf.AttrMacros, attrGNUMacros); at.Present() {
		err = errors.Join(t.readGroups(u), t.read(u, u.data, u.data.macro, at.Uint(), 0))
	} else if at := u.root.Attr(dwarf.AttrMacroInfo); at.Present() {
		err = t.read(u, u.data, u.data.macinfo, at.Uint(), 0)
	}
	if u.data.damaged("macros", err) {
		return &macroTable{}
	}
	return t
}

// read follows one list of operations, in a section of the unit's own file or of its supplement.
func (t *macroTable) read(u *Unit, d *Data, section *objfile.Section, offset uint64, depth int) error {
	if section == nil {
		return nil
	}
	c, offsetSize := d.cursor(section, offset, section.Size()), 4
	if section != d.macinfo {
		offsetSize = readMacroHeader(&c)
	}
	for op := c.U8(); op != 0 && c.Err() == nil; op = c.U8() {
		t.budget--
		if t.budget < 0 || depth > maxHops {
			return errors.New("its imports have no end")
		}
		switch op {
		case macroStartFile:
			t.step(c.ULEB())
			t.open = append(t.open, c.ULEB())
		case macroEndFile:
			t.step(math.MaxUint64)
			t.open = t.open[:max(len(t.open)-1, 1)]
		case macroImport, macroImportSup:
			from, at := d, c.Uint(offsetSize)
			if op == macroImportSup {
				from = d.supplement()
			}
			if from == nil {
				return errors.New("some are in a part that cannot be found")
			}
			if at == 0 && u.skeleton != nil {
				continue // readGroups has read it.
			}
			if err := t.read(u, from, from.macro, at, depth+1); err != nil {
				return err
			}
		default:
			t.step(c.ULEB())
			t.change(op, macroText(&c, op, u, d, offsetSize))
		}
	}
	return c.Err()
}

// readGroups reads the headers' macros in a .dwo file of gcc's. Each header has a section, and nothing says where it is imported,
// so only the macros that never change are kept.
func (t *macroTable) readGroups(u *Unit) error {
	for _, s := range u.data.file.Sections() {
		if s.Name == ".debug_macro.dwo" && s != u.data.macro {
			if err := t.read(u, u.data, s, 0, 0); err != nil {
				return err
			}
		}
	}
	maps.DeleteFunc(t.byName, func(_ string, changes []macroChange) bool {
		return slices.ContainsFunc(changes, func(c macroChange) bool { return !c.defined || c.definition != changes[0].definition })
	})
	return nil
}

func readMacroHeader(c *binread.Cursor) (offsetSize int) {
	const wideOffsets, hasLines, hasOperands = 1, 2, 4
	version, flags := c.U16(), c.U8()
	offsetSize = 4 << (flags & wideOffsets)
	if flags&hasLines != 0 {
		c.Uint(offsetSize)
	}
	if version < 4 || version > 5 || flags&hasOperands != 0 {
		c.Fail(fmt.Errorf("version %d with flags %#x is unknown", version, flags))
	}
	return offsetSize
}

func macroText(c *binread.Cursor, op uint8, u *Unit, d *Data, offsetSize int) string {
	switch op {
	case macroDefine, macroUndefine:
		return c.CString()
	case macroDefineStrp, macroUndefineStrp:
		text, err := d.str.CBytes(c.Uint(offsetSize))
		if err != nil {
			c.Fail(err)
		}
		return string(text)
	case macroDefineSup, macroUndefineSup:
		return Attr{unit: u, form: formStrpSup, number: c.Uint(offsetSize)}.String()
	case macroDefineStrx, macroUndefineStrx:
		return Attr{unit: u, form: formStrx, number: c.ULEB()}.String()
	}
	c.Fail(fmt.Errorf("operation %#x is unknown", op))
	return ""
}

func (t *macroTable) step(line uint64) {
	t.steps = append(t.steps, macroStep{t.open[len(t.open)-1], line})
}

func (t *macroTable) change(op uint8, text string) {
	end := strings.IndexAny(text+" ", " (")
	defined := op == macroDefine || op == macroDefineStrp || op == macroDefineSup || op == macroDefineStrx
	t.byName[text[:end]] = append(t.byName[text[:end]], macroChange{len(t.steps) - 1, defined, text[end:]})
}
