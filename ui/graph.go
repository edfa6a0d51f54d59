package ui

import (
	"cmp"
	"image"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"cairn/app/browse/panes"
	"cairn/app/browse/view"
)

// graph shows the picture of all stacks. It is a list whose rows lie in boxes.
type graph struct {
	list
	picture *panes.Picture
	origin  image.Point // The pixel of the picture at the top left corner.
	zoom    float32
	onBar   bool // The last press was on a scroll bar, so a drag does not pan.
}

const graphLine = 18

func newGraph(w *window) *graph {
	g := &graph{zoom: 1}
	g.model, g.picture, g.ground = &g.empty, &panes.Picture{List: &g.empty}, onPaper
	g.init(g, w, g.paintBoxes)
	return g
}

// show binds a picture, or for nil none.
func (g *graph) show(picture *panes.Picture) {
	g.picture = cmp.Or(picture, &panes.Picture{List: &g.empty})
	g.bind(g.picture.List)
}

// TypedKey implements fyne.Focusable.
func (g *graph) TypedKey(event *fyne.KeyEvent) {
	switch event.Name {
	case fyne.KeyLeft:
		g.window.act(func() { g.picture.Step(-1) })
	case fyne.KeyRight:
		g.window.act(func() { g.picture.Step(1) })
	default:
		g.list.TypedKey(event)
	}
}

// Scrolled implements fyne.Scrollable.
func (g *graph) Scrolled(event *fyne.ScrollEvent) {
	if g.window.held()&fyne.KeyModifierControl == 0 {
		g.pan(fyne.NewDelta(2*event.Scrolled.DX, 2*event.Scrolled.DY))
		return
	}
	// Zooms are whole tenths, as each has its own glyphs. What is under the pointer stays there.
	const smallest, largest = 0.4, 2
	zoom, at := max(smallest, min(whole(10*g.zoom+event.Scrolled.DY/wheelNotch)/10, largest)), g.pixel(event.Position)
	g.origin = g.origin.Add(at).Mul(int(whole(10 * zoom))).Div(int(whole(10 * g.zoom))).Sub(at)
	g.zoom = zoom
	g.Refresh()
}

// Dragged implements fyne.Draggable.
func (g *graph) Dragged(event *fyne.DragEvent) {
	if g.onBar {
		g.list.Dragged(event)
	} else {
		g.pan(event.Dragged)
	}
}

// MouseDown implements desktop.Mouseable.
func (g *graph) MouseDown(event *desktop.MouseEvent) {
	g.onBar = g.barAt(g.pixel(event.Position)) != nil
	g.list.MouseDown(event)
}

func (g *graph) pan(by fyne.Delta) {
	g.origin = g.origin.Sub(g.pixel(fyne.NewPos(by.DX, by.DY)))
	g.Refresh()
}

func (g *graph) paintBoxes(p *painter) {
	boxes, bounds := g.picture.Boxes, p.canvas.Rect
	if len(boxes) == 0 || g.model.Len() <= boxes[len(boxes)-1].Row {
		g.paintRows(p) // They say what is being waited for.
		return
	}
	scale := p.scale
	p.scale *= g.zoom
	cell, pad := image.Pt(p.width(view.Plain.Cell("0")), p.px(graphLine)), p.px(2*margin)
	scaled := func(at image.Point) image.Point { return image.Pt(pad+at.X*cell.X, pad+at.Y*cell.Y) }
	areaOf := func(box panes.Box) image.Rectangle {
		return image.Rectangle{Min: scaled(box.Area.Min), Max: scaled(box.Area.Max)}.Sub(g.origin)
	}
	for _, box := range boxes {
		if line := g.model.Cursor - box.Row; g.model.Reveal != view.Stay && line >= 0 && line < box.Area.Dy() {
			wanted := areaOf(box).Inset(-pad)
			g.origin.X += min(wanted.Min.X, max(0, wanted.Max.X-bounds.Max.X))
			g.origin.Y += min(wanted.Min.Y+line*cell.Y, max(min(0, wanted.Min.Y), wanted.Max.Y-bounds.Max.Y))
		}
	}
	most := scaled(g.picture.Area.Max).Add(image.Pt(pad, pad)).Sub(bounds.Max)
	g.origin, g.model.Reveal = image.Pt(max(0, min(g.origin.X, most.X)), max(0, min(g.origin.Y, most.Y))), view.Stay

	p.fill(bounds, p.paper)
	g.rows = nil
	for _, box := range boxes {
		if box.Parent >= 0 {
			connect(p, areaOf(boxes[box.Parent]), areaOf(box), cell)
		}
	}
	for _, box := range boxes {
		if area := areaOf(box); area.Overlaps(bounds) {
			g.paintBox(p, box, area, cell)
		}
	}
	p.scale = scale
	scrollTo := func(coordinate *int) func(int) {
		return func(start int) {
			*coordinate = start
			g.Refresh()
		}
	}
	g.bars[0] = paintBar(p, false, g.origin.Y, bounds.Dy(), bounds.Dy()+most.Y, scrollTo(&g.origin.Y))
	g.bars[1] = paintBar(p, true, g.origin.X, bounds.Dx(), bounds.Dx()+most.X, scrollTo(&g.origin.X))
}

// connect draws the line from under a caller's box, across and down, into the side of a callee's.
func connect(p *painter, from, to image.Rectangle, cell image.Point) {
	corners := []image.Point{{from.Min.X + cell.X, from.Max.Y}, {to.Min.X - 2*cell.X, from.Max.Y + cell.Y/2}, {to.Min.X, to.Min.Y + cell.Y/2}}
	for i, end := range corners[1:] {
		start, thick := corners[i], p.px(1.5)
		p.fill(image.Rect(start.X, start.Y, start.X+thick, end.Y), p.thumb)
		p.fill(image.Rect(start.X, end.Y, end.X+thick, end.Y+thick), p.thumb)
	}
}

func (g *graph) paintBox(p *painter, box panes.Box, area image.Rectangle, cell image.Point) {
	edge, title := p.thumb, p.header
	if box.Crashed {
		edge, title = p.tones[view.Danger], p.alarm
	}
	p.outline(area.Inset(-p.px(1)), p.panel, edge)
	line := area
	line.Max.Y = line.Min.Y + cell.Y
	p.fill(line, title)
	for i := range box.Area.Dy() {
		painted := paintedRow{index: box.Row + i, area: line.Add(image.Pt(0, i*cell.Y))}
		row := g.model.Row(painted.index)
		g.paintGround(p, row, painted)
		text := painted.area
		text.Min.X, text.Max.X = text.Min.X+cell.X, text.Max.X-cell.X+1
		p.put(row.Cells[0], text, column{kind: nameText})
		g.rows = append(g.rows, painted)
	}
}
