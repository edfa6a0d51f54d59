package panes

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cairn/app/browse/dialog"
	"cairn/app/browse/syntax"
	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/app/prose"
	"cairn/engine"
)

// SourcePane shows the selected frame's line, with the values of its variables. Without source it shows the instructions.
type SourcePane struct {
	*Pane
	sourceState
	Peek        Peek
	files       Files
	edit        func(path string, line int)
	modules     *modulesPane
	disassembly disassemblyPane
	values      *valueRows
}

// sourceState is what the pane keeps of one snapshot.
type sourceState struct {
	kept   map[sourceKey]*syntax.File
	shown  *syntax.File
	of     *engine.Place // Whose file that is.
	detour *sourceLine   // A line other than the frame's own that the user asked for.
}

type sourceKey struct {
	file   string
	module *engine.Module
}

// sourceLine is a line, in the file of a place.
type sourceLine struct {
	place *engine.Place
	line  int
	name  string // On which the caret is to stand, if it is there.
}

// ShowsFile reports whether the pane has a source file in it.
func (p *SourcePane) ShowsFile() bool { return p.shown != nil && p.Lines != nil }

// ShowsInstructions reports whether it has those in place of a file.
func (p *SourcePane) ShowsInstructions() bool { return p.shown == nil && p.Lines != nil }

// showLine shows a line of the selected frame's function, or of its caller, and leaves the selection alone.
func (p *SourcePane) showLine(place *engine.Place, line int) {
	p.detour, p.stale = &sourceLine{place: place, line: line}, true
	p.layout.reveal(Source)
}

func (p *SourcePane) wantedLine(ref frameRef) sourceLine {
	own := ref.stack.Place(ref.index)
	switch visited := p.selection.here().source; {
	case p.detour != nil:
		return *p.detour
	case visited.file == own.File && visited.line > 0:
		return sourceLine{own, visited.line, visited.name}
	case visited.line > 0:
		place, modules := &engine.Place{File: visited.file}, p.selection.Snapshot.Modules()
		if at := slices.IndexFunc(modules, func(m *engine.Module) bool { return m.Path == visited.module }); at >= 0 {
			place.Module = modules[at]
		}
		return sourceLine{place, visited.line, visited.name}
	}
	return sourceLine{place: own, line: own.Line}
}

func (p *SourcePane) load(ref frameRef) {
	p.Peek.Close()
	snapshot, own, wanted := p.selection.Snapshot, ref.stack.Place(ref.index), p.wantedLine(ref)
	place := wanted.place
	if place.File == "" {
		searched := view.Do("See what was searched", func() { p.modules.showModule(place.Module) })
		p.showInstead(ref, place, view.Offer(view.Dim, whyNoLines(place), searched))
		return
	}
	kept := p.kept[sourceKey{place.File, place.Module}]
	p.Load("Reading "+filepath.Base(place.File), func(t *work.Task) func() {
		file := kept
		if file == nil {
			source, err := snapshot.Source(place)
			if err != nil {
				return func() { p.showMissing(ref, place, err) }
			}
			file = syntax.Read(source)
		}
		current, notes := 0, map[int]view.Cell{}
		if place.File == own.File {
			current = own.Line
		}
		var lineless *view.List
		if place == own && wanted.line == 0 {
			wanted.line, lineless = p.withoutLine(ref.frame())
		}
		t.Post(func() {
			t.OnSlow, t.OnCancel = nil, nil // Only the values are still to come.
			p.showFile(file, wanted, current, notes)
			p.Notice = cmp.Or(p.Notice, lineless)
		})
		if current == 0 {
			return nil
		}
		values := lineValues(file, ref.frame())
		return func() {
			for line, text := range values {
				notes[line] = view.Warning.Cell(text)
			}
			p.Touch()
		}
	})
}

// withoutLine gives the line to show for a frame that has none, which is its function's if that is in the same file, and a notice.
func (p *SourcePane) withoutLine(frame *engine.Frame) (line int, notice *view.List) {
	why := "The compiler gives this code no line, as when it merges two calls into one."
	offer := view.Do("Show the instructions", func() { p.layout.reveal(Disassembly) })
	if file, declared := frame.Declared(); declared > 0 {
		function := &engine.Place{File: file, Module: frame.Module}
		offer = view.Do("Go to the function", func() { p.visit(visitedIn(function, declared, "")) })
		if file == frame.File {
			line = declared
		}
	}
	return line, view.ListOf(view.Offer(view.Warning, why, offer))
}

// showMissing says why there is no source, and downloads it or offers to.
func (p *SourcePane) showMissing(ref frameRef, place *engine.Place, err error) {
	why, offers := prose.SentenceOf(err), []view.Row(nil)
	if errors.Is(err, fs.ErrNotExist) {
		why, offers = "The source "+place.File+" was not found.", p.files.OfferDownload("A debuginfod server may have it.")
		p.files.DownloadSource(place)
	}
	p.showInstead(ref, place, append([]view.Row{view.Offer(view.Dim, why, view.Do("Locate…", p.AskLocate))}, offers...)...)
}

// showInstead shows why a place has no source, over the frame's instructions if the place is its own and has any.
func (p *SourcePane) showInstead(ref frameRef, place *engine.Place, why ...view.Row) {
	p.shown = nil
	if place != ref.stack.Place(ref.index) || !place.Kind.IsNative() {
		p.Caption = place.File
		p.Reset(why...)
		return
	}
	p.disassembly.loadUnder(ref, why...)
}

