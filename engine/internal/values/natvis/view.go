package natvis

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/eval"
	"cairn/engine/internal/values/pretty"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// show makes the view of v, of which the object is the whole or a base. A fault in it means that the next entry is to be tried.
func (o object) show(v value.Value) (view pretty.View, metNull bool) {
	s := o.begin()
	defer s.end()
	view, err := s.body(o.entry, v)
	view.Err = cmp.Or(err, view.Err)
	if missing, is := errors.AsType[*memory.Error](view.Err); is && missing.Absence == memory.Unmapped {
		view.Err = fmt.Errorf("%w: %w", variable.ErrCorrupt, missing)
	}
	return view, s.metNull
}

// applies reports whether an element has a part in showing this object.
func (s *scope) applies(e *element) (bool, error) {
	checked := cmp.Or(s.checked.Load(), &verdict{})
	broken := checked.broken[e]
	if _, omitted := checked.omitted[e]; omitted || !e.inView(s.view) {
		return false, nil
	}
	holds, err := s.holds(e)
	if holds && broken != nil {
		return false, broken
	}
	return holds, err
}

// choose finds the first child with a tag that applies, or nil. A condition that cannot be read may have been the one,
// so after it only another condition that holds will do.
func (s *scope) choose(parent *element, tag string) (*element, error) {
	var unknown error
	for _, e := range parent.children {
		if e.tag != tag || (unknown != nil && e.attr("Condition") == "") {
			continue
		}
		applies, err := s.applies(e)
		if applies || eval.IsFault(err) {
			return e, err
		}
		unknown = cmp.Or(unknown, err)
	}
	return nil, unknown
}

// body makes the view that a Type or a Synthetic describes. v is what it stands for.
func (s *scope) body(e *element, v value.Value) (view pretty.View, err error) {
	display, err1 := s.choose(e, "DisplayString")
	smart, err2 := s.choose(e, "SmartPointer")
	expand, err3 := s.choose(e, "Expand")
	text, err4 := s.choose(e, "StringView")
	if err := cmp.Or(s.step(), err1, err2, err3, err4); err != nil {
		return view, err
	}
	var pointer value.Value
	if smart != nil {
		pointer = s.leave(s.plain(smart))
	}
	switch {
	case expand != nil:
		view, err = s.expand(expand, v)
	case smart != nil && display == nil:
		return wrapper(pointer), nil
	case smart != nil:
		view, err = s.childrenOf(s.enter(pointer))
	case e.tag == "Type":
		view = members(v)
	}
	if display != nil && err == nil {
		// An object that is only another's line, and has no children of its own, is that other.
		hasNothingElse := (expand == nil && s.file.builtIn) || (expand != nil && view.Len == 0 && !view.Shape.IsAggregate())
		if expression, isSole := soleExpression(display.text); isSole && hasNothingElse && smart == nil && text == nil {
			inner := s.value(expression)
			if errors.Is(inner.Err, value.ErrNull) {
				return view, fmt.Errorf("%w: %w", variable.ErrCorrupt, inner.Err)
			}
			return wrapper(s.leave(inner)), inner.Err
		}
		view.Describe = s.describer(display.text, view.Len > 0)
	} else if !view.Shape.IsAggregate() && (expand != nil || e.tag != "Type") {
		view.Text = "{}"
	}
	if smart != nil {
		view.StandsFor = func() value.Value { return pointer }
	}
	if text != nil {
		view.Read = pretty.Characters(s.value(text.text))
	}
	return view, err
}

func wrapper(inner value.Value) pretty.View {
	return pretty.View{Shape: variable.Wrapper, Inner: inner}
}

// members is the view of an entry that says nothing of children.
func members(v value.Value) pretty.View { return pretty.Native(v, true) }

// describer counts a line as cut wherever there are children, as it need not show them.
func (o object) describer(template string, hasChildren bool) func(variable.Style, int) (string, bool) {
	return func(style variable.Style, depth int) (string, bool) {
		s := o.begin()
		defer s.end()
		text, cut := s.write(template, style, depth)
		return text, cut || hasChildren
	}
}

// section is some of an object's children. Those that are not its elements each have a name.
type section struct {
	pretty.View
	elements *pretty.View // Nil where it has none.
}

func sectionOf(view pretty.View) section {
	if view.Elements == nil && (view.Shape == variable.Sequence || view.Shape == variable.Map) {
		return section{view, &view}
	}
	return section{view, view.Elements}
}

func (s *scope) expand(parent *element, v value.Value) (pretty.View, error) {
	var sections []section
	for _, e := range parent.children {
		applies, err := s.applies(e)
		if err != nil && !eval.IsFault(err) && (e.tag == "Item" || e.tag == "Synthetic") {
			sections = append(sections, sectionOf(single(s.caption(e.attr("Name")), func() value.Value { return v.Missing(dwarf.VoidType, err) })))
			continue
		}
		var view pretty.View
		if applies {
			view, err = s.expansion(e)
		}
		switch err := blame(e, cmp.Or(err, view.Err)); {
		case errors.Is(err, value.ErrNull):
			s.metNull = true
			sections = append(sections, sectionOf(pretty.View{Shape: variable.Sequence}))
		case err != nil:
			return view, err
		case view.Shape.IsAggregate():
			sections = append(sections, sectionOf(view))
		}
	}
	if s.derived && !s.file.builtIn && parent == s.entry.child("Expand") {
		sections = append(sections, s.added(v)...)
	}
	return join(sections), nil
}

