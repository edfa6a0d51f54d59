package jit_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"cairn/engine"
	"cairn/engine/internal/runtimes"
	"cairn/engine/internal/runtimes/jit"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

// The runtimes here stand for those that Cairn does not recognise, so their own readers are left out.
func TestMain(m *testing.M) {
	runtimes.All = []runtimes.Plugin{{Open: jit.Registered}, {Open: jit.Logs}}
	lab.Main(m)
}

// outline writes a line for each frame, and then why the walk stopped, or "end".
func outline(thread *engine.Thread) string {
	var text strings.Builder
	stack := thread.Stack()
	for i := range stack.Len() {
		f := stack.Frame(i)
		fmt.Fprintf(&text, "%s %s %s:%d %v\n", f.Function, f.Kind, filepath.Base(f.File), f.Line, f.FoundBy)
	}
	if stack.StoppedEarly == "" {
		return text.String() + "end"
	}
	return text.String() + stack.StoppedEarly
}

func expect(t *testing.T, text, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(text) {
		t.Errorf("want %s in:\n%s", pattern, text)
	}
}

// takeMap moves a process's perf map from /tmp to a path.
func takeMap(t *testing.T, core, to string) string {
	name := fmt.Sprintf("perf-%d.map", inspect.Open(t, core, engine.Options{}).PID)
	lab.Run(t, ".", "mv", "/tmp/"+name, to)
	return filepath.Join(to, name)
}

func TestJava(t *testing.T) {
	t.Parallel()
	classes := t.TempDir()
	lab.Run(t, classes, "javac", "-d", ".", lab.Source("runtimes/Hot.java"))
	core := lab.Dump(t, "env", "MALLOC_ARENA_MAX=1", "java", "-cp", classes, "-Xmx16m", "-Xbatch", "-XX:CompressedClassSpaceSize=16m", "-XX:ReservedCodeCacheSize=16m", "-XX:+PreserveFramePointer", "Hot")
	path := takeMap(t, core, t.TempDir())
	check := func(options engine.Options, named int, problem string) {
		t.Helper()
		snapshot, busy := inspect.Open(t, core, options), 0
		for _, thread := range snapshot.Threads() {
			text := outline(thread)
			if expect(t, text, "\nend$"); strings.HasPrefix(text, "Hot.fib jit") {
				expect(t, text, `(?s)^(Hot.fib jit [^\n]*\n){10,}.*\nstart_thread `)
				expect(t, thread.Stack().Place(0).Title(), "^perhaps Hot.fib$")
				busy++
			}
		}
		var problems []string
		for _, p := range snapshot.ListProblems() {
			if p.Kind != engine.StackLacksFile { // That depends on whether the JDK's debug package is installed.
				problems = append(problems, p.Text)
			}
		}
		expect(t, strings.Join(problems, "\n"), problem)
		if busy != named {
			t.Errorf("%d threads are in Hot.fib, want %d", busy, named)
		}
	}
	check(engine.Options{}, 0, "^$")
	check(engine.Options{JITMaps: []string{path}}, 2, "^$")
	check(engine.Options{JITMaps: []string{classes}}, 0, "is not used: it is a folder")

	whole, _ := os.ReadFile(path)
	beside := filepath.Join(filepath.Dir(core), filepath.Base(path))
	for _, change := range []struct {
		text    string
		named   int
		problem string
	}{
		{string(whole), 2, "^$"},
		{"\x00\x00\n" + string(whole) + "0x7f", 2, "line 1 is not"},
		{strings.ReplaceAll(string(whole), "0x00007", "0x00006"), 0, "belongs to another process"},
	} {
		if err := os.WriteFile(beside, []byte(change.text), 0o600); err != nil {
			t.Fatal(err)
		}
		check(engine.Options{}, change.named, change.problem)
	}
}

func TestNode(t *testing.T) {
	t.Parallel()
	node := []string{"node", "--always-sparkplug", "--no-turbo-inlining", "--no-concurrent-recompilation"}
	core := lab.Dump(t, append(node, "--perf-basic-prof", lab.Source("runtimes/spin.js"))...)
	takeMap(t, core, filepath.Dir(core))
	expect(t, outline(inspect.Open(t, core, engine.Options{}).Threads()[0]), `(?s)\ninner jit spin.js:0 \S+\nmiddle jit spin.js:0 \S+\nouter jit .*node::Start .*\nend$`)

	core = lab.Dump(t, append(node, "--perf-prof", "--perf-prof-unwinding-info", lab.Source("runtimes/spin.js"))...)
	expect(t, outline(inspect.Open(t, core, engine.Options{}).Threads()[0]), `(?s)\nfinish jit spin.js:0 \S+\ninner jit spin.js:4 \S+\nmiddle jit spin.js:8 runtime\nouter jit spin.js:12 runtime\n.*node::Start .*\nend$`)
}

func TestEachSnapshotSeesNewCode(t *testing.T) {
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), "node", "--perf-basic-prof", "--interpreted-frames-native-stack", lab.Source("runtimes/stages.js"))
	cmd.Dir = t.TempDir()
	input, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Wait()
		os.Remove(fmt.Sprintf("/tmp/perf-%d.map", cmd.Process.Pid))
	})
	for _, name := range []string{"first", "second"} {
		if _, err := fmt.Fscanf(output, name+"\n"); err != nil {
			t.Fatal(err)
		}
		snapshot := inspect.Attach(t, cmd.Process.Pid, engine.Options{})
		expect(t, outline(snapshot.Threads()[0]), `(?s)\n`+name+` jit .*\nend$`)
		// The map may grow or be rewritten while the snapshot is open.
		path := fmt.Sprintf("/tmp/perf-%d.map", cmd.Process.Pid)
		lab.Run(t, "", "touch", "-d", "tomorrow", path)
		time.Sleep(100 * time.Millisecond) // The longest that a change to a mapped file goes unseen.
		expect(t, strings.Join(snapshot.Problems(), "\n"), "^$")
		fmt.Fprintln(input, "second")
	}
}

func TestLLVM(t *testing.T) {
	t.Parallel()
	bitcode := lab.Build(t, "runtimes/compiled.c", "clang -g -c -emit-llvm")
	for _, kind := range []string{"orc", "mcjit"} {
		snapshot := inspect.Open(t, lab.Dump(t, "env", "JITDUMPDIR=.", "lli", "--jit-kind="+kind, bitcode), engine.Options{})
		expect(t, outline(snapshot.Threads()[0]), `(?s)\nsettle normal compiled.c:6 cfi\nmain normal compiled.c:10 cfi\n.*\nmain .*\nend$`)
		stack := snapshot.Threads()[0].Stack()
		var values string
		for _, v := range append(stack.Frame(stack.Focus()).Parameters(), stack.Frame(stack.Focus()).Locals()...) {
			values += v.Name + "=" + v.Text + " "
		}
		expect(t, values, `^amount=21 memo=.*"rent" doubled=42 $`)
	}
}

func TestCodeThatNothingDescribes(t *testing.T) {
	t.Parallel()
	crashed := lab.Crash(t, "runtimes/nameless.c", "gcc -g -O2")
	expect(t, outline(inspect.Open(t, crashed.Core, engine.Options{}).Threads()[0]), `(?s)\ncalled_back [^\n]*\n normal .:0 cfi\nmain normal nameless.c:12 frame-pointer\n[^\n]* cfi\n.*end$`)
}
