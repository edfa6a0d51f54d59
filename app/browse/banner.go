package browse

import (
	"slices"

	"cairn/app/report"
	"cairn/engine"
)

// Failed reports whether the snapshot is of a crash, or shows a fault such as a deadlock.
func (s *Session) Failed() bool {
	return s.snapshot.Crash != nil || len(s.findings) > 0
}

func (s *Session) headline() Cell {
	tone := Plain
	if s.snapshot.Crash != nil {
		tone = Danger
	}
	return (tone | Bold).Cell(report.Headline(s.snapshot) + "    ")
}

func (s *Session) fillBanner() {
	var rows []Row
	lead := s.headline()
	for _, finding := range s.findings {
		row := sentence(append(lead, (Plain | Prose).Span(finding.Summary))...)
		evidence := s.evidenceRows(finding)
		if len(evidence) > 0 {
			row.Open = evidence[0].Select
		}
		rows, lead = append(append(rows, row), evidence...), nil
	}
	if rows == nil {
		rows = append(rows, sentence(lead...))
	}
	s.Lists[Banner].keepRows(append(rows, s.offers()...))
}

// evidenceRows gives a row for each frame that a finding rests on, with all that the frame shows.
func (s *Session) evidenceRows(finding engine.Finding) (rows []Row) {
	// These are proved by an instruction and its registers. The rest, by what the source was doing.
	inMachine := slices.Contains([]string{"null-dereference", "bad-address", "bad-jump", "division-by-zero"}, finding.Kind)
	for i, evidence := range finding.Evidence {
		claim := (Dim | Prose).Span(evidence.Text)
		if evidence.Thread != nil {
			claim = (Link | Prose).Span(evidence.Text).linked(func() {
				s.selectFrame(evidence.Thread, evidence.Frame)
				if inMachine {
					s.reveal(Disassembly)
					s.reveal(Registers)
				}
			})
		}
		if i > 0 && evidence.Thread == finding.Evidence[i-1].Thread && evidence.Frame == finding.Evidence[i-1].Frame {
			last := rows[len(rows)-1].Cells
			last[0] = append(last[0], (Dim | Prose).Span("   ›  "), claim)
			continue
		}
		row := sentence((Dim | Prose).Span("›  "), claim)
		row.Depth, row.up = 1, len(rows)+1
		row.Select, row.Open = claim.Link, func() { s.Visit(Variables) }
		rows = append(rows, row)
	}
	return rows
}

// offers says what the snapshot lacks, and what can be done about it.
func (s *Session) offers() (rows []Row) {
	otherShown := false
	for _, problem := range s.problems {
		var remedy Action
		switch {
		case problem == s.advice:
			remedy = Action{"Choose a file…", s.AskSymbols}
		case problem == s.snapshot.Uncaptured():
			remedy = Action{"Full snapshot…", s.AskFull}
		case otherShown:
			continue
		default:
			remedy, otherShown = Action{"All problems", func() { s.Visit(Modules) }}, true
		}
		rows = append(rows, offer(Warning, "⚠ "+problem, remedy))
	}
	if s.Shortfall != "" && s.shouldAskToDownload() {
		rows = append(rows, offer(Dim, s.Shortfall+". A debuginfod server may help.", Action{"Download…", s.AskDownload}))
	}
	return rows
}

// NextEvidence selects the frame behind the banner's next claim, going round.
func (s *Session) NextEvidence() {
	list := &s.Lists[Banner]
	for step := 1; step <= list.Len(); step++ {
		if at := (list.Cursor + step) % list.Len(); list.Row(at).Depth > 0 && list.Row(at).Select != nil {
			list.Move(at)
			return
		}
	}
}
