package coroutine

import (
	"cmp"
	stddwarf "debug/dwarf"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/debug/plumbing"
	"cairn/engine/internal/debug/program"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/stack"
)

// function is a coroutine in the source.
type function struct {
	*stack.Target
	module       *module.Module
	resume       arch.Addr
	symbol, name string

	described  lazy.Value[*layout]
	destroyers lazy.Map[arch.Addr, bool]
	points     lazy.Map[uint64, *point]
}

// layout is what the debug information says of a coroutine's frame. Without any, it is empty.
type layout struct {
	code             *program.Code
	frameType        *dwarf.Type
	byGCC            bool
	size, promiseEnd uint64
	index            dwarf.Member // Tells at which await it rests.
	slots            []slot
	awaiters         []dwarf.Member // gcc's, in the order of their indices.
	nests            []nest
	lastLine         int // gcc gives it to all the code that it makes up.
	links            []link
	mayYield         bool
}

// slot is a variable of a coroutine.
type slot struct {
	dwarf.Entry
	name      string
	t         *dwarf.Type
	offset    uint64 // Zero where the frame does not keep it.
	parameter bool
	block     dwarf.Entry // With clang: the declaration of its block, unless that is the function's own.
	nest      nest        // With gcc.
}

// point is an await at which a coroutine rests.
type point struct {
	stack.Site
	initial, yields bool
	awaiter         *dwarf.Member
	slots           []slot // Those in scope.
}

func (f *function) layout() *layout {
	return f.described.Get(func() *layout {
		places := f.PlacesAt(arch.PC{Addr: f.resume}, stack.Normal)
		f.name = places[len(places)-1].Function
		l := &layout{code: f.Program.CodeAt(f.resume), byGCC: strings.HasSuffix(f.symbol, gccResume)}
		switch {
		case l.code.Function.Function == nil:
		case l.byGCC:
			f.describeGCC(l)
		default:
			f.describeClang(l)
		}
		return l
	})
}

// setPromise notes the promise, which follows the two functions' addresses in both compilers' frames.
func (f *function) setPromise(l *layout, declared *dwarf.Type) {
	t, err := f.Values().Whole(declared)
	if err != nil {
		return
	}
	word := uint64(f.Arch.WordSize)
	offset := max(2*word, t.Alignment())
	l.promiseEnd, l.links = (offset+t.Size()+word-1)&^(word-1), linksIn(nil, t, link{offset: arch.Addr(offset)}, 0)
	l.slots = append(l.slots, slot{name: "__promise", t: t, offset: offset})
	for e := range t.Plain().Entry.Children() {
		l.mayYield = l.mayYield || names.Own(e.Name()) == "yield_value"
	}
}

// eachVariable visits a function's own variables, each with the block that declares it.
func eachVariable(scope, block dwarf.Entry, depth int, visit func(variable, block dwarf.Entry)) {
	for e := range scope.Children() {
		switch tag := e.Tag(); {
		case tag == stddwarf.TagVariable || tag == stddwarf.TagFormalParameter:
			visit(e, block)
		case tag == stddwarf.TagLexDwarfBlock && depth < dwarf.MaxNesting:
			eachVariable(e, e.Declaration(), depth+1, visit)
		}
	}
}

// pointOf tells where the frame at an address rests, or gives nil if it is being destroyed or is no frame.
func (f *function) pointOf(addr arch.Addr) *point {
	l := f.layout()
	if l.index.Type == nil {
		return f.points.Get(0, func() *point { return &point{Site: f.site(dwarf.Line{File: l.code.Line().File})} })
	}
	index, err := f.Memory.Uint(addr+arch.Addr(l.index.Offset), l.indexSize())
	if bits := l.index.Bits; bits > 0 && bits < 64 {
		index &= 1<<bits - 1
	}
	// gcc counts in twos from the initial await at 2, and adds 1 to destroy. clang counts from 0.
	if err != nil || l.byGCC && (index%2 == 1 || index > uint64(2*len(l.awaiters)+2)) {
		return nil
	}
	return f.points.Get(index, func() *point { return f.describePoint(l, index) })
}

func (l *layout) indexSize() int {
	if l.index.Bits > 0 {
		return int(min(l.index.Bits+7, 64) / 8)
	}
	return int(min(max(l.index.Type.Size(), 1), 8))
}

func (f *function) site(line dwarf.Line) stack.Site {
	return stack.Site{Function: f.name, File: line.Path, Line: line.Number, Library: plumbing.IsSource(line.Path), As: stack.Suspended}
}

func (f *function) describePoint(l *layout, index uint64) *point {
	p := &point{initial: index == 0 || l.byGCC && index == 2}
	line, blocks := l.code.Declared(), []dwarf.Entry(nil)
	if !p.initial {
		line, blocks = f.awaitAt(l, index)
	}
	if at := int(index/2) - 2; l.byGCC && at >= 0 && at < len(l.awaiters) {
		p.awaiter, p.yields = &l.awaiters[at], strings.HasPrefix(l.awaiters[at].Name, "Yd")
	}
	p.Site = f.site(line)
	var locals []slot
	for _, s := range l.slots {
		// A local has no value until the coroutine has passed its declaration.
		open := !s.block.Valid() || slices.Contains(blocks, s.block)
		if l.byGCC {
			open = p.awaiter != nil && l.encloses(s.nest, p.awaiter)
		}
		made := open && s.Declared().Number < line.Number
		if s.parameter {
			p.slots = append(p.slots, s)
		} else if !s.Valid() || made && !p.initial {
			locals = append(locals, s)
		}
	}
	slices.SortStableFunc(locals, func(a, b slot) int { return cmp.Compare(b.Declared().Number, a.Declared().Number) })
	p.slots = append(p.slots, locals...)
	if p.awaiter != nil {
		p.slots = append(p.slots, slot{name: "__awaiter", t: p.awaiter.Type, offset: p.awaiter.Offset})
	}
	return p
}

func (r Runtime) scopeOf(f *frame) stack.SavedScope {
	return func() (all []stack.Saved) {
		for _, s := range f.point.slots {
			v := r.Values().At(f.addr+arch.Addr(s.offset), s.t)
			if s.offset == 0 {
				v = r.Values().Missing(s.t, expr.ErrOptimisedOut)
			}
			all = append(all, stack.Saved{Name: s.name, Value: v, Parameter: s.parameter})
		}
		if t := f.layout().frameType; t != nil {
			all = append(all, stack.Saved{Name: "__coro_frame", Value: r.Values().At(f.addr, t).AddressOf()})
		}
		return all
	}
}
