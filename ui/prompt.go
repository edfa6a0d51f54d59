package ui

import (
	"image/color"

	"cairn/app/browse/dialog"
	"cairn/app/browse/view"
	"cairn/app/browse/work"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"
)

// prompt shows the model's question over the window. It is the only dialog, and needs no mouse.
// It is a container, as a widget would lose its renderer, and so its layout and its children, after a minute out of view.
type prompt struct {
	*fyne.Container
	window         *window
	model          *dialog.Prompt
	shade          *shade
	edge           *canvas.Rectangle
	header, footer *strip
	field          *field
	list           *list
}

// shade dims the window behind the prompt, and takes a click beside it.
type shade struct {
	widget.BaseWidget
	window *window
}

// CreateRenderer implements fyne.Widget.
func (s *shade) CreateRenderer() fyne.WidgetRenderer {
	tint := canvas.NewRectangle(color.NRGBA{A: 0x60})
	tint.Resize(s.Size()) // Fyne does not lay out a renderer that replaces an expired one.
	return widget.NewSimpleRenderer(tint)
}

// Tapped implements fyne.Tappable.
func (s *shade) Tapped(event *fyne.PointEvent) {
	// The second click of a double one that opened the prompt must not close it.
	if s.window.countClick(&desktop.MouseEvent{PointEvent: *event, Button: desktop.MouseButtonPrimary}) > 0 {
		s.window.act(s.window.model.Dismiss)
	}
}

const (
	promptWidth  = 780
	promptHeight = 420
)

func newPrompt(w *window) *prompt {
	p := &prompt{
		window: w, header: newStrip(w), footer: newStrip(w), list: newList(w, format{}),
		shade: &shade{window: w}, edge: canvas.NewRectangle(color.Black),
	}
	p.shade.ExtendBaseWidget(p.shade)
	with := func(do func(*dialog.Prompt)) func() {
		return func() {
			if w.model.Prompt != nil {
				do(w.model.Prompt)
			}
		}
	}
	accept := with((*dialog.Prompt).Accept)
	p.field = newField(w, p.list, func(text string) { with(func(m *dialog.Prompt) { m.Type(text) })() })
	p.field.keys = map[fyne.KeyName]func(){
		fyne.KeyEscape: w.model.Dismiss, fyne.KeyReturn: accept, fyne.KeyEnter: accept,
		fyne.KeyTab: with(func(m *dialog.Prompt) { work.Call(m.OnTab) }),
	}
	p.list.onEscape, p.list.onEnter, p.list.onSpace = w.model.Dismiss, accept, func() {}
	p.Container = container.New(arrangement(p.arrange), p.shade, p.edge, p.header, p.field, p.list, p.footer, w.tips.inPrompt)
	return p
}

func (p *prompt) arrange(size fyne.Size) {
	if p.model == nil {
		return
	}
	zoomed, r := p.window.look.zoomed, room{size: size}
	r.give(p.shade)
	r.top(size.Height / 8)
	r = r.centred(min(zoomed(promptWidth), size.Width-2*margin))
	bars, rows := 2*zoomed(stripHeight), zoomed(promptHeight)
	if p.model.Hint == "" || p.model.Small {
		rows = p.list.heightFor(r.size.Width, rows) + lengthIf(p.model.Small, p.field.MinSize().Height)
	}
	r = r.top(min(bars+rows, r.size.Height-margin))
	room{r.at.SubtractXY(1, 1), r.size.AddWidthHeight(2, 2)}.give(p.edge)
	r.top(bars / 2).give(p.header)
	r.top(lengthIf(p.model.Hint != "", p.field.MinSize().Height)).give(p.field)
	r.top(r.size.Height - bars/2).give(p.list)
	r.give(p.footer)
}

func (p *prompt) bind(model *dialog.Prompt) {
	overlays, shown := p.window.Canvas().Overlays(), p.model != nil
	fresh := model != p.model
	if fresh {
		p.window.tips.hide()
	}
	p.model = model
	if model == nil {
		if shown {
			overlays.Remove(p.Container)
			p.list.bind(nil)
			p.footer.set(nil, nil)
		}
		return
	}
	if !shown {
		overlays.Add(p.Container)
		p.field.Refresh() // The theme may have changed since it last showed.
	}
	p.edge.FillColor = p.window.look.palette().thumb
	p.list.format = format{buttons: !model.Browse && model.Lines == nil, tall: model.Lines == nil, columns: promptColumns(model.Columns)}
	p.list.bind(&model.List)
	p.field.bind(model.Text, model.Hint)
	if fresh && model.Selected {
		p.field.TypedShortcut(&fyne.ShortcutSelectAll{})
	}
	p.header.set([]chip{{cell: (view.Plain | view.Bold).Cell(model.Title)}}, nil)
	keyed := func(text, key string, tap func()) chip {
		c := button(text, tap)
		c.cell = append(c.cell, view.Dim.Prose("  "+key))
		return c
	}
	p.footer.set([]chip{label(view.Dim, model.Caption)},
		[]chip{keyed(model.Verb, "Enter", model.Accept), keyed("Close", "Esc", p.window.model.Dismiss)})
	p.Resize(p.window.Canvas().Size())
	p.arrange(p.Size())
	if model.Hint != "" {
		p.window.focus(p.field)
	} else {
		p.window.focus(p.list)
	}
	p.list.focused = true // The field passes it the keys.
}

// promptColumns gives columns as wide as their text, then one that takes the rest, and a remark at the right.
func promptColumns(count int) []column {
	columns := make([]column, max(count, 2))
	for i := range len(columns) - 2 {
		columns[i].share = 0.25
	}
	columns[len(columns)-1] = column{share: 0.35, right: true}
	return columns
}
