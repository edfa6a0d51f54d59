// Package crashes lists the cores that this machine's crash collectors have kept.
package crashes

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/capture/unpack"
)

// Crash is a core that can be opened.
type Crash struct {
	Path, Program string
	Time          time.Time
	Signal        string // "" where the collector did not record it.
}

// Folders are where systemd-coredump and apport keep their files.
func Folders() []string {
	return []string{"/var/lib/systemd/coredump", "/var/crash", "/var/lib/apport/coredump"}
}

// maxReportText is how far into an apport report its core is looked for.
const maxReportText = 16 << 20

// List gives the cores in the folders that the user may read, the newest first.
func List(folders ...string) (list []Crash) {
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if crash, ok := read(filepath.Join(folder, entry.Name())); ok {
				list = append(list, crash)
			}
		}
	}
	slices.SortStableFunc(list, func(a, b Crash) int { return b.Time.Compare(a.Time) })
	return list
}

func read(path string) (crash Crash, ok bool) {
	name := filepath.Base(path)
	isReport := strings.HasSuffix(name, ".crash")
	if !isReport && !strings.HasPrefix(name, "core.") {
		return crash, false
	}
	file, info, err := mapfile.OpenRegular(path)
	if err != nil {
		return crash, false
	}
	defer file.Close()
	crash = Crash{Path: path, Time: info.ModTime()}
	var program, signal string
	if isReport {
		fields, err := unpack.ReportFields(io.LimitReader(file, maxReportText), "ExecutablePath", "Signal", "Date")
		if err != nil {
			return crash, false
		}
		program, signal = fields[0], fields[1]
		if date, err := time.ParseInLocation(time.ANSIC, fields[2], time.Local); err == nil {
			crash.Time = date
		}
	} else {
		program, signal = cmp.Or(attribute(file, "exe"), programInName(name)), attribute(file, "signal")
		if microseconds, err := strconv.ParseInt(attribute(file, "timestamp"), 10, 64); err == nil {
			crash.Time = time.UnixMicro(microseconds)
		}
	}
	number, _ := strconv.Atoi(signal)
	crash.Program, crash.Signal = filepath.Base(cmp.Or(program, name)), unix.SignalName(syscall.Signal(number))
	return crash, true
}

// attribute reads what systemd-coredump notes on a file.
func attribute(file *os.File, name string) string {
	value := make([]byte, unix.PathMax)
	n, _ := unix.Fgetxattr(int(file.Fd()), "user.coredump."+name, value)
	return string(value[:max(n, 0)])
}

// programInName reads core.PROGRAM.UID.BOOT.PID.TIME. systemd escapes the program as \x2e, and apport gives its path with underscores.
func programInName(name string) string {
	program := strings.Split(name, ".")[1]
	if plain, err := strconv.Unquote(`"` + program + `"`); err == nil {
		return plain
	}
	return program
}

// Advice says where a kernel.core_pattern sends cores, and how to get one.
func Advice(pattern string) string {
	const raise = "Run the program after `ulimit -c unlimited`"
	pattern = strings.TrimSpace(pattern)
	switch {
	case pattern == "":
		return "This machine writes no cores, as kernel.core_pattern is empty. `cairn save --pid PID -o FILE` makes one of a running process."
	case strings.Contains(pattern, "systemd-coredump"):
		return "Cores go to systemd-coredump, which keeps them in /var/lib/systemd/coredump for a while. Other users' need root; `coredumpctl dump -o FILE` exports one."
	case strings.Contains(pattern, "apport"):
		return "Cores go to apport, which keeps those of packaged programs in /var/crash. " + raise + " to get others in /var/lib/apport/coredump."
	case pattern[0] == '|' || pattern[0] == '@':
		return fmt.Sprintf("Cores are handed to %s, as kernel.core_pattern says; look where that keeps them.", strings.TrimLeft(pattern, "|@"))
	case pattern[0] == '/':
		return fmt.Sprintf("Cores are written to %s, as kernel.core_pattern says. %s to get one.", pattern, raise)
	}
	return fmt.Sprintf("Cores are written to %q in the crashing program's folder, as kernel.core_pattern says. %s to get one.", pattern, raise)
}
