package golang

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/stack"
	"cairn/engine/unwind"
)

// roster is the goroutines of a snapshot. With an error, they are those that could be read.
type roster struct {
	scheduler  *scheduler
	goroutines []*Goroutine
	machines   map[*stack.Thread]*machine
	err        error
}

// roster is for a target that has the module.
func (r *Runtime) roster() *roster {
	return r.listed.Get(func() *roster {
		m := r.module()
		if binary, _ := m.Paths(); binary == "" {
			return &roster{err: fmt.Errorf("goroutines are missing: the right file of %s was not found", m.Name)}
		}
		l, err := readLayout(r.tableOf(m))
		if err != nil {
			return &roster{err: fmt.Errorf("the goroutines of %s are missing: %w", m.Name, err)}
		}
		found := &roster{scheduler: &scheduler{layout: l, memory: r.target.Memory, bias: m.Bias}}
		found.goroutines, err = found.scheduler.all()
		if err != nil {
			found.err = fmt.Errorf("goroutines are missing: %w", err)
		}
		found.machines = r.findMachines(found)
		return found
	})
}

// findMachines ties threads to the runtime's records of them. IDs do that, unless a core was written from outside
// the process's container, where they differ. Then the stacks that the threads stand on have to.
func (r *Runtime) findMachines(all *roster) map[*stack.Thread]*machine {
	byID, machines := map[int]*stack.Thread{}, map[*stack.Thread]*machine{}
	for i, t := range r.target.Threads {
		byID[cmp.Or(r.target.Process.Threads[i].InnerID, t.ID)] = t
	}
	for _, g := range all.goroutines {
		m := all.scheduler.machineOf(g)
		if m == nil {
			continue
		}
		if t := byID[m.id]; t != nil {
			machines[t] = m
			continue
		}
		for _, t := range r.target.Threads {
			sp, _ := t.Registers.Word(r.target.Arch.SP)
			if at := arch.Addr(sp); machines[t] == nil && (g.holds(at) || m.g0.holds(at) || m.signal.holds(at)) {
				machines[t] = m
				break
			}
		}
	}
	return machines
}

// machineOf gives the record of the thread that a stack is on, or nil: for a goroutine that is not running, and an idle thread.
func (r *Runtime) machineOf(t *stack.Thread) *machine {
	if t.Task != nil {
		t = t.Task.Host
	}
	return r.roster().machines[t]
}

// goroutineOf gives the one that a stack belongs to, or nil.
func (r *Runtime) goroutineOf(t *stack.Thread) *Goroutine {
	if t.Task != nil {
		g, _ := t.Task.Record.(*Goroutine)
		return g
	}
	if m := r.machineOf(t); m != nil {
		return m.current
	}
	return nil
}

// Tasks is for stack.Scheduler.
func (r *Runtime) Tasks() (goroutines []*stack.Thread, err error) {
	if r.module() == nil {
		return nil, nil
	}
	all, hosts, chosen := r.roster(), map[*Goroutine]*stack.Thread{}, map[*Goroutine]bool{}
	for t, m := range all.machines {
		if m.current.sp != 0 && isScheduling(t) {
			chosen[m.current] = true
		} else if t.Len() > 0 {
			hosts[m.current] = t
		}
	}
	var kinds lazy.Map[[2]arch.Addr, stack.Task] // Goroutines come in crowds.
	for _, g := range all.goroutines {
		task := kinds.Get([2]arch.Addr{g.Creator, g.LabelSet}, func() stack.Task { return r.taskLike(g) })
		task.Host, task.Resume, task.Record = hosts[g], g.Resume, g
		if g.running && !chosen[g] { // What it saved is from its last system call.
			task.Resume = func(*unwind.Cursor) error { return errRunning }
		}
		if task.Host != nil {
			task.Note = strings.TrimSuffix(fmt.Sprintf("on thread %d, %s", task.Host.ID, task.Note), ", ")
		}
		goroutines = append(goroutines, r.target.NewTask(g.ID, "", g.State, task))
	}
	return goroutines, all.err
}

// isScheduling reports whether a thread has chosen its goroutine, but not yet gone over to it.
func isScheduling(t *stack.Thread) bool {
	const near = 8
	for i := range min(t.Len(), near) {
		if t.Stack().Place(i).Function == "runtime.execute" {
			return true
		}
	}
	return false
}

// taskLike describes the goroutines that have the same go statement and the same labels as one.
func (r *Runtime) taskLike(g *Goroutine) stack.Task {
	task := stack.Task{Runtime: name, Noun: "goroutine"}
	var notes []string
	if at := r.target.PlacesAt(arch.PC{Addr: g.Creator, Return: true}, stack.Normal)[0]; g.ID != 1 && at.File != "" {
		task.Creator = fmt.Sprintf("created by %s at %s:%d", at.Function, filepath.Base(at.File), at.Line)
		notes = append(notes, task.Creator)
	}
	for _, label := range g.scheduler.labelsAt(g.LabelSet) {
		notes = append(notes, fmt.Sprintf("%s=%q", label[0], label[1]))
	}
	task.Note = printable.String(strings.Join(notes, ", "))
	return task
}
