package dwarf

import (
	"debug/dwarf"
	"slices"

	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/image/objfile"
)

// Function is a function with code of its own.
type Function struct {
	Entry
	Ranges []Range
	Start  objfile.Addr // Where it is entered.
	// Displaced is set where the linker dropped it for an identical one, whose addresses it has. Its blocks and calls have none.
	Displaced bool

	calls lazy.Value[[]*CallSite]
	stale lazy.Value[bool]
	ends  lazy.Map[Entry, int] // For each of its scopes, a line of its file that it cannot reach.
}

// FunctionAt finds the function with the code at addr, or nil.
func (u *Unit) FunctionAt(addr objfile.Addr) *Function {
	offset, found := u.outlined().functions.find(addr)
	if !found {
		offset, found = u.nested.Get(u.findNested).find(addr)
	}
	if !found {
		return nil
	}
	return u.entryAt(offset).AsFunction()
}

// FunctionsAt lists the functions that claim addr in the first few units that do, as gold leaves all that it has folded.
func (d *Data) FunctionsAt(addr objfile.Addr, mostUnits int) (functions []*Function) {
	offsets := slices.Collect(d.listed().claims(addr))
	if offsets == nil {
		offsets = slices.Collect(d.unlisted().claims(addr))
	}
	offsets = slices.Compact(offsets)
	for _, offset := range offsets[:min(len(offsets), mostUnits)] {
		if u := d.info[0].wholeAt(offset); u != nil {
			for at := range u.outlined().functions.claims(addr) {
				functions = append(functions, u.entryAt(at).AsFunction())
			}
		}
	}
	return slices.DeleteFunc(functions, func(f *Function) bool { return f == nil })
}

// FoldedInto gives the function that e defines, if its code is that of kept or was dropped. Otherwise it is nil.
func (e Entry) FoldedInto(kept *Function) *Function {
	switch own := e.AsFunction(); {
	case e.Tag() != dwarf.TagSubprogram || !e.abbrev.hasCode:
		return nil
	case own == nil:
		return &Function{Entry: e, Ranges: kept.Ranges, Start: kept.Start, Displaced: true}
	case own.Start == kept.Start:
		return own
	}
	return nil
}

// findNested indexes the functions that stand within classes and other functions, as gcc's lambdas do.
func (u *Unit) findNested() (index addressIndex) {
	u.root.descendants(func(e Entry, _ int) bool {
		index.addFunction(e)
		return e.abbrev.tag != dwarf.TagInlinedSubroutine && (e.abbrev.tag != dwarf.TagSubprogram || !e.IsDeclaration())
	})
	index.sort()
	return index
}

// AsFunction gives the function that e describes, or nil where it has no code.
func (e Entry) AsFunction() *Function {
	if e.Tag() != dwarf.TagSubprogram || !e.abbrev.hasCode {
		return nil
	}
	return e.Unit.functions.Get(e.offset, func() *Function {
		ranges := e.Ranges()
		if len(ranges) == 0 {
			return nil
		}
		start, stated := e.Attr(dwarf.AttrEntrypc).Address()
		if !stated {
			start = ranges[0].Low // A cold part comes second, wherever it lies.
		}
		return &Function{Entry: e, Ranges: ranges, Start: start}
	})
}

// Scope is a function, or an inlined call of one, with the blocks in it that hold an address.
type Scope struct {
	Entry
	Blocks []Entry // Outermost first.
}

// ScopesAt gives the function and then each inlined call, outermost first, that holds addr.
func (f *Function) ScopesAt(addr objfile.Addr) []Scope {
	scopes := []Scope{{Entry: f.Entry}}
	for e, depth := innerScope(f.Entry, addr), 0; e.Valid() && depth < MaxNesting; e, depth = innerScope(e, addr), depth+1 {
		if e.Tag() == dwarf.TagInlinedSubroutine {
			scopes = append(scopes, Scope{Entry: e})
		} else {
			last := &scopes[len(scopes)-1]
			last.Blocks = append(last.Blocks, e)
		}
	}
	return scopes
}

func (e Entry) isBlock() bool {
	tag := e.Tag()
	return tag == dwarf.TagLexDwarfBlock || tag == dwarf.TagTryDwarfBlock || tag == dwarf.TagCatchDwarfBlock
}

