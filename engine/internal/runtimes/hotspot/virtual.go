package hotspot

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/stack"
	"cairn/engine/unwind"
)

const taskRuntime = "virtual-thread"

// virtualThread is a java.lang.VirtualThread.
type virtualThread struct {
	strand
	frozen    []chunk
	suspended bool // It has started, has not ended, and no thread carries it.
}

// readVirtual gives nil for another kind of thread.
func (v *vm) readVirtual(addr arch.Addr) (*virtualThread, error) {
	r := v.reader()
	o := r.object(addr)
	if !o.is("java.lang.VirtualThread") {
		return nil, r.Err
	}
	t := &virtualThread{frozen: r.chunksOf(r.follow(o, ".cont"))}
	t.strand = strand{object: addr, id: r.number(o, "tid"), name: r.text(r.follow(o, "name")), parked: arch.Addr(r.field(o, "parkBlocker").bits)}
	t.status, t.suspended = r.virtualStatus(o), t.frozen != nil && r.field(o, "carrierThread").isNull()
	if r.hasField(o, "objectWaiter") {
		t.monitor = r.monitorOfWaiter(arch.Addr(r.number(o, "objectWaiter")))
	}
	if r.Err != nil {
		return nil, r.Err
	}
	return t, nil
}

// virtualStatuses go by the names of the class's own constants, as updates of one release have renumbered them.
var virtualStatuses = map[string]int64{
	"PARKED": statusParked, "TIMED_PARKED": statusParkedTimed, "BLOCKED": statusBlocked, "WAIT": statusWaiting, "TIMED_WAIT": statusWaitingTimed,
}

func (r *reader) virtualStatus(o object) int64 {
	state, mirror := r.number(o, "state"), r.statics(o.class)
	for _, f := range r.fieldsOf(o.class).statics {
		if status := virtualStatuses[f.name]; status != 0 && r.load(mirror+f.offset, f.descriptor).int() == state {
			return status
		}
	}
	return statusRunnable
}

// monitorOfWaiter reads an ObjectWaiter, which is not described: two links, a thread, a handle, and then its monitor.
func (r *reader) monitorOfWaiter(waiter arch.Addr) arch.Addr {
	const monitorSlot = 4
	if waiter == 0 {
		return 0
	}
	monitor := r.slot(waiter, monitorSlot)
	if _, known := r.monitors().objects[monitor]; !known {
		return 0
	}
	return monitor
}

// threadSets gives the sets of virtual threads that the library keeps, which by default have all: that of its root container,
// those of the executors that register with it, and those of the threads' structured scopes.
func (r *reader) threadSets() []object {
	const containers = "jdk/internal/vm/ThreadContainers"
	if r.bootClass("java/lang/VirtualThread") == nil {
		return nil
	}
	sets := []object{r.staticField(r.bootClass(containers+"$RootContainer$TrackingRootContainer"), "VTHREADS")}
	for weak := range r.members(r.staticField(r.bootClass(containers), "CONTAINER_REGISTRY")) {
		sets = append(sets, r.threadsIn(r.follow(r.object(weak), "referent")))
	}
	for _, t := range r.javaThreads().all {
		sets = append(sets, r.scopesOf(t.object)...)
	}
	return sets
}

// virtualThreads yields the threads in some sets, and those that they have forked.
func (r *reader) virtualThreads(sets []object) iter.Seq[arch.Addr] {
	return func(yield func(arch.Addr) bool) {
		seen := map[arch.Addr]bool{}
		for ; len(sets) > 0 && r.Err == nil; sets = sets[1:] {
			for thread := range r.members(sets[0]) {
				if seen[thread] {
					continue
				}
				seen[thread] = true
				if !yield(thread) {
					return
				}
				sets = append(sets, r.scopesOf(thread)...)
			}
		}
	}
}

// keySet is the class of the sets that ConcurrentHashMap.newKeySet makes.
const keySet = "java.util.concurrent.ConcurrentHashMap$KeySetView"

// members yields the objects in such a set. Null is an empty one.
func (r *reader) members(set object) iter.Seq[arch.Addr] {
	return func(yield func(arch.Addr) bool) {
		if !set.is(keySet) {
			return
		}
		for node := range r.hashed(r.follow(set, "map")) {
			if !yield(arch.Addr(r.field(node, "key").bits)) {
				return
			}
		}
	}
}

// threadsIn gives a container's set of threads, or null.
func (r *reader) threadsIn(container object) object {
	switch {
	case container.is("java.util.concurrent.ThreadPerTaskExecutor"):
		return r.follow(container, "threads")
	case container.is("jdk.internal.vm.SharedThreadContainer"):
		return r.follow(container, "virtualThreads")
	case container.is("jdk.internal.misc.ThreadFlock$ThreadContainerImpl"):
		return r.follow(r.follow(container, "flock"), "threads")
	}
	return object{}
}

// scopesOf gives the sets of threads that a thread has forked in structured scopes, which register nowhere else.
func (v *vm) scopesOf(thread arch.Addr) (sets []object) {
	r := v.reader()
	if o := r.object(thread); o.class != nil {
		for container := range r.chain(r.follow(o, "headStackableScopes"), "previous") {
			sets = append(sets, r.threadsIn(container))
		}
	}
	return sets
}

type taskList struct {
	all     []*stack.Thread
	byOwner map[owner]*stack.Thread // By all that a lock may know one by.
	err     error
}

// Tasks is for stack.Scheduler. They are the virtual threads that no thread carries.
func (rt *Runtime) Tasks() ([]*stack.Thread, error) {
	if rt.vm() == nil {
		return nil, nil
	}
	return slices.Clone(rt.tasks().all), rt.tasks().err
}

func (rt *Runtime) tasks() *taskList {
	return rt.suspended.Get(func() *taskList {
		r, list := rt.vm().reader(), &taskList{byOwner: map[owner]*stack.Thread{}}
		if !r.hasCarriers() {
			return list
		}
		for addr := range r.virtualThreads(r.threadSets()) {
			if t, err := r.readVirtual(addr); t != nil && t.suspended {
				list.add(rt, t)
			} else if err != nil {
				list.err = cmp.Or(list.err, fmt.Errorf("the virtual thread at %v cannot be read: %w", addr, err))
			}
		}
		if r.Err != nil {
			list.err = fmt.Errorf("virtual threads cannot be listed: %w", r.Err)
		}
		return list
	})
}

func (l *taskList) add(rt *Runtime, t *virtualThread) {
	v := rt.vm()
	task := rt.NewTask(int(t.id), t.name, t.state(), stack.Task{Runtime: taskRuntime, Noun: "virtual thread", Record: t, Resume: v.resume(t)})
	l.all = append(l.all, task)
	l.byOwner[owner{object: t.object}], l.byOwner[owner{id: t.id}] = task, task
	for _, chunk := range t.frozen {
		for slot := chunk.locks.start; slot < chunk.locks.end; slot += word {
			l.byOwner[owner{locked: arch.Addr(v.inSlot(slot, chunk.narrow).bits)}] = task
		}
	}
}

// hasCarriers reports whether a virtual thread has ever run, and so spares other programs a search.
func (r *reader) hasCarriers() bool { return r.release >= 21 && r.enterSpecial() != 0 }

func (v *vm) resume(t *virtualThread) func(*unwind.Cursor) error {
	return func(c *unwind.Cursor) error {
		return v.newWalker(nil, t.frozen, nil).enterFrozen(c, t.frozen[0].start, t.frozen[0].start)
	}
}
