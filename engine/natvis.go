package engine

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cairn/engine/internal/debug/plumbing"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/values/natvis"
)

// NatvisFile is a file that says how to show types, and what has become of its entries.
type NatvisFile = natvis.File

// NatvisEntry is one of a file's Type elements, and the types that it has been tried on.
type NatvisEntry = natvis.Entry

// NatvisMisfit is the reason why an entry is not used for a type.
type NatvisMisfit = natvis.Misfit

// IsNatvis reports whether a path is named as a natvis file.
func IsNatvis(path string) bool { return natvis.HasExtension(path) }

// NatvisFolder is where the user keeps natvis files for all programs. It is "" where there is no home.
func NatvisFolder() string {
	folder, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(folder, "cairn", "natvis")
}

// natvisSources lists the places of natvis files, in the order in which they are tried.
func (s *Snapshot) natvisSources() (sources []natvis.Source) {
	for _, path := range s.options.Natvis {
		sources = append(sources, natvis.Source{Path: path})
	}
	if main := s.modules.Main(); main != nil {
		main.Need()
		if bundle := s.process.Bundle; bundle != nil && bundle.Sysroot != "" { // A pack's are there even where its program is not.
			sources = append(sources, natvis.Source{Path: filepath.Join(bundle.Sysroot, filepath.Dir("/"+main.Path)), Optional: true})
		}
		if binary, _ := main.Paths(); binary != "" {
			sources = append(sources, natvis.Source{Path: filepath.Dir(binary), Optional: true})
		}
	}
	return append(sources, natvis.Source{Path: NatvisFolder(), Optional: true})
}

// Natvis lists the natvis files with all their entries, then the built-in entries that have been tried.
// An entry is tried when a value of its type is first read.
func (s *Snapshot) Natvis() []NatvisFile {
	files, _ := reading(s, s.target.Natvis.Files)
	for i := range files {
		files[i].Problem = Printable(files[i].Problem)
		for j := range files[i].Entries {
			e := &files[i].Entries[j]
			e.Name, e.Fits = Printable(e.Name), each(e.Fits, Printable)
			for k, m := range e.Misfits {
				e.Misfits[k].Type, e.Misfits[k].Reason = Printable(m.Type), Printable(m.Reason)
			}
		}
	}
	return files
}

// NatvisChanged reports whether a natvis file has changed, come or gone since the snapshot read them. Reload reads them again.
func (s *Snapshot) NatvisChanged() bool { return s.target.Natvis.Changed() }

// natvisProblems names the files that cannot be used, and those that name a type and have no entry that fits it. It runs within read.
func (s *Snapshot) natvisProblems() (problems []string) {
	for _, f := range s.target.Natvis.FilesSoFar(len(s.options.Natvis) > 0) {
		if f.Problem != "" {
			problems = append(problems, fmt.Sprintf("The natvis file %s is not used: %s.", f.Path, f.Problem))
		}
		var unfit []NatvisMisfit
		for _, e := range f.Entries {
			isUnserved := func(m NatvisMisfit) bool {
				return !slices.ContainsFunc(f.Entries, func(other NatvisEntry) bool { return slices.Contains(other.Fits, m.Type) })
			}
			if at := slices.IndexFunc(e.Misfits, isUnserved); at >= 0 {
				unfit = append(unfit, e.Misfits[at])
			}
		}
		if len(unfit) == 0 {
			continue
		}
		first, others := unfit[0], ""
		if len(unfit) > 1 {
			others = fmt.Sprintf(" In all, %d of its entries do not fit.", len(unfit))
		}
		problems = append(problems, fmt.Sprintf("%s:%d does not fit %s, and is not used for it: %s.%s", f.Path, first.Line, first.Type, first.Reason, others))
	}
	return problems
}

// scriptProblem tells of the gdb scripts of the program's own modules that have been read. It runs within read.
func (s *Snapshot) scriptProblem() string {
	var scripts []string
	for _, m := range s.modules.All() {
		if m.Status() != Unread && !plumbing.IsLibrary(m) {
			scripts = append(scripts, gdbScripts(m)...)
		}
	}
	if len(scripts) == 0 {
		return ""
	}
	return fmt.Sprintf("The program comes with scripts for gdb, such as %s. Cairn runs none: "+
		"to show the types that they are for, put a natvis file beside the program, or name one (--natvis).", scripts[0])
}

// gdbScripts lists what gdb would load for a module, but for the scripts that come with a language, whose types Cairn knows.
func gdbScripts(m *module.Module) (scripts []string) {
	if m.Binary() == nil {
		return nil
	}
	section, _ := m.Binary().Section(".debug_gdb_scripts").Bytes() // One that cannot be read names none.
	if debug := m.DebugFile(); len(section) == 0 && debug != nil {
		section, _ = debug.Section(".debug_gdb_scripts").Bytes()
	}
	for entry := range bytes.SplitSeq(section, []byte{0}) {
		// A byte says what kind it is. Then comes a file's name, or a name and a line break before the script itself.
		name, _, _ := strings.Cut(string(entry[min(len(entry), 1):]), "\n")
		if name != "" && name != "gdb_load_rust_pretty_printers.py" && !strings.HasSuffix(name, "/runtime/runtime-gdb.py") {
			scripts = append(scripts, name)
		}
	}
	binary, _ := m.Paths()
	for _, suffix := range []string{"-gdb.py", "-gdb.gdb", "-gdb.scm"} {
		if _, err := os.Stat(binary + suffix); err == nil {
			scripts = append(scripts, filepath.Base(binary)+suffix)
		}
	}
	return scripts
}
