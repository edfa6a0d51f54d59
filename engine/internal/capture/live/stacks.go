package live

import (
	"io"
	"slices"
	"sort"

	"cairn/engine/arch"
	"cairn/engine/internal/base/radix"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/code/effect"
)

const (
	redZone, maxOverflow = 512, 64 << 20
	// A stack whose end nothing tells is taken step by step, until maxFrame bytes in use have shown no frames.
	climbStep, maxFrame = 8 << 10, 512 << 10
)

// climb is such a stack, as a fiber's or a signal's is.
type climb struct {
	span         // What has been taken.
	down    bool // It is a thread's own stack, followed from its base while the thread is on another.
	current bool // A thread is on it, so it may be a handler's.
	mapping *mapping
	framed  arch.Addr // Where the last sign of frames ends.
	quiet   int       // Bytes in use since the last sign of frames.
}

// takeStacks takes the threads' stacks whose end is known, whatever the budget, and starts a climb for each of the others.
func (p *picker) takeStacks(pid int, threads []target.Thread) {
	// The C libraries put a thread's descriptor at the base of its stack. The first thread's lies elsewhere.
	bases := map[int]arch.Addr{}
	for _, thread := range threads {
		if base, known := thread.Registers.ThreadPointer(); known && thread.ID != pid && p.isDescriptor(base) {
			bases[thread.ID] = base
			p.bases = append(p.bases, base)
		}
	}
	slices.Sort(p.bases)
	for _, thread := range threads {
		sp, known := thread.Registers.Word(p.arch.SP)
		if !known {
			continue
		}
		m, end := p.takeStack(arch.Addr(sp), true)
		base, hasBase := bases[thread.ID]
		switch {
		case hasBase && end != base:
			p.climbs = append(p.climbs, &climb{span: span{base, base}, down: true, mapping: p.mappingAt(base)})
		case thread.ID == pid && (m == nil || m.Path != "[stack]"):
			if i := slices.IndexFunc(p.mappings, func(m mapping) bool { return m.Path == "[stack]" }); i >= 0 {
				p.takeAt(p.mappings[i].span())
			}
		}
	}
	p.flush()
}

// climbStacks takes the stacks whose end nothing has told.
func (p *picker) climbStacks() {
	p.known = slices.Clone(p.stacks)
	radix.Sort(p.known, func(s span) uint64 { return uint64(s.start) })
	p.limit = min(p.used+p.budget/2+p.budget/4, len(p.data))
	for climbing := 0; climbing < len(p.climbs) && !p.done(); {
		climbing = p.climbOnce(climbing)
	}
	for _, c := range p.climbs {
		if !c.down && c.framed > c.start {
			p.stacks = append(p.stacks, span{c.start, c.framed})
		}
	}
}

// isDescriptor tells the C library's thread pointer from Go's, which leads into the heap.
func (p *picker) isDescriptor(base arch.Addr) bool {
	if !p.arch.TLS.SelfPointer {
		return p.mappingAt(base) != nil
	}
	p.takeAt(span{base, base + arch.Addr(p.arch.WordSize)})
	return base != 0 && p.Word(base) == base
}

// takeStack takes a stack from sp on if it can tell the end, and else starts to climb it.
func (p *picker) takeStack(sp arch.Addr, current bool) (m *mapping, end arch.Addr) {
	m = p.mappingAt(sp)
	if m == nil { // After an overflow it lies below the stack, by as much as a frame.
		i := p.after(sp)
		if i < len(p.mappings) && p.mappings[i].Start <= sp {
			i++
		}
		if i >= len(p.mappings) || !p.mappings[i].wanted || p.mappings[i].Start-sp > maxOverflow {
			return nil, 0
		}
		m = &p.mappings[i]
	}
	start := max(sp-min(sp, redZone), m.Start)
	next, _ := slices.BinarySearch(p.bases, sp)
	switch {
	case m.Path == "[stack]":
		end = m.End
	case next < len(p.bases) && p.bases[next] < m.End && p.untilGuard(span{start, p.bases[next]}, false).end == p.bases[next]:
		end = p.bases[next]
	default:
		p.climbs = append(p.climbs, &climb{span: span{start, start}, mapping: m, current: current})
		return m, 0
	}
	p.take(m, span{start, end + p.pages.page}, true)
	p.stacks = append(p.stacks, span{start, end})
	return m, end
}

// untilGuard cuts a range at the guard pages that part stacks in one mapping, keeping its low or its high end.
// Those that it begins in are its own stack's, which has overflowed.
func (p *picker) untilGuard(s span, keepHigh bool) span {
	page := p.pages.page
	for run, kind := range p.pages.runs(span{s.start &^ (page - 1), (s.end + page - 1) &^ (page - 1)}) {
		if kind == guard && keepHigh {
			s.start = min(run.end, s.end)
		} else if kind == guard && run.start > s.start {
			return span{s.start, run.start}
		}
	}
	return s
}

