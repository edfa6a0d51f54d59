package runtimes_test

import (
	"strconv"

	"cairn/engine/arch"
	"cairn/engine/internal/diagnose"
	"cairn/engine/internal/runtimes/jit"
	"cairn/engine/internal/stack"
	"cairn/engine/internal/values/render"
	"cairn/engine/internal/values/variable"
	"cairn/engine/unwind"
)

// toy is a whole runtime, for the interpreter in testdata/runtimes/toy.c.
type toy struct{ *stack.Target }

func openToy(t *stack.Target) stack.Runtime { return toy{t} }

func (toy) Problems() []string { return nil }

func (t toy) global(name string) arch.Addr { return jit.Exported(t.Modules.Main(), name) }

func (t toy) word(record arch.Addr, index int) arch.Addr {
	word, _ := t.Memory.Pointer(record.Add(int64(index * t.Arch.WordSize)))
	return word
}

func (t toy) text(addr arch.Addr) string {
	text, _, _ := t.Memory.CString(addr, 100)
	return text
}

// frames follows a chain of struct toy_frame.
func (t toy) frames(record arch.Addr) (frames []stack.Logical) {
	for ; record != 0; record = t.word(record, 3) {
		site := stack.Site{Function: t.text(t.word(record, 0)), File: "/srv/shop.toy", Line: int(t.word(record, 1)), Language: "toy"}
		frames = append(frames, stack.Logical{Site: site, Scope: toyScope{t, record}})
	}
	return frames
}

// running gives the innermost record among those that lie in a host's frame, or 0.
func (t toy) running(sp, cfa arch.Addr) arch.Addr {
	for i := range 3 {
		if record := t.word(t.global("toy_running"), i); sp <= record && record < cfa {
			return record
		}
	}
	return 0
}

func (t toy) Expand(*stack.Thread) func(*stack.Place, unwind.Cursor) []stack.Logical {
	return func(host *stack.Place, cursor unwind.Cursor) []stack.Logical {
		if host.Function != "toy_run" {
			return nil
		}
		cfa, _ := cursor.CFA()
		return t.frames(t.running(cursor.SP(), cfa))
	}
}

func (toy) Role(p *stack.Place) stack.Role {
	if p.Function == "toy_run" {
		return stack.Machinery
	}
	return stack.Foreign
}

type toyScope struct {
	toy
	record arch.Addr
}

func (toyScope) Parameters(stack.Frame) []variable.Variable { return nil }

func (s toyScope) Locals(f stack.Frame) []variable.Variable {
	return []variable.Variable{render.Printer[int]{Style: f.Style, Read: describeToy}.Variable("count", int(s.word(s.record, 2)))}
}

func describeToy(n int, _ variable.Style, _ int) render.View[int] {
	return render.View[int]{Object: render.Object{Type: "int"}, Shape: variable.Number, Number: strconv.Itoa(n)}
}

func (t toy) Tasks() ([]*stack.Thread, error) {
	frames := func() []stack.Logical { return t.frames(t.word(t.global("toy_suspended"), 0)) }
	return []*stack.Thread{t.NewTask(1, "timer", "suspended", stack.Task{Runtime: "toy", Noun: "task", Frames: frames})}, nil
}

func (t toy) Name(thread *stack.Thread) string {
	if thread.ID == t.Process.PID {
		return "toy-main"
	}
	return ""
}

func (t toy) Waiting(thread *stack.Thread) string {
	if thread.Task != nil {
		return "waiting for its timer"
	}
	return ""
}

func (t toy) Findings(*diagnose.Case) []diagnose.Finding {
	crashed := t.Threads[0]
	for i := range crashed.Len() {
		if frame := crashed.Frame(i); frame.Kind == stack.Interpreted {
			finding := diagnose.NewFinding(diagnose.Panic, crashed, "The script failed in %s", diagnose.Where(frame))
			finding.Message, finding.Fatal = t.text(t.word(t.global("toy_error"), 0)), true
			finding.Add(crashed, i, "%s raised the error", frame.Function)
			return []diagnose.Finding{finding}
		}
	}
	return nil
}
