package browse

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"cairn/app/triage"
	"cairn/engine"
)

// mostCoresUnfolded is the largest group whose cores show at first.
const mostCoresUnfolded = 3

// openFolder shows the cores in a folder, grouped by cause.
func (w *Workspace) openFolder(path string, options engine.Options) {
	page := &Page{Title: engine.Printable(filepath.Base(path)), Tree: true}
	page.Caption = path
	w.addTab(&Tab{folder: page})
	groups := newTree(&page.List)
	groups.onShown = func() {
		if page.Cursor < 0 {
			page.pointAtFirst()
		}
	}
	groups.plant(&w.crew, "Reading the cores in "+filepath.Base(path), func(ctx context.Context) (nodes []*node) {
		result := triage.Run(ctx, []string{path}, options)
		for _, group := range result.Groups {
			var cores []*node
			for _, core := range group.Cores {
				written := ""
				if info, err := os.Stat(core); err == nil {
					written = info.ModTime().Format(timeLayout)
				}
				cores = append(cores, leaf(w.coreRow(core, strings.TrimPrefix(core, path+"/"), "", written)))
			}
			title := sentence((Plain | Bold).Span(counted(len(cores), "core")), (Plain | Prose).Span("   "+group.Summary))
			n := branch(group.Signature, title, cores)
			n.unfolded = len(cores) <= mostCoresUnfolded
			nodes = append(nodes, n)
		}
		if len(result.Problems) > 0 {
			nodes = append(nodes, section("Not read", noteNodes(Warning, result.Problems)))
		}
		return orNote(nodes, "There are no cores in this folder.")
	})
}
