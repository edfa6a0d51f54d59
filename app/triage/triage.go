// Package triage reads many cores side by side, and groups them by cause.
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
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sync/errgroup"

	"cairn/engine"
)

// keptPrograms is how many programs keep a snapshot open, so that their next cores find the debug information read.
const keptPrograms = 8

// Result is the groups, largest first, and what could not be read.
type Result struct {
	Groups   []Group
	Problems []string
}

// Group is the cores of one cause.
type Group struct {
	Summary   string // Of the first core.
	Signature string // What the cores share. It holds no address or line, so it outlasts a rebuild.
	Cores     []string
}

// Run reads the cores at paths, and those in any folders among them. A core that cannot be read is a problem, and stops nothing.
func Run(ctx context.Context, paths []string, options engine.Options) Result {
	cores, problems := find(paths)
	r := reader{options: options, total: len(cores)}
	r.options.Progress = nil
	verdicts, failures := make([]Group, len(cores)), make([]error, len(cores))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < len(cores) && ctx.Err() == nil; i++ {
		workers.Go(func() error {
			verdicts[i], failures[i] = r.read(ctx, cores[i])
			if !lacksRoom(failures[i]) {
				r.count(options.Progress)
			}
			return nil
		})
	}
	_ = workers.Wait()
	r.closeKept()
	// An unpacked core takes room for as long as it is open, so those that found none get it all to themselves.
	for i := 0; i < len(cores) && ctx.Err() == nil; i++ {
		if lacksRoom(failures[i]) {
			verdicts[i], failures[i] = r.read(ctx, cores[i])
			r.closeKept()
			r.count(options.Progress)
		}
	}
	result, position := Result{Problems: problems}, map[string]int{}
	for i, verdict := range verdicts {
		switch at, known := position[verdict.Signature]; {
		case failures[i] != nil:
			result.Problems = append(result.Problems, engine.Printable(failures[i].Error()))
		case known:
			result.Groups[at].Cores = append(result.Groups[at].Cores, cores[i])
		case verdict.Cores != nil:
			position[verdict.Signature] = len(result.Groups)
			result.Groups = append(result.Groups, verdict)
		}
	}
	slices.SortStableFunc(result.Groups, func(a, b Group) int { return cmp.Compare(len(b.Cores), len(a.Cores)) })
	return result
}

func lacksRoom(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// find takes each named file, and from folders those that look like cores. A file that is reached twice counts once.
func find(paths []string) (cores, problems []string) {
	seen := map[string]bool{}
	add := func(path string) {
		identity, err := filepath.EvalSymlinks(path)
		if identity, _ = filepath.Abs(identity); err != nil || !seen[identity] {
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
			} else if !entry.IsDir() && engine.LooksLikeCore(name) {
				add(name)
				held = true
			}
			return nil
		})
		if !held {
			problems = append(problems, engine.Printable(fmt.Sprintf("%s holds no cores", path)))
		}
	}
	return cores, problems
}

type reader struct {
	options engine.Options
	total   int
	done    atomic.Int64

	mu   sync.Mutex
	kept []*engine.Snapshot // One for each of the programs read last.
}

func (r *reader) count(report func(engine.Progress)) {
	if done := r.done.Add(1); report != nil {
		report(engine.Progress{Task: "Reading cores", Done: done, Total: int64(r.total), Finished: int(done) == r.total})
	}
}

func (r *reader) read(ctx context.Context, core string) (Group, error) {
	snapshot, err := engine.Open(ctx, core, r.options)
	if err != nil {
		return Group{}, err
	}
	defer r.keep(snapshot)
	summary, signature := cause(snapshot)
	return Group{summary, signature, []string{core}}, nil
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
