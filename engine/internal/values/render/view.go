// Package render makes variables of the values of any language. A language's Reader gives a View of each value;
// the line of text, its limits, the pages of children and their expressions are all made here.
package render

import (
	"cmp"
	"iter"

	"cairn/engine/arch"
	"cairn/engine/internal/values/variable"
)

// Reader describes a value that lies depth levels within a line. Any goroutine may call it, and the functions in its views.
type Reader[V any] func(v V, style variable.Style, depth int) View[V]

// Object is what a value is and where it lies. It is only needed at depth 0.
type Object struct {
	Type    string
	Size    uint64
	Address arch.Addr
	Origin  variable.Origin
}

// View is a value in one of the shapes, or the reason why it cannot be shown. It needs only the fields of its shape.
type View[V any] struct {
	Object
	Err   error
	Shape variable.Shape

	Label, Note string // Before and after the text.
	Text        string // In place of the text that the shape would give.
	Cut         bool   // Text leaves some of the value out.

	Number  string    // A whole number, in decimal.
	Target  arch.Addr // Where it points.
	Pointee func() V  // Nil where there is nothing to open.
	Inner   V         // What is written for a wrapper, and for a pointer with no Text.
	Read    Characters

	Notation *Notation // Nil is C's.
	Len      uint64    // Of the items or characters.
	First    int64     // The subscript of the first element.

	// Items come from At if they can be had in any order, or else from Walk. An item with an error of damage ends a walk.
	At   func(index uint64) Item[V]
	Walk func(start uint64, yield func(Item[V]) bool)
	// Search, if not nil, is a quick walk that leaves out items whose key, or else whose value, is not the one wanted.
	Search func(wanted V, yield func(Item[V]) bool)

	// Elements, if not nil, are the container among items that include others, such as its capacity.
	Elements *View[V]
	// Describe, if not nil, gives the Text. It is apart because expressions need views too, and no text.
	Describe func(style variable.Style, depth int) (text string, cut bool)
	// StandsFor, if not nil, gives what takes the value's place in an expression, though not on the screen.
	StandsFor func() V

	// Parts, if not nil, are children that another language reads.
	Parts variable.Parts

	// Formatted gives what a library's type stands for, which is shown in its place unless the style is raw.
	Formatted func() View[V]
}

// Characters reads up to limit characters as UTF-8, and says whether those are all. With an error, text is what came before it.
type Characters func(limit uint64) (text []byte, whole bool, err error)

// Item is a member, an element, or a map's entry.
type Item[V any] struct {
	Name   string // An element needs none.
	Key    *V
	Value  V
	Base   bool
	Static bool // It is a child, but no part of the line.
}

// Items yields the items from start on.
func (v *View[V]) Items(start uint64) iter.Seq[Item[V]] {
	return func(yield func(Item[V]) bool) {
		if v.Walk != nil {
			v.Walk(start, yield)
		}
		for i := start; v.At != nil && i < v.Len && yield(v.At(i)); i++ {
		}
	}
}

// Notation is how a language writes aggregates, and the way to their members.
type Notation struct {
	Record, Tuple, Sequence, Map Brackets
	Dot, Arrow                   string // Before the name of a member: of an object, and of what a pointer points to.
}

// Brackets stand around an aggregate's items, and around each name or key.
type Brackets struct{ Open, Close, BeforeKey, AfterKey, AfterValue string }

// C is the notation of C and its kin.
var C = Notation{
	Record: Brackets{Open: "{", Close: "}", AfterKey: " = "}, Tuple: Brackets{Open: "{", Close: "}"},
	Map: Brackets{Open: "{", Close: "}", BeforeKey: "[", AfterKey: "] = "}, Sequence: Brackets{Open: "{", Close: "}"},
	Dot: ".", Arrow: "->",
}

func (v *View[V]) notation() *Notation { return cmp.Or(v.Notation, &C) }

func (v *View[V]) brackets() *Brackets {
	n := v.notation()
	return [...]*Brackets{&n.Record, &n.Tuple, &n.Sequence, &n.Map}[v.Shape-variable.Record]
}
