package target

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Surroundings is what the kernel knew of a process outside its memory. All its text is printable.
// A saved core holds it as JSON, so the names of these fields are part of that format.
type Surroundings struct {
	Descriptors []Descriptor `json:"descriptors,omitempty"` // By number.
	Children    []Neighbour  `json:"children,omitempty"`    // They are read only where a thread waits for one.
	Unseen      int          `json:"unseen,omitempty"`      // How many other processes did not show their descriptors.
	Problem     string       `json:"problem,omitempty"`     // Why Descriptors is not whole.
}

var unrecorded = &Surroundings{Problem: "only a core that Cairn saved from a running process records its descriptors"}

// Surroundings gives the process's descriptors and children, as far as they are known.
func (p *Process) Surroundings() *Surroundings {
	if p.Outside == nil {
		return unrecorded
	}
	return p.Outside()
}

// Descriptor finds an open descriptor, or gives nil.
func (s *Surroundings) Descriptor(number int) *Descriptor {
	if i, found := slices.BinarySearchFunc(s.Descriptors, number, func(d Descriptor, n int) int { return cmp.Compare(d.Number, n) }); found {
		return &s.Descriptors[i]
	}
	return nil
}

// FileKind is the sort of thing that a descriptor stands for.
type FileKind string

// The kinds. The kernel's own objects, such as "eventfd" or "epoll", have their names as kinds.
const (
	File      FileKind = "file"
	Directory FileKind = "directory"
	Device    FileKind = "device"
	Pipe      FileKind = "pipe"
	Socket    FileKind = "socket"
	Epoll     FileKind = "epoll"
	Changed   FileKind = "changed" // It was opened or replaced during the snapshot, so what it was at that moment is not known.
)

// Descriptor is an open file descriptor.
type Descriptor struct {
	Number int      `json:"fd"`
	Kind   FileKind `json:"kind"`
	Name   string   `json:"name,omitempty"` // A path, or the kernel's name, such as "pipe:[4711]".
	Mode   Mode     `json:"mode,omitempty"`

	Protocol string `json:"protocol,omitempty"` // Such as "TCP" or "Unix".
	Local    string `json:"local,omitempty"`
	Remote   string `json:"remote,omitempty"`
	State    string `json:"state,omitempty"`  // Such as "listening". It is "" for an established connection.
	Unread   int    `json:"unread,omitempty"` // Bytes, or connections that have not been accepted.
	Unsent   int    `json:"unsent,omitempty"`

	Peers     []Neighbour `json:"peers,omitempty"` // Those that have the other end of a pipe or a socket, which may include this process.
	MorePeers int         `json:"more_peers,omitempty"`
	Watched   []int       `json:"watched,omitempty"`    // By an epoll, under the numbers that they were added with.
	Locks     []FileLock  `json:"locks,omitempty"`      // Held through it.
	BlockedBy []FileLock  `json:"blocked_by,omitempty"` // Others' locks on its file, behind which this process waits.
}

// Mode is "r", "w" or "rw".
type Mode string

// Reads reports whether the descriptor is open for reading.
func (m Mode) Reads() bool { return strings.Contains(string(m), "r") }

// Writes reports whether it is open for writing.
func (m Mode) Writes() bool { return strings.Contains(string(m), "w") }

// Neighbour is another process. It was not stopped, so what is said of it is from just after the snapshot.
type Neighbour struct {
	PID      int    `json:"pid"`
	InnerPID int    `json:"inner_pid,omitempty"` // Of a child, as its parent knows it.
	Name     string `json:"name,omitempty"`
	// BlockedOn is the Name of the pipe in whose read or write its only thread sleeps.
	BlockedOn string `json:"blocked_on,omitempty"`
	Writing   bool   `json:"writing,omitempty"`
	Sharers   []int  `json:"sharers,omitempty"` // The other processes that have that pipe's other end.
}

func (n Neighbour) String() string {
	if n.Name == "" {
		return fmt.Sprint("process ", n.PID)
	}
	return fmt.Sprintf("process %d (%s)", n.PID, n.Name)
}

// FileLock is a lock on a file, or on a range of its bytes.
type FileLock struct {
	Shared  bool        `json:"shared,omitempty"`
	Range   string      `json:"range,omitempty"`   // Such as "10 to 19". It is "" for the whole file.
	Holders []Neighbour `json:"holders,omitempty"` // Those that can be seen.
}
