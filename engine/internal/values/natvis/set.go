// Package natvis shows C and C++ types as Visual Studio's natvis files say. A [Set] finds the entries that fit a type,
// and makes a view of each object with the evaluator of watches. Files hold no code, and all their loops are bounded.
package natvis

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/eval"
	"cairn/engine/internal/values/pretty"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// Set is the natvis files of one snapshot, and those that are built in. It is safe for concurrent use.
type Set struct {
	sources  func() []Source
	loaded   lazy.Value[loaded]
	isLoaded atomic.Bool
	bindings sync.Map // A []*binding for each *dwarf.Type.
	log      log
}

type loaded struct {
	sources []Source
	stamps  []stamp
	files   []*file
}

// NewSet reads nothing yet. Earlier sources outrank later ones, and nil is none.
func NewSet(sources func() []Source) *Set { return &Set{sources: sources} }

func (s *Set) load() loaded {
	return s.loaded.Get(func() (l loaded) {
		defer s.isLoaded.Store(true)
		if s.sources != nil {
			l.sources = s.sources()
		}
		l.stamps = survey(l.sources)
		for _, found := range l.stamps {
			l.files = append(l.files, found.read())
		}
		return l
	})
}

// Changed reports whether a file has changed, come or gone since the set read them.
func (s *Set) Changed() bool {
	return s.isLoaded.Load() && !slices.Equal(s.load().stamps, survey(s.load().sources))
}

// binding is an entry as it applies to one type.
type binding struct {
	*rule
	set      *Set
	class    *dwarf.Type // What the rule names: the type, or one of its bases.
	derived  bool
	captures []argument
	siblings []*element // The file's entries for the same type.

	intrinsics lazy.Map[string, []*element]
	used       atomic.Bool
	checked    atomic.Pointer[verdict]
	resolved   sync.Map // A meaning for each lookup.
}

func (s *Set) bindingsOf(v value.Value) []*binding {
	t := v.Type.Plain()
	if t.Kind != dwarf.Struct && t.Kind != dwarf.Union && t.Kind != dwarf.Enum {
		return nil
	}
	known, found := s.bindings.Load(v.Type)
	if !found {
		known, _ = s.bindings.LoadOrStore(v.Type, s.bind(v))
	}
	return known.([]*binding)
}

// bind lists the entries that name a type, then those of its typedefs, then those of its bases.
func (s *Set) bind(v value.Value) (all []*binding) {
	t := v.Type.Plain()
	if t.Language() != dwarf.C || !t.Entry.Valid() {
		return nil
	}
	all = s.named(t, t)
	for alias, hops := v.Type, 0; alias.Kind == dwarf.Alias && hops < dwarf.MaxNesting; alias, hops = alias.Elem(), hops+1 {
		all = append(all, s.named(alias, t)...)
	}
	for _, base := range basesOf(t, new(maxBases)) {
		if base.Incomplete && s.mayName(base) {
			base = v.Missing(base, nil).Complete().Type.Plain()
		}
		for _, b := range s.named(base, base) {
			// A built-in entry knows nothing of a program's own classes, so it serves only one that adds nothing.
			b.derived = true
			if b.inheritable && (!b.file.builtIn || t.Size() == base.Size()) {
				all = append(all, b)
			}
		}
	}
	return all
}

const maxBases = 256

// basesOf lists a class's bases without a search for those that are only declared.
func basesOf(t *dwarf.Type, budget *int) (bases []*dwarf.Type) {
	for _, m := range t.Members() {
		if m.Base && *budget > 0 {
			*budget--
			bases = append(append(bases, m.Type.Plain()), basesOf(m.Type.Plain(), budget)...)
		}
	}
	return bases
}

func (s *Set) mayName(t *dwarf.Type) bool {
	if len(s.load().files) == 0 {
		return false
	}
	own := ownName(t.Entry.Name())
	return slices.ContainsFunc(s.load().files, func(f *file) bool { return f.mayName(own) && f.contents().rules[own] != nil })
}

// named finds the entries for the name that one type has, the best first, and binds them to the class that it stands for.
func (s *Set) named(t, class *dwarf.Type) (all []*binding) {
	own := ownName(t.Entry.Name())
	if own == "" {
		return nil
	}
	files := s.load().files
	if library := libraryOf(class); library != nil && t == class {
		files = append(slices.Clip(files), library)
	}
	for _, f := range files {
		if !f.mayName(own) {
			continue
		}
		for _, r := range f.contents().rules[own] {
			if captures, matches := match(r.pattern, t); matches {
				all = append(all, &binding{rule: r, set: s, class: class, captures: captures})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *binding) int {
		forView := func(b *binding) int { return min(len(b.entry.attr("IncludeView")), 1) }
		return cmp.Or(
			cmp.Compare(a.file.rank, b.file.rank), specificity(b.pattern)-specificity(a.pattern),
			forView(b)-forView(a), b.priority-a.priority,
		)
	})
	for _, b := range all {
		for _, other := range all {
			if other.file == b.file {
				b.siblings = append(b.siblings, other.entry)
			}
		}
	}
	return all
}

// Visualize gives a value's view, if an entry fits it.
func (s *Set) Visualize(v value.Value) (pretty.View, bool) { return s.visualize(v, "") }

func (s *Set) visualize(v value.Value, view string) (pretty.View, bool) {
	var lastResort *pretty.View // Files often overlook that an empty container has no data at all.
	for _, b := range s.bindingsOf(v) {
		if !b.entry.inView(view) || b.check(v).misfit != nil {
			continue
		}
		switch shown, metNull := b.objectOf(v, view).show(v); {
		case eval.IsFault(shown.Err):
			s.log.refuse(b, v.Type, shown.Err, false)
		case !metNull:
			if !b.used.Load() {
				s.log.fit(b, v.Type)
				b.used.Store(true)
			}
			return shown, true
		case lastResort == nil:
			lastResort = new(shown)
		}
	}
	if lastResort == nil || pretty.HasFormatter(v.Type) {
		return pretty.View{}, false
	}
	return *lastResort, true
}

// Covers reports whether any entry names a value's type.
func (s *Set) Covers(v value.Value) bool { return len(s.bindingsOf(v)) > 0 }

// Previews is true of a type that one of the user's entries names, and of the built-in ones of C's libraries.
func (s *Set) Previews(v value.Value) bool {
	t := v.Type.Plain()
	return (s.mayName(t) || strings.HasPrefix(t.Entry.Name(), "_G")) && s.Covers(v)
}

// Method works out one of the intrinsics of a value's entries.
func (s *Set) Method(v value.Value, name string, arguments []value.Value) (result value.Value, defined bool) {
	for _, b := range s.bindingsOf(v) {
		if b.file.builtIn || !slices.ContainsFunc(b.entry.children, isIntrinsic(name)) {
			continue
		}
		sc := b.objectOf(v, "").begin()
		result, defined = sc.leave(sc.call(name, arguments)), true
		sc.end()
		if !eval.IsFault(result.Err) {
			break
		}
	}
	_, isContainers := variable.MethodNamed(name)
	return result, defined && (!isContainers || !eval.IsFault(result.Err))
}
