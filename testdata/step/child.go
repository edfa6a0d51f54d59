// Package step runs a test's program one instruction at a time, and keeps its true call stack.
package step

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"cairn/engine/arch"
	"cairn/engine/unwind"
)

// Must panics at an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Machine is a program that a test runs one instruction at a time.
type Machine interface {
	ReadMemory(addr arch.Addr, into []byte) error
	Thread() unwind.Thread // As it stands until the next step.
	Step()
	Files() *unwind.Images
}

// Child is a traced child process, as a debugger would give it to the library: as accessors that write, and as a thread that resumes.
type Child struct {
	*unwind.Images
	arch   *arch.Arch
	pid    int
	Memory *os.File
	Status unix.WaitStatus
}

func StartChild(t testing.TB, a *arch.Arch, command ...string) *Child {
	if runtime.GOARCH != "amd64" {
		t.Skip("the test's programs are traced on amd64 only")
	}
	runtime.LockOSThread() // Only the thread that started it may trace it.
	cmd := exec.Command(command[0], command[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true, Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	c := &Child{arch: a, pid: cmd.Process.Pid}
	c.wait()
	c.Memory = Must(os.OpenFile(fmt.Sprintf("/proc/%d/mem", c.pid), os.O_RDWR, 0))
	t.Cleanup(func() {
		c.Memory.Close()
		if !c.Status.Exited() {
			_ = cmd.Process.Kill()
			c.wait()
		}
		runtime.UnlockOSThread()
	})
	return c
}

func (c *Child) wait() { Must(unix.Wait4(c.pid, &c.Status, 0, nil)) }

func (c *Child) Step() {
	Must(0, unix.PtraceSingleStep(c.pid))
	c.wait()
}

// Run lets the child go on to its next signal or its end.
func (c *Child) Run(signal unix.Signal) {
	Must(0, unix.PtraceCont(c.pid, int(signal)))
	c.wait()
}

// skipToMain saves stepping through the start of a program whose addresses are fixed.
func (c *Child) skipToMain(exe string) {
	const breakpoint = 0xcc
	main, first := arch.Addr(SymbolNamed(exe, "main")), make([]byte, 1)
	if c.ReadMemory(main, first) == nil {
		Must(0, c.WriteMemory(main, []byte{breakpoint}))
		c.Run(0)
		Must(0, c.WriteMemory(main, first))
		Must(0, c.WriteRegister(c.arch.PC, c.arch.Encode(uint64(main), c.arch.WordSize)))
	}
}

func (c *Child) transfer(request uintptr, kind elf.NType, data []byte) []byte {
	vector := unix.Iovec{Base: &data[0]}
	vector.SetLen(len(data))
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, request, uintptr(c.pid), uintptr(kind), uintptr(unsafe.Pointer(&vector)), 0, 0); errno != 0 {
		panic(errno)
	}
	return data[:vector.Len]
}

func (c *Child) Registers() arch.Registers {
	registers := arch.Registers{Arch: c.arch}
	for _, kind := range []elf.NType{elf.NT_PRSTATUS, elf.NT_FPREGSET} {
		registers.Sets = append(registers.Sets, arch.RegisterSet{Type: kind, Data: c.transfer(unix.PTRACE_GETREGSET, kind, make([]byte, 512))})
	}
	return registers
}

func (c *Child) Thread() unwind.Thread { return c.Registers() }

func (c *Child) Bytes(reg arch.Reg) []byte { return c.Registers().Bytes(reg) }

func (c *Child) WriteRegister(reg arch.Reg, contents []byte) error {
	registers := c.Registers()
	copy(registers.Bytes(reg), contents)
	for _, set := range registers.Sets {
		c.transfer(unix.PTRACE_SETREGSET, set.Type, set.Data)
	}
	return nil
}

func (c *Child) Resume() error {
	c.Run(0)
	return nil
}

func (c *Child) ReadMemory(addr arch.Addr, into []byte) error {
	_, err := c.Memory.ReadAt(into, int64(addr))
	return err
}

func (c *Child) WriteMemory(addr arch.Addr, data []byte) error {
	_, err := c.Memory.WriteAt(data, int64(addr))
	return err
}

// Files reads the files that the child has mapped by now, and its vDSO.
func (c *Child) Files() *unwind.Images {
	var images []*unwind.Image
	for line := range strings.Lines(string(Must(os.ReadFile(fmt.Sprintf("/proc/%d/maps", c.pid))))) {
		var start, end, offset uint64
		var ignored, path string
		_, _ = fmt.Sscanf(line, "%x-%x %s %x %s %s %s", &start, &end, &ignored, &offset, &ignored, &ignored, &path)
		data, _ := os.ReadFile(path)
		if path == "[vdso]" {
			data = make([]byte, end-start)
			Must(0, c.ReadMemory(arch.Addr(start), data))
		}
		if offset == 0 && data != nil {
			if elf.Type(data[16]) == elf.ET_EXEC {
				start = 0
			}
			images = append(images, Must(unwind.ParseImage(data, nil, start)))
		}
	}
	c.Images = unwind.NewImages(images...)
	return c.Images
}
