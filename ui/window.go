package ui

import (
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"cairn/app/browse"
	"cairn/app/browse/panes"
	"cairn/app/browse/settings"
	"cairn/app/browse/view"
	"cairn/app/browse/work"
)

// window shows a workspace. Widgets keep no state of the model's: after every change, refresh binds them all again.
type window struct {
	fyne.Window
	model        *browse.Workspace
	look         *look
	tabs, status *strip
	page         *page
	desk         *desk
	prompt       *prompt
	menus        *menus
	answers      chan func() // Of background work.
	busy         bool        // An action or a refresh is under way.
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
	w.look = newLook(&w.model.Settings)
	application.Settings().SetTheme(w.look)
	w.tabs, w.status, w.page, w.desk, w.prompt = newStrip(w), newStrip(w), newPage(w), newDesk(w), newPrompt(w)
	w.menus = newMenus(w)
	w.SetMainMenu(w.menus.bar)
	w.SetPadded(false)
	w.SetContent(container.New(frameLayout{w.arrange}, w.tabs, w.page.Container, w.desk.Container, w.status))
	w.Resize(fyne.NewSize(w.model.Settings.Width, w.model.Settings.Height))
	w.SetOnDropped(func(_ fyne.Position, dropped []fyne.URI) { w.drop(dropped) })
	w.Canvas().SetOnTypedKey(func(event *fyne.KeyEvent) { w.act(func() { w.pressed(event.Name) }) })
	w.SetCloseIntercept(w.quit)
	w.refresh()
	return w
}

func (w *window) drop(dropped []fyne.URI) {
	var paths []string
	for _, uri := range dropped {
		paths = append(paths, uri.Path())
	}
	w.act(func() { w.model.Open(paths...) })
}

func (w *window) quit() {
	size, splits := w.Canvas().Size(), w.model.Settings.Splits
	w.model.Remember(func(s *settings.Settings) { s.Width, s.Height, s.Splits = size.Width, size.Height, splits })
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
	r.top(lengthIf(len(w.tabs.left) > 0, bar)).give(w.tabs)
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
	w.showTabs()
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
	if s == nil {
		return w.page.list
	}
	switch d := w.desk.dockOf(s.Focus); {
	case d == nil:
		return w.desk.banner
	case w.Canvas().Focused() == d.field && d.field.Visible():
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
			d.focusField()
			d.field.TypedShortcut(&fyne.ShortcutSelectAll{})
		} else if d != nil {
			w.focus(d.body().focusable())
		}
	})
}

func (w *window) showTabs() {
	var chips []chip
	if tabs := w.model.Tabs; len(tabs) > 1 || len(tabs) == 1 && w.model.Current == nil {
		for _, t := range tabs {
			closer := tab("×", false, func() { w.model.CloseTab(t) })
			chips = append(chips, tab(t.Title(), t == w.model.Current, func() { w.model.Show(t) }), closer)
		}
		chips = append(chips, tab("Start page", w.model.Current == nil, func() { w.model.Show(nil) }))
	}
	w.tabs.focused = true
	w.tabs.set(chips, nil)
}

func (w *window) showStatus(s *browse.Session) {
	status := w.model.Status()
	left := []chip{label(view.Dim, status.Text)}
	if status.Busy {
		left = append(left, button("Cancel", w.model.Cancel))
	}
	var right []chip
	if s != nil && s.Survey.Shortfall != "" {
		right = append(right, chip{cell: view.Warning.ProseCell(s.Survey.Shortfall), tap: func() { w.visit(panes.Modules) }})
	}
	w.status.progress = status.Done
	w.status.set(left, append(right, tab("Commands  F1", false, w.menus.pick)))
}
