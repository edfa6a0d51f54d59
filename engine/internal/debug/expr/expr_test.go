package expr

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"testing"

	"cairn/engine/arch"
	"cairn/engine/internal/base/number"
	"cairn/engine/internal/image/objfile"
)

// world is a frame and a unit. Register n holds 0x100*n, except that rcx is lost, and each byte of the first 64 KiB is its address's lowest.
type world struct{}

var errLost = errors.New("lost")

func (world) ReadMemory(addr arch.Addr, into []byte) error {
	for i := range into {
		into[i] = byte(addr) + byte(i)
	}
	if addr >= 1<<16 {
		return errLost
	}
	return nil
}

func (world) Register(reg arch.Reg) (uint64, error) {
	if reg == 2 {
		return 0, errLost
	}
	return 0x100 * uint64(reg), nil
}

func (w world) RegisterBytes(reg arch.Reg) ([]byte, error) {
	if reg == 17 { // xmm0 holds 1.5.
		return arch.AMD64.Encode(0x3ff8000000000000, 16), nil
	}
	value, err := w.Register(reg)
	return arch.AMD64.Encode(value, 8), err
}

func (world) CFA() (arch.Addr, error)                      { return 0xcfa, nil }
func (world) FrameBase() (Program, error)                  { return Program{Code: []byte{0x0a, 0xb0, 0x0f}}, nil }
func (world) Bias() objfile.Bias                           { return 0x5000 }
func (world) ThreadLocal(offset uint64) (arch.Addr, error) { return arch.Addr(0x7000 + offset), nil }
func (world) ValueOf(ref Ref) (uint64, error)              { return 2 * ref.Offset, nil }
func (world) ReferenceSize() int                           { return 4 }
func (world) IndexedAddress(index uint64) (uint64, error)  { return 0x10 * index, nil }

func (world) Passed(argument Argument) (Value, error) {
	passed := 0xe0 + uint64(argument.Register) + argument.Parameter.Offset
	if argument.Pointee {
		passed += 0xdd00
	}
	return Value{Bits: number.Bits{Low: passed}}, nil
}

// Procedure 1 adds 5, and any other calls itself.
func (w world) Procedure(ref Ref) (Program, error) {
	if ref.Offset == 1 {
		return Program{[]byte{0x23, 5}, w}, nil
	}
	return Program{[]byte{0x98, 2, 0}, w}, nil
}

func (world) BaseType(offset uint64) (Type, error) {
	types := []Type{1: {Size: 1, Class: Signed}, 2: {Size: 4, Class: Unsigned}, 3: {8, Float, number.Double}, 4: {4, Float, number.Single}, 5: {Size: 16, Class: Signed}, 6: {16, Float, number.Extended}}
	if offset >= uint64(len(types)) {
		return Type{}, errLost
	}
	return types[offset], nil
}

func assemble(code string) Program {
	bytes, _ := hex.DecodeString(strings.ReplaceAll(code, " ", ""))
	return Program{bytes, world{}}
}

const minusOne = 1<<64 - 1

