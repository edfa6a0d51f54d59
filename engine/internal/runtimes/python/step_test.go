package python

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/image/objfile"
	"cairn/engine/internal/stack"
)

// Seen is a frame as Step finds it.
type Seen struct {
	stack.Site
	Values map[string]string // Of the innermost frame; of the others, only a tag.
}

// Step runs a process one instruction at a time, and shows visit the Python frames after each, or why some are missing.
func Step(t *testing.T, pid int, visit func([]Seen, error) (more bool)) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	wait := func() {
		_, err := unix.Wait4(pid, nil, unix.WALL, nil)
		check(err)
	}
	check(unix.PtraceAttach(pid))
	defer unix.PtraceDetach(pid) //nolint:errcheck // The process ends with the test.
	wait()
	mem, err := os.Open(fmt.Sprint("/proc/", pid, "/mem"))
	check(err)
	defer mem.Close()

	const block = 4096
	type cached struct {
		step int
		data [block]byte
	}
	step, blocks := 1, map[arch.Addr]*cached{}
	space := memory.NewSpace(arch.AMD64, []memory.Region{{End: ^arch.Addr(0), Readable: true}}, nil)
	space.FromFile = func(_ *memory.Region, addr arch.Addr) []byte {
		b := blocks[addr/block]
		if b == nil {
			b = new(cached)
			blocks[addr/block] = b
		}
		if b.step != step {
			if _, err := mem.ReadAt(b.data[:], int64(addr&^(block-1))); err != nil {
				return nil
			}
		}
		b.step = step
		return b.data[addr%block:]
	}
	h, err := recognise(space, exportsOfProcess(t, pid))
	check(err)
	r := h.reader()
	state := r.firstState(r.firstInterpreter()).Addr
	for more := true; more; step++ {
		runs, err := h.runs(state, true)
		var frames []Seen
		for _, run := range runs {
			for _, f := range run.frames {
				frames = append(frames, h.see(f, len(frames) == 0))
			}
		}
		more = visit(frames, err)
		check(unix.PtraceSingleStep(pid))
		wait()
	}
}

func (h *heap) see(f frame, isInnermost bool) Seen {
	seen := Seen{f.site(), map[string]string{}}
	parameters, locals := h.reader().variables(f)
	for _, v := range append(parameters, locals...) {
		if isInnermost || v.Name == "tag" {
			seen.Values[v.Name] = h.line(v.Value)
		}
	}
	return seen
}

func exportsOfProcess(t testing.TB, pid int) exports {
	data, _ := os.ReadFile(fmt.Sprint("/proc/", pid, "/exe"))
	maps, _ := os.ReadFile(fmt.Sprint("/proc/", pid, "/maps"))
	file, err := objfile.Parse("python3", data)
	if err != nil {
		t.Fatal(err)
	}
	before, _, _ := strings.Cut(string(maps), "/python3")
	first, _, _ := strings.Cut(before[strings.LastIndexByte(before, '\n')+1:], "-")
	loaded, _ := strconv.ParseUint(first, 16, 64)
	start, _ := file.Span()
	e, _ := exportsOf(file, objfile.Bias(loaded)-objfile.Bias(start))
	return e
}
