package panes

import (
	"strconv"
	"strings"

	"cairn/engine"
)

// All that is guessed of a value from its text, its name or its type's name is in this file.

// isAggregate reports whether a value is written as its members or elements.
func isAggregate(v *engine.Variable) bool { return strings.HasPrefix(v.Text, "{") }

func isString(v *engine.Variable) bool { return strings.HasPrefix(v.Text, `"`) }

// pointee gives the address that a pointer holds.
func pointee(v *engine.Variable) (engine.Addr, bool) {
	number, err := strconv.ParseUint(v.Number, 10, 64)
	return engine.Addr(number), err == nil && (strings.ContainsAny(v.Type, "*&") || strings.HasPrefix(v.Text, "0x"))
}

// baseType names the type of a value, or of what it points to.
func baseType(v *engine.Variable) string { return strings.TrimRight(v.Type, "*& ") }

// firstWord is an address without the summary that follows it.
func firstWord(text string) string {
	word, _, _ := strings.Cut(text, " ")
	return word
}

// searchTerm is what finds a value in other frames.
func searchTerm(v *engine.Variable) string {
	if _, points := pointee(v); points {
		return firstWord(v.Text)
	}
	return v.Text
}

// partExpression writes a member or element as the user would, to start a watch with.
func partExpression(parent string, part *engine.Variable) string {
	switch {
	case parent == "" || strings.HasPrefix(part.Name, "["):
		return parent + part.Name
	case part.Name == "" || part.Name == part.Type:
		return parent
	}
	return parent + "." + part.Name
}

// asOperand writes an expression so that a member or an index can follow it.
func asOperand(expression string) string {
	if strings.ContainsAny(expression, "*&+(@ ") {
		return "(" + expression + ")"
	}
	return expression
}
