package browse

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"cairn/engine"
)

// memoryView is what the Memory pane shows, when that is not the words at the selection's address.
type memoryView struct {
	regions bool
	pattern []byte // Being searched for.
	sought  string // The pattern as the user would write it.
}

// wordsAround is how many words show on each side of an address.
const wordsAround = 256

func (s *Session) setMemory(view memoryView) {
	s.memory, s.stale[Memory] = view, true
	s.Visit(Memory)
}

func (s *Session) showMemory(address engine.Addr) {
	if address == 0 {
		s.workspace.Message = "That is a null pointer."
		return
	}
	to := s.here()
	to.address = address
	s.record(to)
	s.setMemory(memoryView{})
}

// ShowRegions shows the map of memory, or goes back from it.
func (s *Session) ShowRegions() { s.setMemory(memoryView{regions: !s.memory.regions}) }

// ShowingRegions reports whether the Memory pane shows the map.
func (s *Session) ShowingRegions() bool { return s.memory.regions }

func (s *Session) findPointer(address engine.Addr) {
	s.Inputs[Memory] = address.String()
	s.setMemory(memoryView{pattern: s.snapshot.Arch.Encode(uint64(address), s.snapshot.Arch.WordSize), sought: address.String()})
}

// GoToTyped shows the memory at the address or expression in the pane's field. Text in quotes is searched for.
func (s *Session) GoToTyped() { s.withTyped(s.showMemory) }

// FindTyped searches memory for the pointer, or the text in quotes, in the pane's field.
func (s *Session) FindTyped() { s.withTyped(s.findPointer) }

func (s *Session) withTyped(use func(engine.Addr)) {
	typed := strings.TrimSpace(s.Inputs[Memory])
	if text, quoted := strings.CutPrefix(typed, `"`); quoted {
		text = strings.TrimSuffix(text, `"`)
		if unquoted, err := strconv.Unquote(`"` + text + `"`); err == nil {
			text = unquoted
		}
		s.setMemory(memoryView{pattern: []byte(text), sought: typed})
		return
	}
	ref, _ := s.selected()
	list := &s.Lists[Memory]
	s.crew.fill(list, "Evaluating", func(*task) func() {
		address, err := ref.address(typed)
		if err != nil {
			return func() { list.showRows(note(Warning, sentenceOf(err))) }
		}
		return func() { use(address) }
	})
}

// address reads a number, or evaluates an expression to the address that it holds or lies at.
func (r frameRef) address(text string) (engine.Addr, error) {
	if address, valid := parseAddress(text); valid {
		return address, nil
	}
	if text == "" || r.stack == nil || r.stack.Len() == 0 {
		return 0, errors.New("type an address such as 0x7ffc1000, or an expression")
	}
	v := r.stack.Frame(r.index).Evaluate(text) // In hexadecimal, every number would look like a pointer.
	if target, points := pointee(v); points || v.Address == 0 && target != 0 {
		return target, nil
	}
	if v.Address != 0 {
		return v.Address, nil
	}
	return 0, errors.New(cmp.Or(v.Unavailable, text+" is not in memory, and holds no address"))
}

// showsStack reports whether the pane has been told to show nothing, and so follows the selected frame.
func (s *Session) showsStack() bool {
	return s.here().address == 0 && !s.memory.regions && len(s.memory.pattern) == 0
}

func (s *Session) fillMemory() {
	address := s.here().address
	ref, selected := s.selected()
	switch {
	case s.memory.regions:
		s.fillRegions(address)
	case len(s.memory.pattern) > 0:
		s.fillMatches()
	case address != 0:
		s.fillWords(address)
	case selected:
		for ref.frame().SP == 0 && ref.index > 0 { // A frame that left by a tail call gave its place to its callee.
			ref.index--
		}
		s.fillWords(ref.frame().SP)
	default:
		s.stale[Memory] = true
	}
}

func (s *Session) fillWords(address engine.Addr) {
	list, snapshot, size := &s.Lists[Memory], s.snapshot, engine.Addr(s.snapshot.Arch.WordSize)
	s.crew.fill(list, "Reading memory", func(*task) func() {
		before := min(address/size, wordsAround)
		count := int(before + min(^address/size, wordsAround-1) + 1)
		rows := make([]Row, count)
		for i := range rows {
			at := address + (engine.Addr(i)-before)*size
			rows[i] = s.wordRow(snapshot, at, at == address)
			if i == 0 || i == count-1 { // Coming to either end brings in more.
				rows[i].Select = func() { s.fillWords(at) }
			}
		}
		caption := address.String() + "  " + snapshot.Describe(address)
		return func() {
			list.showRows(rows...)
			list.Caption = caption
			list.point(int(before), Centred)
		}
	})
}

