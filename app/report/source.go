package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"cairn/app/prose"
	"cairn/app/terminal"
	"cairn/engine"
)

// culprit gives the program's own frame in which it crashed, or in which a thread of its hang waits, or nil.
func (r *Report) culprit() *engine.Place {
	findings := r.snapshot.Findings()
	if len(findings) > 0 && findings[0].IsHang() && len(findings[0].Evidence) > 0 {
		if e := findings[0].Evidence[0]; slices.Contains(r.threads, e.Thread) || slices.Contains(r.tasks, e.Thread) {
			return e.Thread.Stack().Place(e.Frame)
		}
	}
	if first := r.first(); first != nil && first.Crashed && first.Stack().Len() > 0 {
		return first.Stack().Place(first.Stack().Focus())
	}
	return nil
}

// writeSource writes the lines around the culprit. Without the file, the frames say enough.
func (r *Report) writeSource(w io.Writer) {
	const around, tabWidth, longest = 3, 4, 200
	place := r.culprit()
	if place == nil || place.Line == 0 {
		return
	}
	source, err := r.snapshot.Source(place)
	if err != nil {
		return
	}
	fmt.Fprintf(w, "\n%s\n", r.Screen.Paint(terminal.Dim, engine.Printable(source.Name)))
	if source.Differs != "" {
		fmt.Fprintln(w, r.Screen.Paint(terminal.Bold, engine.Printable(source.Differs)))
	}
	number, digits := 0, len(fmt.Sprint(place.Line+around))
	for text := range strings.Lines(strings.TrimPrefix(string(source.Text), "\uFEFF")) {
		number++
		if number > place.Line+around {
			break
		} else if number < place.Line-around {
			continue
		}
		mark, tone := " ", terminal.Plain
		if number == place.Line {
			mark, tone = ">", terminal.Bold
		}
		text = prose.Displayed(prose.Clip(strings.TrimRight(text, " \t\r\n"), longest), tabWidth)
		fmt.Fprintln(w, r.Screen.Paint(tone, r.Screen.Fit(strings.TrimRight(fmt.Sprintf("%s %*d  %s", mark, digits, number, text), " "), 0)))
	}
}
