package report

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"time"

	"cairn/app/ordered"
	"cairn/engine"
)

// Schema rises with any change that would break a reader of the JSON.
const Schema = 1

type jsonHead struct {
	Schema    int            `json:"schema"`
	Target    jsonTarget     `json:"target"`
	Crash     *jsonCrash     `json:"crash,omitempty"`
	Signature string         `json:"signature"`
	Findings  []jsonFinding  `json:"findings,omitempty"`
	Summary   []string       `json:"summary,omitempty"`
	Evaluated []jsonVariable `json:"evaluated,omitempty"`
}

type jsonTarget struct {
	Kind        string    `json:"kind"`
	PID         int       `json:"pid,omitempty"`
	Parent      int       `json:"parent,omitempty"`
	Executable  string    `json:"executable,omitempty"`
	Arch        string    `json:"arch"`
	CommandLine string    `json:"command_line,omitempty"`
	Pause       float64   `json:"pause_ms,omitempty"`
	Host        string    `json:"host,omitempty"`
	Path        string    `json:"path,omitempty"`
	Time        time.Time `json:"time,omitzero"`
}

type jsonCrash struct {
	Thread  int          `json:"thread"`
	Signal  string       `json:"signal"`
	Address *engine.Addr `json:"address,omitempty"`
}

type jsonFinding struct {
	Kind     string         `json:"kind"`
	Threads  []int          `json:"threads,omitempty"`
	Summary  string         `json:"summary"`
	Message  string         `json:"message,omitempty"`
	Evidence []jsonEvidence `json:"evidence,omitempty"`
}

type jsonEvidence struct {
	Text      string      `json:"text"`
	Thread    int         `json:"thread,omitempty"`
	Goroutine int         `json:"goroutine,omitempty"`
	Task      int         `json:"task,omitempty"`
	Frame     int         `json:"frame"`
	Block     engine.Addr `json:"block,omitempty"`
}

type jsonThread struct {
	ID           int    `json:"id"`
	Runtime      string `json:"runtime,omitempty"`
	Name         string `json:"name,omitempty"`
	State        string `json:"state,omitempty"`
	Syscall      string `json:"syscall,omitempty"`
	Waiting      string `json:"waiting,omitempty"`
	Note         string `json:"note,omitempty"`
	StoppedEarly string `json:"stopped_early,omitempty"`
	More         int    `json:"more,omitempty"`
}

type jsonFrame struct {
	PC          engine.Addr    `json:"pc"`
	SP          engine.Addr    `json:"sp,omitempty"`
	CFA         engine.Addr    `json:"cfa,omitempty"`
	Kind        engine.Kind    `json:"kind"`
	FoundBy     string         `json:"found_by"`
	Function    string         `json:"function,omitempty"`
	Language    string         `json:"language,omitempty"`
	AfterGap    bool           `json:"after_gap,omitempty"`
	OneOf       []string       `json:"one_of,omitempty"`
	NameIsGuess bool           `json:"name_is_guess,omitempty"`
	Module      string         `json:"module,omitempty"`
	Offset      *engine.Addr   `json:"offset,omitempty"`
	File        string         `json:"file,omitempty"`
	Line        int            `json:"line,omitempty"`
	ILOffset    *int           `json:"il_offset,omitempty"`
	Params      []jsonVariable `json:"params,omitempty"`
	Locals      []jsonVariable `json:"locals,omitempty"`
	CallSites   []jsonCallSite `json:"call_sites,omitempty"`
}

type jsonVariable struct {
	Name        string         `json:"name,omitempty"`
	Type        string         `json:"type,omitempty"`
	Text        string         `json:"text,omitempty"`
	Number      string         `json:"number,omitempty"`
	Origin      engine.Origin  `json:"origin,omitempty"`
	When        string         `json:"when,omitempty"`
	Unavailable string         `json:"unavailable,omitempty"`
	Premature   bool           `json:"premature,omitempty"`
	Heap        *jsonPointee   `json:"heap,omitempty"`
	Entry       *jsonVariable  `json:"entry,omitempty"`
	Children    []jsonVariable `json:"children,omitempty"`
	More        int            `json:"more,omitempty"`
}

