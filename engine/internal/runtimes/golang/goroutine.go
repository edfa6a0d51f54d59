package golang

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"go/constant"
	"reflect"

	"github.com/go-delve/delve/pkg/proc"
	"github.com/go-delve/delve/service/api"

	"cairn/engine/arch"
	"cairn/engine/internal/values/variable"
)

// MaxGoroutines is the most that are listed.
const MaxGoroutines = 1 << 22

// Goroutine is one goroutine.
type Goroutine struct {
	ID       int
	State    string    // With the reason, for one that waits.
	Thread   int       // The kernel's thread that is running it, or 0.
	Creator  arch.Addr // The return address of its go statement.
	LabelSet arch.Addr // Goroutines with the same one have the same Labels.

	program        *Program
	record, start  arch.Addr
	pc, sp, bp, lr arch.Addr
}

// The runtime's statuses that need more than a name.
const waiting, dead, deadExtra, beingScanned = 4, 6, 11, 0x1000

var states = map[uint64]string{0: "idle", 1: "runnable", 2: "running", 3: "syscall", waiting: "waiting", 8: "copystack", 9: "preempted", 10: "leaked"}

// goroutineAt reads a record. It gives nil for one that has ended.
func (p *Program) goroutineAt(record arch.Addr) (*Goroutine, error) {
	p.visit(record)
	l := &p.layout
	data, err := p.memory.Bytes(record, l.size)
	if err != nil {
		return nil, err
	}
	number := func(f field) uint64 { return p.memory.Arch.Uint(data[f.start:f.end]) }
	addr := func(f field) arch.Addr { return arch.Addr(number(f)) }
	status := number(l.status) &^ beingScanned
	if status == dead || status == deadExtra {
		return nil, nil
	}
	g := &Goroutine{
		ID: int(number(l.id)), State: states[status], Creator: addr(l.creator), LabelSet: addr(l.labels),
		program: p, record: record, start: addr(l.start), pc: addr(l.pc), sp: addr(l.sp), bp: addr(l.bp), lr: addr(l.lr),
	}
	if reason := number(l.waitReason); status == waiting && reason != 0 {
		g.State = api.WaitReasonString(&p.version, int64(reason))
	}
	return g, nil
}

// Goroutines lists those that have not ended. With an error, they are the ones that could be read.
func (p *Program) Goroutines() (list []*Goroutine, err error) {
	all, err := p.evaluate(nil, "runtime.allgs", proc.LoadConfig{})
	if err != nil {
		return nil, fmt.Errorf("the list of goroutines cannot be read: %w", err)
	}
	threads := map[arch.Addr]int{}
	for _, t := range p.process.threads {
		threads[p.recordOn(t)] = t.ThreadID()
	}
	var unreadable int
	var cause error
	for i := range min(all.Len, MaxGoroutines) {
		record, err := p.memory.Pointer(arch.Addr(all.Base).Add(i * int64(p.memory.Arch.WordSize)))
		if err != nil {
			return list, fmt.Errorf("the list of goroutines breaks off after %d of %d: %w", i, all.Len, err)
		}
		if g, err := p.goroutineAt(record); err != nil {
			unreadable, cause = unreadable+1, err
		} else if g != nil {
			g.Thread, list = threads[record], append(list, g)
		}
	}
	switch {
	case all.Len > MaxGoroutines:
		return list, fmt.Errorf("only the first %d goroutines are listed", MaxGoroutines)
	case cause != nil:
		return list, fmt.Errorf("%d goroutines cannot be read: %w", unreadable, cause)
	}
	return list, nil
}

// On gives the goroutine that a kernel thread is running, or nil.
func (p *Program) On(threadID int) *Goroutine {
	t, known := p.process.FindThread(threadID)
	if !known {
		return nil
	}
	g, _ := p.goroutineAt(p.recordOn(t))
	return g
}

// recordOn gives the address of the goroutine that a thread is running, or 0.
func (p *Program) recordOn(t proc.Thread) arch.Addr {
	var g *proc.G
	if err := p.delve(func() (err error) { g, err = proc.GetG(t); return err }); err != nil || g == nil {
		return 0
	}
	v, err := p.evaluate(g, "runtime.curg", proc.LoadConfig{MaxVariableRecurse: -1})
	if err != nil {
		return 0
	}
	return arch.Addr(v.Addr)
}

// evaluate works out an expression outside all frames. g is what it calls runtime.curg, or nil.
func (p *Program) evaluate(g *proc.G, expression string, load proc.LoadConfig) (v *proc.Variable, err error) {
	err = p.delve(func() error {
		if v, err = p.globalScope(g).EvalExpression(expression, load); err != nil {
			return err
		}
		return v.Unreadable
	})
	return v, err
}

// globalScope runs within delve.
func (p *Program) globalScope(g *proc.G) *proc.EvalScope {
	var at proc.Stackframe
	at.Regs.ByteOrder = binary.LittleEndian
	if found := p.process.info.LookupFunc()["runtime.goexit"]; len(found) > 0 {
		at.Call.Fn = found[0] // Delve needs a function, and this one has no variables.
	}
	return proc.FrameToScope(p.target, p.target.Memory(), g, 0, at)
}

// Labels gives the goroutine's profiler labels.
func (g *Goroutine) Labels() (labels map[string]string) {
	p := g.program
	_ = p.delve(func() error {
		record, err := proc.GetG(p.threadWith(probe{g: g.record}, p.process.memory))
		if record != nil {
			labels = record.Labels()
		}
		return err
	})
	return labels
}

// expression names the goroutine's record.
func (g *Goroutine) expression() string { return fmt.Sprintf("(*runtime.g)(%v)", g.record) }

// threadSP gives the SP at which the thread that is locked to the goroutine left its own stack.
func (g *Goroutine) threadSP() (arch.Addr, error) {
	v, err := g.program.evaluate(nil, "(*runtime.m)("+g.expression()+".lockedm).g0.sched.sp", proc.LoadConfig{})
	if err != nil || v.Value == nil || v.Value.Kind() != constant.Int {
		return 0, cmp.Or(err, errors.New("the runtime's record of the goroutine is not as expected"))
	}
	sp, _ := constant.Uint64Val(v.Value)
	return arch.Addr(sp), nil
}

// Panic gives the value that the goroutine is panicking with, as the runtime prints it, and where a string's text lies.
func (g *Goroutine) Panic() (message string, addr arch.Addr) {
	load := shallow
	load.MaxStringLen, load.FollowPointers = 4096, true
	v, err := g.program.evaluate(nil, g.expression()+"._panic.arg", load)
	if err != nil || len(v.Children) == 0 {
		return "", 0
	}
	value, s := &v.Children[0], values{program: g.program}
	if value.Kind == reflect.String {
		return stringOf(value), arch.Addr(value.Base)
	}
	_ = g.program.delve(func() error {
		s.scope = g.program.globalScope(nil)
		return nil
	})
	return s.printer(variable.Style{}).Variable("", value).Text, 0
}
