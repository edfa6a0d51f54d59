package browse

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"cairn/engine"
)

// Settings is what the window remembers between runs.
type Settings struct {
	Width, Height float32
	Splits        Splits
	Theme         string // "light", "dark", or "" to follow the desktop.
	Zoom          float32
	Recent        []string
	SourceMap     []engine.PathMapping
	Debuginfod    map[string]bool // The user's answer for each value of DEBUGINFOD_URLS.
	Editor        string          // A command, with {file} and {line}.
}

// Splits are the shares of the window that the side columns take, and of a column that its upper pane takes.
type Splits struct {
	Left, Right, Threads, Variables float32
}

// mostRecent is how many files the start page remembers.
const mostRecent = 10

// loadSettings gives the defaults for whatever the file lacks or has wrong.
func loadSettings(path string) Settings {
	s := Settings{Width: 1400, Height: 860, Zoom: 1, Splits: Splits{Left: 0.27, Right: 0.3, Threads: 0.32, Variables: 0.6}}
	if text, err := os.ReadFile(path); err == nil {
		_ = json.Unmarshal(text, &s)
	}
	s.bound()
	return s
}

func (s *Settings) bound() {
	within := func(value *float32, least, most float32) { *value = max(least, min(*value, most)) }
	within(&s.Width, 640, 8192)
	within(&s.Height, 400, 8192)
	within(&s.Zoom, 0.7, 3)
	within(&s.Splits.Left, 0.1, 0.45)
	within(&s.Splits.Right, 0.1, 0.45)
	within(&s.Splits.Threads, 0.1, 0.9)
	within(&s.Splits.Variables, 0.1, 0.9)
	if s.Debuginfod == nil {
		s.Debuginfod = map[string]bool{}
	}
}

func (s *Settings) store(path string) error {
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
	defer file.Close()
	if _, err := file.Write(text); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// Adjust changes the settings for this run only.
func (w *Workspace) Adjust(change func(*Settings)) {
	change(&w.Settings)
	w.Settings.bound()
}

// Remember changes the settings and their file, keeping what another window has stored there meanwhile.
func (w *Workspace) Remember(change func(*Settings)) {
	w.Adjust(change)
	stored := loadSettings(w.host.SettingsPath)
	change(&stored)
	if err := stored.store(w.host.SettingsPath); err != nil {
		w.Message = "The settings were not saved: " + err.Error()
	}
}

// first puts an item at the head of a list of recent ones.
func first[T comparable](item T, list []T, most int) []T {
	list = slices.Insert(slices.DeleteFunc(slices.Clone(list), func(other T) bool { return other == item }), 0, item)
	return list[:min(len(list), most)]
}
