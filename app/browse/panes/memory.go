package panes

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/app/prose"
	"cairn/app/report"
	"cairn/engine"
)

// MemoryPane shows the words at the selection's address or on its stack, the map of memory, or the results of a search.
type MemoryPane struct {
	*Pane
	heap *HeapPane
	mode memoryMode
	Grid bool // Bytes show sixteen to a row, in place of words.
}

// memoryMode is what the pane shows, when that is not words.
type memoryMode struct {
	regions bool
	pattern string // The bytes being searched for,
	sought  string // and how the user would write them.
}

func (p *MemoryPane) setMode(mode memoryMode) {
	p.mode = mode
	p.reopen()
}

func (p *MemoryPane) show(address engine.Addr) {
	if address == 0 {
		p.dialogs.Message = "That is a null pointer."
		return
	}
	to := p.selection.here()
	to.address = address
	p.selection.record(to)
	p.setMode(memoryMode{})
}

// link gives the action of showing an address.
func (p *MemoryPane) link(address engine.Addr) func() { return func() { p.show(address) } }

// ToggleRegions shows the map of memory, or goes back from it.
func (p *MemoryPane) ToggleRegions() { p.setMode(memoryMode{regions: !p.mode.regions}) }

// ToggleGrid changes between a word a row and a grid of bytes.
func (p *MemoryPane) ToggleGrid() {
	p.Grid = !p.Grid || p.mode != memoryMode{}
	p.setMode(memoryMode{})
}

// ShowsRegions reports whether the map is showing.
func (p *MemoryPane) ShowsRegions() bool { return p.mode.regions }

func (p *MemoryPane) findPointer(address engine.Addr) {
	arch := p.selection.Snapshot.Arch
	p.Input = address.String()
	p.setMode(memoryMode{pattern: string(arch.Encode(uint64(address), arch.WordSize)), sought: p.Input})
}

// GoToTyped shows the memory at the address or expression in the pane's field. Text in quotes is searched for.
func (p *MemoryPane) GoToTyped() { p.withTyped(p.show) }

// FindTyped searches memory for the pointer, or the text in quotes, in the pane's field.
func (p *MemoryPane) FindTyped() { p.withTyped(p.findPointer) }

func (p *MemoryPane) withTyped(use func(engine.Addr)) {
	typed := strings.TrimSpace(p.Input)
	if text, quoted := unquoted(typed); quoted {
		p.setMode(memoryMode{pattern: text, sought: typed})
		return
	}
	ref, _ := p.selection.selected()
	p.Load("Evaluating", func(t *work.Task) func() {
		address, err := ref.address(t, typed)
		if err != nil {
			return func() { p.Reset(view.Note(view.Warning, prose.SentenceOf(err))) }
		}
		return func() { use(address) }
	})
}

// unquoted reads a text in quotes, with its escapes.
func unquoted(typed string) (text string, quoted bool) {
	text, quoted = strings.CutPrefix(typed, `"`)
	text = strings.TrimSuffix(text, `"`)
	plain, _ := strconv.Unquote(`"` + text + `"`)
	return cmp.Or(plain, text), quoted
}

// address reads a number, or evaluates an expression to the address that it holds or lies at.
func (r frameRef) address(ctx context.Context, text string) (engine.Addr, error) {
	if address, valid := parseAddress(text); valid {
		return address, nil
	}
	if text == "" || r.stack == nil || r.stack.Len() == 0 {
		return 0, errors.New("type an address such as 0x7ffc1000, or an expression")
	}
	v := r.stack.Frame(r.index).EvaluateContext(ctx, text)
	if v.Target != 0 || v.Shape == engine.PointerShape {
		return v.Target, nil
	}
	if v.Address != 0 {
		return v.Address, nil
	}
	if number, _ := strconv.ParseUint(v.Number, 10, 64); number != 0 {
		return engine.Addr(number), nil
	}
	return 0, errors.New(cmp.Or(v.Unavailable, text+" is not in memory, and holds no address"))
}

// showsStack reports whether the pane has been told to show nothing, and so follows the selected frame.
func (p *MemoryPane) showsStack() bool {
	return p.selection.here().address == 0 && !p.mode.regions && p.mode.pattern == ""
}

func (p *MemoryPane) load() {
	address := p.selection.here().address
	switch ref, selected := p.selection.selected(); {
	case p.mode.regions:
		p.showRegions(address)
	case p.mode.pattern != "":
		p.loadMatches()
	case address != 0:
		p.loadWords(address)
	case selected:
		for ref.frame().SP == 0 && ref.index > 0 { // A frame that left by a tail call gave its place to its callee.
			ref.index--
		}
		p.loadWords(ref.frame().SP)
	default:
		p.stale = true
	}
}

