package panes

import (
	"path/filepath"
	"slices"
	"strings"

	"cairn/app/browse/view"
	"cairn/app/prose"
	"cairn/app/report"
	"cairn/engine"
)

// BannerPane gives the findings with their evidence, and what the snapshot lacks.
type BannerPane struct {
	*Pane
	survey  *Survey
	heap    *HeapPane
	files   Files
	askFull func()
	Leads   []view.Row // To the members of a family that the first snapshot waits on.
}

// Alarming reports whether the snapshot is of a crash, or shows a fault such as a deadlock.
func (p *BannerPane) Alarming() bool {
	return p.selection.Snapshot.Crash != nil || len(p.survey.findings) > 0
}

func (p *BannerPane) load() {
	tone := view.Plain
	if p.selection.Snapshot.Crash != nil {
		tone = view.Danger
	}
	rows, remarks := p.offers()
	for _, finding := range p.survey.findings {
		row, evidence := view.Note(view.Plain, finding.Summary), p.evidenceRows(finding)
		if len(evidence) > 0 {
			row = view.Note(view.Plain, unrepeated(finding))
			row.Open = evidence[0].Select
		} else if len(finding.Evidence) > 0 && finding.Evidence[0].Thread != nil { // The summary is its own evidence.
			row.Select = p.selection.link(finding.Evidence[0].Thread, finding.Evidence[0].Frame)
			row.Cells[0][0] = view.Link.Prose(finding.Summary).Linked(row.Select)
		}
		rows = append(append(rows, row), evidence...)
		if finding.Message != "" {
			rows = append(rows, view.Note(view.Dim, "The whole message: "+finding.Message))
		}
	}
	for _, remark := range p.survey.remarks {
		row := view.Note(view.Plain, remark.Text)
		if remark.Thread != nil {
			row.Select = p.selection.link(remark.Thread, OwnFrame)
			row.Cells[0][0] = view.Link.Prose(remark.Text).Linked(row.Select)
		}
		rows = append(rows, row)
	}
	if rows == nil {
		rows = append(rows, view.Sentence())
	}
	// The title and the tab name the program.
	program := engine.Printable(filepath.Base(p.selection.Snapshot.Executable))
	headline := strings.TrimPrefix(report.Headline(p.selection.Snapshot), program+": ")
	rows[0].Cells[0] = append((tone | view.Bold).Cell(prose.Capitalised(headline)+"    "), rows[0].Cells[0]...)
	if p.selection.Baseline == nil {
		rows = append(rows, p.Leads...)
	}
	p.Update(append(rows, remarks...))
}

// evidenceRows gives a row for each frame that a finding rests on, with all that the frame shows.
func (p *BannerPane) evidenceRows(finding engine.Finding) (rows []view.Row) {
	// These are proved by an instruction and its registers. The rest, by what the source was doing.
	inMachine := slices.Contains([]string{"null-dereference", "bad-address", "bad-jump", "use-after-free", "division-by-zero"}, finding.Kind)
	if len(finding.Threads) < 2 { // With more, each claim is the way to its thread.
		repeats := func(e engine.Evidence) bool { return e.Block == 0 && restates(e.Text, finding.Summary) }
		finding.Evidence = slices.DeleteFunc(slices.Clone(finding.Evidence), repeats)
	}
	finding.Evidence = slices.SortedStableFunc(slices.Values(finding.Evidence), func(a, b engine.Evidence) int {
		return view.Rank(a.Block != 0) - view.Rank(b.Block != 0) // A block is nearer the cause than an instruction is.
	})
	for i, evidence := range finding.Evidence {
		claim := view.Dim.Prose(evidence.Text)
		if evidence.Thread != nil {
			claim = view.Link.Prose(evidence.Text).Linked(func() {
				p.selection.SelectFrame(evidence.Thread, evidence.Frame)
				if evidence.Block != 0 {
					p.heap.show(evidence.Block)
				} else if inMachine {
					p.layout.reveal(Disassembly)
					p.layout.reveal(Registers)
				}
			})
		}
		if i > 0 && leadToOnePlace(evidence, finding.Evidence[i-1]) {
			last := rows[len(rows)-1].Cells
			last[0] = append(last[0], view.Dim.Prose("   ›  "), claim)
			continue
		}
		row := view.Sentence(view.Dim.Prose("›  "), claim)
		row.Depth, row.Up = 1, len(rows)+1
		row.Select, row.Open = claim.Link, p.layout.link(Variables)
		if evidence.Block != 0 {
			row.Open = claim.Link
		}
		rows = append(rows, row)
	}
	return rows
}

func leadToOnePlace(a, b engine.Evidence) bool {
	return a.Thread == b.Thread && a.Frame == b.Frame && (a.Block == 0) == (b.Block == 0)
}

// restates reports whether a claim has no word that a summary lacks, but for those that only join others.
func restates(claim, summary string) bool {
	words := func(text string) []string {
		return strings.FieldsFunc(strings.ToLower(text), func(char rune) bool { return !prose.InWord(char) })
	}
	said := append(words(summary), "it", "led", "to", "the")
	return !slices.ContainsFunc(words(claim), func(word string) bool { return !slices.Contains(said, word) })
}

// unrepeated gives a finding's summary, or only its start where the claims about its threads say all the rest.
func unrepeated(finding engine.Finding) string {
	var claims string
	for _, evidence := range finding.Evidence {
		claims += evidence.Text + " "
	}
	if kind, rest, found := strings.Cut(finding.Summary, ": "); found && len(finding.Threads) > 1 && restates(rest, claims) {
		return kind + " of " + prose.Counted(len(finding.Threads), finding.Threads[0].Noun()) + ":"
	}
	return finding.Summary
}

// offers says what the snapshot lacks, and what can be done about it. A file that the crashed stack lacks is urgent, as findings suffer too.
func (p *BannerPane) offers() (urgent, rows []view.Row) {
	has := func(kind engine.ProblemKind) bool {
		return slices.ContainsFunc(p.survey.problems, func(problem engine.Problem) bool { return problem.Kind == kind })
	}
	shown := map[string]bool{} // The first problem with each remedy stands for the rest.
	for _, problem := range p.survey.problems {
		remedy, among := view.Do("All problems", p.layout.link(Modules)), &rows
		switch {
		case problem.Kind == engine.StackLacksFile && (has(engine.FileProblem) || has(engine.FileMissing)): // That says which file, and why.
			continue
		case problem.Kind == engine.StackLacksFile, (problem.Kind == engine.FileProblem || problem.Kind == engine.FileMissing) && has(engine.StackLacksFile):
			remedy, among = view.Do("Choose a file…", p.files.AskSymbols), &urgent
		case problem.Kind == engine.MemoryLeft:
			remedy = view.Do("Full snapshot…", p.askFull)
		}
		if !shown[remedy.Label] {
			*among = append(*among, view.Offer(view.Warning, "⚠ "+problem.Text, remedy))
		}
		shown[remedy.Label] = true
	}
	if p.survey.Shortfall != "" {
		rows = append(rows, p.files.OfferDownload(p.survey.Shortfall+". A debuginfod server may help.")...)
	}
	return urgent, rows
}

// NextEvidence selects the frame behind the next claim, going round.
func (p *BannerPane) NextEvidence() {
	for step := 1; step <= p.Len(); step++ {
		if at := (p.Cursor + step) % p.Len(); p.Row(at).Select != nil {
			p.Move(at)
			return
		}
	}
}
