package python

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/values/render"
	"cairn/engine/internal/values/variable"
)

// container describes a tuple, a list, a set, a deque or a dict.
func (s subject) container() view {
	o, name := s.self, s.self.class.bareName()
	var v view
	opening, closing := "{", "}"
	switch o.kind() {
	case kindTuple:
		if names := s.sequenceFields(); names != nil {
			return s.namedTuple(s.detailsOf(o.class).fullName(), names)
		}
		v, opening, closing = s.references(s.At(o.addr, "PyTupleObject").Place("ob_item")), "(", ")"
		if v.Len == 1 && !s.holdsItself() {
			closing = ",)"
		}
	case kindList:
		list := s.At(o.addr, "PyListObject")
		v, opening, closing = s.references(list.Pointer("ob_item")), "[", "]"
		if v.Len > list.Uint("allocated") {
			s.Fail(errCorrupt)
		}
	case kindSet, kindFrozenSet:
		v = s.sequence(s.setLength(s.At(o.addr, "PySetObject")), (*reader).set)
		if v.Len == 0 {
			opening, closing = name+"(", ")"
		} else if o.class.name != "set" || o.class.inPython() {
			opening, closing = name+"({", "})"
		}
	case kindDeque:
		v, opening, closing = s.sequence(s.size(o), (*reader).deque), name+"([", "])"
		if limit := s.At(o.addr, "deque").Int("maxlen"); limit >= 0 {
			closing = fmt.Sprintf("], maxlen=%d)", limit)
		}
		if s.holdsItself() {
			opening, closing = "[", "]"
		}
	case kindOrderedDict:
		return s.orderedDict()
	case kindFrozenDict:
		v, opening, closing = s.mapping(), name+"({", "})"
		if v.Len == 0 {
			opening, closing = name+"(", ")"
		}
	case kindDefaultDict:
		factory, _ := s.attribute(o, "default_factory")
		v, opening, closing = s.mapping(), name+"("+s.part(factory)+", {", "})"
	default:
		v = s.mapping()
	}
	if s.holdsItself() {
		return view{Text: opening + "..." + closing}
	}
	v.Notation = notation(opening, closing)
	return v
}

// part gives the text of a value that stands within the subject's brackets.
func (s subject) part(v value) string {
	if s.depth > render.MaxDepth {
		return "…"
	}
	v.within = s.inner()
	text, _ := s.printer(s.style).Part(v, s.depth+1)
	return text
}

// references describes the items that an array of references holds.
func (s subject) references(items arch.Addr) view {
	space, within := s.memory, s.inner()
	return view{Shape: variable.Sequence, Len: s.size(s.self), At: func(index uint64) item {
		addr, err := space.Pointer(items + arch.Addr(index)*word)
		if err != nil {
			return item{Value: missing(err)}
		}
		return item{Value: value{addr: addr, within: within}}
	}}
}

func (s subject) sequence(length uint64, members func(*reader, object, uint64) iter.Seq[arch.Addr]) view {
	o, within := s.self, s.inner()
	return view{Shape: variable.Sequence, Len: length, Walk: s.walk(func(r *reader, start uint64) iter.Seq[item] {
		return func(yield func(item) bool) {
			for addr := range members(r, o, start) {
				if !yield(item{Value: value{addr: addr, within: within}}) {
					return
				}
			}
		}
	})}
}

type entries func(r *reader, start uint64) iter.Seq2[arch.Addr, arch.Addr]

func (s subject) mapping() view {
	d := s.dict(s.self)
	return s.entries(d.length, d.from)
}

func (s subject) entries(length uint64, from entries) view {
	within := s.inner()
	return view{Shape: variable.Map, Len: length, Walk: s.walk(func(r *reader, start uint64) iter.Seq[item] {
		return func(yield func(item) bool) {
			for key, addr := range from(r, start) {
				if !yield(item{Key: &value{addr: key, within: within}, Value: value{addr: addr, within: within}}) {
					return
				}
			}
		}
	})}
}

func (s subject) orderedDict() view {
	o, name := s.self, s.self.class.bareName()
	v := s.entries(s.dict(o).length, func(r *reader, start uint64) iter.Seq2[arch.Addr, arch.Addr] { return r.ordered(o, start) })
	switch {
	case s.holdsItself():
		return view{Text: "..."}
	case v.Len == 0:
		v.Notation = notation(name+"(", ")")
	case s.minor >= 12:
		v.Notation = notation(name+"({", "})")
	default: // A list of pairs.
		v.Notation = notation(name+"([", "])")
		v.Notation.Map.BeforeKey, v.Notation.Map.AfterKey, v.Notation.Map.AfterValue = "(", ", ", ")"
	}
	return v
}

// counter describes a Counter, whose repr has the largest counts first. A long one stays in its own order.
func (s subject) counter() view {
	const longestSorted = 1 << 12
	type count struct{ key, number arch.Addr }
	v, d, name := s.mapping(), s.dict(s.self), s.self.class.name
	v.Notation = notation(name+"({", "})")
	if d.length == 0 {
		v.Notation = notation(name+"(", ")")
	}
	if d.length > longestSorted {
		return v
	}
	var counts []count
	for key, number := range d.all(s.reader) {
		if _, size, _ := s.reader.reader().digits(s.peek(number)); s.peek(number).kind() != kindInt || size > 2 {
			return v
		}
		counts = append(counts, count{key, number})
	}
	slices.SortStableFunc(counts, func(a, b count) int { return s.bigInt(s.peek(b.number)).Cmp(s.bigInt(s.peek(a.number))) })
	v.Walk = s.entries(d.length, func(_ *reader, start uint64) iter.Seq2[arch.Addr, arch.Addr] {
		return func(yield func(key, number arch.Addr) bool) {
			for i := start; i < uint64(len(counts)) && yield(counts[i].key, counts[i].number); i++ {
			}
		}
	}).Walk
	return v
}

// sequenceFields names the items of a struct sequence, such as os.stat_result, or gives nil.
func (s subject) sequenceFields() (names []string) {
	c := s.self.class
	if c.inPython() || !strings.Contains(c.name, ".") {
		return nil
	}
	members := s.detailsOf(c).members
	if size := s.size(s.self); size <= uint64(len(members)) {
		for _, m := range members[:size] {
			names = append(names, m.name)
		}
	}
	return names
}

func (s subject) namedTuple(name string, fields []string) view {
	items := positional(s.tuple(s.self.addr)...)
	if len(items) != len(fields) {
		return s.call(name+"(", ")", items...)
	}
	for i := range items {
		items[i].Name = fields[i]
	}
	return s.call(name+"(", ")", items...)
}
