package panes

import (
	"path/filepath"
	"slices"
	"strings"

	"cairn/app/browse/view"
	"cairn/app/prose"
	"cairn/engine"
)

func placeName(place *engine.Place) view.Cell {
	tone := view.Plain
	if place.Library || place.Function == "" {
		tone = view.Dim
	}
	return view.Cell{tone.Short(prose.FoldTemplates(place.Title()), place.Title())}
}

func lineName(file string, line int) string { return engine.Position(filepath.Base(file), line) }

func describePlace(place *engine.Place) string {
	parts := []string{place.Title()}
	if place.File != "" {
		parts = append(parts, "at "+engine.Position(place.File, place.Line))
	}
	if place.Module != nil && !slices.Contains([]string{"", place.Title()}, place.Module.Name) {
		parts = append(parts, "in "+place.Module.Name)
	}
	return engine.Printable(strings.Join(parts, " "))
}

func whyNoLines(place *engine.Place) string {
	if place.OneOf != nil {
		return "Several functions share this code, and nothing shows which was called."
	}
	if place.Module == nil {
		return "No debug information describes this code, which lies in no module."
	}
	switch place.Module.Status() {
	case engine.Missing:
		return place.Module.Path + " was not found."
	case engine.Mismatch:
		return "The file " + place.Module.Name + " does not match the one that the process ran."
	}
	return "No debug information describes this part of " + place.Module.Name + "."
}

// orWhyNone gives some nodes, or says why there are none: for a reason, or as the place has no debug information.
func orWhyNone(nodes []*view.Node, place *engine.Place, reason string) []*view.Node {
	if place.File == "" {
		reason = whyNoLines(place)
	}
	return view.OrRemark(nodes, reason)
}

// inFile gives a place in a file of the same module. Where it can, that is the place itself, which knows the file's checksum.
func inFile(near *engine.Place, file string) *engine.Place {
	if near.File == file {
		return near
	}
	return &engine.Place{Module: near.Module, File: file}
}

// codeRow is a line behind its number or address, and behind an arrow if the frame stands there.
func codeRow(label string, current bool, text view.Cell) view.Row {
	if current {
		return view.Row{Cells: []view.Cell{view.Warning.Cell(strings.TrimSuffix("▶ "+label, " ")), text}, Current: true}
	}
	return view.Columns(view.Dim.Cell(strings.TrimSuffix("  "+label, " ")), text)
}
