package report

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"cairn/app/ordered"
	"cairn/engine"
)

const (
	// glance is how many children the last level of the text report shows, side by side.
	glance    = 12
	textWidth = 120
)

// Headline says in one line what the snapshot is of.
func Headline(s *engine.Snapshot) string {
	program := Program(s)
	switch {
	case s.Crash != nil && s.Crash.Address != nil:
		return fmt.Sprintf("%s: %s at %v in %s", program, s.Crash.Signal, *s.Crash.Address, s.Crash.Thread.Title())
	case s.Crash != nil:
		return fmt.Sprintf("%s: %s in %s", program, s.Crash.Signal, s.Crash.Thread.Title())
	case s.Live:
		return fmt.Sprintf("%s: process %d, paused for %v", program, s.PID, s.Pause.Round(10*time.Microsecond))
	}
	return fmt.Sprintf("%s: process %d, saved while it ran", program, s.PID)
}

// WriteText writes the report for people. It folds recursion, and prints once the threads that would print the same.
func (r *Report) WriteText(to io.Writer) error {
	w := bufio.NewWriterSize(to, 64<<10)
	for _, finding := range r.snapshot.Findings() {
		fmt.Fprintln(w, finding.Summary)
	}
	fmt.Fprintln(w, Headline(r.snapshot))
	for _, sentence := range r.summary() {
		fmt.Fprintln(w, sentence)
	}
	for _, finding := range r.snapshot.Findings() {
		if finding.Message != "" {
			fmt.Fprintf(w, "\nThe whole message: %s\n", finding.Message)
		}
	}
	if evaluated := r.evaluatedText(); len(evaluated) > 0 {
		fmt.Fprintf(w, "\n%s", evaluated)
	}
	if err := r.writeStacks(w); err != nil {
		return err
	}
	r.writeDescriptors(w)
	return w.Flush()
}

func (r *Report) evaluatedText() []byte {
	t := text{Options: r.Options, whole: true}
	t.variables(r.evaluated(), 0, r.Depth)
	return t.Bytes()
}

// text is a part of the text report.
type text struct {
	Options
	bytes.Buffer
	left  budget
	whole bool // Every child gets a line of its own.
}

// texts spares a buffer for each of thousands of stacks. One that has been written out goes back.
var texts = sync.Pool{New: func() any { return new(text) }}

// stackText writes a stack's frames. With urgent, they are shared among the processors: the first stack meets the debug information unread.
func (o Options) stackText(stack *engine.Stack, urgent bool) *text {
	type line struct {
		frame int
		fold  string // What is left out before it.
	}
	var lines []line
	count, cycles := o.frameCount(stack), stack.Cycles()
	fold, hidden := "", 0
	for i := 0; i < count; i++ {
		// The first and the last round of a recursion are shown.
		if len(cycles) > 0 && i == cycles[0].Start+cycles[0].Period && cycles[0].End() <= count {
			c := cycles[0]
			last := c.End() - c.Period
			fold += fmt.Sprintf("  …   #%d to #%d repeat the %s above %d more times\n", i, last-1, plural(c.Period, "frame"), c.Repeats-2)
			i, cycles = last, cycles[1:]
		}
		if o.Values != AllValues && stack.Hidden(i) {
			hidden++
			continue
		}
		lines = append(lines, line{i, fold})
		fold = ""
	}
	all := texts.Get().(*text)
	all.Options = o
	all.Reset()
	write := func(t *text, l line) *text {
		t.WriteString(l.fold)
		t.frame(stack.Frame(l.frame))
		return t
	}
	if urgent {
		for _, t := range ordered.Map(lines, func(l line) *text { return write(&text{Options: o}, l) }) {
			all.Write(t.Bytes())
		}
	} else {
		for _, l := range lines {
			write(all, l)
		}
	}
	all.WriteString(fold)
	if hidden > 0 {
		fmt.Fprintf(all, "  …   %s of the runtime's own not shown\n", plural(hidden, "frame"))
	}
	if count < stack.Len() {
		fmt.Fprintf(all, "  …   %s not shown\n", plural(stack.Len()-count, "outer frame"))
	} else if stack.StoppedEarly != "" {
		fmt.Fprintf(all, "  The stack ends early: %s.\n", stack.StoppedEarly)
	}
	return all
}

func plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(count) + " " + noun + "s"
}