// gridWidth is how many bytes a row of the grid has.
const gridWidth = 16

func (p *MemoryPane) loadWords(address engine.Addr) {
	const rowsAround = 256 // On each side.
	snapshot := p.selection.Snapshot
	size := p.rowSize(snapshot)
	p.LoadRows("Reading memory", p.ShowCode, func() (string, []view.Row) {
		before := min(address/size, rowsAround)
		rows := make([]view.Row, before+min(^address/size, rowsAround-1)+1)
		for i := range rows {
			at := address + (engine.Addr(i)-before)*size
			rows[i] = p.rowAt(snapshot, at, size, at == address)
			if i == 0 || i == len(rows)-1 { // Coming to either end brings in more.
				rows[i].Select = func() { p.loadWords(at) }
			}
		}
		if b, known := snapshot.BlockAt(address); known {
			return address.String() + "  in " + report.BlockText(b), rows
		}
		return address.String() + "  " + snapshot.Describe(address), rows
	})
}

func (p *MemoryPane) rowSize(snapshot *engine.Snapshot) engine.Addr {
	if p.Grid {
		return gridWidth
	}
	return engine.Addr(snapshot.Arch.WordSize)
}

func (p *MemoryPane) rowAt(snapshot *engine.Snapshot, at, size engine.Addr, current bool) view.Row {
	read := p.wordRow
	if size == gridWidth {
		read = p.gridRow
	}
	row := read(snapshot, at, current)
	p.markBlock(&row, snapshot, at, size)
	return row
}

// markBlock draws beside a row's address the bounds of the block that it is in, and says at the current row what that is.
func (p *MemoryPane) markBlock(row *view.Row, snapshot *engine.Snapshot, at, size engine.Addr) {
	b, known := snapshot.BlockAt(at)
	if !known {
		return
	}
	state, mark := blockState(b), " │"
	if b.State == engine.Freed {
		mark = " ┊"
	}
	if row.Current {
		row.Note = view.Cell{state}
	}
	if at < b.Start+size {
		mark = " ┌"
	} else if at+size >= b.End() {
		mark = " └"
	}
	row.Cells[0] = append(row.Cells[0], state.Style.Tone().Span(mark))
	if others := row.Actions; others != nil {
		row.Actions = func() []view.Action { return append(others(), view.Do("Show the block in Heap", p.heap.link(at))) }
	}
}

func blockState(b engine.Block) view.Span {
	if b.State == engine.Freed {
		return view.Danger.Prose("freed, " + prose.Counted(int(b.Size), "byte"))
	}
	return view.Dim.Prose("in use, " + prose.Counted(int(b.Size), "byte"))
}

// gridRow shows a byte that cannot be read as ??, and says why at the end.
func (p *MemoryPane) gridRow(snapshot *engine.Snapshot, at engine.Addr, current bool) view.Row {
	var cell view.Cell
	bytes, why := make([]byte, gridWidth), ""
	wholeRow := snapshot.ReadMemory(at, bytes)
	for i := range bytes {
		var err error
		if wholeRow != nil {
			err = snapshot.ReadMemory(at+engine.Addr(i), bytes[i:i+1])
		}
		span := view.Plain.Spanf("%02x ", bytes[i])
		if err != nil {
			span, bytes[i], why = view.Dim.Span("?? "), ' ', absence(err)
		}
		if bytes[i] == 0 {
			span.Style = view.Dim
		}
		if i%(gridWidth/2) == gridWidth/2-1 {
			span.Text += " "
		}
		cell = append(cell, span)
	}
	row := codeRow(at.String(), current, append(cell, view.Quoted.Span(asText(bytes)), view.Dim.Prose(why)))
	row.Actions = view.Actions(p.addressActions(at)...)
	return row
}

func absence(err error) string {
	if missing, is := errors.AsType[*engine.MemoryError](err); is {
		return missing.Absence.String()
	}
	return err.Error()
}

func (p *MemoryPane) addressActions(at engine.Addr) []view.Action {
	return []view.Action{view.Do("Find pointers to here", func() { p.findPointer(at) }), p.dialogs.CopyAction("the address", at.String())}
}

