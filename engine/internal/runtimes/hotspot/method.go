package hotspot

import (
	"path"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/stack"
)

// method is a Method, with what its class file said of it.
type method struct {
	addr             arch.Addr
	class            *class
	name, descriptor string
	site             stack.Site // With no line.
	static, native   bool
	constant         arch.Addr // Its ConstMethod, which the bytecode and then its tables follow.
	code             arch.Addr
	codeSize         int
	slots            int       // For parameters and locals.
	poolCache        arch.Addr // Each of its interpreted frames holds this too.
	lines            []line
	err              error

	tables       lazy.Value[*tables]
	declarations lazy.Map[int, []declaration] // By the place in the bytecode.
}

type line struct{ start, number int }

// libraryPackages are the JDK's own.
var libraryPackages = []string{"java.", "javax.", "jdk.", "sun.", "com.sun."}

func (r *reader) method(addr arch.Addr) *method {
	m := r.methods.Get(addr, func() *method { return r.reader().readMethod(addr) })
	r.Fail(m.err)
	return m
}

func (r *reader) readMethod(addr arch.Addr) *method {
	own := r.At(addr, "Method")
	constant := own.Follow("_constMethod", "ConstMethod")
	pool, access := constant.Follow("_constants", "ConstantPool"), own.Uint("_access_flags")
	m := &method{
		addr: addr, constant: constant.Addr, class: r.class(pool.Pointer("_pool_holder")), poolCache: pool.Pointer("_cache"),
		name: r.poolText(pool, constant.Uint("_name_index")), descriptor: r.poolText(pool, constant.Uint("_signature_index")),
		static: access&accStatic != 0, native: access&accNative != 0, slots: int(constant.Uint("_max_locals")),
		code: constant.Addr + r.sizeOf("ConstMethod"), codeSize: int(constant.Uint("_code_size")),
	}
	r.require(strings.HasPrefix(m.descriptor, "("))
	m.site = stack.Site{Function: m.class.name + "." + m.name, Language: "java"}
	m.site.Library = m.isPlumbing() || slices.ContainsFunc(libraryPackages, func(p string) bool { return strings.HasPrefix(m.class.name, p) })
	// The methods that link method handles have a small pool of their own, which lacks the name that it refers to.
	classPool := r.At(m.class.addr, "InstanceKlass").Follow("_constants", "ConstantPool")
	if index := classPool.Uint("_source_file_name_index"); index != 0 {
		m.site.File = path.Join(path.Dir(m.class.internal), r.poolText(classPool, index))
	}
	if r.hasTable(m, "linenumber_table") {
		m.lines = r.readLines(m)
	}
	m.err = r.Err
	return m
}

// isPlumbing reports whether the method only passes a call on, for a lambda or a method handle.
func (m *method) isPlumbing() bool {
	return m.class.isHidden() || strings.HasPrefix(m.class.name, "java.lang.invoke.") && strings.HasSuffix(m.class.name, "$Holder")
}

func (r *reader) hasTable(m *method, name string) bool {
	flags, prefix := "_flags._flags", "ConstMethodFlags::_misc_has_"
	if r.release < 21 {
		flags, prefix = "_flags", "ConstMethod::_has_"
	}
	return int64(r.At(m.constant, "ConstMethod").Uint(flags))&r.constant(prefix+name) != 0
}

// endOf gives the address behind a method's last table.
func (r *reader) endOf(m *method) arch.Addr {
	return m.constant + word*r.At(m.constant, "ConstMethod").Pointer("_constMethod_size")
}

// readLines reads the table behind the bytecode. Each entry is the distance from the one before, in a byte where that fits.
func (r *reader) readLines(m *method) (lines []line) {
	const end, wide = 0, 0xff
	start := m.code + arch.Addr(m.codeSize)
	s, at := r.streamOf(start, uint64(r.endOf(m)-start)), line{}
	for next := s.U8(); next != end; next = s.U8() {
		if next == wide {
			at = line{at.start + int(s.int()), at.number + int(s.int())}
		} else {
			at = line{at.start + int(next>>3), at.number + int(next&7)}
		}
		lines = append(lines, at)
	}
	r.done(&s)
	return lines
}

