// Package dialog is how the model speaks to the user outside the panes: prompts, messages and the clipboard.
package dialog

import (
	"context"
	"errors"
	"strings"

	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/app/prose"
)

// Prompt is a question over the window: rows to choose from or read, under a field if it takes text.
type Prompt struct {
	view.List
	Title    string
	Hint     string // What the field takes. Without one there is no field.
	Text     string
	Selected bool   // Text begins selected, so that typing replaces it.
	Verb     string // What Enter does.
	Columns  int    // Of its rows, if more than two.
	Browse   bool   // A click selects a row, and only a double click chooses it.
	Small    bool   // It is only as tall as its rows, though it has a field.
	OnEdit   func()
	OnSubmit func() // Enter on no row.
	OnTab    func()
}

// Type sets the text of the field.
func (p *Prompt) Type(text string) {
	if text != p.Text {
		p.Text = text
		work.Call(p.OnEdit)
	}
}

// Accept does what Enter does.
func (p *Prompt) Accept() {
	if p.Loading.Running() && p.Hint != "" { // The rows are still those of earlier text.
		p.Loading.Then = p.Accept
	} else if !p.Activate() {
		work.Call(p.OnSubmit)
	}
}

// Suggest has the choices found in the background, whenever the text changes.
func (p *Prompt) Suggest(label string, find func(typed string) (caption string, choices []view.Row)) {
	p.OnEdit = func() {
		typed := strings.TrimSpace(p.Text)
		p.Load(label, func(*work.Task) func() {
			caption, choices := find(typed)
			return func() {
				p.Caption = caption
				p.propose(choices)
			}
		})
	}
}

func (p *Prompt) propose(choices []view.Row) {
	p.Reset(choices...)
	p.PointAtFirst()
}

// Manager holds the one prompt that is showing, and the last message.
type Manager struct {
	Prompt    *Prompt
	Message   string // For the status bar, until the next thing is done.
	Jobs      *work.Group
	Clipboard func(text string)
	Chooser   Chooser       // The desktop's, or nil.
	Folder    func() string // In which a file was last chosen.
	OnChosen  func(folder string)

	choosing *work.Task
}

// Ask shows a prompt, whose work is to run in a group.
func (m *Manager) Ask(p *Prompt, jobs *work.Group) *Prompt {
	m.Dismiss()
	m.Prompt = p
	p.Jobs, p.Cursor = jobs, -1
	work.Call(p.OnEdit)
	return p
}

// Dismiss closes the prompt.
func (m *Manager) Dismiss() {
	if m.Prompt != nil {
		m.Prompt.Loading.Stop()
	}
	m.Prompt = nil
}

// Answer gives the action of closing the prompt and then doing something, or nothing.
func (m *Manager) Answer(do func()) func() {
	return func() {
		m.Dismiss()
		work.Call(do)
	}
}

// Choice gives a row of a prompt that closes it and acts.
func (m *Manager) Choice(do func(), cells ...view.Cell) view.Row {
	return view.Row{Cells: cells, Open: m.Answer(do)}
}

// Confirm says something, and offers actions, or only to close. The first is the one that Enter takes.
func (m *Manager) Confirm(title, text string, actions ...view.Action) {
	if actions == nil {
		actions = []view.Action{{Label: "Close"}}
	}
	rows := []view.Row{view.Remark(view.Plain, text), {Inert: true}}
	for _, action := range actions {
		rows = append(rows, m.Choice(action.Do, view.Link.ProseCell(action.Label)))
	}
	m.Ask(&Prompt{Title: title, Verb: "Choose"}, nil).propose(rows)
}

// Fail says why something could not be done, and offers any next steps.
func (m *Manager) Fail(doing string, err error, next ...view.Action) {
	if !errors.Is(err, context.Canceled) {
		m.Confirm(doing+" failed", prose.SentenceOf(err), next...)
	}
}

// Pick offers actions, which typing narrows.
func (m *Manager) Pick(title string, actions []view.Action) {
	p := &Prompt{Title: title, Hint: "Type to narrow the list", Verb: "Run"}
	p.OnEdit = func() {
		var rows []view.Row
		for _, action := range actions {
			if action.Do != nil && view.ParseQuery(p.Text).Matches(action.Label, action.Key) {
				rows = append(rows, m.Choice(action.Do, view.Plain.ProseCell(action.Label), view.Dim.ProseCell(action.Key)))
			}
		}
		if rows == nil {
			rows = append(rows, view.Remark(view.Dim, "Nothing matches."))
		}
		p.propose(rows)
	}
	m.Ask(p, nil)
}

// ShowText shows a text in full.
func (m *Manager) ShowText(title, text string) {
	if text == "" {
		return
	}
	var pieces []string
	for line := range strings.Lines(text) {
		for len(strings.TrimRight(line, "\r\n")) > view.LongestRow {
			end := prose.CharStart(line, view.LongestRow)
			pieces = append(pieces, line[:end])
			line = line[end:]
		}
		pieces = append(pieces, line)
	}
	p := m.Ask(&Prompt{Title: title, Verb: "Copy all", OnSubmit: m.Answer(func() { m.Copy("the text", text) })}, nil)
	p.ShowLines(pieces, view.DefaultTabWidth, func(i int) view.Row {
		return view.Sentence(view.Span{Text: prose.Displayed(p.Line(i), view.DefaultTabWidth)})
	})
}

// Copy puts text on the clipboard, and says so.
func (m *Manager) Copy(what, text string) {
	if text != "" {
		m.Clipboard(text)
		m.Message = "Copied " + what + "."
	}
}

// CopyAction gives the action of copying a text.
func (m *Manager) CopyAction(what, text string) view.Action {
	return view.Do("Copy "+what, func() { m.Copy(what, text) })
}

// CopyLater is Copy for a text that is written in the background.
func (m *Manager) CopyLater(jobs *work.Group, what string, write func(context.Context) string) {
	jobs.Request("Copying "+what, func(t *work.Task) func() {
		text := write(t)
		return func() { m.Copy(what, text) }
	})
}
