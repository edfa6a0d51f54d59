package golang

import (
	"cmp"
	"errors"
	"fmt"
	"go/constant"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"
	"github.com/go-delve/delve/pkg/proc"
	"github.com/go-delve/delve/service/api"

	"cairn/engine/arch"
	"cairn/engine/internal/memory"
	"cairn/engine/internal/printable"
	"cairn/engine/internal/variable"
)

// shallow loads enough of a value for its one line.
var shallow = proc.LoadConfig{MaxVariableRecurse: 1, MaxStringLen: 200, MaxArrayValues: 10, MaxStructFields: -1}

const (
	optimisedOut = "optimised out at this address"
	maxText      = 300
	// maxElements is more than any slice or map that is not corrupt.
	maxElements = 1 << 36
)

// values converts the variables of one scope.
type values struct {
	program *Program
	scope   *proc.EvalScope
	hex     bool
}

func reason(err error) string {
	if missing, ok := errors.AsType[*memory.Error](err); ok {
		return missing.Error()
	}
	for _, sign := range []string{"could not find loclist entry", "could not read", "empty OP stack", "read out of bounds", "no location attribute"} {
		if strings.Contains(err.Error(), sign) && !strings.Contains(err.Error(), "memory at") {
			return optimisedOut
		}
	}
	return printable.String(err.Error())
}

func (s *values) convert(name string, v *proc.Variable) variable.Variable {
	shown := variable.Variable{Name: printable.String(name), Type: printable.String(v.TypeString())}
	if shown.Unavailable = s.invented(v); shown.Unavailable == "" {
		v = s.whole(v)
		shown.Unavailable = unreadable(v)
	}
	if shown.Unavailable != "" {
		return shown
	}
	shown.Origin, shown.Address = variable.Memory, arch.Addr(v.Addr)
	switch {
	case v.Addr == 0:
		shown.Origin = variable.Computed
	case v.Flags&proc.VariableFakeAddress != 0 || s.program.memory.RegionAt(shown.Address) == nil:
		shown.Origin, shown.Address = variable.Register, 0
	}
	shown.Text, shown.Number = text(v), number(v)
	if n, err := strconv.ParseInt(shown.Number, 10, 64); s.hex && err == nil && v.Kind >= reflect.Int && v.Kind <= reflect.Uintptr {
		shown.Text = fmt.Sprintf("%#x", n)
	}
	if v.Kind == reflect.String && v.Base != 0 {
		shown.WholeText = func(limit int) (string, error) {
			data, err := s.program.memory.Bytes(arch.Addr(v.Base), uint64(min(v.Len, int64(limit))))
			return string(data), err
		}
	}
	if hasParts(v) {
		shown.Parts = &parts{values: s, of: v}
	}
	return shown
}

func unreadable(v *proc.Variable) string {
	switch {
	case v.Unreadable != nil:
		return reason(v.Unreadable)
	case v.Len < 0 || v.Len > maxElements:
		return fmt.Sprintf("its length is %d, so it is corrupt or not yet set", v.Len)
	}
	return ""
}

// invented says why a variable has no value where Delve would show zeros: for a register that
// is lost, or for a piece that the compiler dropped. An empty piece may also be a struct's padding.
func (s *values) invented(v *proc.Variable) string {
	if v.Flags&proc.VariableFakeAddress == 0 || v.LocationExpr == nil || v.RealType == nil {
		return ""
	}
	const partly = "partly " + optimisedOut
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
				return optimisedOut
			}
		}
		if operation != "DW_OP_piece" {
			placed = placed || strings.HasPrefix(operation, "DW_OP")
			continue
		}
		startsField := func(f *godwarf.StructField) bool { return f.ByteOffset == offset }
		if !placed && (!isStruct || operand() >= word || slices.ContainsFunc(record.Field, startsField)) {
			return partly
		}
		offset, placed = offset+operand(), false
	}
	if offset > 0 && offset < v.RealType.Size() && (!isStruct || slices.ContainsFunc(record.Field, func(f *godwarf.StructField) bool { return f.ByteOffset >= offset })) {
		return partly
	}
	return ""
}

// text writes a value on one line, as Delve does but without its outermost type.
func text(v *proc.Variable) string {
	if v.Kind == reflect.Pointer {
		if !hasParts(v) {
			return "nil"
		}
		return arch.Addr(v.Children[0].Addr).String()
	}
	line := api.ConvertVar(v).StringWithOptions("", "", api.PrettyShortenType)
	switch v.Kind {
	case reflect.Slice:
		if _, rest, found := strings.Cut(line, " len: "); found {
			line = "len: " + rest
		}
	case reflect.Map:
		if _, entries, found := strings.Cut(line, " ["); found && len(v.Children) > 0 {
			line = "[" + entries
		}
		if entries, found := strings.CutSuffix(line, ", ]"); found {
			line = entries + "]"
		}
	case reflect.Struct:
		if _, fields, found := strings.Cut(line, " {"); found && !strings.HasPrefix(line, "struct") {
			line = "{" + fields
		}
	}
	if len(line) > maxText {
		line = strings.ToValidUTF8(line[:maxText], "") + "…"
	}
	return printable.String(line)
}

