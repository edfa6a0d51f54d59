package ui

import (
	"bytes"
	"image"
	"strings"
	"testing"

	"cairn/app/browse/panes"
	"cairn/app/browse/view"
	"cairn/app/target"
)

// picture paints on a canvas of some width, and gives the pixels.
func picture(p *painter, width, height int, paint func()) []byte {
	p.canvas = image.NewRGBA(image.Rect(0, 0, width, height))
	paint()
	return p.canvas.Pix
}

// However little of a number is in view, it must not look like a whole one that has only those digits.
func TestACutNumberDoesNotReadAsAnother(t *testing.T) {
	const number = "3735879696"
	u := newUser(t, target.Target{})
	p, l := u.page.list.measurer(), u.page.list
	digit := p.width(view.Plain.Cell("0"))
	last := func(text string) view.Row { return view.Row{Cells: []view.Cell{nil, view.Plain.Cell(text)}} }
	inRow := func(f format) func(string, int) {
		return func(text string, shift int) {
			l.format, l.shift, l.widths = f, shift, make([]int, len(f.columns))
			l.paintRow(p, last(text), &paintedRow{area: p.canvas.Rect})
		}
	}
	for place, paint := range map[string]func(text string, shift int){
		"code":     inRow(describe(panes.Source).format),
		"a column": inRow(format{columns: []column{{share: 0.1}, {}}}),
		"a tab": func(text string, shift int) {
			paintChip(p, chip{cell: view.Plain.Cell(text)}, image.Rect(-shift, 0, 1000, 20), 0)
		},
		"a box": func(text string, shift int) {
			p.write(view.Plain.Cell(text), -shift, image.Rect(-shift, 0, 1000, 20))
		},
	} {
		for width := 6 * digit; width < 16*digit; width++ {
			for shift := 0; shift < 5*digit; shift += digit {
				drawn := func(text string) []byte { return picture(p, width, 20, func() { paint(text, shift) }) }
				whole := drawn(number)
				for n := 1; n < len(number); n++ {
					for _, part := range []string{number[:n], strings.Repeat(" ", n) + number[n:]} {
						if bytes.Equal(whole, drawn(part)) && !showsMark(p, whole) {
							t.Fatalf("in %s of %d pixels, scrolled by %d, %s reads %q", place, width, shift, number, part)
						}
					}
				}
			}
		}
	}
}

// showsMark reports whether a picture of plain text has another tone in it, which is that of an ellipsis.
func showsMark(p *painter, pixels []byte) bool {
	plain := p.tones[view.Plain]
	for at := 0; at < len(pixels); at += 4 {
		if alpha := int(pixels[at+3]); alpha > 64 && abs(int(pixels[at])*255/alpha-int(plain.R)) > 32 {
			return true
		}
	}
	return false
}

func abs(n int) int { return max(n, -n) }

func TestEachCutEdgeHasItsMark(t *testing.T) {
	p := newUser(t, target.Target{}).page.list.measurer()
	digit := p.width(view.Plain.Cell("0"))
	for _, c := range []struct {
		x, width int
		want     string
	}{{0, 10, "3735879696"}, {0, 5, "3735…"}, {-3, 10, "…879696"}, {-3, 5, "…879…"}, {-20, 5, "…"}} {
		if got, _ := p.trim(view.Plain.Cell("3735879696"), c.x*digit, 0, c.width*digit); got.String() != c.want {
			t.Errorf("from column %d in %d it reads %q, want %q", c.x, c.width, got, c.want)
		}
	}
}

func TestASentenceCutAtTheBottomShowsAMark(t *testing.T) {
	l := newUser(t, target.Target{}).desk.banner
	p := l.measurer()
	drawn := func(text string) []byte {
		row := view.Row{Wrap: true, Cells: []view.Cell{view.Plain.Cell(text)}}
		return picture(p, 200, 22, func() { l.paintRow(p, row, &paintedRow{area: p.canvas.Rect}) })
	}
	if showsMark(p, drawn("3735879696")) || !showsMark(p, drawn(strings.Repeat("3735879696", 4))) {
		t.Error("the mark is not on the sentence that was cut, and on that alone")
	}
}

func TestCharactersInNoFontLookDifferent(t *testing.T) {
	p := newUser(t, target.Target{}).page.list.measurer()
	drawn := func(text string) []byte {
		return picture(p, 200, 20, func() { p.write(view.Cell{{Text: text}}, 0, p.canvas.Rect) })
	}
	if bytes.Equal(drawn("\U000d0001"), drawn("\U000d0002")) {
		t.Error("two characters look alike")
	}
}
