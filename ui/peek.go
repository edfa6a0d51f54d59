package ui

import (
	"image/color"
	"strings"

	"fyne.io/fyne/v2"

	"cairn/app/browse"
	"cairn/app/browse/panes"
	"cairn/app/browse/view"
	"cairn/app/prose"
)

// peek shows the value of the name that the pointer rests on in Source, in a tree that floats beside it.
type peek struct {
	*list
	timer  timer
	source *list
	word   view.Position // The start of the one under the pointer. Its row is negative for none.
}

var noWord = view.Position{Row: -1}

func raised(p *palette) color.RGBA { return p.raised }

// valueColumns are a name, a value and a type.
var valueColumns = []column{{share: 0.38, kind: typeText}, {}, {share: 0.26, right: true, kind: typeText}}

func newPeek(w *window, source *list) *peek {
	k := &peek{timer: timer{window: w}, source: source, word: noWord}
	k.list = newList(w, format{tree: true, framed: true, ground: raised, columns: valueColumns})
	k.onEscape = k.close
	k.onFocus = func() {
		w.withSession(func(s *browse.Session) { s.Focus, s.Source.Peek.Focused = panes.Source, s.Source.Peek.Shown })
	}
	k.onPoint = func(at view.Position, _ bool) {
		k.timer.stop()
		k.word = noWord
		if at.Row < 0 {
			k.rest()
		}
	}
	return k
}

func (k *peek) close() {
	k.timer.stop()
	k.window.withSession(func(s *browse.Session) { s.Source.Peek.Close() })
}

// point follows the pointer in Source. The value stays for a moment after it leaves the name, so that it can reach the tree.
func (k *peek) point(at view.Position, onText bool) {
	s, word := k.window.model.Session(), noWord
	if s == nil || s.Centre != panes.Source {
		return
	}
	if line := s.Source.Line(at.Row); onText && at.Offset < len(line) && line[at.Offset] != ' ' && line[at.Offset] != '\t' {
		word = at
		if strings.IndexFunc(line[at.Offset:], prose.InWord) == 0 {
			word.Offset = len(strings.TrimRightFunc(line[:at.Offset], prose.InWord))
		}
	}
	if word != k.word {
		k.word = word
		k.rest()
	}
}

func (k *peek) rest() {
	k.timer.start(func() {
		k.window.withSession(func(s *browse.Session) {
			switch peek := &s.Source.Peek; {
			case k.window.Canvas().Overlays().Top() != nil:
			case k.word != noWord:
				k.window.act(func() { s.Source.PeekAt(k.word) })
			default:
				shown := peek.Shown
				peek.Close()
				if shown {
					k.window.refresh()
				}
			}
		})
	})
}

// bind shows the session's value, if it has one. The Source pane's corner is at origin, within some bounds.
func (k *peek) bind(s *browse.Session, origin fyne.Position, bounds fyne.Size) {
	const narrowest, widest, tallest = 240, 680, 380
	if s != nil && (s.Centre != panes.Source || s.Source.Peek.Focused && s.Focus != panes.Source) {
		s.Source.Peek.Close()
	}
	if s == nil || !s.Source.Peek.Shown {
		k.list.bind(nil)
		room{}.give(k.list)
		return
	}
	model, zoomed := &s.Source.Peek, k.window.look.zoomed
	k.list.bind(&model.List)
	anchor := k.source.roomOf(k.source.areaOf(model.From, model.To), origin)
	anchor.at.X -= zoomed(margin + indent)
	width := min(max(k.widthFor(), zoomed(narrowest)), zoomed(widest), bounds.Width)
	anchor.beside(fyne.NewSize(width, k.heightFor(width, zoomed(tallest))), bounds).give(k.list)
}
