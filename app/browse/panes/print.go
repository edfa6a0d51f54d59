package panes

import (
	"context"
	"strings"

	"cairn/app/browse/view"
	"cairn/engine"
)

// Printer gives the command line the rows that panes would show for a frame. They are only to be read, as nothing lies behind their actions.
type Printer struct {
	ref  frameRef
	pane *Pane
}

// NewPrinter selects a frame. Its stack may be empty.
func NewPrinter(snapshot *engine.Snapshot, stack *engine.Stack, frame int) Printer {
	return Printer{frameRef{stack: stack, index: frame}, &Pane{selection: &Selection{Snapshot: snapshot}}}
}

func (p Printer) memory() *MemoryPane { return &MemoryPane{Pane: p.pane} }

// Disassembly gives the instructions of the frame's function, between their source lines.
func (p Printer) Disassembly(intel bool) ([]view.Row, error) {
	return disassemblyPane{Pane: p.pane, memory: p.memory()}.rows(p.pane.selection.Snapshot, p.ref.frame(), intel)
}

// Memory yields the rows for some bytes at an address or an expression: a word to a row, or a grid of bytes.
func (p Printer) Memory(ctx context.Context, typed string, length uint64, grid bool, yield func(view.Row) bool) error {
	address, err := p.ref.address(ctx, strings.TrimSpace(typed))
	pane, snapshot := p.memory(), p.pane.selection.Snapshot
	pane.Grid = grid
	for offset := engine.Addr(0); err == nil && uint64(offset) < length && offset <= ^address; offset += pane.rowSize(snapshot) {
		if !yield(pane.rowAt(snapshot, address+offset, pane.rowSize(snapshot), false)) {
			break
		}
	}
	return err
}

// Find yields each place in memory that holds a text in quotes, or else points to an address or an expression.
func (p Printer) Find(ctx context.Context, typed string, yield func(view.Row) bool) error {
	snapshot := p.pane.selection.Snapshot
	pattern, quoted := unquoted(strings.TrimSpace(typed))
	if !quoted {
		address, err := p.ref.address(ctx, strings.TrimSpace(typed))
		if err != nil {
			return err
		}
		pattern = string(snapshot.Arch.Encode(uint64(address), snapshot.Arch.WordSize))
	}
	p.memory().matches(ctx, snapshot, pattern, yield)
	return nil
}

// Search yields the frames, globals and values that match a text.
func (p Printer) Search(ctx context.Context, text string, yield func(view.Row) bool) {
	search := searchPane{p.pane, &valueRows{}, func(engine.Progress) {}}
	search.run(ctx, p.pane.selection.Snapshot, p.ref, strings.TrimSpace(text), yield)
}
