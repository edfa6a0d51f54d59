package natvis

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/eval"
	"cairn/engine/internal/values/pretty"
	"cairn/engine/internal/values/variable"
)

// Limits on a container whose items come only in order.
const (
	maxCounted = 50_000  // Items that are counted where no Size is stated.
	maxWalked  = 1 << 24 // Steps in one walk.
)

// walker goes to the next item, and gives the element that describes it, or nil at the end.
// The item is then to be evaluated in the walker's scope.
type walker func() (*element, error)

// cursor is a walk that has got somewhere.
type cursor struct {
	*scope
	next  walker
	index uint64
}

// walk is a container whose items come only in order. It keeps its place, so that one page after another takes no longer than the first.
type walk struct {
	object
	start func(*scope) walker
	count uint64

	mu   sync.Mutex
	kept *cursor
}

func (s *scope) walked(e *element, start func(*scope) walker) (view pretty.View, err error) {
	w := &walk{object: s.object, start: start}
	defer func() { s.variables, s.node = nil, nil }()
	next := start(s) // It declares the variables that a Size may use.
	count, err := s.number(e, "Size", -1)
	view = pretty.View{Shape: variable.Sequence, Walk: w.walk}
	if isKeyed(e) {
		view.Shape = variable.Map
	}
	switch {
	case err != nil:
	case count < 0:
		count, view.Cut, err = s.count(next)
	case count > 0:
		if first, failure := next(); eval.IsFault(failure) || errors.Is(failure, errTooDeep) {
			err = failure
		} else if first == nil {
			err = fmt.Errorf("%w: it claims %d elements, and the first cannot be reached", variable.ErrCorrupt, count)
		} else {
			err = unreachable(s.item(first), count)
		}
	}
	if view.Cut {
		view.Note = "not counted further"
	}
	view.Len, w.count = uint64(count), uint64(count)
	return view, err
}

// count goes through a container that does not state its size. Damage counts too, as the item that tells of it.
func (s *scope) count(next walker) (count int64, cut bool, err error) {
	defer s.renew()
	for ; count < maxCounted; count++ {
		switch e, err := next(); {
		case eval.IsFault(err), err != nil && count == 0:
			return 0, false, err
		case errors.Is(err, errTooLong):
			return count, true, nil
		case err != nil:
			return count + 1, false, nil
		case e == nil:
			return count, false, nil
		}
	}
	return count, true, nil
}

// resume takes the walk that was kept, if that has not passed an index.
func (w *walk) resume(index uint64) *cursor {
	w.mu.Lock()
	c := w.kept
	w.kept = nil
	w.mu.Unlock()
	if c == nil || c.index > index {
		s := w.begin()
		c = &cursor{scope: s, next: w.start(s)}
	}
	return c
}

func (w *walk) walk(start uint64, yield func(pretty.Item) bool) {
	c := w.resume(start)
	for steps, more := 0, true; more && c.index < w.count; c.index++ {
		c.renew()
		e, err := c.next()
		steps += maxSteps - c.budget.steps
		switch {
		case err == nil && e == nil:
			err = fmt.Errorf("%w: it ends after %d of %d elements", variable.ErrCorrupt, c.index, w.count)
		case steps > maxWalked && c.ownsBudget:
			err = fmt.Errorf("it is not followed past %d elements at once", c.index)
		}
		if err != nil {
			yield(pretty.Item{Value: c.leave(c.missing(err))})
			return
		}
		more = c.index < start || yield(c.item(e))
	}
	if c.ownsBudget {
		w.mu.Lock()
		w.kept = c
		w.mu.Unlock()
	}
}

// keyOf gives the expression of a name such as "[{key}]", which makes a container a map.
func keyOf(item *element) (expression string, isKey bool) {
	name := item.attr("Name")
	if strings.HasPrefix(name, "[") {
		name = strings.TrimSuffix(name[1:], "]")
	}
	return soleExpression(name)
}

func isKeyed(e *element) bool {
	var items, keyed int
	var visit func(*element)
	visit = func(e *element) {
		if e.tag == "Item" || e.tag == "ValueNode" {
			items++
			if _, isKey := keyOf(e); isKey {
				keyed++
			}
		}
		for _, child := range e.children {
			visit(child)
		}
	}
	visit(e)
	return items > 0 && keyed == items
}

