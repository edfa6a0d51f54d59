package codeflow

import (
	"strings"
	"testing"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/code/effect"
)

const entry = 0x1000

func codeOf(a *arch.Arch, bytes string) Code {
	space := memory.NewSpace(a, nil, []memory.Chunk{{Start: entry, Data: append([]byte(bytes), make([]byte, 16)...)}})
	return Code{effect.Code{Arch: a, Memory: space}}
}

var functions = []struct {
	name              string
	arch              *arch.Arch
	before, after     string // The code up to a return address, and behind it.
	fromEntry, toExit string
}{
	{
		"pushes", arch.AMD64, "\x53\x48\x83\xec\x10\xff\xd0", "\x48\x83\xc4\x10\x5b\xc3",
		"CFA = rsp+32, rip = [CFA-8], rbx = [CFA-16]", "CFA = rsp+32, rip = [CFA-8], rbx = [CFA-16]",
	},
	{
		"alloca", arch.AMD64, "\x55\x48\x89\xe5\x48\x29\xfc\xff\xd0", "\xc9\xc3",
		"CFA = rbp+16, rip = [CFA-8], rbp = [CFA-16]", "CFA = rbp+16, rip = [CFA-8], rbp = [CFA-16]",
	},
	{
		"a call that never returns, and the next function", arch.AMD64, "\x50\xff\xd0", "\x53\x5b\xc3",
		"CFA = rsp+16, rip = [CFA-8]", "",
	},
	{
		"a realigned stack", arch.I386, "\x8d\x4c\x24\x04\x83\xe4\xf0\xff\x71\xfc\x55\x89\xe5\x51\xff\xd0", "\xf4",
		"CFA = [ebp-4], eip = [CFA-4], ebp = [ebp]", "",
	},
	{
		"a large frame", arch.ARM64,
		"\x0c\x04\x84\xd2\xff\x63\x2c\xcb\xfd\x7b\x00\xa9\x00\x00\x3f\xd6", "\xfd\x7b\x40\xa9\x0c\x04\x84\xd2\xff\x63\x2c\x8b\xc0\x03\x5f\xd6",
		"CFA = sp+8224, x29 = [CFA-8224], x30 = [CFA-8216]", "CFA = sp+8224, x29 = [CFA-8224], x30 = [CFA-8216]",
	},
}

func TestRows(t *testing.T) {
	for _, f := range functions {
		code, pc := codeOf(f.arch, f.before+f.after), arch.PC{Addr: entry + arch.Addr(len(f.before)), Return: true}
		if row, reach := code.FromEntry(entry, pc); reach != Reached || !strings.HasPrefix(row.Text(f.arch), f.fromEntry) {
			t.Errorf("%s: from the entry, %q; want %q", f.name, row.Text(f.arch), f.fromEntry)
		}
		if rows, _ := code.ToExits(pc); (len(rows) == 0) != (f.toExit == "") || len(rows) > 0 && !strings.HasPrefix(rows[0].Text(f.arch), f.toExit) {
			t.Errorf("%s: to the exits, %v; want %q", f.name, rows, f.toExit)
		}
		if target, called := code.CallBefore(pc.Addr); !called || target != 0 {
			t.Errorf("%s: the indirect call is not seen", f.name)
		}
	}
}

func FuzzCode(f *testing.F) {
	for _, function := range functions {
		f.Add(function.before+function.after, uint8(len(function.before)))
	}
	f.Fuzz(func(t *testing.T, bytes string, offset uint8) {
		for _, a := range arch.All {
			code, pc := codeOf(a, bytes), arch.PC{Addr: entry + arch.Addr(offset)}
			_, pc.Return = code.CallBefore(pc.Addr)
			code.FromEntry(entry, pc)
			if returning, jumps := code.ToExits(pc); len(returning) > maxExits || len(jumps) > maxExits {
				t.Errorf("%d and %d rows", len(returning), len(jumps))
			}
		}
	})
}
