package golang

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"
	"github.com/go-delve/delve/pkg/proc"
	"github.com/go-delve/delve/service/api"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/values/render"
	"cairn/engine/internal/values/variable"
)

// shallow is what Delve loads of a value at first. The rest is loaded if its line or a page gets so far.
var shallow = proc.LoadConfig{MaxVariableRecurse: 1, MaxStringLen: 200, MaxArrayValues: 10, MaxStructFields: -1}

// firstFields is how many fields of a struct behind a pointer are loaded at first.
const firstFields = 12

// whole reads a value again if Delve stopped short of it, as it does behind pointers and at depth.
func (s *values) whole(v *proc.Variable, depth int) *proc.Variable {
	isBare := v.OnlyAddr
	switch v.Kind {
	case reflect.Array, reflect.Slice: // Their elements can always be had.
		return v
	case reflect.Struct:
		isBare = len(v.Children) == 0 && length(v) > 0 && depth < render.MaxDepth
	}
	if !isBare || v.Addr == 0 || v.DwarfType == nil || v.Unreadable != nil {
		return v
	}
	return s.reread(v, firstFields)
}

// isMadeUp tells the addresses that Delve gives to values that it has put together from registers and pieces.
func isMadeUp(addr uint64) bool { return addr>>48 == proc.FakeAddressBase>>48 }

// reread loads a value from its address. Delve cannot find a made-up one again if an empty value was given the same.
func (s *values) reread(v *proc.Variable, fields int) (again *proc.Variable) {
	load := shallow
	load.MaxStructFields = fields
	err := s.program.delve(func() (err error) {
		if !isMadeUp(v.Addr) {
			again, err = s.loadAt(v.Addr, v.DwarfType, load)
			return err
		}
		again, err = s.scope.EvalExpression(objectAt(v.Addr, api.PrettyTypeName(v.DwarfType)), load)
		if s.program.process.memory.strayed {
			return errors.New("it is kept in pieces, and cannot be read so deep")
		}
		return err
	})
	if err != nil {
		again = new(*v)
		again.Unreadable = err
	}
	return again
}

func objectAt(addr uint64, typeName string) string { return fmt.Sprintf("*(*%q)(%#x)", typeName, addr) }

// loadAt loads an object as the element of an array of one, which is made once for each type and then moved.
// A cast would cost more to parse than the object does to load. It runs within delve.
func (s *values) loadAt(addr uint64, t godwarf.Type, load proc.LoadConfig) (_ *proc.Variable, err error) {
	name := api.PrettyTypeName(t)
	array := s.program.arrays[name]
	if array == nil {
		array, err = s.scope.EvalExpression(objectAt(addr, "[1]"+name), proc.LoadConfig{})
		if err != nil {
			return nil, err
		}
		s.program.arrays[name] = array
	}
	array.Base = addr
	load.MaxVariableRecurse++
	loaded, err := array.LoadResliced(0, load)
	if err != nil {
		return nil, err
	}
	if len(loaded.Children) == 0 {
		return nil, cmp.Or(loaded.Unreadable, variable.ErrCorrupt)
	}
	return &loaded.Children[0], nil
}

// length counts the fields, elements or entries of an aggregate, loaded or not.
func length(v *proc.Variable) uint64 {
	if record, isStruct := v.RealType.(*godwarf.StructType); isStruct && v.Kind == reflect.Struct {
		return uint64(len(record.Field))
	}
	return uint64(v.Len)
}

// walk yields the items that are loaded, and has Delve load more as they run out.
func (s *values) walk(v *proc.Variable, start int, yield func(item) bool) {
	width := 1
	if v.Kind == reflect.Map { // Keys and values take turns.
		width = 2
	}
	loaded := v.Children[min(start*width, len(v.Children)):]
	for i := start; i < int(length(v)); i, loaded = i+1, loaded[width:] {
		var err error
		if len(loaded) < width {
			loaded, err = s.more(v, i, i-start)
		}
		if len(loaded) < width {
			yield(item{Value: &proc.Variable{Unreadable: cmp.Or(err, variable.ErrCorrupt)}})
			return
		}
		next := item{Value: &loaded[width-1]}
		if v.Kind == reflect.Map {
			next.Key = new(&loaded[0])
		} else if shapes[v.Kind] == variable.Record {
			next.Name = next.Value.Name
		}
		if !yield(next) {
			return
		}
	}
}

// more loads an aggregate's items from start on. It takes more the more have been used, as a map is walked from its beginning.
func (s *values) more(v *proc.Variable, start, used int) (loaded []proc.Variable, err error) {
	if v.Kind == reflect.Struct {
		v = s.reread(v, -1)
		return v.Children[min(start, len(v.Children)):], v.Unreadable
	}
	load := shallow
	load.MaxArrayValues += 2 * used
	err = s.program.delve(func() error {
		rest, err := v.LoadResliced(start, load)
		if err != nil {
			return err
		}
		loaded = rest.Children
		return rest.Unreadable
	})
	return loaded, err
}

// unreadable says why a value cannot be shown. Delve takes an interface, a channel or a map for nil if its memory is missing.
func (s *values) unreadable(v *proc.Variable) (err error) {
	switch {
	case v.Unreadable != nil:
		return reason(v.Unreadable)
	case v.Len < 0 || v.Len > maxElements:
		return fmt.Errorf("%w: its length is %d", variable.ErrCorrupt, v.Len)
	case isNil(v) && v.Addr != 0 && !isMadeUp(v.Addr):
		_, err = s.program.memory.Pointer(arch.Addr(v.Addr))
	}
	return err
}

// reason gives a kind to one of Delve's errors, which have only their words.
func reason(err error) error {
	if missing, ok := errors.AsType[*memory.Error](err); ok {
		return missing
	}
	signs := []string{"could not find loclist entry", "could not read", "empty OP stack", "read out of bounds", "no location attribute"}
	text := err.Error()
	if slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) }) && !strings.Contains(text, "memory at") {
		return errOptimisedOut
	}
	return err
}
