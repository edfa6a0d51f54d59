package dialog

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/app/prose"
	"cairn/engine"
)

// PathUse is what a path is wanted for.
type PathUse struct {
	Verb       string
	Folder     string // How to offer the folder itself, if it will do.
	OnlyFolder bool   // The desktop's dialog, which takes either files or folders, is to take a folder.
	New        bool   // The file need not exist.
}

// Chooser shows the desktop's own dialog at a folder or a proposed file. Its path is "" if the user cancels.
// With an error, there is no such dialog.
type Chooser func(ctx context.Context, title, start string, kind PathUse) (path string, err error)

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

// AskPath asks for a path: in the desktop's dialog, or without one in a list. With no start it begins where the last was chosen.
func (m *Manager) AskPath(title, start string, kind PathUse, use func(path string)) {
	if start == "" {
		start = m.lastFolder()
	}
	chosen := func(path string) {
		if m.OnChosen != nil {
			m.OnChosen(filepath.Dir(path))
		}
		use(path)
	}
	chooser := m.Chooser
	if chooser == nil {
		m.listPaths(title, start, kind, chosen)
		return
	}
	m.Jobs.Start(&m.choosing, "", func(t *work.Task) func() {
		path, err := chooser(t, title, start, kind)
		return func() {
			if err != nil {
				m.listPaths(title, start, kind, chosen)
			} else if path != "" {
				chosen(path)
			}
		}
	})
}

func (m *Manager) lastFolder() string {
	folder, _ := os.Getwd()
	if m.Folder != nil {
		if info, err := os.Stat(m.Folder()); err == nil && info.IsDir() {
			folder = m.Folder()
		}
	}
	return strings.TrimSuffix(folder, "/") + "/"
}

// listPaths asks for a path, listing what the text so far could go on to.
func (m *Manager) listPaths(title, start string, kind PathUse, use func(path string)) {
	p := &Prompt{Title: title, Hint: "A path", Verb: kind.Verb, Text: start, Browse: true}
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
		return []view.Row{view.Remark(view.Warning, prose.SentenceOf(err))}
	}
	folderRow := func(name, path string) view.Row {
		return view.Row{Cells: []view.Cell{view.Link.Cell(name)}, Whole: path, Open: func() { enter(path) }}
	}
	if prefix == "" && kind.Folder != "" {
		rows = append(rows, view.Row{Cells: []view.Cell{view.Link.ProseCell(kind.Folder)}, Whole: path, Open: choose(path)})
	}
	if absolute, _ := filepath.Abs(folder); prefix == "" && absolute != "/" {
		rows = append(rows, folderRow("../", strings.TrimSuffix(filepath.Dir(absolute), "/")+"/"))
	}
	// The name itself comes first, then those that start with it. Among equals, folders come first.
	var ranked [6][]view.Row
	for _, entry := range entries {
		name := entry.Name()
		if !(view.Query{strings.ToLower(prefix)}).Matches(name) || name[0] == '.' && !strings.HasPrefix(prefix, ".") {
			continue
		}
		info, err := os.Stat(folder + name)
		if err != nil {
			continue
		}
		rank := 2*view.Rank(name == prefix, strings.HasPrefix(name, prefix)) + view.Rank(info.IsDir())
		if info.IsDir() {
			ranked[rank] = append(ranked[rank], folderRow(name+"/", folder+name+"/"))
		} else {
			ranked[rank] = append(ranked[rank], fileRow(folder+name, info, choose(folder+name)))
		}
	}
	rows = append(rows, slices.Concat(ranked[:]...)...)
	if rows == nil && kind.New {
		return []view.Row{view.Remark(view.Dim, "This will be a new file.")}
	} else if rows == nil {
		return []view.Row{view.Remark(view.Dim, "No file here has that name.")}
	}
	return rows
}

func fileRow(path string, info os.FileInfo, open func()) view.Row {
	name := view.Plain.Cell(info.Name())
	// Any compressed file looks like a core, so one is marked only if its name says so too.
	if engine.LooksLikeCore(path) && (strings.Contains(strings.ToLower(info.Name()), "core") || !isArchive(path)) {
		name = append(name, view.Danger.Prose("   ● core"))
	}
	facts := fmt.Sprintf("%9s   %s", engine.Size(info.Size()), info.ModTime().Format(view.TimeLayout))
	return view.Row{Cells: []view.Cell{name, view.Dim.Cell(facts)}, Whole: path, Open: open}
}

func isArchive(path string) bool {
	return slices.Contains([]string{".gz", ".tgz", ".xz", ".zst", ".lz4", ".bz2"}, strings.ToLower(filepath.Ext(path)))
}
