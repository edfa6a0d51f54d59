package golang

import (
	"encoding/binary"
	"errors"
	"fmt"
	"go/constant"
	"reflect"

	"github.com/go-delve/delve/pkg/proc"
	"github.com/go-delve/delve/service/api"

	"cairn/engine/arch"
)

// MaxGoroutines is the most that are listed.
const MaxGoroutines = 1 << 22

// Goroutine is one goroutine.
type Goroutine struct {
	ID      int
	State   string    // With the reason, for one that waits.
	Thread  int       // The kernel's thread that is running it, or 0.
	Creator arch.Addr // The return address of its go statement.

	program *Program
	g       *proc.G
}

var states = map[uint64]string{0: "idle", 1: "runnable", 2: "running", 3: "syscall", 4: "waiting", 8: "copystack", 9: "preempted", 10: "leaked"}

func (p *Program) goroutine(g *proc.G) *Goroutine {
	const beingScanned, waiting = 0x1000, 4
	status := g.Status &^ beingScanned
	found := &Goroutine{ID: int(g.ID), State: states[status], Creator: arch.Addr(g.GoPC), program: p, g: g}
	if status == waiting && g.WaitReason != 0 {
		found.State = api.WaitReasonString(&p.version, g.WaitReason)
	}
	if g.Thread != nil {
		found.Thread = g.Thread.ThreadID()
	}
	return found
}

// Goroutines lists those that have not ended. With an error, they are the ones that could be read.
func (p *Program) Goroutines() (list []*Goroutine, err error) {
	const page, deadExtra = 4096, 11
	err = p.delve(func() error {
		var unreadable int
		var cause error
		// A page with nothing readable ends a list whose length is corrupt.
		for next, listed := 0, -1; next >= 0 && next < MaxGoroutines && len(list) > listed; {
			var all []*proc.G
			if all, next, err = proc.GoroutinesInfo(p.target, next, page); err != nil {
				return fmt.Errorf("the list of goroutines cannot be read: %w", err)
			}
			listed = len(list)
			for _, g := range all {
				if g.Unreadable != nil {
					unreadable, cause = unreadable+1, g.Unreadable
				} else if g.Status != deadExtra {
					list = append(list, p.goroutine(g))
				}
			}
		}
		if cause != nil {
			return fmt.Errorf("%d goroutines cannot be read: %w", unreadable, cause)
		}
		return nil
	})
	return list, err
}

// On gives the goroutine that a kernel thread is running, or nil.
func (p *Program) On(threadID int) (found *Goroutine) {
	_ = p.delve(func() error {
		if t, known := p.target.FindThread(threadID); known {
			if g, _ := proc.GetG(t); g != nil {
				found = p.goroutine(g)
			}
		}
		return nil
	})
	return found
}

// Labels gives the goroutine's profiler labels.
func (g *Goroutine) Labels() (labels map[string]string) {
	_ = g.program.delve(func() error { labels = g.g.Labels(); return nil })
	return labels
}

// field reads part of the runtime's record of the goroutine.
func (g *Goroutine) field(format string, load proc.LoadConfig) (v *proc.Variable, err error) {
	err = g.program.delve(func() error {
		target := g.program.target
		at := proc.Stackframe{Call: proc.Location{Fn: target.BinInfo().PCToFunc(g.g.StartPC)}}
		at.Regs.ByteOrder = binary.LittleEndian
		if v, err = proc.FrameToScope(target, target.Memory(), g.g, 0, at).EvalExpression(fmt.Sprintf(format, "runtime.curg"), load); err != nil {
			return err
		}
		return v.Unreadable
	})
	return v, err
}

func (g *Goroutine) word(format string) (arch.Addr, error) {
	v, err := g.field(format, proc.LoadConfig{})
	if err != nil {
		return 0, err
	}
	if v.Value == nil || v.Value.Kind() != constant.Int {
		return 0, errors.New("the runtime's record of the goroutine is not as expected")
	}
	value, _ := constant.Uint64Val(v.Value)
	return arch.Addr(value), nil
}

// Panic gives the value that the goroutine is panicking with, as the runtime prints it.
func (g *Goroutine) Panic() (message string) {
	load := shallow
	load.MaxStringLen, load.FollowPointers = 4096, true
	v, err := g.field("%s._panic.arg", load)
	if err != nil || len(v.Children) == 0 {
		return ""
	}
	_ = g.program.delve(func() error {
		if value := &v.Children[0]; value.Kind == reflect.String && value.Value != nil {
			message = constant.StringVal(value.Value)
		} else {
			message = text(value)
		}
		return nil
	})
	return message
}
