package hotspot

import (
	"cmp"
	"slices"
	"sort"

	"cairn/engine/arch"
)

// strand is a java.lang.Thread, whether the kernel or the runtime schedules it.
type strand struct {
	object arch.Addr
	id     int64
	name   string
	status int64     // A JavaThreadStatus, or 0 where it is not known.
	parked arch.Addr // The object that LockSupport.park was told of.
	// monitor is the ObjectMonitor that it is entering, or in whose wait it is. The status tells which.
	monitor arch.Addr
	on      *javaThread // Nil for a virtual thread that is not mounted.
}

// The values of JavaThreadStatus, whose bits are those of JVMTI's thread states.
const (
	statusRunnable     = 0x005
	statusSleeping     = 0x0e1
	statusWaiting      = 0x191
	statusWaitingTimed = 0x1a1
	statusParked       = 0x291
	statusParkedTimed  = 0x2a1
	statusBlocked      = 0x401
)

// state is the thread's java.lang.Thread.State, or "".
func (s *strand) state() string {
	switch s.status {
	case statusRunnable:
		return "RUNNABLE"
	case statusWaiting, statusParked:
		return "WAITING"
	case statusSleeping, statusWaitingTimed, statusParkedTimed:
		return "TIMED_WAITING"
	case statusBlocked:
		return "BLOCKED"
	}
	return ""
}

// javaThread is a JavaThread: one of the kernel's threads that may run Java.
type javaThread struct {
	strand
	addr    arch.Addr
	stack   span
	anchor  anchor
	ownerID int64 // From release 25 on, monitors name it by this: the ID of the thread that it is running.
	virtual *virtualThread
}

// running gives the virtual thread that is mounted, or else the thread itself.
func (t *javaThread) running() *strand {
	if t.virtual != nil {
		return &t.virtual.strand
	}
	return &t.strand
}

type threadList struct {
	all []*javaThread // By their stacks.
	err error
}

func (v *vm) javaThreads() *threadList {
	return v.threads.Get(func() *threadList {
		const mostThreads = 1 << 20
		r, list := v.reader(), new(threadList)
		own := r.At(r.static("ThreadsSMRSupport::_java_thread_list"), "ThreadsList")
		for thread := range r.Each(own.Pointer("_threads"), min(own.Uint("_length"), mostThreads), "JavaThread") {
			t, err := v.readThread(thread.Addr)
			list.err = cmp.Or(list.err, err)
			if err == nil {
				list.all = append(list.all, t)
			}
		}
		slices.SortFunc(list.all, func(a, b *javaThread) int { return cmp.Compare(a.stack.start, b.stack.start) })
		list.err = cmp.Or(r.Err, list.err)
		return list
	})
}

// onStack finds the thread whose stack holds addr, or nil. That tells threads apart in any PID namespace.
func (l *threadList) onStack(addr arch.Addr) *javaThread {
	if i := sort.Search(len(l.all), func(i int) bool { return l.all[i].stack.start > addr }); i > 0 && l.all[i-1].stack.has(addr) {
		return l.all[i-1]
	}
	return nil
}

// readThread fails only without the runtime's own record. What the heap would add may be missing.
func (v *vm) readThread(addr arch.Addr) (*javaThread, error) {
	r := v.reader()
	own := r.At(addr, "JavaThread")
	base := own.Pointer("_stack_base")
	t := &javaThread{addr: addr, stack: span{base - own.Pointer("_stack_size"), base}, anchor: r.anchorAt(own.Place("_anchor"), 0)}
	t.object, t.on = r.handle(own.Place("_threadObj")), t
	entering, waiting := own.Pointer("_current_pending_monitor"), own.Pointer("_current_waiting_monitor")
	if v.layouts.has("JavaThread", "_monitor_owner_id") {
		t.ownerID = own.Int("_monitor_owner_id")
	}
	mounted := t.object
	if v.layouts.has("JavaThread", "_vthread") {
		mounted = r.handle(own.Place("_vthread"))
	}
	if r.Err != nil {
		return nil, r.Err
	}
	v.reader().describeThread(t)
	if mounted != t.object {
		t.virtual, _ = v.readVirtual(mounted) // Without it, its frames in the heap are marked as missing.
		if t.virtual != nil {
			t.virtual.on, t.virtual.status = t, t.status
		}
	}
	running := t.running()
	running.monitor = cmp.Or(entering, waiting)
	if entering != 0 && running.status == 0 {
		running.status = statusBlocked
	}
	return t, nil
}

// describeThread reads a thread's object. That points back to the thread, which shows it to be the right one even while objects move.
func (r *reader) describeThread(t *javaThread) {
	o := r.objectInMotion(t.object)
	follow := func(name string) object { return r.objectInMotion(arch.Addr(r.field(o, name).bits)) }
	if arch.Addr(r.number(o, "eetop")) != t.addr || r.Err != nil {
		return
	}
	t.id, t.parked = r.number(o, "tid"), arch.Addr(r.field(o, "parkBlocker").bits)
	holder := o
	if r.release >= 21 {
		holder = follow("holder")
	}
	t.status = r.number(holder, "threadStatus")
	if name := follow("name"); name.is("java.lang.String") {
		t.name = r.text(name)
	}
}
