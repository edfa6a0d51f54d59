package dataflow

import (
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/code/effect"
)

// Frame is one call of a function, at a point. Each method gives the low bytes of a number, or nil.
type Frame interface {
	// Register and Slot read the frame as it is now.
	Register(reg arch.Reg) (uint64, bool)
	Slot(at int64, size int) (uint64, bool)
	// FromCaller gives what the caller had in a register at its call, and FromCallee what the callee found there.
	FromCaller(reg arch.Reg, size int) *Proof
	FromCallee(reg arch.Reg, size int) *Proof
	// Index tells the frames of a proof apart.
	Index() int
}

// Source is what one step of a proof takes its number from.
type Source uint8

// The sources.
const (
	Computed   Source = iota // Its instructions, and the steps that it rests on.
	InRegister               // Register, in the frame as it is.
	InSlot                   // The frame itself, At so far from SP on entry.
	InArgument               // Register, as the callee received it.
	Received                 // Register, as the caller passed it.
	Recorded                 // The compiler's record of what was passed in Register.
	Located                  // The compiler's record of where a variable is At an address.
)

// Proof is a number, with how it is known.
type Proof struct {
	Number   uint64
	Frame    int
	Rests    []*Proof // On these.
	Source   Source
	Register arch.Reg
	At       int64

	point *Point
	by    index
}

// maxSteps bounds the search for one value, as a term may use the one before it twice.
const maxSteps = 64

type search struct {
	*Point
	frame Frame
	steps int
	loose bool // Memory is taken not to have changed.
}

// Solve finds the low bytes of a value in a frame that stands at the point, or gives nil.
func (p *Point) Solve(frame Frame, wanted Held, size int) *Proof {
	s := search{Point: p, frame: frame}
	return s.prove(wanted, size)
}

// Destination finds where the call in progress went, or gives 0. A pointer in memory may have changed since,
// so the answer is only good for confirming that the call went to the function that is running.
func (p *Point) Destination(frame Frame) arch.Addr {
	s := search{Point: p, frame: frame, loose: true}
	if proof := s.prove(p.target, wordSize); proof != nil {
		return p.Bound(arch.Addr(proof.Number & p.arch.CodeMask))
	}
	return 0
}

// ReadFrom tells from where a value was read, if it was, and to what an offset was added for that.
// It takes memory not to have changed since, so the answer must be held against what is there.
func (p *Point) ReadFrom(frame Frame, v Value) (addr arch.Addr, base Value, found bool) {
	l := p.loadOf(v.term)
	if l == nil || v.offset != 0 {
		return 0, base, false
	}
	s := search{Point: p, frame: frame, loose: true}
	n, found := s.solve(l.address, wordSize, &Proof{})
	return arch.Addr(n), Value{term: l.address.term}, found
}

func (s *search) prove(wanted Held, size int) *Proof {
	proof := &Proof{Frame: s.frame.Index(), point: s.Point, by: wanted.by}
	n, found := s.solve(wanted.Value, uint8(size), proof)
	if !found {
		return nil
	}
	proof.Number = lowBytes(n, uint8(size))
	return proof
}

// solve gives a number whose low bytes are the value's, and adds to proof what that rests on.
func (s *search) solve(v Value, size uint8, proof *Proof) (n uint64, found bool) {
	s.steps++
	if v.term == constant || s.steps > maxSteps {
		return uint64(v.offset), v.term == constant
	}
	rests := len(proof.Rests)
	n, found = s.read(v.term, size, proof, false)
	if !found {
		n, found = s.derive(v.term, size, proof)
	}
	if !found {
		proof.Rests = proof.Rests[:rests]
		n, found = s.read(v.term, size, proof, true)
	}
	return n + uint64(v.offset), found
}

// read finds a term in one of its holders: in the frame itself, or else in its callee.
func (s *search) read(t term, size uint8, proof *Proof, inCallee bool) (n uint64, found bool) {
	for _, h := range s.holders[t] {
		var rests []*Proof
		switch {
		case h.size < size || inCallee != (h.where == InArgument):
		case h.where == InRegister:
			n, found = s.frame.Register(h.reg)
		case h.where == InSlot:
			n, found = s.frame.Slot(h.at, int(size))
		case h.where == InArgument:
			if kept := s.frame.FromCallee(h.reg, int(size)); kept != nil {
				n, found, rests = kept.Number, true, []*Proof{kept}
			}
		}
		if found {
			proof.Rests = append(proof.Rests, &Proof{
				Number: lowBytes(n, size), Frame: proof.Frame, Rests: rests, Source: h.where, Register: h.reg, At: h.at, point: s.Point, by: h.by,
			})
			return (n - uint64(h.before)) ^ uint64(h.flip) - uint64(h.after), true
		}
	}
	return 0, false
}

// derive works a term out of what it was made from.
func (s *search) derive(t term, size uint8, proof *Proof) (uint64, bool) {
	if reg, onEntry := t.entryRegister(); onEntry && s.isArgument(reg) {
		passed := s.frame.FromCaller(reg, int(size))
		if passed == nil {
			return 0, false
		}
		proof.Rests = append(proof.Rests, &Proof{Number: lowBytes(passed.Number, size), Frame: proof.Frame, Rests: []*Proof{passed}, Source: Received, Register: reg})
		return passed.Number, true
	}
	if l := s.loadOf(t); l != nil && l.size <= wordSize {
		addr, found := s.solve(l.address, wordSize, proof)
		if !found || !s.loose && !s.IsConstant(arch.Addr(addr)) {
			return 0, false
		}
		n, err := s.Memory.Uint(arch.Addr(addr), int(l.size))
		return n, err == nil
	}
	if n := s.choice(t); n != nil && !n.inLoop() { // Whichever path it was, if they agree.
		left, found := s.solve(n.left, size, proof)
		if found {
			right, alsoFound := s.solve(n.right, size, proof)
			return left, alsoFound && lowBytes(left^right, size) == 0
		}
	}
	n := s.node(t)
	if n == nil {
		return 0, false
	}
	leftSize, right := size, uint64(0)
	if n.size > 0 {
		leftSize = min(size, n.size)
	} else if n.operation >= effect.ShiftRight {
		leftSize = wordSize
	}
	left, found := s.solve(n.left, leftSize, proof)
	if found && (n.size == 0 || size > n.size) {
		right, found = s.solve(n.right, size, proof)
	}
	return operate(n.operation, n.size, left, right), found
}

// Instructions gives the addresses of those that carried the value in this step of the proof, along one path.
func (p *Proof) Instructions() (addrs []arch.Addr) {
	const most = 32
	if p.point == nil {
		return nil
	}
	var seen []index
	for pending := []index{p.by}; len(pending) > 0 && len(seen) < most; pending = pending[1:] {
		if at := pending[0]; at != none && !slices.Contains(seen, at) {
			in := &p.point.code[at]
			if movesSP := slices.ContainsFunc(p.point.effectsOf(in), func(e effect.Effect) bool { return e.Reg == p.point.arch.SP }); !movesSP {
				seen, addrs = append(seen, at), append(addrs, in.addr)
				pending = append(pending, in.sources[:]...)
			}
		}
	}
	return addrs
}
