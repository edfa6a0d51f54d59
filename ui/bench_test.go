package ui

import (
	"image"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"fyne.io/fyne/v2/driver/desktop"
	"golang.org/x/sys/unix"

	"cairn/app/browse/panes"
	"cairn/app/browse/view"
	"cairn/app/report"
	"cairn/app/target"
	"cairn/engine"
	"cairn/testdata/lab"
)

// emptyWindow has loaded Fyne's font, as the real one has for its menu before it first appears.
func emptyWindow(b *testing.B) *user {
	u := newUser(b, target.Target{})
	u.prompt.field.MinSize()
	u.longest = 0
	return u
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// timeReport times the report of the crashed thread, which the window is held to.
func timeReport(b *testing.B, core string) time.Duration {
	began := time.Now()
	snapshot, err := engine.Open(b.Context(), core, engine.Options{})
	if err != nil {
		b.Fatal(err)
	}
	defer snapshot.Close()
	crashed, err := report.New(snapshot, report.Options{Thread: "crashed", Values: report.Parameters, Depth: 1})
	if err == nil {
		err = crashed.WriteText(io.Discard)
	}
	if err != nil {
		b.Fatal(err)
	}
	return time.Since(began)
}

// BenchmarkOpen times a core, with an empty cache, from the order to open it until its stack is painted, and until every pane is whole.
func BenchmarkOpen(b *testing.B) {
	lab.EachCore(b, func(b *testing.B, core string) {
		u := emptyWindow(b)
		var toReport, toStack, toWhole time.Duration
		for b.Loop() {
			b.Setenv("XDG_CACHE_HOME", b.TempDir())
			toReport += timeReport(b, core)

			b.Setenv("XDG_CACHE_HOME", b.TempDir())
			runtime.GC()
			began := time.Now()
			u.timed(func() { u.act(func() { u.model.Open(core) }) })
			u.until(func() bool { return u.Title() != "Cairn" })
			toStack += time.Since(began)
			u.until(u.model.Jobs.Idle)
			toWhole += time.Since(began)
			u.closeAll()
		}
		b.ReportMetric(milliseconds(toReport)/float64(b.N), "ms-to-report")
		b.ReportMetric(milliseconds(toStack)/float64(b.N), "ms-to-stack")
		b.ReportMetric(milliseconds(toWhole)/float64(b.N), "ms-to-whole")
		b.ReportMetric(milliseconds(u.longest), "ms-longest-hold")
	})
}

// browsing runs a benchmark in a window that has opened each core and read its stacks.
func browsing(b *testing.B, run func(b *testing.B, u *user)) {
	lab.EachCore(b, func(b *testing.B, core string) {
		u := emptyWindow(b)
		u.open(core)
		run(b, u)
		b.ReportMetric(milliseconds(u.longest), "ms-longest-hold")
	})
}

// BenchmarkSearch times the first result for a function, and a whole search for what is nowhere, which reads every value.
func BenchmarkSearch(b *testing.B) {
	browsing(b, func(b *testing.B, u *user) {
		u.press("Ctrl+Shift+F")
		field, results := u.desk.centre.field, u.listOf(panes.Search).model
		var toFirst, toEnd time.Duration
		for b.Loop() {
			began := time.Now()
			u.timed(func() { field.SetText("main") })
			u.until(func() bool { return !results.Row(0).Inert || u.model.Jobs.Idle() })
			toFirst += time.Since(began)
			u.do(func() { field.SetText("") })

			began = time.Now()
			u.do(func() { field.SetText("nowhere_at_all") })
			toEnd += time.Since(began)
			u.see(panes.Search, "Nothing matches")
		}
		b.ReportMetric(milliseconds(toFirst)/float64(b.N), "ms-to-first")
		b.ReportMetric(milliseconds(toEnd)/float64(b.N), "ms-to-end")
	})
}

// BenchmarkGraph times the graph from its key until it is painted. The stacks have been read.
func BenchmarkGraph(b *testing.B) {
	browsing(b, func(b *testing.B, u *user) {
		for b.Loop() {
			u.press("Alt+G")
			b.StopTimer()
			u.press("Alt+S", "F5") // The graph of a new snapshot is made anew.
			b.StartTimer()
		}
	})
}

// BenchmarkFilter times a key typed into the filter of the Threads pane, with the groups in view unfolded.
func BenchmarkFilter(b *testing.B) {
	browsing(b, func(b *testing.B, u *user) {
		u.press("Alt+T")
		threads := u.listOf(panes.Threads)
		for _, row := range slices.Backward(threads.rows) {
			if row := threads.model.Row(row.index); row.Fold == view.Closed {
				u.do(func() { u.act(row.Toggle) })
			}
		}
		for i := 0; b.Loop(); i++ {
			u.do(func() { u.desk.threads.field.SetText([]string{"1", ""}[i%2]) })
		}
	})
}

// answers are the times that the window took over some inputs: by the clock, and on the processors, which other load disturbs less.
type answers struct{ clock, processor []time.Duration }

func processorTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now)
	return time.Duration(now.Nano())
}

