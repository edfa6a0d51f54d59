// Package view is what every pane and dialog is made of: rows of styled text, in a list or a tree that fills in the background.
package view

import (
	"cmp"
	"fmt"
	"strings"

	"cairn/engine"
)

// Style is a tone, which the theme gives a colour, with the flags Prose and Bold. Code is the default.
type Style uint8

// The tones, and the flags that choose a typeface.
const (
	Plain Style = iota
	Dim
	Keyword
	Number
	Quoted
	TypeName
	Callee
	Warning
	Danger
	Link
	Tones // How many there are.

	Spare Style = 1 << 5 // It and what follows are cut before a name is shortened.
	Prose Style = 1 << 6
	Bold  Style = 1 << 7
)

// Tone gives the style without its flags.
func (s Style) Tone() Style { return s &^ (Spare | Prose | Bold) }

// Span is a run of text in one style.
type Span struct {
	Text  string
	Style Style
	Whole string // What the text is short for, if anything.
	Link  func() // What a click on it does, if anything.
}

// Span makes text safe to show, whoever wrote it, and gives it the style.
func (s Style) Span(text string) Span { return Span{Text: engine.Printable(text), Style: s} }

// Spanf is Span with a format.
func (s Style) Spanf(format string, args ...any) Span { return s.Span(fmt.Sprintf(format, args...)) }

// Cell is one span of text as a cell.
func (s Style) Cell(text string) Cell { return Cell{s.Span(text)} }

// Prose is Span in the typeface of sentences.
func (s Style) Prose(text string) Span { return (s | Prose).Span(text) }

// ProseCell is Cell in the typeface of sentences.
func (s Style) ProseCell(text string) Cell { return Cell{s.Prose(text)} }

// Linked gives the span with something for a click to do.
func (s Span) Linked(follow func()) Span {
	s.Link = follow
	return s
}

// Cell is what a row has in one column.
type Cell []Span

func (c Cell) String() string {
	var text strings.Builder
	for _, span := range c {
		text.WriteString(span.Text)
	}
	return text.String()
}

// Whole gives the cell with nothing left out of its spans, and no links.
func (c Cell) Whole() Cell {
	whole := make(Cell, len(c))
	for i, span := range c {
		whole[i] = Span{Text: cmp.Or(span.Whole, span.Text), Style: span.Style}
	}
	return whole
}

// Short is a span that stands for a longer text.
func (s Style) Short(text, whole string) Span {
	span := s.Span(text)
	span.Whole = engine.Printable(whole)
	return span
}

// Fold says whether a row has others beneath it, and whether they show.
type Fold uint8

// The states of a row's fold.
const (
	Leaf Fold = iota
	Closed
	Open
)

// FoldOf gives Open or Closed.
func FoldOf(open bool) Fold {
	if open {
		return Open
	}
	return Closed
}

// Action is something that the user can choose to do. The zero one parts a menu's groups.
type Action struct {
	Label string
	Do    func()
	Key   string // That does it too, if any.
}

// Do gives an action.
func Do(label string, do func()) Action { return Action{Label: label, Do: do} }

// WithKey names the key that does the same.
func (a Action) WithKey(key string) Action {
	a.Key = key
	return a
}

// Groups joins the groups of a menu, but for those that are empty.
func Groups(groups ...[]Action) (actions []Action) {
	for _, group := range groups {
		if len(actions) > 0 && len(group) > 0 {
			actions = append(actions, Action{})
		}
		actions = append(actions, group...)
	}
	return actions
}

// Actions gives a row's Actions, where they cost nothing to make.
func Actions(actions ...Action) func() []Action { return func() []Action { return actions } }

// Row is one line of a pane.
type Row struct {
	Cells   []Cell
	Note    Cell // Follows a line of code. Where the frame stands it is always in view.
	Depth   int
	Fold    Fold
	Wrap    bool // Its one cell goes on over as many lines as it needs.
	Current bool // The selected frame stands here.
	Pointed bool // It has an arrow in the place of a twisty.
	Loose   bool // Its first cell may overflow its column, and does not widen it.
	Button  bool // One click opens it.
	Inert   bool // A heading or a gap, which the cursor passes over.

	Select  func() // The cursor has come to it.
	Open    func() // Enter, or a double click.
	Toggle  func() // Opens or closes its fold.
	Remove  func() // The Delete key.
	Edit    func() // F2.
	Actions func() []Action
	Up      int    // How many rows above it the one that holds it lies. Zero at the top level.
	Whole   string // What it stands for, where its cells do not say that.
}

// String gives the row as text to copy, with nothing shortened.
func (r Row) String() string {
	if r.Whole != "" {
		return r.Whole
	}
	var cells []string
	for _, cell := range r.Cells {
		if text := strings.TrimSpace(cell.Whole().String()); text != "" {
			cells = append(cells, text)
		}
	}
	return strings.Join(cells, "  ")
}

// Columns is a row of cells.
func Columns(cells ...Cell) Row { return Row{Cells: cells} }

// Sentence is a row of running text.
func Sentence(spans ...Span) Row { return Row{Cells: []Cell{spans}, Wrap: true} }

// Note is a sentence in one tone.
func Note(tone Style, text string) Row { return Sentence(tone.Prose(text)) }

// Remark is a note that the cursor passes over.
func Remark(tone Style, text string) Row {
	return Row{Cells: []Cell{tone.ProseCell(text)}, Wrap: true, Inert: true}
}

// Offer is a sentence that ends in something to do about it.
func Offer(tone Style, text string, action Action) Row {
	if text != "" {
		text += "  "
	}
	return Row{Cells: []Cell{{tone.Prose(text), Link.Prose(action.Label).Linked(action.Do)}}, Wrap: true, Open: action.Do}
}
