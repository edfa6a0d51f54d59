package report

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"

	"cairn/app/ordered"
	"cairn/app/prose"
	"cairn/app/terminal"
	"cairn/engine"
)

// How many IDs head a group of equal threads.
const listedThreads, listedBriefly = 20, 4

// group is threads that have the same state, and stand at the same places.
type group []*engine.Thread

// GroupThreads gathers the threads that are of one kind, have equal stacks, and agree in some further trait.
// The groups are in the order of their first threads.
func GroupThreads[T comparable](threads []*engine.Thread, trait func(*engine.Thread) T) [][]*engine.Thread {
	type key struct {
		noun  string
		stack engine.StackKey
		trait T
	}
	return groupBy(threads, func(t *engine.Thread) key { return key{t.Noun(), t.Stack().Key(), trait(t)} })
}

// groups orders the threads: the one that leads the report, then each of the others with those like it.
func (r *Report) groups() [][]*engine.Thread {
	all := slices.Concat(r.threads, r.tasks)
	if first := slices.Index(all, r.first()); first > 0 {
		all = slices.Concat(all[first:first+1], all[:first], all[first+1:])
	}
	if r.brief {
		return GroupThreads(all, func(t *engine.Thread) string {
			if t.Runtime != "" { // Its labels are values too.
				return r.statusWith(t, t.Waiting(), t.Creator)
			}
			return r.status(t)
		})
	}
	return GroupThreads(all, r.status)
}

// writeStacks writes each stack as soon as the next is known to differ, so that it never holds more than a few.
func (r *Report) writeStacks(ctx context.Context, w io.Writer) error {
	type part struct {
		threads group
		of      int // The index of its group.
	}
	var parts []part
	for i, g := range r.groups() {
		size := 1
		if r.Values == NoValues || r.brief { // Then the first stands for all.
			size = len(g)
		}
		for threads := range slices.Chunk(g, size) {
			parts = append(parts, part{threads, i})
		}
	}
	var run part
	body, seen := new(text), map[identity]bool{}
	written := map[[sha256.Size]byte]*engine.Thread{} // In the current group, or in a brief report.
	flush := func() error {
		if len(run.threads) == 0 {
			return nil
		}
		defer texts.Put(body)
		if sum := sha256.Sum256(body.Bytes()); written[sum] != nil && bytes.Count(body.Bytes(), []byte("\n")) > 1 {
			body.Reset()
			body.objects = nil
			fmt.Fprintf(body, "  The same as %s.\n", written[sum].Title())
		} else {
			written[sum] = run.threads[0]
		}
		_, err := fmt.Fprintf(w, "\n%s\n", r.heading(run.threads))
		if err == nil {
			err = body.writeOnce(w, seen)
		}
		return err
	}
	for p, next := range ordered.Map(parts, func(p part) *text { return r.stackText(p.threads[0].Stack(), p.of == 0) }) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if p.of == run.of && slices.Equal(next.Bytes(), body.Bytes()) {
			run.threads = append(run.threads, p.threads...)
			continue
		}
		if err := flush(); err != nil {
			return err
		}
		if p.of != run.of && !r.brief {
			clear(written)
		}
		run, body = p, next
	}
	return flush()
}

// status leaves out what a system call is on, so that threads with a socket each are still one group.
func (o Options) status(t *engine.Thread) string { return o.statusWith(t, t.Waiting(), t.Note) }

func (o Options) statusWith(t *engine.Thread, waiting, note string) (text string) {
	if t.Crashed && t.Runtime == "" && note != "" && !o.discreet {
		return ", crashed, " + note
	} else if t.Crashed {
		return ", crashed"
	}
	if t.State != "" {
		text = ", " + t.State
	}
	if waiting != "" {
		text += ", " + waiting
	} else if t.Syscall != "" {
		text += ", in " + t.Syscall
	}
	if note != "" && !o.discreet { // A task's labels are values.
		text += ", " + note
	}
	return text
}

// Waiting says all that is known of what a thread waits for, or "".
func Waiting(t *engine.Thread) string {
	waiting, on := t.Waiting(), t.Blockage().Text
	switch {
	case on == "" || waiting == "":
		return cmp.Or(waiting, on)
	case strings.HasPrefix(waiting, "in "):
		return waiting + " " + on
	}
	return waiting + ", " + on
}

func (o Options) heading(g group) string {
	first, shown := g[0], g[:min(len(g), listedThreads)]
	if o.brief {
		shown = g[:min(len(g), listedBriefly)]
	}
	note := first.Note
	if slices.ContainsFunc(g, func(t *engine.Thread) bool { return t.Note != note }) {
		note = first.Creator
	}
	status, own := o.statusWith(first, first.Waiting(), note), "" // own has a line for each that waits on something of its own.
	switch {
	case o.discreet: // Paths and peers may be secret too.
	case !slices.ContainsFunc(g[1:], func(t *engine.Thread) bool { return t.Blockage().Text != first.Blockage().Text }):
		status = o.statusWith(first, Waiting(first), note)
	default:
		for _, t := range shown {
			own += fmt.Sprintf("\n  %d: %s", t.ID, Waiting(t))
		}
	}
	if len(g) == 1 {
		return o.Screen.Paint(terminal.Bold, prose.Capitalised(first.Title())+status)
	}
	var listed []string
	for _, t := range shown {
		listed = append(listed, strings.TrimPrefix(t.Title(), t.Noun()+" "))
	}
	if more := len(g) - len(listed); more > 0 {
		listed = append(listed, fmt.Sprintf("and %d more", more))
	}
	if stack := first.Stack(); o.brief && stack.Len() > 0 && stack.Place(stack.Focus()).File != "" {
		own += "\n" + o.Screen.Paint(terminal.Dim, "  The values are those of "+first.Title()+".")
	}
	return o.Screen.Paint(terminal.Bold, fmt.Sprintf("%d %ss%s:", len(g), first.Noun(), status)) + " " + strings.Join(listed, ", ") + own
}

// StackText gives one stack as the text report has it, without values.
func StackText(stack *engine.Stack) string {
	o := Options{Values: NoValues}
	return o.heading(group{stack.Thread}) + "\n" + o.stackText(stack, false).String()
}