func (s *Session) wordRow(snapshot *engine.Snapshot, at engine.Addr, current bool) Row {
	size := snapshot.Arch.WordSize
	row := Row{Current: current, Cells: []Cell{gutter(at.String(), current)}}
	bytes := make([]byte, size)
	if err := snapshot.ReadMemory(at, bytes); err != nil {
		row.Cells = append(row.Cells, (Dim | Prose).Cell(strings.TrimPrefix(err.Error(), "memory at "+at.String()+" is ")))
		return row
	}
	word := engine.Addr(snapshot.Arch.Uint(bytes))
	value, target := Plain.spanf("%0*x", 2*size, uint64(word)), snapshot.Describe(word)
	meaning := Dim.spanf("% x", bytes)
	actions := []Action{
		{"Copy the word", func() { s.workspace.Copy("the word", word.String()) }},
		{"Find pointers to here", func() { s.findPointer(at) }},
	}
	if target == "" {
		target = glimpse(snapshot, word)
	}
	if target != "" {
		row.Open = func() { s.showMemory(word) }
		value.Style, value.Link, meaning = Link, row.Open, Callee.Span(target)
	} else if word == 0 {
		value.Style = Dim
	}
	row.Actions = func() []Action { return actions }
	row.Cells = append(row.Cells, Cell{value, Quoted.Span("  " + asText(bytes) + "  "), meaning})
	return row
}

// glimpse says what lies at an address that has no name: the start of a text, or just memory. It is "" where nothing does.
func glimpse(snapshot *engine.Snapshot, address engine.Addr) string {
	const shortestText, longestText = 4, 24
	bytes := make([]byte, longestText+1)
	if snapshot.ReadMemory(address, bytes) != nil && snapshot.ReadMemory(address, bytes[:1]) != nil {
		return ""
	}
	if length := lengthWhile(string(bytes), isPrintableASCII); length >= shortestText {
		return "→ " + clip(string(bytes[:length]), longestText)
	}
	return "→ memory"
}

func isPrintableASCII(char rune) bool { return char >= ' ' && char <= '~' }

func asText(bytes []byte) string {
	var text strings.Builder
	for _, b := range bytes {
		if !isPrintableASCII(rune(b)) {
			b = '.'
		}
		text.WriteByte(b)
	}
	return text.String()
}

func (s *Session) fillRegions(address engine.Addr) {
	list, regions := &s.Lists[Memory], s.snapshot.Regions()
	list.showRows()
	list.Caption = counted(len(regions), "region")
	list.show(len(regions), func(i int) Row {
		r := regions[i]
		open := func() { s.showMemory(r.Start) }
		return Row{Open: open, Cells: []Cell{
			{Link.Span(r.Start.String()).linked(open)},
			{Dim.spanf("%s %9s  ", permissions(r), engine.Size(r.End-r.Start)), Plain.Span(r.Path)},
		}}
	})
	for i, r := range regions {
		if r.Start <= address && address < r.End {
			list.point(i, Centred)
		}
	}
}

func permissions(r engine.Region) string {
	if r.FlagsUnknown {
		return "???"
	}
	letters := []byte("---")
	for i, allowed := range []bool{r.Readable, r.Writable, r.Executable} {
		if allowed {
			letters[i] = "rwx"[i]
		}
	}
	return string(letters)
}

func (s *Session) fillMatches() {
	snapshot, view := s.snapshot, s.memory
	s.stream(&s.Lists[Memory], "Searching memory for "+view.sought, func(t *task, found func(Row) bool) {
		for at := range snapshot.SearchMemory(t, view.pattern) {
			open := func() { s.showMemory(at) }
			if !found(Row{Open: open, Cells: []Cell{{Link.Span(at.String()).linked(open)}, Plain.Cell(snapshot.Describe(at))}}) {
				return
			}
		}
	}).then = s.Lists[Memory].pointAtFirst
}

// parseAddress reads an address in hexadecimal, after "0x".
func parseAddress(text string) (engine.Addr, bool) {
	digits, found := strings.CutPrefix(strings.ToLower(strings.TrimSpace(text)), "0x")
	address, err := strconv.ParseUint(digits, 16, 64)
	return engine.Addr(address), found && err == nil
}
