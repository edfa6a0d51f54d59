package step

import (
	"testing"

	"cairn/engine/arch"
	"cairn/engine/unwind"
)

// Call is an entry of the true call stack.
type Call struct{ ReturnTo, SP arch.Addr }

// Watcher keeps the true call stack by watching each instruction.
type Watcher struct {
	Machine
	Registers unwind.Thread
	PC, SP    arch.Addr
	Calls     []Call

	arch   *arch.Arch
	link   arch.Addr
	called map[arch.Addr]bool // Calls seen before, which may leave the link register as it was.
}

// Watch runs a program, under qemu if that is named, to the first instruction of a function. That call is then the only one in Calls.
func Watch(t testing.TB, a *arch.Arch, qemu, exe, function string) *Watcher {
	w := &Watcher{arch: a, called: map[arch.Addr]bool{}}
	if qemu == "" {
		child := StartChild(t, a, exe)
		child.skipToMain(exe)
		w.Machine = child
	} else {
		w.Machine = startEmulated(t, a, qemu, exe)
	}
	for early := w.Files(); ; w.Advance() {
		if symbol, _ := early.FindSymbol(w.PC); symbol.Name == function {
			w.Calls = w.Calls[len(w.Calls)-1:]
			return w
		}
	}
}

// Advance runs one instruction.
func (w *Watcher) Advance() {
	w.Step()
	w.Registers = w.Thread()
	a, from, fromSP := w.arch, w.PC, w.SP
	word := func(reg arch.Reg) arch.Addr { return arch.Addr(a.Uint(w.Registers.Bytes(reg))) }
	w.PC, w.SP = word(a.PC), word(a.SP)
	link := word(a.Return) & arch.Addr(a.CodeMask)
	if top := make([]byte, a.WordSize); a.Return == a.PC && w.SP < fromSP && w.ReadMemory(w.SP, top) == nil {
		link = arch.Addr(a.Uint(top))
	}
	if last := len(w.Calls) - 1; last >= 0 && w.PC == w.Calls[last].ReturnTo && w.SP >= w.Calls[last].SP {
		w.Calls = w.Calls[:last]
	} else if link > from && link <= from+8 && (w.PC <= from || w.PC > link) && (link != w.link || w.called[from]) {
		w.Calls, w.called[from] = append(w.Calls, Call{link, fromSP}), true
	}
	w.link = link
}
