package pretty

import (
	"fmt"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// qtFormatter reads Qt's private structs by their offsets, which its ABI fixes, as clang often only declares them.
func qtFormatter(template string) formatter {
	switch template {
	case "QList", "QStringList", "QQueue":
		return qt5List
	case "QMap", "QMultiMap":
		return qtMap
	case "QHash", "QMultiHash":
		return qtHash
	case "QSet":
		return member("q_hash")
	case "QVariant":
		return qtVariant
	case "QDate":
		return qtDate
	case "QTime":
		return qtTime
	case "QDateTime":
		return qtDateTime
	}
	return nil
}

// qt5List reads {int references, capacity, begin, end; void *slots[]}. A slot holds an element or points to it.
func qt5List(r *reader, v value.Value) View {
	data, elem := r.addr(v.Member("p", "d")), r.argument(r.base(v, "QList"), 0)
	r.requirePointer(data)
	capacity, begin, end := r.uintAt(data, 4, 4), r.uintAt(data, 8, 4), r.uintAt(data, 12, 4)
	r.require(begin <= end && end <= capacity, "its elements run from %d to %d in room for %d", begin, end, capacity)
	slots, count := data+arch.Addr(16+begin*r.word), end-begin
	r.requireMapped(slots, count, r.word)
	if r.err != nil {
		return View{}
	}
	boxed, isGuess := r.qt5Boxes(elem, slots, count)
	view := indexed(count, func(i uint64) value.Value {
		slot := slots + arch.Addr(i*r.word)
		if boxed {
			return r.At(slot, dwarf.PointerTo(elem, int(r.word))).Deref()
		}
		return r.At(slot, elem)
	})
	if isGuess {
		view.Note = "a guess: the type is taken not to be declared movable"
	}
	return view
}

// qt5Movable are Qt's own classes that are one pointer, and that a list holds in its slots.
var qt5Movable = []string{
	"QString", "QByteArray", "QStringList", "QList", "QVector", "QQueue", "QStack", "QSet", "QLinkedList", "QUrl", "QDateTime", "QFileInfo", "QDir",
	"QBitArray", "QLocale", "QRegExp", "QRegularExpression", "QPersistentModelIndex", "QIcon", "QBrush", "QPen", "QKeySequence",
	"QSharedDataPointer", "QExplicitlySharedDataPointer",
}

// qt5Boxes tells whether slots point to the elements. Q_DECLARE_TYPEINFO decides that, and seldom leaves a trace, so the slots are asked.
func (r *reader) qt5Boxes(elem *dwarf.Type, slots arch.Addr, count uint64) (boxed, isGuess bool) {
	t := elem.Plain()
	switch {
	case t.Size() > r.word:
		return true, false
	case count == 0, t.Kind <= dwarf.Pointer && t.Kind != dwarf.Enum, slices.Contains(qt5Movable, names.Own(t.Entry.Name())):
		return false, false
	}
	const asked = 16
	for i := range min(count, asked) {
		addr := r.addrAt(slots, i*r.word)
		if uint64(addr)%r.word != 0 || r.Memory.RegionAt(addr) == nil {
			return false, false
		}
	}
	if info := t.Entry.Unit.TypeNamed("QTypeInfo<" + t.QualifiedName() + ">"); info != nil && info.Enumerator("isStatic").Valid() {
		return info.Enumerator("isStatic").Constant().Uint() != 0, false
	}
	return true, t.Size() == r.word // Only then could an element itself look like a pointer.
}

func qtMap(r *reader, v value.Value) View {
	d := v.Member("d")
	if d.Type.Plain().Kind == dwarf.Pointer { // Qt 5 has {int references, size; header}, and a node is {parent, left, right}.
		base, data := v, r.addr(d)
		if names.Own(v.Type.Plain().Entry.Name()) != "QMap" {
			base = r.base(v, "QMap")
		}
		r.requirePointer(data)
		p := payload{key: r.argument(base, 0), value: r.argument(base, 1)}.after(3 * r.word)
		return r.nodal(r.uintAt(data, 4, 4), r.tree(r.addrAt(data, 8+r.word), r.word, 2*r.word), p)
	}
	d = d.Member("d")
	if d.Type.Plain().Kind == dwarf.Struct { // Since Qt 6.9.
		d = d.Member("ptr")
	}
	if r.addr(d) == 0 {
		return View{Shape: variable.Map}
	}
	r.requirePointer(r.addr(d))
	return r.wrap(d.Deref().Member("m"), "")
}

func qtHash(r *reader, v value.Value) View {
	isQt5 := v.Has("e")
	if isQt5 {
		v = r.base(v, "QHash")
	}
	data, p := r.addr(v.Member("d")), payload{key: r.argument(v, 0), value: r.argument(v, 1)}
	if p.value.Plain().Entry.Name() == "QHashDummyValue" {
		p = payload{value: p.key}
	}
	if isQt5 {
		return qt5Hash(r, data, p)
	}
	if data == 0 {
		return r.nodal(0, nil, p)
	}
	r.requirePointer(data)
	if v.Has("m_size") {
		return qt6MultiHash(r, data, r.uint(v.Member("m_size")), p)
	}
	return r.nodal(r.uintAt(data, r.word, r.word), r.qt6Nodes(data, r.entrySize(p)), p)
}

// qt5Hash reads {next, buckets; int references, size, node size; short, short; int buckets}.
// A node is {next, unsigned hash, key, value}, and each chain ends at the table itself.
func qt5Hash(r *reader, data arch.Addr, p payload) View {
	r.requirePointer(data)
	buckets, size, count := r.addrAt(data, r.word), r.uintAt(data, 2*r.word+4, 4), r.uintAt(data, 2*r.word+16, 4)
	r.requireMapped(buckets, count, r.word)
	p = p.after(r.word + 4)
	return r.nodal(size, func(yield func(arch.Addr, error) bool) {
		for i, err := range r.occupied(buckets, count, r.word, func(first uint64) bool { return arch.Addr(first) != data }) {
			if err != nil {
				yield(0, err)
				return
			}
			first, _ := r.Memory.Pointer(buckets + arch.Addr(i*r.word)) // It has just been read.
			for node, err := range r.linked(first, data, 0) {
				if !yield(node, err) {
					return
				}
			}
		}
	}, p)
}

// qt6Nodes reads {references, size, buckets, seed, spans}. A span is a byte for each of 128 buckets, which is the index
// of its node, and then a pointer to the nodes.
func (r *reader) qt6Nodes(data arch.Addr, nodeSize uint64) nodes {
	const perSpan, unused = 128, 0xff
	size, buckets, spans := r.uintAt(data, r.word, r.word), r.uintAt(data, 2*r.word, r.word), r.addrAt(data, 4*r.word)
	r.require(size <= buckets && buckets&(buckets-1) == 0, "it claims %d elements in room for %d", size, buckets)
	count, spanSize := (buckets+perSpan-1)/perSpan, perSpan+2*r.word
	r.requireMapped(spans, count, spanSize)
	return func(yield func(arch.Addr, error) bool) {
		for i := range count {
			span, err := r.Memory.Bytes(spans+arch.Addr(i*spanSize), spanSize)
			if err != nil {
				yield(0, err)
				return
			}
			entries := r.Memory.Arch.Uint(span[perSpan:][:r.word])
			for _, index := range span[:perSpan] {
				if index != unused && !yield(arch.Addr(entries+uint64(index)*nodeSize), nil) {
					return
				}
			}
		}
	}
}

// qt6MultiHash reads nodes that are {key, chain}, where a chain is {value, next}.
func qt6MultiHash(r *reader, data arch.Addr, size uint64, p payload) View {
	if p.key == nil {
		r.fail(value.ErrNoMember)
		return View{}
	}
	chainAt := alignUp(p.key.Size(), r.word)
	all := r.qt6Nodes(data, alignUp(chainAt+r.word, p.key.Alignment()))
	type link struct{ node, chain arch.Addr }
	w := &walk[link]{reader: r, count: size, key: p.key, value: p.value}
	w.addresses = func(l link) (key, value arch.Addr) { return l.node, l.chain }
	w.places = func(yield func(link, error) bool) {
		for node, err := range all {
			var first arch.Addr
			if err == nil {
				first, err = r.Memory.Pointer(node + arch.Addr(chainAt))
			}
			if err != nil {
				yield(link{}, err)
				return
			}
			for chain, err := range r.linked(first, 0, alignUp(p.value.Size(), r.word)) {
				if !yield(link{node, chain}, err) {
					return
				}
			}
		}
	}
	return w.view()
}

// qt5Types are the names of QMetaType's first numbers.
var qt5Types = [...]string{
	1: "bool", 2: "int", 3: "uint", 4: "qlonglong", 5: "qulonglong", 6: "double", 7: "QChar", 8: "QVariantMap", 9: "QVariantList",
	10: "QString", 11: "QStringList", 12: "QByteArray", 13: "QBitArray", 14: "QDate", 15: "QTime", 16: "QDateTime", 17: "QUrl",
	18: "QLocale", 19: "QRect", 20: "QRectF", 21: "QSize", 22: "QSizeF", 23: "QLine", 24: "QLineF", 25: "QPoint", 26: "QPointF",
	28: "QVariantHash", 30: "QUuid", 31: "void*", 32: "long", 33: "short", 34: "char", 35: "ulong", 36: "ushort", 37: "uchar",
	38: "float", 39: "QObject*", 40: "signed char",
}

func qtVariant(r *reader, v value.Value) View {
	if r.Memory.Arch.BigEndian {
		r.fail(value.ErrNoMember)
	}
	var name string
	self := r.address(v)
	data := self
	if v.Type.Size() == 4*r.word { // Qt 6 has three words of data, then a pointer to the type with a flag in its low bit.
		packed := r.wordAt(v, 3)
		if packed < 4 {
			return phrase("invalid")
		}
		r.requirePointer(arch.Addr(packed &^ 3))
		text, _, err := Text(r.At(arch.Addr(packed&^3+16+r.word), dwarf.PointerTo(characterTypes[1], int(r.word))), 1024)
		r.fail(err)
		name = text
		if packed&1 != 0 { // It is shared: {int references, offset}.
			data = r.addrAt(self, 0)
			data += arch.Addr(r.uintAt(data, 4, 4))
		}
	} else { // Qt 5 has eight bytes of data, then the type's number below two flags.
		const isShared, mostTypes = 1 << 30, 1 << 20
		bits := r.uintAt(self, 8, 4)
		id := bits % isShared
		r.require(id < mostTypes, "it claims the type %d", id)
		if bits&isShared != 0 {
			data = r.addrAt(r.addrAt(self, 0), 0)
		}
		switch {
		case id == 0:
			return phrase("invalid")
		case id >= uint64(len(qt5Types)) || qt5Types[id] == "":
			return phrase(fmt.Sprintf("a value of QMetaType %d at %v", id, data))
		}
		name = qt5Types[id]
	}
	if r.err != nil {
		return View{}
	}
	if t := r.qtType(v.Type, name); t != nil {
		return r.wrap(r.At(data, t), "")
	}
	return View{Text: fmt.Sprintf("%s at %v", name, data), Note: "the debug information lacks its type"}
}

// qtType finds the type that QMetaType has a name for, or nil.
func (r *reader) qtType(near *dwarf.Type, name string) *dwarf.Type {
	word := int(r.word)
	sizes := map[string]int{"char": 1, "signed char": 1, "short": 2, "int": 4, "long": word, "longlong": 8}
	bare := strings.TrimPrefix(name, "q")
	if pointee, isPointer := strings.CutSuffix(name, "*"); isPointer {
		if t := r.qtType(near, pointee); t != nil {
			return dwarf.PointerTo(t, word)
		}
		return dwarf.PointerTo(dwarf.VoidType, word)
	} else if size := sizes[strings.TrimPrefix(bare, "u")]; size > 0 {
		return dwarf.Basic(name, dwarf.Integer, size, !strings.HasPrefix(bare, "u"))
	}
	switch name {
	case "void":
		return nil
	case "bool":
		return boolType
	case "float":
		return dwarf.Basic(name, dwarf.Float, 4, false)
	case "double":
		return dwarf.Basic(name, dwarf.Float, 8, false)
	case "QVariantList":
		name = "QList<QVariant>"
	case "QVariantMap":
		name = "QMap<QString, QVariant>"
	case "QVariantHash":
		name = "QHash<QString, QVariant>"
	}
	_, t, _ := r.Frame.ResolveNear(near, name, true)
	if t == nil {
		t = near.Plain().Entry.Unit.TypeDeclared(name)
	}
	return t
}
