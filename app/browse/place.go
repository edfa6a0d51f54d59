package browse

import (
	"path/filepath"
	"slices"
	"strings"

	"cairn/engine"
)

func placeName(place *engine.Place) Cell {
	if place.Library || place.Function == "" {
		return Dim.Cell(FoldTemplates(place.Title()))
	}
	return Plain.Cell(FoldTemplates(place.Title()))
}

// whereabouts is a place's line, or failing that its module.
func whereabouts(place *engine.Place) string {
	switch {
	case place.File != "":
		return lineName(place.File, place.Line)
	case place.Module != nil && place.Function != "":
		return place.Module.Name
	}
	return ""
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
	return "No debug information describes this part of " + place.Module.Name + "."
}

// FoldTemplates replaces the arguments of the outermost templates in a name with an ellipsis.
// A name whose brackets do not pair, as an operator's may not, is left as it is.
func FoldTemplates(name string) string {
	if !strings.Contains(name, "<") {
		return name
	}
	var folded strings.Builder
	depth, start := 0, 0
	for i, char := range []byte(name) {
		switch {
		case char == '<' && depth == 0 && (i == 0 || strings.HasSuffix(strings.TrimRight(name[:i], "<"), "operator")):
			// Rust's <T as Trait>::method says everything between its brackets, and an operator has no pair.
		case char == '<':
			depth++
			if depth == 1 {
				folded.WriteString(name[start:i])
			}
		case char == '>' && depth > 0 && name[i-1] != '-':
			depth--
			if depth == 0 {
				folded.WriteString("<…>")
				start = i + 1
			}
		}
	}
	if depth != 0 {
		return name
	}
	return folded.String() + name[start:]
}
