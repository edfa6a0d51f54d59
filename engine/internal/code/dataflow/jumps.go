package dataflow

import (
	"errors"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/code/effect"
)

const maxCases = 4096

var errJump = errors.New("it jumps to places that cannot be told")

// followJumps works out where the indirect jumps go, and reports whether that is anywhere new.
// One that goes through no table must be a tail call.
func (f *Function) followJumps() (grown bool, err error) {
	f.exits, f.leavesBlindly = f.exits[:0], false
	var untold []*instruction
	cases := map[[2]int64][]index{} // An interpreter has hundreds of jumps through one table.
	for _, id := range f.order {
		last := f.blocks[id].end - 1
		if last == none || f.code[last].flow != effect.Jump && f.code[last].flow != effect.Branch {
			continue
		}
		in := &f.code[last]
		if in.target != 0 {
			if in.to == none {
				f.exits = append(f.exits, in.target)
			}
			continue
		}
		s := f.before(last)
		f.run(&s, last)
		targets := f.cases(s.regs[effect.Destination].value(), id, cases)
		switch {
		case targets != nil:
			grown = f.addTable(in, targets) || grown
		case in.table != none || s.regs[f.arch.SP].value() != Value{term: f.frame}:
			untold = append(untold, in)
		case f.callee(in) != 0:
			f.exits = append(f.exits, f.callee(in))
		default:
			f.leavesBlindly = true
		}
	}
	// An interpreter may choose among tables before it jumps. That is safe to assume if they leave no code unreached.
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.tables...))))
	for _, in := range untold {
		grown = all != nil && f.addTable(in, all) || grown
	}
	if !grown && (untold != nil && all == nil || (untold != nil || f.leavesBlindly) && f.hasUnreachedCode()) {
		return false, errJump
	}
	return grown, nil
}

func (f *Function) hasUnreachedCode() bool {
	return slices.ContainsFunc(f.blocks, func(b block) bool {
		return b.rank == none && slices.ContainsFunc(f.code[b.first:b.end], func(in instruction) bool { return !in.padding && in.flow != effect.Traps })
	})
}

// addTable lets a jump go to more places, and reports whether any is new.
func (f *Function) addTable(in *instruction, targets []index) bool {
	if in.table != none {
		known := f.tables[in.table]
		targets = slices.Compact(slices.Sorted(slices.Values(slices.Concat(known, targets))))
		if len(targets) == len(known) {
			return false
		}
	}
	in.table = index(slices.IndexFunc(f.tables, func(known []index) bool { return slices.Equal(known, targets) }))
	if in.table == none {
		in.table, f.tables = index(len(f.tables)), append(f.tables, targets)
	}
	for _, at := range targets {
		f.code[at].isTarget = true
	}
	return true
}

// cases lists, in order, the instructions to which a jump leads that depends on one entry of a table. It is nil for any other jump.
// With no limit in sight, the table is taken to go on for as long as its entries make sense; too many cases only lose values.
func (f *Function) cases(destination Value, b index, known map[[2]int64][]index) (targets []index) {
	entry := f.soleLoad(destination)
	if entry == nil {
		return nil
	}
	table, subscript := arch.Addr(entry.address.offset), Value{term: entry.address.term}
	if n := f.node(subscript.term); n != nil && n.operation == effect.Increase {
		if base, rest, found := f.splitBase(n); found {
			table, subscript = table.Add(base), rest
		}
	}
	count := f.limit(subscript, b)
	key := [...]int64{int64(table), count}
	if known[key] != nil {
		return known[key]
	}
	for i := range count {
		at := table.Add(i * int64(entry.size))
		content, err := f.Memory.Uint(at, int(entry.size))
		if err != nil || !f.IsConstant(at) {
			break
		}
		addr := arch.Addr(f.substitute(destination, content))
		if target := f.startingAt(addr); target != none {
			targets = append(targets, target)
		} else if count == maxCases && (f.covering(addr-1) == none || f.covering(addr) != none) { // A case that cannot occur may be the code's end.
			break
		}
	}
	slices.Sort(targets)
	known[key] = slices.Compact(targets)
	return known[key]
}

// loadOf gives the read of memory that a term stands for, or nil.
func (f *Function) loadOf(t term) *load {
	if t < 0 && f.code[(-1-t)>>7].load.result == t {
		return &f.code[(-1-t)>>7].load
	}
	return nil
}

// base gives the constant that a value is on some path. A table has one address, so any other path is one that cannot be taken.
func (f *Function) base(v Value, depth int) (int64, bool) {
	const deepest = 8
	n := f.choice(v.term)
	if n == nil || depth == deepest {
		return v.offset, v.term == constant
	}
	base, found := f.base(n.left, depth+1)
	if !found && !n.inLoop() {
		base, found = f.base(n.right, depth+1)
	}
	return base + v.offset, found && f.IsConstant(arch.Addr(base))
}

// splitBase takes a node's operands apart into a constant and the other.
func (f *Function) splitBase(n *node) (base int64, rest Value, found bool) {
	if base, found = f.base(n.right, 0); found || n.operation != effect.Increase {
		return base, n.left, found
	}
	base, found = f.base(n.left, 0)
	return base, n.right, found
}

// soleLoad finds the read on which a value depends, if it depends on nothing else.
func (f *Function) soleLoad(v Value) *load {
	n := f.node(v.term)
	if n == nil {
		return f.loadOf(v.term)
	}
	if _, rest, found := f.splitBase(n); found {
		return f.soleLoad(rest)
	}
	return nil
}

// substitute computes such a value from what is read.
func (f *Function) substitute(v Value, content uint64) uint64 {
	if n := f.node(v.term); n != nil {
		base, rest, _ := f.splitBase(n)
		content = operate(n.operation, n.size, f.substitute(rest, content), uint64(base))
	}
	return content + uint64(v.offset)
}

// limit tells how many entries a table has, by the comparison that guards the block, or gives maxCases.
func (f *Function) limit(subscript Value, b index) int64 {
	if subscript.term == constant {
		return 1
	}
	if n := f.node(subscript.term); n != nil && n.operation == effect.Multiply {
		subscript = n.left
	}
	const searched = 8
	for _, id := range f.order[max(f.blocks[b].rank-searched, 0):f.blocks[b].rank] {
		guard := &f.blocks[id]
		if guard.end == 0 || !f.code[guard.end-1].limits || !slices.Contains(guard.next, b) || f.arrivals(b) > 1 {
			continue
		}
		for at := guard.end - 1; at >= guard.first; at-- {
			effects := f.effectsOf(&f.code[at])
			i := slices.IndexFunc(effects, func(e effect.Effect) bool { return e.Operation == effect.Compare })
			if i < 0 {
				continue
			}
			s := f.before(at + 1)
			if e := effects[i]; e.Size > 0 && uint64(e.Offset) < maxCases-1 && f.low(subscript, 1) == f.low(s.regs[e.Base].value(), 1) {
				return e.Offset + 1
			}
			break
		}
	}
	return maxCases
}

func (f *Function) arrivals(b index) (count int) {
	for _, id := range f.order {
		if slices.Contains(f.blocks[id].next, b) {
			count++
		}
	}
	return count
}
