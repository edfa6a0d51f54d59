package target

import (
	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
)

// Keys of the auxiliary vector.
const (
	AuxProgramHeaders = 3  // AT_PHDR
	AuxHeaderCount    = 5  // AT_PHNUM
	AuxPageSize       = 6  // AT_PAGESZ
	AuxInterpreter    = 7  // AT_BASE
	AuxEntry          = 9  // AT_ENTRY
	AuxRandom         = 25 // AT_RANDOM
	AuxExecutable     = 31 // AT_EXECFN
	AuxVDSO           = 33 // AT_SYSINFO_EHDR
)

// ParseAuxv reads an auxiliary vector.
func ParseAuxv(data []byte, a *arch.Arch) map[uint64]uint64 {
	return binread.Pairs[uint64](data, a.Format)
}
