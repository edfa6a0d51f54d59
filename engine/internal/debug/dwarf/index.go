package dwarf

import (
	"bytes"
	"context"
	"crypto/sha256"
	"debug/dwarf"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"runtime"
	"slices"
	"sort"

	"cairn/engine/internal/base/radix"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/image/cache"
)

// nameIndex tells which units define a name. It holds hashes only, so the units have the last word.
// It is a sorted run of records, so that the cache's copy is used as it is.
type nameIndex []byte

// A record is a name's hash, which section its unit is in, and the unit's offset.
const recordSize = 4 + 8

// unitRef packs a section's number over a unit's offset. The supplement's section comes after the file's own.
type unitRef uint64

const refOffsetBits = 40

func hashName(name []byte) uint32 { return crc32.ChecksumIEEE(name) }

func (x nameIndex) unitsWith(name []byte) (units []unitRef) {
	hash, count := hashName(name), len(x)/recordSize
	hashAt := func(i int) uint32 { return binary.LittleEndian.Uint32(x[i*recordSize:]) }
	for i := sort.Search(count, func(i int) bool { return hashAt(i) >= hash }); i < count && hashAt(i) == hash; i++ {
		units = append(units, unitRef(binary.LittleEndian.Uint64(x[i*recordSize+4:])))
	}
	return units
}

func (d *Data) indexedSections() []*infoSection {
	if supplement := d.supplement(); supplement != nil {
		return slices.Concat(d.info, supplement.info)
	}
	return d.info
}

func (d *Data) unitIn(ref unitRef) *Unit {
	if sections := d.indexedSections(); int(ref>>refOffsetBits) < len(sections) {
		return sections[ref>>refOffsetBits].wholeAt(uint64(ref & (1<<refOffsetBits - 1)))
	}
	return nil
}

// Index reads all units, or the cache, so that names can be looked up in them.
// If ctx ends first, the next call begins again.
func (d *Data) Index(ctx context.Context) error {
	d.indexing.Lock()
	defer d.indexing.Unlock()
	if !d.IsIndexed() {
		index, err := d.loadNames(ctx)
		if err != nil {
			return err
		}
		d.names.Store(&index)
	}
	return nil
}

// IsIndexed reports whether Index has nothing left to do.
func (d *Data) IsIndexed() bool { return d.names.Load() != nil }

// IsSlowToIndex reports whether the next search by name would have to read all of a large file's units.
func (d *Data) IsSlowToIndex() bool {
	return d.Size() > Large && !d.IsIndexed() && d.cached() == nil
}

// MayMention is false if no string of the tables ends in a name, which takes far less time to tell than to index all units.
// Compilers put all names there but the shortest, unless they are told not to.
func (d *Data) MayMention(name string) bool {
	const longestInPlace = 7
	if len(name) <= longestInPlace || d.supplement() != nil {
		return true
	}
	return d.mentioned.Get(name, func() bool {
		key := ""
		if d.file.BuildID() != "" {
			key = d.file.CacheKey(fmt.Sprintf(".lacks-%x", sha256.Sum256([]byte(name))))
		}
		if cache.Load(key) != nil {
			return false
		}
		mentioned := d.stringsHave(name)
		if !mentioned {
			cache.Store(key, []byte{0})
		}
		return mentioned
	})
}

// stringsHave looks for a name by itself, or before its template arguments.
func (d *Data) stringsHave(name string) bool {
	const piece = 1 << 20
	var data []byte
	for offset := uint64(0); offset < d.str.Size(); offset += piece {
		var err error
		data, err = d.str.Borrow(offset, piece+uint64(len(name)), data)
		if err != nil || bytes.Contains(data, []byte(name+"\x00")) || bytes.Contains(data, []byte(name+"<")) {
			return true
		}
	}
	return d.str.Size() == 0
}

// indexKey changes with what the index holds.
const indexKey = ".names2"

