package dialog

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/engine"
)

// PathUse is what a path is wanted for.
type PathUse struct {
	Verb   string
	Folder string // How to offer the folder itself, if it will do.
	New    bool   // The file need not exist.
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

// AskPath asks for a path, listing what the text so far could go on to.
func (m *Manager) AskPath(title, text string, kind PathUse, use func(path string)) {
	here, _ := os.Getwd()
	p := &Prompt{Title: title, Hint: "A path", Verb: kind.Verb, Text: cmp.Or(text, strings.TrimSuffix(here, "/")+"/")}
	choose := func(path string) func() {
		return m.Answer(func() {
			if absolute, err := filepath.Abs(path); err == nil {
				use(absolute)
			}
		})
	}
	p.OnTab = func() { p.Type(cmp.Or(p.Current().Whole, p.Text)) }
	p.OnEdit = func() {
		// A path that is typed or pasted behind the proposed one replaces it.
		for _, restart := range []string{"//", "/~"} {
			if at := strings.LastIndex(p.Text, restart); at >= 0 && !strings.HasPrefix(p.Text, "file:") {
				p.Text = p.Text[at+1:]
			}
		}
		typed := p.Text
		p.Load("Listing files", func(*work.Task) func() {
			path := typedPath(typed)
			rows := pathRows(path, kind, p.Type, choose)
			return func() {
				p.OnSubmit = choose(path)
				p.Reset(rows...)
				if !kind.New {
					p.PointAtFirst()
				}
			}
		})
	}
	m.Ask(p, m.Jobs)
}

func pathRows(path string, kind PathUse, enter func(string), choose func(string) func()) (rows []view.Row) {
	folder, prefix := filepath.Split(path)
	entries, err := os.ReadDir(cmp.Or(folder, "."))
	if err != nil {
		return []view.Row{view.Remark(view.Warning, view.SentenceOf(err))}
	}
	add := func(path string, open func(), cells ...view.Cell) {
		rows = append(rows, view.Row{Cells: cells, Whole: path, Open: open})
	}
	addFolder := func(name, path string) { add(path, func() { enter(path) }, view.Link.Cell(name)) }
	if prefix == "" && kind.Folder != "" {
		add(path, choose(path), view.Link.ProseCell(kind.Folder))
	}
	if absolute, _ := filepath.Abs(folder); prefix == "" && absolute != "/" {
		addFolder("../", strings.TrimSuffix(filepath.Dir(absolute), "/")+"/")
	}
	// The name itself comes first, then those that start with it.
	rank := func(e os.DirEntry) int { return view.Rank(e.Name() == prefix, strings.HasPrefix(e.Name(), prefix)) }
	slices.SortStableFunc(entries, func(a, b os.DirEntry) int { return rank(a) - rank(b) })
	for _, entry := range entries {
		name := entry.Name()
		if !(view.Query{strings.ToLower(prefix)}).Matches(name) || name[0] == '.' && !strings.HasPrefix(prefix, ".") {
			continue
		}
		if info, err := os.Stat(folder + name); err == nil && info.IsDir() {
			addFolder(name+"/", folder+name+"/")
		} else if err == nil {
			facts := engine.Size(info.Size()).String() + "   " + info.ModTime().Format(view.TimeLayout)
			add(folder+name, choose(folder+name), view.Plain.Cell(name), view.Dim.Cell(facts))
		}
	}
	if rows == nil && kind.New {
		return []view.Row{view.Remark(view.Dim, "This will be a new file.")}
	} else if rows == nil {
		return []view.Row{view.Remark(view.Dim, "No file here has that name.")}
	}
	return rows
}
