package tokio

import (
	"cmp"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/stack"
	"cairn/engine/internal/values/pretty"
	"cairn/engine/internal/values/value"
)

// chain is async functions that await each other.
type chain struct {
	frames  []frame     // The outermost first.
	awaited value.Value // What the last of them awaits, which is no async function. Its Context is nil if there is none.
	standIn stack.Site  // For a future that holds no async function.
	fork    string      // Of a branch: the function that awaits it among others.
}

// frame is an async function's state at one of its awaits, or before its start.
type frame struct {
	*point
	env value.Value
}

func (c *chain) logical() (frames []stack.Logical) {
	if len(c.frames) == 0 {
		future := func() []stack.Saved { return []stack.Saved{{Name: "self", Value: c.awaited, Parameter: true}} }
		return []stack.Logical{{Site: c.standIn, Scope: stack.SavedScope(future)}}
	}
	frames = make([]stack.Logical, 0, len(c.frames))
	for i, f := range slices.Backward(c.frames) {
		frames = append(frames, stack.Logical{Site: f.Site, Scope: stack.SavedScope(func() []stack.Saved { return c.variables(i) })})
	}
	return frames
}

func (c *chain) hasOwnFrame() bool {
	return slices.ContainsFunc(c.frames, func(f frame) bool { return !f.Library })
}

// Limits on one task, far above what programs have.
const (
	maxAwaits = 1 << 16
	maxParts  = 1 << 22
)

// walk follows one task's awaits. They form a tree, as select! and join! await several futures at once.
type walk struct {
	*Runtime
	chain    *chain
	branches []*chain
	sets     []value.Value
	seen     map[object]bool
	parts    int
}

type object struct {
	addr arch.Addr
	t    *dwarf.Type
}

func (r *Runtime) walkFrom(future value.Value) *walk {
	w := &walk{Runtime: r, seen: map[object]bool{}}
	w.chain = w.follow(future, true, 0)
	return w
}

// follow gives the chain that begins in a future. Only a task's own may be one that has not begun:
// any other might just be kept for later.
func (w *walk) follow(future value.Value, outermost bool, depth int) *chain {
	c := &chain{}
	for ; future.Context != nil && len(c.frames) < maxAwaits && depth < dwarf.MaxNesting; outermost = false {
		c.awaited = future
		inner := w.framesIn(future, nil, 0)
		if started := slices.DeleteFunc(slices.Clone(inner), func(f frame) bool { return !f.started }); len(started) > 0 || !outermost {
			inner = started
		}
		if len(inner) == 0 {
			break
		}
		if len(inner) > 1 {
			w.fork(c, inner, depth)
			break
		}
		c.frames, c.awaited = append(c.frames, inner[0]), value.Value{}
		future = inner[0].awaitee()
	}
	return c
}

// fork goes on with the first branch that has code of the program's own, and keeps the others that have.
// Where none has, the chain ends at the fork.
func (w *walk) fork(c *chain, heads []frame, depth int) {
	var own []*chain
	for _, head := range heads {
		branch := w.follow(head.awaitee(), false, depth+1)
		branch.frames, branch.fork = slices.Insert(branch.frames, 0, head), "its future"
		for _, f := range c.frames {
			if !f.Library {
				branch.fork = f.Function
			}
		}
		if branch.hasOwnFrame() {
			own = append(own, branch)
		}
	}
	if len(own) > 0 {
		c.frames, c.awaited, w.branches = append(c.frames, own[0].frames...), own[0].awaited, append(w.branches, own[1:]...)
	}
}

// framesIn appends the async functions that a future is or holds. Combinators such as Timeout hold them as members,
// in boxes or behind &mut. What is shared, as through an Arc, is not this task's to poll.
func (w *walk) framesIn(v value.Value, found []frame, depth int) []frame {
	t := w.futureOf(v.Type)
	w.parts++
	if v.Err != nil || !t.mayAwait() || depth > dwarf.MaxNesting || w.parts > maxParts {
		return found
	}
	switch t.kind {
	case asyncFunction:
		if at := t.pointOf(v); at != nil && w.isNew(v) {
			found = append(found, frame{at, v})
		}
	case localSet:
		w.sets = append(w.sets, v)
	case pointer:
		if pointee := v.Deref(); w.isNew(v) {
			found = w.framesIn(pointee, found, depth+1)
		}
	case container:
		view := pretty.Of(v, false)
		if view.Err != nil {
			break
		}
		if view.Inner.Context != nil {
			return w.framesIn(view.Inner, found, depth+1)
		}
		for item := range view.Items(0) {
			found = w.framesIn(item.Value, found, depth+1)
			if item.Value.Err != nil || w.parts > maxParts {
				break
			}
		}
	case unordered:
		found = w.framesOfSet(v, found, depth)
	case enum:
		found = w.framesIn(v.Variant(), found, depth+1)
	case record:
		members := v.Type.Plain().Members()
		for i := range members {
			found = w.framesIn(v.Field(&members[i]), found, depth+1)
		}
	}
	return found
}

// framesOfSet follows the list of a FuturesUnordered, on which join_all and buffer_unordered stand too.
func (w *walk) framesOfSet(set value.Value, found []frame, depth int) []frame {
	for link := set.Member("head_all"); w.parts <= maxParts; w.parts++ {
		pointer, _ := pretty.Unwrapped(link)
		node := pointer.Deref()
		if node.Err != nil || !w.isNew(node) {
			break
		}
		found, link = w.framesIn(node.Member("future"), found, depth+1), node.Member("next_all")
	}
	return found
}

func (w *walk) isNew(v value.Value) bool {
	addr, inMemory := v.Address()
	key := object{addr, v.Type}
	seen := w.seen[key]
	w.seen[key] = inMemory
	return !seen
}

func (f frame) awaitee() value.Value {
	if f.awaits == nil {
		return value.Value{}
	}
	return f.env.Part(f.awaits.Offset, cmp.Or(f.awaits.Type, dwarf.VoidType))
}
