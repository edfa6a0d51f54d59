package ui

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"

	"github.com/godbus/dbus/v5"

	"cairn/app/browse/dialog"
)

// The names in xdg-desktop-portal's interface.
const (
	portalName    = "org.freedesktop.portal.Desktop"
	portalPath    = "/org/freedesktop/portal/desktop"
	portalChooser = "org.freedesktop.portal.FileChooser"
	portalRequest = "org.freedesktop.portal.Request"
)

// portal gives the desktop's own file dialog, over the window that parent names.
// It calls D-Bus itself, as the portal library that Fyne uses turns the + of a path into a space.
func portal(parent func() string) dialog.Chooser {
	return func(ctx context.Context, title, start string, kind dialog.PathUse) (string, error) {
		bus, err := dbus.SessionBusPrivateNoAutoStartup()
		if err != nil {
			return "", err
		}
		defer bus.Close()
		if err := bus.Auth(nil); err != nil {
			return "", err
		}
		if err := bus.Hello(); err != nil {
			return "", err
		}
		// The connection is this request's alone, so any response that is sent to it is the answer.
		responses := make(chan *dbus.Signal, 8)
		bus.Signal(responses)
		if err := bus.AddMatchSignal(dbus.WithMatchInterface(portalRequest)); err != nil {
			return "", err
		}
		var request dbus.ObjectPath
		method, options := portalCall(start, kind)
		if err := bus.Object(portalName, portalPath).CallWithContext(ctx, method, 0, parent(), title, options).Store(&request); err != nil {
			return "", err
		}
		for {
			select {
			case signal, open := <-responses:
				if !open {
					return "", dbus.ErrClosed
				} else if signal.Path == request {
					return chosenPath(signal)
				}
			case <-ctx.Done():
				return "", bus.Object(portalName, request).Call(portalRequest+".Close", 0).Err
			}
		}
	}
}

func portalCall(start string, kind dialog.PathUse) (method string, options map[string]any) {
	folder, name := filepath.Split(start)
	options = map[string]any{"accept_label": kind.Verb, "current_folder": append([]byte(filepath.Clean(folder)), 0)}
	if kind.New {
		options["current_name"] = name
		return portalChooser + ".SaveFile", options
	}
	options["directory"] = kind.OnlyFolder
	return portalChooser + ".OpenFile", options
}

func chosenPath(response *dbus.Signal) (string, error) {
	var status uint32
	var results map[string]dbus.Variant
	if err := dbus.Store(response.Body, &status, &results); err != nil {
		return "", err
	}
	uris, _ := results["uris"].Value().([]string)
	if status != 0 { // GTK's dialog reports Escape as it does a failure.
		return "", nil
	} else if len(uris) == 0 {
		return "", errors.New("the dialog named no file")
	}
	uri, err := url.Parse(uris[0])
	if err != nil || uri.Scheme != "file" {
		return "", fmt.Errorf("%s is not a file of this machine's", uris[0])
	}
	return uri.Path, nil
}