// nextKnown gives the start of the first stack of known extent that lies above sp.
// A climb ends there: Go's stacks lie side by side, and it would look through every one.
func (p *picker) nextKnown(sp arch.Addr) arch.Addr {
	next := sort.Search(len(p.known), func(i int) bool { return p.known[i].start > sp })
	if next == len(p.known) {
		return ^arch.Addr(0)
	}
	return p.known[next].start
}

// climbOnce takes the next step of every climb from first on, so that none starves another.
// It moves those that have ended to the front, and gives the index of the first that has not.
func (p *picker) climbOnce(first int) int {
	steps := make([]span, len(p.climbs)-first)
	last := make([]bool, len(steps))
	for i, c := range p.climbs[first:] {
		size := arch.Addr(min(max(c.size(), 8*climbStep), maxRead))
		step := span{c.end, min(c.end+size, c.mapping.End)}
		if c.down {
			step = span{max(c.start-min(c.start, size), c.mapping.Start), c.start}
		} else {
			step.end = max(step.start, min(step.end, p.nextKnown(c.start+redZone)))
		}
		steps[i] = p.untilGuard(step, c.down)
		last[i] = steps[i].size() < int(size)
		p.take(c.mapping, steps[i], true)
	}
	p.flush()
	for i, offset := 0, first; i < len(steps); i++ {
		c := p.climbs[offset+i]
		c.span = span{min(c.start, steps[i].start), max(c.end, steps[i].end)}
		if ended := p.inspect(c, steps[i]); ended || last[i] {
			p.climbs[offset+i], p.climbs[first] = p.climbs[first], c
			first++
		}
	}
	return first
}

// inspect looks through a step, and reports whether the stack has ended.
func (p *picker) inspect(c *climb, step span) (ended bool) {
	const maxHandler, maxClimb = 1 << 20, 1 << 30
	if c.current {
		for at, low := range p.words(span{step.start, min(step.end, c.start+maxHandler)}) {
			// The stacks of other threads may follow, with the frames of handlers that have long returned.
			if sp, top, found := p.signalFrame(at, low); found && low <= c.start+redZone && (sp < low || sp >= top) {
				p.takeAt(span{c.end, top})
				c.framed = top
				p.takeStack(sp, false)
				return true
			}
		}
	}
	for done := arch.Addr(0); int(done) < step.size(); done += climbStep {
		part := span{step.start + done, min(step.start+done+climbStep, step.end)}
		if c.down {
			part = span{step.end - done - arch.Addr(part.size()), step.end - done}
		}
		if framed, held := p.holdsFrames(part); framed {
			c.quiet, c.framed = 0, part.end
		} else {
			c.quiet += held
		}
	}
	return c.quiet >= maxFrame || c.size() >= maxClimb
}

// holdsFrames reports whether a range's first addresses of code lie behind calls, as a rule. In a heap they are function pointers,
// or numbers that happen to be as large. held counts the bytes looked through.
func (p *picker) holdsFrames(s span) (framed bool, held int) {
	const sample = 12
	returns, others := 0, 0
	for _, word := range p.words(s) {
		held += p.arch.WordSize
		word &= arch.Addr(p.arch.CodeMask)
		if word < p.mappings[0].Start {
			continue
		}
		switch m := p.around(word); {
		case m == nil || !m.Executable:
			continue
		case m.file == "" || p.isBehindCall(word): // Generated code is not at hand yet.
			returns++
		default:
			others++
		}
		if returns+others == sample {
			return 2*returns >= others, s.size()
		}
	}
	return returns > 0 && 2*returns >= others, held
}

func (p *picker) isBehindCall(addr arch.Addr) bool {
	behind, known := p.behindCall[addr]
	if !known {
		_, behind = effect.Code{Arch: p.arch, Memory: fileCode{p.copier}}.CallBefore(addr)
		p.behindCall[addr] = behind
	}
	return behind
}

// fileCode reads code from the files that it is mapped from.
type fileCode struct{ *copier }

func (c fileCode) ReadMemory(addr arch.Addr, into []byte) error {
	m := c.around(addr)
	if m == nil || !m.Executable {
		return io.EOF
	}
	file, _ := c.files.open(m)
	_, err := file.ReadAt(into, int64(m.Offset)+int64(addr-m.Start))
	return err
}

// signalFrame recognises the ucontext_t of a handler on an alternate stack by its uc_stack, which describes the very stack that it lies on.
// at holds the word low. It gives the SP that was interrupted, and the end of the alternate stack.
func (p *picker) signalFrame(at, low arch.Addr) (sp, top arch.Addr, found bool) {
	const maxAlternate = 1 << 30
	word := arch.Addr(p.arch.WordSize)
	if at-low > maxAlternate || p.Word(at-word) != 0 { // uc_link
		return 0, 0, false
	}
	top = low + p.Word(at+2*word)
	flags := uint32(p.Word(at+word)) << 1 // Without SS_AUTODISARM.
	place, _ := p.arch.InContext(p.arch.Register(p.arch.SP), (at - 2*word).Add(p.arch.UContext), nil)
	if top <= place || top-low > maxAlternate || flags > 2 || p.mappingAt(top-1) == nil {
		return 0, 0, false
	}
	p.takeAt(span{place, place + word})
	return p.Word(place), top, p.Word(place) != 0
}
