package pretty

import (
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/number"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/value"
)

// glibHashTable reads the private struct of GLib 2.60 and later:
// {size_t size; int mod, mask, nnodes, noccupied; bit big_keys, big_values; keys, hashes, values, hash_func}.
// Keys and values that all fit in 32 bits are kept so.
func glibHashTable(r *reader, v value.Value) View {
	table := r.address(v)
	size, mask, count := r.uintAt(table, 0, r.word), r.uintAt(table, r.word+4, 4), r.uintAt(table, r.word+8, 4)
	r.require(size > 0 && size&mask == 0 && mask == size-1 && count <= size, "it claims %d elements in room for %d", count, size)
	bigKeys, bigValues := uint64(1), uint64(2)
	if r.Memory.Arch.BigEndian {
		bigKeys, bigValues = 0x80, 0x40
	}
	flags, arrays := r.uintAt(table, r.word+16, 1), alignUp(r.word+20, r.word)
	keys, hashes, values := r.addrAt(table, arrays), r.addrAt(table, arrays+r.word), r.addrAt(table, arrays+2*r.word)
	r.requireMapped(hashes, size, 4)
	keyType, valueType := dwarf.PointerTo(dwarf.VoidType, int(r.word)), dwarf.PointerTo(dwarf.VoidType, int(r.word))
	if symbol, _, _ := r.Program.SymbolAt(r.addrAt(table, arrays+3*r.word)); strings.HasPrefix(symbol, "g_str_hash") {
		keyType = dwarf.PointerTo(characterTypes[1], int(r.word))
	}
	entry := func(array arch.Addr, i uint64, isBig bool, t *dwarf.Type) value.Value {
		if isBig {
			return r.At(array+arch.Addr(i*r.word), t)
		}
		n, err := r.Memory.Uint(array+arch.Addr(i*4), 4)
		small := r.Computed(t, number.Bits{Low: n})
		small.Err = err
		return small
	}
	const leastHash = 2 // 0 marks a slot that is unused, and 1 one whose entry was removed.
	full := r.occupied(hashes, size, 4, func(hash uint64) bool { return hash >= leastHash })
	w := &walk[uint64]{reader: r, count: count, places: full, key: keyType, value: valueType}
	if keys == values && count > 0 { // It is a set.
		w.key, w.value = nil, keyType
	}
	w.read = func(i uint64) Item {
		key := entry(keys, i, flags&bigKeys != 0, keyType)
		if w.key == nil {
			return Item{Value: key}
		}
		return Item{Key: &key, Value: entry(values, i, flags&bigValues != 0, valueType)}
	}
	return w.view()
}
