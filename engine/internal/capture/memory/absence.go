package memory

import "cairn/engine/arch"

// Absence is why a byte is missing.
type Absence uint8

// The reasons for missing memory.
const (
	LeftOut     Absence = iota // The dump left it out on purpose.
	Unmapped                   // The process had nothing there.
	Cut                        // It lay in the part of the core that is lost.
	NotCaptured                // It was beyond the budget of a live snapshot.
	Untouched                  // A live process had not touched it, and to read it would have allocated it.
	Unread                     // The tool that wrote the core gave up on it.
)

var absences = [...]string{
	LeftOut:     "left out of the dump",
	Unmapped:    "not mapped",
	Cut:         "lost when the core was cut short",
	NotCaptured: "not captured",
	Untouched:   "not read, as the process had not touched it",
	Unread:      "not read by gcore, which gave up at a guard page",
}

func (a Absence) String() string { return absences[a] }

// Error reports memory that cannot be read.
type Error struct {
	Addr    arch.Addr
	Absence Absence
}

func (e *Error) Error() string {
	verb := " was "
	if e.Absence == Unmapped {
		verb = " is "
	}
	return "memory at " + e.Addr.String() + verb + e.Absence.String()
}
