package golang

import (
	"errors"
	"fmt"
	"go/constant"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-delve/delve/pkg/proc"
	"github.com/go-delve/delve/service/api"

	"cairn/engine/arch"
	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/values/variable"
)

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
		v = s.whole(v, shallow)
		s.markMissing(v)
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
	if s.hex && shown.Number != "" && v.Kind >= reflect.Int && v.Kind <= reflect.Uintptr {
		shown.Text = fmt.Sprintf("%#x", constant.Val(v.Value))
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

// text writes a value on one line, as Delve does but without its outermost type.
func text(v *proc.Variable) string {
	if v.Kind == reflect.Pointer {
		if !hasParts(v) {
			return "nil"
		}
		return arch.Addr(v.Children[0].Addr).String()
	}
	if v.Value != nil && v.Unreadable == nil && v.Kind >= reflect.Bool && v.Kind <= reflect.Uintptr { // Most are, and this is far quicker.
		return printable.String(api.VariableValueAsString(v))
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
		if constant.BoolVal(v.Value) {
			return "1"
		}
		return "0"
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

func isSequence(v *proc.Variable) bool {
	return v.Kind == reflect.Array || v.Kind == reflect.Slice || v.Kind == reflect.Map
}
