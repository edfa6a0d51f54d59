package eval

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"

	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/pretty"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// call reads the arguments of a container's method, and works it out from the elements.
func (p *parser) call(object value.Value, name string, nameAt int) value.Value {
	method, known := variable.MethodNamed(name)
	owner := pointedTo(object).Complete()
	covered := p.Visualizer != nil && p.Visualizer.Covers(owner)
	unknowable := p.script != nil && owner.Type == dwarf.VoidType && owner.Err != nil
	if !known && !covered && !unknowable {
		return p.fail(nameAt, "%w", variable.ErrNoCalls)
	}
	arguments := p.arguments()
	if unknowable || (covered && p.untaken > 0) {
		return p.Missing(dwarf.VoidType, cmp.Or(owner.Err, errUntaken))
	}
	if covered {
		if result, defined := p.Visualizer.Method(owner, name, arguments); defined {
			return p.result(result, nameAt)
		}
	}
	var key value.Value
	switch {
	case !known:
		return p.fail(nameAt, "%w", variable.ErrNoCalls)
	case method.TakesKey() && len(arguments) == 1:
		key = arguments[0]
	case method.TakesKey():
		return p.fail(nameAt, "it takes one key")
	case len(arguments) > 0:
		return p.fail(nameAt, "it takes no arguments")
	}
	view, err := container(object)
	switch {
	case err != nil:
		return p.Missing(dwarf.VoidType, err)
	case method == variable.Empty:
		return p.boolean(view.Len == 0)
	case view.Cut && method != variable.Front:
		return p.Missing(dwarf.VoidType, fmt.Errorf("it is not followed past %d elements", view.Len))
	case method == variable.Size:
		return p.integer(new(big.Int).SetUint64(view.Len), p.sizedType("size_t"))
	case method.TakesKey():
		return p.count(view, key, method)
	case view.Len == 0:
		return p.Missing(dwarf.VoidType, variable.ErrEmpty)
	case method == variable.Front:
		return p.itemAt(view, 0)
	}
	return p.itemAt(view, view.Len-1)
}

// container finds the elements behind any pointers and wrappers.
func container(v value.Value) (pretty.View, error) {
	for range maxFollowed {
		inner, view := pretty.Unwrapped(v)
		switch {
		case view.Err != nil:
			return view, view.Err
		case view.Shape == variable.Pointer:
			v = inner.Deref()
		case view.Shape == variable.Sequence, view.Shape == variable.Map, view.Shape == variable.String:
			return view, nil
		default:
			return view, fmt.Errorf("%s is %w", inner.Type.Name(), variable.ErrNoContainer)
		}
	}
	return pretty.View{}, errTooIndirect
}

func (p *parser) itemAt(view pretty.View, index uint64) value.Value {
	for item := range view.Items(index) {
		return item.Value
	}
	return p.Missing(dwarf.VoidType, errors.New("the element cannot be reached"))
}

// count compares a key with each of a map's keys, or with each element of any other container.
func (p *parser) count(view pretty.View, key value.Value, method variable.Method) value.Value {
	if key.Err != nil {
		return key
	}
	if view.Len > variable.MaxCompared {
		return p.Missing(dwarf.VoidType, variable.ErrTooManyToCompare)
	}
	count := int64(0)
	for item := range candidates(view, key) {
		if item.Key != nil {
			item.Value = *item.Key
		}
		same, err := p.truth(p.operate("==", item.Value, key))
		if err != nil {
			return p.Missing(dwarf.VoidType, err)
		}
		if same {
			count++
		}
	}
	if method == variable.Contains {
		return p.boolean(count > 0)
	}
	return p.integer(big.NewInt(count), p.sizedType("size_t"))
}
