package browse

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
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
	p := &Prompt{Title: "Choose an editor", Hint: "A command, with {file} and {line}", Verb: "Use", Text: w.Settings.Editor}
	use := func(command string) {
		w.Remember(func(s *Settings) { s.Editor = strings.TrimSpace(command) })
		if w.Settings.Editor != "" {
			call(then)
		}
	}
	p.submit = w.answer(func() { use(p.Text) })
	p.edited = func() { p.Cursor = -1 }
	rows := []Row{inert(note(Dim, "Type a command, or choose one of the editors found on this machine."))}
	for _, command := range editors() {
		if _, err := exec.LookPath(strings.Fields(command)[0]); err == nil {
			rows = append(rows, w.choice(func() { use(command) }, Plain.Cell(command)))
		}
	}
	w.ask(p).showRows(rows...)
}

// OpenInEditor opens the source that is showing, at the cursor's line.
func (s *Session) OpenInEditor() {
	w, list := s.workspace, &s.Lists[Source]
	s.reveal(Source)
	if list.work.running() {
		list.work.then = s.OpenInEditor
		return
	}
	if s.sources.shown == nil {
		w.Message = "There is no source file to open."
		return
	}
	path, line := s.sources.shown.path, max(1, list.Cursor+1)
	open := func() { w.startEditor(path, line) }
	if strings.TrimSpace(w.Settings.Editor) == "" {
		w.askEditor(open)
	} else {
		open()
	}
}

func (w *Workspace) startEditor(path string, line int) {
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
		w.confirm("The editor did not start", sentenceOf(err), Action{"Choose another editor…", w.ChooseEditor})
		return
	}
	go editor.Wait() //nolint:errcheck // How the editor ends is its own affair.
}
