package python

import (
	"cmp"
	"debug/elf"
	"path"
	"slices"
	"sort"
	"strings"

	"cairn/engine/internal/image/objfile"
	"cairn/engine/internal/stack"
)

// Role is for stack.Owner.
func (p *Runtime) Role(place *stack.Place) stack.Role {
	in, m := p.interpreter(), place.Module
	switch {
	case m == nil:
	case in == nil:
		if place.Function == "_PyEval_EvalFrameDefault" && len(p.Problems()) == 0 {
			p.report("Only the native frames of the Python in %s are shown: Cairn looks for its symbols in the program and in libpython.", m.Name)
		}
	case isStock(m.Name) && (m == in.module || m == p.target.Modules.Main()):
		return stack.Machinery
	case m == in.module && p.isLinkedIn(m.Bias.ToFile(place.PC.Within())):
		return stack.Machinery
	case strings.Contains(m.Path, "/lib-dynload/"), strings.HasPrefix(m.Name, "libffi"):
		return stack.Library
	}
	return stack.Foreign
}

// isStock reports whether a file is the interpreter alone, and no program that has it linked in.
func isStock(name string) bool {
	name = strings.TrimPrefix(path.Base(name), "platform-")
	return strings.HasPrefix(name, "python") || strings.HasPrefix(name, "libpython")
}

// isLinkedIn tells the interpreter's code from that of a program into which it is linked.
// The linker keeps an archive's code together, so that is in one of Python's public functions, or between two.
func (p *Runtime) isLinkedIn(addr objfile.Addr) bool {
	public := p.public.Get(func() (public []objfile.Symbol) {
		for symbol := range p.interpreter().module.Binary().Symbols().All(elf.STT_FUNC) {
			if !symbol.Local {
				public = append(public, symbol)
			}
		}
		slices.SortFunc(public, func(a, b objfile.Symbol) int { return cmp.Compare(a.Addr, b.Addr) })
		return public
	})
	isPythons := func(i int) bool {
		return i >= 0 && i < len(public) && strings.HasPrefix(strings.TrimPrefix(public[i].Name, "_"), "Py")
	}
	next := sort.Search(len(public), func(i int) bool { return public[i].Addr > addr })
	return isPythons(next-1) && (isPythons(next) || addr < public[next-1].Addr+objfile.Addr(public[next-1].Size))
}
