package engine

import (
	"errors"
	"strconv"
	"sync"

	"cairn/engine/internal/values/variable"
)

// Origin is where a value was found.
type Origin = variable.Origin

// The origins of values.
const (
	InMemory     = variable.Memory
	InRegister   = variable.Register
	Constant     = variable.Constant
	Computed     = variable.Computed
	EntryValue   = variable.EntryValue   // From the call site in the caller.
	CodeAnalysis = variable.CodeAnalysis // Recovered from the machine code. Variable.Proof tells how.
)

// When is the time at which a variable had the value in its Entry.
type When = variable.When

// The times.
const (
	OnEntry = variable.OnEntry
	Now     = variable.Now     // It has that value still.
	Earlier = variable.Earlier // Of a parameter whose place on entry is not known: it had the value at some time in this call.
)

// ProofLine is one line of the proof of a value: an instruction of the frame with that index, or, with no address, what was found there.
type ProofLine = variable.ProofLine

// Shape is what a value is to its programmer, whatever its type.
type Shape = variable.Shape

// The shapes of values.
const (
	PhraseShape   = variable.Phrase // Its text says it all, as "nullopt" does. A missing value has this shape too.
	NumberShape   = variable.Number // Truth values, characters and enumerations too.
	PointerShape  = variable.Pointer
	StringShape   = variable.String
	WrapperShape  = variable.Wrapper // It holds one value of any type, as Go's interfaces do.
	RecordShape   = variable.Record
	TupleShape    = variable.Tuple
	SequenceShape = variable.Sequence
	MapShape      = variable.Map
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
	Entry       *Variable // A parameter as it was passed, where it has changed or is lost since; or a value recovered from the code.
	Target      Addr      // Where it points, if it is a pointer or an object's reference.
	Size        uint64    // In bytes, without what it points to. Zero if that is not known.
	Length      uint64    // How many elements a container has. For a string it is zero where only reading would tell.
	Shape       Shape
	When        When // Of an Entry.
	Cut         bool // Text leaves some of it out.
	Static      bool // It is a member of its class, and not of the object.
	Premature   bool // It is a local that is declared below the frame's line, so it holds what was left there.

	referent  variable.Referent
	step      variable.Step
	index     int    // Among its parent's children.
	evaluated string // The expression that gave it, without suffixes.
	parent    *Variable
	frame     *Frame
	parts     variable.Parts
	wholeText func(limit int) (string, error)
	proof     func() []ProofLine
}

// rooms hold variables until they are published, so that each is allocated only once.
var rooms = sync.Pool{New: func() any { return new([16]variable.Variable) }}

// variables reads some variables. If that fails, the one that it gives says why.
func (f *Frame) variables(read func(room []variable.Variable) []variable.Variable) []*Variable {
	room := rooms.Get().(*[16]variable.Variable)
	defer rooms.Put(room)
	found, err := reading(f.snapshot(), func() []variable.Variable { return read(room[:]) })
	if err != nil {
		return []*Variable{{Unavailable: err.Error(), frame: f}}
	}
	return f.publish(found)
}

// publish ties variables to the frame, through which their parts are read and their expressions tried.
func (f *Frame) publish(found []variable.Variable) []*Variable {
	if len(found) == 0 {
		return nil
	}
	all, pointers := make([]Variable, len(found)), make([]*Variable, len(found))
	for i := range all {
		v := &found[i]
		all[i] = Variable{
			Name: v.Name, Type: v.Type, Text: v.Text, Number: v.Number, Unavailable: v.Unavailable, Origin: v.Origin,
			Address: v.Address, Depth: v.Depth, Target: v.Target, Size: v.Size, Length: v.Length, Shape: v.Shape, Cut: v.Cut,
			Static: v.Static, Premature: v.Premature, When: v.When, referent: v.Referent, step: v.Step, frame: f,
			parts: v.Parts, wholeText: v.WholeText, proof: v.Proof,
		}
		pointers[i] = &all[i]
		if v.Entry != nil {
			all[i].Entry = f.publish([]variable.Variable{*v.Entry})[0]
		}
	}
	return pointers
}

// Referent is an object that variables point to.
type Referent = variable.Referent

// Referent is equal for variables of one snapshot and style that have the same children, in any frame. Its zero says nothing.
func (v *Variable) Referent() Referent { return v.referent }

// HasChildren reports whether the value has members, elements or a pointee. It costs nothing.
func (v *Variable) HasChildren() bool { return v.parts != nil }

// Len counts the children. Behind a pointer to a type that is defined elsewhere, that takes a search.
func (v *Variable) Len() int {
	if v.parts == nil {
		return 0
	}
	count, _ := reading(v.frame.snapshot(), v.parts.Len)
	return count
}

