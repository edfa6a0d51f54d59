//go:build soak && versions

package python_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/engine/internal/runtimes/python"
	"cairn/engine/internal/stack"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

var (
	snapshots = flag.Int("snapshots", 500, "how many snapshots of a busy program are checked; a fifth for each further version")
	stepping  = flag.Bool("step", false, "also check a busy program after every instruction")
)

// possible is what busy.py saw itself do.
type possible struct{ Calls, Lines []string }

func bare(function string) string { return function[strings.LastIndex(function, ".")+1:] }

// check says what cannot be true of a stack. Each function's tag is its own name.
func (p possible) check(frames []python.Seen) string {
	if len(frames) == 0 || frames[len(frames)-1].Function != "<module>" {
		return "it does not begin with the module"
	}
	for i, f := range frames[:len(frames)-1] {
		name, caller := bare(f.Function), frames[i+1]
		if call := fmt.Sprintf("%s:%d %s", bare(caller.Function), caller.Line, name); !slices.Contains(p.Calls, call) {
			return "there is no call " + call
		}
		// Some instructions have no line, and a tracer is not told of those that make a generator.
		isLine := func(line int) bool { return slices.Contains(p.Lines, fmt.Sprint(name, ":", line)) }
		if !isLine(f.Line) && (i > 0 || f.Line != 0 && !isLine(f.Line+1)) {
			return fmt.Sprint("there is no line ", f.Line, " in ", name)
		}
		for variable, text := range f.Values {
			if variable == "tag" && text != "'"+name+"'" || text[0] == '<' && !strings.Contains(text, " at 0x") {
				return fmt.Sprintf("%s has %s = %s", name, variable, text)
			}
		}
	}
	return ""
}

func (b build) startBusy(t *testing.T) (pid int, p possible) {
	file := filepath.Join(t.TempDir(), "possible")
	running := lab.Start(t, b.command("busy.py", file)...)
	if text, _ := os.ReadFile(file); json.Unmarshal(text, &p) != nil {
		t.Fatalf("the program's trace is %q", text)
	}
	return running.PID, p
}

func (b build) testBusy(t *testing.T) {
	pid, p := b.startBusy(t)
	innermost, refused := map[string]bool{}, 0
	inspect.Attach(t, pid, engine.Options{}).Threads()[0].Stack() // Snapshots that are open together share their files.
	count := *snapshots
	if b.prefix != "/usr" { // There are many of those.
		count /= 5
	}
	for range count {
		s, err := engine.Attach(t.Context(), pid, engine.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var frames []python.Seen
		for _, f := range pythonFrames(s.Threads()[0]) {
			seen := python.Seen{Site: stack.Site{Function: f.Function, Line: f.Line}, Values: map[string]string{}}
			for _, v := range append(f.Parameters(), f.Locals()...) {
				seen.Values[v.Name] = inspect.Shown(v)
			}
			frames = append(frames, seen)
		}
		switch fault := p.check(frames); {
		case len(frames) == 0 && strings.Contains(fmt.Sprint(s.Problems()), "between two frames"):
			refused++
		case fault != "":
			t.Errorf("%s: %s: %s", fault, inspect.Functions(s.Threads()[0]), s.Problems())
		default:
			innermost[frames[0].Function] = true
		}
		s.Close()
	}
	if t.Logf("%d of %d were between frames", refused, count); len(innermost) < 3 || refused > count/10 {
		t.Errorf("it was only seen in %v", innermost)
	}
}

// testSteps follows one whole turn of the program, once its bytecode is specialised.
func (b build) testSteps(t *testing.T) {
	pid, p := b.startBusy(t)
	faults, steps, refused, turns, last := map[string]int{}, 0, 0, 0, 0
	python.Step(t, pid, func(frames []python.Seen, err error) bool {
		steps++
		if err != nil {
			refused++
		}
		if fault := p.check(frames); fault != "" && (err == nil || len(frames) > 0) {
			faults[fault]++
		}
		if len(frames) > 2 && frames[len(frames)-3].Line != 0 {
			line := frames[len(frames)-3].Line
			if line < last-5 {
				turns++
			}
			last = line
		}
		return turns < 2
	})
	if t.Logf("%d of %d were between frames", refused, steps); len(faults) > 0 || refused > steps/50 {
		t.Error(faults)
	}
}

func TestSoak(t *testing.T) {
	soak := func(t *testing.T, b build) {
		t.Run("busy", b.testBusy)
		if *stepping {
			t.Run("steps", b.testSteps)
		}
	}
	t.Run("debian", func(t *testing.T) { soak(t, debian(t)) })
	for name, packages := range versions {
		t.Run(name, func(t *testing.T) { soak(t, installed(t, lab.Conda(t, packages...))) })
	}
}
