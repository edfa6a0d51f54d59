package engine

import (
	"cmp"
	"iter"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/syscalls"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/code/instruction"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/debug/program"
	"cairn/engine/internal/diagnose"
	"cairn/engine/internal/values/value"
)

// Finding is something that the snapshot proves to have gone wrong.
type Finding struct {
	Kind     string // Such as "null-dereference" or "deadlock".
	Summary  string // One sentence.
	Redacted string // Summary without any message from the program's memory, which may be secret.
	Threads  []*Thread
	Evidence []Evidence
}

// Evidence is a claim of a finding, with the frame that shows it.
type Evidence struct {
	Text   string
	Thread *Thread
	Frame  int
}

// Findings says what went wrong, the cause first. It reads the crashed thread's stack, and those of any deadlock.
func (s *Snapshot) Findings() []Finding {
	return s.findings.Get(func() []Finding {
		findings, _ := reading(s, s.diagnose)
		return findings
	})
}

func (s *Snapshot) diagnose() (findings []Finding) {
	c := s.caseOf()
	var found []diagnose.Finding
	if goroutine, message, panicked := s.goPanic(); panicked {
		found = append(found, c.Panicked(witness{goroutine}, message))
	} else if found = c.Crash(); s.Crash == nil {
		for _, t := range c.Threads { // A crash handler that hangs leaves a live process.
			found = append(found, c.Handled(t)...)
		}
	}
	// A hung program is often ended by a signal from outside, which is then the lesser news.
	if deadlocks := c.Deadlocks(); len(found) > 0 && found[0].Kind == diagnose.Signal {
		found = append(deadlocks, found...)
	} else {
		found = append(found, deadlocks...)
	}
	for _, f := range found {
		finding := Finding{Kind: string(f.Kind), Summary: f.Summary(true), Redacted: f.Summary(false)}
		for _, t := range f.Threads {
			finding.Threads = append(finding.Threads, t.(witness).Thread)
		}
		for _, e := range f.Evidence {
			finding.Evidence = append(finding.Evidence, Evidence{e.Text, e.Thread.(witness).Thread, e.Frame})
		}
		findings = append(findings, finding)
	}
	return findings
}

// syscallOf names the call that a live thread is in. After an earlier stop, the kernel knows it only as one that it has resumed.
func (s *Snapshot) syscallOf(t *target.Thread) string {
	if t.Syscall != syscalls.Restart {
		return t.Syscall
	}
	return cmp.Or(syscalls.InProgress(t.Registers, s.memory).Name, t.Syscall)
}

// Waiting says what a thread waits for: a lock and its owner, another thread's end, a condition or a system call. It may be "".
func (t *Thread) Waiting() string {
	if t.Goroutine || t.Crashed && t.snapshot.process.Signal.IsFault() {
		return ""
	}
	waiting, _ := reading(t.snapshot, func() string { return Printable(t.snapshot.caseOf().Waiting(witness{t})) })
	return waiting
}

func (s *Snapshot) handlesCrash(t *Thread, interrupted int) bool {
	handles, _ := reading(s, func() bool { _, found := s.caseOf().FailureAt(witness{t}, interrupted); return found })
	return handles
}

func (s *Snapshot) caseOf() *diagnose.Case {
	return s.diagnosis.Get(func() *diagnose.Case {
		c := &diagnose.Case{Process: s.process, Program: s.program, Memory: s.memory}
		for _, t := range s.threads {
			c.Threads = append(c.Threads, witness{t})
		}
		return c
	})
}

// witness presents a thread to the diagnosis.
type witness struct{ *Thread }

func (w witness) ID() int                   { return w.Thread.ID }
func (w witness) Registers() arch.Registers { return w.registers }
func (w witness) Len() int                  { return w.Stack().Len() }
func (w witness) Focus() int                { return w.Stack().Focus() }
func (w witness) IsSignal(index int) bool   { return w.Stack().Place(index).Kind == Signal }

func (w witness) OwnFrame(start int) (int, bool) { return w.Stack().ownFrame(start) }

func (w witness) Frame(index int) diagnose.Frame {
	f := w.Stack().Frame(index)
	frame := diagnose.Frame{
		Function: f.Function, Title: f.Title(), File: f.File, Line: f.Line, PC: f.pc, SP: f.SP, CFA: f.CFA,
		Library: f.Library, Guessed: f.FoundBy.IsGuess(), State: frameState{f},
	}
	if f.Module != nil {
		frame.Module = f.Module.module
	}
	return frame
}

func (w witness) Recursion() (start, period, repeats int) {
	longest := w.Stack().LongestCycle()
	return longest.Start, longest.Period, longest.Repeats
}

type frameState struct{ *Frame }

func (f frameState) Register(reg arch.Reg) (uint64, error) {
	return f.Stack.scopeAt(f.Index).Register(reg)
}

func (f frameState) Variables() iter.Seq2[string, value.Value] {
	return func(yield func(string, value.Value) bool) {
		for index := f.Index; index < f.Stack.callerOf(f.Index); index++ {
			s := f.Stack.scopeAt(index)
			for _, d := range slices.Concat(s.place.declarations().locals, s.place.declarations().parameters) {
				if d.name != "" && !yield(d.name, s.locate(&d)) {
					return
				}
			}
		}
	}
}

// Global looks only in the frame's own unit, which defines or declares every global that its code names.
func (f frameState) Global(addr Addr) (name string, v value.Value, found bool) {
	m := f.snapshot().modules.At(addr)
	if m == nil || !f.scope.Valid() {
		return "", v, false
	}
	symbol, found := m.SymbolAt(addr)
	name = names.Demangle(symbol.Name)
	t := f.scope.Declaration().Unit.TypeOfGlobal(name)
	if !found || t == nil {
		t = dwarf.VoidType
	}
	return name, f.Stack.scopeAt(f.Index).object(program.Object{Module: m, Symbol: symbol}, t), found
}

func (f frameState) Instructions() []instruction.Instruction {
	code, _ := f.instructions()
	return code
}
