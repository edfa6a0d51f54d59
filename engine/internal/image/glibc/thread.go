package glibc

import "cairn/engine/arch"

// descriptorLayout is what the library tells debuggers of struct pthread. Its zero is unknown.
type descriptorLayout struct{ size, id arch.Addr }

func (l *Library) readDescriptorLayout() descriptorLayout {
	const largest = 8 << 10
	size, id := l.Symbol("_thread_db_sizeof_pthread"), l.Symbol("_thread_db_pthread_tid")
	// A field is described by its bits, its count and its offset.
	layout := descriptorLayout{arch.Addr(l.field(size)), arch.Addr(l.field(id + 8))}
	if size == 0 || id == 0 || l.field(id) != 32 || layout.id >= layout.size || layout.size > largest {
		return descriptorLayout{}
	}
	return layout
}

// Descriptor is where a thread's struct pthread lies. Its zero is unknown.
type Descriptor struct{ Start, End arch.Addr }

// Descriptor finds a thread's descriptor from its thread pointer.
func (l *Library) Descriptor(registers arch.Registers) Descriptor {
	pointer, known := registers.ThreadPointer()
	if !known || pointer == 0 {
		return Descriptor{}
	}
	a, size := l.Memory.Arch, l.descriptors.Get(l.readDescriptorLayout).size
	if a.TLS.Above { // Then it ends at the pointer.
		if size == 0 || a.TLS.VectorAt < 0 { // Or, with a header of unknown size between them, before.
			return Descriptor{}
		}
		return Descriptor{pointer - size, pointer}
	}
	if l.Memory.Field(pointer, 0) != pointer || l.Memory.Field(pointer, 2) != pointer { // tcb and self
		return Descriptor{}
	}
	if size == 0 { // The program is static and stripped. All releases have at least this much.
		size = arch.Addr(256 * a.WordSize)
	}
	return Descriptor{pointer, pointer + size}
}

// ID reads the thread's ID in its own PID namespace, or gives 0.
func (l *Library) ID(d Descriptor) int {
	const mostThreads = 1 << 22 // PID_MAX_LIMIT
	layout := l.descriptors.Get(l.readDescriptorLayout)
	if d.Start == 0 || layout.id == 0 || l.field(d.Start+layout.id) > mostThreads {
		return 0
	}
	return int(l.field(d.Start + layout.id))
}

// Stack is the memory that the library allocated for a thread. From Start to Limit is its guard.
// Since 2.42 and Linux 6.13 that is no mapping of its own, so the memory map does not show it.
type Stack struct{ Start, Limit, End arch.Addr }

// Stack reads a descriptor's stackblock, stackblock_size and guardsize. Their offset changes between releases,
// so they are known by their values: whole pages, which end just behind the descriptor.
func (l *Library) Stack(d Descriptor) (Stack, bool) {
	const slack = 64 << 10
	word := arch.Addr(l.Memory.Arch.WordSize)
	for at := d.Start; at+3*word <= d.End; at += word {
		start, size, guard := l.Memory.Field(at, 0), l.Memory.Field(at, 1), l.Memory.Field(at, 2)
		if start != 0 && (start|guard)%Page == 0 && guard < size && start < d.Start && start+size-d.End < slack {
			return Stack{start, start + guard, start + size}, true
		}
	}
	return Stack{}, false
}
