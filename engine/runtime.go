package engine

import "cairn/engine/arch"

// runtimes is what is known of the language runtimes in a snapshot.
type runtimes struct{}

// runtimePlaces gives the places at an address that a runtime claims, innermost first, or nil.
func (s *Snapshot) runtimePlaces(arch.PC) []*Place { return nil }

// runtimeProblems says what the runtimes' frames lack. It runs within read.
func (s *Snapshot) runtimeProblems() []string { return nil }
