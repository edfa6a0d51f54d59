package ecma

import (
	"errors"
	"fmt"
	"strings"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/number"
)

// Token names a row of a table: the table's number is its top byte.
type Token uint32

// Row is the token's row.
func (t Token) Row() uint32 { return uint32(t & 0xffffff) }

// MethodToken names a row of the table of methods.
func MethodToken(row uint32) Token { return Token(methodTable)<<24 | Token(row) }

// maxNesting bounds types within types.
const maxNesting = 64

// Assembly is a PE file with .NET metadata. It is safe for concurrent use.
type Assembly struct {
	*metadata
	data           []byte
	sections       []byte
	debugDirectory binread.Cursor
}

// ParseAssembly reads the assembly in data, which it keeps.
func ParseAssembly(data []byte) (a *Assembly, err error) {
	const debugIndex, runtimeIndex, sectionSize, pe32Plus = 6, 14, 40, 0x20b
	c := cursorAt(data, 0x3c)
	c.SeekTo(c.Uint(4))
	if string(c.Bytes(4)) != "PE\x00\x00" {
		return nil, errors.New("it is not an assembly")
	}
	_, sections, _, optionalSize, _ := c.U16(), c.Uint(2), c.Bytes(12), c.Uint(2), c.U16()
	optional := c.Sub(optionalSize)
	a = &Assembly{data: data, sections: c.Bytes(sections * sectionSize)}
	directories := uint64(96)
	if optional.U16() == pe32Plus {
		directories += 16
	}
	optional.SeekTo(directories + 8*debugIndex)
	a.debugDirectory = a.directory(&optional)
	optional.SeekTo(directories + 8*runtimeIndex)
	header := a.directory(&optional)
	header.Skip(8)
	root := a.directory(&header)
	a.metadata, err = parseMetadata(root.Rest())
	return a, err
}

// directory takes an address and a size, and gives what they point to.
func (a *Assembly) directory(c *binread.Cursor) binread.Cursor {
	contents := a.loaded(c.U32())
	return contents.Sub(c.Uint(4))
}

// loaded gives the file from a relative virtual address on.
func (a *Assembly) loaded(rva uint32) binread.Cursor {
	for c := binread.New(a.sections, littleEndian); c.More(); c.Skip(16) {
		c.Skip(12)
		if start, size, offset := c.U32(), c.U32(), c.Uint(4); rva-start < size {
			return cursorAt(a.data, offset+uint64(rva-start))
		}
	}
	return binread.Cursor{}
}

// ID is the module's version ID, which changes with each build, as Mono writes it.
func (a *Assembly) ID() string { return guidText(a.guid(a.cell(moduleTable, 1, 2))) }

func guidText(id []byte) string {
	c := binread.New(id, littleEndian)
	return fmt.Sprintf("%08X-%04X-%04X-%X-%X", c.U32(), c.U16(), c.U16(), c.Bytes(2), c.Bytes(6))
}

// Qualified writes a type's name within its namespace or outer type, without the count of its type parameters.
func Qualified(scope, name string) string {
	if plain, count, _ := strings.Cut(name, "`"); strings.Trim(count, "0123456789") == "" {
		name = plain
	}
	return strings.TrimPrefix(scope+"."+name, ".")
}

// typeName names a row of the table of type definitions or of type references, whose columns agree in this.
func (a *Assembly) typeName(table column, row uint32, depth int) string {
	scope, outer := a.text(table, row, 2), uint32(0)
	if table == typeDefTable {
		outer = a.cell(nestedClassTable, a.find(nestedClassTable, 0, row), 1)
	} else if parent := a.cell(table, row, 0); codedTables[resolutionScope][parent&3] == typeRefTable {
		outer = parent >> 2
	}
	if outer != 0 && depth < maxNesting {
		scope = a.typeName(table, outer, depth+1)
	}
	return Qualified(scope, a.text(table, row, 1))
}

// Methods counts the methods that the assembly defines.
func (a *Assembly) Methods() uint32 { return a.tables[methodTable].rows }

// MethodName gives a method's name with its type's.
func (a *Assembly) MethodName(method Token) string {
	owner := a.search(typeDefTable, 5, method.Row()+1) - 1
	return a.typeName(typeDefTable, owner, 0) + "." + a.text(methodTable, method.Row(), 3)
}

// ParameterNames gives the names of a method's parameters, by position from 0.
func (a *Assembly) ParameterNames(method Token) map[int]string {
	names := map[int]string{}
	for row, end := a.list(methodTable, method.Row(), 5); row < end; row++ {
		names[int(a.cell(paramTable, row, 1))-1] = a.text(paramTable, row, 2)
	}
	return names
}

// Enumerators lists the values of an enum that the assembly defines.
func (a *Assembly) Enumerators(enum Token) (all []number.Named) {
	for row, end := a.list(typeDefTable, enum.Row(), 4); row < end; row++ {
		if constant := a.find(constantTable, 1, row<<2); constant != 0 {
			value := a.blob(a.cell(constantTable, constant, 2))
			all = append(all, number.Named{Name: a.text(fieldTable, row, 1), Value: number.Read(value.Rest(), littleEndian)})
		}
	}
	return all
}
