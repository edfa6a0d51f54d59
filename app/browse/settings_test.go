package browse

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cairn/app/browse/settings"
)

func TestTwoWindowsShareTheSettings(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cairn", "settings.json")
	one, other := newBench(path), newBench(path)
	one.Remember(func(s *settings.Settings) { s.Recent = settings.ToFront(s.Recent, "a") })
	other.Remember(func(s *settings.Settings) { s.Recent = settings.ToFront(s.Recent, "b") })
	if got := newBench(path).Settings.Recent; !slices.Equal(got, []string{"b", "a"}) {
		t.Errorf("the recent files are %q", got)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is not private: %v, %v", info, err)
	}
}

func TestDamagedSettingsGiveUsableOnes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "settings.json")
	for _, text := range []string{"{", `{"Zoom": 0, "Width": -4, "Splits": {"Left": 9}, "Debuginfod": null, "Recent": 3}`} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if s := newBench(path).Settings; s.Zoom < 0.5 || s.Width < 600 || s.Splits.Left > 0.5 || s.Debuginfod == nil {
			t.Errorf("%s gives %+v", text, s)
		}
	}
}

func TestSettingsWithATypoAreNotOverwritten(t *testing.T) {
	const typed = `{"Editor": "vi {file}",}`
	path := filepath.Join(t.TempDir(), "settings.json")
	if err := os.WriteFile(path, []byte(typed), 0o600); err != nil {
		t.Fatal(err)
	}
	b := newBench(path)
	b.Remember(func(s *settings.Settings) { s.Theme = "dark" })
	if kept, _ := os.ReadFile(path); string(kept) != typed || !strings.Contains(b.Message, path) || b.Settings.Theme != "dark" {
		t.Errorf("the file holds %s, and the message is %q", kept, b.Message)
	}
}

func TestLinkedSettingsStayLinked(t *testing.T) {
	link, target := filepath.Join(t.TempDir(), "settings.json"), filepath.Join(t.TempDir(), "kept.json")
	if err := errors.Join(os.WriteFile(target, nil, 0o600), os.Symlink(target, link)); err != nil {
		t.Fatal(err)
	}
	newBench(link).Remember(func(s *settings.Settings) { s.Theme = "dark" })
	if got := newBench(target).Settings.Theme; got != "dark" {
		t.Errorf("the link's target has the theme %q", got)
	}
}
