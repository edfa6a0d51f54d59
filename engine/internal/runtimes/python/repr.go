package python

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/values/variable"
)

// other describes what is neither a number, a text nor a container.
func (s subject) other() view {
	o, name := s.self, s.self.class.bareName()
	text := func(format string, args ...any) view { return view{Text: fmt.Sprintf(format, args...)} }
	switch wrapped := s.At(o.addr, "wrapper"); o.kind() {
	case kindType:
		return s.classView()
	case kindModule:
		return s.module()
	case kindFunction:
		return text("<function %s at %v>", s.functionName(o.addr), o.addr)
	case kindBuiltin:
		return s.builtinFunction()
	case kindMethod:
		method := s.At(o.addr, "PyMethodObject")
		return s.call("<bound method "+s.functionName(method.Pointer("im_func"))+" of ", ">", positional(method.Pointer("im_self"))...)
	case kindGenerator:
		return text("<%s object %s at %v>", name, s.name(s.At(o.addr, "PyGenObject").Pointer("gi_qualname")), o.addr)
	case kindCode:
		c := s.code(o.addr)
		return text(`<code object %s at %v, file "%s", line %d>`, c.bareName, o.addr, c.file, c.firstLine)
	case kindFrame:
		if f, found := s.frameOf(o); found {
			return text("<frame at %v, file %s, line %d, code %s>", o.addr, quoteString(f.code.file), f.line, f.code.bareName)
		}
	case kindCell:
		held := s.peek(wrapped.Pointer("wrapped"))
		if held.class == nil {
			return text("<cell at %v: empty>", o.addr)
		}
		v := listed(variable.Record, "", "", item{Name: "cell_contents", Value: value{addr: held.addr}})
		v.Text = fmt.Sprintf("<cell at %v: %s object at %v>", o.addr, held.class.name, held.addr)
		return v
	case kindException:
		return s.exception()
	case kindTraceback:
		return s.tracebackView()
	case kindMappingProxy:
		v := s.call("mappingproxy(", ")", positional(wrapped.Pointer("wrapped"))...)
		if target := s.peek(wrapped.Pointer("wrapped")); s.depth == 0 && isDict(target) {
			v.Parts = s.show("", value{addr: target.addr}, s.style).Parts
		}
		return v
	case kindNamespace:
		if !o.class.inPython() {
			name = "namespace"
		}
		return s.call(name+"(", ")", s.named(s.instanceDict(o))...)
	case kindRange:
		bounds := positional(s.words(s.At(o.addr, "range").Place("start"), 3)...)
		if len(bounds) == 3 && s.part(bounds[2].Value) == s.part(integer(1)) {
			bounds = bounds[:2]
		}
		return s.call("range(", ")", bounds...)
	case kindSlice:
		return s.call("slice(", ")", positional(s.words(s.At(o.addr, "range").Place("start"), 3)...)...)
	case kindRLock:
		owner, count := s.ownerOf(s.At(o.addr, "lock"))
		return text("<%s %s object owner=%d count=%d at %v>", lockState(count > 0), o.class.name, owner, count, o.addr)
	case kindLock:
		return text("<%s %s object at %v>", lockState(s.isLocked(o)), o.class.name, o.addr)
	}
	return s.anonymous()
}

func lockState(locked bool) string {
	if locked {
		return "locked"
	}
	return "unlocked"
}

func (r *reader) functionName(addr arch.Addr) string {
	if r.peek(addr).kind() != kindFunction {
		return "?"
	}
	return r.name(r.At(addr, "PyFunctionObject").Pointer("func_qualname"))
}

func (s subject) classView() view {
	c := s.classAt(s.self.addr)
	if c.err != nil {
		s.Fail(c.err)
		return view{}
	}
	v := view{Text: "<class '" + s.detailsOf(c).fullName() + "'>"}
	if s.minor >= 11 && s.derives(c, "enum", "Flag") {
		v.Text = "<flag '" + c.name + "'>"
	} else if s.derives(c, "enum", "Enum") {
		v.Text = "<enum '" + c.name + "'>"
	}
	return v
}

func (s subject) module() view {
	addr := s.self.addr
	name, file := cmp.Or(s.optionalName(s.follow(addr, "__name__")), "?"), s.optionalName(s.follow(addr, "__file__"))
	origin := s.optionalName(s.follow(addr, "__spec__", "origin"))
	switch opening := "<module " + quoteString(name); {
	case origin != "" && !s.isTrue(s.follow(addr, "__spec__", "_set_fileattr")):
		return view{Text: opening + " (" + origin + ")>"}
	case file != "":
		return view{Text: opening + " from " + quoteString(file) + ">"}
	default:
		return view{Text: opening + ">"}
	}
}

