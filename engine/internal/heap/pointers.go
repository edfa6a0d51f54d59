package heap

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/stack"
)

// Pointer is one that leads into a block.
type Pointer struct {
	Place   Place
	Name    string        // As the source would write it, such as cache[2]. In a block it is the member. It may be "".
	At      arch.Addr     // Zero where it is not in memory.
	Value   arch.Addr     // Where it points.
	From    Block         // That holds it.
	To      Block         // That it leads into.
	AtStart bool          // It points at the start of that.
	Thread  *stack.Thread // Whose it is, or nil.
	Frame   int
	Text    string      // All of that in a few words.
	Pointee *dwarf.Type // As it is declared, or nil.
}

func (c *Census) describeRoot(r root) Pointer {
	p := Pointer{Place: r.place, At: r.at, Value: r.value, To: c.numbered(r.to), AtStart: r.atStart(), Thread: r.thread}
	if v := r.variable; v != nil {
		var path strings.Builder
		p.Name, p.Frame = v.name, max(v.frame, 0)
		p.Pointee = c.pointerIn(v.t, uint64(r.at-v.Start), &path).pointee
		if p.Pointee != nil {
			p.Name += path.String()
		} else if r.at != v.Start {
			p.Name += fmt.Sprintf("+%#x", uint64(r.at-v.Start))
		}
	}
	p.Text = c.textOf(r, p.Name)
	return p
}

func (c *Census) textOf(r root, name string) string {
	switch {
	case r.place == InGlobal && r.thread != nil:
		return fmt.Sprintf("the thread-local %s of thread %d", name, r.thread.ID)
	case r.place == InGlobal:
		return "the global " + cmp.Or(name, "at "+c.reader.Describe(r.at))
	case r.place == InFrame:
		return fmt.Sprintf("%s in %s, in thread %d", name, r.thread.Frame(r.variable.frame).Title(), r.thread.ID)
	case r.place == InRegister:
		return fmt.Sprintf("the register %s of thread %d", name, r.thread.ID)
	case r.place == OnStack:
		return fmt.Sprintf("a word at %v on the stack of thread %d", r.at, r.thread.ID)
	default:
		return fmt.Sprintf("a word at %v, in memory that is not malloc's", r.at)
	}
}

func (c *Census) describeEdge(from uint32, e edge) Pointer {
	offset := e.index() * uint64(c.malloc.Word)
	p := Pointer{Place: InBlock, From: c.numbered(from), To: c.numbered(e.to), AtStart: e.atStart()}
	p.At = p.From.Start + arch.Addr(offset)
	p.Value = c.reader.Arch.Untagged(c.reader.Memory.Field(p.At, 0))
	var path strings.Builder
	p.Pointee = c.pointerInBlock(c.kinds[c.kindOf[from]], offset, &path).pointee
	if p.Pointee != nil {
		p.Name = strings.TrimPrefix(path.String(), ".")
	}
	holder := cmp.Or(c.TypeOf(p.From), fmt.Sprintf("block of %d bytes", p.From.Size))
	p.Text = fmt.Sprintf("%s of the %s at %v", cmp.Or(p.Name, fmt.Sprintf("byte %d", offset)), holder, p.From.Start)
	return p
}

// throughVariable names a pointer in a block as the source would, such as table->current, if a variable points to that block.
func (c *Census) throughVariable(p Pointer) Pointer {
	k := c.kinds[c.kindOf[p.From.id]]
	for _, r := range c.roots {
		if r.to != p.From.id || r.place > InFrame || !r.atStart() || p.Name == "" || k.shape == node || k.container != nil {
			continue
		}
		if holder := c.describeRoot(r); holder.Pointee != nil && holder.Pointee.Plain().Name() == k.t.Name() {
			if k.shape != array {
				p.Name = "->" + p.Name
			}
			p.Name = holder.Name + p.Name
			p.Text = c.textOf(r, p.Name)
			break
		}
	}
	return p
}

// PointersTo lists up to most of the pointers into a block, those that say most first, and counts them all.
func (c *Census) PointersTo(b Block, most int) (found []Pointer, count int) {
	var leftOver []root
	for _, r := range c.roots {
		if r.to != b.id {
			continue
		}
		count++
		if r.place > InBlock {
			leftOver = append(leftOver, r)
		} else if len(found) < most {
			found = append(found, c.describeRoot(r))
		}
	}
	for id := range c.blocks {
		for _, e := range c.edgesOf(id) {
			if e.to != b.id || id == b.id {
				continue
			}
			count++
			if len(found) < most {
				found = append(found, c.throughVariable(c.describeEdge(id, e)))
			}
		}
	}
	for _, r := range leftOver[:min(len(leftOver), most-len(found))] {
		found = append(found, c.describeRoot(r))
	}
	return found, count
}

// PathTo gives a shortest chain of pointers to a block, from its root on, or nil if nothing reaches it.
// Of one that has more than twice eachEnd, it leaves out the middle, and says how many that has.
func (c *Census) PathTo(b Block, eachEnd int) (path []Pointer, skipped int) {
	if c.parents[b.id] == unreached {
		return nil, 0
	}
	chain := []uint32{b.id}
	for id := b.id; c.parents[id] != rooted; id = c.parents[id] - 1 {
		chain = append(chain, c.parents[id]-1)
	}
	slices.Reverse(chain)
	path = []Pointer{c.describeRoot(c.roots[slices.IndexFunc(c.roots, func(r root) bool { return r.to == chain[0] })])}
	for i := 1; i < len(chain); i++ {
		if i >= eachEnd && i < len(chain)-eachEnd {
			skipped++
			continue
		}
		edges := c.edgesOf(chain[i-1])
		path = append(path, c.describeEdge(chain[i-1], edges[slices.IndexFunc(edges, func(e edge) bool { return e.to == chain[i] })]))
	}
	return path, skipped
}
