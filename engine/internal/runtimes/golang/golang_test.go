package golang_test

import (
	"bytes"
	"debug/dwarf"
	"debug/elf"
	"encoding/binary"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"cairn/engine"
	"cairn/engine/internal/runtimes/golang"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

// plain keeps every variable of the program itself.
const plain = "go build -gcflags=-N"

func goroutines(t *testing.T, s *engine.Snapshot) []*engine.Thread {
	t.Helper()
	list, err := s.Goroutines()
	if err != nil {
		t.Fatal(err)
	}
	for _, thread := range append(list, s.Threads()...) {
		// A thread that happens to be switching stacks, as one in clone is, says so.
		if why := thread.Stack().StoppedEarly; why != "" && why != "the thread is between two stacks" {
			t.Errorf("%d: %s", thread.ID, inspect.Functions(thread))
		}
	}
	return list
}

func crash(t *testing.T, command ...string) *engine.Snapshot {
	t.Setenv("GOTRACEBACK", "crash")
	return inspect.Open(t, lab.Dump(t, command...), engine.Options{})
}

func checkWaiters(t *testing.T, s *engine.Snapshot) {
	t.Helper()
	var waiters []*engine.Thread
	for _, g := range goroutines(t, s) {
		if strings.Contains(inspect.Functions(g), "main.wait") {
			waiters = append(waiters, g)
		}
	}
	if len(waiters) != 20 || waiters[0].Stack().Key() != waiters[19].Stack().Key() {
		t.Fatalf("%d goroutines wait", len(waiters))
	}
	inspect.Contains(t, waiters[0].State, "chan receive")
	inspect.Contains(t, waiters[0].Note, "created by main.main.func1 at orders.go:", `tenant="north"`)
	frame := inspect.Frame(t, waiters[19:], "main.wait")
	for path, want := range map[string]string{
		"o/Next/Next": "nil", "o/Items/[99]": `"rice"`, `o/Stock/["tea"]`: "5", "o/Extra/data/s": `"late"`, "o/Extra": `interface {}(*errors.errorString) *{s: "late"}`, "in/dataqsiz": "3", "note": `"long long`,
	} {
		inspect.Contains(t, path+" = "+inspect.Value(frame, path), " = "+want)
	}
	inspect.Contains(t, frame.Evaluate("o.Next.ID - o.ID + len(o.Items)").Text, "200")
	inspect.Contains(t, frame.Styled(engine.Style{Hex: true}).Evaluate("uint64(1<<63 + 255)").Text, "0x80000000000000ff")
	if whole, err := frame.Parameters()[2].WholeText(); len(whole) != 500 {
		t.Errorf("the note has %d bytes: %v", len(whole), err)
	}
}

func TestCore(t *testing.T) {
	exe := lab.Build(t, "golang/orders.go", plain)
	s := crash(t, exe, "nil")
	checkWaiters(t, s)
	first := goroutines(t, s)[0]
	frame := first.Stack().Frame(first.Stack().Focus())
	inspect.Contains(t, []any{first.Crashed, frame.Function, frame.Line, inspect.Value(frame, "o/ID")}, "[true main.total 33 7]")
	inspect.Contains(t, inspect.Value(inspect.Frame(t, s.Threads(), "main.total"), "o/ID"), "7")
	inspect.Contains(t, s.Findings(), "panic", "nil pointer dereference")
	inspect.Contains(t, crash(t, exe, "error").Findings(), "order 7 is lost")
	inspect.Contains(t, crash(t, exe, "fatal").Findings(), "unlock of unlocked mutex")
}

// The runtime is optimised, and its signal handler's frames all have the number of the signal, or no value.
func TestLostRegistersGiveNoValue(t *testing.T) {
	stack, known := crash(t, lab.Build(t, "golang/orders.go", "go build"), "nil").Threads()[0].Stack(), 0
	for i := range stack.Len() {
		for _, v := range stack.Frame(i).Parameters() {
			if sum := stack.Frame(i).Evaluate("sig + 1"); v.Name == "sig" && v.Number == "6" && sum.Number == "7" {
				known++
			} else if v.Name == "sig" && (v.Unavailable == "" || sum.Unavailable == "") {
				t.Errorf("%s: %+v, %+v", stack.Place(i).Function, v, sum)
			}
		}
	}
	if known == 0 {
		t.Error("no frame has the signal")
	}
}

func TestInterfaceInPieces(t *testing.T) {
	frame := inspect.Frame(t, goroutines(t, crash(t, lab.Build(t, "golang/pieces.go", "go build"))), "main.fail")
	for i := range frame.Stack.Len() { // What was read before must not matter.
		for _, read := range []func() []*engine.Variable{frame.Stack.Frame(i).Parameters, frame.Stack.Frame(i).Locals} {
			read()
			inspect.Contains(t, inspect.Value(frame, "cause"), `*{s: "late"}`)
		}
	}
}

// The debug information is checked side by side, and then all goroutines are read at once.
func TestConcurrentFirstOpen(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	s := crash(t, lab.Build(t, "golang/orders.go", plain), "nil")
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() { checkWaiters(t, s) })
	}
	readers.Wait()
}

