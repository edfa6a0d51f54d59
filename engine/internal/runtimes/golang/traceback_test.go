package golang_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

const stripped = "go build -ldflags=-s"

// crashWithTraceback gives the core of a command, and what its runtime printed.
func crashWithTraceback(t *testing.T, command ...string) (*engine.Snapshot, string) {
	log := filepath.Join(t.TempDir(), "log")
	core := lab.Dump(t, append([]string{"env", "GOTRACEBACK=crash", "sh", "-c", `exec "$@" 2>"$0"`, log}, command...)...)
	text, _ := os.ReadFile(log)
	return inspect.Open(t, core, engine.Options{}), string(text)
}

// checkTraceback holds the goroutines that wait against the runtime's account of them, and gives their number.
func checkTraceback(t *testing.T, s *engine.Snapshot, traceback string) (checked int) {
	t.Helper()
	header := regexp.MustCompile(`^goroutine (\d+) [^[]*\[([^],]*)`)
	call := regexp.MustCompile(`(?m)^(created by )?(\S+?)(\([^()]*\)| in goroutine \d+)?\n\t(\S+:\d+)`)
	typeArguments := regexp.MustCompile(`\[.*\]`)
	byID := map[string]*engine.Thread{}
	for _, g := range goroutines(t, s) {
		byID[fmt.Sprint(g.ID)] = g
	}
	for block := range strings.SplitSeq(traceback, "\n\n") {
		head := header.FindStringSubmatch(block)
		if head == nil || slices.Contains([]string{"running", "runnable", "idle", "syscall"}, head[2]) {
			continue
		}
		g := byID[head[1]]
		if g == nil || g.State != head[2] {
			t.Errorf("got %+v for\n%s", g, block)
			continue
		}
		var got, want []string
		for i := range g.Stack().Len() {
			p := g.Stack().Place(i)
			got = append(got, fmt.Sprintf("%s %s:%d", typeArguments.ReplaceAllString(p.Function, "[...]"), p.File, p.Line))
		}
		for _, frame := range call.FindAllStringSubmatch(block, -1) {
			if frame[1] == "" {
				want = append(want, frame[2]+" "+frame[4])
			} else {
				inspect.Contains(t, g.Note, "created by ", " at "+filepath.Base(frame[4]))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("goroutine %d:\ngot  %q\nwant %q", g.ID, got, want)
		}
		checked++
	}
	return checked
}

func checkParked(t *testing.T, exe string) {
	s, traceback := crashWithTraceback(t, exe, "error")
	if checked := checkTraceback(t, s, traceback); checked < 10 {
		t.Errorf("only %d goroutines are in\n%s", checked, traceback)
	}
	inspect.Contains(t, s.Findings()[0].Summary, `Goroutine 1 panicked in main.main (parked.go:`, `"out of tea"`)
	inspect.Contains(t, inspect.Frame(t, goroutines(t, s), "main.inner").Stack.Thread.Note, `job="7", tenant="north"`)
}

func TestGoroutinesAgreeWithTheTraceback(t *testing.T) {
	for name, build := range map[string][]string{
		"stripped": {"-ldflags=-s -w"},
		"debug":    nil,
		"lld":      {"-buildmode=pie", "-ldflags=-s -w -linkmode=external -extldflags=-fuse-ld=lld"},
	} {
		t.Run(name, func(t *testing.T) {
			exe := filepath.Join(t.TempDir(), "parked")
			lab.Run(t, "", slices.Concat([]string{"env", "CGO_ENABLED=1", "go", "build", "-o", exe}, build, []string{lab.Source("golang/parked.go")})...)
			checkParked(t, exe)
		})
	}
}

func TestPanicValues(t *testing.T) {
	exe := lab.Build(t, "golang/parked.go", stripped)
	for mode, want := range map[string]string{"code": `"main.code(-3)"`, "float": `"1.5"`, "struct": `"(main.cause) 0x`} {
		inspect.Contains(t, crash(t, exe, mode).Findings()[0].Summary, want)
	}
	inspect.Contains(t, crash(t, lab.Build(t, "golang/parked.go", "go build"), "struct").Findings()[0].Summary, "id: 4")
}
