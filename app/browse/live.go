package browse

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cairn/engine"
)

// AskAttach lists the processes, the newest first and those that cannot be attached last, each with the reason.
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
				p.showRows(slices.Concat(exact, open, refused)...)
				p.pointAtFirst()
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
	w.acquire(&w.crew, nil, fmt.Sprint("Attaching to process ", pid), get, Action{"Choose another process…", w.AskAttach}, w.addSession)
}

// Renew takes a new snapshot of a process, and marks what has changed. For a core it looks for the files again.
func (s *Session) Renew() {
	if s.Live() {
		s.retake(false)
	} else {
		s.reload(s.options)
	}
}

func (s *Session) retake(full bool) {
	pid, options := s.snapshot.PID, s.options
	options.Full = options.Full || full
	get := func(ctx context.Context) (*engine.Snapshot, error) { return engine.Attach(ctx, pid, options) }
	s.workspace.acquire(&s.crew, &s.renewal, "Taking a new snapshot", get, Action{}, func(snapshot *engine.Snapshot) {
		oldest := s.baseline
		s.baseline = s.snapshot
		s.adopt(snapshot)
		s.crew.release(oldest)
	})
}

// AskFull says how large a snapshot of all memory would be, and takes one if the user agrees.
func (s *Session) AskFull() {
	w, pid := s.workspace, s.snapshot.PID
	s.crew.start(&s.errand, "Measuring the process", func(*task) func() {
		size, err := engine.FullSize(pid)
		if err != nil {
			return func() { w.fail("A full snapshot", err, Action{}) }
		}
		return func() {
			text := fmt.Sprintf("It takes %v of memory, and the process stands still while all of that is copied.", size)
			w.confirm("Take a full snapshot?", text, Action{"Take it", func() { s.retake(true) }}, Action{Label: "Not now"}).owner = s
		}
	})
}

// AskSave asks where to write the snapshot as a core.
func (s *Session) AskSave() {
	w := s.workspace
	proposed, _ := filepath.Abs(fmt.Sprint("core.", s.snapshot.PID))
	w.askPath("Save as a core", proposed, picking{verb: "Save", fresh: true}, func(path string) { s.save(path, false) }).owner = s
}

func (s *Session) save(path string, replace bool) {
	w, snapshot, label := s.workspace, s.snapshot, "Saving "+filepath.Base(path)
	w.crew.start(nil, label, func(t *task) func() {
		err := snapshot.Save(t, path, replace)
		return func() {
			switch {
			case errors.Is(err, fs.ErrExist) && !replace:
				w.confirm("Replace the file?", path+" exists already.",
					Action{"Choose another name…", s.AskSave}, Action{"Replace it", func() { s.save(path, true) }}).owner = s
			case err != nil:
				w.fail(label, err, Action{})
			case snapshot.Partial():
				w.Message = "Saved " + path + ", without the memory that was not captured."
			default:
				w.Message = "Saved " + path + "."
			}
		}
	})
}
