package stack

import (
	"cmp"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/debug/program"
	"cairn/engine/internal/values/variable"
)

// CallSite is a call in a function.
type CallSite struct {
	ReturnPC  arch.Addr
	Caller    string
	Callee    string // Empty for a call through a pointer whose target is not known.
	File      string
	Line      int
	Tail      bool
	Inlined   bool                // The callee's code is in the caller's, so there is no call at run time.
	Active    bool                // The frame is in this call.
	Arguments []variable.Variable // Of the active call, as far as the compiler recorded them or the code shows.
}

// CallSites lists the calls that the frame's function makes, by address. Only optimised code records them all.
func (f Frame) CallSites() []CallSite {
	sites := slices.Clone(f.staticCalls())
	active := f.activeCall()
	if active == nil {
		return sites
	}
	i, listed := slices.BinarySearchFunc(sites, active.ReturnPC, func(site CallSite, pc arch.Addr) int { return cmp.Compare(site.ReturnPC, pc) })
	if listed && !active.Inlined {
		sites[i] = *active
		return sites
	}
	return slices.Insert(sites, i, *active)
}

// IncomingCall gives the call that led to this frame, or nil for the outermost.
func (f Frame) IncomingCall() *CallSite {
	index := f.Index + 1
	if f.Kind != Interpreted && f.Kind != Inlined {
		index = f.Stack.callerOf(f.Index)
	}
	if index == f.Stack.Len() {
		return nil
	}
	caller := f.Stack.Frame(index)
	caller.Style = f.Style
	return caller.activeCall()
}

// staticCalls lists the calls in a place's own function, leaving out those in code inlined into it.
func (p *Place) staticCalls() []CallSite {
	return p.calls.Get(func() (sites []CallSite) {
		if !p.entry.Valid() {
			return nil
		}
		for _, site := range p.code.CallSites() {
			if call := (program.Call{CallSite: site, Caller: p.code.Function}); site.Within == p.entry.Entry {
				line := p.code.LineAt(p.code.Module.Bias.ToFile(call.PC().Within()), []dwarf.Scope{p.entry})
				sites = append(sites, CallSite{
					ReturnPC: call.PC().Addr, Caller: p.Function, Callee: calleeName(site), File: line.Path, Line: line.Number, Tail: site.Tail,
				})
			}
		}
		return sites
	})
}

func calleeName(site *dwarf.CallSite) string {
	if !site.Callee().Valid() {
		return ""
	}
	return printable.String(functionName(site.Callee()))
}

// activeCall describes the call that the frame is in, or is nil where it was not making one.
func (f Frame) activeCall() *CallSite {
	if f.Index == 0 {
		return nil
	}
	inner := f.Stack.Place(max(f.Stack.innerOf(f.Index), 0))
	site := &CallSite{ReturnPC: f.PC.Addr, Caller: f.Title(), Callee: inner.Function, File: f.File, Line: f.Line, Active: true}
	if inner.Kind == Inlined {
		site.Inlined = true
		return site
	}
	site.Tail = f.Stack.frames.at(f.Index).gone
	if !f.PC.Return && !site.Tail && f.Kind != Interpreted {
		return nil
	}
	call, recorded := f.call()
	var parameters []declaration // Where the call went elsewhere first, its arguments are not those of the frame beneath.
	s := f.Stack.scopeAt(f.Index).seeking(anywhere)
	if inner.entry.Valid() && s.wentTo(inner).err == nil {
		parameters = inner.declarations().parameters
	} else if recorded {
		site.Callee = cmp.Or(calleeName(call.CallSite), site.Callee)
	}
	site.Arguments = f.arguments(s, inner, parameters)
	if !recorded && !slices.ContainsFunc(site.Arguments, func(v variable.Variable) bool { return v.Unavailable == "" }) {
		site.Arguments = nil
	}
	return site
}

// arguments gives each parameter's argument, and then those that only have a register to go by.
func (f Frame) arguments(s *scope, callee *Place, parameters []declaration) (shown []variable.Variable) {
	a := s.Memory.Arch
	parameters = slices.Clone(parameters)
	for _, argument := range s.place.recordedArguments() {
		reg, inRegister := expr.SoleRegister(argument.Location.Program(), a)
		if inRegister && !slices.ContainsFunc(parameters, func(d declaration) bool { return d.arrivesIn(reg, a) }) {
			word := dwarf.PointerTo(dwarf.VoidType, a.WordSize)
			parameters = append(parameters, declaration{name: "$" + a.RegisterName(reg), t: word, passedIn: reg, inRegister: true})
		}
	}
	for i := range parameters {
		d := &parameters[i]
		passed := s.fromRegisters(d, func(reg arch.Reg, size int) passedValue {
			if !s.place.passes(d, callee) {
				return passedValue{err: errNotRecorded}
			}
			return s.argumentOfCall(expr.Argument{Register: reg}, size)
		})
		argument := f.showFound(d, passed)
		if argument == nil {
			argument = new(f.show(d.name, s.Missing(d.t, errNotRecorded)))
		}
		argument.When = 0
		shown = append(shown, *argument)
	}
	return shown
}
