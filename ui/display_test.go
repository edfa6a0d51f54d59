//go:build !ci

package ui

import (
	"bufio"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"cairn/app/browse/settings"
	"cairn/testdata/lab"
)

// screen is a private X server with the real window on it, showing the demo.
type screen struct {
	*testing.T
	folder string
}

// start runs a program until the test ends.
func (s screen) start(cmd *exec.Cmd) {
	if err := cmd.Start(); err != nil {
		s.Fatalf("%v (make test installs the tools)", err)
	}
	s.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		overdue := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
		defer overdue.Stop()
		_ = cmd.Wait()
	})
}

func newScreen(t *testing.T) screen {
	s := screen{t, t.TempDir()}
	server := exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", "800x600x24", "-fbdir", s.folder, "-nolisten", "tcp", "-noreset")
	output, _ := server.StdoutPipe()
	s.start(server)
	number, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		t.Fatalf("Xvfb did not start: %v", err)
	}
	t.Setenv("DISPLAY", ":"+strings.TrimSpace(number))
	t.Setenv("XDG_CONFIG_HOME", s.folder)
	store := settings.Open(settingsPath(), func(warning string) { t.Fatal(warning) })
	store.Remember(func(s *settings.Settings) { s.Width, s.Height, s.Theme = 800, 600, "light" })
	log, err := os.Create(filepath.Join(s.folder, "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	window := exec.Command(os.Args[0])
	window.Env = append(os.Environ(), asWindow+"=1", "FYNE_CACHE=1s", "FYNE_SCALE=1", "WAYLAND_DISPLAY=", "DBUS_SESSION_BUS_ADDRESS=unix:path="+s.folder+"/none")
	window.Stderr = log
	s.start(window)
	s.await("the demo", s.titled("shop: SIGSEGV - Cairn"))
	s.xdotool("search", "--name", "Cairn", "windowmove", "--sync", "0", "0", "windowfocus", "--sync")
	return s
}

func (s screen) xdotool(args ...string) { lab.Run(s, "/", append([]string{"xdotool"}, args...)...) }

func (s screen) log() string {
	text, _ := os.ReadFile(filepath.Join(s.folder, "log"))
	return string(text)
}

func (s screen) await(what string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) || strings.Contains(s.log(), "Failed to focus") {
			s.Fatalf("%s did not come. The window said:\n%s", what, s.log())
		}
	}
}

func (s screen) titled(title string) func() bool {
	return func() bool { return exec.Command("xdotool", "search", "--onlyvisible", "--name", title).Run() == nil }
}

// green gives that part of a pixel's colour, from the XWD file that Xvfb draws in.
func (s screen) green(x, y int) byte {
	file, err := os.ReadFile(filepath.Join(s.folder, "Xvfb_screen0"))
	if err != nil {
		s.Fatal(err)
	}
	word := func(index int) int { return int(binary.BigEndian.Uint32(file[4*index:])) }
	const headerSize, bytesPerLine, colours, colourSize = 0, 12, 19, 12
	return file[word(headerSize)+word(colours)*colourSize+y*word(bytesPerLine)+4*x+1]
}

// The window is light, but for the shade around a dialog.
func (s screen) showsPanes() bool  { return s.green(795, 3) > 200 }
func (s screen) showsDialog() bool { return !s.showsPanes() && s.green(400, 79) > 200 }

func TestTheRealWindowOutlastsFynesCaches(t *testing.T) {
	core, s := lab.Crash(t, "small.c", "gcc -g -O2").Core, newScreen(t)
	s.await("the first picture", s.showsPanes)
	s.xdotool("key", "F1")
	s.await("a dialog", s.showsDialog)
	s.xdotool("mousemove", "400", "595", "click", "1")
	s.await("the end of the dialog, after a click beside it", s.showsPanes)

	// FYNE_CACHE has what is out of view expire in a second, but Fyne sweeps only every ten, and only if it is drawing.
	for swept := time.Now().Add(12 * time.Second); time.Now().Before(swept); {
		s.xdotool("key", "--delay", "250", "ctrl+Down", "ctrl+Up")
	}

	s.xdotool("key", "ctrl+o")
	s.await("a second dialog", s.showsDialog)
	s.xdotool("type", core)
	s.xdotool("key", "Return")
	s.await("the core whose path was typed", s.titled("small: SIGSEGV - Cairn"))
	s.await("its panes", s.showsPanes)

	s.xdotool("mousemove", "20", "12", "click", "1", "key", "Down", "Return")
	s.await("a dialog from the menu", s.showsDialog)
	if strings.Contains(s.log(), "Fyne error") {
		t.Error(s.log())
	}
}

// copies makes a gesture and presses Ctrl+C until the clipboard has a text. A loaded machine can part a double click.
func (s screen) copies(what string, wanted func(string) bool, gesture ...string) {
	s.Helper()
	s.await(what, func() bool {
		s.xdotool(append(gesture, "key", "ctrl+c", "sleep", "0.5")...)
		text, _ := exec.Command("timeout", "10", "xclip", "-o", "-selection", "clipboard").Output()
		return wanted(string(text))
	})
}

func TestTheRealWindowDragsCopiesAndDoubleClicks(t *testing.T) {
	s := newScreen(t)
	s.await("the first picture", s.showsPanes)
	// The demo's first lines are in view: a comment, an include, a gap and the function that crashed.
	const left, firstLine = "270", 184
	y := func(line int) string { return strconv.Itoa(firstLine + (line-1)*rowHeight) }
	s.copies("a word", func(text string) bool { return text == "static" }, "mousemove", left, y(4), "click", "--repeat", "2", "--delay", "60", "1")
	s.copies("two lines", func(text string) bool { return strings.Contains(text, "customer) {\n    return") && len(text) < 120 },
		"mousemove", "300", y(4), "sleep", "0.1", "mousedown", "1", "sleep", "0.1", "mousemove", "340", y(5), "sleep", "0.1",
		"mousemove", "380", y(5), "sleep", "0.1", "mouseup", "1")

	s.xdotool("key", "ctrl+Down", "alt+f")
	s.copies("the caller", func(text string) bool { return strings.HasPrefix(text, "#1 ") })
	s.copies("the frame before, by the mouse's Back button", func(text string) bool { return strings.HasPrefix(text, "#0 ") }, "click", "8")
}
