package unwind_test

import (
	"bufio"
	"debug/elf"
	"encoding/hex"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"cairn/engine/arch"
	"cairn/engine/unwind"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// machine is a program that a test runs one instruction at a time.
type machine interface {
	ReadMemory(addr arch.Addr, into []byte) error
	thread() unwind.Thread // As it stands until the next step.
	step()
	images() *unwind.Images
}

// child is a traced child process, as a debugger would give it to the library: as accessors that write, and as a thread that resumes.
type child struct {
	*unwind.Images
	arch   *arch.Arch
	pid    int
	memory *os.File
	status unix.WaitStatus
}

func startChild(t testing.TB, a *arch.Arch, command ...string) *child {
	if runtime.GOARCH != "amd64" {
		t.Skip("the test's programs are traced on amd64 only")
	}
	runtime.LockOSThread() // Only the thread that started it may trace it.
	cmd := exec.Command(command[0], command[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true, Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	c := &child{arch: a, pid: cmd.Process.Pid}
	c.wait()
	c.memory = must(os.OpenFile(fmt.Sprintf("/proc/%d/mem", c.pid), os.O_RDWR, 0))
	t.Cleanup(func() {
		c.memory.Close()
		if !c.status.Exited() {
			_ = cmd.Process.Kill()
			c.wait()
		}
		runtime.UnlockOSThread()
	})
	return c
}

func (c *child) wait() { must(unix.Wait4(c.pid, &c.status, 0, nil)) }

func (c *child) step() {
	must(0, unix.PtraceSingleStep(c.pid))
	c.wait()
}

// run lets the child go on to its next signal or its end.
func (c *child) run(signal unix.Signal) {
	must(0, unix.PtraceCont(c.pid, int(signal)))
	c.wait()
}

func (c *child) transfer(request uintptr, kind elf.NType, data []byte) []byte {
	vector := unix.Iovec{Base: &data[0]}
	vector.SetLen(len(data))
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, request, uintptr(c.pid), uintptr(kind), uintptr(unsafe.Pointer(&vector)), 0, 0); errno != 0 {
		panic(errno)
	}
	return data[:vector.Len]
}

func (c *child) registers() arch.Registers {
	registers := arch.Registers{Arch: c.arch}
	for _, kind := range []elf.NType{elf.NT_PRSTATUS, elf.NT_FPREGSET} {
		registers.Sets = append(registers.Sets, arch.RegisterSet{Type: kind, Data: c.transfer(unix.PTRACE_GETREGSET, kind, make([]byte, 512))})
	}
	return registers
}

func (c *child) thread() unwind.Thread { return c.registers() }

func (c *child) Bytes(reg arch.Reg) []byte { return c.registers().Bytes(reg) }

func (c *child) WriteRegister(reg arch.Reg, contents []byte) error {
	registers := c.registers()
	copy(registers.Bytes(reg), contents)
	for _, set := range registers.Sets {
		c.transfer(unix.PTRACE_SETREGSET, set.Type, set.Data)
	}
	return nil
}

func (c *child) Resume() error {
	c.run(0)
	return nil
}

func (c *child) ReadMemory(addr arch.Addr, into []byte) error {
	_, err := c.memory.ReadAt(into, int64(addr))
	return err
}

func (c *child) WriteMemory(addr arch.Addr, data []byte) error {
	_, err := c.memory.WriteAt(data, int64(addr))
	return err
}

// images reads the files that the child has mapped by now, and its vDSO.
func (c *child) images() *unwind.Images {
	var images []*unwind.Image
	for line := range strings.Lines(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/maps", c.pid))))) {
		var start, end, offset uint64
		var ignored, path string
		_, _ = fmt.Sscanf(line, "%x-%x %s %x %s %s %s", &start, &end, &ignored, &offset, &ignored, &ignored, &path)
		data, _ := os.ReadFile(path)
		if path == "[vdso]" {
			data = make([]byte, end-start)
			must(0, c.ReadMemory(arch.Addr(start), data))
		}
		if offset == 0 && data != nil {
			if elf.Type(data[16]) == elf.ET_EXEC {
				start = 0
			}
			images = append(images, must(unwind.ParseImage(data, nil, start)))
		}
	}
	c.Images = unwind.NewImages(images...)
	return c.Images
}

// emulated is a static program under qemu, driven through gdb's remote protocol on a socket in the test's own folder.
type emulated struct {
	arch    *arch.Arch
	stub    *bufio.ReadWriter
	files   *unwind.Images
	general []byte
	lines   map[arch.Addr][]byte // Memory read since the last step.
}

func startEmulated(t testing.TB, a *arch.Arch, qemu, exe string) *emulated {
	socket := filepath.Join(filepath.Dir(exe), "s")
	cmd := exec.CommandContext(t.Context(), qemu, "-g", socket, exe)
	must(0, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	for range 1000 {
		if conn, err := net.Dial("unix", socket); err == nil {
			t.Cleanup(func() { conn.Close() })
			e := &emulated{
				arch: a, stub: bufio.NewReadWriter(bufio.NewReader(conn), bufio.NewWriter(conn)),
				files: unwind.NewImages(must(unwind.ParseImage(must(os.ReadFile(exe)), nil, 0))),
			}
			// It runs to main, since the C library starts with atomic loops that never end when stepped.
			at := fmt.Sprintf("0,%x,2", symbolNamed(exe, "main")&^1)
			e.ask("qXfer:features:read:target.xml:0,400") // Until then qemu gives no single register.
			e.ask("Z" + at)
			e.ask("c")
			e.ask("z" + at)
			return e
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Fatalf("%s did not open its socket", qemu)
	return nil
}

func symbolNamed(exe, name string) uint64 {
	file := must(elf.Open(exe))
	defer file.Close()
	symbols := must(file.Symbols())
	return symbols[slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == name })].Value
}

func (e *emulated) ask(request string) string {
	var sum byte
	for _, b := range []byte(request) {
		sum += b
	}
	fmt.Fprintf(e.stub, "+$%s#%02x", request, sum)
	must(0, e.stub.Flush())
	must(e.stub.ReadString('$'))
	reply := must(e.stub.ReadString('#'))
	must(e.stub.Discard(2))
	return reply[:len(reply)-1]
}

func (e *emulated) images() *unwind.Images { return e.files }

func (e *emulated) step() {
	e.ask("s")
	e.general = must(hex.DecodeString(e.ask("g")))
	e.lines = map[arch.Addr][]byte{}
}

func (e *emulated) thread() unwind.Thread { return e }

// Bytes relies on gdb's order of the general registers beginning as the kernel's does.
func (e *emulated) Bytes(reg arch.Reg) []byte {
	if r := e.arch.Register(reg); e.arch == arch.S390X && r.Float { // Leaf functions keep integers there.
		const f0 = 35
		return must(hex.DecodeString(e.ask(fmt.Sprintf("p%x", f0+must(strconv.Atoi(r.Name[1:]))))))
	}
	return arch.Registers{Arch: e.arch, Sets: []arch.RegisterSet{{Type: elf.NT_PRSTATUS, Data: e.general}}}.Bytes(reg)
}

func (e *emulated) ReadMemory(addr arch.Addr, into []byte) error {
	const size = 1024
	if e.files.ReadMemory(addr, into) == nil {
		return nil
	}
	for i := range into {
		at := addr + arch.Addr(i)
		line, known := e.lines[at&^(size-1)]
		if !known {
			line, _ = hex.DecodeString(e.ask(fmt.Sprintf("m%x,%x", uint64(at&^(size-1)), size)))
			e.lines[at&^(size-1)] = line
		}
		if len(line) != size {
			return fmt.Errorf("nothing is at %v", at)
		}
		into[i] = line[at%size]
	}
	return nil
}

// names walks to the end, and gives the functions' names with the error that ended the walk.
func names(cursor unwind.Cursor) (functions []string, err error) {
	for ; err == nil; err = cursor.Step() {
		name, _, _ := cursor.Name()
		functions = append(functions, name)
	}
	return functions, err
}
