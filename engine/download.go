package engine

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"cairn/engine/internal/image/debuginfod"
)

// maxDownloads is how many files are fetched side by side.
const maxDownloads = 6

// DebuginfodServers lists the servers in DEBUGINFOD_URLS, without their passwords. Distributions set it unasked, so ask before using them.
func DebuginfodServers() []string {
	return each(each(debuginfod.Servers(), debuginfod.Redacted), Printable)
}

// download is a file of a module's that the servers were asked for.
type download struct {
	file         debuginfod.File
	module, name string // The module's build ID, and the file in words.
	err          error
}

// downloads are those that have ended, so that no file is asked for twice.
type downloads struct {
	mu    sync.Mutex
	ended []download
}

func (d *downloads) list() []download {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.ended)
}

func (d *downloads) attempts(buildID string) (attempts []Attempt) {
	for _, ended := range d.list() {
		if ended.module == buildID && ended.err != nil {
			attempts = append(attempts, Attempt{Path: "debuginfod: " + string(ended.file.Kind), Outcome: ended.err.Error()})
		}
	}
	return attempts
}

// failure is nil for a file that arrived, or that the servers simply lack.
func (d download) failure() error {
	if d.err == nil || errors.Is(d.err, debuginfod.ErrNotFound) {
		return nil
	}
	return fmt.Errorf("the %s could not be downloaded: %w", d.name, d.err)
}

func (d *downloads) problems() (problems []string) {
	for _, ended := range d.list() {
		if err := ended.failure(); err != nil {
			problems = append(problems, sentence(err))
		}
	}
	return problems
}

var errNoServers = errors.New("DEBUGINFOD_URLS names no server")

// Download asks the debuginfod servers for the files that the stacks read so far lack, and calls arrived, from any goroutine, as each is there.
// Reload then puts them to use; after it, more may be lacking. No file is asked for twice, unless its download was cancelled.
func (s *Snapshot) Download(ctx context.Context, arrived func()) error {
	if len(debuginfod.Servers()) == 0 {
		return errNoServers
	}
	record := &s.moment.downloads
	wanted, err := reading(s, func() (wanted []download) {
		known := map[debuginfod.File]bool{}
		for _, ended := range record.list() {
			known[ended.file] = true
		}
		for _, m := range s.modules.All() {
			for _, want := range m.Wants() {
				d := download{debuginfod.File{BuildID: want.BuildID, Kind: debuginfod.Executable}, m.FileID(), "file " + m.Name, nil}
				if want.Debug {
					d.file.Kind, d.name = debuginfod.DebugInfo, "debug information for "+m.Name
				}
				if !known[d.file] {
					wanted, known[d.file] = append(wanted, d), true
				}
			}
		}
		return wanted
	})
	var group errgroup.Group
	group.SetLimit(maxDownloads)
	for _, d := range wanted {
		group.Go(func() error {
			d.err = s.fetch(ctx, d.file, d.name)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			record.mu.Lock()
			record.ended = append(record.ended, d)
			record.mu.Unlock()
			if d.err == nil {
				arrived()
			}
			return d.failure()
		})
	}
	return errors.Join(err, group.Wait())
}

func (s *Snapshot) fetch(ctx context.Context, file debuginfod.File, name string) error {
	advance, finish := s.options.task("Downloading " + name)
	defer finish()
	return debuginfod.Fetch(ctx, file, advance)
}

// DownloadSource asks the debuginfod servers for a place's source file, which Source then finds.
func (s *Snapshot) DownloadSource(ctx context.Context, place *Place) error {
	file, known := s.servedSource(place)
	switch {
	case len(debuginfod.Servers()) == 0:
		return errNoServers
	case !known:
		return errors.New("debuginfod finds files by build ID, and this module has none")
	}
	return s.fetch(ctx, file, path.Base(place.File))
}

func (s *Snapshot) servedSource(place *Place) (file debuginfod.File, known bool) {
	file = debuginfod.File{Kind: debuginfod.Source, Path: place.File}
	if place.Module != nil {
		file.BuildID, _ = reading(s, place.Module.module.FileID)
	}
	return file, file.BuildID != "" && file.Path != ""
}
