package ui

import (
	"image"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/test"

	"cairn/app/browse/panes"
	"cairn/app/browse/view"
	"cairn/app/cli"
	"cairn/app/target"
	"cairn/testdata/lab"
)

// asWindow names the variable that has the test program show the real window, which must run on the main thread.
const asWindow = "CAIRN_TEST_WINDOW"

func TestMain(m *testing.M) {
	if os.Getenv("CAIRN_AS_COMMAND") != "" {
		os.Exit(cli.Main(nil))
	}
	if os.Getenv(asWindow) == "" {
		lab.Main(m)
	} else if err := Run(target.Target{Demo: true}, "test"); err != nil {
		log.Fatal(err)
	}
}

// user works the window on Fyne's test driver, and stands in for the loop that runs its answers and paints it.
type user struct {
	testing.TB
	*window
	settingsPath string
	calls        chan func() // For the drawing thread.
	holding      fyne.KeyModifier
	waiting      []func()      // Until the pointer has rested.
	hasty        bool          // It does not wait for background work.
	longest      time.Duration // Of the things that the drawing thread has done.
}

func newUser(t testing.TB, launch target.Target) *user {
	return returningUser(t, filepath.Join(t.TempDir(), "settings.json"), launch)
}

// returningUser opens a window with the settings that another has left.
func returningUser(t testing.TB, settingsPath string, launch target.Target) *user {
	t.Setenv("DEBUGINFOD_URLS", "")
	u := &user{TB: t, calls: make(chan func(), 1<<16), settingsPath: settingsPath}
	u.window = newWindow(test.NewTempApp(t), func(answer func()) { u.calls <- answer }, u.settingsPath)
	u.held = func() fyne.KeyModifier { return u.holding }
	u.after = func(_ time.Duration, do func()) { u.waiting = append(u.waiting, do) }
	t.Cleanup(u.closeAll)
	u.do(func() { u.act(func() { u.model.Launch(launch) }) })
	return u
}

func (u *user) closeAll() {
	for u.hasty = false; len(u.model.Tabs) > 0 || !u.model.Jobs.Idle(); {
		u.do(func() {
			u.act(func() {
				if len(u.model.Tabs) > 0 {
					u.model.CloseTab(u.model.Tabs[0])
				}
			})
		})
	}
}

func (u *user) timed(step func()) {
	began := time.Now()
	step()
	u.longest = max(u.longest, time.Since(began))
}

// open opens a core or a folder, as a drop does.
func (u *user) open(path string) { u.do(func() { u.act(func() { u.model.Open(path) }) }) }

// do makes an input, and runs the loop until the window has answered it.
func (u *user) do(input func()) {
	u.timed(input)
	u.until(func() bool { return len(u.calls) == 0 && (u.hasty || u.model.Jobs.Idle()) })
}

func (u *user) until(done func() bool) {
	for !done() {
		select {
		case answer := <-u.calls:
			u.timed(answer)
		case <-time.After(5 * time.Minute):
			u.Fatalf("the window is still waiting for: %s", u.model.Status().Text)
		}
	}
	idle := u.model.Jobs.Idle()
	u.timed(u.paint)
	if idle && !u.model.Jobs.Idle() { // Painting has asked for more.
		u.until(u.model.Jobs.Idle)
	}
}

// paint paints every surface in view.
func (u *user) paint() {
	var walk func(fyne.CanvasObject)
	walk = func(object fyne.CanvasObject) {
		if object == nil || !object.Visible() {
			return
		}
		switch o := object.(type) {
		case *fyne.Container:
			for _, child := range o.Objects {
				walk(child)
			}
		case interface{ render(int, int) image.Image }:
			o.render(int(object.Size().Width), int(object.Size().Height))
		}
	}
	walk(u.Content())
	walk(u.Canvas().Overlays().Top())
}

