package step

import (
	"bufio"
	"debug/elf"
	"encoding/hex"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"cairn/engine/arch"
	"cairn/engine/unwind"
)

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
	Must(0, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	for range 1000 {
		if conn, err := net.Dial("unix", socket); err == nil {
			t.Cleanup(func() { conn.Close() })
			e := &emulated{
				arch: a, stub: bufio.NewReadWriter(bufio.NewReader(conn), bufio.NewWriter(conn)),
				files: unwind.NewImages(Must(unwind.ParseImage(Must(os.ReadFile(exe)), nil, 0))),
			}
			// It runs to main, since the C library starts with atomic loops that never end when stepped.
			at := fmt.Sprintf("0,%x,2", SymbolNamed(exe, "main")&^1)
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

func SymbolNamed(exe, name string) uint64 {
	file := Must(elf.Open(exe))
	defer file.Close()
	symbols := Must(file.Symbols())
	return symbols[slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == name })].Value
}

func (e *emulated) ask(request string) string {
	var sum byte
	for _, b := range []byte(request) {
		sum += b
	}
	fmt.Fprintf(e.stub, "+$%s#%02x", request, sum)
	Must(0, e.stub.Flush())
	Must(e.stub.ReadString('$'))
	reply := Must(e.stub.ReadString('#'))
	Must(e.stub.Discard(2))
	return reply[:len(reply)-1]
}

func (e *emulated) Files() *unwind.Images { return e.files }

func (e *emulated) Step() {
	e.ask("s")
	e.general = Must(hex.DecodeString(e.ask("g")))
	e.lines = map[arch.Addr][]byte{}
}

func (e *emulated) Thread() unwind.Thread { return e }

// Bytes relies on gdb's order of the general registers beginning as the kernel's does.
func (e *emulated) Bytes(reg arch.Reg) []byte {
	if r := e.arch.Register(reg); e.arch == arch.S390X && r.Float { // Leaf functions keep integers there.
		const f0 = 35
		return Must(hex.DecodeString(e.ask(fmt.Sprintf("p%x", f0+Must(strconv.Atoi(r.Name[1:]))))))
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
