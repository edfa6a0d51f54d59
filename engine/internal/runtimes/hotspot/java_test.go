package hotspot_test

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

// jdk is the folder of a Java installation.
type jdk string

// debian is the JDK whose javac is on the path.
func debian(t testing.TB) jdk {
	t.Helper()
	javac, err := exec.LookPath("javac")
	if err == nil {
		javac, err = filepath.EvalSymlinks(javac)
	}
	if err != nil {
		t.Fatal(err)
	}
	return jdk(filepath.Dir(filepath.Dir(javac)))
}

var compilation struct {
	sync.Mutex
	folders map[string]string
}

// compile gives a folder with the classes of some programs. It lies in the cache, which lasts as long as all the tests.
func (j jdk) compile(t testing.TB, flags string, programs ...string) string {
	t.Helper()
	compilation.Lock()
	defer compilation.Unlock()
	key := fmt.Sprint(j, flags, programs)
	if compilation.folders[key] == "" {
		cache, _ := os.UserCacheDir()
		folder := filepath.Join(cache, fmt.Sprint("classes", len(compilation.folders)))
		command := []string{string(j) + "/bin/javac", "-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", flags, "-d", folder}
		for _, program := range programs {
			command = append(command, lab.Source("java/"+program+".java"))
		}
		lab.Run(t, ".", command...)
		if compilation.folders == nil {
			compilation.folders = map[string]string{}
		}
		compilation.folders[key] = folder
	}
	return compilation.folders[key]
}

func classes(t testing.TB) string { return debian(t).compile(t, "-g", "Shop", "Churn", "Fails") }

// command runs a program. Its options only keep the JVM small, where gdb has to write all that it reserves.
func (j jdk) command(classes, options string, program ...string) []string {
	const small = "-Xmx32m -Xss512k -XX:CompressedClassSpaceSize=32m -XX:ReservedCodeCacheSize=32m -XX:-UsePerfData "
	return slices.Concat([]string{"env", "MALLOC_ARENA_MAX=1", string(j) + "/bin/java", "-cp", classes}, strings.Fields(small+options), program)
}

// atRest takes a snapshot of a program that writes its own account of its threads, and gives that too.
func (j jdk) atRest(t *testing.T, classes, options, program string, dumped bool) (s *engine.Snapshot, account string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "account")
	if dumped {
		s = inspect.Open(t, lab.Dump(t, j.command(classes, options, program, file, "abort")...), engine.Options{})
	} else {
		s = inspect.Attach(t, lab.Start(t, j.command(classes, options, program, file)...).PID, engine.Options{})
	}
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return s, string(text)
}

func everyThread(t testing.TB, s *engine.Snapshot) []*engine.Thread {
	t.Helper()
	tasks, err := s.Tasks()
	if err != nil {
		t.Fatal(err)
	}
	return slices.Concat(s.Threads(), tasks)
}

// named finds a thread, a task, or the carrier of a virtual thread.
func named(t testing.TB, s *engine.Snapshot, name string) *engine.Thread {
	t.Helper()
	for _, thread := range everyThread(t, s) {
		if _, carried, _ := strings.Cut(thread.Note, "it carries "); thread.Name == name || strings.Contains(carried, `"`+name+`"`) {
			return thread
		}
	}
	t.Fatalf("no thread is named %s", name)
	return nil
}

func javaFrames(thread *engine.Thread) (frames []*engine.Frame) {
	for i := range thread.Stack().Len() {
		if f := thread.Stack().Frame(i); f.Language == "java" {
			frames = append(frames, f)
		}
	}
	return frames
}

// shown leaves out the frames that some releases hide from their own accounts, and those of a virtual thread's carrier.
func shown(frames []string) []string {
	if end := slices.IndexFunc(frames, func(f string) bool { return strings.HasPrefix(f, "jdk.internal.vm.Continuation.enter") }); end >= 0 {
		frames = frames[:end]
	}
	return slices.DeleteFunc(frames, func(f string) bool {
		return slices.ContainsFunc([]string{
			"/0x", "$Holder.", "Thread.runWith ", "Accessor.invokeImpl ", "vm.Continuation.", "VirtualThread.yieldContinuation ", "VThreadContinuation",
		}, func(part string) bool { return strings.Contains(f, part) })
	})
}

