package debuginfod

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestBothNamesOfACachedSource(t *testing.T) {
	long := "/" + strings.Repeat("a", 200) + ".c"
	for _, cached := range []struct{ path, name string }{
		{"/src/c++/a#.c", "source##src##c++##a#_.c"},
		{"/src/c++/a#.c", "source-064c4268-#src#c###a#.c"},
		{long, "source-9d469a6d-" + long[len(long)-117:]},
	} {
		cache := t.TempDir()
		t.Setenv("DEBUGINFOD_CACHE_PATH", cache)
		want := filepath.Join(cache, "ab12", cached.name)
		_ = os.Mkdir(filepath.Dir(want), 0o700)
		_ = os.WriteFile(want, []byte("text"), 0o600)
		if got := (File{"ab12", Source, cached.path}).Cached(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
