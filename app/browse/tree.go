package browse

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cairn/engine"
)

// node is a row that may have others beneath it, which are read in the background when it opens.
type node struct {
	Row
	name     string // Tells it from its siblings, in this snapshot and the next.
	unfolded bool   // It is open until the user closes it.
	read     func(context.Context) []*node
	threads  []*engine.Thread // Those that it stands for, in the Threads pane.
	makeRow  func() Row       // In place of Row, where there are too many to make them all.

	lock     sync.Mutex
	children []*node
}

func leaf(row Row) *node { return &node{Row: row} }

func branch(name string, row Row, children []*node) *node {
	return &node{Row: row, name: name, read: func(context.Context) []*node { return children }}
}

// section is an open branch under a heading.
func section(title string, children []*node) *node {
	n := branch(title, Row{Cells: []Cell{(Dim | Bold).Cell(title)}}, children)
	n.unfolded = true
	return n
}

// orNote gives some nodes, or a note that there are none.
func orNote(nodes []*node, text string) []*node {
	if len(nodes) == 0 {
		return []*node{leaf(inert(note(Dim, text)))}
	}
	return nodes
}

func noteNodes(tone Style, sentences []string) (nodes []*node) {
	for _, text := range sentences {
		nodes = append(nodes, leaf(note(tone, text)))
	}
	return nodes
}

func (n *node) row() Row {
	if n.makeRow != nil {
		return n.makeRow()
	}
	return n.Row
}

func (n *node) load(ctx context.Context) []*node {
	n.lock.Lock()
	defer n.lock.Unlock()
	if n.children == nil {
		if children := n.read(ctx); ctx.Err() == nil {
			n.children = children
		}
	}
	return n.children
}

// placed is a node where it shows in a tree.
type placed struct {
	*node
	path  string
	depth int
	up    int // As in Row.
	fold  Fold
}

// tree shows nodes in a list. It remembers folds and the cursor by path, so they outlive the nodes.
type tree struct {
	list    *List
	root    *node
	filter  query           // Hides the nodes whose names do not match, unless an open relative's does.
	opened  map[string]bool // What the user has opened or closed.
	shown   []placed
	cursor  string // The path that the cursor was last on.
	sought  bool   // It is to be scrolled to.
	onShown func()
}

func newTree(list *List) *tree {
	list.Cursor = -1
	return &tree{list: list, opened: map[string]bool{}}
}

const pathSeparator = "\x00"

// pointAt has the cursor go to a node, by the names that lead to it, when the tree is next shown.
func (t *tree) pointAt(names ...string) {
	t.cursor, t.sought = pathSeparator+strings.Join(names, pathSeparator), true
}

// plant replaces the tree's nodes with those that read gives.
func (t *tree) plant(c *crew, label string, read func(context.Context) []*node) {
	t.root = &node{read: read}
	c.fill(t.list, label, t.flatten(c))
}

// flatten gives the work of reading every open node.
func (t *tree) flatten(c *crew) work {
	root, filter, opened := t.root, t.filter, maps.Clone(t.opened)
	return func(task *task) func() {
		o := outline{opened: opened}
		o.addChildren(task, placed{node: root, depth: -1}, filter)
		if len(o.rows) == 0 {
			o.rows = []placed{{node: leaf(inert(note(Dim, "Nothing matches."))), path: pathSeparator}}
		}
		return func() { t.show(c, o.rows) }
	}
}

// outline lays a tree's open nodes out as rows.
type outline struct {
	opened map[string]bool
	rows   []placed
}

// addChildren adds what is beneath the last row. Below the top level, a node stays if it, or one above or beneath it, matches the filter.
func (o *outline) addChildren(ctx context.Context, parent placed, filter query) {
	parentAt, children := len(o.rows)-1, parent.load(ctx)
	o.rows = slices.Grow(o.rows, len(children))
	namesakes := make(map[string]int, len(children))
	for _, child := range children {
		at := len(o.rows)
		row := placed{node: child, path: parent.path + pathSeparator + child.name, depth: parent.depth + 1}
		namesakes[child.name]++
		if nth := namesakes[child.name]; nth > 1 {
			row.path += pathSeparator + strconv.Itoa(nth)
		}
		if child.read != nil {
			open, chosen := o.opened[row.path]
			row.fold = foldOf(open || !chosen && child.unfolded)
		}
		unmet := filter
		if row.depth > 0 {
			row.up = at - parentAt
			if filter.matches(child.name) {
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

func (t *tree) show(c *crew, rows []placed) {
	t.shown = rows
	t.list.show(len(rows), func(i int) Row {
		at := rows[i]
		row := at.row()
		row.Depth, row.up, row.Fold = at.depth, at.up, at.fold
		ownSelect := row.Select
		row.Select = func() {
			t.cursor = at.path
			call(ownSelect)
		}
		if at.fold != Leaf {
			row.Toggle = func() { t.toggle(c, at) }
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
	call(t.onShown)
}

func (t *tree) toggle(c *crew, at placed) {
	t.cursor, t.opened[at.path] = at.path, at.fold == Closed
	reading := c.start(&t.list.work, "Reading "+at.row().Cells[0].String(), t.flatten(c))
	reading.onStopped = func() { t.opened[at.path] = false }
}

// pageSize is how many elements show before the rest are put in ranges.
const pageSize = 100

// paged gives the first page of a long sequence, and the rest as ranges that open in the same way.
func paged(start, end int, read func(start, count int) []*node) []*node {
	nodes := read(start, min(pageSize, end-start))
	step := pageSize
	for (end-start)/step > pageSize {
		step *= 10
	}
	for from := start + pageSize; from < end; {
		first, last := from, from+min(step-(from-start)%step, end-from)
		title := fmt.Sprintf("[%s … %s]", grouped(first), grouped(last-1))
		nodes = append(nodes, &node{name: title, Row: Row{Cells: []Cell{Dim.Cell(title)}}, read: func(context.Context) []*node {
			return paged(first, last, read)
		}})
		from = last
	}
	return nodes
}
