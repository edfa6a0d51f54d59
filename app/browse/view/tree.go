package view

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"cairn/app/browse/work"
	"cairn/app/prose"
)

// Node is a row that may have others beneath it, which are read in the background when it opens.
type Node struct {
	Row
	Name     string // Tells it from its siblings, in this snapshot and the next.
	Unfolded bool   // It is open until the user closes it.
	Read     func(context.Context) []*Node
	MakeRow  func() Row // In place of Row, where there are too many to make them all.
	Later    func() Row // Takes the place of Row once the tree shows, as it may be slow to make.
	Item     any        // What it stands for, if its pane needs to know.

	lock     sync.Mutex
	children []*Node
	later    atomic.Pointer[Row]
}

// Branch is a node whose children are known.
func Branch(name string, row Row, unfolded bool, children []*Node) *Node {
	return &Node{Row: row, Name: name, Unfolded: unfolded, Read: func(context.Context) []*Node { return children }}
}

// Section is an open branch under a heading.
func Section(title string, children []*Node) *Node {
	return Branch(title, Columns((Dim | Bold).Cell(title)), true, children)
}

// OrRemark gives some nodes, or a remark that there are none.
func OrRemark(nodes []*Node, text string) []*Node {
	if len(nodes) == 0 {
		return []*Node{{Row: Remark(Dim, text)}}
	}
	return nodes
}

// Warnings gives a node for each of some sentences.
func Warnings(sentences []string) (nodes []*Node) {
	for _, text := range sentences {
		nodes = append(nodes, &Node{Row: Note(Warning, text)})
	}
	return nodes
}

func (n *Node) row() Row {
	if row := n.later.Load(); row != nil {
		return *row
	}
	if n.MakeRow != nil {
		return n.MakeRow()
	}
	return n.Row
}

func (n *Node) load(ctx context.Context) []*Node {
	n.lock.Lock()
	defer n.lock.Unlock()
	if n.children == nil {
		if children := n.Read(ctx); ctx.Err() == nil {
			n.children = children
		}
	}
	return n.children
}

// placed is a node where it shows in a tree.
type placed struct {
	*Node
	path  string
	place string // Its path by positions, if it can be opened.
	depth int
	up    int // As in Row.
	fold  Fold
}

// Tree shows nodes in a list. It remembers folds and the cursor by path, so they outlive the nodes.
type Tree struct {
	Filter  Query // Hides the nodes whose names do not match, unless an open relative's does.
	OnShown func()

	list   *List
	root   *Node
	opened map[string]bool // What the user has opened or closed.
	shown  []placed
	places map[string]bool // The folds to restore, by place.
	making *work.Task      // Of the later rows.
	cursor string          // The path that the cursor was last on.
	sought bool            // It is to be scrolled to.
}

// NewTree gives an empty tree.
func NewTree(list *List) *Tree {
	list.Cursor = -1
	return &Tree{list: list, opened: map[string]bool{}}
}

const pathSeparator = "\x00"

// Seek has the cursor go to a node, by the names that lead to it, when the tree is next shown. It may open the node too.
func (t *Tree) Seek(open bool, names ...string) {
	t.cursor, t.sought = pathSeparator+strings.Join(names, pathSeparator), true
	if open {
		t.opened[t.cursor] = true
	}
}

// Folds lists the rows in view that the user has opened, or with a minus closed, by their positions. Names may be a target's data.
func (t *Tree) Folds() (folds []string) {
	for place, open := range t.places {
		folds = append(folds, foldText(place, open))
	}
	for _, row := range t.shown {
		if open, chosen := t.opened[row.path]; chosen && row.fold != Leaf && open != row.Unfolded {
			folds = append(folds, foldText(row.place, open))
		}
	}
	return folds
}

func foldText(place string, open bool) string {
	if open {
		return place
	}
	return "-" + place
}

// Restore has the tree first show with some Folds.
func (t *Tree) Restore(folds []string) {
	t.places = map[string]bool{}
	for _, fold := range folds {
		place, closed := strings.CutPrefix(fold, "-")
		t.places[place] = !closed
	}
}

// PointAt puts the cursor on the first node that passes a test and is not open, unless the node that it is on may keep it.
func (t *Tree) PointAt(wanted, keeps func(*Node) bool) {
	if len(t.shown) != t.list.Len() || t.list.Cursor >= 0 && keeps(t.shown[t.list.Cursor].Node) {
		return
	}
	if at := slices.IndexFunc(t.shown, func(row placed) bool { return row.fold != Open && wanted(row.Node) }); at >= 0 {
		t.cursor = t.shown[at].path
		t.list.Point(at, Nearest)
	}
}

// Load replaces the tree's nodes with those that read gives.
func (t *Tree) Load(label string, read func(context.Context) []*Node) {
	t.root = &Node{Read: read}
	t.list.Load(label, t.flatten())
}

