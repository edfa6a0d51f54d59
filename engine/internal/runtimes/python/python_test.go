package python_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/engine/internal/runtimes/python"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

// build is an installed CPython.
type build struct {
	name    string // Its column in the table, such as 3.13t.
	minor   int
	prefix  string
	exe     string // A copy with no symbols, and nothing that leads to debug information.
	include string
}

func installed(t testing.TB, prefix string) build {
	original := filepath.Join(prefix, "bin/python3")
	facts := strings.Fields(lab.Run(t, "", original, "-I", "-c", "import sys, sysconfig; print(sys.version_info[1], sysconfig.get_path('include'), sys.abiflags)"))
	b := build{name: "3." + facts[0] + strings.Join(facts[2:], ""), prefix: prefix, exe: filepath.Join(t.TempDir(), "python3"), include: facts[1]}
	b.minor, _ = strconv.Atoi(facts[0])
	lab.Run(t, "", "objcopy", "--strip-all", "-R", ".note.gnu.build-id", "-R", ".gnu_debuglink", original, b.exe)
	return b
}

func debian(t testing.TB) build { return installed(t, "/usr") }

// command runs a script of testdata. Words such as NAME=VALUE before it are its environment.
func (b build) command(words ...string) []string {
	script := slices.IndexFunc(words, func(word string) bool { return !strings.Contains(word, "=") })
	environment := []string{"env", "PYTHONHOME=" + b.prefix, "LD_LIBRARY_PATH=" + b.prefix + "/lib", "PYTHONDONTWRITEBYTECODE=1", "OPENBLAS_NUM_THREADS=1"}
	return slices.Concat(environment, words[:script], []string{b.exe, lab.Source("python/" + words[script])}, words[script+1:])
}

// extension builds native.c, and gives the setting by which a script finds it.
func (b build) extension(t testing.TB) string {
	library := lab.Build(t, "python/native.c", "gcc -g -O0 -w -shared -fPIC -I"+b.include)
	if err := os.Rename(library, library+".so"); err != nil {
		t.Fatal(err)
	}
	return "PYTHONPATH=" + filepath.Dir(library)
}

func (b build) crash(t testing.TB, words ...string) *engine.Snapshot {
	return inspect.Open(t, lab.Dump(t, b.command(words...)...), engine.Options{})
}

// suite is what must hold in every version.
func (b build) suite(t *testing.T) {
	for name, test := range map[string]func(*testing.T){
		"table": b.testTable, "live": b.testLive, "application": b.testApplication, "extension": b.testExtension,
		"locks": b.testLocks, "garbage": b.testGarbage, "task": b.testRunningTask, "embedded": b.testEmbedded,
	} {
		t.Run(name, test)
	}
}

func TestDebian(t *testing.T) { debian(t).suite(t) }

func (b build) testTable(t *testing.T) {
	python.CheckTable(t, b.include, b.name)
	if b.minor >= 13 && !strings.HasSuffix(b.name, "t") { // The headers are the same, but for one setting.
		python.CheckTable(t, b.include, b.name+"t")
	}
}

// truth is what witness.py reports.
type truth struct{ Threads, Tasks map[string][]trueFrame }

type trueFrame struct {
	Function, File string
	Line           int
	Values         map[string]string // "" where only a class's own code could tell the repr.
}

func parseTruth(t *testing.T, text string) (all truth) {
	if err := json.Unmarshal([]byte(text), &all); err != nil || len(all.Threads) == 0 {
		t.Fatalf("the program's account is %q: %v", text, err)
	}
	return all
}

func pythonFrames(thread *engine.Thread) (frames []*engine.Frame) {
	for i := range thread.Stack().Len() {
		if frame := thread.Stack().Frame(i); frame.Language == "python" && frame.Kind == engine.Interpreted {
			frames = append(frames, frame)
		}
	}
	return frames
}

func named(t *testing.T, threads []*engine.Thread, name string) *engine.Thread {
	t.Helper()
	at := slices.IndexFunc(threads, func(thread *engine.Thread) bool { return thread.Name == name })
	if at < 0 {
		t.Fatalf("none of %d has the name %s", len(threads), name)
	}
	return threads[at]
}

// agrees holds all frames, lines and values against Python's own account.
func (all truth) agrees(t *testing.T, s *engine.Snapshot) {
	tasks, err := s.Tasks()
	if err != nil || len(tasks) != len(all.Tasks) {
		t.Errorf("%d tasks, not %d: %v", len(tasks), len(all.Tasks), err)
	}
	for _, list := range []struct {
		got  []*engine.Thread
		want map[string][]trueFrame
	}{{s.Threads(), all.Threads}, {tasks, all.Tasks}} {
		for name, want := range list.want {
			var gotPlaces, wantPlaces []string
			got := pythonFrames(named(t, list.got, name))
			for _, f := range got {
				gotPlaces = append(gotPlaces, fmt.Sprint(f.Function, " ", f.File, ":", f.Line))
			}
			for _, f := range want {
				wantPlaces = append(wantPlaces, fmt.Sprint(f.Function, " ", f.File, ":", f.Line))
			}
			if !slices.Equal(gotPlaces, wantPlaces) {
				t.Errorf("%s:\n got %q\nwant %q", name, gotPlaces, wantPlaces)
				continue
			}
			for i, frame := range got {
				want[i].agrees(t, frame)
			}
		}
	}
	for _, problem := range s.ListProblems() {
		if problem.Kind == engine.RuntimeProblem {
			t.Error(problem)
		}
	}
}

