package browse

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"cairn/engine"
)

// sourceFile is a file's lines, which are coloured when they come into view.
type sourceFile struct {
	path, differs string
	lines         []string
	open          []literal // At the start of each line.
}

// sourceView is the state of the Source pane.
type sourceView struct {
	files  map[sourceKey]*sourceFile
	shown  *sourceFile
	detour *sourceLine // A line other than the frame's own that the user asked for.
}

// sourceLine is a line, in the file of a place.
type sourceLine struct {
	place *engine.Place
	line  int
}

// inFile gives a place in a file of the same module. Where it can, that is the place itself, which knows the file's checksum.
func inFile(near *engine.Place, file string) *engine.Place {
	if near.File == file {
		return near
	}
	return &engine.Place{Module: near.Module, File: file}
}

type sourceKey struct {
	file   string
	module *engine.Module
}

const (
	mostFilesKept     = 64
	longestSourceLine = 2000
)

func readSource(source *engine.Source) *sourceFile {
	f := &sourceFile{path: source.Path, differs: source.Differs}
	var open literal
	for line := range strings.Lines(strings.TrimPrefix(string(source.Text), "\ufeff")) {
		line = strings.TrimRight(line, "\r\n")
		f.lines, f.open = append(f.lines, line), append(f.open, open)
		if open.end != "" || strings.ContainsAny(line, "*\"`") {
			open = tokens(line, filepath.Ext(f.path), open, func(string, Style) {})
		}
	}
	return f
}

// showLine shows a line of the selected frame's function, or of its caller, and leaves the selection alone.
func (s *Session) showLine(near *engine.Place, file string, line int) {
	if file != "" {
		s.sources.detour = &sourceLine{inFile(near, file), line}
		s.stale[Source] = true
		s.reveal(Source)
	}
}

// wantedLine is the line that the Source pane is to show.
func (s *Session) wantedLine(ref frameRef) sourceLine {
	if s.sources.detour != nil {
		return *s.sources.detour
	}
	own := ref.stack.Place(ref.index)
	return sourceLine{own, own.Line}
}

func (s *Session) fillSource(ref frameRef) {
	list, snapshot, own := &s.Lists[Source], s.snapshot, ref.stack.Place(ref.index)
	wanted := s.wantedLine(ref)
	place := wanted.place
	if place.File == "" {
		list.Caption, s.sources.shown = "", nil
		list.showRows(
			offer(Dim, whyNoLines(place), Action{"See what was searched", func() { s.showModule(place.Module) }}),
			offer(Dim, "Its instructions need none.", Action{"Disassembly", func() { s.Visit(Disassembly) }}))
		return
	}
	key := sourceKey{place.File, place.Module}
	kept := s.sources.files[key]
	s.crew.fill(list, "Reading "+filepath.Base(place.File), func(*task) func() {
		file := kept
		if file == nil {
			source, err := snapshot.Source(place)
			if err != nil {
				return func() {
					list.Caption, s.sources.shown = engine.Position(place.File, wanted.line), nil
					list.showRows(s.missingSource(place, err)...)
				}
			}
			file = readSource(source)
		}
		current, values := 0, map[int]string(nil)
		if place.File == own.File {
			current, values = own.Line, lineValues(file, ref.frame())
		}
		return func() {
			if s.sources.files == nil || len(s.sources.files) >= mostFilesKept {
				s.sources.files = map[sourceKey]*sourceFile{}
			}
			s.sources.files[key] = file
			s.showSource(file, wanted, current, values)
		}
	})
}

func (s *Session) locateAction() Action { return Action{"Locate…", s.AskLocate} }

func (s *Session) showSource(file *sourceFile, wanted sourceLine, current int, values map[int]string) {
	list := &s.Lists[Source]
	if file != s.sources.shown {
		list.Top = len(file.lines) // Far from the line, so that it is centred.
	}
	list.Caption, s.sources.shown = engine.Position(file.path, wanted.line), file
	digits := len(strconv.Itoa(len(file.lines)))
	actions := func() []Action {
		return []Action{
			{"Open in editor", s.OpenInEditor}, s.locateAction(),
			{"Copy the path", func() { s.workspace.Copy("the path", file.path) }},
		}
	}
	list.show(len(file.lines), func(i int) Row {
		row := Row{Current: i+1 == current, Actions: actions, Open: s.OpenInEditor}
		code := file.colour(i)
		row.whole = code.String() + "\n"
		if values[i+1] != "" {
			code = append(code, Warning.Span("    "+values[i+1]))
		}
		row.Cells = []Cell{gutter(fmt.Sprintf("%*d", digits, i+1), row.Current), code}
		return row
	})
	doubt := file.differs
	if doubt == "" && wanted.line > len(file.lines) {
		doubt = fmt.Sprintf("This file has no line %d.", wanted.line)
	}
	if doubt == "" && wanted.line == 0 {
		doubt = "No line is recorded for this code."
	}
	if doubt != "" {
		list.Notice = &List{}
		list.Notice.showRows(inert(offer(Warning, doubt, s.locateAction())))
	}
	list.point(min(max(wanted.line, 1), len(file.lines))-1, Centred)
}

func (f *sourceFile) colour(index int) (code Cell) {
	tokens(expandTabs(clip(f.lines[index], longestSourceLine)), filepath.Ext(f.path), f.open[index], func(text string, tone Style) {
		code = append(code, tone.Span(text))
	})
	return code
}