func (a *answers) time(input func()) {
	began, used := time.Now(), processorTime()
	input()
	a.clock, a.processor = append(a.clock, time.Since(began)), append(a.processor, processorTime()-used)
}

// measureAnswers reports on many inputs. The first thousand are not counted: they read the modules.
func measureAnswers(b *testing.B, input func(*answers)) {
	for range 1000 {
		input(&answers{})
	}
	var a answers
	for b.Loop() {
		input(&a)
	}
	slices.Sort(a.clock)
	slices.Sort(a.processor)
	b.ReportMetric(milliseconds(a.clock[b.N/2]), "ms-median")
	b.ReportMetric(milliseconds(a.clock[b.N*99/100]), "ms-p99")
	b.ReportMetric(milliseconds(a.processor[b.N*99/100]), "ms-cpu-p99")
}

// BenchmarkClick times random clicks on threads, frames and variables until every pane has been filled and painted.
func BenchmarkClick(b *testing.B) {
	browsing(b, func(b *testing.B, u *user) {
		random := rand.New(rand.NewPCG(1, 2))
		measureAnswers(b, func(a *answers) {
			l := u.listOf([]panes.ID{panes.Threads, panes.Frames, panes.Frames, panes.Variables, panes.Variables}[random.IntN(5)])
			l.model.Top = random.IntN(l.model.Len() + 1)
			u.paint()
			at := image.Pt(100, 5)
			if len(l.rows) > 0 {
				row := l.rows[random.IntN(len(l.rows))]
				at = at.Add(row.area.Min)
				if l.model.Row(row.index).Fold == view.Closed {
					at = row.twisty.Min
				}
			}
			a.time(func() { u.clickAt(l, at, desktop.MouseButtonPrimary) })
		})
	})
}

// BenchmarkHover times the pointer at random names on and above the lines of frames, from the end of its rest until the value, if there is one, is painted.
func BenchmarkHover(b *testing.B) {
	browsing(b, func(b *testing.B, u *user) {
		random, l, shown := rand.New(rand.NewPCG(1, 2)), u.listOf(panes.Source), 0
		measureAnswers(b, func(a *answers) {
			if threads := u.listOf(panes.Threads).model; random.IntN(20) == 0 {
				u.do(func() { u.act(func() { threads.Move(random.IntN(threads.Len())) }) })
				for range random.IntN(3) {
					u.press("Ctrl+Down")
				}
			}
			line, _ := l.rowAt(l.model.Cursor)
			var at image.Point
			for range 100 {
				at = image.Pt(random.IntN(int(l.Size().Width)), line.area.Max.Y-random.IntN(6*rowHeight))
				if position, onText := l.positionAt(at, false); onText && u.model.Session().Source.HasNameAt(position) {
					break
				}
			}
			a.time(func() { u.pointAt(l, at) })
			if u.desk.peek.Visible() {
				shown++
			}
		})
		b.ReportMetric(float64(shown), "values")
	})
}
