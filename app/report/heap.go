package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"

	"cairn/engine"
)

type jsonTotal struct {
	Blocks uint64 `json:"blocks"`
	Bytes  uint64 `json:"bytes"`
}

type jsonHeap struct {
	Schema      int         `json:"schema"`
	Allocator   string      `json:"allocator,omitempty"`
	Partial     bool        `json:"partial,omitempty"`
	InUse       *jsonTotal  `json:"in_use,omitempty"`
	Free        *jsonTotal  `json:"free,omitempty"`
	Unreachable *jsonTotal  `json:"unreachable,omitempty"`
	Mapped      *jsonTotal  `json:"mapped,omitempty"`
	Cached      *jsonTotal  `json:"cached,omitempty"`
	Memory      []jsonShare `json:"memory"`
	Groups      []jsonGroup `json:"groups"`
	Problems    []string    `json:"problems"`
}

type jsonShare struct {
	Kind  string `json:"kind"`
	Bytes uint64 `json:"bytes"`
}

type jsonGroup struct {
	Type        string      `json:"type,omitempty"`
	TypeIsGuess bool        `json:"type_is_guess,omitempty"`
	Size        uint64      `json:"size"`
	MaxSize     uint64      `json:"max_size,omitempty"`
	Example     engine.Addr `json:"example"`
	jsonTotal
	UnreachableBlocks *uint64 `json:"unreachable_blocks,omitempty"`
	UnreachableBytes  *uint64 `json:"unreachable_bytes,omitempty"`
}

// WriteHeapJSON writes the totals of a heap and all its groups. A figure that is not known is absent.
func WriteHeapJSON(to io.Writer, h *engine.Heap) error {
	j := jsonHeap{Schema: Schema, Allocator: h.Allocator, Partial: h.Partial, Memory: []jsonShare{}, Groups: []jsonGroup{}}
	j.Problems = append([]string{}, h.Problems...)
	if h.Counted {
		j.InUse, j.Free, j.Mapped, j.Cached = new(jsonTotal(h.InUse)), new(jsonTotal(h.Free)), new(jsonTotal(h.Mapped)), new(jsonTotal(h.Cached))
	}
	if h.LeaksKnown {
		j.Unreachable = new(jsonTotal(h.Unreachable))
	}
	for _, share := range h.Shares {
		j.Memory = append(j.Memory, jsonShare(share))
	}
	for _, g := range h.Groups {
		group := jsonGroup{Type: g.Type, TypeIsGuess: g.Type != "" && !g.Certain, Size: g.Size, Example: g.Example, jsonTotal: jsonTotal(g.Total)}
		if g.MaxSize != g.Size {
			group.MaxSize = g.MaxSize
		}
		if h.LeaksKnown {
			group.UnreachableBlocks, group.UnreachableBytes = &g.Unreachable.Blocks, &g.Unreachable.Bytes
		}
		j.Groups = append(j.Groups, group)
	}
	return writeJSON(to, j)
}

// Bar draws a share of a whole in up to width characters.
func Bar(part, whole uint64, width int) string {
	eighths := int(float64(part)/float64(max(whole, 1))*float64(8*width) + 0.5)
	bar := strings.Repeat("█", eighths/8)
	if rest := eighths % 8; rest > 0 || bar == "" {
		bar += string('█' + rune(8-max(rest, 1))) // The narrower blocks follow the full one in Unicode.
	}
	return bar
}

// GroupName says what a group's blocks are. A question mark follows a type that only pointers to them suggest.
func GroupName(g engine.HeapGroup) string {
	if g.Type == "" {
		return fmt.Sprintf("blocks of %d bytes", g.Size)
	}
	return TypeName(g.Type, g.Certain)
}

// TypeName marks a block's type if it is a guess.
func TypeName(name string, certain bool) string {
	if name != "" && !certain {
		return name + " ?"
	}
	return name
}

// GuessedTypes explains that mark.
const GuessedTypes = "A type with ? is what a pointer to the block is declared as. The others are from virtual tables."

func blocksText(t engine.HeapTotal) string {
	if t.Blocks == 1 {
		return fmt.Sprintf("%v in 1 block", engine.Size(t.Bytes))
	}
	return fmt.Sprintf("%v in %d blocks", engine.Size(t.Bytes), t.Blocks)
}

// HeapSummary gives the totals of a heap whose blocks are counted, in a few sentences.
func HeapSummary(h *engine.Heap) string {
	text := fmt.Sprintf("In use: %s. Free: %s.", blocksText(h.InUse), blocksText(h.Free))
	switch {
	case h.Partial:
		return "Only part of the heap could be walked. Of that part: " + text
	case !h.LeaksKnown:
		return text
	case h.Unreachable.Blocks == 0:
		return text + " No leaks are found."
	}
	return text + " Probably leaked, as nothing reaches it: " + blocksText(h.Unreachable) + "."
}

// WriteHeap writes what the memory went to, with no more than most groups unless that is 0.
func WriteHeap(to io.Writer, h *engine.Heap, most int) error {
	const barWidth = 20
	w := bufio.NewWriter(to)
	var all uint64
	for _, share := range h.Shares {
		all += share.Bytes
	}
	fmt.Fprintf(w, "Memory: %v mapped.\n", engine.Size(all))
	for _, share := range h.Shares {
		fmt.Fprintf(w, "%11v  %-*s  %s\n", engine.Size(share.Bytes), barWidth, Bar(share.Bytes, all, barWidth), share.Kind)
	}
	if !h.Counted {
		fmt.Fprintf(w, "\nThe blocks of %s are not read.\n", cmp.Or(h.Allocator, "the heap"))
		return w.Flush()
	}
	fmt.Fprintf(w, "\n%s\n", HeapSummary(h))
	shown, guessed := h.Groups[:min(cmp.Or(most, len(h.Groups)), len(h.Groups))], false
	if len(shown) > 0 {
		fmt.Fprintf(w, "%11s  %-*s  %10s  %10s  %-14s  %s\n", "bytes", barWidth, "", "blocks", "leaked", "example", "what")
	}
	for _, g := range shown {
		leaked := ""
		if g.Unreachable.Blocks > 0 {
			leaked = fmt.Sprint(g.Unreachable.Blocks)
		}
		fmt.Fprintf(w, "%11v  %-*s  %10d  ", engine.Size(g.Bytes), barWidth, Bar(g.Bytes, h.InUse.Bytes, barWidth), g.Blocks)
		fmt.Fprintf(w, "%10s  %-14v  %s\n", leaked, g.Example, GroupName(g))
		guessed = guessed || g.Type != "" && !g.Certain
	}
	if rest := h.Groups[len(shown):]; len(rest) > 0 {
		var total engine.HeapTotal
		for _, g := range rest {
			total = engine.HeapTotal{Blocks: total.Blocks + g.Blocks, Bytes: total.Bytes + g.Bytes}
		}
		fmt.Fprintf(w, "… and %s, in %d more groups.\n", blocksText(total), len(rest))
	}
	if guessed {
		fmt.Fprintf(w, "\n%s\n", GuessedTypes)
	}
	return w.Flush()
}
