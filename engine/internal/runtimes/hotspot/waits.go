package hotspot

import (
	"fmt"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/stack"
	"cairn/engine/unwind"
)

// wait is what keeps a thread from running.
type wait struct {
	what    string // Such as "for the monitor of Account@0xfe0c1d80".
	holder  owner
	endless bool // Nothing but its holder's letting go will end it.
}

// exclusiveLocks are the synchronizers that only their owner can release, by the classes that programs know them as.
var exclusiveLocks = []string{"java.util.concurrent.locks.ReentrantLock", "java.util.concurrent.locks.ReentrantReadWriteLock"}

func (v *vm) waitOf(s *strand) wait {
	switch s.status {
	case statusSleeping:
		return wait{what: "in Thread.sleep"}
	case statusBlocked:
		if s.monitor == 0 {
			return wait{what: "for a monitor"}
		}
		return wait{what: "for the monitor of " + v.title(v.objectOf(s.monitor)), holder: v.ownerOf(s.monitor), endless: true}
	case statusWaiting, statusWaitingTimed:
		if s.monitor == 0 {
			return wait{what: "to be notified"}
		}
		return wait{what: "to be notified on " + v.title(v.objectOf(s.monitor))}
	case statusParked, statusParkedTimed:
		return v.reader().parkedWait(s)
	}
	return wait{}
}

func (v *vm) objectOf(monitor arch.Addr) arch.Addr {
	r := v.reader()
	return r.handle(r.At(monitor, "ObjectMonitor").Place("_object"))
}

func (r *reader) parkedWait(s *strand) wait {
	blocker := r.object(s.parked)
	if blocker.class == nil {
		return wait{what: "to be unparked"}
	}
	lock, _, _ := strings.Cut(blocker.class.name, "$")
	if !slices.Contains(exclusiveLocks, lock) || !r.extends(blocker.class, "java.util.concurrent.locks.AbstractOwnableSynchronizer") {
		return wait{what: "on " + r.title(s.parked)}
	}
	holder := arch.Addr(r.field(blocker, "exclusiveOwnerThread").bits)
	w := wait{what: fmt.Sprintf("for the lock %s@%v", lock[strings.LastIndexByte(lock, '.')+1:], s.parked)}
	w.endless = s.status == statusParked && r.number(r.object(s.object), "interrupted") == 0 // Else it may be about to give up.
	if holder != 0 && holder != s.object {
		w.holder = owner{strand: r.holders().byObject[holder], object: holder}
	}
	return w
}

// title names an object by its class and its address.
func (v *vm) title(addr arch.Addr) string {
	r := v.reader()
	o := r.object(addr)
	switch {
	case o.class == nil:
		return "an object"
	case o.is("java.lang.Class"):
		if text := r.classView(o).Text; r.Err == nil {
			return text
		}
	}
	return o.class.simpleName() + "@" + addr.String()
}

// strandOf gives the thread of Java whose frames are on top of a stack, or nil.
func (rt *Runtime) strandOf(t *stack.Thread) *strand {
	if virtual := virtualOf(t); virtual != nil {
		return &virtual.strand
	}
	if own := rt.javaThreadOf(t); own != nil {
		return own.running()
	}
	return nil
}

// threadOf gives the thread or the task that holds a lock, or nil.
func (rt *Runtime) threadOf(holder owner) *stack.Thread {
	if holder.strand != nil {
		return rt.roster().kernel[holder.on]
	}
	if holder == (owner{}) {
		return nil
	}
	return rt.tasks().byOwner[holder]
}

