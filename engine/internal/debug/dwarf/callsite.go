package dwarf

import (
	"cmp"
	"debug/dwarf"
	"slices"

	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/image/objfile"
)

// CallSite is a call that a function makes, in its own code or in code inlined into it.
type CallSite struct {
	Entry
	Addr   objfile.Addr // Behind the call, unless AtJump.
	AtJump bool         // clang gives a tail call the address of the jump itself.
	Tail   bool
	Target Attr  // The expression for where an indirect call goes.
	Within Entry // The function, or the innermost inlined call around it.

	arguments lazy.Value[[]Argument]
}

// Argument is one of a call's arguments.
type Argument struct {
	Location  Attr  // The register that passes it.
	Parameter Entry // Or the parameter that it would be passed for, had the optimiser kept it.
	Value     Attr
	Pointee   Attr // The value of what it points to.
}

// CallSites lists the function's calls, by address.
func (f *Function) CallSites() []*CallSite {
	return f.calls.Get(func() []*CallSite {
		// gcc leaves some calls of a function that it also inlines beneath the abstract entry.
		calls := slices.Concat(f.callsBeneath(f.Entry), f.callsBeneath(f.Attr(dwarf.AttrAbstractOrigin).Entry()))
		slices.SortStableFunc(calls, func(a, b *CallSite) int { return cmp.Compare(a.Addr, b.Addr) })
		return calls
	})
}

func (f *Function) callsBeneath(top Entry) (calls []*CallSite) {
	within := []Entry{f.Entry} // By depth.
	top.descendants(func(e Entry, depth int) bool {
		within = append(within[:depth], within[depth-1])
		if e.Tag() == dwarf.TagInlinedSubroutine {
			within[depth] = e
		}
		if e.Tag() == dwarf.TagCallSite || e.Tag() == tagGNUCallSite {
			addr, known := e.either(dwarf.AttrCallReturnPC, dwarf.AttrLowpc).Address()
			site := &CallSite{Entry: e, Addr: addr, AtJump: !known, Tail: e.either(dwarf.AttrCallTailCall, attrGNUTailCall).Flag(), Within: within[depth]}
			site.Target = e.either(dwarf.AttrCallTarget, attrGNUCallSiteTarget)
			if !known {
				site.Addr, known = e.Attr(dwarf.AttrCallPC).Address()
			}
			if known && (top == f.Entry || Covers(f.Ranges, site.Addr-1)) {
				calls = append(calls, site)
			}
		}
		return e.isBlock() || e.Tag() == dwarf.TagInlinedSubroutine
	})
	return calls
}

// CallAt finds the call that returns to addr, or with atJump, the tail call whose jump is there. It may be nil.
func (f *Function) CallAt(addr objfile.Addr, atJump bool) *CallSite {
	calls := f.CallSites()
	i, _ := slices.BinarySearchFunc(calls, addr, func(c *CallSite, addr objfile.Addr) int { return cmp.Compare(c.Addr, addr) })
	for ; i < len(calls) && calls[i].Addr == addr; i++ {
		if calls[i].AtJump == atJump {
			return calls[i]
		}
	}
	return nil
}

// ListsTailCalls reports whether CallSites has every tail call that the function makes.
func (f *Function) ListsTailCalls() bool {
	return f.either(dwarf.AttrCallAllCalls, attrGNUAllCallSites).Flag() || f.either(dwarf.AttrCallAllTailCalls, attrGNUAllTailCallSites).Flag()
}

// Callee is the function that a direct call names. It may be only a declaration.
func (c *CallSite) Callee() Entry {
	if callee := c.either(dwarf.AttrCallOrigin, dwarf.AttrAbstractOrigin).Entry(); callee.Tag() == dwarf.TagSubprogram {
		return callee
	}
	return Entry{}
}

// Arguments lists the arguments that the compiler described.
func (c *CallSite) Arguments() []Argument { return c.arguments.Get(c.readArguments) }

func (c *CallSite) readArguments() (arguments []Argument) {
	for e := range c.Children() {
		if e.Tag() == dwarf.TagCallSiteParameter || e.Tag() == tagGNUCallSiteParameter {
			arguments = append(arguments, Argument{
				Location:  e.Attr(dwarf.AttrLocation),
				Parameter: e.either(dwarf.AttrCallParameter, dwarf.AttrAbstractOrigin).Entry(),
				Value:     e.either(dwarf.AttrCallValue, attrGNUCallSiteValue),
				Pointee:   e.either(dwarf.AttrCallDataValue, attrGNUCallSiteDataValue),
			})
		}
	}
	return arguments
}
