package panes

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"cairn/app/browse/view"
	"cairn/app/report"
	"cairn/engine"
)

const natvisSection = "Natvis"

func (p *modulesPane) natvisNodes(files []engine.NatvisFile) (nodes []*view.Node) {
	for _, f := range files {
		fitting := countEntries(f.Entries, func(e engine.NatvisEntry) bool { return e.Fits != nil })
		unfit := countEntries(f.Entries, isUnfit)
		status := view.Quoted.ProseCell(fmt.Sprintf("%d of %d entries used", fitting, len(f.Entries)))
		switch {
		case f.Problem != "":
			status = view.Danger.ProseCell("not used: " + f.Problem)
		case unfit > 0 && !f.BuiltIn:
			status = view.Warning.ProseCell(fmt.Sprintf("%d used, %d not fitting, of %d", fitting, unfit, len(f.Entries)))
		}
		path := engine.Printable(f.Path)
		n := &view.Node{Name: f.Path, Row: view.Columns(view.Plain.Cell(filepath.Base(path)), status, view.Dim.Cell(path))}
		n.Actions = view.Actions(append(p.natvisEdit(f, 1), append(p.files.NatvisActions(f.Path), view.Do("Use another natvis file…", p.files.AskNatvis))...)...)
		if len(f.Entries) > 0 {
			n.Read = func(context.Context) []*view.Node { return p.entryNodes(f) }
		}
		nodes = append(nodes, n)
	}
	return nodes
}

func isUnfit(e engine.NatvisEntry) bool {
	return slices.ContainsFunc(e.Misfits, func(m engine.NatvisMisfit) bool { return !m.Optional })
}

func countEntries(entries []engine.NatvisEntry, counts func(engine.NatvisEntry) bool) (n int) {
	for _, e := range entries {
		if counts(e) {
			n++
		}
	}
	return n
}

// entryNodes lists the entries that do not fit, then those that do, then the rest.
func (p *modulesPane) entryNodes(f engine.NatvisFile) []*view.Node {
	var ranked [3][]*view.Node
	for _, e := range f.Entries {
		rank := view.Rank(isUnfit(e), e.Fits != nil)
		tone := [...]view.Style{view.Warning, view.Quoted, view.Dim}[rank]
		place := fmt.Sprint("line ", e.Line)
		n := &view.Node{Name: place, Row: view.Columns(view.Plain.Cell(e.Name), view.Dim.ProseCell(place), tone.ProseCell(report.NatvisOutcome(e)))}
		n.Actions = view.Actions(p.natvisEdit(f, e.Line)...)
		if e.Misfits != nil {
			n.Read = func(context.Context) (reasons []*view.Node) {
				for _, m := range e.Misfits {
					reason := fact(fmt.Sprint("Line ", m.Line), report.NatvisReason(m))
					reason.Actions = view.Actions(p.natvisEdit(f, m.Line)...)
					reasons = append(reasons, reason)
				}
				return reasons
			}
		}
		ranked[rank] = append(ranked[rank], n)
	}
	return slices.Concat(ranked[:]...)
}

func (p *modulesPane) natvisEdit(f engine.NatvisFile, line int) []view.Action {
	if f.BuiltIn {
		return nil
	}
	return []view.Action{view.Do("Open in the editor", func() { p.edit(f.Path, line) })}
}
