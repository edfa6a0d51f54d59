package panes

import (
	"strings"

	"cairn/app/browse/work"
	"cairn/app/prose"
	"cairn/engine"
)

// arguments are those of the frames that have come into view, as text.
type arguments struct {
	byFrame map[int]string
	reading *work.Task
}

// argumentsOf gives a frame's arguments. Until they have been read it gives none, and reads them with their neighbours'.
func (p *FramesPane) argumentsOf(stack *engine.Stack, index int) string {
	const batch = 32
	a, style := &p.arguments, p.selection.Style
	text, known := a.byFrame[index]
	if known || a.reading.Running() {
		return text
	}
	read, first := a.byFrame, index-index%batch
	p.Jobs.Start(&a.reading, "", func(t *work.Task) func() {
		var texts []string
		for i := first; i < min(first+batch, stack.Len()) && t.Running(); i++ {
			texts = append(texts, argumentText(frameRef{stack, i, style}.frame()))
		}
		return func() {
			for i, text := range texts {
				read[first+i] = text
			}
			p.Touch()
		}
	})
	return ""
}

// forgetArguments has them read again, for another stack or style.
func (p *FramesPane) forgetArguments() {
	p.arguments.reading.Stop()
	p.arguments.byFrame = map[int]string{}
	p.Touch()
}

func argumentText(frame *engine.Frame) string {
	var pairs []string
	for _, v := range frame.Parameters() {
		text := prose.Clip(v.Text, longestLineValue)
		if v.Unavailable != "" {
			text = "?"
		}
		pairs = append(pairs, v.Name+"="+text)
	}
	if pairs == nil {
		return ""
	}
	return "(" + strings.Join(pairs, ", ") + ")"
}
