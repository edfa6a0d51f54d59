package heap

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
)

// shape is how a type fills a block.
type shape uint8

const (
	single shape = iota
	array
	leading // The block is larger, and what follows is not known.
	node    // Of one of the standard containers: links, and then an element.
)

// kind is what some blocks hold.
type kind struct {
	id        uint32
	name      string
	t         *dwarf.Type // Nil where only the name is known.
	size      uint64      // Of t.
	shape     shape
	certain   bool        // A virtual table tells it.
	container *dwarf.Type // Whose node or table it is.
	element   *dwarf.Type // Of a node, or nil.
	elementAt uint64
	leads     []*lead // For each word of t, as far as asked for.
}

// declared is what a pointer is declared to point to, and the standard container that it is part of. Its zero is no pointer.
type declared struct{ pointee, container *dwarf.Type }

// lead is the kinds that a block can be of, given a pointer to it.
type lead struct {
	t                 *dwarf.Type // Nil where the pointer says nothing.
	size              uint64      // Of t.
	one, many, begins *kind
	isArray           bool // No evidence is needed of that.
}

func (c *Census) newKind(k kind) *kind {
	if k.t != nil {
		k.size = k.t.Size()
	}
	c.naming.Lock()
	defer c.naming.Unlock()
	k.id, k.name = uint32(len(c.kinds)), printable.String(k.name)
	c.kinds = append(c.kinds, &k)
	return &k
}

var containers = []string{
	"vector", "deque", "list", "forward_list", "map", "multimap", "set", "multiset",
	"unordered_map", "unordered_multimap", "unordered_set", "unordered_multiset",
}

func isStandard(t *dwarf.Type) bool { return strings.HasPrefix(t.QualifiedName(), "std::") }

func isContainer(t *dwarf.Type) bool {
	template, _, _ := strings.Cut(t.Entry.Name(), "<")
	return slices.Contains(containers, template) && isStandard(t)
}

// pointerIn finds the pointer at an offset in a type. If path is not nil it gets the way there, without the library's private members.
func (c *Census) pointerIn(t *dwarf.Type, offset uint64, path *strings.Builder) (found declared) {
	for depth := 0; t != nil && depth < dwarf.MaxNesting; depth++ {
		t = t.Plain()
		switch t.Kind {
		case dwarf.Pointer, dwarf.Reference:
			if offset == 0 {
				found.pointee = t.Elem()
				return found
			}
			return declared{}
		case dwarf.Array:
			size := t.Elem().Size()
			if size == 0 {
				return declared{}
			}
			if path != nil {
				fmt.Fprintf(path, "[%d]", offset/size)
			}
			t, offset = t.Elem(), offset%size
		case dwarf.Struct: // Nothing says which member of a union holds.
			m := memberAt(t, offset)
			if m == nil {
				return declared{}
			}
			if isContainer(t) {
				found.container = t
			}
			if path != nil && m.Name != "" && (!isStandard(t) || m.Name[0] != '_') {
				path.WriteString("." + m.Name)
			}
			t, offset = m.Type, offset-m.Offset
		default:
			return declared{}
		}
	}
	return declared{}
}

// memberAt gives the member that holds an offset. An empty class shares its place with others, so the largest wins.
func memberAt(t *dwarf.Type, offset uint64) (found *dwarf.Member) {
	for i := range t.Members() {
		m := &t.Members()[i]
		holds := !m.Static && !m.Computed.Present() && offset >= m.Offset && offset-m.Offset < m.Type.Size()
		if holds && (found == nil || m.Type.Size() > found.Type.Size()) {
			found = m
		}
	}
	return found
}