// Each kind of damage would make Delve panic on a goroutine of its own, loop for ever, or ask for more memory than there is.
func TestDamagedDebugInformation(t *testing.T) {
	exe := lab.Build(t, "golang/orders.go", "go build -ldflags=-compressdwarf=false")
	t.Setenv("GOTRACEBACK", "crash")
	core := lab.Dump(t, exe, "nil")
	original, _ := os.ReadFile(exe)
	file, _ := elf.NewFile(bytes.NewReader(original))
	debug, _ := file.DWARF()
	first := func(tag dwarf.Tag, attribute dwarf.Attr) *dwarf.Entry {
		for reader := debug.Reader(); ; {
			if e, _ := reader.Next(); e.Tag == tag && e.Val(attribute) != nil {
				return e
			}
		}
	}
	// redirect makes an entry refer to itself, or so many bytes into itself.
	redirect := func(tag dwarf.Tag, attribute dwarf.Attr, into dwarf.Offset) func([]byte) {
		return func(info []byte) {
			e := first(tag, attribute)
			at := bytes.Index(info[e.Offset:], binary.LittleEndian.AppendUint32(nil, uint32(e.Val(attribute).(dwarf.Offset))))
			binary.LittleEndian.PutUint32(info[int(e.Offset)+at:], uint32(e.Offset+into))
		}
	}
	const vast = "\xff\xff\xff\xff\xff\x7f"
	for _, damage := range []struct {
		section, want string
		apply         func([]byte)
	}{
		{".debug_info", "", func(info []byte) { copy(info[5000:], bytes.Repeat([]byte{0x7f}, 200)) }},
		{".debug_info", "circle", redirect(dwarf.TagTypedef, dwarf.AttrType, 0)},
		{".debug_info", "circle", redirect(dwarf.TagFormalParameter, dwarf.AttrAbstractOrigin, 0)},
		{".debug_info", "middle of another", redirect(dwarf.TagMember, dwarf.AttrType, 1)},
		{".debug_line", "line table", func(lines []byte) { copy(lines[17+int(lines[17])+3:], vast) }}, // The count of folders.
		{".debug_loclists", "no likely size", func(lists []byte) {
			copy(lists[bytes.Index(lists, []byte("\x06\x50\x93\x08\x53\x93\x08"))+1:], "\x93"+vast[1:])
		}},
	} {
		contents := bytes.Clone(original)
		damage.apply(contents[file.Section(damage.section).Offset:])
		damaged := filepath.Join(t.TempDir(), "orders")
		_ = os.WriteFile(damaged, contents, 0o700)
		s := inspect.Open(t, core, engine.Options{Executable: damaged})
		inspect.Contains(t, inspect.Functions(s.Threads()[0]), "main.total")
		waiter := inspect.Frame(t, goroutines(t, s), "main.wait")
		if problems := s.Problems(); problems != nil {
			t.Errorf("stacks have read the debug information: %s", problems)
		}
		waiter.Parameters()
		inspect.Contains(t, s.Problems(), "Go values are missing: the debug information of orders is damaged", damage.want)
	}
}

func TestChannelThatHoldsItself(t *testing.T) {
	frame := inspect.Frame(t, crash(t, lab.Build(t, "golang/orders.go", plain), "ring").Threads(), "main.main")
	inspect.Contains(t, frame.Evaluate("main.loop").Unavailable, "circle")
	inspect.Contains(t, frame.Evaluate("in").Text, "0/3")
}

