// Package python reads CPython 3.9 to 3.15 with no debug information: its frames, objects, threads, locks and asyncio tasks.
//
// A heap reads objects from memory alone, by the layouts of its version. A Runtime ties that to a target's threads.
package python

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/image/objfile"
	"cairn/engine/internal/stack"
	"cairn/engine/internal/values/variable"
)

// Runtime is the CPython in a target, if there is one.
type Runtime struct {
	target  *stack.Target
	found   lazy.Value[*interpreter]
	threads lazy.Value[*census]
	waits   lazy.Map[*stack.Thread, wait]
	waiters lazy.Value[map[arch.Addr][]int]
	public  lazy.Value[[]objfile.Symbol] // The functions of a program that has Python linked in, by address.
	cold    lazy.Map[arch.Addr, bool]

	mutex    sync.Mutex
	problems []string
}

// interpreter is a target's CPython.
type interpreter struct {
	*heap
	module *module.Module
}

// Open is for runtimes.Plugin.
func Open(t *stack.Target) stack.Runtime { return &Runtime{target: t} }

// interpreter gives the one that can be read, or nil.
func (p *Runtime) interpreter() *interpreter {
	return p.found.Get(func() *interpreter {
		main := p.target.Modules.Main()
		for _, m := range p.target.Modules.All() {
			if m != main && !strings.HasPrefix(m.Name, "libpython") {
				continue
			}
			if found, isPython := p.interpreterIn(m); isPython {
				return found
			}
		}
		return nil
	})
}

func (p *Runtime) interpreterIn(m *module.Module) (found *interpreter, isPython bool) {
	e, isPython := exportsOf(m.Binary(), m.Bias)
	if !isPython {
		return nil, false
	}
	h, err := recognise(p.target.Memory, e)
	if err != nil {
		p.report("Only the native frames of the Python in %s are shown: %v.", m.Name, err)
		return nil, true
	}
	return &interpreter{h, m}, true
}

func (p *Runtime) report(format string, args ...any) {
	const most = 20
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if problem := fmt.Sprintf(format, args...); !slices.Contains(p.problems, problem) && len(p.problems) < most {
		p.problems = append(p.problems, problem)
	}
}

// Problems is for stack.Runtime.
func (p *Runtime) Problems() []string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Sorted(slices.Values(p.problems))
}

// Object is for value.Foreign.
func (p *Runtime) Object(addr arch.Addr, pointee *dwarf.Type, style variable.Style) (shown variable.Variable, known bool) {
	in := p.interpreter()
	if in == nil || pointee.Plain().QualifiedName() != "_object" {
		return shown, false
	}
	shown = in.show("", value{addr: addr}, style)
	return shown, shown.Unavailable == ""
}
