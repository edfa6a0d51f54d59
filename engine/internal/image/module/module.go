// Package module finds the executable and the libraries in a process, and the right files for each.
// A module's files are looked for only when something in it is asked about.
package module

import (
	"cmp"
	"debug/elf"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/image/locate"
	"cairn/engine/internal/image/objfile"
)

// Status is how much is known of a module.
type Status string

// The statuses of modules.
const (
	DebugInfo  Status = "debug-info"
	Symbols    Status = "symbols"
	Missing    Status = "missing"
	Mismatch   Status = "mismatch"
	Unverified Status = "unverified"
	Unread     Status = "unread"
)

// Module is an ELF file loaded in a process. It is safe for concurrent use.
type Module struct {
	Path, Name string // As the process had them.
	BuildID    string // As the snapshot itself holds it, or "".
	Arch       *arch.Arch
	Start, End arch.Addr
	Bias       objfile.Bias
	NoteOwners []string // Of the notes that the snapshot holds, which tell the toolchain.

	set      *Set
	main     bool
	listedID string        // What a minidump has for its build ID.
	header   *objfile.File // The headers in memory, or nil.
	placed   *objfile.File // Those or the file, if either told where the module lies.
	image    *objfile.File // The whole file, for a module that exists only in memory.
	// place, for a module whose headers are not in memory, says where a file would lie and whether it fits there.
	place func(*objfile.File) (objfile.Bias, bool)

	searcher  searcher
	needed    atomic.Bool
	binary    func() found
	debug     func() found
	symbols   func() []*objfile.Symbols
	debugInfo func() *debugInfo
	opened    atomic.Pointer[debugInfo] // What debugInfo gave, if it has been asked.
	rebuilt   func() *objfile.File
}

func (s *Set) newModule(path string) *Module {
	m := &Module{set: s, Arch: s.process.Arch}
	m.setPath(path)
	m.binary, m.debug, m.symbols = sync.OnceValue(m.findBinary), sync.OnceValue(m.findDebug), sync.OnceValue(m.readSymbols)
	m.debugInfo, m.rebuilt = sync.OnceValue(m.openDWARF), sync.OnceValue(m.fromMemory)
	return m
}

func (m *Module) setPath(path string) {
	m.Path = path
	if path != "" {
		m.Name = filepath.Base(locate.Undeleted(path))
	}
}

func (m *Module) findBinary() found {
	if m.image != nil {
		return found{file: m.image, verified: true}
	}
	options := &m.set.Options
	binary := m.searcher.find(options.Binary(m.Path, m.BuildID, m.main), m.checkBinary)
	if binary.file != nil && binary.file.Damage() == nil {
		return binary
	}
	// What the user gave as the program may be this, if the loader was started in its place or it is a library.
	places := m.underOtherNames()
	if options.Executable != "" && !m.main && (m.BuildID != "" || locate.IsPathless(m.Path) || m.set.aux(target.AuxInterpreter) == 0) {
		places = append([]locate.Place{{Path: options.Executable, Named: true}}, places...)
	}
	other := m.searcher.find(places, m.checkBinary)
	other.renamed = true
	if other.file == nil {
		return binary
	}
	return other
}

// Need notes that a frame lies in the module. Only then does it have a status, and are its files worth
// downloading: a search by name looks into every module, and needs none.
func (m *Module) Need() { m.needed.Store(true) }

// layout gives the module's program headers, or nil.
func (m *Module) layout() *objfile.File {
	if m.header != nil {
		return m.header
	}
	return m.binary().file
}

func (m *Module) findDebug() found {
	binary, link := m.binary(), ""
	if binary.file != nil {
		if binary.file.HasDWARF() || m.image != nil {
			return binary
		}
		link, _ = binary.file.DebugLink()
	}
	id := m.FileID()
	places := m.set.Options.Debug(m.Path, binary.path, id, link, m.main)
	if binary.renamed || binary.file == nil {
		places = append(places, m.underOtherNames()...)
	}
	var symbolsOnly found // An unstripped copy that was built without -g, or stripped with --strip-debug.
	debug := m.searcher.find(places, func(file *objfile.File) error {
		err := checkDebug(file, binary.file, id)
		if err == nil && !file.HasDWARF() {
			symbolsOnly.file, err = file, errors.New("it has symbols only")
		}
		return err
	})
	return cmp.Or(debug, symbolsOnly)
}

// FileID is the build ID by which the module's other files are looked for: its own, or else its binary's.
func (m *Module) FileID() string {
	if m.BuildID == "" && m.Binary() != nil {
		return m.Binary().BuildID()
	}
	return m.BuildID
}

// Binary gives the file that was loaded, or else what memory holds of it, or nil.
func (m *Module) Binary() *objfile.File {
	if file := m.binary().file; file != nil {
		return file
	}
	return m.rebuilt()
}

