package engine

import "cairn/engine/internal/variable"

// Goroutines lists a Go program's goroutines, the crashed one first. For any other program there are none.
func (s *Snapshot) Goroutines() ([]*Thread, error) { return nil, nil }

func (s *Snapshot) goVariables(*Place) foreignVariables { return nil }

func (s *Snapshot) goPanic() (goroutine *Thread, message string, found bool) { return nil, "", false }

func (f *Frame) evaluateGo(string) (variable.Variable, bool) { return variable.Variable{}, false }
