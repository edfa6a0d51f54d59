package coroutine

import (
	stddwarf "debug/dwarf"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/code/effect"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
)

// suspendIndex is DW_AT_LLVM_coro_suspend_idx, by which clang marks the label of an await from version 21 on.
const suspendIndex = stddwarf.Attr(0x3e0d)

// awaitAt finds the await with an index: its line, and the declarations of the blocks around it.
// Where nothing shows which it is, the line has no number.
func (f *function) awaitAt(l *layout, index uint64) (line dwarf.Line, blocks []dwarf.Entry) {
	line = dwarf.Line{File: l.code.Declared().File}
	for i, store := range f.storesOf(l, index) {
		addr := f.instructionOfAwait(l, store)
		here, code := f.ownLine(addr), f.Program.CodeAt(addr)
		if addr == 0 || len(code.Scopes) == 0 {
			continue
		}
		if i > 0 && line.Number != 0 && here.Number != line.Number { // Some other member has the same offset.
			line.Number, blocks = 0, nil
			break
		}
		line, blocks = here, nil
		for _, block := range code.Scopes[0].Blocks {
			blocks = append(blocks, block.Declaration())
		}
	}
	for e := range l.code.Children() {
		if label := e.Inherited(suspendIndex); e.Tag() == stddwarf.TagLabel && label.Present() && label.Uint() == index {
			line = e.Declared()
		}
	}
	return line, blocks
}

// store is an instruction that records an index in the frame, just before the coroutine suspends.
type store struct {
	addr arch.Addr
	run  []arch.Addr // The instructions around it, between which nothing branches.
}

func (f *function) storesOf(l *layout, index uint64) (found []*store) {
	code := effect.Code{Arch: f.Arch, Memory: f.Memory}
	if !code.Analysable() {
		return nil
	}
	for _, part := range l.code.Ranges {
		start := f.module.Bias.ToProcess(part.Low)
		text, _ := f.Memory.Bytes(start, uint64(part.High-part.Low))
		constants, current := effect.Sums{}, &store{}
		for addr, in := range code.Sweep(start, text) {
			current.run = append(current.run, addr)
			for _, e := range in.Effects {
				stored, isConstant := constants.Constant(e.Reg)
				if e.Operation == effect.Store && isConstant && e.Base != f.Arch.SP && l.isStoreOf(e, stored, index) {
					current.addr, found = addr, append(found, current)
				}
				constants.Apply(e)
			}
			if in.Flow != effect.Onward && in.Flow != effect.Branch {
				clear(constants)
			}
			// A branch behind the store is still part of the await.
			if in.Flow != effect.Onward && in.Flow != effect.Call && (in.Flow != effect.Branch || current.addr == 0) {
				current = &store{}
			}
		}
	}
	return found
}

// instructionOfAwait gives one that has the await's line, or 0. With clang that is the store. gcc mostly gives that the function's
// last line, and the await's to the call of await_suspend, or else to that of await_ready.
func (f *function) instructionOfAwait(l *layout, s *store) arch.Addr {
	if !l.byGCC || f.ownLine(s.addr).Number != l.lastLine && f.ownLine(s.addr).Number != l.code.Declared().Number {
		return s.addr
	}
	code := effect.Code{Arch: f.Arch, Memory: f.Memory}
	at := slices.Index(s.run, s.addr)
	before := slices.Clone(s.run[:at])
	slices.Reverse(before)
	for _, addr := range slices.Concat(s.run[at:], before) {
		scopes := f.Program.CodeAt(addr).Scopes
		if in := code.Decode(addr); len(scopes) == 1 && in.Flow == effect.Call {
			scopes = slices.Concat(scopes, f.Program.CodeAt(code.Destination(addr+arch.Addr(in.Size))).Scopes)
		}
		if len(scopes) > 1 && slices.Contains([]string{"await_suspend", "await_ready", "yield_value"}, names.Own(scopes[1].Name())) {
			return addr
		}
	}
	if l.lastLine == l.code.Declared().Number {
		return s.addr
	}
	return 0
}

// isStoreOf reports whether a store puts an index in its place, perhaps with its neighbours.
func (l *layout) isStoreOf(e effect.Effect, stored, index uint64) bool {
	before, size := int64(l.index.Offset)-e.Offset, int64(l.indexSize())
	return before >= 0 && before+size <= int64(e.Size) && stored>>(8*before)&(1<<(8*size)-1) == index
}

// ownLine gives the line of the coroutine itself that an instruction belongs to.
func (f *function) ownLine(addr arch.Addr) dwarf.Line {
	code := f.Program.CodeAt(addr)
	if len(code.Scopes) > 1 {
		return code.Scopes[1].CalledAt()
	}
	return code.Line()
}
