package stack

import (
	"cmp"
	stddwarf "debug/dwarf"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/code/dataflow"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/debug/program"
	"cairn/engine/internal/image/module"
)

// Kind is the sort of a frame.
type Kind string

// The kinds of frame.
const (
	Normal      Kind = "normal"
	Inlined     Kind = "inlined"
	TailCall    Kind = "tail-call" // It left by a jump, and is no longer on the stack.
	Signal      Kind = "signal"    // The trampoline between a handler and what it interrupted.
	JIT         Kind = "jit"
	Interpreted Kind = "interpreted" // Only a runtime knows of it. Its registers are its host's.
	Suspended   Kind = "suspended"   // An async function or a coroutine that waits to be resumed.
	Recorded    Kind = "recorded"    // A call of an earlier time, of which a tool has kept the place.
)

// IsNative reports whether such a frame stands at an instruction of its own.
func (k Kind) IsNative() bool { return k != Interpreted && k != Suspended && k != Recorded }

// Site is a place in the source.
type Site struct {
	Function string // Qualified and demangled, without parameter types.
	File     string
	Line     int
	Language string // Of managed code.
	Library  bool   // It is in the plumbing of a language's runtime or standard library.
	As       Kind   // Suspended or Recorded, for native code that has no registers. Within the engine its kind is Interpreted.
}

// Place is where in the program a frame stands. All frames that stand there share it.
type Place struct {
	Site
	PC          arch.PC // An inlined or interpreted frame has its host's.
	Kind        Kind
	Module      *module.Module // Nil outside all modules.
	Bytecode    *int           // The offset in that, for a compiled method.
	FirstLine   int            // Of its function in File, where a runtime knows it.
	Checksum    []byte         // The MD5 of File as it was compiled, or nil.
	OneOf       []string       // The functions that share this code, where nothing shows which was called.
	NameIsGuess bool
	Machinery   bool            // It is an interpreter's or a virtual machine's own code. Library is then set too.
	StandIn     bool            // It is left out where the frames that it is interpreting are known.
	Scope       Scope           // Nil where DWARF describes the variables.
	Public      lazy.Value[any] // What the public API has made of it.

	identity uint64        // The same in every snapshot of the process.
	fold     *program.Fold // Nil unless OneOf is set.
	untyped  bool          // Its entry may be that of another instance of its template.
	code     *program.Code
	entry    dwarf.Scope
	declared lazy.Value[*declarations]
	jumped   bool // It stands at a tail call that has been made.
	analyser *dataflow.Analyser
	analysis lazy.Value[*dataflow.Point]
	site     lazy.Value[program.Call]
	calls    lazy.Value[[]CallSite]
	callees  lazy.Map[*Place, []arch.Addr]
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
		return printable.String(p.Module.Name) + "+" + arch.Addr(p.Module.Bias.ToFile(p.PC.Addr)).String()
	}
	return p.PC.Addr.String()
}

// Declared tells where the place's function is declared, if that is known.
func (p *Place) Declared() dwarf.Line {
	if p.FirstLine != 0 {
		return dwarf.Line{File: dwarf.File{Path: p.File}, Number: p.FirstLine}
	}
	return p.entry.Declared()
}

// IsVariadic reports whether the place's function is declared to take further arguments.
func (p *Place) IsVariadic() bool {
	for _, e := range []dwarf.Entry{p.entry.Entry, p.entry.Declaration()} {
		for child := range e.Children() {
			if child.Tag() == stddwarf.TagUnspecifiedParameters {
				return true
			}
		}
	}
	return false
}

func (p *Place) sameFunction(other *Place) bool {
	return p == other || (p.Function == other.Function && p.Function != "" && p.Kind == other.Kind && p.Module == other.Module)
}

type placeKey struct {
	pc   arch.PC
	kind Kind
	twin *program.Twin // Which function of a fold it is known to be in, or nil.
}

// PlacesAt gives the places at an address: the inlined calls from the innermost on, then their host, which has the kind given.
func (t *Target) PlacesAt(pc arch.PC, kind Kind) []*Place {
	return t.places.Get(placeKey{pc: pc, kind: kind}, func() []*Place {
		if m := t.Modules.At(pc.Within()); m != nil {
			m.Need()
		}
		for claimer := range Having[Claimer](t) {
			if places := claimer.Places(pc, kind); places != nil {
				return finish(places)
			}
		}
		if kind == Signal { // A trampoline has no source worth inflating the C library's debug information for.
			bare := &program.Code{Function: program.Function{Module: t.Modules.At(pc.Within())}}
			return finish(t.nativePlaces(pc, kind, bare))
		}
		places := t.nativePlaces(pc, kind, t.Program.CodeAt(pc.Within()))
		if fold := t.Program.FoldAt(pc.Within()); fold != nil {
			places = undecided(places, fold)
		}
		return finish(places)
	})
}

// finish does for new places what is the same whoever described them.
func finish(places []*Place) []*Place {
	for _, p := range places {
		p.Function, p.Library = printable.String(p.Function), p.Library || p.Machinery || p.Kind == Signal
		hash := fnv.New64a()
		fmt.Fprintf(hash, "%s\x00%s\x00%d", p.Function, p.File, p.Line)
		p.identity = hash.Sum64()
		if p.Kind != Interpreted { // The PC of that is only its host's.
			p.identity += uint64(p.PC.Addr)
		}
	}
	return places
}

func (t *Target) nativePlaces(pc arch.PC, kind Kind, code *program.Code) []*Place {
	places := t.Described(pc, kind, code)
	for _, place := range places {
		place.Library = t.isPlumbing(place)
		for owner := range Having[Owner](t) {
			role := owner.Role(place)
			place.Library = place.Library || role == Library
			place.Machinery = place.Machinery || role == Machinery
		}
	}
	return places
}

// Described gives new places for what DWARF and the symbols say of some code. A Claimer may begin with those.
func (t *Target) Described(pc arch.PC, kind Kind, code *program.Code) (places []*Place) {
	scopes, line := code.Scopes, code.Line()
	if len(scopes) == 0 {
		scopes = []dwarf.Scope{{}}
	}
	for _, scope := range slices.Backward(scopes) {
		site := Site{Function: functionName(scope.Entry), File: line.Path, Line: line.Number}
		places = append(places, &Place{
			Site: site, PC: pc, Kind: Inlined, Module: code.Module, Checksum: line.MD5, code: code, entry: scope,
			jumped: kind == TailCall, analyser: t.analyser,
		})
		line = scope.CalledAt()
	}
	host := places[len(places)-1]
	host.Kind = kind
	if host.Function == "" || lacksScope(host.entry.Entry) {
		host.Function = cmp.Or(t.symbolName(pc.Within(), host.Function), host.Function)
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
func (t *Target) symbolOfCode(addr arch.Addr) string {
	m := t.Modules.At(addr)
	if m == nil {
		return ""
	}
	symbol, found := m.SymbolAt(addr)
	if found && symbol.Size > 0 {
		return symbol.Name
	}
	procedure, err := t.Space.ProcedureAt(addr)
	if err != nil || t.Arch.ARMIndex { // One entry may serve several functions.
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
func (t *Target) symbolName(addr arch.Addr, known string) string {
	if known != "" && !t.Program.CodeAt(addr).Unit.IsCPlusPlus() {
		return ""
	}
	if name := names.Demangle(t.symbolOfCode(addr)); known == "" || strings.HasSuffix(name, "::"+known) {
		return name
	}
	return ""
}
