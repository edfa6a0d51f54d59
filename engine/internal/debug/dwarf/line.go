package dwarf

import (
	"debug/dwarf"
	"errors"
	"fmt"
	"path"
	"strconv"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/image/objfile"
)

// File is a source file as the compiler saw it.
type File struct {
	Path string
	MD5  []byte // Nil unless the compiler recorded it.
}

// Line is a place in the source. Its zero is an unknown place, and a Number of zero is no line.
type Line struct {
	File
	Number int
}

// String writes the file with its line, if it has one.
func (l Line) String() string {
	if l.Number <= 0 {
		return l.Path
	}
	return l.Path + ":" + strconv.Itoa(l.Number)
}

type lineTable struct {
	directories []string
	files       []fileEntry
	program     lineProgram
	decoded     lazy.Value[*lineIndex]
}

type fileEntry struct {
	name      Attr
	directory uint64
	md5       []byte
}

func (u *Unit) lineTable() *lineTable {
	if u.skeleton != nil && !u.isType {
		return u.skeleton.lineTable()
	}
	return u.lines.Get(func() *lineTable {
		t := &lineTable{}
		if offset := u.root.Attr(dwarf.AttrStmtList); offset.Present() {
			u.data.damaged("a table of lines", t.readHeader(u, offset.Uint()+u.share.line))
		}
		return t
	})
}

func (t *lineTable) readHeader(u *Unit, offset uint64) error {
	c, offsetSize, _ := u.data.counted(u.data.line, offset)
	enc := encoding{uint8(c.U16()), uint8(offsetSize), u.addrSize}
	if enc.version >= 5 {
		c.Skip(2) // address_size, segment_selector_size
	}
	header := c.Sub(c.Uint(offsetSize))
	p := lineProgram{code: c, step: header.Uint(1)}
	if enc.version >= 4 {
		header.U8() // maximum_operations_per_instruction
	}
	header.U8() // default_is_stmt
	p.lineBase, p.lineRange = header.Int(1), header.U8()
	p.operands = header.Bytes(header.Uint(1) - 1)
	if enc.version < 2 || enc.version > 5 || p.lineRange == 0 {
		header.Fail(errors.New("its header is impossible"))
	}
	compDir := u.root.Attr(dwarf.AttrCompDir).String()
	if enc.version >= 5 {
		for i, directory := range readFileEntries(&header, u, enc) {
			if i == 0 {
				compDir = directory.name.String()
				t.directories = append(t.directories, compDir)
			} else {
				t.directories = append(t.directories, joinPath(compDir, directory.name.String()))
			}
		}
		t.files = readFileEntries(&header, u, enc)
	} else {
		t.readOldFiles(&header, compDir)
	}
	if header.Err() == nil {
		t.program = p
	}
	return header.Err()
}

func (t *lineTable) readOldFiles(c *binread.Cursor, compDir string) {
	t.directories, t.files = []string{compDir}, []fileEntry{{}}
	for name := c.CString(); name != ""; name = c.CString() {
		t.directories = append(t.directories, joinPath(compDir, name))
	}
	for name := c.CBytes(); len(name) > 0; name = c.CBytes() {
		t.files = append(t.files, fileEntry{name: Attr{form: formString, block: name}, directory: c.ULEB()})
		c.ULEB() // time
		c.ULEB() // length
	}
}

func readFileEntries(c *binread.Cursor, u *Unit, enc encoding) (entries []fileEntry) {
	const contentPath, contentDirectory, contentMD5 = 1, 2, 5
	fields := make([]field, c.U8())
	for i := range fields {
		fields[i] = field{attr: dwarf.Attr(c.ULEB()), form: form(c.ULEB())}
		fields[i].size = enc.sizeOf(fields[i].form)
	}
	count := c.ULEB()
	if count > uint64(c.Left()) {
		c.Fail(fmt.Errorf("it cannot hold %d files", count))
	}
	for ; count > 0 && c.Err() == nil; count-- {
		var entry fileEntry
		for i := range fields {
			switch value := u.readField(c, &fields[i]); fields[i].attr {
			case contentPath:
				entry.name = value
			case contentDirectory:
				entry.directory = value.Uint()
			case contentMD5:
				entry.md5 = value.block
			}
		}
		entries = append(entries, entry)
	}
	return entries
}

func joinPath(directory, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(directory, name)
}

func (t *lineTable) line(file, number uint64) Line {
	if file >= uint64(len(t.files)) || t.files[file].name.form == 0 {
		return Line{}
	}
	entry, directory := t.files[file], ""
	if entry.directory < uint64(len(t.directories)) {
		directory = t.directories[entry.directory]
	}
	return Line{File{joinPath(directory, entry.name.String()), append([]byte(nil), entry.md5...)}, int(number)}
}

func (e Entry) line(file, number dwarf.Attr) Line {
	index := e.Inherited(file)
	if !index.Present() {
		return Line{}
	}
	return index.unit.lineTable().line(index.Uint(), e.Inherited(number).Uint())
}

// Declared is where the entry is declared.
func (e Entry) Declared() Line { return e.line(dwarf.AttrDeclFile, dwarf.AttrDeclLine) }

// CalledAt is where an inlined function is called.
func (e Entry) CalledAt() Line { return e.line(dwarf.AttrCallFile, dwarf.AttrCallLine) }

func (u *Unit) lineIndex() *lineIndex {
	t := u.lineTable()
	return t.decoded.Get(func() *lineIndex { return newLineIndex(t.program, u.data) })
}

// LineAt finds the source line that the table gives the instruction at addr.
func (u *Unit) LineAt(addr objfile.Addr) Line {
	table := u.lineIndex()
	if i, found := table.index.find(addr); found {
		rows := table.rowsAt(table.sequences[i], addr)
		return u.lineOf(rows[len(rows)-1])
	}
	return Line{}
}

// lineOf gives nothing for a row of no line, whose file is only that of the row before.
func (u *Unit) lineOf(row lineRow) Line {
	if row.line == 0 {
		return Line{}
	}
	return u.lineTable().line(uint64(row.file), uint64(row.line))
}
