package golang

import (
	"debug/dwarf"
	"errors"

	"cairn/engine/internal/objfile"
)

// checkEntries reads every debugging entry as Delve will. Delve does that on goroutines
// of its own, where a panic over a damaged entry could not be recovered from.
func checkEntries(file *objfile.File) error {
	var damage error
	section := func(name string) []byte {
		data, err := file.Section(name).Bytes()
		damage = errors.Join(damage, err)
		return data
	}
	data, err := dwarf.New(section(".debug_abbrev"), nil, nil, section(".debug_info"), nil, nil, section(".debug_ranges"), section(".debug_str"))
	if err != nil {
		return err
	}
	for _, name := range []string{".debug_addr", ".debug_line_str", ".debug_str_offsets", ".debug_rnglists"} {
		damage = errors.Join(damage, data.AddSection(name, section(name)))
	}
	for reader, depth := data.Reader(), 0; damage == nil; {
		entry, err := reader.Next()
		switch {
		case err != nil:
			return err
		case depth > 0 && (entry == nil || entry.Tag == dwarf.TagCompileUnit):
			return errors.New("a unit ends in the middle of an entry's children")
		case entry == nil:
			return nil
		case entry.Children:
			depth++
		case entry.Tag == 0:
			depth = max(depth-1, 0)
		}
	}
	return damage
}
