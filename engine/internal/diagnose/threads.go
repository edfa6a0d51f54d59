package diagnose

import (
	"cmp"
	"slices"
	"sort"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/image/glibc"
	"cairn/engine/internal/stack"
)

// threadTable knows threads as the process does. Locks hold the IDs of its own PID namespace, which in a container are not ours.
// It reads each thread's descriptor only where it must, as thousands of those are far apart in a core.
type threadTable struct {
	*Case
	ids         lazy.Value[map[int]*stack.Thread]
	descriptors lazy.Value[[]described] // By address.
}

type described struct {
	glibc.Descriptor
	id int
}

func (c *Case) threadTable() *threadTable {
	return c.threads.Get(func() *threadTable { return &threadTable{Case: c} })
}

// innerID gives the ID of the thread at an index as the process knows it, or 0.
func (r *threadTable) innerID(index int) int {
	if id := r.Process.Threads[index].InnerID; id != 0 {
		return id
	}
	r.Threads[index].Visit()
	return r.libc().ID(r.libc().Descriptor(r.Threads[index].Registers))
}

func (r *threadTable) byID() map[int]*stack.Thread { return r.ids.Get(r.readIDs) }

func (r *threadTable) readIDs() map[int]*stack.Thread {
	ids, uses, last := make([]int, len(r.Threads)), map[int]int{}, len(r.Threads)-1
	if r.innerID(0) != r.Threads[0].ID || r.innerID(last) != r.Threads[last].ID {
		for i := range ids {
			ids[i] = r.innerID(i)
			uses[ids[i]]++
		}
	}
	// A thread that was made by a bare clone shares its maker's descriptor, and so seems to have its ID.
	nested := false
	for i, t := range r.Threads {
		if uses[ids[i]] > 1 && ids[i] != t.ID {
			ids[i] = 0
		}
		nested = nested || ids[i] != 0 && ids[i] != t.ID
	}
	byID := make(map[int]*stack.Thread, len(ids))
	for i, t := range r.Threads {
		if ids[i] != 0 || !nested {
			byID[cmp.Or(ids[i], t.ID)] = t
		}
	}
	return byID
}

func (r *threadTable) Has(id int) bool { return r.byID()[id] != nil }

// isWhole reports whether every thread is known by the ID that its locks would hold.
func (r *threadTable) isWhole() bool {
	if len(r.byID()) != len(r.Threads) || !r.Process.Live && len(r.Process.Problems) > 0 {
		return false
	}
	for i := range r.Threads {
		if r.byID()[r.innerID(i)] != r.Threads[i] {
			return false
		}
	}
	return true
}

// Holding gives the thread in whose descriptor an address lies, or 0.
func (r *threadTable) Holding(addr arch.Addr) int { return r.around(addr).id }

// At gives the thread whose descriptor begins at an address, or 0.
func (r *threadTable) At(addr arch.Addr) int {
	if d := r.around(addr); d.Start == addr {
		return d.id
	}
	return 0
}

func (r *threadTable) around(addr arch.Addr) described {
	all := r.descriptors.Get(func() (all []described) {
		for id, t := range r.byID() {
			t.Visit()
			if descriptor := r.libc().Descriptor(t.Registers); descriptor.Start != 0 {
				all = append(all, described{descriptor, id})
			}
		}
		slices.SortFunc(all, func(a, b described) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.id, b.id)) })
		return all
	})
	for i := sort.Search(len(all), func(i int) bool { return all[i].End > addr }); i < len(all) && all[i].Start <= addr; i++ {
		if owner := r.libc().ID(all[i].Descriptor); owner == 0 || owner == all[i].id {
			return all[i]
		}
	}
	return described{}
}

// isSelf reports whether the ID of a signal's sender is the process's own.
func (c *Case) isSelf(id int) bool {
	if leader := c.threadTable().byID()[id]; leader != nil {
		return leader.ID == c.Process.PID
	}
	return id == c.Process.PID // The first thread may have ended.
}
