package hotspot

import (
	"cmp"
	"slices"

	"cairn/engine/arch"
)

// monitors are the ObjectMonitors in use. An object gets one when threads contend for it or wait on it;
// until then, its holder's stack is all that knows of the lock.
type monitors struct {
	objects  map[arch.Addr]arch.Addr // By monitor.
	byObject map[arch.Addr]arch.Addr
	all      []arch.Addr
}

func (v *vm) monitors() *monitors {
	return v.locks.Get(func() *monitors {
		r := v.reader()
		all := &monitors{objects: map[arch.Addr]arch.Addr{}, byObject: map[arch.Addr]arch.Addr{}}
		for m := range r.At(r.staticAt("ObjectSynchronizer::_in_use_list"), "MonitorList").Follow("_head", "ObjectMonitor").Chain("_next_om") {
			if _, seen := all.objects[m.Addr]; seen {
				break
			}
			object := r.handle(m.Place("_object"))
			all.all = append(all.all, m.Addr)
			all.objects[m.Addr], all.byObject[object] = object, m.Addr
		}
		delete(all.byObject, 0)
		return all
	})
}

// The low bits of an object's mark word. With none set, it points into the stack of the thread that has locked it.
const lockBits, hasMonitor = 3, 2

// holders indexes the threads by all that a monitor may know its owner by.
type holders struct {
	byAddress map[arch.Addr]*javaThread
	byID      map[int64]*strand
	byObject  map[arch.Addr]*strand
	stacked   map[arch.Addr]*javaThread // By the objects on their lock stacks. Where the collector disguises those, by their marks too.
}

func (v *vm) holders() *holders {
	return v.owners.Get(func() *holders {
		h := &holders{map[arch.Addr]*javaThread{}, map[int64]*strand{}, map[arch.Addr]*strand{}, map[arch.Addr]*javaThread{}}
		for _, t := range v.javaThreads().all {
			h.byAddress[t.addr], h.byObject[t.object], h.byObject[t.running().object] = t, &t.strand, t.running()
			h.byID[t.id], h.byID[t.ownerID] = &t.strand, t.running()
			for _, object := range v.reader().lockStack(t) {
				h.stacked[object] = t
				if mark := v.memory.Field(object, 0); mark&lockBits == hasMonitor && v.heap.unfollowable != nil {
					h.stacked[mark] = t
				}
			}
		}
		return h
	})
}

// lockStack lists the objects that a thread has locked in the lightweight way, which is the default from release 25 on.
func (r *reader) lockStack(t *javaThread) (objects []arch.Addr) {
	const capacity = 8
	if !r.layouts.has("JavaThread", "_lock_stack") {
		return nil
	}
	own := r.At(r.At(t.addr, "JavaThread").Place("_lock_stack"), "LockStack")
	first, top := own.Place("_base[0]"), t.addr+own.Pointer("_top")
	for slot := first; slot < min(top, first+capacity*word) && r.Err == nil; slot += word {
		objects = append(objects, r.Pointer(slot))
	}
	return objects
}

// owner is who holds a lock: a thread that is known, or else one thing by which to know a virtual thread that is not mounted.
type owner struct {
	*strand
	id     int64
	object arch.Addr // Its own.
	locked arch.Addr // One on its lock stack.
}

func (o owner) is(s *strand) bool { return o.strand == s || o.id != 0 && o.id == s.id }

// ownerOf reads who holds an ObjectMonitor.
func (v *vm) ownerOf(monitor arch.Addr) owner {
	const anonymous, deflating = 1, 2 // With the first, its holder does not yet know that it has one.
	r := v.reader()
	own := r.At(monitor, "ObjectMonitor")
	holder, threads := own.Pointer("_owner"), v.holders()
	var t *javaThread
	switch {
	case holder == 0:
	case holder == anonymous:
		object := v.objectOf(monitor)
		t = cmp.Or(threads.stacked[object], threads.stacked[monitor|hasMonitor])
		if t == nil && v.layouts.has("ObjectMonitor", "_stack_locker") {
			t = v.javaThreads().onStack(own.Pointer("_stack_locker"))
		}
		if t == nil {
			return owner{locked: object}
		}
	case v.release >= 25 && holder != deflating:
		return owner{strand: threads.byID[int64(holder)], id: int64(holder)}
	case threads.byAddress[holder] != nil:
		t = threads.byAddress[holder]
	default:
		t = v.javaThreads().onStack(holder)
	}
	if t == nil {
		return owner{}
	}
	return owner{strand: t.running()}
}

// holds reports whether a thread holds the monitor of an object that one of its frames has entered or is entering.
func (v *vm) holds(s *strand, object arch.Addr) bool {
	const biasBits, biased, biasAlignment = 7, 5, 1 << 11
	if v.heap.unfollowable != nil || v.heap.moving {
		return false
	}
	if monitor := v.monitors().byObject[object]; monitor != 0 {
		holder := v.ownerOf(monitor)
		return holder.is(s) || holder.locked != 0 && s.on == nil && s.monitor != monitor
	}
	if s.on == nil { // It was not waiting for this one, which would have a monitor then.
		return true
	}
	mark := v.memory.Field(object, 0)
	return v.holders().stacked[object] == s.on || mark&lockBits == 0 && s.on.stack.has(mark) ||
		v.release < 21 && mark&biasBits == biased && mark&^(biasAlignment-1) == s.on.addr
}

// heldBy lists the objects whose monitors a thread holds, given those that its frames name.
func (v *vm) heldBy(t *javaThread, named, inflated []arch.Addr) (held []arch.Addr) {
	seen := map[arch.Addr]bool{}
	for _, object := range slices.Concat(named, v.reader().lockStack(t), inflated) {
		if !seen[object] && (v.holds(t.running(), object) || v.holds(&t.strand, object)) {
			held = append(held, object)
		}
		seen[object] = true
	}
	return held
}
