package engine

import (
	"cmp"

	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/plumbing"
	"cairn/engine/internal/runtimes/golang"
)

// provenance is what has been learnt of where a module's code came from.
type provenance struct {
	linked plumbing.Module
	goRoot lazy.Value[string]
}

// isPlumbing reports whether a place's code came from a language's runtime or standard library. It runs within read.
func isPlumbing(p *Place) bool {
	if p.Kind == Signal || p.Module == nil {
		return p.Kind == Signal
	}
	m, from, addr := p.Module.module, &p.Module.provenance, p.pc.Within()
	file := cmp.Or(p.scope.Declared().Path, p.File)
	switch described := p.scope.Valid(); {
	case plumbing.IsLibrary(m):
		return true
	case p.isGo(), described && p.scope.Unit.Language == dwarf.Go:
		return golang.IsStandard(from.goRoot.Get(func() string { return golang.Root(m) }), p.Function, cmp.Or(p.File, file))
	case file == "":
		return plumbing.HasSymbol(m, addr) || from.linked.HasLinked(m, addr)
	case described && (p.scope.Unit.IsCPlusPlus() || p.scope.Unit.Language == dwarf.Rust):
		return plumbing.IsSource(file)
	}
	return plumbing.IsSource(file) || from.linked.HasLinked(m, addr)
}

// maxHandlerFrames is how deep a library's calls, or a crash handler's, are taken to go.
const maxHandlerFrames = 512

// ownFrame finds the first frame from start on that is the program's own: the one whose call led to the frames before it.
// If a signal or the stack's end comes first, there is none, and index is where the search ended.
func (s *Stack) ownFrame(start int) (index int, found bool) {
	end := min(s.Len(), start+maxHandlerFrames)
	for index = start; index < end && s.Place(index).Kind != Signal; index++ {
		if !s.Place(index).Library {
			return index, true
		}
	}
	return index, false
}

// Focus gives the frame to look at first: the program's own, behind abort, assert and any crash handler.
// It passes over one that has nothing to show for a caller that has: a name, or source in the same module.
func (s *Stack) Focus() int {
	start := 0
	if s.Thread.Crashed {
		start = s.interruptedByCrash()
	}
	best := -1
	for next := start; next < min(s.Len(), start+maxHandlerFrames); next++ {
		var found bool
		if next, found = s.ownFrame(next); !found {
			continue
		}
		place, nameless := s.Place(next), best < 0 || s.Place(best).Function == ""
		if place.File != "" && (nameless || place.Module == s.Place(best).Module) {
			return next
		}
		if best < 0 || nameless && place.Function != "" {
			best = next
		}
	}
	return max(best, start)
}

// interruptedByCrash gives the index of the frame that a crash handler interrupted, or 0.
func (s *Stack) interruptedByCrash() int {
	for i := min(s.Len()-1, maxHandlerFrames) - 1; i >= 0; i-- {
		if s.Place(i).Kind == Signal && s.Thread.snapshot.handlesCrash(s.Thread, i+1) {
			return i + 1
		}
	}
	return 0
}
