package variable

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Step is how a part is reached from the whole.
type Step uint8

// The steps.
const (
	Member  Step = iota
	Element      // Its name is a subscript in brackets.
	Pointee
	Base // Its name is a class's.
	Held // What a wrapper holds.
)

// byPosition begins the step that reaches any part, in every language: [#2] is the third.
const byPosition = "[#"

// AtPosition writes the expression of a part that its language has no way to name.
func AtPosition(whole string, index int) string {
	return Operand(whole) + byPosition + strconv.Itoa(index) + "]"
}

// Operand writes an expression so that a step can follow it.
func Operand(expression string) string {
	if split(expression) == nil {
		return "(" + expression + ")"
	}
	return expression
}

// Follow evaluates a path such as this.items[2].name among a scope's variables, the innermost first.
// It reports false for any other expression, and for one that begins with no variable of the scope.
func Follow(path string, scope []Variable) (found Variable, isPath bool) {
	steps := split(path)
	for _, v := range scope {
		switch {
		case v.Name == path: // The compiler's own names are no identifiers.
			return v, true
		case steps != nil && v.Name == steps[0]:
			return walk(v, steps[1:]), true
		}
	}
	return found, false
}

// Evaluate has a language evaluate an expression, but for a path's steps from the first [#n] on,
// or from the first method of a container, such as size(), where the language has no answer.
func Evaluate(expression string, inLanguage func(string) Variable) Variable {
	steps := split(expression)
	upTo := func(step int) Variable { return inLanguage(strings.Join(steps[:step], "")) }
	if first := slices.IndexFunc(steps, func(step string) bool { return strings.HasPrefix(step, byPosition) }); first > 0 {
		return walk(Evaluate(strings.Join(steps[:first], ""), inLanguage), steps[first:])
	}
	result := inLanguage(expression)
	if first := slices.IndexFunc(steps, isCall); first > 0 && result.Unavailable != "" && !result.KnowsMethods {
		return walk(upTo(first), steps[first:])
	}
	return result
}

func walk(v Variable, steps []string) Variable {
	for _, step := range steps {
		if v.Unavailable != "" {
			break
		}
		if isCall(step) {
			v = v.contents().answer(step)
			continue
		}
		var found []Variable
		if v.Parts != nil {
			found = v.Parts.Page(nil, indexOf(step, v.Parts), 1)
		}
		if len(found) == 0 {
			return Absent(step, fmt.Errorf("%s has no %s", v.Name, step))
		}
		v = found[0]
	}
	return v
}

// PointeeOf gives what a pointer points to, and reports whether there is anything.
func PointeeOf(parts Parts) (pointee Variable, exists bool) {
	if pointer, is := parts.(interface{ Pointee() Variable }); is {
		pointee = pointer.Pointee()
	}
	return pointee, pointee.Text != "" || pointee.Unavailable != ""
}

// contents looks through a pointer or a wrapper.
func (v Variable) contents() Variable {
	if v.Shape == Wrapper && v.Parts != nil {
		v = walk(v, []string{byPosition + "0]"})
	}
	if pointee, exists := PointeeOf(v.Parts); exists && v.Shape == Pointer {
		pointee.Name = v.Name
		return pointee
	}
	return v
}

func indexOf(step string, parts Parts) int {
	position, isPosition := strings.CutPrefix(step, byPosition)
	if index, err := strconv.Atoi(strings.TrimSuffix(position, "]")); isPosition && err == nil {
		return index
	}
	if !strings.ContainsAny(step, `"'`) {
		step = strings.ReplaceAll(step, " ", "")
	}
	return parts.Index(strings.TrimLeft(step, ".->%"))
}

// split takes apart an operand and the steps after it, as in (*p).items[2]. It gives nil for any other expression.
func split(expression string) (steps []string) {
	for rest := strings.TrimSpace(expression); rest != ""; {
		operator := len(rest) - len(strings.TrimLeft(rest, ".->%"))
		size := term(rest[operator:])
		if after := rest[operator+size:]; operator > 0 && strings.HasPrefix(after, "(") && isCall(rest[:operator+size+term(after)]) {
			size += term(after)
		}
		isStep := rest[0] == '[' || slices.Contains([]string{".", "->", "%"}, rest[:operator])
		if size == 0 || (steps == nil && (isStep || operator > 0)) || (steps != nil && !isStep) {
			return nil
		}
		steps, rest = append(steps, rest[:operator+size]), strings.TrimSpace(rest[operator+size:])
	}
	return steps
}

// term measures the name, or the text in brackets, with which text begins.
func term(text string) (size int) {
	if !strings.HasPrefix(text, "(") && !strings.HasPrefix(text, "[") {
		return len(text) - len(strings.TrimLeftFunc(text, isWord))
	}
	for depth := 0; size < len(text); size++ {
		switch text[size] {
		case '"', '\'':
			quoted, _ := strconv.QuotedPrefix(text[size:])
			size += max(len(quoted)-1, 0)
		case '(', '[':
			depth++
		case ')', ']':
			depth--
			if depth == 0 {
				return size + 1
			}
		}
	}
	return 0
}
