package browse

import "strings"

// Prompt is a question over the window: rows to choose from or read, under a field if it takes text.
type Prompt struct {
	List
	Title   string
	Hint    string // What the field takes. Without one there is no field.
	Text    string
	Verb    string // What Enter does.
	Columns int    // Of its rows, if more than two.
	Tree    bool   // Its rows are to look at: Tab unfolds them, and Enter takes the text.

	owner  *Session // Closing it closes the prompt.
	edited func()
	submit func() // Enter on no row.
	tab    func()
}

// Type sets the text of the field.
func (p *Prompt) Type(text string) {
	if text != p.Text {
		p.Text = text
		call(p.edited)
	}
}

// Accept does what Enter does.
func (p *Prompt) Accept() {
	if p.work.running() && p.Hint != "" { // The rows are still those of earlier text.
		p.work.then = p.Accept
	} else if p.Tree || !p.Activate() {
		call(p.submit)
	}
}

// Complete does what Tab does.
func (p *Prompt) Complete() { call(p.tab) }

func (w *Workspace) ask(p *Prompt) *Prompt {
	w.Dismiss()
	w.Prompt, p.Cursor = p, -1
	call(p.edited)
	return p
}

// Dismiss closes the prompt.
func (w *Workspace) Dismiss() {
	if w.Prompt != nil {
		w.Prompt.work.stop()
	}
	w.Prompt = nil
}

// answer gives the action of closing the prompt and then doing something, or nothing.
func (w *Workspace) answer(do func()) func() {
	return func() {
		w.Dismiss()
		call(do)
	}
}

// choice gives a row of a prompt that closes it and acts.
func (w *Workspace) choice(do func(), cells ...Cell) Row {
	return Row{Cells: cells, Open: w.answer(do)}
}

// showChoices replaces the rows, and proposes the first.
func (p *Prompt) showChoices(rows []Row) {
	p.showRows(rows...)
	p.pointAtFirst()
}

// confirm says something, and offers actions, or only to close. The first is the one that Enter takes.
func (w *Workspace) confirm(title, text string, actions ...Action) {
	if actions == nil {
		actions = []Action{{Label: "Close"}}
	}
	rows := []Row{inert(note(Plain, text)), {Inert: true}}
	for _, action := range actions {
		rows = append(rows, w.choice(action.Do, (Link|Prose).Cell(action.Label)))
	}
	w.ask(&Prompt{Title: title, Verb: "Choose"}).showChoices(rows)
}

func (s *Session) confirm(title, text string, actions ...Action) {
	s.workspace.confirm(title, text, actions...)
	s.workspace.Prompt.owner = s
}

// Entry is one of the things that Pick offers.
type Entry struct {
	Action
	Aside string
}

// Pick offers actions, which typing narrows.
func (w *Workspace) Pick(title string, entries []Entry) {
	p := &Prompt{Title: title, Hint: "Type to narrow the list", Verb: "Run", owner: w.Session()}
	p.edited = func() {
		var rows []Row
		for _, entry := range entries {
			if parseQuery(p.Text).matches(entry.Label, entry.Aside) {
				rows = append(rows, w.choice(entry.Do, (Plain|Prose).Cell(entry.Label), (Dim|Prose).Cell(entry.Aside)))
			}
		}
		p.showChoices(rows)
	}
	w.ask(p)
}

// longestRow is how many bytes of a long line go in one row, so that no row outgrows the view.
const longestRow = 480

// ShowText shows a text in full.
func (w *Workspace) ShowText(title, text string) {
	if text == "" {
		return
	}
	var pieces []string
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		for len(line) > longestRow {
			end := charStart(line, longestRow)
			pieces, line = append(pieces, line[:end]), line[end:]
		}
		pieces = append(pieces, line)
	}
	p := w.ask(&Prompt{Title: title, Verb: "Copy", submit: w.answer(func() { w.Copy("the text", text) })})
	p.show(len(pieces), func(i int) Row { return sentence(Plain.Span(expandTabs(pieces[i]))) })
}
