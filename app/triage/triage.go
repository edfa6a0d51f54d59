// Package triage reads many cores side by side, or the reports of them, and groups them by cause.
package triage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"cairn/app/report"
	"cairn/engine"
)

// keptPrograms is how many programs keep a snapshot open, so that their next cores find the debug information read.
const keptPrograms = 8

// Result is the groups, largest first, and what could not be read.
type Result struct {
	Schema   int      `json:"schema"`
	Groups   []Group  `json:"groups"`
	Problems []string `json:"problems"`
}

// Group is the crashes of one cause.
type Group struct {
	Summary   string    `json:"summary"`         // Of the first.
	Signature string    `json:"signature"`       // What they share. It holds no address or line, so it outlasts a rebuild.
	Hosts     []string  `json:"hosts,omitempty"` // Sorted.
	First     time.Time `json:"first,omitzero"`  // Zero where none has a time.
	Last      time.Time `json:"last,omitzero"`
	Cores     []string  `json:"cores"` // The Source of each.
	Crashes   []Crash   `json:"crashes"`
}

// Crash is one core, or one report.
type Crash struct {
	Host               string    `json:"host,omitempty"`
	Path               string    `json:"path,omitempty"` // Of the core on that host.
	PID                int       `json:"pid,omitempty"`
	Time               time.Time `json:"time,omitzero"`
	Source             string    `json:"-"` // The file that was read.
	Reported           bool      `json:"-"` // That holds only its report.
	summary, signature string
}

// Where names a crash's file, or for a report, what it is of.
func (c Crash) Where() string {
	switch {
	case !c.Reported:
		return c.Source
	case c.Path == "":
		return fmt.Sprintf("%s: process %d", c.Host, c.PID)
	}
	return c.Host + ":" + c.Path
}

// Takes reports whether a path can only be shown by its groups: it is a folder, or a file of reports.
func Takes(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() || HoldsReports(path)
}

// outcome is what came of one file.
type outcome struct {
	crashes  []Crash
	problems []error
}

// Run reads the cores and the reports at paths, and those in any folders among them. One that cannot be read is a problem, and stops nothing.
func Run(ctx context.Context, paths []string, options engine.Options) Result {
	files, problems := find(paths)
	r := reader{options: options}
	r.options.Progress = nil
	var done atomic.Int64
	advance := func(by int64, finished bool) {
		if options.Progress != nil {
			options.Progress(engine.Progress{Task: "Reading cores", Done: done.Add(by), Total: int64(len(files)), Finished: finished})
		}
	}
	defer advance(0, true)
	outcomes := make([]outcome, len(files))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < len(files) && ctx.Err() == nil; i++ {
		workers.Go(func() error {
			outcomes[i] = r.read(ctx, files[i])
			if !slices.ContainsFunc(outcomes[i].problems, lacksRoom) {
				advance(1, false)
			}
			return nil
		})
	}
	_ = workers.Wait()
	r.closeKept()
	// An unpacked core takes room for as long as it is open, so those that found none get it all to themselves.
	for i := 0; i < len(files) && ctx.Err() == nil; i++ {
		if slices.ContainsFunc(outcomes[i].problems, lacksRoom) {
			outcomes[i] = r.read(ctx, files[i])
			r.closeKept()
			advance(1, false)
		}
	}
	var crashes []Crash
	for _, o := range outcomes {
		crashes = append(crashes, o.crashes...)
		for _, err := range o.problems {
			problems = append(problems, engine.Printable(err.Error()))
		}
	}
	return Result{report.Schema, merge(crashes), append([]string{}, problems...)}
}

func merge(crashes []Crash) []Group {
	groups, position := []Group{}, map[string]int{}
	for _, crash := range crashes {
		if _, known := position[crash.signature]; !known {
			position[crash.signature] = len(groups)
			groups = append(groups, Group{Summary: crash.summary, Signature: crash.signature})
		}
		g := &groups[position[crash.signature]]
		g.Cores, g.Crashes = append(g.Cores, crash.Source), append(g.Crashes, crash)
	}
	for i := range groups {
		groups[i].sumUp()
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return cmp.Compare(len(b.Cores), len(a.Cores)) })
	return groups
}

