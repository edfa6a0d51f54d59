package ui

import (
	"image"
	"math"
	"slices"

	"cairn/app/browse/work"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"
)

// surface is a widget that paints itself into one image, and has links.
type surface struct {
	widget.BaseWidget
	self    fyne.Widget // The widget that it is part of.
	window  *window
	paint   func(*painter)
	raster  *canvas.Raster
	painter painter
	density float32 // Pixels in one of Fyne's units.
}

var nowhere = image.Point{X: -1, Y: -1}

func (s *surface) init(self fyne.Widget, w *window, paint func(*painter)) {
	s.self, s.window, s.paint, s.density = self, w, paint, 1
	s.painter = painter{look: w.look, mouse: nowhere, canvas: &image.RGBA{}}
	s.raster = canvas.NewRaster(s.render)
	s.raster.ScaleMode = canvas.ImageScalePixels
	s.ExtendBaseWidget(self)
	w.surfaces = append(w.surfaces, s)
}

// CreateRenderer implements fyne.Widget.
func (s *surface) CreateRenderer() fyne.WidgetRenderer { return widget.NewSimpleRenderer(s.raster) }

// Refresh implements fyne.Widget. The raster's own would look up its canvas, and keep the old picture where Fyne has forgotten that.
func (s *surface) Refresh() { s.window.Canvas().Refresh(s.raster) }

// measurer gives the painter, ready for the theme and the screen.
func (s *surface) measurer() *painter {
	const far = 1000
	pixels, _ := s.window.Canvas().PixelCoordinateForPosition(fyne.NewPos(far, 0))
	s.density = float32(pixels) / far
	s.painter.palette, s.painter.scale = s.window.look.palette(), s.density*s.window.model.Settings.Zoom
	return &s.painter
}

func (s *surface) render(width, height int) image.Image {
	p := s.measurer()
	if bounds := image.Rect(0, 0, max(width, 1), max(height, 1)); bounds != p.canvas.Rect {
		p.canvas = image.NewRGBA(bounds)
	}
	p.links, p.tips = nil, nil
	s.paint(p)
	if s.window.tips.isStale(s) {
		s.window.after(0, s.window.tips.hide) // Not while Fyne walks its objects.
	}
	work.Call(s.window.onPainted)
	return p.canvas
}

// paintNow paints ahead of Fyne, for those who need to know where things will be.
func (s *surface) paintNow() {
	s.measurer()
	size := s.pixel(fyne.NewPos(s.Size().Width, s.Size().Height))
	s.render(size.X, size.Y)
}

// roomOf gives where some pixels lie, if the surface's corner is at origin.
func (s *surface) roomOf(area image.Rectangle, origin fyne.Position) room {
	return room{origin.AddXY(s.units(area.Min.X), s.units(area.Min.Y)), fyne.NewSize(s.units(area.Dx()), s.units(area.Dy()))}
}

func (s *surface) pixel(at fyne.Position) image.Point {
	return image.Pt(int(at.X*s.density), int(at.Y*s.density))
}

func (s *surface) units(pixels int) float32 {
	return float32(math.Ceil(float64(float32(pixels) / s.density)))
}

// linkAt gives the link that was painted last at a point.
func (s *surface) linkAt(at image.Point) link {
	for _, l := range slices.Backward(s.painter.links) {
		if at.In(l.area) {
			return l
		}
	}
	return link{}
}

func (s *surface) tipAt(at image.Point) tip {
	for _, t := range s.painter.tips {
		if at.In(t.area) {
			return t
		}
	}
	return tip{}
}

// hover follows the pointer, which is at a pixel of the surface and a place on the canvas.
func (s *surface) hover(at image.Point, onCanvas fyne.Position) {
	before := s.linkAt(s.painter.mouse).area
	s.painter.mouse = at
	s.window.tips.offer(s, onCanvas)
	if s.linkAt(at).area != before {
		s.Refresh()
	}
}

// MouseIn implements desktop.Hoverable.
func (s *surface) MouseIn(event *desktop.MouseEvent) { s.MouseMoved(event) }

// MouseMoved implements desktop.Hoverable.
func (s *surface) MouseMoved(event *desktop.MouseEvent) {
	s.hover(s.pixel(event.Position), event.AbsolutePosition)
}

// MouseOut implements desktop.Hoverable.
func (s *surface) MouseOut() { s.hover(nowhere, fyne.Position{}) }

// Cursor implements desktop.Cursorable.
func (s *surface) Cursor() desktop.Cursor {
	if s.linkAt(s.painter.mouse).follow != nil {
		return desktop.PointerCursor
	}
	return desktop.DefaultCursor
}
