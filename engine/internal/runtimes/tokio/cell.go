package tokio

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/value"
)

// The bits of a task's state (runtime/task/state.rs).
const (
	running  = 1
	complete = 2
	notified = 4
)

const suspended = "suspended"

var errUnknownLayout = errors.New("this release lays its tasks out in a way that Cairn does not know")

// cellLayout is where the tasks with one type of future keep what is read of them, as offsets from the header.
type cellLayout struct {
	state, next, id, stage arch.Addr // id is zero in the first releases, which have none.
	stageType              *dwarf.Type
	err                    error
}

// addList adds the tasks in a linked list.
func (l *lister) addList(head value.Value) {
	start, _ := head.Address()
	task, err := l.Memory.Pointer(start)
	header := headerType(head.Type)
	for err == nil && task != 0 && !l.seen[task] {
		l.seen[task] = true
		layout := l.layoutOf(task, header)
		err = layout.err
		if err == nil {
			l.addTask(task, layout)
			task, err = l.Memory.Pointer(task + layout.next)
		}
	}
	l.fail(err)
}

// headerType finds Header in a type such as Option<NonNull<Header>>.
func headerType(t *dwarf.Type) *dwarf.Type {
	for range dwarf.MaxNesting {
		t = t.Plain()
		_, variants := t.Variants()
		switch members := t.Members(); {
		case isNamed(t, "Header"):
			return t
		case t.Kind == dwarf.Pointer:
			t = t.Elem()
		case len(variants) > 0:
			t = variants[len(variants)-1].Type
		case len(members) > 0:
			t = members[0].Type
		default:
			return dwarf.VoidType
		}
	}
	return dwarf.VoidType
}

func (l *lister) addTask(task arch.Addr, layout *cellLayout) {
	e := &entry{id: l.idOf(task, layout), state: suspended}
	l.lastID = max(l.lastID, e.id)
	state, err := l.Memory.Pointer(task + layout.state)
	l.fail(err)
	if err != nil || state&(running|complete) != 0 { // One that is being polled is on its thread's stack.
		return
	}
	stage := l.Values().At(task+layout.stage, layout.stageType).Variant()
	l.fail(stage.Err)
	if !isNamed(stage.Type, "Running") {
		return
	}
	future := stage.Member("__0")
	w := l.walkFrom(future)
	e.chain = w.chain
	if state&notified != 0 {
		e.state = "ready"
	}
	if len(e.chain.frames) == 0 {
		e.chain.standIn = l.futureOf(future.Type).Site
	} else if !e.chain.frames[0].started {
		e.state = "not started"
	}
	l.add(e, w)
}

func (r *Runtime) idOf(task arch.Addr, layout *cellLayout) int {
	if layout.id == 0 {
		return 0
	}
	id, _ := r.Memory.Uint(task+layout.id, 8)
	return int(id)
}

// layoutOf finds a task's type by the poll function in its table, which has an instance for each type of future.
func (r *Runtime) layoutOf(task arch.Addr, header *dwarf.Type) *cellLayout {
	table := r.Values().At(task, header).Member("vtable")
	addr, err := table.Uint()
	if err != nil {
		return &cellLayout{err: err}
	}
	return r.cells.Get(arch.Addr(addr), func() *cellLayout {
		poll, err := table.Deref().Member("poll").Uint()
		if err != nil {
			return &cellLayout{err: err}
		}
		cell := r.cellType(arch.Addr(poll))
		if cell == nil {
			return &cellLayout{err: fmt.Errorf("the debug information lacks the type of the task at %v", task)}
		}
		return layOut(r.Values().At(task, cell))
	})
}

func (r *Runtime) cellType(poll arch.Addr) *dwarf.Type {
	code := r.Program.CodeAt(poll)
	if code.Function.Function == nil {
		return nil
	}
	arguments, isPoll := strings.CutPrefix(code.Name(), "poll<")
	if !isPoll {
		return nil
	}
	for _, entries := range []iter.Seq[dwarf.Entry]{code.Declaration().Unit.WithStem("Cell"), code.Unit.Data().WithStem("Cell")} {
		for e := range entries {
			if e.IsAggregate() && e.Name() == "Cell<"+arguments {
				return e.AsType()
			}
		}
	}
	return nil
}

func layOut(cell value.Value) *cellLayout {
	layout := &cellLayout{}
	first := func(within value.Value, wanted func(value.Value) bool) (found value.Value) {
		found = cell.Missing(dwarf.VoidType, errUnknownLayout)
		eachPart(within, func(v value.Value) bool {
			if found.Err != nil && wanted(v) {
				found = v
			}
			return found.Err != nil
		})
		return found
	}
	links := cell.Member("trailer", "owned")
	if links.Err != nil {
		links = cell.Member("header", "owned")
	}
	state := cell.Member("header", "state")
	next := first(links, func(v value.Value) bool { return v.Has("next") }).Member("next")
	stage := first(cell.Member("core", "stage"), func(v value.Value) bool { return isNamed(v.Type, "Stage") })
	if cmp.Or(state.Err, next.Err, stage.Err) != nil {
		return &cellLayout{err: errUnknownLayout}
	}
	offset := func(part value.Value) arch.Addr { return arch.Addr(cell.OffsetOf(part)) }
	layout.state, layout.next, layout.stage, layout.stageType = offset(state), offset(next), offset(stage), stage.Type
	if id := cell.Member("core", "task_id"); id.Err == nil {
		layout.id = offset(id)
	}
	return layout
}
