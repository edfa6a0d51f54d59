package stack

import (
	"cmp"

	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/plumbing"
)

// isPlumbing reports whether native code came from a language's runtime or standard library.
func (t *Target) isPlumbing(p *Place) bool {
	if p.Module == nil {
		return false
	}
	m, addr, file := p.Module, p.PC.Within(), cmp.Or(p.Declared().Path, p.File)
	linked := t.linked.Get(m, func() *plumbing.Module { return new(plumbing.Module) })
	switch {
	case plumbing.IsLibrary(m):
		return true
	case file == "":
		return plumbing.HasSymbol(m, addr) || linked.HasLinked(m, addr)
	case p.entry.Valid() && (p.entry.Unit.IsCPlusPlus() || p.entry.Unit.Language == dwarf.Rust):
		return plumbing.IsSource(file)
	}
	return plumbing.IsSource(file) || linked.HasLinked(m, addr)
}

// MaxHandlerFrames is how deep a library's calls, or a crash handler's, are taken to go.
const MaxHandlerFrames = 512

// OwnFrame finds the first frame from start on that is the program's own: the one whose call led to the frames before it.
// If a signal or the stack's end comes first, there is none, and index is where the search ended.
func (s *Stack) OwnFrame(start int) (index int, found bool) {
	end := min(s.Len(), start+MaxHandlerFrames)
	for index = start; index < end && s.Place(index).Kind != Signal; index++ {
		if !s.Place(index).Library {
			return index, true
		}
	}
	return index, false
}

// Focus gives the frame to look at first, from start on: the program's own, behind abort and assert.
// It passes over one that has nothing to show for a caller that has: a name, or source in the same module or in a script.
func (s *Stack) Focus(start int) int {
	best := -1
	for next := start; next < min(s.Len(), start+MaxHandlerFrames); next++ {
		var found bool
		next, found = s.OwnFrame(next)
		if !found {
			continue
		}
		place, nameless := s.Place(next), best < 0 || s.Place(best).Function == ""
		if place.File != "" && (nameless || place.Kind == Interpreted || place.Module == s.Place(best).Module) {
			return next
		}
		if best < 0 || nameless && place.Function != "" {
			best = next
		}
	}
	for next := start; best < 0 && !s.Thread.Crashed && next < min(s.Len(), start+MaxHandlerFrames); next++ {
		if s.Place(next).Language != "" { // With none of its own, a thread says more in its language's library than in C's.
			return next
		}
	}
	return max(best, start)
}

// Hidden reports whether a frame is only the machinery that runs the stack's managed frames.
// What lies between a crash and the first of those is the crash's story, and stays.
func (s *Stack) Hidden(index int) bool {
	return s.Place(index).Machinery && index >= s.hidden.Get(func() int {
		first := 0
		for first < s.Len() && s.Place(first).Language == "" {
			first++
		}
		if first == s.Len() || s.Thread.Crashed {
			return first
		}
		return 0
	})
}