func TestMissingMemoryIsNotNil(t *testing.T) {
	frame := inspect.Frame(t, crash(t, lab.Build(t, "golang/orders.go", plain), "nil").Threads(), "main.main")
	for _, kind := range []string{"error", "map[string]int", "chan int"} {
		if v := frame.Evaluate(`*(*"` + kind + `")(0x1000)`); !strings.Contains(v.Unavailable, "0x1000") {
			t.Errorf("got %+v", v)
		}
	}
	if v := frame.Evaluate("*(*main.order)(0x1000)"); strings.Contains(v.Text, "nil") {
		t.Errorf("got %+v", v)
	}
}

func TestLive(t *testing.T) {
	exe := lab.Build(t, "golang/orders.go", plain+" -buildmode=pie")
	for _, size := range []string{"small", "large"} {
		s := inspect.Attach(t, lab.Start(t, exe, size).PID, engine.Options{})
		checkWaiters(t, s)
		if s.Partial() != (size == "large") || s.Partial() != (s.Uncaptured() != "") {
			t.Errorf("%s: partial is %v, and it lacks %q", size, s.Partial(), s.Uncaptured())
		}
		core := filepath.Join(t.TempDir(), "core")
		if err := s.Save(t.Context(), core, false); err != nil {
			t.Fatal(err)
		}
		checkWaiters(t, inspect.Open(t, core, engine.Options{}))
	}
}

func TestStacksRunThroughC(t *testing.T) {
	t.Setenv("CGO_ENABLED", "1")
	t.Setenv("CGO_CFLAGS", "-g -O0")
	bare := crash(t, lab.Build(t, "golang/mixed.go", stripped), "crash")
	inspect.Match(t, "the stripped stack", inspect.Functions(goroutines(t, bare)[0]), "...main.compareInGo...main.compareInGo...main.main runtime.main runtime.goexit")
	exe := lab.Build(t, "golang/mixed.go", plain)
	const callback = `main.compareInGo .*runtime.cgocallback crosscall2 compareInGo compare .*sort_in_c .*runtime.asmcgocall runtime.cgocall .*`
	whole := regexp.MustCompile(callback + callback + `main.main runtime.main runtime.goexit$`)
	for mode, s := range map[string]*engine.Snapshot{"crash": crash(t, exe, "crash"), "wait": inspect.Attach(t, lab.Start(t, exe, "wait").PID, engine.Options{})} {
		list := goroutines(t, s)
		if got := inspect.Functions(list[0]); !whole.MatchString(got) {
			t.Errorf("%s: %s", mode, got)
		}
		inspect.Contains(t, inspect.Value(inspect.Frame(t, list, "sort_in_c"), "depth")+inspect.Value(inspect.Frame(t, list, "main.compareInGo"), "depth"), "22")
		if mode == "crash" {
			inspect.Contains(t, inspect.Value(inspect.Frame(t, list, "crash_in_c"), "code"), "42")
		}
	}
}

func TestStrippedProgram(t *testing.T) {
	exe := lab.Build(t, "golang/orders.go", stripped)
	s := crash(t, exe, "nil")
	inspect.Contains(t, s.Problems(), "Go values are missing: orders has no debug information")
	inspect.Contains(t, s.Findings(), "nil pointer dereference")
	inspect.Contains(t, inspect.Functions(s.Threads()[0]), "runtime.gopanic", "main.total main.main runtime.main runtime.goexit")
	s = inspect.Attach(t, lab.Start(t, exe, "large").PID, engine.Options{})
	waiter := inspect.Frame(t, goroutines(t, s), "main.wait").Stack.Thread
	inspect.Contains(t, []any{s.Partial(), waiter.State, waiter.Note}, "true chan receive created by main.main.func1", `tenant="north"`)
}

func TestStacksBeyondTheBudgetAreWhole(t *testing.T) {
	s := inspect.Attach(t, lab.Start(t, lab.Build(t, "golang/crowd.go", "go build"), "140000", "wait").PID, engine.Options{})
	list, err := s.Goroutines()
	cut := slices.IndexFunc(list, func(g *engine.Thread) bool { return strings.Contains(g.Stack().StoppedEarly, "not captured") })
	if len(list) < 140_000 || err != nil || cut >= 0 {
		t.Errorf("%d goroutines, of which the first to be cut is number %d: %v", len(list), cut, err)
	}
}

