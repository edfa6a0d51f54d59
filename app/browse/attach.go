package browse

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cairn/engine"
)

// AskAttach lists the processes, the highest ID first and those that cannot be attached last, each with the reason.
func (w *Workspace) AskAttach() {
	p := &Prompt{Title: "Attach to a process", Hint: "Filter by PID, name, user or command line", Verb: "Attach", Columns: 5}
	processes := sync.OnceValue(func() []engine.Process {
		list := engine.Processes()
		slices.Reverse(list)
		return list
	})
	p.edited = func() {
		typed := strings.TrimSpace(p.Text)
		w.crew.fill(&p.List, "Listing processes", func(*task) func() {
			var exact, open, refused []Row
			for _, process := range processes() {
				pid := strconv.Itoa(process.PID)
				switch row := w.processRow(process); {
				case pid == typed:
					exact = append(exact, row)
				case !parseQuery(typed).matches(pid, process.Name, process.User, process.CommandLine):
				case process.Obstacle == "":
					open = append(open, row)
				default:
					refused = append(refused, row)
				}
			}
			return func() {
				p.showChoices(slices.Concat(exact, open, refused))
				p.Caption = fmt.Sprintf("%d of %d shown", p.Len(), len(processes()))
			}
		})
	}
	w.ask(p)
}

func (w *Workspace) processRow(process engine.Process) Row {
	name, detail := Plain.Cell(process.Name), Dim.Cell(process.CommandLine)
	if process.Obstacle != "" {
		name, detail = Dim.Cell(process.Name), (Warning | Prose).Cell("⚠ "+process.Obstacle)
	}
	attach := func() { w.attach(process.PID, w.withSettings(w.options)) }
	return w.choice(attach, Number.Cell(strconv.Itoa(process.PID)), name, Dim.Cell(process.User), detail, (Dim | Prose).Cell(counted(process.Threads, "thread")))
}

func (w *Workspace) attach(pid int, options engine.Options) {
	get := func(ctx context.Context) (*engine.Snapshot, error) { return engine.Attach(ctx, pid, options) }
	w.acquire(&w.crew, nil, fmt.Sprint("Attaching to process ", pid), get, w.addSession, Action{"Choose another process…", w.AskAttach})
}
