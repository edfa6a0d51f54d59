package diagnose

import (
	"iter"
	"path"
	"slices"
	"strconv"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/code/instruction"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/values/value"
)

// Thread is a thread whose stack is read when first asked for.
type Thread interface {
	ID() int
	Registers() arch.Registers
	Len() int
	Frame(index int) Frame
	// IsSignal reports whether a frame is the trampoline of a signal.
	IsSignal(index int) bool
	// OwnFrame finds the first frame from start on that is the program's own, or else gives that of a signal, or the end.
	OwnFrame(start int) (index int, found bool)
	// Focus is the index of the frame to look at first.
	Focus() int
	// Recursion gives the longest run of repeating frames, if there is one.
	Recursion() (start, period, repeats int)
}

// Frame is a frame's place, and a way to its state.
type Frame struct {
	Function, Title, File string
	Line, FirstLine       int // FirstLine is the function's, or 0.
	PC                    arch.PC
	SP, CFA               arch.Addr
	Module                *module.Module
	Library, Guessed      bool
	State
}

// State is what a frame holds.
type State interface {
	Register(arch.Reg) (uint64, error)
	// Variables yields the parameters and locals, innermost first, of the frame and of those that it is inlined into.
	Variables() iter.Seq2[string, value.Value]
	// Global gives the variable whose symbol covers addr, with its type where that is known.
	Global(addr arch.Addr) (name string, v value.Value, found bool)
	// Instructions decodes the frame's function.
	Instructions() []instruction.Instruction
}

// where names a frame for a sentence.
func (f Frame) where() string {
	var notes []string
	if f.Line > 0 {
		notes = append(notes, path.Base(f.File)+":"+strconv.Itoa(f.Line))
	} else if f.File != "" {
		notes = append(notes, path.Base(f.File))
	}
	if f.Guessed {
		notes = append(notes, "a guess")
	}
	if notes == nil {
		return f.Title
	}
	return f.Title + " (" + strings.Join(notes, ", ") + ")"
}

// ownFrame is Thread.OwnFrame, or else start.
func ownFrame(t Thread, start int) int {
	if own, found := t.OwnFrame(start); found {
		return own
	}
	return start
}

// place names a frame for a sentence. One of a library's is named by the call that the program made.
func place(t Thread, index int) string {
	if own := ownFrame(t, index); own != index {
		return t.Frame(own-1).Title + ", called by " + t.Frame(own).where()
	}
	return t.Frame(index).where()
}

// maxPlumbing is how many frames of a library are looked through.
const maxPlumbing = 64

// plumbing yields the library's frames from start on, up to the program's own or a signal's.
func plumbing(t Thread, start int) iter.Seq2[int, Frame] {
	return func(yield func(int, Frame) bool) {
		end, _ := t.OwnFrame(start)
		for i := start; i < min(end, start+maxPlumbing); i++ {
			if !yield(i, t.Frame(i)) {
				return
			}
		}
	}
}

// within finds the outermost of the library's frames from start on whose name contains one of some texts.
func within(t Thread, start int, texts ...string) (index int, found bool) {
	for i, frame := range plumbing(t, start) {
		if containsAny(frame.Function, texts) {
			index, found = i, true
		}
	}
	return index, found
}

func containsAny(name string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
}

// inOwnFrame gives " in" and the program's own frame from start on, or "" where the stack shows none.
func inOwnFrame(t Thread, start int) string {
	if own, found := t.OwnFrame(start); found {
		return " in " + t.Frame(own).where()
	}
	return ""
}
