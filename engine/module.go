package engine

import (
	"fmt"
	"slices"
	"strings"

	"cairn/engine/internal/image/debuginfod"
	"cairn/engine/internal/image/module"
)

// Status is how much is known of a module.
type Status = module.Status

// The statuses of modules.
const (
	HasDebugInfo = module.DebugInfo
	HasSymbols   = module.Symbols
	Missing      = module.Missing
	Mismatch     = module.Mismatch   // Only other builds of it were found, and they are not used.
	Unverified   = module.Unverified // A file is used that nothing shows to be the right one.
	Unread       = module.Unread     // No frame has needed it.
)

// Attempt is a place in which a module's file was looked for, and what came of it.
type Attempt = module.Attempt

// The kinds of attempt.
const (
	FileTaken    = module.Taken
	FileAbsent   = module.Absent
	FileUnusable = module.Unusable
)

// Module is the executable or a library.
type Module struct {
	Path, Name, BuildID string
	Start, End          Addr

	snapshot   *Snapshot
	module     *module.Module
	provenance provenance
}

// Modules lists the target's modules by address.
func (s *Snapshot) Modules() (modules []*Module) {
	for _, m := range s.modules.All() {
		modules = append(modules, s.moduleOf(m))
	}
	return modules
}

func (s *Snapshot) moduleOf(m *module.Module) *Module {
	if m == nil {
		return nil
	}
	return s.public.Get(m, func() *Module {
		return &Module{Path: m.Path, Name: Printable(m.Name), BuildID: m.BuildID, Start: m.Start, End: m.End, snapshot: s, module: m}
	})
}

// Status says how much is known of the module. It opens no files for one that nothing has needed.
func (m *Module) Status() Status {
	status, _ := reading(m.snapshot, m.module.Status)
	return status
}

// Searched looks for the module's files if nothing has yet, and lists every place that was tried, in order.
func (m *Module) Searched() []Attempt {
	attempts, _ := reading(m.snapshot, func() []Attempt {
		m.module.Need()
		m.module.DebugFile()
		return append(m.module.Searched(), m.snapshot.moment.downloads.attempts(m.module.FileID())...)
	})
	for i := range attempts {
		attempts[i].Outcome, attempts[i].Flaw = Printable(attempts[i].Outcome), Printable(attempts[i].Flaw)
	}
	return attempts
}

// maxNamed is how many modules one sentence names.
const maxNamed = 5

func listNames(modules []*module.Module) string {
	var names []string
	for _, m := range modules[:min(len(modules), maxNamed)] {
		names = append(names, m.Name)
	}
	if len(modules) > maxNamed {
		names = append(names, fmt.Sprint(len(modules)-maxNamed, " more"))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return names[0]
}

// fileProblems says which files are missing or refused. It runs within read.
func (s *Snapshot) fileProblems() (problems []string) {
	if main := s.modules.Main(); main != nil {
		main.Need()
	}
	byStatus := map[Status][]*module.Module{}
	for _, m := range s.modules.All() {
		status := m.Status()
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
	if missing := byStatus[Missing]; missing != nil {
		problems = append(problems, fmt.Sprintf("No file was found for %s.", listNames(missing)))
	}
	if unverified := byStatus[Unverified]; unverified != nil {
		problems = append(problems, fmt.Sprintf("Nothing shows that the files used for %s are the ones that the process ran; if not, names and values in them are wrong.", listNames(unverified)))
	}
	problems = append(append(problems, s.moment.downloads.problems()...), s.goProblems()...)
	if advice := s.Advice(); advice != "" {
		problems = append(problems, advice)
	}
	return problems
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
	stack := s.Crash.Thread.Stack()
	advice, _ := reading(s, func() string {
		var lost, bare []*module.Module
		seen := map[*Module]bool{nil: true}
		for i := range stack.Len() {
			p := stack.Place(i)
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
		steps = append(steps, "Name the very build that crashed, or its machine's files with --sysroot.")
	}
	if bare != nil {
		lacks = append(lacks, "debug information for "+listNames(bare))
		steps = append(steps, "Install the debug package, name the debug files' folder with --debug-dir, or build with -g.")
	}
	if lacks == nil {
		return ""
	}
	hasID := func(m *module.Module) bool { return m.FileID() != "" }
	if !asked && len(debuginfod.Servers()) > 0 && slices.ContainsFunc(slices.Concat(lost, bare), hasID) {
		steps = append(steps, "The debuginfod servers may have them (--debuginfod).")
	}
	return "The crashed stack lacks " + strings.Join(lacks, ", and ") + ". " + strings.Join(steps, " ")
}