// Paths gives where the binary and the debug file were found, or "".
func (m *Module) Paths() (binary, debug string) { return m.binary().path, m.debug().path }

// DebugFile gives the file with the debug information, which may be the binary itself, or nil.
func (m *Module) DebugFile() *objfile.File { return m.debug().file }

func (m *Module) readSymbols() (tables []*objfile.Symbols) {
	binary, debug := m.Binary(), m.DebugFile()
	for _, file := range []*objfile.File{binary, debug} {
		if file != nil && file.Section(".symtab") != nil {
			tables = append(tables, file.Symbols())
		}
	}
	if len(tables) > 0 { // strip -x leaves the binary a table of its exported symbols alone.
		return []*objfile.Symbols{slices.MaxFunc(tables, func(a, b *objfile.Symbols) int { return cmp.Compare(a.Len(), b.Len()) })}
	}
	if binary == nil {
		return nil
	}
	if mini := binary.MiniDebugInfo(); mini != nil {
		return []*objfile.Symbols{binary.Symbols(), mini.Symbols()}
	}
	return []*objfile.Symbols{binary.Symbols()}
}

// SymbolTables gives .symtab, or else .dynsym and MiniDebugInfo.
func (m *Module) SymbolTables() []*objfile.Symbols { return m.symbols() }

// Named lists the symbols with a mangled name.
func (m *Module) Named(name string) (symbols []objfile.Symbol) {
	for _, table := range m.SymbolTables() {
		symbols = slices.AppendSeq(symbols, table.Named(name))
	}
	return symbols
}

// Aliases lists the symbols that name the same object as one, itself among them.
func (m *Module) Aliases(of objfile.Symbol) (symbols []objfile.Symbol) {
	for _, table := range m.SymbolTables() {
		symbols = slices.AppendSeq(symbols, table.Aliases(of))
	}
	return symbols
}

// AddressOf gives the address of the first symbol with a mangled name, or 0.
func (m *Module) AddressOf(name string) arch.Addr {
	for _, table := range m.SymbolTables() {
		if symbol, found := table.First(name); found {
			return m.Bias.ToProcess(symbol.Addr)
		}
	}
	return 0
}

// SymbolAt finds the symbol that covers addr. Its address is the file's.
func (m *Module) SymbolAt(addr arch.Addr) (objfile.Symbol, bool) {
	for _, table := range m.SymbolTables() {
		if symbol, found := table.At(m.Bias.ToFile(addr)); found {
			return symbol, true
		}
	}
	return objfile.Symbol{}, false
}

// Status says how much is known of the module. It opens nothing for a module that nothing has needed.
func (m *Module) Status() Status {
	if !m.needed.Load() {
		return Unread
	}
	switch binary := m.binary(); {
	case binary.file == nil && slices.ContainsFunc(m.searcher.searched(), func(a Attempt) bool { return a.Refused }):
		return Mismatch
	case binary.file == nil:
		return Missing
	case !binary.verified:
		return Unverified
	case m.DebugFile() != nil && m.DebugFile().HasDWARF():
		return DebugInfo
	}
	return Symbols
}

// Flawed lists the files that were found for the module and are cut, damaged or unreadable, where no others make up for them.
func (m *Module) Flawed() (flawed []Attempt) {
	if debug := m.debug(); debug.file == nil || !debug.file.HasDWARF() || m.binary().file == nil {
		flawed = m.searcher.flawed()
	} else if debug.file.Damage() != nil {
		flawed = []Attempt{{Path: debug.path, Kind: Taken, Flaw: debug.file.Damage().Error()}}
	}
	if info := m.opened.Load(); info != nil && info.lacking.Load() {
		flawed = append(flawed, info.searcher.flawed()...)
	}
	return flawed
}

// Searched lists every place tried so far, in order.
func (m *Module) Searched() []Attempt {
	attempts := m.searcher.searched()
	if info := m.opened.Load(); info != nil {
		attempts = append(attempts, info.searcher.searched()...)
	}
	return attempts
}

// constantBytes gives the binary's bytes from addr on, where its segment can never have been written.
func (m *Module) constantBytes(addr arch.Addr) []byte {
	if binary := m.Binary(); binary != nil {
		if s := segmentAt(binary, m.Bias.ToFile(addr)); s != nil && s.Flags&elf.PF_W == 0 {
			return binary.Loaded(m.Bias.ToFile(addr))
		}
	}
	return nil
}

// segmentAt finds the loaded segment that holds addr, or else the next one.
func segmentAt(file *objfile.File, addr objfile.Addr) *objfile.Segment {
	for i, s := range file.Segments {
		if s.Type == elf.PT_LOAD && addr < s.Addr+objfile.Addr(s.MemSize) {
			return &file.Segments[i]
		}
	}
	return nil
}
