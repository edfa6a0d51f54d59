package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"cairn/engine/internal/stack"
	"cairn/engine/internal/values/variable"
)

var errCancelled = errors.New("the search for its names was cancelled")

// Evaluate works out an expression in the frame. If it cannot, the variable's Unavailable points at the cause.
// It may end in ",x" for hexadecimal, ",d" for decimal, or a count of elements such as ",10".
func (f *Frame) Evaluate(expression string) *Variable {
	return f.EvaluateContext(f.snapshot().life, expression)
}

// EvaluateContext is Evaluate, but gives up when ctx ends. Looking for a name through all of a large program takes seconds.
func (f *Frame) EvaluateContext(ctx context.Context, expression string) *Variable {
	ctx, release := f.snapshot().untilClosed(ctx)
	defer release()
	expression = strings.TrimSpace(expression)
	plain, style, count := cutSuffixes(expression, f.style)
	result := f.Styled(style).read(func(f stack.Frame) []variable.Variable {
		evaluate := func(expression string) variable.Variable { return f.Evaluate(ctx, expression) }
		v := variable.Evaluate(plain, evaluate)
		if count > 0 && (v.Shape == PointerShape || v.Shape == StringShape) {
			plain = "*" + variable.Operand(plain) + "@" + strconv.Itoa(count)
			v = evaluate(plain)
		} else if count > 0 {
			v = v.Head(count)
		}
		if ctx.Err() != nil { // A search that was cut short may have found a namesake.
			v, plain = variable.Absent("", errCancelled), ""
		}
		return []variable.Variable{v}
	})[0]
	result.Name, result.evaluated = Printable(expression), plain
	return result
}

func cutSuffixes(expression string, style Style) (plain string, _ Style, count int) {
	for {
		comma := strings.LastIndexByte(expression, ',')
		suffix := strings.TrimSpace(expression[comma+1:])
		switch n, _ := strconv.Atoi(suffix); {
		case comma > 0 && (suffix == "x" || suffix == "X" || suffix == "d"):
			style.Hex = suffix != "d"
		case comma > 0 && n > 0:
			count = n
		default:
			return expression, style, count
		}
		expression = strings.TrimSpace(expression[:comma])
	}
}

// Completion is a name with which an expression can go on.
type Completion struct {
	Name     string    // A container's method has its brackets.
	Variable *Variable // Nil for a method.
}

// Complete lists the variables or members that could take the place of the last name in an unfinished expression,
// which begins at the byte start. Those that begin with what was typed come first, then those that contain it in any case.
func (f *Frame) Complete(text string) (start int, completions []Completion) {
	object, start := variable.LastName(text)
	typed := text[start:]
	if object == "" && typed != "" && typed[0] >= '0' && typed[0] <= '9' {
		return len(text), nil
	}
	rank := func(c Completion) int {
		name, lower := strings.ToLower(c.Name), strings.ToLower(typed)
		return slices.Index([]bool{
			c.Name == typed, strings.HasPrefix(c.Name, typed), strings.HasPrefix(name, lower), strings.Contains(name, lower),
		}, true)
	}
	completions = slices.DeleteFunc(f.namesAfter(object, typed != ""), func(c Completion) bool { return rank(c) < 0 })
	slices.SortStableFunc(completions, func(a, b Completion) int { return rank(a) - rank(b) })
	return start, completions
}

// namesAfter lists the members of an expression's value, or with no expression the names in scope.
func (f *Frame) namesAfter(object string, withGlobals bool) (names []Completion) {
	var variables []*Variable
	if object == "" {
		variables = slices.Concat(f.Locals(), f.Parameters())
		if at := slices.IndexFunc(variables, func(v *Variable) bool { return v.Name == "this" }); at >= 0 && f.Language == "" {
			variables = append(variables, variables[at].members()...)
		}
		if withGlobals {
			variables = append(variables, f.Globals()...)
		}
	} else if v := f.Evaluate(object); v.holdsElements() {
		for _, method := range variable.Methods {
			brackets := "()"
			if method.TakesKey() {
				brackets = "("
			}
			names = append(names, Completion{Name: string(method) + brackets})
		}
	} else {
		variables = v.members()
	}
	seen := map[string]bool{"": true}
	for _, v := range variables {
		if _, start := variable.LastName(v.Name); start == 0 && !seen[v.Name] {
			seen[v.Name] = true
			names = append(names, Completion{v.Name, v})
		}
	}
	return names
}

