package render

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/values/variable"
)

// Printer shows one language's values in a style.
type Printer[V any] struct {
	variable.Style
	Read Reader[V]
}

// Variable makes a value ready to be shown.
func (p Printer[V]) Variable(name string, v V) (shown variable.Variable) {
	var view View[V]
	p.describe(&view, v, 0)
	if view.Err != nil {
		shown = variable.Absent(name, view.Err)
		shown.Type = printable.String(view.Type)
		return shown
	}
	shown = variable.Variable{
		Type: printable.String(view.Type), Text: view.Text, Number: view.Number, Shape: view.Shape, Cut: view.Cut,
		Size: view.Size, Length: view.Len, Origin: view.Origin, Address: view.Address, Target: view.Target,
	}
	if view.Elements != nil {
		shown.Length = view.Elements.Len
	}
	if view.Text == "" || view.Label != "" || view.Note != "" {
		shown.Text, shown.Cut = p.text(&view, 0)
	}
	shown.Text = printable.String(shown.Text)
	p.Bind(&shown, name, v, view.Pointee != nil || (view.Len > 0 && (view.At != nil || view.Walk != nil)), view.Read != nil)
	if view.Parts != nil {
		shown.Parts = view.Parts
	}
	return shown
}

// Bind gives a variable its name, and the value from which its parts and its whole text will be read.
func (p Printer[V]) Bind(shown *variable.Variable, name string, v V, hasParts, isText bool) {
	shown.Name = printable.String(name)
	if hasParts {
		shown.Parts = &parts[V]{Printer: p, value: v, name: name}
	}
	if isText {
		shown.WholeText = p.wholeText(v)
	}
}

func (p Printer[V]) wholeText(v V) func(limit int) (string, error) {
	return func(limit int) (string, error) {
		var view View[V]
		p.describe(&view, v, 0)
		text, _, err := view.Read(uint64(max(limit, 0)))
		return string(text), err
	}
}

func (p Printer[V]) text(view *View[V], depth int) (text string, cut bool) {
	l := lines.Get().(*line)
	defer l.release()
	p.write(l, view, depth)
	return l.String(), l.cut
}

// parts are a value's children. Their view is made only when asked for, as a pointee's type may have to be searched for.
type parts[V any] struct {
	Printer[V]
	value    V
	name     string
	found    lazy.Value[*View[V]]
	indirect bool // They are behind a pointer. It is set with found.
}

// view gives the value's own items. A pointer has those of the aggregate that it points to, or else its pointee as the only one.
func (p *parts[V]) view() *View[V] {
	return p.found.Get(func() *View[V] {
		view := new(View[V])
		p.describe(view, p.value, 0)
		if view.Pointee == nil {
			return view
		}
		pointee := view.Pointee()
		p.describe(view, pointee, 0)
		p.indirect = true
		if view.Err != nil || view.Len == 0 || !view.Shape.IsAggregate() {
			*view = View[V]{Shape: variable.Pointer, Len: 1, At: func(uint64) Item[V] { return Item[V]{Value: pointee} }}
		}
		return view
	})
}

// Pointee gives what a pointer points to as one variable. It is the zero one for any other value.
func (p *parts[V]) Pointee() (none variable.Variable) {
	var view View[V]
	p.describe(&view, p.value, 0)
	if view.Pointee == nil {
		return none
	}
	return p.Variable("", view.Pointee())
}

func (p *parts[V]) Len() int { return int(min(p.view().Len, math.MaxInt)) }

func (p *parts[V]) Page(room []variable.Variable, start, count int) (page []variable.Variable) {
	if start < 0 || count <= 0 || start >= p.Len() {
		return nil
	}
	page = slices.Grow(room[:0], min(count, p.Len()-start, 1024))
	for item := range p.view().Items(uint64(start)) {
		name, step := p.nameOf(&item, start+len(page), p.Style)
		page = append(page, p.Variable(name, item.Value))
		page[len(page)-1].Step, page[len(page)-1].Static = step, item.Static
		if len(page) == count {
			break
		}
	}
	return page
}

func (p *parts[V]) nameOf(item *Item[V], index int, style variable.Style) (string, variable.Step) {
	switch view := p.view(); {
	case view.Shape == variable.Pointer:
		return "*" + strings.TrimSpace(p.name), variable.Pointee
	case view.Shape == variable.Wrapper:
		return item.Name, variable.Held
	case item.Key != nil:
		l := lines.Get().(*line)
		defer l.release()
		Printer[V]{style, p.Read}.part(l, *item.Key, 1)
		return "[" + l.String() + "]", variable.Element
	case item.Base:
		return item.Name, variable.Base
	case view.Shape == variable.Record, view.Shape == variable.Tuple && item.Name != "":
		return item.Name, variable.Member
	case item.Name != "":
		return item.Name, variable.Element
	}
	return "[" + strconv.FormatInt(p.view().First+int64(index), 10) + "]", variable.Element
}

// Index takes a key in any style, as a watch outlives the choice of one.
func (p *parts[V]) Index(name string) int {
	view, index := p.view(), 0
	for item := range view.Items(0) {
		if item.Name == "" && view.Shape == variable.Sequence {
			subscript, err := strconv.Atoi(strings.Trim(name, "[]"))
			if err != nil {
				break
			}
			return subscript - int(view.First)
		}
		for _, hex := range []bool{false, true} {
			if own, _ := p.nameOf(&item, index, variable.Style{Hex: hex, Raw: p.Raw}); own == name {
				return index
			}
		}
		index++
	}
	return -1
}

func (p *parts[V]) Spell(whole string, step variable.Step, name string) string {
	notation, whole := p.view().notation(), variable.Operand(whole)
	switch {
	case step == variable.Pointee:
		return "*" + whole
	case step == variable.Held:
		return whole + ".(" + name + ")"
	case step == variable.Member && p.indirect:
		return whole + notation.Arrow + name
	case step == variable.Member:
		return whole + notation.Dot + name
	case p.indirect:
		whole = "(*" + whole + ")"
	}
	if step == variable.Base {
		return "(" + name + ")" + whole
	}
	return whole + name
}
