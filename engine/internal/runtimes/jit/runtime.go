package jit

import (
	"sync/atomic"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/stack"
	"cairn/engine/internal/values/variable"
	"cairn/engine/unwind"
)

// Runtime claims generated code for its sources. Nothing is looked for until a frame stands in some.
type Runtime struct {
	Host
	Find func(*Host) []Source
	// Precompiled, if not nil, tells the modules whose code the sources may know too.
	Precompiled func(*module.Module) bool

	sources lazy.Value[[]Source]
	needed  atomic.Bool
}

func (r *Runtime) find() []Source {
	r.needed.Store(true)
	return r.Find(&r.Host)
}

// OpenFiles is for stack.FileUser. Sources that no frame has needed have no values either.
func (r *Runtime) OpenFiles() {
	if !r.needed.Load() {
		return
	}
	for _, source := range r.sources.Get(r.find) {
		if user, uses := source.(stack.FileUser); uses {
			user.OpenFiles()
		}
	}
}

func (r *Runtime) methodAt(addr arch.Addr) *Method {
	if m := r.Modules.At(addr); !r.IsGenerated(addr) && (m == nil || r.Precompiled == nil || !r.Precompiled(m)) {
		return nil
	}
	for _, source := range r.sources.Get(r.find) {
		if method := source.MethodAt(addr); method != nil {
			return method
		}
	}
	return nil
}

// Procedure is for stack.Claimer.
func (r *Runtime) Procedure(addr arch.Addr) *unwind.Procedure {
	method := r.methodAt(addr)
	if method == nil {
		return nil
	}
	return &unwind.Procedure{Name: method.Name, Start: method.Start, End: method.End, States: method.States, Runtime: true}
}

// Places is for stack.Claimer.
func (r *Runtime) Places(pc arch.PC, _ stack.Kind) []*stack.Place {
	method := r.methodAt(pc.Within())
	if method == nil {
		return nil
	}
	position := method.PositionAt(pc.Within())
	place := &stack.Place{
		Site: stack.Site{Function: method.Name, File: position.Line.Path, Line: position.Line.Number, Language: method.Language, Library: method.IsPlumbing()},
		PC:   pc, Kind: stack.JIT, Module: r.Modules.At(pc.Within()), NameIsGuess: method.MayBeStale, Checksum: position.Line.MD5, Scope: scope{method},
	}
	if position.Offset != NoOffset {
		place.Bytecode = &position.Offset
	}
	return []*stack.Place{place}
}

// scope reads a method's variables.
type scope struct{ *Method }

func (s scope) read(f stack.Frame) (parameters, locals []variable.Variable) {
	if s.Variables == nil {
		return nil, nil
	}
	return s.Variables(new(f.Cursor()), f.PC.Within(), f.Style)
}

func (s scope) Parameters(f stack.Frame) []variable.Variable {
	parameters, _ := s.read(f)
	return parameters
}

func (s scope) Locals(f stack.Frame) []variable.Variable {
	_, locals := s.read(f)
	return locals
}