func (c *Census) pointerInBlock(k *kind, offset uint64, path *strings.Builder) declared {
	switch {
	case k.size == 0:
		return declared{}
	case k.shape == array:
		if path != nil {
			fmt.Fprintf(path, "[%d]", offset/k.size)
		}
		offset %= k.size
	case k.shape == node && offset >= k.elementAt:
		return c.pointerIn(k.element, offset-k.elementAt, path)
	case k.shape == node && path != nil:
		path.WriteString("a link")
	}
	found := c.pointerIn(k.t, offset, path)
	found.container = cmp.Or(found.container, k.container)
	return found
}

// leadIn is pointerInBlock for the word with an index, remembered.
func (c *Census) leadIn(k *kind, index uint64) *lead {
	const mostRemembered = 1 << 12
	word := uint64(c.malloc.Word)
	if k.shape == array && k.size == word {
		index = 0
	} else if k.shape == array && k.size%word == 0 {
		index %= k.size / word
	}
	if index < uint64(len(k.leads)) && k.leads[index] != nil {
		return k.leads[index]
	}
	l := c.leadOf(c.pointerInBlock(k, index*word, nil))
	if index < mostRemembered {
		k.leads = append(k.leads, make([]*lead, max(int(index)+1-len(k.leads), 0))...)
		k.leads[index] = l
	}
	return l
}

func isNodeBase(t *dwarf.Type) bool {
	return t.Kind == dwarf.Struct && isStandard(t) && strings.HasSuffix(names.Template(t.Entry.Name()), "_node_base")
}

func (c *Census) leadOf(d declared) *lead {
	if c.leads[d] == nil {
		c.leads[d] = c.newLead(d)
	}
	return c.leads[d]
}

func (c *Census) newLead(d declared) *lead {
	if d.pointee == nil {
		return &lead{}
	}
	t := d.pointee.Plain()
	if t.Incomplete && t.Entry.Name() != "" && c.maySearch(c.reader.Program.ModuleOf(t.Entry)) {
		t, _ = c.reader.Program.Define(c.ctx, t)
	}
	// An object with a virtual table has been known by that.
	if t == nil || t.Size() == 0 || t.Kind == dwarf.Void || t.Kind == dwarf.Procedure || t.Kind == dwarf.Struct && t.Polymorphic() {
		return &lead{}
	}
	name := t.Name()
	if t.Kind != dwarf.Pointer && t.Entry.Name() == "" { // Only its typedef names it.
		name = strings.TrimPrefix(d.pointee.Name(), "const ")
	}
	if d.container != nil && isNodeBase(t) {
		k := kind{name: "node of " + d.container.Name(), t: t, shape: node, container: d.container, elementAt: t.Size()}
		if element := d.container.Nested("value_type"); element != nil && t.Entry.Name()[1] != '_' { // libc++'s nodes differ.
			align := max(element.Alignment(), 1)
			k.element, k.elementAt = element, (t.Size()+align-1)/align*align
		}
		nodes := c.newKind(k)
		return &lead{t: t, size: t.Size(), one: nodes, many: nodes, begins: nodes}
	}
	many := kind{name: name + "[]", t: t, shape: array}
	if d.container != nil && t.Kind == dwarf.Pointer && strings.Contains(d.container.Entry.Name(), "unordered_") {
		many.name, many.container = "buckets of "+d.container.Name(), d.container
	}
	l := &lead{t: t, size: t.Size(), many: c.newKind(many), isArray: d.container != nil || t.Kind != dwarf.Struct && t.Kind != dwarf.Union}
	if !l.isArray {
		l.one, l.begins = c.newKind(kind{name: name, t: t}), c.newKind(kind{name: name + " and more", t: t, shape: leading})
	}
	return l
}

// fitsOne reports whether malloc gives a block of a size for one object. It leaves no rest that is too small to be a chunk.
func (c *Census) fitsOne(t *dwarf.Type, size uint64) bool {
	return size+uint64(c.malloc.Word) < uint64(c.malloc.ChunkFor(t.Size())+c.malloc.MinChunk)
}

