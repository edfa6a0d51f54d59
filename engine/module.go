package engine

import "cairn/engine/internal/module"

// Module is the executable or a library.
type Module struct {
	Path, Name, BuildID string

	snapshot *Snapshot
	module   *module.Module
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
		return &Module{Path: m.Path, Name: Printable(m.Name), BuildID: m.BuildID, snapshot: s, module: m}
	})
}

// Status says how much is known of the module.
func (m *Module) Status() module.Status {
	status, _ := reading(m.snapshot, m.module.Status)
	return status
}
