package report

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"cairn/app/terminal"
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

// fit cuts what a brief report has no room for on a terminal.
func (o Options) fit(text string, taken int) string {
	if o.brief {
		return o.Screen.Fit(text, taken)
	}
	return text
}

// WriteText writes the report for people. It folds recursion, and prints once the threads that would print the same.
// With Parameters it is brief: it also folds libraries, and prints equal stacks and each object's members only once.
func (r *Report) WriteText(to io.Writer) error {
	w := bufio.NewWriterSize(to, 64<<10)
	r.brief = r.Values == Parameters
	for _, finding := range r.snapshot.Findings() {
		fmt.Fprintln(w, r.Screen.Paint(terminal.Alarm, finding.Summary))
	}
	fmt.Fprintln(w, Headline(r.snapshot))
	if command := r.snapshot.CommandLine; command != "" && r.Values != NoValues {
		fmt.Fprintln(w, r.fit("Command line: "+command, 0))
	}
	for _, sentence := range r.summary() {
		fmt.Fprintln(w, sentence)
	}
	for _, finding := range r.snapshot.Findings() {
		if finding.Message != "" {
			fmt.Fprintf(w, "\nThe whole message: %s\n", finding.Message)
		}
	}
	if r.Values != NoValues {
		r.writeSource(w)
	}
	if evaluated := r.evaluatedText(); len(evaluated) > 0 {
		fmt.Fprintf(w, "\n%s", evaluated)
	}
	if err := r.writeStacks(context.Background(), w); err != nil {
		return err
	}
	r.writeDescriptors(w)
	return w.Flush()
}

func (r *Report) evaluatedText() []byte {
	t := text{Options: r.Options, whole: true}
	t.brief = false
	t.variables(r.evaluated(), 0, r.Depth)
	return t.Bytes()
}

// text is a part of the text report.
type text struct {
	Options
	bytes.Buffer
	left    budget
	whole   bool     // Every child gets a line of its own.
	objects []object // Of a brief report.
}

// object is the lines of a text that show an object's members.
type object struct {
	identity
	start, end int
}

// identity is the same for all pointers and references to an object as one type, in whichever unit they were compiled.
type identity struct {
	addr engine.Addr
	as   string
}

var qualifiers = strings.NewReplacer("const", "", "&mut ", "", "&", "*", " ", "")

// add appends another text.
func (t *text) add(other *text) {
	for _, o := range other.objects {
		t.objects = append(t.objects, object{o.identity, t.Len() + o.start, t.Len() + o.end})
	}
	t.Write(other.Bytes())
}

// writeOnce writes the text without the members of the objects that have been seen, and adds its own to those.
func (t *text) writeOnce(w io.Writer, seen map[identity]bool) error {
	from := 0
	for _, o := range t.objects {
		if seen[o.identity] {
			_, _ = w.Write(t.Bytes()[from:o.start]) // The last write fails too.
			from = o.end
		}
		seen[o.identity] = true
	}
	_, err := w.Write(t.Bytes()[from:])
	return err
}

// texts spares a buffer for each of thousands of stacks. One that has been written out goes back.
var texts = sync.Pool{New: func() any { return new(text) }}

func (t *text) indent(n int) {
	for range n {
		t.WriteByte(' ')
	}
}

// NotDeclaredYet marks a Premature variable.
const NotDeclaredYet = "left over: not declared yet"

func (t *text) variables(variables []*engine.Variable, indent, depth int) {
	for _, v := range variables {
		if depth == t.Depth {
			t.left = MaxDescendants
		}
		t.indent(indent)
		name, value, remark := cmp.Or(v.Name, "(unnamed)"), v.Text, ""
		switch {
		case v.Unavailable != "":
			value, remark = "", "<"+v.Unavailable+">"
		case v.Premature:
			remark = "  (" + NotDeclaredYet + ")"
		case v.Origin == engine.CodeAnalysis:
			remark = "  (" + v.Caption() + ")"
		case v.Origin == engine.EntryValue:
			remark = "  (from the caller)"
		}
		if v.Entry != nil {
			remark += "  (" + t.fit(v.Entry.Text, t.Screen.Width*2/3) + " " + v.Entry.Caption() + ")"
		}
		t.WriteString(t.Screen.Paint(terminal.Cyan, name))
		t.WriteString(" = ")
		t.WriteString(t.fit(value, indent+len(name)+len(" = ")+len(remark)))
		t.WriteString(t.Screen.Paint(terminal.Dim, remark))
		t.WriteByte('\n')
		if start := t.Len(); depth > 0 && v.HasChildren() {
			t.children(v, indent+4, depth-1)
			// A reference of C++ has no target, and lies where its object does.
			if at := cmp.Or(v.Target, v.Address); t.brief && depth == t.Depth && at != 0 && t.Len() > start {
				t.objects = append(t.objects, object{identity{at, qualifiers.Replace(v.Type)}, start, t.Len()})
			}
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
		if column > 0 && column+width >= cmp.Or(t.Screen.Width, textWidth) {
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
			item(child.Name, " = ", t.fit(child.Text, indent+len(child.Name)+len(" = ,")))
		}
	}
	if more := v.Len() - len(shown); more > 0 {
		item("… ", strconv.Itoa(more), " more")
	}
	t.WriteByte('\n')
	return len(shown) > 0 && !strings.HasPrefix(shown[0].Name, "*")
}
