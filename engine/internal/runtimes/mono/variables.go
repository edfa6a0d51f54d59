package mono

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/runtimes/jit"
	"cairn/engine/internal/runtimes/mono/ecma"
	"cairn/engine/internal/runtimes/records"
	"cairn/engine/internal/values/render"
	"cairn/engine/internal/values/variable"
)

// debugRecord is what the JIT notes of a method under mono --debug.
type debugRecord struct {
	body, epilogue     arch.Addr
	positions          []jit.Position
	hasVariables       bool
	parameters, locals []home // The first begins with "this", if there is one.
}

// home is where a variable is kept throughout its method.
type home struct {
	mode     uint64
	register int // As instructions number it.
	offset   int64
}

// The modes of a home.
const (
	inRegister   = 0
	atOffset     = 1
	dead         = 3
	behindOffset = 4 // The stack holds its address.
	passedByCopy = 6 // Likewise.
)

// listRecords indexes the debug records by their code, which precompiled methods are known by.
func (r *reader) listRecords() map[arch.Addr]arch.Addr {
	records := map[arch.Addr]arch.Addr{}
	for domain := range r.domains() {
		if info := domain.Follow("debug_info", "DebugDomainInfo"); info.Addr != 0 {
			for _, record := range entries(info.Follow("method_hash", "GHashTable")) {
				records[r.Pointer(record)] = record
			}
		}
	}
	return records
}

func (m *method) debugRecord() *debugRecord {
	return m.debug.Get(func() *debugRecord {
		r := m.rt.reader()
		record, found := m.rt.records.Get(r.listRecords)[m.start]
		if !found {
			return nil
		}
		c := r.Stream(record)
		c.Word()
		c.U32()
		d := &debugRecord{body: m.start + arch.Addr(c.ULEB()), epilogue: m.start + arch.Addr(c.ULEB())}
		for count := c.ULEB(); count > 0 && c.More(); count-- {
			d.positions = append(d.positions, jit.Position{Offset: int(c.SLEB()), Addr: m.start.Add(c.SLEB())})
		}
		d.hasVariables = c.ULEB() != 0
		if d.hasVariables {
			this := readHomes(&c, c.Uint(1))
			d.parameters = append(this, readHomes(&c, c.ULEB())...)
			d.locals = readHomes(&c, c.ULEB())
		}
		if c.Err() != nil {
			return nil
		}
		return d
	})
}

func readHomes(c *binread.Cursor, count uint64) (homes []home) {
	for ; count > 0 && c.More(); count-- {
		index, offset := c.ULEB(), c.SLEB()
		_, _, _, _ = c.ULEB(), c.ULEB(), c.ULEB(), c.Word() // A size, a scope and a type, none of them kept up.
		homes = append(homes, home{index >> 28 & 15, int(index & 0xfffffff), offset})
	}
	return homes
}

var (
	errNotRecorded = errors.New("Mono records it only when run with --debug=mdb-optimizations") //nolint:staticcheck // A name.
	errPrecompiled = errors.New("the method is precompiled; run mono with -O=-aot --debug=mdb-optimizations")
	errNotInBody   = errors.New("the method is in its prologue or epilogue")
)

func (m *method) variables(frame expr.Frame, addr arch.Addr, style variable.Style) (parameters, locals []variable.Variable) {
	r, record, file := m.rt.reader(), m.debugRecord(), m.rt.assembly(m.image).file
	var absence error
	switch {
	case (record == nil || !record.hasVariables) && m.rt.host.Modules.At(addr) != nil:
		absence, record = errPrecompiled, &debugRecord{}
	case record == nil || !record.hasVariables:
		absence, record = errNotRecorded, &debugRecord{}
	case addr < record.body || record.epilogue > record.body && addr > record.epilogue:
		absence = errNotInBody
	}
	show := func(name string, t ecma.Type, homes []home, index int) variable.Variable {
		v := value{t: t, image: m.image, err: absence}
		if index >= len(homes) {
			v.err = cmp.Or(absence, records.ErrDamaged)
		} else if absence == nil {
			m.rt.reader().locate(&v, homes[index], frame)
		}
		return render.Printer[value]{Style: style, Read: m.rt.describe}.Variable(name, v)
	}
	handle := r.At(m.handle, "MonoMethod")
	context := r.context(handle)
	names, types := m.parameters(r, handle, file)
	for i, t := range types {
		parameters = append(parameters, show(names[i], t, record.parameters, i))
	}
	if file == nil {
		return parameters, nil
	}
	slots := file.Locals(m.token, context)
	for _, local := range m.localsAt(addr, len(slots)) {
		if slot := int(local.Slot); slot < len(slots) {
			locals = append(locals, show(local.Name, slots[slot], record.locals, slot))
		}
	}
	return parameters, locals
}

// parameters lists "this" and the parameters, by the runtime's signature if there is one and else by the assembly's.
func (m *method) parameters(r *reader, handle record, file *ecma.Assembly) (names []string, types []ecma.Type) {
	this := ecma.Type{Element: ecma.Class}
	var signature ecma.Signature
	var declared map[int]string
	if file != nil {
		signature, declared = file.Signature(m.token, ecma.Context{}), file.ParameterNames(m.token)
	}
	if handle.Addr != 0 && handle.Flag("signature") {
		s := handle.Follow("signature", "MonoMethodSignature")
		signature = ecma.Signature{HasThis: s.Flag("hasthis")}
		for parameter := range r.Each(s.Place("params"), s.Uint("param_count"), "MonoType") {
			signature.Parameters = append(signature.Parameters, r.typeOf(parameter.Addr, 0))
		}
		class := handle.Follow("klass", "MonoClass")
		this = r.classType(class, 0)
		if class.Flag("valuetype") {
			this = this.PointerTo(ecma.ByRef)
		}
	}
	if signature.HasThis {
		names, types = []string{"this"}, []ecma.Type{this}
	}
	for i := range signature.Parameters {
		names = append(names, cmp.Or(declared[i], fmt.Sprintf("arg%d", i)))
	}
	return names, append(types, signature.Parameters...)
}

// localsAt lists the locals in scope, the innermost first. With no symbol file, all go by number.
func (m *method) localsAt(addr arch.Addr, slots int) (locals []ecma.Local) {
	symbols := m.methodSymbols()
	if !symbols.known {
		for slot := range uint32(slots) {
			locals = append(locals, ecma.Local{Name: fmt.Sprintf("V_%d", slot), Slot: slot})
		}
		return locals
	}
	offset := m.described.PositionAt(addr).Offset
	for _, local := range symbols.Locals {
		if offset == jit.NoOffset || local.Start <= uint32(offset) && uint32(offset) < local.End {
			locals = append(locals, local)
		}
	}
	slices.SortStableFunc(locals, func(a, b ecma.Local) int { return cmp.Compare(a.End-a.Start, b.End-b.Start) })
	return locals
}

func (r *reader) locate(v *value, h home, frame expr.Frame) {
	base, err := frame.Register(r.arch().FromEncoding(h.register))
	switch h.mode {
	case inRegister:
		v.register = &base
	case atOffset:
		v.addr = arch.Addr(base).Add(h.offset)
	case behindOffset, passedByCopy:
		v.addr = r.Pointer(arch.Addr(base).Add(h.offset))
	case dead:
		err = expr.ErrOptimisedOut
	default:
		err = errors.New("it is kept in a way that Cairn does not read")
	}
	v.err = cmp.Or(err, r.Err)
}
