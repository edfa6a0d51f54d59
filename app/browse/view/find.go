package view

import (
	"regexp"
	"strings"

	"cairn/app/browse/work"
	"cairn/app/prose"
)

// finder is a search in a list's Lines.
type finder struct {
	pattern       *regexp.Regexp // Nil while nothing is sought.
	finding       *work.Task
	origin, match Position // Where the search began, which it goes back to as the text is typed, and what it has selected since.
	Found         string   // Which match is selected, such as "3 of 17".
}

// Find seeks a text, in any case unless it has a capital, and selects the first match from the selection on.
func (l *List) Find(text string) {
	l.pattern, l.Found = nil, ""
	l.finding.Stop()
	l.Touch()
	if text == "" {
		return
	}
	pattern := regexp.QuoteMeta(text)
	if text == strings.ToLower(text) {
		pattern = "(?i)" + pattern
	}
	l.pattern, _ = regexp.Compile(pattern) // Text that is not UTF-8 finds nothing.
	l.FindNext(0)
}

// FindFromHere has the next text sought from the selection on, even if that is a match of the last.
func (l *List) FindFromHere() { l.origin = l.match }

// FindNext selects the next match, for 1, or the one before, for -1, going round.
func (l *List) FindNext(by int) {
	pattern, lines, version := l.pattern, l.Lines, l.Version
	if pattern == nil {
		return
	}
	start, _ := l.Selected()
	if by == 0 && start == l.match {
		start = l.origin
	}
	l.Jobs.Start(&l.finding, "Finding the text", func(t *work.Task) func() {
		var matches [][2]Position
		next := 0
		for row := 0; row < len(lines) && t.Running(); row++ {
			for _, match := range pattern.FindAllStringIndex(lines[row], -1) {
				at := Position{row, match[0]}
				matches = append(matches, [2]Position{at, {row, match[1]}})
				if at.Before(start) || at == start && by > 0 {
					next++
				}
			}
		}
		return func() {
			if l.Version != version {
				return
			}
			l.Found = "No matches"
			if count := len(matches); count > 0 {
				next = (next + min(by, 0) + count) % count
				l.Select(matches[next][0], matches[next][1])
				l.origin, l.match = start, matches[next][0]
				if by != 0 {
					l.origin = l.match
				}
				l.Reveal, l.Found = Centred, prose.Grouped(next+1)+" of "+prose.Grouped(count)
			}
		}
	})
}

// Matches gives the bytes at which each match in a row starts and ends.
func (l *List) Matches(row int) [][]int {
	const most = 200
	if l.pattern == nil {
		return nil
	}
	return l.pattern.FindAllStringIndex(l.Line(row), most)
}
