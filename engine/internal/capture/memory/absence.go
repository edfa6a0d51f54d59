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
)

var absences = [...]string{
	LeftOut:     "was left out of the dump",
	Unmapped:    "is not mapped",
	Cut:         "was lost when the core was cut short",
	NotCaptured: "was not captured",
	Untouched:   "was not read, as the process had not touched it",
}

// Error reports memory that cannot be read.
type Error struct {
	Addr    arch.Addr
	Absence Absence
}

func (e *Error) Error() string { return "memory at " + e.Addr.String() + " " + absences[e.Absence] }
