package live

import (
	"cmp"
	"iter"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/capture/target"
)

const (
	// maxGlobals is the most of one mapping that is taken before any pointer is followed.
	maxGlobals = 8 << 20
	// Pointers are looked for in at most maxScan bytes of each: the stacks, the globals, and what either leads to.
	maxScan = 8 << 20
	// Memory is asked for in blocks, as each question costs as much as several pages. Pointers are looked for in a block's 64 parts.
	blockSize, partSize = 16 << 10, 256
	// maxTrails is how many pointers of one stack or one module are followed each for itself.
	maxTrails = 256
	// maxRadius is how far to each side of a pointer memory counts as near.
	maxRadius = 16 << 20
)

// picker chooses what to copy of a process that is larger than the budget. It knows no types, so nearness has to do:
// by pointers from the frames, and by address, as what is allocated together mostly lies together.
type picker struct {
	*copier
	budget  int
	inUse   uint64 // The size of the process.
	takeAll bool
	threads []target.Thread
	blocks  map[arch.Addr]bool   // Those asked for.
	parts   map[arch.Addr]uint64 // For each block, a bit for every part that a trail has reached.
	reached []arch.Addr          // Where pointers led into a new block, the nearest first.

	bases      []arch.Addr // Of the threads' own stacks, sorted.
	stacks     []span
	known      []span // Those whose extent is known, sorted.
	climbs     []*climb
	behindCall map[arch.Addr]bool
}

// copyNearest takes the stacks, and then spends the budget. It reports whether that took all there is.
func (s *snapshot) copyNearest() bool {
	c, budget := &s.copier, int(s.budget)
	c.held = make(map[arch.Addr][]byte, budget/int(c.pages.page))
	p := &picker{copier: c, budget: budget, inUse: s.size, threads: s.Threads}
	p.blocks, p.parts, p.behindCall = map[arch.Addr]bool{}, map[arch.Addr]uint64{}, map[arch.Addr]bool{}
	p.takeHeaders()
	p.takeStacks(s.PID, s.Threads)
	for _, collect := range s.collect {
		collect(p)
	}
	if p.takeAll {
		return c.copyAll()
	}
	p.flush()
	p.climbStacks()
	// Stacks that take all of the budget would leave no value to read.
	start := p.used
	left := min(max(budget-start, budget/8), len(c.data)-start)
	c.readLimit = c.read + 4*int64(budget)
	allow := func(sixteenths int) { p.limit = min(p.used+left*sixteenths/16, start+left) }

	allow(4)
	globals := p.takeGlobals()
	allow(4)
	trails := p.startTrails(s.Threads, p.stacks)
	for _, t := range trails {
		p.takeReached(t[0])
	}
	p.flush()
	allow(3)
	p.widen()
	allow(4)
	p.follow(trails)
	allow(3)
	p.follow(p.startTrails(nil, globals))
	allow(16)
	p.widen()
	for _, data := range globals { // gdb takes what a saved core lacks of those from the program's file.
		p.takeAt(data)
	}
	return c.copyAll()
}

// takeHeaders takes what tells the modules.
func (p *picker) takeHeaders() {
	for i := range p.mappings {
		if m := &p.mappings[i]; m.Path == "[vdso]" {
			p.take(m, m.span(), true)
		} else if m.hasHeader() {
			p.take(m, span{m.Start, m.Start + p.pages.page}, true)
		}
	}
}

// takeGlobals takes the start of each module's data and of generated code, the smallest first. It gives the whole of the data.
func (p *picker) takeGlobals() (globals []span) {
	var chosen []*mapping
	for i := range p.mappings {
		m := &p.mappings[i]
		isBSS := m.inode == 0 && i > 0 && p.mappings[i-1].End == m.Start && p.mappings[i-1].Writable && p.mappings[i-1].code
		if m.wanted && (m.code || isBSS || m.Executable) {
			chosen = append(chosen, m)
		}
	}
	slices.SortStableFunc(chosen, func(a, b *mapping) int { return cmp.Compare(a.cost, b.cost) })
	for _, m := range chosen {
		end := m.End
		if m.cost > maxGlobals {
			end = m.Start + maxGlobals
		}
		p.take(m, span{m.Start, end}, true)
		if m.Writable && !m.Executable {
			globals = append(globals, m.span())
		}
	}
	p.flush()
	return globals
}