// checkAccount holds each thread's state, frames and lines against what the program said of them.
func checkAccount(t *testing.T, s *engine.Snapshot, account string) {
	t.Helper()
	for line := range strings.Lines(account) {
		want := strings.Split(strings.TrimSpace(line), "\t")
		thread := named(t, s, want[0])
		var got []string
		for _, f := range javaFrames(thread) {
			got = append(got, fmt.Sprintf("%s %s:%d", f.Function, path.Base(f.File), f.Line))
			if f.FoundBy.IsGuess() || f.AfterGap {
				t.Errorf("%s is not certain in %s", f.Function, want[0])
			}
		}
		if got, want := shown(got), shown(want[2:]); !slices.Equal(got, want) {
			t.Errorf("%s has\n%s\nand says\n%s", thread.Title(), strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
		if thread.State != want[1] || thread.Stack().StoppedEarly != "" {
			t.Errorf("%s is %s, not %s. %s", want[0], thread.State, want[1], thread.Stack().StoppedEarly)
		}
	}
}

// deadlocks gives the names of each one's threads.
func deadlocks(s *engine.Snapshot) string {
	var all []string
	for _, finding := range s.Findings() {
		var names []string
		for _, thread := range finding.Threads {
			_, carried, _ := strings.Cut(thread.Note, `"`)
			if carried, _, _ = strings.Cut(carried, `"`); carried == "" {
				carried = thread.Name
			}
			names = append(names, carried)
		}
		if slices.Sort(names); finding.Kind == "deadlock" {
			all = append(all, strings.Join(names, "+"))
		}
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}

func frameOf(t testing.TB, s *engine.Snapshot, thread, function string) *engine.Frame {
	t.Helper()
	return inspect.Frame(t, []*engine.Thread{named(t, s, thread)}, function)
}

func variables(f *engine.Frame) string {
	return inspect.Listed(slices.Concat(f.Parameters(), f.Locals()))
}

func checkValues(t *testing.T, s *engine.Snapshot) {
	t.Helper()
	f := frameOf(t, s, "primitives", "Shop.primitives")
	inspect.Match(t, "parameters", inspect.Listed(f.Parameters()),
		"yes=true small=-3 letter='é' medium=-300 whole=-70000 large=1099511627776 half=0.5 third=0.3333333333333333")
	inspect.Match(t, "locals", inspect.Listed(f.Locals()), `latin="café" wide="日本語 😀" nothing=null numbers=[1, 2, 3] grid=[["a"], []] boxed=12 `+
		`flag=true size=LARGE item=Shop$Gift{name = "tea", next = ...} point=Shop$Point{x = 3, y = 4} builder="abc" type=Shop$Point.class`)
	inspect.Evaluates(t, f, map[string]string{"item.next.next.price": "2.5", "grid[0][0]": `"a"`})
	inspect.Contains(t, inspect.Listed(f.Globals()), `motto="no refunds"`, "WARM=30000")

	f = frameOf(t, s, "collections", "Shop.collections")
	const list, entries = "[1, 2, 3]", `{1 = "a", 2 = "b"}`
	inspect.Evaluates(t, f, map[string]string{
		"array": list, "linked": list, "three": list, "guarded": list, "copied": list, "set": list, "tree": list,
		"one": "[1]", "two": "[1, 2]", "deque": "[0, 1, 2, 3]", "kept": "[3, 1]", "hashed": entries, "sorted": entries, "concurrent": entries,
		"single": `{1 = "a"}`, "ordered": `{2 = "b", 1 = "a"}`, "fixed[2]": `"b"`, "large": "{0 = 0, 1 = -1, ...} (1000 in all)",
	})
}

// checkCompiled looks at frames that a JIT has compiled. It may have dropped what the code has no more use for.
func checkCompiled(t *testing.T, s *engine.Snapshot) {
	t.Helper()
	weigh, order := frameOf(t, s, "compiled", "Shop.weigh"), frameOf(t, s, "compiled", "Shop.order")
	inspect.Match(t, "weigh", variables(weigh), `item="tea" weight=... turn=30000 grams=250.0`)
	inspect.Match(t, "order", variables(order), `turn=... item="tea" cents=5000030000 weight=0.25 point=Shop$Point{x = 30000, y = 5000030000} unused=...`)
	inspect.Match(t, "unused", inspect.Value(order, "unused"), "<optimised out>")
}

func checkInlined(t *testing.T, s *engine.Snapshot) {
	t.Helper()
	weigh, order := frameOf(t, s, "compiled", "Shop.weigh"), frameOf(t, s, "compiled", "Shop.order")
	if weigh.Kind != engine.Inlined || order.Kind == engine.Interpreted {
		t.Errorf("weigh is %s in order, which is %s", weigh.Kind, order.Kind)
	}
}

func checkLocks(t *testing.T, s *engine.Snapshot) {
	t.Helper()
	inspect.Match(t, "deadlocks", deadlocks(s), "ada+bo, left+right, lock first+monitor first")
	for name, want := range map[string]string{
		"ada":      `waiting for the monitor of Shop$Item@0x..., held by thread ... "bo"|it has locked Shop$Item@0x...`,
		"queueing": `waiting for the monitor of Shop$Item@0x..., held by thread ... "main"|it has locked Shop$Gift@0x...`,
		"left":     `waiting for the lock ReentrantLock@0x..., held by thread ... "right"|it has locked Object@0x...`,
		"waiter":   "waiting to be notified on Shop$Item@0x...|",
		"compiled": "waiting to be unparked|",
	} {
		thread := named(t, s, name)
		inspect.Match(t, name, thread.Waiting()+"|"+thread.Note, want)
		if strings.Contains(thread.Note, " and ") {
			t.Errorf("%s holds one monitor, but %s", name, thread.Note)
		}
	}
	inspect.Match(t, "pay", variables(frameOf(t, s, "queueing", "Shop.pay")), "outer=... inner=Shop$Item{...} turn=30000 (locked)=Shop$Gift{...}")
}

// testShop checks all that there is to see of threads at rest, with each set of options. The first is read from a core.
func testShop(t *testing.T, j jdk, options ...string) {
	for i, option := range options {
		t.Run(option, func(t *testing.T) {
			t.Parallel()
			s, account := j.atRest(t, classes(t), "-Xbatch "+option, "Shop", i == 0)
			checkAccount(t, s, account)
			checkValues(t, s)
			checkLocks(t, s)
			if !strings.Contains(option, "-Xint") {
				checkCompiled(t, s)
				checkInlined(t, s)
				inspect.Match(t, "tax", variables(frameOf(t, s, "outdated", "Shop.tax")), "rate=Shop$Rate{} cents=30000")
			}
		})
	}
}

func TestThreadsAtRest(t *testing.T) {
	t.Parallel()
	testShop(t, debian(t), "-XX:+UseG1GC", "-XX:+UseSerialGC -XX:TieredStopAtLevel=1", "-Xint -XX:-UseCompressedOops -XX:-UseCompressedClassPointers")
}

func TestClassesWithoutNames(t *testing.T) {
	t.Parallel()
	j := debian(t)
	s, _ := j.atRest(t, j.compile(t, "-g:source,lines", "Shop"), "-Xbatch", "Shop", false)
	inspect.Match(t, "primitives", variables(frameOf(t, s, "primitives", "Shop.primitives")),
		`arg0=true arg1=-3 ... arg7=0.3333333333333333 local10="café" local11="日本語 😀" local12=null local13=[1, 2, 3] ...`)
	inspect.Match(t, "weigh", variables(frameOf(t, s, "compiled", "Shop.weigh")), `arg0="tea" arg1=<optimised out> arg2=30000 local4=250.0`)
}

// testZGC checks that a collector whose references are not followed costs no frame, and that the loss is named.
func testZGC(t *testing.T, j jdk) {
	file := filepath.Join(t.TempDir(), "account")
	s := inspect.Attach(t, lab.Start(t, j.command(classes(t), "-XX:+UseZGC", "Shop", file)...).PID, engine.Options{})
	inspect.Match(t, "primitives", variables(inspect.Frame(t, s.Threads(), "Shop.primitives")), "yes=true ... latin=<ZGC moves objects...")
	inspect.Contains(t, s.Problems(), "ZGC moves objects while the program runs")
	inspect.Match(t, "deadlocks", deadlocks(s), "ada+bo")
}

func TestCollectorThatIsNotFollowed(t *testing.T) {
	t.Parallel()
	testZGC(t, debian(t))
}

// testLargeHeap checks that a snapshot which cannot take the heap has all that frames, locks and the nearest values need.
func testLargeHeap(t *testing.T, j jdk, classes, program string) *engine.Snapshot {
	file := filepath.Join(t.TempDir(), "account")
	s := inspect.Attach(t, lab.Start(t, j.command(classes, "-Xbatch -Xmx600m", "Fails", "ballast", program, file)...).PID, engine.Options{})
	account, _ := os.ReadFile(file)
	inspect.Contains(t, s.Problems(), "were captured")
	checkAccount(t, s, string(account))
	return s
}

func TestLargeHeap(t *testing.T) {
	t.Parallel()
	s := testLargeHeap(t, debian(t), classes(t), "Shop")
	checkValues(t, s)
	checkCompiled(t, s)
	checkLocks(t, s)
}

// The class data archive is a mapped file, which a core leaves out unless the JVM has written to it or asked for it.
func TestArchiveThatIsNotInTheCore(t *testing.T) {
	t.Parallel()
	lab.NeedsKernelCore(t, "gdb's have the archive")
	const options = "-XX:+UnlockDiagnosticVMOptions -XX:ArchiveRelocationMode=0 -XX:-DumpPrivateMappingsInCore -Xshare:on"
	s, account := debian(t).atRest(t, classes(t), options, "Shop", true)
	checkAccount(t, s, account)
	checkValues(t, s)
}

func testFailures(t *testing.T, j jdk) {
	library := lab.Build(t, "java/fails.c", fmt.Sprintf("gcc -g -O2 -shared -fPIC -I%s/include -I%[1]s/include/linux", j))
	for _, c := range []struct{ options, way, kind, summary string }{
		{"", "native", "null-dereference", "Wrote through a null pointer in Java_Fails_relay (fails.c:8)..."},
		{"", "refuse", "panic", `Native code told the JVM of a fatal error in Java_Fails_refuse (fails.c:14)...: "the till is broken".`},
		{"-XX:+CrashOnOutOfMemoryError", "heap", "out-of-memory",
			`The JVM ran out of memory in Fails.hoard (Fails.java:15): "java.lang.OutOfMemoryError: Java heap space".`},
		{"-XX:+UnlockDiagnosticVMOptions -XX:AbortVMOnException=java.lang.OutOfMemoryError", "heap", "panic",
			`The JVM met a fatal error in Fails.hoard (Fails.java:15): "fatal error: Saw java.lang.OutOfMemoryError...`},
	} {
		s := inspect.Open(t, lab.Dump(t, j.command(classes(t), c.options, "Fails", c.way, library)...), engine.Options{})
		inspect.Match(t, c.way, fmt.Sprint(s.Findings()[0].Kind, " ", s.Findings()[0].Summary), c.kind+" "+c.summary)
		if c.way == "native" {
			inspect.Match(t, "frames", inspect.Functions(s.Threads()[0]),
				"... Java_Fails_relay Fails.relay Fails.bounce (stub) call of Java ... Java_Fails_relay Fails.relay Fails.bounce Fails.main (stub) ...clone3")
		}
	}
	s := inspect.Attach(t, lab.Start(t, j.command(classes(t), "", "Fails", "survive")...).PID, engine.Options{})
	inspect.Match(t, "survived", s.Findings()[0].Summary, "The JVM had thrown OutOfMemoryError earlier, and ran on.")
}

func TestFailures(t *testing.T) {
	t.Parallel()
	testFailures(t, debian(t))
}
