package python

import (
	"maps"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/code/instruction"
	"cairn/engine/internal/diagnose"
	"cairn/engine/internal/stack"
)

// Findings is for diagnose.Explainer: a fatal error, with the message that the interpreter printed.
func (p *Runtime) Findings(c *diagnose.Case) []diagnose.Finding {
	if p.interpreter() == nil || len(c.Threads) == 0 || !c.Threads[0].Crashed {
		return nil
	}
	t := c.Threads[0]
	for i := 0; i < min(t.Len(), diagnose.MaxPlumbing) && t.Frame(i).Kind != stack.Interpreted; i++ {
		frame := t.Frame(i)
		var message string
		switch frame.Function {
		case "Py_FatalError":
			message = p.stringArgument(frame, 0)
		case "_Py_FatalErrorFunc", "_Py_FatalErrorFormat":
			message = p.stringArgument(frame, 1)
			if function := p.stringArgument(frame, 0); function != "" && message != "" {
				message = function + ": " + message
			}
		default:
			continue
		}
		own := diagnose.OwnFrame(t, i)
		finding := diagnose.NewFinding(diagnose.Panic, t, "Python ended with a fatal error%s", diagnose.InOwnFrame(t, i))
		finding.Message, finding.Cause, finding.Fatal = message, message, true
		finding.Add(t, own, "%s led to it", diagnose.Where(t.Frame(own)))
		switch {
		case message == "":
			finding.Add(t, i, "Its message is no longer in memory, but went to standard error")
		case frame.Function == "_Py_FatalErrorFormat":
			finding.Add(t, i, "Only the format of its message is left. The whole went to standard error")
		default:
			finding.Add(t, i, "%s printed the message", frame.Function)
		}
		return []diagnose.Finding{finding}
	}
	return nil
}

var argumentRegisters = map[string][2]string{"amd64": {"rdi", "rsi"}, "arm64": {"x0", "x1"}}

// stringArgument reads an argument of one of the functions that report a fatal error, or gives "".
func (p *Runtime) stringArgument(frame stack.Frame, index int) string {
	argument := p.target.Arch.RegisterNamed(argumentRegisters[p.target.Arch.Name][index])
	if argument == nil || frame.Kind != stack.Normal {
		return ""
	}
	addr := p.preserved(frame, argument.Number)
	if addr == 0 && frame.Index+1 < frame.Stack.Len() {
		addr = p.constantPassed(frame.Stack.Frame(frame.Index+1), argument.Number)
	}
	text, _, _ := p.target.Memory.CString(addr, diagnose.MaxMessage)
	return text
}

// instructionsOf decodes the function that a frame stands in, or gives nil.
func (p *Runtime) instructionsOf(frame stack.Frame) (all []instruction.Instruction) {
	const longest = 256 << 10
	cursor := frame.Cursor()
	procedure, err := cursor.Procedure()
	if err != nil || procedure.End-procedure.Start > longest {
		return nil
	}
	for at := procedure.Start; at < procedure.End; {
		in, err := instruction.Decode(p.target.Memory, at, false)
		if err != nil || in.Kind == instruction.Unknown {
			return nil
		}
		all, at = append(all, in), at+arch.Addr(in.Size)
	}
	return all
}

// constantPassed finds the address that a caller on amd64 loads into a register on the only way to its call, or gives 0.
func (p *Runtime) constantPassed(caller stack.Frame, register arch.Reg) arch.Addr {
	const move, moveSize, lea, leaSize = 0xb8, 5, "\x48\x8d", 7 // mov $imm32, and lea from the PC.
	all := p.instructionsOf(caller)
	call := slices.IndexFunc(all, func(in instruction.Instruction) bool { return in.Addr+arch.Addr(in.Size) == caller.PC.Addr })
	if p.target.Arch != arch.AMD64 || caller.Kind == stack.TailCall {
		return 0
	}
	for i := call - 1; i >= 0 && all[i].Kind < instruction.Branch; i-- {
		if slices.ContainsFunc(all, func(in instruction.Instruction) bool { return in.Target == all[i+1].Addr }) {
			return 0
		} else if all[i].Result != register {
			continue
		}
		code, _ := p.target.Memory.Bytes(all[i].Addr, uint64(all[i].Size))
		switch operand := int64(int32(p.target.Arch.Uint(code[max(len(code)-4, 0):]))); {
		case len(code) == moveSize && code[0]&^7 == move:
			return arch.Addr(operand)
		case len(code) == leaSize && string(code[:2]) == lea && code[2]&0xc7 == 5:
			return all[i+1].Addr.Add(operand)
		}
		break
	}
	return 0
}

// preserved finds an argument that a function has copied to a register that calls preserve, or gives 0.
// From 3.10 these functions do, as they begin by asking for the descriptor of stderr.
func (p *Runtime) preserved(frame stack.Frame, argument arch.Reg) arch.Addr {
	cursor, copies := frame.Cursor(), map[arch.Reg]bool{argument: true}
	for _, in := range p.instructionsOf(frame) {
		if in.Addr >= frame.PC.Addr {
			break
		}
		if in.Kind == instruction.Copy && copies[in.Source] {
			copies[in.Result] = true
		} else {
			delete(copies, in.Result)
		}
		if in.Kind == instruction.Call { // The frame's own cursor knows which registers outlast one.
			maps.DeleteFunc(copies, func(register arch.Reg, _ bool) bool {
				_, err := cursor.Register(register)
				return err != nil
			})
		}
	}
	for _, register := range slices.Sorted(maps.Keys(copies)) {
		if addr, err := cursor.Register(register); err == nil {
			return arch.Addr(addr)
		}
	}
	return 0
}
