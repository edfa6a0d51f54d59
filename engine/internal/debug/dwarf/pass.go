package dwarf

import (
	"context"
	"sync"

	"cairn/engine/internal/base/mapfile"
)

// passing is a unit's bytes on their way to a visitor.
type passing struct {
	unitHeader
	bytes []byte
}

// pass hands each unit to one of the visitors, which run side by side and each see theirs in order.
// A unit is valid only during its visit, so a large section is never held whole.
func (s *infoSection) pass(ctx context.Context, visitors ...func(*Unit)) {
	ahead := 2 * len(visitors)
	ready, spare := make(chan passing, ahead), make(chan []byte, ahead)
	for range ahead {
		spare <- nil
	}
	if !s.IsCompressed() {
		all, _ := s.Bytes()
		defer mapfile.Shed(all)
	}
	var visiting sync.WaitGroup
	defer visiting.Wait()
	defer close(ready)
	for _, visit := range visitors {
		visiting.Go(func() { s.receive(ready, spare, visit) })
	}
	shed := uint64(0)
	for h := range s.headers() {
		if ctx.Err() != nil {
			return
		}
		bytes, err := s.Borrow(h.offset, h.end-h.offset, <-spare)
		if s.data.damaged("a unit", err) {
			return
		}
		ready <- passing{h, bytes}
		if h.offset-shed >= 1<<20 && !s.IsCompressed() {
			behind, _ := s.Range(shed-min(shed, 1<<20), h.offset-shed+min(shed, 1<<20)) // The visitors lag behind.
			mapfile.Shed(behind)
			shed = h.offset
		}
	}
}

func (s *infoSection) receive(ready <-chan passing, spare chan<- []byte, visit func(*Unit)) {
	var key abbrevKey
	var reader abbrevReader // Its tables are not kept, unlike those of the units in use.
	var abbrevs *abbrevTable
	for next := range ready {
		s.data.damaged("a unit", mapfile.Guard(func() error {
			if wanted := (abbrevKey{next.abbrevOffset, next.encoding}); wanted != key {
				key, abbrevs = wanted, reader.read(s.data, wanted, 0)
			}
			if u := (&Unit{unitHeader: next.unitHeader, data: s.data, section: s, bytes: next.bytes, abbrevs: abbrevs}).readRoot(); u != nil {
				visit(u)
			}
			return nil
		}))
		spare <- next.bytes
	}
}
