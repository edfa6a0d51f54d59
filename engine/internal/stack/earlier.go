package stack

import (
	"cmp"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/code/dataflow"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/image/objfile"
	"cairn/engine/internal/values/variable"
)

// earlierLocation is where a variable was at a moment by which a place must have been reached.
type earlierLocation struct {
	expr.Program
	*dataflow.Moment
}

// history is what the code shows of a variable before a place.
type history struct {
	locations []earlierLocation
	constant  bool // It cannot have changed since any of those, or since the function was entered.
}

func (p *Place) history(d *declaration) history {
	return d.history.Get(func() history { return history{p.earlierLocations(d), d.isConstant() && !p.isRebound(d)} })
}

// isRebound reports whether a constant is ever what a loop has changed, and elsewhere something else. Tail recursion becomes such a loop.
func (p *Place) isRebound(d *declaration) bool {
	const most = 64
	f := p.function()
	if f == nil {
		return true
	}
	var values []dataflow.Value
	looped, tried := false, 0
	d.Location().Locations(func(l dwarf.Location) {
		tried++
		reg, inRegister := expr.SoleRegister(l.Program, p.Module.Arch)
		for _, addr := range [...]objfile.Addr{l.Low, l.High - 1} {
			if !inRegister || tried > most || l.Low >= l.High {
				return
			}
			if moment := f.Before(p.Module.Bias.ToProcess(addr)); moment != nil {
				held, _ := moment.Register(reg)
				values, looped = append(values, f.Narrowed(held.Value, d.t.Size())), looped || f.ChangesInLoop(held.Value)
			}
		}
	})
	return tried > most || looped && (len(slices.Compact(values)) > 1 || p.Kind != Inlined && d.parameter)
}

// maxEarlier is how many of a variable's locations are tried.
const maxEarlier = 8

// earlierLocations lists those of a variable that is never assigned, or of a parameter.
func (p *Place) earlierLocations(d *declaration) (locations []earlierLocation) {
	if d.Location().IsBlock() || p.code.Displaced || p.untyped || !p.PC.Return || d.arrives() {
		return nil
	}
	point, bias, ranges := p.point(), p.Module.Bias, p.entry.Ranges()
	if point == nil || p.isRepeated(point, ranges) {
		return nil
	}
	if !d.parameter { // Each turn of a loop around its block has its own.
		ranges = d.Parent().Ranges()
	}
	inside := func(addr arch.Addr) bool { return dwarf.Covers(ranges, bias.ToFile(addr)) }
	tried := 0
	d.Location().Locations(func(l dwarf.Location) {
		tried++
		if tried > maxEarlier {
			return
		}
		// At a join, a location for no instruction may be that of only one path.
		moment := point.Before(bias.ToProcess(l.Low))
		if moment != nil && (l.High > l.Low || !moment.IsJoin()) && point.Follows(moment, inside) {
			locations = append(locations, earlierLocation{l.Program, moment})
		}
	})
	return locations
}

// isRepeated reports whether the place's call has been copied, as unrolling does. An earlier location may then be another turn's.
func (p *Place) isRepeated(point *dataflow.Point, ranges []dwarf.Range) bool {
	line := p.code.TableLineAt(p.code.Addr)
	for addr := range point.Twins {
		if at := p.Module.Bias.ToFile(addr); dwarf.Covers(ranges, at) && slices.Contains([]int{line.Number, 0}, p.code.TableLineAt(at).Number) {
			return true
		}
	}
	return false
}

// fromEarlier finds a variable by following the code from where the compiler still had it.
func (s *scope) fromEarlier(d *declaration) found {
	best, when := s.lost(d), variable.Earlier
	if !d.parameter && !d.isConstant() || !d.Location().Present() {
		return best
	}
	known := s.place.history(d)
	if known.constant {
		when = variable.Now
	}
	for _, location := range known.locations {
		if s.point() == nil || s.gone || s.place.distrusts(location.Program, d.t, location.Moment) || s.place.isShifted(location) {
			continue
		}
		v := s.asAt(d, location)
		v.when = when
		if v.Err == nil && !v.IsPartial() {
			return v
		} else if v.Err == nil && best.Err != nil {
			best = v
		}
	}
	return best
}

// isShifted reports whether LLVM's location may count from SP as it was before arguments were pushed.
func (p *Place) isShifted(location earlierLocation) bool {
	if p.code.Unit.ByGCC() || !slices.Contains(p.reads(location.Program).Registers, p.Module.Arch.SP) {
		return false
	}
	pushed, known := location.Pushed()
	return pushed != 0 || !known
}

// asAt finds the value that a variable had in an earlier location.
func (s *scope) asAt(d *declaration, location earlierLocation) found {
	at := s.proving(anywhere)
	pieces := past{at, location.Moment}.locate(location.Program, d)
	*at.proofs = append(*at.proofs, &dataflow.Proof{Frame: s.stack.functionOf(s.index), Source: dataflow.Located, At: int64(location.Addr())})
	return found{s.Located(d.t, at.marked(pieces)), variable.Now, *at.proofs}
}

// past is a frame as it was at an earlier moment, as far as the code shows.
type past struct {
	*scope
	moment *dataflow.Moment
}

// locate gives pieces that need nothing more of that moment.
func (p past) locate(location expr.Program, d *declaration) []expr.Piece {
	pieces := expr.Locate(nil, location, p.Memory.Arch, p)
	for i := range pieces {
		piece := &pieces[i]
		var held dataflow.Held
		var known bool
		switch size := p.bytesOf(piece, d); piece.Kind {
		case expr.InRegister:
			held, known = p.moment.Register(piece.Register)
		case expr.InMemory:
			held, known = p.moment.Slot(int64(piece.Addr-p.entrySP()), size)
			known = known && cmp.Or(piece.Bits/8, d.t.Size()) == uint64(size)
		case expr.Computed, expr.Literal:
			continue
		}
		solved := p.solve(held, known, p.bytesOf(piece, d))
		piece.Kind, piece.Value, piece.Err = expr.Computed, solved.Value, solved.err
		if solved.err != nil {
			piece.Kind = expr.Absent
		}
	}
	return pieces
}

func (p past) solve(held dataflow.Held, known bool, size int) passedValue {
	if !known {
		return passedValue{err: expr.ErrOptimisedOut}
	}
	solved := provedValue(p.point().Solve(p.machine(), held, size))
	if solved.err == nil {
		*p.proofs = append(*p.proofs, solved.proof)
	}
	return solved
}

func (p past) Register(reg arch.Reg) (uint64, error) {
	held, known := p.moment.Register(reg)
	solved := p.solve(held, known, p.Memory.Arch.WordSize)
	return solved.Low, solved.err
}

func (p past) RegisterBytes(reg arch.Reg) ([]byte, error) {
	n, err := p.Register(reg)
	return p.Memory.Arch.Encode(n, p.Memory.Arch.WordSize), err
}

func (p past) ReadMemory(addr arch.Addr, into []byte) error {
	held, known := p.moment.Slot(int64(addr-p.entrySP()), len(into))
	solved := p.solve(held, known, len(into))
	copy(into, p.Memory.Arch.Encode(solved.Low, p.Memory.Arch.WordSize))
	return solved.err
}

// What other variables are now says nothing of then.
func (past) ValueOf(expr.Ref) (uint64, error)         { return 0, expr.ErrOptimisedOut }
func (past) Procedure(expr.Ref) (expr.Program, error) { return expr.Program{}, expr.ErrOptimisedOut }
