package coroutine_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

// listing gives each task as its state and its frames, with the mark that each one's line has in the source.
func listing(tasks []*engine.Thread) (lines []string) {
	source, _ := os.ReadFile(lab.Source("tasks/orders.cpp"))
	for _, task := range tasks {
		line := task.State + ":"
		for i := range task.Stack().Len() {
			place := task.Stack().Place(i)
			_, mark, _ := strings.Cut(strings.Split("\n"+string(source), "\n")[place.Line], "// ")
			line += fmt.Sprintf(" %s@%s", place.Function, mark)
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}

const (
	serving = "suspended: shop::reserve@reserve shop::checkout@checkout shop::Server::serve@serve"
	ticking = "suspended: shop::tick@tick"
)

// The one that has ended, the one that was destroyed and the one that is running are absent.
var all = []string{
	"not started: shop::checkout@", "not started: shop::checkout@", "suspended: shop::doomed@doomed", "suspended: shop::pause@pause",
	serving, serving, ticking,
}

func tasksOf(t *testing.T, compiler string, after ...string) []*engine.Thread {
	t.Helper()
	exe := lab.Build(t, "tasks/orders.cpp", compiler+" -std=c++20 -g", after...)
	tasks, err := inspect.Open(t, lab.Dump(t, exe), engine.Options{}).Tasks()
	if err != nil {
		t.Fatal(err)
	}
	return tasks
}

func checkOrders(t *testing.T, tasks []*engine.Thread) {
	t.Helper()
	inspect.Match(t, "tasks", strings.Join(listing(tasks), "\n"), strings.Join(all, "\n"))
	for _, task := range tasks {
		switch frame := inspect.Frame(t, []*engine.Thread{task}, task.Stack().Place(0).Function); frame.Function {
		case "shop::reserve":
			inspect.Evaluates(t, frame, map[string]string{"item": `"tea"`, "attempt - count": "1"})
			caller := inspect.Frame(t, []*engine.Thread{task}, "shop::checkout")
			// reserved has no value yet, and receipt's block has not been entered.
			inspect.Match(t, "locals", inspect.Listed(caller.Locals()), `customer="customer 4..." __promise=...`)
			inspect.Evaluates(t, inspect.Frame(t, []*engine.Thread{task}, "shop::Server::serve"), map[string]string{"port": "8080"})
		case "shop::tick":
			inspect.Evaluates(t, frame, map[string]string{"rounds": "5", "round": "2"})
		case "shop::pause":
			inspect.Match(t, "locals", inspect.Listed(frame.Locals()), "seen={9, 2} __promise=...")
		case "shop::doomed":
			inspect.Match(t, "waiting", task.Waiting(), "waiting for shop::crash, which thread ... is running")
		}
	}
}

func TestCoroutines(t *testing.T) {
	for _, compiler := range []string{"g++ -O2", "clang++-22"} {
		t.Run(compiler, func(t *testing.T) { checkOrders(t, tasksOf(t, compiler)) })
	}
}

// The optimiser puts some frames within others, and leaves out some that never start.
func checkOptimised(t *testing.T, tasks []*engine.Thread) {
	t.Helper()
	got := strings.Join(listing(tasks), "\n")
	inspect.Contains(t, got, serving+"\n"+serving+"\n"+ticking)
	if strings.Contains(got, "shop::crash") || strings.Contains(got, "shop::quick") || strings.Count(got, "shop::tick") != 1 {
		t.Errorf("one is listed that is running, has ended or was destroyed:\n%s", got)
	}
	serve := slices.IndexFunc(tasks, func(task *engine.Thread) bool { return task.Stack().Len() == 3 })
	inspect.Evaluates(t, inspect.Frame(t, tasks[serve:], "shop::checkout"), map[string]string{"customer": `"customer 4..."`})
}

func TestOptimisedByClang(t *testing.T) { checkOptimised(t, tasksOf(t, "clang++-22 -O2")) }

// With an allocator that is not known, only what the stacks and the globals lead to is found.
func TestAnotherAllocator(t *testing.T) {
	checkOrders(t, tasksOf(t, "g++", lab.Source("tasks/pool.cpp")))
}
