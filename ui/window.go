package ui

import (
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"

	"cairn/app/browse"
	"cairn/app/browse/panes"
	"cairn/app/browse/settings"
	"cairn/app/browse/work"
)

// window shows a workspace. Widgets keep no state of the model's: after every change, refresh binds them all again.
type window struct {
	fyne.Window
	model           *browse.Workspace
	look            *look
	toolbar, status *strip
	tips            *tips
	surfaces        []*surface
	clicks          clicks
	page            *page
	desk            *desk
	prompt          *prompt
	menus           *menus
	answers         chan func() // Of background work.
	busy            bool        // An action or a refresh is under way.

	held      func() fyne.KeyModifier     // Fyne's key and wheel events do not say.
	after     func(time.Duration, func()) // Runs something on the drawing thread, later.
	onPainted func()
}

// frameLayout keeps the window from becoming so small that the panes are of no use.
type frameLayout struct{ arrangement }

// MinSize implements fyne.Layout.
func (frameLayout) MinSize([]fyne.CanvasObject) fyne.Size { return fyne.NewSize(640, 400) }

func newWindow(application fyne.App, dispatch work.Dispatcher, settingsPath string) *window {
	w := &window{Window: application.NewWindow("Cairn"), answers: make(chan func(), 1<<12)}
	w.model = browse.New(func(answer func()) {
		w.answers <- answer
		dispatch(func() {
			if len(w.answers) > 0 {
				w.refresh()
			}
		})
	}, application.Clipboard().SetContent, settingsPath)
	w.held = func() fyne.KeyModifier { return 0 }
	if keyboard, has := application.Driver().(desktop.Driver); has {
		w.held = keyboard.CurrentKeyModifiers
	}
	w.after = func(wait time.Duration, do func()) { time.AfterFunc(wait, func() { dispatch(do) }) }
	w.look = newLook(&w.model.Settings, newSystemFonts(w.model.Jobs, w.redrawGlyph))
	application.Settings().SetTheme(w.look)
	w.tips = newTips(w)
	w.toolbar, w.status, w.page, w.desk, w.prompt = newStrip(w), newStrip(w), newPage(w), newDesk(w), newPrompt(w)
	w.menus = newMenus(w)
	w.SetMainMenu(w.menus.bar)
	w.SetPadded(false)
	w.SetContent(container.New(frameLayout{w.arrange}, w.toolbar, w.page.Container, w.desk.Container, w.status, w.tips.inWindow))
	w.Resize(fyne.NewSize(w.model.Settings.Width, w.model.Settings.Height))
	w.SetOnDropped(func(_ fyne.Position, dropped []fyne.URI) { w.drop(dropped) })
	w.Canvas().SetOnTypedKey(func(event *fyne.KeyEvent) { w.act(func() { w.pressed(event.Name) }) })
	w.SetCloseIntercept(w.quit)
	w.refresh()
	return w
}

// redrawGlyph has a character drawn anew wherever it shows.
func (w *window) redrawGlyph(char rune) {
	for _, face := range w.look.faces {
		delete(face.glyphs, char)
	}
	for _, s := range w.surfaces {
		s.Refresh()
	}
}

func (w *window) drop(dropped []fyne.URI) {
	var paths []string
	for _, uri := range dropped {
		paths = append(paths, uri.Path())
	}
	w.act(func() { w.model.Open(paths...) })
}

func (w *window) quit() {
	size, dragged := w.Canvas().Size(), w.model.Settings
	w.model.Remember(func(s *settings.Settings) {
		s.Width, s.Height, s.Splits, s.Columns = size.Width, size.Height, dragged.Splits, dragged.Columns
	})
	w.Close()
}

// linger is how long an action waits for its answers, so that it and they are drawn in one frame and the next key finds them there.
const linger = 5 * time.Millisecond

// act runs something that may change the model, and then shows the model.
func (w *window) act(change func()) {
	if w.busy {
		change()
		return
	}
	w.busy = true
	change()
	w.awaitAnswers()
	w.refresh()
}

