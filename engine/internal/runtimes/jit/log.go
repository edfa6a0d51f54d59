package jit

import (
	"cmp"
	"errors"
	"slices"
	"sort"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
)

// Log is a source made from a file to which a JIT appends a record for each piece of code: a perf map or a jitdump.
type Log struct {
	Damage error // What was wrong with a part of the file. The rest is used.

	records []record // By start, once finished.
}

var errCut = errors.New("it is cut short")

type record struct {
	start, end arch.Addr
	reach      arch.Addr // The furthest end of this record and those that start before it.
	order      int
	name       []byte
	load       *load // In a jitdump.
}

// ParseLog reads a perf map or a jitdump, and checks that it can describe the process with that memory. It keeps data.
func ParseLog(data []byte, space *memory.Space) (*Log, error) {
	log, err := parseDump(data, space.Arch)
	if err != nil {
		return nil, err
	}
	if log == nil {
		log = parseMap(data)
	}
	// Addresses are random, so another process's code misses this one's mappings. Some of its own may have been freed.
	inside := 0
	for i := range log.records {
		r := &log.records[i]
		r.order = i
		if isCode(space, r.start) && isCode(space, r.end-1) {
			inside++
		}
	}
	switch {
	case len(log.records) == 0:
		return nil, cmp.Or(log.Damage, errors.New("it describes no code"))
	case 2*inside <= len(log.records):
		return nil, errors.New("it belongs to another process: most of its addresses are not in this one's code")
	}
	slices.SortFunc(log.records, func(a, b record) int { return cmp.Compare(a.start, b.start) })
	var reach arch.Addr
	for i := range log.records {
		reach = max(reach, log.records[i].end)
		log.records[i].reach = reach
	}
	return log, nil
}

func isCode(space *memory.Space, addr arch.Addr) bool {
	region := space.RegionAt(addr)
	return region != nil && region.Executable
}

func (l *Log) add(r record) {
	if r.start < r.end {
		l.records = append(l.records, r)
	}
}

// latest gives the last record written that overlaps a range, or nil.
func (l *Log) latest(start, end arch.Addr) (found *record) {
	for i := sort.Search(len(l.records), func(i int) bool { return l.records[i].start >= end }) - 1; i >= 0 && l.records[i].reach > start; i-- {
		if r := &l.records[i]; r.end > start && (found == nil || r.order > found.order) {
			found = r
		}
	}
	return found
}

// MethodAt gives the method at addr. One over which later code was put, even in part, is gone.
func (l *Log) MethodAt(addr arch.Addr) *Method {
	r := l.latest(addr, addr+1)
	if r == nil || r.name == nil || l.latest(r.start, r.end) != r {
		return nil
	}
	m := &Method{Start: r.start, End: r.end}
	m.Name, m.File = tidyName(string(r.name))
	// Java writes its map at one moment, and may since have put other code there.
	m.MayBeStale = r.load == nil && javaMethod(string(r.name)) != ""
	if r.load != nil {
		r.load.describe(m, string(r.name))
	}
	return m
}
