package python

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/runtimes/records"
)

// table has a column for each build, and a row for each member (offset:size, then bit:bits), struct (its size) and enumerator.
// The tests hold it against each version's headers, and write it with -update.
//
//go:embed layouts.txt
var table string

// version is a release of CPython.
type version struct {
	minor        int
	freeThreaded bool
}

func (v version) String() string {
	if v.freeThreaded {
		return fmt.Sprintf("3.%dt", v.minor)
	}
	return fmt.Sprintf("3.%d", v.minor)
}

// word is the size of a pointer in all the builds that the table describes.
const word = 8

type memberKey struct{ structure, path string }

// layout describes the structs of one build.
type layout struct {
	version
	members   map[memberKey]records.Member
	constants map[string]int64 // Enumerators, and the sizes of structs.
}

// layoutOf takes a version's column from the table, or gives nil.
func layoutOf(v version) *layout {
	heading, rows, _ := strings.Cut(table, "\n")
	column := slices.Index(strings.Fields(heading), v.String())
	if column < 0 {
		return nil
	}
	l := &layout{v, map[memberKey]records.Member{}, map[string]int64{}}
	for row := range strings.Lines(rows) {
		cells := strings.Fields(row)
		structure, path, isMember := strings.Cut(cells[0], ".")
		switch cell := cells[column]; {
		case cell == "-":
		case isMember:
			var numbers [4]uint64
			for i, digits := range strings.Split(cell, ":") {
				numbers[i], _ = strconv.ParseUint(digits, 10, 64)
			}
			l.members[memberKey{structure, path}] = records.Member{Offset: numbers[0], Size: numbers[1], BitOffset: numbers[2], Bits: numbers[3]}
		default:
			l.constants[structure], _ = strconv.ParseInt(cell, 10, 64)
		}
	}
	l.addPrivate()
	return l
}

// addPrivate adds the structs that no header has. Each is a run of words.
func (l *layout) addPrivate() {
	add := func(structure string, start int64, members ...string) {
		for i, path := range members {
			l.members[memberKey{structure, path}] = records.Member{Offset: uint64(start) + uint64(i)*word, Size: word}
		}
	}
	object := l.constants["PyObject"]
	add("deque", l.constants["PyVarObject"], "leftblock", "rightblock", "leftindex", "rightindex", "state", "maxlen")
	add("odict", l.constants["PyDictObject"], "od_first")
	add("odictnode", 0, "key", "hash", "next")
	add("lock", object, "lock", "owner", "count") // The last two are an RLock's.
	add("wrapper", object, "wrapped")             // Cells, proxies and the awaitables that stand for a coroutine.
	add("range", object, "start", "stop", "step")
	add("ndarray", object, "data", "nd", "dimensions", "strides", "base", "descr")
	if l.minor < 11 {
		add("PyDictKeysObject", 0, "dk_refcnt", "dk_size", "dk_lookup", "dk_usable", "dk_nentries", "dk_indices")
	}
}

// Member is for records.Layouts.
func (l *layout) Member(structure, path string) (records.Member, error) {
	m, known := l.members[memberKey{structure, path}]
	if !known {
		return m, fmt.Errorf("the %s of Python %v has no %s", structure, l.version, path)
	}
	return m, nil
}

// SizeOf is for records.Layouts.
func (l *layout) SizeOf(structure string) (uint64, error) {
	size, known := l.constants[structure]
	if !known {
		return 0, fmt.Errorf("there is no %s in Python %v", structure, l.version)
	}
	return uint64(size), nil
}

func (l *layout) has(structure, path string) bool {
	_, known := l.members[memberKey{structure, path}]
	return known
}

func (l *layout) offset(structure, path string) arch.Addr {
	return arch.Addr(l.members[memberKey{structure, path}].Offset)
}

// described ties members to their entries in the _Py_DebugOffsets with which _PyRuntime begins from 3.13 on.
// The interpreter's private state moves between patch releases, and so is taken from there. All else must agree with the table.
var described = [...]struct {
	entry, structure, path string
	moves                  bool
}{
	{"runtime_state.interpreters_head", "_PyRuntimeState", "interpreters.head", true},
	{"interpreter_state.id", "PyInterpreterState", "id", true},
	{"interpreter_state.next", "PyInterpreterState", "next", true},
	{"interpreter_state.threads_head", "PyInterpreterState", "threads.head", true},
	{"interpreter_state.imports_modules", "PyInterpreterState", "imports.modules", true},
	{"interpreter_state.ceval_gil", "PyInterpreterState", "ceval.gil", true},
	{"interpreter_state.gc", "PyInterpreterState", "gc", true},
	{"gc.collecting", "_gc_runtime_state", "collecting", true},
	{"thread_state.next", "PyThreadState", "next", false},
	{"thread_state.current_frame", "PyThreadState", "current_frame", false},
	{"thread_state.thread_id", "PyThreadState", "thread_id", false},
	{"thread_state.native_thread_id", "PyThreadState", "native_thread_id", false},
	{"thread_state.datastack_chunk", "PyThreadState", "datastack_chunk", false},
	{"interpreter_frame.localsplus", "_PyInterpreterFrame", "localsplus", false},
	{"interpreter_frame.instr_ptr", "_PyInterpreterFrame", "instr_ptr", false},
	{"interpreter_frame.owner", "_PyInterpreterFrame", "owner", false},
	{"code_object.linetable", "PyCodeObject", "co_linetable", false},
	{"code_object.co_code_adaptive", "PyCodeObject", "co_code_adaptive", false},
	{"pyobject.ob_type", "PyObject", "ob_type", false},
	{"type_object.tp_flags", "PyTypeObject", "tp_flags", false},
	{"dict_object.ma_values", "PyDictObject", "ma_values", false},
}

// adopt takes what a runtime says of itself, and fails if the table is not true of it.
func (l *layout) adopt(offsets records.Record) error {
	for _, d := range described {
		key, stated := memberKey{d.structure, d.path}, offsets.Uint(d.entry)
		member := l.members[key]
		if !d.moves && stated != member.Offset && offsets.Reader.Err == nil {
			return fmt.Errorf("its %s is not laid out as in other builds of that version", d.structure)
		}
		member.Offset = stated
		l.members[key] = member
	}
	return offsets.Reader.Err
}
