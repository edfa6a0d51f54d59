// Package v8 reads the JavaScript frames of Node, in every tier, by the constants that V8 exports for debuggers.
// It needs no flags, no debug information and no symbols but the exported ones.
package v8

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/image/objfile"
	"cairn/engine/internal/stack"
	"cairn/engine/unwind"
)

// Runtime is the V8 that a target may have.
type Runtime struct {
	target *stack.Target
	found  lazy.Value[found]
	names  lazy.Map[arch.Addr, string]
}

type found struct {
	module *module.Module
	heap   *heap // Nil with an error, and without a module.
	err    error
}

// Open is for runtimes.Plugin.
func Open(t *stack.Target) stack.Runtime { return &Runtime{target: t} }

func describesV8(file *objfile.File) bool { return file != nil && file.Mentions("v8dbg_SmiTag") }

func (r *Runtime) find() found {
	return r.found.Get(func() found {
		t := r.target
		i := slices.IndexFunc(t.Modules.All(), func(m *module.Module) bool {
			return (m == t.Modules.Main() || strings.HasPrefix(m.Name, "libnode")) && describesV8(m.Binary())
		})
		if i < 0 {
			return found{}
		}
		m := t.Modules.All()[i]
		h, err := newHeap(m.Binary(), m.Bias)
		if err != nil {
			return found{module: m, err: err}
		}
		var sizes lazy.Value[[3][]byte]
		var counts lazy.Value[opcodes]
		h.memory, h.regionAt = t.Memory, t.Memory.RegionAt
		h.sizes = func() [3][]byte { return sizes.Get(func() [3][]byte { return findSizes(m.Binary()) }) }
		h.opcodes = func() opcodes { return counts.Get(func() opcodes { return findOpcodes(m.Binary()) }) }
		return found{module: m, heap: h}
	})
}

// heap gives nil where there is no V8 that can be read.
func (r *Runtime) heap() *heap { return r.find().heap }

// Problems is for stack.Runtime.
func (r *Runtime) Problems() []string {
	if err := r.find().err; err != nil {
		return []string{fmt.Sprintf("JavaScript frames are missing: %v.", err)}
	}
	return nil
}

// builtinAt is the heap's, but for the assembly that may lie just before the builtins.
func (r *Runtime) builtinAt(addr arch.Addr) arch.Addr {
	original := r.heap().builtinAt(addr)
	if original == 0 {
		return 0
	}
	if name := r.builtinName(original); name != "" && !strings.HasPrefix(name, "Builtins_") {
		return 0
	}
	return original
}

func (r *Runtime) builtinName(original arch.Addr) string {
	return r.names.Get(original, func() string {
		symbol, _ := r.find().module.SymbolAt(original)
		if strings.HasPrefix(symbol.Name, "v8_") { // It marks the start of all.
			return ""
		}
		return symbol.Name
	})
}

// Procedure is for stack.Claimer. All of V8's frames are linked by their pointers, and keep no other register.
func (r *Runtime) Procedure(addr arch.Addr) *unwind.Procedure {
	h := r.heap()
	if h == nil {
		return nil
	}
	p := &unwind.Procedure{Start: addr, End: addr + 1, Runtime: true}
	if c := h.codeAt(addr); c != nil {
		p.Start, p.End = c.start, c.start+arch.Addr(len(c.instructions))
	} else if original := r.builtinAt(addr); original == 0 {
		return nil
	} else if symbol, named := r.find().module.SymbolAt(original); named && symbol.Size > 0 {
		p.Start = addr - (original - r.find().module.Bias.ToProcess(symbol.Addr))
		p.End = p.Start + arch.Addr(symbol.Size)
	}
	a := processor
	state := unwind.State{Start: p.Start, End: p.End, CFA: unwind.Rule{Kind: unwind.Is, Base: a.FP, Offset: 2 * word}, Return: a.Return}
	state.Save(a.PC, -word)
	state.Save(a.FP, -2*word)
	for _, reg := range calleeSaved {
		state.Set(unwind.Rule{Reg: reg, Kind: unwind.Undefined})
	}
	p.States = unwind.States(state)
	return p
}

// calleeSaved are the registers that C++ keeps across a call, besides the frame pointer.
var calleeSaved = []arch.Reg{3, 12, 13, 14, 15}

// Places is for stack.Claimer.
func (r *Runtime) Places(pc arch.PC, kind stack.Kind) (places []*stack.Place) {
	h := r.heap()
	if h == nil {
		return nil
	}
	standIn := &stack.Place{PC: pc, Kind: kind, Machinery: true, StandIn: true}
	c := h.codeAt(pc.Within())
	if c == nil {
		original := r.builtinAt(pc.Within())
		if original == 0 {
			return nil
		}
		standIn.Function, standIn.Module = cmp.Or(r.builtinName(original), "(V8 builtin)"), r.target.Modules.At(pc.Within())
		return []*stack.Place{standIn}
	}
	if c.tier == optimised {
		for _, site := range h.optimisedSites(c, pc) {
			places = append(places, &stack.Place{Site: site, PC: pc, Kind: stack.Inlined})
		}
	}
	if places == nil {
		// It shows unless its frame names a function, as it may be where the time goes.
		standIn.Function, standIn.Kind, standIn.Machinery, standIn.Library = h.title(c), stack.JIT, false, true
		standIn.StandIn = c.tier != optimised
		return []*stack.Place{standIn}
	}
	places[len(places)-1].Kind = stack.JIT
	return places
}

// Role is for stack.Owner. What only passes calls between C++ and JavaScript is machinery; what does work, such as the collector, shows.
func (r *Runtime) Role(place *stack.Place) stack.Role {
	if place.Module == nil || place.Module != r.find().module {
		return stack.Foreign
	}
	name := strings.TrimPrefix(strings.TrimPrefix(place.Function, "v8::internal::"), "(anonymous namespace)::")
	glue := []string{"Invoke", "Execution::", "v8::Function::Call", "v8::Function::NewInstance", "Builtin_HandleApi", "HandleApiCall", "FunctionCallbackArguments::"}
	if r.heap() != nil && slices.ContainsFunc(glue, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
		return stack.Machinery
	}
	return stack.Library
}
