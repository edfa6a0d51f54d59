package live

import (
	"os"
	"strconv"
	"strings"

	"cairn/engine/internal/capture/target"
)

// kernelLock is a line of /proc/locks, which a descriptor's information repeats for the locks that it holds (proc_locks(5)).
type kernelLock struct {
	target.FileLock
	kind, file string // Such as "FLOCK", and "fe:01:4711".
	pid        int
	awaited    bool // It is a request, which waits behind the last lock before it that is none.
}

func (l kernelLock) equals(other kernelLock) bool {
	return l.kind == other.kind && l.file == other.file && l.Shared == other.Shared && l.Range == other.Range
}

// parseLocks reads the lines that have a prefix.
func parseLocks(text []byte, prefix string) (locks []kernelLock) {
	for line := range strings.Lines(string(text)) {
		line, found := strings.CutPrefix(line, prefix)
		if !found {
			continue
		}
		w := strings.Fields(strings.Replace(line, "->", "", 1))
		if len(w) != 8 {
			continue
		}
		lock := kernelLock{kind: w[1], file: w[5], awaited: strings.Contains(line, "->")}
		lock.Shared = w[3] == "READ"
		lock.pid, _ = strconv.Atoi(w[4])
		if start, end := w[6], w[7]; start != "0" || end != "EOF" {
			lock.Range = start + " to " + strings.Replace(end, "EOF", "the end", 1)
		}
		locks = append(locks, lock)
	}
	return locks
}

// findBlockers notes the locks behind which the kernel has queued a process. A request for an open file's range names no process.
func findBlockers(process task, files []*openFile) {
	text, _ := os.ReadFile("/proc/locks")
	byInode := map[string][]*openFile{}
	for _, f := range files {
		if strings.HasPrefix(f.link, "/") {
			inode := strconv.FormatUint(f.inode, 10)
			byInode[inode] = append(byInode[inode], f)
		}
	}
	var held kernelLock
	noted := false
	for _, lock := range parseLocks(text, "") {
		if !lock.awaited {
			held, noted = lock, false
		} else if !noted && (lock.pid == int(process) || lock.pid < 0) {
			noted = true
			for _, f := range byInode[lock.file[strings.LastIndexByte(lock.file, ':')+1:]] {
				f.blockers = append(f.blockers, held)
			}
		}
	}
}
