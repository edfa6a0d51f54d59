// Package ui is Cairn's window, and the only importer of Fyne. It paints what package browse
// holds and passes on keys and clicks; what the panes say is decided there.
package ui

import (
	"os"
	"path/filepath"

	"fyne.io/fyne/v2"
	fyneapp "fyne.io/fyne/v2/app"

	"cairn/app/target"
	"cairn/assets"
	_ "cairn/ui/locale" // Before Fyne reads it.
)

// Run shows the window until it is closed. Where no window can be opened, the error says why.
func Run(launch target.Target, version string) error {
	display, err := openDisplay()
	if err != nil {
		return err
	}
	fyneapp.SetMetadata(fyne.AppMetadata{Name: "Cairn", Version: version, Icon: icon(), Migrations: map[string]bool{"fyneDo": true}})
	w := newWindow(fyneapp.NewWithID(""), display.dispatch, settingsPath())
	w.model.Chooser = portal(w.portalName)
	w.onPainted = func() { hearSideButtons(w) }
	w.act(func() { w.model.Launch(launch) })
	w.SetMaster()
	go display.rest(w.Canvas())
	w.ShowAndRun()
	w.model.Close()
	return nil
}

func icon() fyne.Resource { return fyne.NewStaticResource("cairn.png", assets.Icon) }

// settingsPath is "" for a user with no home.
func settingsPath() string {
	folder, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(folder, "cairn", "settings.json")
}
