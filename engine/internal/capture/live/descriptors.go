package live

import (
	"cmp"
	"fmt"
	"iter"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/capture/target"
)

// MaxDescriptors is the most that are listed of one process, and looked through of all others.
const MaxDescriptors = 1 << 21

// openFile is a descriptor, with what finds the others that belong with it.
type openFile struct {
	target.Descriptor
	link     string
	inode    uint64
	peer     uint64 // The inode of the socket at the other end.
	blockers []kernelLock
}

// outside is what a process has around it, read before the pause. No file is opened for that, and no file server asked.
type outside struct {
	process task
	files   []*openFile
	parent  bool // A thread waits for a child.
	problem string
}

// links yields a task's descriptors, with what each leads to.
func (t task) links() (iter.Seq2[int, string], error) {
	folder, err := os.Open(t.path("fd"))
	if err != nil {
		return func(func(int, string) bool) {}, err
	}
	return func(yield func(int, string) bool) {
		defer folder.Close()
		names, _ := folder.Readdirnames(MaxDescriptors)
		dir, link := int(folder.Fd()), make([]byte, unix.PathMax)
		for _, name := range names {
			number, _ := strconv.Atoi(name)
			if n, err := unix.Readlinkat(dir, name, link); err == nil && !yield(number, string(link[:n])) {
				return
			}
		}
	}, nil
}

func (t task) descriptor(number int) string { return t.path("fd/" + strconv.Itoa(number)) }

func (t task) descriptorInfo(number int) fields { return t.read("fdinfo/" + strconv.Itoa(number)) }

// mode gives how a descriptor was opened, which its link's permissions show.
func (t task) mode(number int) target.Mode {
	var stat unix.Stat_t
	_ = unix.Lstat(t.descriptor(number), &stat)
	return map[uint32]target.Mode{unix.S_IRUSR: "r", unix.S_IWUSR: "w", unix.S_IRUSR | unix.S_IWUSR: "rw"}[stat.Mode&(unix.S_IRUSR|unix.S_IWUSR)]
}

// inode gives the number and the type of a descriptor's file, as the kernel has them cached.
func (t task) inode(number int) (inode uint64, kind uint16) {
	var stat unix.Statx_t
	_ = unix.Statx(unix.AT_FDCWD, t.descriptor(number), unix.AT_STATX_DONT_SYNC, unix.STATX_TYPE|unix.STATX_INO, &stat)
	return stat.Ino, stat.Mode & unix.S_IFMT
}

// lookOutside reads a process's descriptors through one of its threads. doing is what all those are in.
func lookOutside(process, t task, doing map[task]activity) *outside {
	o := &outside{process: process}
	links, err := t.links()
	if err != nil {
		o.problem = "the descriptors cannot be read: " + err.Error()
	}
	for number, link := range links {
		o.files = append(o.files, t.openFile(number, link))
	}
	if len(o.files) == MaxDescriptors {
		o.problem = fmt.Sprintf("only %d descriptors are listed", MaxDescriptors)
	}
	describeSockets(t, o.files)
	locking := false
	for _, now := range doing {
		locking = locking || now.syscall == "flock" || strings.HasPrefix(now.syscall, "fcntl")
		o.parent = o.parent || slices.Contains([]string{"wait4", "waitid", "waitpid"}, now.syscall)
	}
	if locking { // The list is slow to read, and the pause takes the process off it.
		findBlockers(process, o.files)
	}
	return o
}

var fileKinds = map[uint16]target.FileKind{unix.S_IFDIR: target.Directory, unix.S_IFCHR: target.Device, unix.S_IFBLK: target.Device, unix.S_IFIFO: target.Pipe}

func (t task) openFile(number int, link string) *openFile {
	f := &openFile{Descriptor: target.Descriptor{Number: number, Name: printable.String(link)}, link: link}
	if strings.HasPrefix(link, "/") {
		var kind uint16
		f.inode, kind = t.inode(number)
		f.Kind, f.Mode = cmp.Or(fileKinds[kind], target.File), t.mode(number)
		for _, lock := range parseLocks(t.descriptorInfo(number), "lock:") {
			f.Locks = append(f.Locks, lock.FileLock)
		}
		return f
	}
	kind, rest, _ := strings.Cut(f.Name, ":") // Such as "pipe:[7]" or "anon_inode:[eventfd]".
	rest = strings.Trim(rest, "[]")
	f.inode, _ = strconv.ParseUint(rest, 10, 64)
	f.Kind = target.FileKind(kind)
	switch {
	case f.Kind == target.Pipe:
		f.Mode = t.mode(number)
	case rest == "eventpoll":
		f.Kind = target.Epoll
		for line := range strings.Lines(string(t.descriptorInfo(number))) {
			if strings.HasPrefix(line, "tfd:") {
				f.Watched = append(f.Watched, fields(line).number("tfd"))
			}
		}
		slices.Sort(f.Watched)
	case kind == "anon_inode":
		f.Kind = target.FileKind(rest)
	case f.Kind != target.Socket:
		f.Kind += " namespace"
	}
	return f
}

// settle keeps what still holds after the pause, and gives the means to look for the other ends.
func (o *outside) settle() func() *target.Surroundings {
	links, err := o.process.living().links()
	if err == nil { // Otherwise it has ended since.
		before := make(map[int]*openFile, len(o.files))
		for _, f := range o.files {
			before[f.Number] = f
		}
		after := make(map[int]string, len(o.files))
		for number, link := range links {
			after[number] = link
			if before[number] == nil {
				o.files = append(o.files, &openFile{Descriptor: target.Descriptor{Number: number}})
			}
		}
		for _, f := range o.files {
			if link, open := after[f.Number]; len(after) > 0 && (!open || link != f.link) {
				*f = openFile{Descriptor: target.Descriptor{Number: f.Number, Kind: target.Changed}}
			}
		}
	}
	slices.SortFunc(o.files, func(a, b *openFile) int { return a.Number - b.Number })
	return sync.OnceValue(o.surroundings)
}

func (o *outside) surroundings() *target.Surroundings {
	s, others := &target.Surroundings{Problem: o.problem}, &neighbours{}
	for _, f := range o.files {
		others.connect(f)
		s.Descriptors = append(s.Descriptors, f.Descriptor)
	}
	if o.parent {
		s.Children = others.children(o.process)
	}
	if others.census != nil {
		s.Unseen = others.census.unseen
	}
	return s
}