// So many frames are read that further copies of Delve are loaded.
func TestValuesSideBySide(t *testing.T) {
	const count, readers = 3000, 4
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(readers))
	s := inspect.Attach(t, lab.Start(t, lab.Build(t, "golang/crowd.go", "go build"), strconv.Itoa(count), "wait").PID, engine.Options{})
	list := goroutines(t, s)
	var met [count]atomic.Int32
	var running sync.WaitGroup
	for share := range slices.Chunk(list, 1+len(list)/readers) {
		running.Go(func() {
			for _, g := range share {
				for stack, i := g.Stack(), 0; i < stack.Len(); i++ {
					if parameters := stack.Frame(i).Parameters(); stack.Place(i).Function == "main.wait" && stack.Place(i).Line == 19 {
						id, _ := strconv.Atoi(parameters[0].Children(0, 1)[0].Text)
						met[id].Add(1)
					}
				}
			}
		})
	}
	running.Wait()
	found := 0
	for id := range met {
		found += int(met[id].Load())
		if met[id].Load() > 1 {
			t.Fatalf("%d goroutines have the order %d", met[id].Load(), id)
		}
	}
	if found < count/2 { // The last ones may not have come to rest.
		t.Errorf("only %d orders were read", found)
	}
}

func BenchmarkGoroutines(b *testing.B) {
	exe := lab.Build(b, "golang/crowd.go", "go build")
	b.Setenv("GOTRACEBACK", "crash")
	for name, count := range map[string]string{"values": "10000", "stacks": "100000"} {
		b.Run(count+"/"+name, func(b *testing.B) {
			core := lab.Dump(b, exe, count)
			for b.Loop() {
				s := inspect.Open(b, core, engine.Options{})
				list, _ := s.Goroutines()
				for _, g := range list {
					for stack, i := g.Stack(), 0; i < stack.Len() && name == "values"; i++ {
						for _, v := range append(stack.Frame(i).Parameters(), stack.Frame(i).Locals()...) {
							v.Children(0, 12)
						}
					}
				}
				s.Close()
			}
		})
	}
}

// Once variables claim children, each entry of a unit lies beneath the one before it.
func TestDamageThatNestsAWholeUnit(t *testing.T) {
	exe := lab.Build(t, "golang/orders.go", "go build -ldflags=-compressdwarf=false")
	t.Setenv("GOTRACEBACK", "crash")
	core := lab.Dump(t, exe, "nil")
	contents, _ := os.ReadFile(exe)
	file, _ := elf.NewFile(bytes.NewReader(contents))
	section := file.Section(".debug_abbrev")
	table := contents[section.Offset:][:section.Size]
	for _, tag := range []dwarf.Tag{dwarf.TagVariable, dwarf.TagFormalParameter} {
		copy(table, bytes.ReplaceAll(table, []byte{byte(tag), 0, byte(dwarf.AttrName)}, []byte{byte(tag), 1, byte(dwarf.AttrName)}))
	}
	damaged := filepath.Join(t.TempDir(), "orders")
	_ = os.WriteFile(damaged, contents, 0o700)
	s := inspect.Open(t, core, engine.Options{Executable: damaged})
	inspect.Contains(t, inspect.Functions(s.Threads()[0]), "main.total main.main runtime.main")
	inspect.Frame(t, s.Threads(), "main.total").Parameters()
	inspect.Contains(t, s.Problems(), "the debug information of orders is damaged")
}

func TestOwnInternalPackagesAreNotStandard(t *testing.T) {
	for _, c := range []struct {
		root, function, file string
		standard             bool
	}{
		{"/usr/lib/go/src/", "internal/poll.(*FD).Read", "/usr/lib/go/src/internal/poll/fd_unix.go", true},
		{"/usr/lib/go/src/", "sync.fatal", "/usr/lib/go/src/runtime/panic.go", true},
		{"/usr/lib/go/src/", "internal/tool.Run", "/src/internal/tool/run.go", false},
		{"/usr/lib/go/src/", "sync.(*Mutex).Lock", "<autogenerated>", true},
		{"/usr/lib/go/src/", "log.example.com/shop.(*Cart).Add", "<autogenerated>", false},
		{"", "internal/poll.(*FD).Read", "internal/poll/fd_unix.go", true},
		{"", "internal/tool.Run", "internal/tool@v0.0.0/run.go", false},
		{"", "shop/internal/store.Get", "shop/internal/store/get.go", false},
	} {
		if golang.IsStandard(c.root, c.function, c.file) != c.standard {
			t.Errorf("%+v is taken for the opposite", c)
		}
	}
}
