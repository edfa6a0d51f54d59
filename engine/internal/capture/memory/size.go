package memory

import "fmt"

// Size is a number of bytes, printed as people read it.
type Size uint64

func (s Size) String() string {
	if s < 1000 {
		return fmt.Sprintf("%d bytes", uint64(s))
	}
	value, units := float64(s)/1000, "kMGTPE"
	for value >= 999.95 {
		value, units = value/1000, units[1:]
	}
	return fmt.Sprintf("%.1f %cB", value, units[0])
}
