package unpack

import (
	"encoding/base64"
	"io"
	"strings"
	"testing"

	"cairn/testdata/lab"
)

func FuzzPacked(f *testing.F) {
	// The library reserves a frame's whole window. Untouched that costs nothing, but here the same gigabytes would be zeroed for each input.
	defer func(was uint64) { maxWindow = was }(maxWindow)
	maxWindow = 8 << 20
	const text = "\x7fELF and so on, and so on, and so on"
	pack := func(command string) string { return lab.Run(f, "", "sh", "-c", `printf %s "$0" | `+command, text) }
	unpack := func(packed string) (string, error) {
		reader, err := Unwrap(strings.NewReader(packed))
		if err != nil {
			return "", err
		}
		data, err := io.ReadAll(io.LimitReader(reader, 1<<20))
		return string(data), err
	}
	report := "ProblemType: Crash\nCoreDump: base64\n " + base64.StdEncoding.EncodeToString([]byte(pack("gzip"))) + "\n"
	for _, seed := range []string{report, pack("zstd --zstd=wlog=10"), pack("lz4 -B4"), pack("xz --lzma2=dict=4KiB"), pack("gzip | lz4 -B4")} {
		if got, err := unpack(seed); got != text {
			f.Errorf("%q gives %q, %v", seed, got, err)
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, packed string) {
		if got, err := unpack(packed); opener([]byte(packed)) == nil && (got != packed[:min(len(packed), 1<<20)] || err != nil) {
			t.Errorf("what is not packed gives %q, %v", got, err)
		}
	})
}
