//go:build soak && versions

package hotspot_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

var snapshots = flag.Int("snapshots", 100, "how many snapshots to take of a busy JVM")

// tally counts what the snapshots of a busy program came to.
type tally struct {
	stacks, whole, depths int
	cut                   []string // The innermost frames of the stacks that end early.
	tops                  map[string]int
}

// testBusy takes snapshots of Churn, whose source says which frames can be true.
func testBusy(t *testing.T, j jdk, options string, arguments ...string) {
	source, err := os.ReadFile(lab.Source("java/Churn.java"))
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split("\n"+string(source), "\n")
	running := lab.Start(t, j.command(classes(t), options, append([]string{"Churn"}, arguments...)...)...)
	inspect.Attach(t, running.PID, engine.Options{}).Threads()[1].Stack() // It keeps the files open for the others.
	count := tally{tops: map[string]int{}}
	for taken := 0; taken < *snapshots || count.depths == 0; taken++ {
		s, err := engine.Attach(t.Context(), running.PID, engine.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for _, finding := range s.Findings() {
			t.Errorf("nothing is wrong, but: %s", finding.Summary)
		}
		tasks, _ := s.Tasks() // The collector may be at work.
		for _, thread := range slices.Concat(s.Threads(), tasks) {
			if problem := count.check(thread, lines); problem != "" {
				t.Errorf("%s in:\n%s", problem, outline(thread))
			}
		}
		s.Close()
	}
	t.Logf("%+v", count)
	if len(count.cut)*5 > count.stacks || count.whole == 0 {
		t.Errorf("too few stacks are whole: %+v", count)
	}
}

func outline(thread *engine.Thread) string {
	var text strings.Builder
	for i := range thread.Stack().Len() {
		f := thread.Stack().Frame(i)
		fmt.Fprintf(&text, "%s:%d %s %v pc %v sp %v gap %t\n", f.Title(), f.Line, f.Kind, f.FoundBy, f.PC, f.SP, f.AfterGap)
	}
	return text.String() + thread.Stack().StoppedEarly
}

// check says what cannot be true of a stack, or gives "".
func (c *tally) check(thread *engine.Thread, source []string) string {
	stack, frames := thread.Stack(), javaFrames(thread)
	own := slices.DeleteFunc(slices.Clone(frames), func(f *engine.Frame) bool { return !strings.HasPrefix(f.Function, "Churn$Steps") })
	if len(own) == 0 && thread.Name != "worker" && !strings.Contains(thread.Note, "worker") {
		return ""
	}
	c.stacks++
	top := stack.Frame(0)
	if top.Kind == engine.JIT && top.Language == "" {
		c.tops[top.Function]++
	} else {
		c.tops[string(top.Kind)]++
	}
	gap := slices.ContainsFunc(frames, func(f *engine.Frame) bool { return f.AfterGap })
	if stack.StoppedEarly != "" {
		c.cut = append(c.cut, top.Title()+": "+stack.StoppedEarly)
	} else if !gap {
		c.whole++
		if len(own) > 0 && !strings.Contains(inspect.Functions(thread), " Churn.work Churn.lambda$main$") {
			return "the stack does not lead to its beginning"
		}
	}
	// From the outermost on, each has a depth of one less, and stands on a line that names the next.
	first := slices.IndexFunc(own, func(f *engine.Frame) bool { return strings.HasSuffix(f.Function, ".applyAsInt") })
	for i, f := range own {
		if depth, err := strconv.Atoi(inspect.Value(f, "depth")); err == nil && i <= first {
			if c.depths++; depth != 12-first+i {
				return fmt.Sprintf("frame %d has a depth of %d", f.Index, depth)
			}
		}
		if i == 0 || i > first && first >= 0 || strings.HasSuffix(f.Function, "init>") || strings.HasSuffix(own[i-1].Function, "init>") {
			continue
		}
		callee := own[i-1].Function[strings.LastIndexByte(own[i-1].Function, '.')+1:]
		if !strings.Contains(source[f.Line], callee) {
			return fmt.Sprintf("frame %d does not call %s", f.Index, callee)
		}
	}
	return ""
}

func TestSoak(t *testing.T) {
	t.Run("debian", func(t *testing.T) { testBusy(t, debian(t), "") })
	for _, release := range []string{"21", "25"} {
		t.Run(release, func(t *testing.T) { testBusy(t, conda(t, release), "") })
		t.Run(release+"-virtual", func(t *testing.T) { testBusy(t, conda(t, release), "-XX:+UseSerialGC", "virtual") })
	}
}