type jsonCallSite struct {
	ReturnPC  engine.Addr    `json:"return_pc"`
	Callee    string         `json:"callee,omitempty"`
	Line      int            `json:"line,omitempty"`
	Tail      bool           `json:"tail,omitempty"`
	Inlined   bool           `json:"inlined,omitempty"`
	Active    bool           `json:"active,omitempty"`
	Arguments []jsonVariable `json:"arguments,omitempty"`
}

type jsonTail struct {
	Descriptors []jsonDescriptor `json:"descriptors,omitempty"`
	Modules     []jsonModule     `json:"modules,omitempty"`
	Problems    []string         `json:"problems,omitempty"`
}

type jsonModule struct {
	Path    string `json:"path,omitempty"`
	BuildID string `json:"build_id,omitempty"`
	Status  string `json:"status"`
}

// WriteJSON writes the report as one JSON object, a frame to a line, and never holds more than a few frames.
func (r *Report) WriteJSON(to io.Writer) error {
	w := bufio.NewWriterSize(to, 64<<10)
	w.Write(members(r.jsonHead(), "{"))
	type list struct {
		name    string
		threads []*engine.Thread
	}
	goroutines := slices.DeleteFunc(slices.Clone(r.tasks), func(t *engine.Thread) bool { return !t.Goroutine })
	tasks := slices.DeleteFunc(slices.Clone(r.tasks), func(t *engine.Thread) bool { return t.Goroutine })
	for _, list := range []list{{"threads", r.threads}, {"goroutines", goroutines}, {"tasks", tasks}} {
		if len(list.threads) == 0 {
			continue
		}
		w.WriteString(",\n\"" + list.name + "\":[")
		if err := r.writeThreads(w, list.threads); err != nil {
			return err
		}
		w.WriteString("]")
	}
	w.Write(members(r.jsonTail(), ",\n"))
	w.WriteString("}\n")
	return w.Flush()
}

// members gives an object's members without its braces, after a prefix, or nothing if it has none.
func members(object any, prefix string) []byte {
	inner := encode(nil, object)
	inner = inner[1 : len(inner)-1]
	if len(inner) == 0 {
		return nil
	}
	return append([]byte(prefix), inner...)
}

func writeJSON(to io.Writer, object any) error {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(object)
}

