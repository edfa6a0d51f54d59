package stack

import (
	"debug/dwarf"
	"strings"

	info "cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/program"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/values/eval"
	"cairn/engine/internal/values/pretty"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// Definition is where the debug information says that something is defined. Its Path is "" where it does not.
type Definition struct {
	info.Line
	Module *module.Module
}

func (s *scope) definitionOf(e info.Entry) Definition {
	if !e.Valid() {
		return Definition{}
	}
	return Definition{e.Declared(), s.program().ModuleOf(e)}
}

// Definition finds a name that is written on a line of the frame's function, or a member of the value of an expression.
func (f Frame) Definition(object, name string, line int) Definition {
	if !f.entry.Valid() {
		return Definition{}
	}
	s := f.Stack.scopeAt(f.Index)
	if object != "" {
		return s.definitionOf(s.memberEntry(eval.Evaluate(object, &s.Context, s), name))
	}
	if written, _ := f.localAt(name, line); written.Valid() {
		return s.definitionOf(written)
	}
	if e := s.declaredHere(name); e.Valid() {
		return s.definitionOf(e)
	}
	if this, exists := s.local("this"); exists {
		if e := s.memberEntry(this, name); e.Valid() {
			return s.definitionOf(e)
		}
	}
	name, global := strings.CutPrefix(name, "::")
	candidates, _ := s.candidates(name, global)
	return s.globalDefinition(name, candidates)
}

func (s *scope) globalDefinition(name string, candidates []string) Definition {
	query := program.Query{Name: name, Candidates: candidates, Unit: s.place.entry.Declaration().Unit, Home: s.module}
	for o := range s.program().Find(s.program().Context, query) {
		e := s.program().Described(s.program().Context, o).Entry
		if e.Valid() && e.IsEnumerator() && e.Declared().Path == "" {
			e = e.Parent()
		}
		if found := s.definitionOf(e); found.Path != "" {
			return found
		}
	}
	// A function that was inlined everywhere, or is only declared here, has no code to be found by.
	for e := range query.Unit.TopEntries() {
		if e.Tag() == dwarf.TagSubprogram && e.Name() == name {
			return s.definitionOf(e)
		}
	}
	return Definition{}
}

// Means reports whether a name on a line of the frame's function stands for what Evaluate finds, and not for a namesake of another block.
func (f Frame) Means(name string, line int) bool {
	if !f.entry.Valid() {
		return true
	}
	written, inScope := f.localAt(name, line)
	if !written.Valid() || !inScope.Valid() {
		return written.Valid() == inScope.Valid()
	}
	return written.Declared().Number == inScope.Declared().Number
}

// localAt gives the local of a name that was declared last before a line, and the one that is in scope in the frame.
// Blocks have no lines in DWARF, so only on the frame's own line is the first certain.
func (f Frame) localAt(name string, line int) (written, inScope info.Entry) {
	all := f.declarations()
	if d := all.named(name); d != nil {
		inScope = d.Entry
	}
	if line == f.Line || inScope.Valid() && inScope.Declared().Number == 0 {
		return inScope, inScope
	}
	latest := -1
	consider := func(e info.Entry) {
		if e.Name() == name && e.Declared().Number <= line && e.Declared().Number > latest {
			written, latest = e, e.Declared().Number
		}
	}
	for _, d := range all.visible() {
		consider(d.Entry)
	}
	for blocks := []info.Entry{f.entry.Entry}; len(blocks) > 0; blocks = blocks[1:] {
		for e := range blocks[0].Children() {
			if e.Tag() == dwarf.TagLexDwarfBlock {
				blocks = append(blocks, e)
			} else if e.Tag() == dwarf.TagVariable {
				consider(e)
			}
		}
	}
	return written, inScope
}

// memberEntry finds a member or a method by the types alone, so the value may be missing.
func (s *scope) memberEntry(v value.Value, name string) info.Entry {
	const maxFollowed = 8
	for range maxFollowed {
		v = v.Referent()
		if v.Type.Plain().Kind == info.Pointer {
			v = v.Deref()
			continue
		}
		if e := s.declaredIn(v.Type, name); e.Valid() {
			return e
		}
		view := pretty.Of(v, false)
		if view.Shape != variable.Wrapper || view.Err != nil {
			break
		}
		v = view.Inner
	}
	return info.Entry{}
}

// declaredIn looks through a class and its bases. A method's body is preferred to its declaration.
func (s *scope) declaredIn(class *info.Type, name string) info.Entry {
	const maxBases = 256
	for classes, i := []*info.Type{class}, 0; i < len(classes) && i < maxBases; i++ {
		whole, err := s.Whole(classes[i])
		if err != nil || !whole.Plain().Entry.Valid() {
			continue
		}
		for e := range whole.Plain().Entry.Children() {
			if e.Name() == name {
				return s.bodyOf(e)
			}
		}
		for _, m := range whole.Plain().Members() {
			if m.Name == "" {
				classes = append(classes, m.Type)
			}
		}
	}
	return info.Entry{}
}

func (s *scope) bodyOf(member info.Entry) info.Entry {
	if member.Tag() == dwarf.TagSubprogram && member.LinkageName() != "" {
		if symbol := s.program().Symbol(member.LinkageName(), s.module); symbol.Module != nil {
			if code := s.program().CodeAt(symbol.Module.Bias.ToProcess(symbol.Symbol.Addr)); code != nil && code.Function.Function != nil {
				return code.Entry
			}
		}
	}
	return member
}
