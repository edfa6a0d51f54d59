package live

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/target"
)

// A thread that is killed in its stop has no registers, and counts as running until it has ended.
func TestKilledInItsStop(t *testing.T) {
	s := &snapshot{Process: &target.Process{}}
	s.copy([]*tracee{{task: task(os.Getpid()), stopped: true}})
	if !errors.Is(s.err, errEnded) || len(s.Threads) != 0 {
		t.Errorf("%v, with threads %v", s.err, s.Threads)
	}
}

func TestObstacles(t *testing.T) {
	plain := subject{pid: 1 << 29, user: 1000, ids: "1000", dumpable: true, readable: true}
	me := tracer{subject: subject{pid: 1 << 28, user: 1000, ids: "1000"}}
	for want, change := range map[string]func(*tracer, *subject){
		"":                  func(*tracer, *subject) {},
		"belongs to user":   func(_ *tracer, s *subject) { s.user, s.readable = 0, false },
		"group's rights":    func(_ *tracer, s *subject) { s.ids = "1000 0" },
		"is not dumpable":   func(_ *tracer, s *subject) { s.dumpable, s.readable = false, false },
		"capabilities":      func(_ *tracer, s *subject) { s.capabilities = 1 },
		"ptrace_scope is 1": func(me *tracer, _ *subject) { me.yama = 1 },
		"ptrace_scope is 2": func(me *tracer, _ *subject) { me.yama = 2 },
		"ptrace_scope is 3": func(me *tracer, _ *subject) { me.yama, me.privileged = 3, true },
		"Cairn itself":      func(me *tracer, s *subject) { s.pid = me.pid },
	} {
		me, s := me, plain
		if change(&me, &s); !strings.Contains(me.obstacle(s), want) || want == "" && me.obstacle(s) != "" {
			t.Errorf("got %q, want %q", me.obstacle(s), want)
		}
	}
	me.privileged, me.yama, plain.user = true, 2, 0
	if got := me.obstacle(plain); got != "" {
		t.Errorf("root is told %q", got)
	}
}

func TestFullSnapshotMustFit(t *testing.T) {
	if err := checkFits(4e9, 3e9); err == nil || !strings.Contains(err.Error(), "4.0 GB") || checkFits(1e9, availableMemory()+2e9) != nil {
		t.Error(err)
	}
}

func TestPagesInUse(t *testing.T) {
	file, err := os.Open("/proc/self/pagemap")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	const pages = 5000 // Enough for more runs than one scan gives.
	page := os.Getpagesize()
	rapid.Check(t, func(t *rapid.T) {
		area, _ := unix.Mmap(-1, 0, pages*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
		defer unix.Munmap(area) //nolint:errcheck // It was mapped above.
		_ = unix.Madvise(area, unix.MADV_NOHUGEPAGE)
		start, stride := arch.Addr(uintptr(unsafe.Pointer(&area[0]))), rapid.IntRange(1, 2000).Draw(t, "stride")
		want := slices.Repeat([]pageKind{untouched}, pages)
		for i := stride / 2; i < pages; i += stride {
			area[i*page], want[i] = 1, mapped
		}
		for _, noScan := range []bool{false, true} {
			var got []pageKind
			p, next := pagemap{file: file, page: arch.Addr(page), noScan: noScan}, start
			for run, kind := range p.runs(span{start, start.Add(int64(len(area)))}) {
				if run.start != next || run.size() == 0 {
					t.Fatalf("%v follows %v", run, next)
				}
				if kind == swapped {
					kind = mapped
				}
				got, next = append(got, slices.Repeat([]pageKind{kind}, run.size()/page)...), run.end
			}
			if !slices.Equal(got, want) {
				t.Fatalf("without scan %v: the kinds of %d pages differ", noScan, len(got))
			}
		}
	})
}

func FuzzMapping(f *testing.F) {
	f.Add("7f00-8f00 r-xp 00001000 fe:01 42      /srv/a b (deleted)\n", "VmFlags: rd dd\n")
	f.Fuzz(func(t *testing.T, line, detail string) {
		l := layout{mappings: []mapping{parseMapping(line)}}
		l.mappings[0].addDetail([]byte(detail))
		l.survey(0, new(ownFiles))
		if m := l.mappings[0]; m.excluded && m.wanted {
			t.Errorf("%+v is excluded and wanted", m)
		}
	})
}
