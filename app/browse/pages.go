package browse

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cairn/app/browse/settings"
	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/app/prose"
	"cairn/app/triage"
	"cairn/engine"
)

func linkRow(name, detail, aside string, open func()) view.Row {
	return view.Row{Cells: []view.Cell{view.Link.ProseCell(name), view.Dim.ProseCell(detail), view.Dim.ProseCell(aside)}, Open: open}
}

func (w *Workspace) coreRow(path, name, detail string, written time.Time) view.Row {
	row := linkRow(name, detail, written.Format(view.TimeLayout), func() { w.Open(path) })
	row.Whole = path
	return row
}

// titled puts rows, if there are any, under a gap and a heading.
func titled(title string, rows []view.Row) []view.Row {
	if rows == nil {
		return nil
	}
	return append([]view.Row{{Inert: true}, {Cells: []view.Cell{(view.Dim | view.Bold).Cell(title)}, Inert: true}}, rows...)
}

func (w *Workspace) fillStart() {
	page, stored := &w.start, w.Settings
	page.Title, page.Caption = "Cairn", "Threads, frames and variables of a core or a running process"
	commands := []view.Row{
		linkRow("Open a core…", "or drop one anywhere", "Ctrl+O", w.AskOpen),
		linkRow("Open a folder of cores…", "They are grouped by cause", "", w.AskOpenFolder),
		linkRow("Attach to a process…", "It is paused only while it is copied", "Ctrl+Shift+A", w.AskAttach),
		linkRow("Open the demo", "A small crash in optimised code", "", w.OpenDemo),
	}
	if page.Len() == 0 {
		page.Reset(commands...)
		page.Cursor = 0
	}
	w.Jobs.Start(&page.Loading, "", func(*work.Task) func() {
		rows := slices.Concat(commands, titled("Recent", w.recentRows(stored)), titled("Crashes on this machine", w.crashRows()))
		return func() { page.Update(rows) }
	})
}

func (w *Workspace) recentRows(stored settings.Settings) (rows []view.Row) {
	for _, path := range stored.Recent {
		if info, err := os.Stat(path); err == nil {
			name := filepath.Base(path)
			if at := slices.IndexFunc(stored.Work, func(work settings.Work) bool { return work.Path == path }); at >= 0 {
				name = describeWork(stored.Work[at].Executable, stored.Work[at].Failure, stored.Work[at].Function)
			}
			row := w.coreRow(path, name, path, info.ModTime())
			row.Remove = func() {
				w.Remember(func(s *settings.Settings) { s.Forget(path) })
				w.fillStart()
			}
			row.Actions = view.Actions(view.Do("Forget this file", row.Remove).WithKey("Delete"), w.CopyAction("the path", engine.Printable(path)))
			rows = append(rows, row)
		}
	}
	return rows
}

func (w *Workspace) crashRows() (rows []view.Row) {
	const mostCrashesListed = 30 // It keeps the start page to one screen. The rest open by path.
	crashes := engine.RecentCrashes()
	if len(crashes) == 0 {
		return []view.Row{view.Remark(view.Dim, engine.WhereCoresGo())}
	}
	for _, crash := range crashes[:min(len(crashes), mostCrashesListed)] {
		rows = append(rows, w.coreRow(crash.Path, crash.Program, crash.Signal, crash.Time))
	}
	return rows
}

// crashRow leads to a crash's core, wherever that is.
func (w *Workspace) crashRow(crash triage.Crash, folder string) view.Row {
	here, _ := os.Hostname()
	row := w.coreRow(crash.Source, strings.TrimPrefix(crash.Where(), folder+"/"), "", crash.Time.Local())
	switch {
	case !crash.Reported:
	case crash.Path == "":
		row.Open = nil
	case crash.Host == here:
		row.Open = func() { w.Open(crash.Path) }
	default:
		row.Open = func() { w.offerHost(crash.Host, crash.Path) }
	}
	return row
}

// openFolder shows the cores in a folder, or the reports in a file, grouped by cause.
func (w *Workspace) openFolder(path string, options engine.Options) {
	const mostCoresUnfolded = 3 // The largest group whose cores show at first.
	page := &Page{List: view.List{Caption: path}, Title: engine.Printable(filepath.Base(path))}
	w.addTab(&Tab{page: page})
	page.newTree(w.Jobs).Load("Reading the cores in "+filepath.Base(path), func(ctx context.Context) (nodes []*view.Node) {
		result := triage.Run(ctx, []string{path}, options)
		for _, group := range result.Groups {
			var cores []*view.Node
			for _, crash := range group.Crashes {
				cores = append(cores, &view.Node{MakeRow: func() view.Row { return w.crashRow(crash, path) }})
			}
			title := view.Sentence(view.Bold.Span(prose.Counted(len(cores), "core")), view.Plain.Prose("   "+group.Summary))
			if len(cores) > 1 {
				title.Cells[0] = append(title.Cells[0], view.Dim.Prose("   "+prose.Capitalised(group.Spread())+"."))
			}
			nodes = append(nodes, view.Branch(group.Signature, title, len(cores) <= mostCoresUnfolded, cores))
		}
		if len(result.Problems) > 0 {
			nodes = append(nodes, view.Section("Not read", view.Warnings(result.Problems)))
		}
		return view.OrRemark(nodes, "There are no cores in this folder.")
	})
}
