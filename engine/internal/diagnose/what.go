package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/code/effect"
	"cairn/engine/internal/stack"
	"cairn/engine/internal/values/variable"
)

// bases finds an object's base classes by its type_info (Itanium C++ ABI, 2.9.5), and adds where each lies.
func (c *Case) bases(object, info arch.Addr, found map[string]arch.Addr) {
	const mostBases, virtual = 64, 1
	class := c.className(info)
	if _, seen := found[class]; seen || class == "" || len(found) > mostBases {
		return
	}
	found[class] = object
	word := arch.Addr(c.Arch.WordSize)
	switch c.className(c.Memory.Field(c.Memory.Field(info, 0), -1)) {
	case "__cxxabiv1::__si_class_type_info":
		c.bases(object, c.Memory.Field(info, 2), found)
	case "__cxxabiv1::__vmi_class_type_info":
		count, _ := c.Memory.Uint(info+2*word+4, 4)
		for i := range int(min(count, mostBases)) {
			base, flags := c.Memory.Field(info+2*word+8, 2*i), c.signed(uint64(c.Memory.Field(info+2*word+8, 2*i+1)))
			offset := flags >> 8
			if flags&virtual != 0 {
				offset = c.signed(uint64(c.Memory.Field(c.Memory.Field(object, 0).Add(offset), 0)))
			}
			c.bases(object.Add(offset), base, found)
		}
	}
}

// what gives the text that an exception's what() would return.
func (c *Case) what(e thrown) string {
	const slot = 2 // Behind the two destructors.
	word := arch.Addr(c.Arch.WordSize)
	if self, is := e.bases["std::exception"]; is {
		if text := c.text(c.returned(c.Memory.Field(c.Memory.Field(self, 0), slot), self)); text != "" {
			return strings.TrimPrefix(text, "std::exception") // That is all that the base class has to say.
		}
	}
	for class, self := range e.bases {
		if strings.HasPrefix(class, "std::") && strings.HasSuffix(class, "::filesystem_error") {
			if text := c.filesystemText(self); text != "" {
				return text
			}
		}
	}
	for _, class := range []string{"std::runtime_error", "std::logic_error"} {
		if self, is := e.bases[class]; is { // Their text follows the table's pointer in both libraries.
			return c.text(c.Memory.Field(self+word, 0))
		}
	}
	if e.class == "char const*" {
		return c.text(c.Memory.Field(e.object, 0))
	}
	return ""
}

// filesystemText reads a filesystem_error where its what() is not followed. It shares a record of two paths and the text,
// which is too long to lie within its string, and begins alike in both libraries.
func (c *Case) filesystemText(self arch.Addr) string {
	const shared, mostWords = 4, 16
	for i := range mostWords {
		if text := c.text(c.Memory.Field(c.Memory.Field(self, shared), i)); strings.HasPrefix(text, "filesystem error: ") {
			return text
		}
	}
	return ""
}

// returned works out what a method returns, where its code only loads and adds. It gives 0 for any that decides something.
func (c *Case) returned(method, self arch.Addr) arch.Addr {
	const mostSteps, scratch = 200, 1 << 60 // No process has a stack there.
	code := effect.Code{Arch: c.Arch, Memory: c.Memory}
	if !code.Analysable() || len(c.Arch.Arguments) == 0 {
		return 0
	}
	m := loads{c, map[arch.Reg]uint64{c.Arch.Arguments[0]: uint64(self), c.Arch.SP: scratch}, map[uint64]uint64{}}
	type call struct {
		next arch.Addr
		sp   uint64
	}
	var calls []call
	for pc, steps := method, 0; steps < mostSteps; steps++ {
		in, sp := code.Decode(pc), m.registers[c.Arch.SP]
		for _, e := range in.Effects {
			m.registers[effect.Zero] = 0
			if !m.apply(e) {
				return 0
			}
		}
		pc += arch.Addr(in.Size)
		switch in.Flow {
		case effect.Onward:
		case effect.Call:
			calls, m.registers[c.Arch.SP] = append(calls, call{pc, sp}), sp-16
			fallthrough
		case effect.Jump:
			pc = cmp.Or(in.Target, arch.Addr(m.registers[effect.Destination]))
		case effect.Returns:
			if len(calls) == 0 {
				return arch.Addr(m.registers[0]) // DWARF numbers the result's register 0 wherever code is followed.
			}
			pc, m.registers[c.Arch.SP], calls = calls[len(calls)-1].next, calls[len(calls)-1].sp, calls[:len(calls)-1]
		default:
			return 0
		}
	}
	return 0
}

// loads is the registers that are known on a straight path through code, and the words that the path has stored.
type loads struct {
	*Case
	registers map[arch.Reg]uint64
	stored    map[uint64]uint64
}

// apply reports false for a store that may change anything.
func (m loads) apply(e effect.Effect) bool {
	base, known := m.registers[e.Base]
	at, whole := base+uint64(e.Offset), int(e.Size) == m.Arch.WordSize
	result := at
	switch e.Operation {
	case effect.Use, effect.Compare:
		return true
	case effect.Store:
		m.stored[at] = m.registers[e.Reg]
		if !whole {
			m.stored[at] = 0
		}
		return known
	case effect.Set:
	case effect.Increase:
		before, had := m.registers[e.Reg]
		result, known = before+base*uint64(e.Offset), known && had
	case effect.Load:
		var wasStored bool
		result, wasStored = m.stored[at]
		if !wasStored {
			result = uint64(m.Memory.Field(arch.Addr(at), 0))
		}
		known = known && whole && result != 0
	default:
		known = false
	}
	m.registers[e.Reg] = result
	if !known {
		delete(m.registers, e.Reg)
	}
	return true
}

// members gives the value of an exception of the program's own type, as a frame's debug information describes it.
// A text that is all there is to it becomes the message.
func (c *Case) members(e thrown, f stack.Frame) (message, members string) {
	const most = 16
	if strings.HasPrefix(e.class, "std::") && e.class != "std::string" || e.class == "char const*" || f.File == "" {
		return e.what, ""
	}
	object := f.Evaluate(c.Program.Context, fmt.Sprintf("*(%s *)%d", e.class, uint64(e.object)))
	switch {
	case object.Unavailable != "":
		return e.what, ""
	case object.WholeText != nil:
		return textOf(object), ""
	case object.Shape != variable.Record:
		return e.what, "the value " + object.Text
	case object.Parts == nil:
		return e.what, ""
	}
	var shown []string
	for parts := object.Parts.Page(nil, 0, most); len(parts) > 0 && len(shown) < most; parts = parts[1:] {
		switch m := parts[0]; {
		case m.Step == variable.Base && m.Parts != nil && !strings.HasPrefix(m.Type, "std::"):
			parts = slices.Insert(parts, 1, m.Parts.Page(nil, 0, most)...)
		case m.Step == variable.Base, m.Static, m.Unavailable != "", e.what != "" && textOf(m) == e.what:
		default:
			shown = append(shown, m.Name+" = "+m.Text)
		}
	}
	return e.what, strings.Join(shown, ", ")
}
