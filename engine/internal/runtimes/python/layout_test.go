package python

import (
	"bytes"
	"debug/dwarf"
	"debug/elf"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	"cairn/testdata/lab"
)

// headers is what a version's headers declare, as a compiler lays it out.
type headers struct {
	types       map[string]dwarf.Type
	enumerators map[string]int64
}

func compileHeaders(t *testing.T, compiler, include string, v version) headers {
	object := filepath.Join(t.TempDir(), "headers.o")
	command := []string{compiler, "-c", "-g", "-w", "-fno-eliminate-unused-debug-types", "-I" + include, "-o", object, lab.Source("python/headers.c")}
	// Debian's pyconfig.h only includes the processor's own, and nothing in that bears on a layout.
	shim := filepath.Join(filepath.Dir(object), "aarch64-linux-gnu")
	if err := os.Symlink("/usr/include/x86_64-linux-gnu", shim); err != nil {
		t.Fatal(err)
	}
	command = append(command, "-I"+filepath.Dir(object))
	if v.freeThreaded {
		command = append(command, "-DPy_GIL_DISABLED=1")
	}
	lab.Run(t, "", command...)
	file, err := elf.Open(object)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	data, err := file.DWARF()
	if err != nil {
		t.Fatal(err)
	}
	h := headers{map[string]dwarf.Type{}, map[string]int64{}}
	for entries := data.Reader(); ; {
		e, _ := entries.Next()
		if e == nil {
			return h
		}
		switch name, _ := e.Val(dwarf.AttrName).(string); e.Tag {
		case dwarf.TagEnumerator:
			h.enumerators[name], _ = e.Val(dwarf.AttrConstValue).(int64)
		case dwarf.TagTypedef, dwarf.TagStructType:
			if declared, err := data.Type(e.Offset); err == nil && declared.Size() > 0 {
				h.types[name] = declared
			}
		}
	}
}

// cell gives what the table should have in a row.
func (h headers) cell(row string) string {
	steps := strings.Split(row, ".")
	if value, known := h.enumerators[row]; known {
		return fmt.Sprint(value)
	}
	within := h.types[steps[0]]
	if within == nil {
		return "-"
	}
	if len(steps) == 1 {
		return fmt.Sprint(within.Size())
	}
	var offset int64
	for _, step := range steps[1:] {
		field, at := fieldOf(within, step)
		if field == nil {
			return "-"
		}
		offset, within = offset+at, field.Type
		if field.BitSize > 0 {
			return fmt.Sprintf("%d:1:%d:%d", offset+field.DataBitOffset/8, field.DataBitOffset%8, field.BitSize)
		}
	}
	if within.Size() > word { // Only its place is of use, and the size of one with a mutex depends on the processor.
		return fmt.Sprint(offset)
	}
	return fmt.Sprintf("%d:%d", offset, max(within.Size(), 0))
}

func fieldOf(t dwarf.Type, name string) (*dwarf.StructField, int64) {
	switch t := t.(type) {
	case *dwarf.TypedefType:
		return fieldOf(t.Type, name)
	case *dwarf.StructType:
		for _, field := range t.Field {
			if field.Name == name {
				return field, field.ByteOffset
			}
			if inner, at := fieldOf(field.Type, name); field.Name == "" && inner != nil {
				return inner, field.ByteOffset + at
			}
		}
	}
	return nil, 0
}

// mayMove reports whether a row is of private state, which is found anew in each target.
func mayMove(v version, row string) bool {
	for _, d := range described {
		if d.moves && v.minor >= 13 && row == d.structure+"."+d.path {
			return true
		}
	}
	return strings.HasPrefix(row, "_PyThreadStateImpl.")
}

var update = flag.Bool("update", false, "write the table's columns from the headers; it needs -parallel 1")

// CheckTable holds a column of the table against the headers in a folder.
func CheckTable(t *testing.T, include, build string) {
	checkColumn(t, "gcc", include, build, *update)
	checkColumn(t, "aarch64-linux-gnu-gcc", include, build, false)
}

func checkColumn(t *testing.T, compiler, include, build string, update bool) {
	var v version
	if _, err := fmt.Sscanf(build, "3.%d", &v.minor); err != nil {
		t.Fatal(err)
	}
	v.freeThreaded = strings.HasSuffix(build, "t")
	h := compileHeaders(t, compiler, include, v)
	stored, err := os.ReadFile("layouts.txt")
	if err != nil {
		t.Fatal(err)
	}
	rows := strings.Split(strings.TrimSpace(string(stored)), "\n")
	heading := strings.Fields(rows[0])
	column := slices.Index(heading, build)
	var text bytes.Buffer
	columns := tabwriter.NewWriter(&text, 0, 0, 1, ' ', 0)
	for i, row := range rows {
		cells := append(strings.Fields(row), slices.Repeat([]string{"-"}, len(heading))...)[:len(heading)]
		if want := h.cell(cells[0]); i > 0 && update {
			cells[column] = want
		} else if i > 0 && cells[column] != want && !mayMove(v, cells[0]) {
			t.Errorf("%s is %s in the table, and %s by the headers", cells[0], cells[column], want)
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	if update && (columns.Flush() != nil || os.WriteFile("layouts.txt", text.Bytes(), 0o644) != nil) {
		t.Fatal("cannot write the table")
	}
}
