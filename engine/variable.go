package engine

import (
	"errors"

	"cairn/engine/internal/values/variable"
)

// Origin is where a value was found.
type Origin = variable.Origin

// The origins of values.
const (
	InMemory   = variable.Memory
	InRegister = variable.Register
	Constant   = variable.Constant
	Computed   = variable.Computed
	EntryValue = variable.EntryValue // From the call site in the caller.
)

// MaxText is the most characters that WholeText reads.
const MaxText = 16 << 20

// Variable is a named value, or the reason why it has none.
type Variable struct {
	Name        string
	Type        string
	Text        string // As its language would write it, on one line.
	Number      string // In decimal, for whole numbers and pointers.
	Unavailable string // Why there is no value.
	Origin      Origin
	Address     Addr      // Where it lies, if in memory.
	Depth       int       // Of a local: how many blocks lie between its own and the function.
	Entry       *Variable // A parameter as it was passed, where it has changed or is lost since.

	snapshot  *Snapshot
	parts     variable.Parts
	wholeText func(limit int) (string, error)
}

// readVariables reads some variables. If that fails, the one that it gives says why.
func (s *Snapshot) readVariables(read func() []*Variable) []*Variable {
	found, err := reading(s, read)
	if err != nil {
		return []*Variable{{Unavailable: err.Error()}}
	}
	return found
}

// variables is readVariables for those that are yet to be published.
func (s *Snapshot) variables(read func() []variable.Variable) []*Variable {
	return s.readVariables(func() []*Variable { return s.publishAll(read()) })
}

func (s *Snapshot) publishAll(found []variable.Variable) []*Variable {
	return s.publish(len(found), func(i int) variable.Variable { return found[i] })
}

// publish ties variables to the snapshot, through which their parts are read.
func (s *Snapshot) publish(count int, find func(int) variable.Variable) []*Variable {
	if count == 0 {
		return nil
	}
	all, pointers := make([]Variable, count), make([]*Variable, count)
	for i := range all {
		v := find(i)
		all[i] = Variable{
			Name: v.Name, Type: v.Type, Text: v.Text, Number: v.Number, Unavailable: v.Unavailable, Origin: v.Origin,
			Address: v.Address, Depth: v.Depth, snapshot: s, parts: v.Parts, wholeText: v.WholeText,
		}
		if pointers[i] = &all[i]; v.Entry != nil {
			all[i].Entry = s.publishAll([]variable.Variable{*v.Entry})[0]
		}
	}
	return pointers
}

// HasChildren reports whether the value has members, elements or a pointee. It costs nothing.
func (v *Variable) HasChildren() bool { return v.parts != nil }

// Len counts the children. Behind a pointer to a type that is defined elsewhere, that takes a search.
func (v *Variable) Len() int {
	if v.parts == nil {
		return 0
	}
	count, _ := reading(v.snapshot, v.parts.Len)
	return count
}

// Children reads up to count children, from index start on. A damaged container gives fewer, and the last says why.
func (v *Variable) Children(start, count int) []*Variable {
	if v.parts == nil {
		return nil
	}
	return v.snapshot.variables(func() []variable.Variable { return v.parts.Page(start, count) })
}

// IsText reports whether the value is a string.
func (v *Variable) IsText() bool { return v.wholeText != nil }

// WholeText reads a string in full, neither quoted nor escaped. With an error, it is the part that could be read.
func (v *Variable) WholeText() (text string, err error) {
	if v.wholeText == nil {
		return "", errors.New("it is not a string")
	}
	if failure := v.snapshot.read(func() { text, err = v.wholeText(MaxText) }); failure != nil {
		return "", failure
	}
	return text, err
}
