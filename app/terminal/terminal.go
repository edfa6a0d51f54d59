// Package terminal colours text and fits it to a width, where it goes to a terminal.
package terminal

import (
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/sys/unix"
)

// Screen is where text goes. Its zero is a file or a pipe, which gets neither colour nor cuts.
type Screen struct {
	Width  int
	Colour bool
}

// Of describes an output. NO_COLOR, or a TERM of "dumb", leaves a terminal without colour.
func Of(out io.Writer) Screen {
	const narrowest, usual = 40, 80
	file, isFile := out.(*os.File)
	if !isFile {
		return Screen{}
	}
	size, err := unix.IoctlGetWinsize(int(file.Fd()), unix.TIOCGWINSZ)
	if err != nil {
		return Screen{}
	}
	if size.Col == 0 { // As on a serial line.
		size.Col = usual
	}
	return Screen{max(int(size.Col), narrowest), os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// Tone is a parameter of the sequence that selects a rendition. The colours are the terminal's own, so they suit its background.
type Tone string

// The tones.
const (
	Plain   Tone = ""
	Bold    Tone = "1"
	Dim     Tone = "2"
	Alarm   Tone = "1;31"
	Green   Tone = "32"
	Yellow  Tone = "33"
	Blue    Tone = "34"
	Magenta Tone = "35"
	Cyan    Tone = "36"
)

// Paint gives printable text in a tone.
func (s Screen) Paint(tone Tone, text string) string {
	if !s.Colour || tone == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(tone) + "m" + text + "\x1b[m"
}

// Fit cuts a text to what is left of a line of which some columns are taken. It always leaves a few.
func (s Screen) Fit(text string, taken int) string {
	const fewest = 16
	room := max(s.Width-taken, fewest)
	if s.Width == 0 || utf8.RuneCountInString(text) <= room {
		return text
	}
	return string([]rune(text)[:room-1]) + "…"
}
