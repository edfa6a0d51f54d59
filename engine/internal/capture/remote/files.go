package remote

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/capture/pack"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/image/cache"
	"cairn/engine/internal/image/locate"
	"cairn/engine/internal/image/objfile"
)

// cacheKey names a file that its build ID stands for, or is "".
func cacheKey(file pack.File) string {
	const longestID = 64
	id, err := hex.DecodeString(file.BuildID)
	if err != nil || len(id) < 2 || len(id) > longestID || file.Role != pack.Debug && (file.Role != pack.Binary || !file.Verified) {
		return ""
	}
	return fmt.Sprintf("%x-%x.%s", id, file.Size, file.Role)
}

// serves reports whether the file at path is as good as an offered one. A stripped copy has the same build ID, and is smaller.
func serves(path string, offered pack.File) (fits bool) {
	mapped, err := mapfile.Open(path)
	if err != nil {
		return false
	}
	defer mapped.Close()
	_ = mapfile.Guard(func() error {
		file, err := objfile.Parse(path, mapped.Data)
		if err != nil {
			return err
		}
		defer file.Close()
		whole := int64(len(file.Data)) >= offered.Size && file.Damage() == nil
		if offered.Role == pack.Debug {
			whole = int64(len(file.Data)) == offered.Size || file.HasDWARF() && file.Damage() == nil
		}
		fits = whole && file.BuildID() == offered.BuildID && (offered.Role == pack.Debug || file.HasCode())
		return nil
	})
	return fits
}

// ownCopies gives the indexes of the files that this machine has, and the path of each.
func (c Client) ownCopies(files []pack.File) (have []int, paths map[int]string) {
	have, paths = []int{}, map[int]string{}
	for i, file := range files {
		if cacheKey(file) == "" {
			continue
		}
		places := c.Search.Binary(file.Path, file.BuildID, false)
		if file.Role == pack.Debug {
			places = c.Search.Debug(file.Name, "", file.BuildID, "", false)
		}
		for _, place := range append(places, locate.Place{Path: cache.FilePath(cacheKey(file))}) {
			if path, err := filepath.Abs(place.Resolve()); err == nil && serves(path, file) {
				have, paths[i] = append(have, i), path
				break
			}
		}
	}
	return have, paths
}

// use joins this machine's copies to a pack that has arrived, and keeps the files that came in it for the next.
func use(process *target.Process, offer *Offer, own map[int]string) (err error) {
	bundle := process.Bundle
	if bundle == nil || bundle.Sysroot == "" {
		return errors.New("the other end sent no pack")
	}
	dir := filepath.Dir(bundle.Sysroot)
	bundle.LocalSources = true
	if bundle.ByBuildID, err = os.MkdirTemp(dir, "own-"); err != nil {
		return err
	}
	for i, file := range offer.Files {
		path, had := own[i]
		switch arrived := filepath.Join(dir, filepath.Clean("/"+file.Name)); {
		case had:
			link := filepath.Join(bundle.ByBuildID, locate.ByID(file.BuildID, map[pack.Role]string{pack.Debug: ".debug"}[file.Role]))
			_ = os.MkdirAll(filepath.Dir(link), 0o700)
			if err := os.Symlink(path, link); err != nil && !errors.Is(err, os.ErrExist) {
				return err
			}
			if file.Role == pack.Binary {
				bundle.Verified[file.Path] = path
			}
		case cacheKey(file) != "" && serves(arrived, file):
			cache.StoreFile(cacheKey(file), arrived)
		}
	}
	return nil
}
