package natvis

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/eval"
)

// File is a natvis file, and what has become of its entries.
type File struct {
	Path    string  `json:"path"`
	BuiltIn bool    `json:"built_in,omitempty"`
	Problem string  `json:"problem,omitempty"` // Why none of it is used.
	Entries []Entry `json:"entries,omitempty"`
}

// Entry is one Type element, and the types that it has been tried on.
type Entry struct {
	Line    int      `json:"line"`
	Name    string   `json:"name"`
	Fits    []string `json:"fits,omitempty"`
	Misfits []Misfit `json:"misfits,omitempty"`
}

// Misfit is the reason why an entry is not used for a type.
type Misfit struct {
	Type     string `json:"type"`
	Line     int    `json:"line"`
	Reason   string `json:"reason"`
	Optional bool   `json:"optional,omitempty"` // Only the element on that line is left out.
}

// misfit is an element's fault.
type misfit struct {
	*element
	err error
}

func (m misfit) Error() string {
	if located, is := errors.AsType[*eval.Error](m.err); is && located.Part != "" {
		return fmt.Sprintf("%s: %s: %v", m.tag, located.Part, located.Err)
	}
	return m.tag + ": " + m.err.Error()
}

func (m misfit) Unwrap() error { return m.err }

// fault is an error in a file that the evaluator cannot see.
func fault(format string, args ...any) error {
	return &eval.Error{Err: fmt.Errorf(format, args...), Fault: true}
}

// blame ties a fault to the innermost element that has it. It leaves other errors as they are.
func blame(e *element, err error) error {
	if _, blamed := errors.AsType[misfit](err); blamed || !eval.IsFault(err) {
		return err
	}
	return misfit{e, err}
}

// log is what the entries have been tried on.
type log struct {
	mu      sync.Mutex
	fits    map[*element]map[string]bool
	misfits map[*element]map[Misfit]bool
}

func note[T comparable](l *log, in *map[*element]map[T]bool, entry *element, what T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if *in == nil {
		*in = map[*element]map[T]bool{}
	}
	if (*in)[entry] == nil {
		(*in)[entry] = map[T]bool{}
	}
	(*in)[entry][what] = true
}

func (l *log) fit(b *binding, t *dwarf.Type) { note(l, &l.fits, b.entry, t.Plain().Name()) }

func (l *log) refuse(b *binding, t *dwarf.Type, err error, optional bool) {
	m, _ := errors.AsType[misfit](blame(b.entry, err))
	note(l, &l.misfits, b.entry, Misfit{Type: t.Plain().Name(), Line: m.line, Reason: m.Error(), Optional: optional})
}

// Files lists the user's files with all their entries, then the entries of built-in files that have been tried.
func (s *Set) Files() (all []File) {
	for _, f := range s.load().files {
		f.contents()
		all = append(all, s.describe(f))
	}
	var builtIn []*file
	s.bindings.Range(func(_, bindings any) bool {
		for _, b := range bindings.([]*binding) {
			if b.file.builtIn && !slices.Contains(builtIn, b.file) {
				builtIn = append(builtIn, b.file)
			}
		}
		return true
	})
	slices.SortFunc(builtIn, func(a, b *file) int { return cmp.Compare(a.path, b.path) })
	for _, f := range builtIn {
		described := s.describe(f)
		described.Entries = slices.DeleteFunc(described.Entries, func(e Entry) bool { return e.Fits == nil && e.Misfits == nil })
		all = append(all, described)
	}
	return all
}

// FilesSoFar lists the user's files without parsing more of them. Unless needed, it does not look for them either.
func (s *Set) FilesSoFar(needed bool) (all []File) {
	if !needed && !s.isLoaded.Load() {
		return nil
	}
	for _, f := range s.load().files {
		all = append(all, s.describe(f))
	}
	return all
}

func (s *Set) describe(f *file) File {
	described := File{Path: f.path, BuiltIn: f.builtIn}
	if err := f.problem(); err != nil {
		described.Problem = err.Error()
	}
	if !f.isParsed.Load() {
		return described
	}
	entries := f.contents().entries
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	for _, e := range entries {
		misfits := slices.SortedFunc(maps.Keys(s.log.misfits[e]), func(a, b Misfit) int {
			return cmp.Or(a.Line-b.Line, cmp.Compare(a.Type, b.Type), cmp.Compare(a.Reason, b.Reason))
		})
		described.Entries = append(described.Entries, Entry{e.line, e.attr("Name"), slices.Sorted(maps.Keys(s.log.fits[e])), misfits})
	}
	return described
}