func (p *picker) Take(start, size arch.Addr) {
	if p.mappingAt(start) != nil {
		p.takeObject(span{start, start + size})
	}
}

func (p *picker) TakeStack(start, size arch.Addr) {
	p.Take(start, size)
	p.stacks = append(p.stacks, span{start, start + size})
}

// TakeAll needs the page tables, without which a vast reservation would be read as if it were in use.
func (p *picker) TakeAll(most uint64) bool {
	p.takeAll = p.takeAll || p.inUse <= min(most, uint64(len(p.data))) && p.pages.file != nil
	return p.takeAll
}

// takeObject queues the blocks that hold a range, and reports whether any was new.
func (p *picker) takeObject(s span) (isNew bool) {
	for at := s.start &^ (blockSize - 1); at < s.end && !p.done(); at += blockSize {
		fresh := span{at, at}
		for fresh.end < s.end && !p.blocks[fresh.end] {
			fresh.end += blockSize
		}
		p.takeAt(fresh)
		for ; at < fresh.end && !p.done(); at += blockSize {
			p.blocks[at], isNew = true, true
		}
	}
	return isNew
}

func (p *picker) Word(at arch.Addr) arch.Addr {
	if data, asked := p.held[at&^(p.pages.page-1)]; asked && data == nil {
		p.flush()
	}
	for _, word := range p.words(span{at, at + arch.Addr(p.arch.WordSize)}) {
		return word
	}
	return 0
}

func (p *picker) RegionAt(addr arch.Addr) *memory.Region {
	if m := p.around(addr); m != nil {
		return &m.Region
	}
	return nil
}

func (p *picker) Threads() []target.Thread { return p.threads }

func (p *picker) Memory() *memory.Space {
	// A space asks for what it lacks of a read-only region, so all memory passes for one.
	space := memory.NewSpace(p.arch, []memory.Region{{End: ^arch.Addr(0), Readable: true, Absence: memory.NotCaptured}}, nil)
	pages := map[arch.Addr][]byte{}
	space.FromFile = func(_ *memory.Region, addr arch.Addr) []byte {
		start := addr &^ (p.pages.page - 1)
		page, known := pages[start]
		if !known {
			page = p.page(start)
			pages[start] = page
		}
		return page[min(int(addr-start), len(page)):]
	}
	return space
}

// page takes a page and gives it, or nil. Code and constants are not taken, and come from their file.
func (p *picker) page(start arch.Addr) []byte {
	m := p.around(start)
	if m == nil {
		return nil
	}
	if m.wanted {
		p.Take(start, 1)
		p.flush()
	}
	if data := p.held[start]; data != nil {
		return data
	}
	page := make([]byte, p.pages.page)
	if m.wanted && !p.done() { // The store keeps no zeros.
		return page
	}
	file, _, err := mapfile.OpenRegular(p.files.code[m.Path])
	if err != nil {
		return nil
	}
	defer file.Close()
	size, _ := file.ReadAt(page, int64(m.Offset)+int64(start-m.Start))
	return page[:size]
}

// words yields the words in a range that have been copied, with their addresses.
func (p *picker) words(s span) iter.Seq2[arch.Addr, arch.Addr] {
	size, page := arch.Addr(p.arch.WordSize), p.pages.page
	return func(yield func(at, word arch.Addr) bool) {
		for start := s.start &^ (page - 1); start < s.end; start += page {
			data := p.held[start]
			for at := max(start, s.start&^(size-1)); data != nil && at < min(start+page, s.end); at += size {
				if !yield(at, arch.Addr(p.arch.Uint(data[at-start:][:size]))) {
					return
				}
			}
		}
	}
}

// trail is what is still to be looked through on the way from one pointer in a frame or a global, the nearest first.
type trail []span

