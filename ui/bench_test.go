package ui

import (
	"image"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"fyne.io/fyne/v2/driver/desktop"

	"cairn/app"
	"cairn/app/browse"
	"cairn/testdata/lab"
)

// eachCore runs a benchmark on the cores that the pattern in CAIRN_CORES matches, or else on two of its own.
func eachCore(b *testing.B, run func(b *testing.B, core string)) {
	cores, _ := filepath.Glob(os.Getenv("CAIRN_CORES"))
	for _, core := range cores {
		b.Run(filepath.Base(filepath.Dir(core)), func(b *testing.B) { run(b, core) })
	}
	if cores == nil {
		b.Run("threads", func(b *testing.B) { run(b, lab.Crash(b, "threads.cpp", "g++ -g -O2 -pthread").Core) })
		b.Run("deep", func(b *testing.B) { run(b, lab.Crash(b, "deep.c", "gcc -g -O2").Core) })
	}
}

// emptyWindow has loaded Fyne's font, as the real one has for its menu before it first appears.
func emptyWindow(b *testing.B) *user {
	u := newUser(b, app.Launch{})
	u.prompt.field.MinSize()
	u.longest = 0
	return u
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// BenchmarkOpen times a core from the order to open it until its stack is painted, and until every pane is whole.
func BenchmarkOpen(b *testing.B) {
	eachCore(b, func(b *testing.B, core string) {
		u := emptyWindow(b)
		var toStack, toWhole time.Duration
		for b.Loop() {
			began := time.Now()
			u.timed(func() { u.act(func() { u.model.Open(core) }) })
			u.until(func() bool { return u.Title() != "Cairn" })
			toStack += time.Since(began)
			u.until(u.model.Idle)
			toWhole += time.Since(began)
			u.closeAll()
		}
		b.ReportMetric(milliseconds(toStack)/float64(b.N), "ms-to-stack")
		b.ReportMetric(milliseconds(toWhole)/float64(b.N), "ms-to-whole")
		b.ReportMetric(milliseconds(u.longest), "ms-longest-hold")
	})
}

// BenchmarkClick times random clicks on threads, frames and variables until every pane has been filled and painted.
// The first thousand are not counted: they read the modules.
func BenchmarkClick(b *testing.B) {
	eachCore(b, func(b *testing.B, core string) {
		u, random := emptyWindow(b), rand.New(rand.NewPCG(1, 2))
		u.do(func() { u.act(func() { u.model.Open(core) }) })
		click := func() time.Duration {
			l := u.listOf([]browse.Pane{browse.Threads, browse.Frames, browse.Frames, browse.Variables, browse.Variables}[random.IntN(5)])
			l.model.Top = random.IntN(l.model.Len() + 1)
			u.paint()
			at := image.Pt(100, 5)
			if len(l.rows) > 0 {
				row := l.rows[random.IntN(len(l.rows))]
				if at = at.Add(row.area.Min); l.model.Row(row.index).Fold == browse.Closed {
					at = row.twisty.Min
				}
			}
			began := time.Now()
			u.clickAt(l, at, desktop.MouseButtonPrimary)
			return time.Since(began)
		}
		for range 1000 {
			click()
		}
		var times []time.Duration
		for b.Loop() {
			times = append(times, click())
		}
		slices.Sort(times)
		b.ReportMetric(milliseconds(times[len(times)/2]), "ms-median")
		b.ReportMetric(milliseconds(times[len(times)*99/100]), "ms-p99")
		b.ReportMetric(milliseconds(u.longest), "ms-longest-hold")
	})
}
