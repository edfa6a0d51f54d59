package browse

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"cairn/engine"
)

// downloads is a session's dealings with debuginfod.
type downloads struct {
	agreed, declined bool // For this session, whatever the settings say.
	files, source    *task
	askedSource      map[string]bool
}

func servers() string { return strings.Join(engine.DebuginfodServers(), " ") }

func (s *Session) mayDownload() bool {
	return servers() != "" && !s.downloads.declined && (s.downloads.agreed || s.workspace.Settings.Debuginfod[servers()])
}

// shouldAskToDownload reports whether the servers could help, and the user has not said whether to ask them.
func (s *Session) shouldAskToDownload() bool {
	_, answered := s.workspace.Settings.Debuginfod[servers()]
	return servers() != "" && !answered && !s.downloads.agreed && !s.downloads.declined
}

// AskDownload asks whether the debuginfod servers may be used.
func (s *Session) AskDownload() {
	w, named := s.workspace, servers()
	if named == "" {
		w.confirm("No debuginfod server is named", "Set DEBUGINFOD_URLS to your distribution's server, and start Cairn again.")
		return
	}
	answer := func(agreed, always bool) func() {
		return func() {
			s.downloads.agreed, s.downloads.declined = agreed, !agreed
			if always {
				w.Remember(func(settings *Settings) { settings.Debuginfod[named] = agreed })
			}
			if !agreed {
				s.downloads.files.stop()
			}
			s.invalidate(Banner, Source)
			s.fetchFiles()
		}
	}
	s.confirm("Download from debuginfod?", "Cairn would ask "+named+" for missing programs, debug files and sources. "+
		"The servers learn the build IDs and the names of source files, and nothing from the program's memory.",
		Action{"Download this time", answer(true, false)}, Action{"Always download from these servers", answer(true, true)},
		Action{"Not this time", answer(false, false)}, Action{"Never", answer(false, true)})
}

// fetchFiles downloads what the stacks lack, if the user has agreed. Each arrival reloads the snapshot, which comes here again.
func (s *Session) fetchFiles() {
	d, w, snapshot := &s.downloads, s.workspace, s.snapshot
	if d.files.running() {
		d.files.then = s.fetchFiles
		return
	}
	if !s.mayDownload() {
		return
	}
	w.crew.start(&d.files, "Downloading debug information", func(t *task) func() {
		err := snapshot.Download(t, func() { t.post(func() { s.reload(s.options) }) })
		if err == nil || errors.Is(err, engine.ErrClosed) {
			return nil
		}
		return func() { w.Message = sentenceOf(err) }
	}).onStopped = func() { d.declined = true }
}

// missingSource says why there is no source, and downloads it or offers to.
func (s *Session) missingSource(place *engine.Place, err error) []Row {
	d, snapshot := &s.downloads, s.snapshot
	rows := []Row{offer(Dim, sentenceOf(err), s.locateAction())}
	switch {
	case !errors.Is(err, fs.ErrNotExist):
	case s.shouldAskToDownload():
		rows = append(rows, offer(Dim, "A debuginfod server may have it.", Action{"Download…", s.AskDownload}))
	case s.mayDownload() && !d.askedSource[place.File]:
		s.crew.start(&d.source, "Downloading "+filepath.Base(place.File), func(t *task) func() {
			err := snapshot.DownloadSource(t, place)
			return func() {
				d.askedSource[place.File] = true
				if err != nil {
					s.workspace.Message = sentenceOf(err)
				} else {
					s.invalidate(Source)
				}
			}
		})
	}
	return rows
}