// startTrails starts one for each pointer in the registers, and in as much of the start of each range as maxScan allows.
func (p *picker) startTrails(threads []target.Thread, ranges []span) (trails []trail) {
	start := func(pointer arch.Addr) {
		if part, isNew := p.reach(pointer); isNew {
			trails = append(trails, trail{part})
		}
	}
	for _, thread := range threads {
		if base, known := thread.Registers.ThreadPointer(); known { // Thread-locals lie to either side.
			p.takeObject(span{base - min(base, blockSize), base + blockSize})
			start(base)
		}
		for _, register := range p.arch.Registers {
			if value, known := thread.Registers.Word(register.Number); known && !register.Float {
				start(arch.Addr(value))
			}
		}
	}
	// Short ranges leave their share to the longer ones.
	ranges = slices.Clone(ranges)
	slices.SortStableFunc(ranges, func(a, b span) int { return cmp.Compare(a.size(), b.size()) })
	left := maxScan
	for i := range ranges {
		s := &ranges[i]
		s.end = s.start + arch.Addr(min(s.size(), max(left/(len(ranges)-i), partSize)))
		left -= s.size()
		for at := s.start + partSize; at+partSize <= s.end; at += partSize {
			p.reach(at) // A pointer to here leads to nothing new.
		}
	}
	// The ranges take turns, and past maxTrails a range's pointers share one: it may be heap that was taken for a stack.
	found := make([]trail, len(ranges))
	for i, s := range ranges {
		found[i] = p.pointers(nil, s)
	}
	for rank := 0; len(found) > 0; rank++ {
		found = slices.DeleteFunc(found, func(t trail) bool { return len(t) <= rank })
		if rank == maxTrails {
			break
		}
		for _, t := range found {
			trails = append(trails, trail{t[rank]})
		}
	}
	for _, t := range found {
		trails = append(trails, t[maxTrails:])
	}
	return trails
}

// pointers adds to a trail the parts that a range is the first to point to.
func (p *picker) pointers(t trail, s span) trail {
	for _, word := range p.words(s) {
		if part, isNew := p.reach(word); isNew {
			t = append(t, part)
		}
	}
	return t
}

// reach gives the part that a word points into, and whether this is the first time.
func (p *picker) reach(word arch.Addr) (part span, isNew bool) {
	word &= arch.Addr(p.arch.CodeMask) // Without any tag.
	if word < p.mappings[0].Start || word >= p.mappings[len(p.mappings)-1].End {
		return part, false
	}
	block, bit := word&^(blockSize-1), uint64(1)<<(word%blockSize/partSize)
	if p.parts[block]&bit != 0 || p.mappingAt(word) == nil {
		return part, false
	}
	p.parts[block] |= bit
	return span{word &^ (partSize - 1), word&^(partSize-1) + partSize}, true
}

func (p *picker) takeReached(part span) {
	if p.takeObject(part) {
		p.reached = append(p.reached, part.start)
	}
}

// follow gives the trails turns of equal and growing length, so that a small map is whole however vast the structure beside it.
func (p *picker) follow(trails []trail) {
	left := maxScan
	for turn := partSize; len(trails) > 0 && left > 0 && !p.done(); turn = min(turn+turn/4, 1<<20) {
		counts := make([]int, len(trails))
		for i, t := range trails {
			for spent := 0; counts[i] < len(t) && spent < turn && left > 0; counts[i]++ {
				before := len(p.reached)
				p.takeReached(t[counts[i]])
				spent += t[counts[i]].size() + (len(p.reached)-before)*blockSize/8
				left -= t[counts[i]].size()
			}
		}
		p.flush()
		for i, t := range trails {
			trails[i] = t[counts[i]:]
			for _, s := range t[:counts[i]] {
				trails[i] = p.extend(trails[i], s)
			}
		}
		trails = slices.DeleteFunc(trails, func(t trail) bool { return len(t) == 0 })
	}
}

// extend adds to a trail what a range points to. What follows the range may be more of the same object.
func (p *picker) extend(t trail, s span) trail {
	found := len(t)
	t = p.pointers(t, s)
	if len(t) == found && s.size() > partSize {
		return t
	}
	next := span{s.end, s.end}
	for next.size() < min(2*s.size(), blockSize) {
		if _, isNew := p.reach(next.end); !isNew {
			break
		}
		next.end += partSize
	}
	if next.size() > 0 {
		t = append(t, next)
	}
	return t
}

// widen takes ever more around the places that pointers led to, and more after them than before, since arrays run upward.
func (p *picker) widen() {
	centres := slices.Clone(p.reached)
	for radius := arch.Addr(blockSize); radius <= maxRadius && !p.done(); radius *= 2 {
		centres = slices.DeleteFunc(centres, func(centre arch.Addr) bool {
			m := p.mappingAt(centre)
			above := p.takeObject(span{centre + radius/2, min(centre+radius, m.End)})
			below := p.takeObject(span{max(centre-min(centre, radius/2), m.Start), centre - min(centre, radius/4)})
			return !above && !below && radius > 4*blockSize // Its neighbours have taken over.
		})
		p.flush()
	}
}
