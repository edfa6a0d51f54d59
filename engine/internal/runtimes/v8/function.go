package v8

import (
	"cmp"
	"net/url"
	"sort"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/stack"
)

// language is what JavaScript's frames give as theirs.
const language = "javascript"

// anonymous is what a function without a name goes by.
const anonymous = "(anonymous)"

// function is a SharedFunctionInfo: what all closures of one piece of source share.
type function struct {
	name   string
	script *script // Nil for one of V8's own.
}

// isGlue tells V8's nameless functions, such as the one that resumes an await, and its wrappers for WebAssembly's.
func (f *function) isGlue() bool {
	if f.script == nil {
		return f.name == anonymous
	}
	return strings.HasPrefix(f.script.path, "wasm://")
}

// script is a file's source, or some that was evaluated.
type script struct {
	path      string
	firstLine int
	starts    []int32 // Where each line begins. Nil where the source cannot be read.
	length    int
}

// functionOf gives nil for what is no SharedFunctionInfo, or cannot be read.
func (h *heap) functionOf(shared object) *function {
	if !shared.is("SharedFunctionInfo") {
		return nil
	}
	return h.functions.Get(shared.Addr, func() *function {
		r := h.reader()
		shared.Reader = r.Reader
		owner := r.field(shared, "script")
		if owner.is("DebugInfo") { // In V8 11 it takes the script's place while a debugger or coverage is on.
			const scriptSlot = 3
			owner = r.object(r.Element(owner.Addr, scriptSlot))
		}
		f := &function{name: cmp.Or(r.name(r.field(shared, "name_or_scope_info")), anonymous), script: h.scriptOf(owner)}
		if r.Err != nil || f.script == nil && !owner.is("Oddball") {
			return nil
		}
		return f
	})
}

// name gives a function's own name, or else the one that V8 inferred from what it was assigned to. Once it is compiled, its scope has them.
func (r reader) name(scope object) string {
	const savesClass, hasName, hasInferredName, mostListed = 1 << 10, 3 << 12, 1 << 14, 74
	if !scope.is("ScopeInfo") {
		return r.text(scope)
	}
	flags := scope.Uint("flags")
	if flags>>32 != 0 && uint32(flags) == 0 { // Older releases keep them as a small integer.
		flags >>= 32
	}
	locals := uint64(uint32(smi(scope.Uint("local_count"))))
	slot := 2 * locals // Their names, and their properties.
	if locals > mostListed {
		slot = 1 + locals // A table has the names.
	}
	if flags&savesClass != 0 {
		slot++
	}
	var own, inferred string
	if flags&hasName != 0 {
		own = r.text(r.object(r.Element(scope.Place("locals"), slot)))
		slot += 2
	}
	if flags&hasInferredName != 0 {
		inferred = r.text(r.object(r.Element(scope.Place("locals"), slot)))
	}
	return cmp.Or(own, inferred)
}

// computedName gives that of a method such as [Symbol.iterator]. Only such a closure has a property within itself.
func (r reader) computedName(closure object) string {
	shape := r.object(r.Pointer(closure.Addr))
	if !shape.is("Map") {
		return ""
	}
	first := shape.Uint("inobject_properties_start_or_constructor_function_index")
	if first+1 != shape.Uint("instance_size_in_words") {
		return ""
	}
	return r.text(r.object(r.Element(closure.Addr, first)))
}

func (h *heap) scriptOf(o object) *script {
	if !o.is("Script") {
		return nil
	}
	return h.scripts.Get(o.Addr, func() *script {
		r := h.reader()
		o.Reader = r.Reader
		s := &script{path: cmp.Or(r.text(r.field(o, "name")), "<anonymous>"), firstLine: 1 + int(smi(o.Uint("line_offset")))}
		if r.Err != nil {
			return nil
		}
		if address, err := url.Parse(s.path); err == nil && address.Scheme == "file" { // Modules go by their URL.
			s.path = address.Path
		}
		source := r.field(o, "source")
		if !source.is("String") {
			return s
		}
		if runs := r.runs(source, maxBytes); r.Err == nil {
			s.findLines(runs)
		}
		return s
	})
}

// findLines ends lines where ECMAScript does.
func (s *script) findLines(source []run) {
	s.starts = []int32{0}
	var last uint16
	for _, part := range source {
		for i := range part.len() {
			unit := part.at(i)
			s.length++
			if unit == '\n' && last == '\r' {
				s.starts[len(s.starts)-1]++
			} else if unit == '\n' || unit == '\r' || unit == 0x2028 || unit == 0x2029 {
				s.starts = append(s.starts, int32(s.length))
			}
			last = unit
		}
	}
}

// site places an offset in the function's script, which may be noPosition.
func (f *function) site(offset int) stack.Site {
	site, s := stack.Site{Function: f.name, Language: language, Library: true}, f.script
	if s == nil {
		return site
	}
	site.File, site.Library = s.path, strings.HasPrefix(s.path, "node:")
	if offset >= 0 && offset <= s.length && s.starts != nil {
		site.Line = max(s.firstLine+sort.Search(len(s.starts), func(i int) bool { return int(s.starts[i]) > offset })-1, 0)
	}
	return site
}

// bytecodeSite places an offset in a function's bytecode.
func (h *heap) bytecodeSite(f *function, bytecode arch.Addr, offset int) stack.Site {
	table := h.bytecodes.Get(bytecode, func() positions {
		r := h.reader()
		return h.decodePositions(r.bytes(r.object(r.At(bytecode, "BytecodeArray").Pointer("source_position_table"))))
	})
	return f.site(table.at(offset).offset())
}
