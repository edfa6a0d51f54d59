package python

import (
	"cmp"
	"fmt"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/runtimes/records"
	"cairn/engine/internal/stack"
)

// task is an asyncio.Task.
type task struct {
	name              string
	coroutine, waiter arch.Addr
}

// How far from where the table has them the private lists of tasks are looked for.
const threadReach, interpreterReach = 256, 16 << 10

// awaiting is what a task waits for, as its stack.Task records it.
type awaiting string

// Tasks is for stack.Scheduler. Those that are done or running are left out: a thread's stack has the latter.
func (p *Runtime) Tasks() (threads []*stack.Thread, err error) {
	in := p.interpreter()
	if in == nil {
		return nil, nil
	}
	tasks, err := in.tasks()
	// Names mostly end in a counter, so the shorter is the older.
	slices.SortStableFunc(tasks, func(a, b task) int { return cmp.Or(cmp.Compare(len(a.name), len(b.name)), cmp.Compare(a.name, b.name)) })
	for _, t := range tasks {
		r := in.reader()
		state := r.stateOf(t)
		if state == "" {
			continue
		}
		frames := func() []stack.Logical { return p.logical(in.reader().awaits(t.coroutine)) }
		shown := stack.Task{Runtime: "asyncio", Noun: "task", Frames: frames, Record: r.awaited(t)}
		threads = append(threads, p.target.NewTask(len(threads)+1, t.name, state, shown))
	}
	return threads, err
}

// tasks lists those of all interpreters.
func (h *heap) tasks() (tasks []task, err error) {
	for _, interpreter := range h.reader().interpreters() {
		r := h.reader()
		for _, addr := range r.taskObjects(r.At(interpreter.Addr, interpreter.Struct)) {
			own := h.reader()
			if t := own.task(own.peek(addr)); t.coroutine != 0 {
				tasks = append(tasks, t)
			}
		}
		err = cmp.Or(err, r.Err)
	}
	if err != nil {
		err = fmt.Errorf("some of asyncio's tasks cannot be read: %w", err)
	}
	return tasks, err
}

// taskObjects finds what asyncio.all_tasks would: the members of a WeakSet, and from 3.14 those in each thread's list.
func (r *reader) taskObjects(interpreter records.Record) (addrs []arch.Addr) {
	module := r.imported(interpreter, "asyncio.tasks")
	if module == 0 {
		return nil
	}
	if references := r.peek(r.follow(cmp.Or(r.follow(module, "_scheduled_tasks"), r.follow(module, "_all_tasks")), "data")); references.kind() == kindSet {
		for reference := range r.set(references, 0) {
			if r.peek(reference).kind() == kindWeakReference {
				addrs = append(addrs, r.At(reference, "wrapper").Pointer("wrapped"))
			}
		}
	}
	if r.minor < 14 {
		return addrs
	}
	// The heads are in private state, which patch releases move. The interpreter's has the tasks of threads that have ended.
	for _, state := range r.list(r.firstState(interpreter)) {
		expected := state.As("_PyThreadStateImpl").Place("asyncio_tasks_head")
		addrs = append(addrs, r.taskList(expected-threadReach, expected+threadReach)...)
	}
	private := interpreter.Place("imports.modules")
	return slices.Compact(slices.Sorted(slices.Values(append(addrs, r.taskList(private, private+interpreterReach)...))))
}

// taskList reads the first ring of tasks whose head lies in a range.
func (r *reader) taskList(start, end arch.Addr) (addrs []arch.Addr) {
	node, space := arch.Addr(r.SizeOf("PyObject"))+17*word, r.memory
	for head := start; head < end; head += word {
		next := space.Field(head, 0)
		if next == 0 || next == head || space.Field(next, 1) != head || r.peek(next-node).kind() != kindTask {
			continue
		}
		// Each must point back, so no loop can form that does not pass the head.
		for previous := head; next != head && r.Proceed(); previous, next = next, r.Pointer(next) {
			if r.Element(next, 1) != previous {
				r.Fail(records.ErrDamaged)
				break
			}
			addrs = append(addrs, next-node)
		}
		break
	}
	return addrs
}

// task reads one, or gives its zero.
func (r *reader) task(o object) (t task) {
	var name arch.Addr
	switch {
	case o.class == nil:
		return t
	case o.kind() == kindTask:
		// Its struct changes between patch releases, but always has these four together, and no context after them.
		const longest = 32
		fields := r.words(o.addr, min(uint64(r.cBase(o.class).basicSize/word), longest))
		for i := len(fields) - 1; i >= 3 && t.coroutine == 0; i-- {
			if context := r.peek(fields[i]); context.class != nil && context.class.bareName() == "Context" {
				t.waiter, t.coroutine, name = fields[i-3], fields[i-2], fields[i-1]
			}
		}
	default:
		t.waiter, t.coroutine, name = r.follow(o.addr, "_fut_waiter"), r.follow(o.addr, "_coro"), r.follow(o.addr, "_name")
	}
	t.name = r.optionalName(name)
	if number := r.uint64At(name); number != 0 { // It is spelled out only when asked for.
		t.name = fmt.Sprint("Task-", number)
	}
	return t
}

// cBase gives a class's nearest ancestor that is written in C.
func (r *reader) cBase(c *class) *class {
	for _, ancestor := range r.detailsOf(c).ancestors {
		if !ancestor.inPython() && ancestor.kind == c.kind {
			return ancestor
		}
	}
	return c
}

