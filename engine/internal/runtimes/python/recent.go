package python

import (
	"sync"

	"cairn/engine/arch"
	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/values/variable"
)

// recent remembers the last objects shown. Frames hand each other the same few, and so do threads.
type recent [1 << recentBits]struct {
	sync.Mutex
	addr  arch.Addr
	style variable.Style
	shown *variable.Variable
}

const recentBits = 9

// show makes a value ready to be shown.
func (h *heap) show(name string, v value, style variable.Style) variable.Variable {
	const golden = 0x9e3779b97f4a7c15
	if v.make != nil || v.addr == 0 {
		return h.printer(style).Variable(name, v)
	}
	slot := &h.recent[uint64(v.addr)*golden>>(64-recentBits)]
	slot.Lock()
	known, found := slot.shown, slot.addr == v.addr && slot.style == style
	slot.Unlock()
	if !found {
		known = new(h.printer(style).Variable("", v))
		known.Referent = variable.Referent{Addr: v.addr, As: h}
		slot.Lock()
		slot.addr, slot.style, slot.shown = v.addr, style, known
		slot.Unlock()
	}
	shown := *known
	shown.Name = printable.String(name)
	return shown
}
