package panes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/app/prose"
	"cairn/engine"
)

// withProof makes a link of the words in a variable's cell that say that its value is from the code.
func (r *valueRows) withProof(cell view.Cell, declared *engine.Variable) view.Cell {
	if v := cmp.Or(declared.Entry, declared); v.HasProof() {
		at := slices.IndexFunc(cell, func(s view.Span) bool { return s.Style&view.Prose != 0 && s.Text == v.Caption() })
		if at >= 0 {
			cell[at] = view.Link.Prose(v.Caption()).Linked(func() { r.showProof(v) })
		}
	}
	return cell
}

// showProof lists the instructions by which a value was recovered, under a heading for each frame.
func (r *valueRows) showProof(v *engine.Variable) {
	r.jobs.Request("Reading the code", func(*work.Task) func() {
		var text strings.Builder
		frame := -1
		for _, line := range v.Proof() {
			if line.Frame != frame {
				frame = line.Frame
				fmt.Fprintf(&text, "\n#%d %s\n", frame, prose.FoldTemplates(line.Function))
			}
			if line.Address != 0 {
				fmt.Fprintf(&text, "    %v  %s\n", line.Address, line.Text)
			} else {
				fmt.Fprintf(&text, "    %s.\n", line.Text)
			}
		}
		return func() {
			r.dialogs.ShowText("How the code proves "+v.Name+" = "+v.Text, strings.TrimSpace(text.String()))
		}
	})
}
