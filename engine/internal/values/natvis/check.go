package natvis

import (
	"cmp"
	"errors"
	"slices"

	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/eval"
	"cairn/engine/internal/values/value"
)

// verdict says whether an entry fits a type.
type verdict struct {
	misfit error
	// Unlike Microsoft's compiler, gcc and clang describe only the types that a program uses, so a cast to one that
	// is missing spoils as little as it can.
	omitted map[*element]error // Optional elements, and single items that lack a type.
	broken  map[*element]error // Others that lack a type, under a condition. They are misfits for the objects that need them.
}

// check evaluates all of an entry for an object that has a type and no contents.
func (b *binding) check(v value.Value) *verdict {
	if known := b.checked.Load(); known != nil {
		return known
	}
	s := object{binding: b, self: v.Missing(b.class, errNoObject)}.begin()
	defer s.end()
	c := checker{s, &verdict{omitted: map[*element]error{}, broken: map[*element]error{}}}
	c.misfit = c.children(b.entry)
	if s.step() != nil && !s.ownsBudget {
		return c.verdict // Another's work has cut it short.
	}
	if c.misfit != nil {
		b.set.log.refuse(b, v.Type, c.misfit, false)
	} else {
		for _, err := range c.omitted {
			b.set.log.refuse(b, v.Type, err, true)
		}
	}
	b.checked.Store(c.verdict)
	return c.verdict
}

type checker struct {
	*scope
	*verdict
}

func (c checker) children(parent *element) error {
	for _, e := range parent.children {
		err := blame(e, c.element(e))
		switch lacksType := errors.Is(err, eval.ErrNoType); {
		case err == nil:
		case e.flag("Optional", false), lacksType && parent.tag == "Expand" && (e.tag == "Item" || e.tag == "Synthetic"):
			c.omitted[e] = err
		case lacksType && e.attr("Condition") != "":
			c.broken[e] = err
		default:
			return err
		}
	}
	return nil
}

// required lists the children without which an element means nothing.
var required = map[string][]string{
	"ArrayItems":      {"Size", "ValuePointer"},
	"IndexListItems":  {"Size", "ValueNode"},
	"LinkedListItems": {"HeadPointer", "NextPointer"},
	"TreeItems":       {"HeadPointer", "LeftPointer", "RightPointer"},
}

func (c checker) element(e *element) error {
	for _, tag := range required[e.tag] {
		if e.child(tag) == nil {
			return fault("it has no %s", tag)
		}
	}
	if condition := e.attr("Condition"); condition != "" {
		if err := faultOf(c.evaluate(condition)); err != nil {
			return err
		}
	}
	switch e.tag {
	case "DisplayString":
		return c.template(e.text)
	case "Item", "ValueNode":
		return cmp.Or(c.template(e.attr("Name")), c.formatted(cmp.Or(e.text, "this")))
	case "StringView", "SmartPointer", "ExpandedItem", "Size", "Rank", "LowerBound", "ValuePointer", "NextPointer", "LeftPointer", "RightPointer":
		return c.formatted(e.text)
	case "Exec":
		return faultOf(c.evaluate(e.text))
	case "Variable":
		v := eval.Decayed(c.evaluate(e.attr("InitialValue")))
		c.declare(e.attr("Name"), v)
		return faultOf(v)
	case "ArrayItems", "IndexListItems", "CustomListItems":
		c.variables = nil
		c.declare("$i", eval.Integer(&c.context, 0))
		err := c.children(e)
		c.variables = nil
		return err
	case "LinkedListItems", "TreeItems":
		return c.nodes(e)
	case "Expand", "Synthetic", "Loop", "If", "Elseif", "Else":
		return c.children(e)
	}
	return nil
}

func (c checker) nodes(e *element) error {
	ofObject := func(child *element) bool { return child.tag == "Size" || child.tag == "HeadPointer" }
	head := eval.Decayed(c.plain(e.child("HeadPointer")))
	if err := cmp.Or(faultOf(head), c.children(e.only(ofObject))); err != nil || head.Type.Plain().Kind != dwarf.Pointer {
		return err
	}
	c.node = new(c.context.Missing(head.Type.Plain().Elem(), errNoObject))
	err := c.children(e.only(func(child *element) bool { return !ofObject(child) }))
	c.node = nil
	return err
}

func (e *element) only(wanted func(*element) bool) *element {
	return &element{children: slices.DeleteFunc(slices.Clone(e.children), func(c *element) bool { return !wanted(c) })}
}

func (c checker) template(text string) error {
	pieces, err := splitTemplate(text)
	for _, p := range pieces {
		if _, isArgument := c.capture(p.text); p.isExpression && !isArgument && err == nil {
			err = c.formatted(p.text)
		}
	}
	return err
}

func (c checker) formatted(text string) error { return faultOf(c.value(text)) }

func faultOf(v value.Value) error {
	if eval.IsFault(v.Err) {
		return v.Err
	}
	return nil
}