// isTransparent reports whether an entry's children count as its parent's: gcc's blocks without addresses, and parameter packs.
func (e Entry) isTransparent() bool {
	return (e.isBlock() && !e.abbrev.hasCode) || e.Tag() == tagGNUParameterPack
}

func innerScope(outer Entry, addr objfile.Addr) (inner Entry) {
	outer.descendants(func(e Entry, _ int) bool {
		if !inner.Valid() && (e.isBlock() || e.Tag() == dwarf.TagInlinedSubroutine) && Covers(e.Ranges(), addr) {
			inner = e
		}
		return e.isTransparent()
	})
	return inner
}

// Parameters lists the parameters of a function or an inlined call, in the order of the source.
func (e Entry) Parameters() []Entry { return e.declared(dwarf.TagFormalParameter) }

// Variables lists the variables that are defined directly in a function or block, in the order of the source.
func (e Entry) Variables() []Entry {
	return slices.DeleteFunc(e.declared(dwarf.TagVariable), func(v Entry) bool { return v.IsDeclaration() || v.Name() == "" })
}

// declared lists a scope's children with a tag. An instance leaves out those that were optimised
// away, and the statics, so these come from its abstract origin.
func (e Entry) declared(tag dwarf.Tag) (all []Entry) {
	position := map[Entry]int{}
	e.Attr(dwarf.AttrAbstractOrigin).Entry().descendants(func(abstract Entry, _ int) bool {
		if abstract.Tag() == tag {
			position[abstract], all = len(all), append(all, abstract)
		}
		return abstract.Tag() == tagGNUParameterPack
	})
	inner := []bool{false} // By depth: whether that lies in a block of its own.
	e.descendants(func(child Entry, depth int) bool {
		inner = append(inner[:depth], inner[depth-1] || !child.isTransparent())
		if child.Tag() == tag {
			switch i, listed := position[child.Attr(dwarf.AttrAbstractOrigin).Entry()]; {
			case listed && inner[depth-1]: // gcc wraps an inlined function's variables in one more block, which then lists them.
				all[i] = Entry{}
			case listed:
				all[i] = child
			case !inner[depth-1]:
				all = append(all, child)
			}
		}
		return child.isTransparent() || (child.isBlock() && len(position) > 0)
	})
	return slices.DeleteFunc(all, func(e Entry) bool { return !e.Valid() })
}

// Location is where a variable lies.
func (e Entry) Location() Attr {
	if own := e.Attr(dwarf.AttrLocation); own.Present() {
		return own
	}
	// An instance inherits only a static's address: any other location of its origin is in another frame.
	if inherited := e.Inherited(dwarf.AttrLocation); inherited.IsBlock() && expr.IsStatic(inherited.Program(), e.Unit.data.file.Arch) {
		return inherited
	}
	return Attr{}
}

// Constant is the value of a variable, enumerator or template argument that needs no storage.
func (e Entry) Constant() Attr { return e.Inherited(dwarf.AttrConstValue) }

// InLists gives one of the function's addresses as its location lists have it. Those of a displaced function
// have lost their base. Only clang's can do without, as it writes them as offsets from the function's start.
func (f *Function) InLists(addr objfile.Addr) objfile.Addr {
	if f != nil && f.Displaced && f.Unit.version >= 5 && !f.Unit.ByGCC() {
		return displacedBase + addr - f.Start
	}
	return addr
}

// HasOwnConvention reports whether the function is called in a way that is not the platform's, as with preserve_none or ms_abi.
func (f *Function) HasOwnConvention() bool {
	const firstOfVendors = 0x40
	return f.Inherited(dwarf.AttrCalling).Uint() >= firstOfVendors
}

// KeepsOldRegisters reports whether gcc describes parameters that it removed from this clone as if they were still passed.
// Such a one is said to be a register's value on entry even at the first instruction, where any other is just in its register.
func (f *Function) KeepsOldRegisters() bool {
	return f.stale.Get(func() bool {
		return f.Unit.ByGCC() && slices.ContainsFunc(f.Parameters(), func(parameter Entry) bool {
			first, _ := parameter.Location().LocationOnEntry(f.Start)
			return expr.Reads(first.Program, f.Unit.data.file.Arch).OnEntry
		})
	})
}

// FrameBase is what the function's variables are located from.
func (f *Function) FrameBase() Attr { return f.Attr(dwarf.AttrFrameBase) }
