package python

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cairn/engine/internal/values/variable"
)

var errRunsCode = errors.New("only running code would give it, and nothing runs in the target")

// variable looks a name up as the frame's code would.
func (e *evaluation) variable(name string) value {
	if name == handledName && e.frame.handling != nil {
		return value{addr: e.frame.handling.addr}
	}
	parameters, locals := e.variables(e.frame)
	for _, local := range append(parameters, locals...) {
		if local.Name == name {
			return local.Value
		}
	}
	if e.frame.code.flags&codeOptimized != 0 && slices.Contains(e.slotsOf(e.frame.code).names, name) {
		e.Fail(fmt.Errorf("the local %s has no value here", name))
	}
	namespaces := []string{"f_locals", "f_globals", "f_builtins"}
	if e.frame.code.flags&codeOptimized != 0 { // A function's f_locals is only an old copy.
		namespaces = namespaces[1:]
	}
	for _, namespace := range namespaces {
		if addr := e.lookup(e.frameRecord(e.frame.addr).Pointer(namespace), name); addr != 0 {
			return value{addr: addr}
		}
	}
	e.Fail(fmt.Errorf("name '%s' is not defined", name))
	return value{}
}

// attributeOf looks an attribute up as Python would, as long as that needs no code of the program's.
func (e *evaluation) attributeOf(of value, name string) value {
	if of.make != nil {
		e.Fail(fmt.Errorf("only an object has attributes, such as %s", name))
	}
	o := e.object(of.addr)
	if e.Err != nil {
		return value{}
	}
	if v, found := e.special(o, name); found {
		return v
	}
	for _, spelling := range e.spellings(o, name) {
		shared := e.peek(e.inherited(o.class, spelling))
		if shared.class != nil && shared.class.name != "member_descriptor" && e.At(shared.class.addr, "PyTypeObject").Flag("tp_descr_set") {
			e.Fail(fmt.Errorf("%s is a %s: %w", name, shared.class.name, errRunsCode))
		}
		if v, found := e.attribute(o, spelling); found {
			return v
		}
		if o.kind() == kindType && e.classAt(o.addr).err == nil {
			if addr := e.inherited(e.classAt(o.addr), spelling); addr != 0 {
				return value{addr: addr}
			}
		}
		switch {
		case shared.class == nil, shared.class.name == "member_descriptor":
		case e.isDescriptor(shared.addr):
			e.Fail(fmt.Errorf("%s is a %s: %w", name, shared.class.name, errRunsCode))
		default:
			return value{addr: shared.addr}
		}
	}
	e.Fail(fmt.Errorf("the %s object stores no attribute '%s'", o.class.bareName(), name))
	return value{}
}

// spellings gives a name, and a private one also as each of the object's classes would store it: the frame's own first.
func (e *evaluation) spellings(o object, name string) []string {
	all := []string{name}
	if !strings.HasPrefix(name, "__") || strings.HasSuffix(name, "__") {
		return all
	}
	scopes := strings.Split(e.frame.code.name, ".")
	for _, ancestor := range e.detailsOf(o.class).ancestors {
		at := len(all)
		if slices.Contains(scopes, ancestor.name) {
			at = 0
		}
		all = slices.Insert(all, at, "_"+strings.TrimLeft(ancestor.name, "_")+name)
	}
	return all
}

// special gives the attributes that the interpreter or the standard library works out in a known way.
func (e *evaluation) special(o object, name string) (v value, found bool) {
	for _, computed := range e.computed(o) {
		if computed.Name == name {
			return computed.Value, true
		}
	}
	details := e.detailsOf(o.class)
	switch k := o.kind(); {
	case name == "__class__":
		return value{addr: o.class.addr}, true
	case name == "__dict__":
		d := e.instanceDict(o)
		all := subject{reader: e.reader}.entries(d.length, d.from)
		all.Notation = notation("{", "}")
		return made("dict", all), true
	case name == "__name__" && k == kindType:
		return phrase("str", quoteString(e.classAt(o.addr).bareName())), true
	case name == "shape" && k == kindArray:
		return phrase("tuple", e.ndarray(o).shapeText()), true
	case name == "dtype" && k == kindArray:
		return phrase("dtype", "dtype('"+strings.Trim(e.ndarray(o).element.name, "'")+"')"), true
	case name == "cell_contents" && k == kindCell:
		return value{addr: e.At(o.addr, "wrapper").Pointer("wrapped")}, true
	case (name == "name" || name == "value") && e.derives(o.class, "enum", "Enum"):
		return e.attribute(o, "_"+name+"_")
	case k == kindTuple && slices.Contains(details.fields, name):
		return e.nth(e.plain(value{addr: o.addr}), int64(slices.Index(details.fields, name))), true
	}
	return v, false
}

