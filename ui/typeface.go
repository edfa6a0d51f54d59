package ui

import (
	"image"
	"image/draw"
	"strconv"
	"strings"

	"cairn/app/browse/view"

	"fyne.io/fyne/v2/theme"
	"github.com/go-text/render"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// The sizes of text before zoom.
const (
	codeSize  = 12
	proseSize = 13
)

// phases is at how many positions within a pixel a glyph is drawn.
const phases = 4

// typeface is a font at one size, with every glyph drawn once and kept.
// Fyne shapes and draws each new string afresh, which is too slow for a screen of coloured source.
type typeface struct {
	face   font.Face
	size   float32
	code   *typeface // Has the arrows and marks that the prose font lacks. Nil in the code font itself.
	fonts  *systemFonts
	glyphs map[rune]*glyph
}

type glyph struct {
	advance fixed.Int26_6
	masks   [phases]*image.Alpha // Their bounds are relative to the pen.
	face    font.Face            // Nil for one from the system's fonts.
}

type faceKey struct {
	flags view.Style
	scale float32
}

func (l *look) typeface(style view.Style, scale float32) *typeface {
	key := faceKey{style & (view.Prose | view.Bold), scale}
	if t := l.faces[key]; t != nil {
		return t
	}
	t := &typeface{size: codeSize * scale, fonts: l.fonts, glyphs: map[rune]*glyph{}}
	resource := theme.DefaultTextMonospaceFont()
	if key.flags != 0 {
		resource, t.size, t.code = theme.DefaultTextFont(), proseSize*scale, l.typeface(view.Plain, scale)
		if style&view.Bold != 0 {
			resource = theme.DefaultTextBoldFont()
		}
	}
	// These fonts are built into Fyne, and parse.
	parsed, _ := opentype.Parse(resource.Content())
	t.face, _ = opentype.NewFace(parsed, &opentype.FaceOptions{Size: float64(t.size), DPI: 72})
	l.faces[key] = t
	return t
}

func (t *typeface) glyph(char rune) *glyph {
	if g := t.glyphs[char]; g != nil {
		return g
	}
	advance, found := t.face.GlyphAdvance(char)
	g := &glyph{advance: advance, face: t.face}
	switch {
	case t.code != nil && !found:
		g = t.code.glyph(char)
	case !found:
		g = t.borrow(char)
	case t.code == nil:
		g.advance = fixed.I(advance.Round()) // Code stands on a grid of whole pixels.
	}
	t.glyphs[char] = g
	return g
}

// borrow draws a character from whichever of the system's fonts has it.
func (t *typeface) borrow(char rune) *glyph {
	face := t.fonts.having(char)
	if face == nil {
		return t.escape(char)
	}
	em := int(t.size)
	mask := image.NewAlpha(image.Rect(0, 0, 3*em, 2*em))
	pen := render.Renderer{FontSize: t.size, Color: image.Opaque}
	width := pen.DrawStringAt(string(char), mask, 0, 3*em/2, face)
	mask.Rect = mask.Rect.Sub(image.Pt(0, 3*em/2))
	return &glyph{advance: fixed.I(width), masks: [...]*image.Alpha{mask, mask, mask, mask}}
}

// escape draws the code of a character that no font has. One sign for them all would make different texts look alike.
func (t *typeface) escape(char rune) *glyph {
	code, em := strings.Trim(strconv.QuoteRuneToASCII(char), "'"), int(t.size)
	mask := image.NewAlpha(image.Rect(0, -3*em/2, len(code)*em, em/2))
	pen := font.Drawer{Dst: mask, Src: image.Opaque, Face: t.face}
	pen.DrawString(code)
	return &glyph{advance: fixed.I(pen.Dot.X.Ceil()), masks: [...]*image.Alpha{mask, mask, mask, mask}}
}

// mask gives a glyph's coverage for a pen at x.
func (g *glyph) mask(char rune, x fixed.Int26_6) *image.Alpha {
	phase := (x & 63) * phases / 64
	if g.masks[phase] == nil {
		bounds, drawn, from, _, _ := g.face.Glyph(fixed.Point26_6{X: phase * 64 / phases}, char)
		mask := image.NewAlpha(bounds)
		if drawn != nil {
			draw.Draw(mask, bounds, drawn, from, draw.Src)
		}
		g.masks[phase] = mask
	}
	return g.masks[phase]
}

func (t *typeface) width(text string) (width fixed.Int26_6) {
	for _, char := range text {
		width += t.glyph(char).advance
	}
	return width
}
