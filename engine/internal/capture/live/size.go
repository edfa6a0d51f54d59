package live

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"cairn/engine/internal/capture/memory"
)

// FullSize gives the size that a full snapshot of a process would have now.
func FullSize(pid int) (uint64, error) {
	var files ownFiles
	defer files.close()
	t := task(pid).living()
	l := readLayout(t)
	if len(l.mappings) == 0 {
		return 0, fmt.Errorf("cannot attach to process %d: %w", pid, explain(task(pid), errors.New("it has no memory")))
	}
	return l.survey(t, &files), nil
}

// CheckFits says whether a snapshot of a size can be held in memory.
func CheckFits(size uint64) error { return checkFits(size, availableMemory()) }

// checkFits leaves a tenth of what is free to the process itself and its neighbours.
func checkFits(size, available uint64) error {
	if size > available-available/10 {
		return fmt.Errorf("a full snapshot needs %s of memory, and only %s are free", memory.Size(size), memory.Size(available))
	}
	return nil
}

// availableMemory is what the machine and Cairn's control groups can spare. Those may be the process's too.
var availableMemory = func() uint64 {
	meminfo, _ := os.ReadFile("/proc/meminfo")
	available := uint64(fields(meminfo).number("MemAvailable")) << 10
	groups, _ := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(line, ":")
		if controllers == "" {
			available = min(available, spareIn("/sys/fs/cgroup", group, "memory.max", "anon", "shmem", "kernel"))
		} else if slices.Contains(strings.Split(controllers, ","), "memory") {
			available = min(available, spareIn("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes", "total_rss", "total_shmem"))
		}
	}
	return available
}

// spareIn is the least that a control group and those above it have left, counting only what cannot be reclaimed.
func spareIn(mount, group, limitFile string, counters ...string) uint64 {
	spare := uint64(math.MaxUint64)
	for group = path.Join("/", group); ; group = path.Dir(group) {
		read := func(name string) string {
			text, _ := os.ReadFile(path.Join(mount, group, name))
			return strings.TrimSpace(string(text))
		}
		if left, err := strconv.ParseUint(read(limitFile), 10, 64); err == nil {
			stat := fields(strings.ReplaceAll(read("memory.stat"), " ", ":"))
			for _, counter := range counters {
				left -= min(left, uint64(stat.number(counter)))
			}
			spare = min(spare, left)
		}
		if group == "/" {
			return spare
		}
	}
}
