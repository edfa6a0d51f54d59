package browse

import (
	"fmt"
	"path/filepath"
	"strings"

	"cairn/app/browse/dialog"
	"cairn/app/browse/view"
	"cairn/app/target"
	"cairn/engine"
)

// onHost gives the end of a title, for what is on another machine.
func onHost(options engine.Options) string {
	if options.Host == "" {
		return ""
	}
	return " on " + engine.Printable(options.Host)
}

// optionsOn gives the options for a machine. Paths that the command line named on one are not for another.
func (w *Workspace) optionsOn(host string) engine.Options {
	options := w.options
	if options.Host != host {
		options.Host, options.Sysroot, options.JITMaps = host, "", nil
	}
	return options
}

// AskHost asks for another machine, and then for a process or a core there.
func (w *Workspace) AskHost() {
	p := &dialog.Prompt{Title: "Open on another machine", Hint: "HOST or USER@HOST, as for ssh", Verb: "Connect", Small: true}
	p.Text, p.Selected = w.lastHost, true
	p.Suggest("", func(host string) (string, []view.Row) {
		if host == "" {
			return "", nil
		}
		choice := func(label string, then func()) view.Row {
			return w.Choice(func() {
				w.lastHost = host
				then()
			}, view.Plain.ProseCell(label+" on "+host+"…"))
		}
		return "", []view.Row{
			choice("Attach to a process", func() { w.askAttach(host, false) }),
			choice("Attach to a process and its descendants", func() { w.askAttach(host, true) }),
			choice("Open a core", func() { w.askCoreOn(host) }),
		}
	})
	w.Ask(p, w.Jobs)
}

func (w *Workspace) askCoreOn(host string) {
	p := &dialog.Prompt{Title: "Open a core on " + engine.Printable(host), Hint: "Its path there", Verb: "Open", Small: true}
	p.OnSubmit = func() {
		if path := strings.TrimSpace(p.Text); path != "" {
			w.Dismiss()
			w.openOnHost(path, w.optionsOn(host))
		}
	}
	w.Ask(p, w.Jobs)
}

func (w *Workspace) openOnHost(path string, options engine.Options) {
	core := target.Target{Path: path, Options: w.withSettings(options)}
	w.acquire(w.Jobs, nil, "Opening "+filepath.Base(path)+onHost(options), w.withPickedFiles(core), w.addSession)
}

// offerHost asks before it connects to a machine that only a report names.
func (w *Workspace) offerHost(host, path string) {
	text := fmt.Sprintf("Cairn would run ssh to %s, and read %s there.", host, path)
	w.Confirm("Open the core on its machine?", engine.Printable(text),
		view.Do("Connect", func() { w.openOnHost(path, w.optionsOn(host)) }), view.Action{Label: "Not now"})
}