var operations = []struct {
	name, code string
	want       uint64
}{
	{"addr", "03 1000000000000000", 0x5010}, {"addrx", "a1 02", 0x5020}, {"GNU_addr_index", "fb 02", 0x5020}, {"constx", "a2 03", 0x30}, {"GNU_const_index", "fc 03", 0x30},
	{"lit0", "30", 0}, {"lit31", "4f", 31}, {"const1u", "08 ff", 0xff}, {"const1s", "09 ff", minusOne}, {"const2u", "0a ffff", 0xffff}, {"const2s", "0b ffff", minusOne},
	{"const4u", "0c ffffffff", 0xffffffff}, {"const4s", "0d ffffffff", minusOne}, {"const8u", "0e 0100000000000080", 1<<63 + 1}, {"const8s", "0f ffffffffffffffff", minusOne},
	{"constu", "10 8001", 128}, {"consts", "11 7f", minusOne},
	{"dup", "33 12 22", 6}, {"drop", "31 32 13", 1}, {"over", "31 32 14", 1}, {"pick", "31 32 33 15 02", 1}, {"swap", "31 33 16 1c", 2},
	{"rot", "31 32 33 17", 2}, {"rot, second", "31 32 33 17 13", 1}, {"rot, third", "31 32 33 17 13 13", 3},
	{"deref", "31 06", 0x0807060504030201}, {"deref_size", "31 94 02", 0x0201}, {"deref_type", "31 a6 04 02", 0x04030201}, {"GNU_deref_type", "31 f6 04 02", 0x04030201},
	{"xderef", "30 31 18", 0x0807060504030201}, {"xderef_size", "30 31 95 01", 1}, {"xderef_type", "30 31 a7 01 01", 1},
	{"abs", "11 7b 19", 5}, {"neg", "31 1f", minusOne}, {"not", "30 20", minusOne}, {"and", "36 33 1a", 2}, {"or", "36 33 21", 7}, {"xor", "36 33 27", 5},
	{"plus", "36 33 22", 9}, {"plus_uconst", "36 23 8001", 134}, {"minus", "33 34 1c", minusOne}, {"mul", "36 33 1e", 18},
	{"div is signed", "11 79 34 1b", minusOne}, {"mod is not", "11 7f 3a 1d", 5},
	{"shl", "31 34 24", 16}, {"shl past the width", "31 08 40 24", 0}, {"shr", "11 7f 08 3c 25", 15}, {"shra", "11 70 34 26", minusOne},
	{"eq", "31 31 29", 1}, {"ge", "31 32 2a", 0}, {"gt", "32 31 2b", 1}, {"le", "32 31 2c", 0}, {"lt is signed", "11 7f 30 2d", 1}, {"ne", "31 31 2e", 0},
	{"skip", "31 2f 0100 32", 1}, {"bra taken", "35 31 28 0100 32", 5}, {"bra not taken", "35 30 28 0100 32", 2}, {"bra back", "33 31 1c 12 28 faff", 0}, {"nop", "31 96", 1},
	{"reg", "53", 0x300}, {"regx", "90 05", 0x500}, {"breg", "73 7f", 0x2ff}, {"bregx", "92 05 08", 0x508}, {"fbreg", "91 70", 0xfa0}, {"call_frame_cfa", "9c", 0xcfa},
	{"form_tls_address", "34 9b", 0x7004}, {"GNU_push_tls_address", "34 e0", 0x7004}, {"push_object_address", "30 97", 0xb0}, {"stack_value", "37 9f", 7},
	{"call2", "31 98 0100", 6}, {"call4", "31 99 01000000", 6}, {"call_ref", "31 9a 01000000", 6}, {"GNU_variable_value", "fd 04000000", 8},
	{"entry_value", "a3 01 55", 0xe5}, {"GNU_entry_value", "f3 01 52", 0xe2}, {"entry_value of a sum", "a3 02 75 01", 0xe6},
	{"entry_value of a pointee", "a3 04 75 00 94 02", 0xdde5}, {"GNU_parameter_ref", "fa 07000000", 0xe7},
	{"const_type", "a4 01 01 ff", 0xff}, {"GNU_const_type", "f4 01 01 ff", 0xff}, {"regval_type", "a5 11 03", 0x3ff8000000000000}, {"GNU_regval_type", "f5 03 02", 0x300},
	{"convert extends the sign", "a4 01 01 ff a8 00", minusOne}, {"GNU_convert truncates", "a5 11 03 f7 02", 1}, {"convert to single", "a5 11 03 a8 04", 0x3fc00000},
	{"reinterpret", "0c 0000c03f a9 04 a8 03", 0x3ff8000000000000}, {"GNU_reinterpret", "a5 11 03 f9 00", 0x3ff8000000000000},
	{"typed values wrap", "a4 01 01 ff 12 22", 0xfe}, {"unsigned lt", "11 7f a8 02 30 a8 02 2d", 0}, {"128 bits", "31 a8 05 08 64 a8 05 24 08 63 a8 05 25", 2},
	{"float mul", "a5 11 03 12 1e", 0x4002000000000000}, {"float neg and lt", "a5 11 03 1f a5 11 03 2d", 1}, {"x87 div", "39 a8 06 32 a8 06 1b a8 04", 0x40900000},
}

