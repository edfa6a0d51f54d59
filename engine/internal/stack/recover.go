package stack

import (
	"cairn/engine/arch"
	"cairn/engine/internal/code/dataflow"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// found is a value that a variable had at some time, with its proofs if it comes from the code.
type found struct {
	value.Value
	when   variable.When
	proofs []*dataflow.Proof
}

// current finds a variable's present value, in the code if need be.
func (s *scope) current(d *declaration) value.Value {
	now := s.locate(d)
	if variable.AbsenceOf(now.Err) != variable.OptimisedOut || s.index < 0 {
		return now
	}
	if again := s.relocate(d); again.Err == nil {
		return again.Value
	}
	if best := s.recover(d); best.Err == nil && best.when == variable.Now {
		return best.Value
	}
	return now
}

// relocate finds a variable whose location needs a value on entry that only the code gives.
func (s *scope) relocate(d *declaration) found {
	if d.err == nil && expr.Reads(d.location, s.Memory.Arch).OnEntry {
		at := s.proving(anywhere)
		if v := at.locate(d); *at.proofs != nil {
			return found{v, variable.Now, *at.proofs}
		}
	}
	return s.lost(d)
}

func (s *scope) lost(d *declaration) found { return found{Value: s.Missing(d.t, expr.ErrOptimisedOut)} }

// recover looks for a variable that the compiler's records alone do not give.
func (s *scope) recover(d *declaration) found {
	if d.parameter && s.place.Kind != Inlined && (d.inRegister || d.arrival.Code != nil) {
		then := s.onEntry(d, anywhere)
		if d.isConstant() {
			then.when = variable.Now
		}
		return then
	}
	if now := s.relocate(d); now.Err == nil {
		return now
	}
	return s.fromEarlier(d)
}

// isConstant reports whether the language lets nothing assign the variable.
func (d *declaration) isConstant() bool {
	return d.t.IsConst() || d.t.Plain().Kind == dwarf.Reference && d.Unit.IsCPlusPlus() || d.name == "this" && d.Artificial()
}

// onEntry gives a parameter as it was passed.
func (s *scope) onEntry(d *declaration, r reach) found {
	if index := s.stack.callerOf(s.index); index < s.stack.Len() && !s.stack.Place(index).passes(d, s.place) {
		return s.lost(d)
	}
	at := s.seeking(r)
	return s.fromRegisters(d, func(reg arch.Reg, size int) passedValue { return at.passed(expr.Argument{Register: reg}, size) })
}

// fromRegisters puts a parameter together from the registers in which it arrives.
func (s *scope) fromRegisters(d *declaration, passed func(reg arch.Reg, size int) passedValue) found {
	pieces := []expr.Piece{{Kind: expr.InRegister, Register: d.passedIn}}
	if !d.inRegister {
		if d.arrival.Code == nil {
			return s.lost(d)
		}
		pieces = expr.Locate(nil, d.arrival, s.Memory.Arch, s)
	}
	var proofs []*dataflow.Proof
	for i := range pieces {
		if piece := &pieces[i]; piece.Kind == expr.InRegister {
			argument := passed(piece.Register, s.bytesOf(piece, d))
			piece.Kind, piece.Value, piece.FromEntry, piece.Recovered = expr.Computed, argument.Value, true, argument.proof != nil
			if argument.err != nil {
				piece.Kind, piece.Err = expr.Absent, argument.err
			} else if argument.proof != nil {
				proofs = append(proofs, argument.proof)
			}
		}
	}
	return found{s.Located(d.t, pieces), variable.OnEntry, proofs}
}

// bytesOf tells how much of a register a piece of a variable needs.
func (s *scope) bytesOf(piece *expr.Piece, d *declaration) int {
	size := (piece.BitOffset + piece.Bits + 7) / 8
	if piece.Bits == 0 {
		size = d.t.Size()
	}
	return int(max(min(size, uint64(s.Memory.Arch.WordSize)), 1))
}

// earlierLocation is where a variable was at a moment by which a place must have been reached.
type earlierLocation struct {
	expr.Program
	*dataflow.Moment
}

// maxEarlier is how many of a variable's locations are tried.
const maxEarlier = 8

// earlierLocations lists those of a variable that is never assigned, or of a parameter.
func (p *Place) earlierLocations(d *declaration) (locations []earlierLocation) {
	if !d.isConstant() && !d.parameter || !d.Location().Present() || d.Location().IsBlock() || p.code.Displaced || p.untyped || !p.PC.Return {
		return nil
	}
	point, bias, ranges := p.point(), p.Module.Bias, p.entry.Ranges()
	if len(p.entry.Blocks) > 0 && !d.parameter { // Each turn of a loop has its own.
		ranges = d.Parent().Ranges()
	}
	inside := func(addr arch.Addr) bool { return dwarf.Covers(ranges, bias.ToFile(addr)) }
	if point == nil || p.isRepeated(point, inside) {
		return nil
	}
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
func (p *Place) isRepeated(point *dataflow.Point, inside func(arch.Addr) bool) bool {
	line := p.code.TableLineAt(p.code.Addr)
	for addr := range point.Twins {
		if other := p.code.TableLineAt(p.Module.Bias.ToFile(addr)); inside(addr) && (other.Number == line.Number || other.Number == 0) {
			return true
		}
	}
	return false
}

// fromEarlier finds a variable by following the code from where the compiler still had it.
func (s *scope) fromEarlier(d *declaration) found {
	best, when := s.lost(d), variable.Earlier
	if d.isConstant() {
		when = variable.Now
	}
	for _, location := range d.earlier.Get(func() []earlierLocation { return s.place.earlierLocations(d) }) {
		if s.point() == nil || s.gone || s.place.distrusts(location.Program, d.t, location.Moment) {
			continue
		}
		at := s.proving(anywhere)
		pieces := past{at, location.Moment}.locate(location.Program, d)
		*at.proofs = append(*at.proofs, &dataflow.Proof{Frame: s.stack.functionOf(s.index), Source: dataflow.Located, At: int64(location.Addr())})
		v := s.Located(d.t, at.marked(pieces))
		if v.Err == nil && !v.IsPartial() {
			return found{v, when, *at.proofs}
		} else if v.Err == nil && best.Err != nil {
			best = found{v, when, *at.proofs}
		}
	}
	return best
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
			known = known && max(piece.Bits/8, uint64(size)) == uint64(size) && (piece.Bits > 0 || d.t.Size() == uint64(size))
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
