package unwind

// Method is how a frame was found.
type Method uint8

// The methods, from the surest down.
const (
	ByRegisters     Method = iota // The walk started here.
	ByCFI                         // From unwind tables.
	BySignalContext               // From the registers that a signal saved.
	ByCallSite                    // From debug information on a tail call. A cursor never gives this.
	ByRuntime                     // From a language runtime's own records.
	ByFramePointer                // A guess, from the chain of frame pointers.
	ByCodeAnalysis                // A guess, from what the instructions do to the stack.
	ByScan                        // A guess, from a word on the stack that points behind a call.
	ByAssumption                  // The caller of Assume supplied it.
)

func (m Method) String() string {
	return [...]string{"registers", "cfi", "signal-context", "call-site", "runtime", "frame-pointer", "code-analysis", "scan", "user"}[m]
}

// MarshalText makes a method its name in JSON.
func (m Method) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// IsGuess reports whether the frame may be wrong although the target is intact.
func (m Method) IsGuess() bool { return m >= ByFramePointer }