// flatten gives the work of reading every open node.
func (t *Tree) flatten() work.Func {
	root, filter, opened, places := t.root, t.Filter, maps.Clone(t.opened), t.places
	t.making.Stop()
	return func(task *work.Task) func() {
		o := outline{opened: maps.Clone(opened), places: places}
		o.addChildren(task, placed{Node: root, depth: -1}, filter)
		if len(o.rows) == 0 {
			o.rows = []placed{{Node: &Node{Row: Remark(Dim, "Nothing matches.")}, path: pathSeparator}}
		}
		return func() {
			if places != nil {
				t.opened, t.places = o.opened, nil
			}
			t.show(o.rows)
		}
	}
}

// outline lays a tree's open nodes out as rows.
type outline struct {
	opened, places map[string]bool
	rows           []placed
}

// addChildren adds what is beneath the last row. A nested node stays if it, or one above or beneath it, matches the filter.
func (o *outline) addChildren(ctx context.Context, parent placed, filter Query) {
	parentAt, children := len(o.rows)-1, parent.load(ctx)
	o.rows = slices.Grow(o.rows, len(children))
	namesakes := make(map[string]int, len(children))
	for position, child := range children {
		at := len(o.rows)
		row := placed{Node: child, path: parent.path + pathSeparator + child.Name, depth: parent.depth + 1}
		namesakes[child.Name]++
		if nth := namesakes[child.Name]; nth > 1 {
			row.path += pathSeparator + strconv.Itoa(nth)
		}
		if child.Read != nil {
			row.place = parent.place + "/" + strconv.Itoa(position)
			if open, restored := o.places[row.place]; restored {
				o.opened[row.path] = open
			}
			open, chosen := o.opened[row.path]
			row.fold = FoldOf(open || !chosen && child.Unfolded)
		}
		unmet := filter
		if row.depth > 0 {
			row.up = at - parentAt
			if filter.Matches(child.Name) {
				unmet = nil
			}
		}
		o.rows = append(o.rows, row)
		if row.fold == Open && ctx.Err() == nil {
			o.addChildren(ctx, row, unmet)
		}
		if len(unmet) > 0 && len(o.rows) == at+1 {
			o.rows = o.rows[:at]
		}
	}
}

func (t *Tree) show(rows []placed) {
	t.shown = rows
	t.list.Show(len(rows), func(i int) Row {
		at := rows[i]
		row := at.row()
		row.Depth, row.Up, row.Fold = at.depth, at.up, at.fold
		ownSelect := row.Select
		row.Select = func() {
			t.cursor = at.path
			work.Call(ownSelect)
		}
		if at.fold != Leaf {
			row.Toggle = func() { t.toggle(at) }
		}
		return row
	})
	t.list.Cursor = slices.IndexFunc(rows, func(row placed) bool { return row.path == t.cursor })
	if t.list.Cursor < 0 {
		t.list.Top = 0
	} else if t.sought {
		t.list.Reveal = Centred
	}
	t.sought = false
	work.Call(t.OnShown)
	t.makeLater(rows)
}

// makeLater makes the later rows, and shows them in batches.
func (t *Tree) makeLater(rows []placed) {
	const batch = 20 * time.Millisecond
	lacking := func(row placed) bool { return row.Later != nil && row.later.Load() == nil }
	if !slices.ContainsFunc(rows, lacking) {
		return
	}
	t.list.Jobs.Start(&t.making, "", func(task *work.Task) func() {
		touch := time.AfterFunc(batch, func() { task.Post(t.list.Touch) })
		defer touch.Stop()
		for _, row := range rows {
			if lacking(row) && task.Running() {
				row.later.Store(new(row.Later()))
				touch.Reset(batch) // If the next is slow, those so far show meanwhile.
			}
		}
		return t.list.Touch
	})
}

func (t *Tree) toggle(at placed) {
	t.cursor, t.opened[at.path] = at.path, at.fold == Closed
	reading := t.list.Jobs.Start(&t.list.Loading, "Reading "+at.row().Cells[0].String(), t.flatten())
	reading.OnCancel = func() { t.opened[at.path] = false }
}

// pageSize is how many elements show before the rest are put in ranges.
const pageSize = 100

// Paged gives the first page of a long sequence, and the rest as ranges that open in the same way.
func Paged(start, end int, read func(start, count int) []*Node) []*Node {
	nodes := read(start, min(pageSize, end-start))
	step := pageSize
	for (end-start)/step > pageSize {
		step *= 10
	}
	for from := start + pageSize; from < end; {
		first, last := from, from+min(step-(from-start)%step, end-from)
		title := fmt.Sprintf("[%s … %s]", prose.Grouped(first), prose.Grouped(last-1))
		nodes = append(nodes, &Node{Name: title, Row: Columns(Dim.Cell(title)), Read: func(context.Context) []*Node {
			return Paged(first, last, read)
		}})
		from = last
	}
	return nodes
}
