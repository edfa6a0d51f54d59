package python

import (
	"iter"
	"math/bits"

	"cairn/engine/arch"
	"cairn/engine/internal/runtimes/records"
)

// dict is where the entries of a dict lie, or those of an instance that has none yet. Its zero is empty.
type dict struct {
	length uint64
	slots  uint64    // With those of deleted entries.
	keys   arch.Addr // The first entry's key, which its value follows.
	stride arch.Addr
	values arch.Addr // Of a split dict, whose keys all instances of a class share.
	order  []byte    // From 3.11, a split dict's slots in the order of their insertion.
}

// keyTable reads a PyDictKeysObject.
func (r *reader) keyTable(addr arch.Addr) (d dict) {
	const general = 0 // Its entries begin with a hash.
	keys := r.At(addr, "PyDictKeysObject")
	var size, indexBytes uint64
	d.slots, d.stride = keys.Uint("dk_nentries"), 3*word
	if r.minor >= 11 {
		size, indexBytes = 1<<keys.Uint("dk_log2_size"), 1<<keys.Uint("dk_log2_index_bytes")
		if keys.Uint("dk_kind") != general {
			d.stride = 2 * word
		}
	} else {
		size = keys.Uint("dk_size")
		indexBytes = size << bits.Len(uint(bits.Len64(size)-1)/8)
	}
	if d.slots > size || size > maxItems {
		r.Fail(errCorrupt)
	}
	d.keys = keys.Place("dk_indices") + arch.Addr(indexBytes) + d.stride - 2*word
	return d
}

// split gives shared keys with one instance's values.
func (r *reader) split(keys, values arch.Addr) dict {
	d := r.keyTable(keys)
	switch header := r.At(values, "PyDictValues"); {
	case r.minor >= 13:
		d.values = header.Place("values")
		d.order = r.Bytes(d.values+arch.Addr(header.Uint("capacity"))*word, header.Uint("size"))
	case r.minor >= 11: // The order runs backwards from the size, which lies two bytes before the values.
		d.values, d.order = values, make([]byte, r.Uint(values-2, 1))
		for i, slot := range r.Bytes(values-2-arch.Addr(len(d.order)), uint64(len(d.order))) {
			d.order[len(d.order)-1-i] = slot
		}
	default:
		d.values = values
		return d
	}
	for _, slot := range d.order {
		if uint64(slot) >= d.slots {
			r.Fail(errCorrupt)
		}
	}
	d.slots, d.length = uint64(len(d.order)), uint64(len(d.order))
	return d
}

func (r *reader) dict(o object) (d dict) {
	record := r.At(o.addr, "PyDictObject")
	keys, values := record.Pointer("ma_keys"), record.Pointer("ma_values")
	if values == 0 {
		d = r.keyTable(keys)
	} else {
		d = r.split(keys, values)
	}
	if values == 0 || r.minor < 11 {
		d.length = record.Uint("ma_used")
	}
	if d.length > d.slots {
		r.Fail(errCorrupt)
	}
	if r.Err != nil {
		return dict{}
	}
	return d
}

// slot reads an entry. One that was deleted has no value.
func (d dict) slot(r *reader, index uint64) (key, value arch.Addr) {
	if d.order != nil {
		index = uint64(d.order[index])
	}
	entry := d.keys + arch.Addr(index)*d.stride
	if d.values != 0 {
		return r.Pointer(entry), r.Element(d.values, index)
	}
	return r.Pointer(entry), r.Pointer(entry + word)
}

// from yields the keys and values, without the first few.
func (d dict) from(r *reader, skip uint64) iter.Seq2[arch.Addr, arch.Addr] {
	return func(yield func(key, value arch.Addr) bool) {
		var index, seen uint64
		if d.length == d.slots { // Nothing was deleted.
			index, seen = skip, skip
		}
		for ; index < d.slots && seen < d.length && r.Err == nil; index++ {
			key, value := d.slot(r, index)
			if value == 0 {
				continue
			}
			seen++
			if seen > skip && !yield(key, value) {
				return
			}
		}
	}
}

func (d dict) all(r *reader) iter.Seq2[arch.Addr, arch.Addr] { return d.from(r, 0) }

// lookup gives the value under a str, or 0. Hashes are salted, so it compares the keys themselves.
func (d dict) lookup(r *reader, name string) arch.Addr {
	matches := r.matcher(name)
	for key, value := range d.all(r) {
		if matches(key) {
			return value
		}
	}
	return 0
}

// lookup is for what may be no dict.
func (r *reader) lookup(addr arch.Addr, name string) arch.Addr {
	if o := r.peek(addr); isDict(o) {
		return r.dict(o).lookup(r, name)
	}
	return 0
}

func isDict(o object) bool {
	k := o.kind()
	return k == kindDict || k == kindFrozenDict || k == kindOrderedDict || k == kindDefaultDict
}

// ordered yields an OrderedDict's entries, whose order is that of its own list. It holds the same objects as keys.
func (r *reader) ordered(o object, skip uint64) iter.Seq2[arch.Addr, arch.Addr] {
	return func(yield func(key, value arch.Addr) bool) {
		d := r.dict(o)
		values := map[arch.Addr]arch.Addr{} // Those that the list has not come to yet, of the entries read so far.
		var index, seen uint64
		for node := range r.At(o.addr, "odict").Follow("od_first", "odictnode").Chain("next") {
			key := node.Pointer("key")
			for ; values[key] == 0 && index < d.slots && r.Err == nil; index++ {
				other, value := d.slot(r, index)
				values[other] = value
			}
			value := values[key]
			delete(values, key)
			seen++
			if value == 0 {
				r.Fail(errCorrupt)
			}
			if r.Err != nil || seen > skip && !yield(key, value) {
				return
			}
		}
	}
}

// set yields the members of a set, without the first few.
func (r *reader) set(o object, skip uint64) iter.Seq[arch.Addr] {
	return func(yield func(arch.Addr) bool) {
		const deleted = ^arch.Addr(0) // As a hash.
		record := r.At(o.addr, "PySetObject")
		table, used, size := record.Pointer("table"), r.setLength(record), record.Uint("mask")+1
		for index, seen := uint64(0), uint64(0); index < size && seen < used && r.Err == nil; index++ {
			key := r.Element(table, 2*index)
			if key == 0 || r.Element(table, 2*index+1) == deleted {
				continue
			}
			seen++
			if seen > skip && !yield(key) {
				return
			}
		}
	}
}

func (r *reader) setLength(set records.Record) uint64 {
	used, size := set.Uint("used"), set.Uint("mask")+1
	if used > size || size > maxItems || bits.OnesCount64(size) != 1 {
		r.Fail(errCorrupt)
	}
	return used
}

// deque yields the items of a deque, without the first few.
func (r *reader) deque(o object, skip uint64) iter.Seq[arch.Addr] {
	return func(yield func(arch.Addr) bool) {
		const blockLength = 64 // Between the links to the left and to the right.
		record := r.At(o.addr, "deque")
		block, first, size := record.Pointer("leftblock"), record.Uint("leftindex"), r.size(o)
		if first > blockLength {
			r.Fail(errCorrupt)
		}
		for index := first + skip; skip < size && r.Err == nil; index, skip = index+1, skip+1 {
			for ; index >= blockLength && r.Proceed(); index -= blockLength {
				block = r.Element(block, 1+blockLength)
			}
			if item := r.Element(block, 1+index); r.Err != nil || !yield(item) {
				return
			}
		}
	}
}
