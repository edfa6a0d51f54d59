//go:build !ci

package ui

import (
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"sync"
	"time"

	"fyne.io/fyne/v2"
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
	d.lock.Lock()
	if d.woken = true; d.asleep {
		glfw.PostEmptyEvent()
	}
	d.lock.Unlock()
	fyne.Do(func() {
		if onDrawingThread() {
			answer()
		}
	})
}

const (
	wakefulness = 500 * time.Millisecond // How long Fyne has, after an event, for what follows from it.
	longestNap  = time.Second            // Fyne's own goroutines, such as the one that watches the desktop's theme, cannot wake it.
	frame       = time.Second / 50
)

// rest lets the drawing thread sleep while nothing happens, where Fyne would poll sixty times a second.
func (d *display) rest(still func() bool) {
	for awake := wakefulness; ; {
		time.Sleep(awake)
		awake = wakefulness
		fyne.DoAndWait(func() {
			if began := time.Now(); onDrawingThread() && still() && d.sleep() && time.Since(began) >= longestNap {
				awake = frame
			}
		})
	}
}

// sleep waits for an event or an answer, unless an answer may still have to be drawn.
func (d *display) sleep() bool {
	d.lock.Lock()
	slept := !d.woken
	d.asleep, d.woken = slept, false
	d.lock.Unlock()
	if slept {
		glfw.WaitEventsTimeout(longestNap.Seconds())
	}
	d.lock.Lock()
	defer d.lock.Unlock()
	d.asleep = false
	return slept
}
