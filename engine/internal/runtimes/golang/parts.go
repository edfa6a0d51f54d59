package golang

import (
	"cmp"
	"reflect"
	"strconv"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"
	"github.com/go-delve/delve/pkg/proc"

	"cairn/engine/internal/values/variable"
)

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

// pageKey names some members of a struct behind a pointer. Many goroutines point to the same channel, lock or server.
type pageKey struct {
	of           godwarf.Type
	addr         uint64
	start, count int
	hex          bool
}

// maxKeptPages bounds the pages that a program keeps. When there are so many, all are dropped: those that are shared soon come back.
const maxKeptPages = 256

func (p *parts) Page(start, count int) (page []variable.Variable) {
	if count = min(count, p.Len()-start); start < 0 || count <= 0 {
		return nil
	}
	err := p.program.delve(func() (err error) {
		v, kept := p.container(), p.program.pages
		if isSequence(v) {
			page, err = p.elements(v, start, count)
			return err
		}
		key := pageKey{v.RealType, v.Addr, start, count, p.hex}
		if page = kept[key]; page != nil && v != p.of {
			return nil
		}
		if page, err = p.members(v, start, count); err == nil && v != p.of {
			if len(kept) == maxKeptPages {
				clear(kept)
			}
			kept[key] = page
		}
		return err
	})
	if err != nil {
		page = append(page, variable.Variable{Unavailable: reason(err)})
	}
	return page
}

var soleMember = map[reflect.Kind]string{reflect.Pointer: "*", reflect.Interface: "data"}

func (s *values) members(v *proc.Variable, start, count int) (page []variable.Variable, err error) {
	if record, isStruct := v.RealType.(*godwarf.StructType); isStruct {
		load := shallow
		load.MaxStructFields = fieldsNeeded(record.Field[:start+count])
		v = s.whole(v, load)
	}
	page = make([]variable.Variable, 0, count)
	for i := start; i < min(start+count, len(v.Children)); i++ {
		page = append(page, s.convert(cmp.Or(soleMember[v.Kind], v.Children[i].Name), &v.Children[i]))
	}
	return page, v.Unreadable
}

// fieldsNeeded gives the least limit on the fields of any struct under which Delve loads the first fields of one whole, or -1.
func fieldsNeeded(first []*godwarf.StructField) int {
	needed := len(first)
	for _, field := range first {
		switch t := godwarf.ResolveTypedef(field.Type).(type) {
		case *godwarf.StructType:
			needed = max(needed, len(t.Field))
		case *godwarf.InterfaceType, *godwarf.FuncType: // They may hold any struct.
			return -1
		}
	}
	return needed
}

func (s *values) elements(v *proc.Variable, start, count int) (page []variable.Variable, err error) {
	load := shallow
	load.MaxArrayValues = count
	if v, err = v.LoadResliced(start, load); err != nil {
		return nil, err
	}
	for rest := v.Children; len(rest) > 0 && len(page) < count; rest = rest[1:] {
		name := strconv.Itoa(start + len(page))
		if v.Kind == reflect.Map {
			name, rest = text(&rest[0]), rest[1:]
		}
		page = append(page, s.convert("["+name+"]", &rest[0]))
	}
	return page, v.Unreadable
}
