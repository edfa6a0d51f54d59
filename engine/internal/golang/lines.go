package golang

import (
	"debug/gosym"

	"cairn/engine/arch"
	"cairn/engine/internal/module"
	"cairn/engine/internal/objfile"
)

// Lines names the code of a stripped Go program, from the table that it keeps for its own tracebacks.
type Lines struct {
	table *gosym.Table
	bias  objfile.Bias
}

// ReadLines gives nil where the table is missing or damaged.
func ReadLines(m *module.Module) *Lines {
	binary := m.Binary()
	if binary == nil || binary.GoLineTable() == nil || binary.Section(".text") == nil {
		return nil
	}
	// The table counts from runtime.text, which has no symbol here. It is the start of .text unless a C linker put its own code first;
	// then the runtime's moduledata, which begins with the table's address, tells.
	section, text := binary.GoLineTable(), binary.Section(".text").Addr
	if start, found := textStart(m, section.Addr); found {
		text = start
	} else if binary.Section(".eh_frame") != nil {
		return nil
	}
	data, _ := section.Bytes()
	const countAt, leastFunctionSize = 8, 8
	if word := binary.Arch.WordSize; len(data) < countAt+word || binary.Arch.Uint(data[countAt:][:word]) > uint64(len(data)/leastFunctionSize) {
		return nil
	}
	table, err := gosym.NewTable(nil, gosym.NewLineTable(data, uint64(text)))
	if err != nil {
		return nil
	}
	return &Lines{table, m.Bias}
}

// textStart reads the text field of the runtime's moduledata.
func textStart(m *module.Module, table objfile.Addr) (objfile.Addr, bool) {
	const minPCField, textField = 20, 22
	binary := m.Binary()
	word, code := binary.Arch.WordSize, binary.Section(".text")
	for _, name := range []string{".go.module", ".noptrdata"} {
		data, _ := binary.Section(name).Bytes()
		field := func(i int) objfile.Addr { return objfile.Addr(binary.Arch.Uint(data[i*word:][:word])) }
		for ; len(data) >= (textField+1)*word; data = data[word:] {
			if text := field(textField); field(0) == table && text <= field(minPCField) && uint64(text-code.Addr) < code.Size() {
				return text, true
			}
		}
	}
	return 0, false
}

// At gives the function at addr and the line there, which may be in a call that was inlined into it.
func (l *Lines) At(addr arch.Addr) (function, file string, line int) {
	if l == nil {
		return "", "", 0
	}
	file, line, found := l.table.PCToLine(uint64(l.bias.ToFile(addr)))
	if found == nil {
		return "", "", 0
	}
	return found.Name, file, max(line, 0)
}