func number(v *proc.Variable) string {
	switch {
	case (v.Kind == reflect.Pointer || v.Kind == reflect.UnsafePointer) && len(v.Children) > 0:
		return strconv.FormatUint(v.Children[0].Addr, 10)
	case v.Value == nil:
	case v.Value.Kind() == constant.Bool:
		return map[bool]string{false: "0", true: "1"}[constant.BoolVal(v.Value)]
	case v.Value.Kind() == constant.Int && v.Kind <= reflect.Uintptr:
		return v.Value.ExactString()
	}
	return ""
}

func hasParts(v *proc.Variable) bool {
	switch v.Kind {
	case reflect.Pointer:
		return len(v.Children) > 0 && v.Children[0].Addr != 0
	case reflect.Interface:
		return len(v.Children) > 0 && v.Children[0].Kind != reflect.Invalid
	case reflect.Chan:
		return v.Base != 0
	case reflect.Struct, reflect.Array, reflect.Slice, reflect.Map:
		return v.Len > 0
	}
	return false
}

// whole reads a value again if Delve stopped short of it, as it does behind pointers and at depth.
// An interface is read through the pointer that it holds, so that an error shows its message.
func (s *values) whole(v *proc.Variable) *proc.Variable {
	isBare := v.OnlyAddr || len(v.Children) == 0 && (v.Kind == reflect.Struct || isSequence(v) && v.Len > 0)
	if v.Kind == reflect.Interface && hasParts(v) {
		isBare = v.Children[0].OnlyAddr || v.Children[0].Kind == reflect.Pointer
	}
	if !isBare || v.Addr == 0 || v.DwarfType == nil || v.Unreadable != nil {
		return v
	}
	load := shallow
	load.FollowPointers = v.Kind == reflect.Interface
	again, err := s.scope.EvalExpression(fmt.Sprintf("*(*%q)(%#x)", api.PrettyTypeName(v.DwarfType), v.Addr), load)
	if err != nil && v.OnlyAddr {
		return &proc.Variable{DwarfType: v.DwarfType, Unreadable: err}
	} else if err != nil {
		return v
	}
	return again
}

func isSequence(v *proc.Variable) bool {
	return v.Kind == reflect.Array || v.Kind == reflect.Slice || v.Kind == reflect.Map
}

// parts are a value's members, elements or entries. A pointer to a struct has the struct's.
type parts struct {
	*values
	of *proc.Variable
}

func (p *parts) container() *proc.Variable {
	if v := p.of; v.Kind == reflect.Pointer && v.Children[0].Kind == reflect.Struct {
		return &v.Children[0]
	}
	return p.of
}

func (p *parts) Len() int {
	v := p.container()
	if record, isStruct := v.RealType.(*godwarf.StructType); isStruct && v.Kind == reflect.Struct {
		return len(record.Field)
	} else if isSequence(v) {
		return int(v.Len)
	}
	return len(v.Children)
}

func (p *parts) Page(start, count int) (page []variable.Variable) {
	if count = min(count, p.Len()-start); start < 0 || count <= 0 {
		return nil
	}
	err := p.program.delve(func() (err error) {
		v := p.container()
		if !isSequence(v) {
			if v.Kind == reflect.Struct {
				v = p.whole(v)
			}
			for i := start; i < min(start+count, len(v.Children)); i++ {
				name := map[reflect.Kind]string{reflect.Pointer: "*", reflect.Interface: "data"}[v.Kind]
				page = append(page, p.convert(cmp.Or(name, v.Children[i].Name), &v.Children[i]))
			}
			return v.Unreadable
		}
		load := shallow
		load.MaxArrayValues = count
		if v, err = v.LoadResliced(start, load); err != nil {
			return err
		}
		for rest := v.Children; len(rest) > 0 && len(page) < count; rest = rest[1:] {
			name := strconv.Itoa(start + len(page))
			if v.Kind == reflect.Map {
				name, rest = text(&rest[0]), rest[1:]
			}
			page = append(page, p.convert("["+name+"]", &rest[0]))
		}
		return v.Unreadable
	})
	if err != nil {
		page = append(page, variable.Variable{Unavailable: reason(err)})
	}
	return page
}
