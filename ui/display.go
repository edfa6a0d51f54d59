package ui

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"reflect"
	"strings"
	"sync"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver"
	"github.com/go-gl/glfw/v3.3/glfw"
	"golang.org/x/sys/unix"
)

// display is the connection to the desktop, through the library that Fyne uses too.
type display struct {
	lock   sync.Mutex
	asleep bool // The drawing thread is in sleep.
	woken  bool // There has been an answer since it last was.
}

// openDisplay tries what Fyne is about to do, since Fyne crashes where that fails.
func openDisplay() (*display, error) {
	name := os.Getenv("DISPLAY")
	if name == "" && os.Getenv("WAYLAND_DISPLAY") == "" {
		return nil, errors.New("there is no display (DISPLAY is not set)")
	}
	// GLFW's binding logs a failure to connect, and returns no error.
	var logged strings.Builder
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged)
	if glfw.Init() != nil || strings.Contains(logged.String(), "X11:") || strings.Contains(logged.String(), "Wayland:") {
		return nil, fmt.Errorf("the display %q cannot be opened", name)
	}
	glfw.WindowHint(glfw.Visible, glfw.False)
	defer glfw.DefaultWindowHints()
	probe, _ := glfw.CreateWindow(1, 1, "", nil, nil)
	if probe == nil {
		return nil, fmt.Errorf("the display %q has no OpenGL", name)
	}
	probe.Destroy()
	return &display{}, nil
}

// onDrawingThread is false once Fyne has stopped, when it runs what it is handed on the caller's own thread.
func onDrawingThread() bool { return unix.Gettid() == unix.Getpid() }

// dispatch runs an answer on the drawing thread, unless the window has closed.
func (d *display) dispatch(answer func()) {
	d.wake()
	fyne.Do(func() {
		if onDrawingThread() {
			answer()
		}
	})
}

func (d *display) wake() {
	d.lock.Lock()
	defer d.lock.Unlock()
	d.woken = true
	if d.asleep {
		glfw.PostEmptyEvent()
	}
}

const (
	wakefulness = 500 * time.Millisecond // How long Fyne has, after an event, for what follows from it.
	frame       = time.Second / 50       // How long it has between naps.
	// Fyne's own goroutines, such as the one that watches the desktop's theme, cannot end a nap. Naps grow while nothing happens.
	shortestNap, longestNap = time.Second, 8 * time.Second
)

// rest lets the drawing thread sleep while nothing happens, where Fyne would poll sixty times a second.
func (d *display) rest(canvas fyne.Canvas) {
	go d.quitOnSignal()
	awake, nap := wakefulness, shortestNap
	for {
		time.Sleep(awake)
		fyne.DoAndWait(func() {
			if !onDrawingThread() {
				return
			}
			_, hasCaret := canvas.Focused().(*field)
			blinking := hasCaret && fyne.CurrentApp().Settings().ShowAnimations()
			if !blinking && d.sleep(nap) {
				awake, nap = frame, min(2*nap, longestNap)
			} else {
				awake, nap = wakefulness, shortestNap
			}
			keepAttached(canvas)
		})
	}
}

// keepAttached renews Fyne's record of the canvas that each object in view is on. Fyne 2.7.1 does so only while nothing is drawn.
// In a busy window it forgets what has not changed for a minute, and then that menu does not open, or that field takes no click.
func keepAttached(canvas fyne.Canvas) {
	walk := reflect.ValueOf(canvas).MethodByName("WalkTrees") // Its parameters have a type that is internal to Fyne.
	visitor := walk.Type().In(0)
	renew := reflect.MakeFunc(visitor, func(args []reflect.Value) []reflect.Value {
		node := args[0].Interface().(interface{ Obj() fyne.CanvasObject })
		fyne.CurrentApp().Driver().CanvasForObject(node.Obj())
		return nil
	})
	walk.Call([]reflect.Value{renew, reflect.Zero(visitor)})
}

// quitOnSignal does what Fyne would, which cannot wake the drawing thread, and may not be listening yet.
func (d *display) quitOnSignal() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGINT, unix.SIGTERM)
	<-signals
	d.dispatch(fyne.CurrentApp().Driver().Quit)
}

// sleep waits for an event or an answer, unless an answer may still have to be drawn. It reports whether none came.
func (d *display) sleep(nap time.Duration) bool {
	d.lock.Lock()
	sleepy := !d.woken
	d.asleep, d.woken = sleepy, false
	d.lock.Unlock()
	if !sleepy {
		return false
	}
	began := time.Now()
	glfw.WaitEventsTimeout(nap.Seconds())
	d.lock.Lock()
	defer d.lock.Unlock()
	d.asleep = false
	return time.Since(began) >= nap
}

// hearSideButtons has the mouse's Back and Forward buttons retrace, which Fyne does not tell apart.
// Only while Fyne paints can GLFW say which window is its own.
func hearSideButtons(w *window) {
	native := glfw.GetCurrentContext()
	if native == nil {
		return
	}
	w.onPainted = nil
	var fynes glfw.MouseButtonCallback
	fynes = native.SetMouseButtonCallback(func(native *glfw.Window, button glfw.MouseButton, action glfw.Action, held glfw.ModifierKey) {
		by, isSide := map[glfw.MouseButton]int{glfw.MouseButton4: -1, glfw.MouseButton5: 1}[button]
		if !isSide {
			fynes(native, button, action, held)
		} else if action == glfw.Press && w.Canvas().Overlays().Top() == nil {
			w.act(w.in(func(s *session) { s.Retrace(by) }))
		}
	})
}

// portalName names the window as the desktop's portal wants it, so that a dialog stays in front of it. It may be "".
func (w *window) portalName() (name string) {
	if native, is := w.Window.(driver.NativeWindow); is {
		native.RunNative(func(context any) {
			if x11, is := context.(driver.X11WindowContext); is {
				name = fmt.Sprintf("x11:%x", x11.WindowHandle)
			}
		})
	}
	return name
}
