package live_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/engine/internal/capture/live"
	"cairn/engine/internal/image/objfile"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

// startMappings gives a process of about 40 MiB; with ballast, 300 MiB of zeros and so many MiB of ones more.
func startMappings(t *testing.T, ballast ...string) *lab.Running {
	service := lab.Start(t, append([]string{lab.Build(t, "live/mappings.c", "gcc -g -w -fno-builtin"), t.TempDir()}, ballast...)...)
	service.Ask("") // The first answer maps what it needs.
	return service
}

func expect(t *testing.T, frame *engine.Frame, wants map[string]string) {
	t.Helper()
	for expression, want := range wants {
		if v := frame.Evaluate(expression); !strings.Contains(v.Text, want) && !strings.HasSuffix(v.Unavailable, " "+want) {
			t.Errorf("%s = %s%s, want %s", expression, v.Text, v.Unavailable, want)
		}
	}
}

func touchedValues() map[string]string {
	wants := map[string]string{"+records[4096]": "7", "+inherited[4096]": "5"}
	for _, name := range []string{"anonymous", "segment", "memfd", "private_memfd", "file", "private_file"} {
		wants["+"+name+"[0]"] = "42"
	}
	return wants
}

func TestProcessDoesNotGrow(t *testing.T) {
	for name, c := range map[string]struct {
		ballast []string
		options engine.Options
		partial bool
	}{
		"small":           {},
		"mostly zeros":    {ballast: []string{"100"}},
		"past the budget": {ballast: []string{"300"}, partial: true},
		"full":            {ballast: []string{"300"}, options: engine.Options{Full: true}},
	} {
		t.Run(name, func(t *testing.T) {
			service := startMappings(t, c.ballast...)
			var before, after [3]int
			_, _ = fmt.Sscan(service.Ask(""), &before[0], &before[1], &before[2])
			s := inspect.Attach(t, service.PID, c.options)
			_, _ = fmt.Sscan(service.Ask(""), &after[0], &after[1], &after[2])
			const vdso = 16 // Kilobytes of the kernel's own.
			if before[0] == 0 || after[0] == 0 || after[0] > before[0]+vdso || after[1] > before[1] || after[2] != before[2] {
				t.Errorf("resident, private and shared kilobytes went from %v to %v", before, after)
			}
			frame := inspect.Frame(t, s.Threads(), "serve")
			expect(t, frame, touchedValues())
			if s.Partial() != c.partial {
				t.Errorf("partial is %v: %q", s.Partial(), s.Problems())
			}
			if !c.partial {
				expect(t, frame, map[string]string{
					"+memfd[16<<20]": "7", "+private_memfd[16<<20]": "7", "+memfd[8<<20] == 0": "true", "only_read[500<<20] == 0": "true",
					"+file[16<<20]": "the process had not touched it",
				})
			}
		})
	}
}

func TestPastTheBudget(t *testing.T) {
	for _, flags := range []string{"-fomit-frame-pointer", "-fno-omit-frame-pointer"} {
		service := lab.Start(t, lab.Build(t, "live/large.cpp", "g++ -g -w -pthread "+flags))
		s := inspect.Attach(t, service.PID, engine.Options{})
		for _, bottom := range []string{"deep", "handling", "fiber", "crashing_fiber"} {
			inspect.Frame(t, s.Threads(), bottom)
		}
		expect(t, inspect.Frame(t, s.Threads(), "hold"), map[string]string{
			"names[19999]": "heap, 19999", "names[10]": "heap, 10", "totals[0] + totals[19999]": "59997", "samples[99999]": "699993",
			"everything->links[3]->links[5]": "0x",
		})
		inspect.Contains(t, s.Problems(), "Only 268.4 MB")
	}
}

func TestGoPastTheBudget(t *testing.T) {
	s := inspect.Attach(t, lab.Start(t, lab.Build(t, "golang/large.go", "go build -gcflags=-N")).PID, engine.Options{})
	goroutines, _ := s.Goroutines()
	wants := map[string]string{}
	for i := 1; i < 5000; i += 100 {
		wants[fmt.Sprintf("accounts[names[%d]].Balance", i)] = fmt.Sprint(i)
	}
	expect(t, inspect.Frame(t, goroutines, "main.hold"), wants)
}

