package ui

import (
	"image/color"

	"cairn/app/browse"
	"cairn/app/browse/panes"
	"cairn/app/browse/settings"
)

// pane is how one of a session's lists is shown.
type pane struct {
	format
	title   string
	hint    string // Of its field, if it has one.
	asks    bool   // The field always shows. Otherwise it is a filter, which typing brings up.
	filters bool   // The field is a filter that always shows, as tabs leave no room for its button.
	code    bool   // It has a heading, and its field finds text.
	buttons func(*window, *browse.Session) []chip
}

func onPaper(p *palette) color.RGBA { return p.paper }

// describe says how a pane is shown. The banner, which has no dock, is not among them.
func describe(which panes.ID) pane {
	rest, aside := column{kind: nameText}, column{share: 0.3, right: true, kind: pathText}
	code := format{columns: []column{{share: 0.4}, {}}, wide: true, ground: onPaper}
	return [...]pane{
		panes.Threads: {
			title: "Threads", hint: "Filter by ID, name, state or function",
			format: format{tree: true, columns: []column{{share: 0.4}, {share: 0.22, kind: pathText}, rest, {share: 0.3, right: true}}},
		},
		panes.Frames:      {title: "Frames", format: format{tree: true, columns: []column{{share: 0.25}, rest, aside}}, buttons: frameButtons},
		panes.Source:      {title: "Source", hint: "Find in this file", code: true, format: code, buttons: sourceButtons},
		panes.Disassembly: {title: "Disassembly", hint: "Find in this function", code: true, format: code, buttons: syntaxButtons},
		panes.Memory: {
			title: "Memory", hint: `An address, an expression, or "text" to find`, asks: true, format: code, buttons: memoryButtons,
		},
		panes.Heap: {
			title: "Heap", hint: "Filter by type, or give the address of a block", filters: true,
			format: format{tree: true, columns: []column{{share: 0.4}, {kind: nameText}, {share: 0.35, right: true}}, ground: onPaper},
		},
		panes.Graph: {title: "Graph"},
		panes.Search: {
			title: "Search", hint: "A function, file, module, global or value, in all threads", asks: true,
			format: format{columns: []column{{share: 0.3}, {}, {share: 0.3, right: true, kind: nameText}}, ground: onPaper},
		},
		panes.Descriptors: {
			title: "Files", hint: "Filter by number, path, address or process", filters: true,
			format: format{tree: true, columns: []column{{share: 0.2}, {kind: pathText}, {share: 0.2, right: true}}, ground: onPaper},
		},
		panes.Modules: {
			title: "Modules", hint: "Filter by path, status or build ID", filters: true,
			format: format{tree: true, columns: []column{{share: 0.4, kind: pathText}, {share: 0.25}, {kind: pathText}}, ground: onPaper},
		},
		panes.Variables: {
			title: "Variables", hint: "Filter by name", buttons: styleButtons,
			format: format{tree: true, ruled: true, columns: valueColumns},
		},
		panes.CallSites: {title: "Call sites", format: format{tree: true, columns: []column{{share: 0.38, kind: nameText}, {}, aside}}},
		panes.Registers: {title: "Registers", format: format{columns: []column{{share: 0.3}, {}, {share: 0.3, right: true}}}},
		panes.Frame:     {title: "Frame", format: format{columns: []column{{share: 0.35}, {}}}},
	}[which]
}

func frameButtons(w *window, _ *browse.Session) []chip {
	return []chip{tab("Arguments", w.model.Settings.Arguments, w.toggle(arguments)).hinted("Show each frame's arguments beside its name")}
}

func sourceButtons(w *window, s *browse.Session) []chip {
	switch {
	case s.Source.ShowsInstructions():
		return syntaxButtons(w, s)
	case !s.Source.ShowsFile():
		return nil
	}
	return []chip{
		button("Line…", s.Source.AskLine).hinted("Go to a line   Ctrl+G"),
		button("Edit", s.Source.OpenInEditor).hinted("Open in your editor   Ctrl+Shift+E"),
	}
}

func syntaxButtons(w *window, s *browse.Session) []chip {
	if !s.Snapshot.Arch.X86 {
		return nil
	}
	return []chip{tab("Intel", w.model.Settings.Intel, w.toggle(intel)).hinted("Intel's syntax, in place of AT&T's")}
}

func memoryButtons(_ *window, s *browse.Session) []chip {
	return []chip{
		button("Find", s.Memory.FindTyped).hinted("Search memory for this pointer or text"),
		tab("Bytes", s.Memory.Grid && !s.Memory.ShowsRegions(), s.Memory.ToggleGrid).hinted("A grid of bytes, in place of a word a row"),
		tab("Regions", s.Memory.ShowsRegions(), s.Memory.ToggleRegions).hinted("The map of memory   Ctrl+Shift+M"),
	}
}

func styleButtons(_ *window, s *browse.Session) []chip {
	return []chip{
		tab("Hex", s.Style.Hex, func() { s.Toggle(&s.Style.Hex) }).hinted("Whole numbers in hexadecimal   Ctrl+H"),
		tab("Raw", s.Style.Raw, func() { s.Toggle(&s.Style.Raw) }).hinted("Members in place of containers' contents   Ctrl+R"),
	}
}

func arguments(s *settings.Settings) *bool { return &s.Arguments }
func intel(s *settings.Settings) *bool     { return &s.Intel }

// toggle gives the action of switching a setting.
func (w *window) toggle(option func(*settings.Settings) *bool) func() {
	return func() {
		on := !*option(&w.model.Settings)
		w.model.Configure(func(s *settings.Settings) { *option(s) = on })
	}
}
