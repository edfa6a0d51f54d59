package cfi

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"cairn/engine/arch"
	"cairn/engine/internal/image/objfile"
	"cairn/testdata/lab"
)

// cell writes a rule as readelf does, which has one letter for a rule that is undefined and for none.
func cell(row Row, reg arch.Reg) string {
	rule, found := row.Rule(reg)
	switch {
	case !found, rule.Kind == Undefined:
		return "u"
	case rule.Kind == Is && rule.Base != CFA:
		return fmt.Sprintf("r%d", rule.Base)
	case rule.Kind == At:
		return fmt.Sprintf("c%+d", rule.Offset)
	case rule.Kind == Is:
		return fmt.Sprintf("v%+d", rule.Offset)
	}
	return map[Kind]string{Same: "s", AtExpression: "exp", IsExpression: "vexp"}[rule.Kind]
}

// compareWithReadelf checks each line of readelf's table for one FDE, and that we have no other rows or rules.
func compareWithReadelf(a *arch.Arch, fde *FDE, lines []string) error {
	var rows []Row
	for row, err := range fde.Rows() {
		if err != nil {
			return err
		}
		rows = append(rows, row)
	}
	if len(lines) == 0 { // It prints no table where the CIE says all.
		lines = []string{"", ""}
	}
	if len(rows) > len(lines)-1 {
		return fmt.Errorf("%d rows, want %d", len(rows), len(lines)-1)
	}
	for i, line := range lines[1:] {
		want, columns := strings.Fields(line), strings.Fields(lines[0])
		if line == "" || i+2 < len(lines) && strings.HasPrefix(lines[i+2], want[0]) { // A row that covers nothing.
			continue
		}
		addr, _ := strconv.ParseUint(want[0], 16, 64)
		at := slices.IndexFunc(rows, func(r Row) bool { return r.Start == arch.Addr(addr) })
		if at < 0 && arch.Addr(addr) == fde.End {
			continue
		} else if at < 0 {
			return fmt.Errorf("no row starts at %x", addr)
		}
		row := rows[at]
		got := []string{want[0], "exp"}
		if row.CFA.Kind == Is {
			got[1] = fmt.Sprintf("%s%+d", a.RegisterName(row.CFA.Base), row.CFA.Offset)
		}
		for _, name := range columns[2:] {
			reg := row.Return
			if name != "ra" {
				reg = a.RegisterNamed(name).Number
			}
			got = append(got, cell(row, reg))
			row.unset(reg)
		}
		if !slices.Equal(got, want) || len(row.Rules) > 0 {
			return fmt.Errorf("got %q and %v, want %q", got, row.Rules, want)
		}
	}
	return nil
}

func TestRowsEqualReadelfs(t *testing.T) {
	title := regexp.MustCompile(`FDE cie=\w+ pc=(\w+)\.\.(\w+)`)
	registerName := regexp.MustCompile(` \(\w+\)`)
	for _, library := range []string{"gcc libc.so.6", "g++ libstdc++.so.6", "i686-linux-gnu-gcc libc.so.6", "aarch64-linux-gnu-gcc libc.so.6", "s390x-linux-gnu-gcc libc.so.6"} {
		t.Run(library, func(t *testing.T) {
			compiler, name, _ := strings.Cut(library, " ")
			path := strings.TrimSpace(lab.Run(t, ".", compiler, "-print-file-name="+name))
			data, _ := os.ReadFile(path)
			file, err := objfile.Parse(path, data)
			if err != nil {
				t.Fatal(err)
			}
			frames, header := file.Section(".eh_frame"), file.Section(".eh_frame_hdr")
			frameBytes, _ := frames.Bytes()
			headerBytes, _ := header.Bytes()
			sequential := &Table{Format: file.Arch.Format, Data: frameBytes, Addr: arch.Addr(frames.Addr)}
			searched := &Table{Format: file.Arch.Format, Data: frameBytes, Addr: arch.Addr(frames.Addr), Header: ParseHeader(headerBytes, file.Arch.Format, arch.Addr(header.Addr), Bases{})}
			entries := 0
			for block := range strings.SplitSeq(lab.Run(t, ".", "readelf", "--debug-dump=frames-interp", "--debug-dump=no-follow-links", path), "\n\n") {
				lines := strings.Split(strings.TrimSpace(registerName.ReplaceAllString(block, "")), "\n")
				match := title.FindStringSubmatch(lines[0])
				if match == nil || match[1] == match[2] {
					continue
				}
				entries++
				start, _ := strconv.ParseUint(match[1], 16, 64)
				end, _ := strconv.ParseUint(match[2], 16, 64)
				for _, table := range []*Table{searched, sequential} {
					fde, err := table.Find(arch.Addr(end - 1))
					if fde == nil || fde.Start != arch.Addr(start) || fde.End != arch.Addr(end) {
						t.Fatalf("%s: found %v, %v", lines[0], fde, err)
					}
					if err := compareWithReadelf(file.Arch, fde, lines[1:]); err != nil {
						t.Fatalf("%s: %v", lines[0], err)
					}
				}
			}
			if t.Logf("%d entries", entries); entries < 1000 || entries != len(sequential.index) || searched.index != nil {
				t.Errorf("readelf has %d entries, and our index %d", entries, len(sequential.index))
			}
		})
	}
}
