package python

import (
	"math"
	"strconv"

	"cairn/engine/arch"
	"cairn/engine/internal/values/variable"
)

// instanceDict finds the attributes that an object keeps by name, wherever its version has put them.
func (r *reader) instanceDict(o object) dict {
	if r.Err != nil {
		return dict{}
	}
	var addr, values arch.Addr
	switch c := o.class; {
	case r.minor < 11 || c.flags&flagManagedDict == 0:
		addr = r.dictAtOffset(o)
	case r.minor == 11:
		addr, values = r.Pointer(o.addr-3*word), r.Pointer(o.addr-4*word)
	case r.minor == 12:
		addr = r.Pointer(o.addr - 3*word)
		if addr&1 != 0 {
			addr, values = 0, addr+1
		}
	case c.flags&flagInlineValues != 0 && r.At(o.addr+c.basicSize, "PyDictValues").Flag("valid"):
		values = o.addr + c.basicSize
	case r.freeThreaded: // It has no header for the collector in between.
		addr = r.Pointer(o.addr - word)
	default:
		addr = r.Pointer(o.addr - 3*word)
	}
	switch {
	case values != 0:
		return r.split(r.At(o.class.addr, "PyHeapTypeObject").Pointer("ht_cached_keys"), values)
	case addr == 0:
		return dict{}
	}
	own := r.object(addr)
	if !isDict(own) {
		r.Fail(errCorrupt)
	}
	return r.dict(own)
}

// dictAtOffset follows tp_dictoffset, which counts from the end for an object of varying size.
func (r *reader) dictAtOffset(o object) arch.Addr {
	offset := r.At(o.class.addr, "PyTypeObject").Int("tp_dictoffset")
	if offset == 0 {
		return 0
	}
	if offset < 0 {
		size := r.At(o.addr, "PyVarObject").Int("ob_size")
		offset += (int64(o.class.basicSize) + max(size, -size)*int64(o.class.itemSize) + word - 1) &^ (word - 1)
	}
	return r.Pointer(o.addr.Add(offset))
}

// The formats of a member (descrobject.h).
const (
	memberShort, memberInt, memberLong, memberDouble, memberObject = 0, 1, 2, 4, 6
	memberUnsigned, memberUnsignedLong, memberBool, memberSlot     = 11, 12, 14, 16
	memberLongLong, memberUnsignedLongLong, memberSize             = 17, 18, 19
)

// member reads one, unless it is an empty slot or of a format that is not read.
func (r *reader) member(o object, m member) (v value, present bool) {
	at := o.addr + m.offset
	switch m.format {
	case memberObject, memberSlot:
		addr := r.Pointer(at)
		if addr == 0 && m.format == memberObject {
			return phrase("NoneType", "None"), r.Err == nil
		}
		return value{addr: addr}, addr != 0
	case memberShort:
		v = integer(int64(int16(r.Uint(at, 2))))
	case memberInt:
		v = integer(int64(int32(r.Uint(at, 4))))
	case memberLong, memberLongLong, memberSize:
		v = integer(int64(r.Uint(at, 8)))
	case memberUnsigned:
		v = integer(int64(r.Uint(at, 4)))
	case memberUnsignedLong, memberUnsignedLongLong:
		v = made("int", view{Shape: variable.Number, Number: strconv.FormatUint(r.Uint(at, 8), 10)})
	case memberBool:
		v = made("bool", truth(r.Uint(at, 1) != 0))
	case memberDouble:
		v = made("float", view{Shape: variable.Number, Text: floatText(math.Float64frombits(r.Uint(at, 8)), 64)})
	default:
		return v, false
	}
	return v, r.Err == nil
}

// attribute reads one that is stored in the object itself.
func (r *reader) attribute(o object, name string) (v value, found bool) {
	if r.Err != nil || o.class == nil {
		return v, false
	}
	for _, m := range r.detailsOf(o.class).members {
		if m.name == name {
			return r.member(o, m)
		}
	}
	addr := r.instanceDict(o).lookup(r, name)
	return value{addr: addr}, addr != 0
}

// follow goes from an object through some attributes, and gives 0 where one is missing.
func (r *reader) follow(addr arch.Addr, names ...string) arch.Addr {
	for _, name := range names {
		v, _ := r.attribute(r.peek(addr), name)
		addr = v.addr
	}
	return addr
}

// attributes lists all that is stored in an object: its slots, then its dict.
func (r *reader) attributes(o object) (items []item) {
	for _, m := range r.detailsOf(o.class).members {
		if v, present := r.member(o, m); present {
			items = append(items, item{Name: m.name, Value: v})
		}
	}
	return append(items, r.named(r.instanceDict(o))...)
}

// maxAttributes bounds the names that are listed of an object or a module.
const maxAttributes = 1 << 20

// named lists the entries of a dict of attributes.
func (r *reader) named(d dict) (items []item) {
	for key, addr := range d.all(r) {
		if len(items) == maxAttributes {
			break
		}
		name := r.optionalName(key)
		if name == "" {
			name = "(the key at " + key.String() + ")"
		}
		items = append(items, item{Name: name, Value: value{addr: addr}})
	}
	return items
}

// hasAttributes reports cheaply whether attributes would list any.
func (r *reader) hasAttributes(o object) bool {
	for _, m := range r.detailsOf(o.class).members {
		if _, present := r.member(o, m); present {
			return true
		}
	}
	return r.instanceDict(o).length > 0
}
