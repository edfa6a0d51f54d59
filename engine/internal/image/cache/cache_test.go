package cache

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestEntriesArePrivateAndChecked(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	Store("a", []byte("one "), []byte("two"))
	if got := string(Load("a")); got != "one two" {
		t.Errorf("got %q", got)
	}
	a := FilePath("a")
	for _, path := range []string{a, filepath.Dir(a)} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is open to others, or missing: %v", path, err)
		}
	}
	b := FilePath("b")
	if err := os.Rename(a, b); err != nil || Load("b") != nil || Load("a") != nil {
		t.Errorf("one entry passed for another: %v", err)
	}
}

func TestUnusableCacheIsNoError(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", "/dev/null/cache")
	Store("a", []byte("one"))
	pages := OpenPages("b", 8, 4)
	defer pages.Close()
	if pages.Write(0, []byte("12345678")); Load("a") != nil || pages.Read(0, make([]byte, 4)) {
		t.Error("something was stored")
	}
}

func TestTwoWritersSharePages(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	first, second := OpenPages("p", 14, 4), OpenPages("p", 14, 4)
	first.Write(0, []byte("aaaa"))
	second.Write(2, []byte("ccccdd"))
	first.Close()
	second.Close()
	pages := OpenPages("p", 14, 4)
	defer pages.Close()
	read := func() (got []string) {
		for index, page := range [][]byte{make([]byte, 4), make([]byte, 4), make([]byte, 4), make([]byte, 2)} {
			if pages.Read(index, page) {
				got = append(got, string(page))
			}
		}
		return got
	}
	if got := read(); !slices.Equal(got, []string{"aaaa", "cccc", "dd"}) {
		t.Errorf("got %q", got)
	}
	if err := os.Truncate(pages.path, pages.start+9); err != nil || !slices.Equal(read(), []string{"aaaa"}) {
		t.Errorf("an entry that was cut while open gives %q: %v", read(), err)
	}
}

func TestOldestEntriesGoFirst(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	var path string
	for age, key := range []string{"new", "middle", "old"} {
		Store(key, make([]byte, 1<<20))
		path = FilePath(key)
		if err := os.Chtimes(path, time.Time{}, time.Now().Add(-time.Duration(age+1)*time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	Load("old")
	trim(filepath.Dir(path), 5<<19)
	if Load("middle") != nil || Load("new") == nil || Load("old") == nil {
		t.Error("the entry used longest ago should go, and no other")
	}
}
