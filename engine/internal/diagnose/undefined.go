package diagnose

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/stack"
)

// undefinedBehaviour gives UBSan's message. It keeps no copy, but the one that it printed is often still on the stack.
func (c *Case) undefinedBehaviour(a aborting, check string) string {
	const reach, mark = 32 << 10, ": runtime error: "
	handler, found := within(a.Thread, a.start, "__ubsan_handle_")
	if !found {
		return ""
	}
	f := a.Frame(handler)
	data, known := passedTo(f, 0)
	// Each check's record begins with its file and line, which tell this message from an earlier one that did not end the program.
	line, _ := c.Memory.Uint(arch.Addr(data)+arch.Addr(c.Arch.WordSize), 4)
	if !known {
		line = uint64(a.Frame(a.own).Line)
	}
	region := c.Memory.RegionAt(a.Frame(a.call).SP)
	if region == nil {
		return ""
	}
	start := max(region.Start+reach, a.Frame(a.call).SP) - reach
	left, _ := c.Memory.Bytes(start, uint64(max(a.Frame(handler+1).SP, start)-start))
	for text := range bytes.SplitSeq(left, []byte{0}) {
		place, message, found := strings.Cut(string(text), mark)
		if message, _, whole := strings.Cut(message, "\n"); found && whole && strings.Contains(place, fmt.Sprintf(":%d:", line)) {
			return message
		}
	}
	return c.fromOperands(f, arch.Addr(data), check)
}

// fromOperands says what one of the commonest checks found, from the record and the operands that its handler was passed.
// An operand that is lost is written as ?.
func (c *Case) fromOperands(f stack.Frame, data arch.Addr, check string) string {
	types := data + arch.Addr(c.Arch.WordSize) + 8 // They follow the place.
	first, second := c.Memory.Field(types, 0), c.Memory.Field(types, 1)
	name := c.text(first + 4)
	operand := func(position int, t arch.Addr) string {
		word, known := passedTo(f, position)
		kind, _ := c.Memory.Uint(t, 2)
		info, _ := c.Memory.Uint(t+2, 2) // The logarithm of its bits, and whether it has a sign.
		if !known || kind != 0 || info>>1 > 6 || 1<<(info>>1) > 8*c.Arch.WordSize {
			return "?"
		}
		bits := 1 << (info >> 1)
		if info&1 == 1 {
			return strconv.FormatInt(binread.SignExtend(word, bits), 10)
		}
		return strconv.FormatUint(word&(1<<bits-1), 10)
	}
	var said string
	switch check {
	case "add-overflow", "sub-overflow", "mul-overflow":
		sign, operator := "unsigned", map[string]string{"add": "+", "sub": "-", "mul": "*"}[check[:3]]
		if info, _ := c.Memory.Uint(first+2, 2); info&1 == 1 {
			sign = "signed"
		}
		said = fmt.Sprintf("%s integer overflow: %s %s %s cannot be represented in type %s", sign, operand(1, first), operator, operand(2, first), name)
	case "negate-overflow":
		said = fmt.Sprintf("negation of %s cannot be represented in type %s", operand(1, first), name)
	case "divrem-overflow":
		switch operand(2, first) {
		case "0":
			said = "division by zero"
		case "-1":
			said = fmt.Sprintf("division of %s by -1 cannot be represented in type %s", operand(1, first), name)
		}
	case "shift-out-of-bounds":
		said = fmt.Sprintf("the shift of %s by %s places is undefined in type %s", operand(1, first), operand(2, second), name)
	case "out-of-bounds":
		said = fmt.Sprintf("index %s out of bounds for type %s", operand(1, second), name)
	case "load-invalid-value":
		if word, known := passedTo(f, 1); known {
			said = fmt.Sprintf("load of value %d, which is not a valid value for type %s", uint32(word), name)
		}
	case "type-mismatch":
		said = c.typeMismatch(f, types, name)
	}
	if name == "" {
		return ""
	}
	return said
}

// typeMismatch reads the record's alignment and kind of use, which follow its type.
func (c *Case) typeMismatch(f stack.Frame, types arch.Addr, name string) string {
	uses := []string{"load of", "store to", "reference binding to", "member access within", "member call on", "constructor call on"}
	rest, _ := c.Memory.Bytes(types+arch.Addr(c.Arch.WordSize), 2)
	pointer, known := passedTo(f, 1)
	switch {
	case !known || len(rest) < 2 || int(rest[1]) >= len(uses):
		return ""
	case pointer == 0:
		return fmt.Sprintf("%s null pointer of type %s", uses[rest[1]], name)
	case pointer&(1<<rest[0]-1) != 0:
		return fmt.Sprintf("%s misaligned address %#x for type %s, which requires %d byte alignment", uses[rest[1]], pointer, name, 1<<rest[0])
	}
	return fmt.Sprintf("%s address %#x with insufficient space for an object of type %s", uses[rest[1]], pointer, name)
}
