package live

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
)

// mapping is a region with what smaps adds.
type mapping struct {
	memory.Region
	inode    uint64
	shared   bool
	private  uint64 // Bytes in anonymous or swapped pages.
	excluded bool   // It is a device's, or marked MADV_DONTDUMP.
	served   bool   // userfaultfd supplies its missing pages, so that to read one would wait for a stopped thread.
}

// layout is a process's mappings.
type layout struct {
	mappings []mapping
	maps     []byte // The text of the maps file, by which to tell whether they still hold.
}

func readLayout(t task) (l layout) {
	for line := range bytes.Lines(t.read("smaps")) {
		if first := line[0]; first < 'A' || first > 'Z' {
			l.maps = append(l.maps, line...)
			l.mappings = append(l.mappings, parseMapping(string(line)))
		} else if len(l.mappings) > 0 {
			l.mappings[len(l.mappings)-1].addDetail(line)
		}
	}
	return l
}

// parseMapping reads "start-end perms offset device inode path".
func parseMapping(line string) (m mapping) {
	next := func(separator string) (word string) {
		word, line, _ = strings.Cut(line, separator)
		return word
	}
	number := func(separator string, base int) uint64 {
		value, _ := strconv.ParseUint(next(separator), base, 64)
		return value
	}
	m.Start, m.End = arch.Addr(number("-", 16)), arch.Addr(number(" ", 16))
	rights := next(" ")
	has := func(letter string) bool { return strings.Contains(rights, letter) }
	m.Readable, m.Writable, m.Executable, m.shared = has("r"), has("w"), has("x"), has("s")
	m.Offset = number(" ", 16)
	next(" ")
	m.inode = number(" ", 10)
	m.Path = strings.ReplaceAll(strings.TrimSuffix(strings.TrimLeft(line, " "), "\n"), `\012`, "\n")
	m.excluded = strings.HasPrefix(m.Path, "/dev/") && !strings.HasPrefix(m.Path, "/dev/shm/") && !strings.HasPrefix(m.Path, "/dev/zero") && !strings.HasPrefix(m.Path, "/dev/hugepages/")
	return m
}

func (m *mapping) addDetail(line []byte) {
	switch key, value, _ := bytes.Cut(line, []byte(":")); string(key) {
	case "Anonymous", "Swap":
		kilobytes, _ := strconv.ParseUint(string(bytes.Trim(value, " kB\n")), 10, 64)
		m.private += kilobytes << 10
	case "VmFlags":
		flags := strings.Fields(string(value))
		has := func(flag string) bool { return slices.Contains(flags, flag) }
		m.excluded = m.excluded || has("dd") || has("io") || has("pf")
		m.served = has("um") || has("ui")
	}
}

func (m *mapping) size() uint64 { return uint64(m.End - m.Start) }

// zeroed reports whether the pages that the process has not touched hold zeros.
func (m *mapping) zeroed() bool { return m.inode == 0 && !m.shared && !m.served && m.Path != "[vdso]" }

// wanted reports whether the mapping holds what no file can supply later.
func (m *mapping) wanted(files map[string]string) bool {
	lost := strings.HasSuffix(m.Path, " (deleted)") && files[m.Path] == ""
	return m.Readable && !m.excluded && (m.Writable || m.inode == 0 || m.private > 0 || lost)
}

// cost is how much it takes to copy all of the mapping that is in use.
func (m *mapping) cost() uint64 {
	if m.zeroed() {
		return m.private
	}
	return m.size()
}

// hasHeader reports whether the mapping may begin with the ELF header of a file that code runs from.
func (m *mapping) hasHeader(files map[string]string) bool {
	_, isCode := files[m.Path]
	return isCode && m.Readable && !m.excluded && m.Offset == 0
}
