package browse

import (
	"path/filepath"
	"slices"
	"strings"

	"cairn/engine"
)

// longestLineValue is how many bytes of a value show at the end of a line.
const longestLineValue = 32

// worthALine reports whether a value says something in the room that the end of a line has.
func worthALine(v *engine.Variable) bool {
	return v.Unavailable == "" && (len(v.Text) <= longestLineValue || !isAggregate(v))
}

// lineValues gives, for the lines of a function up to the frame's, the present values of the variables that they name.
func lineValues(file *sourceFile, frame *engine.Frame) map[int]string {
	variables, shadowed := map[string]*engine.Variable{}, map[string]bool{}
	for _, v := range slices.Concat(frame.Locals(), frame.Parameters()) {
		if variables[v.Name] == nil {
			variables[v.Name] = v
		} else {
			shadowed[v.Name] = true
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
		tokens(file.lines[line-1], filepath.Ext(file.path), file.open[line-1], func(text string, tone Style) {
			member := strings.HasSuffix(before, ".") || strings.HasSuffix(before, "->") || strings.HasSuffix(before, "::")
			// Each value shows once, at its last use. Above the frame's line, a name declared twice may mean either.
			if v := variables[text]; v != nil && tone != Quoted && tone != Dim && worthALine(v) && !member && !shown[text] && (line == frame.Line || !shadowed[text]) {
				pairs, shown[text] = append(pairs, text+" = "+clip(v.Text, longestLineValue)), true
			}
			before = strings.TrimSpace(text)
		})
		values[line] = strings.Join(pairs, ", ")
	}
	return values
}
