package memory

import (
	"strconv"
	"strings"

	"cairn/engine/arch"
)

// ParseMapping reads a line of /proc/PID/maps: "start-end perms offset device inode path".
func ParseMapping(line string) (r Region, inode uint64, shared bool) {
	next := func(separator string) (word string) {
		word, line, _ = strings.Cut(line, separator)
		return word
	}
	number := func(separator string, base int) uint64 {
		value, _ := strconv.ParseUint(next(separator), base, 64)
		return value
	}
	r.Start, r.End = arch.Addr(number("-", 16)), arch.Addr(number(" ", 16))
	rights := next(" ")
	has := func(letter string) bool { return strings.Contains(rights, letter) }
	r.Readable, r.Writable, r.Executable = has("r"), has("w"), has("x")
	r.Offset = number(" ", 16)
	next(" ")
	inode = number(" ", 10)
	r.Path = strings.ReplaceAll(strings.TrimSuffix(strings.TrimLeft(line, " "), "\n"), `\012`, "\n")
	return r, inode, has("s")
}
