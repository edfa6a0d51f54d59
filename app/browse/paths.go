package browse

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cairn/engine"
)

// picking is what a path is wanted for.
type picking struct {
	verb   string
	folder string // How to offer the folder itself, if it will do.
	fresh  bool   // The file need not exist.
}

// typedPath reads a path as people type or paste one: in quotes, as a file URL, or from ~.
func typedPath(text string) string {
	if _, err := os.Lstat(text); err == nil {
		return text
	}
	text = strings.Trim(strings.TrimSpace(text), `"'`)
	if link, err := url.Parse(text); err == nil && link.Scheme == "file" {
		return link.Path
	}
	if home, err := os.UserHomeDir(); err == nil && (text == "~" || strings.HasPrefix(text, "~/")) {
		return home + cmp.Or(text[1:], "/")
	}
	return text
}

// askPath asks for a path, listing what the text so far could go on to.
func (w *Workspace) askPath(title, text string, kind picking, use func(path string)) {
	here, _ := os.Getwd()
	p := &Prompt{Title: title, Hint: "A path", Verb: kind.verb, Text: cmp.Or(text, strings.TrimSuffix(here, "/")+"/")}
	choose := func(path string) func() {
		return w.answer(func() {
			if absolute, err := filepath.Abs(path); err == nil {
				use(absolute)
			}
		})
	}
	p.tab = func() { p.Type(cmp.Or(p.Current().whole, p.Text)) }
	p.edited = func() {
		// A path that is typed or pasted behind the proposed one replaces it.
		for _, restart := range []string{"//", "/~"} {
			if at := strings.LastIndex(p.Text, restart); at >= 0 && !strings.HasPrefix(p.Text, "file:") {
				p.Text = p.Text[at+1:]
			}
		}
		typed := p.Text
		w.crew.fill(&p.List, "Listing files", func(*task) func() {
			path := typedPath(typed)
			rows := pathRows(path, kind, p.Type, choose)
			return func() {
				p.submit = choose(path)
				p.showRows(rows...)
				if !kind.fresh {
					p.pointAtFirst()
				}
			}
		})
	}
	w.ask(p)
}

func (s *Session) askPath(title, text string, kind picking, use func(path string)) {
	s.workspace.askPath(title, text, kind, use)
	s.workspace.Prompt.owner = s
}

func pathRows(path string, kind picking, enter func(string), choose func(string) func()) (rows []Row) {
	folder, prefix := filepath.Split(path)
	entries, err := os.ReadDir(cmp.Or(folder, "."))
	if err != nil {
		return []Row{inert(note(Warning, sentenceOf(err)))}
	}
	into := func(name, path string) Row {
		return Row{Cells: []Cell{Link.Cell(name)}, whole: path, Open: func() { enter(path) }}
	}
	if prefix == "" && kind.folder != "" {
		rows = append(rows, Row{Cells: []Cell{(Link | Prose).Cell(kind.folder)}, whole: path, Open: choose(path)})
	}
	if absolute, _ := filepath.Abs(folder); prefix == "" && absolute != "/" {
		rows = append(rows, into("../", strings.TrimSuffix(filepath.Dir(absolute), "/")+"/"))
	}
	// The name itself comes first, then those that start with it.
	rank := func(entry os.DirEntry) int {
		return firstTrue(entry.Name() == prefix, strings.HasPrefix(entry.Name(), prefix))
	}
	slices.SortStableFunc(entries, func(a, b os.DirEntry) int { return rank(a) - rank(b) })
	for _, entry := range entries {
		name := entry.Name()
		if !(query{strings.ToLower(prefix)}).matches(name) || name[0] == '.' && !strings.HasPrefix(prefix, ".") {
			continue
		}
		if info, err := os.Stat(folder + name); err == nil && info.IsDir() {
			rows = append(rows, into(name+"/", folder+name+"/"))
		} else if err == nil {
			facts := engine.Size(info.Size()).String() + "   " + info.ModTime().Format(timeLayout)
			rows = append(rows, Row{Cells: []Cell{Plain.Cell(name), Dim.Cell(facts)}, whole: folder + name, Open: choose(folder + name)})
		}
	}
	if rows == nil && kind.fresh {
		rows = append(rows, inert(note(Dim, "This will be a new file.")))
	} else if rows == nil {
		rows = append(rows, inert(note(Dim, "No file here has that name.")))
	}
	return rows
}
