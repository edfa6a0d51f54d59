// Package locate lists, in order, the places where a target's files may be.
// Whoever opens a place checks that it holds the right file.
package locate

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Options say where to look.
type Options struct {
	Executable string   // The program, as the user named it.
	Files      []string // Other files and folders that the user named, for whichever module they fit.
	Sysroot    string
	DebugDirs  []string
	Root       string            // A live process's own root folder.
	Own        map[string]string // For a path in a live process, one that opens the very file it has mapped.
	Beside     string            // The folder of the core.
	Libraries  []string          // Folders of the target's machine, for libraries that are recorded without one.
	// Pack is the sysroot of a pack. Whatever paths its core and its files name, only it and what the user named are then searched.
	Pack         string
	LocalSources bool // Sources are looked for on this machine even so.
}

// Place is where a file may be.
type Place struct {
	Root   string // If not empty, Path and its links are resolved inside this folder.
	Path   string
	Own    string // If not empty, the path by which to open it: it is the very file that the process has mapped.
	Named  bool   // The user offered it for any module, so that it is no news if it belongs to another.
	Cached bool   // It is in debuginfod's cache, where an empty file records a miss.
}

func (p Place) String() string { return filepath.Join(p.Root, p.Path) }

// maxLinks is the kernel's limit on the links in one path.
const maxLinks = 40

// Resolve gives the path to open.
func (p Place) Resolve() string {
	if p.Root == "" {
		return cmp.Or(p.Own, p.Path)
	}
	resolved, rest := "/", p.Path
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(resolved, name) // Which keeps ".." inside the root.
		link, err := os.Readlink(p.Root + next)
		switch {
		case err != nil || next == "/":
			resolved = next
		case links == maxLinks:
			return ""
		case filepath.IsAbs(link):
			resolved = "/"
			fallthrough
		default:
			rest, links = link+"/"+rest, links+1
		}
	}
	return p.Root + resolved
}

// IsAbsent reports whether an error says only that a place holds nothing.
func IsAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Undeleted removes the mark that the kernel puts on the path of a file that was removed or replaced.
func Undeleted(path string) string { return strings.TrimSuffix(path, " (deleted)") }

// IsPathless reports whether a recorded path says nothing of what the file is called, as with a memfd or O_TMPFILE.
func IsPathless(path string) bool {
	return path == "" || path != Undeleted(path) || strings.HasPrefix(path, "/proc/") || strings.HasPrefix(path, "/dev/fd/")
}

// Folder is one in which a file may be under any name.
type Folder struct {
	Path string
	Deep bool // Or in the folders beneath it.
}

// Folders lists where to look by contents for the file recorded at path.
func (o *Options) Folders(path string) (folders []Folder) {
	for _, named := range slices.Concat(o.Files, o.DebugDirs) {
		folders = append(folders, Folder{named, true})
	}
	if o.Beside != "" && IsPathless(path) {
		folders = append(folders, Folder{o.Beside, false})
	}
	return folders
}

// systemDebugDir is where distributions install debug files.
const systemDebugDir = "/usr/lib/debug"

// search gathers places, each once.
type search struct {
	*Options
	places     []Place
	unconfined bool
}

// allows reports whether a place is in a pack's bounds.
func (s *search) allows(place Place) bool {
	if s.Pack == "" || s.unconfined || place.Root != "" || place.Own != "" || place.Cached {
		return true
	}
	return slices.ContainsFunc(slices.Concat([]string{s.Pack, s.Sysroot, s.Executable}, s.Files, s.DebugDirs), func(bound string) bool {
		rest, err := filepath.Rel(bound, place.Path)
		return bound != "" && err == nil && filepath.IsLocal(rest)
	})
}

func (s *search) add(place Place) {
	if s.allows(place) && !slices.ContainsFunc(s.places, func(known Place) bool { return known.Root == place.Root && known.Path == place.Path }) {
		s.places = append(s.places, place)
	}
}

// in adds the file at the joined path, unless a part of that is not known.
func (s *search) in(root string, parts ...string) {
	if !slices.Contains(parts, "") {
		s.add(Place{Root: root, Path: filepath.Join(parts...)})
	}
}

// recorded adds a path of the target's machine, in each tree in which it may lie.
func (s *search) recorded(parts ...string) {
	for _, root := range []string{s.Sysroot, s.Pack, s.Root} {
		if root != "" {
			s.in(root, parts...)
		}
	}
	s.in("", parts...)
}

// named adds the user's files, and the given names in the user's folders.
func (s *search) named(names ...string) {
	for _, path := range s.Files {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			s.add(Place{Path: path, Named: true})
			continue
		}
		for _, name := range names {
			s.in(path, name)
		}
	}
}

// inDebugDirs adds the given names in every debug folder.
func (s *search) inDebugDirs(names ...string) {
	for _, name := range names {
		for _, dir := range s.DebugDirs {
			s.in("", dir, name)
		}
	}
}

// cached adds a file that debuginfod has delivered, to Cairn or to another tool.
func (s *search) cached(buildID, kind string) {
	if buildID != "" && CacheDir() != "" {
		s.add(Place{Path: filepath.Join(CacheDir(), buildID, kind), Cached: true})
	}
}