// item evaluates an Item or a ValueNode.
func (s *scope) item(e *element) (item pretty.Item) {
	if expression, f := cutFormat(cmp.Or(e.text, "this")); s.node != nil && strings.TrimSpace(expression) == "this" {
		item.Value = s.leave(f.apply(*s.node, -1))
	} else {
		item.Value = s.leave(s.value(e.text))
	}
	item.Value.Err = blame(e, item.Value.Err)
	if key, isKey := keyOf(e); isKey {
		item.Key = new(s.leave(s.value(key)))
	} else if name := e.attr("Name"); name != "" {
		item.Name, _ = s.write(name, variable.Style{}, 0)
	}
	return item
}

// nodes follows the links of a list or a tree. All its nodes have the type of the first.
type nodes struct {
	*scope
	t    *dwarf.Type
	item *element
	seen map[arch.Addr]bool
}

func (s *scope) nodesOf(e *element) (n *nodes, head arch.Addr, err error) {
	n = &nodes{scope: s, item: cmp.Or(e.child("ValueNode"), &element{}), seen: map[arch.Addr]bool{}}
	pointer := eval.Decayed(s.plain(e.child("HeadPointer")))
	n.t = pointer.Type.Plain().Elem()
	if pointer.Err == nil && pointer.Type.Plain().Kind != dwarf.Pointer {
		return n, 0, blame(e.child("HeadPointer"), fault("%s is no pointer", pointer.Type.Name()))
	}
	addr, err := pointer.Uint()
	return n, arch.Addr(addr), err
}

func (n *nodes) goTo(addr arch.Addr) { n.node = new(n.context.At(addr, n.t)) }

// visit goes to a node for the first time, and reports whether it holds an item.
func (n *nodes) visit(addr arch.Addr) (bool, error) {
	if n.seen[addr] {
		return false, fmt.Errorf("%w: its links form a cycle", variable.ErrCorrupt)
	}
	n.goTo(addr)
	if _, err := n.context.Memory.View(addr); err != nil {
		return false, err
	}
	holds, err := n.holds(n.item)
	if holds {
		n.seen[addr] = true
	}
	return holds, cmp.Or(err, n.step())
}

func (n *nodes) link(e *element) (arch.Addr, error) {
	if member, isMember := n.node.Lookup(e.text); isMember && member.Type.Plain().Kind == dwarf.Pointer { // The usual case, made quick.
		addr, err := member.Uint()
		return arch.Addr(addr), err
	}
	addr, err := integer(n.plain(e))
	return arch.Addr(addr), err
}

// linkedList ends at a null pointer, or where it comes back to its head.
func (s *scope) linkedList(e *element) walker {
	n, head, err := s.nodesOf(e)
	headIsEmpty := e.child("NoValueHeadPointer") != nil && e.child("NoValueHeadPointer").text == "true"
	at := arch.Addr(0)
	return func() (*element, error) {
		for err == nil {
			next := head
			if at != 0 {
				next, err = n.link(e.child("NextPointer"))
			}
			if err != nil || next == 0 || (at != 0 && next == head) {
				break
			}
			var holds bool
			at = next
			holds, err = n.visit(at)
			if holds && err == nil && (at != head || !headIsEmpty) {
				return n.item, nil
			}
		}
		return nil, err
	}
}

// tree visits nodes in order. One for which the ValueNode's condition fails is a leaf's end.
func (s *scope) tree(e *element) walker {
	n, below, err := s.nodesOf(e)
	var above []arch.Addr
	started := false
	return func() (*element, error) {
		if started && err == nil {
			below, err = n.link(e.child("RightPointer"))
		}
		started = true
		for below != 0 && err == nil {
			var holds bool
			holds, err = n.visit(below)
			if !holds || err != nil {
				break
			}
			above = append(above, below)
			below, err = n.link(e.child("LeftPointer"))
		}
		if err != nil || len(above) == 0 {
			return nil, err
		}
		n.goTo(above[len(above)-1])
		above = above[:len(above)-1]
		return n.item, nil
	}
}
