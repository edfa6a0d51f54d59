package browse

// Stand-ins for engine calls that have not landed. This file goes when they have.

import (
	"cairn/engine"
	"context"
	"errors"
)

type pendingInstruction struct {
	Address, Target engine.Addr
	Text, File      string
	Line            int
	Current         bool
}

func pendingDisassembly(*engine.Frame) ([]pendingInstruction, error) {
	return nil, errors.New("not built yet")
}
func pendingTriage(context.Context, []string, engine.Options) (r struct {
	Groups []struct {
		Summary string
		Cores   []string
	}
	Problems []string
}) {
	return
}
