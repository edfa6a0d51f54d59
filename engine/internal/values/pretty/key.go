package pretty

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/value"
)

// maxKey is the longest string that is searched for by its bytes.
const maxKey = 1 << 20

// order is how the key that is searched for compares with one in a container.
type order int

const (
	less order = iota - 1
	equal
	greater
	unreadable
)

func (o order) mayBeEqual() bool { return o == equal || o == unreadable }

// key is a whole number or a string that is searched for. It is compared with the bytes in memory, which is far quicker than with values.
type key struct {
	compare func(at arch.Addr) order
	hash    uint64 // As std::hash has it, or else of no use.
}

// seeker goes to where a container with no key twice would have one, if it has the usual order or hash.
type seeker[P any] func(k *key, compare func(P) order) (place P, found bool)

// keyOf prepares to compare a value with those of a type, or gives nil.
func (r *reader) keyOf(wanted value.Value, t *dwarf.Type) *key {
	wanted = wanted.Referent()
	if isWhole(t) && isWhole(wanted.Type) {
		if n, err := wanted.Int(); err == nil {
			return r.numberKey(uint64(n), t.Plain())
		}
	} else if read := r.stringReader(t.Plain()); read != nil {
		if text, isString, err := Text(wanted, maxKey); isString && err == nil {
			return stringKey([]byte(text), read)
		}
	}
	return nil
}

func isWhole(t *dwarf.Type) bool {
	t = t.Plain()
	switch t.Kind {
	case dwarf.Bool, dwarf.Integer, dwarf.Character, dwarf.Enum, dwarf.Pointer:
		return t.Size() > 0 && t.Size() <= 8 && t.Bits == 0 && !t.Swapped
	}
	return false
}

// numberKey cuts a number to the size of the container's. However C converts the two, equal ones agree in those bytes.
func (r *reader) numberKey(n uint64, t *dwarf.Type) *key {
	size := int(t.Size())
	spare, sign := 64-8*size, uint64(0)
	if t.Signed {
		sign = 1 << 63
	}
	return &key{hash: n << (64 - 8*r.word) >> (64 - 8*r.word), compare: func(at arch.Addr) order {
		own, err := r.Memory.Uint(at, size)
		if err != nil {
			return unreadable
		}
		return order(cmp.Compare(n<<spare^sign, own<<spare^sign))
	}}
}

// stringRead gives at least so many bytes of the string at an address, or all that it has.
type stringRead func(at arch.Addr, enough uint64) ([]byte, error)

func stringKey(text []byte, read stringRead) *key {
	return &key{hash: gnuHash(text), compare: func(at arch.Addr) order {
		own, err := read(at, uint64(len(text))+1)
		if err != nil {
			return unreadable
		}
		return order(bytes.Compare(text, own))
	}}
}

// stringReader is nil for any type but the standard libraries' strings of bytes.
func (r *reader) stringReader(t *dwarf.Type) stringRead {
	v := r.At(0, t)
	var pointer, length value.Value
	switch name := t.QualifiedName(); {
	case t.Name() == "std::string" && strings.HasPrefix(name, "std::__cxx11::"):
		pointer, length = v, v.Part(r.word, dwarf.VoidType)
	case name == "alloc::string::String":
		pointer, length = leaf(v.Member("vec", "buf"), dwarf.Pointer), v.Member("vec", "len")
	case name == "&str":
		pointer, length = v.Member("data_ptr"), v.Member("length")
	case t.Name() == "std::string", t.Name() == "std::string_view":
		return func(at arch.Addr, _ uint64) ([]byte, error) {
			text, isString, err := Text(r.At(at, t), maxKey)
			if !isString {
				err = cmp.Or(err, value.ErrNoMember)
			}
			return []byte(text), err
		}
	default:
		return nil
	}
	if pointer.Err != nil || length.Err != nil {
		return nil
	}
	pointerAt, lengthAt := arch.Addr(v.OffsetOf(pointer)), arch.Addr(v.OffsetOf(length))
	return func(at arch.Addr, enough uint64) ([]byte, error) {
		data, err := r.Memory.Pointer(at + pointerAt)
		count, err2 := r.Memory.Pointer(at + lengthAt)
		if err != nil || err2 != nil {
			return nil, cmp.Or(err, err2)
		}
		return r.Memory.Bytes(data, min(uint64(count), enough))
	}
}

// gnuHash is MurmurHash64A with the seed that libstdc++ hashes strings with, on little-endian 64-bit machines.
func gnuHash(text []byte) uint64 {
	const seed, factor = 0xc70f6907, 0xc6a4a7935bd1e995
	mix := func(n uint64) uint64 { return n ^ n>>47 }
	hash := seed ^ uint64(len(text))*factor
	for ; len(text) >= 8; text = text[8:] {
		hash = (hash ^ mix(binary.LittleEndian.Uint64(text)*factor)*factor) * factor
	}
	if len(text) > 0 {
		var rest [8]byte
		copy(rest[:], text)
		hash = (hash ^ binary.LittleEndian.Uint64(rest[:])) * factor
	}
	return mix(mix(hash) * factor)
}

// descent seeks in a binary tree that is in rising order, and then as in one that is in falling order.
func (r *reader) descent(root arch.Addr, left, right uint64) seeker[arch.Addr] {
	return func(_ *key, compare func(arch.Addr) order) (arch.Addr, bool) {
		for _, leftward := range []order{less, greater} {
			for node, depth := root, 0; node != 0 && depth < maxTreeDepth; depth++ {
				switch compare(node) {
				case equal:
					return node, true
				case leftward:
					node = r.Memory.Field(node+arch.Addr(left), 0)
				default:
					node = r.Memory.Field(node+arch.Addr(right), 0)
				}
			}
		}
		return 0, false
	}
}

// inBucket seeks in a hash table of either C++ library. Both have {buckets, their count}, and a bucket points to the node before its first.
func (r *reader) inBucket(table value.Value) seeker[arch.Addr] {
	const longestChain = 32
	return func(k *key, compare func(arch.Addr) order) (arch.Addr, bool) {
		fields, inMemory := table.Member("_M_buckets|__bucket_list_").Address()
		buckets, count := r.Memory.Field(fields, 0), uint64(r.Memory.Field(fields, 1))
		if !inMemory || count == 0 {
			return 0, false
		}
		node := r.Memory.Field(buckets+arch.Addr(k.hash%count*r.word), 0)
		for i := 0; i < longestChain && node != 0; i++ {
			node = r.Memory.Field(node, 0)
			if node != 0 && compare(node) == equal {
				return node, true
			}
		}
		return 0, false
	}
}
