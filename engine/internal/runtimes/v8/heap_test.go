package v8

import (
	"encoding/binary"
	"maps"
	"strings"
	"testing"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
)

// someConstants describe a V8 whose instance types fit a byte, so that a fuzzer finds them.
func someConstants() constants {
	all := constants{
		"major": 13, "TaggedSize": 8, "SmiShiftSize": 31, "HeapObjectTag": 1, "FirstNonstringType": 128, "FirstJSFunctionType": 200,
		"CodeKindBaseline": 10, "CodeKindFieldMask": 15, "scopeinfo_idx_ncontextlocals": 2, "scopeinfo_idx_first_vars": 5,
		"off_fp_context": -8, "off_fp_function": -16, "off_fp_bytecode_array": -32, "off_fp_bytecode_offset": -40,
		"DeoptimizationDataLiteralArrayIndex": 1, "DeoptimizationDataSharedFunctionInfoIndex": 2, "DeoptimizationDataInliningPositionsIndex": 3,
		"class_Map__instance_type__uint16_t": 12, "class_String__length__int32_t": 12,
	}
	for i, class := range strings.Fields("Map Code InstructionStream FixedArray ByteArray BytecodeArray Script SharedFunctionInfo ScopeInfo") {
		all["type_"+class+"__TYPE"] = int64(128 + i)
	}
	for offset, members := range map[int64]string{
		8:  "JSFunction__shared Script__source FixedArrayBase__length SharedFunctionInfo__script",
		16: "Script__name SeqOneByteString__chars ConsString__first ThinString__actual SlicedString__parent ExternalString__resource",
		24: "SharedFunctionInfo__name_or_scope_info ConsString__second SlicedString__offset Code__wrapper BytecodeArray__wrapper",
		32: "FixedArray__data InstructionStream__instruction_start BytecodeArray__data",
	} {
		for _, member := range strings.Fields(members) {
			all["class_"+member+"__Object"] = offset
		}
	}
	return all
}

func TestUnknownBuildsAreRefused(t *testing.T) {
	for want, change := range map[string]constants{"V8 10": {"major": 10}, "V8 15": {"major": 15}, "compressed": {"TaggedSize": 4}} {
		all := someConstants()
		maps.Copy(all, change)
		if _, err := newLayout(arch.AMD64, all); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestReturnAddressWithoutAFrame(t *testing.T) {
	const base = 0x1000
	for _, c := range []struct {
		name, code string
		generated  bool
		want       exit
	}{
		{"entry", prologue, false, exit{onStack: true}},
		{"after push rbp", prologue[1:], false, exit{onStack: true, offset: word}},
		{"leave; ret", "\xc9\xc3", false, exit{}},
		{"lea rsp, [rsp+8*rbx]; push rcx; ret", "\x48\x8d\x24\xdc\x51\xc3", false, exit{inRegister: true, register: 2}},
		{"call; pop rax; jmp rcx", "\xff\xd0\x58\xff\xe1", false, exit{onStack: true, offset: word}},
		{"a call to deoptimise, and then data", "\x41\xff\x55\xd0\xc3", true, exit{}},
	} {
		space := memory.NewSpace(arch.AMD64, nil, []memory.Chunk{{Start: base, Data: append([]byte(c.code), make([]byte, 16)...)}})
		var within *code
		if c.generated {
			within = &code{start: base}
		}
		if got := (&heap{memory: space}).exitAt(base, within); got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}

func FuzzHeap(f *testing.F) {
	const base, kinds, slot = 0x1000, 9, 64
	l, err := newLayout(arch.AMD64, someConstants())
	if err != nil {
		f.Fatal(err)
	}
	// The seed has a map for each class, and then an object of each whose members point to the others.
	seed := make([]byte, (2*kinds+2)*slot)
	put := func(at, value int) { binary.LittleEndian.PutUint64(seed[at:], uint64(value)) }
	for i := range kinds {
		put(i*slot, base+1)
		put(i*slot+word, (128+i)<<32)
		put((kinds+i)*slot, base+i*slot+1)
		for member := 1; member < 5; member++ {
			put((kinds+i)*slot+member*word, base+(kinds+(i+kinds-2+member)%kinds)*slot+1)
		}
	}
	f.Add(seed, uint16((kinds+2)*slot+40))
	f.Add([]byte("\x0e\x00\x02\x02\x01\x04\x02\x02\x00\x59\x48\x83\xc4\x08\x51\xc3"), uint16(0))
	counts := opcodes{6, 4, 3, 3, 2, 1, 3, 4, 3, 3, 3, 1, 0, 0, 3, 3, 1, 2, 1}
	f.Fuzz(func(t *testing.T, data []byte, offset uint16) {
		region := memory.Region{Start: base, End: base + arch.Addr(len(data)), Executable: true}
		space := memory.NewSpace(arch.AMD64, []memory.Region{region}, []memory.Chunk{{Start: base, Data: data}})
		h := &heap{layout: l, memory: space, regionAt: space.RegionAt, opcodes: func() opcodes { return counts }}
		h.sizes = func() [3][]byte { return [3][]byte{data, data, data} }
		at := base + arch.Addr(offset)
		h.exitAt(at, nil)
		h.collectFrame(at, base)
		h.functionOf(h.reader().object(at | 1))
		h.reader().text(h.reader().object(at | 1))
		counts.decode(data, int(offset), true)
		madeUp := &code{start: base, instructions: data, metadata: data, table: data, data: at | 1}
		for _, c := range []*code{h.codeAt(at), madeUp} {
			if c == nil || int(offset) >= len(data) {
				continue
			}
			c.precedesFirstCall(at)
			h.bytecodeAt(c, int(offset))
			h.positionIn(c, arch.PC{Addr: at})
			for _, site := range h.optimisedSites(c, arch.PC{Addr: at}) {
				if site.Line < 0 || site.Function == "" {
					t.Error(site)
				}
			}
		}
		pairBytecodes(data, data[min(int(offset), len(data)):], h.sizes())
	})
}