// Children reads up to count children, from index start on. A damaged container gives fewer, and the last says why.
func (v *Variable) Children(start, count int) []*Variable {
	if v.parts == nil {
		return nil
	}
	children := v.frame.variables(func(room []variable.Variable) []variable.Variable { return v.parts.Page(room, start, count) })
	for i, child := range children {
		child.parent, child.index = v, start+i
	}
	return children
}

// Parts is Children as a programmer sees them: an object's members with those that it inherits, and those of what a wrapper holds.
// Of a container it gives only so many elements, which must be at least 1.
func (v *Variable) Parts(elements int) (parts []*Variable) {
	const most = 2000
	for objects, i := []*Variable{v}, 0; i < len(objects) && i < most && len(parts) < most; i++ {
		children := objects[i].Children(0, elements)
		if len(children) == elements && len(children) > 0 && children[0].IsMember() {
			children = append(children, objects[i].Children(len(children), most)...)
		}
		for _, child := range children {
			if child.step == variable.Base || child.step == variable.Held {
				objects = append(objects, child)
			}
			if child.step != variable.Base {
				parts = append(parts, child)
			}
		}
	}
	return parts
}

// Expression gives the text that Evaluate turns into this value in its frame, such as request->headers["host"].
// It is "" where there is none, as for a variable that a namesake hides. Each spelling is tried, which may take a search.
func (v *Variable) Expression() string {
	var spellings []string
	switch {
	case v.frame == nil:
		return ""
	case v.evaluated != "":
		return v.evaluated
	case v.parent == nil && v.Unavailable != "":
		return v.Name
	case v.parent == nil:
		spellings = []string{v.Name, "::" + v.Name}
	default:
		spellings, _ = reading(v.frame.snapshot(), v.spellings)
	}
	for _, spelling := range spellings {
		if found := v.frame.Evaluate(spelling); found.Address == v.Address && found.Type == v.Type && found.Text == v.Text {
			return spelling
		}
	}
	return ""
}

// KeylessExpression is Expression with positions in place of the keys of maps, which are data of the target's.
func (v *Variable) KeylessExpression() string {
	keyed := false
	for part := v; part.parent != nil; part = part.parent {
		keyed = keyed || part.step == variable.Element && part.Name != "["+strconv.Itoa(part.index)+"]"
	}
	if !keyed {
		return v.Expression()
	}
	if whole := v.parent.KeylessExpression(); whole != "" {
		return variable.AtPosition(whole, v.index)
	}
	return ""
}

// Pointee gives what a pointer or a smart pointer points to, or nil. For a type that is defined elsewhere, that takes a search.
func (v *Variable) Pointee() *Variable {
	if v.parts == nil {
		return nil
	}
	found := v.frame.variables(func([]variable.Variable) []variable.Variable {
		if pointee, exists := variable.PointeeOf(v.parts); exists {
			return []variable.Variable{pointee}
		}
		return nil
	})
	if len(found) == 0 {
		return nil
	}
	return found[0]
}

// spellings lists the ways to write a child, the most usual first. An inherited member may be written as the object's own.
func (v *Variable) spellings() (all []string) {
	whole := v.parent.Expression()
	if whole == "" {
		return nil
	}
	object := v.parent
	for object.step == variable.Base && object.parent != nil {
		object = object.parent
	}
	if object != v.parent {
		all = append(all, object.parts.Spell(object.Expression(), v.step, v.Name))
	}
	return append(all, v.parent.parts.Spell(whole, v.step, v.Name), variable.AtPosition(whole, v.index))
}

// HasProof reports whether Proof gives anything. It costs nothing.
func (v *Variable) HasProof() bool { return v.proof != nil }

// Proof gives the instructions by which a value was recovered from the code, the outermost frame's first. It is nil for any other value.
func (v *Variable) Proof() []ProofLine {
	if v.proof == nil {
		return nil
	}
	proof, _ := reading(v.frame.snapshot(), v.proof)
	return proof
}

// Caption says in a few words what an Entry is: "on entry", or "on entry, from the code".
func (v *Variable) Caption() string {
	switch {
	case v.Origin != CodeAnalysis:
		return "on entry"
	case v.When == OnEntry:
		return "on entry, from the code"
	case v.When == Earlier:
		return "earlier, from the code"
	}
	return "from the code"
}

// IsMember reports whether a child is a member or a base of its parent, and not an element or a pointee.
func (v *Variable) IsMember() bool {
	return v.parent != nil && (v.step == variable.Member || v.step == variable.Base)
}

// IsText reports whether the value is a string.
func (v *Variable) IsText() bool { return v.wholeText != nil }

// WholeText reads a string in full, neither quoted nor escaped. With an error, it is the part that could be read.
func (v *Variable) WholeText() (text string, err error) {
	if v.wholeText == nil {
		return "", errors.New("it is not a string")
	}
	return trying(v.frame.snapshot(), func() (string, error) { return v.wholeText(MaxText) })
}
