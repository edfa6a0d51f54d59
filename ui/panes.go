package ui

import (
	"image/color"

	"cairn/app/browse"
	"cairn/app/browse/panes"
)

// pane is how one of a session's lists is shown.
type pane struct {
	format
	title   string
	hint    string // Of its field, if it has one.
	asks    bool   // The field always shows. Otherwise it is a filter, which typing brings up.
	buttons func(*browse.Session) []chip
}

func onPaper(p *palette) color.RGBA { return p.paper }

// describe says how a pane is shown. The banner, which has no dock, is not among them.
func describe(which panes.ID) pane {
	rest, aside := column{name: true}, column{share: 0.3, right: true, name: true}
	code := format{columns: []column{{share: 0.4}, {}}, wide: true, ground: onPaper}
	return [...]pane{
		panes.Threads: {
			title: "Threads", hint: "Filter by ID, name, state or function",
			format: format{tree: true, columns: []column{{share: 0.3}, {share: 0.22, name: true}, rest, {share: 0.3, right: true}}},
		},
		panes.Frames: {
			title:  "Frames",
			format: format{tree: true, columns: []column{{share: 0.25}, rest, aside}},
		},
		panes.Source: {
			title: "Source", format: code,
			buttons: func(s *browse.Session) []chip { return []chip{button("Edit", s.Source.OpenInEditor)} },
		},
		panes.Disassembly: {title: "Disassembly", format: code},
		panes.Memory: {
			title: "Memory", hint: `An address, an expression, or "text" to find`, asks: true, format: code,
			buttons: func(s *browse.Session) []chip {
				return []chip{button("Find", s.Memory.FindTyped), tab("Regions", s.Memory.ShowsRegions(), s.Memory.ToggleRegions)}
			},
		},
		panes.Graph: {title: "Graph"},
		panes.Search: {
			title: "Search", hint: "A function, file, module, global or value", asks: true,
			format: format{columns: []column{{share: 0.3}, {}, aside}, ground: onPaper},
		},
		panes.Modules: {
			title: "Modules", hint: "Filter by path, status or build ID",
			format: format{tree: true, columns: []column{{share: 0.4, name: true}, {share: 0.25}, rest}, ground: onPaper},
		},
		panes.Variables: {
			title: "Variables", hint: "Filter by name",
			format: format{tree: true, columns: []column{{share: 0.38, name: true}, {}, {share: 0.24, right: true, name: true}}},
			buttons: func(s *browse.Session) []chip {
				return []chip{
					button("Watch", func() { s.Variables.AskWatch("") }),
					tab("Hex", s.Style.Hex, func() { s.Toggle(&s.Style.Hex) }),
					tab("Raw", s.Style.Raw, func() { s.Toggle(&s.Style.Raw) }),
				}
			},
		},
		panes.CallSites: {title: "Call sites", format: format{tree: true, columns: []column{{share: 0.38, name: true}, {}, aside}}},
		panes.Registers: {title: "Registers", format: format{columns: []column{{share: 0.3}, {}, aside}}},
		panes.Frame:     {title: "Frame", format: format{columns: []column{{share: 0.35}, rest}}},
	}[which]
}