// added gives what a class has beside the base that the entry is for.
func (s *scope) added(v value.Value) (sections []section) {
	all, name := members(v), s.class.QualifiedName()
	for item := range all.Items(0) {
		isShown := item.Value.Type.Plain().QualifiedName() == name
		if !item.Static && (!item.Base || (!isShown && item.Value.Type.Size() != s.class.Size())) {
			if item.Base { // Its own view would repeat the entry's.
				item.Value.As = members
			}
			sections = append(sections, sectionOf(single(item.Name, func() value.Value { return item.Value })))
		}
	}
	return sections
}

func single(name string, read func() value.Value) pretty.View {
	return pretty.View{Shape: variable.Record, Len: 1, At: func(uint64) pretty.Item { return pretty.Item{Name: name, Value: read()} }}
}

// noType is the type of a synthetic item.
var noType = dwarf.Basic("", dwarf.Void, 0, false)

func (s *scope) expansion(e *element) (pretty.View, error) {
	o := s.object
	switch e.tag {
	case "Item":
		return single(s.caption(e.attr("Name")), func() value.Value {
			s := o.begin()
			defer s.end()
			return s.leave(s.value(e.text))
		}), nil
	case "Synthetic":
		return single(s.caption(e.attr("Name")), func() value.Value { return o.synthetic(e) }), nil
	case "ExpandedItem":
		return s.childrenOf(s.value(e.text))
	case "ArrayItems":
		return s.arrayItems(e)
	case "IndexListItems":
		return s.indexListItems(e)
	case "LinkedListItems":
		return s.walked(e, func(s *scope) walker { return s.linkedList(e) })
	case "TreeItems":
		return s.walked(e, func(s *scope) walker { return s.tree(e) })
	case "CustomListItems":
		return s.walked(e, func(s *scope) walker { return s.customList(e) })
	}
	return pretty.View{}, nil
}

func (o object) synthetic(e *element) value.Value {
	v := o.self.Held(noType, nil, variable.Computed)
	v.As = func(v value.Value) pretty.View {
		within := o
		within.self.Context = v.Context
		s := within.begin()
		defer s.end()
		view, err := s.body(e, v)
		view.Err = cmp.Or(err, view.Err)
		return view
	}
	return v
}

// childrenOf gives a value's children, or those of what it points to.
func (s *scope) childrenOf(v value.Value) (pretty.View, error) {
	view := pretty.Shown(v)
	if view.Shape == variable.Pointer && view.Err == nil {
		pointee := view.Inner.Deref().Actual()
		pointee.As = v.As
		view = pretty.Shown(pointee)
		if !view.Shape.IsAggregate() && view.Err == nil {
			view = single("[value]", func() value.Value { return pointee })
		}
	}
	if errors.Is(view.Err, value.ErrNull) || (view.Err == nil && !view.Shape.IsAggregate()) {
		return pretty.View{}, nil
	}
	outer := s.self.Context
	view.Text, view.Describe, view.Read, view.StandsFor = "", nil, nil, nil
	return mapItems(view, func(item pretty.Item) pretty.Item {
		item.Value.Context = outer
		if item.Key != nil {
			item.Key = new(*item.Key)
			item.Key.Context = outer
		}
		return item
	}), view.Err
}

// mapItems changes each of a view's items as it is read.
func mapItems(view pretty.View, change func(pretty.Item) pretty.Item) pretty.View {
	if at := view.At; at != nil {
		view.At = func(i uint64) pretty.Item { return change(at(i)) }
	}
	if walk := view.Walk; walk != nil {
		view.Walk = func(start uint64, yield func(pretty.Item) bool) {
			walk(start, func(item pretty.Item) bool { return yield(change(item)) })
		}
	}
	if search := view.Search; search != nil {
		view.Search = func(wanted value.Value, yield func(pretty.Item) bool) {
			search(wanted, func(item pretty.Item) bool { return yield(change(item)) })
		}
	}
	if view.Elements != nil {
		view.Elements = new(mapItems(*view.Elements, change))
	}
	return view
}

// join makes one view of all sections, and another of the elements among them.
func join(sections []section) pretty.View {
	var all, elements []pretty.View
	for _, s := range sections {
		all = append(all, s.View)
		if s.elements != nil {
			elements = append(elements, *s.elements)
		}
	}
	view := concatenate(all)
	if len(all) > 1 && len(elements) > 0 {
		view.Elements = new(concatenate(elements))
		view.Shape, view.Note, view.Cut = view.Elements.Shape, view.Elements.Note, view.Elements.Cut
	}
	return view
}

func concatenate(views []pretty.View) (whole pretty.View) {
	if len(views) <= 1 {
		return append(views, whole)[0]
	}
	whole.Shape = views[0].Shape
	for _, view := range views {
		whole.Len += view.Len
		whole.Note, whole.Cut = cmp.Or(whole.Note, view.Note), whole.Cut || view.Cut
		if view.Shape != whole.Shape {
			whole.Shape = variable.Record
		}
	}
	whole.Walk = func(start uint64, yield func(pretty.Item) bool) {
		numbered := int64(0)
		for _, view := range views {
			skipped := min(start, view.Len)
			index := numbered + view.First + int64(skipped)
			start -= skipped
			if view.Shape != variable.Record {
				numbered += int64(view.Len)
			}
			if skipped == view.Len {
				continue
			}
			for item := range view.Items(skipped) {
				if item.Name == "" && item.Key == nil {
					item.Name = "[" + strconv.FormatInt(index, 10) + "]"
				}
				if !yield(item) {
					return
				}
				index++
			}
		}
	}
	return whole
}
