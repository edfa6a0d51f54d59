package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/diagnose"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/runtimes/golang"
	"cairn/engine/internal/values/variable"
	"cairn/engine/unwind"
)

// goRuntime is what is known of the Go runtime in a snapshot. Delve is loaded when first needed.
type goRuntime struct {
	module     lazy.Value[*module.Module]
	program    lazy.Value[outcome[*golang.Program]]
	goroutines lazy.Value[outcome[[]*Thread]]
	table      lazy.Value[*golang.Table]
}

type outcome[T any] struct {
	value T
	err   error
}

func (s *Snapshot) goModule() *module.Module { return s.golang.module.Get(s.modules.Go) }

// goProgram is for a snapshot that has a Go module. It runs within read.
func (s *Snapshot) goProgram() (*golang.Program, error) {
	loaded := s.golang.program.Get(func() outcome[*golang.Program] {
		defer s.busy("Reading the Go program " + s.goModule().Name)()
		program, err := golang.Load(s.process, s.memory, s.goModule())
		return outcome[*golang.Program]{program, err}
	})
	return loaded.value, loaded.err
}

func (s *Snapshot) goProblems() []string {
	if err := s.golang.goroutines.Get(s.listGoroutines).err; err != nil {
		return []string{sentence(err.Error())}
	}
	return nil
}

// leadThroughGo makes the threads' stacks cross the switches of a Go runtime, if there is one.
func (s *Snapshot) leadThroughGo() {
	for i, t := range s.threads {
		plain := t.walk
		t.walk = func() *Stack {
			if s.goModule() == nil || s.process.Threads[i].Missing != "" {
				return plain()
			}
			return t.stackFrom(s.space.Start(t.registers), t.goStep(func() (*golang.Goroutine, error) { return s.goroutineOn(t) }))
		}
	}
}

func (s *Snapshot) goroutineOn(t *Thread) (*golang.Goroutine, error) {
	program, err := s.goProgram()
	if err != nil {
		return nil, err
	}
	return program.On(t.ID), nil
}

func (t *Thread) goStep(goroutine func() (*golang.Goroutine, error)) func(*unwind.Cursor) error {
	s := t.snapshot
	nameAt := func(pc arch.PC) (string, bool) {
		places := s.placesAt(pc, Normal)
		host := places[len(places)-1]
		return strings.TrimSuffix(host.Function, ".abi0"), host.isGo()
	}
	return (&golang.Walker{Memory: s.memory, NameAt: nameAt, Goroutine: goroutine, Registers: t.registers}).Step
}

func (p *Place) isGo() bool {
	_, hasValues := p.foreign.(goValues)
	return hasValues
}

// goTable gives Go's own table for a module that has no debug information, or nil. It runs within read.
func (s *Snapshot) goTable(m *module.Module) *golang.Table {
	if m == nil || m != s.goModule() || m.DWARF() != nil {
		return nil
	}
	return s.golang.table.Get(func() *golang.Table { return golang.ReadTable(m) })
}

// strippedGoPlaces gives the places at an address in a Go program with no debug information, or nil.
func (s *Snapshot) strippedGoPlaces(pc arch.PC, kind Kind) (places []*Place) {
	m := s.modules.At(pc.Within())
	for _, at := range s.goTable(m).At(pc.Within()) {
		place := &Place{
			PC: pc.Addr, Kind: Inlined, Function: Printable(at.Function), File: at.File, Line: at.Line, Module: s.moduleOf(m),
			pc: pc, code: s.program.CodeAt(pc.Within()), foreign: goValues{},
		}
		place.Library = isPlumbing(place)
		places = append(places, place)
	}
	if places != nil {
		host := places[len(places)-1]
		host.Kind, host.Library = kind, host.Library || kind == Signal
	}
	return places
}

// Goroutines lists a Go program's goroutines, the crashed one first. For any other program there are none.
// With an error, the list is those that could be read. Problems has the error too.
func (s *Snapshot) Goroutines() ([]*Thread, error) {
	listed, err := reading(s, func() outcome[[]*Thread] { return s.golang.goroutines.Get(s.listGoroutines) })
	return slices.Clip(listed.value), errors.Join(err, listed.err)
}

func (s *Snapshot) listGoroutines() (listed outcome[[]*Thread]) {
	if s.goModule() == nil {
		return listed
	}
	program, err := s.goProgram()
	if err != nil {
		listed.err = fmt.Errorf("goroutines and Go values are missing: %w", err)
		return listed
	}
	threads := map[int]*Thread{}
	for _, t := range s.threads {
		threads[t.ID] = t
	}
	var all []*golang.Goroutine
	all, listed.err = program.Goroutines()
	notes := map[[2]Addr]string{} // Goroutines come in crowds.
	for _, g := range all {
		kind := [2]Addr{g.Creator, g.LabelSet}
		if _, known := notes[kind]; !known {
			notes[kind] = s.goroutineNote(g)
		}
		listed.value = append(listed.value, s.newGoroutine(g, threads[g.Thread], notes[kind]))
	}
	slices.SortFunc(listed.value, func(a, b *Thread) int {
		if a.Crashed != b.Crashed {
			return map[bool]int{true: -1, false: 1}[a.Crashed]
		}
		return cmp.Compare(a.ID, b.ID)
	})
	return listed
}