func TestEveryOperation(t *testing.T) {
	for _, op := range operations {
		if got, err := Evaluate(assemble(op.code), arch.AMD64, world{}, 0xb0); got.Low != op.want || err != nil {
			t.Errorf("%s gave %#x, %v; want %#x", op.name, got.Low, err, op.want)
		}
	}
}

var locations = map[string]string{
	"":                           "0 bits: optimised out",
	"91 00":                      "0 bits: at 0xfb0",
	"53 93 04 93 02 37 9f 93 02": "32 bits: register 3; 16 bits: optimised out; 16 bits: value 7",
	"72 00 93 08 53 93 08":       "64 bits: lost; 64 bits: register 3",
	"53 9d 03 05":                "3 bits from 5: register 3",
	"9e 02 abcd":                 "0 bits: bytes abcd",
	"a0 09000000 7c":             "0 bits: pointer to 9-4",
	"f2 09000000 04":             "0 bits: pointer to 9+4",
	"53 f0":                      "0 bits: not yet initialised",
	"53 93 04 01":                "32 bits: register 3; 4294967296 bits: DWARF operation 0x1 is unknown",
	"22":                         "0 bits: a DWARF expression reads more than it pushed",
	"31 30 1b":                   "0 bits: a DWARF expression divides by zero",
	"2f fdff":                    "0 bits: a DWARF expression does not end",
	"98 0200":                    "0 bits: a DWARF expression does not end",
	"2f 0070":                    "0 bits: the data ends too soon",
	"0c 01":                      "0 bits: the data ends too soon",
	"31 94 ff":                   "0 bits: a DWARF expression reads 255 bytes at once",
	"a3 03 75 08 06 9f":          "0 bits: optimised out: it depends on memory as it was when the function was entered",
	"a5 11 03 30 a8 03 1b 9f":    "0 bits: value 9218868437227405312", // 1.5 / 0 is infinite.,
	"a3 04 75 00 93 01 9f":       "0 bits: a DWARF expression has pieces where one value is due",
}

func TestLocations(t *testing.T) {
	for code, want := range locations {
		var got []string
		for _, p := range Locate(nil, assemble(code), arch.AMD64, world{}) {
			size := fmt.Sprint(p.Bits, " bits")
			if p.BitOffset > 0 {
				size += fmt.Sprint(" from ", p.BitOffset)
			}
			got = append(got, size+": "+map[Kind]string{
				Absent: fmt.Sprint(p.Err), InMemory: fmt.Sprint("at ", p.Addr), InRegister: fmt.Sprint("register ", p.Register), Computed: fmt.Sprint("value ", p.Value.Low),
				Literal: fmt.Sprintf("bytes %x", p.Data), PointerTo: fmt.Sprintf("pointer to %d%+d", p.Target.Offset, p.Offset),
			}[p.Kind])
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s is located at %q, want %q", code, got, want)
		}
	}
}

func TestUnwindRulesHaveTheTargetsWidthAndNoUnit(t *testing.T) {
	if got, err := Address(assemble("31 1c").Code, arch.I386, world{}, 0); got != 0xffffffff || err != nil {
		t.Errorf("0 - 1 gave %#x, %v", got, err)
	}
	if got, err := Address(assemble("31 06").Code, arch.S390X, world{}); got != 0x0102030405060708 || err != nil {
		t.Errorf("a big-endian word is %#x, %v", got, err)
	}
	if _, err := Address(assemble("91 00").Code, arch.AMD64, world{}); !errors.Is(err, errNoUnit) {
		t.Errorf("fbreg in an unwind rule gave %v", err)
	}
}

func FuzzExpression(f *testing.F) {
	for _, op := range operations {
		f.Add(assemble(op.code).Code)
	}
	for code := range locations {
		f.Add(assemble(code).Code)
	}
	f.Fuzz(func(t *testing.T, code []byte) {
		for _, a := range []*arch.Arch{arch.AMD64, arch.I386, arch.S390X} {
			p := Program{code, world{}}
			_, _ = Address(code, a, world{})
			_, _ = Evaluate(p, a, world{}, 0)
			_ = Check(p, a)
			for _, piece := range Locate(nil, p, a, world{}) {
				if (piece.Kind == Absent) != (piece.Err != nil) {
					t.Errorf("a piece of kind %d has the error %v", piece.Kind, piece.Err)
				}
			}
		}
	})
}
