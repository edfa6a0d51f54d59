package live

import (
	"bytes"
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"

	"cairn/engine/internal/capture/memory"
)

// mapping is a region with what smaps adds.
type mapping struct {
	memory.Region
	inode    uint64
	shared   bool
	private  uint64 // Bytes in anonymous or swapped pages.
	resident uint64 // Bytes in any pages that the process has touched.
	excluded bool   // It is a device's, or marked MADV_DONTDUMP.
	served   bool   // userfaultfd supplies its missing pages, so that to read one would wait for a stopped thread.

	code   bool   // The process runs code from its file.
	wanted bool   // It holds what no module's file can supply later.
	file   string // A path that opens the file behind it, or "".
	whole  bool   // Its untouched pages count as in use, and come from that file.
	cost   uint64 // How much it takes to copy what is in use.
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

func parseMapping(line string) (m mapping) {
	m.Region, m.inode, m.shared = memory.ParseMapping(line)
	m.excluded = strings.HasPrefix(m.Path, "/dev/") && !strings.HasPrefix(m.Path, "/dev/shm/") && !strings.HasPrefix(m.Path, "/dev/zero") && !strings.HasPrefix(m.Path, "/dev/hugepages/")
	return m
}

func (m *mapping) addDetail(line []byte) {
	size := func(value []byte) uint64 {
		kilobytes, _ := strconv.ParseUint(string(bytes.Trim(value, " kB\n")), 10, 64)
		return kilobytes << 10
	}
	switch key, value, _ := bytes.Cut(line, []byte(":")); string(key) {
	case "Anonymous":
		m.private += size(value)
	case "Swap":
		m.private += size(value)
		m.resident += size(value)
	case "Rss", "Shared_Hugetlb", "Private_Hugetlb":
		m.resident += size(value)
	case "VmFlags":
		flags := strings.Fields(string(value))
		has := func(flag string) bool { return slices.Contains(flags, flag) }
		m.excluded = m.excluded || has("dd") || has("io") || has("pf")
		m.served = has("um") || has("ui")
	}
}

func (m *mapping) size() uint64 { return uint64(m.End - m.Start) }

func (m *mapping) span() span { return span{m.Start, m.End} }

// zeroed reports whether the pages that the process has not touched hold zeros.
func (m *mapping) zeroed() bool {
	return (m.inode == 0 || m.Path == "/dev/zero") && !m.shared && !m.served && m.Path != "[vdso]"
}

// hasHeader reports whether the mapping may begin with the ELF header of a file that code runs from.
func (m *mapping) hasHeader() bool { return m.code && m.Readable && !m.excluded && m.Offset == 0 }

// maxUntouched is how much is read from the disk of the data files that a process has mapped and not touched.
const maxUntouched = 16 << 20

// survey decides what is to be copied of each mapping, and gives the size of it all. In use are the pages that the
// process has touched, all its modules' data, and the shared memory that any process has touched.
func (l layout) survey(t task, files *ownFiles) (total uint64) {
	files.addCode(t, l)
	var onDisk []*mapping
	for i := range l.mappings {
		m := &l.mappings[i]
		m.file, m.code = files.code[m.Path]
		m.wanted = m.Readable && !m.excluded && (m.Writable || m.private > 0 || m.file == "")
		switch {
		case !m.wanted:
		case m.zeroed() || m.served:
			m.cost, m.file = m.resident, ""
		case m.file != "" || m.Path == "[vdso]":
			m.cost, m.whole = m.size(), true
		default:
			found := files.find(t, *m)
			m.cost, m.file, m.whole = m.resident, found.path, found.inMemory
			if found.inMemory {
				m.cost = max(m.cost, min(m.size(), found.allocated+m.private))
			} else if found.path != "" {
				onDisk = append(onDisk, m)
			}
		}
	}
	slices.SortStableFunc(onDisk, func(a, b *mapping) int { return cmp.Compare(a.size(), b.size()) })
	left := uint64(maxUntouched)
	for _, m := range onDisk {
		if more := m.size() - min(m.resident, m.size()); more <= left {
			m.cost, m.whole, left = m.size(), true, left-more
		}
	}
	for _, m := range l.mappings {
		total += m.cost
		if !m.wanted && m.hasHeader() {
			total += uint64(os.Getpagesize())
		}
	}
	return total
}
