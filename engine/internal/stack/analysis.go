package stack

import (
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/code/dataflow"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/debug/plumbing"
	"cairn/engine/internal/debug/program"
	"cairn/engine/internal/image/glibc"
	"cairn/engine/unwind"
)

// surroundings tells the analysis of one function about the rest of the target. It makes no module needed.
type surroundings struct{ *Target }

func rangesOf(f program.Function) (ranges []dataflow.Range) {
	for _, r := range f.Ranges {
		ranges = append(ranges, dataflow.Range{Start: f.Module.Bias.ToProcess(r.Low), End: f.Module.Bias.ToProcess(r.High)})
	}
	return ranges
}

func (t surroundings) Ranges(entry arch.Addr) []dataflow.Range {
	if f := t.Program.CodeAt(entry).Function; f.Function != nil && f.Address() == entry {
		return rangesOf(f)
	}
	if code, _ := t.Procedure(entry); code.Start == entry {
		return []dataflow.Range{code}
	}
	return nil
}

func (t surroundings) Procedure(addr arch.Addr) (code dataflow.Range, handlers arch.Addr) {
	if m := t.Modules.At(addr); m != nil {
		if p, _ := t.image(m).FindProcedure(addr); p != nil {
			return dataflow.Range{Start: p.Start, End: p.End}, p.LSDA
		}
	}
	return code, 0
}

func (t surroundings) IsConstant(addr arch.Addr) bool {
	region := t.Memory.RegionAt(addr)
	return region != nil && !region.Writable && !region.FlagsUnknown && t.Modules.At(addr) != nil
}

func (t surroundings) IsNamed(addr arch.Addr, names ...string) bool {
	m := t.Modules.At(addr)
	if m == nil || m.Binary() == nil {
		return false
	}
	// The program's own symbols, which may be a million, matter only if it has the C library in it.
	stem, static := plumbing.Stem(m.Name), m == t.Modules.Main() && m.Binary().Dynamic() == nil
	if !static && !slices.Contains(glibc.Stems, stem) && !slices.Contains([]string{"libgcc_s", "libunwind", "ld-musl"}, stem) {
		return false
	}
	return slices.ContainsFunc(names, func(name string) bool {
		symbol, found := m.Binary().Symbols().First(name)
		return found && m.Bias.ToProcess(symbol.Addr) == addr
	})
}

// function gives the analysis of the function in which a place stands, or nil.
func (p *Place) function() *dataflow.Function {
	if p.entry.Valid() {
		if p.code.Unit.Language == dwarf.Go || p.code.HasOwnConvention() {
			return nil
		}
		f, _ := p.analyser.Function(p.code.Address())
		return f
	}
	if p.analyser == nil || p.fold != nil || p.Kind == Signal {
		return nil
	}
	// Only debug information tells of a function's cold part, so one whose jumps may lead back into it will not do.
	code, _ := p.analyser.Procedure(p.PC.Within())
	if f, err := p.analyser.Function(code.Start); err == nil && !f.MayReenter() {
		return f
	}
	return nil
}

// Argument gives the word that the frame's function was passed in a position, with or without debug information, if the code shows it.
func (f Frame) Argument(position int) (word uint64, known bool) {
	a := f.target().Arch
	if position >= len(a.Arguments) || f.Kind == Interpreted {
		return 0, false
	}
	passed := f.Stack.scopeAt(f.Index).seeking(anywhere).passed(expr.Argument{Register: a.Arguments[position]}, a.WordSize)
	return passed.Low, passed.err == nil
}

// point gives what the code holds at a place, or nil.
func (p *Place) point() *dataflow.Point {
	return p.analysis.Get(func() *dataflow.Point {
		if f := p.function(); f != nil {
			return f.At(p.PC.Within(), p.PC.Return || p.jumped)
		}
		return nil
	})
}

// point gives what the code holds in the frame, or nil, as it is where the frame is not as the code says.
func (s *scope) point() *dataflow.Point {
	point := s.place.point()
	if point == nil || s.gone {
		return point
	}
	if callee := s.stack.calleeOf(s.index); s.foundBy.IsGuess() || callee >= 0 && s.stack.Place(callee).hasOwnConvention() {
		return nil
	}
	sp, _ := point.Now.Register(s.Memory.Arch.SP)
	if offset, fixed := point.FrameOffset(sp.Value); fixed && s.index >= 0 && s.entrySP().Add(offset) != s.stack.hosts.at(int(s.host)).sp {
		return nil
	}
	return point
}

func (p *Place) hasOwnConvention() bool { return p.entry.Valid() && p.code.HasOwnConvention() }

// entrySP is what SP was when the frame's function was entered.
func (s *scope) entrySP() arch.Addr {
	a, cfa := s.Memory.Arch, s.stack.hosts.at(int(s.host)).cfa
	if a.Return == a.PC {
		return cfa.Add(-int64(a.WordSize))
	}
	return cfa
}

// maxDescents bounds how many callees are asked in the search for one value.
const maxDescents = 24

// machine is a frame as the analysis reads it.
type machine struct {
	*scope
	ascends  bool // Its caller may be asked.
	descents *int // So far.
}

func (s *scope) machine() machine { return machine{s, true, new(int)} }

func (m machine) Index() int { return m.stack.functionOf(m.index) }

func (m machine) Register(reg arch.Reg) (uint64, bool) {
	if m.gone {
		return 0, false
	}
	n, err := ask(m.cursor, (*unwind.Cursor).Register, reg)
	return n, err == nil
}

func (m machine) Slot(at int64, size int) (uint64, bool) {
	if m.gone {
		return 0, false
	}
	n, err := m.Memory.Uint(m.entrySP().Add(at), size)
	return n, err == nil
}

func (m machine) FromCaller(reg arch.Reg, size int) *dataflow.Proof {
	if !m.ascends || !m.place.entry.Valid() { // A search through a whole stripped program would seldom pay.
		return nil
	}
	passed := m.passed(expr.Argument{Register: reg}, size)
	if passed.err == nil && passed.proof == nil {
		return m.caller().byRecord(passed, reg)
	}
	return passed.proof
}

func (m machine) FromCallee(reg arch.Reg, size int) *dataflow.Proof {
	index := m.stack.calleeOf(m.index)
	*m.descents++
	if m.reach < anywhere || index < 0 || *m.descents > maxDescents {
		return nil
	}
	callee := m.neighbour(index)
	callee.inquiry = m.inquiry
	proof := machine{callee, false, m.descents}.received(reg, size)
	if proof == nil || m.entered(callee.place).err != nil {
		return nil
	}
	return proof
}

// received finds what a register held on entry, in the frame itself or in its callees.
func (m machine) received(reg arch.Reg, size int) *dataflow.Proof {
	if point := m.point(); point != nil {
		if held, known := point.Received(reg); known {
			return point.Solve(m, held, size)
		}
	}
	return nil
}
