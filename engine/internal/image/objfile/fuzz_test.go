package objfile

import (
	"os"
	"slices"
	"testing"

	"cairn/testdata/lab"
)

// FuzzELF reads all of a file that parses. What it gives must agree with itself.
func FuzzELF(f *testing.F) {
	for _, compiler := range []string{"gcc -g -gz -Wl,-z,noseparate-code", "gcc -s -shared -fPIC -Wl,-z,noseparate-code", "s390x-linux-gnu-gcc -g -c", "arm-linux-gnueabihf-gcc -g -gz=zlib-gnu -c"} {
		data, err := os.ReadFile(lab.Build(f, "deep.c", compiler))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Parse("fuzzed", data)
		if err != nil {
			return
		}
		defer file.Close()
		file.BuildID()
		file.DebugLink()
		file.MiniDebugInfo()
		file.Loaded(file.Entry)
		for _, section := range file.Sections() {
			if got, err := section.Range(0, 1<<16); err == nil && uint64(len(got)) != min(section.Size(), 1<<16) {
				t.Errorf("%s gave %d of its %d bytes", section.Name, len(got), section.Size())
			}
		}
		for _, symbol := range slices.AppendSeq(slices.Collect(file.Symbols().OwnedBy("e")), file.Symbols().All()) {
			if around, found := file.Symbols().At(symbol.Addr); found && around.Addr > symbol.Addr {
				t.Errorf("%+v does not cover %#x", around, symbol.Addr)
			}
		}
	})
}
