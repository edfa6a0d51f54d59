// Package eval works out the expressions of a watch list, written as in C, C++ or Rust.
// It only reads: there is no assignment, and no call into the target.
package eval

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/value"
)

// Limits on an expression.
const (
	MaxLength  = 4096
	MaxNesting = 100
)

// Scope is where an expression's names are looked up.
type Scope interface {
	// Resolve finds what a name stands for: a value or a type. With onlyType it passes over values.
	Resolve(name string, onlyType bool) (v value.Value, t *dwarf.Type, found bool)
	// RegisterNamed reads a register.
	RegisterNamed(name string) (v value.Value, found bool)
}

// Error is a fault in an expression, or a part of it that has no value.
type Error struct {
	Column int    // From 1, in characters. Zero where no text is at fault.
	Part   string // The text at fault; empty at the end.
	Err    error
	Fault  bool // The text is at fault, or does not fit the types, whatever the memory holds.
}

// ErrNoType is the fault of a cast to a type that the debug information lacks.
var ErrNoType = errors.New("there is no such type")

// IsFault reports whether an error is the fault of an expression's text.
func IsFault(err error) bool {
	located, is := errors.AsType[*Error](err)
	return is && located.Fault
}

func (e *Error) Error() string {
	if e.Column == 0 {
		return e.Err.Error()
	}
	if e.Part == "" {
		return fmt.Sprintf("at the end: %v", e.Err)
	}
	return fmt.Sprintf("column %d, %s: %v", e.Column, e.Part, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Evaluate gives an expression's value, whose error is an *Error where it has one.
func Evaluate(expression string, c *value.Context, scope Scope) value.Value {
	p := newParser(expression, c, scope)
	v := p.expression()
	for p.script != nil && p.take(",") {
		v = p.expression()
	}
	p.expectEnd()
	if p.err != nil {
		return c.Missing(dwarf.VoidType, p.err)
	}
	return v
}

// TypeOf gives the type that text names, or else the type of the expression that it is.
func TypeOf(text string, c *value.Context, scope Scope) (*dwarf.Type, error) {
	p := newParser(text, c, scope)
	t := p.typeName("")
	if t == nil {
		t = p.expression().Type
	}
	p.expectEnd()
	return t, p.err
}

// parser evaluates as it reads. A fault in the text is its sticky error; a value that is missing is only that value's.
type parser struct {
	*value.Context
	scope Scope
	text  string
	at    int // Of the next token.
	end   int // Of the last token taken.
	depth int
	err   error

	script  Script // The scope, if it is one.
	untaken int    // How many of the branches around the next token are not taken.
}

func newParser(text string, c *value.Context, scope Scope) *parser {
	p := &parser{Context: c, scope: scope, text: text}
	p.script, _ = scope.(Script)
	p.advance(0)
	if len(text) > MaxLength {
		p.err, p.at = fmt.Errorf("the expression is longer than %d bytes", MaxLength), len(text)
	}
	return p
}

func (p *parser) located(start, end int, err error) *Error {
	return &Error{Column: utf8.RuneCountInString(p.text[:start]) + 1, Part: p.text[start:max(start, end)], Err: err}
}

// fail blames the text from start to the last token taken, or else the next token, and ends the reading.
func (p *parser) fail(start int, format string, args ...any) value.Value {
	if end := p.end; p.err == nil {
		if end <= start {
			end = start + len(p.peek())
		}
		fault := p.located(start, end, fmt.Errorf(format, args...))
		fault.Fault = true
		p.err = fault
	}
	p.at = len(p.text)
	return p.Missing(dwarf.VoidType, p.err)
}

// blame ties a value's error to the text from start on, unless an inner part has it already.
func (p *parser) blame(start int, v value.Value) value.Value {
	if _, blamed := errors.AsType[*Error](v.Err); v.Err != nil && !blamed {
		v.Err = p.located(start, p.end, v.Err)
	}
	return v
}

func (p *parser) advance(n int) {
	p.end = p.at + n
	p.at = len(p.text) - len(strings.TrimLeftFunc(p.text[p.end:], unicode.IsSpace))
}

func (p *parser) take(token string) bool {
	if !strings.HasPrefix(p.text[p.at:], token) || p.peek() != token {
		return false
	}
	p.advance(len(token))
	return true
}

func (p *parser) next() string {
	token := p.peek()
	p.advance(len(token))
	return token
}

func (p *parser) expect(token string) {
	if !p.take(token) {
		p.fail(p.at, "%s is missing", token)
	}
}

func (p *parser) expectEnd() {
	switch token := p.peek(); {
	case token == "=" || token == "++" || token == "--":
		p.fail(p.at, "nothing can be changed; == compares")
	case token == ",":
		p.fail(p.at, "only a format such as x, or a count such as 10, can follow a comma")
	case token != "" && strings.TrimSpace(p.text[p.at:]) != ";":
		p.fail(p.at, "this was not expected")
	}
}
