package panes

import (
	"slices"
	"strings"

	"cairn/app/browse/syntax"
	"cairn/app/prose"
	"cairn/engine"
)

// longestLineValue is how many bytes of a value show at the end of a line.
const longestLineValue = 32

// functionLines gives the first and the last line of a frame's function in its file.
func functionLines(file *syntax.File, frame *engine.Frame) (first, last int) {
	declared, line := frame.Declared()
	if declared != frame.File {
		line = 0
	}
	return file.Function(frame.Function, line, frame.Line)
}

// means reports whether a name on a line of a frame's function, which begins at first, is the one that the frame has.
// Only some languages' frames know their blocks, and none its nested functions, so the text must agree too.
func means(file *syntax.File, frame *engine.Frame, name string, first, line int) bool {
	return frame.Means(name, line) && file.SameVariable(name, first, line, frame.Line)
}

// variablesByName gives a frame's parameters and locals, but for those that inner ones hide.
func variablesByName(frame *engine.Frame) map[string]*engine.Variable {
	variables := map[string]*engine.Variable{}
	for _, v := range slices.Backward(slices.Concat(frame.Locals(), frame.Parameters())) {
		variables[v.Name] = v
	}
	return variables
}

// lineValue is "" for a value that says nothing in the room that the end of a line has.
func lineValue(name string, v *engine.Variable) string {
	switch {
	case v == nil || v.Unavailable != "" || v.Premature:
		return ""
	case len(v.Text) <= longestLineValue || !v.Shape.IsAggregate():
		return name + " = " + prose.Clip(v.Text, longestLineValue)
	case v.Shape == engine.SequenceShape || v.Shape == engine.MapShape:
		return name + ": " + sizeText(v)
	}
	return ""
}

// lineValues gives, for the lines of a function up to the frame's, the present values of the variables that they name.
// Each shows once, at its last use. The frame's own line has its members too.
func lineValues(file *syntax.File, frame *engine.Frame) map[int]string {
	variables, values, shown := variablesByName(frame), map[int]string{}, map[string]bool{}
	first, _ := functionLines(file, frame)
	for line := frame.Line; line >= max(first, 1) && line <= len(file.Lines); line-- {
		var pairs []string
		for _, chain := range file.Chains(line - 1) {
			v, isMember := variables[chain.Root], chain.Text != chain.Root
			if v == nil || shown[chain.Text] || isMember && (line != frame.Line || chain.Called) || !means(file, frame, chain.Root, first, line) {
				continue
			}
			if isMember {
				v = frame.Evaluate(chain.Text)
			}
			if pair := lineValue(chain.Text, v); pair != "" {
				pairs, shown[chain.Text] = append(pairs, pair), true
			}
		}
		if pairs != nil {
			values[line] = strings.Join(pairs, ", ")
		}
	}
	return values
}
