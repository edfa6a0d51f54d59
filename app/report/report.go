// Package report writes a snapshot as text, JSON or Markdown.
package report

import (
	"fmt"
	"slices"
	"strconv"

	"cairn/app/terminal"
	"cairn/engine"
)

// Values is which variables a report shows.
type Values string

// The choices of variables.
const (
	NoValues   Values = "none"
	Parameters Values = "params"
	AllValues  Values = "all"
)

// Limits on what is reported of one variable. The rest is counted.
const (
	MaxElements    = 200 // Of an array or a container.
	MaxDescendants = 20_000
)

// Options say what goes into a report.
type Options struct {
	Thread    string // "all", "crashed", or an ID.
	Values    Values
	Depth     int // Levels of members, elements and pointees under each variable.
	MaxFrames int // Zero is all.
	Eval      []string
	Frame     int // Of the first thread reported, for Eval.
	Style     engine.Style
	Screen    terminal.Screen // For text only.

	glances  *glances // Nil where nothing is worth keeping.
	brief    bool
	discreet bool // Nothing that the program put in memory is shown.
}

// Report is the chosen parts of a snapshot.
type Report struct {
	Options
	snapshot       *engine.Snapshot
	threads, tasks []*engine.Thread
	problems       []string
}

// New chooses the threads of a report. It fails only where the options name what the snapshot does not have.
func New(snapshot *engine.Snapshot, options Options) (*Report, error) {
	r := &Report{Options: options, snapshot: snapshot}
	if r.Values != NoValues {
		r.glances = new(glances)
	}
	if err := r.choose(); err != nil {
		return nil, err
	}
	if first := r.first(); len(r.Eval) > 0 && (first == nil || r.Frame >= first.Stack().Len()) {
		err := fmt.Errorf("there is no frame %d in the first thread reported", r.Frame)
		if first != nil && first.Stack().StoppedEarly != "" {
			err = fmt.Errorf("%w, whose stack ends early: %s", err, first.Stack().StoppedEarly)
		}
		return nil, err
	}
	return r, nil
}

// choose prepares the threads before it asks for tasks, which may read one stack and so inflate past the others' units.
func (r *Report) choose() error {
	id, _ := strconv.Atoi(r.Thread)
	unwanted := func(t *engine.Thread) bool {
		return r.Thread == "crashed" && !t.Crashed || r.Thread != "crashed" && r.Thread != "all" && t.ID != id
	}
	all := r.snapshot.Threads()
	if r.Thread == "crashed" && r.snapshot.Crash == nil {
		r.threads = all[:min(1, len(all))]
		r.problems = append(r.problems, "No thread crashed, so the first is reported.")
		r.snapshot.Prepare(r.threads)
		return nil
	}
	r.threads = slices.DeleteFunc(slices.Clone(all), unwanted)
	r.snapshot.Prepare(r.threads)
	if r.Thread == "all" || r.Thread == "crashed" || len(r.threads) == 0 { // A thread's ID outranks a task's.
		tasks, _ := r.snapshot.Tasks() // Its error is among the snapshot's problems.
		r.tasks = slices.DeleteFunc(slices.Clone(tasks), unwanted)
	}
	if r.first() == nil && r.Thread != "all" {
		return fmt.Errorf("there is no thread %s; a report with --values none lists them all", r.Thread)
	}
	return nil
}

// FirstThread gives the thread that would lead a report of "all", "crashed" or an ID.
func FirstThread(snapshot *engine.Snapshot, which string) (*engine.Thread, error) {
	r := &Report{Options: Options{Thread: which}, snapshot: snapshot}
	err := r.choose()
	return r.first(), err
}

// first is the thread that leads the report: the task that crashed, or else the first thread.
func (r *Report) first() *engine.Thread {
	switch {
	case len(r.tasks) > 0 && (r.tasks[0].Crashed || len(r.threads) == 0):
		return r.tasks[0]
	case len(r.threads) > 0:
		return r.threads[0]
	}
	return nil
}

// Problems says what the report lacks. It is complete once the report is written.
func (r *Report) Problems() []string { return append(r.snapshot.Problems(), r.problems...) }

func (r *Report) evaluated() (results []*engine.Variable) {
	for _, expression := range r.Eval {
		result := r.first().Stack().Frame(r.Frame).Styled(r.Style).Evaluate(expression)
		if correction := result.Correction(); correction != "" {
			result.Unavailable += "; try " + correction
		}
		results = append(results, result)
	}
	return results
}

func (o Options) frameCount(stack *engine.Stack) int {
	if o.MaxFrames > 0 {
		return min(o.MaxFrames, stack.Len())
	}
	return stack.Len()
}

func (o Options) variables(frame *engine.Frame) (parameters, locals []*engine.Variable) {
	if o.Values == NoValues {
		return nil, nil
	}
	frame = frame.Styled(o.Style)
	if o.Values == AllValues {
		locals = frame.Locals()
	}
	return frame.Parameters(), locals
}

// budget is how many more descendants one variable may show. Pointers that form cycles would multiply them at every level.
type budget int

// children reads all of a struct's members, or a container's first elements, while the budget lasts.
func (b *budget) children(v *engine.Variable) (shown []*engine.Variable, more int) {
	if *b > 0 {
		shown = v.Children(0, MaxElements)
	}
	if len(shown) == MaxElements && shown[0].IsMember() {
		shown = append(shown, v.Children(MaxElements, MaxDescendants)...)
	}
	*b -= budget(len(shown))
	return shown, max(v.Len()-len(shown), 0)
}