func (g *Group) sumUp() {
	for _, crash := range g.Crashes {
		if crash.Host != "" {
			g.Hosts = append(g.Hosts, crash.Host)
		}
		if !crash.Time.IsZero() && (g.First.IsZero() || crash.Time.Before(g.First)) {
			g.First = crash.Time
		}
		if crash.Time.After(g.Last) {
			g.Last = crash.Time
		}
	}
	g.Hosts = slices.Compact(slices.Sorted(slices.Values(g.Hosts)))
}

// Spread says where and when a group's crashes were, as in "on web-1, web-2, from … to …".
func (g *Group) Spread() string {
	const named = 5
	var parts []string
	switch count := len(g.Hosts); {
	case count > named:
		parts = append(parts, fmt.Sprintf("on %s and %d more", strings.Join(g.Hosts[:named], ", "), count-named))
	case count > 0:
		parts = append(parts, "on "+strings.Join(g.Hosts, ", "))
	}
	const layout = time.DateTime + " MST"
	switch first, last := g.First.Local().Format(layout), g.Last.Local().Format(layout); {
	case g.First.IsZero():
	case first == last:
		parts = append(parts, "at "+first)
	default:
		parts = append(parts, "from "+first+" to "+last)
	}
	return strings.Join(parts, ", ")
}

func lacksRoom(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// find takes each named file, and from folders those that look like cores or reports. A file that is reached twice counts once.
func find(paths []string) (cores, problems []string) {
	seen := map[string]bool{}
	add := func(path string) {
		identity, err := filepath.EvalSymlinks(path)
		identity, _ = filepath.Abs(identity)
		if err != nil || !seen[identity] {
			cores, seen[identity] = append(cores, path), err == nil
		}
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			add(path)
			continue
		}
		held := false
		_ = filepath.WalkDir(path+"/", func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				problems = append(problems, engine.Printable(err.Error()))
			} else if !entry.IsDir() && (engine.LooksLikeCore(name) || HoldsReports(name)) {
				add(name)
				held = true
			}
			return nil
		})
		if !held {
			problems = append(problems, engine.Printable(path)+" holds no cores")
		}
	}
	return cores, problems
}

type reader struct {
	options engine.Options
	mu      sync.Mutex
	kept    []*engine.Snapshot // One for each of the programs read last.
}

func (r *reader) read(ctx context.Context, path string) outcome {
	stream, closeStream, err := engine.Peek(path)
	if err != nil {
		return outcome{problems: []error{err}}
	}
	defer closeStream()
	if head, _ := stream.Peek(headSize); beginsAsReports(head) {
		crashes, problems := readReports(path, stream)
		return outcome{crashes, problems}
	}
	var snapshot *engine.Snapshot
	if info, _ := os.Stat(path); path != "-" && info != nil && info.Mode().IsRegular() {
		snapshot, err = engine.Open(ctx, path, r.options)
	} else {
		snapshot, err = engine.Read(ctx, path, stream, r.options)
	}
	if err != nil {
		return outcome{problems: []error{err}}
	}
	defer r.keep(snapshot)
	defer context.AfterFunc(ctx, snapshot.Close)()
	crash := Crash{Host: snapshot.Origin.Host, Path: snapshot.Origin.Path, PID: snapshot.PID, Time: report.Stamp(snapshot.Origin.Time), Source: path}
	crash.summary, crash.signature = report.Cause(snapshot)
	if ctx.Err() != nil {
		return outcome{}
	} else if err := snapshot.Err(); err != nil { // The cause rests on only a part of it.
		return outcome{problems: []error{fmt.Errorf("cannot read %s: %w", path, err)}}
	}
	return outcome{crashes: []Crash{crash}}
}

func (r *reader) keep(snapshot *engine.Snapshot) {
	r.mu.Lock()
	defer r.mu.Unlock()
	old := slices.IndexFunc(r.kept, func(s *engine.Snapshot) bool { return s.Executable == snapshot.Executable })
	if old < 0 && len(r.kept) == keptPrograms {
		old = 0
	}
	if old >= 0 {
		r.kept[old].Close()
		r.kept = slices.Delete(r.kept, old, old+1)
	}
	r.kept = append(r.kept, snapshot)
}

func (r *reader) closeKept() {
	for _, snapshot := range r.kept {
		snapshot.Close()
	}
	r.kept = nil
}
