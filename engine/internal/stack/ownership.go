package stack

import (
	"debug/dwarf"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/code/instruction"
	info "cairn/engine/internal/debug/dwarf"
)

// Host gives the frame that an inlined one lies in. Any other is its own.
func (f Frame) Host() Frame { return f.Stack.Frame(f.Stack.functionOf(f.Index)) }

// SharesCode reports whether two frames stand in the same function, whether or not that has a name.
func (f Frame) SharesCode(other Frame) bool {
	return f.Module == other.Module && f.Host().Function == other.Host().Function && slices.Equal(f.extents(), other.extents())
}

// Owns reports whether the code shows that none of a Rust type's variables in scope, in the frame and up to its host, has been moved or dropped.
// Either no way to this point gives such a value up, or every way on from it gives up as many as there are.
// Only the second is proof, as a move into a struct makes no call.
func (f Frame) Owns(kind *info.Type) (owns, proved bool) {
	code, err := f.Instructions()
	if err != nil || f.code == nil || f.code.Function.Function == nil || !f.PC.Return || f.Index == 0 {
		return false, false
	}
	l := &ledger{Frame: f, kind: kind.QualifiedName(), code: make(map[arch.Addr]*instruction.Instruction, len(code))}
	for i := range code {
		l.code[code[i].Addr] = &code[i]
	}
	for i := f.Host().Index; i >= f.Index; i-- {
		l.own = append(l.own, f.Stack.Place(i).entry.Entry)
	}
	callee := f.Stack.Place(f.Index - 1).entry.Entry
	taken, owed := l.moves(callee) // What the call in progress returns will be given up too.
	for _, v := range f.Objects() {
		if strings.Contains(v.Type.Plain().QualifiedName(), l.kind) && v.Type.Plain().Kind == info.Struct {
			owed++
		}
	}
	proved = taken == 0 && l.givesUp(owed, callee)
	return proved || taken == 0 && l.untouched(code[0].Addr), proved
}

// ledger counts the values of one type that a function's calls take and return.
type ledger struct {
	Frame
	kind string
	code map[arch.Addr]*instruction.Instruction
	own  []info.Entry // The frame's function, and the inlined calls that lead to the frame.
}

// moves counts the values that a function takes for its own, and those that it returns.
func (l *ledger) moves(function info.Entry) (taken, returned int) {
	holds := func(e info.Entry) int {
		if t := e.Type(); t != nil && t.Plain().Kind == info.Struct && strings.Contains(t.Plain().QualifiedName(), l.kind) {
			return 1
		}
		return 0
	}
	if !function.Valid() {
		return 0, 0
	}
	if name := function.Name(); (strings.HasPrefix(name, "drop_in_place<") || strings.HasPrefix(name, "drop_glue<")) && strings.Contains(name, l.kind) {
		return 1, 0
	}
	for _, parameter := range function.Parameters() {
		taken += holds(parameter)
	}
	return taken, holds(function)
}

// route is the state of one way through the code.
type route struct {
	at      arch.Addr
	given   int        // How many more values it has given up than it got.
	counted info.Entry // The last inlined call that changed that. Its instructions may be mixed with others.
}

// advance runs one instruction. It gives no route for a call that never returns, and reports whether the function may be left.
func (l *ledger) advance(p route) (next []route, leaves bool) {
	in := l.code[p.at]
	if in == nil {
		return nil, true
	}
	end, scopes := in.Addr+arch.Addr(in.Size), l.Frame.code.ScopesAt(l.Module.Bias.ToFile(in.Addr))
	depth := 0
	for depth < min(len(scopes), len(l.own)) && scopes[depth].Entry == l.own[depth] {
		depth++
	}
	var callee *Place
	if target := l.target().machineCode().Destination(end); in.Kind == instruction.Call && target != 0 {
		places := l.target().PlacesAt(arch.PC{Addr: target}, Normal)
		callee = places[len(places)-1]
	}
	switch {
	case depth < len(scopes) && scopes[depth].Entry != p.counted:
		if taken, returned := l.moves(scopes[depth].Entry); taken != returned {
			p.given, p.counted = p.given+taken-returned, scopes[depth].Entry
		}
	case depth == len(scopes) && callee != nil:
		taken, returned := l.moves(callee.entry.Entry)
		p.given += taken - returned
	}
	onward, taken := p, p
	onward.at, taken.at = end, in.Target
	switch {
	case in.Kind == instruction.Trap, callee != nil && neverReturns(callee):
		return nil, false
	case in.Kind == instruction.Return, in.Kind == instruction.Unknown:
		return nil, true
	case in.Kind == instruction.Jump:
		return []route{taken}, false
	case in.Kind == instruction.Branch:
		return []route{onward, taken}, false
	}
	return []route{onward}, false
}

func neverReturns(callee *Place) bool {
	return callee.entry.Valid() && callee.entry.Inherited(dwarf.AttrNoreturn).Flag() || callee.Function == "_Unwind_Resume" ||
		strings.HasPrefix(callee.Function, "core::panicking::") || strings.HasSuffix(callee.Function, "_failed")
}

// search visits each state that can be reached from one, until visit refuses. It reports whether it got to them all.
func search(from route, visit func(route) (next []route, allowed bool)) bool {
	const mostStates = 1 << 18
	seen, pending := map[route]bool{from: true}, []route{from}
	for len(pending) > 0 && len(seen) < mostStates {
		next, allowed := visit(pending[len(pending)-1])
		if pending = pending[:len(pending)-1]; !allowed {
			return false
		}
		for _, p := range next {
			if !seen[p] {
				seen[p], pending = true, append(pending, p)
			}
		}
	}
	return len(pending) == 0
}

// untouched reports whether the frame's call can be reached from the function's start, and only without giving a value up.
func (l *ledger) untouched(start arch.Addr) bool {
	reached := false
	whole := search(route{at: start}, func(p route) ([]route, bool) {
		if in := l.code[p.at]; in != nil && p.at+arch.Addr(in.Size) == l.PC.Addr {
			reached = true
			if p.given > 0 {
				return nil, false
			}
		}
		next, _ := l.advance(route{at: p.at})
		for i := range next {
			next[i] = route{at: next[i].at, given: max(p.given, min(next[i].given, 1))}
		}
		in := l.code[p.at]
		return next, in == nil || in.Kind != instruction.Jump || in.Target != 0 // A jump through a table may lead anywhere.
	})
	return whole && reached
}

// givesUp reports whether some way on from the frame's call gives up a number of values, and none leaves the function before it has.
func (l *ledger) givesUp(owed int, callee info.Entry) bool {
	const mostHeld = 4
	done := false
	whole := search(route{at: l.PC.Addr, counted: callee}, func(p route) ([]route, bool) {
		if p.given >= owed {
			done = true
			return nil, true
		}
		next, leaves := l.advance(p)
		return next, !leaves && p.given > -mostHeld
	})
	return whole && done
}
