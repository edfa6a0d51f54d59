package tokio

import (
	"debug/elf"
	"fmt"
	"iter"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/plumbing"
	"cairn/engine/internal/debug/program"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/image/objfile"
	"cairn/engine/internal/stack"
	"cairn/engine/internal/values/pretty"
	"cairn/engine/internal/values/value"
)

// context is a thread-local of tokio's, which leads to the runtime or the LocalSet that a thread has entered.
type context struct {
	program.Object
	t *dwarf.Type
}

func (c context) of(r *Runtime, thread *stack.Thread) value.Value {
	addr, err := r.Program.Address(c.Object, thread.Registers)
	if err != nil {
		return r.Values().Missing(c.t, err)
	}
	return r.Values().At(addr, c.t)
}

// The modules that have them, as both of Rust's manglings spell those.
const (
	contextPath = "5tokio7runtime7context"
	localPath   = "5tokio4task5local"
)

// contexts finds those thread-locals. Each module that was built with tokio has its own.
func (r *Runtime) contexts() (found []context, err error) {
	for _, m := range r.Modules.All() {
		if !r.mayBeRust(m) {
			continue
		}
		before, usesTokio := len(found), false
		for _, table := range m.SymbolTables() {
			for symbol := range table.All(elf.STT_TLS) {
				path := contextPath
				if strings.Contains(symbol.Name, localPath+"7CURRENT") {
					path = localPath
				} else if !strings.Contains(symbol.Name, contextPath+"7CONTEXT") {
					continue
				}
				if t := r.typeOfLocal(m, table, symbol.Name, path); t != nil {
					found = append(found, context{program.Object{Module: m, Symbol: symbol}, t})
				}
				usesTokio = true
			}
		}
		if usesTokio && len(found) == before {
			err = fmt.Errorf("the tasks of tokio are not listed, as %s has no debug information for types: build it with debug = true", m.Name)
		}
	}
	return found, err
}

// mayBeRust spares other modules a search of their symbols. Rust's standard library always imports these two.
func (r *Runtime) mayBeRust(m *module.Module) bool {
	if plumbing.IsLibrary(m) {
		return false
	}
	binary := m.Binary()
	if binary == nil || binary.Segment(elf.PT_TLS) == nil {
		return false
	}
	static := m == r.Modules.Main() && binary.Segment(elf.PT_INTERP) == nil
	return static || binary.Mentions("_Unwind_Backtrace") && binary.Mentions("__cxa_thread_atexit_impl")
}

// storageNames are what releases of Rust call the storage of a thread-local.
var storageNames = []string{"__RUST_STD_INTERNAL_VAL", "VAL", "__KEY"}

// typeOfLocal finds the type of a thread-local's storage. It is mostly in a unit with functions of its module, which spares the index.
func (r *Runtime) typeOfLocal(m *module.Module, table *objfile.Symbols, symbol, path string) *dwarf.Type {
	data := r.Program.DWARF(m)
	symbol, _, _ = strings.Cut(symbol, ".llvm.")
	stem := slices.IndexFunc(storageNames, func(name string) bool { return strings.Contains(symbol, name) })
	if data == nil || stem < 0 {
		return nil
	}
	var searches []func(string) iter.Seq[dwarf.Entry]
	tried := map[*dwarf.Unit]bool{nil: true}
	for neighbour := range table.Prefixed("_ZN" + path) {
		if unit := data.UnitAt(neighbour.Addr); neighbour.Type == elf.STT_FUNC && !tried[unit] && len(tried) < 4 {
			tried[unit], searches = true, append(searches, unit.WithStem)
		}
	}
	for _, search := range append(searches, data.WithStem) {
		for e := range search(storageNames[stem]) {
			if e.LinkageName() == symbol && e.Type().Plain().Kind != dwarf.Void {
				return e.Type()
			}
		}
	}
	return nil
}

// addOwners adds the tasks of the runtime or the LocalSet that a value leads to. The path there has changed in most releases.
// It always goes through a few counted pointers, and ends in a type of the same name.
func (l *lister) addOwners(root value.Value) {
	const mostPointers = 3
	level := []value.Value{root}
	for range mostPointers + 1 {
		var next []value.Value
		found := false
		for _, start := range level {
			eachPart(start, func(v value.Value) bool {
				switch t := v.Type.Plain(); {
				case isNamed(t, "OwnedTasks"), isNamed(t, "LocalOwnedTasks"):
					l.addLists(v)
					found = true
					return false
				case t.Kind == dwarf.Pointer && isCounted(t.Elem()):
					if addr, err := v.Uint(); err == nil && addr != 0 && !l.seen[arch.Addr(addr)] {
						l.seen[arch.Addr(addr)], next = true, append(next, v.Deref())
						_, err = l.Memory.Pointer(arch.Addr(addr))
						l.fail(err)
					}
				}
				return true
			})
		}
		if found {
			return
		}
		level = next
	}
}

// isCounted tells what an Arc or an Rc of one of tokio's structs points to.
func isCounted(t *dwarf.Type) bool {
	counted := isNamed(t, "ArcInner") || isNamed(t, "RcInner") || isNamed(t, "RcBox")
	return counted && strings.Contains(t.Entry.Name(), "<tokio::")
}

func isNamed(t *dwarf.Type, stem string) bool {
	rest, found := strings.CutPrefix(t.Plain().Entry.Name(), stem)
	return found && (rest == "" || rest[0] == '<')
}

// eachPart visits a value and, where visit says so, the members within it. Of an enum it takes the case that is active.
func eachPart(v value.Value, visit func(value.Value) bool) { eachPartTo(dwarf.MaxNesting, v, visit) }

func eachPartTo(depth int, v value.Value, visit func(value.Value) bool) {
	if v.Err != nil || depth == 0 || !visit(v) {
		return
	}
	if _, variants := v.Type.Plain().Variants(); len(variants) > 0 {
		eachPartTo(depth-1, v.Variant(), visit)
		return
	}
	members := v.Type.Plain().Members()
	for i := range members {
		eachPartTo(depth-1, v.Field(&members[i]), visit)
	}
}

// addLists adds the tasks in an OwnedTasks, which is one list or, from 1.35, a slice of them.
func (l *lister) addLists(owned value.Value) {
	eachPart(owned, func(v value.Value) bool {
		switch {
		case isNamed(v.Type, "LinkedList"):
			l.addList(v.Member("head"))
		case v.Has("data_ptr"):
			shards := pretty.Of(v, false)
			if shards.Err != nil { // Its length may be anything.
				l.fail(shards.Err)
				break
			}
			for shard := range shards.Items(0) {
				l.addLists(shard.Value)
			}
		default:
			return true
		}
		return false
	})
}
