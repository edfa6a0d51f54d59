package heap

import (
	"cmp"
	"slices"

	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/image/glibc"
)

// Share is the address space of one kind of mapping. Not all of it need be resident.
type Share struct {
	Kind  string
	Bytes uint64
}

func sizeOf(spans []glibc.Span) (size uint64) {
	for _, s := range spans {
		size += uint64(s.End - s.Start)
	}
	return size
}

func (c *Census) kindOfRegion(r *memory.Region) string {
	switch {
	case !r.Readable && !r.Writable && !r.FlagsUnknown:
		return ""
	case c.reader.Modules.At(r.Start) != nil:
		return "programs and libraries"
	case !isAnonymous(r):
		return "mapped files"
	case r.Executable:
		return "generated code"
	}
	return "other anonymous memory"
}

// shares adds up the process's memory by kind, the largest first. What is only reserved does not count.
func (c *Census) shares() (shares []Share) {
	byKind := map[string][]glibc.Span{}
	for i := range c.reader.Memory.Regions {
		r := &c.reader.Memory.Regions[i]
		if kind := c.kindOfRegion(r); kind != "" {
			byKind[kind] = append(byKind[kind], glibc.Span{Start: r.Start, End: r.End})
		}
	}
	var stacks []glibc.Span
	for _, s := range c.stacks {
		stacks = append(stacks, s.Span)
	}
	mallocs := sorted(c.segments, c.mappings)
	taken := sorted(mallocs, stacks)
	for kind, spans := range byKind {
		shares = append(shares, Share{kind, sizeOf(without(spans, taken))})
	}
	shares = append(shares, Share{"malloc's arenas", sizeOf(c.segments)}, Share{"malloc's mapped blocks", sizeOf(c.mappings)})
	shares = append(shares, Share{"threads' stacks", sizeOf(without(stacks, mallocs))})
	slices.SortFunc(shares, func(a, b Share) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Kind, b.Kind)) })
	return slices.DeleteFunc(shares, func(s Share) bool { return s.Bytes == 0 })
}
