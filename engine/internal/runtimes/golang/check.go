package golang

import (
	"bytes"
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	delvedwarf "github.com/go-delve/delve/pkg/dwarf"
	"github.com/go-delve/delve/pkg/dwarf/godwarf"
	"github.com/go-delve/delve/pkg/dwarf/line"
	"github.com/go-delve/delve/pkg/goversion"
	"github.com/go-delve/delve/pkg/version"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/image/cache"
)

// Limits on what Delve is given.
const (
	maxDepth      = 256     // Of entries within entries, and of references that are followed in turn.
	maxReferences = 1 << 12 // That are followed from one entry.
	maxScalar     = 64      // The size of a number or a pointer.
)

// checker finds the damage that would end Cairn if Delve met it, as no recover helps against any of these:
//   - a panic on one of the goroutines on which Delve loads. Its parsers are run here first, and the tree that it walks is walked;
//   - references that lead in a circle, which it follows until the stack or the memory is full;
//   - a length that it trusts for an allocation.
//
// This follows BinaryInfo.loadDebugInfoMaps and the package godwarf, and wants another look when Delve is upgraded.
type checker struct {
	format             binread.Format
	data               *dwarf.Data
	lines, lineStrings []byte
	oldLists, lists    []byte                 // Of locations, before DWARF 5 and since.
	versions           map[dwarf.Offset]uint8 // Of each unit, by its root.

	unit     *dwarf.Entry
	inGo     bool
	parents  []*dwarf.Entry
	siblings []*dwarf.Reader // Each must read what the walk reads next.

	first                 dwarf.Offset
	isEntry, isReferenced []uint64 // A bit for each offset.
	links                 []link
	vast                  []dwarf.Offset // Structs whose size is to be checked against their fields.
}

// link is a reference that Delve follows without looking for a circle.
type link struct{ from, to dwarf.Offset }

// checkOnce is check, unless the cache remembers that these very bytes have passed. It runs within delve.
func checkOnce(m image, a *arch.Arch) error {
	key := fmt.Sprintf("%x.passed-for-delve-%s.%s", m.sum, version.DelveVersion.Major, version.DelveVersion.Minor)
	if cache.Load(key) != nil {
		return nil
	}
	err := check(m, a)
	if err == nil {
		cache.Store(key, []byte{1})
	}
	return err
}

func check(m image, a *arch.Arch) error {
	file, err := elf.NewFile(m)
	if err != nil {
		return err
	}
	section := func(name string) []byte {
		data, _ := godwarf.GetDebugSectionElf(file, name) // One that is missing is empty.
		return data
	}
	info := section("info")
	c := checker{
		format: a.Format, lines: section("line"), lineStrings: section("line_str"), oldLists: section("loc"), lists: section("loclists"),
	}
	if len(c.lists) >= 8 && int(c.lists[6])+int(c.lists[7]) != a.WordSize && c.format.Int(c.lists[:4]) != -1 { // Unless the header is DWARF's 64-bit one.
		return errors.New("its location lists are for another size of address")
	}
	if c.data, err = file.DWARF(); err != nil {
		return err
	}
	c.versions = delvedwarf.ReadUnitVersions(info)
	return c.checkSideBySide(len(info))
}

// checkSideBySide gives each processor the units that start in its share of the entries.
func (c *checker) checkSideBySide(size int) error {
	const mostWorkers = 8
	roots := slices.Sorted(maps.Keys(c.versions))
	if len(roots) == 0 {
		return errors.New("it has no units")
	}
	for reader, i := c.data.Reader(), 0; i < len(roots); i++ { // debug/dwarf notes a unit's bases when it first gets there, with no lock.
		reader.Seek(roots[i])
		if _, err := reader.Next(); err != nil {
			return err
		}
	}
	c.first, roots[0] = roots[0], 0 // The walk begins where Delve's does, whatever the first header says.
	roots = append(roots, dwarf.Offset(size))
	workers := make([]checker, min(runtime.GOMAXPROCS(0), mostWorkers))
	failures := make([]error, len(workers))
	boundary := func(worker int) dwarf.Offset {
		i, _ := slices.BinarySearch(roots, dwarf.Offset(size*worker/len(workers)))
		return roots[i]
	}
	var running sync.WaitGroup
	for i := range workers {
		workers[i] = *c
		workers[i].isEntry, workers[i].isReferenced = make([]uint64, size/64+1), make([]uint64, size/64+1)
		running.Go(func() { failures[i] = contained(func() error { return workers[i].walk(boundary(i), boundary(i+1)) }) })
	}
	running.Wait()
	all := &workers[0]
	for _, w := range workers[1:] {
		all.links, all.vast = append(all.links, w.links...), append(all.vast, w.vast...)
		for i := range all.isEntry {
			all.isEntry[i] |= w.isEntry[i]
			all.isReferenced[i] |= w.isReferenced[i]
		}
	}
	if err := cmp.Or(failures...); err != nil {
		return err
	}
	return all.checkReferences()
}

// walk checks the units from one root up to another.
func (c *checker) walk(from, to dwarf.Offset) error {
	reader := c.data.Reader()
	for reader.Seek(from); from < to; {
		entry, err := reader.Next()
		err = cmp.Or(err, c.checkNesting(entry))
		if err != nil || entry == nil || entry.Offset == to {
			return err
		}
		if entry.Offset > to {
			return errors.New("a unit does not begin where its header says")
		}
		if err := c.checkEntry(entry); err != nil {
			return fmt.Errorf("the entry at %#x %w", entry.Offset, err)
		}
	}
	return nil
}

