package v8

import (
	"encoding/binary"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/stack"
)

// optimisedSites gives the calls that are inlined at pc from the innermost on, and then the function that holds them, or nil.
// Where the position is not known, that function comes alone and without a line: Maglev records none but at its calls.
func (h *heap) optimisedSites(c *code, pc arch.PC) (sites []stack.Site) {
	const inliningSize = 16 // The position of the call, and the index of the callee among the literals.
	r := h.reader()
	data := r.object(c.data)
	if call, found := h.safepointAt(c, pc.Addr); found {
		if sites := h.translatedSites(data, call.point); sites != nil {
			return sites
		}
	}
	shared := r.element(data, h.outermost)
	if shared.Addr != 0 && !shared.is("SharedFunctionInfo") { // It is a wrapper.
		shared = r.object(r.Element(shared.Addr, 1))
	}
	host := h.functionOf(shared)
	if host == nil {
		return nil
	}
	at, inlinings := h.positionIn(c, pc), r.bytes(r.element(data, h.inlinings))
	for id := at.inlining(); id >= 0; id = at.inlining() {
		callee := host
		if (id+1)*inliningSize > len(inlinings) || len(sites)*inliningSize == len(inlinings) {
			return []stack.Site{host.site(noPosition)}
		}
		entry := inlinings[id*inliningSize:]
		if literal := int32(binary.LittleEndian.Uint32(entry[word:])); literal >= 0 {
			callee = h.functionOf(r.element(r.element(data, h.literals), uint64(literal)))
		}
		if callee == nil {
			return []stack.Site{host.site(noPosition)}
		}
		sites, at = append(sites, callee.site(at.offset())), position(binary.LittleEndian.Uint64(entry))
	}
	return append(sites, host.site(at.offset()))
}

// positionIn gives the position of optimised code at pc.
func (h *heap) positionIn(c *code, pc arch.PC) position {
	table, offset := c.positions.Get(func() positions { return h.decodePositions(c.table) }), int(pc.Within()-c.start)
	if len(table) == 0 || table[len(table)-1].from > len(c.instructions) {
		return 0
	}
	if call, found := h.safepointAt(c, pc.Addr); found {
		offset = call.behind - 1
	}
	return c.positionThroughJumps(table, offset, 0)
}

// positionThroughJumps places slow paths, which follow the last position in the table and have none of their own, at the jump that leads there.
func (c *code) positionThroughJumps(table positions, offset, depth int) position {
	const deepest = 8
	block := table[len(table)-1].from
	if offset <= block {
		return table.at(offset)
	}
	var sources []int
	for from, target := range c.jumps {
		if target > block && target <= offset && from < target {
			block, sources = target, nil
		}
		if target == block && from < target && block > table[len(table)-1].from {
			sources = append(sources, from)
		}
	}
	if sources == nil {
		return table.at(offset)
	}
	if depth == deepest {
		return 0
	}
	found := c.positionThroughJumps(table, sources[0], depth+1)
	if slices.ContainsFunc(sources[1:], func(from int) bool { return from > table[len(table)-1].from || table.at(from) != found }) {
		return 0
	}
	return found
}

// jumps yields the offset and the target of each long jump. Tables lie among the instructions, so it looks at every byte:
// a chance match would have to land within the code too.
func (c *code) jumps(yield func(from, target int) bool) {
	const jump, escape, branches = 0xe9, 0x0f, 0x80
	code := c.instructions
	for at := 0; at+5 <= len(code); at++ {
		if code[at] != jump && (at == 0 || code[at-1] != escape || code[at]&0xf0 != branches) {
			continue
		}
		if !yield(at, at+5+int(int32(binary.LittleEndian.Uint32(code[at+1:])))) {
			return
		}
	}
}
