package view

import (
	"context"
	"slices"

	"cairn/app/browse/work"
	"cairn/app/prose"
)

// Reveal is how a view should scroll to the cursor.
type Reveal uint8

// The ways to bring the cursor into view.
const (
	Stay Reveal = iota
	Nearest
	Centred // Unless it is well in view already.
)

// List is the rows of a pane, which are made only when they are looked at, and the cursor among them.
type List struct {
	Caption string // What the rows are of.
	Notice  *List  // What must stay in view above them, if anything.
	Cursor  int    // Negative when it is on no row.
	Version int    // Changes with the rows.
	Touches int    // Changes with anything else that shows.
	Top     int    // The first row in view. The view keeps it.
	Reveal  Reveal // The view resets it.

	Jobs    *work.Group // Where its work runs.
	Loading *work.Task  // What is about to replace the rows.

	// Lines is the text of each row's last cell, with any line break, in a list whose text is selected and not its rows.
	Lines []string
	Caret int // A byte of the cursor's line.
	selection
	finder

	count, tabWidth int
	row             func(int) Row
}

// ListOf gives a list of some rows, or nil for none.
func ListOf(rows ...Row) *List {
	if len(rows) == 0 {
		return nil
	}
	return &List{Cursor: -1, count: len(rows), row: func(i int) Row { return rows[i] }}
}

// Touch has the rows painted again.
func (l *List) Touch() { l.Touches++ }

// Len counts the rows.
func (l *List) Len() int { return l.count }

// Row makes a row. Outside the list it is empty and inert.
func (l *List) Row(index int) Row {
	if index < 0 || index >= l.count {
		return Row{Inert: true}
	}
	return l.row(index)
}

// Current is the row under the cursor.
func (l *List) Current() Row { return l.Row(l.Cursor) }

// Move takes the cursor to a row, or to the nearest that can hold it, and selects what is there.
func (l *List) Move(to int) {
	step := 1
	if to < l.Cursor {
		step = -1
	}
	to = max(0, min(to, l.count-1))
	for _, step := range []int{step, -step} {
		for at := to; at >= 0 && at < l.count; at += step {
			if row := l.row(at); !row.Inert {
				l.Deselect()
				l.Point(at, Nearest)
				work.Call(row.Select)
				return
			}
		}
	}
}

// Enter selects the row under the cursor, or else the first, once the rows that are on their way have come.
func (l *List) Enter() {
	if l.Loading.Running() && l.Current().Inert && l.Row(0).Inert {
		l.Loading.Then = l.Enter
		return
	}
	l.Move(l.Cursor)
}

// Activate does what Enter does on the cursor's row, and reports whether there was anything to do.
func (l *List) Activate() bool {
	row := l.Current()
	return work.Call(row.Open) || work.Call(row.Toggle)
}

// Expand opens the cursor's row, or steps into it when it is open.
func (l *List) Expand() {
	switch row := l.Current(); row.Fold {
	case Closed:
		row.Toggle()
	case Open:
		l.Move(l.Cursor + 1)
	}
}

// Collapse closes the cursor's row, or else steps out to the row that holds it.
func (l *List) Collapse() {
	if row := l.Current(); row.Fold == Open {
		row.Toggle()
	} else if row.Up > 0 {
		l.Move(l.Cursor - row.Up)
	}
}

// Point puts the cursor on a row, and selects nothing.
func (l *List) Point(at int, reveal Reveal) { l.Cursor, l.Reveal = at, reveal }

// PointAtFirst is Point for the first row that can hold the cursor.
func (l *List) PointAtFirst() {
	for i := range l.count {
		if !l.row(i).Inert {
			l.Point(i, Nearest)
			return
		}
	}
}

// Show replaces the rows by those that a function makes, and leaves the view and the cursor where they are.
func (l *List) Show(count int, row func(int) Row) {
	l.count, l.row, l.Notice, l.Lines = count, row, nil, nil
	l.selection, l.Found = selection{}, ""
	l.Cursor = min(l.Cursor, count-1)
	l.Version++
}

// ShowLines is Show for lines of text, which are shown with tabs of some width.
func (l *List) ShowLines(lines []string, tabWidth int, row func(int) Row) {
	l.Show(len(lines), row)
	l.Lines, l.tabWidth, l.Caret = lines, tabWidth, 0
}

// ShowCode is Reset for rows whose last cells can be selected as text. The cursor goes to the one that is Current.
func (l *List) ShowCode(rows []Row) {
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = row.Cells[len(row.Cells)-1].String() + "\n"
	}
	l.Top = len(rows) // Far from that one, so that it is centred.
	l.ShowLines(lines, DefaultTabWidth, func(i int) Row { return rows[i] })
	l.Point(max(0, slices.IndexFunc(rows, func(row Row) bool { return row.Current })), Centred)
}

// Update is Show for rows that are made already.
func (l *List) Update(rows []Row) { l.Show(len(rows), func(i int) Row { return rows[i] }) }

// Reset replaces the rows, and starts at the top with the cursor on none.
func (l *List) Reset(rows ...Row) {
	l.Top, l.Cursor = 0, -1
	l.Update(rows)
}

// Load starts the work that replaces the rows. The old rows stay only for a moment.
func (l *List) Load(label string, do work.Func) {
	t := l.Jobs.Start(&l.Loading, label, do)
	t.OnSlow = func() { l.Reset(Note(Dim, label+"…")) }
	t.OnCancel = func() { l.Reset(Cancelled(func() { l.Load(label, do) })) }
}

// LoadRows is Load for a new caption and rows, which show gives to the list.
func (l *List) LoadRows(label string, show func([]Row), read func() (caption string, rows []Row)) {
	l.Load(label, func(*work.Task) func() {
		caption, rows := read()
		return func() {
			l.Caption = caption
			show(rows)
		}
	})
}

// Cancelled is the row that stands for work that the user stopped.
func Cancelled(retry func()) Row { return Offer(Dim, "Cancelled.", Do("Try again", retry)) }

// Stream fills the list with results as a search finds them, until found says that there are enough.
// limits follows the count, to say what the search passes over.
func (l *List) Stream(label, limits string, search func(ctx context.Context, found func(Row) bool)) {
	const mostResults = 1000
	var shown []Row
	show := func(ending string) { l.Update(append(shown, Remark(Dim, ending))) }
	l.Reset()
	l.Caption = ""
	t := l.Jobs.Start(&l.Loading, label, func(t *work.Task) func() {
		count := 0
		search(t, func(row Row) bool {
			t.Post(func() {
				shown = append(shown, row)
				show("Searching…")
			})
			count++
			return count < mostResults && t.Running()
		})
		ending := prose.Counted(count, "result") + "."
		switch count {
		case 0:
			ending = "Nothing matches."
		case mostResults:
			ending = "Stopped at " + ending
		}
		return func() { show(ending + " " + limits) }
	})
	t.OnSlow = func() { show("Searching…") }
	t.OnCancel = func() { show("Cancelled before the end.") }
}
