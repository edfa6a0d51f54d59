package module

import (
	"errors"
	"sync"
	"syscall"

	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/image/objfile"
)

// pool shares values by key among those who hold them, and frees each with its last holder.
type pool[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]*pooled[V]
}

type pooled[V any] struct {
	value   V
	free    func()
	holders int
}

// hold gives the value for key, and the function that lets go of it. One that is stale is made anew.
func (p *pool[K, V]) hold(key K, stale func(V) bool, create func() (V, func(), error)) (V, func(), error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	entry := p.entries[key]
	if entry == nil || stale != nil && stale(entry.value) {
		value, free, err := create()
		if err != nil {
			return value, nil, err
		}
		if p.entries == nil {
			p.entries = map[K]*pooled[V]{}
		}
		entry = &pooled[V]{value: value, free: free}
		p.entries[key] = entry
	}
	entry.holders++
	return entry.value, func() { p.release(key, entry) }, nil
}

func (p *pool[K, V]) release(key K, entry *pooled[V]) {
	p.mu.Lock()
	entry.holders--
	last := entry.holders == 0
	if last && p.entries[key] == entry {
		delete(p.entries, key)
	}
	p.mu.Unlock()
	if last {
		entry.free()
	}
}

// identity tells one version of one file from all others.
type identity struct {
	device, inode  uint64
	size, modified int64
}

var openFiles pool[identity, *objfile.File]

// holdFile maps and parses the ELF file at path, unless it is open already.
func holdFile(path string) (*objfile.File, func(), error) {
	file, info, err := mapfile.OpenRegular(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	if info.Size() == 0 {
		return nil, nil, errors.New("it is empty")
	}
	stat := info.Sys().(*syscall.Stat_t)
	key := identity{stat.Dev, stat.Ino, info.Size(), info.ModTime().UnixNano()}
	return openFiles.hold(key, nil, func() (*objfile.File, func(), error) {
		mapped, err := mapfile.Map(file)
		if err != nil {
			return nil, nil, err
		}
		parsed, err := objfile.Parse(path, mapped.Data)
		if err != nil {
			mapped.Close()
			return nil, nil, err
		}
		parsed.Modified = key.modified
		return parsed, func() { parsed.Close(); mapped.Close() }, nil
	})
}

// holdings are things to let go of together.
type holdings struct {
	mu       sync.Mutex
	releases []func()
}

func (h *holdings) add(release func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.releases = append(h.releases, release)
}

func (h *holdings) release() {
	h.mu.Lock()
	releases := h.releases
	h.releases = nil
	h.mu.Unlock()
	for i := len(releases) - 1; i >= 0; i-- {
		releases[i]()
	}
}
