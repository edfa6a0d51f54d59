package python

import (
	"errors"
	"math/big"
	"strconv"
	"strings"
	"unicode"

	"cairn/engine/internal/values/variable"
)

var errSyntax = errors.New("a Python expression here has only names, attributes, subscripts, literals and len(), such as cart.lines[-1]['name']")

// evaluation parses an expression and works it out as it goes. Its first error ends it.
type evaluation struct {
	*reader
	frame frame
	style variable.Style
	rest  string
	depth int
}

// operand is a value, with what is known of it where it was written out.
type operand struct {
	value
	str   *string
	tuple []operand
}

// take passes over a token if that comes next.
func (e *evaluation) take(token string) (found bool) {
	e.rest, found = strings.CutPrefix(strings.TrimSpace(e.rest), token)
	return found && e.Err == nil
}

func (e *evaluation) require(token string) {
	if !e.take(token) {
		e.Fail(errSyntax)
	}
}

func (e *evaluation) takeWhile(fits func(rune) bool) string {
	text := strings.TrimSpace(e.rest)
	e.rest = strings.TrimLeftFunc(text, fits)
	return text[:len(text)-len(e.rest)]
}

func isNamePart(c rune) bool {
	return c == '_' || unicode.In(c, unicode.L, unicode.Nd, unicode.M, unicode.Nl)
}

// expression reads one, or several with commas, which are a tuple.
func (e *evaluation) expression() operand {
	const deepest = 100
	e.depth++
	defer func() { e.depth-- }()
	if e.depth > deepest {
		e.Fail(errSyntax)
		return operand{}
	}
	parts, closing := []operand{e.postfix()}, ",)"
	if !e.take(",") {
		return parts[0]
	}
	for more := true; more && strings.IndexAny(strings.TrimSpace(e.rest)+")", ")]") > 0; more = e.take(",") {
		parts, closing = append(parts, e.postfix()), ")"
	}
	var items []item
	for _, part := range parts {
		items = append(items, item{Value: part.value})
	}
	return operand{value: made("tuple", listed(variable.Sequence, "(", closing, items...)), tuple: parts}
}

func (e *evaluation) postfix() operand {
	result := e.atom()
	for {
		switch {
		case e.take("."):
			name := e.takeWhile(isNamePart)
			if name == "" {
				e.Fail(errSyntax)
			}
			result = operand{value: e.attributeOf(result.value, name)}
		case e.take("["):
			key := e.expression()
			e.require("]")
			result = operand{value: e.subscript(result.value, key)}
		default:
			return result
		}
	}
}

func (e *evaluation) atom() operand {
	e.rest = strings.TrimSpace(e.rest)
	switch unprefixed := strings.TrimPrefix(e.rest, "b"); {
	case e.rest == "":
		e.Fail(errSyntax)
		return operand{}
	case e.take("("):
		inner := e.expression()
		e.require(")")
		return inner
	case strings.IndexAny(unprefixed, `'"`) == 0:
		return e.quoted(unprefixed, unprefixed != e.rest)
	case strings.IndexAny(e.rest, "-0123456789") == 0:
		return operand{value: e.numeral()}
	}
	switch name := e.takeWhile(isNamePart); {
	case name == "":
		e.Fail(errSyntax)
		return operand{}
	case name == "None":
		return operand{value: phrase("NoneType", name)}
	case name == "True", name == "False":
		return operand{value: made("bool", truth(name == "True"))}
	case name == "len" && e.take("("):
		inner := e.expression()
		e.require(")")
		return operand{value: e.length(inner.value)}
	default:
		return operand{value: e.variable(name)}
	}
}

func (e *evaluation) numeral() value {
	text := e.takeWhile(func(c rune) bool { return isNamePart(c) || strings.ContainsRune(".+-", c) })
	if n, valid := new(big.Int).SetString(text, 0); valid {
		return made("int", view{Shape: variable.Number, Number: n.String()})
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		e.Fail(errSyntax)
	}
	return made("float", view{Shape: variable.Number, Text: floatText(f, 64)})
}

func (e *evaluation) quoted(text string, binary bool) operand {
	var runes []rune
	mark := text[0]
	for text = text[1:]; text == "" || text[0] != mark; {
		c, _, rest, err := strconv.UnquoteChar(text, mark)
		if err != nil {
			e.Fail(errSyntax)
			return operand{}
		}
		runes, text = append(runes, c), rest
	}
	e.rest = text[1:]
	literal := view{Text: quote(runes, binary, false)}
	if binary {
		return operand{value: made("bytes", literal)}
	}
	return operand{value: made("str", literal), str: new(string(runes))}
}
