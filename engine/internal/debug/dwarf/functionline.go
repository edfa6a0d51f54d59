package dwarf

import (
	"debug/dwarf"
	"math"
	"path"
	"slices"

	"cairn/engine/internal/image/objfile"
)

// LineAt gives the line of the instruction at addr, within the last of the scopes that hold it.
// Where it has none there, that is the scope's file with no number.
func (f *Function) LineAt(addr objfile.Addr, scopes []Scope) Line {
	u, scope := f.Unit, scopes[len(scopes)-1]
	// gcc leaves an instruction with no place of its own in the line before it, which may be another function's.
	doubtful := f.Displaced || u.ByGCC() && (u.isC() || u.IsCPlusPlus())
	for _, row := range slices.Backward(f.rowsAt(addr)) {
		line := u.lineOf(row)
		if line.Number == 0 {
			break
		}
		if !doubtful || f.mayHold(scopes, line) {
			return line
		}
	}
	return Line{File: scope.Declared().File}
}

// TableLineAt gives the line of the instruction at addr, in whichever inlined function that is.
func (f *Function) TableLineAt(addr objfile.Addr) Line {
	if rows := f.rowsAt(addr); len(rows) > 0 {
		return f.Unit.lineOf(rows[len(rows)-1])
	}
	return Line{}
}

// rowsAt gives the function's rows for addr. Functions that were folded into one each keep a sequence,
// and its own is the one that begins closest behind its declaration.
func (f *Function) rowsAt(addr objfile.Addr) []lineRow {
	table := f.Unit.lineIndex()
	claims := slices.Collect(table.index.claims(addr))
	if len(claims) == 0 {
		return nil
	}
	distance := func(i uint64) int {
		first, declared := f.Unit.lineOf(table.rowsAt(table.sequences[i], f.Start)[0]), f.Declared()
		if !sameFile(first, declared) || first.Number < declared.Number {
			return math.MaxInt
		}
		return first.Number - declared.Number
	}
	own := slices.MinFunc(claims, func(a, b uint64) int { return distance(a) - distance(b) })
	return table.rowsAt(table.sequences[own], addr)
}

// sameFile goes by the last name, as the units of one link spell folders differently.
func sameFile(a, b Line) bool { return path.Base(a.Path) == path.Base(b.Path) }

// functionFiles are the extensions of files that hold whole functions, unlike those of grammars and of tables to include.
var functionFiles = []string{"", ".h", ".hh", ".hpp", ".hxx", ".h++", ".tcc", ".ipp", ".inl", ".c", ".cc", ".cpp", ".cxx", ".C", ".rs"}

// mayHold reports whether a line can be in the last of some nested scopes. DWARF records where a function begins, but not where it ends.
func (f *Function) mayHold(scopes []Scope, line Line) bool {
	own := scopes[len(scopes)-1]
	declared := own.Declared()
	switch {
	case declared.Number == 0 || own.Artificial():
		return true
	case !sameFile(line, declared):
		return !slices.Contains(functionFiles, path.Ext(line.Path)) || own.includes(line)
	}
	// Another function that begins between the two shows that this one has ended, unless it stands within this one.
	beginsBefore := func(other Entry, end int) bool {
		begins := other.Declared()
		return sameFile(begins, declared) && declared.Number < begins.Number && begins.Number < end && !other.Artificial()
	}
	end := f.ends.Get(own.Entry, func() int {
		end := math.MaxInt
		own.descendants(func(e Entry, _ int) bool {
			if e.Tag() == dwarf.TagInlinedSubroutine && beginsBefore(e, end) && !e.isLocal() {
				end = e.Declared().Number
			}
			return e.isBlock()
		})
		return end
	})
	intervenes := func(outer Scope) bool { return beginsBefore(outer.Entry, line.Number+1) }
	return declared.Number <= line.Number && line.Number < end && !slices.ContainsFunc(scopes[:len(scopes)-1], intervenes)
}

// isLocal reports whether a function is declared within another, or may be: gcc moves some closures' types to the top.
func (e Entry) isLocal() bool {
	for outer := range e.enclosing {
		if outer.Tag() == dwarf.TagSubprogram || outer.IsAggregate() && outer.Name() == "" {
			return true
		}
	}
	return false
}

// includes reports whether a part of a function's body is in the file of a line: it declares a variable or makes a call there.
func (e Entry) includes(line Line) (found bool) {
	e.descendants(func(child Entry, _ int) bool {
		switch {
		case found:
		case child.Tag() == dwarf.TagInlinedSubroutine:
			found = sameFile(child.CalledAt(), line)
		case child.Tag() == dwarf.TagVariable, child.Tag() == dwarf.TagLabel:
			found = sameFile(child.Declared(), line)
		}
		return !found && child.isBlock()
	})
	return found
}