func (p *SourcePane) showFile(file *syntax.File, wanted sourceLine, current int, notes map[int]view.Cell) {
	const mostFilesKept = 64
	if p.kept == nil || len(p.kept) >= mostFilesKept {
		p.kept = map[sourceKey]*syntax.File{}
	}
	p.kept[sourceKey{wanted.place.File, wanted.place.Module}] = file
	if file != p.shown {
		p.Top = len(file.Lines) // Far from the line, so that it is centred.
	}
	p.Caption, p.shown, p.of = file.Path, file, wanted.place
	digits, tabWidth := len(strconv.Itoa(len(file.Lines))), p.settings.TabWidth
	p.ShowLines(file.Lines, tabWidth, func(i int) view.Row {
		row := codeRow(fmt.Sprintf("%*d", digits, i+1), i+1 == current, file.Colour(i, tabWidth))
		row.Actions, row.Note = p.actions, notes[i+1]
		return row
	})
	if file.Differs != "" || wanted.line > len(file.Lines) {
		doubt := cmp.Or(file.Differs, fmt.Sprintf("This file has no line %d.", wanted.line))
		p.Notice = view.ListOf(view.Offer(view.Warning, doubt, view.Do("Locate…", p.AskLocate)))
	}
	p.pointAt(wanted.line, wanted.name)
}

// pointAt puts the caret on a name of a line, or on its first character.
func (p *SourcePane) pointAt(line int, name string) {
	row := max(0, min(line, p.Len())-1)
	text := p.Line(row)
	at := view.Position{Row: row, Offset: len(text) - len(strings.TrimLeft(text, " \t"))}
	p.Place(at, false)
	if name != "" && p.Len() > 0 {
		chains := p.shown.Chains(row)
		if i := slices.IndexFunc(chains, func(c syntax.Chain) bool { return text[c.Name:c.End] == name }); i >= 0 {
			p.Select(view.Position{Row: row, Offset: chains[i].End}, view.Position{Row: row, Offset: chains[i].Name})
		}
	}
	p.Reveal = view.Centred
}

func (p *SourcePane) actions() []view.Action {
	var onName []view.Action
	if expression := p.ExpressionAtCaret(); expression != "" {
		onName = []view.Action{
			view.Do("Go to the definition", p.GoToDefinition).WithKey("F12"), view.Do("Show the value", p.PeekAtCaret).WithKey("Space"),
			view.Do("Watch "+prose.Clip(expression, longestLineValue), func() { p.values.variables.add(watch{expression, expression}) }),
		}
	}
	position := engine.Position(p.shown.Path, p.Cursor+1)
	return view.Groups(onName,
		[]view.Action{view.Do("Go to a line…", p.AskLine).WithKey("Ctrl+G"), view.Do("Back to the frame's line", p.ShowOwnLine)},
		[]view.Action{view.Do("Open in editor", p.OpenInEditor).WithKey("Ctrl+Shift+E"), view.Do("Locate…", p.AskLocate)},
		[]view.Action{p.dialogs.CopyAction("the path", p.shown.Path), p.dialogs.CopyAction("the path and line", position)})
}

// ShowOwnLine goes back to where the selected frame stands.
func (p *SourcePane) ShowOwnLine() { p.visit(visitedLine{}) }

// visit shows a line, such that Back returns to the caret's.
func (p *SourcePane) visit(line visitedLine) {
	s := p.selection
	if p.ShowsFile() {
		s.history[s.step].source = visitedIn(p.of, p.Cursor+1, "")
	}
	to := s.here()
	to.source = line
	s.record(to)
	p.detour = nil
	p.reopen()
}

// AskLine asks for a line of the file that is showing, and goes there.
func (p *SourcePane) AskLine() {
	p.layout.Visit(Source)
	if p.Loading.Running() {
		p.Loading.Then = p.AskLine
		return
	} else if !p.ShowsFile() {
		p.dialogs.Message = "No source file is showing."
		return
	}
	file, of := p.shown, p.of
	prompt := &dialog.Prompt{Title: "Go to a line of " + filepath.Base(file.Path), Hint: "A line number", Verb: "Go", Small: true}
	prompt.OnEdit = func() {
		line, _ := strconv.Atoi(strings.Trim(prompt.Text, ": "))
		if line < 1 || line > len(file.Lines) {
			prompt.Reset(view.Remark(view.Dim, "The lines go from 1 to "+prose.Grouped(len(file.Lines))+"."))
			return
		}
		prompt.Reset(p.dialogs.Choice(func() { p.visit(visitedIn(of, line, "")) }, file.Colour(line-1, 1)))
		prompt.PointAtFirst()
	}
	p.dialogs.Ask(prompt, nil)
}

// AskLocate asks where the file that the pane wants is now.
func (p *SourcePane) AskLocate() {
	if ref, selected := p.selection.selected(); selected && p.wantedLine(ref).place.File != "" {
		p.files.AskSource(p.wantedLine(ref).place.File)
	} else {
		p.dialogs.Message = "This frame names no source file."
	}
}

// OpenInEditor opens the source that is showing, at the cursor's line.
func (p *SourcePane) OpenInEditor() {
	p.layout.reveal(Source)
	switch {
	case p.Loading.Running():
		p.Loading.Then = p.OpenInEditor
	case p.shown == nil:
		p.dialogs.Message = "There is no source file to open."
	default:
		p.edit(p.shown.Path, max(1, p.Cursor+1))
	}
}