// ByID gives a file's place in a build-ID tree, or "".
func ByID(buildID, suffix string) string {
	if len(buildID) < 3 {
		return ""
	}
	return filepath.Join(".build-id", buildID[:2], buildID[2:]+suffix)
}

// InstalledDebug gives the path at which a system has the debug file with a build ID, or "".
func InstalledDebug(buildID string) string {
	if id := ByID(buildID, ".debug"); id != "" {
		return filepath.Join(systemDebugDir, id)
	}
	return ""
}

// base is the last part of a path, or "".
func base(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// Binary lists the places of the executable or library recorded at path.
func (o *Options) Binary(path, buildID string, main bool) []Place {
	s, plain := search{Options: o}, Undeleted(path)
	if main {
		s.in("", o.Executable)
	}
	s.named(plain, base(plain), ByID(buildID, ""))
	if own := o.Own[path]; own != "" {
		s.add(Place{Path: path, Own: own})
	}
	s.recorded(path)
	s.recorded(plain)
	s.in("", o.Beside, base(plain))
	s.inDebugDirs(ByID(buildID, ""), plain, base(plain))
	if buildID != "" && !strings.Contains(path, "/") { // Crashpad records a library by its soname alone.
		for _, folder := range o.Libraries {
			s.recorded(folder, path)
		}
	}
	s.recorded(systemDebugDir, ByID(buildID, ""))
	s.recorded("/usr/lib", ByID(buildID, "")) // Fedora's tree.
	s.cached(buildID, "executable")
	return s.places
}

// Debug lists the places of the debug file for a binary that was recorded at path and found at found.
// link is the name in its .gnu_debuglink.
func (o *Options) Debug(path, found, buildID, link string, main bool) []Place {
	s, plain, id := search{Options: o}, Undeleted(path), ByID(buildID, ".debug")
	link = base(link)
	if link == "" {
		link = base(plain) + ".debug"
	}
	if main && o.Executable != "" {
		s.add(Place{Path: o.Executable, Named: true})
	}
	dir := filepath.Dir(plain)
	s.named(id, link, base(plain))
	if found != "" {
		s.in("", filepath.Dir(found), link)
		s.in("", filepath.Dir(found), ".debug", link)
	}
	s.recorded(dir, link)
	s.recorded(dir, ".debug", link)
	s.in("", o.Beside, link)
	s.inDebugDirs(id, filepath.Join(dir, link), link, base(plain))
	s.recorded(systemDebugDir, id)
	s.recorded(systemDebugDir, dir, link)
	s.cached(buildID, "debuginfo")
	return s.places
}

// Supplement lists the places of the file that the debug file at owner shares with others.
func (o *Options) Supplement(owner, path, buildID string) []Place {
	s, id := search{Options: o}, ByID(buildID, ".debug")
	s.named(id, base(path))
	if filepath.IsAbs(path) {
		s.recorded(path)
	} else if real, err := filepath.EvalSymlinks(owner); err == nil {
		s.in("", filepath.Dir(real), path)
	}
	s.in("", filepath.Dir(owner), base(path))
	s.in("", o.Beside, base(path))
	s.inDebugDirs(id, strings.TrimPrefix(path, systemDebugDir), base(path))
	s.recorded(systemDebugDir, id)
	s.cached(buildID, "debuginfo")
	return s.places
}

// Split lists the places of a .dwo file, and of the .dwp package of the module whose files lie at owners.
func (o *Options) Split(name, compDir string, owners ...string) []Place {
	s, names := search{Options: o}, []string{base(name)}
	owners = slices.DeleteFunc(slices.Clone(owners), func(path string) bool { return path == "" })
	for _, owner := range owners {
		pack := strings.TrimSuffix(Undeleted(owner), ".debug") + ".dwp"
		names = append(names, base(pack))
		s.recorded(pack)
	}
	s.named(names...)
	if filepath.IsAbs(name) {
		s.recorded(name)
	} else {
		s.recorded(compDir, name)
	}
	for _, owner := range owners {
		s.in("", filepath.Dir(owner), name)
		s.in("", filepath.Dir(owner), base(name))
	}
	for _, name := range names {
		s.in("", o.Beside, name)
	}
	s.inDebugDirs(names...)
	return s.places
}

// Source lists the places of a source file that is recorded in the binary found at binary.
func (o *Options) Source(path, binary string) []Place {
	s := search{Options: o, unconfined: o.LocalSources}
	s.recorded(path)
	if binary != "" && !filepath.IsAbs(path) {
		s.in("", filepath.Dir(binary), path)
	}
	// A file of the same name elsewhere may be any file, so the whole recorded path must lie in the folder.
	for _, folder := range append(slices.Clone(o.Files), o.Beside) {
		s.in("", folder, path)
	}
	return s.places
}

// CacheDir is the folder in which elfutils' debuginfod client keeps its files, or "".
func CacheDir() string {
	if dir := os.Getenv("DEBUGINFOD_CACHE_PATH"); dir != "" {
		return dir
	}
	if home, err := os.UserHomeDir(); err == nil {
		old := filepath.Join(home, ".debuginfod_client_cache")
		if _, err := os.Stat(old); err == nil {
			return old
		}
	}
	if dir, err := os.UserCacheDir(); err == nil {
		return filepath.Join(dir, "debuginfod_client")
	}
	return ""
}
