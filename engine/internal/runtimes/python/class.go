package python

import (
	"cmp"
	"slices"
	"strings"

	"cairn/engine/arch"
)

// classDetails is what only showing or searching an instance needs of its class.
type classDetails struct {
	module, qualifiedName string
	ancestors             []*class // Its __mro__.
	members               []member // Its __slots__, and what its C bases expose.
	ownRepr               *class   // The ancestor written in Python whose __repr__ it has, or nil.
	fields                []string // Those that the repr of a dataclass or a named tuple shows.
	hasFields             bool
}

// member is a PyMemberDef.
type member struct {
	name   string
	format int64
	offset arch.Addr
}

// fullName is the class's name as repr writes it.
func (d *classDetails) fullName() string {
	if d.module == "builtins" || d.module == "" {
		return d.qualifiedName
	}
	return d.module + "." + d.qualifiedName
}

// names reads a class's module and qualified name.
func (h *heap) names(c *class) (module, qualified string) {
	module, qualified = strings.TrimSuffix(strings.TrimSuffix(c.name, c.bareName()), "."), c.bareName()
	if r := h.reader(); c.flags&flagHeapType != 0 {
		qualified = cmp.Or(r.name(r.At(c.addr, "PyHeapTypeObject").Pointer("ht_qualname")), qualified)
		module = cmp.Or(r.optionalName(r.own(c, "__module__")), module)
	}
	return module, qualified
}

func (h *heap) detailsOf(c *class) *classDetails {
	return c.details.Get(func() *classDetails {
		d, r := new(classDetails), h.reader()
		d.module, d.qualifiedName = h.names(c)
		for _, addr := range r.tuple(r.At(c.addr, "PyTypeObject").Pointer("tp_mro")) {
			if ancestor := h.classAt(addr); ancestor.err == nil && len(d.ancestors) < maxAncestors {
				d.ancestors = append(d.ancestors, ancestor)
			}
		}
		for _, ancestor := range slices.Backward(d.ancestors) {
			if ancestor.kind != kindType { // A class's attributes are those in its dict.
				d.members = append(d.members, h.reader().membersOf(ancestor)...)
			}
		}
		for _, ancestor := range d.ancestors {
			if ancestor.inPython() && h.reader().own(ancestor, "__repr__") != 0 {
				d.ownRepr = ancestor
				d.fields, d.hasFields = h.reader().fieldsOf(ancestor)
			}
			if d.ownRepr != nil || !ancestor.inPython() {
				break
			}
		}
		return d
	})
}

// derives reports whether a class has an ancestor that was written in Python, by its module and name.
func (h *heap) derives(c *class, module, name string) bool {
	return slices.ContainsFunc(h.detailsOf(c).ancestors, func(ancestor *class) bool {
		return ancestor.name == name && h.detailsOf(ancestor).module == module
	})
}

// dictOf gives a class's own dict, or 0. From 3.12 the built-in types keep theirs elsewhere.
func (r *reader) dictOf(c *class) arch.Addr { return r.At(c.addr, "PyTypeObject").Pointer("tp_dict") }

// own looks a name up in a class's own dict.
func (r *reader) own(c *class, name string) arch.Addr { return r.lookup(r.dictOf(c), name) }

// inherited looks a name up in a class and its ancestors.
func (r *reader) inherited(c *class, name string) arch.Addr {
	for _, ancestor := range r.detailsOf(c).ancestors {
		if found := r.own(ancestor, name); found != 0 {
			return found
		}
	}
	return 0
}

func (r *reader) membersOf(c *class) (members []member) {
	const most = 4096
	definition := r.At(c.addr, "PyTypeObject").Follow("tp_members", "PyMemberDef")
	for definition.Addr != 0 && definition.Flag("name") && len(members) < most {
		m := member{r.cString(definition.Pointer("name")), definition.Int("type"), definition.Pointer("offset")}
		// Those such as __dictoffset__ only tell the interpreter where something lies.
		if !strings.HasSuffix(m.name, "offset__") && m.name != "__dict__" && r.Err == nil {
			members = append(members, m)
		}
		definition.Addr += arch.Addr(r.SizeOf("PyMemberDef"))
	}
	return members
}

// fieldsOf lists the fields of a dataclass or a named tuple.
func (r *reader) fieldsOf(c *class) (fields []string, found bool) {
	if names := r.own(c, "_fields"); names != 0 && c.kind == kindTuple {
		for _, name := range r.tuple(names) {
			fields = append(fields, r.name(name))
		}
		return fields, r.Err == nil
	}
	declared := r.own(c, "__dataclass_fields__")
	if declared == 0 {
		return nil, false
	}
	for name, addr := range r.dict(r.expect(declared, kindDict)).all(r) {
		// The fields' own class is not asked for its details, as damage could make it this one.
		field, shown, sort := r.object(addr), arch.Addr(0), arch.Addr(0)
		if r.Err != nil {
			break
		}
		for _, m := range r.membersOf(field.class) {
			switch m.name {
			case "repr":
				shown = r.Pointer(addr + m.offset)
			case "_field_type":
				sort = r.Pointer(addr + m.offset)
			}
		}
		if r.isTrue(shown) && r.optionalName(r.instanceDict(r.object(sort)).lookup(r, "name")) == "_FIELD" {
			fields = append(fields, r.name(name))
		}
	}
	return fields, r.Err == nil
}