func (s subject) builtinFunction() view {
	function := s.At(s.self.addr, "PyCFunctionObject")
	name, receiver := s.cString(s.Pointer(function.Pointer("m_ml"))), s.peek(function.Pointer("m_self"))
	if receiver.class == nil || receiver.kind() == kindModule {
		return view{Text: "<built-in function " + name + ">"}
	}
	return view{Text: fmt.Sprintf("<built-in method %s of %s object at %v>", name, receiver.class.name, receiver.addr)}
}

func (s subject) exception() view {
	return s.call(s.self.class.bareName()+"(", ")", positional(s.tuple(s.At(s.self.addr, "PyBaseExceptionObject").Pointer("args"))...)...)
}

// tracebackView has a child for each frame, the outermost first.
func (s subject) tracebackView() view {
	v := s.anonymous()
	if s.depth > 0 {
		return v
	}
	var items []item
	h := s.heap
	for _, f := range s.traceback(s.self.addr) {
		items = append(items, item{Value: value{make: func(int) view {
			parameters, locals := h.reader().variables(f)
			step := listed(variable.Record, "", "", append(parameters, locals...)...)
			step.Type, step.Text = "frame", f.where()
			return step
		}}})
	}
	frames := listed(variable.Sequence, "", "", items...)
	v.Cut, v.Parts = true, h.show("", made("", frames), s.style).Parts
	return v
}

// standard describes the classes of the standard library whose __repr__ is written in Python.
func (s subject) standard() (v view, known bool) {
	o := s.self
	details := s.detailsOf(o.class)
	if details.ownRepr == nil {
		return v, false
	}
	stored := func(name string) value {
		v, found := s.attribute(o, name)
		if !found {
			v = value{addr: s.inherited(o.class, name)} // A default that the instance has not replaced.
		}
		if !found && (v.addr == 0 || s.isDescriptor(v.addr)) {
			return missing(fmt.Errorf("it has no attribute %s", name))
		}
		return v
	}
	switch owner := s.detailsOf(details.ownRepr); {
	case details.hasFields && o.kind() == kindTuple:
		return s.namedTuple(o.class.name, details.fields), true
	case details.hasFields:
		var items []item
		for _, name := range details.fields {
			items = append(items, item{Name: name, Value: stored(name)})
		}
		return s.call(details.qualifiedName+"(", ")", items...), true
	case s.derives(o.class, "enum", "Enum"):
		name := strings.TrimSuffix(o.class.name+"."+s.optionalName(stored("_name_").addr), ".")
		v = s.call("<"+name+": ", ">", item{Value: stored("_value_")})
		if o.kind() == kindInt {
			v.Number = s.intView(o, false).Number
		}
		return v, true
	case owner.fullName() == "collections.Counter" && isDict(o):
		return s.counter(), true
	case owner.fullName() == "fractions.Fraction":
		return s.call(o.class.name+"(", ")", item{Value: stored("_numerator")}, item{Value: stored("_denominator")}), true
	case owner.fullName() == "uuid.UUID":
		number := s.peek(stored("int").addr)
		if number.kind() != kindInt {
			return v, false
		}
		d := fmt.Sprintf("%032x", s.bigInt(number))
		return view{Text: fmt.Sprintf("%s('%s-%s-%s-%s-%s')", o.class.name, d[:8], d[8:12], d[12:16], d[16:20], d[20:])}, true
	case owner.qualifiedName == "PurePath" && strings.HasPrefix(owner.module, "pathlib") && strings.HasSuffix(o.class.name, "PosixPath"):
		return s.path()
	}
	return v, false
}

// path describes a pathlib path, which keeps the parts that it was made of.
func (s subject) path() (v view, known bool) {
	parts := s.peek(cmp.Or(s.follow(s.self.addr, "_raw_paths"), s.follow(s.self.addr, "_parts")))
	if parts.kind() != kindList || s.size(parts) > maxName {
		return v, false
	}
	var kept []string
	root := ""
	for _, addr := range s.words(s.At(parts.addr, "PyListObject").Pointer("ob_item"), s.size(parts)) {
		part := s.name(addr)
		if path.IsAbs(part) {
			root, kept = "/", nil
		}
		for name := range strings.SplitSeq(part, "/") {
			if name != "" && name != "." {
				kept = append(kept, name)
			}
		}
	}
	return view{Text: s.self.class.name + "(" + quoteString(cmp.Or(root+strings.Join(kept, "/"), ".")) + ")"}, true
}

// isDescriptor reports whether a class's attribute would run code to give an instance's. A plain function only gets bound.
func (r *reader) isDescriptor(addr arch.Addr) bool {
	o := r.peek(addr)
	return o.class != nil && o.kind() != kindFunction && r.At(o.class.addr, "PyTypeObject").Flag("tp_descr_get")
}
