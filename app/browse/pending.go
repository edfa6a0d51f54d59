package browse

// Stand-ins for engine calls that have not landed. This file goes when they have.

import (
	"cairn/engine"
	"context"
	"errors"
	"os"
	"time"
)

var errPending = errors.New("not built yet")

type pendingSourceT struct {
	Path    string
	Text    []byte
	Differs string
}

func pendingSource(_ *engine.Snapshot, p *engine.Place) (*pendingSourceT, error) {
	b, e := os.ReadFile(p.File)
	return &pendingSourceT{Text: b, Path: p.File}, e
}
func pendingFindGlobals(*engine.Frame, context.Context, string) []*engine.Variable { return nil }
func pendingUnwindFrom(t *engine.Thread, _, _ engine.Addr) *engine.Stack           { return t.Stack() }
func pendingGlobals(*engine.Frame) []*engine.Variable                              { return nil }

type pendingInstruction struct {
	Address, Target engine.Addr
	Text, File      string
	Line            int
	Current         bool
}

func pendingDisassembly(*engine.Frame) ([]pendingInstruction, error) { return nil, errPending }
func pendingRecentCrashes() []struct {
	Path, Program, Signal string
	Time                  time.Time
} {
	return nil
}
func pendingWhereCoresGo() string { return "" }
func pendingTriage(context.Context, []string, engine.Options) (r struct {
	Groups []struct {
		Summary string
		Cores   []string
	}
	Problems []string
}) {
	return
}
func pendingLayout(*engine.Frame, string) (l struct {
	Name   string
	Size   uint64
	Fields []struct {
		Name, Type                    string
		Offset, Size, BitOffset, Bits uint64
		Depth                         int
		Padding                       bool
	}
}, err error) {
	return l, errPending
}

func (s *Session) AskUnwind()                   {}
func (s *Session) Renew()                       {}
func (s *Session) AskFull()                     {}
func (s *Session) AskSave()                     {}
func (s *Session) AskSymbols()                  {}
func (s *Session) AskDownload()                 {}
func (s *Session) fillModules()                 {}
func (s *Session) fetchIfAgreed()               {}
func (s *Session) fetchSource(*engine.Place)    {}
func (s *Session) showModule(*engine.Module)    {}
func (s *Session) reload(engine.Options)        {}
func (s *Session) offers() []Row                { return nil }
func shortfallOf(*engine.Snapshot) string       { return "" }
func (w *Workspace) AskAttach()                 {}
func (w *Workspace) attach(int, engine.Options) {}
