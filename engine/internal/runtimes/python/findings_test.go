package python_test

import (
	"fmt"
	"strings"
	"testing"

	"cairn/app/report"
	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func summaries(s *engine.Snapshot) string {
	var all []string
	for _, finding := range s.Findings() {
		all = append(all, finding.Kind+": "+finding.Summary)
	}
	return strings.Join(all, "\n")
}

// visible lists the functions that are neither hidden nor nameless, without their qualifiers.
func visible(thread *engine.Thread) string {
	var names []string
	for i := range thread.Stack().Len() {
		if name := thread.Stack().Place(i).Function; name != "" && !thread.Stack().Hidden(i) {
			names = append(names, name[strings.LastIndex(name, ".")+1:])
		}
	}
	return strings.Join(names, " ")
}

func (b build) testExtension(t *testing.T) {
	path := b.extension(t)
	s := b.crash(t, path, "failures.py", "extension")
	inspect.Match(t, "the finding", summaries(s), "null-dereference: ... in store (native.c:13)..., under ...save (failures.py:23).")
	inspect.Match(t, "the stack", visible(s.Threads()[0]), "store crash ...save call_back extension <module> ...")
	inspect.Match(t, "the note", s.Threads()[0].Note, "holding the GIL")
	crash := inspect.Frame(t, s.Threads(), "crash")
	inspect.Evaluates(t, crash, map[string]string{"payload": "{'id': 7, 'tags': ['a']}", "job": "{payload = {'id': 7, 'tags': ['a']}, result = 0x0}"})
	inspect.Match(t, "a child", inspect.Value(crash, "payload/['tags']/[0]"), "'a'")
	inspect.Evaluates(t, crash, map[string]string{"payload->ob_type->tp_name": `"dict"`})
	inspect.Evaluates(t, crash.Styled(engine.Style{Raw: true}), map[string]string{"payload": "0x..."})

	s = b.crash(t, "failures.py", "library")
	inspect.Match(t, "the finding", summaries(s), "null-dereference: Read at 0x8...under ...<lambda> (failures.py:30).")
	stack := s.Threads()[0].Stack()
	inspect.Match(t, "the focus", stack.Place(stack.Focus()).Function, "...<lambda>")

	s = b.crash(t, path, "failures.py", "fatal")
	message := `: "give_up: the cache is inconsistent"`
	if b.minor == 9 { // It keeps no pointer to one that is no constant.
		message = ""
	}
	inspect.Match(t, "the finding", summaries(s), "panic: Python ended with a fatal error in give_up (native.c:27), under fatal (failures.py:36)"+message+".")
	inspect.Match(t, "the finding", summaries(b.crash(t, path, "failures.py", "refusal")), `panic: ...no way".`)

	s = b.crash(t, path, "failures.py", "freed")
	inspect.Evaluates(t, inspect.Frame(t, s.Threads(), "freed"), map[string]string{"kept": "[1, 2]", "victim": "<the object has been freed>"})

	s = b.crash(t, path, "failures.py", "smashed")
	inspect.Contains(t, inspect.Functions(s.Threads()[0]), "smashed", "<module>")

	// The thread that wants the GIL wakes 200 times a second, and may not have begun to wait.
	running := lab.Start(t, b.command(path, "failures.py", "gil")...)
	for tries := 0; tries < 1000 && !strings.HasPrefix(summaries(s), "deadlock"); tries++ {
		s.Close()
		s = inspect.Attach(t, running.PID, engine.Options{})
	}
	main, fill := named(t, s.Threads(), "MainThread").ID, named(t, s.Threads(), "fill").ID
	inspect.Contains(t, summaries(s),
		fmt.Sprintf("thread %d waits for the mutex cache_mutex, held by thread %d", main, fill),
		fmt.Sprintf("thread %d waits for the GIL, held by thread %d", fill, main))
}

func (b build) testLocks(t *testing.T) {
	s := inspect.Attach(t, lab.Start(t, b.command("failures.py", "locks")...).PID, engine.Options{})
	id := func(name string) int { return named(t, s.Threads(), name).ID }
	waiters := fmt.Sprintf("(its waiters are threads %d and %d)", min(id("first"), id("second")), max(id("first"), id("second")))
	for name, want := range map[string]string{
		"pay":        fmt.Sprint("waiting for the RLock ledger, held by thread ", id("refund")),
		"patient":    fmt.Sprint("waiting for the RLock accounts, held by thread ", id("pay")),
		"audit":      fmt.Sprint("waiting for the RLock self.vault at 0x..., held by thread ", id("MainThread")),
		"MainThread": fmt.Sprintf("waiting for thread %d to end", id("audit")),
		"first":      "waiting for the Lock door, which records no owner " + waiters,
		"worker":     "waiting on the Queue jobs",
	} {
		inspect.Match(t, name, named(t, s.Threads(), name).Waiting(), want)
	}
	findings := s.Findings()
	if len(findings) != 2 || len(findings[0].Threads) != 2 || len(findings[1].Threads) != 2 {
		t.Fatalf("the findings are %s", summaries(s))
	}
	inspect.Contains(t, summaries(s), fmt.Sprintf("thread %d waits for the RLock accounts, held by thread %d", id("refund"), id("pay")), "to end")
	inspect.Contains(t, findings, "pay (failures.py:", "audit (failures.py:")
}

func (b build) testGarbage(t *testing.T) {
	s := b.crash(t, "failures.py", "garbage")
	main, sweep := "holding the GIL", "collecting garbage"
	if strings.HasSuffix(b.name, "t") { // There is no GIL, and a finalizer runs with nothing to show whose it is.
		main, sweep = "", ""
	}
	inspect.Match(t, "the main thread", named(t, s.Threads(), "MainThread").Note, main)
	inspect.Match(t, "the collector", named(t, s.Threads(), "sweep").Note, sweep)
	inspect.Match(t, "the finding", summaries(s), "abort: garbage (failures.py:...) called abort.")
}

func (b build) testRunningTask(t *testing.T) {
	s := b.crash(t, "failures.py", "task")
	inspect.Contains(t, s.Threads()[0].Note, "running the task 'doomed'")
	tasks, _ := s.Tasks()
	var got []string
	for _, task := range tasks {
		got = append(got, task.Name+", "+task.State+": "+visible(task))
	}
	inspect.Match(t, "the tasks", strings.Join(got, "; "), "fresh, ready: reader; Task-1, suspended: main; reader, suspended: sleep lines reader")
	inspect.Match(t, "a task's text", report.StackText(tasks[1].Stack()), `Task 2 "Task-1", suspended, waiting for the task 'doomed'...main [interpreted] at ...`)
}

func (b build) testEmbedded(t *testing.T) {
	if b.name == "3.15" {
		t.Skip("conda-forge's 3.15 has no libpython")
	}
	exe := lab.Build(t, "python/host.c", "gcc -g -O1 -w -I"+b.include, "-L"+b.prefix+"/lib", "-Wl,-rpath,"+b.prefix+"/lib", "-lpython"+b.name)
	s := inspect.Open(t, lab.Dump(t, "env", "PYTHONHOME="+b.prefix, exe), engine.Options{})
	inspect.Match(t, "the stack", visible(s.Threads()[0]), "... plugin <module> enter script <module> run_script main ...")
	inspect.Contains(t, s.Threads()[0].Note, "in interpreter 1")
	inspect.Evaluates(t, inspect.Frame(t, s.Threads(), "plugin"), map[string]string{"level": "2"})
	inspect.Evaluates(t, inspect.Frame(t, s.Threads(), "script"), map[string]string{"level": "1"})
}

// From 3.12, the interpreter stops such a recursion itself.
func TestRecursionThroughC(t *testing.T) {
	s := debian(t).crash(t, "failures.py", "overflow")
	const descend = "overflow.<locals>.descend"
	inspect.Match(t, "the finding", summaries(s), "stack-overflow: The stack overflowed in the recursion "+descend+" → "+descend+", which repeats ...")
}
