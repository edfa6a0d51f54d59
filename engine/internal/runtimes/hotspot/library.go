package hotspot

import (
	"iter"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/values/variable"
)

// formatter gives what an object of the library stands for.
type formatter func(*reader, object) view

// formatterOf finds a class's, or that of the nearest superclass to which it adds no field of its own. It may give nil.
func (r *reader) formatterOf(c *class) formatter {
	return c.formatter.Get(func() formatter {
		r := r.reader()
		if r.extends(c, "java.lang.Enum") {
			return (*reader).enumView
		}
		for ancestor := range r.ancestry(c) {
			if format := formatterNamed(ancestor.name); format != nil {
				return format
			}
			if slices.ContainsFunc(r.declaredFields(ancestor), func(f field) bool { return !f.static && !f.synthetic }) {
				break
			}
		}
		return nil
	})
}

func formatterNamed(name string) formatter {
	if name, found := strings.CutPrefix(name, "java.lang."); found {
		return langFormatter(name)
	}
	if name, found := strings.CutPrefix(name, "java.util."); found {
		return utilFormatter(name)
	}
	return nil
}

func langFormatter(name string) formatter {
	switch name {
	case "Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double":
		return func(r *reader, o object) view { return r.boxView(r.field(o, "value")) }
	case "String":
		return func(r *reader, o object) view {
			return textView(r.charactersOf(r.follow(o, "value"), r.number(o, "coder")))
		}
	case "StringBuilder", "StringBuffer":
		return func(r *reader, o object) view {
			c := r.charactersOf(r.follow(o, "value"), r.number(o, "coder"))
			c.length = r.count(o, "count", c.length)
			return textView(c)
		}
	case "Class":
		return (*reader).classView
	}
	return nil
}

func utilFormatter(name string) formatter {
	switch name {
	case "ArrayList":
		return prefixOf("elementData", "size")
	case "Vector":
		return prefixOf("elementData", "elementCount")
	case "PriorityQueue":
		return prefixOf("queue", "size")
	case "Arrays$ArrayList":
		return wholeOf("a")
	case "concurrent.CopyOnWriteArrayList":
		return wholeOf("array")
	case "ImmutableCollections$ListN":
		return wholeOf("elements")
	case "ArrayDeque":
		return (*reader).dequeView
	case "LinkedList":
		return (*reader).linkedView
	case "ImmutableCollections$List12", "ImmutableCollections$Set12":
		return (*reader).pairView
	case "Collections$SingletonList", "Collections$SingletonSet":
		return func(r *reader, o object) view { return listed(r.field(o, "element")) }
	case "Collections$EmptyList", "Collections$EmptySet":
		return func(*reader, object) view { return listed() }
	case "ImmutableCollections$SetN", "ImmutableCollections$MapN":
		return (*reader).probedView
	case "ImmutableCollections$Map1":
		return singleEntry("k0", "v0")
	case "Collections$SingletonMap":
		return singleEntry("k", "v")
	case "Collections$EmptyMap":
		return func(*reader, object) view { return view{Shape: variable.Map} }
	case "HashMap":
		return mapOf("size", "value", (*reader).hashed)
	case "Hashtable":
		return mapOf("count", "value", (*reader).hashed)
	case "LinkedHashMap":
		return mapOf("size", "value", func(r *reader, o object) iter.Seq[object] { return r.chain(r.follow(o, "head"), "after") })
	case "TreeMap":
		return mapOf("size", "value", (*reader).sorted)
	case "concurrent.ConcurrentHashMap":
		return (*reader).concurrentView
	case "HashSet", "concurrent.ConcurrentHashMap$KeySetView":
		return keysOf("map")
	case "TreeSet":
		return keysOf("m")
	case "Properties":
		return wrapped("map")
	case "Collections$UnmodifiableMap", "Collections$SynchronizedMap":
		return wrapped("m")
	case "Collections$UnmodifiableCollection", "Collections$UnmodifiableList", "Collections$SynchronizedCollection", "Collections$SynchronizedList":
		return wrapped("c")
	}
	return nil
}

func (r *reader) boxView(v value) view {
	if r.Err != nil || v.isReference() {
		r.Fail(variable.ErrCorrupt)
		return view{}
	}
	return r.primitiveView(v)
}

func textView(c characters) view { return view{Shape: variable.String, Len: c.length, Read: c.read} }