// describe says what a thread waits for, and gives who holds that.
func (rt *Runtime) describe(t *stack.Thread) (w wait, by *stack.Thread) {
	s := rt.strandOf(t)
	if s == nil {
		return w, nil
	}
	w = rt.vm().waitOf(s)
	if w.holder.is(s) { // It has just got it.
		return wait{}, nil
	}
	by = rt.threadOf(w.holder)
	if by != nil {
		w.what += fmt.Sprintf(", held by %s %d", by.Noun(), by.ID)
		if by.Name != "" {
			w.what += ` "` + by.Name + `"`
		}
	} else if name, ended := rt.vm().endedThread(w.holder.object); ended {
		w.what += fmt.Sprintf(`, held by the thread "%s", which has ended`, name)
	}
	return w, by
}

// endedThread reports whether an object is a thread that ran and is no more.
func (v *vm) endedThread(addr arch.Addr) (name string, ended bool) {
	r := v.reader()
	o := r.object(addr)
	if o.class == nil || o.is("java.lang.VirtualThread") {
		return "", false
	}
	return r.text(r.follow(o, "name")), r.number(o, "eetop") == 0 && r.Err == nil
}

// Waiting is for stack.Waiter.
func (rt *Runtime) Waiting(t *stack.Thread) string {
	if w, _ := rt.describe(t); w.what != "" {
		return "waiting " + w.what
	}
	return ""
}

// Blocked is for diagnose.Blocker.
func (rt *Runtime) Blocked(t *stack.Thread) (by *stack.Thread, what string) {
	if w, by := rt.describe(t); w.endless && by != t {
		return by, w.what
	}
	return nil, ""
}

// BlockedTasks is for diagnose.TaskBlocker.
func (rt *Runtime) BlockedTasks() (blocked []*stack.Thread) {
	if rt.vm() == nil {
		return nil
	}
	for _, task := range rt.tasks().all {
		if by, _ := rt.Blocked(task); by != nil {
			blocked = append(blocked, task)
		}
	}
	return blocked
}

// Note is for stack.Annotator. It names the virtual thread that a thread carries, and the monitors that it holds.
func (rt *Runtime) Note(t *stack.Thread) string {
	const mostNamed = 8
	own := rt.javaThreadOf(t)
	if own == nil {
		return ""
	}
	var notes, titles []string
	if virtual := own.virtual; virtual != nil {
		notes = append(notes, strings.TrimSuffix(fmt.Sprintf(`it carries virtual thread %d "%s"`, virtual.id, virtual.name), ` ""`))
	}
	held := rt.vm().heldBy(own, rt.lockedInFrames(t, own), rt.roster().inflated[own])
	for _, object := range held[:min(len(held), mostNamed)] {
		titles = append(titles, rt.vm().title(object))
	}
	if len(held) > mostNamed {
		titles = append(titles, fmt.Sprintf("%d more", len(held)-mostNamed))
	}
	if titles != nil {
		notes = append(notes, "it has locked "+strings.Join(titles, " and "))
	}
	return strings.Join(notes, ", ")
}

// lockedInFrames lists the objects whose monitors a thread's frames have entered. It passes from one anchor to the next,
// and so needs no native code's files.
func (rt *Runtime) lockedInFrames(t *stack.Thread, own *javaThread) (objects []arch.Addr) {
	const lightweight = 2 // Then the thread's lock stack has them.
	v := rt.vm()
	if v.reader().flag("LockingMode") == lightweight {
		return nil
	}
	t.Visit()
	w, c := rt.walker(t, func(*unwind.Cursor) error { return unwind.ErrOutermost }), t.Start()
	var callee *unwind.Cursor
	for range stack.MaxFrames {
		var calls []activation
		if f, found := w.interpretedFrame(&c); found {
			calls = append(calls, w.interpretedCall(f))
		}
		for _, scope := range v.siteAt(c.PC()).scopes {
			if scope.monitors != 0 {
				calls = append(calls, v.compiledCall(&c, callee, scope, false))
			}
		}
		for _, call := range calls {
			for _, o := range call.locked() {
				objects = append(objects, arch.Addr(o.bits))
			}
		}
		if callee == nil {
			callee = new(unwind.Cursor)
		}
		*callee = c
		if w.step(&c) != nil {
			break
		}
	}
	return objects
}
