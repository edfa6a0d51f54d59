package inflate

import (
	"bytes"
	"compress/zlib"
	"debug/elf"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// sample compresses about as debug information does.
func sample(size int) (plain, deflated []byte) {
	random := rand.New(rand.NewPCG(1, 2))
	for len(plain) < size {
		plain = fmt.Appendf(plain, "name%d\x00%c", random.IntN(5000), random.IntN(256))
	}
	var out bytes.Buffer
	w, _ := zlib.NewWriterLevel(&out, zlib.BestSpeed)
	_, _ = w.Write(plain)
	_ = w.Close()
	return plain, out.Bytes()
}

// readAtRandom has several goroutines read the same seeded ranges, by both methods, and closes the stream.
func readAtRandom(t *testing.T, method elf.CompressionType, compressed, plain []byte, borrowToo bool) {
	t.Helper()
	s, err := New(method, compressed, uint64(len(plain)), "key")
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	var readers sync.WaitGroup
	for seed := range uint64(3) {
		readers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for i := range 40 {
				offset := random.Uint64N(uint64(len(plain)))
				n := min(1+random.Uint64N(3*grain), uint64(len(plain))-offset)
				if i == 0 {
					offset, n = uint64(len(plain))-5, 5
				}
				got, err := s.Range(offset, n)
				if borrowToo && err == nil && bytes.Equal(got, plain[offset:][:n]) {
					offset /= 2
					got, err = s.Append(nil, offset, n)
				}
				if err != nil || !bytes.Equal(got, plain[offset:][:n]) {
					t.Errorf("%d bytes at %d differ: %v", n, offset, err)
				}
			}
		})
	}
	readers.Wait()
}

func TestAnyRangeReadsAsPlain(t *testing.T) {
	encoder, _ := zstd.NewWriter(nil)
	for _, size := range []int{100, small - 1000, 4 * small} {
		plain, deflated := sample(size)
		t.Setenv("XDG_CACHE_HOME", t.TempDir())
		readAtRandom(t, elf.COMPRESS_ZLIB, deflated, plain, true)
		t.Setenv("XDG_CACHE_HOME", t.TempDir())
		readAtRandom(t, elf.COMPRESS_ZSTD, encoder.EncodeAll(plain, nil), plain, true)
	}
}

func TestCacheSparesInflatingAndSurvivesDamage(t *testing.T) {
	home := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", home)
	plain, deflated := sample(4 * small)
	readAtRandom(t, elf.COMPRESS_ZLIB, deflated, plain, false)
	readAtRandom(t, elf.COMPRESS_ZLIB, make([]byte, len(deflated)), plain, false) // Only the cache can answer now.

	entries, _ := filepath.Glob(home + "/cairn/*")
	if len(entries) != 2 {
		t.Fatalf("the cache holds %q, want pages and restart points", entries)
	}
	for _, damage := range []func([]byte) []byte{
		func(b []byte) []byte {
			for i := 0; i < len(b); i += 20011 {
				b[i]++
			}
			return b
		},
		func(b []byte) []byte { return b[:len(b)/2] },
		func([]byte) []byte { return nil },
	} {
		for _, entry := range entries {
			contents, _ := os.ReadFile(entry)
			if err := os.WriteFile(entry, damage(contents), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		readAtRandom(t, elf.COMPRESS_ZLIB, deflated, plain, true)
	}
}

func TestCutStreamSpoilsOnlyItsEnd(t *testing.T) {
	plain, deflated := sample(small / 2)
	s, err := New(elf.COMPRESS_ZLIB, deflated[:len(deflated)/2], uint64(len(plain)), "")
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if _, err := s.Range(uint64(len(plain))-10, 10); err == nil {
		t.Error("lost bytes were read")
	}
	if got, err := s.Range(1000, 10); err != nil || !bytes.Equal(got, plain[1000:1010]) {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := New(elf.COMPRESS_ZLIB, deflated, MaxSize+1, ""); err == nil {
		t.Error("an impossible size was accepted")
	}
}
