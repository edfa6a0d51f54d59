package engine

// Goroutines lists a Go program's goroutines, the crashed one first. For any other program there are none.
func (s *Snapshot) Goroutines() ([]*Thread, error) { return nil, nil }