// holdsElements is true of a pointer to a container too.
func (v *Variable) holdsElements() bool {
	if v.Shape == PointerShape {
		return slices.ContainsFunc(v.Children(0, 1), func(child *Variable) bool { return child.step == variable.Element })
	}
	return v.Shape == SequenceShape || v.Shape == MapShape || v.Shape == StringShape && v.Target == 0
}

// members gives a value's members, with those of its bases.
func (v *Variable) members() []*Variable {
	return slices.DeleteFunc(v.Parts(1), func(part *Variable) bool { return part.step != variable.Member })
}

// Correction gives an expression that has a value and differs by one name from the one that Evaluate refused, or "".
func (v *Variable) Correction() string {
	const mostTried = 4
	if v.Unavailable == "" || v.evaluated == "" {
		return ""
	}
	text := v.Name
	for end := range variable.NameEnds(text) {
		object, start := variable.LastName(text[:end])
		typed, rest, names := text[start:end], text[end:], v.frame.namesAfter(object, true)
		distance := func(c Completion) int { return editDistance(typed, strings.TrimRight(c.Name, "()")) }
		if slices.ContainsFunc(names, func(c Completion) bool { return c.Name == typed }) && !strings.HasPrefix(rest, "()") {
			continue
		}
		names = slices.DeleteFunc(names, func(c Completion) bool { return distance(c) > (len(typed)+1)/3 })
		slices.SortStableFunc(names, func(a, b Completion) int { return cmp.Compare(distance(a), distance(b)) })
		for _, c := range names[:min(len(names), mostTried)] {
			after := strings.TrimPrefix(rest, "()") // A getter gives way to the member that it reads.
			if strings.HasSuffix(c.Name, "(") {
				after = strings.TrimPrefix(rest, "(")
			}
			if corrected := text[:start] + c.Name + after; v.frame.Evaluate(corrected).Unavailable == "" {
				return corrected
			}
		}
	}
	return ""
}

// editDistance counts the slips between two names. Their case, and the marks of getters and private members, count for none.
func editDistance(a, b string) int {
	bare := func(name string) string {
		for _, prefix := range []string{"_M_", "m_", "get"} {
			name = strings.TrimPrefix(name, prefix)
		}
		return strings.ToLower(strings.Trim(name, "_"))
	}
	a, b = bare(a), bare(b)
	rows := make([][]int, len(a)+1)
	for i := range rows {
		rows[i] = make([]int, len(b)+1)
		for j := range rows[i] {
			switch {
			case i == 0 || j == 0:
				rows[i][j] = i + j
			case a[i-1] == b[j-1]:
				rows[i][j] = rows[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				rows[i][j] = 1 + min(rows[i-2][j-2], rows[i-1][j], rows[i][j-1])
			default:
				rows[i][j] = 1 + min(rows[i-1][j-1], rows[i-1][j], rows[i][j-1])
			}
		}
	}
	return rows[len(a)][len(b)]
}

// Definition finds where the last name of a chain such as a.b->c is defined. line is where the chain is written in the frame's function.
// The place has only a file, a line and a module, and is nil where the debug information has none.
func (f *Frame) Definition(chain string, line int) *Place {
	object, start := variable.LastName(chain)
	return ask(f, func(inner stack.Frame) *Place {
		found := inner.Definition(object, chain[start:], line)
		if found.Path == "" || found.Number == 0 {
			return nil
		}
		return &Place{File: found.Path, Line: found.Number, Module: f.snapshot().moduleOf(found.Module)}
	})
}

// Means reports whether a name on a line of the frame's function is the one that Evaluate finds, and not a namesake in another block.
func (f *Frame) Means(name string, line int) bool {
	return ask(f, func(inner stack.Frame) bool { return inner.Means(name, line) })
}