func (d *Data) loadNames(ctx context.Context) (nameIndex, error) {
	if cached := d.cached(); cached != nil {
		return cached, nil
	}
	const mostWorkers = 4
	workers := make([]indexer, min(runtime.GOMAXPROCS(0), mostWorkers))
	for number, s := range d.indexedSections() {
		var visitors []func(*Unit)
		for i := range workers {
			visitors = append(visitors, func(u *Unit) {
				ref := unitRef(number)<<refOffsetBits | unitRef(u.offset)
				if u.splitName() != "" {
					u = d.unitIn(ref)
				}
				workers[i].addUnit(u, ref)
			})
		}
		s.pass(ctx, visitors...)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	index := joinIndex(workers)
	if d.Size() > 1<<20 && len(d.Problems()) == 0 { // With a part missing, the index would outlast the lack.
		cache.Store(d.file.CacheKey(indexKey), index)
	}
	return index, nil
}

type indexer struct {
	unit      unitRef
	records   []indexRecord
	seen      map[uint64]struct{} // Types, which most units repeat, are indexed once.
	templates map[uint64]uint32   // The hash of each template's shortened key; zero where its name is whole.
}

type indexRecord struct {
	hash uint32
	unit unitRef
}

func (x *indexer) addUnit(u *Unit, ref unitRef) {
	if u == nil {
		return
	}
	x.unit = ref
	if x.seen == nil {
		x.seen, x.templates = map[uint64]struct{}{}, map[uint64]uint32{}
	}
	var scopes [MaxNesting + 1]uint64 // What identifies each enclosing namespace or class.
	var inClass [MaxNesting + 1]bool
	var classes [MaxNesting + 1]Attr // The name of each enclosing class, until it is known whether that is a template.
	nests, shortens := !u.isC(), u.mayShortenNames()
	u.root.descendants(func(e Entry, depth int) bool {
		tag := e.abbrev.tag
		container := e.IsAggregate() || tag == dwarf.TagEnumerationType
		classes[depth] = Attr{}
		switch {
		case e.isTemplateArgument(), tag == tagGNUTemplatePack:
			if class := classes[depth-1]; class.Present() && x.addShortened(class) {
				scopes[depth-1] = mix(scopes[depth-1], uint64(ref)) // What is nested in it is this instance's own.
			}
			classes[depth-1] = Attr{}
		case e.isNamespace():
			scopes[depth], inClass[depth] = mix(scopes[depth-1], e.Attr(dwarf.AttrName).identity()), false
			return true
		case container, tag == dwarf.TagEnumerator, !inClass[depth-1] && e.IsType():
			name := e.Inherited(dwarf.AttrName)
			scopes[depth], inClass[depth] = mix(scopes[depth-1], name.identity()), true
			// Only C++ and Rust nest types, and each unit may have others of those. What else is in a type is the same everywhere.
			fresh := name.Present() && e.defines() && x.addOnce(mix(mix(scopes[depth], uint64(tag)), e.Attr(dwarf.AttrByteSize).Uint()), name)
			if shortens && e.defines() {
				classes[depth] = name
			}
			if tag == dwarf.TagEnumerationType {
				return fresh || !name.Present()
			}
			return container && nests
		case (tag == dwarf.TagSubprogram || tag == dwarf.TagVariable) && e.defines():
			x.add(names.Stem(e.Inherited(dwarf.AttrName).Bytes()))
		}
		return false
	})
}

func mix(a, b uint64) uint64 { return (a<<23 | a>>41 + b + 1) * 0x9e3779b97f4a7c15 }

// identity is equal for equal strings, as linkers merge those, and spares reading them.
func (a Attr) identity() uint64 {
	if table, offset := a.stringAt(); table != nil && a.unit.skeleton == nil { // Each split file has strings of its own.
		return mix(table.Size(), offset) // The size tells the tables apart.
	}
	text := a.Bytes()
	return uint64(len(text))<<32 | uint64(hashName(text))
}

func (x *indexer) addOnce(identity uint64, name Attr) (fresh bool) {
	_, seen := x.seen[identity]
	if !seen {
		x.seen[identity] = struct{}{}
		text := name.Bytes()
		x.add(text)
		if len(names.Stem(text)) < len(text) {
			x.add(names.Stem(text))
		}
	}
	return !seen
}

// shortened is the key of the units with instances of a template whose names lack their arguments.
func shortened(stem []byte) []byte { return slices.Concat(stem, []byte("<>")) }

// addShortened notes the unit if a template's name lacks its arguments, as nothing then tells one instance from another.
func (x *indexer) addShortened(name Attr) bool {
	identity := name.identity()
	key, known := x.templates[identity]
	if !known {
		if text := name.Bytes(); len(names.Stem(text)) == len(text) {
			key = hashName(shortened(text))
		}
		x.templates[identity] = key
	}
	if key != 0 {
		x.records = append(x.records, indexRecord{key, x.unit})
	}
	return key != 0
}

func (x *indexer) add(name []byte) {
	x.records = append(x.records, indexRecord{hashName(name), x.unit})
}

func joinIndex(workers []indexer) nameIndex {
	var parts [][]indexRecord
	for _, x := range workers {
		parts = append(parts, x.records)
	}
	records := slices.Concat(parts...)
	radix.Sort(records, func(r indexRecord) uint64 { return uint64(r.unit) })
	radix.Sort(records, func(r indexRecord) uint64 { return uint64(r.hash) })
	index := make(nameIndex, 0, len(records)*recordSize)
	for _, record := range slices.Compact(records) {
		index = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(index, record.hash), uint64(record.unit))
	}
	return index
}
