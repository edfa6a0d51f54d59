package engine

import (
	"slices"
	"sync"
	"sync/atomic"

	"cairn/engine/arch"
	"cairn/engine/internal/dwarf"
	"cairn/engine/internal/printable"
	"cairn/engine/internal/value"
	"cairn/engine/internal/variable"
	"cairn/engine/unwind"
)

// stackMemo keeps what a stack's frames hand each other, and so would work out again and again.
type stackMemo struct {
	mu      sync.Mutex
	values  map[passedKey]passedValue // Recursion hands an argument down through any number of frames.
	chained bool
	objects []shownObject                 // The structs last shown through references.
	cursors [2]atomic.Pointer[hostCursor] // A frame's and its caller's.
}

const maxRecentObjects = 8

func (m *stackMemo) load(key passedKey) (passedValue, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, known := m.values[key]
	return value, known
}

func (m *stackMemo) store(key passedKey, value passedValue) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values == nil {
		m.values = map[passedKey]passedValue{}
	}
	m.values[key] = value
}

// forget empties the memo, but for a long chain of arguments, which may be in the middle of being worked out.
func (m *stackMemo) forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.objects = nil; !m.chained {
		m.values = nil
	}
	for i := range m.cursors {
		m.cursors[i].Store(nil)
	}
}

// keepChain says that the arguments must stay.
func (m *stackMemo) keepChain() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.chained = true
}

// hostCursor is the cursor on a host. Values that are opened later share it, from any goroutine, and even reading changes a cursor.
type hostCursor struct {
	sync.Mutex
	unwind.Cursor
	host int
}

func (s *Stack) sharedCursor(host int) *hostCursor {
	slot := &s.memo.cursors[host%len(s.memo.cursors)]
	shared := slot.Load()
	if shared == nil || shared.host != host {
		shared = &hostCursor{Cursor: s.cursorAt(host), host: host}
		slot.Store(shared)
	}
	return shared
}

// ask reads a register under the cursor's lock.
func ask[T any](c *hostCursor, read func(*unwind.Cursor, arch.Reg) (T, error), reg arch.Reg) (T, error) {
	c.Lock()
	defer c.Unlock()
	return read(&c.Cursor, reg)
}

type shownObject struct {
	t     *dwarf.Type
	addr  Addr
	style Style
	shown variable.Variable
}

// show is Style.Variable, remembered for references to structs.
func (m *stackMemo) show(style Style, name string, v value.Value) variable.Variable {
	if t := v.Type.Plain(); t.Kind != dwarf.Reference || t.Elem().Plain().Kind != dwarf.Struct {
		return style.Variable(name, v)
	}
	addr, inMemory := v.Deref().Address()
	if !inMemory {
		return style.Variable(name, v)
	}
	m.mu.Lock()
	objects := m.objects // It is only ever appended to or cut at the front.
	m.mu.Unlock()
	i := slices.IndexFunc(objects, func(o shownObject) bool { return o.t == v.Type && o.addr == addr && o.style == style })
	if i < 0 {
		shown := style.Variable(name, v)
		m.mu.Lock()
		defer m.mu.Unlock()
		m.objects = append(m.objects[max(len(m.objects)+1-maxRecentObjects, 0):], shownObject{v.Type, addr, style, shown})
		return shown
	}
	shown := objects[i].shown
	if shown.Name = printable.String(name); shown.Unavailable == "" {
		shown.Origin = v.Origin()
	}
	return shown
}
