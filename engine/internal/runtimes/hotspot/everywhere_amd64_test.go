//go:build soak

package hotspot

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/image/objfile"
	"cairn/engine/unwind"
	"cairn/testdata/lab"
)

var (
	instructions = flag.Int("instructions", 1000, "at how many instructions of generated code TestSoakEveryInstruction walks the stack")
	steppedJava  = flag.String("java", "java", "the JVM that TestSoakEveryInstruction runs, with any options")
)

// stepped is one thread of a running JVM, which the test moves an instruction at a time.
type stepped struct {
	*vm
	tid   int
	file  *os.File
	pages map[arch.Addr][]byte // Those read since the last step.
}

func (s *stepped) page(_ *memory.Region, addr arch.Addr) []byte {
	const size = 4096
	start := addr &^ (size - 1)
	if s.pages[start] == nil {
		page := make([]byte, size)
		if _, err := s.file.ReadAt(page, int64(start)); err != nil {
			return nil
		}
		s.pages[start] = page
	}
	return s.pages[start][addr-start:]
}

func (s *stepped) ReadMemory(addr arch.Addr, into []byte) error {
	return s.memory.ReadMemory(addr, into)
}

func (s *stepped) FindProcedure(addr arch.Addr) (*unwind.Procedure, error) {
	return s.procedure(addr), nil
}

// recognise reads the JVM anew, as its code may have been freed since the last time.
func (s *stepped) recognise(described exports) (err error) {
	space := memory.NewSpace(arch.AMD64, []memory.Region{{End: ^arch.Addr(0), Readable: true}}, nil)
	space.FromFile, s.pages = s.page, map[arch.Addr][]byte{}
	s.vm, err = newVM(space, described)
	return err
}

// await waits for the thread to stop by itself or for a step, and passes on the signals that the JVM handles.
func (s *stepped) await(resume uintptr) {
	for {
		var status unix.WaitStatus
		if _, err := unix.Wait4(s.tid, &status, unix.WALL, nil); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || !status.Stopped() || status.StopSignal() == unix.SIGTRAP {
			return
		}
		_, _, _ = unix.Syscall6(unix.SYS_PTRACE, resume, uintptr(s.tid), 0, uintptr(status.StopSignal()), 0, 0)
	}
}

// start gives a cursor with the thread's registers.
func (s *stepped) start(space *unwind.AddressSpace) unwind.Cursor {
	var r unix.PtraceRegs
	_ = unix.PtraceGetRegs(s.tid, &r)
	sample := &unwind.Sample{Arch: arch.AMD64, Registers: map[arch.Reg]uint64{}}
	for number, value := range []uint64{r.Rax, r.Rdx, r.Rcx, r.Rbx, r.Rsi, r.Rdi, r.Rbp, r.Rsp, r.R8, r.R9, r.R10, r.R11, r.R12, r.R13, r.R14, r.R15, r.Rip} {
		sample.Registers[arch.Reg(number)] = value
	}
	clear(s.pages)
	return space.Start(sample)
}

// calls walks to the frame through which native code called Java, and gives the methods with their lines and depths.
func (s *stepped) calls(c unwind.Cursor, thread *javaThread) (calls []call, err error) {
	w := s.newWalker(thread, nil, nil)
	for ; err == nil && c.PC().Addr != s.cache.entryReturn && s.siteAt(c.PC()).blob != nil; err = w.step(&c) {
		add := func(own scope, in activation) {
			found := call{site: own.method.siteAt(own.bci).Function, line: own.method.siteAt(own.bci).Line, depth: unknownDepth}
			for _, d := range s.declarationsAt(own.method, own.bci) {
				if v := in.read(d); d.name == "depth" && v.err == nil {
					found.depth = int(int32(v.bits))
				}
			}
			calls = append(calls, found)
		}
		site := s.siteAt(c.PC())
		if f, found := s.interpretedFrame(&c); found {
			add(scope{method: f.method, bci: f.bci}, w.interpretedCall(f))
		} else if d := w.deoptimisation(&c, site); d != nil {
			for _, own := range d.scopes {
				add(own, nowhere{errRebuilding})
			}
		} else if b := site.blob; b.compiled != nil && site.scopes == nil && !b.compiled.callStubs.has(c.PC().Within()) && !b.compiled.typeCheck.has(c.PC().Within()) {
			add(scope{method: b.compiled.method, bci: unknownBCI}, nowhere{errUnrecorded})
		}
		for _, own := range site.scopes {
			add(own, s.compiledCall(&c, nil, own, false))
		}
	}
	return calls, err
}

type call struct {
	site        string
	line, depth int
}

const unknownDepth = -100