func (want trueFrame) agrees(t *testing.T, frame *engine.Frame) {
	seen := map[string]bool{}
	for _, v := range append(frame.Parameters(), frame.Locals()...) {
		repr, exists := want.Values[v.Name]
		start, _, isCut := strings.Cut(v.Text, "…")
		switch {
		case v.Name == "__exception__":
		case !exists || seen[v.Name] || v.Unavailable != "":
			t.Errorf("%s has %s = %s", want.Function, v.Name, inspect.Shown(v))
		case repr == "" || v.Text == repr:
		case isCut && v.Cut && strings.HasPrefix(strings.ReplaceAll(repr, `\'`, "'")[1:], strings.ReplaceAll(strings.TrimRight(start, `'"`), `\'`, "'")[1:]):
		default:
			t.Errorf("%s in %s:\n got %.300s\nwant %.300s", v.Name, want.Function, v.Text, repr)
		}
		seen[v.Name] = true
	}
	for name := range want.Values {
		if !seen[name] {
			t.Errorf("%s lacks %s", want.Function, name)
		}
	}
}

// testLive takes its snapshot before the program gives its account, which makes frame objects and dicts that it had done without.
func (b build) testLive(t *testing.T) {
	running := lab.Start(t, b.command("shop.py")...)
	before := inspect.Attach(t, running.PID, engine.Options{})
	all := parseTruth(t, running.Ask(""))
	all.agrees(t, before)
	all.agrees(t, inspect.Attach(t, running.PID, engine.Options{}))
	b.checkValues(t, before)
	b.checkPlaces(t, before)

	thread := named(t, before.Threads(), "handling")
	inspect.Match(t, "the note", thread.Note, `handling ValueError("invalid literal for int() with base 10: 'x'") from parse (shop.py:...) ← handling (shop.py:...)`)
	inspect.Match(t, "the traceback", inspect.Value(inspect.Frame(t, []*engine.Thread{thread}, "handling"), "__exception__/__traceback__/[1]/text"), "'x'")
	tasks, _ := before.Tasks()
	inspect.Match(t, "the first task", named(t, tasks, "Task-1").Waiting(), "waiting for the task 'poll-0'")
}

// checkPlaces requires that Python's frames lie among the native ones, and that the interpreter's own are hidden.
func (b build) checkPlaces(t *testing.T, s *engine.Snapshot) {
	for _, thread := range s.Threads() {
		stack, frames := thread.Stack(), pythonFrames(thread)
		for _, f := range frames {
			if f.Module != nil || f.Index+1 == stack.Len() || stack.Place(f.Index+1).Language == "" && !stack.Hidden(f.Index+1) {
				t.Errorf("%s is misplaced in %s", f.Function, inspect.Functions(thread))
			}
		}
	}
	stack := named(t, s.Threads(), "numbers").Stack()
	inspect.Match(t, "the focus", stack.Place(stack.Focus()).Function, "park")
}

func (b build) testApplication(t *testing.T) {
	account := filepath.Join(t.TempDir(), "truth")
	s := b.crash(t, "CAIRN_TRUTH="+account, "highlight.py", "/usr/lib/python3/dist-packages/pygments")
	text, _ := os.ReadFile(account)
	parseTruth(t, string(text)).agrees(t, s)
	inspect.Contains(t, inspect.Functions(named(t, s.Threads(), "MainThread")), "format_unencoded", "main_inner")
}

func TestLargeProcess(t *testing.T) { debian(t).testLarge(t) }

func (b build) testLarge(t *testing.T) {
	running := lab.Start(t, b.command("failures.py", "large")...)
	s := inspect.Attach(t, running.PID, engine.Options{})
	if !s.Partial() {
		t.Fatal("the snapshot is whole")
	}
	tasks, _ := s.Tasks()
	for n := range 40 {
		hold := pythonFrames(named(t, s.Threads(), fmt.Sprint("holder-", n)))[3]
		inspect.Match(t, "the record", inspect.Value(hold, "record"), fmt.Sprintf("{'number': %d, 'name': 'record %[1]d', 'parts': [['part %[1]d']]}", n))
		wait := pythonFrames(named(t, tasks, fmt.Sprint("waiter-", n)))[1]
		inspect.Match(t, "the record", inspect.Value(wait, "record"), fmt.Sprintf("{'task': 'task %d'}", n))
	}
}
