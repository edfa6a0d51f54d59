package golang

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"
	"github.com/go-delve/delve/pkg/proc"

	"cairn/engine/internal/debug/expr"
)

var (
	errOptimisedOut = fmt.Errorf("%w at this address", expr.ErrOptimisedOut)
	errPartly       = fmt.Errorf("partly %w", errOptimisedOut)
)

// invented says why a variable has no value where Delve would show zeros: for a register that
// is lost, or for a piece that the compiler dropped. An empty piece may also be a struct's padding.
func (s *values) invented(v *proc.Variable) error {
	if v.Flags&proc.VariableFakeAddress == 0 || v.LocationExpr == nil || v.RealType == nil {
		return nil
	}
	word := int64(s.program.memory.Arch.WordSize)
	record, isStruct := v.RealType.(*godwarf.StructType)
	var offset int64
	placed, words := false, strings.Fields(v.LocationExpr.String())
	for i, operation := range words {
		operand := func() int64 {
			number, _, _ := strings.Cut(strings.Join(words[i+1:min(i+2, len(words))], ""), "(")
			value, _ := strconv.ParseInt(number, 0, 64)
			return value
		}
		operation, _, _ = strings.Cut(operation, "(")
		if name, isRegister := strings.CutPrefix(operation, "DW_OP_reg"); isRegister {
			number, err := strconv.ParseInt(name, 10, 64)
			if err != nil {
				number = operand()
			}
			if s.scope.Regs.Reg(uint64(number)) == nil {
				return errOptimisedOut
			}
		}
		if operation != "DW_OP_piece" {
			placed = placed || strings.HasPrefix(operation, "DW_OP")
			continue
		}
		startsField := func(f *godwarf.StructField) bool { return f.ByteOffset == offset }
		if !placed && (!isStruct || operand() >= word || slices.ContainsFunc(record.Field, startsField)) {
			return errPartly
		}
		offset, placed = offset+operand(), false
	}
	isLeft := func(f *godwarf.StructField) bool { return f.ByteOffset >= offset }
	if offset > 0 && offset < v.RealType.Size() && (!isStruct || slices.ContainsFunc(record.Field, isLeft)) {
		return errPartly
	}
	return nil
}
