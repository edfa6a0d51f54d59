package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/syscalls"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/stack"
)

// onDescriptor are the calls that can sleep on the descriptor that is their first argument.
const onDescriptor = " read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 recvfrom recvmsg recvmmsg sendto sendmsg sendmmsg" +
	" accept accept4 connect fsync fdatasync sync_file_range syncfs ftruncate fallocate ioctl getdents64 sendfile vmsplice io_uring_enter" +
	" mq_timedreceive mq_timedsend flock fcntl fcntl64 epoll_wait epoll_pwait epoll_pwait2 "

// Blockage is what a thread's system call sleeps on outside the process.
type Blockage struct {
	Text        string // Such as "on descriptor 4, a pipe written by process 7 (cat)". It is "" where there is nothing to say.
	Descriptors []int
	Processes   []int // Those whose act would end the wait.
}

// Blockage says what a thread's system call is on. Of a core that the kernel wrote, only numbers are known.
func (c *Case) Blockage(t *stack.Thread) Blockage {
	if t.Task != nil && t.Task.Host == nil || c.hasFaulted(t) {
		return Blockage{}
	}
	call := c.callOf(t)
	first := int(int32(call.Arguments[0]))
	switch call.Name {
	case "":
	case "poll", "ppoll", "ppoll_time64":
		return c.onAny(c.polled(arch.Addr(call.Arguments[0]), uint32(call.Arguments[1])))
	case "select", "_newselect", "pselect6", "pselect6_time64":
		return c.onAny(c.selected(first, call.Arguments[1:]))
	case "open", "openat":
		at := call.Arguments[slices.Index([]string{"open", "openat"}, call.Name)]
		if path, _, err := c.Memory.CString(arch.Addr(at), unix.PathMax); err == nil {
			return Blockage{Text: "on " + path}
		}
	default:
		if slices.Contains(childCalls, call.Name) {
			return c.onChild(awaitedChild(call))
		}
		if first >= 0 && strings.Contains(onDescriptor, " "+call.Name+" ") {
			return c.onOne(first)
		}
	}
	return Blockage{}
}

func (c *Case) onOne(number int) Blockage {
	b, around := Blockage{Text: fmt.Sprint("on descriptor ", number), Descriptors: []int{number}}, c.Process.Surroundings()
	d := around.Descriptor(number)
	switch {
	case d == nil && around.Problem == "":
		b.Text += ", which is no longer open"
		return b
	case d == nil:
		return b
	case d.Kind == target.Epoll && len(d.Watched) != 1:
		return c.onAny(d.Watched, true)
	case d.Kind == target.Epoll && around.Descriptor(d.Watched[0]) != nil:
		d = around.Descriptor(d.Watched[0])
		b = Blockage{Text: fmt.Sprint("on descriptor ", d.Number), Descriptors: d.Watched}
	}
	b.Text = strings.Join(append([]string{b.Text, d.What()}, around.Remarks(d, c.Process.PID)...), ", ")
	others := d.Peers
	for _, lock := range d.BlockedBy {
		others = slices.Concat(others, lock.Holders)
	}
	b.Processes = c.others(others)
	return b
}

func (c *Case) others(processes []target.Neighbour) (ids []int) {
	for _, p := range processes {
		if p.PID != c.Process.PID {
			ids = append(ids, p.PID)
		}
	}
	return ids
}

func (c *Case) onAny(numbers []int, known bool) Blockage {
	switch {
	case !known || len(numbers) == 0:
		return Blockage{}
	case len(numbers) == 1:
		return c.onOne(numbers[0])
	}
	const described = 3
	b, each := Blockage{Text: "on " + target.Numbers(numbers), Descriptors: numbers}, []string{}
	for _, number := range numbers[:min(len(numbers), described)] {
		if d := c.Process.Surroundings().Descriptor(number); d != nil {
			each = append(each, fmt.Sprintf("%d (%s)", number, d.What()))
		}
	}
	if len(each) == len(numbers) {
		b.Text = "on descriptors " + target.And(each)
	}
	return b
}

