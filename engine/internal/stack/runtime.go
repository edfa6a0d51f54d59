package stack

import (
	"iter"

	"cairn/engine/arch"
	"cairn/engine/internal/values/variable"
	"cairn/engine/unwind"
)

// Runtime is a language's runtime, as it may be in one target. Each is made for every target, so it must cost nothing until it is asked,
// and little where it is absent. It is safe for concurrent use.
//
// It has any of the parts below, and may be a diagnose.Explainer, a diagnose.Blocker, a value.Foreign and an io.Closer too.
type Runtime interface {
	// Problems says in sentences what its frames and tasks lack, as far as they have been read.
	Problems() []string
}

// Claimer knows code better than the module's own tables do, or code that is in no module.
type Claimer interface {
	// Procedure tells how to step over the code at addr, or gives nil.
	Procedure(addr arch.Addr) *unwind.Procedure
	// Places describes pc, the innermost inlined call first, or gives nil. kind is what native code would have there.
	Places(pc arch.PC, kind Kind) []*Place
}

// Step moves a cursor to its caller. It must do the same each time, as frames are stepped to again.
type Step func(*unwind.Cursor) error

// Stepper leads a walk where unwind tables cannot, as across a switch of stacks.
type Stepper interface {
	// Step gives the step for one walk of a stack. It leaves to next the frames that are not its own.
	Step(t *Thread, next Step) Step
}

// Expander adds the frames of interpreted code.
type Expander interface {
	// Expand gives a function for one walk of a stack, or nil. That is called for each physical frame from the innermost on,
	// and gives the frames that it is interpreting, innermost first.
	Expand(t *Thread) func(host *Place, cursor unwind.Cursor) []Logical
}

// Finisher is an Expander that knows its frames even where the walk does not get to their hosts.
type Finisher interface {
	// Rest gives the thread's frames that a stack still lacks at its end.
	Rest(*Stack) []Logical
}

// Owner knows which native code came with its runtime.
type Owner interface {
	// Role is asked of each native place, once.
	Role(*Place) Role
}

// Role is what native code is to a runtime.
type Role uint8

// The roles.
const (
	Foreign   Role = iota
	Library        // Its standard library, which is not the program's own code.
	Machinery      // What runs the managed frames, and folds away between them.
)

// Logical is a frame that only a runtime knows of.
type Logical struct {
	Site
	Scope    Scope // Nil where its variables are not known.
	Compiled bool  // Its host is its own machine code, so its kind is JIT. It has no Scope.
}

// Scope reads the variables of a runtime's frames. One that is no Evaluator gets paths, such as a.b[2].
type Scope interface {
	Parameters(Frame) []variable.Variable
	Locals(Frame) []variable.Variable
}

// Evaluator is a Scope with expressions of its own.
type Evaluator interface {
	Evaluate(f Frame, expression string) variable.Variable
}

// Global is a Scope whose frames have globals, which belong to their File.
type Global interface {
	Globals(Frame) []variable.Variable
}

// Annotator has more to say of the kernel's threads, such as which holds an interpreter's lock.
type Annotator interface {
	// Note is asked of every thread when a target is opened. It may quote the program's values.
	Note(*Thread) string
}

// FileUser has files that it opens only when a value needs them.
type FileUser interface {
	// OpenFiles opens them all, so that a pack gets them.
	OpenFiles()
}

// Stater has states of its own for the kernel's threads.
type Stater interface {
	// State is asked of every thread when a target is opened. With "", the kernel's stays.
	State(*Thread) string
}

// Scheduler has tasks: work with a stack, which may be on no thread.
type Scheduler interface {
	// Tasks lists them, and is called once. With an error, they are those that could be read.
	Tasks() ([]*Thread, error)
}

// Namer has names of its own for the kernel's threads.
type Namer interface {
	// Name is asked of every thread when a target is opened. With "", the kernel's stays.
	Name(*Thread) string
}

// Waiter knows what its threads and tasks wait for.
type Waiter interface {
	// Waiting says that in words that begin with "waiting", or gives "".
	Waiting(*Thread) string
}

// Having yields those of a target's runtimes that have a part.
func Having[Part any](t *Target) iter.Seq[Part] {
	return func(yield func(Part) bool) {
		for _, runtime := range t.runtimes {
			if part, has := runtime.(Part); has && !yield(part) {
				return
			}
		}
	}
}
