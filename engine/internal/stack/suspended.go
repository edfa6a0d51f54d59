package stack

import (
	"slices"

	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/eval"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// Saved is a variable that a suspended function keeps in memory.
type Saved struct {
	Name string
	value.Value
	Parameter bool
	OnEntry   *value.Value // What was passed, where Value is lost.
}

// SavedScope is the Scope of a suspended native function, such as a coroutine. It lists the variables, the innermost first.
type SavedScope func() []Saved

// Parameters reads the function's parameters.
func (s SavedScope) Parameters(f Frame) []variable.Variable { return s.show(f, true) }

// Locals reads the function's other variables.
func (s SavedScope) Locals(f Frame) []variable.Variable { return s.show(f, false) }

func (s SavedScope) show(f Frame, parameters bool) (all []variable.Variable) {
	for _, saved := range s() {
		if saved.Parameter != parameters {
			continue
		}
		shown := f.show(saved.Name, saved.Value)
		if saved.OnEntry != nil {
			shown.Entry = new(f.show(saved.Name, *saved.OnEntry))
			shown.Entry.When = variable.OnEntry
		}
		all = append(all, shown)
	}
	return all
}

// Evaluate works out an expression among the variables and the program's globals.
func (s SavedScope) Evaluate(f Frame, expression string) variable.Variable {
	outer := f.Stack.scopeAt(f.Index)
	result := f.showResult(expression, eval.Evaluate(expression, &outer.Context, savedNames{outer, s()}))
	result.KnowsMethods = true
	return result
}

type savedNames struct {
	*scope
	saved []Saved
}

func (n savedNames) Resolve(name string, onlyType bool) (value.Value, *dwarf.Type, bool) {
	if i := slices.IndexFunc(n.saved, func(s Saved) bool { return s.Name == name }); i >= 0 && !onlyType {
		return n.saved[i].Value, nil, true
	}
	if i := slices.IndexFunc(n.saved, func(s Saved) bool { return s.Name == "this" }); i >= 0 && !onlyType {
		if member, found := n.saved[i].Deref().Lookup(name); found {
			return member, nil, true
		}
	}
	return n.scope.Resolve(name, onlyType)
}

// Values gives a context for objects that belong to no frame.
func (t *Target) Values() *value.Context {
	return t.values.Get(func() *value.Context {
		nowhere := t.NewTask(0, "", "", Task{}).suspended([]Logical{{}})
		return &nowhere.scopeAt(0).Context
	})
}