var kindMarks = map[engine.Kind]string{
	engine.Inlined: " [inlined]", engine.TailCall: " [tail call]", engine.Signal: " [signal handler called]", engine.JIT: " [JIT]",
	engine.Interpreted: " [interpreted]",
}

func (t *text) frame(f *engine.Frame) {
	fmt.Fprintf(t, "  #%-2d %s%s", f.Index, f.Title(), kindMarks[f.Kind])
	if f.FoundBy.IsGuess() {
		fmt.Fprintf(t, " [a guess: %v]", f.FoundBy)
	}
	if f.AfterGap {
		t.WriteString(" [frames may be missing above]")
	}
	if f.OneOf != nil {
		t.WriteString(" [identical code]")
	}
	if f.File != "" {
		fmt.Fprintf(t, " at %s", engine.Position(engine.Printable(f.File), f.Line))
		if f.Line == 0 && f.Language == "" {
			t.WriteString(" [the compiler gives no line]")
		}
	} else if f.Function != "" && f.Module != nil {
		fmt.Fprintf(t, " in %s+%v", f.Module.Name, f.Offset())
	}
	t.WriteByte('\n')
	parameters, locals := t.Options.variables(f)
	t.variables(parameters, 8, t.Depth)
	if len(parameters) > 0 && len(locals) > 0 {
		t.WriteString("      locals\n")
	}
	t.variables(locals, 8, t.Depth)
}

func (t *text) indent(n int) {
	for range n {
		t.WriteByte(' ')
	}
}

func (t *text) variables(variables []*engine.Variable, indent, depth int) {
	for _, v := range variables {
		if depth == t.Depth {
			t.left = MaxDescendants
		}
		t.indent(indent)
		t.WriteString(cmp.Or(v.Name, "(unnamed)"))
		t.WriteString(" = ")
		switch {
		case v.Unavailable != "":
			t.WriteString("<" + v.Unavailable + ">")
		case v.Origin == engine.CodeAnalysis:
			t.WriteString(v.Text + "  (" + v.Caption() + ")")
		case v.Origin == engine.EntryValue:
			t.WriteString(v.Text + "  (from the caller)")
		default:
			t.WriteString(v.Text)
		}
		if v.Entry != nil {
			t.WriteString("  (" + v.Entry.Text + " " + v.Entry.Caption() + ")")
		}
		t.WriteByte('\n')
		if depth > 0 && v.HasChildren() {
			t.children(v, indent+4, depth-1)
		}
	}
}

func (t *text) children(v *engine.Variable, indent, depth int) {
	isPointer := v.Shape == engine.PointerShape && v.Target != 0
	if depth == 0 && !isPointer && !v.Cut {
		return // Its own line has shown them all.
	}
	if depth > 0 || t.whole {
		shown, more := t.left.children(v)
		t.variables(shown, indent, depth)
		if more > 0 {
			t.indent(indent)
			fmt.Fprintf(t, "… %d more\n", more)
		}
		return
	}
	key := glanceKey{v.Referent(), indent}
	if known, found := t.glances.get(key); found {
		t.WriteString(known)
		return
	}
	start := t.Len()
	if t.glance(v, indent) {
		t.glances.put(key, t.Bytes()[start:])
	}
}

// glance writes a variable's first children side by side. It reports whether their names owe nothing to the variable's own.
func (t *text) glance(v *engine.Variable, indent int) (isGeneral bool) {
	shown := v.Children(0, glance)
	column := 0
	item := func(parts ...string) {
		width := 0
		for _, part := range parts {
			width += len(part)
		}
		if column > 0 && column+width > textWidth {
			t.WriteString(",\n")
			column = 0
		}
		if column == 0 {
			t.indent(indent)
			column = indent
		} else {
			t.WriteString(", ")
		}
		for _, part := range parts {
			t.WriteString(part)
		}
		column += width + len(", ")
	}
	for _, child := range shown {
		if child.Unavailable != "" {
			item(child.Name, " = <", child.Unavailable, ">")
		} else {
			item(child.Name, " = ", child.Text)
		}
	}
	if more := v.Len() - len(shown); more > 0 {
		item("… ", strconv.Itoa(more), " more")
	}
	t.WriteByte('\n')
	return len(shown) > 0 && !strings.HasPrefix(shown[0].Name, "*")
}