func (p *MemoryPane) wordRow(snapshot *engine.Snapshot, at engine.Addr, current bool) view.Row {
	bytes := make([]byte, snapshot.Arch.WordSize)
	err := snapshot.ReadMemory(at, bytes)
	if missing, is := errors.AsType[*engine.MemoryError](err); is && missing.Addr == at {
		return codeRow(at.String(), current, view.Dim.ProseCell(missing.Absence.String()))
	} else if err != nil {
		return codeRow(at.String(), current, view.Dim.ProseCell(err.Error()))
	}
	word := engine.Addr(snapshot.Arch.Uint(bytes))
	value, meaning := view.Plain.Spanf("%0*x", 2*len(bytes), uint64(word)), view.Dim.Spanf("% x", bytes)
	target := snapshot.Describe(word)
	if target == "" {
		target = glimpse(snapshot, word)
	}
	if next, known := snapshot.BlockAt(at + engine.Addr(len(bytes))); known && next.Start > at { // This is its header.
		meaning = blockState(next)
		meaning.Text = "↓ " + meaning.Text
	} else if b, _ := snapshot.BlockAt(word); b.State == engine.Freed {
		value.Style, value.Link, meaning = view.Link, p.link(word), view.Danger.Span(target)
	} else if target != "" {
		value.Style, value.Link, meaning = view.Link, p.link(word), view.Callee.Span(target)
	} else if word == 0 {
		value.Style = view.Dim
	}
	row := codeRow(at.String(), current, view.Cell{value, view.Quoted.Span("  " + asText(bytes) + "  "), meaning})
	row.Open, row.Actions = value.Link, view.Actions(append(p.addressActions(at), p.dialogs.CopyAction("the word", word.String()))...)
	return row
}

// glimpse says what lies at an address that has no name: the start of a text, or just memory. It is "" where nothing does.
func glimpse(snapshot *engine.Snapshot, address engine.Addr) string {
	const longestText = 24
	if text, isText := textAt(snapshot, address, longestText); isText {
		return "→ " + text
	}
	if snapshot.ReadMemory(address, make([]byte, 1)) != nil {
		return ""
	}
	return "→ memory"
}

// textAt gives the start of any text at an address.
func textAt(snapshot *engine.Snapshot, address engine.Addr, longest int) (text string, isText bool) {
	const shortest = 4
	bytes := make([]byte, longest+1)
	_ = snapshot.ReadMemory(address, bytes) // What is missing stays 0, and so ends the text.
	length := slices.IndexFunc(append(bytes, 0), isUnprintable)
	return prose.Clip(string(bytes[:length]), longest), length >= shortest
}

func isUnprintable(b byte) bool { return b < ' ' || b > '~' }

func asText(bytes []byte) string {
	text := slices.Clone(bytes)
	for i, b := range text {
		if isUnprintable(b) {
			text[i] = '.'
		}
	}
	return string(text)
}

func (p *MemoryPane) addressRow(address engine.Addr, about ...view.Span) view.Row {
	open := p.link(address)
	return view.Row{Cells: []view.Cell{{view.Link.Span(address.String()).Linked(open)}, about}, Open: open}
}

func (p *MemoryPane) showRegions(address engine.Addr) {
	regions := p.selection.Snapshot.Regions()
	p.Reset()
	p.Caption = prose.Counted(len(regions), "region")
	p.Show(len(regions), func(i int) view.Row {
		r := regions[i]
		return p.addressRow(r.Start, view.Dim.Spanf("%s %9s  ", permissions(r), engine.Size(r.End-r.Start)), view.Plain.Span(r.Path))
	})
	p.Point(slices.IndexFunc(regions, func(r engine.Region) bool { return r.Start <= address && address < r.End }), view.Centred)
}

func permissions(r engine.Region) string {
	if r.FlagsUnknown {
		return "???"
	}
	return string([]byte{"r-"[view.Rank(r.Readable)], "w-"[view.Rank(r.Writable)], "x-"[view.Rank(r.Executable)]})
}

func (p *MemoryPane) loadMatches() {
	snapshot, pattern := p.selection.Snapshot, p.mode.pattern
	p.Stream("Searching memory for "+p.mode.sought, "", func(ctx context.Context, found func(view.Row) bool) { p.matches(ctx, snapshot, pattern, found) })
	p.Loading.Then = p.PointAtFirst
}

func (p *MemoryPane) matches(ctx context.Context, snapshot *engine.Snapshot, pattern string, found func(view.Row) bool) {
	for at := range snapshot.SearchMemory(ctx, []byte(pattern)) {
		where := snapshot.Describe(at)
		if block, known := snapshot.BlockAt(at); known {
			where = "in " + report.BlockText(block)
		}
		if !found(p.addressRow(at, view.Plain.Span(where))) {
			return
		}
	}
}

// parseAddress reads an address in hexadecimal, after "0x".
func parseAddress(text string) (engine.Addr, bool) {
	digits, found := strings.CutPrefix(strings.ToLower(strings.TrimSpace(text)), "0x")
	address, err := strconv.ParseUint(digits, 16, 64)
	return engine.Addr(address), found && err == nil
}
