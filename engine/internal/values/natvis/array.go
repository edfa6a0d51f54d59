package natvis

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/eval"
	"cairn/engine/internal/values/pretty"
	"cairn/engine/internal/values/variable"
)

const maxRank = 32

// number works out the first child with a tag that applies, or gives the usual one.
func (s *scope) number(parent *element, tag string, usual int64) (int64, error) {
	e, err := s.choose(parent, tag)
	switch {
	case e == nil || err != nil:
		return usual, err
	case tag == "LowerBound":
		return integer(s.plain(e))
	}
	return size(s.plain(e))
}

type dimension struct{ first, count int64 }

// dimensions gives an array's bounds, and the count of all its elements.
func (s *scope) dimensions(e *element) (all []dimension, total uint64, err error) {
	rank, err := s.number(e, "Rank", 1)
	if err == nil && (rank < 1 || rank > maxRank) {
		err = fmt.Errorf("%w: it claims %d dimensions", variable.ErrCorrupt, rank)
	}
	total = 1
	for i := int64(0); i < rank && err == nil; i++ {
		s.declare("$i", eval.Integer(&s.context, i))
		first, err1 := s.number(e, "LowerBound", 0)
		count, err2 := s.number(e, "Size", 0)
		err = cmp.Or(err1, err2)
		if count > 0 && total > pretty.MaxElements/uint64(count) {
			err = fmt.Errorf("%w: it claims too many elements", variable.ErrCorrupt)
		}
		all, total = append(all, dimension{first, count}), total*uint64(count)
	}
	s.variables = nil
	return all, total, err
}

func (s *scope) arrayItems(e *element) (pretty.View, error) {
	dimensions, total, err := s.dimensions(e)
	if total == 0 || err != nil {
		return pretty.View{Shape: variable.Sequence}, err
	}
	start, err := s.choose(e, "ValuePointer")
	if start == nil || err != nil {
		return pretty.View{}, err
	}
	pointer := eval.Decayed(s.plain(start))
	if t := pointer.Type.Plain(); pointer.Err != nil {
		return pretty.View{}, pointer.Err
	} else if t.Kind != dwarf.Pointer || t.Elem().Plain().Kind == dwarf.Void {
		return pretty.View{}, blame(start, fault("%s is no pointer to elements", pointer.Type.Name()))
	}
	_, f := cutFormat(start.text)
	view := pretty.Array(s.leave(pointer), total)
	view.First = dimensions[0].first
	if at := view.At; f != (format{}) || len(dimensions) > 1 {
		backward := e.child("Direction") != nil && e.child("Direction").text == "Backward"
		view.Search = nil
		view.At = func(i uint64) pretty.Item {
			return pretty.Item{Name: subscripts(dimensions, int64(i), backward), Value: f.apply(at(i).Value, -1)}
		}
	}
	return view, nil
}

// subscripts names the element at a position in memory. Backward, the first subscript runs fastest.
func subscripts(dimensions []dimension, position int64, backward bool) string {
	texts := make([]string, len(dimensions))
	order := slices.Backward(dimensions)
	if backward {
		order = slices.All(dimensions)
	}
	for i, d := range order {
		texts[i], position = strconv.FormatInt(d.first+position%d.count, 10), position/d.count
	}
	return "[" + strings.Join(texts, ",") + "]"
}

func (s *scope) indexListItems(e *element) (pretty.View, error) {
	count, err := s.number(e, "Size", 0)
	o := s.object
	view := pretty.View{Shape: variable.Sequence, Len: uint64(count), At: func(i uint64) pretty.Item {
		s := o.begin()
		defer s.end()
		return s.indexed(e, i)
	}}
	if isKeyed(e) {
		view.Shape = variable.Map
	}
	if count > 0 && err == nil {
		err = unreachable(s.indexed(e, uint64(count-1)), count)
	}
	return view, err
}

func (s *scope) indexed(e *element, i uint64) pretty.Item {
	s.declare("$i", eval.Integer(&s.context, int64(i)))
	defer clear(s.variables)
	node, err := s.choose(e, "ValueNode")
	if node == nil || err != nil {
		return pretty.Item{Value: s.leave(s.missing(cmp.Or(err, fmt.Errorf("no ValueNode on line %d applies to it", e.line))))}
	}
	return s.item(node)
}

// unreachable tells of a container that claims an element which cannot be there.
func unreachable(item pretty.Item, count int64) error {
	if addr, inMemory := item.Value.Address(); inMemory && item.Value.Memory.RegionAt(addr) == nil {
		return fmt.Errorf("%w: its %d elements are not in the process's memory", variable.ErrCorrupt, count)
	}
	return faultOf(item.Value)
}
