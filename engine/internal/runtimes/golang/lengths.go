package golang

import (
	"debug/dwarf"
	"errors"
	"fmt"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"
	"github.com/go-delve/delve/pkg/dwarf/op"

	"cairn/engine/internal/base/binread"
)

// maxPiece is the largest piece of a value that Delve is given to allocate.
const maxPiece = 1 << 28

// checkVastStructs wants each to end with its last field, as Delve allocates the whole of a struct to read any of it.
func (c *checker) checkVastStructs() error {
	types := map[dwarf.Offset]godwarf.Type{}
	for _, offset := range c.vast {
		t, _ := godwarf.ReadType(c.data, 0, offset, types)
		var end int64
		if record, isStruct := t.(*godwarf.StructType); isStruct && len(record.Field) > 0 {
			last := record.Field[len(record.Field)-1]
			end = last.ByteOffset + last.Type.Size()
		}
		if t == nil || t.Size()-end > maxScalar {
			return fmt.Errorf("the struct at %#x is far larger than its fields", offset)
		}
	}
	return nil
}

// countsFit reports whether a line table's header has room for as many folders and files as it states (DWARF 5, section 6.2.4).
func (c *checker) countsFit(table []byte) bool {
	const formString, formStrp, formLineStrp = 0x08, 0x0e, 0x1f
	r := binread.New(table, c.format)
	if _, version := r.U32(), r.U16(); version < 5 {
		return true
	}
	r.Skip(2)
	r = r.Sub(r.Uint(4))
	r.Skip(5)
	r.Skip(uint64(r.U8() - 1))
	columns, _, form := r.U8(), r.ULEB(), r.ULEB()
	if columns != 1 || form != formString && form != formStrp && form != formLineStrp { // Compilers give a folder only its path.
		return false
	}
	for folders := r.ULEB(); folders > 0 && r.Err() == nil; folders-- {
		if form == formString {
			r.CBytes()
		} else {
			r.Skip(4)
		}
	}
	for range 2 * int(r.U8()) {
		r.ULEB()
	}
	return r.ULEB() <= uint64(r.Left()) && r.Err() == nil
}

// checkLocations checks each expression of a location list.
func (c *checker) checkLocations(offset uint64) (err error) {
	if !c.inGo {
		return nil // Delve reads no frame of another language.
	}
	lists, next := c.lists, nextLocation
	if c.versions[c.unit.Offset] < 5 || lists == nil {
		lists, next = c.oldLists, nextOldLocation
	}
	r := binread.New(lists, c.format)
	r.SeekTo(offset)
	for more := true; more && r.More() && err == nil; {
		var code []byte
		code, more = next(&r)
		err = c.checkExpression(code)
	}
	return err
}

// nextLocation takes an entry of a list in .debug_loclists (DWARF 5, section 7.7.3).
func nextLocation(r *binread.Cursor) (code []byte, more bool) {
	// By kind: u is a ULEB128 number, a an address, and e an expression.
	operands := [...]string{1: "u", "uue", "uue", "uue", "e", "a", "aae", "aue"}
	kind := int(r.U8())
	if kind == 0 || kind >= len(operands) {
		return nil, false
	}
	for _, operand := range operands[kind] {
		switch operand {
		case 'u':
			r.ULEB()
		case 'a':
			r.Word()
		default:
			code = r.Bytes(min(r.ULEB(), uint64(r.Left())))
		}
	}
	return code, true
}

// nextOldLocation takes an entry of a list in .debug_loc.
func nextOldLocation(r *binread.Cursor) (code []byte, more bool) {
	low, high := r.Int(r.WordSize), r.Word()
	more = low != 0 || high != 0
	if more && low != -1 {
		code = r.Counted(2)
	}
	return code, more
}

// checkExpression takes every byte for an operation, since a jump can lead to any. No operand that Go writes looks like so large a piece.
func (c *checker) checkExpression(code []byte) error {
	for i, operation := range code {
		if c.inGo && (op.Opcode(operation) == op.DW_OP_piece || op.Opcode(operation) == op.DW_OP_implicit_value) {
			if r := binread.New(code[i+1:], c.format); r.ULEB() > maxPiece {
				return errors.New("has a location with a piece of no likely size")
			}
		}
	}
	return nil
}
