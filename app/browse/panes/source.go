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

	"cairn/app/browse/syntax"
	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/engine"
)

// SourcePane shows the selected frame's line, with the values of its variables.
type SourcePane struct {
	*Pane
	sourceState
	files   Files
	edit    func(path string, line int)
	modules *modulesPane
}

// sourceState is what the pane keeps of one snapshot.
type sourceState struct {
	kept   map[sourceKey]*syntax.File
	shown  *syntax.File
	detour *sourceLine // A line other than the frame's own that the user asked for.
}

type sourceKey struct {
	file   string
	module *engine.Module
}

// sourceLine is a line, in the file of a place.
type sourceLine struct {
	place *engine.Place
	line  int
}

// showLine shows a line of the selected frame's function, or of its caller, and leaves the selection alone.
func (p *SourcePane) showLine(place *engine.Place, line int) {
	p.detour, p.stale = &sourceLine{place, line}, true
	p.layout.reveal(Source)
}

func (p *SourcePane) wantedLine(ref frameRef) sourceLine {
	if p.detour != nil {
		return *p.detour
	}
	own := ref.stack.Place(ref.index)
	return sourceLine{own, own.Line}
}

func (p *SourcePane) load(ref frameRef) {
	snapshot, own, wanted := p.selection.Snapshot, ref.stack.Place(ref.index), p.wantedLine(ref)
	place := wanted.place
	if place.File == "" {
		p.Caption, p.shown = "", nil
		p.Reset(view.Offer(view.Dim, whyNoLines(place), view.Do("See what was searched", func() { p.modules.show(place.Module) })),
			view.Offer(view.Dim, "Its instructions need none.", view.Do("Disassembly", p.layout.link(Disassembly))))
		return
	}
	const mostFilesKept = 64
	key := sourceKey{place.File, place.Module}
	kept := p.kept[key]
	p.Load("Reading "+filepath.Base(place.File), func(*work.Task) func() {
		file := kept
		if file == nil {
			source, err := snapshot.Source(place)
			if err != nil {
				return func() { p.showMissing(wanted, err) }
			}
			file = syntax.Read(source)
		}
		current, values := 0, map[int]string(nil)
		if place.File == own.File {
			current, values = own.Line, lineValues(file, ref.frame())
		}
		return func() {
			if p.kept == nil || len(p.kept) >= mostFilesKept {
				p.kept = map[sourceKey]*syntax.File{}
			}
			p.kept[key] = file
			p.showFile(file, wanted.line, current, values)
		}
	})
}

// showMissing says why there is no source, and downloads it or offers to.
func (p *SourcePane) showMissing(wanted sourceLine, err error) {
	p.Caption, p.shown = engine.Position(wanted.place.File, wanted.line), nil
	rows := []view.Row{view.Offer(view.Dim, view.SentenceOf(err), view.Do("Locate…", p.AskLocate))}
	if errors.Is(err, fs.ErrNotExist) {
		rows = append(rows, p.files.OfferDownload("A debuginfod server may have it.")...)
		p.files.DownloadSource(wanted.place)
	}
	p.Reset(rows...)
}

func (p *SourcePane) showFile(file *syntax.File, line, current int, values map[int]string) {
	if file != p.shown {
		p.Top = len(file.Lines) // Far from the line, so that it is centred.
	}
	p.Caption, p.shown = engine.Position(file.Path, line), file
	digits, locate := len(strconv.Itoa(len(file.Lines))), view.Do("Locate…", p.AskLocate)
	actions := view.Actions(view.Do("Open in editor", p.OpenInEditor), locate, p.dialogs.CopyAction("the path", file.Path))
	p.Show(len(file.Lines), func(i int) view.Row {
		code := file.Colour(i)
		row := codeRow(fmt.Sprintf("%*d", digits, i+1), i+1 == current, code)
		row.Actions, row.Open, row.Whole = actions, p.OpenInEditor, code.String()+"\n"
		if values[i+1] != "" {
			row.Cells[1] = append(code, view.Warning.Span("    "+values[i+1]))
		}
		return row
	})
	if file.Differs != "" || line > len(file.Lines) {
		doubt := view.Offer(view.Warning, cmp.Or(file.Differs, fmt.Sprintf("This file has no line %d.", line)), locate)
		doubt.Inert = true
		p.Notice = &view.List{}
		p.Notice.Reset(doubt)
	}
	p.Point(min(line, len(file.Lines))-1, view.Centred)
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

// longestLineValue is how many bytes of a value show at the end of a line.
const longestLineValue = 32

// worthALine reports whether a value says something in the room that the end of a line has.
func worthALine(v *engine.Variable) bool {
	return v != nil && v.Unavailable == "" && (len(v.Text) <= longestLineValue || !v.Shape.IsAggregate())
}

// lineValues gives, for the lines of a function up to the frame's, the present values of the variables that they name.
func lineValues(file *syntax.File, frame *engine.Frame) map[int]string {
	variables, shadowed := map[string]*engine.Variable{}, map[string]bool{}
	for _, v := range slices.Backward(slices.Concat(frame.Locals(), frame.Parameters())) {
		shadowed[v.Name] = variables[v.Name] != nil
		variables[v.Name] = v
	}
	first := frame.Line
	if declared, line := frame.Declared(); declared == frame.File && line > 0 {
		first = min(line, first)
	}
	values := map[int]string{}
	for line := frame.Line; line >= max(first, 1) && line <= len(file.Lines); line-- {
		var pairs []string
		for _, name := range file.Names(line - 1) {
			// Each value shows once, at its last use. Above the frame's line, a name declared twice may mean either.
			if v := variables[name]; worthALine(v) && (line == frame.Line || !shadowed[name]) {
				pairs = append(pairs, name+" = "+view.Clip(v.Text, longestLineValue))
				delete(variables, name)
			}
		}
		values[line] = strings.Join(pairs, ", ")
	}
	return values
}