// Places in the bytecode that are none.
const (
	onEntry    = -1 // It has not begun, and may be taking its object's monitor.
	unknownBCI = -2
)

// siteAt gives the place in the source of a place in the bytecode.
func (m *method) siteAt(bci int) stack.Site {
	site, nearest := m.site, 0
	if bci == unknownBCI {
		if len(m.lines) > 0 && !slices.ContainsFunc(m.lines, func(l line) bool { return l.number != m.lines[0].number }) {
			site.Line = m.lines[0].number
		}
		return site
	}
	bci = max(bci, 0)
	for _, l := range m.lines {
		if l.start >= nearest && l.start <= bci {
			nearest, site.Line = l.start, l.number
		}
		if l.start == bci {
			break
		}
	}
	return site
}

// tables are those at the end of a ConstMethod.
type tables struct {
	parameterNames []string
	handlers       []handler
	locals         []local
	err            error
}

// handler catches what the bytecode from start up to end throws.
type handler struct{ start, end, target int }

// local is a variable that lives in a slot from start up to end.
type local struct {
	start, end, slot int
	name, descriptor string
}

func (r *reader) tablesOf(m *method) *tables {
	t := m.tables.Get(func() *tables { return r.reader().readTables(m) })
	r.Fail(t.err)
	return t
}

// readTables goes backward from the end, as each table is followed by its length.
func (r *reader) readTables(m *method) *tables {
	t, end, pool := new(tables), r.endOf(m), r.At(m.constant, "ConstMethod").Follow("_constants", "ConstantPool")
	for _, name := range []string{"method_annotations", "parameter_annotations", "type_annotations", "default_annotations"} {
		if r.hasTable(m, name) {
			end -= word
		}
	}
	if r.hasTable(m, "generic_signature") {
		end -= 2
	}
	rows := func(name, element string) (all []record) {
		if !r.hasTable(m, name) {
			return nil
		}
		count, size := arch.Addr(r.Uint(end-2, 2)), r.sizeOf(element)
		end -= 2 + count*size
		r.require(end >= m.code)
		for i := arch.Addr(0); i < count && r.Err == nil; i++ {
			all = append(all, r.At(end+i*size, element))
		}
		return all
	}
	for _, row := range rows("method_parameters", "MethodParametersElement") {
		name := ""
		if index := r.Uint(row.Addr, 2); index != 0 {
			name = r.poolText(pool, index)
		}
		t.parameterNames = append(t.parameterNames, name)
	}
	rows("checked_exceptions", "CheckedExceptionElement")
	for _, row := range rows("exception_table", "ExceptionTableElement") {
		t.handlers = append(t.handlers, handler{int(row.Uint("start_pc")), int(row.Uint("end_pc")), int(row.Uint("handler_pc"))})
	}
	for _, row := range rows("localvariable_table", "LocalVariableTableElement") {
		start := int(row.Uint("start_bci"))
		name, descriptor := r.poolText(pool, row.Uint("name_cp_index")), r.poolText(pool, row.Uint("descriptor_cp_index"))
		t.locals = append(t.locals, local{start, start + int(row.Uint("length")), int(row.Uint("slot")), name, descriptor})
	}
	t.err = r.Err
	return t
}

// parameterTypes splits a method's descriptor.
func (m *method) parameterTypes() (descriptors []string) {
	rest := strings.TrimPrefix(m.descriptor, "(")
	for rest != "" && rest[0] != ')' {
		size := len(rest) - len(strings.TrimLeft(rest, "[")) + 1
		if size <= len(rest) && rest[size-1] == 'L' {
			size = strings.IndexByte(rest, ';') + 1
		}
		if size == 0 || size > len(rest) {
			break
		}
		descriptors, rest = append(descriptors, rest[:size]), rest[size:]
	}
	return descriptors
}
