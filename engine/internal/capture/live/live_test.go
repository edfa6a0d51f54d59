package live

import (
	"os"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"cairn/engine/arch"
)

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
		t.Skip(err)
	}
	defer file.Close()
	const pages = 5000 // Enough for more runs than one scan gives.
	page := os.Getpagesize()
	rapid.Check(t, func(t *rapid.T) {
		area, _ := unix.Mmap(-1, 0, pages*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
		defer unix.Munmap(area) //nolint:errcheck // It was mapped above.
		_ = unix.Madvise(area, unix.MADV_NOHUGEPAGE)
		start, stride := arch.Addr(uintptr(unsafe.Pointer(&area[0]))), rapid.IntRange(1, 2000).Draw(t, "stride")
		var want []span
		for i := stride / 2 * page; i < len(area); i += stride * page {
			area[i] = 1
			want = appendSpan(want, span{start.Add(int64(i)), start.Add(int64(i + page))})
		}
		for _, noScan := range []bool{false, true} {
			p := pagemap{file: file, page: arch.Addr(page), noScan: noScan}
			if got := p.inUse(span{start, start.Add(int64(len(area)))}); !slices.Equal(got, want) {
				t.Fatalf("without scan %v: got %d runs, want %d", noScan, len(got), len(want))
			}
		}
	})
}

func FuzzMapping(f *testing.F) {
	f.Add("7f00-8f00 r-xp 00001000 fe:01 42      /srv/a b (deleted)\n", "VmFlags: rd dd\n")
	f.Fuzz(func(t *testing.T, line, detail string) {
		m := parseMapping(line)
		if m.addDetail([]byte(detail)); m.excluded && m.wanted(nil) {
			t.Errorf("%+v is excluded and wanted", m)
		}
	})
}
