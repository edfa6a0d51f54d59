package live

import (
	"cmp"
	"os"
	"slices"
)

// Family gives each of some processes once, by the ID of its first thread. With tree, each is followed by its descendants.
// Cairn itself is none of those, though it may have been started by one.
func Family(pids []int, tree bool) (family []int) {
	children := map[int][]int{}
	if tree {
		for _, t := range slices.Sorted(slices.Values(numberedIn("/proc"))) {
			if parent := t.status().number("PPid"); int(t) != os.Getpid() && t.living() != 0 {
				children[parent] = append(children[parent], int(t))
			}
		}
	}
	seen := map[int]bool{}
	var add func(pid int)
	add = func(pid int) {
		if !seen[pid] {
			seen[pid], family = true, append(family, pid)
			for _, child := range children[pid] {
				add(child)
			}
		}
	}
	for _, pid := range pids {
		add(cmp.Or(task(pid).status().number("Tgid"), pid))
	}
	return family
}

// HasEnded reports whether a process is gone, or only waits for its parent to see that.
func HasEnded(pid int) bool { return task(pid).living() == 0 }
