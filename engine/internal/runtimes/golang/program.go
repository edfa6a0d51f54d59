package golang

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/go-delve/delve/pkg/goversion"
	"github.com/go-delve/delve/pkg/proc"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/image/module"
)

// Program is a Go program in a snapshot. It is safe for concurrent use.
type Program struct {
	memory  *memory.Space
	version goversion.GoVersion
	layout  layout
	sites   lazy.Map[siteKey, *site]
	visits  atomic.Int64

	mu      sync.Mutex // Delve is not safe for concurrent use.
	process *process
	target  *proc.Target
	probes  int
	objects map[objectKey]*proc.Variable
}

// Load gives the Go module of a snapshot to Delve. The error is a clause that says why there are no goroutines or Go values.
func Load(snapshot *target.Process, space *memory.Space, m *module.Module) (*Program, error) {
	if a := space.Arch; processors[a].forDelve == nil {
		return nil, errors.New("the architecture " + a.Name + " is not known to Delve")
	}
	debug := m.DebugFile()
	if binary, _ := m.Paths(); binary == "" && debug == nil {
		return nil, errors.New("the right file of " + m.Name + " was not found")
	}
	if debug == nil || !debug.HasDWARF() {
		return nil, errors.New(m.Name + " has no debug information, as when it is stripped or linked with -s or -w")
	}
	p := &Program{memory: space, process: newProcess(snapshot, space, m.Bias.ToProcess(debug.Entry))}
	p.objects = map[objectKey]*proc.Variable{}
	if len(p.process.threads) == 0 {
		return nil, errors.New("no thread has registers")
	}
	image, err := newImage(debug)
	if err != nil {
		return nil, fmt.Errorf("the debug information of %s cannot be read: %w", m.Name, err)
	}
	defer image.discard()
	if err := p.delve(func() error { return checkOnce(image, space.Arch) }); err != nil {
		return nil, fmt.Errorf("the debug information of %s is damaged: %w", m.Name, err)
	}
	err = p.delve(func() (err error) {
		defer p.process.info.Close() // Delve has read all that it ever will.
		_, add := proc.NewGroup(nil, proc.NewTargetGroupConfig{})
		if p.target, err = add(p.process, snapshot.PID, p.process.threads[0], image.Name(), proc.StopAttached, ""); err != nil {
			return fmt.Errorf("%s cannot be read by Delve: %w", m.Name, err)
		}
		p.version = goversion.ParseProducer(p.process.info.Producer())
		p.layout, err = readLayout(p.process.info)
		return cmp.Or(checkVersion(p.version), err)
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
	if err := contained(work); !p.process.memory.circles {
		return err
	}
	return errCircle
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
	return &thread{id: -p.probes, process: p.process, memory: memory, decoded: registers}
}

// visit notes that a goroutine's record or stack is about to be read. Now and then the heap's pages are given back,
// or a pass over very many goroutines would end with the whole core resident.
func (p *Program) visit(addr arch.Addr) {
	const often = 4096
	if p.visits.Add(1)%often != 0 {
		return
	}
	if heap := p.memory.RegionAt(addr); heap != nil {
		mapfile.Shed(p.memory.Held(heap.Start))
	}
}
