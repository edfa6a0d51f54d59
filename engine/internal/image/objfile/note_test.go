package objfile

import (
	"debug/elf"
	"os"
	"slices"
	"testing"

	"cairn/testdata/lab"
)

func TestBuildIDInASectionThatClaimsToBeCompressed(t *testing.T) {
	const id = "0123456789abcdef0123456789abcdef"
	data, _ := os.ReadFile(lab.Build(t, "deep.c", "gcc -r -Wl,--build-id=0x"+id))
	file, err := Parse("sound", data)
	if err != nil {
		t.Fatal(err)
	}
	const flagsAt = 8
	index := uint64(slices.Index(file.Sections(), file.Section(".note.gnu.build-id")))
	data[file.header.sectionsAt+index*file.header.sectionSize+flagsAt+1] |= byte(elf.SHF_COMPRESSED >> 8)
	if file, _ = Parse("damaged", data); !file.Section(".note.gnu.build-id").IsCompressed() || file.BuildID() != id {
		t.Errorf("the build ID is %q", file.BuildID())
	}
}
