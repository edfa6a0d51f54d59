package report

import (
	"bufio"
	"fmt"
	"io"

	"cairn/engine"
)

// MaxPointers is how many of the pointers into a block are listed.
const MaxPointers = 100

// jsonPointee is the block that a pointer leads into.
type jsonPointee struct {
	State  engine.BlockState `json:"state"`
	Size   uint64            `json:"size"`
	Offset uint64            `json:"offset"`
}

func pointeeOf(b engine.Block, pointer engine.Addr) jsonPointee {
	const tagBits = 8 // Where a processor ignores them, they are no part of the offset.
	return jsonPointee{b.State, b.Size, uint64(pointer-b.Start) << tagBits >> tagBits}
}

type jsonBlock struct {
	Schema int         `json:"schema"`
	Start  engine.Addr `json:"start"`
	jsonPointee
	Type         string        `json:"type,omitempty"`
	TypeIsGuess  bool          `json:"type_is_guess,omitempty"`
	Unreachable  bool          `json:"unreachable,omitempty"`
	Value        jsonVariable  `json:"value"`
	Path         []jsonPointer `json:"path,omitempty"`
	PathSkips    int           `json:"path_skips,omitempty"`
	Pointers     []jsonPointer `json:"pointers,omitempty"`
	MorePointers int           `json:"more_pointers,omitempty"`
}

type jsonPointer struct {
	Text    string      `json:"text"`
	Address engine.Addr `json:"address,omitempty"`
}

// BlockText gives a block's state and bounds in a few words.
func BlockText(b engine.Block) string {
	what := "a block in use"
	if b.State == engine.Freed {
		what = "a freed block"
	}
	text := fmt.Sprintf("%s, of %d bytes from %v to %v", what, b.Size, b.Start, b.End())
	if where := b.Whereabouts(); where != "" {
		text += " (" + where + ")"
	}
	return text
}

// WhyNoPath says why there is no path to a block in use.
func WhyNoPath(h *engine.Heap) string {
	if h.LeaksKnown {
		return "Nothing reaches it from a global, a thread or other memory, so it has probably leaked."
	}
	return "Nothing reaches it from the memory that could be read."
}

// WriteBlock writes what is known of the block at an address: its value, why it is alive, and what points to it.
func WriteBlock(to io.Writer, s *engine.Snapshot, h *engine.Heap, address engine.Addr, asJSON bool) error {
	b, known := s.BlockAt(address)
	if !known {
		return fmt.Errorf("%v is in no block that is known", address)
	}
	name, certain := h.TypeOf(b)
	j := jsonBlock{Schema: Schema, Start: b.Start, jsonPointee: pointeeOf(b, address), Type: name, TypeIsGuess: name != "" && !certain}
	j.Unreachable, j.Value = h.IsLeaked(b), jsonOf(h.Value(b, engine.Style{}), 1, new(budget(MaxDescendants)))
	if b.State == engine.InUse {
		path, skipped := h.PathTo(b)
		j.Path, j.PathSkips = jsonPointers(path), skipped
	}
	pointers, count := h.PointersTo(b, MaxPointers)
	j.Pointers, j.MorePointers = jsonPointers(pointers), count-len(pointers)
	if asJSON {
		return writeJSON(to, j)
	}
	w := bufio.NewWriter(to)
	fmt.Fprintf(w, "%v is in %s.\n", address, BlockText(b))
	if name != "" {
		fmt.Fprintf(w, "  %s\n", TypeName(name, certain))
	}
	fmt.Fprintf(w, "  %s%s\n", j.Value.Text, j.Value.Unavailable)
	if b.State == engine.InUse && j.Path == nil {
		fmt.Fprintf(w, "\n%s\n", WhyNoPath(h))
	} else if b.State == engine.InUse {
		w.WriteString("\nIt is alive through:\n")
	}
	for i, p := range j.Path {
		if i == engine.PathEnds && j.PathSkips > 0 {
			fmt.Fprintf(w, "  … %d more\n", j.PathSkips)
		}
		fmt.Fprintf(w, "  %s\n", p.Text)
	}
	if count > 0 {
		w.WriteString("\nThese point to it:\n")
	}
	for _, p := range j.Pointers {
		fmt.Fprintf(w, "  %s\n", p.Text)
	}
	if j.MorePointers > 0 {
		fmt.Fprintf(w, "  … %d more\n", j.MorePointers)
	}
	return w.Flush()
}

func jsonPointers(pointers []engine.Pointer) (list []jsonPointer) {
	for _, p := range pointers {
		list = append(list, jsonPointer{p.Text, p.Address})
	}
	return list
}
