package engine

import (
	"os"

	"cairn/engine/internal/capture/crashes"
)

// KeptCrash is a core that systemd-coredump or apport has kept. Open takes its Path.
type KeptCrash = crashes.Crash

// RecentCrashes lists the kept cores that the user may read, the newest first.
func RecentCrashes() []KeptCrash {
	list := crashes.List(crashes.Folders()...)
	for i := range list {
		list[i].Program = Printable(list[i].Program)
	}
	return list
}

// WhereCoresGo says where this machine sends cores, and how to get one.
func WhereCoresGo() string {
	pattern, _ := os.ReadFile("/proc/sys/kernel/core_pattern")
	return Printable(crashes.Advice(string(pattern)))
}
