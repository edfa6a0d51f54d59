// Package dwarf reads DWARF 2 to 5 in place, and only the parts that are asked for: a stack touches
// a few dozen units out of thousands. Damage spoils only what it touches, and is kept as a problem.
// Everything here is safe for concurrent use.
package dwarf

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/image/cache"
	"cairn/engine/internal/image/objfile"
)

// Limits on the debug information, far above what compilers emit.
const (
	// MaxNesting is how deep scopes, and types within types, may go.
	MaxNesting = 256
	// maxHops bounds a chain of abstract origins and specifications.
	maxHops     = 16
	maxProblems = 8
)

// Links finds the other files that debug information refers to.
type Links interface {
	// Supplement finds the file into which dwz moved what several files share.
	Supplement(path, buildID string) (*objfile.File, error)
	// Split yields the .dwo and .dwp files that might hold a split unit.
	Split(name, compDir string) iter.Seq[*objfile.File]
}

// Data is the debug information of one file.
type Data struct {
	file  *objfile.File
	links Links
	main  *Data // The module's own debug information: d itself, unless d is a supplement or split file.

	info                                   []*infoSection // .debug_info first, then any that hold only types.
	abbrev, str, lineStr, strOffsets, addr *objfile.Section
	line, ranges, rnglists, loc, loclists  *objfile.Section
	macro, macinfo                         *objfile.Section

	abbrevs    lazy.Map[abbrevKey, *abbrevTable]
	splitFiles lazy.Map[*objfile.File, *Data]
	supplement func() *Data
	code       func() []Range
	listed     func() addressIndex // Units by address, from .debug_aranges.
	unlisted   func() addressIndex // The other units, from their roots.
	signatures func() map[uint64]unitPlace
	packaged   func() map[uint64]contribution
	nameTables func() []nameTable
	gdbIndex   func() gdbIndex
	cached     func() nameIndex // Nil unless the cache has it.
	mentioned  lazy.Map[string, bool]
	approached atomic.Uint64 // An offset up to which the units have been inflated.

	indexing sync.Mutex
	names    atomic.Pointer[nameIndex]

	mu       sync.Mutex
	problems []string
}

// Open prepares to read a file's debug information, and reads nothing yet. links may be nil.
func Open(file *objfile.File, links Links) *Data {
	d := newData(file, "", nil)
	d.links = links
	return d
}

func newData(file *objfile.File, suffix string, main *Data) *Data {
	section := func(name string) *objfile.Section { return file.Section(".debug_" + name + suffix) }
	d := &Data{
		file: file, main: main,
		abbrev: section("abbrev"), str: section("str"), lineStr: section("line_str"), strOffsets: section("str_offsets"), addr: section("addr"),
		line: section("line"), ranges: section("ranges"), rnglists: section("rnglists"), loc: section("loc"), loclists: section("loclists"),
		macro: section("macro"), macinfo: section("macinfo"),
	}
	if main == nil {
		d.main = d
	}
	for _, name := range []string{".debug_info", ".debug_types"} {
		for _, s := range file.Sections() { // A .dwo file has a section for each type unit.
			if s.Name == name+suffix && s.Size() > 0 {
				d.info = append(d.info, &infoSection{Section: s, data: d, onlyTypes: name == ".debug_types"})
			}
		}
	}
	d.supplement = sync.OnceValue(d.openSupplement)
	d.code = sync.OnceValue(d.codeRanges)
	d.listed = sync.OnceValue(d.readAranges)
	d.unlisted = sync.OnceValue(d.readRoots)
	d.signatures = sync.OnceValue(d.readSignatures)
	d.packaged = sync.OnceValue(d.readPackageIndex)
	d.nameTables = sync.OnceValue(d.readNameTables)
	d.gdbIndex = sync.OnceValue(d.readGDBIndex)
	d.cached = sync.OnceValue(func() nameIndex { return cache.Load(d.file.CacheKey(indexKey)) })
	return d
}

// Size is the length of the entries of all units, which measures what a search by name costs.
func (d *Data) Size() (size uint64) {
	for _, s := range d.info {
		size += s.Size()
	}
	return size
}

// Problems lists the missing or damaged pieces met so far.
func (d *Data) Problems() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Sorted(slices.Values(d.problems))
}

func (d *Data) complain(format string, args ...any) {
	problem := fmt.Sprintf(format, args...)
	d.main.mu.Lock()
	defer d.main.mu.Unlock()
	if len(d.main.problems) < maxProblems && !slices.Contains(d.main.problems, problem) {
		d.main.problems = append(d.main.problems, problem)
	}
}

// damaged notes err, if there is one, and reports whether there was.
func (d *Data) damaged(part string, err error) bool {
	if err != nil {
		d.complain("The debug information in %s is damaged: %s: %v.", d.file.Path, part, err)
	}
	return err != nil
}

// cursor reads up to n bytes of a section from offset on.
func (d *Data) cursor(s *objfile.Section, offset, n uint64) binread.Cursor {
	data, err := s.Range(offset, n)
	c := binread.New(data, d.file.Arch.Format)
	if err != nil {
		c.Fail(err)
	}
	return c
}

// readOpenEnded parses something whose length is not stated, giving it more of the section until it has enough.
func (d *Data) readOpenEnded(s *objfile.Section, offset uint64, parse func(*binread.Cursor)) error {
	for n := uint64(8 << 10); ; n *= 8 {
		c := d.cursor(s, offset, n)
		parse(&c)
		if !errors.Is(c.Err(), binread.ErrShort) || offset >= s.Size() || n >= s.Size()-offset {
			return c.Err()
		}
	}
}

// counted gives the contents of the length-prefixed table at offset, and the offset after it.
func (d *Data) counted(s *objfile.Section, offset uint64) (contents binread.Cursor, offsetSize int, end uint64) {
	c := d.cursor(s, offset, 12)
	length, offsetSize := c.InitialLength()
	if c.Err() != nil || length > s.Size()-offset-c.Pos() {
		c.Fail(binread.ErrShort)
		return c, offsetSize, s.Size()
	}
	return d.cursor(s, offset+c.Pos(), length), offsetSize, offset + c.Pos() + length
}

func (d *Data) openSupplement() *Data {
	path, id, checksum := supplementLink(d.file)
	if path == "" || d.links == nil {
		return nil
	}
	file, err := d.links.Supplement(path, id)
	if err == nil && id == "" {
		if _, _, found := supplementLink(file); found != checksum {
			err = errors.New("the file there belongs to another build")
		}
	}
	if err != nil {
		d.complain("The debug information in %s needs its shared part, %s, so names and types are missing: %v.", d.file.Path, path, err)
		return nil
	}
	return newData(file, "", d)
}

// supplementLink reads dwz's link, which has a build ID, or else what DWARF 5 made of it, which has a checksum.
func supplementLink(file *objfile.File) (path, buildID, checksum string) {
	path, buildID = file.SupplementLink()
	data, _ := file.Section(".debug_sup").Bytes()
	c := binread.New(data, file.Arch.Format)
	c.Skip(3) // version, is_supplementary
	return cmp.Or(path, c.CString()), buildID, string(c.CountedULEB())
}
