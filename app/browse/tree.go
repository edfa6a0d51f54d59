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
		var rows []placed
		var walk func(parent placed, filter query)
		walk = func(parent placed, filter query) {
			seen := map[string]int{}
			for _, child := range parent.load(task) {
				row := placed{node: child, path: parent.path + pathSeparator + child.name, depth: parent.depth + 1}
				if seen[child.name]++; seen[child.name] > 1 {
					row.path += fmt.Sprint(pathSeparator, seen[child.name])
				}
				if open, chosen := opened[row.path]; child.read != nil {
					row.fold = foldOf(open || !chosen && child.unfolded)
				}
				within := filter
				if row.depth > 0 && filter.matches(child.name) {
					within = nil
				}
				at := len(rows)
				if rows = append(rows, row); row.fold == Open && task.Err() == nil {
					walk(row, within)
				}
				if len(within) > 0 && len(rows) == at+1 {
					rows = rows[:at]
				}
			}
		}
		if walk(placed{node: root, depth: -1}, filter); len(rows) == 0 {
			rows = append(rows, placed{node: leaf(inert(note(Dim, "Nothing matches."))), path: pathSeparator})
		}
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
			row.Toggle = func() { t.toggle(c, at) }
		}
		return row
	})
	if t.list.Cursor = slices.IndexFunc(rows, func(row placed) bool { return row.path == t.cursor }); t.list.Cursor < 0 {
		t.list.Top = 0
	} else if t.sought {
		t.list.Reveal = Centred
	}
	t.sought = false
	call(t.onShown)
}

func (t *tree) toggle(c *crew, row placed) {
	t.cursor, t.opened[row.path] = row.path, row.fold == Closed
	c.start(&t.list.work, "Reading "+row.Cells[0].String(), t.flatten(c)).onStopped = func() { t.opened[row.path] = false }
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
