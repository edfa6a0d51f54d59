package hotspot

import (
	"cairn/engine/arch"
	"cairn/engine/internal/stack"
	"cairn/engine/unwind"
)

// Procedure is for stack.Claimer.
func (rt *Runtime) Procedure(addr arch.Addr) *unwind.Procedure {
	if v := rt.vm(); v != nil {
		return v.procedure(addr)
	}
	return nil
}

// procedure gives a way to step only where the runtime's records have one. The walker finds the others.
func (v *vm) procedure(addr arch.Addr) *unwind.Procedure {
	pc := arch.PC{Addr: addr + 1, Return: true}
	s := v.siteAt(pc)
	if s.blob == nil {
		return nil
	}
	procedure := &unwind.Procedure{Name: s.blob.name, Start: s.blob.code.start, End: s.blob.code.end, Runtime: true}
	if s.blob.compiled != nil {
		procedure.Name = s.blob.compiled.method.site.Function
	}
	switch {
	case v.cache.interpreter.has(addr):
		if s.role != inEntry || v.followsCall(pc.Addr) {
			procedure.States = unwind.States(v.interpretedRule())
		}
	case !s.recorded:
	case pc.Addr == v.cache.entryReturn:
		procedure.States = unwind.States(v.entryRule())
	case s.blob.isUpcall():
		procedure.States = unwind.States(v.linkedRule())
	default:
		procedure.States = unwind.States(v.sizedRule(s.blob.frameSize))
	}
	return procedure
}

// Step is for stack.Stepper.
func (rt *Runtime) Step(t *stack.Thread, next stack.Step) stack.Step {
	if w := rt.walker(t, next); w != nil {
		return w.step
	}
	return next
}

// walker gives nil where there is no JVM, and for the tasks of other runtimes.
func (rt *Runtime) walker(t *stack.Thread, next stack.Step) *walker {
	v := rt.vm()
	if v == nil || t.Task != nil && t.Task.Runtime != taskRuntime {
		return nil
	}
	return v.newWalker(rt.javaThreadOf(t), rt.frozenOf(t), next)
}

// Places is for stack.Claimer.
func (rt *Runtime) Places(pc arch.PC, _ stack.Kind) []*stack.Place {
	v := rt.vm()
	if v == nil {
		return nil
	}
	s := v.siteAt(pc)
	stub := func(name string) []*stack.Place {
		return []*stack.Place{{Site: stack.Site{Function: "(stub) " + name}, PC: pc, Kind: stack.JIT, Machinery: true}}
	}
	switch b := s.blob; {
	case b == nil:
		return nil
	case v.cache.interpreter.has(pc.Within()):
		return []*stack.Place{{Site: stack.Site{Function: "(interpreter)"}, PC: pc, Kind: stack.JIT, Machinery: true, StandIn: true}}
	case pc.Addr == v.cache.entryReturn:
		return stub("call of Java")
	case b.compiled == nil:
		places := stub(b.name)
		places[0].StandIn = b.deoptimises()
		return places
	case b.compiled.typeCheck.has(pc.Within()):
		return stub("inline cache check")
	case b.compiled.callStubs.has(pc.Within()):
		return stub("call of the interpreter")
	case s.scopes == nil:
		m, why := b.compiled.method, errUnrecorded
		if m.native {
			why = errNative
		}
		return []*stack.Place{rt.compiledPlace(pc, stack.JIT, scope{method: m, bci: unknownBCI}, func(stack.Frame) activation { return nowhere{why} })}
	}
	var places []*stack.Place
	for _, own := range s.scopes {
		places = append(places, rt.compiledPlace(pc, stack.Inlined, own, func(f stack.Frame) activation { return rt.compiledCall(f, own) }))
	}
	places[len(places)-1].Kind = stack.JIT
	return places
}

func (rt *Runtime) compiledPlace(pc arch.PC, kind stack.Kind, own scope, open func(stack.Frame) activation) *stack.Place {
	return &stack.Place{Site: own.method.siteAt(own.bci), PC: pc, Kind: kind, Scope: frameScope{rt, own.method, own.bci, open}}
}

// compiledCall opens a compiled frame, with its callee in case that has put its registers away.
func (rt *Runtime) compiledCall(f stack.Frame, own scope) activation {
	var callee *unwind.Cursor
	for i := f.Index - 1; i >= 0 && callee == nil; i-- {
		if inner := f.Stack.Frame(i); inner.SP != f.SP {
			callee = new(inner.Cursor())
		}
	}
	frozen := chunkAt(rt.frozenOf(f.Stack.Thread), f.SP)
	return rt.vm().compiledCall(new(f.Cursor()), callee, own, frozen != nil && frozen.narrow)
}

// Expand is for stack.Expander.
func (rt *Runtime) Expand(t *stack.Thread) func(*stack.Place, unwind.Cursor) []stack.Logical {
	w := rt.walker(t, nil)
	if w == nil {
		return nil
	}
	logical := func(m *method, bci int, call activation) stack.Logical {
		return stack.Logical{Site: m.siteAt(bci), Scope: frameScope{rt, m, bci, func(stack.Frame) activation { return call }}}
	}
	return func(host *stack.Place, c unwind.Cursor) (frames []stack.Logical) {
		if host.Kind != stack.JIT || host.Language != "" {
			return nil
		}
		if f, found := w.interpretedFrame(&c); found {
			return []stack.Logical{logical(f.method, f.bci, w.interpretedCall(f))}
		}
		if d := w.deoptimisation(&c, w.siteAt(c.PC())); d != nil {
			for _, own := range d.scopes {
				frames = append(frames, logical(own.method, own.bci, nowhere{errRebuilding}))
			}
		}
		return frames
	}
}

func (w *walker) interpretedCall(f interpreted) inInterpreter {
	frozen := w.chunkAt(f.fp)
	return inInterpreter{w.vm, f, frozen != nil && frozen.narrow}
}
