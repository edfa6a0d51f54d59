package stack

import (
	"errors"
	"slices"

	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/program"
)

var errUndecided = errors.New("several functions share this code, and nothing shows which was called")

// undecided keeps of the places in folded code only what holds for all its functions.
func undecided(places []*Place, fold *program.Fold) []*Place {
	host := places[len(places)-1]
	host.fold = fold
	for _, twin := range fold.Twins {
		host.OneOf = append(host.OneOf, printable.String(twin.Name))
	}
	host.OneOf = slices.Compact(host.OneOf) // Overloads have one name.
	if !fold.SharesSource() {
		host.File, host.Line, host.Checksum, host.entry = "", 0, nil, dwarf.Scope{}
		return []*Place{host}
	}
	for _, place := range places {
		place.untyped = true
	}
	return places
}

// placesAs gives the places that an undecided one has in one of its functions.
func (t *Target) placesAs(shared *Place, twin *program.Twin) []*Place {
	return t.places.Get(placeKey{pc: shared.PC, kind: shared.Kind, twin: twin}, func() []*Place {
		code := t.Program.CodeAs(shared.PC.Within(), shared.fold, twin)
		places := t.nativePlaces(shared.PC, shared.Kind, code)
		switch host := places[len(places)-1]; {
		case code.Function.Function == nil && shared.untyped:
			places = undecided(t.nativePlaces(shared.PC, shared.Kind, shared.code), shared.fold)
			host = places[len(places)-1]
			host.Function, host.OneOf, host.fold = twin.Name, nil, nil
		case code.Function.Function == nil:
			host.Function = twin.Name
		case code.Displaced && len(shared.code.Scopes) > 1: // The line is in inlined code, of which it has no record.
			host.File, host.Line = host.entry.Declared().Path, 0
		}
		return finish(places)
	})
}

// decideFolds gives each frame in folded code the function that its caller's call names.
// It goes inwards, as a caller that is folded itself has the calls of the function that it turns out to be.
func (s *Stack) decideFolds() {
	var decided []frameRecord // Outermost first.
	for i := s.Len() - 1; i >= 0; i-- {
		frame := *s.frames.at(i)
		twin := calledTwin(frame.place, decided)
		if twin == nil {
			decided = append(decided, frame)
			continue
		}
		for i > 0 && s.Place(i-1).Kind == Inlined {
			i--
		}
		for _, frame.place = range slices.Backward(s.Thread.target.placesAs(frame.place, twin)) {
			decided = append(decided, frame)
		}
	}
	s.frames = column[frameRecord]{}
	for _, frame := range slices.Backward(decided) {
		s.frames.add(frame)
	}
}

// calledTwin tells which function of a folded place the last of the callers has called, or gives nil.
func calledTwin(place *Place, callers []frameRecord) *program.Twin {
	if place.fold == nil || len(callers) == 0 {
		return nil
	}
	caller := callers[len(callers)-1]
	call, made := caller.place.call()
	if !made || call.AtJump && !caller.gone || caller.place.fold != nil || caller.place.untyped {
		return nil
	}
	return place.fold.Called(call)
}
