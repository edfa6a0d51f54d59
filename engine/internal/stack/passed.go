package stack

import (
	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/number"
	"cairn/engine/internal/code/dataflow"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/expr"
)

// maxChain is how many callers are asked for an argument in one go. A longer chain is taken in stretches.
const maxChain = 64

// passedValue is an argument. It has a proof where no record of the compiler's gives it.
type passedValue struct {
	expr.Value
	proof *dataflow.Proof
	err   error
}

func provedValue(proof *dataflow.Proof) passedValue {
	if proof == nil {
		return passedValue{err: errNoCallSite}
	}
	return passedValue{Value: expr.Value{Bits: number.Bits{Low: proof.Number}, Type: expr.Type{Size: 8}}, proof: proof}
}

// reach is how far a search for an argument may go.
type reach uint8

const (
	inRecords reach = iota // Only what the compiler recorded, as far as the code bears it out.
	inCallers              // Also the code of the frame and its callers.
	anywhere               // Also that of its callees.
)

// inquiry is a search for an argument, on its way through callers.
type inquiry struct {
	reach reach
	chain int
	cut   *passedKey // Where the chain grew too long, which is then worked out first. Its size is 0 until then.
}

// seeking gives the scope for a search of another reach.
func (s *scope) seeking(r reach) *scope {
	if r == s.reach && s.proofs == nil {
		return s
	}
	inner := s.nested()
	inner.depth, inner.reach = s.depth, r
	return inner
}

// argumentOfCall gives the low bytes of an argument of the call that this frame is making.
// gcc's records are taken at their word. LLVM's may name a register that changes before the call, and say nothing that the code does not.
func (s *scope) argumentOfCall(wanted expr.Argument, size int) passedValue {
	if s.depth > dwarf.MaxNesting {
		return passedValue{err: errNoCallSite}
	}
	stated := s.recordedArgument(wanted)
	if stated.err == nil && s.place.code.Unit.ByGCC() || stated.err != nil && s.reach == inRecords {
		return stated
	}
	point := s.point()
	if point == nil || wanted != (expr.Argument{Register: wanted.Register}) {
		return stated
	}
	held, followed := point.Register(wanted.Register)
	if !followed {
		return stated
	}
	proved := provedValue(point.Solve(s.seeking(max(s.reach, inCallers)).machine(), held, size))
	switch {
	case proved.err == nil && stated.err == nil && stated.proof == nil && stated.Keep(8*size) == proved.Bits:
		return stated
	case s.reach == inRecords:
		return passedValue{err: errFalseRecord}
	}
	return proved
}

// recordedArgument evaluates the compiler's record of an argument.
func (s *scope) recordedArgument(wanted expr.Argument) (stated passedValue) {
	record, recorded := s.place.recordOf(wanted)
	if !recorded {
		return passedValue{err: errNoCallSite}
	}
	if s.reach == inRecords {
		stated.Value, stated.err = expr.Evaluate(record, s.Memory.Arch, s)
		return stated
	}
	at := s.proving(s.reach)
	stated.Value, stated.err = expr.Evaluate(record, s.Memory.Arch, at)
	if *at.proofs != nil {
		stated.proof = s.byRecord(stated, wanted.Register, *at.proofs...)
	}
	return stated
}

func (s *scope) byRecord(stated passedValue, reg arch.Reg, rests ...*dataflow.Proof) *dataflow.Proof {
	return &dataflow.Proof{Number: stated.Low, Frame: s.stack.functionOf(s.index), Rests: rests, Source: dataflow.Recorded, Register: reg}
}

// passedKey asks for the low bytes of an argument of the call that entered a frame's function.
type passedKey struct {
	frame    int
	argument expr.Argument
	size     int
	reach    reach
}

// Passed gives what the caller passed to this frame's function.
func (s *scope) Passed(argument expr.Argument) (expr.Value, error) {
	t := s.parameterIn(argument)
	passed := s.passed(argument, int(min(t.Size(), uint64(s.Memory.Arch.WordSize))))
	if passed.proof != nil && t.Plain().Signed && t.Size() < 4 { // LLVM relies on the caller to have widened it.
		passed.Low = uint64(uint32(binread.SignExtend(passed.Low, 8*int(t.Size()))))
	}
	if passed.proof != nil && s.proofs != nil {
		*s.proofs = append(*s.proofs, passed.proof)
	}
	return passed.Value, passed.err
}

// parameterIn gives the type of the parameter that is an argument. The rest of its register means nothing.
func (s *scope) parameterIn(argument expr.Argument) *dwarf.Type {
	if s.index >= 0 && argument == (expr.Argument{Register: argument.Register}) {
		parameters := s.stack.Place(s.stack.functionOf(s.index)).declarations().parameters
		for i := range parameters {
			if d := &parameters[i]; d.inRegister && d.passedIn == argument.Register && d.t.Size() > 0 {
				return d.t
			}
		}
	}
	return anyWord
}

var anyWord = dwarf.Basic("unsigned long", dwarf.Integer, 8, false)

// passed finds an argument of the call that entered the frame's function.
func (s *scope) passed(argument expr.Argument, size int) passedValue {
	if s.index < 0 {
		return passedValue{err: errNoCallSite}
	}
	key := passedKey{s.stack.functionOf(s.index), argument, size, s.reach}
	if s.chain > 0 {
		return s.ask(key, s.inquiry)
	}
	var pending []passedKey
	for at, cut := s, new(passedKey); ; at = s.neighbour(key.frame) {
		value := at.ask(key, inquiry{reach: key.reach, cut: cut})
		switch {
		case cut.size != 0:
			pending, key, *cut = append(pending, key), *cut, passedKey{}
		case len(pending) == 0:
			return value
		default:
			s.memo.store(key, value)
			pending, key = pending[:len(pending)-1], pending[len(pending)-1]
		}
	}
}

// ask looks for an argument in the caller, and then in the frame itself and its callees.
func (s *scope) ask(key passedKey, q inquiry) passedValue {
	if known, found := s.memo.load(key); found {
		return known
	}
	if q.chain >= maxChain && q.cut.size == 0 {
		*q.cut = key
	}
	value := passedValue{err: errNoCallSite}
	if q.cut.size != 0 {
		return value
	}
	if caller := s.caller(); caller != nil {
		caller.inquiry = inquiry{q.reach, q.chain + 1, q.cut}
		value = caller.passedTo(s.stack.Place(key.frame), key)
	}
	if value.err != nil && q.reach > inRecords && key.argument == (expr.Argument{Register: key.argument.Register}) {
		own := s.nested()
		own.depth, own.inquiry = s.depth, inquiry{q.reach, q.chain + 1, q.cut}
		if proof := (machine{own, false, new(int)}).received(key.argument.Register, key.size); proof != nil {
			value = provedValue(proof)
		}
	}
	if q.chain > 0 && q.cut.size == 0 {
		s.memo.store(key, value)
	}
	return value
}

// passedTo gives an argument of this frame's call, if that is the one by which the function of a place was entered.
func (s *scope) passedTo(callee *Place, key passedKey) passedValue {
	l := s.entered(callee)
	if l.err != nil {
		return passedValue{err: l.err}
	}
	value := s.argumentOfCall(key.argument, key.size)
	if l.byCode && value.err == nil && value.proof == nil {
		value.proof = s.byRecord(value, key.argument.Register)
	}
	return value
}