// checkNesting takes the next entry, which is nil at the end.
func (c *checker) checkNesting(e *dwarf.Entry) error {
	for _, reader := range c.siblings {
		if other, err := reader.Next(); err != nil || (other == nil) != (e == nil) || e != nil && other.Offset != e.Offset {
			return errors.New("an entry's sibling is not what follows it")
		}
	}
	if e != nil && e.Tag != 0 {
		c.siblings = c.siblings[:0]
	}
	isUnit := e != nil && (e.Tag == dwarf.TagCompileUnit || e.Tag == dwarf.TagPartialUnit)
	switch depth := len(c.parents); {
	case depth > 0 && (e == nil || isUnit || c.versions[e.Offset] != 0):
		return errors.New("a unit ends in the middle of an entry's children")
	case e == nil:
	case depth == 0 && e.Tag != 0 && c.versions[e.Offset] == 0:
		return errors.New("an entry lies outside all units")
	case depth == maxDepth:
		return fmt.Errorf("its entries are nested more than %d deep", maxDepth)
	case e.Children:
		c.parents = append(c.parents, e)
	case e.Tag == 0 && depth > 0:
		if sibling, named := c.parents[depth-1].Val(dwarf.AttrSibling).(dwarf.Offset); named {
			reader := c.data.Reader()
			reader.Seek(sibling)
			c.siblings = append(c.siblings, reader)
		}
		c.parents = c.parents[:depth-1]
	}
	return nil
}

func (c *checker) checkEntry(e *dwarf.Entry) (err error) {
	if e.Tag == 0 {
		return nil
	}
	c.isEntry[e.Offset/64] |= 1 << (e.Offset % 64)
	if c.versions[e.Offset] != 0 {
		const languageGo = 0x16
		c.unit, c.inGo = e, e.Val(dwarf.AttrLanguage) == int64(languageGo)
		err = c.checkUnit(e)
	}
	for _, f := range e.Field {
		switch value := f.Val.(type) {
		case dwarf.Offset:
			err = cmp.Or(err, c.noteReference(e, f.Attr, cmp.Or(value, c.first))) // To seek to 0 is to find the first.
		case []byte:
			if f.Attr == dwarf.AttrLocation || f.Attr == dwarf.AttrFrameBase {
				err = cmp.Or(err, c.checkExpression(value))
			}
		case int64:
			switch f.Attr {
			case dwarf.AttrLocation, dwarf.AttrFrameBase:
				err = cmp.Or(err, c.checkLocations(uint64(value)))
			case dwarf.AttrByteSize:
				if value > maxScalar && (e.Tag == dwarf.TagBaseType || e.Tag == dwarf.TagPointerType || e.Tag == dwarf.TagSubroutineType) {
					err = fmt.Errorf("gives a number or a pointer %d bytes", value)
				} else if value > maxPiece && e.Tag == dwarf.TagStructType && c.inGo {
					c.vast = append(c.vast, e.Offset)
				}
			}
		}
		if f.Attr == dwarf.AttrRanges {
			_, _ = c.data.Ranges(e) // Delve does without those that have an error.
		}
	}
	return err
}

func (c *checker) noteReference(e *dwarf.Entry, attribute dwarf.Attr, to dwarf.Offset) error {
	switch attribute {
	case dwarf.AttrSibling:
		return nil
	case dwarf.AttrImport:
		c.links = append(c.links, link{c.unit.Offset, to})
	case dwarf.AttrAbstractOrigin, dwarf.AttrSpecification:
		c.links = append(c.links, link{e.Offset, to})
	case dwarf.AttrType:
		switch e.Tag {
		case dwarf.TagTypedef, dwarf.TagConstType, dwarf.TagVolatileType, dwarf.TagRestrictType, dwarf.TagArrayType:
			c.links = append(c.links, link{e.Offset, to})
		}
	}
	if int(to/64) >= len(c.isReferenced) {
		return errors.New("refers to one past the end")
	}
	c.isReferenced[to/64] |= 1 << (to % 64)
	return nil
}

func (c *checker) checkReferences() error {
	for i, referenced := range c.isReferenced {
		if referenced&^c.isEntry[i] != 0 {
			return errors.New("an entry refers to the middle of another")
		}
	}
	slices.SortFunc(c.links, func(a, b link) int { return cmp.Compare(a.from, b.from) })
	for _, l := range c.links {
		if !c.ends(l.to, 0, new(maxReferences)) {
			return fmt.Errorf("the references of the entry at %#x lead in a circle", l.from)
		}
	}
	return c.checkVastStructs()
}

// ends reports whether all paths of links from an entry end within the limits.
func (c *checker) ends(from dwarf.Offset, depth int, budget *int) bool {
	i, _ := slices.BinarySearchFunc(c.links, from, func(l link, from dwarf.Offset) int { return cmp.Compare(l.from, from) })
	for ; i < len(c.links) && c.links[i].from == from; i++ {
		*budget--
		if *budget < 0 || depth == maxDepth || !c.ends(c.links[i].to, depth+1, budget) {
			return false
		}
	}
	return true
}

func (c *checker) checkUnit(e *dwarf.Entry) error {
	if e.Tag == dwarf.TagPartialUnit && !e.Children { // To import it is to run on into the next.
		return errors.New("is an empty partial unit")
	}
	producer, _ := e.Val(dwarf.AttrProducer).(string)
	release, _, _ := strings.Cut(producer, ";")
	goversion.ParseProducer(producer)
	goversion.ParseProducer(release)
	offset, hasLines := e.Val(dwarf.AttrStmtList).(int64)
	if !hasLines || uint64(offset) >= uint64(len(c.lines)) {
		return nil
	}
	if !c.countsFit(c.lines[offset:]) {
		return errors.New("has a line table whose header is damaged")
	}
	line.Parse("", bytes.NewBuffer(c.lines[offset:]), c.lineStrings, nil, 0, false, c.format.WordSize)
	return nil
}