// repeats reports whether a block's pointers all lie where those of an array of a kind would, and some beyond its first element.
func (c *Census) repeats(id uint32, k *kind) bool {
	edges, word := c.edgesOf(id), uint64(c.malloc.Word)
	misplaced := func(e edge) bool { return c.pointerInBlock(k, e.index()*word, nil).pointee == nil }
	return len(edges) > 0 && edges[len(edges)-1].index()*word >= k.size && !slices.ContainsFunc(edges, misplaced)
}

// outranks reports whether a pointer says more of a block than another has.
// Programs point to anything with a char *, and to the first element of a container as to one object.
func (l *lead) outranks(was *kind) bool {
	return l.size > 1 && (was.size == 1 || was.shape == leading && l.isArray && l.size == was.size)
}

// follow gives a block the kind that a pointer to it suggests, and reports whether that is news.
func (c *Census) follow(l *lead, e edge) bool {
	if l.t == nil || !e.atStart() {
		return false
	}
	if was := c.kinds[c.kindOf[e.to]]; was.id != 0 && (was.certain || !l.outranks(was)) {
		return false
	}
	r := c.runOf(e.to)
	start, end := c.extent(r, e.to-r.first)
	switch status, size := r.statuses[e.to-r.first], uint64(end-start); {
	case status != used && status != mapped, size < l.size:
		return false
	case !l.isArray && l.many != l.one && c.fitsOne(l.t, size):
		c.kindOf[e.to] = l.one.id
	case l.isArray || l.many == l.one || c.repeats(e.to, l.many):
		c.kindOf[e.to] = l.many.id
	default:
		c.kindOf[e.to] = l.begins.id
	}
	return true
}

// inferTypes spreads the types of variables, and then those that virtual tables gave, along the pointers that they declare.
func (c *Census) inferTypes() {
	c.typeGlobals()
	var pending []uint32
	spread := func(id uint32) {
		for pending = append(pending, id); len(pending) > 0; {
			id, pending = pending[len(pending)-1], pending[:len(pending)-1]
			k := c.kinds[c.kindOf[id]]
			for _, e := range c.edgesOf(id) {
				if c.follow(c.leadIn(k, e.index()), e) && len(c.edgesOf(e.to)) > 0 {
					pending = append(pending, e.to)
				}
			}
		}
	}
	for _, r := range c.roots {
		if v := r.variable; v != nil && c.ctx.Err() == nil && c.follow(c.leadOf(c.pointerIn(v.t, uint64(r.at-v.Start), nil)), r.edge) {
			spread(r.to)
		}
	}
	for id, kind := range c.kindOf {
		if k := c.kinds[kind]; k.certain && k.size > 0 {
			spread(uint32(id))
		}
	}
}

// cacheType is what glibc calls the block in which it keeps a thread's cache.
const cacheType = "tcache_perthread_struct"

// TypeOf names what a block holds, or gives "".
func (c *Census) TypeOf(b Block) string {
	if b.status == threadCache {
		return cacheType
	}
	return c.kinds[c.kindOf[b.id]].name
}

// IsCertain reports whether a virtual table tells a block's type. Any other is what some pointer to the block is declared as.
func (c *Census) IsCertain(b Block) bool {
	return b.status == threadCache || c.kinds[c.kindOf[b.id]].certain
}

// Contents gives the object to show for a block, as its offset and its type. One of no known type is an array of words.
func (c *Census) Contents(b Block) (offset uint64, t *dwarf.Type) {
	word := int(c.malloc.Word)
	switch k := c.kinds[c.kindOf[b.id]]; {
	case k.shape == node && k.element != nil && k.elementAt+k.element.Size() <= b.Size:
		return k.elementAt, k.element
	case k.size == 0 || k.shape == node:
		return 0, dwarf.ArrayOf(dwarf.PointerTo(dwarf.VoidType, word), b.Size/uint64(word))
	case k.shape == array:
		return 0, dwarf.ArrayOf(k.t, b.Size/k.size)
	default:
		return 0, k.t
	}
}
