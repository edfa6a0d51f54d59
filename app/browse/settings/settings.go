// Package settings is what the window remembers between runs.
package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"cairn/engine"
)

// Settings is what the file holds.
type Settings struct {
	Width, Height float32
	Splits        Splits
	Theme         string // "light", "dark", or "" to follow the desktop.
	Zoom          float32
	Recent        []string
	SourceMap     []engine.PathMapping
	Natvis        []string        // Files and folders that were picked, the newest first.
	Debuginfod    map[string]bool // The user's answer for each value of DEBUGINFOD_URLS.
	Editor        string          // A command, with {file} and {line}.
	TabWidth      int
	Intel         bool    // The syntax of x86's instructions.
	Arguments     bool    // Frames shows them.
	Columns       Columns // Of Variables.
	Folder        string  // In which a file was last chosen.
	Work          []Work  // The newest first.
}

// Columns are the shares of a pane's width that names and types take. Zero fits a column to its text.
type Columns struct{ Name, Type float32 }

// Splits are the shares of the window that the side columns take, and of a column that its upper pane takes.
type Splits struct {
	Left, Right, Threads, Variables float32
	Banner                          float32 // Its height, in lines.
}

// load gives the defaults for whatever the file lacks or has wrong. The error is that of a file that is not JSON.
func load(path string) (Settings, error) {
	s := Settings{Width: 1400, Height: 860, Zoom: 1, TabWidth: 8}
	s.Splits = Splits{Left: 0.26, Right: 0.31, Threads: 0.32, Variables: 0.66, Banner: 3}
	text, _ := os.ReadFile(path)
	err := json.Unmarshal(text, &s)
	s.bound()
	if len(text) > 0 && !json.Valid(text) {
		return s, fmt.Errorf("%s is not valid JSON (%w); mend it or delete it", path, err)
	}
	return s, nil
}

func (s *Settings) bound() {
	const mostRecent, mostMappings, mostWork = 10, 100, 100
	within := func(value *float32, least, most float32) { *value = max(least, min(*value, most)) }
	within(&s.Width, 640, 8192)
	within(&s.Height, 400, 8192)
	within(&s.Zoom, 0.7, 3)
	within(&s.Splits.Left, 0.1, 0.45)
	within(&s.Splits.Right, 0.1, 0.45)
	within(&s.Splits.Threads, 0.1, 0.9)
	within(&s.Splits.Variables, 0.1, 0.9)
	within(&s.Splits.Banner, 1, 12)
	within(&s.Columns.Name, 0, 0.7)
	within(&s.Columns.Type, 0, 0.85-s.Columns.Name)
	s.TabWidth = max(1, min(s.TabWidth, 16))
	s.Work = s.Work[:min(len(s.Work), mostWork)]
	s.Recent = s.Recent[:min(len(s.Recent), mostRecent)]
	s.SourceMap = s.SourceMap[:min(len(s.SourceMap), mostMappings)]
	if s.Debuginfod == nil {
		s.Debuginfod = map[string]bool{}
	}
}

// update changes what a file holds, and replaces it whole. One that cannot be parsed is left for its writer to mend.
func update(path string, change func(*Settings)) error {
	if path == "" {
		return errors.New("neither XDG_CONFIG_HOME nor HOME names a folder for them")
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	s, err := load(path)
	if err != nil {
		return err
	}
	change(&s)
	s.bound()
	text, err := json.MarshalIndent(s, "", "\t")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "settings-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(text)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// Store is the settings of this run, and their file.
type Store struct {
	Settings Settings
	path     string
	warn     func(string)
}

// Open reads a file of settings. With no path, nothing is remembered. warn is told when a change cannot be saved.
func Open(path string, warn func(string)) *Store {
	settings, _ := load(path) // Saving them says what is wrong.
	return &Store{settings, path, warn}
}

// Adjust changes the settings for this run only.
func (s *Store) Adjust(change func(*Settings)) {
	change(&s.Settings)
	s.Settings.bound()
}

// Remember changes the settings and their file, keeping what another window has stored there meanwhile.
func (s *Store) Remember(change func(*Settings)) {
	s.Adjust(change)
	if err := update(s.path, change); err != nil {
		s.warn("The settings were not saved: " + err.Error() + ".")
	}
}

// ToFront gives a list with an item at its head, and nowhere else.
func ToFront[T comparable](list []T, item T) []T { return append([]T{item}, Without(list, item)...) }

// Without gives a copy of a list that lacks an item.
func Without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(other T) bool { return other == item })
}
