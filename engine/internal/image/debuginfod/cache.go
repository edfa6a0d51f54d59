package debuginfod

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"cairn/engine/internal/image/locate"
)

// control reads one of the cache's settings, each a file that holds a number of seconds.
func control(name string, standard int64) time.Duration {
	text, _ := os.ReadFile(filepath.Join(locate.CacheDir(), name))
	return time.Duration(min(setting(string(text), standard), 1<<32)) * time.Second
}

// clean removes downloads that have long gone unused, once in each interval. The date of the interval's file is that of the last time.
func clean() {
	const intervalName, day = "cache_clean_interval_s", 86400
	root := locate.CacheDir()
	stamp := filepath.Join(root, intervalName)
	info, err := os.Stat(stamp)
	if err != nil {
		if os.MkdirAll(root, 0o700) == nil {
			_ = os.WriteFile(stamp, []byte(strconv.Itoa(day)), 0o644)
		}
		return
	}
	if time.Since(info.ModTime()) < control(intervalName, day) || os.Chtimes(stamp, time.Time{}, time.Now()) != nil {
		return
	}
	maxAge := control("max_unused_age_s", 7*day)
	builds, _ := os.ReadDir(root)
	for _, build := range builds {
		if _, err := hex.DecodeString(build.Name()); err != nil || !build.IsDir() {
			continue
		}
		files, _ := os.ReadDir(filepath.Join(root, build.Name()))
		for _, file := range files {
			var stat unix.Stat_t
			name, path := Kind(file.Name()), filepath.Join(root, build.Name(), file.Name())
			isDownload := name == Executable || name == DebugInfo || strings.HasPrefix(file.Name(), string(Source))
			if isDownload && unix.Lstat(path, &stat) == nil && time.Since(time.Unix(stat.Atim.Unix())) > maxAge {
				_ = os.Remove(path)
			}
		}
	}
}