func (r *reader) isWaiting(t task) bool {
	waiter := r.peek(t.waiter)
	return waiter.class != nil && waiter.kind() != kindNone
}

// stateOf is "" for a task that is done or running.
func (r *reader) stateOf(t task) string {
	coroutine := r.peek(t.coroutine)
	if coroutine.kind() != kindGenerator { // As Cython's are not.
		if r.isWaiting(t) {
			return "suspended"
		}
		return ""
	}
	switch f, found := r.frameOf(coroutine); {
	case !found || r.isExecuting(coroutine, f):
		return ""
	case r.isWaiting(t):
		return "suspended"
	}
	return "ready"
}

func (r *reader) isExecuting(generator object, f frame) bool {
	switch r.minor {
	case 9:
		return r.frameRecord(f.addr).Flag("f_executing")
	case 10:
		return r.frameRecord(f.addr).Int("f_state") >= r.constants["FRAME_EXECUTING"]
	}
	return r.At(generator.addr, "PyGenObject").Int("gi_frame_state") == r.constants["FRAME_EXECUTING"]
}

func (r *reader) awaited(t task) awaiting {
	if !r.isWaiting(t) {
		return ""
	}
	if other := r.task(r.peek(t.waiter)); other.coroutine != 0 {
		return awaiting("waiting for the task " + quoteString(other.name))
	}
	return "waiting for a future"
}

// awaits follows a suspended coroutine through all that it awaits, and gives their frames, the innermost first.
func (r *reader) awaits(addr arch.Addr) (frames []frame) {
	for seen := map[arch.Addr]bool{}; !seen[addr] && r.Proceed(); {
		seen[addr] = true
		switch o := r.peek(addr); o.kind() {
		case kindAwaitable:
			addr = r.At(addr, "wrapper").Pointer("wrapped")
		case kindGenerator:
			if f, found := r.frameOf(o); found {
				frames = append(frames, f)
				addr = r.delegate(o, f)
			}
		}
	}
	slices.Reverse(frames)
	return frames
}

// delegate gives what a suspended generator awaits or yields from, or 0. It is on top of the frame's stack.
func (r *reader) delegate(generator object, f frame) arch.Addr {
	const afterYieldFrom = 2 // The least argument of a RESUME that follows a yield from or an await.
	if f.code.err != nil || f.offset < 0 || r.isExecuting(generator, f) {
		return 0
	}
	record, code, next := r.frameRecord(f.addr), r.At(f.code.addr, "PyCodeObject"), arch.Addr(f.offset+codeUnit)
	if r.minor < 11 {
		if !r.isAtYieldFrom(f) {
			return 0
		} else if r.minor == 9 {
			return r.Pointer(record.Pointer("f_stacktop") - word)
		}
		return r.Element(record.Pointer("f_valuestack"), record.Uint("f_stackdepth")-1)
	}
	state, top := r.At(generator.addr, "PyGenObject").Int("gi_frame_state"), r.stackDepth(record)-1
	switch {
	case r.minor < 13 && (state != r.constants["FRAME_SUSPENDED"] || r.Uint(code.Place("co_code_adaptive")+next+1, 1) < afterYieldFrom):
		return 0
	case r.minor >= 13 && state < r.constants["FRAME_SUSPENDED_YIELD_FROM"]:
		return 0
	case r.minor >= 15: // An index lies above it.
		top--
	}
	return r.untagged(r.Element(record.Place("localsplus"), uint64(top)))
}

// isAtYieldFrom is for 3.9 and 3.10, where a frame that delegates stands just before the instruction, so as to run it again.
func (r *reader) isAtYieldFrom(f frame) bool {
	const yieldFrom = 72
	if f.code.err != nil || f.offset+codeUnit >= f.code.size {
		return false
	}
	bytecode := r.At(f.code.addr, "PyCodeObject").Follow("co_code", "PyBytesObject").Place("ob_sval")
	return r.Uint(bytecode.Add(f.offset+codeUnit), 1) == yieldFrom
}

// runningTasks names the tasks that an interpreter's threads are running, by the threads' identifiers.
func (h *heap) runningTasks(addr arch.Addr) map[uint64]string {
	r, names := h.reader(), map[uint64]string{}
	interpreter := r.At(addr, "PyInterpreterState")
	module := r.imported(interpreter, "asyncio.tasks")
	if module == 0 {
		return nil
	}
	add := func(ident uint64, addr arch.Addr) {
		own := h.reader()
		if t := own.task(own.peek(addr)); t.coroutine != 0 {
			names[ident] = t.name
		}
	}
	if current := r.peek(r.follow(module, "_current_tasks")); isDict(current) {
		for loop, running := range r.dict(current).all(r) {
			add(r.uint64At(r.follow(loop, "_thread_id")), running)
		}
	}
	if r.minor >= 14 {
		for _, state := range r.list(r.firstState(interpreter)) {
			// It lies just before the head of the list, which patch releases move.
			head := state.As("_PyThreadStateImpl").Place("asyncio_tasks_head")
			for at := head - threadReach; at < head+threadReach; at += word {
				if held := r.memory.Field(at, 0); r.peek(held).kind() == kindTask {
					add(state.Uint("thread_id"), held)
				}
			}
		}
	}
	return names
}
