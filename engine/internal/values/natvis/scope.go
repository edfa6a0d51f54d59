package natvis

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/values/eval"
	"cairn/engine/internal/values/pretty"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// Limits on the work for one line, or for one item.
const (
	maxSteps = 100_000 // Expressions evaluated.
	maxDepth = 64      // Entries and intrinsics within each other.
)

var (
	errTooLong = fmt.Errorf("%w, or its natvis entry does not end within %d steps", variable.ErrCorrupt, maxSteps)
	errTooDeep = fmt.Errorf("its natvis entries refer to each other more than %d deep", maxDepth)
)

// object is a value with the entry that shows it. It never changes, so any goroutine may begin a scope in it.
type object struct {
	*binding
	self value.Value
	view string
}

func (b *binding) objectOf(v value.Value, view string) object {
	if b.derived {
		name := b.class.QualifiedName()
		for base := range v.Lineage() {
			if base.Type.Plain().QualifiedName() == name {
				return object{b, base, view}
			}
		}
	}
	return object{b, v, view}
}

// run is one piece of work. It is the Visualizer of all values that the work meets, so that their entries share its limits.
type run struct {
	*Set
	context value.Context
	depth   int
	budget  *budget
}

type budget struct {
	steps int
	ended bool // What was made during the work may now be used by any goroutine, each with a budget of its own.
}

// scope is where an entry's expressions are evaluated. It belongs to one goroutine.
type scope struct {
	object
	*run
	ownsBudget bool
	node       *value.Value // Of a list or a tree. Its members hide the object's.
	variables  map[string]*value.Value
	results    map[string]value.Value // Of the intrinsics that take no arguments.
	calling    []*element
	metNull    bool // A container's size or start lies behind a null pointer.
}

func (o object) begin() *scope {
	r := &run{Set: o.set, context: *o.self.Context}
	r.context.Visualizer = r
	s := &scope{object: o, run: r}
	if outer, nested := o.self.Visualizer.(*run); nested {
		r.depth, r.budget = outer.depth+1, outer.budget
	}
	if r.budget == nil || r.budget.ended {
		r.budget, s.ownsBudget = &budget{steps: maxSteps}, true
	}
	return s
}

func (s *scope) end() {
	if s.ownsBudget {
		s.budget.ended = true
	}
}

// renew allows as much work again, unless that is part of another's.
func (s *scope) renew() {
	if s.ownsBudget {
		s.budget.steps = maxSteps
	}
}

// enter makes a value part of the work, and leave undoes that.
func (s *scope) enter(v value.Value) value.Value {
	v.Context = &s.context
	return v
}

func (s *scope) leave(v value.Value) value.Value {
	v.Context = s.self.Context
	return v
}

func (s *scope) missing(err error) value.Value { return s.context.Missing(dwarf.VoidType, err) }

// step takes one from the budget.
func (s *scope) step() error {
	s.budget.steps--
	switch {
	case s.budget.steps < 0:
		return errTooLong
	case s.depth+len(s.calling) > maxDepth:
		return errTooDeep
	}
	return nil
}

func (s *scope) evaluate(expression string) value.Value {
	if err := s.step(); err != nil {
		return s.missing(err)
	}
	v := eval.Evaluate(expression, &s.context, s)
	if located, is := errors.AsType[*eval.Error](v.Err); is && !located.Fault {
		v.Err = located.Err // Whoever looks at the value does not see the expression.
	}
	return v
}

// plain evaluates an element's text, and ignores any format.
func (s *scope) plain(e *element) value.Value {
	expression, _ := cutFormat(e.text)
	v := s.evaluate(expression)
	v.Err = blame(e, v.Err)
	return v
}

// holds works out an element's condition. One that leads through a null pointer does not hold, as files rely on that.
func (s *scope) holds(e *element) (bool, error) {
	condition := e.attr("Condition")
	if condition == "" {
		return true, nil
	}
	holds, err := eval.Truth(s.evaluate(condition))
	if errors.Is(err, value.ErrNull) {
		return false, nil
	}
	return holds, blame(e, err)
}

func (s *scope) declare(name string, v value.Value) {
	if s.variables == nil {
		s.variables = map[string]*value.Value{}
	}
	s.variables[name] = &v
}

// Variable gives a variable, a parameter or $i, or nil.
func (s *scope) Variable(name string) *value.Value { return s.variables[name] }

// RegisterNamed finds none, as an entry knows no frame.
func (s *scope) RegisterNamed(string) (none value.Value, found bool) { return none, false }