// press presses keys, written as the list of commands writes them, and routes them as Fyne's desktop driver does.
func (u *user) press(keys ...string) {
	for _, key := range keys {
		u.do(func() {
			at := slices.IndexFunc(u.menus.commands, func(c command) bool { return keyText(c.key) == key && c.key.Modifier != 0 })
			focused := u.Canvas().Focused()
			tabbable, _ := focused.(fyne.Tabbable)
			switch {
			case at >= 0:
				u.menus.items[at].Action()
			case key == "Tab" && (tabbable == nil || !tabbable.AcceptsTab()):
				u.Canvas().FocusNext()
			case focused == nil:
				u.Fatalf("nothing has the keyboard for %s", key)
			case strings.HasPrefix(key, "Ctrl+"):
				focused.(fyne.Shortcutable).TypedShortcut(shortcutOf(key))
			default:
				name, shifted := strings.CutPrefix(key, "Shift+")
				if shifted {
					u.holding = fyne.KeyModifierShift
				}
				focused.TypedKey(&fyne.KeyEvent{Name: fyne.KeyName(name)})
				u.holding = 0
			}
		})
	}
}

func (u *user) write(text string) {
	for _, char := range text {
		u.do(func() { u.Canvas().Focused().TypedRune(char) })
	}
}

// command runs a command by its name.
func (u *user) command(name string) {
	u.press("F1")
	u.write(name)
	u.press("Return")
}

func (u *user) listOf(pane panes.ID) *list {
	if d := u.desk.dockOf(pane); d != nil {
		return d.body()
	}
	return u.desk.banner
}

// text gives a row as it reads on the screen.
func text(row view.Row) string {
	var cells []string
	for _, cell := range row.Cells {
		cells = append(cells, cell.String())
	}
	cells = append(cells, row.Note.String())
	return strings.Join(strings.Fields(strings.Join(cells, " ")), " ")
}

// visible gives the rows that a list has painted.
func visible(l *list) (rows []string) {
	for _, painted := range l.rows {
		rows = append(rows, text(l.model.Row(painted.index)))
	}
	return rows
}

// find gives the first painted row, from one on, that has the parts of a pattern between its stars, in order.
func find(l *list, pattern string, from int) int {
	for at, row := range visible(l)[from:] {
		found := true
		for part := range strings.SplitSeq(pattern, "*") {
			if found {
				_, row, found = strings.Cut(row, part)
			}
		}
		if found {
			return from + at
		}
	}
	return -1
}

// seeIn expects rows in view, in order.
func (u *user) seeIn(l *list, patterns ...string) (at int) {
	u.Helper()
	at = -1
	for _, pattern := range patterns {
		at = find(l, pattern, at+1)
		if at < 0 {
			u.Fatalf("no row %q among:\n%s", pattern, strings.Join(visible(l), "\n"))
		}
	}
	return at
}

func (u *user) see(pane panes.ID, patterns ...string) {
	u.Helper()
	u.seeIn(u.listOf(pane), patterns...)
}

func (u *user) seeNo(pane panes.ID, pattern string) {
	u.Helper()
	if l := u.listOf(pane); find(l, pattern, 0) >= 0 {
		u.Fatalf("a row %q among:\n%s", pattern, strings.Join(visible(l), "\n"))
	}
}

// seeCursor expects a pane's cursor on a row, and in view.
func (u *user) seeCursor(pane panes.ID, pattern string) {
	u.Helper()
	l := u.listOf(pane)
	at := slices.IndexFunc(l.rows, func(row paintedRow) bool { return row.index == l.model.Cursor })
	if at < 0 || find(l, pattern, at) != at {
		u.Fatalf("the cursor is on %q, not %q, among:\n%s", text(l.model.Current()), pattern, strings.Join(visible(l), "\n"))
	}
}

// mouse gives an event at a pixel of a widget.
func (u *user) mouse(at image.Point, button desktop.MouseButton) *desktop.MouseEvent {
	position := fyne.NewPos(float32(at.X), float32(at.Y))
	return &desktop.MouseEvent{PointEvent: fyne.PointEvent{Position: position, AbsolutePosition: position}, Button: button, Modifier: u.holding}
}

