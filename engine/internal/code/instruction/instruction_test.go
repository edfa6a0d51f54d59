package instruction

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
	"cairn/testdata/lab"
)

const start = 0x1000

func decode(a *arch.Arch, code []byte, thumb bool) (Instruction, error) {
	return Decode(memory.NewSpace(a, nil, []memory.Chunk{{Start: start, Data: code}}), start, thumb)
}

// In touches, register n holds 0x100*(n+1).
var cases = []struct {
	arch       *arch.Arch
	name, code string
	kind       Kind
	touches    string
}{
	{arch.AMD64, "mov 8(%rdi),%rax", "488b4708", Load, " read 8 at 0x608"},
	{arch.AMD64, "movl $7,-4(%rax,%rbx,4)", "c74498fc07000000", Plain, " write 4 at 0x10fc"},
	{arch.AMD64, "cmpb $0,16(%rip)", "803d1000000000", Plain, " read 1 at 0x1017"},
	{arch.AMD64, "mov %fs:0x28,%rax", "64488b042528000000", Load, " read 8 somewhere"},
	{arch.AMD64, "mov (%eax),%ecx with a 32-bit address", "678b08", Plain, " read 4 somewhere"},
	{arch.AMD64, "movabs 0x80000000,%eax", "a10000008000000000", Plain, " read 4 at 0x80000000"},
	{arch.AMD64, "mov %rdi,%rbx", "4889fb", Copy, ""},
	{arch.AMD64, "lea 8(%rdi),%rax", "488d4708", Plain, ""},
	{arch.AMD64, "call *(%rax)", "ff10", Call, " read 8 at 0x100 write 8 at 0x7f8"},
	{arch.AMD64, "fldl (%rax)", "dd00", Other, " read 8 at 0x100"},
	{arch.AMD64, "idiv %esi", "f7fe", Divide, ""},
	{arch.AMD64, "je .+4", "7402", Branch, " to 0x1004"},
	{arch.AMD64, "half an instruction", "48", Unknown, ""},
	{arch.AMD64, "vmovdqu 32(%rdi),%ymm0", "c5fe6f4720", Other, " read 32 at 0x620"},
	{arch.AMD64, "vmovdqu64 %ymm16,64(%rdi)", "62e1fe287f4702", Other, " write 32 at 0x640"},
	{arch.AMD64, "vpcmpeqb (%rdi),%ymm16,%k0", "62f37d203f0700", Other, " read 32 at 0x600"},
	{arch.AMD64, "vmovdqu8 (%rdi),%ymm16{%k1}", "62e17f296f07", Other, " read 32 somewhere"},
	{arch.I386, "ret", "c3", Return, " read 4 at 0x500"},
	{arch.ARM64, "ldr x0,[x1,#8]", "200440f9", Load, " read 8 at 0x208"},
	{arch.ARM64, "stp x29,x30,[sp,#-16]!", "fd7bbfa9", Other, " write 16 at 0x1ff0"},
	{arch.ARM64, "ldr w0,[x1,x2,lsl #2]", "207862b8", Plain, " read 4 at 0xe00"},
	{arch.ARM64, "ldrb w0,[x1],#1", "20144038", Other, " read 1 at 0x200"},
	{arch.ARM64, "ldr q0,[x1,#16]", "2004c03d", Plain, " read 16 at 0x210"},
	{arch.ARM64, "prfm pldl1keep,[x1]", "200080f9", Other, ""},
	{arch.ARM64, "bl .+8", "02000094", Call, " to 0x1008"},
	{arch.ARM, "bl .+8", "000000eb", Branch, " to 0x1008"},
	{arch.PPC64LE, "bl 0xffc", "fdffff4b", Other, " to 0xffc"},
	{arch.S390X, "brasl %r14,.-2", "c0e5ffffffff", Other, " to 0xffe"},
}

func TestWhatInstructionsTouch(t *testing.T) {
	for _, c := range cases {
		code, _ := hex.DecodeString(c.code)
		in, err := decode(c.arch, code, false)
		touches := ""
		for _, access := range in.Accesses {
			touches += fmt.Sprint(map[bool]string{false: " read ", true: " write "}[access.Writes], access.Size)
			if addr, known := access.Address(func(reg arch.Reg) (uint64, error) { return 0x100 * uint64(reg+1), nil }, c.arch.WordSize); known {
				touches += " at " + addr.String()
			} else {
				touches += " somewhere"
			}
		}
		if in.Target != 0 {
			touches += " to " + in.Target.String()
		}
		if err != nil || in.Size != len(code) || in.Kind != c.kind || touches != c.touches {
			t.Errorf("%s: %d bytes of kind %d,%s (%v); want kind %d,%s", c.name, in.Size, in.Kind, touches, err, c.kind, c.touches)
		}
	}
}

// The C library has code for every generation of processor.
func TestSizesAgreeWithObjdumpOnLibc(t *testing.T) {
	library := strings.TrimSpace(lab.Run(t, "", "gcc", "-print-file-name=libc.so.6"))
	var all, wrong, unknown int
	for line := range strings.Lines(lab.Run(t, "", "objdump", "-d", "-j", ".text", "--insn-width=15", library)) {
		if columns := strings.Split(line, "\t"); len(columns) == 3 {
			code, _ := hex.DecodeString(strings.ReplaceAll(columns[1], " ", ""))
			in, _ := decode(arch.AMD64, append(code, make([]byte, Longest)...), false)
			if all++; in.Kind == Unknown {
				unknown++
			}
			if in.Size != len(code) && code[0] != 0x9b { // objdump joins fwait to the next.
				if wrong++; wrong < 20 {
					t.Errorf("%x, %s: %d bytes", code, strings.TrimSpace(columns[2]), in.Size)
				}
			}
		}
	}
	if t.Logf("of %d instructions, %d are shown as bytes", all, unknown); all < 100_000 {
		t.Error("objdump listed too few")
	}
}

func FuzzDecode(f *testing.F) {
	for _, c := range cases {
		code, _ := hex.DecodeString(c.code)
		f.Add(code)
	}
	f.Add([]byte("\xe7\x4f\x00\x00\x00\x5c")) // s390x's vistr
	f.Fuzz(func(t *testing.T, code []byte) {
		for _, a := range arch.All {
			for _, thumb := range slices.Compact([]bool{false, a == arch.ARM}) {
				in, err := decode(a, code, thumb)
				if err == nil && (in.Size < 1 || in.Size > len(code) || in.Text == "" || (in.Kind == Load && len(in.Accesses) != 1)) {
					t.Errorf("on %s it is %+v", a.Name, in)
				}
			}
		}
	})
}
