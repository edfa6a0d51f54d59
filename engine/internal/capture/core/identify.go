package core

import (
	"bytes"
	"debug/elf"
	"unicode/utf8"

	"cairn/engine/internal/image/objfile"
)

// foreign lists the files that people take for Linux cores.
var foreign = []struct{ magic, what string }{
	{"\xcf\xfa\xed\xfe", machO}, {"\xce\xfa\xed\xfe", machO}, {"\xfe\xed\xfa\xcf", machO}, {"\xfe\xed\xfa\xce", machO},
	{"PAGEDU", "a Windows kernel dump; Cairn reads only Linux ELF cores"},
	{"MZ", "a Windows program, not a core"},
	{"KDUMP", kernelDump}, {"makedumpfile", kernelDump},
	{"JAVA PROFILE", "a Java heap dump, not a core"},
	{"#!", "a script, not a core"},
}

const (
	machO      = "a Mach-O file from macOS; Cairn reads only Linux ELF cores"
	kernelDump = "a dump of the kernel, not of a process"
)

// identify says what a file that is not ELF is.
func identify(data []byte) string {
	for _, kind := range foreign {
		if bytes.HasPrefix(data, []byte(kind.magic)) {
			return kind.what
		}
	}
	head := data[:min(len(data), 512)]
	switch {
	case len(data) == 0:
		return "empty; a core size limit of 0 or a full disk leaves such a file"
	case utf8.Valid(head) && bytes.IndexByte(head, 0) < 0:
		return "a text file, not a core"
	}
	return "not a core: it does not begin as an ELF file does"
}

// identifyELF says what an ELF file that is not a core is.
func identifyELF(file *objfile.File) string {
	switch {
	case file.Type == elf.ET_REL:
		return "an object file"
	case !file.HasCode():
		return "a file of debug information"
	case file.Type == elf.ET_EXEC || file.Segment(elf.PT_INTERP) != nil:
		return "an executable"
	}
	return "an executable or a shared library"
}
