package ecma

import (
	"bytes"
	"errors"

	"cairn/engine/internal/debug/dwarf"
)

// Symbols is an assembly's symbol file. It is safe for concurrent use.
type Symbols interface {
	// Method gives what the file says of a method, which may be nothing. With an error, that part of the file is damaged.
	Method(Token) (MethodSymbols, error)
}

// MethodSymbols ties a method's IL to its source.
type MethodSymbols struct {
	Points []Point // By offset.
	Locals []Local
}

// Point is where the IL of a source line begins.
type Point struct {
	Offset uint32
	dwarf.Line
}

// Local is a named local variable, in scope for the IL from Start up to End.
type Local struct {
	Name       string
	Slot       uint32
	Start, End uint32
}

// LineAt gives the source line of the IL at an offset. Code that the compiler added counts to the line before it.
func (m MethodSymbols) LineAt(offset uint32) (line dwarf.Line) {
	for _, point := range m.Points {
		if point.Offset <= offset {
			line = point.Line
		}
	}
	return line
}

var errOtherBuild = errors.New("it belongs to another build of the assembly")

// ParseSymbols reads a portable PDB or an .mdb file, and checks that it is this assembly's. It keeps data.
func (a *Assembly) ParseSymbols(data []byte) (Symbols, error) {
	switch {
	case bytes.HasPrefix(data, []byte(mdbMagic)):
		return a.parseMDB(data)
	case bytes.HasPrefix(data, []byte("BSJB")):
		return a.parsePDB(data)
	}
	return nil, errors.New("it is neither a portable PDB nor an .mdb file")
}
