package dataflow

import (
	"errors"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
)

// handler is a run of code from whose calls an exception lands at pad.
type handler struct {
	Range
	pad arch.Addr
}

var errHandlers = errors.New("its table of exception handlers has a form that Cairn does not read")

// handlers reads the call sites of the procedure at addr out of .gcc_except_table, as gcc, clang and rustc write it.
func (a *Analyser) handlers(addr arch.Addr) (handlers []handler, err error) {
	const omitted, uleb, udata4 = 0xff, 0x01, 0x03
	procedure, table := a.Procedure(addr)
	if table == 0 {
		return nil, nil
	}
	data, err := a.Memory.View(table)
	if err != nil {
		return nil, err
	}
	c := binread.New(data, a.Memory.Arch.Format)
	base := c.U8()
	if c.U8() != omitted {
		c.ULEB() // Where the types are.
	}
	encoding := c.U8()
	if base != omitted || encoding != uleb && encoding != udata4 {
		return nil, errHandlers
	}
	sites := binread.New(c.CountedULEB(), c.Format)
	next := func() arch.Addr {
		if encoding == uleb {
			return arch.Addr(sites.ULEB())
		}
		return arch.Addr(sites.U32())
	}
	for sites.More() {
		start, size, pad := procedure.Start+next(), next(), next()
		sites.ULEB() // The action.
		if pad != 0 {
			handlers = append(handlers, handler{Range{start, start + size}, procedure.Start + pad})
		}
	}
	return handlers, errors.Join(c.Err(), sites.Err())
}
