package report

import (
	"hash/maphash"
	"sync"

	"cairn/engine"
)

// glances remembers the text of the children that were written last, as frames hand each other the same few objects.
// A nil one remembers nothing.
type glances [1 << 10]struct {
	sync.Mutex
	key  glanceKey
	text string
}

type glanceKey struct {
	engine.Referent
	indent int
}

var glanceSeed = maphash.MakeSeed()

func (g *glances) slot(key glanceKey) int {
	return int(maphash.Comparable(glanceSeed, key) % uint64(len(g)))
}

func (g *glances) get(key glanceKey) (text string, found bool) {
	if g == nil || key.As == nil {
		return "", false
	}
	slot := &g[g.slot(key)]
	slot.Lock()
	defer slot.Unlock()
	return slot.text, slot.key == key
}

func (g *glances) put(key glanceKey, text []byte) {
	if g == nil || key.As == nil {
		return
	}
	slot := &g[g.slot(key)]
	slot.Lock()
	defer slot.Unlock()
	slot.key, slot.text = key, string(text)
}
