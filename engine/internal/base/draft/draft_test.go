package draft

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"
)

func TestHolesReadAsZeros(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		f, err := New(dir)
		if err != nil {
			t.Fatal(err)
		}
		defer f.Close()
		var want []byte
		for range rapid.IntRange(0, 6).Draw(t, "writes") {
			data := make([]byte, rapid.IntRange(1, 5*blockSize).Draw(t, "size"))
			for _, at := range rapid.SliceOfN(rapid.IntRange(0, len(data)-1), 0, 3).Draw(t, "set") {
				data[at] = 1
			}
			_, _ = f.Write(data)
			want = append(want, data...)
		}
		contents, _ := f.Contents()
		if got, _ := io.ReadAll(contents); !bytes.Equal(got, want) {
			t.Fatalf("got %d bytes, want %d", len(got), len(want))
		}
	})
}

func TestNoRoomLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "core")
	_ = os.WriteFile(path, []byte("old"), 0o600)
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_FSIZE, &limit)
	_ = unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1 << 20, Max: limit.Max})
	t.Cleanup(func() { _ = unix.Setrlimit(unix.RLIMIT_FSIZE, &limit) })
	f, _ := New(dir)
	_, err := f.Write(bytes.Repeat([]byte{1}, 2<<20))
	if err == nil || !strings.Contains(err.Error(), "no room for it in "+dir) {
		t.Errorf("got %v", err)
	}
	f.Close()
	left, _ := os.ReadDir(dir)
	if old, _ := os.ReadFile(path); len(left) != 1 || string(old) != "old" {
		t.Errorf("left %v, with %q", left, old)
	}
}
