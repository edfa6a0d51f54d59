package engine

import (
	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/capture/live"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/runtimes/jit"
	"cairn/engine/internal/runtimes/mono"
	"cairn/engine/internal/values/variable"
)

// runtimes is what is known of the generated code in a snapshot. Nothing is looked for until a frame stands in some.
type runtimes struct {
	host    jit.Host
	sources lazy.Value[[]jit.Source]
}

func (s *Snapshot) findRuntimes() (sources []jit.Source) {
	host := &s.runtimes.host
	host.Memory, host.Modules = s.memory, s.modules
	host.AddRegistered()
	if runtime := mono.Find(host); runtime != nil {
		sources = append(sources, runtime)
	}
	return append(sources, host.Logs(s.moment.writer, s.options.JITMaps)...)
}

// writerOf describes a process that has just been captured as the writer of JIT logs.
func writerOf(process *target.Process) jit.Writer {
	writer := jit.Writer{PID: process.PID, Users: process.Users, Running: process.Live}
	if process.Live {
		writer.PID = live.OwnPID(process.PID)
		writer.NoteMoment(process.Root)
	}
	return writer
}

// isGenerated reports whether addr is in executable memory that belongs to no module.
func (s *Snapshot) isGenerated(addr Addr) bool {
	region := s.memory.RegionAt(addr)
	return region != nil && region.Executable && s.modules.At(addr) == nil
}

// methodAt gives the method that a runtime knows at addr, or nil. Code that was registered for debuggers is a module by then.
func (s *Snapshot) methodAt(addr Addr) *jit.Method {
	mayClaim := func() bool {
		m := s.modules.At(addr)
		return m != nil && mono.IsPrecompiled(m.Name) || s.isGenerated(addr)
	}
	if !mayClaim() {
		return nil
	}
	for _, source := range s.runtimes.sources.Get(s.findRuntimes) {
		if method := source.MethodAt(addr); method != nil && mayClaim() {
			return method
		}
	}
	return nil
}

// runtimePlaces gives the places at an address that a runtime claims, innermost first, or nil.
func (s *Snapshot) runtimePlaces(pc arch.PC) []*Place {
	method := s.methodAt(pc.Within())
	if method == nil {
		return nil
	}
	position := method.PositionAt(pc.Within())
	place := &Place{
		PC: pc.Addr, Kind: JIT, Function: Printable(method.Name), NameIsGuess: method.MayBeStale,
		File: position.Line.Path, Line: position.Line.Number,
		Module: s.moduleOf(s.modules.At(pc.Within())), Library: method.IsPlumbing(),
		pc: pc, checksum: position.Line.MD5, foreign: methodVariables{method},
	}
	if position.Offset != jit.NoOffset {
		place.ILOffset = &position.Offset
	}
	return []*Place{place}
}

type methodVariables struct{ *jit.Method }

func (m methodVariables) read(f *Frame) (parameters, locals []variable.Variable) {
	if m.Variables == nil {
		return nil, nil
	}
	return m.Variables(new(f.cursor()), f.pc.Within(), f.style)
}

func (m methodVariables) parameters(f *Frame) []variable.Variable {
	parameters, _ := m.read(f)
	return parameters
}

func (m methodVariables) locals(f *Frame) []variable.Variable {
	_, locals := m.read(f)
	return locals
}

// runtimeProblems says what the runtimes' frames lack. It runs within read.
func (s *Snapshot) runtimeProblems() []string { return s.runtimes.host.Problems() }