// gdb fills what a core lacks from files, or with zeros.
func TestGDBShowsNothingStale(t *testing.T) {
	service := startMappings(t, "300")
	for _, full := range []bool{false, true} {
		core := filepath.Join(t.TempDir(), "core")
		if _, err := engine.SaveProcess(t.Context(), service.PID, core, false, engine.Options{Full: full}); err != nil {
			t.Fatal(err)
		}
		saved := inspect.Open(t, core, engine.Options{})
		frame := inspect.Frame(t, saved.Threads(), "serve")
		expect(t, frame, touchedValues())
		var commands, wants []string
		for _, name := range []string{"ballast", "file", "private_file", "memfd", "anonymous", "only_read"} {
			for _, at := range []int{0, 10 << 20, 16 << 20, 31 << 20} {
				expression := fmt.Sprintf("+%s[%d]", name, at)
				if v := frame.Evaluate(expression); v.Unavailable == "" {
					wants = append(wants, fmt.Sprintf("%s=%s;", expression, v.Number))
				}
				commands = append(commands, fmt.Sprintf(`printf "%s=%%d;\n", %[1]s`, expression))
			}
		}
		shown := gdb(t, saved.Executable, core, commands...)
		inspect.Contains(t, shown, wants...)
		if got := strings.Count(shown, ";\n"); got != len(wants) || got == len(commands) {
			t.Errorf("full %v: gdb shows %d of %d values, and the core holds %d:\n%s", full, got, len(commands), len(wants), shown)
		}
	}
}

// heldWriter asks the process a question before it takes anything, which a process that stood still could not answer.
type heldWriter struct {
	bytes.Buffer
	process *lab.Running
}

func (w *heldWriter) Write(data []byte) (int, error) {
	if w.Len() == 0 {
		w.process.Ask("")
	}
	return w.Buffer.Write(data)
}

func TestCollectorTakesAll(t *testing.T) {
	service := startMappings(t)
	for most, whole := range map[uint64]bool{16 << 20: false, 1 << 30: true} {
		granted := !whole
		collector := func(*objfile.File, objfile.Bias) func(live.Picker) {
			return func(p live.Picker) { granted = p.TakeAll(most) }
		}
		process, err := live.Capture(t.Context(), service.PID, live.Options{Budget: 4 << 20, Collectors: []live.Collector{collector}})
		if err != nil {
			t.Fatal(err)
		}
		if granted != whole || process.Partial == whole {
			t.Errorf("with up to %d bytes: granted %v, partial %v", most, granted, process.Partial)
		}
		_ = process.Release()
	}
}

func TestSaveWhatDoesNotFitInMemory(t *testing.T) {
	service, core := startMappings(t), filepath.Join(t.TempDir(), "core")
	live.LimitMemory(t, 16<<20)
	full := engine.Options{Full: true}
	_, err := engine.Attach(t.Context(), service.PID, full)
	inspect.Contains(t, err, "are free")

	stream := heldWriter{process: service}
	if _, err := engine.StreamProcess(t.Context(), service.PID, &stream, full); err != nil || stream.Len() > 50<<20 {
		t.Fatalf("streamed %d bytes: %v", stream.Len(), err)
	}
	saved, err := engine.SaveProcess(t.Context(), service.PID, core, false, full)
	if err != nil || len(saved.Problems) > 0 || os.WriteFile(core+".streamed", stream.Bytes(), 0o600) != nil {
		t.Fatal(saved, err)
	}
	for _, path := range []string{core, core + ".streamed"} {
		frame := inspect.Frame(t, inspect.Open(t, path, engine.Options{}).Threads(), "serve")
		expect(t, frame, touchedValues())
		expect(t, frame, map[string]string{"+inherited[(32<<20)-1]": "5", "only_read[500<<20] == 0": "true"})
	}
	if left, _ := os.ReadDir(filepath.Dir(core)); len(left) != 2 {
		t.Errorf("left %v", left)
	}
}
