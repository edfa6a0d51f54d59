package program

import (
	"cmp"
	"debug/elf"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/image/module"
)

// maxTailSteps bounds a search through tail calls. Past it nothing is claimed.
const maxTailSteps = 4096

// Call is a call site in a function.
type Call struct {
	*dwarf.CallSite
	Caller Function
}

// PC is where a frame that makes the call stands.
func (c Call) PC() arch.PC {
	return arch.PC{Addr: c.Caller.Module.Bias.ToProcess(c.Addr), Return: !c.AtJump}
}

type nameIn struct {
	name     string
	from, to *module.Module
}

// Callees lists the functions that a direct call may go to: more than one where symbols share its name, and none where
// that is not known. If the call seems to have reached a function, naming that spares most of the search.
func (p *Program) Callees(call Call, reached Function) []arch.Addr {
	callee := call.Callee()
	if f := callee.AsFunction(); f != nil {
		return []arch.Addr{call.Caller.Module.Bias.ToProcess(f.Start)}
	}
	name := cmp.Or(callee.LinkageName(), callee.Name())
	if name == "" {
		return nil
	}
	return p.named.Get(nameIn{name, call.Caller.Module, reached.Module}, func() []arch.Addr {
		own := functionsNamed(name, call.Caller.Module, true)
		if reached.Module != nil && reached.Module != call.Caller.Module {
			return append(own, functionsNamed(name, reached.Module, false)...)
		}
		return own
	})
}

func functionsNamed(name string, m *module.Module, local bool) (found []arch.Addr) {
	for _, symbol := range m.Named(name) {
		if addr := m.Bias.ToProcess(symbol.Addr); symbol.Type == elf.STT_FUNC && (local || !symbol.Local) && !slices.Contains(found, addr) {
			found = append(found, addr)
		}
	}
	return found
}

// CalleesAnywhere is Callees with a search of every module where the likely ones have no such function.
func (p *Program) CalleesAnywhere(call Call, reached Function) []arch.Addr {
	found := p.Callees(call, reached)
	if len(found) > 0 || !call.Callee().Valid() {
		return found
	}
	name := cmp.Or(call.Callee().LinkageName(), call.Callee().Name())
	return p.named.Get(nameIn{name: name}, func() (found []arch.Addr) {
		for _, m := range p.searchOrder(nil) {
			if binary := m.Binary(); binary != nil && binary.Mentions(name+"\x00") {
				found = append(found, functionsNamed(name, m, false)...)
			}
		}
		return found
	})
}

// tailCallsOf lists the tail calls of the function entered at addr, and whether the list is known to be whole.
func (p *Program) tailCallsOf(addr arch.Addr) (calls []Call, whole bool) {
	f := p.CodeAt(addr).Function
	if f.Function == nil || f.Address() != addr || !f.ListsTailCalls() {
		return nil, false
	}
	for _, site := range f.CallSites() {
		if site.Tail {
			calls = append(calls, Call{site, f})
		}
	}
	return calls, true
}

// chain is what all paths of tail calls between two functions have in common.
type chain struct {
	first, last []Call // The calls that they all begin and end with.
	paths       int
}

// TailCalls gives the tail calls, outermost first, by which a call to one of targets must have come to callee.
// Where several paths lead there, they are only those that all share at either end.
func (p *Program) TailCalls(targets []arch.Addr, callee Function) []Call {
	if len(targets) == 0 || slices.Contains(targets, callee.Address()) {
		return nil
	}
	found := p.chains.Get([2]arch.Addr{targets[0], callee.Address()}, func() chain {
		s := chainSearch{Program: p, callee: callee}
		if !s.from(targets) {
			return chain{}
		}
		return s.chain
	})
	if found.paths <= 1 {
		return found.first
	}
	return slices.Concat(found.first, found.last)
}

type chainSearch struct {
	*Program
	chain
	callee   Function
	path     []Call
	shortest int
	steps    int
}

// from follows every path from targets, and reports whether none leads into the unknown.
func (s *chainSearch) from(targets []arch.Addr) bool {
	if slices.Contains(targets, s.callee.Address()) {
		s.arrive()
		return true
	}
	for _, target := range targets {
		calls, whole := s.tailCallsOf(target)
		s.steps += 1 + len(calls)
		if !whole || s.steps > maxTailSteps {
			return false
		}
		for _, call := range calls {
			if slices.Contains(s.path, call) {
				continue
			}
			s.path = append(s.path, call)
			if !s.from(s.CalleesAnywhere(call, s.callee)) {
				return false
			}
			s.path = s.path[:len(s.path)-1]
		}
	}
	return len(targets) > 0
}

func (s *chainSearch) arrive() {
	s.paths++
	if s.paths == 1 {
		s.first, s.last, s.shortest = slices.Clone(s.path), slices.Clone(s.path), len(s.path)
		return
	}
	head, tail := 0, 0
	s.shortest = min(s.shortest, len(s.path))
	for head < min(len(s.first), len(s.path)) && s.first[head] == s.path[head] {
		head++
	}
	for tail < min(len(s.last), s.shortest-head) && s.last[len(s.last)-1-tail] == s.path[len(s.path)-1-tail] {
		tail++
	}
	s.first, s.last = s.first[:head], s.last[len(s.last)-tail:]
}

// MayReenter reports whether a function might reach itself by tail calls. Its caller's arguments could then be another call's.
func (p *Program) MayReenter(f Function) bool {
	return p.reentrant.Get(f, func() bool {
		queue := []arch.Addr{f.Address()}
		for i := 0; i < len(queue); i++ {
			calls, whole := p.tailCallsOf(queue[i])
			if !whole || i > maxTailSteps {
				return true
			}
			for _, call := range calls {
				targets := p.CalleesAnywhere(call, f)
				if len(targets) == 0 || slices.Contains(targets, f.Address()) {
					return true
				}
				for _, target := range targets {
					if !slices.Contains(queue, target) {
						queue = append(queue, target)
					}
				}
			}
		}
		return false
	})
}