// Resolve looks a name up as a method of the object would.
func (s *scope) Resolve(name string, onlyType bool) (v value.Value, t *dwarf.Type, found bool) {
	if variable := s.variables[name]; variable != nil && !onlyType {
		return s.enter(*variable), nil, true
	}
	owners := []value.Value{s.self}
	if s.node != nil {
		owners = []value.Value{*s.node, s.self}
	}
	if name == "this" {
		return s.enter(owners[0]).AddressOf(), nil, true
	}
	for _, owner := range owners {
		if member, found := memberOf(s.enter(owner), name); found && !onlyType {
			return s.enter(member), nil, true
		}
	}
	m := s.meaning(lookup{owners[0].Type, name, onlyType})
	return s.enter(m.v), m.t, m.found
}

// memberOf finds a member, which may be qualified with a base.
func memberOf(owner value.Value, name string) (value.Value, bool) {
	at := strings.LastIndex(name, "::")
	if at < 0 {
		return owner.Lookup(name)
	}
	if base, found := pretty.Base(owner, ownName(name[:at])); found && at > 0 {
		return base.Lookup(name[at+2:])
	}
	return owner, false
}

// lookup is a name that is not a member.
type lookup struct {
	node     *dwarf.Type
	name     string
	onlyType bool
}

type meaning struct {
	v     value.Value
	t     *dwarf.Type
	found bool
}

// meaning remembers all but globals, which may be a thread's own.
func (s *scope) meaning(l lookup) meaning {
	if known, found := s.resolved.Load(l); found {
		return known.(meaning)
	}
	m := s.search(l)
	if _, inMemory := m.v.Address(); !m.found || m.t != nil || !inMemory {
		m.v.Context = nil
		s.resolved.Store(l, m)
	}
	return m
}

func (s *scope) search(l lookup) (m meaning) {
	parts := names.Split(l.name)
	if a, isArgument := s.capture(parts[0]); isArgument {
		m = s.argument(a)
	} else {
		m = s.within(l.node, parts[0])
		if !m.found && l.node != s.self.Type {
			m = s.within(s.self.Type, parts[0])
		}
	}
	for _, part := range parts[1:] {
		if m.t == nil {
			m = meaning{}
			break
		}
		m = s.within(m.t, part)
	}
	if !m.found && (len(parts) > 1 || !strings.HasPrefix(l.name, "$")) && !s.file.builtIn {
		m.v, m.t, m.found = s.context.Frame.ResolveNear(s.class, s.spellOut(l.name), l.onlyType)
	} else if !m.found && !strings.HasPrefix(l.name, "$") { // A search of the whole program is too dear for what nobody asked for.
		m.t = s.class.Entry.Unit.TypeNamed(s.spellOut(l.name))
		m.found = m.t != nil
	}
	if l.onlyType && m.t == nil {
		return meaning{}
	}
	return m
}

// within finds a type, an enumerator or a static member of a class or its bases.
func (s *scope) within(class *dwarf.Type, name string) meaning {
	for base := range s.context.Missing(class, errNoObject).Lineage() {
		t := base.Type.Plain()
		if nested := t.Nested(name); nested != nil {
			return meaning{t: nested, found: true}
		}
		if e := t.Enumerator(name); e.Valid() {
			return meaning{v: s.context.Constant(e.Parent().AsType(), e.Constant()), found: true}
		}
		if ownName(t.Entry.Name()) == name {
			return meaning{t: t, found: true}
		}
	}
	v, found := s.context.Missing(class, errNoObject).Lookup(name)
	return meaning{v: v, found: found}
}

var errNoObject = errors.New("there is no object")

// capture finds what $T1 and its kin stand for.
func (b *binding) capture(name string) (argument, bool) {
	digits, isArgument := strings.CutPrefix(name, "$T")
	n, _ := strconv.Atoi(digits)
	if !isArgument || n < 1 || n > len(b.captures) {
		return argument{}, false
	}
	return b.captures[n-1], true
}

func (s *scope) argument(a argument) meaning {
	n, err := strconv.ParseInt(numeral(a.spelt), 10, 64)
	switch {
	case a.t != nil:
		return meaning{t: a.t, found: true}
	case a.constant.Valid():
		return meaning{v: s.context.Constant(a.constant.Type(), a.constant.Constant()), found: true}
	case err == nil:
		return meaning{v: eval.Integer(&s.context, n), found: true}
	case strings.Contains(a.spelt, "$"):
		return meaning{}
	}
	t := eval.TypeNamed(a.spelt, &s.context, s)
	return meaning{t: t, found: t != nil}
}

// spellOut writes the template's arguments into a name such as Node<$T1>.
func (b *binding) spellOut(name string) string {
	for n := len(b.captures); n > 0; n-- {
		name = strings.ReplaceAll(name, "$T"+strconv.Itoa(n), b.captures[n-1].spelt)
	}
	return strings.ReplaceAll(strings.ReplaceAll(name, anonymous, "(anonymous namespace)"), "__int64", "long long")
}
