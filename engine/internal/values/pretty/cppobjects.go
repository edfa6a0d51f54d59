package pretty

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/values/render"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// cppObject picks the formatter for a type of the standard library that is no container, or nil.
func cppObject(name string) formatter {
	switch name {
	case "function":
		return function
	case "any":
		return anyValue
	case "bitset":
		return bitset
	case "expected":
		return expected
	case "filesystem::path", "__fs::filesystem::path":
		return member("_M_pathname|__pn_")
	case "thread":
		return thread
	case "atomic_flag":
		return atomicValue
	case "jthread":
		return member("_M_thread|__thread_")
	case "error_code", "error_condition":
		return errorCode
	}
	return cppIterator(name)
}

// erased finds the type that a function or an any holds. It is an argument of the class whose method handles it.
func (r *reader) erased(method arch.Addr, index int) (handler, held *dwarf.Type) {
	region := r.Memory.RegionAt(method)
	r.require(region != nil && (region.Executable || region.FlagsUnknown), "its handler at %#x is no code", uint64(method))
	handler = r.Program.ClassOfMethod(method)
	if handler == nil || r.err != nil {
		return nil, nil
	}
	arguments := handler.TemplateArguments()
	if index < 0 {
		index += len(arguments)
	}
	if index < 0 || index >= len(arguments) {
		return nil, nil
	}
	held, _ = r.Whole(arguments[index].Type()) // Without it, the handler's name says what can be said.
	return handler, held
}

// unknownTarget names the handler of something whose type is not known.
func (r *reader) unknownTarget(method arch.Addr) View {
	return phrase("handled by " + addressText(r.Context, method, dwarf.Basic("", dwarf.Procedure, 0, false)))
}

func (r *reader) target(object value.Value) View {
	t := object.Type.Plain()
	switch at := t.Entry.ClosureDeclared(); {
	case t.Kind == dwarf.Pointer:
		return r.wrap(object, "")
	case at.Number > 0:
		return r.wrap(object, fmt.Sprintf("lambda at %s:%d", path.Base(at.Path), at.Number))
	}
	return r.wrap(object, object.Type.Name())
}

func function(r *reader, v value.Value) View {
	if !v.Has("_M_manager") {
		return llvmFunction(r, v)
	}
	if r.addr(v.Member("_M_manager")) == 0 {
		return phrase("empty")
	}
	storage, invoker := v.Member("_M_functor"), r.addr(v.Member("_M_invoker"))
	handler, t := r.erased(invoker, -1)
	if t == nil {
		_, t = r.erased(r.addr(v.Member("_M_manager")), -1)
	}
	if t == nil {
		return r.unknownTarget(invoker)
	}
	isWithin := t.Size() <= storage.Type.Size() && t.Alignment() <= r.word && t.CopiesTrivially()
	if handler != nil && r.At(0, handler).Has("__stored_locally") {
		if stated, err := r.At(0, handler).Member("__stored_locally").Uint(); err == nil {
			isWithin = stated != 0
		}
	}
	if isWithin {
		return r.target(storage.Part(0, t))
	}
	return r.target(r.At(arch.Addr(r.wordAt(storage, 0)), t))
}

// llvmFunction follows a pointer to a __func<Target, …>, which is a table's address and then the target.
func llvmFunction(r *reader, v value.Value) View {
	object := r.addr(v.Member("__f_", "__f_"))
	if object == 0 {
		return phrase("empty")
	}
	r.requirePointer(object)
	const callSlot = 6 // After two destructors, two that clone and two that destroy.
	method := r.addrAt(r.addrAt(object, 0), callSlot*r.word)
	if _, t := r.erased(method, 0); t != nil {
		return r.target(r.At(object+arch.Addr(alignUp(r.word, t.Alignment())), t))
	}
	return r.unknownTarget(method)
}

func anyValue(r *reader, v value.Value) View {
	method, storage := r.addr(v.Member("_M_manager|__h_|__h")), v.Member("_M_storage|__s_|__s")
	if method == 0 {
		return phrase("empty")
	}
	handler, t := r.erased(method, 0)
	switch {
	case t == nil:
		return r.unknownTarget(method)
	case slices.Contains([]string{"_Manager_internal", "_SmallHandler"}, names.Own(handler.Entry.Name())):
		return r.wrap(storage.Part(0, t), t.Name())
	}
	return r.wrap(r.At(arch.Addr(r.wordAt(storage, 0)), t), t.Name())
}

// bitset is written as to_string does, the highest bit first.
func bitset(r *reader, v value.Value) View {
	count, err := strconv.ParseUint(speltArgument(v.Type, 0), 10, 64)
	if err != nil {
		r.fail(value.ErrNoMember)
	}
	view := r.bits(r.address(v), count)
	bit := view.At
	view.Describe = func(_ variable.Style, depth int) (string, bool) {
		text, shown := []byte("0b"), min(count, render.StringLimit(depth))
		if shown < count {
			text = append(text, "…"...)
		}
		for i := shown; i > 0; i-- {
			n, err := bit(i - 1).Value.Uint()
			if err != nil {
				return "<unavailable>", false
			}
			text = append(text, '0'+byte(n))
		}
		return string(text), shown < count
	}
	return view
}

func expected(r *reader, v value.Value) View {
	holder, storage := v, v
	if v.Has("__repr_") { // libc++ wraps each level, to reuse its padding.
		holder = v.Member("__repr_", "__v")
	}
	if holder.Has("__union_") {
		storage = holder.Member("__union_")
	}
	if storage.Has("__v") {
		storage = storage.Member("__v")
	}
	hasValue := r.uint(holder.Member("_M_has_value|__has_val_"))
	r.require(hasValue <= 1, "its flag is %d", hasValue)
	switch {
	case hasValue == 0:
		return r.wrap(storage.Member("_M_unex|__unex_"), "unexpected")
	case !storage.Has("_M_val|__val_"):
		return phrase("success")
	}
	return r.wrap(storage.Member("_M_val|__val_"), "")
}

func thread(r *reader, v value.Value) View {
	handle := arch.Addr(r.wordAt(v.Member("_M_id|__t_"), 0))
	if handle == 0 {
		return phrase("no thread")
	}
	r.requirePointer(handle)
	if id := r.Program.ThreadID(handle); id > 0 {
		return phrase("thread " + strconv.Itoa(id))
	}
	return phrase("pthread " + handle.String())
}

// errorCode names its category by the name in its type_info, as the libraries' own have no symbols.
func errorCode(r *reader, v value.Value) View {
	code, err := v.Member("_M_value|__val_").Int()
	r.fail(err)
	category := r.addr(v.Member("_M_cat|__cat_"))
	r.requirePointer(category)
	info := r.Memory.Field(r.Memory.Field(category, 0), -1) // Where any link is missing, so is the name.
	mangled, _, _ := r.Memory.CString(r.Memory.Field(info, 1), 1024)
	text, class := strconv.FormatInt(code, 10), cmp.Or(names.Own(names.TypeOfInfo(mangled)), "category at "+category.String())
	if own := strings.TrimLeft(class, "_"); own == "generic_error_category" || own == "system_error_category" {
		text, class = strings.TrimSpace(text+" "+unix.ErrnoName(syscall.Errno(code))), strings.TrimSuffix(own, "_error_category")
	}
	return View{Text: text, Note: class}
}
