package jit

import (
	"bytes"
	"os"
	"testing"

	"cairn/testdata/lab"
)

func FuzzLink(f *testing.F) {
	object, err := os.ReadFile(lab.Build(f, "runtimes/compiled.c", "clang -g -c"))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(object)
	f.Fuzz(func(t *testing.T, image []byte) {
		before := bytes.Clone(image)
		if linked, _ := link(image); len(linked) != len(image) || !bytes.Equal(image, before) {
			t.Error("linking changed the target's own bytes, or the object's size")
		}
	})
}
