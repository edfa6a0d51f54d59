package settings

import "slices"

// Work is where the user was in one core or process. It holds no value or message of the target's.
type Work struct {
	Identity   string // Of the core, wherever it lies.
	Path       string // Where it lay. A process has none.
	Executable string
	Failure    string // Its kind, such as "null dereference".
	Function   string
	Files      []string `json:",omitempty"` // Picked for it.
	Watches    []string `json:",omitempty"`
	OpenRows   []string `json:",omitempty"` // Of Variables, by position.
	Frame      *Frame   `json:",omitempty"` // Nil until the user selects one.
}

// Frame is a frame of a thread or of a runtime's task.
type Frame struct {
	Thread, Index int
	Runtime       string `json:",omitempty"`
}

// Keep stores some work in place of any earlier on the same core.
func (s *Settings) Keep(work Work) {
	others := slices.DeleteFunc(slices.Clone(s.Work), func(other Work) bool { return other.Identity == work.Identity })
	s.Work = append([]Work{work}, others...)
}

// Forget drops a file from the recent ones, with all work on it.
func (s *Settings) Forget(path string) {
	s.Recent = Without(s.Recent, path)
	s.Work = slices.DeleteFunc(slices.Clone(s.Work), func(work Work) bool { return work.Path == path })
}
