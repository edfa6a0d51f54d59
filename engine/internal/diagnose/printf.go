package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/stack"
)

// conversion is one of printf's: its flags, width, precision, size and letter.
var conversion = pattern(`%([-+ #0']*)(\*|\d*)(\.\*|\.\d*)?(hh|h|ll|l|q|z|j|t|L)?([a-zA-Z%])`)

// formatted makes the reader of a function like printf, whose format is at a position.
// It formats the arguments again, as libraries keep the result in many ways, or not at all.
func formatted(position int) func(*Case, stack.Frame) (string, string) {
	return func(c *Case, f stack.Frame) (message, constant string) {
		addr, _ := passedTo(f, position)
		format := c.text(arch.Addr(addr))
		arguments := c.variadic(f, position+1)
		message = conversion().ReplaceAllStringFunc(format, arguments.convert)
		if arguments.lost {
			message = cmp.Or(c.leftOnStack(f, format), message)
		}
		return strings.TrimSpace(message), strings.TrimSpace(c.constant(arch.Addr(addr)))
	}
}

// variadic is the further arguments of a call, as they are taken in turn.
type variadic struct {
	*Case
	frame           stack.Frame
	next, nextFloat int
	saved, spilled  arch.Addr // The copies of the argument registers, and the next argument on the stack.
	lost            bool      // One was not found.
}

// variadic looks for the va_list of the System V ABI for x86-64, by its shape: two offsets, the caller's stack and a part of the frame.
// Other machines' lists never have that shape.
func (c *Case) variadic(f stack.Frame, fixed int) *variadic {
	const list, registers = 24, 48
	v := &variadic{Case: c, frame: f, next: fixed}
	for at := f.SP; at+list <= min(f.CFA, f.SP+1<<16) && c.Arch.WordSize == 8; at += 8 {
		offsets, spilled, saved := c.Memory.Field(at, 0), c.Memory.Field(at, 1), c.Memory.Field(at, 2)
		taken, takenFloats := uint32(offsets), offsets>>32
		fits := taken%8 == 0 && taken >= uint32(8*fixed) && taken <= registers && takenFloats >= registers && takenFloats <= registers+128
		if fits && spilled >= f.CFA && spilled < f.CFA+512 && saved >= f.SP && saved+registers <= f.CFA {
			v.saved, v.spilled = saved, f.CFA
			break
		}
	}
	return v
}

func (v *variadic) word() (word uint64, known bool) {
	v.next++
	switch {
	case v.saved == 0:
		return v.frame.Argument(v.next - 1)
	case v.next <= len(v.Arch.Arguments):
		return v.at(v.saved + arch.Addr(8*(v.next-1)))
	}
	return v.fromStack()
}

func (v *variadic) float() (bits uint64, known bool) {
	const registers, floats = 48, 8
	v.nextFloat++
	switch {
	case v.saved == 0:
		return 0, false
	case v.nextFloat <= floats:
		return v.at(v.saved + registers + arch.Addr(16*(v.nextFloat-1)))
	}
	return v.fromStack()
}

func (v *variadic) fromStack() (uint64, bool) {
	v.spilled += 8
	return v.at(v.spilled - 8)
}

func (v *variadic) at(addr arch.Addr) (uint64, bool) {
	word, err := v.Memory.Uint(addr, 8)
	return word, err == nil
}

// convert formats the next argument. One that is lost keeps its conversion, as do all after one that is not understood.
func (v *variadic) convert(spec string) string {
	part := conversion().FindStringSubmatch(spec)
	flags, width, precision, size, letter := strings.ReplaceAll(part[1], "'", ""), part[2], part[3], part[4], part[5]
	if letter == "%" {
		return "%"
	}
	known := v.next >= 0
	for _, number := range []*string{&width, &precision} {
		if prefix, passed := strings.CutSuffix(*number, "*"); passed && known {
			var word uint64
			word, known = v.word()
			*number = prefix + strconv.Itoa(min(max(int(int32(word)), -MaxMessage), MaxMessage))
		}
	}
	if strings.HasPrefix(precision, ".-") { // A negative one is none. A negative width reads as a flag, as it should.
		precision = ""
	}
	verb, bits := "%"+flags+width+precision, cmp.Or(map[string]int{"": 32, "h": 16, "hh": 8}[size], 8*v.Arch.WordSize)
	take := v.word
	if strings.Contains("eEfFgG", letter) {
		take = v.float
	}
	if !strings.Contains("diuxXocspeEfFgG", letter) || size == "L" || v.next < 0 || len(verb) > 12 {
		v.next, v.lost = -1, true
		return spec
	}
	word, found := take()
	if !known || !found {
		v.lost = true
		return spec
	}
	switch letter {
	case "d", "i":
		return fmt.Sprintf(verb+"d", binread.SignExtend(word, bits))
	case "u", "x", "X", "o", "c":
		return fmt.Sprintf(verb+strings.Replace(letter, "u", "d", 1), word<<(64-bits)>>(64-bits))
	case "p":
		return fmt.Sprintf("%#x", word)
	case "s":
		if text, _, err := v.Memory.CString(arch.Addr(word), MaxMessage); err == nil && size == "" {
			return fmt.Sprintf(verb+"s", text)
		}
		v.lost = true
		return spec
	}
	return fmt.Sprintf("%"+flags+width+cmp.Or(precision, ".6")+letter, math.Float64frombits(word))
}

// leftOnStack finds the result of a format in the frame that made it, or in what is left of that after a tail call.
// The format must begin with enough words to be told from other text.
func (c *Case) leftOnStack(f stack.Frame, format string) string {
	const fewest, reach = 6, 8 << 10
	literals := conversion().Split(format, -1)
	top := f.Stack.Frame(min(f.Index+1, f.Stack.Len()-1))
	for i := top.Index; top.SP == 0 && i < f.Stack.Len(); i++ {
		top = f.Stack.Frame(i)
	}
	if len(literals[0]) < fewest {
		return ""
	}
	for i := range literals {
		literals[i] = regexp.QuoteMeta(literals[i])
	}
	result, err := regexp.Compile(`(` + strings.Join(literals, `[^\x00]*?`) + `)\x00`)
	data, _ := c.Memory.Bytes(top.SP-reach, reach)
	if err != nil {
		return ""
	}
	if match := result.FindSubmatch(data); match != nil && string(match[1]) != format {
		return string(match[1])
	}
	return ""
}
