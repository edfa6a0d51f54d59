package report

import (
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"cairn/app/ordered"
	"cairn/app/prose"
	"cairn/app/terminal"
	"cairn/engine"
)

// longestName is how wide a function's name may be in a brief report that goes to no terminal.
const longestName = 100

// line is a frame, behind what is left out before it.
type line struct {
	frame int
	folds string
}

// outline chooses the frames of a stack that are written. rest is what is left out behind the last.
func (o Options) outline(stack *engine.Stack) (lines []line, rest string) {
	count, cycles, hidden := o.frameCount(stack), stack.Cycles(), 0
	fold := func(format string, args ...any) {
		rest += o.Screen.Paint(terminal.Dim, o.Screen.Fit("  …   "+fmt.Sprintf(format, args...), 0)) + "\n"
	}
	foldable := o.foldable(stack)
	hides := func(i int) bool { return o.Values != AllValues && stack.Hidden(i) }
	for i := 0; i < count; i++ {
		for len(cycles) > 0 && cycles[0].Start+cycles[0].Period < i {
			cycles = cycles[1:]
		}
		// The first and the last round of a recursion are shown.
		if len(cycles) > 0 && i == cycles[0].Start+cycles[0].Period && cycles[0].End() <= count {
			c := cycles[0]
			last := c.End() - c.Period
			fold("#%d to #%d: %s of %s", i, last-1, prose.Counted(c.Repeats-2, "more round"), roundOf(c))
			i, cycles = last, cycles[1:]
		}
		if hides(i) {
			hidden++
			continue
		}
		start := i
		for next := i; next < count && (foldable(next) || hides(next)); next++ {
			if len(cycles) > 0 && next == cycles[0].Start+cycles[0].Period && start > cycles[0].Start {
				break // That recursion has other frames too, and its own fold.
			} else if foldable(next) {
				i = next
			}
		}
		switch {
		case start == 0 && i == stack.Len()-1 && foldable(i):
			fold("%s", callChain(stack))
		case i > start:
			fold("#%d to #%d: %s", start, i, LibraryLabel(stack, start, i+1))
		default:
			lines, rest = append(lines, line{i, rest}), ""
		}
	}
	if hidden > 0 {
		fold("%s of the runtime's own not shown", prose.Counted(hidden, "frame"))
	}
	if count < stack.Len() {
		fold("%s not shown", prose.Counted(stack.Len()-count, "outer frame"))
	} else if stack.StoppedEarly != "" {
		rest += fmt.Sprintf("  The stack ends early: %s.\n", stack.StoppedEarly)
	}
	return lines, rest
}

// roundOf names the first round of a recursion by its numbers, as not all its frames may be written.
func roundOf(c engine.Cycle) string {
	if c.Period == 1 {
		return fmt.Sprintf("#%d", c.Start)
	}
	return fmt.Sprintf("#%d to #%d", c.Start, c.Start+c.Period-1)
}

// callChain names the functions of a stack that has only libraries' frames, from the outermost on.
func callChain(stack *engine.Stack) string {
	const mostNamed = 12
	var names []string
	for i := stack.Len() - 1; i >= 0 && len(names) <= mostNamed; i-- {
		if place := stack.Place(i); len(names) == mostNamed {
			names = append(names, "…")
		} else if !stack.Hidden(i) && (place.Kind != engine.Inlined || i == 0) {
			names = append(names, prose.FoldTemplates(place.Title()))
		}
	}
	return prose.Counted(stack.Len(), "library frame") + ": " + strings.Join(names, " → ")
}

// foldable tells the frames of libraries, but for one that is a guess or follows a gap. A crashed stack that has no others keeps them.
func (o Options) foldable(stack *engine.Stack) func(int) bool {
	if !o.brief || stack.Len() == 0 || stack.Thread.Crashed && stack.Place(stack.Focus()).Library {
		return func(int) bool { return false }
	}
	return func(i int) bool {
		if place := stack.Place(i); !place.Library || place.Kind == engine.Signal || stack.Hidden(i) {
			return false
		}
		frame := stack.Frame(i)
		return !frame.FoundBy.IsGuess() && !frame.AfterGap
	}
}

