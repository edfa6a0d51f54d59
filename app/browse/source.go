package browse

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"cairn/engine"
)

// sourceFile is a file's lines, which are coloured when they come into view.
type sourceFile struct {
	path, differs string
	lines         []string
	inComment     []bool // At the start of each line.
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
	longestLineValue  = 32
)

func readSource(source *engine.Source) *sourceFile {
	f := &sourceFile{path: source.Path, differs: source.Differs}
	inComment := false
	for line := range strings.Lines(strings.TrimPrefix(string(source.Text), "\ufeff")) {
		line = strings.TrimRight(line, "\r\n")
		f.lines, f.inComment = append(f.lines, line), append(f.inComment, inComment)
		if inComment || strings.Contains(line, "/*") {
			inComment = tokens(line, inComment, func(string, Style) {})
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

func (s *Session) fillSource(ref frameRef) {
	list, snapshot, own := &s.Lists[Source], s.snapshot, ref.stack.Place(ref.index)
	wanted := *cmp.Or(s.sources.detour, &sourceLine{own, own.Line})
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
					list.Caption, s.sources.shown = fmt.Sprintf("%s:%d", place.File, wanted.line), nil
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

func (s *Session) locateAction(file string) Action {
	return Action{"Locate…", func() { s.askLocate(file) }}
}

func (s *Session) showSource(file *sourceFile, wanted sourceLine, current int, values map[int]string) {
	list, place := &s.Lists[Source], wanted.place
	if file != s.sources.shown {
		list.Top = len(file.lines) // Far from the line, so that it is centred.
	}
	list.Caption, s.sources.shown = fmt.Sprintf("%s:%d", file.path, wanted.line), file
	digits := len(strconv.Itoa(len(file.lines)))
	actions := func() []Action {
		return []Action{
			{"Open in editor", s.OpenInEditor}, s.locateAction(place.File),
			{"Copy the path", func() { s.workspace.Copy("the path", file.path) }},
		}
	}
	list.show(len(file.lines), func(i int) Row {
		row := Row{Current: i+1 == current, Actions: actions, Open: s.OpenInEditor}
		code := file.colour(i)
		if row.whole = code.String() + "\n"; values[i+1] != "" {
			code = append(code, Warning.Span("    "+values[i+1]))
		}
		row.Cells = []Cell{gutter(fmt.Sprintf("%*d", digits, i+1), row.Current), code}
		return row
	})
	doubt := file.differs
	if doubt == "" && wanted.line > len(file.lines) {
		doubt = fmt.Sprintf("This file has no line %d.", wanted.line)
	}
	if doubt != "" {
		list.Notice = &List{}
		list.Notice.showRows(inert(offer(Warning, doubt, s.locateAction(place.File))))
	}
	list.point(min(wanted.line, len(file.lines))-1, Centred)
}

// gutter is a line's number or address, behind an arrow if the frame stands there.
func gutter(label string, current bool) Cell {
	if current {
		return Warning.Cell("▶ " + label)
	}
	return Dim.Cell("  " + label)
}

func (f *sourceFile) colour(index int) (code Cell) {
	tokens(expandTabs(clip(f.lines[index], longestSourceLine)), f.inComment[index], func(text string, tone Style) {
		code = append(code, tone.Span(text))
	})
	return code
}

// clip cuts a text to at most so many bytes and an ellipsis.
func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	for most > 0 && !utf8.RuneStart(text[most]) {
		most--
	}
	return text[:most] + "…"
}

// worthALine reports whether a value says something in the room that the end of a line has.
func worthALine(v *engine.Variable) bool {
	return v.Unavailable == "" && (len(v.Text) <= longestLineValue || !strings.HasPrefix(v.Text, "{"))
}

// lineValues gives, for the lines of a function up to the frame's, the present values of the variables that they name.
func lineValues(file *sourceFile, frame *engine.Frame) map[int]string {
	variables, shadowed := map[string]*engine.Variable{}, map[string]bool{}
	for _, v := range slices.Concat(frame.Locals(), frame.Parameters()) {
		if shadowed[v.Name] = variables[v.Name] != nil; !shadowed[v.Name] {
			variables[v.Name] = v
		}
	}
	first := frame.Line
	if declared, line := frame.Declared(); declared == frame.File && line > 0 {
		first = min(line, first)
	}
	values, shown := map[int]string{}, map[string]bool{}
	for line := frame.Line; line >= max(first, 1) && line <= len(file.lines); line-- {
		var pairs []string
		before := ""
		tokens(file.lines[line-1], file.inComment[line-1], func(text string, tone Style) {
			member := strings.HasSuffix(before, ".") || strings.HasSuffix(before, "->") || strings.HasSuffix(before, "::")
			// Each value shows once, at its last use. Above the frame's line, a name declared twice may mean either.
			if v := variables[text]; v != nil && worthALine(v) && !member && !shown[text] && (line == frame.Line || !shadowed[text]) {
				pairs, shown[text] = append(pairs, text+" = "+clip(v.Text, longestLineValue)), true
			}
			before = strings.TrimSpace(text)
		})
		values[line] = strings.Join(pairs, ", ")
	}
	return values
}

// askLocate asks where a source file is now, and remembers that for the files around it too.
func (s *Session) askLocate(file string) {
	w := s.workspace
	w.askPath("Locate "+file, "", pickFile, func(path string) {
		mapping := engine.MappingFor(file, path)
		w.Remember(func(settings *Settings) { settings.SourceMap = first(mapping, settings.SourceMap, mostMappings) })
		options := s.options
		options.SourceMap = first(mapping, options.SourceMap, len(options.SourceMap)+1)
		s.reload(options)
	}).owner = s
}

const mostMappings = 100
