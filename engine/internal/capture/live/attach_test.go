package live_test

import (
	"context"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"cairn/engine"
	"cairn/engine/internal/capture/live"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

var attaches = flag.Int("attaches", 100, "how often TestChurn attaches")

// TestMain makes the test binary a tracer that can be killed.
func TestMain(m *testing.M) {
	if pid, err := strconv.Atoi(os.Getenv("ATTACH_FOREVER")); err == nil {
		for fmt.Println("ready"); ; {
			if process, err := live.Capture(context.Background(), pid, live.Options{}); err == nil {
				_ = process.Release()
			}
		}
	}
	lab.Main(m)
}

func build(t *testing.T) string { return lab.Build(t, "live/service.c", "gcc -g -O0 -pthread -w") }

func hasStatus(pid int, line string) func() bool {
	return func() bool {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		return strings.Contains(string(status), line)
	}
}

func start(t *testing.T, exe, mode string) *lab.Running {
	service := lab.Start(t, exe, mode)
	if service.Ask(""); mode != "leaderless" {
		lab.Eventually(t, "the service waits", hasStatus(service.PID, "State:\tS"))
	}
	return service
}

// global reads a variable of the service that is a word.
func global(t *testing.T, s *engine.Snapshot, name string) engine.Addr {
	t.Helper()
	v := inspect.Frame(t, s.Threads(), "serve").Evaluate(name)
	value, err := strconv.ParseUint(v.Number, 10, 64)
	if err != nil {
		t.Fatalf("%s = %+v", name, v)
	}
	return engine.Addr(value)
}

func TestSnapshot(t *testing.T) {
	for name, compiler := range map[string]string{"native": "gcc", "386": "i686-linux-gnu-gcc -static"} {
		t.Run(name, func(t *testing.T) {
			service := start(t, lab.Build(t, "live/service.c", compiler+" -g -O0 -pthread -w"), "idle")
			s := inspect.Attach(t, service.PID, engine.Options{})
			thread := s.Threads()[0]
			inspect.Contains(t, []string{thread.Name, thread.State, thread.Syscall}, "[service sleeping read]")
			inspect.Contains(t, inspect.Value(inspect.Frame(t, s.Threads(), "serve"), "first/next/id"), "2")
			word := []byte{1}
			inspect.Contains(t, s.ReadMemory(global(t, s, "secret"), word), "left out")
			if err := s.ReadMemory(global(t, s, "untouched")+1<<27, word); err != nil || word[0] != 0 {
				t.Errorf("untouched memory is %v, %v", word, err)
			}
			if s.Partial() || s.Pause <= 0 || s.Crash != nil || len(s.Problems()) > 0 || service.Ask("") == "" {
				t.Errorf("partial %v, pause %v, crash %v, problems %q", s.Partial(), s.Pause, s.Crash, s.Problems())
			}
		})
	}
}

func TestOneMoment(t *testing.T) {
	service := start(t, build(t), "transfer")
	for range 10 {
		s, far := inspect.Attach(t, service.PID, engine.Options{}), make([]byte, 8)
		debit, credit := global(t, s, "debit"), global(t, s, "credit")
		err := s.ReadMemory(global(t, s, "heap")+8<<20-8, far)
		if copied := engine.Addr(binary.NativeEndian.Uint64(far)); err != nil || debit-credit > 1 || debit > 1 && debit-copied > 1 {
			t.Fatalf("debit %d, credit %d, copy %d: %v", debit, credit, copied, err)
		}
		s.Close()
	}
}

func TestBudgetAndFull(t *testing.T) {
	service := start(t, build(t), "large")
	s, word := inspect.Attach(t, service.PID, engine.Options{}), []byte{0}
	inspect.Contains(t, inspect.Value(inspect.Frame(t, s.Threads(), "serve"), "first/next/id"), "2")
	far, missing := engine.Addr(0), 0
	for at, heap := engine.Addr(0), global(t, s, "heap"); at < 300<<20; at += 1 << 20 {
		if s.ReadMemory(heap+at, word) != nil {
			far, missing = heap+at, missing+1
		}
	}
	if missing < 40 || missing > 50 {
		t.Fatalf("%d of 300 MiB are missing, with a budget of 256", missing)
	}
	inspect.Contains(t, s.ReadMemory(far, word), "not captured")
	inspect.Contains(t, s.Problems(), "--full")

	core := filepath.Join(t.TempDir(), "core")
	if err := s.Save(t.Context(), core, false); err != nil {
		t.Fatal(err)
	}
	saved := inspect.Open(t, core, engine.Options{})
	inspect.Contains(t, saved.ReadMemory(far, word), "not captured")
	inspect.Contains(t, saved.Problems(), "--full")
	inspect.Contains(t, gdb(t, s.Executable, core, "x/b "+far.String(), "frame function serve", "p first->next->id"), "Cannot access memory", "$1 = 2")

	if size, err := engine.FullSize(service.PID); size < 300<<20 || size > 310<<20 || err != nil {
		t.Errorf("full size is %v, %v", size, err)
	}
	full := inspect.Attach(t, service.PID, engine.Options{Full: true})
	if err := full.ReadMemory(far, word); !s.Partial() || full.Partial() || err != nil || word[0] != 1 {
		t.Errorf("partial %v then %v; read %v, %v", s.Partial(), full.Partial(), word, err)
	}
}

func gdb(t *testing.T, exe, core string, commands ...string) string {
	line := []string{"-nx", "-batch", "-iex", "set debuginfod enabled off", exe, core}
	for _, command := range commands {
		line = append(line, "-ex", command)
	}
	output, _ := exec.CommandContext(t.Context(), "gdb", line...).CombinedOutput()
	return string(output)
}

func TestSave(t *testing.T) {
	for name, compiler := range map[string]string{"native": "gcc", "386": "i686-linux-gnu-gcc -static"} {
		t.Run(name, func(t *testing.T) {
			exe := lab.Build(t, "live/service.c", compiler+" -g -O0 -pthread -w")
			s, core := inspect.Attach(t, start(t, exe, "transfer").PID, engine.Options{}), filepath.Join(t.TempDir(), "core")
			if err := s.Save(t.Context(), core, false); err != nil {
				t.Fatal(err)
			}
			info, _ := os.Stat(core)
			if onDisk := info.Sys().(*syscall.Stat_t).Blocks * 512; info.Mode().Perm() != 0o600 || onDisk > 32<<20 {
				t.Errorf("mode %v, %d bytes on disk", info.Mode(), onDisk)
			}
			saved := inspect.Open(t, core, engine.Options{})
			for i, thread := range s.Threads() {
				if got := saved.Threads()[i]; inspect.Functions(got) != inspect.Functions(thread) || got.Syscall != thread.Syscall || saved.Crash != nil {
					t.Errorf("saved %s, was %s", inspect.Functions(got), inspect.Functions(thread))
				}
			}
			inspect.Contains(t, gdb(t, exe, core, "thread apply all bt", "frame function serve", "p first->next->id"), "transfer", "$1 = 2")

			cancelled, cancel := context.WithCancel(t.Context())
			cancel()
			if !errors.Is(s.Save(t.Context(), core, false), fs.ErrExist) || s.Save(cancelled, core+"2", false) == nil || s.Save(t.Context(), core, true) != nil {
				t.Error("a file is replaced only when asked, and a cancelled save fails")
			}
			if left, _ := os.ReadDir(filepath.Dir(core)); len(left) != 1 {
				t.Errorf("left %v", left)
			}
		})
	}
}

func TestOddProcesses(t *testing.T) {
	exe := build(t)
	t.Run("the main thread has ended", func(t *testing.T) {
		s := inspect.Attach(t, start(t, exe, "leaderless").PID, engine.Options{})
		inspect.Contains(t, inspect.Functions(s.Threads()[0]), "serve after_main")
	})
	t.Run("a thread will not stop", func(t *testing.T) {
		service := start(t, exe, "stuck")
		for range 2 { // The second needs the first to have let go of it.
			s := inspect.Attach(t, service.PID, engine.Options{})
			inspect.Contains(t, inspect.Functions(s.Threads()[0]), "serve main")
			inspect.Contains(t, inspect.Functions(s.Threads()[1]), "did not stop")
			inspect.Contains(t, s.Threads()[1].Syscall, "fork")
		}
		inspect.Contains(t, service.Ask(""), "0 0")
	})
	t.Run("it was stopped", func(t *testing.T) {
		service := start(t, exe, "idle")
		_ = syscall.Kill(service.PID, syscall.SIGSTOP)
		lab.Eventually(t, "it stops", hasStatus(service.PID, "State:\tT"))
		inspect.Contains(t, inspect.Attach(t, service.PID, engine.Options{}).Threads()[0].State, "stopped")
		lab.Eventually(t, "it stays stopped", hasStatus(service.PID, "State:\tT"))
		_ = syscall.Kill(service.PID, syscall.SIGCONT)
		inspect.Contains(t, service.Ask(""), "0 0")
	})
	t.Run("its binary was replaced", func(t *testing.T) {
		exe := build(t)
		service := start(t, exe, "idle")
		lab.Run(t, "", "mv", lab.Build(t, "small.c", "gcc -g"), exe)
		s := inspect.Attach(t, service.PID, engine.Options{})
		_ = syscall.Kill(service.PID, syscall.SIGKILL)
		lab.Eventually(t, "it ends", hasStatus(service.PID, "State:\tZ"))
		inspect.Contains(t, inspect.Value(inspect.Frame(t, s.Threads(), "serve"), "first/id"), "1")
		_, err := engine.Attach(t.Context(), service.PID, engine.Options{})
		inspect.Contains(t, err, "it has ended")
	})
	t.Run("it is in a container", func(t *testing.T) {
		if exec.Command("unshare", "-Urm", "true").Run() != nil {
			t.Skip("this machine allows no user namespaces")
		}
		inside := t.TempDir()
		service := lab.Start(t, "unshare", "-Urm", "sh", "-c", `mount -t tmpfs none "$1" && cp "$0" "$1/only-inside" && exec "$1/only-inside" idle`, exe, inside)
		s := inspect.Attach(t, service.PID, engine.Options{})
		inspect.Contains(t, inspect.Value(inspect.Frame(t, s.Threads(), "main"), "second/id"), "2")
	})
	t.Run("it is traced", func(t *testing.T) {
		service := start(t, exe, "idle")
		tracer := lab.Start(t, "sh", "-c", `echo ready; exec gdb -nx -q -iex 'set debuginfod enabled off' -p "$0" >/dev/null 2>&1`, strconv.Itoa(service.PID))
		lab.Eventually(t, "gdb attaches", hasStatus(service.PID, fmt.Sprint("TracerPid:\t", tracer.PID)))
		_, err := engine.Attach(t.Context(), service.PID, engine.Options{})
		list := engine.Processes()
		listed := list[slices.IndexFunc(list, func(p engine.Process) bool { return p.PID == service.PID })]
		inspect.Contains(t, err, fmt.Sprintf("process %d (gdb) is tracing it", tracer.PID), listed.Obstacle)
		inspect.Contains(t, listed, "service "+exe+" idle", "is tracing it")
	})
	t.Run("it ends meanwhile", func(t *testing.T) {
		for delay := range 20 {
			service := start(t, exe, "churn")
			time.AfterFunc(time.Duration(delay)*300*time.Microsecond, func() { _ = syscall.Kill(service.PID, syscall.SIGKILL) })
			for err := error(nil); err == nil; {
				var s *engine.Snapshot
				if s, err = engine.Attach(t.Context(), service.PID, engine.Options{}); err != nil {
					inspect.Contains(t, err, "ended")
					break
				}
				inspect.Contains(t, inspect.Value(inspect.Frame(t, s.Threads(), "serve"), "first/next/id"), "2")
				s.Close()
			}
		}
	})
	t.Run("there is none", func(t *testing.T) {
		_, err := engine.Attach(t.Context(), 1<<30, engine.Options{})
		inspect.Contains(t, err, "no such process")
	})
}

// TestChurn attaches to a process that starts and ends threads and takes signals, and kills some tracers midway.
func TestChurn(t *testing.T) {
	service := start(t, build(t), "churn")
	const realTime = syscall.Signal(34) // glibc's SIGRTMIN. These queue, so that each can be counted.
	stop, total := make(chan struct{}), make(chan int)
	go func() {
		for sent := 0; ; time.Sleep(100 * time.Microsecond) {
			select {
			case <-stop:
				total <- sent
				return
			default:
				if syscall.Kill(service.PID, realTime) == nil {
					sent++
				}
			}
		}
	}()
	random := rand.New(rand.NewPCG(1, 2))
	for i := range *attaches {
		if i%5 == 0 {
			t.Run("killed", func(t *testing.T) {
				lab.Start(t, "env", fmt.Sprint("ATTACH_FOREVER=", service.PID), os.Args[0])
				time.Sleep(time.Duration(random.IntN(30_000)) * time.Microsecond)
			})
		}
		process, err := live.Capture(t.Context(), service.PID, live.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if len(process.Threads) < 3 {
			t.Errorf("%d threads", len(process.Threads))
		}
		_ = process.Release()
	}
	close(stop)
	sent := <-total
	t.Logf("%d signals", sent)
	lab.Eventually(t, fmt.Sprint(sent, " signals arrive"), func() bool { return strings.HasPrefix(service.Ask(""), fmt.Sprint(sent, " ")) })
	before := service.Ask("")
	lab.Eventually(t, "it goes on starting threads", func() bool { return service.Ask("") != before })
}
