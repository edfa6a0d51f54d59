package unwind

import (
	"cmp"
	"debug/elf"
	"sync"

	"cairn/engine/arch"
	"cairn/engine/internal/code/cfi"
	"cairn/engine/internal/code/effect"
	"cairn/engine/internal/code/exidx"
	"cairn/engine/internal/image/objfile"
)

// Image is the unwind information of an ELF file as a process has loaded it. It is safe for concurrent use.
// Its tables are read when first needed.
type Image struct {
	bias    objfile.Bias
	binary  *objfile.File
	debug   func() *objfile.File
	tables  []func() (*cfi.Table, error) // In order of preference.
	globals func() arch.Addr
}

// ParseImage reads the ELF file in data, which the loader has moved by bias. It keeps data, and copies none.
// debug is the contents of its separate debug file, or nil.
func ParseImage(data, debug []byte, bias uint64) (*Image, error) {
	binary, err := objfile.Parse("", data)
	var debugFile *objfile.File
	if err == nil && debug != nil {
		debugFile, err = objfile.Parse("", debug)
	}
	if err != nil {
		return nil, &failure{ErrBadInfo, err}
	}
	return NewImage(binary, func() *objfile.File { return debugFile }, objfile.Bias(bias)), nil
}

// NewImage is ParseImage for files that Cairn's engine has parsed already. Either may be nil.
func NewImage(binary *objfile.File, debug func() *objfile.File, bias objfile.Bias) *Image {
	m := &Image{bias: bias, binary: binary, debug: debug}
	m.globals = sync.OnceValue(m.findGlobalPointer)
	m.tables = []func() (*cfi.Table, error){
		sync.OnceValues(m.ehFrame),
		sync.OnceValues(func() (*cfi.Table, error) { return m.table(binary, ".debug_frame") }),
		sync.OnceValues(func() (*cfi.Table, error) { return m.table(debug(), ".debug_frame") }),
	}
	return m
}

// table gives a section as a table, or nil.
func (m *Image) table(file *objfile.File, name string) (*cfi.Table, error) {
	if file == nil || file.Section(name) == nil {
		return nil, nil
	}
	section := file.Section(name)
	data, err := section.Bytes()
	return &cfi.Table{Bases: m.bases(), Format: file.Arch.Format, Data: data, Addr: m.bias.ToProcess(section.Addr), Debug: name == ".debug_frame"}, err
}

func (m *Image) bases() cfi.Bases {
	bases := cfi.Bases{Bias: arch.Addr(m.bias), Data: m.globals()}
	if m.binary != nil && m.binary.Section(".text") != nil {
		bases.Text = m.bias.ToProcess(m.binary.Section(".text").Addr)
	}
	return bases
}

// ehFrame goes by the program headers where it can, since a file need have no sections.
func (m *Image) ehFrame() (*cfi.Table, error) {
	file := m.binary
	if file == nil {
		return nil, nil
	}
	if segment := file.Segment(elf.PT_GNU_EH_FRAME); segment != nil {
		header := cfi.ParseHeader(file.Present(segment.Offset, segment.FileSize), file.Arch.Format, m.bias.ToProcess(segment.Addr), m.bases())
		if data := file.Loaded(m.bias.ToFile(header.Frames)); header.Frames != 0 && data != nil {
			return &cfi.Table{Bases: m.bases(), Format: file.Arch.Format, Data: data, Addr: header.Frames, Header: header}, nil
		}
	}
	return m.table(file, ".eh_frame")
}

func (m *Image) findGlobalPointer() arch.Addr {
	if m.binary == nil || m.binary.Dynamic()[elf.DT_PLTGOT] == 0 {
		return 0
	}
	return m.bias.ToProcess(objfile.Addr(m.binary.Dynamic()[elf.DT_PLTGOT]))
}

// FindProcedure gives the procedure around addr, or nil.
func (m *Image) FindProcedure(addr arch.Addr) (*Procedure, error) {
	var damage error
	for _, open := range m.tables {
		var fde *cfi.FDE
		table, err := open()
		if table != nil && err == nil {
			fde, err = table.Find(addr)
		}
		damage = cmp.Or(damage, err)
		if fde != nil {
			return &Procedure{
				Start: fde.Start, End: fde.End, States: fde.Rows(), Signal: fde.CIE.Signal, GlobalPointer: m.globals(),
				LSDA: fde.LSDA.Addr, indirectLSDA: fde.LSDA.Indirect && fde.LSDA.Addr != 0,
				Personality: fde.CIE.Personality.Addr, indirectPersonality: fde.CIE.Personality.Indirect,
			}, nil
		}
	}
	procedure, err := m.findInARMIndex(addr)
	if procedure == nil {
		procedure = m.startUp(addr)
	}
	damage = cmp.Or(damage, err)
	if procedure == nil && damage != nil {
		return nil, &failure{ErrBadInfo, damage}
	}
	return procedure, nil
}

// startUp describes the code from the file's entry point through its first call, if addr is in it. That code has no caller,
// and some C libraries give it neither a table nor a symbol with a size.
func (m *Image) startUp(addr arch.Addr) *Procedure {
	const longest = 128
	if m.binary == nil || m.binary.Entry == 0 || m.bias.ToFile(addr)-m.binary.Entry >= longest ||
		m.binary.Type != elf.ET_EXEC && m.binary.Segment(elf.PT_INTERP) == nil { // A library's entry point may be any function.
		return nil
	}
	code, state := effect.Code{Arch: m.binary.Arch, Memory: NewImages(m)}, EntryState(m.binary.Arch)
	state.Set(Rule{Reg: state.Return, Kind: Undefined})
	state.Start = m.bias.ToProcess(m.binary.Entry)
	for state.End = state.Start + 4; state.End < state.Start+longest; state.End++ {
		if _, called := code.CallBefore(state.End); called && addr < state.End {
			return &Procedure{Name: "_start", Start: state.Start, End: state.End, States: States(state)}
		} else if called {
			break
		}
	}
	return nil
}

func (m *Image) findInARMIndex(addr arch.Addr) (*Procedure, error) {
	file := m.binary
	if file == nil || !file.Arch.ARMIndex || file.Segment(elf.PT_ARM_EXIDX) == nil {
		return nil, nil
	}
	segment := file.Segment(elf.PT_ARM_EXIDX)
	entry, err := exidx.Table{
		Data: file.Present(segment.Offset, segment.FileSize), Addr: m.bias.ToProcess(segment.Addr),
		Loaded: func(addr arch.Addr) []byte { return file.Loaded(m.bias.ToFile(addr)) },
	}.Find(addr)
	if entry == nil || addr >= entry.Row.End {
		return nil, err
	}
	return &Procedure{
		Start: entry.Row.Start, End: entry.Row.End, States: States(entry.Row), bodyOnly: true,
		LSDA: entry.LSDA, Personality: entry.Personality, GlobalPointer: m.globals(),
	}, nil
}
