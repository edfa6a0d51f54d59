package browse

import (
	"context"
	"fmt"
	"maps"
	"slices"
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
	fold  Fold
}

// tree shows nodes in a list. It remembers folds and the cursor by path, so they outlive the nodes.
type tree struct {
	list    *List
	root    *node
	flipped map[string]bool // Paths that are not folded as they start.
	shown   []placed
	cursor  string // The path that the cursor was last on.
	sought  bool   // It is to be scrolled to.
	onShown func()
}

func newTree(list *List) *tree {
	list.Cursor = -1
	return &tree{list: list, flipped: map[string]bool{}}
}

// pointAt has the cursor go to a node, by the names that lead to it, when the tree is next shown.
func (t *tree) pointAt(names ...string) {
	t.cursor, t.sought = "\x00"+strings.Join(names, "\x00"), true
}

// plant replaces the tree's nodes with those that read gives.
func (t *tree) plant(c *crew, label string, read func(context.Context) []*node) *task {
	t.root = &node{read: read}
	return c.fill(t.list, label, t.flatten(c))
}

// flatten gives the work of reading every open node.
func (t *tree) flatten(c *crew) work {
	root, flipped := t.root, maps.Clone(t.flipped)
	return func(task *task) func() {
		var rows []placed
		var walk func(parent placed)
		walk = func(parent placed) {
			seen := map[string]int{}
			for _, child := range parent.load(task) {
				row := placed{node: child, path: parent.path + "\x00" + child.name, depth: parent.depth + 1}
				if seen[child.name]++; seen[child.name] > 1 {
					row.path += fmt.Sprint("\x00", seen[child.name])
				}
				if child.read != nil {
					row.fold = foldOf(child.unfolded != flipped[row.path])
				}
				if rows = append(rows, row); row.fold == Open && task.Err() == nil {
					walk(row)
				}
			}
		}
		walk(placed{node: root, depth: -1})
		return func() { t.show(c, rows) }
	}
}

func (t *tree) show(c *crew, rows []placed) {
	t.shown = rows
	t.list.show(len(rows), func(i int) Row {
		at := rows[i]
		row := at.Row
		row.Depth, row.Fold = at.depth, at.fold
		row.Select = func() {
			t.cursor = at.path
			call(at.Select)
		}
		if at.fold != Leaf {
			row.Toggle = func() { t.flip(c, at) }
		}
		return row
	})
	t.list.Cursor = slices.IndexFunc(rows, func(row placed) bool { return row.path == t.cursor })
	if t.sought {
		t.sought, t.list.Reveal = false, Centred
	}
	call(t.onShown)
}

func (t *tree) flip(c *crew, row placed) {
	t.cursor, t.flipped[row.path] = row.path, (row.fold == Open) == row.unfolded
	c.start(&t.list.work, "Reading "+row.String(), t.flatten(c))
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
