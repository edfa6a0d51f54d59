package unwind_test

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/engine/unwind"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

func crashedThread(t *testing.T, machine lab.Machine, exe string, args ...string) *engine.Thread {
	t.Helper()
	return inspect.Open(t, machine.Dump(t, append([]string{exe}, args...)...), engine.Options{Executable: exe}).Threads()[0]
}

var ours = regexp.MustCompile(`^(fault|call_target|on_\w+|last_call|cold_part|realigned|smash|cushion|tie_knot|in_\w+|run|main|abort)\b`)

// outline names the frames of stacks/hard.c, with "?" for one in no code, and then says why the walk stopped.
func outline(stack *engine.Stack) string {
	var names []string
	for i := range stack.Len() {
		switch place := stack.Place(i); {
		case place.Kind == engine.Signal:
			names = append(names, "<signal>")
		case place.Module == nil:
			names = append(names, "?")
		case ours.MatchString(strings.TrimPrefix(place.Function, "__GI_")):
			names = append(names, ours.FindString(strings.TrimPrefix(place.Function, "__GI_")))
		}
	}
	return strings.TrimSpace(strings.Join(names, " ") + " " + stack.StoppedEarly)
}

var hardCases = map[string]string{
	"null":         "? call_target run main",
	"wild":         "? call_target run main",
	"null-handler": "abort on_second <signal> ? call_target run main",
	"info-handler": "abort on_second <signal> fault run main",
	"nested-low":   "abort on_second <signal> on_first <signal> fault run main",
	"nested-high":  "abort on_second <signal> on_first <signal> fault run main",
	"noreturn":     "abort last_call run main",
	"cold":         "abort cold_part run main",
	"realigned":    "fault realigned run main",
	"vdso":         "in_vdso run main",
	"thread":       "fault in_thread",
	"context":      "fault in_context",
}

func TestHardStacks(t *testing.T) {
	const noTables = " -fno-asynchronous-unwind-tables -fno-unwind-tables"
	all := strings.Fields("null wild null-handler info-handler nested-low nested-high noreturn cold realigned vdso thread context")
	some := []string{"nested-low", "cold", "realigned"}
	amd64, i386, arm64, arm, s390x := lab.Machines[0], lab.Machines[1], lab.Machines[2], lab.Machines[3], lab.Machines[4]
	ppc64le := lab.Machines[5]
	for _, build := range []struct {
		machine  lab.Machine
		compiler string
		cases    []string
		sure     bool // Nothing need be guessed, but the caller of a bad pointer.
	}{
		{amd64, "gcc -g -O2", all, true},
		{amd64, "clang -g -O0", some, true},
		{amd64, "gcc -g -O2" + noTables, some, true},
		{amd64, "gcc -g -O2 -gdwarf64 -fno-dwarf2-cfi-asm" + noTables, some, true},
		{amd64, "clang -g -O2 -gdwarf64 -fno-pie -no-pie" + noTables, some, true},
		{amd64, "gcc -O2 -Wl,--no-eh-frame-hdr", some, true},
		{amd64, "gcc -O2 -static-pie", some, true},
		{amd64, "gcc -O2 -fuse-ld=lld", some, true},
		{amd64, "gcc -O2 -fuse-ld=mold", some, true},
		{amd64, "gcc -O2 -no-pie -Wl,--section-start=.text=0x20000000", some, true},
		{amd64, "gcc -g -O2 -ffunction-sections -Wl,--gc-sections" + noTables, some, true},
		{amd64, "clang -g -O2 -ffunction-sections -fuse-ld=lld -Wl,--gc-sections,--icf=safe" + noTables, some, true},
		{amd64, "gcc -O2" + noTables, all, false},
		{amd64, "gcc -O0" + noTables, some, false},
		{amd64, "musl-gcc -O2", all[:len(all)-1], false},
		{amd64, "musl-gcc -O2 -static" + noTables, all[:len(all)-1], false},
		{i386, i386.Compiler + " -O2", all, true},
		{i386, i386.Compiler + " -O2" + noTables, some, false},
		{arm64, arm64.Compiler + " -O2 -mbranch-protection=pac-ret+leaf", all, true},
		{arm64, arm64.Compiler + " -O2 -mbranch-protection=standard" + noTables, some, false},
		{arm, arm.Compiler + " -O2 -funwind-tables", all, false},
		{arm, arm.Compiler + " -O2 -marm", some, false},
		{s390x, s390x.Compiler + " -O2", all, true},
		{ppc64le, ppc64le.Compiler + " -O2", all, true},
		{ppc64le, ppc64le.Compiler + " -O2" + noTables, some, false},
	} {
		t.Run(build.compiler, func(t *testing.T) {
			t.Parallel()
			exe := lab.Build(t, "stacks/hard.c", build.compiler)
			for _, name := range build.cases {
				if name == "vdso" && build.machine.Emulator != "" { // qemu has none.
					continue
				}
				stack := crashedThread(t, build.machine, exe, name).Stack()
				if got := outline(stack); got != hardCases[name] {
					t.Errorf("%s: got %q, want %q", name, got, hardCases[name])
				}
				var places []engine.Addr
				for i := range stack.Len() {
					frame := stack.Frame(i)
					if build.sure && frame.FoundBy.IsGuess() && stack.Place(i-1).Module != nil {
						t.Errorf("%s: %s is found by %v", name, frame.Title(), frame.FoundBy)
					}
					if frame.Kind == engine.Normal {
						places = append(places, frame.PC)
					}
				}
				if len(slices.Compact(slices.Clone(places))) != len(places) {
					t.Errorf("%s: a frame appears twice among %v", name, places)
				}
			}
		})
	}
}

