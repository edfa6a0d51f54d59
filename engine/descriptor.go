package engine

import (
	"errors"

	"cairn/engine/internal/capture/target"
)

// Descriptor is an open file descriptor of the process.
type Descriptor struct {
	target.Descriptor
	What    string   // Such as "a TCP socket that listens on 0.0.0.0:80".
	Remarks []string // Such as who has the other end, or the locks that it holds.
}

// Neighbour is another process, such as that at the other end of a pipe.
type Neighbour = target.Neighbour

// Descriptors lists the open descriptors by number. Only a live snapshot has them, and a core that was saved from one.
// With an error, the list is those that are known.
func (s *Snapshot) Descriptors() (list []Descriptor, err error) {
	around := s.process.Surroundings()
	for i := range around.Descriptors {
		d := &around.Descriptors[i]
		list = append(list, Descriptor{*d, Printable(d.What()), each(around.Remarks(d, s.PID), Printable)})
	}
	if around.Problem != "" {
		err = errors.New(Printable(around.Problem))
	}
	return list, err
}

// Blockage is what a thread's system call sleeps on outside the process.
type Blockage struct {
	Text        string // Such as "on descriptor 4, a pipe, written by process 7 (cat)". It is "" where there is nothing to say.
	Descriptors []int
	Processes   []int // Those whose act would end the wait.
}

// Blockage says which file, socket, pipe, file lock or child a thread waits on.
func (t *Thread) Blockage() Blockage {
	b, _ := reading(t.snapshot, func() Blockage { return Blockage(t.snapshot.diagnosis.Blockage(t.inner)) })
	b.Text = Printable(b.Text)
	return b
}
