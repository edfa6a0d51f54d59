package arch

// Trampoline is code that a signal handler returns to, which asks the kernel to resume what was interrupted.
// Many have no unwind tables, or wrong ones, so they are known by their bytes.
type Trampoline struct {
	Code    string
	At      int // The offset in Code of the instruction that is next.
	Context int // The distance from SP to the saved struct sigcontext, there.
}

// InContext gives the place of a register in the struct sigcontext at context, if it has one.
// pointerAt reads the target's memory, since x86 keeps its floating-point state apart.
func (a *Arch) InContext(register *Register, context Addr, pointerAt func(Addr) (Addr, error)) (place Addr, saved bool) {
	if register.Float && a.floatState != 0 {
		state, err := pointerAt(context.Add(int64(a.floatState)))
		context, saved = state, err == nil && state != 0
		return context.Add(int64(register.context)), saved
	}
	return context.Add(int64(register.context)), register.context != notInContext
}

const notInContext = -1
