package browse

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
	Top     int    // The first row in view. The view keeps it.
	Reveal  Reveal // The view resets it.

	count int
	row   func(int) Row
	work  *task // What is about to replace the rows.
}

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
				l.point(at, Nearest)
				call(row.Select)
				return
			}
		}
	}
}

// Enter selects the row under the cursor, or else the first, once the rows that are on their way have come.
func (l *List) Enter() {
	if l.work.running() && l.Current().Inert && l.Row(0).Inert {
		l.work.then = l.Enter
		return
	}
	l.Move(l.Cursor)
}

// Activate does what Enter does on the cursor's row, and reports whether there was anything to do.
func (l *List) Activate() bool {
	row := l.Current()
	return call(row.Open) || call(row.Toggle)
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
	} else if row.up > 0 {
		l.Move(l.Cursor - row.up)
	}
}

func call(action func()) bool {
	if action != nil {
		action()
	}
	return action != nil
}

func (l *List) point(at int, reveal Reveal) { l.Cursor, l.Reveal = at, reveal }

func (l *List) show(count int, row func(int) Row) {
	l.count, l.row, l.Cursor, l.Notice = count, row, min(l.Cursor, count-1), nil
	l.Version++
}

// showRows replaces the rows, and starts at the top with the cursor on none.
func (l *List) showRows(rows ...Row) {
	l.Top, l.Cursor = 0, -1
	l.keepRows(rows)
}

// keepRows replaces the rows, and leaves the view and the cursor where they are.
func (l *List) keepRows(rows []Row) { l.show(len(rows), func(i int) Row { return rows[i] }) }

// pointAtFirst puts the cursor on the first row that can hold it, and selects nothing.
func (l *List) pointAtFirst() {
	for i := range l.count {
		if !l.row(i).Inert {
			l.point(i, Nearest)
			return
		}
	}
}
