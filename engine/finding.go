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
	// Cause tells it from others of its kind in the same function, as an assertion's condition does. It is the same in every run.
	Cause    string
	Threads  []*Thread // Goroutines, where the finding is about those.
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
	found := s.goFailure()
	if found == nil {
		found = s.nativeFailures()
	}
	// A hung program is often ended by a signal from outside, which is then the lesser news.
	if deadlocks := c.Deadlocks(); len(found) > 0 && found[0].Kind == diagnose.Signal {
		found = append(deadlocks, found...)
	} else {
		found = append(found, deadlocks...)
	}
	for _, f := range found {
		finding := Finding{Kind: string(f.Kind), Summary: f.Summary(true), Redacted: f.Summary(false), Cause: Printable(f.Cause)}
		for _, t := range f.Threads {
			finding.Threads = append(finding.Threads, t.(diagnosed).Thread)
		}
		for _, e := range f.Evidence {
			finding.Evidence = append(finding.Evidence, Evidence{e.Text, e.Thread.(diagnosed).Thread, e.Frame})
		}
		findings = append(findings, finding)
	}
	return findings
}

func (s *Snapshot) nativeFailures() (found []diagnose.Finding) {
	c := s.caseOf()
	if s.Crash != nil {
		return c.Crash()
	}
	for _, t := range c.Threads { // A crash handler that hangs leaves a live process.
		found = append(found, c.Handled(t)...)
	}
	return found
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
	waiting, _ := reading(t.snapshot, func() string { return Printable(t.snapshot.caseOf().Waiting(diagnosed{t})) })
	return waiting
}

func (s *Snapshot) handlesCrash(t *Thread, interrupted int) bool {
	handles, _ := reading(s, func() bool { _, found := s.caseOf().FailureAt(diagnosed{t}, interrupted); return found })
	return handles
}

func (s *Snapshot) caseOf() *diagnose.Case {
	return s.diagnosis.Get(func() *diagnose.Case {
		c := &diagnose.Case{Process: s.process, Program: s.program, Memory: s.memory}
		for _, t := range s.threads {
			c.Threads = append(c.Threads, diagnosed{t})
		}
		return c
	})
}

// diagnosed presents a thread to the diagnosis.
type diagnosed struct{ *Thread }

func (t diagnosed) ID() int                   { return t.Thread.ID }
func (t diagnosed) Registers() arch.Registers { return t.registers }
func (t diagnosed) Len() int                  { return t.Stack().Len() }
func (t diagnosed) Focus() int                { return t.Stack().Focus() }
func (t diagnosed) IsSignal(index int) bool   { return t.Stack().Place(index).Kind == Signal }

func (t diagnosed) OwnFrame(start int) (int, bool) { return t.Stack().ownFrame(start) }

func (t diagnosed) Frame(index int) diagnose.Frame {
	f := t.Stack().Frame(index)
	frame := diagnose.Frame{
		Function: f.Function, Title: f.Title(), File: f.File, Line: f.Line, PC: f.pc, SP: f.SP, CFA: f.CFA,
		Library: f.Library, Guessed: f.FoundBy.IsGuess(), State: frameState{f},
	}
	if declared := f.scope.Declared(); declared.Path == f.File {
		frame.FirstLine = declared.Number
	}
	if f.Module != nil {
		frame.Module = f.Module.module
	}
	return frame
}

func (t diagnosed) Recursion() (start, period, repeats int) {
	longest := t.Stack().LongestCycle()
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
