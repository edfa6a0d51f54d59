package browse

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"cairn/app/browse/dialog"
	"cairn/app/browse/settings"
	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/app/prose"
)

// editors are the commands that take editors to a line.
func editors() []string {
	commands := []string{
		"code --goto {file}:{line}", "codium --goto {file}:{line}", "zed {file}:{line}", "subl {file}:{line}",
		"clion --line {line} {file}", "kate --line {line} {file}", "gnome-text-editor +{line} {file}", "gedit +{line} {file}",
		"gvim +{line} {file}", "emacs +{line} {file}",
	}
	for _, variable := range []string{"VISUAL", "EDITOR"} {
		if editor := os.Getenv(variable); editor != "" {
			commands = append(commands, "x-terminal-emulator -e "+editor+" +{line} {file}")
		}
	}
	return commands
}

// ChooseEditor asks which command opens an editor, and remembers it.
func (w *Workspace) ChooseEditor() { w.askEditor(nil) }

func (w *Workspace) askEditor(then func()) {
	p := &dialog.Prompt{Title: "Choose an editor", Hint: "A command, with {file} and {line}", Verb: "Use", Text: w.Settings.Editor}
	use := func(command string) {
		w.Remember(func(s *settings.Settings) { s.Editor = strings.TrimSpace(command) })
		if w.Settings.Editor != "" {
			work.Call(then)
		}
	}
	p.OnSubmit = w.Answer(func() { use(p.Text) })
	p.OnEdit = func() { p.Cursor = -1 }
	rows := []view.Row{view.Remark(view.Dim, "Type a command, or choose one of the editors found on this machine.")}
	for _, command := range editors() {
		if _, err := exec.LookPath(strings.Fields(command)[0]); err == nil {
			rows = append(rows, w.Choice(func() { use(command) }, view.Plain.Cell(command)))
		}
	}
	w.Ask(p, nil).Reset(rows...)
}

// edit opens a file at a line, in the editor that the user has chosen or now chooses.
func (w *Workspace) edit(path string, line int) {
	if strings.TrimSpace(w.Settings.Editor) == "" {
		w.askEditor(func() { w.edit(path, line) })
		return
	}
	// The path is absolute and stays one argument, so no name from a target can pass for an option or a command.
	path, _ = filepath.Abs(path)
	words := strings.Fields(w.Settings.Editor)
	if !strings.Contains(w.Settings.Editor, "{file}") {
		words = append(words, "{file}")
	}
	for i, word := range words {
		words[i] = strings.NewReplacer("{file}", path, "{line}", strconv.Itoa(line)).Replace(word)
	}
	editor := exec.Command(words[0], words[1:]...)
	if err := editor.Start(); err != nil {
		w.Confirm("The editor did not start", prose.SentenceOf(err), view.Do("Choose another editor…", w.ChooseEditor))
		return
	}
	go editor.Wait() //nolint:errcheck // How the editor ends is its own affair.
}
