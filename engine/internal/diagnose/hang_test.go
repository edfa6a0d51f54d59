package diagnose_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

// hang is the findings that a program must give, and what one of its threads must be said to wait for.
type hang struct{ findings, waiting string }

const throughLedger = "; thread ... waits for the mutex ledger, held by thread ...."

var hangsOfC = map[string]hang{
	"ended":          {findings: "stuck: Stuck: thread ... and 1 other wait for the mutex ledger, whose owner, thread ..., has ended."},
	"not-ended":      {waiting: "for the mutex ledger, held by thread ..."},
	"forked":         {findings: "stuck: Stuck: thread ... waits for the mutex ledger, whose owner, thread ...was left behind by fork."},
	"not-forked":     {waiting: "for the mutex ledger, whose owner, ..., is no thread of this process"},
	"upgrade":        {findings: "stuck: Stuck: thread ... waits to write the read-write lock table: its own read lock is in the way...."},
	"upgrade-joined": {findings: "stuck: Stuck: thread ... waits for the read-write lock table, held by 1 reader: every other thread ... probably upgrading ...."},
	"not-upgrade":    {waiting: "for the read-write lock table, held by 1 reader"},
	"clock":          {findings: "null-dereference: ...\nstuck: Stuck: thread ... waits for a lock of the C library's that it holds itself: a signal interrupted ..., and the handler entered ...."},
	"clock-forked":   {findings: "stuck: Stuck: thread ... waits in ..., called by stamp (hangs.c:...), for a lock of the C library's that no thread holds: it was left behind by fork...."},
	"not-internal":   {waiting: "for a lock"},
	"once-again":     {findings: "deadlock: Deadlock: thread ... waits for the one-time initialisation setup, which it is running itself."},
	"once":           {findings: "deadlock: Deadlock: thread ... waits for the one-time initialisation setup, which thread ... is running" + throughLedger},
	"not-once":       {waiting: "for the one-time initialisation setup, which thread ... is running"},
	"stderr":         {findings: "deadlock: Deadlock: thread ... waits for the lock of stderr, held by thread ..." + throughLedger},
	"file":           {findings: "deadlock: Deadlock: thread ... waits for the lock of the stream on descriptor 40, held by thread ..." + throughLedger},
	"not-stderr":     {waiting: "for the lock of stderr, held by thread ..."},
	"loader":         {findings: "deadlock: Deadlock: thread ... waits for the loader's lock, held by thread ..." + throughLedger},
	"not-loader":     {waiting: "for the loader's lock, held by thread ..."},
	"full-pipe":      {findings: "deadlock: Deadlock: thread ... waits for the end of its child, process ..., which is blocked writing to a pipe; ...."},
	"not-full-pipe":  {},
}

func childrenOf(pid int) (children []int) {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	for word := range strings.FieldsSeq(string(text)) {
		child, _ := strconv.Atoi(word)
		children = append(children, child)
	}
	return children
}

// hung starts a program, and takes snapshots until it is as wanted. Its threads may still be on their way at first.
func hung(t *testing.T, want hang, command ...string) (s *engine.Snapshot) {
	t.Helper()
	pid := lab.Start(t, command...).PID
	if strings.HasSuffix(command[len(command)-1], "forked") {
		pid = childrenOf(pid)[0]
	}
	for deadline := time.Now().Add(20 * time.Second); ; s.Close() {
		for _, process := range append(childrenOf(pid), pid) {
			asleep(t, process)
		}
		s = inspect.Attach(t, pid, engine.Options{})
		var waits string
		for _, thread := range s.Threads() {
			waits += thread.Waiting() + "\n"
		}
		waiting := "..." + want.waiting + "\n..."
		if inspect.Matches(findings(t, s), want.findings) && inspect.Matches(waits, waiting) || time.Now().After(deadline) {
			inspect.Match(t, "findings", findings(t, s), want.findings)
			inspect.Match(t, "waits", waits, waiting)
			return s
		}
	}
}

func TestHangsOfC(t *testing.T) {
	for name, flags := range map[string]string{"debug": "-O0", "bare": "-O2 -Wl,-rpath," + libcWithoutDebugFile(t)} {
		exe := lab.Build(t, "findings/hangs.c", "gcc -g "+flags)
		for mode, want := range hangsOfC {
			t.Run(name+"/"+mode, func(t *testing.T) {
				t.Parallel()
				saved := filepath.Join(t.TempDir(), "saved")
				if err := hung(t, want, exe, mode).Save(t.Context(), saved, false); err != nil {
					t.Fatal(err)
				}
				inspect.Match(t, "saved", findings(t, inspect.Open(t, saved, engine.Options{})), want.findings)
			})
		}
		t.Run(name+"/handler", func(t *testing.T) {
			t.Parallel()
			const fault = "bad-address: ...\n"
			hung(t, hang{findings: fault + "stuck: Stuck: thread ... waits for a lock of the C library's that it holds itself: " +
				"a signal interrupted ...malloc..., and the handler entered ...malloc..., called by allocate (hangs.c:...)."}, exe, "handler")
			if got := findings(t, hung(t, hang{"bad-address: ...", "for a lock"}, exe, "not-handler")); strings.Contains(got, "stuck") {
				t.Error(got)
			}
		})
	}
}

// The watchdog's handler runs on the very thread that hangs.
func TestTheHangComesBeforeTheWatchdog(t *testing.T) {
	t.Parallel()
	exe := lab.Build(t, "findings/hangs.c", "gcc -g -O2")
	core := lab.Dump(t, exe, "watchdog")
	inspect.Match(t, "findings", findings(t, inspect.Open(t, core, engine.Options{})),
		"stuck: Stuck: thread ... waits for the mutex ledger, whose owner, thread ..., has ended.\nabort: give_up (hangs.c:...) called abort.")
}

func TestCycleThroughAStatic(t *testing.T) {
	const guard = "for the initialisation of registry()::all, which thread ... is running"
	for _, compiler := range []string{"g++ -g -O0", "g++ -g -O2", "clang++ -g -O2 -stdlib=libc++"} {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			exe := lab.Build(t, "findings/statics.cpp", compiler)
			hung(t, hang{findings: "deadlock: Deadlock: thread ... waits " + guard + throughLedger}, exe)
			hung(t, hang{waiting: guard}, exe, "near")
		})
	}
}

func TestRustsLocks(t *testing.T) {
	const held = "thread ... waits for the Mutex ..., held by thread ..."
	for compiler, moved := range map[string]hang{
		"rustc -g":    {findings: "deadlock: Probably a deadlock: thread ... waits for the Mutex ..., which it probably holds itself."},
		"rustc -g -O": {waiting: "for the Mutex ..., which records no owner"}, // The inlined drop shows.
	} {
		exe := lab.Build(t, "findings/locks.rs", compiler)
		for mode, want := range map[string]hang{
			"cycle":    {findings: "deadlock: Deadlock: " + held + "; " + held + "."},
			"upgrade":  {findings: "deadlock: Deadlock: thread ... waits for the RwLock ..., which it holds itself."},
			"moved":    moved,
			"for-ever": {waiting: "for the Mutex ..., probably held by thread ..."},
			"rounds":   {waiting: "for the Mutex ..., held by thread ..."},
			"dropped":  {waiting: "for the Mutex ..., which records no owner"},
			"lent":     {waiting: "for the Mutex ..., which records no owner"},
		} {
			t.Run(compiler+"/"+mode, func(t *testing.T) {
				t.Parallel()
				hung(t, want, exe, mode)
			})
		}
	}
}
