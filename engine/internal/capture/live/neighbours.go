package live

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/capture/target"
)

// maxPeers is how many of the processes at a descriptor's other end are named.
const maxPeers = 16

// end is a descriptor of some process.
type end struct {
	process task
	number  int
}

// census is the descriptors of all processes, by the last element of their links, as a container has its own paths for a file.
type census struct {
	ends   map[string][]end
	unseen int
	modes  lazy.Map[end, target.Mode] // Every member of a family may ask for those of all the others.
}

// The next census serves all who ask before it starts, so that the snapshots of a large family share a few.
var censuses struct {
	sync.Mutex
	running sync.Mutex
	next    func() *census
}

// freshCensus gives one that started after the call did.
func freshCensus() *census {
	censuses.Lock()
	if censuses.next == nil {
		censuses.next = sync.OnceValue(func() *census {
			censuses.running.Lock()
			defer censuses.running.Unlock()
			censuses.Lock()
			censuses.next = nil
			censuses.Unlock()
			return takeCensus()
		})
	}
	next := censuses.next
	censuses.Unlock()
	return next()
}

func takeCensus() *census {
	c, count := &census{ends: map[string][]end{}}, 0
	for _, process := range numberedIn("/proc") {
		if count > MaxDescriptors {
			c.unseen++
			continue
		}
		links, err := process.links()
		if err != nil && len(process.read("cmdline")) > 0 { // The kernel's own threads have neither.
			c.unseen++
		}
		for number, link := range links {
			count++
			c.ends[path.Base(link)] = append(c.ends[path.Base(link)], end{process, number})
		}
	}
	return c
}

// neighbours finds the processes that one has to do with. It takes a census only if it must.
type neighbours struct {
	census *census
	known  lazy.Map[task, target.Neighbour]
}

// having lists the processes that have a link, through a descriptor that fits.
func (n *neighbours) having(link string, fits func(end) bool) (found []target.Neighbour, more int) {
	if n.census == nil {
		n.census = freshCensus()
	}
	var last task
	for _, e := range n.census.ends[path.Base(link)] {
		switch {
		case e.process == last || !fits(e):
			continue
		case len(found) < maxPeers:
			found = append(found, n.describe(e.process))
		default:
			more++
		}
		last = e.process
	}
	return found, more
}

// connect finds the other end of a descriptor, and the holders of the locks that are in its way.
func (n *neighbours) connect(f *openFile) {
	switch {
	case f.Kind == target.Pipe:
		f.Peers, f.MorePeers = n.having(f.link, func(e end) bool {
			mode := n.census.modes.Get(e, func() target.Mode { return e.process.mode(e.number) })
			if opposite := f.Mode.Reads() && mode.Writes() || f.Mode.Writes() && mode.Reads(); !opposite {
				return false
			}
			inode, _ := e.process.inode(e.number)
			return inode == f.inode
		})
	case f.peer != 0:
		f.Peers, f.MorePeers = n.having(fmt.Sprintf("socket:[%d]", f.peer), func(end) bool { return true })
	}
	for _, lock := range f.blockers {
		if lock.kind == "POSIX" && lock.pid > 0 {
			lock.Holders = []target.Neighbour{n.describe(task(lock.pid))}
		} else { // It belongs to an open file, which the process that took it may have left to its children.
			lock.Holders, _ = n.having(f.link, func(e end) bool {
				return slices.ContainsFunc(parseLocks(e.process.descriptorInfo(e.number), "lock:"), lock.equals)
			})
		}
		f.BlockedBy = append(f.BlockedBy, lock.FileLock)
	}
}

func (n *neighbours) describe(process task) target.Neighbour {
	return n.known.Get(process, func() target.Neighbour {
		name, _ := process.state()
		return target.Neighbour{PID: int(process), Name: printable.String(name)}
	})
}

// children lists a process's children, each with the pipe that it is blocked on.
func (n *neighbours) children(parent task) (children []target.Neighbour) {
	depth := len(parent.ids()) - 1
	for _, process := range numberedIn("/proc") {
		if process.statField(parentField) != int(parent) {
			continue
		}
		child := n.describe(process)
		if ids := process.ids(); depth >= 0 && depth < len(ids) {
			child.InnerPID, _ = strconv.Atoi(ids[depth])
		}
		child.BlockedOn, child.Writing = process.blockedOnPipe()
		if child.BlockedOn != "" {
			sharers, _ := n.having(child.BlockedOn, func(e end) bool { return e.process != process && e.process.mode(e.number).Reads() == child.Writing })
			for _, sharer := range sharers {
				child.Sharers = append(child.Sharers, sharer.PID)
			}
		}
		children = append(children, child)
	}
	return children
}

// blockedOnPipe gives the pipe in whose read or write a process's only thread sleeps, or "".
func (t task) blockedOnPipe() (link string, writing bool) {
	a, err := t.arch()
	if err != nil || len(t.threads()) != 1 {
		return "", false
	}
	now := t.activity(a)
	writing = now.syscall == "write" || now.syscall == "writev"
	if now.state != 'S' || !writing && now.syscall != "read" && now.syscall != "readv" {
		return "", false
	}
	link, _ = os.Readlink(t.descriptor(int(now.first)))
	if !strings.HasPrefix(link, "pipe:") {
		return "", false
	}
	return link, writing
}
