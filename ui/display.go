//go:build !ci

package ui

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/go-gl/glfw/v3.3/glfw"
)

// checkDisplay tries what Fyne is about to do, since Fyne crashes where that fails.
func checkDisplay() error {
	name := os.Getenv("DISPLAY")
	if name == "" && os.Getenv("WAYLAND_DISPLAY") == "" {
		return errors.New("there is no display (DISPLAY is not set)")
	}
	// GLFW's binding logs a failed connection and returns no error. Its timer then has no frequency.
	defer log.SetOutput(log.Writer())
	log.SetOutput(io.Discard)
	if glfw.Init() != nil || glfw.GetTimerFrequency() == 0 {
		return fmt.Errorf("the display %q cannot be opened", name)
	}
	glfw.WindowHint(glfw.Visible, glfw.False)
	defer glfw.DefaultWindowHints()
	probe, _ := glfw.CreateWindow(1, 1, "", nil, nil)
	if probe == nil {
		return fmt.Errorf("the display %q has no OpenGL", name)
	}
	probe.Destroy()
	return nil
}