func (u *user) clickAt(l *list, at image.Point, button desktop.MouseButton) {
	u.clicksAt(l, at, button, 1)
}

// clicksAt makes some clicks in quick succession.
func (u *user) clicksAt(l *list, at image.Point, button desktop.MouseButton, count int) {
	u.clicks = clicks{}
	for range count {
		u.do(func() {
			l.self.(desktop.Mouseable).MouseDown(u.mouse(at, button))
			l.MouseUp(u.mouse(at, button))
		})
	}
	u.clicks = clicks{}
}

func (u *user) dragIn(l *list, from, to image.Point) {
	u.clicks = clicks{}
	u.do(func() { l.MouseDown(u.mouse(from, desktop.MouseButtonPrimary)) })
	u.do(func() { l.Dragged(&fyne.DragEvent{PointEvent: u.mouse(to, 0).PointEvent}) })
	u.do(func() { l.MouseUp(u.mouse(to, desktop.MouseButtonPrimary)) })
}

// pointAt moves the pointer, and lets the time pass that the window waits before it answers.
func (u *user) pointAt(l *list, at image.Point) {
	u.do(func() {
		l.MouseMoved(u.mouse(at, 0))
		waiting := u.waiting
		u.waiting = nil
		for _, do := range waiting {
			do()
		}
	})
}

// on gives a pixel of the first row that fits a pattern.
func (u *user) on(l *list, pattern string) image.Point {
	u.Helper()
	return l.rows[u.seeIn(l, pattern)].area.Min.Add(image.Pt(55, 5))
}

// onText gives the pixel between two texts, where they first stand together in view.
func (u *user) onText(l *list, before, after string) image.Point {
	u.Helper()
	for _, row := range l.rows {
		if at := strings.Index(l.model.Line(row.index), before+after); at >= 0 {
			line := row.text[0]
			return image.Pt(line.xOf(&l.painter, l.model.Column(view.Position{Row: row.index, Offset: at + len(before)}))+1, line.area.Min.Y+5)
		}
	}
	u.Fatalf("no text %q among:\n%s", before+after, strings.Join(visible(l), "\n"))
	return image.Point{}
}

// tap clicks on the chip of a strip that has some text.
func (u *user) tap(s *strip, text string, button desktop.MouseButton) {
	u.Helper()
	live := slices.DeleteFunc(slices.Concat(s.left, s.right), func(c chip) bool { return c.tap == nil })
	at := slices.IndexFunc(live, func(c chip) bool { return strings.Contains(c.cell.String(), text) })
	if at < 0 {
		u.Fatalf("no button %q", text)
	}
	event := u.mouse(s.painter.links[at].area.Min.Add(image.Pt(3, 3)), button)
	u.clicks = clicks{}
	u.do(func() {
		s.MouseDown(event)
		s.MouseUp(event)
		if button == desktop.MouseButtonPrimary {
			s.Tapped(&event.PointEvent)
		}
	})
}

func (u *user) click(pane panes.ID, pattern string) {
	u.Helper()
	l := u.listOf(pane)
	u.clickAt(l, u.on(l, pattern), desktop.MouseButtonPrimary)
}

// unfold clicks on a row's twisty.
func (u *user) unfold(pane panes.ID, pattern string) {
	u.Helper()
	l := u.listOf(pane)
	u.clickAt(l, l.rows[u.seeIn(l, pattern)].twisty.Max.Sub(image.Pt(5, 5)), desktop.MouseButtonPrimary)
}

// choose takes one of the actions of the cursor's row.
func (u *user) choose(action string) {
	u.press("Alt+Enter")
	u.write(action)
	u.press("Return")
}

func (u *user) clipboard() string { return fyne.CurrentApp().Clipboard().Content() }

func (u *user) expect(what, got, want string) {
	u.Helper()
	if !strings.Contains(got, want) {
		u.Fatalf("%s is %q, want %q in it", what, got, want)
	}
}
