package live

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"

	"cairn/engine/internal/capture/memory"
)

// cost is how much it takes to copy all that is in use.
func (l layout) cost(files map[string]string) (bytes uint64) {
	for _, m := range l.mappings {
		if m.wanted(files) {
			bytes += m.cost()
		} else if m.hasHeader(files) {
			bytes += uint64(os.Getpagesize())
		}
	}
	return bytes
}

// FullSize gives the size that a full snapshot of a process would have now, and an error if it would not fit in memory.
func FullSize(pid int) (uint64, error) {
	var files ownFiles
	defer files.close()
	t := task(pid).living()
	l := readLayout(t)
	if len(l.mappings) == 0 {
		return 0, fmt.Errorf("cannot attach to process %d: %w", pid, explain(task(pid), errors.New("it has no memory")))
	}
	files.add(t, l)
	size := l.cost(files.paths)
	return size, checkFits(size, availableMemory())
}

// checkFits leaves a tenth of what is free to the process itself and its neighbours.
func checkFits(size, available uint64) error {
	if size > available-available/10 {
		return fmt.Errorf("a full snapshot needs %s of memory, and only %s are free", memory.Size(size), memory.Size(available))
	}
	return nil
}

// availableMemory is what the machine and Cairn's control groups can spare.
func availableMemory() uint64 {
	meminfo, _ := os.ReadFile("/proc/meminfo")
	available := uint64(fields(meminfo).number("MemAvailable")) << 10
	groups, _ := os.ReadFile("/proc/self/cgroup")
	_, group, _ := strings.Cut(string(groups), "0::")
	group, _, _ = strings.Cut(group, "\n")
	for group = path.Join("/", group); ; group = path.Dir(group) {
		read := func(name string) string {
			text, _ := os.ReadFile(path.Join("/sys/fs/cgroup", group, name))
			return strings.TrimSpace(string(text))
		}
		if limit, err := strconv.ParseUint(read("memory.max"), 10, 64); err == nil {
			anonymous := uint64(fields(strings.ReplaceAll(read("memory.stat"), " ", ":")).number("anon"))
			available = min(available, limit-min(limit, anonymous))
		}
		if group == "/" {
			return available
		}
	}
}
