package coroutine

import (
	stddwarf "debug/dwarf"
	"slices"
	"strconv"
	"strings"

	"cairn/engine/internal/debug/dwarf"
)

// describeGCC reads the struct that the actor's parameter points to. The parameters have their own names there.
// A local has two numbers behind its name, and is also a variable of the actor, which gives its line.
func (f *function) describeGCC(l *layout) {
	parameters := l.code.Parameters()
	if len(parameters) != 1 || parameters[0].Type().Plain().Kind != dwarf.Pointer {
		return
	}
	t, err := f.Values().Whole(parameters[0].Type().Plain().Elem())
	if err != nil {
		return
	}
	l.frameType, l.size, l.lastLine = t, t.Size(), t.Plain().Entry.Declared().Number
	var locals []slot
	actor := l.code.Entry
	if origin := actor.Attr(stddwarf.AttrAbstractOrigin).Entry(); origin.Valid() {
		actor = origin
	}
	eachVariable(actor, dwarf.Entry{}, 0, func(variable, _ dwarf.Entry) {
		if !variable.Artificial() {
			locals = append(locals, slot{Entry: variable})
		}
	})
	for _, m := range t.Plain().Members() {
		name, block, isLocal := withoutNumbers(m.Name)
		l.nests = append(l.nests, block)
		switch {
		case m.Name == "_Coro_promise":
			f.setPromise(l, m.Type)
		case m.Name == "_Coro_resume_index":
			l.index = m
		case strings.HasPrefix(m.Name, "_Coro_"):
		case l.index.Type == nil: // The parameters come before it.
			l.slots = append(l.slots, slot{name: m.Name, t: m.Type, offset: m.Offset, parameter: true})
		case isAwaiter(name):
			l.awaiters = append(l.awaiters, m)
		case isLocal:
			if i := slices.IndexFunc(locals, func(s slot) bool { return s.Name() == name }); i >= 0 {
				l.slots = append(l.slots, slot{Entry: locals[i].Entry, name: name, t: m.Type, offset: m.Offset, nest: block})
				locals = slices.Delete(locals, i, i+1)
			}
		}
	}
}

// nest is a block of a function: how deep it lies, and its place among all in the order of the source.
type nest struct{ depth, serial int }

// withoutNumbers takes the block off the name of a local, as in total_1_2.
func withoutNumbers(member string) (name string, block nest, had bool) {
	name = member
	for _, number := range []*int{&block.serial, &block.depth} {
		cut := strings.TrimRight(name, digits)
		*number, _ = strconv.Atoi(name[len(cut):])
		name, had = strings.CutSuffix(cut, "_")
		if !had {
			return member, nest{}, false
		}
	}
	return name, block, true
}

// encloses reports whether a block is still open at an await: none as shallow has begun since.
func (l *layout) encloses(block nest, awaiter *dwarf.Member) bool {
	_, inner, _ := withoutNumbers(awaiter.Name)
	return block.serial <= inner.serial && !slices.ContainsFunc(l.nests, func(other nest) bool {
		return other.serial > block.serial && other.serial <= inner.serial && other.depth <= block.depth
	})
}

const digits = "0123456789"

// isAwaiter tells the objects of co_await and co_yield, which are named Aw0, Yd1 and so on.
func isAwaiter(name string) bool {
	stem := strings.TrimRight(name, digits)
	return stem != name && (stem == "Aw" || stem == "Yd")
}