func encode(to []byte, object any) []byte {
	buffer := bytes.NewBuffer(to)
	_ = writeJSON(buffer, object) // None of these types can fail.
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

// run is some frames of a stack, so that one deep stack is shared among the workers as many threads are.
type run struct {
	stack      *engine.Stack
	start, end int
}

func (r *Report) writeThreads(w *bufio.Writer, threads []*engine.Thread) error {
	const runLength = 64
	var runs []run
	for _, stack := range ordered.Map(threads, (*engine.Thread).Stack) {
		for start, count := 0, r.frameCount(stack); start == 0 || start < count; start += runLength {
			runs = append(runs, run{stack, start, min(start+runLength, count)})
		}
	}
	for part, text := range ordered.Map(runs, r.encodeRun) {
		if part.start == 0 && part.stack != runs[0].stack {
			w.WriteString(",")
		}
		if _, err := w.Write(text); err != nil {
			return err
		}
	}
	return nil
}

func (r *Report) encodeRun(part run) (text []byte) {
	t, count := part.stack.Thread, r.frameCount(part.stack)
	if part.start == 0 {
		thread := jsonThread{t.ID, t.Runtime, t.Name, t.State, t.Syscall, Waiting(t), t.Note, part.stack.StoppedEarly, part.stack.Len() - count}
		if t.Goroutine { // Their own list says so.
			thread.Runtime = ""
		}
		text = members(thread, "\n{")
		text = append(text, `,"frames":[`...)
	}
	for i := part.start; i < part.end; i++ {
		if i > 0 {
			text = append(text, ',')
		}
		text = encode(append(text, '\n'), r.jsonFrame(part.stack.Frame(i)))
	}
	if part.end == count {
		text = append(text, "]}"...)
	}
	return text
}

func (r *Report) jsonHead() jsonHead {
	s := r.snapshot
	head := jsonHead{Schema: Schema, Target: jsonTarget{
		"core", s.PID, s.Parent, s.Executable, s.Arch.Name, s.CommandLine, s.Pause.Seconds() * 1000,
		s.Origin.Host, s.Origin.Path, Stamp(s.Origin.Time),
	}}
	_, head.Signature = Cause(s)
	if s.Live {
		head.Target.Kind = "process"
	}
	if s.Crash != nil {
		head.Crash = &jsonCrash{s.Crash.Thread.ID, s.Crash.Signal, s.Crash.Address}
	}
	for _, finding := range s.Findings() {
		f := jsonFinding{Kind: finding.Kind, Summary: finding.Summary, Message: finding.Message}
		for _, thread := range finding.Threads {
			if running := thread.KernelThread(); running != nil {
				f.Threads = append(f.Threads, running.ID)
			}
		}
		for _, e := range finding.Evidence {
			evidence := jsonEvidence{Text: e.Text, Thread: e.Thread.ID, Frame: e.Frame, Block: e.Block}
			if e.Thread.Goroutine {
				evidence.Thread, evidence.Goroutine = 0, e.Thread.ID
			} else if e.Thread.Runtime != "" {
				evidence.Thread, evidence.Task = 0, e.Thread.ID
			}
			f.Evidence = append(f.Evidence, evidence)
		}
		head.Findings = append(head.Findings, f)
	}
	head.Summary = r.summary()
	head.Evaluated = jsonVariables(r.evaluated(), r.Depth)
	return head
}

// Stamp gives a time as the JSON has it. One that JSON cannot hold is none.
func Stamp(t time.Time) time.Time {
	if t = t.UTC().Truncate(time.Second); t.Year() < 1 || t.Year() > 9999 {
		return time.Time{}
	}
	return t
}

func (r *Report) jsonTail() jsonTail {
	tail := jsonTail{Descriptors: r.jsonDescriptors(), Problems: r.Problems()}
	for _, m := range r.snapshot.Modules() {
		tail.Modules = append(tail.Modules, jsonModule{cmp.Or(m.Path, m.Name), m.BuildID, string(m.Status())})
	}
	return tail
}

func (r *Report) jsonFrame(f *engine.Frame) jsonFrame {
	frame := jsonFrame{PC: f.PC, SP: f.SP, CFA: f.CFA, Kind: f.Kind, FoundBy: f.FoundBy.String(), Function: f.Function, File: f.File, Line: f.Line, ILOffset: f.ILOffset}
	frame.Language, frame.AfterGap, frame.OneOf, frame.NameIsGuess = f.Language, f.AfterGap, f.OneOf, f.NameIsGuess
	if f.Module != nil {
		frame.Module = f.Module.Name
		if f.Function == "" {
			frame.Offset = new(f.Offset())
		}
	}
	parameters, locals := r.variables(f)
	frame.Params, frame.Locals = jsonVariables(parameters, r.Depth), jsonVariables(locals, r.Depth)
	if r.Values == AllValues {
		for _, c := range f.Styled(r.Style).CallSites() {
			frame.CallSites = append(frame.CallSites, jsonCallSite{c.ReturnPC, c.Callee, c.Line, c.Tail, c.Inlined, c.Active, jsonVariables(c.Arguments, 0)})
		}
	}
	return frame
}

func jsonVariables(variables []*engine.Variable, depth int) []jsonVariable {
	list := make([]jsonVariable, len(variables))
	for i, v := range variables {
		list[i] = jsonOf(v, depth, new(budget(MaxDescendants)))
	}
	return list
}

func jsonOf(v *engine.Variable, depth int, left *budget) jsonVariable {
	j := jsonVariable{Name: v.Name, Type: v.Type, Text: v.Text, Number: v.Number, Origin: v.Origin, Unavailable: v.Unavailable, Premature: v.Premature}
	if block, known := v.Block(); known {
		j.Heap = new(pointeeOf(block, v.Target))
	}
	if v.Entry != nil {
		j.Entry = new(jsonOf(v.Entry, depth, left))
		if v.Entry.Origin == engine.CodeAnalysis {
			j.Entry.When = v.Entry.When.String()
		}
	}
	if depth > 0 && v.HasChildren() {
		var shown []*engine.Variable
		shown, j.More = left.children(v)
		for _, child := range shown {
			j.Children = append(j.Children, jsonOf(child, depth-1, left))
		}
	}
	return j
}
