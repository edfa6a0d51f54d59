package golang

import (
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/go-delve/delve/pkg/goversion"
	"github.com/go-delve/delve/pkg/proc"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/values/variable"
)

// Program is a Go program in a snapshot. It is safe for concurrent use.
type Program struct {
	memory *memory.Space
	size   int64 // Of its debug information.
	reload func() (*Program, error)
	sites  lazy.Map[siteKey, *site]

	mu      sync.Mutex // Delve is not safe for concurrent use.
	process *process
	target  *proc.Target
	probes  int
	arrays  map[string]*proc.Variable // For loadAt, by the element's type.
}

// checkHasDWARF gives a clause that says why a module cannot have Go values, or nil. It reads no debug information.
func checkHasDWARF(m *module.Module) error {
	if !processors[m.Arch].inDelve {
		return errors.New("the architecture " + m.Arch.Name + " is not known to Delve")
	}
	if debug := m.DebugFile(); debug == nil || !debug.HasDWARF() {
		return errors.New(m.Name + " has no debug information, as when it is stripped or linked with -s or -w")
	}
	return nil
}

// Load gives the Go module of a snapshot to Delve. The error is a clause that says why there are no Go values.
func Load(snapshot *target.Process, space *memory.Space, m *module.Module) (*Program, error) {
	if err := checkHasDWARF(m); err != nil {
		return nil, err
	}
	debug := m.DebugFile()
	p := &Program{memory: space, process: newProcess(space, m.Bias.ToProcess(debug.Entry)), arrays: map[string]*proc.Variable{}}
	first := p.threadWith(probe{}, p.process.memory)
	image, err := newImage(debug)
	if err != nil {
		return nil, fmt.Errorf("the debug information of %s cannot be read: %w", m.Name, err)
	}
	defer image.discard()
	p.size, p.reload = image.size, func() (*Program, error) { return Load(snapshot, space, m) }
	if err := p.delve(func() error { return checkOnce(image, space.Arch) }); err != nil {
		return nil, fmt.Errorf("the debug information of %s is damaged: %w", m.Name, err)
	}
	err = p.delve(func() (err error) {
		defer p.process.info.Close() // Delve has read all that it ever will.
		_, add := proc.NewGroup(nil, proc.NewTargetGroupConfig{})
		if p.target, err = add(p.process, snapshot.PID, first, image.Name(), proc.StopAttached, ""); err != nil {
			return fmt.Errorf("%s cannot be read by Delve: %w", m.Name, err)
		}
		return checkVersion(goversion.ParseProducer(p.process.info.Producer()))
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// oldestMinor is the first release with the register calling convention and the runtime's present shape.
const oldestMinor = 18

func checkVersion(v goversion.GoVersion) error {
	if !v.IsOldDevel() && (v.Major != 1 || v.Minor < oldestMinor || v.Minor > goversion.MaxSupportedVersionOfGoMinor) {
		return fmt.Errorf("the program was built by Go %d.%d, and this Cairn's Delve knows 1.%d to 1.%d", v.Major, v.Minor, oldestMinor, goversion.MaxSupportedVersionOfGoMinor)
	}
	return nil
}

// delve runs work that calls Delve, which may panic on a program whose memory is corrupt.
func (p *Program) delve(work func() error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	*p.process.memory = readOnly{space: p.memory}
	err := contained(work)
	if p.process.memory.circles {
		return errCircle
	}
	return err
}

// contained turns a panic of Delve's into an error.
func contained(work func() error) (err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }: // A fault in a mapped file is for mapfile.Guard.
			panic(failure)
		default:
			err = fmt.Errorf("a fault in Delve: %v", failure)
		}
	}()
	return work()
}

// threadWith makes up a thread. It runs within delve.
func (p *Program) threadWith(registers probe, memory proc.MemoryReadWriter) *thread {
	p.probes++ // Delve keeps a stack for each ID.
	registers.arch = p.memory.Arch
	return &thread{id: -p.probes, process: p.process, memory: memory, registers: registers}
}

// panicValue shows what a goroutine is panicking with, or gives "".
func (p *Program) panicValue(record arch.Addr) string {
	load, s := shallow, values{program: p}
	load.FollowPointers = true
	var v *proc.Variable
	err := p.delve(func() (err error) {
		var at proc.Stackframe
		at.Regs.ByteOrder = binary.LittleEndian
		if found := p.process.info.LookupFunc()["runtime.goexit"]; len(found) > 0 {
			at.Call.Fn = found[0] // Delve needs a function, and this one has no variables.
		}
		s.scope = proc.FrameToScope(p.target, p.target.Memory(), nil, 0, at)
		v, err = s.scope.EvalExpression(fmt.Sprintf("(*runtime.g)(%v)._panic.arg", record), load)
		return err
	})
	if err != nil || len(v.Children) == 0 {
		return ""
	}
	return s.printer(variable.Style{}).Variable("", &v.Children[0]).Text
}