func (w *window) awaitAnswers() {
	expired := time.After(linger)
	for !w.model.Jobs.Idle() {
		select {
		case answer := <-w.answers:
			answer()
		case <-expired:
			return
		}
	}
}

// refresh shows the model, with the answers that have come.
func (w *window) refresh() {
	w.busy = true
	for range len(w.answers) {
		answer := <-w.answers
		answer()
	}
	w.show()
	w.busy = false
}

func (w *window) withSession(use func(*browse.Session)) {
	if s := w.model.Session(); s != nil {
		use(s)
	}
}

func (w *window) arrange(size fyne.Size) {
	r, bar, browsing := room{size: size}, w.look.zoomed(stripHeight), w.model.Session() != nil
	r.top(bar).give(w.toolbar)
	body := r.top(r.size.Height - bar)
	body.top(lengthIf(browsing, body.size.Height)).give(w.desk.Container)
	body.give(w.page.Container)
	r.give(w.status)
}

func (w *window) show() {
	if title := w.model.Title(); title != w.Title() {
		w.SetTitle(title)
	}
	s := w.model.Session()
	w.showToolbar(s)
	w.showStatus(s)
	w.page.bind(w.model.Page())
	w.desk.bind(s)
	w.arrange(w.Content().Size())
	w.menus.bind(s)
	w.prompt.bind(w.model.Prompt)
	if w.Canvas().Overlays().Top() == nil {
		w.focus(w.wantsFocus(s))
	}
}

// wantsFocus gives the widget that should have the keyboard.
func (w *window) wantsFocus(s *browse.Session) fyne.Focusable {
	if s == nil && w.page.hasGraph && w.Canvas().Focused() == w.page.graph.focusable() {
		return w.page.graph.focusable()
	}
	if s == nil {
		return w.page.list
	}
	switch d := w.desk.dockOf(s.Focus); {
	case s.Variables.Editor != nil:
		return w.desk.editor.field
	case s.Source.Peek.Focused:
		return w.desk.peek.list
	case d == nil:
		return w.desk.banner
	case d.field.Visible() && (w.Canvas().Focused() == d.field || w.Canvas().Focused() == nil && d.asked):
		return d.field
	default:
		return d.body().focusable()
	}
}

func (w *window) focus(target fyne.Focusable) {
	if w.Canvas().Focused() != target {
		w.Canvas().Focus(target)
	}
}

// focusMoved tells the model where Tab or a click has taken the keyboard.
func (w *window) focusMoved(pane panes.ID) {
	if s := w.model.Session(); s != nil && s.Focus != pane && s.Shows(pane) {
		w.act(func() { s.Focus = pane })
	}
}

// visit goes to a pane, and to its field if it asks for something first.
func (w *window) visit(pane panes.ID) {
	w.withSession(func(s *browse.Session) {
		s.Visit(pane)
		w.desk.bind(s)
		if d := w.desk.dockOf(pane); pane == panes.Search {
			d.find()
		} else if d != nil {
			w.focus(d.body().focusable())
		}
	})
}

// find goes to the field of the centre's pane. The graph has none, and gives way to Search.
func (w *window) find() {
	w.withSession(func(s *browse.Session) {
		if s.Centre == panes.Graph {
			w.visit(panes.Search)
			return
		}
		w.visit(s.Centre)
		w.desk.centre.find()
	})
}

// direction is -1 while Shift is held, and otherwise 1.
func (w *window) direction() int {
	if w.held()&fyne.KeyModifierShift != 0 {
		return -1
	}
	return 1
}

// closeFloating takes away all that floats over the panes but one list. A watch that is being typed is kept.
func (w *window) closeFloating(keep *list) {
	w.tips.hide()
	s := w.model.Session()
	if s == nil {
		return
	}
	w.desk.peek.timer.stop()
	if keep != w.desk.peek.list && s.Source.Peek.Shown {
		w.act(s.Source.Peek.Close)
	}
	if editor := s.Variables.Editor; editor != nil && keep != w.desk.editor.choices {
		w.act(editor.Commit)
	}
}
