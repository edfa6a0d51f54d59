package golang

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/go-delve/delve/pkg/proc"
	"github.com/go-delve/delve/service/api"

	"cairn/engine/arch"
)

// shallow loads enough of a value for its one line.
var shallow = proc.LoadConfig{MaxVariableRecurse: 1, MaxStringLen: 200, MaxArrayValues: 10, MaxStructFields: -1}

// whole reads a value again if Delve stopped short of it, as it does behind pointers and at depth.
// An interface is read through the pointer that it holds, so that an error shows its message.
func (s *values) whole(v *proc.Variable, load proc.LoadConfig) *proc.Variable {
	isBare := v.OnlyAddr || len(v.Children) == 0 && (v.Kind == reflect.Struct || isSequence(v) && v.Len > 0)
	if v.Kind == reflect.Interface && hasParts(v) {
		isBare = v.Children[0].OnlyAddr || v.Children[0].Kind == reflect.Pointer
	}
	if !isBare || v.Addr == 0 || v.DwarfType == nil || v.Unreadable != nil {
		return v
	}
	load.FollowPointers = v.Kind == reflect.Interface
	if v.Kind == reflect.Interface && isMadeUp(v.Addr) && len(v.Children) > 0 && v.Children[0].Kind == reflect.Pointer && hasParts(&v.Children[0]) {
		holder, pointer := *v, v.Children[0]
		pointer.Children = []proc.Variable{*s.reread(&pointer.Children[0], load)}
		holder.Children = []proc.Variable{pointer}
		return &holder
	}
	return s.reread(v, load)
}

// isMadeUp tells the addresses that Delve gives to values that it has put together from registers and pieces.
func isMadeUp(addr uint64) bool { return addr>>48 == proc.FakeAddressBase>>48 }

// reread loads a value from its address. Delve cannot find a made-up one again if an empty value was given the same.
func (s *values) reread(v *proc.Variable, load proc.LoadConfig) *proc.Variable {
	memory := s.program.process.memory
	memory.strayed = false
	again, err := s.scope.EvalExpression(fmt.Sprintf("*(*%q)(%#x)", api.PrettyTypeName(v.DwarfType), v.Addr), load)
	if memory.strayed && isMadeUp(v.Addr) {
		err = errors.New("it is kept in pieces, and cannot be read so deep")
	}
	switch {
	case err == nil:
		return again
	case v.OnlyAddr:
		return &proc.Variable{DwarfType: v.DwarfType, Unreadable: err}
	}
	return v
}

// markMissing finds the interfaces, channels and maps that Delve takes for nil because their memory is missing.
func (s *values) markMissing(v *proc.Variable) {
	if looksNil := v.Kind == reflect.Interface && !hasParts(v) || (v.Kind == reflect.Chan || v.Kind == reflect.Map) && v.Base == 0; looksNil {
		if v.Unreadable == nil && !v.OnlyAddr && v.Addr != 0 && !isMadeUp(v.Addr) {
			_, v.Unreadable = s.program.memory.Pointer(arch.Addr(v.Addr))
		}
		return
	}
	for i := range v.Children {
		s.markMissing(&v.Children[i])
	}
}
