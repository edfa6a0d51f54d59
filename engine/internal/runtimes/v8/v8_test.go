package v8_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

// scripted lists a thread's frames of JavaScript as V8 does, and their kinds by function.
func scripted(thread *engine.Thread) (frames []string, kinds map[string]engine.Kind) {
	stack, kinds := thread.Stack(), map[string]engine.Kind{}
	for i := range stack.Len() {
		if p := stack.Place(i); p.Language == "javascript" && p.File != "" {
			frames, kinds[p.Function] = append(frames, fmt.Sprintf("%s %s:%d", p.Function, p.File, p.Line)), p.Kind
		}
	}
	return frames, kinds
}

func checkWhole(t *testing.T, thread *engine.Thread) {
	t.Helper()
	stack := thread.Stack()
	for i := range stack.Len() {
		if stack.Frame(i).FoundBy.IsGuess() || stack.StoppedEarly != "" {
			t.Fatalf("frame %d is a guess, or the stack is cut: %s", i, inspect.Functions(thread))
		}
	}
}

// attachWhen takes snapshots until the first thread stands in a function.
func attachWhen(t *testing.T, pid int, function string) *engine.Snapshot {
	const patience = 200
	for i := 0; ; i++ {
		s := inspect.Attach(t, pid, engine.Options{})
		frames, _ := scripted(s.Threads()[0])
		if len(frames) > 0 && strings.HasPrefix(frames[0], function+" ") && s.Threads()[0].Syscall == "read" {
			return s
		}
		if i == patience {
			t.Fatal(s.Problems(), inspect.Functions(s.Threads()[0]))
		}
		s.Close()
	}
}

// checkTiers holds a live process and its saved core against V8's own account.
func checkTiers(t *testing.T, size string, node ...string) {
	running := lab.Start(t, append(node, "--allow-natives-syntax", "--maglev", lab.Source("node/tiers.js"), size)...)
	live, core := attachWhen(t, running.PID, "readSync"), filepath.Join(t.TempDir(), "core")
	var want []string
	if err := json.Unmarshal([]byte(running.Ask("")), &want); err != nil || len(want) < 20 || live.Partial() != (size == "large") {
		t.Fatal(want, err, live.Partial())
	}
	if err := live.Save(t.Context(), core, false); err != nil {
		t.Fatal(err)
	}
	for _, s := range []*engine.Snapshot{live, inspect.Open(t, core, engine.Options{})} {
		checkWhole(t, s.Threads()[0])
		got, kinds := scripted(s.Threads()[0])
		if len(got) == 0 || !slices.Equal(got[1:], want) {
			t.Errorf("got\n%s\nwant\n%s\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"), s.Problems())
		}
		var tiers []engine.Kind
		for _, name := range strings.Fields("wait sparkplug discarded smallest maglev innermost inlined turbofan") {
			tiers = append(tiers, kinds[name])
		}
		inspect.Contains(t, tiers, "[interpreted jit jit inlined jit inlined inlined jit]")
		worker := inspect.Frame(t, s.Threads()[1:], "turbofan").Stack.Thread
		checkWhole(t, worker)
		inWorker, _ := scripted(worker)
		run := slices.IndexFunc(want, func(frame string) bool { return strings.HasPrefix(frame, "run ") })
		inspect.Contains(t, inWorker, strings.Join(want[1:run+1], " "))
	}
}

func installedNode(t *testing.T) string {
	node, err := exec.LookPath("node")
	if err != nil {
		t.Fatal(err)
	}
	if version := lab.Run(t, "", node, "--version"); version < "v20" {
		script := `require("fs").writeSync(1, "ready\n"); setInterval(() => {}, 1000)`
		s := inspect.Attach(t, lab.Start(t, node, "-e", script).PID, engine.Options{})
		inspect.Contains(t, s.Problems(), "JavaScript frames are missing: this is V8")
		t.Skip("Node 20 or later is needed, which make test-versions installs, and this is " + version)
	}
	return node
}

func TestEveryTier(t *testing.T) {
	node := installedNode(t)
	for _, size := range []string{"small", "large"} {
		t.Run(size, func(t *testing.T) { checkTiers(t, size, node) })
	}
}

// With its file deleted, as under a container's overlay, V8 copies its builtins where it would map them.
func TestStrippedAndCopiedBuiltins(t *testing.T) {
	copied := filepath.Join(t.TempDir(), "server")
	lab.Run(t, "", "strip", "-o", copied, installedNode(t))
	running := lab.Start(t, "sh", "-c", `exec 3<"$0"; rm "$0"; exec /proc/self/fd/3 "$@"`,
		copied, "--allow-natives-syntax", "--maglev", lab.Source("node/tiers.js"), "large")
	checkPaused(t, running)
}

// checkPaused holds the first thread against the account that the program gives when it is asked.
func checkPaused(t *testing.T, running *lab.Running) {
	thread := attachWhen(t, running.PID, "readSync").Threads()[0]
	checkWhole(t, thread)
	got, _ := scripted(thread)
	var want []string
	if err := json.Unmarshal([]byte(running.Ask("")), &want); err != nil || !slices.Equal(got[1:], want) {
		t.Errorf("got  %q\nwant %q", got[1:], want)
	}
}

// checkCallers wants each frame called from the next, whichever tiers they are in.
func checkCallers(t *testing.T, stack *engine.Stack) {
	for i := range stack.Len() - 1 {
		frame, next := stack.Frame(i), stack.Place(i+1)
		if call := frame.IncomingCall(); next.Language != "" && (call == nil || call.Caller != next.Title() || call.Callee != frame.Function) {
			t.Errorf("%s is called from %s, not by %+v", frame.Title(), next.Title(), call)
		}
	}
}

func checkFatal(t *testing.T, node string) {
	for mode, want := range map[string]string{
		"hoard":  `out-of-memory V8 ran out of memory in hoard (fatal.js...): "...heap limit Allocation failed - JavaScript heap out of memory".`,
		"check":  `abort V8 met a fatal error in (anonymous) (<anonymous>:3): "Check failed: ...`,
		"thrown": "uncaught-exception An exception was thrown in thrown (fatal.js:11), and nothing caught it.",
	} {
		flags := []string{"--max-old-space-size=16", "--allow-natives-syntax", "--abort-on-uncaught-exception"}
		s := inspect.Open(t, lab.Dump(t, slices.Concat([]string{node}, flags, []string{lab.Source("node/fatal.js"), mode})...), engine.Options{})
		checkWhole(t, s.Threads()[0])
		checkCallers(t, s.Threads()[0].Stack())
		inspect.Match(t, mode, fmt.Sprint(s.Findings()[0].Kind, " ", s.Findings()[0].Summary), want)
	}
}

func TestFatalErrors(t *testing.T) { checkFatal(t, installedNode(t)) }