// goroutineNote gives a goroutine's creator and labels.
func (s *Snapshot) goroutineNote(g *golang.Goroutine) string {
	var notes []string
	if creator := s.placesAt(arch.PC{Addr: g.Creator, Return: true}, Normal)[0]; g.ID != 1 && creator.File != "" {
		notes = append(notes, fmt.Sprintf("created by %s at %s:%d", creator.Function, filepath.Base(creator.File), creator.Line))
	}
	labels := g.Labels()
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		notes = append(notes, fmt.Sprintf("%s=%q", key, labels[key]))
	}
	return Printable(strings.Join(notes, ", "))
}

// newGoroutine makes a Thread of a goroutine. host is the kernel's thread that is running it, or nil.
func (s *Snapshot) newGoroutine(g *golang.Goroutine, host *Thread, note string) *Thread {
	t := &Thread{ID: g.ID, State: g.State, Note: note, Goroutine: true, host: host, snapshot: s, registers: arch.Registers{Arch: s.Arch}}
	if host != nil {
		t.Crashed, t.Syscall, t.registers = host.Crashed, host.Syscall, host.registers
		t.Note = strings.TrimSuffix(fmt.Sprintf("on thread %d, %s", host.ID, note), ", ")
	}
	t.walk = func() *Stack {
		cursor := s.space.Start(t.registers)
		if host == nil {
			if err := g.Resume(&cursor); err != nil {
				return &Stack{Thread: t, StoppedEarly: err.Error()}
			}
		}
		return t.stackFrom(cursor, t.goStep(func() (*golang.Goroutine, error) { return g, nil }))
	}
	return t
}

// KernelThread gives the kernel's thread that is running a goroutine, or nil. Any other thread is its own.
func (t *Thread) KernelThread() *Thread {
	if t.Goroutine {
		return t.host
	}
	return t
}

// goFailure gives the panic or the fatal error by which a Go runtime ended the program, if it did. It runs within read.
func (s *Snapshot) goFailure() []diagnose.Finding {
	if s.Crash == nil || s.goModule() == nil {
		return nil
	}
	if finding, found := s.caseOf().GoFailure(diagnosedGo{s}); found {
		return []diagnose.Finding{finding}
	}
	return nil
}

// diagnosedGo presents the Go runtime to the diagnosis.
type diagnosedGo struct{ snapshot *Snapshot }

func (d diagnosedGo) Goroutines() (list []diagnose.Thread) {
	goroutines, _ := d.snapshot.Goroutines()
	for _, g := range goroutines {
		list = append(list, diagnosed{g})
	}
	return list
}

func (d diagnosedGo) On(t diagnose.Thread) diagnose.Thread {
	goroutines, _ := d.snapshot.Goroutines()
	if i := slices.IndexFunc(goroutines, func(g *Thread) bool { return g.host == t.(diagnosed).Thread }); i >= 0 {
		return diagnosed{goroutines[i]}
	}
	return nil
}

func (d diagnosedGo) Panic(t diagnose.Thread) (message string, addr Addr) {
	if g, _ := d.snapshot.goroutineOn(t.(diagnosed).Thread); g != nil {
		return g.Panic()
	}
	return "", 0
}

func (d diagnosedGo) FunctionAt(addr Addr) string {
	if d.snapshot.modules.At(addr) != d.snapshot.goModule() {
		return ""
	}
	places := d.snapshot.placesAt(arch.PC{Addr: addr}, Normal)
	return places[len(places)-1].Function
}

// goValues has Delve read a Go frame's variables.
type goValues struct{}

func (goValues) parameters(f *Frame) []variable.Variable {
	return f.throughDelve((*golang.Program).Parameters)
}

func (goValues) locals(f *Frame) []variable.Variable { return f.throughDelve((*golang.Program).Locals) }

// evaluateGo runs within read.
func (f *Frame) evaluateGo(expression string) (variable.Variable, bool) {
	if !f.isGo() {
		return variable.Variable{}, false
	}
	found := f.throughDelve(func(p *golang.Program, frame *golang.Frame) []variable.Variable { return p.Evaluate(frame, expression) })
	if len(found) == 0 {
		return variable.Variable{Name: expression, Unavailable: "Go values cannot be read in this program"}, true
	}
	return found[0], true
}

// throughDelve gives nothing where Delve cannot read the program, which Problems explains.
func (f *Frame) throughDelve(read func(*golang.Program, *golang.Frame) []variable.Variable) []variable.Variable {
	s := f.snapshot()
	if f.Kind == Signal || f.Module == nil || f.Module.module != s.goModule() {
		return nil
	}
	program, err := s.goProgram()
	if err != nil {
		return nil
	}
	return read(program, &golang.Frame{Cursor: f.cursor(), Inlined: slices.Index(s.placesAt(f.pc, Normal), f.Place), Style: f.style})
}
