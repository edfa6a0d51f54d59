package golang_test

import (
	"debug/elf"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/arch/x86/x86asm"
	"golang.org/x/sys/unix"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
	"cairn/testdata/step"
)

// withSymbols leaves the symbols, by which a test finds instructions, and no debug information.
const withSymbols = "go build -ldflags=-w"

const betweenStacks = "the thread is between two stacks"

var (
	ownCalls = regexp.MustCompile(`^([^ ]+ )*?((((main\.leaf )?main\.inlined )?(main\.descend )+)?main\.(work|brief)|main\.\w+\.\w+1)` +
		`( main\.(main|work)\.(gowrap|func)1)? runtime\.goexit$`)
	impossibleCalls = regexp.MustCompile(`runtime\.schedule .*main\.|main\.\w+ (.* )?runtime\.\w+ .*main\.`)
)

func isWorker(thread *engine.Thread) bool {
	return thread.Goroutine && strings.Contains(thread.Note, "created by main.main")
}

// checkCalls holds a stack of busy.go against its source.
func checkCalls(t *testing.T, thread *engine.Thread) {
	t.Helper()
	calls, stack := inspect.Functions(thread), thread.Stack()
	if stack.StoppedEarly == betweenStacks {
		return
	}
	isOwn := isWorker(thread) || strings.Contains(calls, "main.") && !strings.Contains(calls, "main.main ")
	wrong := stack.StoppedEarly != "" || isOwn && !ownCalls.MatchString(calls) || impossibleCalls.MatchString(calls)
	for i := range stack.Len() {
		wrong = wrong || stack.Frame(i).FoundBy.IsGuess()
	}
	if wrong {
		t.Errorf("%s, %s: %s: %s", thread.Title(), thread.Note, calls, stack.StoppedEarly)
	}
}

// trappable lists those of a function's instructions that a jump to itself can replace.
func trappable(exe, function string) (addrs []uint64) {
	file := step.Must(elf.Open(exe))
	defer file.Close()
	for _, symbol := range step.Must(file.Symbols()) {
		if strings.TrimSuffix(symbol.Name, ".abi0") != function {
			continue
		}
		text, code := file.Sections[symbol.Section], make([]byte, symbol.Size)
		step.Must(text.ReadAt(code, int64(symbol.Value-text.Addr)))
		for at := 0; at < len(code); {
			in := step.Must(x86asm.Decode(code[at:], 64))
			if in.Len > 1 || at == len(code)-1 {
				addrs = append(addrs, symbol.Value+uint64(at))
			}
			at += in.Len
		}
		break
	}
	return addrs
}

// checkAt makes the threads of busy.go that get to an instruction stay there, and checks their stacks. It reports whether any did.
func checkAt(t *testing.T, exe string, addr uint64, tries int) (reached bool) {
	pid := lab.Start(t, exe).PID
	memory := step.Must(os.OpenFile(fmt.Sprintf("/proc/%d/mem", pid), os.O_WRONLY, 0))
	defer memory.Close()
	step.Must(0, unix.Kill(pid, unix.SIGSTOP)) // No thread may meet half of the jump.
	step.Must(unix.Wait4(pid, nil, unix.WUNTRACED, nil))
	step.Must(memory.WriteAt([]byte{0xeb, 0xfe}, int64(addr)))
	step.Must(0, unix.Kill(pid, unix.SIGCONT))
	for ; tries > 0 && !reached; tries-- {
		s := step.Must(engine.Attach(t.Context(), pid, engine.Options{}))
		goroutines, _ := s.Goroutines()
		for _, thread := range append(goroutines, s.Threads()...) {
			if host := thread.KernelThread(); host != nil && host.Stack().Len() > 0 && host.Stack().Place(0).PC == engine.Addr(addr) {
				checkCalls(t, thread)
				reached = true
			}
		}
		s.Close()
	}
	return reached
}

// systemstack calls this function while it is still on the goroutine's stack.
func TestBeforeTheSwitchOfStacks(t *testing.T) {
	exe := lab.Build(t, "golang/busy.go", withSymbols)
	for _, addr := range trappable(exe, "gosave_systemstack_switch")[:5] {
		t.Run(fmt.Sprintf("%#x", addr), func(t *testing.T) {
			if !checkAt(t, exe, addr, 10_000) {
				t.Error("no thread got there")
			}
		})
	}
}
