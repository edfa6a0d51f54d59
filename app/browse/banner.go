package browse

import (
	"slices"

	"cairn/app/report"
	"cairn/engine"
)

// diagnose reads the findings in the background of a task, and shows them.
func (s *Session) diagnose(t *task, snapshot *engine.Snapshot, groups []group) {
	if t.Err() != nil {
		return
	}
	findings, problems := snapshot.Findings(), snapshot.Problems()
	advice, shortfall := snapshot.Advice(), shortfallOf(groups)
	t.post(func() {
		s.findings, s.problems, s.advice, s.Shortfall = findings, problems, advice, shortfall
		s.invalidate(Banner)
	})
}

// Failed reports whether the snapshot is of a crash, or shows a fault such as a deadlock.
func (s *Session) Failed() bool {
	return s.snapshot.Crash != nil || len(s.findings) > 0
}

func (s *Session) headline() Cell {
	if s.snapshot.Crash != nil {
		return (Danger | Bold).Cell(report.Headline(s.snapshot))
	}
	return (Plain | Bold).Cell(report.Headline(s.snapshot))
}

func (s *Session) fillBanner() {
	var rows []Row
	for i, finding := range s.findings {
		row := note(Plain, finding.Summary)
		if i == 0 {
			row = sentence(slices.Concat(s.headline(), (Plain | Prose).Cell("    "+finding.Summary))...)
		}
		if len(finding.Evidence) > 0 {
			s.linkEvidence(&row, finding.Evidence[0])
		}
		rows = append(rows, row)
		for _, evidence := range finding.Evidence {
			row := sentence(Dim.Span("› "), (Link | Prose).Span(evidence.Text))
			if s.linkEvidence(&row, evidence); row.Select == nil {
				row.Cells[0][1].Style = Dim | Prose
			}
			row.Cells[0][1].Link, row.Depth = row.Select, 1
			rows = append(rows, row)
		}
	}
	if rows == nil {
		rows = append(rows, sentence(s.headline()...))
	}
	rows = append(rows, s.offers()...)
	s.Lists[Banner].keepRows(rows)
}

// offers says what the snapshot lacks, and what can be done about it.
func (s *Session) offers() (rows []Row) {
	if s.snapshot.Partial() {
		rows = append(rows, offer(Warning, "⚠ The process is large, so some of its memory was not captured.", Action{"Full snapshot…", s.AskFull}))
	}
	if s.advice != "" {
		rows = append(rows, offer(Warning, "⚠ "+s.advice, Action{"Choose a file…", s.AskSymbols}))
	}
	if s.Shortfall != "" && s.shouldAskToDownload() {
		rows = append(rows, offer(Dim, s.Shortfall+". A debuginfod server may have what is missing.", Action{"Download…", s.AskDownload}))
	}
	if len(s.problems) > 0 {
		label := "Details"
		if len(s.problems) > 1 {
			label = grouped(len(s.problems)-1) + " more"
		}
		rows = append(rows, offer(Warning, "⚠ "+s.problems[0], Action{label, func() { s.Visit(Modules) }}))
	}
	return rows
}

func (s *Session) linkEvidence(row *Row, evidence engine.Evidence) {
	if evidence.Thread != nil {
		row.Select, row.Open = s.frameLink(evidence.Thread, evidence.Frame), func() { s.Visit(Variables) }
	}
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