// enumView names a constant. One that is still being made has no name.
func (r *reader) enumView(o object) view {
	name := r.text(r.follow(o, "name"))
	if name == "" {
		r.Fail(variable.ErrCorrupt)
	}
	return view{Text: name}
}

func (r *reader) classView(o object) view {
	if klass := r.Pointer(o.addr + r.heap.mirrored); klass != 0 {
		return view{Text: r.class(klass).name + ".class"}
	}
	return view{Text: "the class of a primitive type"}
}

// count reads a collection's size, which cannot be more than it has room for.
func (r *reader) count(o object, name string, room uint64) uint64 {
	if n := uint64(r.number(o, name)); n <= room {
		return n
	}
	r.Fail(variable.ErrCorrupt)
	return 0
}

// mostItems is the most that a Java collection counts.
const mostItems = 1<<31 - 1

func wholeOf(array string) formatter {
	return func(r *reader, o object) view { return sequence(r.elementsOf(r.follow(o, array))) }
}

func prefixOf(array, size string) formatter {
	return func(r *reader, o object) view {
		shown := wholeOf(array)(r, o)
		shown.Len = r.count(o, size, shown.Len)
		return shown
	}
}

func listed(values ...value) view {
	return view{Shape: variable.Sequence, Len: uint64(len(values)), At: func(i uint64) item { return item{Value: values[i]} }}
}

// pairView is for one or two elements. A bare Object, which the class keeps for that, stands in for a second that is missing.
func (r *reader) pairView(o object) view {
	first, second := r.field(o, "e0"), r.field(o, "e1")
	if r.open(second).is("java.lang.Object") {
		empty := r.staticField(r.bootClass("java/util/ImmutableCollections"), "EMPTY")
		r.require(empty.class != nil)
		if arch.Addr(second.bits) == empty.addr {
			return listed(first)
		}
	}
	return listed(first, second)
}

func (r *reader) dequeView(o object) view {
	ring := r.elementsOf(r.follow(o, "elements"))
	head, tail := r.count(o, "head", ring.length), r.count(o, "tail", ring.length)
	size := max(ring.length, 1)
	return view{Shape: variable.Sequence, Len: (size + tail - head) % size, At: func(i uint64) item {
		return item{Value: ring.at((head + i) % size)}
	}}
}

// walked makes the view of a collection whose items are reached one from another. It ends with an error where there are too few.
func (r *reader) walked(shape variable.Shape, count uint64, items func(*reader) iter.Seq[item]) view {
	v := r.vm
	return view{Shape: shape, Len: count, Walk: func(start uint64, yield func(item) bool) {
		r, index := v.reader(), uint64(0)
		for next := range items(r) {
			if index == count || r.Err != nil {
				break
			}
			index++
			if index > start && !yield(next) {
				return
			}
		}
		if index < count {
			r.Fail(variable.ErrCorrupt)
			yield(item{Value: value{err: r.Err}})
		}
	}}
}

// chain yields a node and those that follow it.
func (r *reader) chain(node object, next string) iter.Seq[object] {
	return func(yield func(object) bool) {
		for node := node; node.class != nil && r.Proceed() && yield(node); {
			node = r.follow(node, next)
		}
	}
}

// each makes an item of each of some nodes.
func each(nodes iter.Seq[object], of func(object) item) iter.Seq[item] {
	return func(yield func(item) bool) {
		for node := range nodes {
			if !yield(of(node)) {
				return
			}
		}
	}
}

func (r *reader) linkedView(o object) view {
	return r.walked(variable.Sequence, r.count(o, "size", mostItems), func(r *reader) iter.Seq[item] {
		return each(r.chain(r.follow(o, "first"), "next"), func(node object) item { return item{Value: r.field(node, "item")} })
	})
}

// probedView is for a table with gaps. That of a map has each value behind its key.
func (r *reader) probedView(o object) view {
	shape, array, stride := variable.Sequence, "elements", uint64(1)
	if strings.HasSuffix(o.class.name, "MapN") {
		shape, array, stride = variable.Map, "table", 2
	}
	table := r.elementsOf(r.follow(o, array))
	return r.walked(shape, r.count(o, "size", table.length), func(r *reader) iter.Seq[item] {
		return func(yield func(item) bool) {
			for i := uint64(0); i < table.length && r.Proceed(); i += stride {
				key := table.at(i)
				next := item{Value: key}
				if shape == variable.Map {
					next = item{Key: &key, Value: table.at(i + 1)}
				}
				if !key.isNull() && !yield(next) {
					return
				}
			}
		}
	})
}

