package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/debug/program"
	"cairn/engine/internal/values/variable"
)

// Kind is the sort of a frame.
type Kind string

// The kinds of frame.
const (
	Normal   Kind = "normal"
	Inlined  Kind = "inlined"
	TailCall Kind = "tail-call" // It left by a jump, and is no longer on the stack.
	Signal   Kind = "signal"    // The trampoline between a handler and what it interrupted.
	JIT      Kind = "jit"
)

// Place is where in the program a frame stands. All frames that stand there share it.
type Place struct {
	PC       Addr // The return address, in a caller. An inlined frame has its host's.
	Kind     Kind
	Function string // Qualified and demangled, without parameter types.
	File     string
	Line     int
	ILOffset *int    // Under Mono.
	Module   *Module // Nil outside all modules.
	Library  bool    // It is in the plumbing of a language's runtime or standard library.
	// OneOf lists the functions that share this code, where nothing shows which was called. Function is only one of them.
	OneOf []string
	// NameIsGuess is set where Function is from a record that may be out of date.
	NameIsGuess bool

	fold     *program.Fold // Nil unless OneOf is set.
	untyped  bool          // Its scope may be that of another instance of its template.
	pc       arch.PC
	checksum []byte // The MD5 of File as it was compiled, or nil.
	code     *program.Code
	scope    dwarf.Scope
	foreign  foreignVariables // Nil where they come from code and scope.
	declared lazy.Value[*declarations]
	site     lazy.Value[program.Call]
	calls    lazy.Value[[]CallSite]
	callees  lazy.Map[*Place, []Addr]
}

// foreignVariables supplies the variables of frames that a runtime describes. Its methods run within read.
type foreignVariables interface {
	parameters(*Frame) []variable.Variable
	locals(*Frame) []variable.Variable
}

// maxTwinsNamed is how many functions a title lists.
const maxTwinsNamed = 3

// Position writes a file with its line, if it has one.
func Position(file string, line int) string {
	return dwarf.Line{File: dwarf.File{Path: file}, Number: line}.String()
}

// Title names the place: its function, or else its offset in its module.
func (p *Place) Title() string {
	switch {
	case len(p.OneOf) > maxTwinsNamed:
		return fmt.Sprintf("%s or one of %d others", p.Function, len(p.OneOf)-1)
	case p.OneOf != nil:
		return strings.Join(p.OneOf, " or ")
	case p.NameIsGuess:
		return "perhaps " + p.Function
	case p.Function != "":
		return p.Function
	case p.Module != nil:
		return p.Module.Name + "+" + p.Offset().String()
	}
	return p.PC.String()
}

// Offset is the PC as the module's file has it, which is the same in every run.
func (p *Place) Offset() Addr {
	if p.Module == nil {
		return p.PC
	}
	return Addr(p.Module.module.Bias.ToFile(p.PC))
}

func (p *Place) sameFunction(other *Place) bool {
	return p == other || (p.Function == other.Function && p.Function != "" && p.Kind == other.Kind && p.Module == other.Module)
}

type placeKey struct {
	pc   arch.PC
	kind Kind
	twin *program.Twin // Which function of a fold it is known to be in, or nil.
}

// placesAt gives the places at an address: the inlined calls from the innermost on, then their host, which has the kind given.
func (s *Snapshot) placesAt(pc arch.PC, kind Kind) []*Place {
	return s.places.Get(placeKey{pc, kind, nil}, func() []*Place {
		if m := s.modules.At(pc.Within()); m != nil {
			m.Need()
		}
		if places := s.runtimePlaces(pc); places != nil {
			return places
		}
		if places := s.strippedGoPlaces(pc, kind); places != nil {
			return places
		}
		places := s.nativePlaces(pc, kind, s.program.CodeAt(pc.Within()))
		if fold := s.program.FoldAt(pc.Within()); fold != nil {
			return undecided(places, fold)
		}
		return places
	})
}

func (s *Snapshot) nativePlaces(pc arch.PC, kind Kind, code *program.Code) (places []*Place) {
	scopes, line := code.Scopes, code.Line()
	if len(scopes) == 0 {
		scopes = []dwarf.Scope{{}}
	}
	for i, scope := range slices.Backward(scopes) {
		place := &Place{
			PC: pc.Addr, Kind: Inlined, File: line.Path, Line: line.Number, Module: s.moduleOf(code.Module),
			pc: pc, checksum: line.MD5, code: code, scope: scope,
		}
		if place.Function = functionName(scope.Entry); i == 0 {
			if place.Kind = kind; place.Function == "" || lacksScope(scope.Entry) {
				place.Function = cmp.Or(s.symbolName(pc.Within(), place.Function), place.Function)
			}
		}
		place.Function = Printable(place.Function)
		if place.Library = isPlumbing(place); scope.Valid() && code.Unit.Language == dwarf.Go {
			place.foreign = goValues{}
		}
		places, line = append(places, place), scope.CalledAt()
	}
	return places
}

func functionName(e dwarf.Entry) string {
	switch {
	case e.Name() == "":
		return names.Demangle(e.LinkageName())
	case e.Unit.Language == dwarf.Go: // Its names are whole, so only damage could give one a scope.
		return names.Short(e.Name())
	case lacksScope(e) && strings.HasPrefix(e.LinkageName(), "_ZN"):
		return names.Demangle(e.LinkageName())
	case e.Unit.Language == dwarf.Rust:
		return names.ShortArguments(e.QualifiedName())
	}
	return names.Short(e.QualifiedName())
}

// lacksScope reports whether a function stands at the top of its unit, as all do where only line tables were asked for.
func lacksScope(e dwarf.Entry) bool { return !e.Declaration().Parent().Valid() }

// symbolOfCode gives the symbol of the code at addr, or "". Where a symbol has no size, the unwind tables tell how far it reaches.
func (s *Snapshot) symbolOfCode(addr Addr) string {
	m := s.modules.At(addr)
	if m == nil {
		return ""
	}
	symbol, found := m.SymbolAt(addr)
	if found && symbol.Size > 0 {
		return symbol.Name
	}
	procedure, err := s.space.ProcedureAt(addr)
	if err != nil || s.Arch.ARMIndex { // One entry may serve several functions.
		return symbol.Name
	}
	if first, named := m.SymbolAt(procedure.Start); named && first.Size == 0 && procedure.Start == m.Bias.ToProcess(first.Addr) {
		return first.Name
	}
	if m.Bias.ToProcess(symbol.Addr) < procedure.Start {
		return ""
	}
	return symbol.Name
}

// symbolName names the code at addr by its symbol. Where it has a name already, only a symbol that adds its scope will do.
func (s *Snapshot) symbolName(addr Addr, known string) string {
	if known != "" && !s.program.CodeAt(addr).Unit.IsCPlusPlus() {
		return ""
	}
	if name := names.Demangle(s.symbolOfCode(addr)); known == "" || strings.HasSuffix(name, "::"+known) {
		return name
	}
	return ""
}