func TestDamagedStacks(t *testing.T) {
	t.Parallel()
	exe := lab.Build(t, "stacks/hard.c", "gcc -g -O2 -fno-stack-protector -fno-omit-frame-pointer")
	bare := lab.Build(t, "stacks/hard.c", "gcc -O2 -fno-stack-protector -fno-asynchronous-unwind-tables")
	if got := outline(crashedThread(t, lab.Machines[0], bare, "smashed").Stack()); !strings.HasPrefix(got, "fault smash the return address 0x41") {
		t.Errorf("smashed, with no tables: %q", got)
	}
	for name, want := range map[string]string{
		"smashed":      "fault smash the return address 0x4141414141414141 is not in any code",
		"smashed-zero": "fault smash the return address at 0x",
		"loop":         "fault tie_knot cushion the frame at 0x",
	} {
		thread := crashedThread(t, lab.Machines[0], exe, name)
		before := outline(thread.Stack())
		if !strings.HasPrefix(before, want) {
			t.Errorf("%s: got %q, want %q", name, before, want)
		}
		if err := thread.Unwind(func(cursor unwind.Cursor) error { _, err := names(cursor); return err }); !errors.Is(err, unwind.ErrBadFrame) {
			t.Errorf("%s: the cursor ends with %v", name, err)
		}
		candidates := thread.Candidates()
		i := slices.IndexFunc(candidates, func(c engine.Candidate) bool { return c.Function == "run" })
		if i < 0 {
			t.Fatalf("%s: run is not among %d candidates", name, len(candidates))
		}
		rest := thread.UnwindFrom(candidates[i].PC, candidates[i].SP)
		if got := outline(rest); got != "run main" || !rest.Frame(rest.Len()-1).FoundBy.IsGuess() || outline(thread.Stack()) != before {
			t.Errorf("%s: from the candidate, %q", name, got)
		}
	}
}

func TestStackOverflow(t *testing.T) {
	t.Parallel()
	for _, compiler := range []string{"gcc -g -O2", "gcc -O2 -fno-asynchronous-unwind-tables"} {
		stack := crashedThread(t, lab.Machines[0], lab.Build(t, "deep.c", compiler)).Stack()
		if cycles := stack.Cycles(); stack.StoppedEarly != "" || len(cycles) != 1 || cycles[0].End()-cycles[0].Start < max(stack.Len()-10, 100_000) {
			t.Errorf("%s: %d frames, %q, folded as %v", compiler, stack.Len(), outline(stack), cycles)
		}
	}
}

func TestSmallOnEveryMachine(t *testing.T) {
	for _, machine := range lab.Machines {
		t.Run(machine.Name, func(t *testing.T) {
			t.Parallel()
			stack := crashedThread(t, machine, lab.Build(t, "small.c", machine.Compiler+" -g -O2")).Stack()
			var frames []string
			for i := 0; i < stack.Len() && !slices.Contains(frames, "main"); i++ {
				frames = append(frames, stack.Place(i).Function)
				for _, v := range append(stack.Frame(i).Parameters(), stack.Frame(i).Locals()...) {
					if v.Name == "retries" || v.Name == "budget" || v.Name == "port" || strings.HasSuffix(v.Type, "request") {
						frames = append(frames, v.Name+"="+regexp.MustCompile(`0x\w+ `).ReplaceAllString(v.Text, ""))
					}
				}
			}
			want := `next_id parse retries=3 budget=4096 dispatch retries=3 serve port=8080 request={id = 42, path = "/index.html", state = PARSING, next = 0x0} main`
			if machine.Name == "s390x" || machine.Name == "ppc64le" { // There gcc counts the faulting load to parse, and records no call site for its retries.
				want = strings.Replace(want, "next_id parse retries=3", "parse retries=", 1)
			}
			if got := strings.Join(frames, " "); got != want || stack.StoppedEarly != "" {
				t.Errorf("got  %s %s\nwant %s", got, stack.StoppedEarly, want)
			}
		})
	}
}
