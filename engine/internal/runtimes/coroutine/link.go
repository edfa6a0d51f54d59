package coroutine

import (
	"cmp"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
)

// link is a word of a promise that may lead to the coroutine which awaits it. The language leaves that to each library.
type link struct {
	offset arch.Addr
	named  bool // Its name says that it does.
}

// What libraries call the coroutine that awaits, and the others that a promise may know.
var (
	callerWords = []string{"contin", "caller", "parent", "waiter", "awaiting", "awaited_from", "precursor", "previous", "consumer"}
	otherWords  = []string{"next", "child", "callee", "leaf", "root", "self", "inner", "top"}
)

func mentions(name string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(name), word) })
}

// linksIn appends the pointers within a type.
func linksIn(links []link, t *dwarf.Type, at link, depth int) []link {
	const deepest = 16
	t = t.Plain()
	if t.Kind == dwarf.Pointer {
		return append(links, at)
	}
	for _, m := range t.Members() {
		if !m.Static && !m.Artificial && depth < deepest && (!mentions(m.Name, otherWords) || mentions(m.Name, callerWords)) {
			links = linksIn(links, m.Type, link{at.offset + arch.Addr(m.Offset), at.named || mentions(m.Name, callerWords)}, depth+1)
		}
	}
	return links
}

// continuation finds the coroutine that awaits a frame, or nil. A word with no telling name counts only if that one holds the frame's handle.
func (r Runtime) continuation(f *frame, frames map[arch.Addr]*frame) (caller *frame) {
	layout := f.layout()
	// A generator's consumer goes on while the generator rests at a co_yield, which only gcc tells from a co_await.
	if f.host == nil && (f.point.yields || layout.mayYield && f.point.awaiter == nil) {
		return nil
	}
	for _, l := range layout.links {
		pointer := r.Memory.Field(f.addr+l.offset, 0) &^ 3
		other := cmp.Or(frames[pointer], frames[pointer-arch.Addr(2*r.Arch.WordSize)]) // It may point to the promise.
		switch {
		case other == nil || other == f || other.point.initial && other.host == nil:
		case l.named:
			return other
		case caller == nil && r.holds(other, f):
			caller = other
		}
	}
	return caller
}

// holds reports whether a frame has another's handle among its variables.
func (r Runtime) holds(outer, inner *frame) bool {
	layout := outer.layout()
	for at := layout.promiseEnd; at < min(layout.size, 1<<16); at += uint64(r.Arch.WordSize) {
		if r.Memory.Field(outer.addr+arch.Addr(at), 0) == inner.addr {
			return true
		}
	}
	return false
}

// link joins each frame to the one that awaits it.
func (r Runtime) link(all []*frame, frames map[arch.Addr]*frame) {
	running := map[*frame]bool{}
	for _, f := range all {
		f.caller, running[f] = r.continuation(f, frames), f.host != nil
	}
	for _, f := range all {
		if f.caller != nil && running[f] { // Unoptimised code leaves it on the stack when it hands over.
			f.caller.host = nil
		}
	}
	for _, f := range all {
		if f.caller != nil && f.host != nil {
			f.caller.callee = f
		} else if f.caller != nil {
			f.caller.awaited = true
		}
	}
}
