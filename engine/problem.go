package engine

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"cairn/engine/internal/image/debuginfod"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/stack"
)

// Problem is something that is missing from a snapshot as a whole.
type Problem struct {
	Kind ProblemKind
	Text string // Sentences, for people. Advice for the command line stands in parentheses, which end with its flag.
}

// ProblemKind is the sort of a problem.
type ProblemKind string

// The kinds of problem.
const (
	MemoryLost     ProblemKind = "memory-lost"      // The core is cut short, or was saved from a partial snapshot.
	MemoryLeft     ProblemKind = "memory-left"      // A live snapshot lacks what a full one would have.
	FileMissing    ProblemKind = "file-missing"     // No file was found for some modules.
	FileProblem    ProblemKind = "file"             // A module's file is damaged, unverified or of another build.
	DownloadFailed ProblemKind = "download-failed"  // A debuginfod server could not be used.
	StackLacksFile ProblemKind = "stack-lacks-file" // It is the Advice.
	RuntimeProblem ProblemKind = "runtime"          // A language's frames or tasks cannot all be read.
	NatvisProblem  ProblemKind = "natvis"           // A natvis file cannot be read, or has entries that do not fit this build.
	ScriptsNotRun  ProblemKind = "scripts-not-run"  // The program comes with scripts for gdb.
	Unreadable     ProblemKind = "unreadable"       // The snapshot is closed, or one of its files has changed.
)

// Problems gives the texts of ListProblems.
func (s *Snapshot) Problems() []string {
	return each(s.ListProblems(), func(p Problem) string { return p.Text })
}

// ListProblems says what is missing from the snapshot as a whole, as far as it has been read.
func (s *Snapshot) ListProblems() (problems []Problem) {
	add := func(kind ProblemKind, texts ...string) {
		for _, text := range texts {
			if text != "" {
				problems = append(problems, Problem{kind, Printable(text)})
			}
		}
	}
	if s.Partial() {
		add(MemoryLeft, s.process.Problems...)
	} else {
		add(MemoryLost, s.process.Problems...)
	}
	err := s.read(func() {
		for _, m := range s.modules.All() {
			add(FileProblem, m.Problems()...)
		}
		flaws, missing, unverified := s.fileProblems()
		add(FileProblem, flaws...)
		add(FileMissing, missing)
		add(FileProblem, unverified)
		add(DownloadFailed, s.moment.downloads.problems()...)
		_, err := s.target.AllTasks()
		add(RuntimeProblem, sentence(err))
		add(StackLacksFile, s.Advice())
		for runtime := range stack.Having[stack.Runtime](s.target) {
			add(RuntimeProblem, runtime.Problems()...)
		}
		add(NatvisProblem, s.natvisProblems()...)
		add(ScriptsNotRun, s.scriptProblem())
	})
	add(Unreadable, sentence(err))
	return problems
}

// sentence makes an error stand alone. It is "" for none.
func sentence(err error) string {
	if err == nil {
		return ""
	}
	first, size := utf8.DecodeRuneInString(err.Error())
	return string(unicode.ToUpper(first)) + err.Error()[size:] + "."
}

// maxNamed is how many modules one sentence names.
const maxNamed = 5

