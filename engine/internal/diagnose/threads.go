package diagnose

import (
	"cmp"
	"slices"
	"sort"

	"cairn/engine/arch"
	"cairn/engine/internal/image/glibc"
	"cairn/engine/internal/stack"
)

// roster knows threads as the process does. Locks hold the IDs of its own PID namespace, which in a container are not ours.
type roster struct {
	byID        map[int]*stack.Thread
	descriptors []described // By address.
}

type described struct {
	glibc.Descriptor
	id int
}

func (c *Case) roster() *roster { return c.threads.Get(c.readRoster) }

func (c *Case) readRoster() *roster {
	descriptors, ids, uses := make([]glibc.Descriptor, len(c.Threads)), make([]int, len(c.Threads)), map[int]int{}
	for i, t := range c.Threads {
		descriptors[i], ids[i] = c.libc().Descriptor(t.Registers), c.Process.Threads[i].InnerID
		if ids[i] == 0 {
			ids[i] = c.libc().ID(descriptors[i])
		}
		uses[ids[i]]++
	}
	// A thread that was made by a bare clone shares its maker's descriptor, and so seems to have its ID.
	nested := false
	for i, t := range c.Threads {
		if uses[ids[i]] > 1 && ids[i] != t.ID {
			ids[i] = 0
		}
		nested = nested || ids[i] != 0 && ids[i] != t.ID
	}
	r := &roster{byID: make(map[int]*stack.Thread, len(c.Threads))}
	for i, t := range c.Threads {
		if ids[i] == 0 && nested {
			continue
		}
		id := cmp.Or(ids[i], t.ID)
		r.byID[id] = t
		if owner := c.libc().ID(descriptors[i]); descriptors[i].Start != 0 && (owner == 0 || owner == id) {
			r.descriptors = append(r.descriptors, described{descriptors[i], id})
		}
	}
	slices.SortFunc(r.descriptors, func(a, b described) int { return cmp.Compare(a.Start, b.Start) })
	return r
}

// lazyRoster reads the roster only when a wait needs it.
type lazyRoster struct{ *Case }

func (r lazyRoster) Has(id int) bool { return r.roster().byID[id] != nil }

func (r lazyRoster) Holding(addr arch.Addr) int {
	all := r.roster().descriptors
	i := sort.Search(len(all), func(i int) bool { return all[i].End > addr })
	if i == len(all) || addr < all[i].Start {
		return 0
	}
	return all[i].id
}

// isSelf reports whether the ID of a signal's sender is the process's own.
func (c *Case) isSelf(id int) bool {
	if leader := c.roster().byID[id]; leader != nil {
		return leader.ID == c.Process.PID
	}
	return id == c.Process.PID // The first thread may have ended.
}
