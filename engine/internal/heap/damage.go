package heap

import (
	"fmt"

	"cairn/engine/arch"
)

// maxDamage is how many damaged places are listed.
const maxDamage = 20

// Damage is a place where the allocator's records make no sense.
type Damage struct {
	Start   arch.Addr // Of the block whose header or link it is.
	Link    bool      // The block is free, and its link to the next is what is wrong. Otherwise its header is.
	Found   arch.Addr // What the word holds.
	Before  Block     // The one before a damaged header. Its zero is none.
	Resumed arch.Addr // The block from which the walk went on after a header, if it had to skip some and found one.
	Stopped bool      // The walk of this part of the arena ended here.
}

// Claim says what is damaged, without a full stop.
func (d Damage) Claim() string {
	if d.Link {
		return fmt.Sprintf("the link in the freed block at %v is overwritten, probably by a write after it was freed", d.Start)
	}
	claim := fmt.Sprintf("the header of the block at %v is damaged", d.Start)
	if d.Before.Size > 0 {
		claim += fmt.Sprintf(", and the block before it, of %d bytes at %v, probably overran", d.Before.Size, d.Before.Start)
	}
	return claim
}

// Sentence says what is damaged, and what became of the walk.
func (d Damage) Sentence() string {
	text := "T" + d.Claim()[1:] + "."
	switch {
	case d.Stopped:
		text += " The walk of that part of the heap stopped there."
	case d.Resumed != 0:
		text += fmt.Sprintf(" The walk stopped there, and went on at %v.", d.Resumed)
	}
	return text
}

// Skips reports whether some blocks could not be walked because of it.
func (d Damage) Skips() bool { return d.Stopped || d.Resumed != 0 }
