package python

import (
	"fmt"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/runtimes/records"
)

// interpreters lists them, the main one first.
func (r *reader) interpreters() []records.Record {
	all := r.list(r.At(r.runtime, "_PyRuntimeState").Follow("interpreters.head", "PyInterpreterState"))
	slices.Reverse(all)
	return all
}

// list follows the member next, as far as that can be read and leads to something new.
func (r *reader) list(first records.Record) (all []records.Record) {
	seen := map[arch.Addr]bool{}
	for link := range first.Chain("next") {
		if seen[link.Addr] {
			r.Fail(records.ErrDamaged)
			break
		}
		seen[link.Addr] = true
		all = append(all, link)
	}
	return all
}

func (r *reader) firstInterpreter() records.Record {
	return append(r.interpreters(), r.At(0, "PyInterpreterState"))[0]
}

func (r *reader) firstState(interpreter records.Record) records.Record {
	return interpreter.Follow(r.either(interpreter.Struct, "threads.head", "tstate_head"), "PyThreadState")
}

// modulesOf gives an interpreter's sys.modules.
func (r *reader) modulesOf(interpreter records.Record) arch.Addr {
	return interpreter.Pointer(r.either(interpreter.Struct, "imports.modules", "modules"))
}

// imported gives a module, or 0.
func (r *reader) imported(interpreter records.Record, name string) arch.Addr {
	return r.lookup(r.modulesOf(interpreter), name)
}

// threadNames gives what an interpreter's threading module calls its threads, by their identifiers.
func (h *heap) threadNames(interpreter arch.Addr) map[uint64]string {
	r, names := h.reader(), map[uint64]string{}
	active := r.peek(r.follow(r.imported(r.At(interpreter, "PyInterpreterState"), "threading"), "_active"))
	if !isDict(active) {
		return nil
	}
	for identifier, thread := range r.dict(active).all(r) {
		own := h.reader()
		names[own.uint64At(identifier)] = own.optionalName(own.follow(thread, "_name"))
	}
	return names
}

// gil is a global interpreter lock.
type gil struct {
	holder             arch.Addr // A thread state, or 0.
	waitStart, waitEnd arch.Addr // The condition on which threads wait for it.
}

func (h *heap) gilOf(interpreter arch.Addr) (g gil) {
	r := h.reader()
	var lock records.Record
	if r.minor >= 12 {
		lock = r.At(interpreter, "PyInterpreterState").Follow("ceval.gil", "_gil_runtime_state")
	} else {
		lock = r.At(r.At(r.runtime, "_PyRuntimeState").Place("ceval.gil"), "_gil_runtime_state")
	}
	if lock.Int("locked") == 1 && (!r.freeThreaded || lock.Flag("enabled")) {
		g.holder = lock.Pointer("last_holder")
	}
	g.waitStart, g.waitEnd = lock.Place("cond"), lock.Place("mutex")
	return g
}

// exception is one that a thread is handling.
type exception struct {
	addr      arch.Addr
	traceback []frame // It begins with the frame that caught it.
}

// handled gives the innermost exception that a thread state is handling, or nil.
func (h *heap) handled(state arch.Addr) *exception {
	const mostGenerators = 1 << 16 // Each that is running has an entry.
	r := h.reader()
	entry := r.At(state, "PyThreadState").Follow("exc_info", "_PyErr_StackItem")
	for i := 0; i < mostGenerators && entry.Addr != 0; i++ {
		if o := r.peek(entry.Pointer("exc_value")); o.kind() == kindException {
			return &exception{o.addr, r.traceback(r.At(o.addr, "PyBaseExceptionObject").Pointer("traceback"))}
		}
		entry = entry.Follow("previous_item", entry.Struct)
	}
	return nil
}

// account tells of an exception and of where it came from, in words that follow a thread's name.
func (h *heap) account(e *exception) string {
	const named = 4 // At each end of a long traceback.
	var steps []string
	for _, f := range slices.Backward(e.traceback) {
		steps = append(steps, f.where())
	}
	if len(steps) > 2*named+1 {
		steps = slices.Replace(steps, named, len(steps)-named, fmt.Sprintf("%d more", len(steps)-2*named))
	}
	text := "handling " + h.line(value{addr: e.addr})
	if steps != nil {
		text += " from " + strings.Join(steps, " ← ")
	}
	return text
}