// untrue says what cannot be so in Churn: each method has a depth of one less than its caller, whose line names it.
func untrue(calls []call, source []string) string {
	calls = slices.DeleteFunc(slices.Clone(calls), func(c call) bool { return !strings.HasPrefix(c.site, "Churn") || strings.Contains(c.site, "/0x") })
	first := slices.IndexFunc(calls, func(c call) bool { return strings.HasSuffix(c.site, ".applyAsInt") })
	if first < 0 && slices.ContainsFunc(calls, func(c call) bool { return c.depth != unknownDepth }) || first >= 0 && len(calls) != first+3 {
		return "the stack does not lead to its beginning"
	}
	for i, c := range calls[:first+1] {
		if c.depth != unknownDepth && c.depth != 12-first+i {
			return fmt.Sprintf("call %d has a depth of %d", i, c.depth)
		}
		if callee := calls[max(i-1, 0)].site; i > 0 && c.line != 0 && !strings.Contains(source[c.line], callee[strings.LastIndexByte(callee, '.')+1:]) {
			return fmt.Sprintf("call %d is not on a line that calls %s", i, callee)
		}
	}
	return ""
}

func exportsIn(t *testing.T, pid int) exports {
	maps, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
	for line := range strings.Lines(string(maps)) {
		if path := strings.TrimSpace(line[max(strings.IndexByte(line, '/'), 0):]); filepath.Base(path) == "libjvm.so" {
			var start objfile.Bias
			_, _ = fmt.Sscanf(line, "%x-", &start)
			data, _ := os.ReadFile(path)
			if file, err := objfile.Parse(path, data); err == nil {
				return exportsOf(file, start)
			}
		}
	}
	t.Fatal("the process has no libjvm.so")
	return nil
}

// TestEveryInstruction walks the stack after each instruction of a busy thread, and so meets the states that a snapshot seldom does.
func TestEveryInstruction(t *testing.T) {
	const run, longestNative = 500, 50
	const pushFlags = 0x9c // It would save the flag for stepping, which would trap when it is restored.
	runtime.LockOSThread() // The kernel takes requests only from the thread that attached. It ends with the test, and lets go.
	folder := t.TempDir()
	lab.Run(t, folder, "javac", "-J-XX:TieredStopAtLevel=1", "-g", "-d", ".", lab.Source("java/Churn.java"))
	text, _ := os.ReadFile(lab.Source("java/Churn.java"))
	source, pid := strings.Split("\n"+string(text), "\n"), lab.Start(t, append(strings.Fields(*steppedJava), "-Xmx32m", "-cp", folder, "Churn")...).PID
	file, err := os.Open(fmt.Sprintf("/proc/%d/mem", pid))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	s, described := &stepped{file: file}, exportsIn(t, pid)
	var workers []*javaThread
	for len(workers) < 3 { // The collector may be moving their names.
		if err := s.recognise(described); err != nil {
			t.Fatal(err)
		}
		workers = slices.DeleteFunc(s.javaThreads().all, func(t *javaThread) bool { return t.name != "worker" })
	}
	walked, cut := 0, map[string]int{}
	for turn := 0; walked < *instructions && !t.Failed(); turn++ {
		worker := workers[turn%len(workers)]
		s.tid = int(s.reader().At(worker.addr, "JavaThread").Follow("_osthread", "OSThread").Int("_thread_id"))
		if err := errors.Join(unix.PtraceSeize(s.tid), unix.PtraceInterrupt(s.tid)); err != nil {
			t.Fatal(err)
		}
		s.await(unix.PTRACE_CONT)
		if err := s.recognise(described); err != nil {
			t.Fatal(err)
		}
		space := unwind.New(arch.AMD64, s)
		for steps, native := 0, 0; steps < run && native < longestNative; {
			c := s.start(space)
			code, b := s.reader().Bytes(c.PC().Addr, 8), s.siteAt(c.PC()).blob
			if len(code) == 0 || code[0] == pushFlags {
				break
			}
			native++
			if b != nil {
				steps, walked, native = steps+1, walked+1, 0
				if calls, err := s.calls(c, worker); err != nil {
					cut[fmt.Sprintf("%s %x", b.name, code)]++
				} else if problem := untrue(calls, source); problem != "" {
					t.Errorf("in %s, before %x: %s: %v", b.name, code, problem, calls)
				}
			}
			_ = unix.PtraceSingleStep(s.tid)
			s.await(unix.PTRACE_SINGLESTEP)
		}
		if err := unix.PtraceDetach(s.tid); err != nil {
			t.Fatal(err)
		}
	}
	lost := 0
	for _, count := range cut {
		lost += count
	}
	t.Logf("%d of %d walks ended early: %v", lost, walked, cut)
	if lost*20 > walked {
		t.Error("that is too many")
	}
}