// LibraryLabel names a run of library frames by its modules, and by the function through which it was entered.
func LibraryLabel(stack *engine.Stack, start, end int) string {
	entry := stack.Place(end - 1)
	label := prose.Counted(end-start, "library frame")
	if module := stack.Place(start).Module; module != nil && module == entry.Module && strings.Contains(module.Name, ".so") {
		label = prose.Counted(end-start, "frame") + " in " + module.Name
	}
	if entry.Function != "" && end < stack.Len() {
		label += ": " + prose.FoldTemplates(entry.Function)
	}
	return label
}

// stackText writes a stack's frames. With urgent, they are shared among the processors: the first stack meets the debug information unread.
func (o Options) stackText(stack *engine.Stack, urgent bool) *text {
	lines, rest := o.outline(stack)
	all := texts.Get().(*text)
	all.Options, all.objects = o, nil
	all.Reset()
	write := func(t *text, l line) *text {
		t.WriteString(l.folds)
		t.frame(stack.Frame(l.frame))
		return t
	}
	if urgent {
		for _, t := range ordered.Map(lines, func(l line) *text { return write(&text{Options: o}, l) }) {
			all.add(t)
		}
	} else {
		for _, l := range lines {
			write(all, l)
		}
	}
	all.WriteString(rest)
	return all
}

var kindMarks = map[engine.Kind]string{
	engine.Inlined: " [inlined]", engine.TailCall: " [tail call]", engine.Signal: " [signal handler called]", engine.JIT: " [JIT]",
	engine.Interpreted: " [interpreted]",
}

func (t *text) frame(f *engine.Frame) {
	name, marks, where := f.Title(), kindMarks[f.Kind], whereIs(f.Place, f.File)
	if f.FoundBy.IsGuess() {
		marks += fmt.Sprintf(" [a guess: %v]", f.FoundBy)
	}
	if f.AfterGap {
		marks += " [frames may be missing above]"
	}
	if f.OneOf != nil {
		marks += " [identical code]"
	}
	if t.brief {
		name, where = t.shortened(f, name, marks, where)
	}
	fmt.Fprintf(t, "  #%-2d %s%s%s\n", f.Index, t.Screen.Paint(terminal.Yellow, name), marks, t.Screen.Paint(terminal.Dim, where))
	if t.brief && f.Library && f.Index != f.Stack.Focus() {
		return
	}
	parameters, locals := t.Options.variables(f)
	t.variables(parameters, 8, t.Depth)
	if len(parameters) > 0 && len(locals) > 0 {
		t.WriteString("      locals\n")
	}
	t.variables(locals, 8, t.Depth)
}

func whereIs(p *engine.Place, file string) string {
	switch {
	case file != "" && p.Line == 0 && p.Language == "":
		return " at " + engine.Printable(file) + " [the compiler gives no line]"
	case file != "":
		return " at " + engine.Position(engine.Printable(file), p.Line)
	case p.Function != "" && p.Module != nil:
		return fmt.Sprintf(" in %s+%v", p.Module.Name, p.Offset())
	}
	return ""
}

// shortened makes a frame fit its line. The file loses its folders first, and then the function all but its own name.
func (t *text) shortened(f *engine.Frame, name, marks, where string) (shortName, shortWhere string) {
	const number = len("  #99 ")
	room := func() int {
		if t.Screen.Width == 0 {
			return longestName
		}
		return t.Screen.Width - number - utf8.RuneCountInString(marks+where)
	}
	if t.Screen.Width > 0 && f.File != "" && utf8.RuneCountInString(name) > room() {
		where = whereIs(f.Place, filepath.Base(f.File))
	}
	for form := range prose.Shorter(name) {
		if utf8.RuneCountInString(name) <= room() || f.OneOf != nil {
			break
		}
		name = form
	}
	return terminal.Screen{Width: max(room(), 1)}.Fit(name, 0), where
}
