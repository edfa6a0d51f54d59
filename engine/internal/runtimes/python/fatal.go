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
// Each begins by asking for stderr's descriptor, so it first copies its arguments to registers that calls preserve.
func (p *Runtime) stringArgument(frame stack.Frame, index int) string {
	const longest = 2048 // Bytes of code.
	cursor := frame.Cursor()
	procedure, err := cursor.Procedure()
	argument := p.target.Arch.RegisterNamed(argumentRegisters[p.target.Arch.Name][index])
	if err != nil || argument == nil || frame.Kind != stack.Normal || frame.PC.Addr-procedure.Start > longest {
		return ""
	}
	copies := map[arch.Reg]bool{argument.Number: true}
	for at := procedure.Start; at < frame.PC.Addr; {
		in, err := instruction.Decode(p.target.Memory, at, false)
		if err != nil || in.Kind == instruction.Unknown {
			return ""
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
		at += arch.Addr(in.Size)
	}
	for _, register := range slices.Sorted(maps.Keys(copies)) {
		addr, _ := cursor.Register(register)
		text, _, _ := p.target.Memory.CString(arch.Addr(addr), diagnose.MaxMessage)
		return text
	}
	return ""
}
