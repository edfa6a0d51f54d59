// Package cache keeps what is costly to derive from debug files or to fetch from a host, under $XDG_CACHE_HOME/cairn.
// It is disposable: an entry that is missing, damaged or cannot be written only costs time.
// Nothing from a target's memory may go into it.
package cache

import (
	"encoding/binary"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"
	"time"
)

// Limit is the most that the cache holds, in bytes. The entries used longest ago go first.
const Limit = 2 << 30

// layout changes with the encoding of any entry, so that other releases' entries are never read.
const layout = "1-"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// home is "" for a user who has no folder for caches.
func home() string {
	root, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(root, "cairn")
}

// FilePath gives where an entry is kept, or "" where it cannot be.
func FilePath(key string) string {
	if key == "" || home() == "" {
		return ""
	}
	return filepath.Join(home(), layout+key)
}

// checksum covers the key too, so that one entry cannot pass for another.
func checksum(key string, parts ...[]byte) uint32 {
	sum := crc32.Checksum([]byte(key), castagnoli)
	for _, part := range parts {
		sum = crc32.Update(sum, castagnoli, part)
	}
	return sum
}

// Load gives an entry, or nil.
func Load(key string) []byte {
	path := FilePath(key)
	data, err := os.ReadFile(path)
	if err != nil || len(data) < crc32.Size || binary.LittleEndian.Uint32(data) != checksum(key, data[crc32.Size:]) {
		return nil
	}
	_ = os.Chtimes(path, time.Time{}, time.Now())
	return data[crc32.Size:]
}

// Store replaces an entry with the parts, joined. Other readers see the old entry or the new, never a mix.
func Store(key string, parts ...[]byte) {
	store(key, func(file *os.File) error {
		_, err := file.Write(binary.LittleEndian.AppendUint32(nil, checksum(key, parts...)))
		for i := 0; i < len(parts) && err == nil; i++ {
			_, err = file.Write(parts[i])
		}
		return err
	})
}

// StoreFile keeps a copy of a file as it is, for whoever maps it to check.
func StoreFile(key, path string) {
	store(key, func(file *os.File) error {
		original, err := os.Open(path)
		if err != nil {
			return err
		}
		defer original.Close()
		_, err = file.ReadFrom(original)
		return err
	})
}

func store(key string, write func(*os.File) error) {
	path, folder := FilePath(key), home()
	if path == "" || os.MkdirAll(folder, 0o700) != nil {
		return
	}
	file, err := os.CreateTemp(folder, "new-")
	if err != nil {
		return
	}
	defer os.Remove(file.Name())
	err = write(file)
	if file.Close() == nil && err == nil && os.Rename(file.Name(), path) == nil {
		grown.Store(true)
	}
}

// grown tells that this process has added to the cache since it last trimmed it.
var grown atomic.Bool

// Trim brings the cache back within its limit. That takes a look at every entry, so it is done once, when a target is closed.
func Trim() {
	if grown.Swap(false) {
		trim(home(), Limit)
	}
}

// trim removes the oldest files, those left by a killed writer among them, until the rest fit.
func trim(folder string, limit int64) {
	entries, _ := os.ReadDir(folder)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files {
		limit -= 512 * file.Sys().(*syscall.Stat_t).Blocks
		if limit < 0 {
			_ = os.Remove(filepath.Join(folder, file.Name()))
		}
	}
}
