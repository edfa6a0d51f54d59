package browse

import (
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

	Prose Style = 1 << 6
	Bold  Style = 1 << 7
)

// Tone gives the style without its flags.
func (s Style) Tone() Style { return s &^ (Prose | Bold) }

// Span is a run of text in one style.
type Span struct {
	Text  string
	Style Style
	Link  func() // What a click on it does, if anything.
}

// Span makes text safe to show, whoever wrote it, and gives it the style.
func (s Style) Span(text string) Span { return Span{Text: engine.Printable(text), Style: s} }

func (s Style) spanf(format string, args ...any) Span { return s.Span(fmt.Sprintf(format, args...)) }

// Cell is one span of text as a cell.
func (s Style) Cell(text string) Cell { return Cell{s.Span(text)} }

func (s Span) linked(follow func()) Span {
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

// Fold says whether a row has others beneath it, and whether they show.
type Fold uint8

// The states of a row's fold.
const (
	Leaf Fold = iota
	Closed
	Open
)

func foldOf(open bool) Fold {
	if open {
		return Open
	}
	return Closed
}

// Action is something that the user can choose to do.
type Action struct {
	Label string
	Do    func()
}

// Row is one line of a pane.
type Row struct {
	Cells   []Cell
	Depth   int
	Fold    Fold
	Wrap    bool // Its one cell goes on over as many lines as it needs.
	Current bool // The selected frame stands here.
	Inert   bool // A heading or a gap, which the cursor passes over.

	Select  func() // The cursor has come to it.
	Open    func() // Enter, or a double click.
	Toggle  func() // Opens or closes its fold.
	Remove  func() // The Delete key.
	Actions func() []Action
	up      int    // How many rows above it the one that holds it lies. Zero at the top level.
	whole   string // What it stands for, where its cells do not say that.
}

// String gives the row as text to copy, with nothing shortened.
func (r Row) String() string {
	if r.whole != "" {
		return r.whole
	}
	var cells []string
	for _, cell := range r.Cells {
		if text := strings.TrimSpace(cell.String()); text != "" {
			cells = append(cells, text)
		}
	}
	return strings.Join(cells, "  ")
}

// sentence is a row of running text.
func sentence(spans ...Span) Row { return Row{Cells: []Cell{spans}, Wrap: true} }

// note is a sentence in one tone.
func note(tone Style, text string) Row { return sentence((tone | Prose).Span(text)) }

// offer is a sentence that ends in something to do about it.
func offer(tone Style, text string, action Action) Row {
	if text != "" {
		text += "  "
	}
	row := sentence((tone | Prose).Span(text), (Link | Prose).Span(action.Label).linked(action.Do))
	row.Open = action.Do
	return row
}

func heading(text string) Row { return Row{Cells: []Cell{(Dim | Bold).Cell(text)}, Inert: true} }

func inert(row Row) Row {
	row.Inert = true
	return row
}

// gutter is a line's number or address, behind an arrow if the frame stands there.
func gutter(label string, current bool) Cell {
	if current {
		return Warning.Cell("▶ " + label)
	}
	return Dim.Cell("  " + label)
}
