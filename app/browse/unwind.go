package browse

import (
	"fmt"
	"strings"
	"sync"
)

// AskUnwind asks for a frame from which to walk the selected thread's stack: typed, or among those found on the stack.
func (s *Session) AskUnwind() {
	thread, w := s.thread, s.workspace
	if thread == nil {
		return
	}
	p := &Prompt{Title: "Unwind from here", Hint: "A PC and an SP, such as 0x401196 0x7ffc1230, or a function to look for", Verb: "Unwind", Columns: 3, owner: s}
	p.Caption = "Many of these are left over from calls that have returned."
	candidates := sync.OnceValue(thread.Candidates)
	choice := func(from unwindStart, name Cell, where string) Row {
		walk := func() {
			s.goTo(spot{thread: keyOf(thread), from: from, address: s.here().address})
			s.Visit(Frames)
		}
		return w.choice(walk, Dim.Cell(fmt.Sprint("PC ", from.pc)), name, Dim.Cell(fmt.Sprint(where, "  SP ", from.sp)))
	}
	p.edited = func() {
		typed := p.Text
		s.crew.fill(&p.List, "Scanning the stack", func(*task) func() {
			var rows []Row
			if from, valid := parseStart(typed); valid {
				rows = append(rows, choice(from, (Plain|Prose).Cell("as typed"), ""))
			}
			for _, c := range candidates() {
				row := choice(unwindStart{c.PC, c.SP}, placeName(c.Place), whereabouts(c.Place))
				if parseQuery(typed).matches(row.String()) {
					rows = append(rows, row)
				}
			}
			if rows == nil {
				rows = append(rows, inert(note(Dim, "No return address on the stack matches. Type a PC and an SP.")))
			}
			return func() { p.showChoices(rows) }
		})
	}
	w.ask(p)
}

func parseStart(text string) (unwindStart, bool) {
	words := strings.Fields(strings.ReplaceAll(text, ",", " "))
	if len(words) != 2 {
		return unwindStart{}, false
	}
	pc, validPC := parseAddress(words[0])
	sp, validSP := parseAddress(words[1])
	return unwindStart{pc, sp}, validPC && validSP && sp != 0
}
