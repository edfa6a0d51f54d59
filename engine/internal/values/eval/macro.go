package eval

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// maxExpansions bounds the macros that are replaced in one expression.
const maxExpansions = 4096

// Macros finds what follows a macro's name in its definition: " 42", or "(a,b) a+b".
type Macros func(name string) (definition string, defined bool)

// Expand replaces C's macros in an expression, as the preprocessor would.
func Expand(expression string, macros Macros) (string, error) {
	if len(expression) > MaxLength {
		return expression, nil
	}
	e := expander{macros: macros}
	tokens := e.expand(tokenise(expression, nil))
	if e.count == 0 {
		return expression, e.err
	}
	return spell(tokens), e.err
}

// token is a word, a literal, a mark or a space.
type token struct {
	text   string
	within []string // The macros that it came from, and so cannot be.
}

func tokenise(text string, within []string) (tokens []token) {
	for p := (parser{text: text}); p.at < len(text); {
		next := p.peek()
		if quoted, err := strconv.QuotedPrefix(text[p.at:]); err == nil {
			next = quoted
		} else if strings.HasPrefix(text[p.at:], "##") {
			next = "##"
		}
		tokens = append(tokens, token{next, within})
		p.at += len(next)
	}
	return tokens
}

func spell(tokens []token) string {
	var text strings.Builder
	tokens = trimmed(tokens)
	for i, t := range tokens {
		if !isSpace(t) || !isSpace(tokens[i-1]) {
			text.WriteString(t.text)
		}
	}
	return text.String()
}

func isSpace(t token) bool { return strings.TrimFunc(t.text, unicode.IsSpace) == "" }

func trimmed(tokens []token) []token {
	for len(tokens) > 0 && isSpace(tokens[0]) {
		tokens = tokens[1:]
	}
	for len(tokens) > 0 && isSpace(tokens[len(tokens)-1]) {
		tokens = tokens[:len(tokens)-1]
	}
	return tokens
}

type expander struct {
	macros Macros
	count  int
	err    error
}

// known are the names that the evaluator reads better than their macros say.
var known = []string{"errno", "NULL", "true", "false", "bool"}

func (e *expander) expand(rest []token) (done []token) {
	for len(rest) > 0 && e.err == nil {
		name := rest[0]
		rest = rest[1:]
		replacement, after, replaced := e.replace(name, rest)
		if !replaced {
			done = append(done, name)
			continue
		}
		rest = slices.Concat([]token{{text: " "}}, replacement, []token{{text: " "}}, after)
		if len(done)+len(rest) > MaxLength {
			e.err = errTooLarge
		}
	}
	return done
}

var errTooLarge = errors.New("its macros expand to too much text")

// replace gives what a name stands for, and the tokens after any arguments.
func (e *expander) replace(name token, rest []token) (replacement, after []token, replaced bool) {
	if !isName(name.text) || slices.Contains(name.within, name.text) || slices.Contains(known, name.text) {
		return nil, nil, false
	}
	body, defined := e.macros(name.text)
	list, takesArguments := strings.CutPrefix(body, "(")
	if !defined || (takesArguments && (len(trimmed(rest)) == 0 || trimmed(rest)[0].text != "(")) {
		return nil, nil, false
	}
	e.count++
	if e.count > maxExpansions || len(body) > MaxLength {
		e.err = errTooLarge
		return nil, nil, false
	}
	var arguments map[string][]token
	if takesArguments {
		list, body, _ = strings.Cut(list, ")")
		arguments, rest = e.arguments(name.text, strings.Split(strings.ReplaceAll(list, " ", ""), ","), trimmed(rest)[1:])
	}
	return e.substitute(tokenise(body, append(slices.Clip(name.within), name.text)), arguments), rest, true
}

// arguments reads a call up to its closing bracket.
func (e *expander) arguments(macro string, parameters []string, rest []token) (arguments map[string][]token, after []token) {
	last := len(parameters) - 1
	name, variadic := strings.CutSuffix(parameters[last], "...")
	if variadic && name == "" {
		name = "__VA_ARGS__"
	}
	parameters[last], arguments = name, map[string][]token{name: nil}
	index, depth, start := 0, 0, 0
	for i, t := range rest {
		switch {
		case t.text == "(":
			depth++
		case t.text == ")" && depth > 0:
			depth--
		case t.text == "," && depth == 0 && index < last:
			arguments[parameters[index]] = trimmed(rest[start:i])
			index, start = index+1, i+1
		case t.text == ")" && (index == last || (variadic && index == last-1)):
			arguments[parameters[index]] = trimmed(rest[start:i])
			return arguments, rest[i+1:]
		case t.text == ")", t.text == "," && depth == 0 && !variadic:
			e.err = fmt.Errorf("the macro %s takes the arguments (%s)", macro, strings.Join(parameters, ", "))
			return nil, nil
		}
	}
	e.err = fmt.Errorf("the arguments of the macro %s are not closed", macro)
	return nil, nil
}

// substitute puts the arguments into a macro's body, and works out # and ##.
func (e *expander) substitute(body []token, arguments map[string][]token) (result []token) {
	previous := ""
	for i, t := range body {
		argument, isParameter := arguments[t.text]
		next := trimmed(body[i+1:])
		switch {
		case len(result) > MaxLength:
			e.err = errTooLarge
			return nil
		case isSpace(t):
			if previous != "##" && previous != "#" {
				result = append(result, t)
			}
			continue
		case t.text == "#" || t.text == "##":
		case previous == "#":
			result = append(result, token{text: strconv.Quote(spell(argument))})
		case previous == "##":
			if !isParameter {
				argument = []token{t}
			}
			result = trimmed(result)
			last := max(len(result)-1, 0)
			result = append(result[:last], tokenise(spell(result[last:])+spell(argument), t.within)...)
		case !isParameter:
			result = append(result, t)
		case len(next) > 0 && next[0].text == "##":
			result = append(result, argument...)
		default:
			result = append(result, e.expand(argument)...)
		}
		previous = t.text
	}
	return result
}
