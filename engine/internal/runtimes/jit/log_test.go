package jit

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
)

func process() *memory.Space {
	return memory.NewSpace(arch.AMD64, []memory.Region{{Start: 0x1000, End: 0x9000, Executable: true}}, nil)
}

// describe gives what a log says of some addresses, and then what is wrong with it.
func describe(data string, addresses ...arch.Addr) string {
	log, err := ParseLog([]byte(data), process())
	if err != nil {
		return err.Error()
	}
	var parts []string
	for _, addr := range addresses {
		part := "?"
		if m := log.MethodAt(addr); m != nil {
			line := m.PositionAt(addr).Line
			part = strings.TrimSuffix(fmt.Sprintf("%s %s:%d", m.Name, line.Path, line.Number), " :0")
		}
		parts = append(parts, part)
	}
	if log.Damage != nil {
		parts = append(parts, log.Damage.Error())
	}
	return strings.Join(parts, "; ")
}

func TestPerfMap(t *testing.T) {
	for data, want := range map[string]string{
		"0x1000 0x20 long Hot.fib(int, java.lang.String)\r\n2000 10 Interpreter\n": "Hot.fib; Interpreter",
		"1000 20 JS:*fib /my app/a.js:3:13\n2000 10 JS:~ node:internal/main:1:1\n": "fib /my app/a.js:0; (anonymous) node:internal/main:0",
		"1000 20 old\n1000 8 new\n2000 20 gone\n2010 20 over\n":                    "new; ?",
		"1000 20 whole\n2000 20 cu":                                                "whole; ?; it is cut short in line 2",
		"1000 20 a\n\x00\x00\n2000 20 b\n":                                         "a; b; line 2 is not a start, a size and a name",
		"1000 20 a\na000 20 b\nb000 20 c\n":                                        "it belongs to another process: most of its addresses are not in this one's code",
		"":                                                                         "it describes no code",
	} {
		if got := describe(data, 0x1004, 0x2004); got != want {
			t.Errorf("%q:\n got %q\nwant %q", data, got, want)
		}
	}
}

func TestLaterLinesWin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		type span struct{ start, end int }
		var spans []span
		var text strings.Builder
		for i := range rapid.IntRange(1, 20).Draw(t, "lines") {
			start, size := 0x1000+rapid.IntRange(0, 60).Draw(t, "start"), rapid.IntRange(1, 12).Draw(t, "size")
			spans = append(spans, span{start, start + size})
			fmt.Fprintf(&text, "%x %x f%d\n", start, size, i)
		}
		addr, want := 0x1000+rapid.IntRange(0, 72).Draw(t, "addr"), "?"
		for i, s := range spans {
			if s.start <= addr && addr < s.end && !slices.ContainsFunc(spans[i+1:], func(later span) bool { return later.start < s.end && s.start < later.end }) {
				want = fmt.Sprintf("f%d", i)
			}
		}
		if got := describe(text.String(), arch.Addr(addr)); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

// packed writes strings as they are, and other values in eight bytes, or in four if they are uint32.
func packed(values ...any) (data string) {
	for _, value := range values {
		switch value := value.(type) {
		case string:
			data += value
		case uint32:
			data += string(arch.AMD64.Encode(uint64(value), 4))
		case int:
			data += string(arch.AMD64.Encode(uint64(value), 8))
		}
	}
	return data
}

func dump(machine uint32) string {
	record := func(kind uint32, values ...any) string {
		return packed(kind, uint32(16+len(packed(values...))), 0) + packed(values...)
	}
	return packed("DTiJ", uint32(1), uint32(40), machine, 0, 0, 0) +
		record(debugInfo, 0x1000, 2, 0x1000, uint32(7), uint32(0), "a.c\x00", 0x1010, uint32(9), uint32(0), "\xff\x00") +
		record(codeLoad, 0, 0x1000, 0x1000, 0x20, 1, "moved\x00") +
		record(codeMove, 0, 0x3000, 0x1000, 0x3000, 0x20, 1) +
		record(codeLoad, 0, 0x2000, 0x2000, 0x20, 2, "last\x00")
}

func TestJitdump(t *testing.T) {
	whole := dump(62)
	for data, want := range map[string]string{
		whole:                "?; last; moved a.c:7; moved a.c:9",
		whole[:len(whole)-3]: "?; ?; moved a.c:7; moved a.c:9; it is cut short or damaged at byte 236",
		whole[:20]:           "it is cut short within its header",
		dump(183):            "it belongs to another process, on EM_AARCH64",
	} {
		if got := describe(data, 0x1004, 0x2004, 0x3004, 0x3014); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzLog(f *testing.F) {
	f.Add([]byte(dump(62)))
	f.Add([]byte("1000 20 JS:*fib /a.js:3:13\n0x1010 0x20 long Hot.fib(int)\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		log, err := ParseLog(data, process())
		for addr := arch.Addr(0x1000); err == nil && addr < 0x4000; addr += 0x404 {
			if m := log.MethodAt(addr); m != nil && (addr < m.Start || addr >= m.End || m.PositionAt(addr).Offset != NoOffset) {
				t.Errorf("%v is in %+v", addr, m)
			}
		}
	})
}
