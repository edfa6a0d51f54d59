// Package hotspot reads Java out of the HotSpot virtual machine, as it runs with no flags and no debug information.
// libjvm exports the offsets of its own structs for such readers. What those leave out is known here for the releases 17, 21 and 25.
package hotspot

import (
	"path"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/image/locate"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/runtimes/jit"
	"cairn/engine/internal/stack"
)

// Runtime is the JVM of one snapshot, if it has one.
type Runtime struct {
	jit.Host
	module  *module.Module // libjvm.
	archive *archive       // Nil where there is none. It is set with the vm.

	recognised lazy.Value[*vm]
	threads    lazy.Value[*roster]
	suspended  lazy.Value[*taskList]
}

// Open is for runtimes.Plugin.
func Open(t *stack.Target) stack.Runtime {
	for _, m := range t.Modules.All() {
		if m.Name == "libjvm.so" {
			return &Runtime{Host: jit.Host{Target: t}, module: m}
		}
	}
	return absent{}
}

// absent has none of a runtime's parts, and so costs other programs nothing.
type absent struct{}

func (absent) Problems() []string { return nil }

// vm gives nil where the JVM is not recognised.
func (rt *Runtime) vm() *vm {
	return rt.recognised.Get(func() *vm {
		const lacking = "Java's frames and threads are not shown, as %v."
		rt.module.Need()
		file := rt.module.Binary()
		if file == nil {
			rt.Report(lacking, "libjvm.so is missing")
			return nil
		}
		described := exportsOf(file, rt.module.Bias)
		if len(described) == 0 {
			rt.Report(lacking, "this libjvm.so does not describe itself as HotSpot does")
			return nil
		}
		v, err := newVM(rt.withArchives(), described)
		if err != nil {
			rt.Report(lacking, err)
			return nil
		}
		rt.archive = v.reader().readArchive()
		switch {
		case v.heap.unfollowable != nil:
			rt.Report("Java's objects, thread names, virtual threads and java.util.concurrent's locks are not shown: %v.", v.heap.unfollowable)
		case v.heap.moving:
			rt.Report("Java's objects, virtual threads and java.util.concurrent's locks are not shown, as %v at that moment.", errMoving)
		}
		if err := v.javaThreads().err; err != nil {
			rt.Report("Some of Java's threads are not known: %v.", err)
		}
		return v
	})
}

// Role is for stack.Owner. The JDK's native libraries lie in the folder above libjvm's.
func (rt *Runtime) Role(p *stack.Place) stack.Role {
	if p.Module == nil {
		return stack.Foreign
	}
	libraries := path.Dir(path.Dir(locate.Undeleted(rt.module.Path)))
	switch {
	case p.Module == rt.module, p.Module.Name == "libjli.so":
		return stack.Machinery
	case path.Dir(p.Module.Path) == libraries, strings.HasPrefix(p.Module.Path, path.Dir(libraries)+"/bin/") && p.Module == rt.Modules.Main():
		return stack.Library
	}
	return stack.Foreign
}

// roster ties the runtime's threads to the kernel's.
type roster struct {
	java     map[*stack.Thread]*javaThread
	kernel   map[*javaThread]*stack.Thread
	inflated map[*javaThread][]arch.Addr // The objects whose ObjectMonitors each holds.
}

func (rt *Runtime) roster() *roster {
	return rt.threads.Get(func() *roster {
		all := &roster{map[*stack.Thread]*javaThread{}, map[*javaThread]*stack.Thread{}, map[*javaThread][]arch.Addr{}}
		v := rt.vm()
		if v == nil {
			return all
		}
		for _, t := range rt.Threads {
			sp, _ := t.Registers.Word(rt.Arch.SP)
			if own := v.javaThreads().onStack(arch.Addr(sp)); own != nil {
				all.java[t], all.kernel[own] = own, t
			}
		}
		for _, monitor := range v.monitors().all {
			if holder := v.ownerOf(monitor); holder.strand != nil {
				all.inflated[holder.on] = append(all.inflated[holder.on], v.monitors().objects[monitor])
			}
		}
		return all
	})
}

// javaThreadOf gives nil for a task, and for a thread that runs no Java.
func (rt *Runtime) javaThreadOf(t *stack.Thread) *javaThread { return rt.roster().java[t] }

func virtualOf(t *stack.Thread) *virtualThread {
	if t.Task == nil {
		return nil
	}
	virtual, _ := t.Task.Record.(*virtualThread)
	return virtual
}

// frozenOf gives the parts of a stack that lie in the heap.
func (rt *Runtime) frozenOf(t *stack.Thread) []chunk {
	virtual := virtualOf(t)
	if own := rt.javaThreadOf(t); own != nil {
		virtual = own.virtual
	}
	if virtual == nil {
		return nil
	}
	return virtual.frozen
}

// Name is for stack.Namer.
func (rt *Runtime) Name(t *stack.Thread) string {
	if own := rt.javaThreadOf(t); own != nil {
		return own.name
	}
	return ""
}

// State is for stack.Stater.
func (rt *Runtime) State(t *stack.Thread) string {
	if own := rt.javaThreadOf(t); own != nil {
		return own.state()
	}
	return ""
}
