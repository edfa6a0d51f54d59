package core

import (
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/target"
)

// maxStartWords bounds the search of the first stack frame, and maxArgument is the kernel's MAX_ARG_STRLEN.
const maxStartWords, maxArgument = 1 << 20, 128 << 10

// readArguments takes the whole command line and the environment from the main stack, where the kernel put
// argc, argv, envp and the auxiliary vector just below the bytes of AT_RANDOM. The note has only 80 bytes of the first.
func readArguments(p *target.Process) {
	word := int64(p.Arch.WordSize)
	random := arch.Addr(p.Auxv[target.AuxRandom])
	wordAt := func(addr arch.Addr) arch.Addr { return p.Memory.Field(addr, 0) }
	stack := p.Memory.RegionAt(random)
	if stack == nil {
		return
	}
	inStack := func(addr arch.Addr) bool { return addr > random && addr < stack.End }
	texts := func(list arch.Addr) (texts []string) {
		for budget := stack.End - random; len(texts) < maxStartWords && inStack(wordAt(list)); list = list.Add(word) {
			text, whole, _ := p.Memory.CString(wordAt(list), int(min(maxArgument, budget)))
			if !whole {
				break
			}
			texts, budget = append(texts, text), budget-arch.Addr(len(text))
		}
		return texts
	}
	pastAuxv := false
	for i, at := 0, random&^arch.Addr(word-1); i < maxStartWords && at > stack.Start; i, at = i+1, at.Add(-word) {
		count := wordAt(at)
		if !pastAuxv {
			pastAuxv = count == target.AuxProgramHeaders && uint64(wordAt(at.Add(word))) == p.Auxv[target.AuxProgramHeaders]
			continue
		}
		if end := at.Add(word * int64(count+1)); count > 0 && count < maxStartWords && inStack(wordAt(at.Add(word))) && wordAt(end) == 0 {
			if line := strings.Join(texts(at.Add(word)), " "); strings.HasPrefix(line, p.CommandLine) {
				p.CommandLine = line
			}
			p.Environment = texts(end.Add(word))
			return
		}
	}
}
