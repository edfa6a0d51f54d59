package engine

import (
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

	snapshot *Snapshot
	module   *module.Module
}

// Modules lists the target's modules by address.
func (s *Snapshot) Modules() []*Module { return each(s.modules.All(), s.moduleOf) }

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