func listNames(modules []*module.Module) string {
	names := each(modules[:min(len(modules), maxNamed)], func(m *module.Module) string { return m.Name })
	if len(modules) > maxNamed {
		names = append(names, fmt.Sprint(len(modules)-maxNamed, " more"))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return names[0]
}

// fileProblems says which files are missing or refused. It runs within read.
func (s *Snapshot) fileProblems() (problems []string, missing, unverified string) {
	if main := s.modules.Main(); main != nil {
		main.Need()
	}
	byStatus := map[Status][]*module.Module{}
	for _, m := range s.modules.All() {
		status := m.Status()
		if status == Missing && m.Name == "[vdso]" { // A minidump leaves it out, and no file has it.
			continue
		}
		byStatus[status] = append(byStatus[status], m)
		if status == Unread {
			continue
		}
		problems = append(problems, s.refusals(m)...)
		for _, attempt := range m.Flawed() {
			problem := fmt.Sprintf("Some or all of %s cannot be used: %s.", attempt.Path, attempt.Flaw)
			if !slices.Contains(problems, problem) {
				problems = append(problems, problem)
			}
		}
	}
	if modules := byStatus[Missing]; modules != nil {
		missing = fmt.Sprintf("No file was found for %s.", listNames(modules))
	}
	if modules := byStatus[Unverified]; modules != nil {
		unverified = fmt.Sprintf("Nothing shows that the files used for %s are the ones that the process ran; if not, names and values in them are wrong.", listNames(modules))
	}
	return problems, missing, unverified
}

// refusals names a file that the user may have expected to serve for a module, and that is another build's.
func (s *Snapshot) refusals(m *module.Module) []string {
	_, debug := m.Paths()
	for i, attempt := range m.Searched() {
		named := i == 0 && m == s.modules.Main() && s.options.Executable != "" && !s.uses(s.options.Executable)
		switch {
		case named && !slices.Contains(m.Flawed(), attempt), attempt.Refused && m.Status() == Mismatch:
			return []string{fmt.Sprintf("%s is not the %s that the process ran, and is not used: %s.", attempt.Path, m.Name, attempt.Outcome)}
		case attempt.Refused && debug == "" && attempt.ForDebug:
			return []string{fmt.Sprintf("%s is not the debug file of %s, and is not used: %s.", attempt.Path, m.Name, attempt.Outcome)}
		}
	}
	return nil
}

// uses reports whether the file at path serves a module that has been needed.
func (s *Snapshot) uses(path string) bool {
	return slices.ContainsFunc(s.modules.All(), func(m *module.Module) bool {
		if m.Status() == Unread {
			return false
		}
		binary, debug := m.Paths()
		return binary == path || debug == path
	})
}

// Advice says which modules' missing files or symbols spoil the crashed thread's stack, and what to do. It is "" where none do.
func (s *Snapshot) Advice() string {
	if s.Crash == nil {
		return ""
	}
	crashed := s.Crash.Thread.Stack()
	advice, _ := reading(s, func() string {
		var lost, bare []*module.Module
		seen := map[*Module]bool{nil: true}
		for i := range crashed.Len() {
			p := crashed.Place(i)
			if seen[p.Module] || p.File != "" && p.Module.module.Binary() != nil {
				continue
			}
			switch status := p.Module.module.Status(); {
			case status == Missing || status == Mismatch:
				lost, seen[p.Module] = append(lost, p.Module.module), true
			case !p.Library && p.Module.module.DWARF() == nil:
				bare, seen[p.Module] = append(bare, p.Module.module), true
			}
		}
		return adviceFor(lost, bare, s.options.Debuginfod)
	})
	return Printable(advice)
}

func adviceFor(lost, bare []*module.Module, asked bool) string {
	var lacks, steps []string
	if lost != nil {
		lacks = append(lacks, "the file of "+listNames(lost))
		steps = append(steps, "Name the very build that crashed, or its machine's files (--sysroot).")
	}
	if bare != nil {
		lacks = append(lacks, "debug information for "+listNames(bare))
		steps = append(steps, "Install the debug package, name the debug files' folder (--debug-dir), or build with -g.")
	}
	if lacks == nil {
		return ""
	}
	hasID := func(m *module.Module) bool { return m.FileID() != "" }
	if !asked && len(debuginfod.Servers()) > 0 && slices.ContainsFunc(slices.Concat(lost, bare), hasID) {
		steps = append(steps, "(The debuginfod servers may have them: --debuginfod.)")
	}
	return "The crashed stack lacks " + strings.Join(lacks, ", and ") + ". " + strings.Join(steps, " ")
}