func singleEntry(key, value string) formatter {
	return func(r *reader, o object) view {
		entry := item{Key: new(r.field(o, key)), Value: r.field(o, value)}
		return view{Shape: variable.Map, Len: 1, At: func(uint64) item { return entry }}
	}
}

type nodesOf func(*reader, object) iter.Seq[object]

func mapOf(size, value string, nodes nodesOf) formatter {
	return func(r *reader, o object) view { return r.mapView(o, r.count(o, size, mostItems), value, nodes) }
}

func (r *reader) mapView(o object, count uint64, value string, nodes nodesOf) view {
	return r.walked(variable.Map, count, func(r *reader) iter.Seq[item] {
		return each(nodes(r, o), func(node object) item { return item{Key: new(r.field(node, "key")), Value: r.field(node, value)} })
	})
}

// hashed yields the nodes in the bins of a hash table.
func (r *reader) hashed(o object) iter.Seq[object] {
	return func(yield func(object) bool) {
		table := r.elementsOf(r.follow(o, "table"))
		for i := uint64(0); i < table.length && r.Err == nil; i++ {
			if !r.bin(table, i, 0, yield) {
				return
			}
		}
	}
}

// bin yields the nodes of one bin. While a ConcurrentHashMap grows, a bin may have moved on to two in the next table.
func (r *reader) bin(table elements, index uint64, depth int, yield func(object) bool) bool {
	const concurrent, deepest = "java.util.concurrent.ConcurrentHashMap$", 8
	first := r.open(table.at(index))
	switch {
	case first.is(concurrent + "ForwardingNode"):
		next := r.elementsOf(r.follow(first, "nextTable"))
		r.require(depth < deepest)
		return r.Err == nil && r.bin(next, index, depth+1, yield) && r.bin(next, index+table.length, depth+1, yield)
	case first.is(concurrent + "TreeBin"):
		first = r.follow(first, "first")
	case first.is(concurrent + "ReservationNode"):
		return true
	}
	for node := range r.chain(first, "next") {
		if !yield(node) {
			return false
		}
	}
	return true
}

func (r *reader) concurrentView(o object) view {
	count, cells := r.number(o, "baseCount"), r.elementsOf(r.follow(o, "counterCells"))
	for i := uint64(0); i < cells.length && r.Proceed(); i++ {
		if cell := r.open(cells.at(i)); cell.class != nil {
			count += r.number(cell, "value")
		}
	}
	return r.mapView(o, uint64(min(max(count, 0), mostItems)), "val", (*reader).hashed)
}

// sorted yields the nodes of a TreeMap.
func (r *reader) sorted(o object) iter.Seq[object] {
	const deepest = 64 // Twice the logarithm of the most that there can be.
	return func(yield func(object) bool) {
		var path []object
		for node := r.follow(o, "root"); (node.class != nil || len(path) > 0) && r.Proceed(); {
			if node.class != nil {
				path, node = append(path, node), r.follow(node, "left")
				r.require(len(path) <= deepest)
				continue
			}
			node, path = path[len(path)-1], path[:len(path)-1]
			if !yield(node) {
				return
			}
			node = r.follow(node, "right")
		}
	}
}

// wrapped is for a collection that passes all on to another. Where that has no formatter, it is shown as it is.
func wrapped(name string) formatter {
	return func(r *reader, o object) view {
		const deepest = 16
		inner := r.follow(o, name)
		r.nesting++
		r.require(inner.class != nil && r.nesting < deepest)
		if r.Err != nil {
			return view{}
		}
		if format := r.formatterOf(inner.class); format != nil {
			return format(r, inner)
		}
		return r.objectView(inner)
	}
}

// keysOf is for a set that is the keys of a map.
func keysOf(name string) formatter {
	return func(r *reader, o object) view {
		entries := wrapped(name)(r, o)
		if entries.Shape != variable.Map {
			return entries
		}
		return view{Shape: variable.Sequence, Len: entries.Len, Walk: func(start uint64, yield func(item) bool) {
			for entry := range entries.Items(start) {
				if entry.Key != nil {
					entry = item{Value: *entry.Key}
				}
				if !yield(entry) {
					return
				}
			}
		}}
	}
}
