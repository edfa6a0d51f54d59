package ecma

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"

	"cairn/engine/internal/debug/dwarf"
)

// pdb is a portable PDB.
type pdb struct{ *metadata }

// The kinds of entry in a PE file's debug directory.
const (
	codeViewEntry    = 2
	embeddedPDBEntry = 17
)

const maxEmbeddedPDB = 1 << 30

// debugEntry gives the data of the first entry of a kind, or nil.
func (a *Assembly) debugEntry(kind uint32) []byte {
	for c := a.debugDirectory; c.More(); {
		c.Skip(12)
		found, size, _, data := c.U32(), c.Uint(4), c.U32(), cursorAt(a.data, c.Uint(4))
		if found == kind {
			return data.Bytes(size)
		}
	}
	return nil
}

// EmbeddedPDB gives the portable PDB that the assembly carries in itself, as far as it can be inflated, or nil.
func (a *Assembly) EmbeddedPDB() []byte {
	c := cursorAt(a.debugEntry(embeddedPDBEntry), 0)
	if string(c.Bytes(4)) != "MPDB" {
		return nil
	}
	size := min(int64(c.U32()), maxEmbeddedPDB)
	data, _ := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(c.Rest())), size)) // ParseSymbols finds what is missing.
	return data
}

func (a *Assembly) parsePDB(data []byte) (Symbols, error) {
	m, err := parseMetadata(data)
	if err != nil {
		return nil, err
	}
	wanted := cursorAt(a.debugEntry(codeViewEntry), uint64(len("RSDS")))
	if id := wanted.Bytes(16); id == nil || !bytes.HasPrefix(m.streams["#Pdb"], id) {
		return nil, errOtherBuild
	}
	return pdb{m}, nil
}

func (p pdb) Method(method Token) (symbols MethodSymbols, err error) {
	const hidden = 1
	row := method.Row()
	for scope := p.search(localScopeTable, 0, row); row != 0 && p.cell(localScopeTable, scope, 0) == row; scope++ {
		start := p.cell(localScopeTable, scope, 4)
		for v, end := p.list(localScopeTable, scope, 2); v < end && len(symbols.Locals) < int(p.tables[localVariableTable].rows); v++ {
			if p.cell(localVariableTable, v, 0)&hidden == 0 {
				symbols.Locals = append(symbols.Locals, Local{p.text(localVariableTable, v, 2), p.cell(localVariableTable, v, 1), start, start + p.cell(localScopeTable, scope, 5)})
			}
		}
	}
	symbols.Points, err = p.points(row)
	return symbols, err
}

// points decodes a method's blob of sequence points.
func (p pdb) points(row uint32) (points []Point, err error) {
	c, document := p.blob(p.cell(methodDebugTable, row, 1)), p.cell(methodDebugTable, row, 0)
	if !c.More() {
		return nil, c.Err()
	}
	Compressed(&c)
	if document == 0 { // The first number is the signature of the locals.
		document = Compressed(&c)
	}
	at := Point{Line: dwarf.Line{File: p.file(document)}}
	for first := true; c.More(); first = false {
		advance := Compressed(&c)
		if advance == 0 && !first {
			at.File = p.file(Compressed(&c))
			continue
		}
		at.Offset += advance
		if lines, columns := Compressed(&c), Compressed(&c); lines == 0 && columns == 0 { // A hidden point.
			continue
		}
		if points == nil {
			at.Number = int(Compressed(&c))
		} else {
			at.Number += compressedSigned(&c)
		}
		Compressed(&c) // The column.
		points = append(points, at)
	}
	if c.Err() != nil {
		return nil, c.Err()
	}
	return points, nil
}

func (p pdb) file(document uint32) (file dwarf.File) {
	const md5Size, maxPath = 16, 1 << 16
	c := p.blob(p.cell(documentTable, document, 0))
	separator := strings.Trim(string(c.Bytes(1)), "\x00")
	for before := ""; c.More() && len(file.Path) < maxPath; before = separator {
		part := p.blob(Compressed(&c))
		file.Path += before + string(part.Rest())
	}
	if sum := p.blob(p.cell(documentTable, document, 2)); sum.Left() == md5Size {
		file.MD5 = slices.Clone(sum.Rest())
	}
	return file
}