// plain describes a container as its base in C has it. One whose class has its own way to some operation is refused.
func (e *evaluation) plain(v value, operation ...string) view {
	v.within = nil
	o := e.peek(v.addr)
	if o.kind() == kindMappingProxy {
		v.addr = e.At(o.addr, "wrapper").Pointer("wrapped")
		o = e.peek(v.addr)
	}
	for _, method := range operation {
		if o.class != nil && e.peek(e.inherited(o.class, method)).kind() == kindFunction {
			e.Fail(fmt.Errorf("%s has its own %s: %w", o.class.name, method, errRunsCode))
		}
	}
	if e.Err != nil {
		return view{}
	}
	described := e.describe(v, variable.Style{Hex: e.style.Hex, Raw: true}, 1)
	e.Fail(described.Err)
	if o.kind() == kindTuple {
		described.Shape = variable.Sequence
	}
	return described
}

func (e *evaluation) length(of value) value {
	container := e.plain(of, "__len__")
	if container.Shape != variable.Sequence && container.Shape != variable.Map && container.Shape != variable.String {
		e.Fail(errors.New("only a container or a string has a length"))
	}
	return integer(int64(container.Len))
}

func (e *evaluation) subscript(of value, key operand) value {
	container, o := e.plain(of, "__getitem__"), e.peek(of.addr)
	switch {
	case e.Err != nil:
		return value{}
	case container.Shape == variable.Map:
		return e.entry(container, key)
	case key.tuple != nil && container.Type == "ndarray" || key.tuple != nil && o.kind() == kindArray:
		for _, index := range key.tuple {
			of = e.subscript(of, index)
		}
		return of
	case container.Shape != variable.Sequence && container.Shape != variable.String, o.kind() == kindSet, o.kind() == kindFrozenSet:
		e.Fail(fmt.Errorf("the %s object takes no subscript", container.Type))
		return value{}
	}
	index, err := strconv.ParseInt(e.printer(variable.Style{}).Variable("", key.value).Number, 10, 64)
	if index < 0 {
		index += int64(container.Len)
	}
	switch {
	case err != nil:
		e.Fail(fmt.Errorf("the index of a %s must be an integer", container.Type))
	case index < 0 || uint64(index) >= container.Len:
		e.Fail(fmt.Errorf("the index is out of range: the length is %d", container.Len))
	case o.kind() == kindStr:
		t := e.str(o)
		t.data, t.length = t.data.Add(index*int64(t.width)), 1
		return made("str", e.textView(t, "", "", 0))
	case o.kind() == kindBytes, o.kind() == kindByteArray:
		return integer(int64(e.Uint(e.binary(o).data.Add(index), 1)))
	}
	return e.nth(container, index)
}

func (e *evaluation) nth(container view, index int64) value {
	for found := range container.Items(uint64(max(index, 0))) {
		return found.Value
	}
	e.Fail(errCorrupt)
	return value{}
}

// entry finds a key by its identity, its characters, or else its text, which for what can be written out tells equality.
func (e *evaluation) entry(container view, key operand) value {
	printer := e.printer(variable.Style{})
	wanted := printer.Variable("", key.value)
	if o := e.peek(key.addr); o.kind() == kindStr {
		key.str = new(string(e.runes(e.str(o), maxName<<8)))
	}
	matches := func(other value) bool {
		shown := printer.Variable("", other)
		return !wanted.Cut && shown.Type == wanted.Type && shown.Text == wanted.Text && wanted.Shape != variable.Record
	}
	if key.str != nil {
		isStr := e.matcher(*key.str)
		matches = func(other value) bool { return isStr(other.addr) }
	}
	for next := range container.Items(0) {
		if next.Key == nil || next.Key.addr == key.addr || matches(*next.Key) { // The first is why the rest cannot be read.
			return next.Value
		}
	}
	e.Fail(fmt.Errorf("there is no key %s", wanted.Text))
	return value{}
}