// polled reads the descriptors of an array of struct pollfd.
func (c *Case) polled(array arch.Addr, count uint32) (numbers []int, known bool) {
	const entrySize = 8
	entries, err := c.Memory.Bytes(array, entrySize*uint64(min(count, 1<<20)))
	for entry := range slices.Chunk(entries, entrySize) {
		if number := int32(c.Arch.Uint(entry[:4])); err == nil && number >= 0 {
			numbers = append(numbers, int(number))
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers), err == nil
}

// selected reads the descriptors below a limit that are in any of some fd_sets.
func (c *Case) selected(limit int, sets []uint64) (numbers []int, known bool) {
	bits := 8 * c.Arch.WordSize
	for base := 0; base < min(limit, 1<<20); base += bits {
		var inAny uint64
		for _, set := range sets {
			word, err := c.Memory.Uint(arch.Addr(set)+arch.Addr(base/8), c.Arch.WordSize)
			if set != 0 && err != nil {
				return nil, false
			} else if set != 0 {
				inAny |= word
			}
		}
		for bit := range min(bits, limit-base) {
			if inAny>>bit&1 != 0 {
				numbers = append(numbers, base+bit)
			}
		}
	}
	return numbers, true
}

var childCalls = []string{"wait4", "waitpid", "waitid"}

// returnsAtOnce reports whether a wait for a child only looks.
func returnsAtOnce(call syscalls.Call) bool {
	options := call.Arguments[2]
	if call.Name == "waitid" {
		options = call.Arguments[3]
	}
	return options&unix.WNOHANG != 0
}

// What awaitedChild gives in place of an ID.
const anyChild, someChildren = -1, 0

// awaitedChild gives the child that a call waits for, by its ID in the caller's namespace.
func awaitedChild(call syscalls.Call) int {
	first := int(int32(call.Arguments[0]))
	switch {
	case call.Name != "waitid" && first >= anyChild:
		return first
	case call.Name == "waitid" && first == unix.P_PID:
		return int(int32(call.Arguments[1]))
	case call.Name == "waitid" && first == unix.P_ALL:
		return anyChild
	}
	return someChildren
}

// awaited lists the children whose end a wait is for.
func (c *Case) awaited(id int) []target.Neighbour {
	return slices.DeleteFunc(slices.Clone(c.Process.Surroundings().Children), func(child target.Neighbour) bool {
		return id != anyChild && child.InnerPID != id
	})
}

func (c *Case) onChild(id int) Blockage {
	children := c.awaited(id)
	b := Blockage{Processes: c.others(children)}
	switch {
	case len(children) == 1:
		b.Text = "for its child, " + children[0].String()
		if pipe := c.pipeFrom(children[0]); pipe != nil {
			b.Text += fmt.Sprintf(", which is blocked %s the pipe whose other end is descriptor %d", pipeVerb(children[0]), pipe.Number)
			b.Descriptors = []int{pipe.Number}
		}
	case len(children) > 1:
		b.Text = "for any of its children: " + target.List(children, 0, 0)
	case id == anyChild:
		b.Text = "for any child"
	case id != someChildren:
		b.Text = fmt.Sprint("for its child ", id)
	}
	return b
}

func pipeVerb(child target.Neighbour) string {
	if child.Writing {
		return "writing to"
	}
	return "reading from"
}

// pipeFrom finds this process's end of the pipe that a child is blocked on, or gives nil.
func (c *Case) pipeFrom(child target.Neighbour) *target.Descriptor {
	all := c.Process.Surroundings().Descriptors
	for i, d := range all {
		if child.BlockedOn != "" && d.Name == child.BlockedOn && d.Mode.Reads() == child.Writing {
			return &all[i]
		}
	}
	return nil
}
