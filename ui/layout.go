package ui

import (
	"math"

	"fyne.io/fyne/v2"
)

// arrangement is a layout written as one function.
type arrangement func(fyne.Size)

// Layout implements fyne.Layout.
func (a arrangement) Layout(_ []fyne.CanvasObject, size fyne.Size) { a(size) }

// MinSize implements fyne.Layout.
func (arrangement) MinSize([]fyne.CanvasObject) fyne.Size { return fyne.Size{} }

// room is a rectangle that a layout gives away piece by piece. Its edges stay on whole units, so painted pixels stay sharp.
type room struct {
	at   fyne.Position
	size fyne.Size
}

func whole(length float32) float32 { return float32(math.Round(float64(length))) }

func (r *room) top(height float32) room {
	piece := room{r.at, fyne.NewSize(r.size.Width, max(0, min(whole(height), r.size.Height)))}
	r.at.Y, r.size.Height = r.at.Y+piece.size.Height, r.size.Height-piece.size.Height
	return piece
}

func (r *room) left(width float32) room {
	piece := room{r.at, fyne.NewSize(max(0, min(whole(width), r.size.Width)), r.size.Height)}
	r.at.X, r.size.Width = r.at.X+piece.size.Width, r.size.Width-piece.size.Width
	return piece
}

// centred narrows the room to at most a width.
func (r room) centred(width float32) room {
	r.left((r.size.Width - width) / 2)
	return r.left(width)
}

// beside gives a room of at most some size under this one, or over it if it fits only there, within some bounds.
func (r room) beside(size, bounds fyne.Size) room {
	const enough = 160 // What is taller scrolls, so that a tree that grows keeps its side.
	below := bounds.Height - r.at.Y - r.size.Height
	x := whole(max(0, min(r.at.X, bounds.Width-size.Width)))
	if below >= min(size.Height, enough) || below >= r.at.Y {
		return room{fyne.NewPos(x, whole(r.at.Y+r.size.Height)), fyne.NewSize(size.Width, whole(min(size.Height, below)))}
	}
	size.Height = whole(min(size.Height, r.at.Y))
	return room{fyne.NewPos(x, whole(r.at.Y)-size.Height), size}
}

// give puts an object in the room, and hides it if there is none.
func (r room) give(object fyne.CanvasObject) {
	visible := r.size.Width > 0 && r.size.Height > 0
	if visible {
		object.Move(r.at)
		object.Resize(r.size)
	}
	if visible && !object.Visible() {
		object.Show()
	} else if !visible && object.Visible() {
		object.Hide()
	}
}

// lengthIf gives a length, or none.
func lengthIf(shown bool, length float32) float32 {
	if shown {
		return length
	}
	return 0
}
