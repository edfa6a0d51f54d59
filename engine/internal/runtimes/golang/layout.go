package golang

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"cairn/engine/internal/image/objfile"
	"cairn/engine/internal/runtimes/records"
)

// layout is where one build of the runtime keeps its goroutines. It comes from the program's file, and needs neither symbols nor DWARF.
type layout struct {
	*types
	lists   []objfile.Addr // One of them is runtime.allgs.
	reasons objfile.Addr   // The names of the reasons to wait, or 0.
	states  objfile.Addr   // Those of the statuses, or 0.

	defers                                         deferLayout
	gSize, mSize                                   uint64
	id, status, waitReason, creator, start, labels records.Member
	low, high, thread, lockedTo, panicking, self   records.Member
	pc, sp, bp, lr                                 records.Member // Where it stood when it left its stack.
	threadID, g0, signalG, current, vdsoPC, vdsoSP records.Member // Of an m.
	panicValue                                     records.Member
}

var errUnknownRelease = errors.New("it was built by a release of Go whose runtime this Cairn does not recognise")

func readLayout(t *Table) (*layout, error) {
	if t == nil {
		return nil, errUnknownRelease
	}
	all, g := findTypes(t)
	if all == nil {
		return nil, errUnknownRelease
	}
	var lacking error
	need := func(of descriptor, path string) records.Member {
		found, err := all.member(of, path)
		lacking = cmp.Or(lacking, err)
		return found
	}
	m := all.pointee(g, "m")
	l := &layout{
		types: all, defers: readDeferLayout(all, g), gSize: g.size, mSize: m.size,
		id: need(g, "goid"), status: need(g, "atomicstatus"), waitReason: need(g, "waitreason"),
		creator: need(g, "gopc"), start: need(g, "startpc"), labels: need(g, "labels"),
		low: need(g, "stack.lo"), high: need(g, "stack.hi"), thread: need(g, "m"), lockedTo: need(g, "lockedm"), panicking: need(g, "_panic"),
		self: need(g, "sched.g"), pc: need(g, "sched.pc"), sp: need(g, "sched.sp"), bp: need(g, "sched.bp"), lr: need(g, "sched.lr"),
		threadID: need(m, "procid"), g0: need(m, "g0"), signalG: need(m, "gsignal"), current: need(m, "curg"),
		vdsoPC: need(m, "vdsoPC"), vdsoSP: need(m, "vdsoSP"), panicValue: need(all.pointee(g, "_panic"), "arg"),
	}
	const largestRecord = 1 << 16
	if lacking != nil || max(l.gSize, l.mSize) > largestRecord {
		return nil, fmt.Errorf("%w: %w", errUnknownRelease, cmp.Or(lacking, records.ErrDamaged))
	}
	l.lists = findLists(t)
	for _, addr := range t.dataUsedBy("runtime.goroutineheader", "runtime.waitReason.String") {
		switch {
		case l.text(addr, 0) == "" && l.text(addr, 1) == "GC assist marking":
			l.reasons = addr
		case l.text(addr, 0) == "idle" && l.text(addr, 1) == "runnable":
			l.states = addr
		}
	}
	return l, nil
}

// findLists gives the slices that the code which appends to runtime.allgs works on. Other variables hold stale copies of it.
func findLists(t *Table) (lists []objfile.Addr) {
	word, used := objfile.Addr(t.arch.WordSize), t.dataUsedBy("runtime.allgadd")
	for _, addr := range used {
		inBSS := addr >= t.moduleField(bssField) && addr < t.moduleField(bssField+1)
		if inBSS && (slices.Contains(used, addr+word) || slices.Contains(used, addr+2*word)) {
			lists = append(lists, addr)
		}
	}
	return lists
}

// dataUsedBy gives the addresses of the variables that some functions may refer to, and some numbers that only look like those.
func (t *Table) dataUsedBy(functions ...string) (used []objfile.Addr) {
	p := processors[t.arch]
	for i := 0; i < int(t.count) && len(functions) > 0 && p.reference != nil; i++ {
		f, _ := t.function(i)
		name := t.cursor(t.names, f.name).CBytes()
		found := slices.IndexFunc(functions, func(wanted string) bool { return wanted == string(name) })
		if found < 0 {
			continue
		}
		functions = slices.Delete(functions, found, found+1)
		start := t.bias.ToFile(f.start)
		code := t.file.Loaded(start)
		code = code[:min(uint64(len(code)), uint64(f.end-f.start))]
		for at := 0; at+8 <= len(code); at += p.alignment {
			addr := p.reference(code[at:], start+objfile.Addr(at))
			if addr >= t.moduleField(textField+1) && addr < t.moduleField(bssField+1) && addr%objfile.Addr(t.arch.WordSize) == 0 {
				used = append(used, addr)
			}
		}
	}
	slices.Sort(used)
	return slices.Compact(used)
}

// text reads one of an array of constant strings, or gives "".
func (l *layout) text(array objfile.Addr, index uint64) string {
	const longest = 100
	word := uint64(l.file.Arch.WordSize)
	header := l.file.Loaded(array + objfile.Addr(2*word*index))
	if array == 0 || uint64(len(header)) < 2*word {
		return ""
	}
	data, length := l.file.Loaded(objfile.Addr(l.file.Arch.Uint(header[:word]))), l.file.Arch.Uint(header[word:2*word])
	if length > min(longest, uint64(len(data))) {
		return ""
	}
	return string(data[:length])
}

// labelsKind tells what a set of profiler labels is: a map before Go 1.24, and since then a struct that holds a list.
func (l *layout) labelsKind() reflect.Kind { return l.named("pprof.labelMap").kind }
