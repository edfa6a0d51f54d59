package ui

import (
	"image"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"

	"cairn/app/browse"
	"cairn/app/browse/view"
)

// page is one column of rows under a title: the start page, a folder's crashes, or a family, which has its graph beside them.
type page struct {
	*fyne.Container
	backdrop *surface
	icon     *canvas.Image
	list     *list
	graph    *graph
	hasGraph bool
	title    room
	heading  [2]string
}

const (
	pageWidth   = 860
	titleHeight = 64
)

func newPage(w *window) *page {
	p := &page{backdrop: &surface{}, icon: canvas.NewImageFromResource(icon()), graph: newGraph(w)}
	p.backdrop.init(p.backdrop, w, p.paintTitle)
	columns := []column{{share: 0.5}, {kind: nameText}, {share: 0.3, right: true}}
	p.list = newList(w, format{buttons: true, tall: true, ground: onPaper, columns: columns})
	p.Container = container.New(arrangement(func(size fyne.Size) {
		r, side := room{size: size}, w.look.zoomed(titleHeight)
		r.give(p.backdrop)
		if p.hasGraph {
			whole := r
			r = whole.left(min(size.Width*0.45, w.look.zoomed(pageWidth)))
			whole.give(p.graph)
			r.top(side / 4)
		} else {
			r.top(0).give(p.graph)
			r.top(size.Height / 10)
			r = r.centred(w.look.zoomed(pageWidth))
		}
		p.title = r.top(side)
		p.title.left(margin / 2)
		p.title.left(side).give(p.icon)
		r.top(side / 3)
		r.give(p.list)
	}), p.backdrop, p.icon, p.list, p.graph)
	return p
}

func (p *page) bind(model *browse.Page) {
	if heading := [...]string{model.Title, model.Caption}; heading != p.heading {
		p.heading = heading
		p.backdrop.Refresh()
	}
	p.list.tree = model.Tree
	p.list.bind(&model.List)
	p.graph.show(model.Graph)
	if hasGraph := model.Graph != nil; hasGraph != p.hasGraph {
		p.hasGraph = hasGraph
		p.Refresh()
	}
}

func (p *page) paintTitle(pen *painter) {
	pen.fill(pen.canvas.Rect, pen.paper)
	area := image.Rectangle{Min: p.backdrop.pixel(p.title.at), Max: p.backdrop.pixel(p.title.at.Add(p.title.size))}
	area.Min.X += pen.px(2 * margin)
	upper, lower := area, area
	upper.Max.Y -= area.Dy() / 3
	lower.Min.Y += area.Dy() / 2
	pen.write(pen.shorten((view.Dim|view.Prose).Cell(p.heading[1]), area.Dx(), pathText), area.Min.X, lower)
	large := *pen
	large.scale *= 1.8
	large.write(large.shorten((view.Plain|view.Bold).Cell(p.heading[0]), area.Dx(), pathText), area.Min.X, upper)
}
