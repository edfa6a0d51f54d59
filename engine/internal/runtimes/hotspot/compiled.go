package hotspot

import (
	"sort"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/unwind"
)

// compiled is an nmethod: one compilation of a method, with what it takes to go back to the interpreter.
type compiled struct {
	method         *method
	typeCheck      span // Until its end, the call may turn out to be another method's.
	callStubs      span // Through which it calls the interpreter. Its frame is the caller there.
	deoptHandlers  [2]arch.Addr
	originalPC     int64 // Where a frame that returns to one of those has its true return address, from SP.
	pcs, scopes    span
	metadata, oops arch.Addr
}

func (r *reader) readCompiled(own record, b *blob) *compiled {
	part := func(name string) arch.Addr { return own.Addr.Add(own.Int("_" + name + "_offset")) }
	c := &compiled{method: r.method(own.Pointer("_method")), originalPC: own.Int("_orig_pc_offset")}
	c.callStubs = span{part("stub"), part("exception")}
	if r.release < 25 {
		c.typeCheck = span{own.Pointer("_entry_point"), own.Pointer("_verified_entry_point")}
		c.deoptHandlers = [2]arch.Addr{own.Pointer("_deopt_handler_begin"), own.Pointer("_deopt_mh_handler_begin")}
		c.pcs, c.scopes = span{part("scopes_pcs"), part("dependencies")}, span{own.Pointer("_scopes_data_begin"), part("scopes_pcs")}
		c.metadata, c.oops = part("metadata"), part("oops")
	} else {
		data := own.Pointer("_immutable_data")
		c.typeCheck = span{b.code.start + own.Pointer("_entry_offset"), b.code.start + own.Pointer("_verified_entry_offset")}
		c.deoptHandlers = [2]arch.Addr{part("deopt_handler"), part("deopt_mh_handler")}
		c.pcs = span{data + own.Pointer("_scopes_pcs_offset"), data + own.Pointer("_scopes_data_offset")}
		c.scopes = span{c.pcs.end, data + own.Pointer("_immutable_data_size")}
		c.metadata, c.oops = own.Pointer("_mutable_data")+own.Pointer("_relocation_size"), part("data")
	}
	if c.method.native {
		c.callStubs = span{part("stub"), b.code.end}
	}
	r.require(c.pcs.start <= c.pcs.end && c.scopes.start <= c.scopes.end)
	return c
}

// scope is one method's share of a compiled frame. Its lists are offsets in the nmethod's scopes, and 0 where it has none.
type scope struct {
	method           *method
	bci              int
	locals, monitors uint32
}

// site is what the code cache says of one PC.
type site struct {
	blob *blob // Nil outside the code cache, and where that cannot be read.
	role role  // In the interpreter.
	// recorded says that the frame is in a call, at which the runtime's records tell how to find its caller.
	recorded bool
	scopes   []scope // The innermost first. Nil between the places that the compiler describes.
	objects  uint32  // The list of those that the compiler has dissolved into their fields.
	err      error

	followed lazy.Value[[]unwind.State] // What its instructions say of the frame.
}

var foreign site

func (v *vm) siteAt(pc arch.PC) *site {
	if v.cache.heapAt(pc.Within()) == nil {
		return &foreign
	}
	return v.sites.Get(pc, func() *site {
		r := v.reader()
		s := &site{blob: r.blobAt(pc.Within())}
		switch {
		case s.blob == nil:
		case v.cache.interpreter.has(pc.Within()):
			s.role = r.codeletAt(pc.Within())
			s.recorded = pc.Return && s.role == inReturn
		case s.blob.compiled != nil && !s.blob.compiled.method.native:
			if pc.Return || !v.followsCall(pc.Addr) { // A thread may have jumped to what follows a call, and never have made it.
				r.readScopes(s, pc)
			}
		case pc.Return && v.followsCall(pc.Addr):
			s.recorded = pc.Addr == v.cache.entryReturn || s.blob.isUpcall() || s.blob.frameSize > 0 && !s.blob.deoptimises()
		}
		if r.Err != nil {
			return &site{err: r.Err}
		}
		return s
	})
}

// readScopes finds the methods that are running at pc, if the compiler has described that place.
func (r *reader) readScopes(s *site, pc arch.PC) {
	const maxInlined = 1 << 10
	c, size := s.blob.compiled, max(r.sizeOf("PcDesc"), 1)
	desc := func(i int) record { return r.At(c.pcs.start+arch.Addr(i)*size, "PcDesc") }
	count, offset := int((c.pcs.end-c.pcs.start)/size), int64(pc.Addr-s.blob.code.start)
	i := sort.Search(count, func(i int) bool { return desc(i).Int("_pc_offset") >= offset })
	if i == count || desc(i).Int("_pc_offset") != offset {
		return
	}
	s.objects = uint32(desc(i).Uint("_obj_decode_offset"))
	data := r.scopeData(c, 0)
	for next := uint32(desc(i).Uint("_scope_decode_offset")); next != 0 && r.Err == nil; {
		data.SeekTo(uint64(next))
		next = data.uint()
		found := scope{method: r.method(r.Element(c.metadata, uint64(data.uint())-1)), bci: int(data.uint()) + onEntry}
		found.locals, _, found.monitors = data.uint(), data.uint(), data.uint()
		s.scopes = append(s.scopes, found)
		r.require(data.Err() == nil && len(s.scopes) <= maxInlined && (next != 0 || found.method == c.method))
	}
	s.recorded = pc.Return && s.scopes != nil
}

