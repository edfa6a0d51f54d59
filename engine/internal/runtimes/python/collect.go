package python

import (
	"cairn/engine/arch"
	"cairn/engine/internal/capture/live"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/image/objfile"
	"cairn/engine/internal/values/variable"
)

// Limits on what is taken for values, as the process stands still meanwhile. Frames and names have none.
const (
	valuePages    = 4096
	valueLines    = 20_000
	childrenTaken = 32
)

// Collect is for runtimes.Plugin. Python's frames and objects lie all over its heap, so they are taken by reading them.
func Collect(file *objfile.File, bias objfile.Bias) func(live.Picker) {
	e, isPython := exportsOf(file, bias)
	if !isPython {
		return nil
	}
	return func(p live.Picker) {
		c := collection{pages: map[arch.Addr]bool{}, seen: map[arch.Addr]bool{}}
		var err error
		if c.heap, err = recognise(c.counted(p.Memory()), e); err == nil {
			c.takeValues(c.takeFrames())
		}
	}
}

type collection struct {
	*heap
	pages map[arch.Addr]bool // Those read.
	seen  map[arch.Addr]bool // The objects taken.
}

func (c *collection) counted(space *memory.Space) *memory.Space {
	const pageSize = 4096
	read := space.FromFile
	space.FromFile = func(region *memory.Region, addr arch.Addr) []byte {
		c.pages[addr/pageSize] = true
		return read(region, addr)
	}
	return space
}

// takeFrames reads all that the lists of threads and tasks and their stacks need.
func (c *collection) takeFrames() (frames []frame) {
	r := c.reader()
	for _, interpreter := range r.interpreters() {
		c.threadNames(interpreter.Addr)
		c.gilOf(interpreter.Addr)
		c.runningTasks(interpreter.Addr)
		r.isCollecting(interpreter.Addr)
		for _, state := range r.list(r.firstState(interpreter)) {
			state.Uint("thread_id")
			if e := c.handled(state.Addr); e != nil {
				c.account(e)
			}
			runs, _ := c.runs(state.Addr, true)
			for _, run := range runs {
				frames = append(frames, run.frames...)
			}
		}
	}
	tasks, _ := c.tasks()
	for _, t := range tasks {
		r := c.reader()
		r.awaited(t)
		frames = append(frames, r.awaits(t.coroutine)...)
	}
	return frames
}

// takeValues reads the lines of variables, level by level: the program's own locals, its globals and the library's locals, then their children.
func (c *collection) takeValues(frames []frame) {
	var own, others []item
	namespaces := map[arch.Addr]bool{}
	for _, f := range frames {
		r := c.reader()
		parameters, locals := r.variables(f)
		if f.code.library {
			others = append(append(others, parameters...), locals...)
			continue
		}
		own = append(append(own, parameters...), locals...)
		if globals := r.frameRecord(f.addr).Pointer("f_globals"); !namespaces[globals] {
			namespaces[globals] = true
			others = append(others, r.globals(f)...)
		}
	}
	limit, printer := len(c.pages)+valuePages, c.printer(variable.Style{})
	isSpent := func() bool { return len(c.pages) > limit || len(c.seen) > valueLines }
	var level []variable.Parts
	keep := func(v variable.Variable) {
		if v.Parts != nil && !c.seen[v.Address] && v.Type != "module" && v.Type != "type" && v.Type != "function" {
			level = append(level, v.Parts)
		}
		c.seen[v.Address] = true
	}
	for _, next := range append(own, others...) {
		if !isSpent() && !c.seen[next.Value.addr] {
			keep(printer.Variable("", next.Value))
		}
	}
	for range 2 {
		parents := level
		level = nil
		for i := 0; i < len(parents) && !isSpent(); i++ {
			for _, child := range parents[i].Page(nil, 0, childrenTaken) {
				keep(child)
			}
		}
	}
}
