package dwarf

import (
	"debug/dwarf"

	"cairn/engine/internal/image/objfile"
)

// SupplementFile gives the file that d shares with others, or nil, and the path that d records for it.
func (d *Data) SupplementFile() (file *objfile.File, path string) {
	supplement := d.supplement()
	if supplement == nil {
		return nil, ""
	}
	path, _, _ = supplementLink(d.file)
	return supplement.file, path
}

// SplitFile is a .dwo or .dwp file, with what the first of its skeletons records of it.
type SplitFile struct {
	File          *objfile.File
	Name, CompDir string
}

// SplitFiles looks for the split part of every unit, and lists the files that hold them.
func (d *Data) SplitFiles() (files []SplitFile) {
	if d.addr.Size() == 0 || len(d.info) == 0 { // Skeletons keep their units' addresses there.
		return nil
	}
	seen := map[*objfile.File]bool{d.file: true}
	for h := range d.info[0].headers() {
		root := d.info[0].rootOnly(h)
		if root == nil || root.splitName() == "" {
			continue
		}
		if whole := d.info[0].wholeAt(h.offset); whole != nil && !seen[whole.data.file] {
			seen[whole.data.file] = true
			files = append(files, SplitFile{whole.data.file, root.splitName(), root.root.Attr(dwarf.AttrCompDir).String()})
		}
	}
	return files
}