func (r *reader) scopeData(c *compiled, offset uint32) stream {
	s := r.streamOf(c.scopes.start, uint64(c.scopes.end-c.scopes.start))
	s.SeekTo(uint64(offset))
	return s
}

// noted is how the compiler says that a value is had: a ScopeValue.
type noted struct {
	tag       uint32
	location  location
	bits      uint64     // Of a constant.
	dissolved *dissolved // Of an object that was never allocated.
}

// The tags of noted values, from debugInfo.cpp.
const (
	notedLocation = iota
	notedInt
	notedObject
	notedLong
	notedDouble
	notedDissolved
	notedAgain
	notedBox
	notedMarker
	notedMerge
)

func (n noted) isWide() bool {
	holds := n.location.holds()
	return n.tag == notedLong || n.tag == notedDouble || holds == holdsLong || holds == holdsDouble
}

// dissolved is an object whose fields the compiler keeps apart. Where it may be one of several, it has no mirror.
type dissolved struct {
	mirror arch.Addr
	fields []noted
}

// location is a register or a slot of the frame, and what sort of value it holds.
type location uint32

// The sorts of location, from location.hpp.
const (
	holdsNothing = 0
	holdsWord    = 1 // An int or a float.
	holdsOop     = 2
	holdsIntWide = 3
	holdsLong    = 4
	holdsFloat   = 5 // As a double.
	holdsDouble  = 6
	holdsNarrow  = 9
)

func (l location) holds() uint32    { return uint32(l) & 15 }
func (l location) inRegister() bool { return l&16 != 0 }
func (l location) number() uint32   { return uint32(l) >> 5 }

// notes reads the values of one site.
type notes struct {
	*reader
	*compiled
	objects map[uint32]*dissolved
}

func (r *reader) notesOf(s *site) notes {
	n := notes{r, s.blob.compiled, map[uint32]*dissolved{}}
	n.list(s.objects)
	return n
}

func (n notes) list(offset uint32) []noted {
	if offset == 0 {
		return nil
	}
	s := n.scopeData(n.compiled, offset)
	values := n.values(&s, 0)
	n.done(&s)
	return values
}

func (n notes) values(s *stream, depth int) (values []noted) {
	for left := s.count(); left > 0 && s.Err() == nil && n.Err == nil; left-- {
		values = append(values, n.value(s, depth))
	}
	return values
}

func (n notes) value(s *stream, depth int) noted {
	const deepest = 256
	v := noted{tag: s.uint()}
	n.require(depth < deepest)
	switch {
	case n.Err != nil, v.tag == notedMarker:
	case v.tag == notedLocation:
		v.location = location(s.uint())
	case v.tag == notedInt:
		v.bits = uint64(s.int())
	case v.tag == notedLong:
		v.bits = s.long()
	case v.tag == notedDouble:
		v.bits = s.double()
	case v.tag == notedObject:
		if index := s.uint(); index != 0 {
			v.bits = uint64(n.Element(n.oops, uint64(index)-1))
		}
	case v.tag == notedAgain:
		v.dissolved = n.objects[s.uint()]
		n.require(v.dissolved != nil)
	case v.tag == notedDissolved, v.tag == notedBox:
		v.dissolved = new(dissolved)
		n.objects[s.uint()] = v.dissolved
		if n.release >= 25 {
			s.U8() // Whether a variable refers to it directly.
		}
		v.dissolved.mirror = arch.Addr(n.value(s, depth+1).bits)
		v.dissolved.fields = n.values(s, depth+1)
	case v.tag == notedMerge:
		v.dissolved = new(dissolved)
		n.objects[s.uint()] = v.dissolved
		selector, allocated := n.value(s, depth+1), n.value(s, depth+1)
		v.dissolved.fields = append([]noted{selector, allocated}, n.values(s, depth+1)...)
	default:
		n.require(false)
	}
	return v
}

// locked lists the objects whose monitors a scope has entered or is entering, without those whose locking the compiler left out.
func (n notes) locked(offset uint32) (objects []noted) {
	if offset == 0 {
		return nil
	}
	s := n.scopeData(n.compiled, offset)
	for left := s.count(); left > 0 && n.Err == nil; left-- {
		_, object, eliminated := s.uint(), n.value(&s, 0), s.U8() != 0
		if !eliminated {
			objects = append(objects, object)
		}
	}
	n.done(&s)
	return objects
}
