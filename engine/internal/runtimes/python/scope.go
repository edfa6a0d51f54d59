package python

import (
	"slices"
	"strings"

	"cairn/engine/internal/stack"
	"cairn/engine/internal/values/variable"
)

// handledName stands for the exception that a frame is handling, which it may have given no name.
const handledName = "__exception__"

// scope reads a frame's variables.
type scope struct {
	*heap
	frame
}

func (s *scope) showAll(f stack.Frame, items []item) []variable.Variable {
	shown := slices.Grow(f.Room[:0], len(items))
	for _, next := range items {
		shown = append(shown, s.show(next.Name, next.Value, f.Style))
	}
	return shown
}

// Parameters is for stack.Scope.
func (s *scope) Parameters(f stack.Frame) []variable.Variable {
	parameters, _ := s.reader().variables(s.frame)
	return s.showAll(f, parameters)
}

// Locals is for stack.Scope.
func (s *scope) Locals(f stack.Frame) []variable.Variable {
	_, locals := s.reader().variables(s.frame)
	if s.handling != nil {
		locals = append(locals, item{Name: handledName, Value: value{addr: s.handling.addr}})
	}
	return s.showAll(f, locals)
}

// Globals is for stack.Global.
func (s *scope) Globals(f stack.Frame) []variable.Variable {
	return s.showAll(f, s.reader().globals(s.frame))
}

func (r *reader) globals(f frame) []item {
	namespace := r.object(r.frameRecord(f.addr).Pointer("f_globals"))
	if !isDict(namespace) {
		r.Fail(errCorrupt)
	}
	globals := r.named(r.dict(namespace))
	if r.Err != nil {
		globals = append(globals, item{Name: "(globals)", Value: missing(r.Err)})
	}
	return globals
}

// Evaluate is for stack.Evaluator.
func (s *scope) Evaluate(f stack.Frame, expression string) variable.Variable {
	e := evaluation{reader: s.reader(), frame: s.frame, style: f.Style, rest: expression}
	result := e.expression()
	if strings.TrimSpace(e.rest) != "" {
		e.Fail(errSyntax)
	}
	if e.Err != nil {
		return variable.Absent(expression, e.Err)
	}
	return s.printer(f.Style).Variable(expression, result.value)
}
